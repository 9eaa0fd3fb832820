// SPDX-License-Identifier: GPL-2.0
#include <sys/time.h>

#include "base/monotonic.h"
#include "model/vtime.h"

/* Saved schedules depend on these three. */
#define REAL_TIME_AT_START (1767225600 * NS_PER_SECOND) /* 2026-01-01 00:00:00 UTC */
#define UPTIME_AT_START (1000 * NS_PER_SECOND)
/* Keeps a loop that polls the clock short. */
#define COST_OF_A_READING 10000

/* How the kernel packs a process or thread into a negative clock id. */
#define CLOCK_KIND_BITS 3
#define CLOCK_OF_THREAD 4
#define CLOCK_OF_FILE 3

uint64_t vtime_origin(clockid_t clock)
{
	switch (clock) {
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

uint64_t vtime_reading(const struct vtime *vtime, clockid_t clock)
{
	if (!vtime_origin(clock))
		return 0;
	return (vtime->is_bypassed ? clock_nanoseconds(clock) : 0) ?:
		       vtime_origin(clock) + vtime_now(vtime);
}

struct timespec vtime_to_timespec(uint64_t time)
{
	return (struct timespec){ (time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND) };
}

static bool give_time(const struct call *call, uint64_t time)
{
	struct timespec reading = vtime_to_timespec(time);

	return call_give(call, call->args[1], &reading, sizeof(reading), 0) >= 0;
}

static void give_cpu_time(const struct tree *tree, const struct call *call, clockid_t clock)
{
	pid_t id = clock < 0 ? ~(clock >> CLOCK_KIND_BITS) : 0;
	const struct thread *owner = id ? tree_find(tree, id) : call->thread;
	bool is_own = clock < 0 ? clock & CLOCK_OF_THREAD : clock == CLOCK_THREAD_CPUTIME_ID;
	uint64_t time = 0;

	if (!owner || (clock < 0 ? (clock & CLOCK_OF_FILE) == CLOCK_OF_FILE :
				   !is_own && clock != CLOCK_PROCESS_CPUTIME_ID))
		return;
	if (is_own) {
		give_time(call, owner->event.instructions);
		return;
	}
	tree_for_each(thread, tree)
		time += thread->event.pid == owner->event.pid ? thread->event.instructions : 0;
	give_time(call, time);
}

static bool give_time_of_day(const struct call *call, uint64_t time)
{
	struct timespec now = vtime_to_timespec(time);
	struct timeval reading = { now.tv_sec, now.tv_nsec / NS_PER_US };
	const struct ibudget_request *request = call->request;
	struct timezone zone = { 0 };

	if (call->args[0])
		call_give(call, call->args[0], &reading, sizeof(reading), 0);
	if (call->args[1] && request->call == IBUDGET_CALL_RETURN && !request->result)
		call_give(call, call->args[1], &zone, sizeof(zone), 0);
	return request->call != IBUDGET_CALL_ASK;
}

static bool give_seconds(const struct call *call, uint64_t time)
{
	time_t reading = (time_t)(time / NS_PER_SECOND);

	return call_give(call, call->args[0], &reading, call->args[0] ? sizeof(reading) : 0,
			 reading) >= 0;
}

bool vtime_answer(struct vtime *vtime, const struct call *call)
{
	enum effect effect = call->syscall->effect;
	clockid_t clock =
		effect == EFFECT_CLOCK_GETTIME ? (clockid_t)call->args[0] : CLOCK_REALTIME;
	uint64_t time = vtime_origin(clock) + vtime_now(vtime) + COST_OF_A_READING;
	bool is_given = false;

	if (!vtime_origin(clock))
		give_cpu_time(vtime->tree, call, clock);
	else if (effect == EFFECT_CLOCK_GETTIME)
		is_given = give_time(call, time);
	else
		is_given = effect == EFFECT_TIME ? give_seconds(call, time) :
						   give_time_of_day(call, time);
	vtime->skipped += is_given ? COST_OF_A_READING : 0;
	return is_given;
}
