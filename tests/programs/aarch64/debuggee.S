/* SPDX-License-Identifier: GPL-2.0 */
/* A loop for a tracer to put breakpoints and a watchpoint in. */
#include "case.inc"

	words watched, 0
	begin
	adr x9, watched
	str x9, [x9]
after_write:
	mov x19, 4
1:	nop
break_here:
	add x20, x20, 3
	mov x8, __NR_sched_yield
break_at_call:
	svc 0
	subs x19, x19, 1
	b.ne 1b
	finish
