/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose length in instructions is known. A file of arch/ provides it. */
#ifndef IBUDGET_CLI_WORKLOAD_H
#define IBUDGET_CLI_WORKLOAD_H

#include <stdint.h>

#include <ibudget.h>

enum workload_kind {
	WORKLOAD_PLAIN, /* a long run of the fastest instruction, which skids furthest */
	WORKLOAD_FAULTS,
	WORKLOAD_INTERRUPTS, /* a short loop, during which the caller has timers go off */
	WORKLOAD_CALLS,
	WORKLOAD_EXCEPTIONS,
	WORKLOAD_STRINGS,
	WORKLOAD_LOCKS,
	WORKLOAD_FLOATS,
	NR_WORKLOADS,
};

/* The ioctls that come just before and just after the laps. */
struct frame {
	long fd;
	struct {
		unsigned long command;
		void *argument;
	} begin, end;
};

struct workload {
	const char *name;
	void (*run)(const struct frame *frame, uint64_t laps);
	unsigned int laps; /* for a calibration */
	/* In each lap: */
	unsigned int instructions;
	unsigned int calls; /* and software interrupts */
	unsigned int entries; /* calls or exceptions that the workload is about */
};

extern const struct workload workloads[NR_WORKLOADS];
/* What a frame adds: the instructions after the first ioctl, up to and with the second. */
extern const unsigned int frame_instructions;

/* WORKLOAD_EXCEPTIONS needs this first. It takes over SIGILL and SIGTRAP. */
void workloads_prepare(void);

/* Arms the caller and loops for ever; returns the error if it cannot. */
int workload_spin(int fd, const struct ibudget_request *request);
/* How many instructions of that loop have completed, going by the registers alone. */
uint64_t workload_spin_count(const struct ibudget_event *stop);

#endif
