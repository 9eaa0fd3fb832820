/* SPDX-License-Identifier: GPL-2.0 */
/* The word changes between the load and the store. Whether that fails is up to the CPU. */
#include "case.inc"

	pages buffer, 1
	begin
	adr x19, buffer
	mov x20, 7
	str xzr, [x19]
	ldxr x0, [x19]
	str x20, [x19]
	stxr w1, x19, [x19]
	ldr x2, [x19]
	cmp w1, 0
	csel x3, x19, x20, eq
	expect x3, x2
	finish
