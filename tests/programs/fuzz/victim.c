// SPDX-License-Identifier: GPL-2.0
/*
 * The fuzzer's victim: it does at random what a thread under budget may do, and fails if harmed.
 *
 * BUILD: -static
 */
#include <linux/futex.h>
#include <setjmp.h>
#include <sys/pidfd.h>

#include "calls.h"

static __attribute__((noinline)) unsigned long add(unsigned long sum, unsigned long term)
{
	CHECK(!sees_stepping());
	return sum + term;
}

static void compute(void)
{
	unsigned long terms = below(100), sum = 0;

	for (unsigned long term = 1; term <= terms; term++)
		sum = add(sum, term);
	CHECK_EQ(sum, terms * (terms + 1) / 2);
}

static void fill_new_pages(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	memset(pages, 1, PAGE + 1 + below(PAGE));
	CHECK_EQ(pages[PAGE], 1);
	SYS(mprotect(pages, PAGE, one_in(2) ? PROT_READ : PROT_READ | PROT_EXEC));
	SYS(munmap(pages, 2 * PAGE));
}

static void sleep_briefly(void)
{
	usleep(below(3000));
}

static void wait_briefly(void)
{
	int word = 0;

	syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ .tv_nsec = 1000000 });
}

static void make_calls(void)
{
	syscall(SYS_getppid);
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &(struct timespec){ 0 });
	sched_yield();
	raise(SIGUSR1);
}

void read_counter(void);
asm(".text; .balign 4; .globl read_counter; read_counter: " READ_COUNTER "; ret");

static __thread sigjmp_buf behind_question;

/* A thread that is suspended, or was never armed, has to expect that at a mark. */
static void on_sigill(int signal __attribute__((unused)), siginfo_t *info,
		      void *context __attribute__((unused)))
{
	CHECK(info->si_addr == read_counter);
	siglongjmp(behind_question, 1);
}

static void ask_the_cpu(void)
{
	if (!sigsetjmp(behind_question, 1))
		read_counter();
}

/* With a copy of the owner's descriptor, as a child would have it. */
static void call_the_device(void)
{
	int owner = pidfd_open(arena->owner, 0), fd = pidfd_getfd(owner, DEVICE_FD, 0);

	if (fd >= 0) {
		call_arm(fd, 0);
		call_anything(fd);
		close(fd);
	}
	close(owner);
}

static void (*const deeds[])(void) = {
	compute,      compute,	  fill_new_pages,  sleep_briefly,
	wait_briefly, make_calls, call_the_device, ask_the_cpu,
};

static void *do_a_deed(void *seed)
{
	seed_thread((unsigned long)seed);
	PICK(deeds)();
	return NULL;
}

static void run_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, do_a_deed, (void *)below(~0U)));
	arena->races[CLONES]++;
	CHECK(!pthread_join(thread, NULL));
}

static void run_process(bool borrows_memory)
{
	pid_t pid;
	int status;

	if (borrows_memory) {
		pid = vfork(); /* NOLINT(*fork): its wait is of a kind of its own */
		if (!pid)
			_exit(0);
	} else {
		pid = fork();
		if (!pid) {
			PICK(deeds)();
			_exit(0);
		}
	}
	arena->races[FORKS]++;
	SYS(waitpid(SYS(pid), &status, 0));
	check_end(status);
}

int main(int argc, char **argv)
{
	unsigned long place = start_program(argc, argv);

	map_arena();
	map_scratch_pages();
	SYS(sigaction(SIGILL,
		      &(struct sigaction){ .sa_sigaction = on_sigill, .sa_flags = SA_SIGINFO },
		      NULL));
	arena->busy_pc = (unsigned long)add;
	arena->question_pc = (unsigned long)read_counter;
	while (!arena->finish && !one_in(40)) {
		PICK(deeds)();
		arena->progress[place]++;
		if (one_in(5))
			run_thread();
		if (one_in(8))
			run_process(one_in(3));
		if (one_in(10)) {
			arena->races[EXECS]++;
			execute(argv[0], below(~0U), place);
		}
	}
	arena->races[EXITS]++;
	return 0;
}
