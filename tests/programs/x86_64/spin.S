/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An endless loop whose registers tell how many instructions have run, also when SIGUSR1 keeps
 * interrupting it: see spin_count() in tests/system/oracle.py.
 */
#include "case.inc"

	begin_on_kernel_stack
	handle SIGUSR1, handler
lap:
	.rept 31
	lea 1(%rbx), %rbx
	.endr
	jmp lap

handler:
	mov SAVED_RIP(%rdx), %r14
	incq SAVED_R15(%rdx)
	ret
end:
