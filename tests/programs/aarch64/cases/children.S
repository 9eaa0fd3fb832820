/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child is not stepped, and its instructions are not its parent's.
 *
 * PATH: _start:child
 */
#include "case.inc"

#define CLONE_VFORK 0x4000

.macro create flags
	sys __NR_clone, \flags, 0
	cbz x0, child
	adr x1, status
	sys __NR_wait4, -1, , WAIT_ALL, 0
	ldr x0, status
	expect 0, x0
.endm

	words status, 0
	begin
	create SIGCHLD
	create CLONE_VM|CLONE_VFORK
	create CLONE_VM
	finish

child:	nop
	finish
