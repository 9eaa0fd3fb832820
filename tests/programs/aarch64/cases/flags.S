/* SPDX-License-Identifier: GPL-2.0 */
/* The condition flags last through steps, calls and handlers. No frame shows the step bit. */
#include "case.inc"

#define STEP_BIT 21

/* Loads only that byte, since others depend on the CPU. */
.macro no_step_bit
	ldrb w9, [x2, SAVED_PSTATE + STEP_BIT / 8]
	tst w9, 1 << (STEP_BIT % 8)
	b.ne fail
.endm

	begin_on_kernel_stack
	handle SIGUSR1, handler
	handle SIGILL, skip
	mov x19, 0xb0000000
	msr nzcv, x19
	raise SIGUSR1
	udf 2
	mrs x20, nzcv
	expect x19, x20
	finish

handler:
	no_step_bit
	ret
skip:	no_step_bit
	skip_instruction
	ret
