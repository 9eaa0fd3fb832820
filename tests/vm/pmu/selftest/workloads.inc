/* SPDX-License-Identifier: GPL-2.0 */
/* What the architectures' workloads share. workloads.h has the layout of the table. */
#include <asm/unistd.h>

#define PERF_EVENT_IOC_ENABLE 0x2400
#define PERF_EVENT_IOC_DISABLE 0x2401
#define SIG_BLOCK 0
#define SIG_UNBLOCK 1
#define SIGALRM 14
#define MADV_DONTNEED 4
#define PAGE 4096

.macro function name
	.globl \name
\name:
.endm

.macro length name, instructions, branches
	.pushsection .rodata
	.balign 8
function \name
	.quad \instructions, \branches
	.popsection
.endm

/* The length is that of the body. next_lap adds 2 instructions, of which one is a branch. */
.macro workload name, instructions, branches=0
	.pushsection .rodata
name_of_\name:
	.asciz "\name"
	.popsection
	.pushsection .data.workloads, "aw"
	.quad name_of_\name, \name, \instructions + 2, \branches + 1
	.popsection
\name:
.endm

	.section .data.workloads, "aw"
	.balign 8
function workloads
	.subsection 1
	.quad 0

	.section .rodata
	.balign 8
alarm_set:
	.quad 1 << (SIGALRM - 1)

	.bss
	.balign PAGE
first_page:
	.skip PAGE
second_page:
	.skip PAGE
function tallied_signals
	.skip 8

	.section .note.GNU-stack, ""
	.text
