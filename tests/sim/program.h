/* SPDX-License-Identifier: GPL-2.0 */
/* Model programs, and their text. docs/develop/simulator.md lists the instructions. */
#ifndef IBUDGET_SIM_PROGRAM_H
#define IBUDGET_SIM_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>

#include "layout.h"

enum op {
	OP_SET,
	OP_ADD,
	OP_LOAD,
	OP_STORE,
	OP_SWAP,
	OP_JUMP,
	OP_IF,
	OP_REPEAT,
	OP_AGAIN,
	OP_NOTE,
	OP_ASSERT,
	OP_CRASH,
	OP_USE,
	OP_CALL,
	OP_RETURN,
	/* From here on it is a system call. */
	OP_SPAWN,
	OP_EXIT,
	OP_QUIT,
	OP_WAIT,
	OP_WAIT_UNTIL,
	OP_WAKE,
	OP_SLEEP,
	OP_YIELD,
	OP_CLOCK,
	OP_SOCKETS,
	OP_SOCKET_TIMEOUT,
	OP_RECVMMSG,
	OP_EPOLL_PWAIT2,
	OP_TIME_OF_DAY,
	OP_SECONDS,
	OP_TIMERFD,
	OP_TIMERFD_READ,
	OP_AWAIT_ALARM,
	/* These are for so long, or until so long after the thread's latest reading. */
	OP_CLOCK_SLEEP,
	OP_CLOCK_SLEEP_UNTIL,
	OP_FUTEX_FOR,
	OP_FUTEX_UNTIL,
	OP_POLL,
	OP_PPOLL,
	OP_SELECT,
	OP_TIMERFD_SET,
	OP_TIMERFD_SET_UNTIL,
	OP_ITIMER,
};

struct instruction {
	enum op op;
	unsigned int cell;
	unsigned int target;
	int64_t number;
};

struct program {
	unsigned int length;
	struct instruction at[MAX_INSTRUCTIONS];
};

void program_assemble(struct program *program, const char *text);

static inline uint64_t cell_address(unsigned int cell)
{
	return DATA_ADDRESS + cell * CELL_SIZE;
}

static inline unsigned int cell_of_exit(unsigned int thread)
{
	return NR_VARIABLES + thread;
}

static inline uint64_t slot_address(unsigned int index)
{
	return CODE_ADDRESS + index * SLOT_SIZE;
}

#endif
