/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel reports the step over a system call by itself, with no debug exception. */
#include "case.inc"

#define ENOSYS 38

	begin
	mov x7, 77			/* the kernel borrows this one to tell a tracer the direction */
	sys __NR_sched_yield, -1
	svc 0
	svc 0x1234			/* Linux ignores the immediate */
	sys -1				/* the number that a tracer gives a call to skip it */
	expect -ENOSYS, x0
	sys 9999
	svc 0
	expect 77, x7
	finish
