/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The count goes on across execve, failed or not.
 *
 * PATH: _start:replaced _start:first second:end
 */
#include "case.inc"

	words no_file, 0
	words arguments, 0, no_file, 0
	begin_on_kernel_stack
	ldr x0, [sp]
	cmp x0, 1
	b.ne second
first:	adr x0, no_file
	adr x1, arguments
	sys __NR_execve, , , 0
	ldr x0, [sp, 8]
	str x0, [x1]
	sys __NR_execve
replaced:
	b fail

second:	nop
	finish
end:
