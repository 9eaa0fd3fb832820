/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction does to memory and to the flow of control. Each architecture has its own. */
#ifndef IBUDGET_ARCH_ACCESS_H
#define IBUDGET_ARCH_ACCESS_H

#include <ibudget.h>
#include <unistd.h>

#include "base/util.h"

#define MAX_ACCESSES 2
#define NO_REGISTER UINT8_MAX

/* How the low 32 bits of an index stand for all of it. */
enum extension {
	EXTEND_NOTHING,
	EXTEND_ZERO,
	EXTEND_SIGN,
};

/* The address is segment + base + index * scale + offset, with registers as in an event. */
struct access {
	int64_t offset;
	uint8_t segment, base, index, scale;
	uint8_t extension; /* enum extension */
	uint8_t size;
	bool writes;
};

enum flow {
	FLOW_ON,
	FLOW_FORK, /* to @target, or on */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_SYSCALL,
	FLOW_PLT_STUB, /* may be part of a linker's stub in front of a library's function */
	FLOW_HELPER, /* behind a call and such a stub, shows that the function is a single atomic */
};

struct behaviour {
	uint64_t target;
	uint64_t static_base; /* an address that it puts in a register to reach static data, or 0 */
	struct access accesses[MAX_ACCESSES]; /* but for those that push and pop */
	uint8_t nr_accesses;
	uint8_t length;
	enum flow flow;
	bool is_atomic;
	bool may_lock; /* the kind of atomic that takes a lock, where the others release one */
};

static inline uint64_t access_address(const struct access *access, const __u64 *regs)
{
	uint64_t segment = access->segment == NO_REGISTER ? 0 : regs[access->segment];
	uint64_t base = access->base == NO_REGISTER ? 0 : regs[access->base];
	uint64_t index = access->index == NO_REGISTER ? 0 : regs[access->index];

	if (access->extension == EXTEND_ZERO)
		index = (uint32_t)index;
	else if (access->extension == EXTEND_SIGN)
		index = (int64_t)(int32_t)index;
	return segment + base + index * access->scale + access->offset;
}

struct behaviour arch_behaviour(const struct ibudget_record *record);
/* In front of a FLOW_SYSCALL. */
long arch_syscall_number(const __u64 *regs);

#endif
