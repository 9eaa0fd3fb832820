/* SPDX-License-Identifier: GPL-2.0 */
/* 1 + 10,000,000,000 + 3 instructions, in laps of 10. */
#include "case.inc"

	words laps, 1000000000
	begin_on_kernel_stack
	ldr x1, laps
1:
	.rept 8
	add x19, x19, 1
	.endr
	subs x1, x1, 1
	b.ne 1b
	finish
