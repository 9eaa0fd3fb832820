/* SPDX-License-Identifier: GPL-2.0 */
/* 1 + 2,000,000 instructions in `early`, then 1 + 18,000,000 + 3 in `late`. */
#include <asm/unistd.h>

.macro phase name, laps
\name:	mov $\laps, %ecx
1:	.rept 9
	nop
	.endr
	loop 1b
.endm

	.globl _start
_start:
	phase early, 200000
	phase late, 1800000
	mov $__NR_exit, %eax
	xor %edi, %edi
	syscall
