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
	add x19, x19, 1
	.endr
	b lap

handler:
	ldr x20, [x2, SAVED_PC]
	add x9, x21, 1
	str x9, [x2, SAVED_X(21)]
	ret
end:
