/* SPDX-License-Identifier: GPL-2.0 */
/* Each size of exclusive, plain and ordered. A store changes its own bytes and no others. */
#include "case.inc"

.macro add_one load, store, value
1:	\load \value, [x19]
	add \value, \value, 1
	\store w1, \value, [x19]
	cbnz w1, 1b
	ldp x2, x3, [x19]
.endm

	pages buffer, 1
	begin
	adr x19, buffer
	mov x0, -1
	stp x0, x0, [x19]
	add_one ldxrb, stxrb, w0
	expect -0x100, x2
	str x3, [x19]
	add_one ldaxrh, stlxrh, w0
	expect -0x10000, x2
	str x3, [x19]
	add_one ldxr, stlxr, w0
	lsl x4, x3, 32
	expect x4, x2
	str x3, [x19]
	add_one ldaxr, stxr, x0
	expect 0, x2
	expect -1, x3
	finish
