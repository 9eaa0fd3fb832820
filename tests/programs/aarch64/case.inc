/* SPDX-License-Identifier: GPL-2.0 */
/* Macros for the programs that sweeps run. A program that finds something wrong dies at `fail`. */
#include <asm/unistd.h>

#define PAGE 4096

#define SIGILL 4
#define SIGTRAP 5
#define SIGUSR1 10
#define SIGSEGV 11
#define SIGUSR2 12
#define SIGCHLD 17
#define SIGURG 23
#define SIGSYS 31
#define SIG_BLOCK 0
#define SIG_UNBLOCK 1
#define SA_SIGINFO 4
#define SA_RESTORER 0x04000000
#define SA_RESTART 0x10000000

#define PROT_NONE 0
#define PROT_READ 1
#define PROT_WRITE 2
#define PROT_EXEC 4
#define MADV_DONTNEED 4
#define CLONE_VM 0x100
#define WAIT_ALL 0x40000000

/* Offsets in the ucontext that a handler finds in x2. */
#define SAVED_X(number) (184 + 8 * (number))
#define SAVED_PC 440
#define SAVED_PSTATE 448

	.arch armv8.2-a

.macro load register, value
	.ifnb \value
	mov \register, \value
	.endif
.endm

/* An argument that is left out stays as it is, which is how addresses are passed. */
.macro sys number, a, b, c, d, e, f
	load x0, \a
	load x1, \b
	load x2, \c
	load x3, \d
	load x4, \e
	load x5, \f
	mov x8, \number
	svc 0
.endm

.macro expect value, register
	cmp \register, \value
	b.ne fail
.endm

/* Defines @name as the address of some constant words. */
.macro words name, values:vararg
	.pushsection .data
	.balign 16
\name:	.quad \values
	.popsection
.endm

.macro pages name, count
	.pushsection .bss
	.balign PAGE
\name:	.skip \count * PAGE
	.popsection
.endm

.macro increment name
	adr x9, \name
	mov x10, 1
	stadd x10, [x9]
.endm

.macro handle signal, handler, flags=0
	words action\@, \handler, SA_SIGINFO | SA_RESTORER | \flags, restorer, 0
	adr x1, action\@
	sys __NR_rt_sigaction, \signal, , 0, 8
.endm

.macro mask how, bits
	words set\@, \bits
	adr x1, set\@
	sys __NR_rt_sigprocmask, \how, , 0, 8
.endm

.macro raise signal
	sys __NR_getpid
	sys __NR_kill, , \signal
.endm

/* In a handler: go on behind the instruction that faulted. */
.macro skip_instruction
	ldr x9, [x2, SAVED_PC]
	add x9, x9, 4
	str x9, [x2, SAVED_PC]
.endm

/* Makes code that has been stored at an address visible to instruction fetch. */
.macro publish address
	dc cvau, \address
	dsb ish
	ic ivau, \address
	dsb ish
	isb
.endm

/* A signal frame's size depends on the CPU, so programs with handlers keep the kernel's stack. */
.macro begin_on_kernel_stack
	.text
fail:	udf 1
restorer:
	sys __NR_rt_sigreturn
restorer_end:
	.globl _start
_start:
.endm

/* At a fixed address, the stack pointer can be compared with the oracle's. */
.macro begin
	begin_on_kernel_stack
	pages stack, 2
	adr x9, stack + 2 * PAGE
	mov sp, x9
.endm

.macro finish
	sys __NR_exit, 0
.endm
