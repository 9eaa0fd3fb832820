/* SPDX-License-Identifier: GPL-2.0 */
/* A workload runs its body %r12 times. Only conditional jumps count as branches. */
#include "workloads.inc"

#define UCONTEXT_RIP 168
#define TRAP_FLAG 0x100
#define I386_NR_GETPID 20
#define UNMAP 5
#define HANDLER 4

.macro next_lap name
	dec %r12
	jnz \name
	ret
.endm

/* 4 instructions */
.macro control request
	mov $__NR_ioctl, %eax
	mov %ebx, %edi
	mov $\request, %esi
	syscall
.endm

/* 6 instructions */
.macro mask_alarm how
	mov $__NR_rt_sigprocmask, %eax
	mov $\how, %edi
	lea alarm_set(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
.endm

.macro unmap page
	mov $__NR_madvise, %eax
	lea \page(%rip), %rdi
	mov $PAGE, %esi
	mov $MADV_DONTNEED, %edx
	syscall
.endm

/* With the workload's ret. */
length frame_length, 6+1+1+6+4, 0
function run_counted
	push %rbx
	push %r12
	push %r13
	mov %edi, %ebx
	mov %rsi, %r13
	mov %rdx, %r12
	control PERF_EVENT_IOC_ENABLE
	mask_alarm SIG_UNBLOCK
	call *%r13
	mask_alarm SIG_BLOCK
	control PERF_EVENT_IOC_DISABLE
	pop %r13
	pop %r12
	pop %rbx
	ret

function run_laps
	push %r12
	mov %rsi, %r12
	call *%rdi
	pop %r12
	ret

/* With the restorer, the two handlers are of one length. */
length handler_length, HANDLER, 0
function trap_handler
function tally_handler
	incq tallied_signals(%rip)
	ret

function skip_handler
	addq $2, UCONTEXT_RIP(%rdx)
	ret

function restorer
	mov $__NR_rt_sigreturn, %eax
	syscall

workload plain, 0
	next_lap plain

workload self_loop, 1+100, 100
	mov $100, %ecx
	loop .
	next_lap self_loop

workload self_return, 4+2
	lea 1f(%rip), %rax
	lea 2f(%rip), %rcx
	push %rcx
	push %rax
1:	ret
2:	next_lap self_return

workload every_branch, 23, 21
	mov $1000, %ecx
	.irp cc, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
	j\cc 1f
1:
	.endr
	{disp32} je 1f
1:	loope 1f
1:	loopne 1f
1:	loop 1f
1:	jrcxz 1f
1:	jmp 1f
1:	next_lap every_branch

workload jumps, 10000
	.rept 10000
	jmp 1f
1:
	.endr
	next_lap jumps

workload long_block, 1000
	.rept 1000
	nop
	.endr
	next_lap long_block

workload string, UNMAP+4
	unmap second_page
	lea first_page(%rip), %rdi
	mov $2 * PAGE, %ecx
	rep stosb
	rep stosb
	next_lap string

workload data_fault, UNMAP+3
	unmap first_page
	nop
	incb first_page(%rip)
	nop
	next_lap data_fault

workload skipped_faults, 2+4*HANDLER
	xor %eax, %eax
	mov (%rax), %eax
	nop
	ud2
	div %eax
	jmp *(%rax)
	next_lap skipped_faults

workload breakpoint, 1
	int3
	next_lap breakpoint

workload system_calls, 4
	mov $__NR_sched_yield, %eax
	syscall
	mov $I386_NR_GETPID, %eax
	int $0x80
	next_lap system_calls

/* UMIP makes this fault. The kernel emulates it, so the CPU never retires it. */
workload emulated, 0
	smsw %eax
	next_lap emulated

workload x87_status, 4
	fninit
	fnclex
	fnsave first_page(%rip)
	fnstsw first_page(%rip)
	next_lap x87_status

workload identify, 4
	push %rbx
	xor %eax, %eax
	cpuid
	pop %rbx
	next_lap identify

workload stepped_cpuid, 9
	push %rbx
	xor %eax, %eax
	pushf
	pushf
	orl $TRAP_FLAG, (%rsp)
	popf
	cpuid
	popf
	pop %rbx
	next_lap stepped_cpuid

workload locks, 2
	lock incl first_page(%rip)
	xchg %eax, first_page(%rip)
	next_lap locks

workload trap_flag, 6
	pushf
	pushf
	orl $TRAP_FLAG, (%rsp)
	popf
	nop
	popf
	next_lap trap_flag

workload stepped_call, 7
	mov $__NR_getpid, %eax
	pushf
	pushf
	orl $TRAP_FLAG, (%rsp)
	popf
	syscall
	popf
	next_lap stepped_call

/* QEMU leaves the block, and runs a misaligned atomic on its own. */
workload split_lock, 3
	nop
	lock incl first_page + 62(%rip)
	nop
	next_lap split_lock

/* The target of the jump faults, and has the same offset in its page. */
	.balign PAGE
workload fetch_fault, UNMAP+1
	unmap fetched_page
1:	jmp 2f
	.balign PAGE
fetched_page:
	.skip 1b - fetch_fault
2:	next_lap fetch_fault

	.balign PAGE
	.skip PAGE - 4
workload page_crossing, 3
	nop
	nop
	mov $1, %eax
	next_lap page_crossing

/* QEMU leaves a block that writes to itself, and starts the writing instruction again. */
	.section .patched, "awx"
	.balign PAGE
workload self_modifying, 4
	incb 1f + 1(%rip)
	nop
	incb 1f + 1(%rip)
1:	mov $0, %al
	next_lap self_modifying
	.balign PAGE
