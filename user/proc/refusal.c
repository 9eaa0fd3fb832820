// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <ibudget.h>

#include "base/error.h"
#include "proc/process.h"
#include "proc/refusal.h"

#define LIMIT(name) "/sys/module/ibudget/parameters/" name

bool fail_to_open_device(GError **error, int refusal)
{
	switch (-refusal) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail(error, "the ibudget module is not loaded; " MODULE_REMEDY);
	case EACCES:
	case EPERM:
		return fail(error,
			    "no permission to open %s; join the group that owns it, or run as root",
			    IBUDGET_DEVICE);
	case EDQUOT:
		return fail_refused(error, refusal);
	default:
		errno = -refusal;
		return fail_errno(error, "open " IBUDGET_DEVICE);
	}
}

bool fail_refused(GError **error, int refusal)
{
	switch (-refusal) {
	case ENODEV:
		return fail(
			error,
			"this machine has no instruction counter (PMU); use --engine step, or the guest: tests/vm/run");
	case ENOEXEC:
		return fail(error, "32-bit programs cannot be counted; build it for 64 bits");
	case EBUSY:
		return fail(error, "the thread has a budget already; end the ibudget that set it");
	case EUSERS:
		return fail(
			error,
			"you have as many threads under budget as the module allows; end some, or have root raise %s",
			LIMIT("max_threads"));
	case EDQUOT:
		return fail(
			error,
			"your budgets take as much kernel memory as the module allows; end some, or have root raise %s",
			LIMIT("max_memory"));
	case EOPNOTSUPP:
		return fail(
			error,
			"schedules need Linux 6.8.3, or 6.1.84, 6.6.24 or 6.7.12 of those series; update the kernel");
	case EINVAL:
	case E2BIG:
	case ENOTTY:
		return fail(
			error,
			"the module refused the request; check the margin and addresses, and that the module is version %s",
			IBUDGET_VERSION);
	default:
		errno = -refusal;
		return fail_errno(error, "set a budget");
	}
}

bool fail_to_attach(GError **error, int refusal, pid_t tid)
{
	pid_t tracer = (pid_t)procfs_status(tid, "TracerPid:");

	if (refusal == -ESRCH || (refusal == -EPERM && process_state(tid) == 'Z'))
		return fail(error,
			    "no such process or thread is alive: %d; find its id with ps -eL", tid);
	if (refusal == -EPERM && tracer)
		return fail(error, "thread %d is being traced by process %d; detach that first",
			    tid, tracer);
	if (refusal == -EPERM)
		return fail(
			error,
			"no permission to control thread %d; run as its owner or as root, and check kernel.yama.ptrace_scope",
			tid);
	return fail_refused(error, refusal);
}
