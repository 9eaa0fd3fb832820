/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs of words and of doublewords, each swapped. */
#include "case.inc"

	pages buffer, 1
	begin
	adr x19, buffer
	mov x0, 1
	mov x1, 2
	stp x0, x1, [x19]
1:	ldxp x2, x3, [x19]
	stxp w4, x3, x2, [x19]
	cbnz w4, 1b
	ldp x0, x1, [x19]
	expect 2, x0
	expect 1, x1
2:	ldaxp w2, w3, [x19]
	stlxp w4, w3, w2, [x19]
	cbnz w4, 2b
	ldp w0, w1, [x19]
	expect 0, w0
	expect 2, w1
	finish
