/* SPDX-License-Identifier: GPL-2.0 */
/* An LSE atomic is one instruction, also when it has to fault its page in. */
#include "case.inc"

	pages buffer, 1
	begin
	adr x19, buffer
	mov x0, 5
	ldaddal x0, x1, [x19]
	swpb w1, w2, [x19]
	cas x2, x0, [x19]		/* finds 0, not 5 */
	cas x2, x0, [x19]
	mov x2, 5
	mov x3, 0
	caspal x2, x3, x0, x1, [x19]
	dmb ish
	ldar x4, [x19]
	expect 5, x4
	finish
