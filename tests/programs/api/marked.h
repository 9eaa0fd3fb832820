/* SPDX-License-Identifier: GPL-2.0 */
/* A system call whose arguments are marks, and the places where a mark can be looked for. */
#ifndef MARKED_H
#define MARKED_H

#include "api.h"

#define MARK(index) (0x7a000100L + (index))

/* Makes call @nr with the marks. Leaves its result in @after[0], and the registers behind that. */
void call_with_marks(long nr, const long marks[IBUDGET_NR_ARGS], long after[1 + IBUDGET_NR_ARGS]);

#ifdef __x86_64__
asm(".text; call_with_marks: push %rdx; mov %rdi, %rax; mov (%rsi), %rdi; mov 16(%rsi), %rdx;"
    "mov 24(%rsi), %r10; mov 32(%rsi), %r8; mov 40(%rsi), %r9; mov 8(%rsi), %rsi; syscall;"
    "pop %rcx; mov %rax, (%rcx); mov %rdi, 8(%rcx); mov %rsi, 16(%rcx); mov %rdx, 24(%rcx);"
    "mov %r10, 32(%rcx); mov %r8, 40(%rcx); mov %r9, 48(%rcx); ret");

#define FIRST_KEPT(nr) ((void)(nr), MARK(0))
#define SECOND_ARG(user) ((user)->rsi)
#define RESULT(user) ((long)(user)->rax)
#define FRAME_SECOND_ARG(context) ((context)->uc_mcontext.gregs[REG_RSI])
#else
/* The result takes the first argument's register, and the number's is kept instead. */
asm(".text; call_with_marks: mov x9, x2; mov x8, x0; ldp x2, x3, [x1, 16]; ldp x4, x5, [x1, 32];"
    "ldp x0, x1, [x1]; svc 0; stp x0, x8, [x9]; stp x1, x2, [x9, 16]; stp x3, x4, [x9, 32];"
    "str x5, [x9, 48]; ret");

#define FIRST_KEPT(nr) (nr)
#define SECOND_ARG(user) ((user)->regs[1])
#define RESULT(user) ((long)(user)->regs[0])
#define FRAME_SECOND_ARG(context) ((context)->uc_mcontext.regs[1])
#endif

/* For a call that ignores its arguments. Fails unless every register comes back. */
static inline long marked_call(long nr)
{
	static const long marks[] = { MARK(0), MARK(1), MARK(2), MARK(3), MARK(4), MARK(5) };
	long after[1 + IBUDGET_NR_ARGS];

	call_with_marks(nr, marks, after);
	CHECK_EQ(after[1], FIRST_KEPT(nr));
	for (int i = 1; i < IBUDGET_NR_ARGS; i++)
		CHECK_EQ(after[1 + i], MARK(i));
	return after[0];
}

static inline const struct user_regs_struct *regs_of(const struct ibudget_event *event)
{
	return (const struct user_regs_struct *)event->regs;
}

#endif
