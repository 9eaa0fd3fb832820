/* SPDX-License-Identifier: GPL-2.0 */
/* A call that ends in EINTR. The mask that it set must last until the handler is entered. */
#include "case.inc"

#define EINTR 4

	words empty_set, 0
	begin_on_kernel_stack
	handle SIGUSR1, handler
	mask SIG_BLOCK, 1<<(SIGUSR1-1)
	raise SIGUSR1
	adr x0, empty_set
	sys __NR_rt_sigsuspend, , 8
	expect -EINTR, x0
	finish

handler:
	ret
