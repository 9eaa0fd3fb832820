// SPDX-License-Identifier: GPL-2.0
/* All of this runs on ARMv8.0. There are no exclusives, to which an interrupt would add a retry. */
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <unistd.h>

#include "calibration/workload.h"

#define SA_RESTORER 0x04000000
#define STRING(text) #text
#define NUMBER(macro) STRING(macro)

#define LARGEST_PAGE 65536
#define PLAIN_LENGTH 2000
#define LOOP_LENGTH 2
/* udf and brk never complete, and each has a handler of 7. The kernel does the work of the mrs. */
#define EXCEPTIONS_LENGTH 14

/* clang-format off */
#define FRAME_IOCTL(edge)                                                                          \
	"mov x8, #" NUMBER(SYS_ioctl) "\n"                                                         \
	"ldr x0, [%[frame], %[fd]]\n"                                                              \
	"ldp x1, x2, [%[frame], %[" edge "]]\n"                                                    \
	"svc #0\n"

#define WORKLOAD(name, body)                                                                       \
	static void name(const struct frame *frame, uint64_t laps)                                 \
	{                                                                                          \
		asm volatile(FRAME_IOCTL("begin")                                                  \
			     "1:\n" body "\n"                                                      \
			     "subs %[laps], %[laps], #1\n"                                         \
			     "b.ne 1b\n"                                                           \
			     FRAME_IOCTL("end")                                                    \
			     : [laps] "+&r"(laps)                                                  \
			     : [frame] "r"(frame), [page] "r"(page),                               \
			       [fd] "i"(offsetof(struct frame, fd)),                               \
			       [begin] "i"(offsetof(struct frame, begin)),                         \
			       [end] "i"(offsetof(struct frame, end))                              \
			     : "x0", "x1", "x2", "x8", "v0", "v1", "v2", "v3", "cc", "memory");    \
	}

const unsigned int frame_instructions = 4;

static _Alignas(LARGEST_PAGE) char page[LARGEST_PAGE];

WORKLOAD(plain, ".rept " NUMBER(PLAIN_LENGTH) "; nop; .endr")
WORKLOAD(faults,
	 "mov x8, #" NUMBER(SYS_madvise) "; mov x0, %[page]; mov x1, #" NUMBER(LARGEST_PAGE) "\n"
	 "mov x2, #" NUMBER(MADV_DONTNEED) "; svc #0; strb w2, [%[page]]")
WORKLOAD(short_loop, ".rept 30; add x0, x0, #1; .endr")
WORKLOAD(calls, "mov x8, #" NUMBER(SYS_getppid) "; svc #0")
WORKLOAD(exceptions, "udf #0; brk #0; mrs x0, midr_el1")
WORKLOAD(blocks,
	 "ld4 {v0.16b-v3.16b}, [%[page]]; st4 {v0.16b-v3.16b}, [%[page]]\n"
	 "ldp q0, q1, [%[page]]; stp q0, q1, [%[page]]")
WORKLOAD(lse_atomics, ".arch_extension lse\n.rept 8; ldaddal w0, w1, [%[page]]; .endr")
WORKLOAD(barriers, ".rept 2; ldar w0, [%[page]]; dmb ish; stlr w0, [%[page]]; dmb ish; .endr")
WORKLOAD(floats,
	 "fmov d0, #1.0; fmov d1, #3.0; fdiv d2, d0, d1; fsqrt d2, d2; fcvtzs x0, d2; mrs x0, fpsr")

/* The vDSO's way back from a handler is of no promised length. hint #34 is bti c. */
void skip_instruction(void);
void return_from_handler(void);
_Static_assert(offsetof(ucontext_t, uc_mcontext.pc) == 440, "the saved pc has moved");
asm(".pushsection .text\n"
    ".balign 4\n"
    "skip_instruction: hint #34; ldr x0, [x2, #440]; add x0, x0, #4; str x0, [x2, #440]; ret\n"
    "return_from_handler: mov x8, #" NUMBER(SYS_rt_sigreturn) "; svc #0\n"
    ".popsection");
/* clang-format on */

/* The two are of one length. */
static void atomics(const struct frame *frame, uint64_t laps)
{
	(getauxval(AT_HWCAP) & HWCAP_ATOMICS ? lse_atomics : barriers)(frame, laps);
}

const struct workload workloads[NR_WORKLOADS] = {
	[WORKLOAD_PLAIN] = { "plain code", plain, 50, PLAIN_LENGTH + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_FAULTS] = { "page faults", faults, 64, 6 + LOOP_LENGTH, 1, 1 },
	[WORKLOAD_INTERRUPTS] = { "interrupts", short_loop, 30000, 30 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_CALLS] = { "system calls", calls, 64, 2 + LOOP_LENGTH, 1, 1 },
	[WORKLOAD_EXCEPTIONS] = { "exceptions", exceptions, 16, EXCEPTIONS_LENGTH + LOOP_LENGTH, 2,
				  3 },
	[WORKLOAD_STRINGS] = { "block moves", blocks, 100, 4 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_LOCKS] = { "atomics", atomics, 500, 8 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_FLOATS] = { "floating point", floats, 200, 6 + LOOP_LENGTH, 0, 0 },
};

void workloads_prepare(void)
{
	const uintptr_t action[] = { (uintptr_t)skip_instruction, SA_SIGINFO | SA_RESTORER,
				     (uintptr_t)return_from_handler, 0 };

	syscall(SYS_rt_sigaction, SIGILL, action, NULL, sizeof(uint64_t));
	syscall(SYS_rt_sigaction, SIGTRAP, action, NULL, sizeof(uint64_t));
}

/* One instruction leads to the loop. In it x9 counts the laps, and x10 is its start. */
int workload_spin(int fd, const struct ibudget_request *request)
{
	register long result asm("x0") = fd;
	register long command asm("x1") = IBUDGET_ARM;
	register const void *argument asm("x2") = request;
	register long number asm("x8") = SYS_ioctl;

	asm volatile("mov x9, #0; adr x10, 1f; svc #0; tbnz x0, #63, 2f\n"
		     "1: add x9, x9, #1; b 1b\n"
		     "2:"
		     : "+r"(result)
		     : "r"(command), "r"(argument), "r"(number)
		     : "x9", "x10", "memory");
	return (int)result;
}

uint64_t workload_spin_count(const struct ibudget_event *stop)
{
	return 1 + 2 * stop->regs[9] - (stop->pc != stop->regs[10]);
}
