/* SPDX-License-Identifier: LGPL-2.1 */
/* Code whose length in instructions is known. A file of arch/ provides it. */
#ifndef IBUDGET_LIB_CALIBRATION_WORKLOAD_H
#define IBUDGET_LIB_CALIBRATION_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ibudget.h>

#define MAX_WORKLOADS 20
#define LARGEST_PAGE 65536
#define WORKLOAD_MAX_COPY (4UL << 20)
#define WORKLOAD_MEMORY (2 * WORKLOAD_MAX_COPY)

/* Every architecture has these, and then its own. */
enum workload_kind {
	WORKLOAD_STOPS, /* has no run(): it is workload_spin(), which the module stops again and again */
	WORKLOAD_PLAIN, /* a long run of the fastest instruction, which skids furthest */
	WORKLOAD_FAULTS,
	WORKLOAD_INTERRUPTS,
	WORKLOAD_LOCKS,
	WORKLOAD_BRANCHES, /* every kind, taken and not, and jumps that are none */
	NR_COMMON_WORKLOADS,
};

struct frame {
	long fd;
	struct {
		unsigned long command;
		void *argument;
	} begin, end; /* the ioctls that come just before and just after the laps */
	char *memory; /* WORKLOAD_MEMORY bytes of private pages, aligned to LARGEST_PAGE */
	size_t copy; /* how many of them a workload that copies moves, from the start to just behind */
};

typedef void workload_fn(const struct frame *frame, uint64_t laps);

struct workload {
	const char *name;
	workload_fn *run;
	unsigned int laps; /* for a calibration */
	/* In each lap: */
	unsigned int instructions;
	unsigned int calls; /* and software interrupts */
	unsigned int branches; /* besides the one that ends the lap */
	/* What the workload is about, in each lap. It has one of the three. */
	unsigned int entries; /* calls or exceptions */
	unsigned int suspects; /* instructions; of several kinds, those of the rarest */
	bool timed; /* timers, which the caller has go off */
	bool copies;
	bool is_contended; /* another thread should write to the start of its memory meanwhile */
	bool is_avoidable; /* its suspects are rare enough to be looked for in a program's code */
	bool is_glanced; /* a few laps are cheap, and tell one CPU or hypervisor from another */
};

extern const struct workload workloads[];
extern const unsigned int nr_workloads;
/* What a frame adds: the instructions after the first ioctl, up to and with the second. */
extern const unsigned int frame_instructions;
/* A bit for each enum ibudget_model whose event this architecture may have. */
extern const unsigned int possible_models;
/* The same for each enum ibudget_branch_event. */
extern const unsigned int possible_branch_events;

/* Comes before any workload. It takes over SIGILL and SIGTRAP; a budget's is then harmless. */
void workloads_prepare(void);

/* The loop of workload_spin() has one system call in this many instructions. */
#define SPIN_LAP 400

/* Arms the caller and loops until @ended is set. Returns 0, or why it could not arm. */
int workload_spin(int fd, const struct ibudget_request *request, const volatile bool *ended);
/* How many instructions of that loop have completed, going by the registers alone. */
uint64_t workload_spin_count(const struct ibudget_event *stop);
/* And how many branches. */
uint64_t workload_spin_branches(const struct ibudget_event *stop);

#endif
