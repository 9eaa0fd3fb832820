/* SPDX-License-Identifier: LGPL-2.1 */
/* All that ibudget knows of Linux's system calls: one row for each, in syscalls.c. */
#ifndef IBUDGET_OS_SYSCALLS_H
#define IBUDGET_OS_SYSCALLS_H

#include <stdint.h>

/* What a thread that is blocked in the call waits for. */
enum wait_kind {
	WAIT_OTHER,
	WAIT_FUTEX,
	WAIT_SLEEP,
	WAIT_SIGNAL,
	WAIT_CHILD,
	WAIT_VFORK,
	WAIT_INPUT, /* these three are on the descriptor in the first argument */
	WAIT_OUTPUT,
	WAIT_FILE,
	WAIT_OPEN,
	WAIT_FILE_SYSTEM, /* other calls that look a name up, or close a file */
	WAIT_POLL, /* from here on it is on several descriptors */
	WAIT_SELECT,
	WAIT_EPOLL,
};

/* What the argument that bounds the wait is. */
enum timeout_kind {
	TIMEOUT_NONE,
	TIMEOUT_MILLISECONDS,
	TIMEOUT_RECEIVE, /* a descriptor, which may be a socket with SO_RCVTIMEO */
	TIMEOUT_SEND,
	TIMEOUT_SPLICE, /* one to receive from, and two arguments on one to send to */
	TIMEOUT_FUTEX, /* a struct timespec, whose meaning depends on the command */
	/* From here on it is always an address. */
	TIMEOUT_TIMESPEC,
	TIMEOUT_TIMEVAL,
	TIMEOUT_REALTIME, /* a deadline on CLOCK_REALTIME */
	TIMEOUT_DEADLINE, /* on the clock in the next argument */
	TIMEOUT_CLOCK, /* a length or a deadline, by the clock and the flags in the first two */
	TIMEOUT_RING, /* a struct io_uring_getevents_arg, if the flags in front of it say so */
};

/* Why a scheduler has to see the call before it runs. */
enum effect {
	EFFECT_NONE,
	EFFECT_CLOCK_GETTIME,
	EFFECT_GETTIMEOFDAY,
	EFFECT_TIME,
	EFFECT_TIMED_WAIT, /* the timeout is virtual. A sleep's remainder is the argument behind it. */
	EFFECT_RANDOM,
	EFFECT_GET_CPUS,
	EFFECT_SET_CPUS,
	EFFECT_YIELD,
	EFFECT_EXIT_GROUP,
	EFFECT_READ,
	EFFECT_SOCKET_OPTION,
	EFFECT_ALARM,
	EFFECT_ITIMER,
	EFFECT_TIMER,
	EFFECT_TIMER_DELETE,
	EFFECT_TIMERFD,
	EFFECT_REAL_TIME, /* it reads a clock that is not virtual */
};

/* How the call may let the outside world, or the kernel, end waits of the program's own. */
enum opening {
	OPENING_NONE,
	OPENING_SOCKET,
	OPENING_RING,
	OPENING_LOAN, /* of a descriptor */
	OPENING_MESSAGE, /* which may carry descriptors */
	OPENING_MESSAGES,
	OPENING_IOCTL,
	OPENING_FCNTL,
	OPENING_NOTIFY,
	OPENING_TRACE,
};

/* It touches nothing that threads could race on: no file, pipe or signal. */
#define SYSCALL_PRIVATE (1 << 0)
/*
 * It fails with EINTR at a mere stop, most only on a socket with a timeout. It has done nothing, so
 * it can be made again. A connect has begun, and the second one waits for that, as it does where the
 * kernel restarts it.
 */
#define SYSCALL_FAILS_AT_STOP (1 << 1)
/* With PROT_EXEC in the third argument. */
#define SYSCALL_MAPS_CODE (1 << 2)
#define SYSCALL_PROT_ARG 2
/* From all but the thread itself. */
#define SYSCALL_HIDES_MEMORY (1 << 3)
/* Its path is the second argument, behind a directory. */
#define SYSCALL_AT (1 << 4)
#define SYSCALL_TAKES_SIGNAL (1 << 5)
/* The first argument is a futex, though the wait is no WAIT_FUTEX. */
#define SYSCALL_NAMES_FUTEX (1 << 6)

struct syscall {
	/*
	 * Words for what it waits for, where the kind of wait does not say. With N for an argument, #N
	 * is its value, @N the file that it is a descriptor of, and %N both.
	 */
	const char *object;
	uint8_t wait; /* enum wait_kind */
	struct {
		uint8_t kind; /* enum timeout_kind */
		uint8_t arg;
	} timeout;
	uint8_t effect; /* enum effect */
	uint8_t opening; /* enum opening */
	uint8_t flags; /* SYSCALL_* */
};

/* For any number. A call that has no row gets one of zeros. */
const struct syscall *syscall_of(long nr);
/* A call that waits for a signal and nothing else when all its arguments are 0. */
extern const long syscall_endless_wait;

#endif
