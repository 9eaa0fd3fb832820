// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "arch/arch.h"

/* It begins at the thread pointer, and thread-local variables end there. */
#define PTHREAD_SIZE 0x900

const char *const arch_register_names[] = {
	"r15", "r14",	  "r13",     "r12", "rbp", "rbx",      "r11", "r10", "r9",     "r8",
	"rax", "rcx",	  "rdx",     "rsi", "rdi", "orig_rax", "rip", "cs",  "eflags", "rsp",
	"ss",  "fs_base", "gs_base", "ds",  "es",  "fs",       "gs",  NULL,
};

const unsigned char arch_general_registers[] = {
	RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15,
};
const size_t arch_nr_general_registers = ARRAY_SIZE(arch_general_registers);

uint64_t arch_return_address(const struct thread *thread)
{
	uint64_t address;

	return memory_read(&thread->memory, thread->event.sp, &address, sizeof(address)) ? address :
											   0;
}

uint64_t arch_return_value(const struct thread *thread)
{
	return thread->event.regs[RAX];
}

void arch_return_to_caller(struct thread *thread)
{
	struct ibudget_event *event = &thread->event;

	event->pc = arch_return_address(thread);
	event->sp += sizeof(event->pc);
	event->regs[RSP] = event->sp;
}

uint64_t arch_strip_signature(uint64_t word)
{
	return word;
}

bool arch_is_in_pthread(const struct thread *thread, uint64_t address)
{
	return address - thread->event.regs[FS_BASE] < PTHREAD_SIZE;
}

bool arch_is_marker(const char *symbol __always_unused)
{
	return false;
}
