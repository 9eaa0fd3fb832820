// SPDX-License-Identifier: LGPL-2.1
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/calibration/bare_thread.h"

#define THREAD_FLAGS                                                                               \
	(CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_PARENT_SETTID |             \
	 CLONE_CHILD_CLEARTID)

void bare_thread_start(struct bare_thread *thread, int (*function)(void *), void *argument)
{
	thread->is_to_end = false;
	thread->tid = 0;
	clone(function, thread->stack + BARE_STACK_SIZE, THREAD_FLAGS, argument, &thread->tid, NULL,
	      &thread->tid);
}

void bare_thread_end(struct bare_thread *thread)
{
	thread->is_to_end = true;
	for (pid_t tid; (tid = thread->tid);)
		syscall(SYS_futex, &thread->tid, FUTEX_WAIT, tid, NULL);
}
