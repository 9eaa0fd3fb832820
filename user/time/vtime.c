// SPDX-License-Identifier: GPL-2.0
#include <sys/time.h>

#include "base/monotonic.h"
#include "time/vtime.h"

/* Saved schedules depend on these two. */
#define REAL_TIME_AT_START (1767225600 * NS_PER_SECOND) /* 2026-01-01 00:00:00 UTC */
#define UPTIME_AT_START (1000 * NS_PER_SECOND)

/* How the kernel packs a process or thread into a negative clock id. */
#define CLOCK_KIND_BITS 3
#define CLOCK_OF_THREAD 4
#define CLOCK_OF_FILE 3

struct account {
	uint64_t time; /* the thread's CPU time */
	uint64_t paid; /* of its instructions */
	uint64_t of_process; /* these two are for the first thread of a process */
	bool has_ended;
};

void vtime_open(struct vtime *vtime, const struct tree *tree, bool is_counted, bool is_bypassed)
{
	*vtime = (struct vtime){ tree, is_counted, is_bypassed,
				 .accounts = array_new(struct account) };
}

void vtime_close(struct vtime *vtime)
{
	g_array_unref(vtime->accounts);
}

void vtime_pass(struct vtime *vtime, uint64_t time)
{
	vtime->paid += MIN(time, vtime_owed(vtime));
	vtime->skipped = MIN(plus(vtime->skipped, time), VTIME_NEVER);
}

struct deadline vtime_deadline(const struct vtime *vtime, uint64_t at)
{
	return (struct deadline){ MIN(at, VTIME_NEVER), vtime_measured(vtime), vtime->waited };
}

uint64_t vtime_due_in(const struct vtime *vtime, const struct deadline *deadline)
{
	uint64_t had = MIN(vtime_owed(vtime), vtime_measured(vtime) - deadline->measured);

	return less(vtime_until(vtime, deadline->at),
		    vtime->is_counted && !vtime->tree->runnable.count ?
			    vtime->waited - deadline->waited :
			    had);
}

static struct account *account_of(const struct vtime *vtime, unsigned int thread)
{
	return array_at(vtime->accounts, struct account, thread);
}

static void add_cpu_time(struct vtime *vtime, const struct thread *thread, uint64_t time)
{
	account_of(vtime, thread->event.thread)->time += time;
	account_of(vtime, thread->leader)->of_process += time;
}

void vtime_charge(struct vtime *vtime, const struct thread *thread, uint64_t time)
{
	vtime->skipped += time;
	add_cpu_time(vtime, thread, time);
}

uint64_t vtime_cpu_owed(const struct vtime *vtime, const struct thread *thread)
{
	return vtime->is_counted ?
		       0 :
		       less(thread->count, account_of(vtime, thread->event.thread)->paid);
}

void vtime_pass_cpu(struct vtime *vtime, const struct thread *thread, uint64_t time)
{
	uint64_t owed = vtime_cpu_owed(vtime, thread);

	account_of(vtime, thread->event.thread)->paid += MIN(time, owed);
	add_cpu_time(vtime, thread, time);
}

/* Time lines may come for it after its end, so they are summed up only when they are asked for. */
uint64_t vtime_of_children(const struct vtime *vtime, const struct thread *thread)
{
	uint64_t *sums = g_new0(uint64_t, vtime->tree->nr_threads + 1), sum;

	for (unsigned int number = vtime->tree->nr_threads; number > thread->leader; number--) {
		const struct thread *first = tree_thread(vtime->tree, number);
		const struct account *account = account_of(vtime, number);

		if (account->has_ended)
			sums[tree_thread(vtime->tree, first->creator)->leader] +=
				account->of_process + sums[number];
	}
	sum = sums[thread->leader];
	g_free(sums);
	return sum;
}

void vtime_note_end(struct vtime *vtime, const struct thread *thread)
{
	account_of(vtime, thread->leader)->has_ended = true;
}

static uint64_t origin_of(clockid_t id)
{
	switch (id) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
	case CLOCK_REALTIME_ALARM:
	case CLOCK_TAI:
		return REAL_TIME_AT_START;
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_RAW:
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_BOOTTIME:
	case CLOCK_BOOTTIME_ALARM:
		return UPTIME_AT_START;
	default:
		return 0;
	}
}

struct vclock vclock_of(const struct vtime *vtime, const struct thread *asker, clockid_t id)
{
	pid_t named = id < 0 ? ~(id >> CLOCK_KIND_BITS) : 0;
	const struct thread *owner = named ? tree_find_as(vtime->tree, asker, named) : asker;

	if (origin_of(id))
		return (struct vclock){ VCLOCK_WALL, .origin = origin_of(id) };
	if (!owner || (id < 0 && (id & CLOCK_OF_FILE) == CLOCK_OF_FILE))
		return (struct vclock){ VCLOCK_NONE };
	if (id < 0 ? id & CLOCK_OF_THREAD : id == CLOCK_THREAD_CPUTIME_ID)
		return (struct vclock){ owner->state == THREAD_EXITED ? VCLOCK_NONE : VCLOCK_THREAD,
					.thread = owner->event.thread };
	return (struct vclock){ id < 0 || id == CLOCK_PROCESS_CPUTIME_ID ? VCLOCK_PROCESS :
									   VCLOCK_NONE,
				.thread = owner->leader };
}

static bool counts_for(struct vclock clock, const struct thread *thread)
{
	return (clock.kind == VCLOCK_THREAD ? thread->event.thread : thread->leader) ==
	       clock.thread;
}

uint64_t vclock_now(const struct vtime *vtime, struct vclock clock)
{
	uint64_t time = 0;

	if (clock.kind == VCLOCK_WALL)
		return vtime_now(vtime);
	if (!vtime->is_counted)
		return clock.kind == VCLOCK_THREAD ? account_of(vtime, clock.thread)->time :
						     account_of(vtime, clock.thread)->of_process;
	tree_for_each(thread, vtime->tree)
		time += counts_for(clock, thread) ? thread->event.instructions : 0;
	return time;
}

uint64_t vclock_due_in(const struct vtime *vtime, struct vclock clock,
		       const struct deadline *deadline)
{
	uint64_t owed = 0;

	tree_for_each(thread, vtime->tree)
		owed += counts_for(clock, thread) ? vtime_cpu_owed(vtime, thread) : 0;
	return less(deadline->at, vclock_now(vtime, clock) +
					  MIN(owed, vtime_measured(vtime) - deadline->measured));
}

const struct thread *vclock_creditor(const struct vtime *vtime, struct vclock clock)
{
	tree_for_each(thread, vtime->tree) {
		if (counts_for(clock, thread) && vtime_cpu_owed(vtime, thread))
			return thread;
	}
	return NULL;
}

void vclock_pass(struct vtime *vtime, struct vclock clock, const struct thread *thread,
		 uint64_t time)
{
	if (clock.kind == VCLOCK_WALL)
		vtime_pass(vtime, time);
	else
		vtime_pass_cpu(vtime,
			       counts_for(clock, thread) ? thread :
							   tree_thread(vtime->tree, clock.thread),
			       time);
}

uint64_t vtime_moment(const struct vtime *vtime, clockid_t id, uint64_t reading)
{
	return vtime->is_bypassed ? vtime_now(vtime) + less(reading, clock_nanoseconds(id)) :
				    less(reading, origin_of(id));
}

struct timespec vtime_to_timespec(uint64_t time)
{
	return (struct timespec){ (time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND) };
}

struct timeval vtime_to_timeval(uint64_t time)
{
	return (struct timeval){ (time_t)(time / NS_PER_SECOND),
				 (long)(time % NS_PER_SECOND / NS_PER_US) };
}

bool vtime_from(struct timespec given, uint64_t unit, uint64_t *time)
{
	*time = MIN((uint64_t)given.tv_sec, VTIME_NEVER / NS_PER_SECOND - 1) * NS_PER_SECOND +
		given.tv_nsec * unit;
	return given.tv_sec >= 0 && (uint64_t)given.tv_nsec < NS_PER_SECOND / unit;
}
