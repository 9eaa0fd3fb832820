/* SPDX-License-Identifier: GPL-2.0 */
/* The program's own breakpoint never completes: its handler finds the pc on it. */
#include "case.inc"

	words traps, 0
	begin_on_kernel_stack
	handle SIGTRAP, handler
	brk 0
	brk 1000
	nop
	brk 0
	ldr x0, traps
	expect 3, x0
	finish

handler:
	skip_instruction
	increment traps
	ret
