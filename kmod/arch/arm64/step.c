// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping with the kernel's own flag. It is ours only from the start of a step until the thread
 * next enters the kernel, so signal frames, children and debuggers never see it. The CPU clears
 * PSTATE.SS as the instruction completes, which tells how far the thread got even if an interrupt
 * and its signal come ahead of the trap.
 */

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/debug-monitors.h>
#include <asm/insn.h>

#include "arch/arch.h"
#include "base/usercode.h"

#define UPROBE_INSN (AARCH64_BREAK_MON | UPROBES_BRK_IMM << 5)
#define UNDEFINED_INSN 0

static bool read_insn(unsigned long pc, void *code, bool may_sleep)
{
	if (may_sleep)
		return ibudget_usercode_read(pc, code, AARCH64_INSN_SIZE);
	return !copy_from_user_nofault(code, (void __user *)pc, AARCH64_INSN_SIZE);
}

bool ibudget_arch_copy_code(struct ibudget_record *record, bool may_sleep)
{
	record->code_size = read_insn(record->pc, record->code, may_sleep) ? AARCH64_INSN_SIZE : 0;
	return record->code_size || may_sleep;
}

static __always_inline bool fetch(struct ibudget_step *step, struct pt_regs *regs, bool may_sleep)
{
	__le32 word;
	bool is_read;

	step->pc = ibudget_arch_next_pc(regs);
	step->restart = ibudget_arch_restart_is_pending(regs);
	is_read = read_insn(step->pc, &word, may_sleep);
	step->insn = is_read ? le32_to_cpu(word) : UNDEFINED_INSN;
	return is_read;
}

/*
 * A uprobe steps with the same flag and takes the trap for itself, or simulates its instruction
 * unseen. And once a thread has hit one, the kernel warns at each step that is not a uprobe's.
 */
static bool meets_uprobes(const struct ibudget_step *step)
{
	return (IS_ENABLED(CONFIG_UPROBES) && step->insn == UPROBE_INSN) ||
	       ibudget_has_hit_uprobe(current);
}

static enum ibudget_step_means choose_means(const struct ibudget_step *step)
{
	if (meets_uprobes(step))
		return IBUDGET_STEP_BLIND;
	if (test_thread_flag(TIF_SINGLESTEP))
		return IBUDGET_STEP_FOREIGN_FLAG;
	/* A call that seccomp denies would show our flag to the tracer, as a stop at its exit. */
	if (READ_ONCE(current->ptrace) && aarch64_insn_is_svc(step->insn))
		return IBUDGET_STEP_SYSCALL;
	return IBUDGET_STEP_OUR_FLAG;
}

static void activate(struct ibudget_step *step, struct pt_regs *regs, enum ibudget_step_means means)
{
	step->means = means;
	step->emulated = false;
	if (means == IBUDGET_STEP_OUR_FLAG) {
		set_thread_flag(TIF_SINGLESTEP);
		regs->pstate |= DBG_SPSR_SS;
	}
	step->trap_was_due = !(regs->pstate & DBG_SPSR_SS);
}

static bool is_starved(const struct ibudget_step *step)
{
	return step->exclusive.refusals >= IBUDGET_MAX_REFUSALS &&
	       step->exclusive.refused_load == step->pc;
}

/*
 * In front of a load-exclusive, while other threads run. If the module would have to fail its store,
 * leave the attempt to the CPU. Returns the means, or none if a loss is to be reported first.
 */
static enum ibudget_step_means choose_attempt(struct ibudget_step *step,
					      struct ibudget_breakpoints *bps,
					      const struct ibudget_budget *b)
{
	struct ibudget_attempt *attempt = &step->attempt;
	bool starved = is_starved(step);

	if (ibudget_attempt_is_countable(attempt, b) &&
	    (starved || ibudget_attempt_fits(attempt, b)) &&
	    ibudget_breakpoints_place(bps, &attempt->exits))
		return IBUDGET_STEP_ATTEMPT;
	if (!starved)
		return IBUDGET_STEP_OUR_FLAG;
	/* The thread may never come to the breakpoint, so the report cannot wait for that. */
	step->loss_is_known = !step->loss_is_known;
	if (step->loss_is_known)
		return IBUDGET_STEP_INACTIVE;
	if (!attempt->straight || !ibudget_breakpoints_place(bps, &attempt->exits))
		ibudget_breakpoints_set(bps, step->exclusive.refused_store + AARCH64_INSN_SIZE);
	return IBUDGET_STEP_BLIND;
}

/*
 * Finding the other writers walks the threads, so it waits for a sequence that may need them. If one
 * that seemed not to does access memory, it is as if its load had come just before that access.
 */
static bool needs_writers(const struct ibudget_step *step)
{
	if (ibudget_exclusive_is_load(step->insn))
		return !step->attempt.straight || step->attempt.accesses;
	return step->exclusive.size && step->exclusive.writers.kind == IBUDGET_WRITERS_UNKNOWN &&
	       !ibudget_exclusive_is_store(step->insn) && ibudget_exclusive_is_access(step->insn);
}

struct ibudget_stride ibudget_step_begin(struct ibudget_step *step, struct ibudget_breakpoints *bps,
					 const struct ibudget_budget *b)
{
	struct ibudget_exclusive *ex = &step->exclusive;
	struct pt_regs *regs = current_pt_regs();
	enum ibudget_progress progress;
	enum ibudget_step_means means;

	fetch(step, regs, true);
	means = choose_means(step);
	/* A thread that no loss can bring to a stop has to go on. */
	if (means == IBUDGET_STEP_BLIND && ibudget_budget_is_measured(b) &&
	    b->state != IBUDGET_HELD && !b->restart_code)
		return ibudget_stride(IBUDGET_UNKNOWN);
	if (means == IBUDGET_STEP_OUR_FLAG && ibudget_exclusive_is_store(step->insn)) {
		progress = ibudget_exclusive_store(ex, &step->member, regs, step->insn);
		if (progress != IBUDGET_NOT_YET)
			return ibudget_stride(progress);
	}
	if (ibudget_exclusive_is_load(step->insn)) {
		ibudget_exclusive_before_load(ex, regs, step->insn);
		ibudget_attempt_survey(&step->attempt, step->pc);
	}
	if (needs_writers(step))
		ex->writers = ibudget_company_find(&step->member, untagged_addr(ex->address));
	if (means == IBUDGET_STEP_BLIND) {
		ibudget_breakpoints_set(bps, step->pc + AARCH64_INSN_SIZE);
	} else if (means == IBUDGET_STEP_OUR_FLAG && ibudget_exclusive_is_load(step->insn) &&
		   ex->writers.kind == IBUDGET_WRITERS_RUNNING && b->state != IBUDGET_HELD) {
		means = choose_attempt(step, bps, b);
		if (means == IBUDGET_STEP_INACTIVE)
			return ibudget_stride(IBUDGET_UNKNOWN);
	}
	if (means != IBUDGET_STEP_ATTEMPT && means != IBUDGET_STEP_BLIND)
		ibudget_breakpoints_clear(bps);
	activate(step, regs, means);
	return ibudget_stride(IBUDGET_NOT_YET);
}

static enum ibudget_progress progress_of_call(struct ibudget_step *step, struct pt_regs *regs)
{
	if (regs->pc == step->pc || (step->restart && ibudget_arch_restart_is_pending(regs)))
		return IBUDGET_NOT_YET;
	return regs->pc == step->pc + AARCH64_INSN_SIZE ? IBUDGET_IN_SYSCALL : IBUDGET_UNKNOWN;
}

static enum ibudget_progress progress_of(struct ibudget_step *step, struct pt_regs *regs)
{
	if (step->means == IBUDGET_STEP_SYSCALL)
		return progress_of_call(step, regs);
	/* The kernel has taken the trap for its own step, and let the thread run on. */
	if (!test_thread_flag(TIF_SINGLESTEP))
		return IBUDGET_UNKNOWN;
	/* What the kernel has carried out is no user instruction, to a counter or to us. */
	if ((regs->pstate & DBG_SPSR_SS) || step->emulated ||
	    (step->trap_was_due && ibudget_arch_next_pc(regs) == step->pc))
		return IBUDGET_NOT_YET;
	return in_syscall(regs) ? IBUDGET_IN_SYSCALL : IBUDGET_RETIRED;
}

/* An attempt that ends short of its store has not had its chance, but may never come to that again. */
static void note_chance(struct ibudget_step *step, unsigned long end)
{
	struct ibudget_exclusive *ex = &step->exclusive;

	step->loss_is_known = false;
	/* The next wait varies, so that of several sequences in one loop each has its turn. */
	if (end == ex->refused_store + AARCH64_INSN_SIZE ||
	    (is_starved(step) && ++ex->refusals >= 2 * IBUDGET_MAX_REFUSALS))
		ex->refusals = ++ex->chances % (IBUDGET_MAX_REFUSALS - 1);
}

static struct ibudget_stride end_attempt(struct ibudget_step *step, unsigned long pc)
{
	struct ibudget_stride stride = ibudget_stride(IBUDGET_UNKNOWN);

	if (step->means == IBUDGET_STEP_ATTEMPT)
		stride = ibudget_attempt_end(&step->attempt, pc);
	if (stride.progress != IBUDGET_NOT_YET)
		note_chance(step, pc);
	ibudget_exclusive_close(&step->exclusive);
	step->means = IBUDGET_STEP_INACTIVE;
	return stride;
}

/* An instruction that has retired is not undefined, so it could not be read before it ran. */
static bool read_belatedly(struct ibudget_step *step)
{
	__le32 word;

	if (!read_insn(step->pc, &word, false))
		return false;
	step->insn = le32_to_cpu(word);
	return true;
}

static __always_inline struct ibudget_stride end_step(struct ibudget_step *step)
{
	struct pt_regs *regs = current_pt_regs();
	enum ibudget_progress progress;

	if (step->means == IBUDGET_STEP_INACTIVE)
		return ibudget_stride(IBUDGET_NOT_YET);
	if (step->means == IBUDGET_STEP_ATTEMPT || step->means == IBUDGET_STEP_BLIND)
		return end_attempt(step, regs->pc);
	progress = progress_of(step, regs);
	if (step->means == IBUDGET_STEP_OUR_FLAG) {
		clear_thread_flag(TIF_SINGLESTEP);
		regs->pstate &= ~DBG_SPSR_SS;
	}
	step->means = IBUDGET_STEP_INACTIVE;
	if (progress == IBUDGET_RETIRED && step->insn == UNDEFINED_INSN && !read_belatedly(step))
		progress = IBUDGET_UNKNOWN;
	if (progress == IBUDGET_RETIRED || progress == IBUDGET_IN_SYSCALL)
		ibudget_exclusive_after(&step->exclusive, regs, step->insn);
	if (progress == IBUDGET_RETIRED && ibudget_is_branch(step->insn))
		return ibudget_branch_stride(regs->pc);
	return ibudget_stride(progress);
}

struct ibudget_stride ibudget_step_end(struct ibudget_step *step)
{
	return end_step(step);
}

/* PSTATE.SS tells how far the thread gets, wherever it goes on. An attempt goes by the pc. */
struct ibudget_stride ibudget_step_divert(struct ibudget_step *step, unsigned long from,
					  unsigned long to, struct ibudget_record *staged)
{
	struct ibudget_stride stride = ibudget_stride(IBUDGET_NOT_YET);
	struct pt_regs *regs = current_pt_regs();

	if (step->means == IBUDGET_STEP_ATTEMPT) {
		stride = end_attempt(step, from);
		activate(step, regs, IBUDGET_STEP_OUR_FLAG);
	}
	if (ibudget_step_is_active(step) && (regs->pstate & DBG_SPSR_SS)) {
		step->pc = to;
		step->insn = UNDEFINED_INSN;
	}
	return stride;
}

void ibudget_step_tidy(struct ibudget_step *step)
{
}

struct ibudget_stride ibudget_step_trapped(struct ibudget_step *step)
{
	struct ibudget_stride stride = end_step(step);

	stride.trapped = true;
	return stride;
}

struct ibudget_stride ibudget_step_continue(struct ibudget_step *step,
					    const struct ibudget_breakpoints *bps,
					    enum ibudget_progress last,
					    const struct ibudget_record *staged)
{
	struct pt_regs *regs = current_pt_regs();
	enum ibudget_step_means means;

	if (last != IBUDGET_RETIRED || !fetch(step, regs, false))
		return ibudget_stride(IBUDGET_UNKNOWN);
	means = choose_means(step);
	if (means == IBUDGET_STEP_BLIND || ibudget_is_exclusive(step->insn) ||
	    (step->exclusive.size && needs_writers(step)))
		return ibudget_stride(IBUDGET_UNKNOWN);
	activate(step, regs, means);
	return ibudget_stride(IBUDGET_NOT_YET);
}

/*
 * Behind a system call, a debugger's step traps once more with no instruction run, and QEMU's
 * counter counts that. The counter saves nothing there, since each instruction traps anyway.
 */
bool ibudget_step_let_run(struct ibudget_step *step, const struct ibudget_budget *b,
			  bool on_breakpoint)
{
	if (b->engine == IBUDGET_ENGINE_PMU && ibudget_arch_debugger_is_stepping())
		return false;
	return !ibudget_exclusive_is_open(&step->exclusive, current_pt_regs()) && !on_breakpoint;
}

/* A breakpoint has to be turned off for its instruction, and only a plan can do that. */
bool ibudget_arch_can_pass(struct pt_regs *regs)
{
	return false;
}

bool ibudget_arch_is_behind_hit(struct pt_regs *regs)
{
	return false;
}

bool ibudget_arch_guard(struct ibudget_breakpoints *bps)
{
	return ibudget_breakpoints_set(bps, ibudget_arch_next_pc(current_pt_regs()));
}

/* No instruction hides the breakpoint behind it. */
bool ibudget_arch_watch(struct ibudget_breakpoints *bps, const struct ibudget_sites *sites)
{
	return ibudget_breakpoints_place(bps, sites);
}
