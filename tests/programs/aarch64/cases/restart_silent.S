/* SPDX-License-Identifier: GPL-2.0 */
/* A call that the kernel restarts with no handler in between is one instruction. */
#include "case.inc"

	words empty_set, 0
	words timeout, 0, 1000
	begin
	mask SIG_BLOCK, 1<<(SIGURG-1)
	raise SIGURG
	adr x2, timeout
	adr x3, empty_set
	sys __NR_ppoll, 0, 0, , , 8	/* lets the ignored signal in */
	expect 0, x0
	finish
