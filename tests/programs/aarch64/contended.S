/* SPDX-License-Identifier: GPL-2.0 */
/* Exclusives add to a word while a child adds to it too. Fails if an addition is lost. */
#include "case.inc"

#define LAPS 1000

	words total, 0
	words added_by_child, 0
	words is_over, 0
	words pause, 0, 1000000
	begin
	adr x20, total
	sys __NR_clone, CLONE_VM, 0
	cbz x0, child
1:	ldar x0, [x20]
	cbz x0, 1b
	mov x19, LAPS
2:	ldxr x0, [x20]
	add x0, x0, 1
	stxr w1, x0, [x20]
	cbnz w1, 2b
	subs x19, x19, 1
	b.ne 2b
	increment is_over
	sys __NR_wait4, -1, 0, WAIT_ALL, 0
	ldr x0, total
	ldr x1, added_by_child
	sub x0, x0, x1
	expect LAPS, x0
	finish

/* With no pause, a stepped sequence would never find the word unchanged. */
child:	increment total
	increment added_by_child
	adr x0, pause
	sys __NR_nanosleep, , 0
	ldr x0, is_over
	cbz x0, child
	finish
