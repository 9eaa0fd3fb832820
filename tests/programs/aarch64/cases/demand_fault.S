/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction that faults counts once. */
#include "case.inc"

	pages buffer, 4
	begin
	adr x19, buffer
	ldr x0, [x19]
	str x0, [x19], 8		/* copy on write, and only then the write-back */
	adr x20, buffer + 2 * PAGE - 8
	stp x19, x20, [x20]		/* two faults in one instruction */
	bl distant
	adr x0, distant
	sys __NR_madvise, , PAGE, MADV_DONTNEED
	bl distant
	finish

	.balign PAGE
distant:
	add x21, x21, 1
	ret
