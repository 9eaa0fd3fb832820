// SPDX-License-Identifier: GPL-2.0
/*
 * The step log.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <sys/ioctl.h>

#include "api.h"
#include "scramble.h"

#define LOGGED(...)                                                                                \
	(&(struct ibudget_request)IBUDGET_REQUEST(.engine = IBUDGET_ENGINE_STEP, __VA_ARGS__))
#define LOG (IBUDGET_F_HOLD | IBUDGET_F_LOG)
#define TURNS (LOG | IBUDGET_F_TURNS)
#define SMALL IBUDGET_MIN_LOG
#define LARGE 4096
#define ANSWER 4242

static struct ibudget_log *ring;

static void open_log(unsigned int capacity, unsigned int flags)
{
	CHECK_EQ(ibudget_log_open(handle, capacity, flags, &ring), 0);
}

/* Returns a subject that has been told to log @count nops, and its count in front of them. */
static struct subject start_on_sled(unsigned long count, unsigned long *first)
{
	struct subject child = spawn_held(sled);

	*first = run_to_sled(child.thread);
	rearm(LOGGED(.flags = LOG, .thread = child.thread, .count = count));
	return child;
}

/* Checks that the records go on from nop number @seen, and returns the number after them. */
static unsigned long read_nops(struct subject child, unsigned long first, unsigned long seen)
{
	const struct ibudget_record *record;

	CHECK(ibudget_log_refill(ring) >= 0);
	for (; (record = ibudget_log_take(ring)); seen++) {
		CHECK_EQ(record->thread, child.thread);
		CHECK_EQ(record->index, first + seen);
		CHECK_EQ(record->pc, sled_pc(seen));
		CHECK(record->code_size >= NOP_SIZE);
		CHECK(!memcmp(record->code, (const char *)sled + seen * NOP_SIZE,
			      record->code_size));
	}
	CHECK(ibudget_log_refill(ring) >= 0);
	return seen;
}

static void read_nops_to_the_stop(struct subject child, unsigned long first, unsigned long count)
{
	struct ibudget_event event;
	unsigned long seen = 0;

	do {
		seen = read_nops(child, first, seen);
		event = next_event();
	} while (event.type == IBUDGET_EVENT_LOG);
	CHECK_EQ(event.type, IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(read_nops(child, first, seen), count);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

static void await_full_log(void)
{
	expect_event(IBUDGET_EVENT_LOG);
	for (int waited_ms = 0; ibudget_log_refill(ring) < SMALL; waited_ms++) {
		CHECK(waited_ms < PATIENCE_MS);
		usleep(1000);
	}
}

CASE(a_full_log_holds_the_thread_and_drops_nothing)
{
	struct subject child;
	unsigned long first;

	open_log(SMALL, 0);
	child = start_on_sled(500, &first);
	await_full_log();
	usleep(MOMENT_US);
	CHECK_EQ(query(child.thread).instructions, first + SMALL);
	read_nops_to_the_stop(child, first, 500);
}

CASE(a_thread_that_waits_for_room_can_be_stopped_and_continued)
{
	struct subject child;
	unsigned long first;

	open_log(SMALL, 0);
	child = start_on_sled(100, &first);
	await_full_log();
	for (int i = 0; i < 2 * SMALL; i++) {
		SYS(kill(child.pid, SIGSTOP));
		expect_status(child.pid, W_STOPCODE(SIGSTOP));
		SYS(kill(child.pid, SIGCONT));
	}
	CHECK_EQ(query(child.thread).instructions, first + SMALL);
	read_nops_to_the_stop(child, first, 100);
}

CASE(a_thread_that_waits_for_room_can_be_killed)
{
	struct subject child;
	unsigned long first;

	open_log(SMALL, 0);
	child = start_on_sled(100, &first);
	await_full_log();
	SYS(kill(child.pid, SIGKILL));
	expect_status(child.pid, SIGKILL);
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXITED).instructions, first + SMALL);
	CHECK_EQ(read_nops(child, first, 0), SMALL);
}

CASE(closing_releases_a_thread_that_waits_for_room_with_its_signals)
{
	struct subject child;

	signal(SIGUSR1, count_signal);
	open_log(SMALL, 0);
	child = spawn_held(work);
	rearm(LOGGED(.flags = LOG, .thread = child.thread, .count = IBUDGET_UNLIMITED));
	await_full_log();
	SYS(kill(child.pid, SIGUSR1));
	check_no_progress();
	CHECK_EQ(shared->traps, 0);
	/* The mapping stays, and must not keep the thread held. */
	ibudget_close(handle);
	finish_work(child.pid);
	CHECK_EQ(shared->traps, 1);
}

/* Stops in front of each instruction in one child are the oracle for the log of its twin. */
CASE(records_carry_the_registers_that_each_instruction_found)
{
	struct subject twins[2];
	unsigned long skipped[2];

	open_log(LARGE, IBUDGET_L_REGS);
	for (int i = 0; i < 2; i++) {
		struct ibudget_point start = { (unsigned long)scramble, 1 };

		twins[i] = spawn_held(scramble);
		rearm(HOLD(.thread = twins[i].thread, .count = IBUDGET_UNLIMITED, .nr_points = 1,
			   .points = (unsigned long)&start));
		skipped[i] = expect_event(IBUDGET_EVENT_POINT).instructions;
	}
	rearm(LOGGED(.flags = LOG, .thread = twins[0].thread, .count = SCRAMBLE_LENGTH));
	expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(ibudget_log_refill(ring), SCRAMBLE_LENGTH);
	for (int i = 0; i < SCRAMBLE_LENGTH; i++) {
		const struct ibudget_record *record = ibudget_log_take(ring);
		const __u64 *regs = ibudget_record_regs(record);
		struct ibudget_event stop = query(twins[1].thread);

		CHECK_EQ(record->index - skipped[0], stop.instructions - skipped[1]);
		CHECK_EQ(record->pc, stop.pc);
		CHECK_EQ(thread_pointer_in(regs), (long)__builtin_thread_pointer());
		if (i >= SCRAMBLE_SETTLED)
			check_same_registers(regs, stop.regs);
		rearm(HOLD(.thread = twins[1].thread, .count = 1));
		expect_event(IBUDGET_EVENT_EXPIRED);
	}
	for (int i = 0; i < 2; i++) {
		cancel(twins[i].thread);
		expect_status(twins[i].pid, 0);
	}
}

static struct ibudget_event end_of_turn(void)
{
	struct ibudget_event last = { 0 }, event;

	while ((event = next_event()).type != IBUDGET_EVENT_QUIET)
		last = event.thread ? event : last;
	return last;
}

static struct ibudget_event take_turn(enum ibudget_call call)
{
	rearm(LOGGED(.flags = TURNS, .thread = 1, .count = IBUDGET_UNLIMITED, .call = call,
		     .result = ANSWER));
	return end_of_turn();
}

CASE(an_intercepted_call_is_logged_once_and_only_when_it_counts)
{
	static const enum ibudget_call answers[] = { IBUDGET_CALL_ASK, IBUDGET_CALL_ASK,
						     IBUDGET_CALL_RETURN, IBUDGET_CALL_RUN };
	struct ibudget_intercept rules = { .size = sizeof(rules) };
	const struct ibudget_record *record;
	unsigned long next = 0, calls = 0, call_pc = 0;
	struct ibudget_event event;
	pid_t pid;

	open_log(LARGE, IBUDGET_L_REGS);
	rules.rules[SYS_getppid] = IBUDGET_RULE_ALWAYS;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
	pid = SYS(fork());
	if (!pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_TURNS)) > 0);
		CHECK_EQ(getppid(), ANSWER);
		CHECK(getppid() != ANSWER);
		_exit(0);
	}
	end_of_turn();
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		event = take_turn(answers[i]);
		CHECK_EQ(event.type, i + 1 < ARRAY_SIZE(answers) ? IBUDGET_EVENT_SYSCALL :
								   IBUDGET_EVENT_EXITED);
		call_pc = call_pc ?: event.pc;
		CHECK(ibudget_log_refill(ring) >= 0);
		while ((record = ibudget_log_take(ring))) {
			CHECK_EQ(record->index, next++);
			calls += record->pc == call_pc;
		}
		CHECK_EQ(next, event.instructions);
	}
	CHECK_EQ(calls, 2);
	expect_status(pid, 0);
}

CASE(a_turn_goes_on_through_a_full_log)
{
	struct ibudget_point start = { sled_pc(0), 1 };
	struct subject child = { .pid = SYS(fork()), .thread = 1 };
	unsigned long first;

	if (!child.pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_TURNS,
						  .count = IBUDGET_UNLIMITED, .nr_points = 1,
						  .points = (unsigned long)&start)) > 0);
		sled();
		_exit(0);
	}
	open_log(SMALL, IBUDGET_L_REGS);
	first = end_of_turn().instructions;
	rearm(LOGGED(.flags = TURNS, .thread = child.thread, .count = 500));
	/* This fails at an IBUDGET_EVENT_QUIET, and times out if nothing wakes the reader. */
	read_nops_to_the_stop(child, first, 500);
}

CASE(bad_uses_of_the_log_are_refused)
{
	struct ibudget_log_position ahead = { .size = sizeof(ahead), .tail = 1 };
	struct subject children[SMALL / 2 + 1];
	int fd = ibudget_fd(handle);

	CHECK_EQ(ibudget_arm(handle, LOGGED(.flags = LOG)), -EINVAL);
	CHECK(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK_EQ(ibudget_log_open(handle, SMALL / 2, 0, &ring), -EINVAL);
	CHECK_EQ(ibudget_log_open(handle, SMALL + 1, 0, &ring), -EINVAL);
	CHECK_EQ(ibudget_log_open(handle, 2 * IBUDGET_MAX_LOG, 0, &ring), -EINVAL);
	CHECK_EQ(ibudget_log_open(handle, SMALL, ~IBUDGET_L_REGS, &ring), -EINVAL);
	CHECK_EQ(ibudget_log_open(handle, IBUDGET_MAX_LOG, IBUDGET_L_REGS, &ring), -EDQUOT);
	open_log(SMALL, 0);
	CHECK_EQ(ibudget_log_open(handle, SMALL, 0, &ring), -EEXIST);
	CHECK(mmap(NULL, getpagesize() + 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK(ioctl(fd, IBUDGET_LOG_ADVANCE, &ahead) == -1 && errno == EINVAL);
	CHECK_EQ(ibudget_arm(handle, &(struct ibudget_request)IBUDGET_REQUEST(.flags = LOG)),
		 -EINVAL);
	CHECK_EQ(ibudget_arm(handle, LOGGED(.flags = IBUDGET_F_LOG | IBUDGET_F_QUIET)), -EINVAL);

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		children[i] = spawn_held(sled);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		CHECK_EQ(ibudget_rearm(handle, LOGGED(.flags = LOG, .thread = children[i].thread)),
			 i < SMALL / 2 ? 0 : -EUSERS);
	cancel(children[0].thread);
	rearm(LOGGED(.flags = LOG, .thread = children[SMALL / 2].thread));
	ibudget_close(handle);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		expect_status(children[i].pid, 0);
}
