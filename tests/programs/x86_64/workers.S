/* SPDX-License-Identifier: GPL-2.0 */
/*
 * workers [ARG...]: one more thread for each argument. Nobody waits for anybody, so every count is
 * known: see workers_counts() in tests/system/counting.py. Each worker moves from CPU 0 to CPU 1
 * halfway, so that its count splits in a known way too.
 */
#include <asm/unistd.h>

#define THREAD 0x10f00 /* CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD */

.macro move_to mask
	mov $__NR_sched_setaffinity, %eax
	xor %edi, %edi
	mov $8, %esi
	mov $\mask, %edx
	syscall
.endm

.macro spin
	imul $1000, %rbx, %rcx
	loop .
.endm

	.globl _start
_start:
	move_to cpu0
	mov (%rsp), %r12
	xor %ebx, %ebx
next:
	inc %rbx
	cmp %r12, %rbx
	je leave
	mov $__NR_clone, %eax
	mov $THREAD, %edi
	xor %esi, %esi
	syscall
	test %eax, %eax
	jnz next

	spin
	move_to cpu1
	spin
leave:
	mov $__NR_exit, %eax
	xor %edi, %edi
	.globl final_exit
final_exit:
	syscall

	.data
cpu0:	.quad 1
cpu1:	.quad 2
