/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzer's three programs share. main.c describes them. */
#ifndef ARENA_H
#define ARENA_H

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include <linux/ibudget.h>

#include "arch.h"

#define PAGE 4096UL
/* Each victim has these two for IBUDGET_COPY to scribble on. */
#define SCRATCH_PAGE 0x200000000UL
#define SECRET_PAGE (SCRATCH_PAGE + 2 * PAGE)

#define ARENA_FD 10
#define DEVICE_FD 11
#define VICTIMS 4
#define RECENT_THREADS 8
#define MAX_COMMANDS 16
#define MAX_EVENT_TYPES 32
#define MAX_ERRNO 134

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

enum ending {
	GO_ON,
	BY_EXIT,
	BY_EXEC,
	BY_SIGKILL,
	ENDINGS
};

enum race {
	EXITS,
	EXECS,
	FORKS,
	CLONES,
	KILLS,
	STOPS,
	CLOSES,
	HOTPLUGS,
	OWNERS,
	MAPS,
	LISTS,
	PASSES,
	RACES
};

typedef _Atomic unsigned long tally;

struct arena {
	_Atomic pid_t owner;
	_Atomic enum ending ending;
	_Atomic bool finish;
	_Atomic pid_t victim[VICTIMS];
	tally progress[VICTIMS];
	_Atomic unsigned long busy_pc; /* one that victims often reach */
	_Atomic unsigned long question_pc; /* one of theirs that can take a mark */
	_Atomic unsigned int recent[RECENT_THREADS]; /* numbers that are likely to be in use */
	_Atomic unsigned long tail; /* of the owner's log */

	tally ioctls;
	tally accepted[MAX_COMMANDS];
	tally errors[MAX_ERRNO];
	tally events[MAX_EVENT_TYPES];
	tally races[RACES];
};

static struct arena *arena;
static __thread unsigned short generator[3];

static inline void seed_thread(unsigned long seed)
{
	seed *= 0x9e3779b97f4a7c15;
	memcpy(generator, (char *)&seed + 2, sizeof(generator));
}

static inline unsigned long below(unsigned long limit)
{
	return nrand48(generator) % limit;
}

static inline bool one_in(unsigned long odds)
{
	return !below(odds);
}

static inline void map_arena(void)
{
	arena = mmap(NULL, sizeof(*arena), PROT_READ | PROT_WRITE, MAP_SHARED, ARENA_FD, 0);
	CHECK(arena != MAP_FAILED);
}

static inline void map_scratch_pages(void)
{
	/* Linux 6.1 has no secret memory unless it is booted so. */
	int secret = (int)syscall(SYS_memfd_secret, O_CLOEXEC);

	CHECK(mmap((void *)SCRATCH_PAGE, PAGE, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
	if (secret < 0)
		return;
	SYS(ftruncate(secret, PAGE));
	CHECK(mmap((void *)SECRET_PAGE, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		   secret, 0) != MAP_FAILED);
	close(secret);
}

static inline void mask_usr1(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	SYS(sigprocmask(how, &set, NULL));
}

/* Programs take a seed and a number, such as the victim's place. */
static inline void execute(const char *path, unsigned long seed, unsigned long number)
{
	char arguments[2][24];

	snprintf(arguments[0], sizeof(arguments[0]), "%lu", seed);
	snprintf(arguments[1], sizeof(arguments[1]), "%lu", number);
	mask_usr1(SIG_BLOCK);
	SYS(execl(path, path, arguments[0], arguments[1], NULL));
}

static inline void on_signal(int signal __attribute__((unused)))
{
	CHECK(!sees_stepping());
}

static inline unsigned long start_program(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	CHECK_EQ(argc, 3);
	SYS(sigaction(SIGTRAP, &action, NULL));
	SYS(sigaction(SIGUSR1, &action, NULL));
	mask_usr1(SIG_UNBLOCK);
	seed_thread(strtoul(argv[1], NULL, 0));
	return strtoul(argv[2], NULL, 0);
}

/* A budget may end before a new program has its handler. Any other death is harm done. */
static inline void check_end(int status)
{
	if (status != SIGKILL && status != SIGTRAP)
		CHECK_EQ(status, 0);
}

#endif
