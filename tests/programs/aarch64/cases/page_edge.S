/* SPDX-License-Identifier: GPL-2.0 */
/* Code that runs on into a page that is not mapped in yet, and code that ends at a hole. */
#include "case.inc"

	begin
	adr x0, hole
	sys __NR_munmap, , PAGE
	adr x0, first
	sys __NR_madvise, , 3*PAGE, MADV_DONTNEED
	bl crossing
	finish

	.balign PAGE
first:	.skip PAGE - 4
crossing:
	add x19, x19, 1
	add x19, x19, 1
	adr x0, first
	b call_at_the_edge

	.org first + 2 * PAGE - 4
call_at_the_edge:
	svc 0				/* madvise again, which drops the page that it returns to */
	b last

	.org first + 3 * PAGE - 4
last:	ret
hole:	.skip PAGE
