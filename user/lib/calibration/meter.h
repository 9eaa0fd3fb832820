/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Counts workloads in the calling thread, through the module or through perf_event_open(), which
 * needs no module but a right that many users lack. All but the last two functions are for
 * run_apart().
 */
#ifndef IBUDGET_LIB_CALIBRATION_METER_H
#define IBUDGET_LIB_CALIBRATION_METER_H

#include <stdbool.h>
#include <stdint.h>

#include <ibudget.h>

#include "lib/calibration/workload.h"

enum {
	METER_COUNT,
	METER_CORRECTION, /* the model's event */
	METER_EVENTS
};
/* An overflow that has not come after this many instructions is given up, and has this skid. */
#define METER_MAX_SKID 4000000
/* A virtual machine's counter is lost now and then, so a measurement gets this many tries. */
#define METER_TRIES 4
/* The shortest that any counter takes. */
#define METER_MIN_PERIOD 2

struct meter {
	struct ibudget_calibration calibration; /* with no error */
	enum ibudget_branch_event branches; /* it counts these, and instructions if this is 0 */
	char *memory;
	size_t copy; /* for the next frame */
	size_t populated; /* a copy of this size meets no absent page */
	int events[METER_EVENTS]; /* or -1 */
	uint64_t totals[METER_EVENTS];
	int device; /* -1 with perf */
	unsigned int thread;
};

/* A meter that is not open yet. */
struct meter meter_for(const struct ibudget_calibration *calibration, char *memory);
struct meter meter_for_branches(enum ibudget_branch_event event, unsigned int pmu, char *memory);
/* Has the module count as the meter does, up to @limit of what that counts and with no margin. */
struct ibudget_request meter_request(const struct meter *meter, uint64_t limit);
/* Unless it is open: through the module if it can, as a budget counts. False with no counter. */
bool meter_open(struct meter *meter);
/* For one that is not open: through perf if it can, which is the quicker to set up. */
bool meter_open_quickly(struct meter *meter);
void meter_close(struct meter *meter);

/* Whether @event says that instructions have run uncounted. */
static inline bool meter_has_lost(const struct ibudget_event *event)
{
	return (event->flags & (IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED)) == IBUDGET_E_INEXACT;
}

static inline uint64_t meter_reading(const struct meter *meter, const struct ibudget_event *event)
{
	return meter->branches ? event->branches : event->instructions;
}

/* These return false if perf had no counter to spare. @error is the count less the true one. */
bool meter_count(struct meter *meter, const struct workload *workload, uint64_t laps,
		 int64_t *error);
/* Keeps a counter busy for longer than a host is likely to stop it. The meter is then not open. */
void meter_outlast_pause(struct meter *meter);
/* How late an overflow comes. It takes over SIGIO, and a meter that is not open. */
bool meter_skid(const struct meter *meter, const struct workload *workload, uint64_t period,
		uint64_t *skid);

/* 0 if perf_event_open() gives this user an instruction counter, or else the errno. */
int meter_perf_error(void);
/* Through perf alone: whether AMD's SpecLockMap is on, or -1 if that cannot be told. */
int meter_speculative_locks(void);

#endif
