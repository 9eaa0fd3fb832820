/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose branches are known by construction. api/branched.h says what it does. */
#ifndef LAPS_H
#define LAPS_H

/* In an event's registers. */
#define LAPS_LEFT_INDEX 0
#define BRANCHES_OF_EVERY_KIND 15
#define ENDLESS_LOOP_HAS_BRANCH true

asm(".text\n"
    ".globl laps, lap_top, lap_odd, lap_even, lap_middle\n"
    ".globl endless_loop, every_kind, every_kind_end\n"
    "laps: nop\n"
    "lap_top: ldr x2, [x1]\n"
    "	add x2, x2, 1\n"
    "	str x2, [x1]\n"
    "	tbz x0, 0, lap_even\n"
    "lap_odd: nop\n"
    "lap_even: nop\n"
    "lap_middle: subs x0, x0, 1\n"
    "	b.ne lap_top\n"
    "	ret\n"

    "endless_loop: ldr x1, [x0]\n"
    "	add x1, x1, 1\n"
    "	str x1, [x0]\n"
    "	b endless_loop\n"

    "every_kind: mov x9, x30\n"
    /* 7 */
    "	b . + 4\n"
    "	b.eq . + 4\n"
    "	b.ne . + 4\n"
    "	cbz x0, . + 4\n"
    "	cbnz x0, . + 4\n"
    "	tbz x0, 0, . + 4\n"
    "	tbnz x0, 0, . + 4\n"
    /* 5, with the two returns. */
    "	bl 3f\n"
    "	adr x1, 3f\n"
    "	blr x1\n"
    "	adr x1, . + 8\n"
    "	br x1\n"
    /* 3, in sequences that access shared memory, and so are not stepped. One is left early. */
    "	ldxr x1, [x0]\n"
    "	ldr x2, [x0, 8]\n"
    "	cbz x0, 1f\n"
    "	nop\n"
    "	stxr w2, x1, [x0]\n"
    "	nop\n"
    "1:	ldxr x1, [x0]\n"
    "	ldr x2, [x0, 8]\n"
    "	cbz x0, 4f\n"
    "	cbnz x0, 2f\n"
    "	stxr w2, x1, [x0]\n"
    "	nop\n"
    /* None. */
    "2:	clrex\n"
    "4:	csel x1, x1, x2, eq\n"
    "	mov x8, 173\n" /* getppid */
    "	svc 0\n"
    "every_kind_end: mov x30, x9\n"
    "3:	ret\n");

#endif
