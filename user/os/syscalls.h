/* SPDX-License-Identifier: LGPL-2.1 */
/* All that ibudget knows of Linux's system calls: one row for each, in syscalls.c. */
#ifndef IBUDGET_OS_SYSCALLS_H
#define IBUDGET_OS_SYSCALLS_H

#include <stdint.h>

/* Of the instruction that makes one. */
#ifdef __x86_64__
#define SYSCALL_LENGTH 2
#else
#define SYSCALL_LENGTH 4
#endif

/* What a thread that is blocked in the call waits for. */
enum wait_kind {
	WAIT_OTHER,
	WAIT_FUTEX,
	WAIT_FUTEXES, /* of the newer calls */
	WAIT_SLEEP,
	WAIT_SIGNAL,
	WAIT_CHILD,
	WAIT_VFORK,
	WAIT_HALT, /* these two are for a thread that is in no call */
	WAIT_PAGE,
	WAIT_SYSTEM_V, /* on the object in the first argument */
	WAIT_INPUT, /* these five are on the descriptor in the first argument */
	WAIT_OUTPUT,
	WAIT_FILE,
	WAIT_LOCK,
	WAIT_QUEUE,
	WAIT_OPEN,
	WAIT_FILE_SYSTEM, /* other calls that look a name up, or close a file */
	WAIT_POLL, /* from here on it is on several descriptors */
	WAIT_SELECT,
	WAIT_EPOLL,
};

/* What the argument that bounds the wait is. */
enum timeout_kind {
	TIMEOUT_NONE,
	TIMEOUT_RECEIVE, /* a descriptor, which may be a socket with SO_RCVTIMEO */
	TIMEOUT_SEND,
	TIMEOUT_SPLICE, /* one to receive from, and two arguments on one to send to */
	TIMEOUT_MILLISECONDS,
	/* From here on it is an address, or 0 for none. */
	TIMEOUT_FUTEX, /* a struct timespec, whose meaning depends on the command */
	TIMEOUT_TIMESPEC,
	TIMEOUT_TIMEVAL,
	TIMEOUT_REALTIME, /* a deadline on CLOCK_REALTIME */
	TIMEOUT_DEADLINE, /* on the clock in the next argument */
	TIMEOUT_RING, /* a struct io_uring_getevents_arg, if the flags in front of it say so */
	TIMEOUT_CLOCK, /* a length or a deadline, by the clock and the flags in the first two */
};

/* Why a scheduler has to see the call, besides its timeout and its input. */
enum effect {
	EFFECT_NONE,
	EFFECT_CLOCK_GETTIME,
	EFFECT_GETTIMEOFDAY,
	EFFECT_TIME,
	EFFECT_TIMES,
	EFFECT_USAGE,
	EFFECT_UPTIME,
	EFFECT_ALARM,
	EFFECT_ITIMER_SET,
	EFFECT_ITIMER_GET,
	EFFECT_TIMER_SET,
	EFFECT_TIMER_GET,
	EFFECT_TIMERFD_SET,
	EFFECT_TIMERFD_GET,
	LAST_EFFECT_OF_TIME = EFFECT_TIMERFD_GET, /* those so far look at a clock */
	EFFECT_TIMER_CREATE,
	EFFECT_TIMER_OVERRUN,
	EFFECT_TIMER_DELETE,
	EFFECT_CHILD_USAGE,
	EFFECT_RANDOM,
	EFFECT_GET_CPUS,
	EFFECT_SET_CPUS,
	EFFECT_GET_CPU,
	EFFECT_RSEQ,
	EFFECT_YIELD,
	EFFECT_EXIT_GROUP,
	EFFECT_SYSTEM_V, /* it may make such an object, by the key in the first argument */
	EFFECT_NAMES_QUEUE,
	EFFECT_SERVES_PAGES,
	EFFECT_RING_SETUP,
	EFFECT_RING_ENTER,
	EFFECT_RING_REGISTER,
	/* On descriptors: */
	EFFECT_CLOSE,
	EFFECT_CLOSE_RANGE,
	EFFECT_DUP,
	EFFECT_DUP_TO,
	EFFECT_FCNTL,
	EFFECT_IOCTL,
	EFFECT_SEEK,
	EFFECT_MAP,
	EFFECT_SENDFILE,
	EFFECT_TRANSFER, /* from the first argument to the one in the row's @other */
	EFFECT_EPOLL_CONTROL,
	EFFECT_SET_OPTION,
	EFFECT_GET_OPTION,
	EFFECT_BIND,
	EFFECT_CONNECT,
	/* These make one: */
	EFFECT_OPEN, /* with the flags behind its path */
	EFFECT_OPEN_HOW, /* with a struct open_how there */
	EFFECT_CREATE_FILE,
	EFFECT_SOCKET,
	EFFECT_SOCKET_PAIR,
	EFFECT_ACCEPT,
	EFFECT_EPOLL_CREATE,
	EFFECT_TIMERFD_CREATE,
	EFFECT_WATCH, /* on the outside world */
};

/* How the call may let the outside world, or the kernel, end waits of the program's own. */
enum opening {
	OPENING_NONE,
	OPENING_LOAN, /* of a descriptor */
	OPENING_MESSAGE, /* which may carry descriptors */
	OPENING_MESSAGES,
	OPENING_IOCTL,
	OPENING_FCNTL,
	OPENING_NOTIFY,
	OPENING_TRACE,
};

/* How it names another process, to signal, trace or change that. */
enum naming {
	NAMING_NONE,
	NAMING_TARGET, /* by the first argument, as kill() does */
	NAMING_TRACEE,
	NAMING_PIDFD,
	NAMING_FCNTL,
	NAMING_IOCTL,
	/* These are about process groups. */
	NAMING_OWN_GROUP,
	NAMING_GROUP_OF,
	NAMING_NEW_GROUP,
};

/* What the call has to do with the world. */
enum use {
	USE_NONE,
	USE_FACT, /* it asks what may differ between machines, or between copies of a file */
	/* On the descriptor in the first argument: */
	USE_READ,
	USE_WRITE,
	USE_SEND, /* a write that only a socket takes */
	USE_CONTROL,
};

/* How much memory is at an argument. */
enum extent {
	EXTENT_NONE,
	EXTENT_FIXED, /* @size bytes */
	EXTENT_RESULT, /* the next argument is the room, and the result the count, in units of @size */
	EXTENT_ARRAY, /* as many such units as the next argument says */
	EXTENT_IOVEC,
	EXTENT_SOCKLEN, /* the next argument points to its length */
	EXTENT_FD_SETS,
	EXTENT_MESSAGE,
	EXTENT_MESSAGES,
	EXTENT_COMMAND, /* by the command of an ioctl or an fcntl */
};

struct buffer {
	uint8_t extent; /* enum extent */
	uint8_t arg;
	uint16_t size;
};

/* What becomes of the file at a path. */
enum path_touch {
	TOUCH_NONE,
	TOUCH_LOOK, /* at its name or its metadata */
	TOUCH_READ,
	TOUCH_CHANGE,
	TOUCH_REPLACE, /* or remove: nothing of what it held is left */
};

struct path_arg {
	uint8_t touch; /* enum path_touch */
	uint8_t arg;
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
/* Each of its paths is behind a directory. */
#define SYSCALL_AT (1 << 3)
#define SYSCALL_TAKES_SIGNAL (1 << 4)
/* The first argument is a futex, though the wait is no WAIT_FUTEX. */
#define SYSCALL_NAMES_FUTEX (1 << 5)
/* Under SA_RESTART it goes on after a handler, though it has a timeout. */
#define SYSCALL_RESTARTS (1 << 6)
/* The time that remains is written over its timeout. */
#define SYSCALL_COUNTS_DOWN (1 << 7)
/* The argument behind its timeout is a signal mask, and then its size. */
#define SYSCALL_MASKS (1 << 8)
/* That argument points to both. */
#define SYSCALL_MASKS_INDIRECTLY (1 << 9)
/* A USE_FACT whose first argument is a descriptor. */
#define SYSCALL_ON_DESCRIPTOR (1 << 10)
#define SYSCALL_READS_LINK (1 << 11)

struct syscall {
	const char *name; /* NULL if it has no row */
	/*
	 * Words for what it waits for, where the kind of wait does not say. With N for an argument, #N
	 * is its value, @N the file that it is a descriptor of, and %N both.
	 */
	const char *object;
	uint8_t wait; /* enum wait_kind */
	struct {
		uint8_t kind; /* enum timeout_kind */
		uint8_t arg;
		uint8_t error; /* that it fails with then, or 0 */
	} timeout;
	uint8_t effect; /* enum effect */
	uint8_t opening; /* enum opening */
	uint8_t naming; /* enum naming */
	uint8_t use; /* enum use */
	uint8_t other; /* an argument that its effect is about */
	struct buffer out[3]; /* what it stores */
	struct buffer in; /* what it sends */
	struct path_arg paths[2];
	uint16_t flags; /* SYSCALL_* */
};

/* For any number, IBUDGET_NO_CALL too. A call that has no row gets one of zeros. */
const struct syscall *syscall_of(long nr);
/* For a thread that a signal or a tracer has stopped. */
extern const struct syscall syscall_halt;
/* A call that waits for a signal and nothing else when all its arguments are 0. */
extern const long syscall_endless_wait;
/* The numbers of the two calls that programs ask for the time most. */
extern const long syscall_clock_gettime, syscall_gettimeofday;

#endif
