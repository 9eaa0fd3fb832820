// SPDX-License-Identifier: GPL-2.0
/*
 * timers MILLISECONDS KIND...: waits that long by each kind of timer, and then prints how many
 * milliseconds have passed on the monotonic, the real-time and the boot-time clock.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "workload.h"

#define BILLION 1000000000L
#define NR_CLOCKS 3

static long milliseconds;
static struct timespec span;
static struct timeval coarse_span;
static int quiet[2];
static sigset_t alarms, none;

static void require(int holds)
{
	if (!holds)
		abort();
}

static long now(clockid_t clock)
{
	struct timespec time;

	require(!clock_gettime(clock, &time));
	return time.tv_sec * BILLION + time.tv_nsec;
}

static const struct timespec *deadline(clockid_t clock)
{
	static struct timespec time;
	long at = now(clock) + milliseconds * 1000000;

	time = (struct timespec){ at / BILLION, at % BILLION };
	return &time;
}

static void on_alarm(int number)
{
	(void)number;
}

static void by_sleep(void)
{
	require(!nanosleep(&span, NULL));
}

static void by_sleep_until(void)
{
	require(!clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, deadline(CLOCK_REALTIME), NULL));
}

/* Not every machine has a clock that can wake it, and not every user may ask for that. */
static void by_alarm_clock(void)
{
	int refusal = clock_nanosleep(CLOCK_BOOTTIME_ALARM, 0, &span, NULL);

	require(!refusal || refusal == ENOTSUP || refusal == EPERM);
	if (refusal)
		by_sleep();
}

static void by_poll(void)
{
	require(!poll(&(struct pollfd){ quiet[0], POLLIN, 0 }, 1, (int)milliseconds));
}

static void by_ppoll(void)
{
	require(!ppoll(&(struct pollfd){ quiet[0], POLLIN, 0 }, 1, &span, &none));
}

static void by_select(void)
{
	require(!select(0, NULL, NULL, NULL, &coarse_span));
	require(!coarse_span.tv_sec && !coarse_span.tv_usec);
}

static int watch(int fd)
{
	int epoll = epoll_create1(0);

	require(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
	return epoll;
}

static void by_epoll(void)
{
	require(!epoll_wait(watch(quiet[0]), &(struct epoll_event){ 0 }, 1, (int)milliseconds));
}

static void by_epoll_pwait2(void)
{
	require(!epoll_pwait2(watch(quiet[0]), &(struct epoll_event){ 0 }, 1, &span, NULL));
}

static void require_that_time_has_passed(struct timespec left)
{
	require(left.tv_sec * BILLION + left.tv_nsec < milliseconds * 1000000);
}

static int timer_file(clockid_t clock, int flags, const struct timespec *value)
{
	int fd = timerfd_create(clock, 0);
	struct itimerspec left;

	require(!timerfd_settime(fd, flags, &(struct itimerspec){ .it_value = *value }, NULL));
	require(!timerfd_gettime(fd, &left));
	require_that_time_has_passed(left.it_value);
	return fd;
}

static void by_timerfd(void)
{
	int fd = timer_file(CLOCK_MONOTONIC, 0, &span);
	uint64_t ticks;

	require(read(fd, &ticks, sizeof(ticks)) == sizeof(ticks) && ticks == 1);
}

static void by_timerfd_until(void)
{
	int fd = timer_file(CLOCK_REALTIME, TFD_TIMER_ABSTIME, deadline(CLOCK_REALTIME));

	require(epoll_wait(watch(fd), &(struct epoll_event){ 0 }, 1, -1) == 1);
}

static void wait_for_posix_timer(int flags, const struct timespec *value)
{
	struct itimerspec left;
	timer_t timer;

	require(!timer_create(CLOCK_MONOTONIC, NULL, &timer));
	require(!timer_settime(timer, flags, &(struct itimerspec){ .it_value = *value }, NULL));
	require(!timer_gettime(timer, &left));
	require_that_time_has_passed(left.it_value);
	require(sigwaitinfo(&alarms, NULL) == SIGALRM);
}

static void by_posix_timer(void)
{
	wait_for_posix_timer(0, &span);
}

static void by_posix_timer_until(void)
{
	wait_for_posix_timer(TIMER_ABSTIME, deadline(CLOCK_MONOTONIC));
}

static void by_interval_timer(void)
{
	struct itimerval left;

	require(!setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = coarse_span }, NULL));
	require(!getitimer(ITIMER_REAL, &left));
	require_that_time_has_passed(
		(struct timespec){ left.it_value.tv_sec, left.it_value.tv_usec * 1000 });
	sigsuspend(&none);
}

static void by_signal_wait(void)
{
	require(sigtimedwait(&alarms, NULL, &span) < 0 && errno == EAGAIN);
}

static void by_socket(void)
{
	char byte;

	require(!setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &coarse_span, sizeof(coarse_span)));
	require(recv(quiet[0], &byte, 1, 0) < 0 && errno == EAGAIN);
}

static void by_message_queue(void)
{
	static char message[8192];
	mqd_t queue = mq_open("/timers", O_CREAT | O_RDWR, 0600, NULL);

	require(queue >= 0 && !mq_unlink("/timers"));
	require(mq_timedreceive(queue, message, sizeof(message), NULL, deadline(CLOCK_REALTIME)) <
		0);
	require(errno == ETIMEDOUT);
}

static void by_semaphore(void)
{
	sem_t semaphore;

	sem_init(&semaphore, 0, 0);
	require(sem_timedwait(&semaphore, deadline(CLOCK_REALTIME)) && errno == ETIMEDOUT);
}

static void by_system_v(void)
{
	int set = semget(IPC_PRIVATE, 1, 0600);

	require(semtimedop(set, &(struct sembuf){ .sem_op = -1 }, 1, &span) && errno == EAGAIN);
	semctl(set, 0, IPC_RMID);
}

static void by_futex_waitv(void)
{
	static uint32_t word;
	struct futex_waitv waiter = { .uaddr = (uintptr_t)&word,
				      .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG };

	require(syscall(SYS_futex_waitv, &waiter, 1, 0, deadline(CLOCK_MONOTONIC),
			CLOCK_MONOTONIC));
	require(errno == ETIMEDOUT);
}

int main(int argc, char **argv)
{
	static const struct workload kinds[] = {
		{ "sleep", by_sleep },
		{ "sleep_until", by_sleep_until },
		{ "alarm_clock", by_alarm_clock },
		{ "poll", by_poll },
		{ "ppoll", by_ppoll },
		{ "select", by_select },
		{ "epoll", by_epoll },
		{ "epoll_pwait2", by_epoll_pwait2 },
		{ "timerfd", by_timerfd },
		{ "timerfd_until", by_timerfd_until },
		{ "posix_timer", by_posix_timer },
		{ "posix_timer_until", by_posix_timer_until },
		{ "interval_timer", by_interval_timer },
		{ "signal_wait", by_signal_wait },
		{ "socket", by_socket },
		{ "message_queue", by_message_queue },
		{ "semaphore", by_semaphore },
		{ "system_v", by_system_v },
		{ "futex_waitv", by_futex_waitv },
		{ 0 },
	};
	static const clockid_t clocks[NR_CLOCKS] = { CLOCK_MONOTONIC, CLOCK_REALTIME,
						     CLOCK_BOOTTIME };

	require(argc > 2 && !socketpair(AF_UNIX, SOCK_STREAM, 0, quiet));
	milliseconds = strtol(argv[1], NULL, 10);
	span = (struct timespec){ milliseconds / 1000, milliseconds % 1000 * 1000000 };
	sigaddset(&alarms, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarms, NULL);
	signal(SIGALRM, on_alarm);
	for (int arg = 2; arg < argc; arg++) {
		const struct workload *kind = kinds;
		long before[NR_CLOCKS];

		while (kind->name && strcmp(kind->name, argv[arg]) != 0)
			kind++;
		require(kind->name != NULL);
		TIMESPEC_TO_TIMEVAL(&coarse_span, &span);
		for (int i = 0; i < NR_CLOCKS; i++)
			before[i] = now(clocks[i]);
		kind->run();
		printf("%s", kind->name);
		for (int i = 0; i < NR_CLOCKS; i++)
			printf(" %ld", (now(clocks[i]) - before[i]) / 1000000);
		printf("\n");
		fflush(stdout);
	}
	return 0;
}
