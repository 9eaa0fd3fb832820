/* SPDX-License-Identifier: GPL-2.0 */
/* QEMU leaves its loop at these, or does nothing at all. Each counts once. */
#include "case.inc"

	begin
	yield
	nop
	yield
	yield
	sevl
	wfe
	isb
	mov x8, __NR_sched_yield
	yield
	svc 0
	yield
	finish
