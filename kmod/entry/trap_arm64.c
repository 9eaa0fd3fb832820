// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 has no notifier for debug traps or undefined instructions, and exports no step hook. These
 * three kprobes are the module's only ones. It does not load without them.
 */

#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>

#include "entry/entry.h"
#include "thread/step.h"

/* In front of arm64_force_sig_fault(signo, code, ...), which returns nothing. */
static int on_signal(struct kprobe *probe, struct pt_regs *regs)
{
	struct ibudget_thread *t;
	bool ours;

	if ((int)regs->regs[0] != SIGTRAP)
		return 0;
	rcu_read_lock();
	t = ibudget_thread_find(current);
	ours = t && (int)regs->regs[1] == TRAP_TRACE &&
	       ibudget_thread_step_trapped(t, current_pt_regs());
	if (t && !ours)
		ibudget_signal_before_forced_trap(&t->masks);
	rcu_read_unlock();
	if (ours)
		instruction_pointer_set(regs, procedure_link_pointer(regs));
	return ours;
}

/* In front of arm64_notify_die(text, regs, signo, ...), whose call of the above is inlined. */
static int on_undefined(struct kprobe *probe, struct pt_regs *regs)
{
	struct ibudget_thread *t;
	bool ours;

	if ((int)regs->regs[2] != SIGILL || regs->regs[1] != (unsigned long)current_pt_regs())
		return 0;
	rcu_read_lock();
	t = ibudget_thread_find(current);
	ours = t && ibudget_thread_undefined(t, current_pt_regs());
	rcu_read_unlock();
	if (ours)
		instruction_pointer_set(regs, procedure_link_pointer(regs));
	return ours;
}

/* The kernel has dealt with an instruction itself, and makes its step look complete. */
static int on_fast_forward(struct kprobe *probe, struct pt_regs *regs)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t)
		ibudget_step_emulated(&t->step);
	rcu_read_unlock();
	return 0;
}

static struct kprobe signal_probe = {
	.symbol_name = "arm64_force_sig_fault",
	.pre_handler = on_signal,
	.flags = KPROBE_FLAG_DISABLED,
};

static struct kprobe undefined_probe = {
	.symbol_name = "arm64_notify_die",
	.pre_handler = on_undefined,
	.flags = KPROBE_FLAG_DISABLED,
};

static struct kprobe fast_forward_probe = {
	.symbol_name = "user_fastforward_single_step",
	.pre_handler = on_fast_forward,
	.flags = KPROBE_FLAG_DISABLED,
};

static struct kprobe *probes[] = { &signal_probe, &undefined_probe, &fast_forward_probe };

int __init ibudget_traps_init(void)
{
	int error = register_kprobes(probes, ARRAY_SIZE(probes));

	if (error)
		pr_err("cannot probe %s, %s and %s (error %d): the kernel needs CONFIG_KPROBES, and no lockdown\n",
		       signal_probe.symbol_name, undefined_probe.symbol_name,
		       fast_forward_probe.symbol_name, error);
	return error;
}

void ibudget_traps_exit(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
}

int ibudget_traps_attach(void)
{
	int error = enable_kprobe(&signal_probe)	    ?:
			    enable_kprobe(&undefined_probe) ?:
							      enable_kprobe(&fast_forward_probe);

	if (error)
		ibudget_traps_detach();
	return error;
}

void ibudget_traps_detach(void)
{
	disable_kprobe(&signal_probe);
	disable_kprobe(&undefined_probe);
	disable_kprobe(&fast_forward_probe);
}
