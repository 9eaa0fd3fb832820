/* SPDX-License-Identifier: GPL-2.0 */
/* Runs three pieces of code at one address, and unmaps it before anyone could look. */
#include "case.inc"

#define ADDRESS 0x10000000
#define MAP_PRIVATE_FIXED_ANONYMOUS 0x32

.macro run code
	movl $\code, (%rbx)
	call *%rbx
.endm

	begin
	mov $ADDRESS, %ebx
	sys __NR_mmap, %rbx, $PAGE, $PROT_READ|PROT_WRITE|PROT_EXEC, $MAP_PRIVATE_FIXED_ANONYMOUS, $-1, $0
	run 0xc3c0ff			/* inc %eax; ret */
	run 0xc3c8ff			/* dec %eax; ret */
	run 0xc35850			/* push %rax; pop %rax; ret */
	sys __NR_munmap, %rbx, $PAGE
	finish
