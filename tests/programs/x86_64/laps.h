/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose branches are known by construction. api/branched.h says what it does. */
#ifndef LAPS_H
#define LAPS_H

/* In an event's registers. */
#define LAPS_LEFT_INDEX 14
#define BRANCHES_OF_EVERY_KIND 42
#define ENDLESS_LOOP_HAS_BRANCH false

asm(".text\n"
    ".globl laps, lap_top, lap_odd, lap_even, lap_middle\n"
    ".globl endless_loop, every_kind, every_kind_end\n"
    "laps: nop\n"
    "lap_top: incq (%rsi)\n"
    "	test $1, %dil\n"
    "	jz lap_even\n"
    "lap_odd: nop\n"
    "lap_even: nop\n"
    "lap_middle: dec %rdi\n"
    "	jnz lap_top\n"
    "	ret\n"

    "endless_loop: incq (%rdi)\n"
    "	jmp endless_loop\n"

    "every_kind:\n"
    /* 32: each condition, short and near. */
    "	.irp condition, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
    "	.byte 0x70 + \\condition, 0, 0x0f, 0x80 + \\condition, 0, 0, 0, 0\n"
    "	.endr\n"
    /* 3, and 4 more. */
    "	mov $3, %ecx\n"
    "	loop .\n"
    "	.byte 0xe0, 0, 0xe1, 0, 0xe3, 0, 0x67, 0xe3, 0\n"
    /* 3: with a hint, with bnd and with REX. */
    "	.byte 0x3e, 0x74, 0, 0xf2, 0x75, 0, 0x48, 0x0f, 0x84, 0, 0, 0, 0\n"
    /* None. */
    "	jmp 1f\n"
    "1:	call 2f\n"
    "	cmovz %eax, %ecx\n"
    "	setz %al\n"
    "	pause\n"
    "	push %rbx\n"
    "	xor %eax, %eax\n"
    "	cpuid\n"
    "	pop %rbx\n"
    "	mov $64, %ecx\n"
    "	rep stosb\n"
    "	mov $110, %eax\n" /* getppid */
    "	syscall\n"
    "every_kind_end: nop\n"
    "2:	ret\n");

#endif
