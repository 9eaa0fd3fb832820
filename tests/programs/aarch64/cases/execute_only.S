/* SPDX-License-Identifier: GPL-2.0 */
/* Code that cannot be read as data, where the CPU has enhanced PAN. */
#include "case.inc"

	begin
	adr x0, hidden
	sys __NR_mprotect, , PAGE, PROT_EXEC
	b hidden

	.balign PAGE
hidden:	add x19, x19, 1
	yield
	sys __NR_sched_yield
	finish
