// SPDX-License-Identifier: GPL-2.0
/* Asks the CPU, in the way that its argument names, and goes by the answers. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "pins.h"

#define NS_PER_SECOND 1000000000

unsigned int lookalike(void);
extern const volatile unsigned int lookalike_data;
asm(".text\n" LOOKALIKES);

static char **arguments;

static void *follow_answers(void *name)
{
	static volatile unsigned long sink;
	uint64_t counter = read_counter(), random = read_random();

	for (uint64_t laps = (counter / 64 + random) % 50; laps; laps--)
		sink++;
	printf("%s %lu %lx\n", (char *)name, counter, random);
	return NULL;
}

static void everywhere(void)
{
	pthread_t thread;
	sigset_t all;
	int status;

	sigfillset(&all);
	SYS(sigprocmask(SIG_SETMASK, &all, NULL));
	CHECK_EQ(lookalike(), LOOKALIKE_VALUE);
	CHECK_EQ(lookalike_data, LOOKALIKE_VALUE);
	CHECK(!pthread_create(&thread, NULL, follow_answers, "thread"));
	follow_answers("main");
	CHECK(!pthread_join(thread, NULL));
	if (!SYS(fork())) {
		follow_answers("child");
		SYS(execl(arguments[0], arguments[0], "library", arguments[2], NULL));
	}
	SYS(wait(&status));
	CHECK_EQ(status, 0);
}

static void load_and_ask(void)
{
	typeof(read_counter) *read_there = dlsym(dlopen(arguments[2], RTLD_NOW), "read_there");

	CHECK(read_there);
	printf("library %lu\n", read_there());
}

static uint64_t now(void)
{
	struct timespec time;

	SYS(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* Prints how long an hour's sleep, and a spin of a millisecond, take by the counter and the clock. */
static void rate(void)
{
	uint64_t start = now(), first = read_counter(), woken;

	sleep(3600);
	woken = read_counter();
	while (read_counter() - woken < counter_hz() / 1000)
		;
	printf("%lu %lu\n", (read_counter() - first) / (counter_hz() / 1000),
	       (now() - start) / (NS_PER_SECOND / 1000));
}

static void identity(void)
{
	print_identity();
	printf("%lx\n", getauxval(AT_MINSIGSTKSZ));
}

static void expect_cpus(int count, int cpu)
{
	unsigned int by_call, node = 1;
	cpu_set_t mask;

	SYS(sched_getaffinity(gettid(), sizeof(mask), &mask));
	CHECK_EQ(CPU_COUNT(&mask), count);
	CHECK(CPU_ISSET(cpu, &mask));
	CHECK_EQ(sched_getcpu(), cpu);
	SYS(syscall(SYS_getcpu, &by_call, &node, NULL));
	CHECK(by_call == (unsigned int)cpu && !node);
	check_cpu_by_instructions(cpu);
}

static cpu_set_t *only(int cpu)
{
	static cpu_set_t mask;

	CPU_ZERO(&mask);
	CPU_SET(cpu, &mask);
	return &mask;
}

static void *expect_only(void *cpu)
{
	expect_cpus(1, (int)(long)cpu);
	return NULL;
}

/* For a machine with 70 CPUs. */
static void affinity(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int status;

	expect_cpus(70, 0);
	CHECK(sched_setaffinity(0, sizeof(cpu_set_t), only(70)) && errno == EINVAL);
	CHECK(sched_getaffinity(0, sizeof(long), only(0)) && errno == EINVAL);
	CHECK(syscall(SYS_sched_setaffinity, 0, sizeof(cpu_set_t), NULL) && errno == EFAULT);
	SYS(sched_setaffinity(0, sizeof(cpu_set_t), only(69)));
	expect_cpus(1, 69);
	CHECK(!pthread_create(&thread, NULL, expect_only, (void *)69) &&
	      !pthread_join(thread, NULL));
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cpu_set_t), only(5));
	CHECK(!pthread_create(&thread, &attributes, expect_only, (void *)5) &&
	      !pthread_join(thread, NULL));
	if (!SYS(fork())) {
		expect_cpus(1, 69);
		SYS(sched_setaffinity(0, sizeof(cpu_set_t), only(7)));
		expect_cpus(1, 7);
		SYS(execl(arguments[0], arguments[0], "on_cpu_7", NULL));
	}
	SYS(wait(&status));
	CHECK_EQ(status, 0);
	expect_cpus(1, 69);
}

static void on_cpu_7(void)
{
	expect_cpus(1, 7);
}

/* Runs until it is released, and then shows that it is unharmed. */
static void outlive(void)
{
	const volatile struct rseq *area =
		(void *)((char *)__builtin_thread_pointer() + __rseq_offset);

	CHECK_EQ(area->cpu_id, 0);
	printf("pinned\n");
	while (!area->cpu_id)
		read_counter();
	CHECK_EQ((int)area->cpu_id, RSEQ_CPU_ID_REGISTRATION_FAILED);
	read_counter();
	SYS(sched_getcpu());
	printf("released\n");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "everywhere", everywhere }, { "library", load_and_ask }, { "rate", rate },
		{ "identity", identity },     { "affinity", affinity },	   { "on_cpu_7", on_cpu_7 },
		{ "outlive", outlive },
	};

	arguments = argv;
	setlinebuf(stdout);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(ways); i++) {
		if (!strcmp(argv[1], ways[i].name)) {
			ways[i].run();
			return 0;
		}
	}
	return 2;
}
