/* SPDX-License-Identifier: GPL-2.0 */
/* 1 + 1,000,000,000 + 3 instructions, in laps of 10. */
#include <asm/unistd.h>

	.globl _start
_start:
	ldr x1, laps
lap:
	.rept 8
	add x19, x19, 1
	.endr
	subs x1, x1, 1
	b.ne lap
	mov x8, __NR_exit
	mov x0, 0
	svc 0

	.section .rodata
	.balign 8
laps:	.quad 100000000
