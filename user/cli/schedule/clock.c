// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

#include "process.h"
#include "scheduler.h"
#include "wait_kind.h"

#define SECOND 1000000000ULL
#define NEVER ((uint64_t)INT64_MAX)

/* Saved schedules depend on these three. An instruction takes a nanosecond. */
#define REAL_TIME_AT_START (1767225600 * SECOND) /* 2026-01-01 00:00:00 UTC */
#define UPTIME_AT_START (1000 * SECOND)
/* Keeps a loop that polls the clock short. */
#define COST_OF_A_READING 10000

/* The module waits a quarter of a second for each. */
#define TRIES_FOR_A_REMAINDER 12

/* How the kernel packs a process or thread into a negative clock id. */
#define CLOCK_KIND_BITS 3
#define CLOCK_OF_THREAD 4
#define CLOCK_OF_FILE 3

uint64_t clock_now(const struct scheduler *s)
{
	return s->instructions + s->time_skipped;
}

/* What a clock that follows virtual time shows at the start; 0 for any other clock. */
static uint64_t origin_of(clockid_t clock)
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

uint64_t clock_reading(const struct scheduler *s, clockid_t clock)
{
	struct timespec real;

	if (!origin_of(clock))
		return 0;
	if ((s->host.came_late || s->setup->no_pin) && !clock_gettime(clock, &real))
		return real.tv_sec * SECOND + real.tv_nsec;
	return origin_of(clock) + clock_now(s);
}

static bool read_cpu_clock(const struct scheduler *s, const struct thread *reader, clockid_t clock,
			   uint64_t *time)
{
	pid_t id = clock < 0 ? ~(clock >> CLOCK_KIND_BITS) : 0;
	const struct thread *thread = id ? scheduler_find(s, id) : reader;

	if (!thread ||
	    (clock < 0 ? (clock & CLOCK_OF_FILE) == CLOCK_OF_FILE :
			 clock != CLOCK_THREAD_CPUTIME_ID && clock != CLOCK_PROCESS_CPUTIME_ID))
		return false;
	if (clock < 0 ? clock & CLOCK_OF_THREAD : clock == CLOCK_THREAD_CPUTIME_ID) {
		*time = thread->event.instructions;
		return true;
	}
	*time = 0;
	for (unsigned int number = 1; number <= s->nr_threads; number++) {
		if (s->threads[number]->event.pid == thread->event.pid)
			*time += s->threads[number]->event.instructions;
	}
	return true;
}

/* The cost is paid once the reading has been given. */
static uint64_t next_reading(const struct scheduler *s, clockid_t clock)
{
	return origin_of(clock) + clock_now(s) + COST_OF_A_READING;
}

static struct timespec to_timespec(uint64_t time)
{
	return (struct timespec){ (time_t)(time / SECOND), (long)(time % SECOND) };
}

void clock_get_time(struct scheduler *s, struct thread *thread, struct ibudget_request *request)
{
	clockid_t clock = (clockid_t)thread->event.args[0];
	struct timespec reading;
	uint64_t time;

	if (origin_of(clock))
		time = next_reading(s, clock);
	else if (!read_cpu_clock(s, thread, clock, &time))
		return;
	reading = to_timespec(time);
	if (answers_give(thread, request, thread->event.args[1], &reading, sizeof(reading), 0) &&
	    origin_of(clock))
		s->time_skipped += COST_OF_A_READING;
}

void clock_get_time_of_day(struct scheduler *s, struct thread *thread,
			   struct ibudget_request *request)
{
	struct timespec now = to_timespec(next_reading(s, CLOCK_REALTIME));
	struct timeval reading = { now.tv_sec, now.tv_nsec / 1000 };
	const __u64 *args = thread->event.args;
	struct timezone zone = { 0 };

	if (args[0])
		answers_give(thread, request, args[0], &reading, sizeof(reading), 0);
	if (args[1] && request->call == IBUDGET_CALL_RETURN && !request->result)
		answers_give(thread, request, args[1], &zone, sizeof(zone), 0);
	if (request->call != IBUDGET_CALL_ASK)
		s->time_skipped += COST_OF_A_READING;
}

void clock_get_seconds(struct scheduler *s, struct thread *thread, struct ibudget_request *request)
{
	time_t reading = (time_t)(next_reading(s, CLOCK_REALTIME) / SECOND);
	uint64_t address = thread->event.args[0];

	if (answers_give(thread, request, address, &reading, address ? sizeof(reading) : 0,
			 reading))
		s->time_skipped += COST_OF_A_READING;
}

/* @origin is 0 for a timeout that is relative. A bad one is left for the kernel to refuse. */
static void begin_wait(struct scheduler *s, struct thread *thread, struct ibudget_request *request,
		       uint64_t address, uint64_t origin)
{
	struct timespec timeout;
	uint64_t time;

	if (!answers_take(thread, request, address, &timeout, sizeof(timeout)) ||
	    timeout.tv_sec < 0 || (uint64_t)timeout.tv_nsec >= SECOND)
		return;
	time = MIN((uint64_t)timeout.tv_sec, NEVER / SECOND) * SECOND + timeout.tv_nsec;
	thread->wait = (struct timed_wait){
		.call = thread->event.instructions + 1,
		.deadline = MIN(origin ? time - MIN(time, origin) : clock_now(s) + time, NEVER),
	};
	request->call = IBUDGET_CALL_SUBSTITUTE;
	request->substitute = (struct ibudget_substitute){ .nr = SYS_ppoll };
	request->result = 0;
	if (thread->event.detail == SYS_futex) {
		request->substitute.nr = SYS_futex;
		memcpy(request->substitute.args, thread->event.args, sizeof(thread->event.args));
		request->substitute.args[3] = 0;
		request->result = -ETIMEDOUT;
	}
}

void clock_sleep(struct scheduler *s, struct thread *thread, struct ibudget_request *request)
{
	begin_wait(s, thread, request, thread->event.args[0], 0);
	thread->wait.remainder = thread->event.args[1];
}

void clock_sleep_on(struct scheduler *s, struct thread *thread, struct ibudget_request *request)
{
	const __u64 *args = thread->event.args;
	bool absolute = args[1] & TIMER_ABSTIME;
	clockid_t clock = (clockid_t)args[0];

	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME &&
	    clock != CLOCK_TAI)
		return;
	begin_wait(s, thread, request, args[2], absolute ? origin_of(clock) : 0);
	thread->wait.remainder = absolute ? 0 : args[3];
}

void clock_wait_on_futex(struct scheduler *s, struct thread *thread,
			 struct ibudget_request *request)
{
	const __u64 *args = thread->event.args;
	clockid_t clock = args[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;

	switch ((int)args[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		begin_wait(s, thread, request, args[3], 0);
		break;
	case FUTEX_LOCK_PI:
		begin_wait(s, thread, request, args[3], REAL_TIME_AT_START);
		break;
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI2:
		begin_wait(s, thread, request, args[3], origin_of(clock));
		break;
	}
}

bool clock_decides(const struct thread *thread)
{
	return thread->wait.call;
}

struct thread *clock_earliest(const struct scheduler *s)
{
	struct thread *earliest = NULL;

	set_for_each(number, &s->timed) {
		if (!earliest || s->threads[number]->wait.deadline < earliest->wait.deadline)
			earliest = s->threads[number];
	}
	return earliest;
}

void clock_reach_deadline(struct scheduler *s, struct thread *thread)
{
	s->time_skipped += thread->wait.deadline - MIN(thread->wait.deadline, clock_now(s));
	thread->wait.timed_out = true;
}

/* Returns false if the thread cannot be told just now. */
static bool give_remainder(const struct scheduler *s, const struct thread *thread)
{
	const struct timed_wait *wait = &thread->wait;
	struct timespec left = to_timespec(wait->deadline - MIN(wait->deadline, clock_now(s)));
	ssize_t moved =
		process_write_as_call(thread->event.tid, wait->remainder, &left, sizeof(left));
	int error;

	if (moved < 0 || moved == sizeof(left))
		return moved >= 0 || errno != EAGAIN;
	error = ibudget_control(s->host.handle, thread->event.thread, IBUDGET_C_FAULT);
	/* A thread that has just died, or been hidden, has its last event on the way. */
	return !error || error == -ESRCH || error == -EPERM;
}

/* The call is over, so it cannot be offered again. */
static void end_sleep_early(struct scheduler *s, const struct thread *thread)
{
	for (int i = 0; i < TRIES_FOR_A_REMAINDER; i++) {
		if (give_remainder(s, thread))
			return;
	}
	scheduler_complain(
		s,
		"T%u has been stopped, or waits for a page, and cannot be told how its sleep has ended; run it again without that stop",
		thread->event.thread);
}

void clock_note_block(struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;

	/* A handler has come before the call that was decided, and waits for something else. */
	if (wait_kind_of(event) != WAIT_SLEEP &&
	    (wait_kind_of(event) != WAIT_FUTEX || !event->args[3]))
		thread->wait = (struct timed_wait){ 0 };
}

void clock_end_wait(struct scheduler *s, struct thread *thread)
{
	struct timed_wait *wait = &thread->wait;
	/* Otherwise a handler has come first, and the call is still to be made. */
	bool has_slept =
		thread->state == THREAD_BLOCKED || thread->event.type == IBUDGET_EVENT_WOKEN;

	if (thread->event.instructions < wait->call)
		return;
	if (wait->call && wait->remainder && !wait->timed_out && has_slept)
		end_sleep_early(s, thread);
	*wait = (struct timed_wait){ 0 };
}
