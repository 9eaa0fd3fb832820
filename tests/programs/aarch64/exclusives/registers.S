/* SPDX-License-Identifier: GPL-2.0 */
/* Register 31 is sp as a base and zero as data, and a load may overwrite its own base. */
#include "case.inc"

	begin
	mov x0, 7
	str x0, [sp, -16]!
1:	ldxr xzr, [sp]
	stxr w1, xzr, [sp]
	cbnz w1, 1b
	ldr x2, [sp]
	expect 0, x2
	mov x19, sp
2:	mov x3, x19
	ldxr x3, [x3]
	mov x30, -1			/* the status is a word, so the upper half is cleared */
	stxr w30, x0, [x19]
	cbnz x30, 2b
	ldr x2, [sp]
	expect 7, x2
	finish
