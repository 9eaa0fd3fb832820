/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The emulated PMU's hardware, a QEMU plugin. A function that takes a CPU runs on that CPU's own
 * host thread.
 */
#ifndef VPMU_PMU_H
#define VPMU_PMU_H

#include "../registers.h"
#include "block.h"

#define BIT(n) (1ULL << (n))
#define unlikely(condition) __builtin_expect(!!(condition), false)
/* Time is kept in instructions. A branch stands for at least this many. */
#define INSTRUCTIONS_PER_BRANCH 4

/* The user block that a CPU has started and that has not been counted yet, if any. */
struct progress {
	const struct block *block;
	bool reached_last;
} __attribute__((aligned(128)));

struct counter_setup {
	bool on;
	bool interrupts;
	enum vpmu_event user_event;
	enum vpmu_event kernel_event;
	uint64_t mask; /* of the bits that the counter has */
};

#pragma GCC visibility push(hidden)

/* main.c */
extern struct vpmu_registers *registers;

/* retire.c */
extern struct progress progress[VPMU_MAX_CPUS];
void retire_watch_user(struct qemu_plugin_tb *tb);
void retire_watch_kernel(struct qemu_plugin_tb *tb);
unsigned int retired_before(const struct progress *at, uint16_t next, bool faulted);
void retire_at_entry(unsigned int cpu, unsigned int instructions);
void retire_on_kernel_exit(unsigned int cpu, void *data);

/* overflow.c */
void overflow_look(unsigned int cpu, unsigned int uncounted, unsigned int elapsed);
void overflow_begin(unsigned int cpu);
void overflow_interrupt_in(unsigned int cpu, uint64_t branches);
void overflow_pass_time(unsigned int cpu, uint64_t elapsed);

/* counter.c */
void counter_set_up(unsigned int cpu, unsigned int index, struct counter_setup setup);
uint64_t counter_read(unsigned int cpu, unsigned int index);
void counter_write(unsigned int cpu, unsigned int index, uint64_t value);
bool counter_has_wrapped(unsigned int cpu, unsigned int index);
void counter_forget_wrap(unsigned int cpu, unsigned int index);

/* chance.c */
uint64_t draw_between(unsigned int cpu, uint64_t least, uint64_t most);
bool one_in(unsigned int cpu, uint32_t odds);
uint64_t chance_strike(unsigned int cpu);

/* Each architecture's own. */
bool arch_is_rep(const struct qemu_plugin_insn *insn);
bool arch_is_jump(const struct qemu_plugin_insn *insn);
bool arch_is_counted_branch(const struct qemu_plugin_insn *insn);
bool arch_is_idle(const struct qemu_plugin_insn *insn);
void arch_watch_user(struct qemu_plugin_tb *tb);
void arch_watch_kernel(struct qemu_plugin_tb *tb);
void arch_serve_registers(struct qemu_plugin_tb *tb);
void arch_return_to_user(unsigned int cpu);
void arch_interrupt(unsigned int cpu);

#pragma GCC visibility pop

static inline uint64_t source_of(const struct vpmu_cpu *pmu, const struct vpmu_counter *counter)
{
	return pmu->count[counter->event] + pmu->count[counter->kernel_event];
}

static inline unsigned int time_of(unsigned int instructions, bool has_branch)
{
	return has_branch && instructions < INSTRUCTIONS_PER_BRANCH ? INSTRUCTIONS_PER_BRANCH :
								      instructions;
}

#endif
