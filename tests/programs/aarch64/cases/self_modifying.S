/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction is must be decided just before it runs. */
#include "case.inc"

.macro replace place, model
	ldr w0, \model
	adr x1, \place
	str w0, [x1]
	publish x1
.endm

	begin
	adr x0, code
	sys __NR_mprotect, , PAGE, PROT_READ|PROT_WRITE|PROT_EXEC
	b code

	.balign PAGE
code:	replace 1f, a_call
	mov x8, __NR_sched_yield
1:	nop
	expect 0, x0
	replace 2f, an_addition
2:	brk 0
	expect 1, x19
	ldr w0, a_call
	adr x1, 3f
3:	str w0, [x1]			/* looks like a call, but only afterwards */
	finish

a_call:	svc 0
an_addition:
	add x19, x19, 1
