// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/user.h>
#include <unistd.h>

#include "calibration/workload.h"

#define SA_RESTORER 0x04000000
#define STRING(text) #text
#define NUMBER(macro) STRING(macro)

#define PLAIN_LENGTH 2000
#define LOOP_LENGTH 2
/* ud2 never completes. Its handler has 4, int3 is 1, and that one's handler has 3. */
#define EXCEPTIONS_LENGTH 8

/* clang-format off */
#define FRAME_IOCTL(edge)                                                                          \
	"mov $" NUMBER(SYS_ioctl) ", %%eax\n"                                                      \
	"mov %c[fd](%[frame]), %%rdi\n"                                                            \
	"mov %c[" edge "](%[frame]), %%rsi\n"                                                      \
	"mov %c[" edge "] + 8(%[frame]), %%rdx\n"                                                  \
	"syscall\n"

#define WORKLOAD(name, body)                                                                       \
	static void name(const struct frame *frame, uint64_t laps)                                 \
	{                                                                                          \
		asm volatile(FRAME_IOCTL("begin")                                                  \
			     "1:\n" body "\n"                                                      \
			     "dec %[laps]\n"                                                       \
			     "jnz 1b\n"                                                            \
			     FRAME_IOCTL("end")                                                    \
			     : [laps] "+r"(laps)                                                   \
			     : [frame] "r"(frame), [page] "r"(page),                               \
			       [fd] "i"(offsetof(struct frame, fd)),                               \
			       [begin] "i"(offsetof(struct frame, begin)),                         \
			       [end] "i"(offsetof(struct frame, end))                              \
			     : "rax", "rcx", "rdx", "rsi", "rdi", "r11", "st", "st(1)", "cc",      \
			       "memory");                                                          \
	}

const unsigned int frame_instructions = 5;

static _Alignas(PAGE_SIZE) char page[PAGE_SIZE];

WORKLOAD(plain, ".rept " NUMBER(PLAIN_LENGTH) "; nop; .endr")
WORKLOAD(faults,
	 "mov $" NUMBER(SYS_madvise) ", %%eax; mov %[page], %%rdi; mov $4096, %%esi\n"
	 "mov $" NUMBER(MADV_DONTNEED) ", %%edx; syscall; movb $1, (%[page])")
WORKLOAD(short_loop, ".rept 30; inc %%eax; .endr")
WORKLOAD(calls, "mov $" NUMBER(SYS_getppid) ", %%eax; syscall")
WORKLOAD(exceptions, "ud2; int3")
WORKLOAD(strings, "mov %[page], %%rdi; mov $100, %%ecx; rep stosb; rep stosb")
WORKLOAD(locks, ".rept 8; lock incl (%[page]); .endr")
WORKLOAD(floats, "fld1; fldpi; faddp; fstp %%st(0); fwait; fnstsw %%ax")

/* The C library's way back from a handler is of no promised length. */
void skip_ud2(void);
void do_nothing(void);
void return_from_handler(void);
_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) == 168, "the saved pc has moved");
asm(".pushsection .text\n"
    "skip_ud2: addq $2, 168(%rdx)\n"
    "do_nothing: ret\n"
    "return_from_handler: mov $" NUMBER(SYS_rt_sigreturn) ", %eax; syscall\n"
    ".popsection");
/* clang-format on */

const struct workload workloads[NR_WORKLOADS] = {
	[WORKLOAD_PLAIN] = { "plain code", plain, 50, PLAIN_LENGTH + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_FAULTS] = { "page faults", faults, 64, 6 + LOOP_LENGTH, 1, 1 },
	[WORKLOAD_INTERRUPTS] = { "interrupts", short_loop, 30000, 30 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_CALLS] = { "system calls", calls, 64, 2 + LOOP_LENGTH, 1, 1 },
	[WORKLOAD_EXCEPTIONS] = { "exceptions", exceptions, 16, EXCEPTIONS_LENGTH + LOOP_LENGTH, 3,
				  2 },
	[WORKLOAD_STRINGS] = { "rep", strings, 100, 4 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_LOCKS] = { "locked instructions", locks, 500, 8 + LOOP_LENGTH, 0, 0 },
	[WORKLOAD_FLOATS] = { "x87", floats, 200, 6 + LOOP_LENGTH, 0, 0 },
};

static void handle(int number, void (*handler)(void))
{
	const uintptr_t action[] = { (uintptr_t)handler, SA_SIGINFO | SA_RESTORER,
				     (uintptr_t)return_from_handler, 0 };

	syscall(SYS_rt_sigaction, number, action, NULL, sizeof(uint64_t));
}

void workloads_prepare(void)
{
	handle(SIGILL, skip_ud2);
	handle(SIGTRAP, do_nothing);
}

/* Two instructions lead to the loop. In it %rbx counts the laps, and %r8 is its start. */
int workload_spin(int fd, const struct ibudget_request *request)
{
	long result = SYS_ioctl;

	asm volatile("xor %%ebx, %%ebx; lea 1f(%%rip), %%r8; syscall; test %%eax, %%eax; js 2f\n"
		     "1: inc %%rbx; jmp 1b\n"
		     "2:"
		     : "+a"(result)
		     : "D"((long)fd), "S"((long)IBUDGET_ARM), "d"(request)
		     : "rbx", "rcx", "r8", "r11", "cc", "memory");
	return (int)result;
}

uint64_t workload_spin_count(const struct ibudget_event *stop)
{
	const struct user_regs_struct *regs = (const struct user_regs_struct *)stop->regs;

	return 2 + 2 * regs->rbx - (regs->rip != regs->r8);
}
