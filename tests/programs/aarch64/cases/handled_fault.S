/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction that its handler skips never counts; one that it repairs counts once. */
#include "case.inc"

#define ERESTARTSYS 512

	words readable, 1
	begin_on_kernel_stack
	handle SIGSEGV, repair
	handle SIGILL, skip
	mov x19, 0
	ldr x1, [x19]
	mov x0, -ERESTARTSYS		/* rt_sigreturn gives this back, and is not restarted */
	udf 2
	udf 3
	finish

repair:	adr x9, readable
	str x9, [x2, SAVED_X(19)]
	ret
skip:	skip_instruction
	ret
