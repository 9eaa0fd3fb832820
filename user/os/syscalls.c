// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <linux/ibudget.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "os/syscalls.h"

/* Linux 6.7 has it, under one number everywhere. */
#ifndef SYS_futex_wait
#define SYS_futex_wait 455
#endif

/* clang-format off */
#define ROW(call, ...) \
	[SYS_##call] = { .name = #call, __VA_ARGS__ }
#define WAITS(kind) .wait = WAIT_##kind
#define FOR(words) .object = words
#define TIMEOUT(kind, arg, error) .timeout = { TIMEOUT_##kind, arg, error }
#define DOES(what) .effect = EFFECT_##what
#define OPENS(what) .opening = OPENING_##what
#define NAMES(how) .naming = NAMING_##how
#define USES(how) .use = USE_##how
#define IS(what) .flags = SYSCALL_##what
#define STORES(...) .out = { __VA_ARGS__ }
#define TAKES(buffer) .in = buffer
#define A(type, arg) { EXTENT_FIXED, arg, sizeof(type) }
#define BYTES(arg) { EXTENT_RESULT, arg, 1 }
#define SOME(extent, arg) { EXTENT_##extent, arg, 1 }
#define EVENTS STORES({ EXTENT_RESULT, 1, sizeof(struct epoll_event) })
#define POLLED STORES({ EXTENT_ARRAY, 0, sizeof(struct pollfd) })
#define PATH(how, arg) .paths = { { TOUCH_##how, arg } }
#define MOVES(from, to) .paths = { { TOUCH_CHANGE, from }, { TOUCH_REPLACE, to } }
#define RECEIVES .use = USE_READ, TIMEOUT(RECEIVE, 0, EAGAIN), IS(FAILS_AT_STOP)
#define SENDS(how) .use = USE_##how, TIMEOUT(SEND, 0, EAGAIN), IS(FAILS_AT_STOP)
#define LOOKS_UP(how, arg) .wait = WAIT_FILE_SYSTEM, PATH(how, arg)

static const struct syscall table[] = {
	/* Time */
	ROW(clock_gettime, DOES(CLOCK_GETTIME), IS(PRIVATE)),
	ROW(clock_getres, USES(FACT), STORES(A(struct timespec, 1))),
	ROW(gettimeofday, DOES(GETTIMEOFDAY)),
	ROW(nanosleep, WAITS(SLEEP), TIMEOUT(TIMESPEC, 0, 0)),
	ROW(clock_nanosleep, WAITS(SLEEP), TIMEOUT(CLOCK, 2, 0), IS(PRIVATE)),
	ROW(setitimer, DOES(ITIMER_SET)),
	ROW(getitimer, DOES(ITIMER_GET)),
	ROW(timer_create, DOES(TIMER_CREATE)),
	ROW(timer_settime, DOES(TIMER_SET)),
	ROW(timer_gettime, DOES(TIMER_GET)),
	ROW(timer_getoverrun, DOES(TIMER_OVERRUN)),
	ROW(timer_delete, DOES(TIMER_DELETE)),
	ROW(timerfd_create, DOES(TIMERFD_CREATE)),
	ROW(timerfd_settime, DOES(TIMERFD_SET)),
	ROW(timerfd_gettime, DOES(TIMERFD_GET)),
	ROW(times, DOES(TIMES)),
	ROW(getrusage, DOES(USAGE), .other = 1, USES(FACT), STORES(A(struct rusage, 1))),

	/* The machine and the user */
	ROW(sysinfo, DOES(UPTIME), USES(FACT), STORES(A(struct sysinfo, 0))),
	ROW(uname, USES(FACT), STORES(A(struct utsname, 0))),
	ROW(getuid, USES(FACT)),
	ROW(geteuid, USES(FACT)),
	ROW(getgid, USES(FACT)),
	ROW(getegid, USES(FACT)),
	ROW(getresuid, USES(FACT), STORES(A(uid_t, 0), A(uid_t, 1), A(uid_t, 2))),
	ROW(getresgid, USES(FACT), STORES(A(gid_t, 0), A(gid_t, 1), A(gid_t, 2))),
	/* Only while it sets nothing: @other is then 0. */
	ROW(prlimit64, USES(FACT), .other = 2, STORES(A(struct rlimit, 3))),
	ROW(getrlimit, USES(FACT), STORES(A(struct rlimit, 1))),

	/* Threads and processes */
	ROW(futex, WAITS(FUTEX), TIMEOUT(FUTEX, 3, ETIMEDOUT), IS(PRIVATE)),
	ROW(futex_wait, WAITS(FUTEXES), TIMEOUT(DEADLINE, 4, ETIMEDOUT),
	    IS(NAMES_FUTEX | SYSCALL_RESTARTS)),
	ROW(futex_waitv, WAITS(FUTEXES), FOR("one of a list of #1 futexes"),
	    TIMEOUT(DEADLINE, 3, ETIMEDOUT), IS(RESTARTS)),
	ROW(clone, WAITS(VFORK), IS(PRIVATE)),
	ROW(clone3, WAITS(VFORK), IS(PRIVATE)),
	ROW(execve, FOR("a new program to load"), PATH(READ, 0)),
	ROW(execveat, FOR("a new program to load"), PATH(READ, 1), IS(AT)),
	ROW(wait4, WAITS(CHILD), DOES(CHILD_USAGE), .other = 3, IS(PRIVATE)),
	ROW(waitid, WAITS(CHILD), DOES(CHILD_USAGE), .other = 4),
	ROW(exit, IS(PRIVATE)),
	ROW(exit_group, DOES(EXIT_GROUP), IS(PRIVATE)),
	ROW(getpid, IS(PRIVATE)),
	ROW(gettid, IS(PRIVATE)),
	ROW(rseq, DOES(RSEQ), IS(PRIVATE)),
	ROW(set_robust_list, IS(PRIVATE)),
	ROW(sched_yield, DOES(YIELD), IS(PRIVATE)),
	ROW(getcpu, DOES(GET_CPU)),
	ROW(sched_getaffinity, DOES(GET_CPUS)),
	ROW(sched_setaffinity, DOES(SET_CPUS)),
	ROW(getpgid, NAMES(GROUP_OF)),
	ROW(setpgid, NAMES(NEW_GROUP)),
	ROW(ptrace, OPENS(TRACE), NAMES(TRACEE)),
	ROW(process_vm_writev, NAMES(TARGET)),
	ROW(pidfd_open, NAMES(TARGET)),
	ROW(pidfd_getfd, OPENS(LOAN)),

	/* Signals */
	ROW(kill, NAMES(TARGET)),
	ROW(tkill, NAMES(TARGET)),
	ROW(tgkill, NAMES(TARGET)),
	ROW(rt_sigqueueinfo, NAMES(TARGET)),
	ROW(rt_tgsigqueueinfo, NAMES(TARGET)),
	ROW(pidfd_send_signal, NAMES(PIDFD)),
	ROW(rt_sigaction, IS(PRIVATE)),
	ROW(rt_sigprocmask, IS(PRIVATE)),
	ROW(rt_sigsuspend, WAITS(SIGNAL)),
	ROW(rt_sigtimedwait, WAITS(SIGNAL), TIMEOUT(TIMESPEC, 2, EAGAIN),
	    IS(TAKES_SIGNAL | SYSCALL_FAILS_AT_STOP)),

	/* Memory */
	ROW(brk, IS(PRIVATE)),
	ROW(madvise, IS(PRIVATE)),
	ROW(mmap, DOES(MAP), .other = 4, IS(MAPS_CODE | SYSCALL_PRIVATE)),
	ROW(mprotect, IS(MAPS_CODE | SYSCALL_PRIVATE)),
	ROW(munmap, IS(PRIVATE)),
	ROW(pkey_mprotect, IS(MAPS_CODE)),
	ROW(userfaultfd, DOES(SERVES_PAGES)),

	/* Input and output */
	ROW(read, WAITS(INPUT), RECEIVES, STORES(BYTES(1))),
	ROW(readv, WAITS(INPUT), RECEIVES, STORES(SOME(IOVEC, 1))),
	ROW(pread64, WAITS(INPUT), USES(READ), STORES(BYTES(1))),
	ROW(preadv, WAITS(INPUT), USES(READ), STORES(SOME(IOVEC, 1))),
	ROW(preadv2, WAITS(INPUT), RECEIVES, STORES(SOME(IOVEC, 1))),
	ROW(write, WAITS(OUTPUT), SENDS(WRITE), TAKES(BYTES(1))),
	ROW(writev, WAITS(OUTPUT), SENDS(WRITE), TAKES(SOME(IOVEC, 1))),
	ROW(pwrite64, WAITS(OUTPUT), USES(WRITE), TAKES(BYTES(1))),
	ROW(pwritev, WAITS(OUTPUT), USES(WRITE), TAKES(SOME(IOVEC, 1))),
	ROW(pwritev2, WAITS(OUTPUT), SENDS(WRITE), TAKES(SOME(IOVEC, 1))),
	ROW(sendfile, FOR("data to move from descriptor %1 to %0"), SENDS(WRITE), DOES(SENDFILE),
	    STORES(A(off_t, 2))),
	ROW(splice, FOR("data to move from descriptor %0 to %2"), TIMEOUT(SPLICE, 0, EAGAIN),
	    DOES(TRANSFER), .other = 2, IS(FAILS_AT_STOP)),
	ROW(tee, FOR("data to move from descriptor %0 to %1"), DOES(TRANSFER), .other = 1),
	ROW(vmsplice, FOR("the other end of descriptor %0"), DOES(TRANSFER)),
	ROW(copy_file_range, WAITS(FILE), DOES(TRANSFER), .other = 2),
	ROW(ioctl, FOR("the answer to an ioctl on descriptor %0"), DOES(IOCTL), OPENS(IOCTL),
	    NAMES(IOCTL), USES(CONTROL), STORES(SOME(COMMAND, 2))),
	ROW(fcntl, WAITS(LOCK), DOES(FCNTL), OPENS(FCNTL), NAMES(FCNTL),
	    USES(CONTROL), STORES(SOME(COMMAND, 2))),
	ROW(flock, WAITS(LOCK), USES(CONTROL)),
	ROW(getrandom, FOR("the kernel's random bytes"), DOES(RANDOM)),
	ROW(syslog, FOR("a message from the kernel")),
	ROW(inotify_init1, DOES(WATCH)),
	ROW(inotify_add_watch, USES(CONTROL)),
	ROW(inotify_rm_watch, USES(CONTROL)),
	ROW(perf_event_open, DOES(WATCH)),

	/* Descriptors */
	ROW(close, WAITS(FILE), DOES(CLOSE)),
	ROW(close_range, WAITS(FILE_SYSTEM), DOES(CLOSE_RANGE)),
	ROW(dup, DOES(DUP)),
	ROW(dup3, WAITS(FILE_SYSTEM), DOES(DUP_TO)),

	/* Sockets. A batch's own timeout is looked at only once a message has come. */
	ROW(socket, DOES(SOCKET)),
	ROW(socketpair, DOES(SOCKET_PAIR)),
	ROW(bind, DOES(BIND), USES(CONTROL)),
	ROW(listen, USES(CONTROL)),
	ROW(shutdown, USES(CONTROL)),
	ROW(accept, WAITS(INPUT), FOR("a connection on descriptor %0"), RECEIVES, DOES(ACCEPT),
	    STORES(SOME(SOCKLEN, 1))),
	ROW(accept4, WAITS(INPUT), FOR("a connection on descriptor %0"), RECEIVES, DOES(ACCEPT),
	    STORES(SOME(SOCKLEN, 1))),
	ROW(connect, FOR("a listener to accept descriptor %0"), TIMEOUT(SEND, 0, EINPROGRESS),
	    IS(FAILS_AT_STOP), USES(SEND), DOES(CONNECT)),
	ROW(getsockname, USES(CONTROL), STORES(SOME(SOCKLEN, 1))),
	ROW(getpeername, USES(CONTROL), STORES(SOME(SOCKLEN, 1))),
	ROW(setsockopt, DOES(SET_OPTION), USES(CONTROL)),
	ROW(getsockopt, DOES(GET_OPTION), USES(CONTROL), STORES(SOME(SOCKLEN, 3))),
	ROW(recvfrom, WAITS(INPUT), RECEIVES, STORES(BYTES(1), SOME(SOCKLEN, 4))),
	ROW(recvmsg, WAITS(INPUT), RECEIVES, OPENS(MESSAGE), STORES(SOME(MESSAGE, 1))),
	ROW(recvmmsg, WAITS(INPUT), RECEIVES, OPENS(MESSAGES), STORES(SOME(MESSAGES, 1))),
	ROW(sendto, WAITS(OUTPUT), SENDS(SEND), .other = 4, TAKES(BYTES(1))),
	ROW(sendmsg, WAITS(OUTPUT), SENDS(SEND), OPENS(MESSAGE), TAKES(SOME(MESSAGE, 1))),
	ROW(sendmmsg, WAITS(OUTPUT), SENDS(SEND), OPENS(MESSAGES), STORES(SOME(MESSAGES, 1))),

	/* Many things at once */
	ROW(ppoll, WAITS(POLL), TIMEOUT(TIMESPEC, 2, 0), POLLED, IS(MASKS | SYSCALL_COUNTS_DOWN)),
	ROW(pselect6, WAITS(SELECT), TIMEOUT(TIMESPEC, 4, 0), STORES(SOME(FD_SETS, 1)),
	    IS(MASKS_INDIRECTLY | SYSCALL_COUNTS_DOWN)),
	ROW(epoll_create1, DOES(EPOLL_CREATE)),
	ROW(epoll_ctl, DOES(EPOLL_CONTROL), USES(CONTROL)),
	ROW(epoll_pwait, WAITS(EPOLL), TIMEOUT(MILLISECONDS, 3, 0), EVENTS,
	    IS(MASKS | SYSCALL_FAILS_AT_STOP)),
	ROW(epoll_pwait2, WAITS(EPOLL), TIMEOUT(TIMESPEC, 3, 0), EVENTS,
	    IS(MASKS | SYSCALL_FAILS_AT_STOP)),
	ROW(io_setup, OPENS(LOAN)),
	ROW(io_getevents, FOR("its asynchronous I/O to complete"), TIMEOUT(TIMESPEC, 4, 0),
	    IS(FAILS_AT_STOP)),
	ROW(io_pgetevents, FOR("its asynchronous I/O to complete"), TIMEOUT(TIMESPEC, 4, 0)),
	ROW(io_uring_setup, DOES(RING_SETUP)),
	ROW(io_uring_enter, FOR("a completion in its io_uring"), TIMEOUT(RING, 4, ETIME),
	    DOES(RING_ENTER), IS(FAILS_AT_STOP)),
	ROW(io_uring_register, DOES(RING_REGISTER)),

	/* Semaphores and message queues */
	ROW(semget, DOES(SYSTEM_V), .other = 2),
	ROW(msgget, DOES(SYSTEM_V), .other = 1),
	ROW(semop, WAITS(SYSTEM_V), FOR("a System V semaphore of set #0"), .other = 2,
	    IS(FAILS_AT_STOP)),
	ROW(semtimedop, WAITS(SYSTEM_V), FOR("a System V semaphore of set #0"), .other = 2,
	    TIMEOUT(TIMESPEC, 3, EAGAIN), IS(FAILS_AT_STOP)),
	ROW(msgrcv, WAITS(SYSTEM_V), FOR("a message in System V message queue #0"), .other = 1),
	ROW(msgsnd, WAITS(SYSTEM_V), FOR("room in System V message queue #0"), .other = 1),
	ROW(mq_timedreceive, WAITS(QUEUE), FOR("a message in the message queue @0"),
	    TIMEOUT(REALTIME, 4, ETIMEDOUT), IS(RESTARTS)),
	ROW(mq_timedsend, WAITS(QUEUE), FOR("room in the message queue @0"),
	    TIMEOUT(REALTIME, 4, ETIMEDOUT), IS(RESTARTS)),
	ROW(mq_notify, OPENS(NOTIFY)),
	ROW(mq_open, DOES(NAMES_QUEUE)),
	ROW(mq_unlink, DOES(NAMES_QUEUE)),

	/* Files, whose server may take a while */
	ROW(openat, WAITS(OPEN), DOES(OPEN), PATH(READ, 1), IS(AT)),
	ROW(openat2, WAITS(OPEN), DOES(OPEN_HOW), PATH(READ, 1), IS(AT)),
	ROW(fadvise64, USES(CONTROL)),
	ROW(fallocate, WAITS(FILE), USES(CONTROL)),
	ROW(fchmod, WAITS(FILE), USES(CONTROL)),
	ROW(fchown, WAITS(FILE), USES(CONTROL)),
	ROW(fdatasync, WAITS(FILE), USES(CONTROL)),
	ROW(fsync, WAITS(FILE), USES(CONTROL)),
	ROW(ftruncate, WAITS(FILE), USES(CONTROL)),
	ROW(lseek, WAITS(FILE), DOES(SEEK), USES(CONTROL)),
	ROW(fstat, WAITS(FILE), USES(FACT), STORES(A(struct stat, 1)), IS(ON_DESCRIPTOR)),
	ROW(fstatfs, WAITS(FILE), USES(FACT), STORES(A(struct statfs, 1)), IS(ON_DESCRIPTOR)),
	ROW(getdents64, WAITS(FILE), USES(FACT), STORES(BYTES(1)), IS(ON_DESCRIPTOR)),
	ROW(newfstatat, LOOKS_UP(LOOK, 1), USES(FACT), STORES(A(struct stat, 2)), IS(AT)),
	ROW(statx, LOOKS_UP(LOOK, 1), USES(FACT), STORES(A(struct statx, 4)), IS(AT)),
	ROW(statfs, LOOKS_UP(LOOK, 0), USES(FACT), STORES(A(struct statfs, 1))),
	ROW(faccessat, LOOKS_UP(LOOK, 1), USES(FACT), IS(AT)),
	ROW(faccessat2, LOOKS_UP(LOOK, 1), USES(FACT), IS(AT)),
	ROW(truncate, LOOKS_UP(CHANGE, 0)),
	ROW(mkdirat, LOOKS_UP(READ, 1), IS(AT)),
	ROW(symlinkat, LOOKS_UP(READ, 2), IS(AT)),
	ROW(linkat, LOOKS_UP(READ, 3), IS(AT)),
	ROW(unlinkat, LOOKS_UP(REPLACE, 1), IS(AT)),
	ROW(renameat, WAITS(FILE_SYSTEM), MOVES(1, 3), IS(AT)),
	ROW(renameat2, WAITS(FILE_SYSTEM), MOVES(1, 3), IS(AT)),
	ROW(chdir, WAITS(FILE_SYSTEM)),
	ROW(fchmodat, WAITS(FILE_SYSTEM)),
	ROW(readlinkat, LOOKS_UP(LOOK, 1), USES(FACT), STORES(BYTES(2)), IS(AT | SYSCALL_READS_LINK)),
	ROW(utimensat, WAITS(FILE_SYSTEM)),

#ifdef SYS_pause /* Linux's generic table, which arm64 has, leaves all of these out. */
	ROW(time, DOES(TIME)),
	ROW(alarm, DOES(ALARM)),
	ROW(getpgrp, NAMES(OWN_GROUP)),
	ROW(vfork, WAITS(VFORK)),
	ROW(pause, WAITS(SIGNAL)),
	ROW(poll, WAITS(POLL), TIMEOUT(MILLISECONDS, 2, 0), POLLED),
	ROW(select, WAITS(SELECT), TIMEOUT(TIMEVAL, 4, 0), STORES(SOME(FD_SETS, 1)), IS(COUNTS_DOWN)),
	ROW(epoll_create, DOES(EPOLL_CREATE)),
	ROW(epoll_wait, WAITS(EPOLL), TIMEOUT(MILLISECONDS, 3, 0), EVENTS, IS(FAILS_AT_STOP)),
	ROW(inotify_init, DOES(WATCH)),
	ROW(dup2, WAITS(FILE_SYSTEM), DOES(DUP_TO)),
	ROW(open, WAITS(OPEN), DOES(OPEN), PATH(READ, 0)),
	ROW(creat, WAITS(OPEN), DOES(CREATE_FILE), PATH(REPLACE, 0)),
	ROW(getdents, WAITS(FILE), USES(FACT), STORES(BYTES(1)), IS(ON_DESCRIPTOR)),
	ROW(access, LOOKS_UP(LOOK, 0), USES(FACT)),
	ROW(stat, LOOKS_UP(LOOK, 0), USES(FACT), STORES(A(struct stat, 1))),
	ROW(lstat, LOOKS_UP(LOOK, 0), USES(FACT), STORES(A(struct stat, 1))),
	ROW(mkdir, LOOKS_UP(READ, 0)),
	ROW(symlink, LOOKS_UP(READ, 1)),
	ROW(link, LOOKS_UP(READ, 1)),
	ROW(rename, WAITS(FILE_SYSTEM), MOVES(0, 1)),
	ROW(rmdir, LOOKS_UP(REPLACE, 0)),
	ROW(unlink, LOOKS_UP(REPLACE, 0)),
	ROW(readlink, LOOKS_UP(LOOK, 0), USES(FACT), STORES(BYTES(1)), IS(READS_LINK)),
#endif
};

static const struct syscall page_fault = { WAITS(PAGE), FOR("a page of its memory") };
const struct syscall syscall_halt = { WAITS(HALT), FOR("SIGCONT") };
/* clang-format on */

const long syscall_endless_wait = SYS_ppoll;
const long syscall_clock_gettime = SYS_clock_gettime, syscall_gettimeofday = SYS_gettimeofday;

const struct syscall *syscall_of(long nr)
{
	static const struct syscall unknown;

	if (nr == IBUDGET_NO_CALL)
		return &page_fault;
	return (unsigned long)nr < sizeof(table) / sizeof(*table) ? &table[nr] : &unknown;
}
