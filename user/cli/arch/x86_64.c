// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <sys/reg.h>

#include "../arch.h"
#include "../process.h"

const char *const arch_register_names[] = {
	"r15", "r14",	  "r13",     "r12", "rbp", "rbx",      "r11", "r10", "r9",     "r8",
	"rax", "rcx",	  "rdx",     "rsi", "rdi", "orig_rax", "rip", "cs",  "eflags", "rsp",
	"ss",  "fs_base", "gs_base", "ds",  "es",  "fs",       "gs",  NULL,
};

uint64_t arch_return_address(const struct ibudget_event *event)
{
	uint64_t address;

	return process_read(event->tid, event->sp, &address, sizeof(address)) ? address : 0;
}

uint64_t arch_return_value(const struct ibudget_event *event)
{
	return event->regs[RAX];
}

bool arch_is_marker(const char *symbol)
{
	(void)symbol;
	return false;
}
