/* SPDX-License-Identifier: GPL-2.0 */
/* 1 + 10,000,000,000 + 3 instructions, in laps of 10. */
#include "case.inc"

	begin_on_kernel_stack
	mov $1000000000, %ecx
1:
	.rept 8
	add $1, %rbx
	.endr
	dec %ecx
	jnz 1b
	finish
