/* SPDX-License-Identifier: GPL-2.0 */
/* The stop comes before delivery, and entering a handler is not an instruction. */
#include "case.inc"

#define BOTH (1<<(SIGUSR1-1)|1<<(SIGUSR2-1))

	words calls, 0
	begin_on_kernel_stack
	handle SIGUSR1, handler
	handle SIGUSR2, handler
	raise SIGUSR1
	mask SIG_BLOCK, BOTH
	raise SIGUSR1
	raise SIGUSR2
	mask SIG_UNBLOCK, BOTH		/* two frames, with no instruction between them */
	ldr x0, calls
	expect 3, x0
	finish

handler:
	increment calls
	ret
