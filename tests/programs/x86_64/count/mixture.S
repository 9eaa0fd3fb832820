/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every category of instruction. Each line that runs ends in a comment that says how many times,
 * its mnemonic and its category, which is all that the tests go by.
 */
#include <asm/unistd.h>

	.globl _start
	.type _start, @function
_start:	mov $100, %r12d			/* 1 mov move */
	mov $data, %ebx			/* 1 mov move */
lap:	push %rbx			/* 100 push stack */
	push $3				/* 100 push stack */
	push (%rbx)			/* 100 push stack */
	pop %rax			/* 100 pop stack */
	pop %rcx			/* 100 pop stack */
	add $8, %rsp			/* 100 add integer-add */
	call integers			/* 100 call branch */
	dec %r12d			/* 100 dec integer-add */
	jnz lap				/* 100 jnz branch */
	call floats			/* 1 call branch */
	call others			/* 1 call branch */
	mov $__NR_exit, %eax		/* 1 mov move */
	xor %edi, %edi			/* 1 xor logic */
	syscall				/* 1 syscall system */
	.size _start, . - _start

	.type integers, @function
integers:
	mov (%rbx), %rax		/* 100 mov load */
	movzbl (%rbx), %edx		/* 100 movzx load */
	mov %rax, 8(%rbx)		/* 100 mov store */
	sub %rax, 8(%rbx)		/* 100 sub integer-add */
	lea 1(%rax), %rax		/* 100 lea integer-add */
	imul %rcx, %rax			/* 100 imul integer-multiply */
	mul %rcx			/* 100 mul integer-multiply */
	cqto				/* 100 cqo move */
	idiv %rcx			/* 100 idiv integer-divide */
	shl $2, %rax			/* 100 shl logic */
	cmp %rax, %rcx			/* 100 cmp compare */
	test %eax, %eax			/* 100 test compare */
	cmovz %ecx, %eax		/* 100 cmovz move */
	ret				/* 100 ret branch */
	.size integers, . - integers

	.type floats, @function
floats:	cvtsi2sd %ecx, %xmm0		/* 1 cvtsi2sd float-other */
	movsd (%rbx), %xmm1		/* 1 movsd load */
	movss %xmm1, 8(%rbx)		/* 1 movss store */
	addsd %xmm0, %xmm1		/* 1 addsd float-add */
	subss %xmm0, %xmm1		/* 1 subss float-add */
	mulsd %xmm0, %xmm1		/* 1 mulsd float-multiply */
	vfmadd231sd %xmm0, %xmm0, %xmm1	/* 1 vfmadd231sd float-multiply */
	vdivsd %xmm0, %xmm0, %xmm1	/* 1 vdivsd float-divide */
	sqrtsd %xmm0, %xmm1		/* 1 sqrtsd float-other */
	ucomisd %xmm0, %xmm1		/* 1 ucomisd float-other */
	cvttsd2si %xmm0, %eax		/* 1 cvttsd2si float-other */
	cvttss2si (%rbx), %eax		/* 1 cvttss2si float-other */
	fld1				/* 1 fld1 float-other */
	fldl (%rbx)			/* 1 fld load */
	fadd %st(1), %st		/* 1 fadd float-add */
	fmul %st(1), %st		/* 1 fmul float-multiply */
	fdiv %st(1), %st		/* 1 fdiv float-divide */
	fstpl 8(%rbx)			/* 1 fstp store */
	addps %xmm0, %xmm1		/* 1 addps vector */
	pminsd %xmm0, %xmm1		/* 1 pminsd vector */
	movdqu (%rbx), %xmm1		/* 1 movdqu vector */
	vbroadcastsd (%rbx), %ymm1	/* 1 vbroadcastsd vector */
	vpaddd %ymm1, %ymm1, %ymm1	/* 1 vpaddd vector */
	vzeroupper			/* 1 vzeroupper vector */
	ret				/* 1 ret branch */
	.size floats, . - floats

	.type others, @function
others:	lock addl $1, (%rbx)		/* 1 add atomic */
	xchg %eax, (%rbx)		/* 1 xchg atomic */
	xchg %ecx, %edx			/* 1 xchg move */
	mfence				/* 1 mfence atomic */
	mov %rbx, %rdi			/* 1 mov move */
	mov %rbx, %rsi			/* 1 mov move */
	mov $500, %ecx			/* 1 mov move */
	rep movsl			/* 1 movsd string */
	pushf				/* 1 pushfq stack */
	popf				/* 1 popfq stack */
	rdtsc				/* 1 rdtsc system */
	pause				/* 1 pause nop */
	endbr64				/* 1 endbr64 nop */
	nopl (%rax)			/* 1 nop nop */
	prefetcht0 (%rbx)		/* 1 prefetcht0 other */
	/* bndcl of a register that does not exist: a nop while MPX is off, but no valid encoding. */
	.byte 0xf3, 0x0f, 0x1a, 0xe0	/* 1 undecoded undecoded */
	ret				/* 1 ret branch */
	.size others, . - others

	.data
data:	.quad 7
	.skip 2000
