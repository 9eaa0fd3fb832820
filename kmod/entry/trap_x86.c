// SPDX-License-Identifier: GPL-2.0
/* x86's debug exception, breakpoint instruction, undefined instructions and NMI. */

#include <linux/kdebug.h>
#include <asm/debugreg.h>
#include <asm/nmi.h>
#include <asm/trapnr.h>

#include "entry/entry.h"
#include "thread/step.h"

static int on_debug(struct ibudget_thread *t, struct pt_regs *regs, unsigned long *dr6)
{
	if (!(*dr6 & DR_STEP) || !ibudget_thread_step_trapped(t, regs))
		return NOTIFY_DONE;

	/* The same trap may carry a debugger's watchpoint or a bus lock, which the kernel handles. */
	*dr6 &= ~DR_STEP;
	current->thread.virtual_dr6 &= ~DR_STEP;
	if ((current->thread.virtual_dr6 & DR_TRAP_BITS) || (*dr6 & DR_BUS_LOCK)) {
		*dr6 &= ~DR_TRAP_BITS;
		return NOTIFY_DONE;
	}
	return NOTIFY_STOP;
}

/* int 4 and int1 complete as they enter the kernel, like int3, but no calibration has run them. */
static bool is_rare_software_interrupt(unsigned long why, const struct die_args *args)
{
	if (why == DIE_DEBUG)
		return !*(unsigned long *)args->err && !current->thread.virtual_dr6;
	return why == DIE_TRAP && args->trapnr == X86_TRAP_OF;
}

static void on_int3(struct ibudget_thread *t, struct pt_regs *regs)
{
	if (READ_ONCE(t->budget.suspended))
		return;
	ibudget_budget_breakpoint(&t->budget, ibudget_step_end(&t->step),
				  READ_ONCE(current->ptrace), regs->ip);
	ibudget_kick(&t->kick);
}

/* The notifier chain holds rcu_read_lock(). */
static int on_die(struct notifier_block *block, unsigned long why, void *data)
{
	struct die_args *args = data;
	struct ibudget_thread *t;

	if ((why != DIE_DEBUG && why != DIE_INT3 && why != DIE_TRAP) || !user_mode(args->regs))
		return NOTIFY_DONE;
	t = ibudget_thread_find(current);
	if (!t)
		return NOTIFY_DONE;
	if (is_rare_software_interrupt(why, args))
		ibudget_counter_doubt_entry(&t->clocks.instructions);
	if (why == DIE_TRAP && args->trapnr == X86_TRAP_UD &&
	    ibudget_thread_undefined(t, args->regs))
		return NOTIFY_STOP;
	if (why == DIE_TRAP)
		return NOTIFY_DONE;
	if (why == DIE_INT3)
		on_int3(t, args->regs);
	else if (on_debug(t, args->regs, (unsigned long *)args->err) == NOTIFY_STOP)
		return NOTIFY_STOP;
	ibudget_signal_before_forced_trap(&t->masks);
	return NOTIFY_DONE;
}

static struct notifier_block die_notifier = {
	.notifier_call = on_die,
	/* Behind hw_breakpoint, which has this priority and is there first, and ahead of uprobes. */
	.priority = INT_MAX,
};

int ibudget_traps_attach(void)
{
	return register_die_notifier(&die_notifier);
}

void ibudget_traps_detach(void)
{
	unregister_die_notifier(&die_notifier);
}

/*
 * The tracepoint for NMIs does not say what was interrupted, and a counter must not be read in one
 * that has cut into perf.
 */
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (user_mode(regs))
		ibudget_irqs_tally();
	return NMI_DONE;
}

int __init ibudget_traps_init(void)
{
	int error = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);

	if (error)
		return error;
	error = ibudget_speclock_init();
	if (error)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return error;
}

void ibudget_traps_exit(void)
{
	ibudget_speclock_exit();
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
