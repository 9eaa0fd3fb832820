/* SPDX-License-Identifier: GPL-2.0 */
/* Dies at a store-exclusive to a page that it may only read. */
#include "case.inc"

	begin
	adr x19, constant
1:	ldxr x0, [x19]
store:	stxr w1, x0, [x19]
	cbnz w1, 1b
	finish

	.section .rodata
	.balign 8
constant:
	.quad 7
