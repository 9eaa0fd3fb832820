// SPDX-License-Identifier: GPL-2.0
/*
 * `main SEED IOCTLS`, run in its own directory: random calls of the device, racing with all that
 * can happen to a thread. It goes on beyond IOCTLS until it has seen each type of event in the bit
 * mask $EVENTS, and prints as JSON what came to pass.
 *
 * One owner after another controls the victims, while this program signals them and takes a CPU
 * away. After each owner's end the module must have let go of everything, and each victim must
 * run on. The seed fixes the choices of each thread, but not how they interleave.
 *
 * BUILD: -libudget
 */
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <ibudget.h>

#include "arena.h"
#include "module.h"

#define IOCTLS_AN_OWNER 1000
#define TICKS_AN_OWNER 300
#define TICK_US 10000
#define PATIENCE_TICKS 3000

static pid_t owner;

static pid_t start(const char *path, unsigned long number)
{
	unsigned long seed = below(~0U);
	pid_t pid = SYS(fork());

	if (!pid)
		execute(path, seed, number);
	return pid;
}

/* Orphans end up here too. Returns whether any child is left. */
static bool reap_and_replace(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		check_end(status);
		if (pid == owner)
			owner = 0;
		for (int place = 0; place < VICTIMS; place++)
			if (arena->victim[place] == pid)
				arena->victim[place] = 0;
	}
	for (int place = 0; place < VICTIMS && !arena->finish; place++)
		if (!arena->victim[place])
			arena->victim[place] = start("./victim", place);
	return !pid;
}

static void tick(int *ticks, const char *complaint)
{
	if (++*ticks > PATIENCE_TICKS)
		errx(1, "%s", complaint);
	usleep(TICK_US);
	reap_and_replace();
}

static void send_a_signal(void)
{
	pid_t victim = PICK(arena->victim);
	int signal = one_in(12) ? SIGKILL : one_in(6) ? SIGSTOP : one_in(3) ? SIGUSR1 : SIGCONT;

	SYS(kill(victim, signal));
	arena->races[KILLS] += signal == SIGKILL;
	arena->races[STOPS] += signal == SIGSTOP;
}

static void check_that_all_are_free(void)
{
	int ticks = 0;

	for (int place = 0; place < VICTIMS; place++) {
		unsigned long before = arena->progress[place];

		SYS(kill(arena->victim[place], SIGCONT));
		while (arena->progress[place] == before)
			tick(&ticks, "a victim stands still after its owner's end");
	}
	while (module_users())
		tick(&ticks, "the module keeps a thread or a file after its owner's end");
}

static void run_an_owner(unsigned long goal)
{
	int ticks = 0;

	arena->ending = GO_ON;
	owner = start("./owner", GO_ON);
	/* All of its threads may come to be held, or to wait for one that is. */
	while (owner && arena->ioctls < goal && ticks < TICKS_AN_OWNER) {
		tick(&ticks, "");
		send_a_signal();
	}
	arena->ending = BY_EXIT + arena->races[OWNERS]++ % (ENDINGS - BY_EXIT);
	if (owner && arena->ending == BY_SIGKILL)
		SYS(kill(owner, SIGKILL));
	for (ticks = 0; owner;)
		tick(&ticks, "the owner cannot end");
	arena->owner = 0;
	check_that_all_are_free();
}

static bool has_seen_enough(void)
{
	unsigned long wanted = strtoul(getenv("EVENTS") ?: "0", NULL, 0);

	for (int type = 0; type < MAX_EVENT_TYPES; type++)
		if ((wanted >> type & 1) && !arena->events[type])
			return false;
	return true;
}

static void plug_cpu(void)
{
	int fd = SYS(open("/sys/devices/system/cpu/cpu1/online", O_WRONLY));

	while (!arena->finish) {
		usleep(300000 + below(1500000));
		SYS(write(fd, "0", 1));
		usleep(below(100000));
		SYS(write(fd, "1", 1));
		arena->races[HOTPLUGS]++;
	}
	_exit(0);
}

static void check_budget(const struct ibudget_budget *budget, void *unused __attribute__((unused)))
{
	CHECK(budget->thread > 0 && budget->state <= IBUDGET_NL_HELD);
	arena->races[LISTS]++;
}

/* With a listener, the module announces each budget. Lists race with all the rest. */
static void watch(void)
{
	struct ibudget_monitor *monitor;

	CHECK_EQ(ibudget_monitor_open(&monitor), 0);
	while (!arena->finish) {
		ibudget_list(check_budget, NULL);
		usleep(below(60UL * TICK_US));
	}
	_exit(0);
}

static void print_tallies(const char *name, const tally *tallies, size_t count)
{
	printf(", \"%s\": [", name);
	for (size_t i = 0; i < count; i++)
		printf("%s%lu", i ? ", " : "", tallies[i]);
	printf("]");
}

/* Whatever a failure leaves behind goes with it. */
static void kill_all(int status, void *unused __attribute__((unused)))
{
	if (status)
		kill(0, SIGKILL);
}

int main(int argc, char **argv)
{
	unsigned long ioctls = start_program(argc, argv);

	SYS(dup2(SYS(memfd_create("arena", MFD_CLOEXEC)), ARENA_FD));
	SYS(ftruncate(ARENA_FD, sizeof(*arena)));
	map_arena();
	SYS(prctl(PR_SET_CHILD_SUBREAPER, 1));
	SYS(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	CHECK(!on_exit(kill_all, NULL));
	if (get_nprocs() > 1 && !SYS(fork()))
		plug_cpu();
	if (!SYS(fork()))
		watch();

	reap_and_replace();
	while (arena->ioctls < ioctls || !has_seen_enough())
		run_an_owner(arena->ioctls + IOCTLS_AN_OWNER);
	arena->finish = true;
	for (int ticks = 0; reap_and_replace();)
		tick(&ticks, "a process never ends");

	printf("{\"ioctls\": %lu", arena->ioctls);
	print_tallies("accepted", arena->accepted, MAX_COMMANDS);
	print_tallies("errors", arena->errors, MAX_ERRNO);
	print_tallies("events", arena->events, MAX_EVENT_TYPES);
	print_tallies("races", arena->races, RACES);
	printf("}\n");
	return 0;
}
