/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction does to memory and to the flow of control. Each architecture has its own. */
#ifndef IBUDGET_CLI_ACCESS_H
#define IBUDGET_CLI_ACCESS_H

#include <stdbool.h>
#include <stdint.h>

#include <ibudget.h>

#define MAX_ACCESSES 2
#define NO_REGISTER UINT8_MAX

/* The address is segment + base + index * scale + offset, with registers as in an event. */
struct access {
	int64_t offset;
	uint8_t segment, base, index, scale;
	uint8_t size;
	bool writes;
};

enum flow {
	FLOW_ON,
	FLOW_FORK, /* to @target, or on */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_SYSTEM_CALL,
	FLOW_GLUE, /* may be part of a linker's stub in front of a library's function */
};

struct behaviour {
	uint64_t target;
	struct access accesses[MAX_ACCESSES]; /* but for those that push and pop */
	uint8_t nr_accesses;
	uint8_t length;
	enum flow flow;
	bool is_atomic;
	bool may_lock; /* the kind of atomic that takes a lock, where the others release one */
};

struct behaviour arch_behaviour(const struct ibudget_record *record);
/* In front of a FLOW_SYSTEM_CALL. */
long arch_system_call_number(const __u64 *regs);

#endif
