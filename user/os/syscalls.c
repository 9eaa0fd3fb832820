// SPDX-License-Identifier: LGPL-2.1
#include <sys/syscall.h>

#include "os/syscalls.h"

/* Linux 6.7 has it, under one number everywhere. */
#ifndef SYS_futex_wait
#define SYS_futex_wait 455
#endif

/* clang-format off */
#define WAITS(kind) .wait = WAIT_##kind
#define FOR(words) .object = words
#define TIMEOUT(kind, arg) .timeout = { TIMEOUT_##kind, arg }
#define DOES(what) .effect = EFFECT_##what
#define OPENS(what) .opening = OPENING_##what
#define IS(what) .flags = SYSCALL_##what
#define RECEIVES .timeout = { TIMEOUT_RECEIVE, 0 }, IS(FAILS_AT_STOP)
#define SENDS .timeout = { TIMEOUT_SEND, 0 }, IS(FAILS_AT_STOP)

static const struct syscall table[] = {
	/* Time */
	[SYS_clock_gettime] = { DOES(CLOCK_GETTIME), IS(PRIVATE) },
	[SYS_gettimeofday] = { DOES(GETTIMEOFDAY) },
	[SYS_nanosleep] = { WAITS(SLEEP), TIMEOUT(TIMESPEC, 0), DOES(TIMED_WAIT) },
	[SYS_clock_nanosleep] = { WAITS(SLEEP), TIMEOUT(CLOCK, 2), DOES(TIMED_WAIT), IS(PRIVATE) },
	[SYS_setitimer] = { DOES(ITIMER) },
	[SYS_timer_settime] = { DOES(TIMER) },
	[SYS_timer_delete] = { DOES(TIMER_DELETE) },
	[SYS_timerfd_settime] = { DOES(TIMERFD) },
	[SYS_times] = { DOES(REAL_TIME) },
	[SYS_getrusage] = { DOES(REAL_TIME) },

	/* Threads and processes */
	[SYS_futex] = { WAITS(FUTEX), TIMEOUT(FUTEX, 3), DOES(TIMED_WAIT), IS(PRIVATE) },
	[SYS_futex_wait] = { TIMEOUT(DEADLINE, 4), IS(NAMES_FUTEX) },
	[SYS_futex_waitv] = { FOR("one of a list of #1 futexes"), TIMEOUT(DEADLINE, 3) },
	[SYS_clone] = { WAITS(VFORK), IS(PRIVATE) },
	[SYS_clone3] = { WAITS(VFORK), IS(PRIVATE) },
	[SYS_execve] = { FOR("a new program to load") },
	[SYS_execveat] = { FOR("a new program to load") },
	[SYS_wait4] = { WAITS(CHILD), IS(PRIVATE) },
	[SYS_waitid] = { WAITS(CHILD) },
	[SYS_exit] = { IS(PRIVATE) },
	[SYS_exit_group] = { DOES(EXIT_GROUP), IS(PRIVATE) },
	[SYS_getpid] = { IS(PRIVATE) },
	[SYS_gettid] = { IS(PRIVATE) },
	[SYS_rseq] = { IS(PRIVATE) },
	[SYS_set_robust_list] = { IS(PRIVATE) },
	[SYS_sched_yield] = { DOES(YIELD), IS(PRIVATE) },
	[SYS_sched_getaffinity] = { DOES(GET_CPUS) },
	[SYS_sched_setaffinity] = { DOES(SET_CPUS) },
	[SYS_ptrace] = { OPENS(TRACE) },
	[SYS_pidfd_getfd] = { OPENS(LOAN) },

	/* Signals */
	[SYS_rt_sigaction] = { IS(PRIVATE) },
	[SYS_rt_sigprocmask] = { IS(PRIVATE) },
	[SYS_rt_sigsuspend] = { WAITS(SIGNAL) },
	[SYS_rt_sigtimedwait] = { WAITS(SIGNAL), TIMEOUT(TIMESPEC, 2),
				  IS(TAKES_SIGNAL | SYSCALL_FAILS_AT_STOP) },

	/* Memory */
	[SYS_brk] = { IS(PRIVATE) },
	[SYS_madvise] = { IS(PRIVATE) },
	[SYS_mmap] = { IS(MAPS_CODE | SYSCALL_PRIVATE) },
	[SYS_mprotect] = { IS(MAPS_CODE | SYSCALL_PRIVATE) },
	[SYS_munmap] = { IS(PRIVATE) },
	[SYS_pkey_mprotect] = { IS(MAPS_CODE | SYSCALL_HIDES_MEMORY) },
	[SYS_memfd_secret] = { IS(HIDES_MEMORY) },

	/* Input and output */
	[SYS_read] = { WAITS(INPUT), RECEIVES, DOES(READ) },
	[SYS_readv] = { WAITS(INPUT), RECEIVES, DOES(READ) },
	[SYS_pread64] = { WAITS(INPUT) },
	[SYS_preadv] = { WAITS(INPUT) },
	[SYS_preadv2] = { WAITS(INPUT), RECEIVES },
	[SYS_write] = { WAITS(OUTPUT), SENDS },
	[SYS_writev] = { WAITS(OUTPUT), SENDS },
	[SYS_pwrite64] = { WAITS(OUTPUT) },
	[SYS_pwritev] = { WAITS(OUTPUT) },
	[SYS_pwritev2] = { WAITS(OUTPUT), SENDS },
	[SYS_sendfile] = { FOR("data to move from descriptor %1 to %0"), SENDS },
	[SYS_splice] = { FOR("data to move from descriptor %0 to %2"), TIMEOUT(SPLICE, 0),
			 IS(FAILS_AT_STOP) },
	[SYS_tee] = { FOR("data to move from descriptor %0 to %1") },
	[SYS_vmsplice] = { FOR("the other end of descriptor %0") },
	[SYS_ioctl] = { FOR("the answer to an ioctl on descriptor %0"), OPENS(IOCTL) },
	[SYS_fcntl] = { FOR("a file lock on @0"), OPENS(FCNTL) },
	[SYS_flock] = { FOR("a file lock on @0") },
	[SYS_getrandom] = { FOR("the kernel's random bytes"), DOES(RANDOM) },
	[SYS_syslog] = { FOR("a message from the kernel") },

	/* Sockets. A batch's own timeout is looked at only once a message has come. */
	[SYS_socket] = { OPENS(SOCKET) },
	[SYS_accept] = { FOR("a connection on descriptor %0"), RECEIVES, OPENS(SOCKET) },
	[SYS_accept4] = { FOR("a connection on descriptor %0"), RECEIVES, OPENS(SOCKET) },
	[SYS_connect] = { FOR("a listener to accept descriptor %0"), SENDS, OPENS(SOCKET) },
	[SYS_setsockopt] = { DOES(SOCKET_OPTION) },
	[SYS_recvfrom] = { WAITS(INPUT), RECEIVES, DOES(READ) },
	[SYS_recvmsg] = { WAITS(INPUT), RECEIVES, DOES(READ), OPENS(MESSAGE) },
	[SYS_recvmmsg] = { WAITS(INPUT), RECEIVES, DOES(READ), OPENS(MESSAGES) },
	[SYS_sendto] = { WAITS(OUTPUT), SENDS },
	[SYS_sendmsg] = { WAITS(OUTPUT), SENDS, OPENS(MESSAGE) },
	[SYS_sendmmsg] = { WAITS(OUTPUT), SENDS, OPENS(MESSAGES) },

	/* Many things at once */
	[SYS_ppoll] = { WAITS(POLL), TIMEOUT(TIMESPEC, 2) },
	[SYS_pselect6] = { WAITS(SELECT), TIMEOUT(TIMESPEC, 4) },
	[SYS_epoll_pwait] = { WAITS(EPOLL), TIMEOUT(MILLISECONDS, 3), IS(FAILS_AT_STOP) },
	[SYS_epoll_pwait2] = { WAITS(EPOLL), TIMEOUT(TIMESPEC, 3), IS(FAILS_AT_STOP) },
	[SYS_io_setup] = { OPENS(LOAN) },
	[SYS_io_getevents] = { FOR("its asynchronous I/O to complete"), TIMEOUT(TIMESPEC, 4),
			       IS(FAILS_AT_STOP) },
	[SYS_io_pgetevents] = { FOR("its asynchronous I/O to complete"), TIMEOUT(TIMESPEC, 4) },
	[SYS_io_uring_setup] = { OPENS(RING) },
	[SYS_io_uring_enter] = { FOR("a completion in its io_uring"), TIMEOUT(RING, 4),
				 OPENS(RING), IS(FAILS_AT_STOP) },

	/* Semaphores and message queues */
	[SYS_semop] = { FOR("a System V semaphore of set #0"), IS(FAILS_AT_STOP) },
	[SYS_semtimedop] = { FOR("a System V semaphore of set #0"), TIMEOUT(TIMESPEC, 3),
			     IS(FAILS_AT_STOP) },
	[SYS_msgrcv] = { FOR("a message in System V message queue #0") },
	[SYS_msgsnd] = { FOR("room in System V message queue #0") },
	[SYS_mq_timedreceive] = { FOR("a message in the message queue @0"), TIMEOUT(REALTIME, 4) },
	[SYS_mq_timedsend] = { FOR("room in the message queue @0"), TIMEOUT(REALTIME, 4) },
	[SYS_mq_notify] = { OPENS(NOTIFY) },

	/* Files, whose server may take a while */
	[SYS_openat] = { WAITS(OPEN), IS(AT) },
	[SYS_openat2] = { WAITS(OPEN), IS(AT) },
	[SYS_close] = { WAITS(FILE) },
	[SYS_copy_file_range] = { WAITS(FILE) },
	[SYS_fallocate] = { WAITS(FILE) },
	[SYS_fchmod] = { WAITS(FILE) },
	[SYS_fchown] = { WAITS(FILE) },
	[SYS_fdatasync] = { WAITS(FILE) },
	[SYS_fstat] = { WAITS(FILE) },
	[SYS_fstatfs] = { WAITS(FILE) },
	[SYS_fsync] = { WAITS(FILE) },
	[SYS_ftruncate] = { WAITS(FILE) },
	[SYS_getdents64] = { WAITS(FILE) },
	[SYS_lseek] = { WAITS(FILE) },
	[SYS_chdir] = { WAITS(FILE_SYSTEM) },
	[SYS_close_range] = { WAITS(FILE_SYSTEM) },
	[SYS_dup3] = { WAITS(FILE_SYSTEM) },
	[SYS_faccessat] = { WAITS(FILE_SYSTEM) },
	[SYS_faccessat2] = { WAITS(FILE_SYSTEM) },
	[SYS_fchmodat] = { WAITS(FILE_SYSTEM) },
	[SYS_linkat] = { WAITS(FILE_SYSTEM) },
	[SYS_mkdirat] = { WAITS(FILE_SYSTEM) },
	[SYS_newfstatat] = { WAITS(FILE_SYSTEM) },
	[SYS_readlinkat] = { WAITS(FILE_SYSTEM) },
	[SYS_renameat] = { WAITS(FILE_SYSTEM) },
	[SYS_renameat2] = { WAITS(FILE_SYSTEM) },
	[SYS_statfs] = { WAITS(FILE_SYSTEM) },
	[SYS_statx] = { WAITS(FILE_SYSTEM) },
	[SYS_symlinkat] = { WAITS(FILE_SYSTEM) },
	[SYS_unlinkat] = { WAITS(FILE_SYSTEM) },
	[SYS_utimensat] = { WAITS(FILE_SYSTEM) },

#ifdef SYS_pause /* Linux's generic table, which arm64 has, leaves all of these out. */
	[SYS_time] = { DOES(TIME) },
	[SYS_alarm] = { DOES(ALARM) },
	[SYS_vfork] = { WAITS(VFORK) },
	[SYS_pause] = { WAITS(SIGNAL) },
	[SYS_poll] = { WAITS(POLL), TIMEOUT(MILLISECONDS, 2) },
	[SYS_select] = { WAITS(SELECT), TIMEOUT(TIMEVAL, 4) },
	[SYS_epoll_wait] = { WAITS(EPOLL), TIMEOUT(MILLISECONDS, 3), IS(FAILS_AT_STOP) },
	[SYS_open] = { WAITS(OPEN) },
	[SYS_creat] = { WAITS(OPEN) },
	[SYS_access] = { WAITS(FILE_SYSTEM) },
	[SYS_dup2] = { WAITS(FILE_SYSTEM) },
	[SYS_lstat] = { WAITS(FILE_SYSTEM) },
	[SYS_mkdir] = { WAITS(FILE_SYSTEM) },
	[SYS_readlink] = { WAITS(FILE_SYSTEM) },
	[SYS_rename] = { WAITS(FILE_SYSTEM) },
	[SYS_rmdir] = { WAITS(FILE_SYSTEM) },
	[SYS_stat] = { WAITS(FILE_SYSTEM) },
	[SYS_unlink] = { WAITS(FILE_SYSTEM) },
#endif
};
/* clang-format on */

const long syscall_endless_wait = SYS_ppoll;

const struct syscall *syscall_of(long nr)
{
	static const struct syscall unknown;

	return (unsigned long)nr < sizeof(table) / sizeof(*table) ? &table[nr] : &unknown;
}
