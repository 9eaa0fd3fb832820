/* SPDX-License-Identifier: GPL-2.0 */
/* An endless loop with a system call, a page fault, an atomic and a yield in every lap. */
#include "case.inc"

	pages buffer, 1
	begin
	adr x20, buffer
lap:	sys __NR_madvise, x20, PAGE, MADV_DONTNEED
	stadd x1, [x20]
	yield
	mov x3, 180
1:
	.rept 15
	add x19, x19, 1
	.endr
	subs x3, x3, 1
	b.ne 1b
	b lap
