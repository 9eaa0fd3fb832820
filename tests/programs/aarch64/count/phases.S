/* SPDX-License-Identifier: GPL-2.0 */
/* 1 + 2,000,000 instructions in `early`, then 1 + 18,000,000 + 3 in `late`. */
#include <asm/unistd.h>

.macro phase name, laps
	.pushsection .rodata
	.balign 8
2:	.quad \laps
	.popsection
\name:	ldr x1, 2b
1:	.rept 8
	nop
	.endr
	subs x1, x1, 1
	b.ne 1b
.endm

	.globl _start
_start:
	phase early, 200000
	phase late, 1800000
	mov x8, __NR_exit
	mov x0, 0
	svc 0
