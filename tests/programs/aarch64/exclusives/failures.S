/* SPDX-License-Identifier: GPL-2.0 */
/* Sequences that are given up, and stores that have to fail. */
#include "case.inc"

	pages buffer, 1
	begin
	adr x19, buffer
	mov x20, 7
	mov x21, 9
	str x20, [x19]

	stxr w1, x21, [x19]		/* with no load */
	expect 1, w1

	ldaxr x0, [x19]			/* a compare-and-swap whose compare fails */
	cmp x0, x21
	b.ne 1f
	stlxr w1, x21, [x19]
	b fail
1:	clrex
	stxr w1, x21, [x19]
	expect 1, w1

	ldxr x0, [x19]			/* one that is left open, and then one that succeeds */
2:	ldxr x0, [x19]
	stxr w1, x20, [x19]
	cbnz w1, 2b
	stxr w1, x21, [x19]		/* a load serves one store */
	expect 1, w1
	ldr x0, [x19]
	expect 7, x0
	finish
