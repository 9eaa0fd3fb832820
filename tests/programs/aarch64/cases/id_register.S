/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel emulates reads of ID registers. They do not retire, so they count nothing, and there
 * is a stop in front of each run of them but none behind it.
 *
 * PATH: _start:behind_first second:behind_second checked:behind_third returned:end
 */
#include "case.inc"

	begin
	.rept 4			/* room for an overflow to come late */
	nop
	.endr
	mrs x0, midr_el1
behind_first:
	nop
second:	mrs x1, id_aa64isar0_el1
behind_second:
	.rept 100
	mrs x2, id_aa64pfr0_el1
	.endr
	cbz x1, fail
checked:
	mrs x3, tpidr_el0		/* not emulated */
	mov x8, __NR_sched_yield
	mrs x4, midr_el1
behind_third:
	svc 0
returned:
	finish
end:
