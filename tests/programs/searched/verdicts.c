// SPDX-License-Identifier: GPL-2.0
/* Workloads on which a search could come to a wrong verdict. They use the current directory. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>

#include "schedules/workload.h"

static volatile int flag, total;
static sem_t done;

static void *add(void *unused)
{
	total = total + 1;
	return unused;
}

static bool loses_an_update(void)
{
	run_together(add, 2);
	return total != 2;
}

static void *rest(void *number)
{
	mark((long)number);
	return NULL;
}

/* Returns how many runs have come here, this one included. */
static long count_run(void)
{
	int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0666);

	return write(fd, "", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
}

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *raise_the_flag(void *unused)
{
	flag = 1;
	return unused;
}

/* As Go's scheduler does: no two laps are alike, and each has a reading. */
static void poll_a_clock(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, raise_the_flag, NULL);
	for (volatile long laps = 0; !flag; laps++) {
		if (laps % 300 == 0)
			milliseconds();
	}
	pthread_join(thread, NULL);
}

/* Anyone could open the other side of a terminal. */
static void wait_for_a_stranger(void)
{
	if (read(posix_openpt(O_RDWR | O_NOCTTY), trail, 1))
		abort();
}

static void race_then_wait(void)
{
	if (loses_an_update())
		wait_for_a_stranger();
}

static void race_then_poll(void)
{
	flag = loses_an_update();
	while (flag)
		usleep(500000);
}

static void race_then_sleep_once(void)
{
	if (loses_an_update())
		sleep(3600);
	usleep(1000);
	exit(total == 2 ? 0 : 3);
}

static void race_then_stop(void)
{
	if (loses_an_update())
		raise(SIGSTOP);
}

static void stop_a_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(raise(SIGSTOP));
	waitpid(child, NULL, WUNTRACED);
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
}

static void stay_stopped(void)
{
	raise(SIGSTOP);
}

static void *work(void *laps)
{
	for (volatile long lap = 0; lap < (long)laps; lap++)
		;
	sem_post(&done);
	return NULL;
}

static void watch(long laps, long patience_ms)
{
	long end = milliseconds() + patience_ms;
	struct timespec deadline = { end / 1000, end % 1000 * 1000000 };

	sem_init(&done, 0, 0);
	start(work, laps);
	if (sem_clockwait(&done, CLOCK_MONOTONIC, &deadline))
		exit(1);
}

static void watchdog(void)
{
	watch(0, 2000);
}

static void hasty_watchdog(void)
{
	watch(0, 100);
}

/* Long enough to be taken for a spin that counts its laps. */
static void watchdog_of_long_work(void)
{
	watch(60000000, 2000);
}

static void *sleep_then_raise_flag(void *unused)
{
	sleep(10);
	flag = 1;
	return unused;
}

static void spin_then_race(void)
{
	start(sleep_then_raise_flag, 0);
	while (!flag)
		;
	exit(loses_an_update());
}

static void yield_to_a_sleeper(void)
{
	start(sleep_then_raise_flag, 0);
	while (!flag)
		sched_yield();
}

static void *bark(void *unused)
{
	sleep(5);
	abort();
	return unused;
}

static void *poll_then_raise_flag(void *unused)
{
	poll(NULL, 0, 1500);
	flag = 1;
	return unused;
}

static void yield_to_a_poll(void)
{
	start(bark, 0);
	start(poll_then_raise_flag, 0);
	while (!flag)
		sched_yield();
}

/* Its registers are the same at each yield. */
static void count_yields_in_memory(void)
{
	static atomic_int left = 1500;

	start(bark, 0);
	while (--left)
		sched_yield();
}

/* A plain run is over long before the alarm. Under ibudget, the calls take longer than that. */
static void alarm_beside_slow_calls(void)
{
	ualarm(100000, 0);
	for (int i = 0; i < 1000; i++)
		milliseconds();
}

static void event_loop(void)
{
	long end = milliseconds() + 100, left;

	while ((left = end - milliseconds()) > 0)
		poll(NULL, 0, (int)(left < 40 ? left : 40));
	printf("%ld", (milliseconds() - end) / 10);
}

static void *tick(void *unused)
{
	while (!flag)
		poll(NULL, 0, 10);
	return unused;
}

static void sleep_beside_an_event_loop(void)
{
	pthread_t ticker = start(tick, 0);

	usleep(100000);
	flag = 1;
	pthread_join(ticker, NULL);
}

static void timer_with_a_deadline(void)
{
	struct pollfd timer = { timerfd_create(CLOCK_REALTIME, 0), POLLIN, 0 };
	struct itimerspec deadline = { .it_value.tv_sec = time(NULL) + 100 };

	timerfd_settime(timer.fd, TFD_TIMER_ABSTIME, &deadline, NULL);
	exit(poll(&timer, 1, 1000));
}

static void make_a_directory(void)
{
	run_together(rest, 2);
	exit(mkdir("made", 0777) != 0);
}

static void race_with_a_lock_file(void)
{
	if (mkdir("lock", 0777))
		exit(2);
	if (loses_an_update())
		abort();
	rmdir("lock");
}

/* Returns in a process of another session, once the first has gone on to its exit. */
static void become_a_daemon(void)
{
	pid_t first = getpid();

	if (fork())
		exit(0);
	setsid();
	closefrom(0);
	while (getppid() == first)
		sched_yield();
	count_run();
}

static void daemon_that_sleeps(void)
{
	become_a_daemon();
	while (access("go", F_OK))
		usleep(100000);
	mkdir("woke", 0777);
	_exit(0);
}

static void daemon_that_pauses(void)
{
	become_a_daemon();
	pause();
}

static void daemon_that_fails(void)
{
	become_a_daemon();
	abort();
}

static void daemon_that_spins(void)
{
	become_a_daemon();
	while (!flag)
		;
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{ "wait", wait_for_a_stranger },
		{ "race_then_wait", race_then_wait },
		{ "race_then_poll", race_then_poll },
		{ "race_then_sleep_once", race_then_sleep_once },
		{ "race_then_stop", race_then_stop },
		{ "stop_a_child", stop_a_child },
		{ "stay_stopped", stay_stopped },
		{ "watchdog", watchdog },
		{ "hasty_watchdog", hasty_watchdog },
		{ "watchdog_of_long_work", watchdog_of_long_work },
		{ "spin_then_race", spin_then_race },
		{ "poll_a_clock", poll_a_clock },
		{ "yield_to_a_sleeper", yield_to_a_sleeper },
		{ "yield_to_a_poll", yield_to_a_poll },
		{ "count_yields_in_memory", count_yields_in_memory },
		{ "alarm_beside_slow_calls", alarm_beside_slow_calls },
		{ "event_loop", event_loop },
		{ "sleep_beside_an_event_loop", sleep_beside_an_event_loop },
		{ "timer_with_a_deadline", timer_with_a_deadline },
		{ "make_a_directory", make_a_directory },
		{ "race_with_a_lock_file", race_with_a_lock_file },
		{ "daemon_that_sleeps", daemon_that_sleeps },
		{ "daemon_that_pauses", daemon_that_pauses },
		{ "daemon_that_fails", daemon_that_fails },
		{ "daemon_that_spins", daemon_that_spins },
		{ 0 },
	};

	return run_named(workloads, argv[argc - 1]);
}
