/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every category of instruction that a Cortex-A76 has. Each line that runs ends in a comment that
 * says how many times, its mnemonic and its category, which is all that the tests go by.
 */
#include <asm/unistd.h>

	.arch armv8.2-a
	.globl _start
	.type _start, @function
_start:	mov x20, 100			/* 1 mov move */
	adr x19, data			/* 1 adr integer-add */
lap:	stp x19, x20, [sp, -16]!	/* 100 stp stack */
	str x19, [sp, -16]!		/* 100 str stack */
	ldr x1, [sp], 16		/* 100 ldr stack */
	ldp x0, x1, [sp], 16		/* 100 ldp stack */
	bl integers			/* 100 bl branch */
	subs x20, x20, 1		/* 100 subs integer-add */
	b.ne lap			/* 100 b.ne branch */
	bl floats			/* 1 bl branch */
	bl others			/* 1 bl branch */
	mov x8, __NR_exit		/* 1 mov move */
	eor x0, x0, x0			/* 1 eor logic */
	svc 0				/* 1 svc system */
	.size _start, . - _start

	.type integers, @function
integers:
	ldr x0, [x19]			/* 100 ldr load */
	ldrb w2, [x19]			/* 100 ldrb load */
	ldr x3, [sp]			/* 100 ldr load */
	str x0, [x19, 8]		/* 100 str store */
	sub x2, x0, x1			/* 100 sub integer-add */
	add x0, x0, 1			/* 100 add integer-add */
	mul x0, x0, x1			/* 100 mul integer-multiply */
	madd x0, x0, x1, x2		/* 100 madd integer-multiply */
	sxtw x2, w0			/* 100 sxtw move */
	sdiv x0, x0, x1			/* 100 sdiv integer-divide */
	lsl x0, x0, 2			/* 100 lsl logic */
	cmp x0, x1			/* 100 cmp compare */
	tst w0, 1			/* 100 tst compare */
	csel x0, x0, x1, eq		/* 100 csel move */
	cset x2, ne			/* 100 cset logic */
	ret				/* 100 ret branch */
	.size integers, . - integers

	.type floats, @function
floats:	scvtf d0, x1			/* 1 scvtf float-other */
	ldr d1, [x19]			/* 1 ldr load */
	str s1, [x19, 8]		/* 1 str store */
	fmov d2, d0			/* 1 fmov move */
	fadd d1, d1, d0			/* 1 fadd float-add */
	fsub s1, s1, s0			/* 1 fsub float-add */
	fmul d1, d1, d0			/* 1 fmul float-multiply */
	fmadd d1, d0, d0, d1		/* 1 fmadd float-multiply */
	fdiv d1, d0, d0			/* 1 fdiv float-divide */
	fsqrt d1, d0			/* 1 fsqrt float-other */
	fcmp d0, d1			/* 1 fcmp float-other */
	fcvtzs w0, d0			/* 1 fcvtzs float-other */
	fadd v1.4s, v1.4s, v0.4s	/* 1 fadd vector */
	smin v1.4s, v1.4s, v0.4s	/* 1 smin vector */
	ldr q1, [x19]			/* 1 ldr vector */
	ld1r {v1.2d}, [x19]		/* 1 ld1r vector */
	ret				/* 1 ret branch */
	.size floats, . - floats

	.type others, @function
others:	ldaddal x1, x0, [x19]		/* 1 ldaddal atomic */
	swp x0, x1, [x19]		/* 1 swp atomic */
	cas x0, x1, [x19]		/* 1 cas atomic */
	ldxr x0, [x19]			/* 1 ldxr atomic */
	stxr w1, x0, [x19]		/* 1 stxr atomic */
	dmb ish				/* 1 dmb atomic */
	mrs x0, tpidr_el0		/* 1 mrs system */
	yield				/* 1 yield nop */
	bti c				/* 1 bti nop */
	nop				/* 1 nop nop */
	prfm pldl1keep, [x19]		/* 1 prfm other */
	ret				/* 1 ret branch */
	.size others, . - others

	.data
	.balign 16
data:	.quad 7, 0
