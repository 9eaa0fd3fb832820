/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frame of the programs that test the library's interface. `PROGRAM NAME` runs CASE(NAME) with
 * each engine; tests/system/test_api.py finds the cases in the source.
 */
#ifndef API_H
#define API_H

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <ibudget.h>

#include "arch.h"

#define NOBODY 65534
#define PATIENCE_MS 20000
/* Long enough for a thread that should stand still to give itself away. */
#define MOMENT_US 30000
#define SLED_LENGTH 30000
/* Enough for the emulated PMU, whose overflow can be 512 nops late. */
#define MARGIN 600

#ifndef LAST_ENGINE
#define LAST_ENGINE IBUDGET_ENGINE_STEP
#endif

#define STRING(text) #text
#define EXPANDED_STRING(macro) STRING(macro)

#define REQUEST(...) (&(struct ibudget_request)IBUDGET_REQUEST(.engine = engine, __VA_ARGS__))
#define HOLD(...) REQUEST(.flags = IBUDGET_F_HOLD, __VA_ARGS__)

#define CASE(name)                                                                                 \
	static void name(void);                                                                    \
	__attribute__((constructor)) static void offer_##name(int argc, char **argv)               \
	{                                                                                          \
		if (argc == 2 && !strcmp(argv[1], #name))                                          \
			chosen_case = name;                                                        \
	}                                                                                          \
	static void name(void)

/* One that needs a faulty counter, and so has a test of its own. */
#define FAULT_CASE(name) CASE(name)

struct subject {
	pid_t pid;
	unsigned int thread;
};

static void (*chosen_case)(void);
static enum ibudget_engine engine;
static struct ibudget *handle;

/* Seen by a case and all of its children. */
struct shared_page {
	_Atomic unsigned long progress;
	_Atomic unsigned long seen_pc;
	_Atomic int pid;
	_Atomic int traps;
	_Atomic bool finish;
};

static struct shared_page *shared;

/* A substitute that only a signal ends. */
static const struct ibudget_substitute endless_wait = { .nr = SYS_ppoll };

/* A run of nops, so that the pc after N instructions is known. */
void sled(void);
asm(".text; .globl sled; sled: .rept " EXPANDED_STRING(SLED_LENGTH) "; nop; .endr; ret");

static inline unsigned long sled_pc(unsigned long instructions)
{
	return (unsigned long)sled + instructions * NOP_SIZE;
}

/* Runs until told to finish, and fails if it ever sees that it is stepped. */
static inline void work(void)
{
	while (!shared->finish) {
		CHECK(!sees_stepping());
		shared->progress++;
	}
}

static inline void exec_true(void)
{
	SYS(execl("/bin/true", "true", NULL));
}

static inline void count_signal(int signal)
{
	shared->traps += signal == SIGUSR1;
}

static inline void await_progress(void)
{
	unsigned long before = shared->progress;

	for (int waited_ms = 0; shared->progress == before; waited_ms++) {
		CHECK(waited_ms < PATIENCE_MS);
		usleep(1000);
	}
}

static inline void check_no_progress(void)
{
	unsigned long before = shared->progress;

	usleep(MOMENT_US);
	CHECK_EQ(shared->progress, before);
}

static inline struct ibudget_event next_event(void)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;

	CHECK_EQ(ibudget_next_event(handle, &event, PATIENCE_MS), 1);
	return event;
}

static inline struct ibudget_event expect_event(enum ibudget_event_type type)
{
	struct ibudget_event event = next_event();

	CHECK_EQ(event.type, type);
	return event;
}

static inline void expect_no_event(void)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;

	CHECK_EQ(ibudget_next_event(handle, &event, 0), 0);
}

static inline struct ibudget_event query(unsigned int thread)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;

	CHECK_EQ(ibudget_query(handle, thread, &status), 0);
	CHECK_EQ(status.type, IBUDGET_EVENT_STATUS);
	return status;
}

static inline void rearm(const struct ibudget_request *request)
{
	CHECK_EQ(ibudget_rearm(handle, request), 0);
}

static inline void cancel(unsigned int thread)
{
	CHECK_EQ(ibudget_cancel(handle, thread, NULL), 0);
}

static inline void expect_status(pid_t pid, int expected)
{
	int status;

	SYS(waitpid(pid, &status, WUNTRACED));
	CHECK_EQ(status, expected);
}

static inline pid_t spawn(void (*body)(void))
{
	pid_t pid = SYS(fork());

	if (pid)
		return pid;
	body();
	_exit(0);
}

/* A child that is held, with a count of 0, before it calls @body. */
static inline struct subject spawn_held(void (*body)(void))
{
	struct ibudget_event event;
	pid_t pid = SYS(fork());

	if (!pid) {
		CHECK(ibudget_arm(handle, HOLD(.count = 0)) > 0);
		body();
		_exit(0);
	}
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.tid, pid);
	CHECK_EQ(event.instructions, 0);
	return (struct subject){ pid, event.thread };
}

/* Runs a held thread to the start of the sled, and returns its count there. */
static inline unsigned long run_to_sled(unsigned int thread)
{
	struct ibudget_point start = { sled_pc(0), 1 };
	struct ibudget_event event;

	rearm(HOLD(.thread = thread, .count = IBUDGET_UNLIMITED, .nr_points = 1,
		   .points = (unsigned long)&start));
	event = expect_event(IBUDGET_EVENT_POINT);
	CHECK_EQ(event.pc, sled_pc(0));
	return event.instructions;
}

static inline void stop_as_tracer(pid_t pid)
{
	SYS(ptrace(PTRACE_SEIZE, pid, NULL, NULL));
	SYS(ptrace(PTRACE_INTERRUPT, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGTRAP) | PTRACE_EVENT_STOP << 16);
}

static inline void finish_work(pid_t pid)
{
	await_progress();
	shared->finish = true;
	expect_status(pid, 0);
}

static inline void forbid_call_with(unsigned int flags, unsigned int nr, unsigned int penalty)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, nr, 0, 1),
		BPF_STMT(BPF_RET, penalty),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };

	CHECK_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter), 0);
}

static inline void forbid_call(unsigned int nr, unsigned int penalty)
{
	forbid_call_with(0, nr, penalty);
}

/* Becomes another user, who may open the device as a member of its group. */
static inline void become_nobody(void)
{
	struct stat device;

	SYS(stat(IBUDGET_DEVICE, &device));
	SYS(setgroups(1, &device.st_gid));
	SYS(setgid(NOBODY));
	SYS(setuid(NOBODY));
	SYS(prctl(PR_SET_DUMPABLE, 1));
}

static void run_case(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	CHECK(shared != MAP_FAILED);
	CHECK_EQ(ibudget_open_raw(&handle), 0);
	chosen_case();
}

int main(void)
{
	CHECK(chosen_case);
	for (engine = IBUDGET_ENGINE_PMU; engine <= LAST_ENGINE; engine++) {
		int status;

		SYS(waitpid(spawn(run_case), &status, 0));
		if (status) {
			warnx("wait status %#x with engine %d", status, engine);
			/* A failed case leaves busy children behind. */
			kill(0, SIGKILL);
		}
	}
	return 0;
}

#endif
