// SPDX-License-Identifier: GPL-2.0
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>

#include "base/monotonic.h"
#include "time/readings.h"

/* Keeps a loop that polls a clock short. Saved schedules depend on it. */
#define COST_OF_A_READING 10000
#define NS_PER_TICK (NS_PER_SECOND / 100)

static struct vclock clock_in(const struct vtime *vtime, const struct call *call)
{
	static const clockid_t ids[LAST_EFFECT_OF_TIME] = {
		[EFFECT_TIMES] = CLOCK_MONOTONIC,
		[EFFECT_UPTIME] = CLOCK_BOOTTIME,
	};
	enum effect effect = call->syscall->effect;

	return vclock_of(vtime, call->thread,
			 effect == EFFECT_CLOCK_GETTIME ? (clockid_t)call->args[0] : ids[effect]);
}

static uint64_t cpu_time(const struct vtime *vtime, const struct thread *thread, clockid_t id)
{
	return vclock_now(vtime, vclock_of(vtime, thread, id));
}

static void give_time_of_day(const struct call *call, uint64_t time)
{
	struct timeval reading = vtime_to_timeval(time);
	const struct ibudget_request *request = call->request;
	struct timezone zone = { 0 };

	if (call->args[0])
		call_give(call, call->args[0], &reading, sizeof(reading), 0);
	if (call->args[1] && request->call == IBUDGET_CALL_RETURN && !request->result)
		call_give(call, call->args[1], &zone, sizeof(zone), 0);
}

static void give_ticks(const struct vtime *vtime, const struct call *call, uint64_t time)
{
	struct tms ticks = {
		.tms_utime = (clock_t)(cpu_time(vtime, call->thread, CLOCK_PROCESS_CPUTIME_ID) /
				       NS_PER_TICK),
		.tms_cutime = (clock_t)(vtime_of_children(vtime, call->thread) / NS_PER_TICK),
	};

	call_give(call, call->args[0], &ticks, call->args[0] ? sizeof(ticks) : 0,
		  (long)(time / NS_PER_TICK));
}

void readings_answer(struct vtime *vtime, const struct call *call)
{
	struct vclock clock = clock_in(vtime, call);
	uint64_t cost = clock.kind == VCLOCK_WALL || !vtime->is_counted ? COST_OF_A_READING : 0,
		 time;
	struct timespec reading;

	if (!clock.kind)
		return;
	time = clock.origin + vclock_now(vtime, clock);
	/* Another's CPU clock does not run meanwhile. */
	if (clock.kind == VCLOCK_WALL ||
	    clock.thread == (clock.kind == VCLOCK_THREAD ? call->thread->event.thread :
							   call->thread->leader))
		time += cost;
	reading = vtime_to_timespec(time);
	if (call->syscall->effect == EFFECT_CLOCK_GETTIME)
		call_give(call, call->args[1], &reading, sizeof(reading), 0);
	else if (call->syscall->effect == EFFECT_TIME)
		call_give(call, call->args[0], &reading.tv_sec, call->args[0] ? sizeof(time_t) : 0,
			  reading.tv_sec);
	else if (call->syscall->effect == EFFECT_TIMES)
		give_ticks(vtime, call, time);
	else
		give_time_of_day(call, time);
	if (call->request->call != IBUDGET_CALL_ASK)
		vtime_charge(vtime, call->thread, cost);
}

void readings_charge(struct vtime *vtime, const struct call *call)
{
	if (call->request->call == IBUDGET_CALL_RETURN)
		vtime_charge(vtime, call->thread, COST_OF_A_READING);
}

struct ibudget_readings readings_for_module(const struct vtime *vtime)
{
	static const clockid_t kinds[] = { CLOCK_REALTIME, CLOCK_MONOTONIC };
	const struct thread *first = tree_thread(vtime->tree, 1);
	struct ibudget_readings readings = { .step = COST_OF_A_READING };
	struct ibudget_dial *dial = readings.dials;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++, dial++) {
		*dial = (struct ibudget_dial){ .nr = syscall_clock_gettime,
					       .unit = 1,
					       .address_arg = 1,
					       .origin = vclock_of(vtime, first, kinds[i]).origin };
		for (clockid_t id = 0; id <= CLOCK_TAI; id++)
			dial->keys |= (vclock_of(vtime, first, id).origin == dial->origin) << id;
	}
	/* One that asks for the time zone too is left to the tool. */
	*dial = (struct ibudget_dial){ .nr = syscall_gettimeofday,
				       .keys = 1,
				       .unit = NS_PER_US,
				       .key_arg = 1,
				       .origin = readings.dials[0].origin };
	return readings;
}

uint64_t readings_of_counter(struct vtime *vtime, const struct thread *thread)
{
	struct vclock clock = vclock_of(vtime, thread, CLOCK_MONOTONIC);

	vtime_charge(vtime, thread, COST_OF_A_READING);
	return clock.origin + vclock_now(vtime, clock);
}

static uint64_t usage_of(const struct vtime *vtime, const struct call *call)
{
	int who = (int)call->args[0];

	if (who == RUSAGE_CHILDREN)
		return vtime_of_children(vtime, call->thread);
	return cpu_time(vtime, call->thread,
			who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID);
}

/* The kernel's other figures, such as page faults, would differ from run to run. */
static void correct_child(const struct vtime *vtime, const struct call *call, long result)
{
	const struct thread *child;
	struct rusage usage = { 0 };
	siginfo_t info = { 0 };

	if (!result && call->args[2] && call->syscall->other == 4 &&
	    call_take(call, call->args[2], &info, sizeof(info)))
		result = info.si_pid;
	child = tree_find_as(vtime->tree, call->thread, result);
	if (child)
		usage.ru_utime = vtime_to_timeval(cpu_time(vtime, child, CLOCK_PROCESS_CPUTIME_ID) +
						  vtime_of_children(vtime, child));
	if (result)
		call_store(call, call->args[call->syscall->other], &usage, sizeof(usage));
}

void readings_correct(struct vtime *vtime, const struct call *call, long result)
{
	struct timeval times[2] = { 0 };
	struct vclock clock;
	long seconds;

	if (result < 0)
		return;
	if (call->syscall->effect == EFFECT_CHILD_USAGE) {
		correct_child(vtime, call, result);
	} else if (call->syscall->effect == EFFECT_USAGE) {
		times[0] = vtime_to_timeval(usage_of(vtime, call));
		call_store(call, call->args[1], times, sizeof(times));
	} else {
		clock = clock_in(vtime, call);
		seconds = (long)howmany(clock.origin + vclock_now(vtime, clock), NS_PER_SECOND);
		call_store(call, call->args[0] + offsetof(struct sysinfo, uptime), &seconds,
			   sizeof(seconds));
	}
}

bool readings_are_of_cpu(const struct vtime *vtime, const struct call *call)
{
	switch (call->syscall->effect) {
	case EFFECT_CLOCK_GETTIME:
		return clock_in(vtime, call).kind > VCLOCK_WALL;
	case EFFECT_ITIMER_SET:
	case EFFECT_ITIMER_GET:
		return (int)call->args[0] != ITIMER_REAL;
	case EFFECT_TIMES:
	case EFFECT_USAGE:
	case EFFECT_TIMER_SET:
	case EFFECT_TIMER_GET:
		return true;
	default:
		return false;
	}
}
