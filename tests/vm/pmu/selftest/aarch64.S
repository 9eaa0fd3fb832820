/* SPDX-License-Identifier: GPL-2.0 */
/* A workload runs its body x20 times, and may use x0 to x17. Every branch instruction counts. */
#include "workloads.inc"

#define UCONTEXT_PC 440
#define UNMAP 5
#define HANDLER 7

.macro next_lap name
	subs x20, x20, #1
	b.ne \name
	ret x21
.endm

/* 4 instructions */
.macro control request
	mov x8, #__NR_ioctl
	mov x0, x19
	mov x1, #\request
	svc #0
.endm

/* 6 instructions */
.macro mask_alarm how
	mov x8, #__NR_rt_sigprocmask
	mov x0, #\how
	ldr x1, =alarm_set
	mov x2, #0
	mov x3, #8
	svc #0
.endm

.macro unmap page
	mov x8, #__NR_madvise
	adrp x0, \page
	mov x1, #PAGE
	mov x2, #MADV_DONTNEED
	svc #0
.endm

.macro save
	stp x19, x20, [sp, #-48]!
	stp x21, x22, [sp, #16]
	str x30, [sp, #32]
.endm

.macro restore_and_return
	ldr x30, [sp, #32]
	ldp x21, x22, [sp, #16]
	ldp x19, x20, [sp], #48
	ret
.endm

/* With the workload's ret. */
length frame_length, 6+1+1+6+4, 2
function run_counted
	save
	mov w19, w0
	mov x22, x1
	mov x20, x2
	adr x21, 1f
	control PERF_EVENT_IOC_ENABLE
	mask_alarm SIG_UNBLOCK
	br x22
1:	mask_alarm SIG_BLOCK
	control PERF_EVENT_IOC_DISABLE
	restore_and_return
	.ltorg

function run_laps
	save
	mov x20, x1
	adr x21, 1f
	br x0
1:	restore_and_return

/* With the restorer, the two handlers are of one length. */
length handler_length, HANDLER, 1
function tally_handler
	adrp x0, tallied_signals
	ldr x1, [x0, #:lo12:tallied_signals]
	add x1, x1, #1
	str x1, [x0, #:lo12:tallied_signals]
	ret

function trap_handler
function skip_handler
	ldr x0, [x2, #UCONTEXT_PC]
	add x0, x0, #4
	str x0, [x2, #UCONTEXT_PC]
	nop
	ret

function restorer
	mov x8, #__NR_rt_sigreturn
	svc #0

workload plain, 0
	next_lap plain

workload every_branch, 14, 11
	cmp xzr, xzr
	b.ne 1f
1:	b.eq 1f
1:	cbz xzr, 1f
1:	cbnz xzr, 1f
1:	tbz xzr, #0, 1f
1:	tbnz xzr, #0, 1f
1:	bl 1f
1:	adr x0, 2f
	blr x0
	adr x0, 1f
	br x0
2:	ret
1:	b 1f
1:	next_lap every_branch

/* The blr goes to itself once, since it has read x30 by the time that it writes it. */
workload self_return, 3, 2
	adr x30, 1f
1:	blr x30
	next_lap self_return

workload long_block, 1000
	.rept 1000
	nop
	.endr
	next_lap long_block

workload data_fault, UNMAP+3
	unmap first_page
	adrp x0, first_page
	strb wzr, [x0]
	nop
	next_lap data_fault

workload skipped_faults, 2+3*HANDLER, 3
	mov x0, #0
	ldr x0, [x0]
	nop
	udf #0
	brk #0
	next_lap skipped_faults

workload system_calls, 4
	mov x8, #__NR_sched_yield
	svc #0
	mov x8, #__NR_getpid
	svc #0
	next_lap system_calls

/* The kernel emulates this, so the CPU never retires it. */
workload emulated, 0
	mrs x0, midr_el1
	next_lap emulated

/* The target of the jump faults, and has the same offset in its page. */
	.balign PAGE
workload fetch_fault, UNMAP+1, 1
	unmap fetched_page
1:	b 2f
	.balign PAGE
fetched_page:
	.skip 1b - fetch_fault
2:	next_lap fetch_fault
