// SPDX-License-Identifier: GPL-2.0
/*
 * IBUDGET_COPY reaches only memory that a thread or its tracer has opened, and only for so long.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "users.h"

#define PAGE 4096UL
#define OPEN (IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC | IBUDGET_F_FOLLOW)

static const unsigned int ways[] = { 0, IBUDGET_M_BY_THREAD };
static const char *program = "/bin/true";
static volatile long word = 1;
static char *pages;

static int copy(pid_t tid, unsigned int flags, unsigned long address, void *buffer, size_t length)
{
	struct ibudget_copy request = { .size = sizeof(request),
					.flags = flags,
					.tid = tid,
					.length = length,
					.address = address,
					.buffer = (unsigned long)buffer };
	int result;

	/* On a busy machine a thread can be slow to wake. */
	for (int tries = 0; tries < 8; tries++) {
		result = ibudget_copy(handle, &request);
		if (result != -EAGAIN)
			break;
	}
	return result;
}

static void expect_refusal(pid_t tid, unsigned long address, int error)
{
	for (unsigned int flags = 0; flags <= (IBUDGET_M_WRITE | IBUDGET_M_BY_THREAD); flags++) {
		long value = -1;

		CHECK_EQ(copy(tid, flags, address, &value, sizeof(value)), -error);
		CHECK_EQ(value, -1);
	}
}

static void expect_word(pid_t tid, unsigned long address, long wanted)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		long value = -1;

		CHECK_EQ(copy(tid, ways[i], address, &value, sizeof(value)), sizeof(value));
		CHECK_EQ(value, wanted);
	}
}

static struct subject spawn_open(void (*body)(void))
{
	pid_t pid = SYS(fork());

	if (!pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = OPEN | IBUDGET_F_MEMORY)) > 0);
		body();
		_exit(0);
	}
	return (struct subject){ pid, expect_event(IBUDGET_EVENT_EXPIRED).thread };
}

static struct ibudget_event run_to(unsigned int thread, enum ibudget_event_type type)
{
	engine = IBUDGET_ENGINE_NONE;
	rearm(ENDLESS(.thread = thread, .flags = OPEN));
	return expect_event(type);
}

static void release(struct subject child, int status)
{
	cancel(child.thread);
	expect_status(child.pid, status);
}

static void exit_with_word(void)
{
	_exit((int)word);
}

static void exec_program(void)
{
	SYS(execl(program, program, NULL));
}

CASE(an_open_thread_is_read_and_written_and_stays_where_it_is)
{
	log_in(USER);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct subject child = spawn_open(exit_with_word);
		struct ibudget_event before = query(child.thread), after;

		expect_word(child.pid, (unsigned long)&word, 1);
		CHECK_EQ(copy(child.pid, ways[i] | IBUDGET_M_WRITE, (unsigned long)&word,
			      &(long){ 42 }, sizeof(word)),
			 sizeof(word));
		after = query(child.thread);
		CHECK(!memcmp(&before, &after, sizeof(after)));
		expect_no_event();
		release(child, W_EXITCODE(42, 0));
	}
}

CASE(protections_and_the_end_of_a_page_are_obeyed)
{
	char bytes[16] = "";
	struct subject child;

	log_in(USER);
	pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	SYS(mprotect(pages + PAGE, PAGE, PROT_NONE));
	child = spawn_open(exit_with_word);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		unsigned int write = ways[i] | IBUDGET_M_WRITE;

		CHECK_EQ(copy(child.pid, ways[i], (unsigned long)pages + PAGE - 5, bytes, 16), 5);
		CHECK_EQ(copy(child.pid, write, (unsigned long)pages, bytes, 1), -EIO);
		CHECK_EQ(copy(child.pid, write, sled_pc(0), bytes, 1), -EIO);
		CHECK_EQ(copy(child.pid, ways[i], (unsigned long)pages, NULL, 1), -EFAULT);
		CHECK_EQ(copy(child.pid, ways[i], (unsigned long)pages, bytes, 0), -EINVAL);
	}
	CHECK_EQ(copy(child.pid, IBUDGET_M_BY_THREAD << 1, (unsigned long)pages, bytes, 1),
		 -EINVAL);
	expect_refusal(child.pid, (unsigned long)pages + PAGE, EIO);
	expect_refusal(child.pid, -PAGE, EIO);
	release(child, W_EXITCODE(1, 0));
}

CASE(only_a_held_thread_that_is_not_stopped_reaches_its_secret_memory)
{
	int fd = SYS(syscall(SYS_memfd_secret, 0));
	struct subject child;
	char byte = 0;

	SYS(ftruncate(fd, PAGE));
	pages = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	*pages = 7;
	child = spawn_open(work);
	CHECK_EQ(copy(child.pid, 0, (unsigned long)pages, &byte, 1), -EIO);
	CHECK_EQ(copy(child.pid, IBUDGET_M_BY_THREAD, (unsigned long)pages, &byte, 1), 1);
	CHECK_EQ(byte++, 7);

	SYS(kill(child.pid, SIGSTOP));
	expect_status(child.pid, W_STOPCODE(SIGSTOP));
	CHECK_EQ(ibudget_copy(handle, &(struct ibudget_copy){ sizeof(struct ibudget_copy),
							      IBUDGET_M_BY_THREAD | IBUDGET_M_WRITE,
							      child.pid, 1, (unsigned long)pages,
							      (unsigned long)&byte }),
		 -EAGAIN);
	SYS(kill(child.pid, SIGCONT));
	rearm(ENDLESS(.thread = child.thread, .flags = OPEN));
	await_progress();
	CHECK_EQ(copy(child.pid, IBUDGET_M_BY_THREAD, (unsigned long)pages, &byte, 1), -EAGAIN);
	CHECK_EQ(*pages, 7);
	finish_work(child.pid);
}

CASE(an_owner_cannot_open_what_was_armed_closed)
{
	struct subject child;

	log_in(USER);
	child = spawn_held(exec_true);
	expect_refusal(child.pid, (unsigned long)&word, EACCES);
	CHECK_EQ(ibudget_rearm(handle,
			       REQUEST(.thread = child.thread, .flags = OPEN | IBUDGET_F_MEMORY)),
		 -EINVAL);
	CHECK_EQ(ibudget_arm(handle, REQUEST(.tid = child.pid, .flags = OPEN | IBUDGET_F_MEMORY)),
		 -EPERM);
	release(child, 0);
}

static void fork_and_wait(void)
{
	run_child(exec_program);
}

CASE(descendants_and_new_programs_are_as_open_as_their_creator)
{
	struct subject child;
	struct ibudget_event event;

	log_in(USER);
	child = spawn_open(fork_and_wait);
	event = run_to(child.thread, IBUDGET_EVENT_BORN);
	expect_word(event.tid, (unsigned long)&word, 1);
	event = run_to(event.thread, IBUDGET_EVENT_EXEC);
	expect_word(event.tid, event.sp, 1);
	cancel(child.thread);
	cancel(event.thread);
	expect_status(child.pid, 0);

	child = spawn_held(fork_and_wait);
	event = run_to(child.thread, IBUDGET_EVENT_BORN);
	expect_refusal(event.tid, (unsigned long)&word, EACCES);
	event = run_to(event.thread, IBUDGET_EVENT_EXEC);
	expect_refusal(event.tid, event.sp, EACCES);
}

CASE(a_thread_of_another_file_or_of_none_is_unknown)
{
	struct ibudget *first;
	struct subject child;

	log_in(USER);
	child = spawn_open(work);
	first = handle;
	open_device();
	expect_refusal(child.pid, (unsigned long)&word, ESRCH);
	handle = first;
	cancel(child.thread);
	expect_refusal(child.pid, (unsigned long)&word, ESRCH);
	expect_refusal(getpid(), (unsigned long)&word, ESRCH);
	expect_refusal(0, (unsigned long)&word, ESRCH);
	finish_work(child.pid);
}

/* The kernel marks the execve of a file that is setuid to its own user as it does a new label. */
static void exec_marked_shell(void)
{
	SYS(execl(SECRET("own-setuid-sh"), "sh", "-c", "exec /bin/true", NULL));
}

CASE(a_change_of_domain_closes_the_memory_to_all_but_a_tracer)
{
	struct subject child;
	unsigned long argc = 0;

	log_in(USER);
	child = spawn_open(exec_marked_shell);
	for (int i = 0; i < 2; i++) {
		argc = run_to(child.thread, IBUDGET_EVENT_EXEC).sp;
		CHECK_EQ(ibudget_control(handle, child.thread, IBUDGET_C_GRANT), -EPERM);
		expect_refusal(child.pid, argc, EACCES);
	}
	CHECK_EQ(ibudget_grant(handle, child.thread), 0);
	expect_word(child.pid, argc, 1);
	release(child, 0);
}

static void await_offer(void)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;
	bool is_offered = false;

	while (event.type != IBUDGET_EVENT_QUIET || !is_offered) {
		CHECK_EQ(ibudget_next_event(handle, &event, 20000), 1);
		is_offered |= event.type == IBUDGET_EVENT_SYSCALL;
	}
}

CASE(a_change_of_domain_ends_the_right_to_answer_calls)
{
	struct ibudget_intercept rules = { .size = sizeof(rules),
					   .rules[SYS_getppid] = IBUDGET_RULE_ALWAYS };
	const unsigned int flags = IBUDGET_F_HOLD | IBUDGET_F_TURNS;
	struct ibudget_request answer;
	pid_t pid;

	engine = IBUDGET_ENGINE_NONE;
	answer = *ENDLESS(.thread = 1, .flags = flags, .call = IBUDGET_CALL_RETURN, .result = 42);

	log_in(USER);
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
	pid = SYS(fork());
	if (!pid) {
		CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = flags)), 1);
		CHECK_EQ(getppid(), 42);
		SYS(execl(SECRET("own-setuid-sh"), "sh", "-c", "exit $PPID", NULL));
	}
	await_offer();
	CHECK_EQ(ibudget_rearm(handle, &answer), 0);
	await_offer();
	CHECK_EQ(ibudget_rearm(handle, &answer), -EACCES);
	CHECK_EQ(ibudget_grant(handle, 1), 0);
	CHECK_EQ(ibudget_rearm(handle, &answer), 0);
	expect_status(pid, 42 << 8);
}

/* These are static programs, which start at an address where this one has nothing. */
CASE(reads_that_race_with_an_exec_learn_nothing)
{
	static const char *const secrets[] = { SECRET("setuid-root"), SECRET("capabilities"),
					       SECRET("unreadable") };
	const unsigned long elf_header = 0x400000;

	log_in(USER);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		struct subject child;
		char bytes[4];
		int error;

		program = secrets[i];
		child = spawn_open(exec_program);
		rearm(ENDLESS(.thread = child.thread, .flags = OPEN));
		while ((error = copy(child.pid, 0, elf_header, bytes, sizeof(bytes))) != -ESRCH) {
			CHECK(error == -EIO || error == -EPERM || error == -EACCES);
			sched_yield();
		}
		expect_denial(child.thread);
		expect_status(child.pid, 0);
	}
}

static void try_the_parent(void)
{
	expect_refusal(getppid(), (unsigned long)&word, EPERM);
}

CASE(a_hidden_process_is_closed_to_a_child_with_its_descriptor)
{
	long value;

	log_in(USER);
	set_dumpable(false);
	engine = IBUDGET_ENGINE_NONE;
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = IBUDGET_F_MEMORY)), 1);
	CHECK_EQ(copy(getpid(), 0, (unsigned long)&word, &value, sizeof(value)), sizeof(value));
	run_child(try_the_parent);
}

static void try_as_another_user(void)
{
	become(OTHER, OTHER);
	expect_refusal(shared->pid, (unsigned long)&word, EPERM);
}

CASE(a_descriptor_is_of_no_use_to_another_user)
{
	struct subject child = spawn_open(exit_with_word);

	shared->pid = child.pid;
	run_child(try_as_another_user);
	release(child, W_EXITCODE(1, 0));
}
