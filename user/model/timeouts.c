// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/monotonic.h"
#include "model/timeouts.h"
#include "proc/descriptor.h"
#include "proc/process.h"

#define MOST_SECONDS (INT64_MAX / NS_PER_SECOND)
/* For a timeout that is there, but is used up or cannot be read. */
#define SHORTEST 1
/* IORING_ENTER_ABS_TIMER and IORING_ENTER_EXT_ARG_REG, of Linux 6.12 and 6.13. */
#define RING_ABSOLUTE (1U << 5)
#define RING_REGISTERED (1U << 6)
#define NEVER ((uint64_t)INT64_MAX)

/* Of the arguments of a call. */
struct reading {
	const struct timeouts *timeouts;
	const struct call *call;
	bool has_faulted;
};

/* For TIMEOUT_FUTEX or TIMEOUT_CLOCK: is its timeout a deadline, and on which @clock? */
static bool timeout_is_deadline(const struct call *call, clockid_t *clock)
{
	int command = (int)call->args[1] & FUTEX_CMD_MASK;

	if (call->syscall->timeout.kind == TIMEOUT_CLOCK) {
		*clock = (clockid_t)call->args[0];
		return call->args[1] & TIMER_ABSTIME;
	}
	*clock = command == FUTEX_LOCK_PI || (call->args[1] & FUTEX_CLOCK_REALTIME) ?
			 CLOCK_REALTIME :
			 CLOCK_MONOTONIC;
	return call->syscall->timeout.kind == TIMEOUT_FUTEX && command != FUTEX_WAIT;
}

static bool is_virtual(const struct call *call, clockid_t clock)
{
	int command = (int)call->args[1] & FUTEX_CMD_MASK;

	if (call->syscall->wait == WAIT_SLEEP)
		return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC ||
		       clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
	       command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2;
}

/* As a struct timespec, the start of any ELF file is nine million years. */
static bool is_endless(const struct memory *memory, uint64_t address)
{
	struct timespec time;

	return address && memory_read(memory, address, &time, sizeof(time)) &&
	       !memcmp(&time, ELFMAG, SELFMAG) && time.tv_sec > UINT32_MAX && !time.tv_nsec;
}

/*
 * The substitute is the same call wherever it can be, since a seccomp filter sees it. A sleep needs
 * a length that is in the thread's memory already, and its vDSO has one.
 */
static void substitute(const struct call *call, uint64_t *endless)
{
	struct ibudget_substitute *substitute = &call->request->substitute;
	const struct memory *memory = &call->thread->memory;
	unsigned int arg = call->syscall->timeout.arg;

	call->request->call = IBUDGET_CALL_SUBSTITUTE;
	call->request->result = call->syscall->wait == WAIT_SLEEP ? 0 : -ETIMEDOUT;
	substitute->nr = call->thread->event.detail;
	memcpy(substitute->args, call->args, sizeof(substitute->args));
	substitute->args[arg] = 0;
	if (call->syscall->wait != WAIT_SLEEP)
		return;
	if (!is_endless(memory, *endless)) {
		*endless = process_auxv(memory->tid, AT_SYSINFO_EHDR);
		*endless = is_endless(memory, *endless) ? *endless : 0;
	}
	substitute->args[arg] = *endless;
	substitute->args[arg + 1] = 0;
	if (!*endless)
		*substitute = (struct ibudget_substitute){ .nr = syscall_endless_wait };
}

struct timed_wait timed_wait_begin(const struct vtime *vtime, const struct call *call,
				   uint64_t *endless)
{
	const __u64 *arg = &call->args[call->syscall->timeout.arg];
	clockid_t clock;
	bool is_deadline = timeout_is_deadline(call, &clock);
	struct timespec timeout;
	uint64_t time;

	if (!is_virtual(call, clock) || !call_take(call, arg[0], &timeout, sizeof(timeout)) ||
	    timeout.tv_sec < 0 || (uint64_t)timeout.tv_nsec >= NS_PER_SECOND)
		return (struct timed_wait){ 0 };
	time = MIN((uint64_t)timeout.tv_sec, NEVER / NS_PER_SECOND) * NS_PER_SECOND +
	       timeout.tv_nsec;
	substitute(call, endless);
	return (struct timed_wait){
		.call = call->thread->event.instructions + 1,
		.deadline =
			MIN(is_deadline ? less(time, vtime_origin(clock)) : vtime_now(vtime) + time,
			    NEVER),
		.remainder = call->syscall->wait == WAIT_SLEEP && !is_deadline ? arg[1] : 0,
	};
}

bool timeouts_need(const struct timeouts *timeouts, const struct syscall *syscall)
{
	return timeouts->has_hidden_memory ? syscall->timeout.kind >= TIMEOUT_TIMESPEC :
					     syscall->flags & SYSCALL_HIDES_MEMORY;
}

static bool fetch(struct reading *r, uint64_t address, void *data, size_t size)
{
	if (r->call->request)
		return call_take(r->call, address, data, size);
	if (memory_read(&r->call->thread->memory, address, data, size))
		return true;
	r->has_faulted |= errno == EFAULT;
	return false;
}

static uint64_t join(uint64_t seconds, uint64_t nanoseconds)
{
	return MIN(seconds, MOST_SECONDS) * NS_PER_SECOND + MIN(nanoseconds, NS_PER_SECOND);
}

/* A struct timeval is a struct timespec with another @unit. */
static uint64_t length_at(struct reading *r, uint64_t address, uint64_t unit)
{
	struct timespec time;

	if (!address)
		return 0;
	if (!fetch(r, address, &time, sizeof(time)))
		return SHORTEST;
	return join(time.tv_sec, time.tv_nsec * unit) ?: SHORTEST;
}

static uint64_t deadline_at(struct reading *r, uint64_t address, clockid_t clock)
{
	uint64_t deadline = length_at(r, address, 1);

	return less(deadline, vtime_reading(r->timeouts->vtime, clock)) ?: MIN(deadline, SHORTEST);
}

static void *key_of(const struct descriptor *socket, int option)
{
	return GSIZE_TO_POINTER(2 * socket->id.inode + (option == SO_SNDTIMEO));
}

void timeouts_note_option(struct timeouts *timeouts, const struct call *call)
{
	int option = (int)call->args[2];
	struct descriptor socket;
	struct timeval time;

	if (option == SO_RCVTIMEO_NEW || option == SO_SNDTIMEO_NEW)
		option = option == SO_RCVTIMEO_NEW ? SO_RCVTIMEO : SO_SNDTIMEO;
	if ((int)call->args[1] != SOL_SOCKET || (option != SO_RCVTIMEO && option != SO_SNDTIMEO) ||
	    !call_take(call, call->args[3], &time, sizeof(time)))
		return;
	descriptor_look(&socket, call->thread->event.tid, (int)call->args[0]);
	g_hash_table_insert(timeouts->of_sockets, key_of(&socket, option),
			    GSIZE_TO_POINTER(join(time.tv_sec, time.tv_usec * NS_PER_US)));
}

/* Only the socket knows of a timeout that others have set, but Yama may forbid asking it. */
static uint64_t of_socket(const struct reading *r, uint64_t fd, int option)
{
	const struct ibudget_event *event = &r->call->thread->event;
	struct descriptor socket;
	struct timeval time = { 0 };
	socklen_t size = sizeof(time);
	int copy;

	descriptor_look(&socket, event->tid, (int)fd);
	if (socket.kind != DESCRIPTOR_SOCKET)
		return 0;
	copy = descriptor_borrow_socket(event, (int)fd);
	if (copy < 0)
		return (uintptr_t)g_hash_table_lookup(r->timeouts->of_sockets,
						      key_of(&socket, option));
	getsockopt(copy, SOL_SOCKET, option, &time, &size);
	close(copy);
	return join(time.tv_sec, time.tv_usec * NS_PER_US);
}

static uint64_t of_ring(struct reading *r, uint64_t flags, uint64_t address)
{
	struct io_uring_getevents_arg extra;

	if (!(flags & IORING_ENTER_EXT_ARG) || (flags & RING_REGISTERED) ||
	    !fetch(r, address, &extra, sizeof(extra)))
		return 0;
	return flags & RING_ABSOLUTE ? deadline_at(r, extra.ts, CLOCK_MONOTONIC) :
				       length_at(r, extra.ts, 1);
}

static uint64_t of_call(struct reading *r)
{
	const __u64 *arg = &r->call->args[r->call->syscall->timeout.arg];
	clockid_t clock;

	switch ((enum timeout_kind)r->call->syscall->timeout.kind) {
	case TIMEOUT_NONE:
		break;
	case TIMEOUT_MILLISECONDS:
		return (int)*arg < 0 ? 0 : MAX((int)*arg * NS_PER_MS, SHORTEST);
	case TIMEOUT_RECEIVE:
		return of_socket(r, *arg, SO_RCVTIMEO);
	case TIMEOUT_SEND:
		return of_socket(r, *arg, SO_SNDTIMEO);
	case TIMEOUT_SPLICE:
		return of_socket(r, *arg, SO_RCVTIMEO) ?: of_socket(r, arg[2], SO_SNDTIMEO);
	case TIMEOUT_TIMESPEC:
		return length_at(r, *arg, 1);
	case TIMEOUT_TIMEVAL:
		return length_at(r, *arg, NS_PER_US);
	case TIMEOUT_REALTIME:
		return deadline_at(r, *arg, CLOCK_REALTIME);
	case TIMEOUT_DEADLINE:
		return deadline_at(r, *arg, (clockid_t)arg[1]);
	case TIMEOUT_FUTEX:
	case TIMEOUT_CLOCK:
		return timeout_is_deadline(r->call, &clock) ? deadline_at(r, *arg, clock) :
							      length_at(r, *arg, 1);
	case TIMEOUT_RING:
		return of_ring(r, arg[-1], *arg);
	}
	return 0;
}

uint64_t timeouts_read(const struct timeouts *timeouts, const struct call *call)
{
	struct reading reading = { .timeouts = timeouts, .call = call };
	uint64_t length = of_call(&reading);

	return reading.has_faulted ? TIMEOUT_UNREADABLE : length;
}
