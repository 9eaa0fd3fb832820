/* SPDX-License-Identifier: GPL-2.0 */
/* Steps itself over calls that a scheduler looks at, and exits with the number of its traps. */
#include "case.inc"

	words traps, 0
	begin_on_kernel_stack
	handle SIGTRAP, handler
	push $USER_FLAGS
	push $USER_FLAGS | TRAP_FLAG
	popf
	sys __NR_sched_yield
	sys __NR_close, $-1
	popf
	sys __NR_exit_group, traps

handler:
	incq traps
	ret
