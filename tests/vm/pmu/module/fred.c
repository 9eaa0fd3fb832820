// SPDX-License-Identifier: GPL-2.0
/* Marks the frames of system calls and of exec as FRED does. The plugin acts on the mark. */
#include "vpmu.h"

#include <linux/binfmts.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <linux/unistd.h>

static void mark(struct pt_regs *regs)
{
	u64 *word = (void *)regs + offsetof(struct pt_regs, ss);

	*word |= VPMU_SOFTWARE_EVENT;
}

/* Linux takes the mark off in sigreturn, or a program that steps itself would never get on. */
static void on_call(void *data, struct pt_regs *regs, long number)
{
	if (number != __NR_rt_sigreturn)
		mark(regs);
}

static void on_exec(void *data, struct task_struct *task, pid_t pid, struct linux_binprm *binary)
{
	mark(task_pt_regs(task));
}

static void hook(struct tracepoint *tracepoint, void *result)
{
	int *error = result;

	if (!*error && !strcmp(tracepoint->name, "sys_enter"))
		*error = tracepoint_probe_register(tracepoint, on_call, NULL);
	if (!*error && !strcmp(tracepoint->name, "sched_process_exec"))
		*error = tracepoint_probe_register(tracepoint, on_exec, NULL);
}

int vpmu_mark_software_events(void)
{
	int error = 0;

	if (!vpmu_knobs.fred)
		return 0;
	/* Older kernels take the whole word for the selector. */
	if (sizeof_field(struct pt_regs, ss) != sizeof(u16))
		return -EOPNOTSUPP;
	for_each_kernel_tracepoint(hook, &error);
	return error;
}
