/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Virtual time. All times are in nanoseconds, and count from the start of the run.
 *
 * It passes with each reading of a clock, with timeouts, and by the amounts of a schedule's time
 * lines. Whoever chooses turns makes those up from what is *owed*: a nanosecond for each instruction,
 * and the real time of each wait for the outside world. CPU clocks have accounts of their own.
 */
#ifndef IBUDGET_TIME_VTIME_H
#define IBUDGET_TIME_VTIME_H

#include "call/call.h"

/* Less than this is owed on, so that a short program needs no time line. */
#define VTIME_GRAIN 1000000
#define VTIME_NEVER ((uint64_t)INT64_MAX)

struct vtime {
	const struct tree *tree;
	bool is_counted; /* as in format 1: each instruction moves every clock at once */
	bool is_bypassed; /* the program reads real clocks: it has its vDSO, or was attached to */
	uint64_t skipped; /* what has passed besides such instructions */
	uint64_t waited; /* for the outside world */
	uint64_t paid; /* of that and of the instructions */
	GArray *accounts; /* by thread */
};

/* One of a program's clocks. */
struct vclock {
	enum {
		VCLOCK_NONE, /* it is none that the tool keeps */
		VCLOCK_WALL,
		VCLOCK_PROCESS,
		VCLOCK_THREAD,
	} kind;
	unsigned int thread; /* whose CPU time it is, or its process's first */
	uint64_t origin; /* what it shows at the start */
};

/* A moment on a clock. */
struct deadline {
	uint64_t at;
	uint64_t measured; /* vtime_measured() when it was set */
	uint64_t waited; /* and @waited */
};

void vtime_open(struct vtime *vtime, const struct tree *tree, bool is_counted, bool is_bypassed);
void vtime_close(struct vtime *vtime);

/* Saved schedules depend on an instruction taking a nanosecond. */
static inline uint64_t vtime_now(const struct vtime *vtime)
{
	return (vtime->is_counted ? vtime->tree->instructions : 0) + vtime->skipped;
}

static inline uint64_t vtime_until(const struct vtime *vtime, uint64_t moment)
{
	return less(moment, vtime_now(vtime));
}

static inline uint64_t vtime_measured(const struct vtime *vtime)
{
	return vtime->tree->count + vtime->waited;
}

static inline uint64_t vtime_owed(const struct vtime *vtime)
{
	return vtime->is_counted ? 0 : less(vtime_measured(vtime), vtime->paid);
}

void vtime_pass(struct vtime *vtime, uint64_t time);
/* @thread has read a clock, which takes its time. */
void vtime_charge(struct vtime *vtime, const struct thread *thread, uint64_t time);
struct deadline vtime_deadline(const struct vtime *vtime, uint64_t at);
/* How much longer threads may run, or wait for the outside world, until it is due. */
uint64_t vtime_due_in(const struct vtime *vtime, const struct deadline *deadline);

uint64_t vtime_cpu_owed(const struct vtime *vtime, const struct thread *thread);
void vtime_pass_cpu(struct vtime *vtime, const struct thread *thread, uint64_t time);
/* The CPU time of the processes that have descended from that of @thread, and have ended. */
uint64_t vtime_of_children(const struct vtime *vtime, const struct thread *thread);
/* The last thread of a process has exited. */
void vtime_note_end(struct vtime *vtime, const struct thread *thread);

/* The clock that @asker means by @id. */
struct vclock vclock_of(const struct vtime *vtime, const struct thread *asker, clockid_t id);
/* Less its origin. */
uint64_t vclock_now(const struct vtime *vtime, struct vclock clock);
/* For a CPU clock: how many more instructions its threads may run until @deadline is due. */
uint64_t vclock_due_in(const struct vtime *vtime, struct vclock clock,
		       const struct deadline *deadline);
/* A thread that counts for that CPU clock and is owed time, or NULL. */
const struct thread *vclock_creditor(const struct vtime *vtime, struct vclock clock);
/* Moves any clock on. A process's gets the time from @thread, if that is one of its own. */
void vclock_pass(struct vtime *vtime, struct vclock clock, const struct thread *thread,
		 uint64_t time);
/* The moment at which the wall clock @id shows @reading to the program. */
uint64_t vtime_moment(const struct vtime *vtime, clockid_t id, uint64_t reading);

struct timespec vtime_to_timespec(uint64_t time);
struct timeval vtime_to_timeval(uint64_t time);
/* A struct timeval is a struct timespec with another @unit. Returns false if the kernel refuses it. */
bool vtime_from(struct timespec given, uint64_t unit, uint64_t *time);

#endif
