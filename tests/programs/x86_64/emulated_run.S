/* SPDX-License-Identifier: GPL-2.0 */
/* More instructions in a row for the kernel to emulate than the module looks through. */
#include <asm/unistd.h>

	.globl _start
_start:
	.rept 100
	smsw %eax
	.endr
	mov $__NR_exit, %eax
	xor %edi, %edi
	syscall
