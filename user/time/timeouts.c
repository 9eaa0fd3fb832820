// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <sys/time.h>

#include "base/monotonic.h"
#include "call/buffers.h"
#include "proc/process.h"
#include "time/timeouts.h"

/* Flags of io_uring_enter() from Linux 6.12 and 6.13. */
#define RING_DEADLINE (1U << 5)
#define RING_REGISTERED_WAIT (1U << 6)
#define RING_FLAGS 3

/* As struct io_uring_getevents_arg is from Linux 6.12 on. */
struct ring_wait {
	uint64_t mask;
	uint32_t mask_size;
	uint32_t least_wait;
	uint64_t timeout;
};

static struct ring_wait ring_wait_of(const struct call *call)
{
	const unsigned int needed = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
	const __u64 *arg = &call->args[call->syscall->timeout.arg];
	struct ring_wait wait;

	if ((call->args[RING_FLAGS] & (needed | RING_REGISTERED_WAIT)) != needed ||
	    arg[1] != sizeof(wait) || !call_take(call, arg[0], &wait, sizeof(wait)))
		return (struct ring_wait){ 0 };
	return wait;
}

static int futex_command(const struct call *call)
{
	return (int)call->args[1] & FUTEX_CMD_MASK;
}

/* For a timeout in memory: is it a deadline, and on which @clock? */
static bool is_deadline(const struct call *call, clockid_t *clock)
{
	switch (call->syscall->timeout.kind) {
	case TIMEOUT_CLOCK:
		*clock = (clockid_t)call->args[0];
		return call->args[1] & TIMER_ABSTIME;
	case TIMEOUT_FUTEX:
		*clock = futex_command(call) == FUTEX_LOCK_PI ||
					 (call->args[1] & FUTEX_CLOCK_REALTIME) ?
				 CLOCK_REALTIME :
				 CLOCK_MONOTONIC;
		return futex_command(call) != FUTEX_WAIT;
	case TIMEOUT_DEADLINE:
		*clock = (clockid_t)call->args[call->syscall->timeout.arg + 1];
		return true;
	case TIMEOUT_RING:
		*clock = CLOCK_MONOTONIC;
		return call->args[RING_FLAGS] & RING_DEADLINE;
	default:
		*clock = CLOCK_REALTIME;
		return call->syscall->timeout.kind == TIMEOUT_REALTIME;
	}
}

/* A sleep stays a call on its own clock, so the kernel still refuses a clock that it must. */
static bool is_virtual(const struct vtime *vtime, const struct call *call, clockid_t clock)
{
	int command = futex_command(call);

	if (call->syscall->timeout.kind == TIMEOUT_FUTEX)
		return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
		       command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_LOCK_PI ||
		       command == FUTEX_LOCK_PI2;
	if (call->syscall->wait == WAIT_SLEEP && !vtime->is_counted)
		return vclock_of(vtime, call->thread, clock).kind;
	return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC ||
	       (call->syscall->wait == WAIT_SLEEP &&
		(clock == CLOCK_BOOTTIME || clock == CLOCK_TAI));
}

bool timed_wait_is_real(const struct vtime *vtime, const struct call *call)
{
	return call->syscall->timeout.kind == TIMEOUT_CLOCK &&
	       !is_virtual(vtime, call, (clockid_t)call->args[0]);
}

/* As a struct timespec, the start of any ELF file is nine million years. */
static bool is_endless(const struct memory *memory, uint64_t address)
{
	struct timespec time;

	return address && memory_read(memory, address, &time, sizeof(time)) &&
	       !memcmp(&time, ELFMAG, SELFMAG) && time.tv_sec > UINT32_MAX && !time.tv_nsec;
}

/* It needs a length that is in the thread's memory already, and its vDSO has one. */
uint64_t timed_wait_forever(const struct memory *memory, uint64_t *endless)
{
	if (!is_endless(memory, *endless)) {
		*endless = process_auxv(memory->tid, AT_SYSINFO_EHDR);
		*endless = is_endless(memory, *endless) ? *endless : 0;
	}
	return *endless;
}

/* With a least wait, one completion is enough once that has passed. It is taken to be no time. */
static void wait_on_ring_for_ever(const struct call *call, struct ibudget_substitute *substitute)
{
	struct ring_wait wait = ring_wait_of(call);
	__u64 *args = &substitute->args[RING_FLAGS];

	args[-1] = wait.least_wait ? !!(uint32_t)args[-1] : args[-1];
	args[0] &= ~(IORING_ENTER_EXT_ARG | RING_DEADLINE);
	args[1] = wait.mask;
	args[2] = wait.mask_size;
}

static void sleep_for_ever(const struct call *call, struct ibudget_substitute *substitute,
			   uint64_t *endless)
{
	unsigned int arg = call->syscall->timeout.arg;

	substitute->args[arg] = timed_wait_forever(&call->thread->memory, endless);
	substitute->args[arg + 1] = 0;
	if (!*endless)
		*substitute = (struct ibudget_substitute){ .nr = syscall_endless_wait };
}

/* The substitute is the same call wherever it can be, since a seccomp filter sees it. */
static void take_timeout_away(const struct call *call, uint64_t *endless)
{
	struct ibudget_substitute *substitute = call_substitute(call);
	const struct syscall *syscall = call->syscall;

	call->request->result = -syscall->timeout.error;
	if (!(syscall->flags & SYSCALL_RESTARTS))
		call->request->flags &= ~IBUDGET_F_RESTART;
	if (syscall->wait == WAIT_SLEEP)
		sleep_for_ever(call, substitute, endless);
	else if (syscall->timeout.kind == TIMEOUT_RING)
		wait_on_ring_for_ever(call, substitute);
	else if (syscall->timeout.kind >= TIMEOUT_MILLISECONDS)
		substitute->args[syscall->timeout.arg] =
			syscall->timeout.kind == TIMEOUT_MILLISECONDS ? -1 : 0;
}

/* Returns false if the kernel is to have it. With a length of 0, that will not wait. */
static bool read_timeout(const struct vtime *vtime, const struct call *call, uint64_t *at,
			 struct timed_wait *timed)
{
	const struct syscall *syscall = call->syscall;
	const __u64 *arg = &call->args[syscall->timeout.arg];
	uint64_t address =
		syscall->timeout.kind == TIMEOUT_RING ? ring_wait_of(call).timeout : *arg;
	bool is_timeval = syscall->timeout.kind == TIMEOUT_TIMEVAL;
	clockid_t clock;
	bool is_absolute = is_deadline(call, &clock);
	struct timespec given;
	uint64_t time;

	if (!address || !is_virtual(vtime, call, clock) ||
	    !call_take(call, address, &given, sizeof(given)))
		return false;
	if (is_timeval && given.tv_nsec > 0 && given.tv_sec < INT_MAX) {
		given.tv_sec += given.tv_nsec / G_USEC_PER_SEC;
		given.tv_nsec %= G_USEC_PER_SEC;
	}
	if (!vtime_from(given, is_timeval ? NS_PER_US : 1, &time))
		return false;
	timed->clock = vclock_of(vtime, call->thread, clock);
	*at = is_absolute ? vtime_moment(vtime, clock, time) :
			    vclock_now(vtime, timed->clock) + time;
	if (syscall->flags & SYSCALL_COUNTS_DOWN)
		timed->remainder = arg[0];
	else if (syscall->wait == WAIT_SLEEP && !is_absolute)
		timed->remainder = arg[1];
	/* No thread need ever run again, so a CPU clock may stay where it is. */
	if (timed->clock.kind != VCLOCK_WALL && *at <= vclock_now(vtime, timed->clock)) {
		call_answer(call, 0);
		return false;
	}
	return time || is_absolute || timed_wait_needs_a_line(syscall);
}

struct timed_wait timed_wait_begin(const struct vtime *vtime, const struct call *call,
				   uint64_t of_socket, uint64_t *endless)
{
	const struct syscall *syscall = call->syscall;
	int milliseconds = (int)call->args[syscall->timeout.arg];
	struct timed_wait timed = { .is_set = true, .clock.kind = VCLOCK_WALL };
	uint64_t at = vtime_now(vtime) + of_socket;

	if (syscall->timeout.kind == TIMEOUT_MILLISECONDS)
		at += milliseconds * NS_PER_MS;
	if (syscall->timeout.kind > TIMEOUT_MILLISECONDS ?
		    !read_timeout(vtime, call, &at, &timed) :
		    !of_socket &&
			    (syscall->timeout.kind < TIMEOUT_MILLISECONDS || milliseconds <= 0))
		return (struct timed_wait){ 0 };
	/* Format 1 begins these behind the call's own instruction. */
	at += vtime->is_counted && !timed_wait_needs_a_line(syscall);
	timed.deadline = vtime_deadline(vtime, at);
	take_timeout_away(call, endless);
	return timed;
}

static void clear_sets(const struct call *call)
{
	g_autoptr(GArray) spans = array_new(struct span);

	buffers_stored(call, spans);
	array_for_each(const struct span, span, spans) {
		void *zeros = g_malloc0(span->size);

		call_store(call, span->address, zeros, span->size);
		g_free(zeros);
	}
}

bool timed_wait_end(const struct timed_wait *timed, const struct call *call, uint64_t left)
{
	struct timespec time = vtime_to_timespec(left);
	bool is_sleep = call->syscall->wait == WAIT_SLEEP;

	if (timed->timed_out && call->syscall->wait == WAIT_SELECT)
		clear_sets(call);
	if (!timed->remainder || (is_sleep && timed->timed_out))
		return true;
	if (call->syscall->timeout.kind == TIMEOUT_TIMEVAL)
		time.tv_nsec /= NS_PER_US;
	return call_store(call, timed->remainder, &time, sizeof(time)) || !is_sleep;
}

bool timed_wait_needs_a_line(const struct syscall *syscall)
{
	return syscall->wait == WAIT_SLEEP || syscall->wait == WAIT_FUTEX;
}
