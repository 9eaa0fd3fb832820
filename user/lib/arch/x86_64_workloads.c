// SPDX-License-Identifier: LGPL-2.1
#include <sys/user.h>

#include <linux/ibudget_models.h>

#include "lib/arch/workloads.h"

/* ud2 never completes. Its handler has 4, int3 is 1, and that one's handler has 3. */
#define EXCEPTIONS_LENGTH 8
/* Each of the 16 conditions four times, then 4 of jrcxz and jecxz, and 6 of the loops. */
#define BRANCHES_COUNTED (4 * 16 + 4 + 6)
/* Those, what prepares them, and the jumps that are no branches. */
#define BRANCHES_LENGTH (BRANCHES_COUNTED + 32 + 6 + 8)
/* The instructions in front of the loop of workload_spin(). The last is a branch. */
#define SPIN_LEAD 3

/* clang-format off */
#define FRAME_IOCTL(edge)                                                                          \
	"mov $" NUMBER(SYS_ioctl) ", %%eax\n"                                                      \
	"mov %c[fd](%[frame]), %%rdi\n"                                                            \
	"mov %c[" edge "](%[frame]), %%rsi\n"                                                      \
	"mov %c[" edge "] + 8(%[frame]), %%rdx\n"                                                  \
	"syscall\n"
#define NEXT_LAP "dec %[laps]; jnz 1b\n"
#define CLOBBERS "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r11", "st", "st(1)", "mm0"

const unsigned int frame_instructions = 5;
const unsigned int possible_models = ~0U;
const unsigned int possible_branch_events =
	~(1U << IBUDGET_BRANCHES_ARM | 1U << IBUDGET_BRANCHES_APPLE);

WORKLOAD(plain, ".rept " NUMBER(PLAIN_LENGTH) "; nop; .endr")
WORKLOAD(faults,
	 "mov $" NUMBER(SYS_madvise) ", %%eax; mov %[page], %%rdi; mov $4096, %%esi\n"
	 "mov $" NUMBER(MADV_DONTNEED) ", %%edx; syscall; movb $1, (%[page])")
WORKLOAD(short_loop, ".rept 30; inc %%eax; .endr")
WORKLOAD(calls, "mov $" NUMBER(SYS_getppid) ", %%eax; syscall")
WORKLOAD(exceptions, "ud2; int3")
WORKLOAD(strings, "mov %[page], %%rdi; mov $100, %%ecx; rep stosb; rep stosb")
WORKLOAD(locks, ".rept 8; lock incl (%[page]); .endr")
/* A comparison may fuse with the jump behind it. The call keeps clear of the red zone. */
WORKLOAD(jumps,
	 ".irp cc, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g\n"
	 "cmp %%eax, %%eax; j\\cc 2f; 2: %{disp32%} j\\cc 2f\n"
	 "2: cmp %[laps], %%rsp; j\\cc 2f; 2: %{disp32%} j\\cc 2f; 2:\n"
	 ".endr\n"
	 "xor %%ecx, %%ecx; jrcxz 2f; 2: jecxz 2f; 2: inc %%ecx; jrcxz 2f; 2: jecxz 2f\n"
	 "2: mov $3, %%ecx; 2: loop 2b\n"
	 "mov $3, %%ecx; test %%ecx, %%ecx; loope 2f; 2: loopne 2b; nop\n"
	 "add $-128, %%rsp; call 3f; jmp 2f; 3: ret; 2: sub $-128, %%rsp\n"
	 "lea 2f(%%rip), %%rax; jmp *%%rax; 2: nop")
WORKLOAD(long_copy, "mov %[page], %%rsi; lea (%%rsi, %[copy]), %%rdi; mov %[copy], %%rcx; rep movsb")
/* It copies 8 KB from the first two pages to the middle of the third, and so into two more. */
WORKLOAD(absent_copy,
	 "mov $" NUMBER(SYS_madvise) ", %%eax; lea 0x3000(%[page]), %%rdi; mov $0x2000, %%esi\n"
	 "mov $" NUMBER(MADV_DONTNEED) ", %%edx; syscall\n"
	 "mov %[page], %%rsi; lea 0x2800(%[page]), %%rdi; mov $0x2000, %%ecx; rep movsb")
/* The division sets the precision flag, which stays set. */
WORKLOAD(floats,
	 "fld1; fldpi; fdivp; fsqrt; fwait; fstp %%st(0); fnstsw %%ax; pxor %%mm0, %%mm0; emms")
WORKLOAD(resets, "fninit; fnclex; fnsave (%[page])")
/* The one exit to a hypervisor that user mode can always cause. */
WORKLOAD(identify, "xor %%eax, %%eax; cpuid")

/* The C library's way back from a handler is of no promised length. */
void skip_ud2(void);
void do_nothing(void);
_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) == 168, "the saved pc has moved");
asm(".pushsection .text\n"
    "skip_ud2: addq $2, 168(%rdx)\n"
    "do_nothing: ret\n"
    "return_from_handler: mov $" NUMBER(SYS_rt_sigreturn) ", %eax; syscall\n"
    ".popsection");
/* clang-format on */

const struct workload workloads[] = {
	[WORKLOAD_LOCKS] = { "locked instructions", locks, 500, 8 + LOOP_LENGTH, .suspects = 8,
			     .is_contended = true, .is_glanced = true },
	[WORKLOAD_BRANCHES] = { "branches", jumps, 50, BRANCHES_LENGTH + LOOP_LENGTH,
				.branches = BRANCHES_COUNTED, .suspects = 1 },
	COMMON_WORKLOADS,
	{ "exceptions", exceptions, 16, EXCEPTIONS_LENGTH + LOOP_LENGTH, 3, .entries = 2 },
	{ "rep", strings, 100, 4 + LOOP_LENGTH, .suspects = 1 },
	{ "an interrupted rep", long_copy, 1, 4 + LOOP_LENGTH, .timed = true, .copies = true },
	{ "a rep that faults", absent_copy, 3, 9 + LOOP_LENGTH, 1, .entries = 2 },
	{ "x87", floats, 200, 9 + LOOP_LENGTH, .suspects = 1, .is_glanced = true },
	{ "x87 resets", resets, 100, 3 + LOOP_LENGTH, .suspects = 1, .is_avoidable = true,
	  .is_glanced = true },
	{ "cpuid", identify, 64, 2 + LOOP_LENGTH, .suspects = 1, .is_glanced = true },
};

const unsigned int nr_workloads = sizeof(workloads) / sizeof(*workloads);
_Static_assert(sizeof(workloads) <= MAX_WORKLOADS * sizeof(*workloads), "too many workloads");

void workloads_prepare(void)
{
	handle(SIGILL, skip_ud2);
	handle(SIGTRAP, do_nothing);
}

/* clang-format off */
/*
 * %rbx counts the laps as they begin, and %r8 is their start. Each instruction has three bytes, but
 * for the last, so that the pc tells how many have run.
 */
int workload_spin(int fd, const struct ibudget_request *request, const volatile bool *ended)
{
	long result = SYS_ioctl, command = IBUDGET_ARM;

	asm volatile("xor %%ebx, %%ebx; lea 1f(%%rip), %%r8; mov $" NUMBER(SYS_getppid) ", %%r9d\n"
		     "mov %[ended], %%r10; syscall; mov %%r10, %%rsi; test %%eax, %%eax; js 2f\n"
		     "1: inc %%rbx; mov %%r9, %%rax; rex.w syscall\n"
		     ".rept " NUMBER(SPIN_LAP) " - 5; nopl (%%rax); .endr\n"
		     "cmpb $0, (%%rsi); je 1b; xor %%eax, %%eax\n"
		     "2:"
		     : "+a"(result), "+S"(command)
		     : "D"((long)fd), "d"(request), [ended] "r"(ended)
		     : "rbx", "rcx", "r8", "r9", "r10", "r11", "cc", "memory");
	return (int)result;
}

/* clang-format on */
uint64_t workload_spin_count(const struct ibudget_event *stop)
{
	const struct user_regs_struct *regs = (const struct user_regs_struct *)stop->regs;
	uint64_t into_lap = (regs->rip - regs->r8) / 3;

	return SPIN_LEAD + (regs->rbx - (into_lap > 0)) * SPIN_LAP + into_lap;
}

uint64_t workload_spin_branches(const struct ibudget_event *stop)
{
	return 1 + (workload_spin_count(stop) - SPIN_LEAD) / SPIN_LAP;
}
