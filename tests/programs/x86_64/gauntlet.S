/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An endless loop with system calls, a long rep over absent pages, a handled fault, a signal and
 * locked instructions in every lap. With an argument another thread contends for their word, and
 * this one runs the same instructions.
 */
#include "case.inc"

#define MADV_DONTNEED 4
#define CLONE_SIGHAND 0x800
#define CLONE_THREAD 0x10000

	pages buffer, 2
	pages word, 1
	words tid, 0
	words pause, 0, 2000000
	begin_on_kernel_stack
	handle SIGILL, skip
	handle SIGUSR1, handler
	mov $__NR_getpid, %eax
	mov $__NR_clone, %ecx
	cmpq $1, (%rsp)
	cmova %ecx, %eax
	mov $CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, %edi
	xor %esi, %esi
	syscall
	test %eax, %eax
	jz rival
	xor %edi, %edi			/* the flags were those of an id */
	sys __NR_gettid
	mov %rax, tid
lap:	sys __NR_madvise, $buffer, $2*PAGE, $MADV_DONTNEED
	mov $PAGE + PAGE / 2, %ecx
	rep stosb
	lea 1(%rbx), %rbx
faulting:
	ud2
	lea 1(%rbx), %rbx
	sys __NR_tkill, tid, $SIGUSR1
signalled:
	mov $0, %edi
	mov $310, %ecx
1:	lock orl $0, word
	.rept 8
	lea 1(%rbx), %rbx
	.endr
	loop 1b
	jmp lap

skip:	addq $2, SAVED_RIP(%rdx)
	ret
/* Otherwise the states in front of it and behind it would be the same. */
handler:
	lea 1(%rbx), %rax
	mov %rax, SAVED_RBX(%rdx)
	ret

/* It sleeps, or it would have half of a guest's only CPU. */
rival:	mov $1000, %ecx
1:	lock orl $0, word
	loop 1b
	sys __NR_nanosleep, $pause, $0
	jmp rival
