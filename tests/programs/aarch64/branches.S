/* SPDX-License-Identifier: GPL-2.0 */
/* Each kind of branch, in the irregular order of Collatz's steps from 27, and then a long loop. */
#include "case.inc"

	begin
	mov x19, #27
next:
	bl step
	sub x20, x19, #1
	cbz x20, done
	b next
step:
	tbnz x19, #0, odd
	lsr x19, x19, #1
	ret
odd:
	add x19, x19, x19, lsl #1
	add x19, x19, #1
	ret
done:
	mov x20, #8500
again:
	subs x20, x20, #1
	b.ne again
	finish
