// SPDX-License-Identifier: LGPL-2.1
/* All of this runs on ARMv8.0. No exclusive is retried, so an interrupt adds nothing to it. */
#include <sys/auxv.h>

#include "lib/arch/workloads.h"

/* udf and brk never complete, and each has a handler of 9. */
#define EXCEPTIONS_LENGTH 18
/* Each of 14 conditions, the four tests of a register twice, and 6 that have no condition. */
#define BRANCHES_COUNTED (14 + 2 * 4 + 6)
/* Those, and what prepares them. */
#define BRANCHES_LENGTH (BRANCHES_COUNTED + 5)
/* The instructions in front of the loop of workload_spin(). The last is a branch. */
#define SPIN_LEAD 2

/* clang-format off */
#define FRAME_IOCTL(edge)                                                                          \
	"mov x8, #" NUMBER(SYS_ioctl) "\n"                                                         \
	"ldr x0, [%[frame], %[fd]]\n"                                                              \
	"ldp x1, x2, [%[frame], %[" edge "]]\n"                                                    \
	"svc #0\n"
#define NEXT_LAP "subs %[laps], %[laps], #1; b.ne 1b\n"
#define CLOBBERS "x0", "x1", "x2", "x8", "x16", "x30", "v0", "v1", "v2", "v3"

const unsigned int frame_instructions = 4;
/* The module can take nothing off for an exception, so a core that counts one is not exact. */
const unsigned int possible_models = 1U << IBUDGET_MODEL_PLAIN;
const unsigned int possible_branch_events =
	1U << IBUDGET_BRANCHES_ARM | 1U << IBUDGET_BRANCHES_APPLE;

WORKLOAD(plain, ".rept " NUMBER(PLAIN_LENGTH) "; nop; .endr")
WORKLOAD(faults,
	 "mov x8, #" NUMBER(SYS_madvise) "; mov x0, %[page]; mov x1, #" NUMBER(LARGEST_PAGE) "\n"
	 "mov x2, #" NUMBER(MADV_DONTNEED) "; svc #0; strb w2, [%[page]]")
WORKLOAD(short_loop, ".rept 30; add x0, x0, #1; .endr")
WORKLOAD(calls, "mov x8, #" NUMBER(SYS_getppid) "; svc #0")
WORKLOAD(exceptions, "udf #0; brk #0")
/* The kernel does its work, in an exception that the module does not tally. */
WORKLOAD(emulated, "mrs x0, midr_el1")
WORKLOAD(blocks,
	 "ld4 {v0.16b-v3.16b}, [%[page]]; st4 {v0.16b-v3.16b}, [%[page]]\n"
	 "ldp q0, q1, [%[page]]; stp q0, q1, [%[page]]")
WORKLOAD(lse_atomics, ".arch_extension lse\n.rept 8; ldaddal w0, w1, [%[page]]; .endr")
WORKLOAD(barriers, ".rept 2; ldar w0, [%[page]]; dmb ish; stlr w0, [%[page]]; dmb ish; .endr")
WORKLOAD(exclusives, "ldxr w0, [%[page]]; stxr w1, w0, [%[page]]; stxr w1, w0, [%[page]]; clrex")
/* hint #34 is bti c, at which both of the indirect ones may land. */
WORKLOAD(jumps,
	 "cmp %[laps], #2\n"
	 ".irp cc, eq, ne, hs, lo, mi, pl, vs, vc, hi, ls, ge, lt, gt, le; b.\\cc 2f; 2: ; .endr\n"
	 ".irp from, xzr, %[laps]\n"
	 "cbz \\from, 2f; 2: cbnz \\from, 2f; 2: tbz \\from, #0, 2f; 2: tbnz \\from, #0, 2f; 2:\n"
	 ".endr\n"
	 "adr x16, 3f; blr x16; b 2f; 3: hint #34; ret\n"
	 "2: bl 2f; 2: adr x16, 2f; br x16; 2: hint #34; b 2f; 2:")
WORKLOAD(floats,
	 "fmov d0, #1.0; fmov d1, #3.0; fdiv d2, d0, d1; fsqrt d2, d2; fcvtzs x0, d2; mrs x0, fpsr")

/* The vDSO's way back from a handler is of no promised length. hint #34 is bti c. */
/* A budget's SIGTRAP has a negative si_code, and nothing to skip. */
void skip_instruction(void);
_Static_assert(offsetof(ucontext_t, uc_mcontext.pc) == 440, "the saved pc has moved");
asm(".pushsection .text\n"
    ".balign 4\n"
    /* The linker gives local labels of one section the same entry in the GOT. */
    ".global skip_instruction, return_from_handler\n"
    ".hidden skip_instruction, return_from_handler\n"
    "skip_instruction: hint #34; ldr w0, [x1, #8]; tbnz w0, #31, 1f\n"
    "ldr x0, [x2, #440]; add x0, x0, #4; str x0, [x2, #440]; 1: ret\n"
    "return_from_handler: mov x8, #" NUMBER(SYS_rt_sigreturn) "; svc #0\n"
    ".popsection");
/* clang-format on */

/* The two are of one length. */
static void atomics(const struct frame *frame, uint64_t laps)
{
	(getauxval(AT_HWCAP) & HWCAP_ATOMICS ? lse_atomics : barriers)(frame, laps);
}

const struct workload workloads[] = {
	[WORKLOAD_LOCKS] = { "atomics", atomics, 500, 8 + LOOP_LENGTH, .suspects = 2,
			     .is_contended = true, .is_glanced = true },
	[WORKLOAD_BRANCHES] = { "branches", jumps, 50, BRANCHES_LENGTH + LOOP_LENGTH,
				.branches = BRANCHES_COUNTED, .suspects = 1 },
	COMMON_WORKLOADS,
	{ "exceptions", exceptions, 16, EXCEPTIONS_LENGTH + LOOP_LENGTH, 2, .branches = 4,
	  .entries = 2 },
	{ "exclusives", exclusives, 100, 4 + LOOP_LENGTH, .suspects = 1, .is_contended = true },
	{ "emulated instructions", emulated, 16, LOOP_LENGTH, .suspects = 1 },
	{ "block moves", blocks, 100, 4 + LOOP_LENGTH, .suspects = 1 },
	{ "floating point", floats, 200, 6 + LOOP_LENGTH, .suspects = 1 },
};

const unsigned int nr_workloads = sizeof(workloads) / sizeof(*workloads);
_Static_assert(sizeof(workloads) <= MAX_WORKLOADS * sizeof(*workloads), "too many workloads");

void workloads_prepare(void)
{
	handle(SIGILL, skip_instruction);
	handle(SIGTRAP, skip_instruction);
}

/* clang-format off */
/* x9 counts the laps as they begin, and x10 is their start. */
int workload_spin(int fd, const struct ibudget_request *request, const volatile bool *ended)
{
	register long result asm("x0") = fd;
	register long command asm("x1") = IBUDGET_ARM;
	register const void *argument asm("x2") = request;
	register long number asm("x8") = SYS_ioctl;

	asm volatile("mov x9, #0; adr x10, 1f; svc #0; mov x8, #" NUMBER(SYS_getppid) "\n"
		     "tbnz x0, #63, 2f\n"
		     "1: add x9, x9, #1; svc #0\n"
		     ".rept " NUMBER(SPIN_LAP) " - 4; nop; .endr\n"
		     "ldrb w11, [%[ended]]; cbz w11, 1b; mov x0, #0\n"
		     "2:"
		     : "+&r"(result), "+&r"(number)
		     : "r"(command), "r"(argument), [ended] "r"(ended)
		     : "x9", "x10", "x11", "memory");
	return (int)result;
}

/* clang-format on */
uint64_t workload_spin_count(const struct ibudget_event *stop)
{
	uint64_t into_lap = (stop->pc - stop->regs[10]) / 4;

	return SPIN_LEAD + (stop->regs[9] - (into_lap > 0)) * SPIN_LAP + into_lap;
}

uint64_t workload_spin_branches(const struct ibudget_event *stop)
{
	return 1 + (workload_spin_count(stop) - SPIN_LEAD) / SPIN_LAP;
}
