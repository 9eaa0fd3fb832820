/* SPDX-License-Identifier: LGPL-2.1 */
/* A thread that the C library does not know of, since its own would take locks. For run_apart(). */
#ifndef IBUDGET_LIB_CALIBRATION_BARE_THREAD_H
#define IBUDGET_LIB_CALIBRATION_BARE_THREAD_H

#include <stdbool.h>
#include <sys/types.h>

#define BARE_STACK_SIZE 16384

struct bare_thread {
	_Alignas(16) char stack[BARE_STACK_SIZE];
	volatile bool is_to_end; /* for its function to heed */
	volatile pid_t tid; /* 0 once it has exited, or if it could not be made */
};

void bare_thread_start(struct bare_thread *thread, int (*function)(void *), void *argument);
/* Tells it to end, and waits for that. */
void bare_thread_end(struct bare_thread *thread);

#endif
