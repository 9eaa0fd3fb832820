/* SPDX-License-Identifier: GPL-2.0 */
/*
 * workers [ARG...]: one more thread for each argument. Nobody waits for anybody, so every count is
 * known: see workers_counts() in tests/system/counting.py. Each worker moves from CPU 0 to CPU 1
 * halfway, if there is one, so that its count splits in a known way too.
 */
#include <asm/unistd.h>

.macro move_to mask
	mov x8, __NR_sched_setaffinity
	mov x0, 0
	mov x1, 8
	adr x2, \mask
	svc 0
.endm

.macro spin
	mov x3, x19
1:	sub x3, x3, 1
	cbnz x3, 1b
.endm

	.globl _start
_start:
	move_to cpu0
	ldr x20, [sp]
	mov x19, 0
next:
	add x19, x19, 500
	subs x20, x20, 1
	b.eq leave
	mov x8, __NR_clone
	ldr x0, thread
	mov x1, 0
	svc 0
	cmp x0, 0
	b.ne next

	spin
	move_to cpu1
	spin
leave:
	mov x8, __NR_exit
	mov x0, 0
	.globl final_exit
final_exit:
	svc 0

	.data
	.balign 8
cpu0:	.quad 1
cpu1:	.quad 2
thread:	.quad 0x10f00 /* CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD */
