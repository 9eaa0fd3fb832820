/* SPDX-License-Identifier: LGPL-2.1 */
/* What the architectures' workloads share. Each defines FRAME_IOCTL(), NEXT_LAP and CLOBBERS. */
#ifndef IBUDGET_LIB_ARCH_WORKLOADS_H
#define IBUDGET_LIB_ARCH_WORKLOADS_H

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <unistd.h>

#include "lib/calibration/workload.h"

#define SA_RESTORER 0x04000000
#define STRING(text) #text
#define NUMBER(macro) STRING(macro)

#define PLAIN_LENGTH 2000
#define LOOP_LENGTH 2

/* clang-format off */
#define WORKLOAD(name, body)                                                                       \
	static void name(const struct frame *frame, uint64_t laps)                                 \
	{                                                                                          \
		asm volatile(FRAME_IOCTL("begin")                                                  \
			     "1:\n" body "\n"                                                      \
			     NEXT_LAP                                                              \
			     FRAME_IOCTL("end")                                                    \
			     : [laps] "+&r"(laps)                                                  \
			     : [frame] "r"(frame), [page] "r"(frame->memory),                      \
			       [copy] "r"(frame->copy),                                            \
			       [fd] "i"(offsetof(struct frame, fd)),                               \
			       [begin] "i"(offsetof(struct frame, begin)),                         \
			       [end] "i"(offsetof(struct frame, end))                              \
			     : CLOBBERS, "cc", "memory");                                          \
	}

/* The rows that are the same everywhere. Rows with no index follow the last of these. */
#define COMMON_WORKLOADS                                                                           \
	[WORKLOAD_STOPS] = { "stops", NULL, 2, .entries = 4 },                                     \
	[WORKLOAD_PLAIN] = { "plain code", plain, 50, PLAIN_LENGTH + LOOP_LENGTH,                  \
			     .suspects = PLAIN_LENGTH },                                           \
	[WORKLOAD_FAULTS] = { "page faults", faults, 64, 6 + LOOP_LENGTH, 1, .entries = 1,         \
			      .is_glanced = true },                                                \
	[WORKLOAD_INTERRUPTS] = { "interrupts", short_loop, 10000, 30 + LOOP_LENGTH,               \
				  .timed = true },                                                 \
	[NR_COMMON_WORKLOADS] = { "system calls", calls, 64, 2 + LOOP_LENGTH, 1, .entries = 1 }
/* clang-format on */

void return_from_handler(void);

static inline void handle(int number, void (*handler)(void))
{
	const uintptr_t action[] = { (uintptr_t)handler, SA_SIGINFO | SA_RESTORER,
				     (uintptr_t)return_from_handler, 0 };

	syscall(SYS_rt_sigaction, number, action, NULL, sizeof(uint64_t));
}

#endif
