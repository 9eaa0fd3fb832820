// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: interrupted KIND [fixed]. Each kind fails only if a signal comes at one of a few places.
 *
 *   update   SIGUSR1's handler adds to a total amid the program's own update, one of much work: exit 1
 *   errno    a POSIX timer's handler changes errno before the program has read it: exit 1
 *   sleep    a sleep is taken to have lasted, though a timer has cut it short: exit 1
 *   lock     a timer's handler wants a lock that its thread, one of three, has taken: deadlock
 *   serve    the program waits for SIGTERM, and may miss it: deadlock
 *   far      as that, for an alarm() in two seconds: deadlock
 *   sigwait  a thread takes SIGTERM, and clears what the other has yet to use: exit 1
 *   late     a timer is set before its handler is: SIGALRM
 *   tidy     SIGTERM's handler ends the program by that signal, which is no bug
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 10
#define WORK 200
#define MILLISECOND 1000000

static bool is_fixed;
static volatile int total, handled;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void mask(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	if (is_fixed)
		pthread_sigmask(how, &set, NULL);
}

static void start_timer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
}

static void count(int number __attribute__((__unused__)))
{
	total++;
	handled++;
}

static __attribute__((__noinline__)) void add_one(void)
{
	mask(SIG_BLOCK, SIGUSR1);
	total = total + 1; /* the update */
	mask(SIG_UNBLOCK, SIGUSR1);
}

static int update(void)
{
	signal(SIGUSR1, count);
	for (int round = 0; round < ROUNDS; round++) {
		for (volatile int i = 0; i < WORK; i++)
			;
		add_one();
	}
	signal(SIGUSR1, SIG_IGN);
	return total != ROUNDS + handled;
}

/* NOLINTBEGIN(bugprone-signal-handler): these handlers are the bugs */
static void close_nothing(int number __attribute__((__unused__)))
{
	int saved = errno;

	close(-1);
	if (is_fixed)
		errno = saved;
}

static int keep_errno(void)
{
	timer_t timer;

	signal(SIGALRM, close_nothing);
	timer_create(CLOCK_MONOTONIC, NULL, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100 * MILLISECOND },
		      NULL);
	return access("/no/such/file", F_OK) && errno != ENOENT;
}

static int sleep_a_while(void)
{
	struct timespec left = { .tv_nsec = 10 * MILLISECOND };
	int result;

	signal(SIGALRM, count);
	start_timer();
	while ((result = nanosleep(&left, &left)) && is_fixed)
		;
	return result != 0;
}

static void count_under_lock(int number __attribute__((__unused__)))
{
	pthread_mutex_lock(&lock);
	total++;
	pthread_mutex_unlock(&lock);
}

/* NOLINTEND(bugprone-signal-handler) */

static void *work(void *unused)
{
	mask(SIG_BLOCK, SIGALRM);
	count_under_lock(0);
	return unused;
}

static int share_a_lock(void)
{
	pthread_t threads[2];

	signal(SIGALRM, count_under_lock);
	start_timer();
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static int serve(int number)
{
	sigset_t none;

	sigemptyset(&none);
	mask(SIG_BLOCK, number);
	signal(number, count);
	if (number == SIGALRM)
		alarm(2);
	while (!handled)
		sigsuspend(&none);
	return 0;
}

static void *shut_down(void *set)
{
	int number;

	sigwait(set, &number);
	total = 0;
	return NULL;
}

static int use_until_told(void)
{
	pthread_t thread;
	sigset_t set;
	int seen;

	total = 1;
	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	seen = total;
	pthread_create(&thread, NULL, shut_down, &set);
	usleep(1000);
	if (!is_fixed)
		seen = total;
	pthread_join(thread, NULL);
	return !seen;
}

static int set_up_a_timer(void)
{
	if (is_fixed)
		signal(SIGALRM, count);
	start_timer();
	signal(SIGALRM, count);
	return 0;
}

static void give_way(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

int main(int argc, char **argv)
{
	is_fixed = argc > 2;
	if (!strcmp(argv[1], "update"))
		return update();
	if (!strcmp(argv[1], "errno"))
		return keep_errno();
	if (!strcmp(argv[1], "sleep"))
		return sleep_a_while();
	if (!strcmp(argv[1], "lock"))
		return share_a_lock();
	if (!strcmp(argv[1], "sigwait"))
		return use_until_told();
	if (!strcmp(argv[1], "late"))
		return set_up_a_timer();
	if (strcmp(argv[1], "tidy") != 0)
		return serve(strcmp(argv[1], "far") ? SIGTERM : SIGALRM);
	signal(SIGTERM, give_way);
	for (;;)
		sleep(1);
}
