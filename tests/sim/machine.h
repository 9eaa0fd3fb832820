/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The simulated CPU: threads that carry out a model program, one instruction at a time. It keeps a
 * clock of its own by the rules in docs/schedules.md, to hold the tool's against.
 */
#ifndef IBUDGET_SIM_MACHINE_H
#define IBUDGET_SIM_MACHINE_H

#include <linux/ibudget.h>
#include <time.h>

#include "program.h"
#include "puppet.h"
#include "trace.h"

#define STACK_ADDRESS 0x30000000
#define STACK_SIZE 4096
#define MAX_DEPTH 8
#define SECOND 1000000000LL
#define MICROSECOND 1000
#define MILLISECOND 1000000
#define NEW_YEAR_2026 (1767225600 * SECOND)
#define UPTIME (1000 * SECOND)
#define COST_OF_A_READING 10000

enum task_state {
	TASK_RUNNABLE,
	TASK_BLOCKED,
	TASK_DEAD,
};

struct task {
	unsigned int number;
	enum task_state state;
	unsigned int pc; /* an index into the program */
	int64_t value, laps; /* its two registers */
	unsigned int depth; /* of its calls */
	uint64_t count;
	unsigned int cause; /* the thread that last woke or created it, or 0 */
	clockid_t clock; /* that it reads, and sleeps on */
	int64_t reading; /* its latest, less what that clock shows at the start */
	int64_t promise; /* the same for the earliest moment at which its latest timer may fire */
	int timerfd; /* its number in the puppet, or 0 */
	int own_timerfd; /* what stands for it in this process */

	/* While it is blocked: */
	struct ibudget_substitute call; /* its own */
	uint64_t futex; /* or 0 */
	uint64_t ticket; /* the lowest is woken first */
	int64_t deadline; /* or NEVER */
	uint64_t since; /* the instructions of all threads in front of its call */
};

struct machine {
	const struct program *program;
	GArray *trace;
	const struct task *current; /* has run last, with no timeout since; or NULL */
	size_t last_run; /* the index of the latest TRACE_RUN */
	struct task tasks[MAX_THREADS];
	unsigned int nr_tasks;
	uint8_t data[DATA_SIZE] __attribute__((__aligned__(sizeof(long))));
	uint8_t stack[STACK_SIZE]; /* which all threads share, since a call is read at once */
	bool is_counted; /* as in format 1: an instruction takes a nanosecond */
	int64_t time;
	uint64_t instructions;
	uint64_t tickets;
	int wait_status;

	/* The kernel's: */
	struct puppet puppet;
	int socket, epoll; /* in the puppet */
	int64_t socket_timeout;
	bool has_alarm; /* SIGALRM is pending. Every thread blocks it. */
	long recvmmsg, epoll_pwait2; /* their numbers */
	int timer; /* a timerfd, for the one timeout that takes real time */
	struct task *timed; /* whose that is, or NULL */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared here */
#define machine_for_each(item, machine)                                                            \
	for (struct task *item = (machine)->tasks; item < (machine)->tasks + (machine)->nr_tasks;  \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct instruction *machine_next(const struct machine *machine,
						     const struct task *task)
{
	g_assert(task->pc < machine->program->length);
	return &machine->program->at[task->pc];
}

/* Each thread has room for its return addresses, some way below where all start. */
static inline uint64_t machine_stack_pointer(const struct task *task)
{
	return STACK_ADDRESS + STACK_SIZE / 2 -
	       (task->depth ? (task->number * MAX_DEPTH + task->depth) * sizeof(uint64_t) : 0);
}

/* What a clock shows at the start. */
static inline int64_t machine_origin(clockid_t clock)
{
	bool is_date =
		clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;

	return is_date ? NEW_YEAR_2026 : UPTIME;
}

/* NULL if nothing is mapped at @address. */
void *machine_memory(struct machine *machine, uint64_t address);
void machine_spawn(struct machine *machine, unsigned int pc, unsigned int creator);
/* Carries out one instruction. @request decides what becomes of a system call. */
void machine_step(struct machine *machine, struct task *task,
		  const struct ibudget_request *request);
/* Ends a blocked thread's call with @result, and moves the clock to its deadline. */
void machine_time_out(struct machine *machine, struct task *task, int64_t result);
/* Ends every thread. */
void machine_end(struct machine *machine, int wait_status);

#endif
