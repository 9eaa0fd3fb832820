/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that stands for a simulated program: it has its ids, its symbols and its descriptors.
 * It sends the ids of its threads, and then makes each system call that it is sent.
 */
#include <asm/unistd.h>

#include "layout.h"

#define PR_SET_PDEATHSIG 1
#define SIGKILL 9
/* CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND and CLONE_THREAD */
#define AS_A_THREAD 0x10f00

	.macro	kernel nr
	mov	$\nr, %eax
	syscall
	.endm

	.macro	pass nr
	mov	$PUPPET_FD, %edi
	mov	%rbx, %rsi
	mov	$ERRAND_SIZE, %edx
	kernel	\nr
	.endm

	.text
	.globl	_start
_start:	mov	$PR_SET_PDEATHSIG, %edi
	mov	$SIGKILL, %esi
	kernel	__NR_prctl
	mov	$ERRAND_ADDRESS, %ebx
	kernel	__NR_getpid
	mov	%eax, (%rbx)
	mov	$1, %ebp
	/* The threads never touch the stack, so they share it. */
1:	mov	$AS_A_THREAD, %edi
	xor	%esi, %esi
	kernel	__NR_clone
	test	%eax, %eax
	jz	idle
	mov	%eax, (%rbx, %rbp, 4)
	inc	%ebp
	cmp	$MAX_THREADS, %ebp
	jb	1b

serve:	pass	__NR_write
	pass	__NR_read
	cmp	$ERRAND_SIZE, %rax
	jne	idle
	mov	(%rbx), %rax
	mov	8(%rbx), %rdi
	mov	16(%rbx), %rsi
	mov	24(%rbx), %rdx
	mov	32(%rbx), %r10
	mov	40(%rbx), %r8
	syscall
	mov	%rax, (%rbx)
	jmp	serve

	/* It never ends by itself, so that a run which forgets it leaves a child behind. */
idle:	kernel	__NR_pause
	jmp	idle

	.section .model, "ax"
	.type	model, @function
model:	.skip	OUTER_SLOT * SLOT_SIZE
	.size	model, . - model
	.irp	name, outer, inner
	.type	\name, @function
\name:	.skip	FUNCTION_LENGTH * SLOT_SIZE
	.size	\name, . - \name
	.endr

	.section .cells, "aw"
	.irpc	name, abcdefghijklmnopqrstuvwxyz
	.type	\name, @object
\name:	.skip	CELL_SIZE
	.size	\name, CELL_SIZE
	.endr
	.skip	DATA_SIZE - NR_VARIABLES * CELL_SIZE + ERRAND_SIZE
