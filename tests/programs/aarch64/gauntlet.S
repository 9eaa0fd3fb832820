/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An endless loop with system calls, page faults, a handled fault, a signal and atomics in every
 * lap. With an argument another thread contends for their word, and this one runs the same
 * instructions.
 */
#include "case.inc"

#define CLONE_SIGHAND 0x800
#define CLONE_THREAD 0x10000

	pages buffer, 1
	pages word, 1
	words tid, 0
	words pause, 0, 2000000
	begin_on_kernel_stack
	handle SIGILL, skip
	handle SIGUSR1, handler
	adr x20, buffer
	adr x21, word
	mov x8, __NR_getpid
	mov x9, __NR_clone
	ldr x0, [sp]
	cmp x0, 1
	csel x8, x9, x8, hi
	mov x0, CLONE_VM | CLONE_SIGHAND
	orr x0, x0, CLONE_THREAD
	mov x1, 0
	svc 0
	cbz x0, rival
	cmp x0, x0			/* the flags were those of argc */
	sys __NR_gettid
	adr x9, tid
	str x0, [x9]
lap:	sys __NR_madvise, x20, PAGE, MADV_DONTNEED
	dc zva, x20
	add x19, x19, 1
faulting:
	udf 2
	add x19, x19, 1
	ldr x0, tid
	sys __NR_tkill, , SIGUSR1
signalled:
	mov x3, 200
1:	stadd xzr, [x21]
	.rept 7
	add x19, x19, 1
	.endr
	subs x3, x3, 1
	b.ne 1b
	b lap

skip:	skip_instruction
	ret
/* Otherwise the states in front of it and behind it would be the same. */
handler:
	add x9, x19, 1
	str x9, [x2, SAVED_X(19)]
	ret

/* It sleeps, or it would have half of a guest's only CPU. */
rival:	mov x3, 1000
1:	stadd x3, [x21]
	subs x3, x3, 1
	b.ne 1b
	adr x0, pause
	sys __NR_nanosleep, , 0
	b rival
