// SPDX-License-Identifier: GPL-2.0
/*
 * Control ends, with nothing told, when a thread under budget gains privileges or hides itself.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "users.h"

static const char *const secrets[] = {
	SECRET("setuid-root"),	SECRET("setuid-other"), SECRET("setgid"),
	SECRET("capabilities"), SECRET("unreadable"),
};

static const char *program;
static unsigned long *head_when_hidden;

static void exec_program(void)
{
	SYS(execl(program, program, NULL));
}

static void expect_denial_at_exec(struct subject child)
{
	expect_denial(child.thread);
	expect_status(child.pid, 0);
	expect_no_event();
}

CASE(an_exec_ends_the_budget_before_any_hold)
{
	log_in(USER);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		struct subject child;

		program = secrets[i];
		child = spawn_held(exec_program);
		rearm(REQUEST(.thread = child.thread, .count = 50000,
			      .flags = IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC | IBUDGET_F_FOLLOW));
		expect_denial_at_exec(child);
	}
}

static void arm_for_exec(void)
{
	CHECK(ibudget_arm(handle, REQUEST(.count = 0, .flags = IBUDGET_F_AT_EXEC)) > 0);
	exec_program();
}

CASE(a_budget_that_starts_at_the_exec_sends_no_trap)
{
	log_in(USER);
	for (unsigned int i = 0; i < ARRAY_SIZE(secrets); i++) {
		program = secrets[i];
		expect_denial_at_exec((struct subject){ spawn(arm_for_exec), i + 1 });
	}
}

static void take_turns_and_exec(void)
{
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = IBUDGET_F_HOLD | IBUDGET_F_TURNS)), 1);
	exec_program();
}

CASE(no_call_of_a_setuid_program_is_intercepted)
{
	struct ibudget_intercept rules = { .size = sizeof(rules) };

	log_in(USER);
	memset(rules.rules, IBUDGET_RULE_ALWAYS, sizeof(rules.rules));
	rules.rules[SYS_execve] = IBUDGET_RULE_NEVER;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
	program = SECRET("setuid-root");
	run_child(take_turns_and_exec);
	expect_denial(1);
	expect_event(IBUDGET_EVENT_QUIET);
	expect_no_event();
}

CASE(root_of_a_namespace_cannot_follow_into_an_unreadable_file)
{
	struct subject child;

	become(USER, USER);
	enter_user_namespace();
	open_device();
	program = SECRET("unreadable");
	child = spawn_held(exec_program);
	rearm(ENDLESS(.thread = child.thread, .flags = IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC));
	expect_denial_at_exec(child);
}

/* The new program runs over a million instructions, and the way to it takes far fewer. */
CASE(queries_that_race_with_an_exec_learn_nothing)
{
	log_in(USER);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		struct ibudget_event status = IBUDGET_EVENT_INIT;
		unsigned long seen = 0;
		struct subject child;
		int error;

		program = secrets[i];
		child = spawn_held(exec_program);
		rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
		while ((error = ibudget_query(handle, child.thread, &status)) != -ESRCH) {
			CHECK(error == -EPERM || (!error && !(status.flags & IBUDGET_E_REGS)));
			seen = status.instructions;
			sched_yield();
		}
		CHECK(seen < 1000);
		CHECK(expect_denial(child.thread).instructions < 1000);
		expect_status(child.pid, 0);
	}
}

static bool is_hidden_by_exec(void)
{
	FILE *file = fopen("/proc/sys/fs/suid_dumpable", "r");
	bool hidden;

	CHECK(file);
	hidden = fgetc(file) != '1';
	fclose(file);
	return hidden;
}

static void trace_the_owner(void)
{
	pid_t owner = getppid();
	int result;

	SYS(ptrace(PTRACE_SEIZE, owner, NULL, PTRACE_O_TRACEEXEC));
	shared->finish = true;
	expect_status(owner, W_STOPCODE(SIGTRAP) | PTRACE_EVENT_EXEC << 16);
	result = ibudget_arm(handle, HOLD(.tid = owner));
	/* With suid_dumpable=1 the kernel itself opens the program to its tracer. */
	CHECK_EQ(result, is_hidden_by_exec() ? -EPERM : 1);
	if (result == 1)
		cancel(1);
	shared->traps++;
}

static void open_then_become_unreadable(void)
{
	log_in(USER);
	SYS(fcntl(ibudget_fd(handle), F_SETFD, 0));
	SYS(prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY));
	spawn(trace_the_owner);
	work();
	program = SECRET("unreadable");
	exec_program();
}

/* A hidden process may budget itself. That right must not pass to the next program that it runs. */
CASE(the_owner_is_a_stranger_after_its_exec)
{
	run_child(open_then_become_unreadable);
	CHECK_EQ(shared->traps, 1);
}

CASE(a_hidden_process_may_budget_itself)
{
	log_in(USER);
	set_dumpable(false);
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), 1);
	CHECK(query(1).instructions > 0);
	cancel(1);
}

static void hide_and_work(void)
{
	set_dumpable(false);
	work();
}

CASE(a_thread_that_hides_is_released_at_that_call)
{
	struct subject child;

	log_in(USER);
	child = spawn_held(hide_and_work);
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	expect_denial(child.thread);
	finish_work(child.pid);
}

/* How many records have been written, or 0 with no log. */
static unsigned long log_head(void)
{
	struct ibudget_log_position position = { .size = sizeof(position) };

	ioctl(ibudget_fd(handle), IBUDGET_LOG_ADVANCE, &position);
	return position.head;
}

static void *hide_when_told(void *unused)
{
	while (!shared->traps)
		usleep(1000);
	set_dumpable(false);
	*head_when_hidden = log_head();
	shared->pid = getpid();
	/* This shares a CPU with the other thread, which is switched out at each wake-up. */
	while (!shared->finish)
		usleep(1000);
	return unused;
}

static void work_beside_a_sibling(void)
{
	pthread_t sibling;
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(0, &one_cpu);
	SYS(sched_setaffinity(0, sizeof(one_cpu), &one_cpu));
	CHECK(!pthread_create(&sibling, NULL, hide_when_told, NULL));
	CHECK_EQ(ibudget_arm(handle, HOLD(.count = 0)), 1);
	work();
}

static void await_sleep(pid_t pid)
{
	char path[32], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		CHECK(file);
		CHECK_EQ(fscanf(file, "%*s %*s %c", &state), 1);
		fclose(file);
	}
}

static pid_t start_with_a_sibling(void)
{
	pid_t pid;

	head_when_hidden = mmap(NULL, sizeof(*head_when_hidden), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(head_when_hidden != MAP_FAILED);
	log_in(USER);
	pid = spawn(work_beside_a_sibling);
	expect_event(IBUDGET_EVENT_EXPIRED);
	/* On its way into the hold, the thread would notice by itself. */
	await_sleep(pid);
	return pid;
}

static void have_the_sibling_hide(void)
{
	shared->traps = 1;
	while (!shared->pid)
		usleep(1000);
}

CASE(a_thread_that_its_sibling_hides_is_released_at_a_switch)
{
	pid_t pid = start_with_a_sibling();

	rearm(HOLD(.thread = 1, .count = IBUDGET_UNLIMITED));
	await_progress();
	have_the_sibling_hide();
	expect_denial(1);
	finish_work(pid);
}

CASE(a_held_thread_that_its_sibling_hides_is_released_at_a_request)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;
	pid_t pid = start_with_a_sibling();

	have_the_sibling_hide();
	CHECK_EQ(ibudget_cancel(handle, 1, &status), -EPERM);
	CHECK_EQ(status.pc, 0);
	expect_denial(1);
	finish_work(pid);
}

#define TURNS (IBUDGET_F_HOLD | IBUDGET_F_TURNS)

static void nap_beside_a_sibling(void)
{
	pthread_t sibling;

	CHECK(!pthread_create(&sibling, NULL, hide_when_told, NULL));
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS | IBUDGET_F_MEMORY)), 1);
	SYS(syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL));
}

static pid_t hold_in_front_of_a_nap(void)
{
	struct ibudget_intercept naps = { .size = sizeof(naps) };
	static unsigned long unused;
	pid_t pid;

	head_when_hidden = &unused;
	log_in(USER);
	naps.rules[SYS_nanosleep] = IBUDGET_RULE_ALWAYS;
	CHECK_EQ(ibudget_intercept(handle, &naps), 0);
	pid = spawn(nap_beside_a_sibling);
	expect_event(IBUDGET_EVENT_EXPIRED);
	expect_event(IBUDGET_EVENT_QUIET);
	rearm(ENDLESS(.flags = TURNS, .thread = 1));
	expect_event(IBUDGET_EVENT_SYSCALL);
	expect_event(IBUDGET_EVENT_QUIET);
	return pid;
}

static void substitute(struct ibudget_substitute call)
{
	rearm(ENDLESS(.flags = TURNS, .thread = 1, .call = IBUDGET_CALL_SUBSTITUTE,
		      .substitute = call));
}

CASE(a_substituted_wait_that_a_sibling_hides_ends_at_a_request)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;
	pid_t pid = hold_in_front_of_a_nap();

	substitute(endless_wait);
	expect_event(IBUDGET_EVENT_BLOCKED);
	have_the_sibling_hide();
	CHECK_EQ(ibudget_cancel(handle, 1, &status), -EPERM);
	expect_status(pid, 0);
}

CASE(a_substitute_does_not_run_once_a_sibling_has_hidden_the_thread)
{
	pid_t pid = hold_in_front_of_a_nap();

	/* The last moment is a tracer's stop on the way into the call. */
	stop_as_tracer(pid);
	substitute((struct ibudget_substitute){ SYS_exit_group, { 42 } });
	SYS(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGTRAP));
	have_the_sibling_hide();
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	expect_status(pid, 0);
}

CASE(the_death_of_a_hidden_thread_tells_nothing)
{
	pid_t pid = start_with_a_sibling();

	have_the_sibling_hide();
	SYS(kill(pid, SIGKILL));
	expect_denial(1);
	expect_status(pid, SIGKILL);
}

static void create_log(unsigned int capacity)
{
	struct ibudget_log_setup setup = { .size = sizeof(setup), .capacity = capacity };

	SYS(ioctl(ibudget_fd(handle), IBUDGET_LOG_CREATE, &setup));
}

static void run_logged(unsigned int thread)
{
	engine = IBUDGET_ENGINE_STEP;
	rearm(ENDLESS(.thread = thread, .flags = IBUDGET_F_HOLD | IBUDGET_F_LOG));
}

CASE(the_log_ends_with_the_exec)
{
	log_in(USER);
	create_log(1 << 16);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		unsigned long before = log_head();
		struct subject child;
		unsigned long count;

		program = secrets[i];
		child = spawn_held(exec_program);
		run_logged(child.thread);
		count = expect_denial(child.thread).instructions;
		expect_status(child.pid, 0);
		CHECK(count < 1000);
		CHECK_EQ(log_head() - before, count);
	}
}

CASE(the_log_ends_when_a_sibling_hides_the_thread)
{
	pid_t pid = start_with_a_sibling();

	create_log(1 << 20);
	run_logged(1);
	await_progress();
	have_the_sibling_hide();
	expect_denial(1);
	/* One instruction was under way, and another may have been about to be. */
	CHECK(log_head() - *head_when_hidden <= 2);
	finish_work(pid);
}
