/* SPDX-License-Identifier: GPL-2.0 */
/* The program that the tool's tests run. Its argument names what it does. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch.h"
#include "check.h"
#include "crowd.h"
#include "sled.h"

static int calls;

static __attribute__((always_inline)) inline void inlined(void)
{
	__atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST); /* the inlined line */
}

static __attribute__((noipa)) void work(void)
{
	/* the line without code */
	__atomic_add_fetch(&calls, 2, __ATOMIC_SEQ_CST); /* the plain line */
	inlined();
	sled();
}

static void say(const char *text)
{
	puts(text);
	fflush(stdout);
}

static void plain(void)
{
	say("before");
	work();
	say("after");
}

static void *run_thread(void *unused)
{
	printf("%d\n", gettid());
	fflush(stdout);
	work();
	return unused;
}

static void make_thread(void)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, run_thread, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
}

/* T2 is a thread, T3 a process, T4 its thread, T5 a thread. Each prints its id. */
static void family(void)
{
	make_thread();
	if (!SYS(fork())) {
		run_thread(NULL);
		make_thread();
		_exit(0);
	}
	SYS(wait(NULL));
	make_thread();
}

static void on_signal(int number)
{
	_exit(number == SIGTRAP ? 40 + calls : number);
}

static void handle(void)
{
	signal(SIGTRAP, on_signal);
	plain();
}

static void spin(void)
{
	say("ready");
	for (;;)
		work();
}

/* Exits with the number of SIGINTs and SIGTERMs that arrive up to half a second after the first. */
static void count_signals(void)
{
	const struct timespec grace = { .tv_nsec = 500000000 };
	int count = 1;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	say("ready");
	SYS(sigwaitinfo(&set, NULL));
	while (sigtimedwait(&set, NULL, &grace) > 0)
		count++;
	exit(count);
}

static void startup(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval() gives addresses */
	const unsigned long *random = (const unsigned long *)getauxval(AT_RANDOM);

	printf("%p %lx%lx %lx\n", (void *)random, random[0], random[1], getauxval(AT_SYSINFO_EHDR));
}

static void inheritance(void)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (int i = 0; i < 32; i++) {
		struct sigaction action = { 0 };

		sigaction(i, NULL, &action);
		printf("%d: open %d, blocked %d, ignored %d\n", i, fcntl(i, F_GETFD) >= 0,
		       sigismember(&mask, i), action.sa_handler == SIG_IGN);
	}
}

/* Nothing else in the program or its start-up calls this IFUNC. */
static void ifunc(void)
{
	say("before");
	CHECK(!FIND_BY_IFUNC("abc", 'z' + calls, 3 + calls));
	say("after");
}

static void hide(void)
{
	SYS(prctl(PR_SET_DUMPABLE, 0));
	plain();
}

static void crowd(void)
{
	take_own_counter();
	usleep(1000);
	plain();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "plain", plain }, { "family", family },	    { "handle", handle },
		{ "spin", spin },   { "signals", count_signals },   { "startup", startup },
		{ "ifunc", ifunc }, { "inheritance", inheritance }, { "hide", hide },
		{ "crowd", crowd },
	};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 7;
		}
	}
	errx(2, "unknown mode");
}
