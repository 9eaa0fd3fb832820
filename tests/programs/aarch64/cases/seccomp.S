/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A denied call never reaches the kernel's entry tracepoint, and is still one instruction.
 *
 * PATH: _start:trapped trapped>handler:end restorer:restorer_end trapped:handler
 */
#include "case.inc"

#define PR_SET_NO_NEW_PRIVS 38
#define SECCOMP_SET_MODE_FILTER 1
#define DENIAL 77

.macro bpf code, skip_if_false, operand
	.short \code
	.byte 0, \skip_if_false
	.long \operand
.endm

	.data
filter:	bpf 0x20, 0, 0			/* load the number */
	bpf 0x15, 1, __NR_getppid
	bpf 0x06, 0, 0x50000|DENIAL	/* return that errno */
	bpf 0x15, 1, __NR_getuid
	bpf 0x06, 0, 0x30000		/* raise SIGSYS */
	bpf 0x06, 0, 0x7fff0000		/* allow */
	words filter_program, 6, filter
	words calls, 0

	begin_on_kernel_stack
	handle SIGSYS, handler
	sys __NR_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0
	adr x2, filter_program
	sys __NR_seccomp, SECCOMP_SET_MODE_FILTER, 0
	sys __NR_getppid
	expect -DENIAL, x0
	sys __NR_getuid
trapped:
	ldr x0, calls
	expect 1, x0
	finish

handler:
	increment calls
	ret
end:
