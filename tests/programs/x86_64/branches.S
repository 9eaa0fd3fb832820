/* SPDX-License-Identifier: GPL-2.0 */
/* Each kind of branch, in the irregular order of Collatz's steps from 27, and then a long loop. */
#include "case.inc"

	begin
	mov $27, %ebx
next:
	call step
	lea -1(%rbx), %rcx
	jrcxz done
	jmp next
step:
	test $1, %bl
	jnz odd
	shr %rbx
	ret
odd:
	lea 1(%rbx,%rbx,2), %rbx
	ret
done:
	mov $9000, %ecx
	loop .
	finish
