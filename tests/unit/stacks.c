// SPDX-License-Identifier: GPL-2.0
/* stacks PROGRAM ARGUMENT...: as JSON, the stack of the first of its threads to get SIGABRT. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "symbols/stack.h"

static void ignore(const char *domain __always_unused, GLogLevelFlags level __always_unused,
		   const char *text __always_unused, void *data __always_unused)
{
}

static pid_t await_abort(pid_t tid)
{
	int status;

	do {
		ptrace(PTRACE_CONT, tid, NULL, NULL);
		tid = waitpid(-1, &status, __WALL);
	} while (tid > 0 && !(WIFSTOPPED(status) && WSTOPSIG(status) == SIGABRT));
	return tid;
}

static void read_registers(struct ibudget_event *event)
{
	ptrace(PTRACE_GETREGSET, event->tid, NT_PRSTATUS,
	       &(struct iovec){ event->regs, sizeof(event->regs) });
	for (size_t i = 0; arch_register_names[i]; i++) {
		if (!strcmp(arch_register_names[i], "rip") || !strcmp(arch_register_names[i], "pc"))
			event->pc = event->regs[i];
	}
}

int main(int argc __always_unused, char **argv)
{
	struct thread thread = { .event.pid = fork() };

	if (!thread.event.pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execvp(argv[1], argv + 1));
	}
	waitpid(thread.event.pid, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, thread.event.pid, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
	g_log_set_default_handler(ignore, NULL);
	thread.event.tid = thread.event.own_tid = thread.memory.tid = await_abort(thread.event.pid);
	if (thread.event.tid < 0)
		return EXIT_FAILURE;
	read_registers(&thread.event);
	return json_dumpf(stack_as_json(stack_of(symbols_open(&thread.memory), &thread)), stdout,
			  0);
}
