/* SPDX-License-Identifier: GPL-2.0 */
/* Runs three pieces of code at one address, and unmaps it before anyone could look. */
#include "case.inc"

#define ADDRESS 0x10000000
#define MAP_PRIVATE_FIXED_ANONYMOUS 0x32

.macro run instruction:vararg
	.pushsection .rodata
	.balign 8
1:	\instruction
	ret
	.popsection
	ldr x9, 1b
	str x9, [x19]
	publish x19
	blr x19
.endm

	begin
	mov x19, ADDRESS
	sys __NR_mmap, x19, PAGE, PROT_READ|PROT_WRITE|PROT_EXEC, MAP_PRIVATE_FIXED_ANONYMOUS, -1, 0
	run add x0, x1, x2
	run eor x0, x1, x2
	run udiv x0, x1, x2
	sys __NR_munmap, x19, PAGE
	finish
