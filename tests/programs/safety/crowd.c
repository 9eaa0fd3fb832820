// SPDX-License-Identifier: GPL-2.0
/*
 * As many threads as $THREADS says, all under budget at once.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "module.h"
#include "users.h"

#define STACK_SIZE (128 * 1024UL)

static unsigned int crowd_size(void)
{
	const char *text = getenv("THREADS");

	if (!text)
		errx(1, "THREADS is not set");
	return strtoul(text, NULL, 10);
}

static void *slide(void *unused)
{
	struct ibudget_point start = { sled_pc(0), 1 };

	CHECK(ibudget_arm(handle, HOLD(.count = IBUDGET_UNLIMITED, .nr_points = 1,
				       .points = (unsigned long)&start)) > 0);
	sled();
	CHECK(!sees_stepping());
	shared->traps++;
	return unused;
}

static void run_crowd(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!pthread_attr_init(&attributes));
	CHECK(!pthread_attr_setstacksize(&attributes, STACK_SIZE));
	for (unsigned int i = 0; i < crowd_size(); i++)
		CHECK(!pthread_create(&thread, &attributes, slide, NULL));
	while (shared->traps < (int)crowd_size())
		usleep(MOMENT_US);
}

static pid_t gather(void)
{
	pid_t pid;

	log_in(USER);
	pid = spawn(run_crowd);
	for (unsigned int i = 0; i < crowd_size(); i++)
		CHECK_EQ(expect_event(IBUDGET_EVENT_POINT).pc, sled_pc(0));
	CHECK(module_users() > crowd_size());
	return pid;
}

/* Past the margin for the counter, and short where all of it is stepped. */
static unsigned long budget_of(unsigned int thread)
{
	return engine == IBUDGET_ENGINE_PMU ? MARGIN + 7 * thread : 1 + thread % 300;
}

CASE(each_thread_stops_at_its_own_count)
{
	pid_t pid = gather();

	for (unsigned int thread = 1; thread <= crowd_size(); thread++)
		rearm(REQUEST(.thread = thread, .count = budget_of(thread), .margin = MARGIN,
			      .flags = IBUDGET_F_HOLD | IBUDGET_F_MARGIN));
	for (unsigned int i = 0; i < crowd_size(); i++) {
		struct ibudget_event event = expect_event(IBUDGET_EVENT_EXPIRED);

		CHECK_EQ(event.pc, sled_pc(budget_of(event.thread)));
		CHECK_EQ(event.flags, IBUDGET_E_HELD | IBUDGET_E_REGS);
	}
	CHECK_EQ(shared->traps, 0);
	ibudget_close(handle);
	expect_status(pid, 0);
}

static void gather_and_die(void)
{
	shared->pid = gather();
	for (unsigned int thread = 1; thread <= crowd_size(); thread += 2)
		rearm(HOLD(.thread = thread, .count = 1000));
	raise(SIGKILL);
}

CASE(the_owners_death_frees_them_all)
{
	SYS(prctl(PR_SET_CHILD_SUBREAPER, 1));
	expect_status(spawn(gather_and_die), SIGKILL);
	expect_status(shared->pid, 0);
	CHECK_EQ(shared->traps, crowd_size());
}
