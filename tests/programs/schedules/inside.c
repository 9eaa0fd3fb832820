// SPDX-License-Identifier: GPL-2.0
/* Workloads that depend on nothing but their schedule. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "workload.h"

#define ROUNDS 8
#define HOUR 3600

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_spinlock_t spin_lock;
static int items, channel[2];
static char *self;

static void *take_mutex(void *number)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_mutex_lock(&lock);
		mark((long)number);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void mutexes(void)
{
	run_together(take_mutex, 4);
}

/* No two moments have the same registers, and the result shows each preemption. */
static void *stir(void *number)
{
	static volatile unsigned long shared;
	unsigned long own = (long)number;

	for (int lap = 0; lap < 30000; lap++) {
		own = own * 31 + shared + 1;
		shared = own;
	}
	trail[trail_length++] = (char)('a' + own % 23);
	trail[trail_length++] = (char)('a' + (own >> 32) % 23);
	return NULL;
}

static void long_turns(void)
{
	run_together(stir, 2);
}

static void *produce_or_consume(void *number)
{
	for (int i = 0; i < (number ? ROUNDS : 3 * ROUNDS); i++) {
		pthread_mutex_lock(&lock);
		while (number && !items)
			pthread_cond_wait(&changed, &lock);
		items += number ? -1 : 1;
		mark((long)number);
		pthread_mutex_unlock(&lock);
		if (!number)
			pthread_cond_signal(&changed);
	}
	return NULL;
}

static void conditions(void)
{
	run_together(produce_or_consume, 4);
}

static int wait_for(long seconds, long nanoseconds)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds + (deadline.tv_nsec + nanoseconds) / 1000000000;
	deadline.tv_nsec = (deadline.tv_nsec + nanoseconds) % 1000000000;
	return pthread_cond_timedwait(&changed, &lock, &deadline);
}

/* T2 signals. The others wait for about as long as that takes, and mark an expiry in capitals. */
static void *signal_or_wait(void *number)
{
	for (int i = 0; i < ROUNDS; i++) {
		if (!number) {
			usleep(40);
			pthread_cond_signal(&changed);
			continue;
		}
		pthread_mutex_lock(&lock);
		trail[trail_length++] =
			(char)((wait_for(0, 30000L * (i + 1)) ? 'A' : 'a') + (long)number);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void timed_waits(void)
{
	run_together(signal_or_wait, 3);
}

static void *meet(void *number)
{
	for (int i = 0; i < ROUNDS; i++) {
		mark((long)number);
		if (pthread_barrier_wait(&barrier))
			trail[trail_length++] = (char)('A' + (long)number);
	}
	return NULL;
}

static void barriers(void)
{
	pthread_barrier_init(&barrier, NULL, 3);
	run_together(meet, 3);
}

static void *take_spin_lock(void *number)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_spin_lock(&spin_lock);
		mark((long)number);
		pthread_spin_unlock(&spin_lock);
		if (i % 2)
			sched_yield();
	}
	return NULL;
}

static void spin_locks(void)
{
	pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
	run_together(take_spin_lock, 3);
}

static void *write_or_read(void *number)
{
	char byte = (char)('0' + (long)number);

	for (int i = 0; i < ROUNDS; i++) {
		mark((long)number);
		if ((long)number % 2 ? write(channel[1], &byte, 1) < 1 :
				       read(channel[0], &trail[trail_length++], 1) < 1)
			abort();
	}
	return NULL;
}

static void pipes(void)
{
	if (!pipe(channel))
		run_together(write_or_read, 4);
}

static void print_letters(char letter)
{
	for (int i = 0; i < ROUNDS; i++) {
		for (volatile int lap = 0; lap < 50; lap++)
			;
		if (write(STDOUT_FILENO, &letter, 1) < 1)
			abort();
	}
}

static void letters(void)
{
	print_letters('x');
}

static void reap_all(void)
{
	int status;

	while (wait(&status) > 0)
		trail[trail_length++] = (char)('0' + WEXITSTATUS(status));
}

static void forks(void)
{
	for (int i = 1; i <= 3; i++) {
		if (!fork()) {
			print_letters("^|~"[i - 1]);
			_exit(i);
		}
	}
	reap_all();
}

static void *spawn_or_mark(void *number)
{
	pid_t child;

	if (number)
		return take_mutex(number);
	if (posix_spawn(&child, self, NULL, NULL, (char *[]){ self, "letters", NULL }, environ))
		abort();
	print_letters('p');
	reap_all();
	return NULL;
}

static void spawns(void)
{
	run_together(spawn_or_mark, 3);
}

static void *print_for_ever(void *number)
{
	for (;;) {
		print_letters((char)('a' + (long)number));
		usleep(10);
	}
	return NULL;
}

static void *exec_or_print(void *number)
{
	if (number)
		return print_for_ever(number);
	print_letters('e');
	execl(self, self, "mutexes", NULL);
	abort();
}

static void execs(void)
{
	run_together(exec_or_print, 3);
}

static void *exit_or_print(void *number)
{
	if (number)
		return print_for_ever(number);
	print_letters('e');
	exit(0);
}

static void exit_group(void)
{
	run_together(exit_or_print, 3);
}

static void *join_crowd(void *number)
{
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&lock);
	mark((long)number);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static void crowd(void)
{
	pthread_barrier_init(&barrier, NULL, MAX_THREADS);
	run_together(join_crowd, MAX_THREADS);
}

static void *wait_in_line(void *number)
{
	pthread_mutex_lock(&lock);
	mark((long)number);
	pthread_mutex_unlock(&lock);
	return NULL;
}

__attribute__((noinline)) void open_gate(void)
{
	pthread_mutex_unlock(&lock);
}

/* The trail is the order in which the threads have blocked. */
static void queue(void)
{
	pthread_t threads[4];

	pthread_mutex_lock(&lock);
	for (int i = 0; i < 4; i++)
		threads[i] = start(wait_in_line, i);
	open_gate();
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void clocks(void)
{
	struct timespec before, after, cpu;
	struct timeval day;
	int expiry;

	clock_gettime(CLOCK_MONOTONIC, &before);
	sleep(HOUR);
	pthread_mutex_lock(&lock);
	expiry = wait_for(HOUR, 0);
	clock_gettime(CLOCK_MONOTONIC, &after);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	gettimeofday(&day, NULL);
	printf("%ld %d %ld %ld %ld %ld", after.tv_sec - before.tv_sec, expiry == ETIMEDOUT,
	       day.tv_sec, time(NULL), cpu.tv_sec, after.tv_nsec);
}

static void on_signal(int number)
{
	(void)number;
}

static void *interrupt_sleep(void *sleeper)
{
	sleep(10);
	pthread_kill((pthread_t)sleeper, SIGUSR1);
	return NULL;
}

static void interrupted_sleep(void)
{
	struct timespec left = { .tv_sec = 30, .tv_nsec = 500000000 };
	int result;

	signal(SIGUSR1, on_signal);
	start(interrupt_sleep, (long)pthread_self());
	result = nanosleep(&left, &left);
	printf("%d %ld", result && errno == EINTR, left.tv_sec);
}

static void *nap_and_finish(void *unused)
{
	usleep(2000);
	trail[trail_length++] = 'z';
	return unused;
}

static void spin_on_a_sleeper(void)
{
	start(nap_and_finish, 0);
	while (!trail_length)
		;
}

static void random_bytes(void)
{
	unsigned long words[2];

	if (getrandom(words, sizeof(words), 0) == sizeof(words))
		printf("%lx %lx", words[0], words[1]);
}

static void cpus(void)
{
	cpu_set_t set;

	if (!sched_getaffinity(0, sizeof(set), &set))
		printf("%d %d", CPU_COUNT(&set), CPU_ISSET(0, &set));
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{ "mutexes", mutexes },
		{ "long_turns", long_turns },
		{ "conditions", conditions },
		{ "timed_waits", timed_waits },
		{ "barriers", barriers },
		{ "spin_locks", spin_locks },
		{ "pipes", pipes },
		{ "forks", forks },
		{ "letters", letters },
		{ "spawns", spawns },
		{ "execs", execs },
		{ "exit_group", exit_group },
		{ "crowd", crowd },
		{ "queue", queue },
		{ "clocks", clocks },
		{ "interrupted_sleep", interrupted_sleep },
		{ "spin_on_a_sleeper", spin_on_a_sleeper },
		{ "random", random_bytes },
		{ "cpus", cpus },
		{ 0 },
	};

	self = argv[0];
	return run_named(workloads, argv[argc - 1]);
}
