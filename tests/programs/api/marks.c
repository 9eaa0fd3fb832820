// SPDX-License-Identifier: GPL-2.0
/*
 * Marked instructions, the registers that an owner sets, and what a release leaves in memory.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <sys/epoll.h>
#include <sys/uio.h>

#include "api.h"

#define ANSWER 0x1234
#define PARTING 77
#define EMULATE (IBUDGET_F_HOLD | IBUDGET_F_SET_REGS | IBUDGET_F_RETIRE)

unsigned long read_counter(void);
asm(".text; .balign 4; .globl read_counter; read_counter: " READ_COUNTER "; nop; ret");

static const volatile unsigned char *const site = (unsigned char *)read_counter + READ_COUNTER_MARK;
static volatile unsigned int parting_word;
static unsigned char unmarked;
static int gate[2];

static int mark_at(unsigned int thread, const volatile void *place)
{
	__u64 address = (unsigned long)place;

	return ibudget_mark(handle, &(struct ibudget_marks){ sizeof(struct ibudget_marks), 0,
							     thread, 1, (unsigned long)&address });
}

static int set_parting(unsigned int thread, const volatile void *place)
{
	return ibudget_set_parting(
		handle, &(struct ibudget_parting){ sizeof(struct ibudget_parting), 0, thread,
						   PARTING, (unsigned long)place });
}

static struct subject spawn_marked(void (*body)(void))
{
	struct subject child;

	unmarked = *site;
	child.pid = SYS(fork());
	if (!child.pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_MEMORY)) > 0);
		body();
		_exit(0);
	}
	child.thread = expect_event(IBUDGET_EVENT_EXPIRED).thread;
	CHECK_EQ(mark_at(child.thread, site), 1);
	CHECK_EQ(set_parting(child.thread, &parting_word), 0);
	return child;
}

static struct ibudget_event go_on(unsigned int thread, enum ibudget_event_type end)
{
	rearm(HOLD(.thread = thread, .count = IBUDGET_UNLIMITED));
	return expect_event(end);
}

static int set_registers(unsigned int thread, unsigned int flags, unsigned long count,
			 const struct ibudget_registers *set)
{
	return ibudget_rearm(handle, REQUEST(.flags = flags, .thread = thread, .count = count,
					     .registers = (unsigned long)set));
}

static struct ibudget_registers answer(void)
{
	return (struct ibudget_registers){
		.mask = 1ULL << RESULT_INDEX | 1ULL << PC_INDEX,
		.values = { [RESULT_INDEX] = ANSWER,
			    [PC_INDEX] = (unsigned long)read_counter + READ_COUNTER_SIZE },
	};
}

static void expect_answer_with_signals_blocked(void)
{
	sigset_t mask;

	sigfillset(&mask);
	SYS(sigprocmask(SIG_SETMASK, &mask, NULL));
	signal(SIGILL, SIG_IGN);
	CHECK_EQ(read_counter(), ANSWER);
	SYS(sigprocmask(SIG_SETMASK, NULL, &mask));
	CHECK(sigismember(&mask, SIGILL) && signal(SIGILL, SIG_DFL) == SIG_IGN);
}

CASE(a_mark_holds_until_it_is_answered_and_counts_once)
{
	struct subject child = spawn_marked(expect_answer_with_signals_blocked);
	struct ibudget_event first = go_on(child.thread, IBUDGET_EVENT_MARK), event;
	struct ibudget_registers set = answer();

	CHECK_EQ(first.pc, (unsigned long)read_counter);
	CHECK_EQ(go_on(child.thread, IBUDGET_EVENT_MARK).instructions, first.instructions);
	set.mask |= 1ULL << FLAGS_INDEX;
	set.values[FLAGS_INDEX] = ~0ULL;
	CHECK_EQ(set_registers(child.thread, EMULATE, 1, &set), 0);
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.instructions, first.instructions + 2);
	CHECK_EQ(event.pc, set.values[PC_INDEX] + NOP_SIZE);
	/* Only the arithmetic flags, of which no architecture has more than six. */
	CHECK(event.regs[FLAGS_INDEX] != first.regs[FLAGS_INDEX]);
	CHECK(__builtin_popcountll(event.regs[FLAGS_INDEX] ^ first.regs[FLAGS_INDEX]) <= 6);
	go_on(child.thread, IBUDGET_EVENT_EXITED);
	expect_status(child.pid, 0);
}

CASE(a_thread_is_sent_elsewhere_without_a_count)
{
	struct subject child = spawn_marked(sled);
	unsigned long count = run_to_sled(child.thread);
	struct ibudget_registers set = { 1ULL << PC_INDEX, { [PC_INDEX] = sled_pc(100) } };
	struct ibudget_event event;

	CHECK_EQ(set_registers(child.thread, IBUDGET_F_HOLD | IBUDGET_F_SET_REGS, 5, &set), 0);
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.instructions, count + 5);
	CHECK_EQ(event.pc, sled_pc(105));
	cancel(child.thread);
	expect_status(child.pid, 0);
}

static void run_undefined(void)
{
	signal(SIGILL, _exit);
	asm volatile(UNDEFINED_INSTRUCTION);
}

CASE(an_undefined_instruction_of_the_program_still_gets_its_signal)
{
	struct subject child = spawn_marked(run_undefined);

	go_on(child.thread, IBUDGET_EVENT_EXITED);
	expect_status(child.pid, W_EXITCODE(SIGILL, 0));
}

static void expect_to_be_tidy(void)
{
	read_counter();
	CHECK_EQ(*site, unmarked);
	CHECK_EQ(parting_word, PARTING);
}

CASE(a_thread_that_is_released_at_a_mark_runs_the_instruction)
{
	struct subject child = spawn_marked(expect_to_be_tidy);

	go_on(child.thread, IBUDGET_EVENT_MARK);
	ibudget_close(handle);
	expect_status(child.pid, 0);
}

static void sleep_at_the_gate(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int poller = SYS(epoll_create1(0));

	SYS(epoll_ctl(poller, EPOLL_CTL_ADD, gate[0], &event));
	shared->progress++;
	CHECK_EQ(epoll_wait(poller, &event, 1, -1), 1);
	expect_to_be_tidy();
}

CASE(a_sleeper_is_tidied_and_released_without_being_woken)
{
	struct subject child;
	unsigned int word = 0;

	SYS(pipe(gate));
	child = spawn_marked(sleep_at_the_gate);
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	while (!shared->progress)
		usleep(1000);
	usleep(MOMENT_US);
	cancel(child.thread);
	for (int waited_ms = 0; word != PARTING; waited_ms++) {
		CHECK(waited_ms < PATIENCE_MS);
		usleep(1000);
		SYS(process_vm_readv(child.pid, &(struct iovec){ &word, sizeof(word) }, 1,
				     &(struct iovec){ (void *)&parting_word, sizeof(word) }, 1, 0));
	}
	SYS(write(gate[1], "", 1));
	expect_status(child.pid, 0);
}

static void fork_then_read(void)
{
	expect_status(spawn(expect_to_be_tidy), 0);
	CHECK_EQ(parting_word, 0);
	expect_to_be_tidy();
}

CASE(a_child_that_is_not_followed_has_no_marks)
{
	struct subject child = spawn_marked(fork_then_read);

	go_on(child.thread, IBUDGET_EVENT_MARK);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(only_such_instructions_in_a_file_take_a_mark)
{
	unsigned char *copy = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct subject child;

	CHECK(copy != MAP_FAILED);
	memcpy(copy, read_counter, READ_COUNTER_SIZE);
	child = spawn_marked(expect_to_be_tidy);
	CHECK_EQ(mark_at(child.thread, site), 1);
	CHECK_EQ(mark_at(child.thread, site + 1), 0);
	CHECK_EQ(mark_at(child.thread, (char *)sled + READ_COUNTER_MARK), 0);
	CHECK_EQ(mark_at(child.thread, copy + READ_COUNTER_MARK), 0);
	CHECK_EQ(mark_at(child.thread, NULL), 0);
	CHECK_EQ(mark_at(child.thread, (void *)-2L), 0);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(bad_registers_and_marks_are_refused)
{
	struct subject child = spawn_marked(work), plain = spawn_held(work);
	struct ibudget_marks marks = { sizeof(marks), 0, child.thread, IBUDGET_MAX_MARKS + 1, 0 };
	struct ibudget_registers good = answer(), set = good;

	CHECK_EQ(ibudget_mark(handle, &marks), -E2BIG);
	marks.count = 0;
	CHECK_EQ(ibudget_mark(handle, &marks), -EINVAL);
	marks.count = 1;
	CHECK_EQ(ibudget_mark(handle, &marks), -EFAULT);
	CHECK_EQ(mark_at(plain.thread + 1, site), -ESRCH);
	CHECK_EQ(set_parting(child.thread, (char *)&parting_word + 1), -EINVAL);

	CHECK_EQ(set_registers(child.thread, IBUDGET_F_HOLD | IBUDGET_F_RETIRE, 0, &set), -EINVAL);
	CHECK_EQ(set_registers(child.thread, EMULATE, 0, NULL), -EFAULT);
	set.mask |= 1ULL << THREAD_POINTER_INDEX;
	CHECK_EQ(set_registers(child.thread, EMULATE, 0, &set), -EINVAL);
	set = good;
	set.values[PC_INDEX] = -NOP_SIZE;
	CHECK_EQ(set_registers(child.thread, EMULATE, 0, &set), -EINVAL);

	CHECK_EQ(mark_at(plain.thread, site), -EACCES);
	CHECK_EQ(set_parting(plain.thread, &parting_word), -EACCES);
	CHECK_EQ(set_registers(plain.thread, EMULATE, 0, &good), -EACCES);

	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	CHECK_EQ(mark_at(child.thread, site), -EAGAIN);
	CHECK_EQ(set_parting(child.thread, &parting_word), -EAGAIN);
	CHECK_EQ(set_registers(child.thread, EMULATE, 0, &good), -EINVAL);
	ibudget_close(handle);
	finish_work(child.pid);
	expect_status(plain.pid, 0);
}
