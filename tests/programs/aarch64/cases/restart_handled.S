/* SPDX-License-Identifier: GPL-2.0 */
/*
 * After a handler, a restarted call runs and counts again. In between, the pc is back on it.
 *
 * PATH: _start:returned call>handler:interrupter restorer:restorer_end call:handler
 */
#include "case.inc"

#define FUTEX_WAIT 0
#define FUTEX_REQUEUE 3
#define EAGAIN 11

	words futex, 0, 0
	begin_on_kernel_stack
	handle SIGUSR1, handler, SA_RESTART
	sys __NR_clone, CLONE_VM, 0
	cbz x0, interrupter
	adr x0, futex
	mov x1, FUTEX_WAIT
	mov x2, 0
	mov x3, 0
	mov x8, __NR_futex
call:	svc 0
returned:
	expect -EAGAIN, x0
	finish

handler:
	increment futex
	ret

/* A waiter that can be requeued is certain to be inside its call. */
interrupter:
	sys __NR_sched_yield
	adr x0, futex
	add x4, x0, 8
	sys __NR_futex, , FUTEX_REQUEUE, 0, 1
	cbz x0, interrupter
	sys __NR_getppid
	sys __NR_kill, , SIGUSR1
	finish
