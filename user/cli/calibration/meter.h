/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts workloads in the calling thread: through perf_event_open() where the user may, which needs
 * no module, and otherwise through the module.
 */
#ifndef IBUDGET_CLI_METER_H
#define IBUDGET_CLI_METER_H

#include <stdbool.h>
#include <stdint.h>

#include <ibudget.h>

#include "workload.h"

#define METER_EVENTS 3
/* An overflow that has not come after this many instructions is given up. */
#define METER_MAX_SKID 4000000

struct meter {
	struct ibudget_calibration calibration;
	int events[METER_EVENTS]; /* instructions, the model's event and page faults; or -1 */
	uint64_t totals[METER_EVENTS];
	struct ibudget *handle; /* NULL with perf */
	unsigned int thread;
};

/* False if there is no such counter, or none for this user. */
bool meter_open(struct meter *meter, enum ibudget_model model, unsigned int weight);
void meter_close(struct meter *meter);

/* These return false if perf had no counter to spare. @error is the count less the true one. */
bool meter_count(struct meter *meter, const struct workload *workload, uint64_t laps,
		 int64_t *error);
/* How late an overflow comes. Takes over SIGIO and SIGTRAP; no meter may be open. */
bool meter_skid(const struct workload *workload, uint64_t period, uint64_t *skid);

/* 0 if perf_event_open() gives this user an instruction counter, or else the errno. */
int meter_perf_error(void);
/* Through perf alone: how often a raw event occurs in @workload, or -1. */
int64_t meter_raw_event(uint64_t event, const struct workload *workload);

#endif
