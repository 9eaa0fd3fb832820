// SPDX-License-Identifier: LGPL-2.1
/*
 * Arming another thread. Tracing it for a moment is the proof that the caller may control it. A stop
 * would cut its system call short, and PTRACE_DETACH needs one. So the tracer is a thread that exits.
 */
#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ibudget.h>

#include "lib/restart.h"
#include "os/procfs.h"
#include "os/syscalls.h"

#define NAP_US 20
#define IGNORED_BY_DEFAULT                                                                         \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

struct attachment {
	struct ibudget *handle;
	int (*act)(struct ibudget *handle, const struct ibudget_request *request);
	const struct ibudget_request *request;
	pid_t tracer;
	int result;
};

/* Would nothing come of @signal? */
static bool ignores(pid_t tid, int signal)
{
	return SIGNAL_BIT(signal) & (procfs_signals(tid, "SigIgn:") |
				     (IGNORED_BY_DEFAULT & ~procfs_signals(tid, "SigCgt:")));
}

/* A timeout then starts over, which is still better than an error that the program did not cause. */
static void hide_stop(pid_t tid, const struct blocked_call *call)
{
	struct user_regs_struct regs;
	struct iovec set = { &regs, sizeof(regs) };

	if (!ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) && set.iov_len == sizeof(regs) &&
	    (syscall_of(restart_rewind(tid, &regs, call))->flags & SYSCALL_FAILS_AT_STOP))
		ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &set);
}

/* Returns the wait status of the stop, or a negative errno. */
static int stop_tracee(pid_t tid)
{
	int status;

	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0)
		return -errno;
	while (waitpid(tid, &status, __WALL) < 0) {
		if (errno != EINTR)
			return -errno;
	}
	return WIFSTOPPED(status) ? status : -ESRCH;
}

static int arm_stopped(struct ibudget *handle, const struct ibudget_request *request)
{
	struct blocked_call call = restart_prepare(request->tid);
	int status = stop_tracee(request->tid), thread;
	long taken;

	if (status < 0)
		return status;
	thread = ibudget_arm(handle, request);
	if (status >> 8 == (PTRACE_EVENT_STOP << 8 | SIGTRAP))
		hide_stop(request->tid, &call);
	/* Any other stop has taken a signal away from the thread. */
	taken = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
	/* This fails only for a thread that was killed meanwhile, which its last event reports. */
	ptrace(PTRACE_DETACH, request->tid, NULL, taken);
	return thread;
}

/* A signal that it stops for stays with it, since nobody waits for that stop. */
static int arm_undisturbed(struct ibudget *handle, const struct ibudget_request *request)
{
	struct blocked_call call = restart_prepare(request->tid);
	int thread = ibudget_arm(handle, request);
	siginfo_t info;

	/* Only under a tracer does a signal that is ignored end a system call. */
	if (!ptrace(PTRACE_GETSIGINFO, request->tid, NULL, &info) &&
	    ignores(request->tid, info.si_signo))
		hide_stop(request->tid, &call);
	return thread;
}

static void *trace(void *argument)
{
	struct attachment *attachment = argument;
	const struct ibudget_request *request = attachment->request;

	attachment->tracer = gettid();
	if (ptrace(PTRACE_SEIZE, request->tid, NULL, NULL) < 0)
		attachment->result = -errno;
	else
		attachment->result = attachment->act(attachment->handle, request);
	return NULL;
}

static int as_tracer(struct attachment attachment)
{
	sigset_t blocked, own;
	pthread_t tracer;
	int error;

	sigfillset(&blocked);
	pthread_sigmask(SIG_SETMASK, &blocked, &own);
	error = pthread_create(&tracer, NULL, trace, &attachment);
	/* A handler that waits for any child would take the tracee's stop, and cancel its signal. */
	blocked = own;
	sigaddset(&blocked, SIGCHLD);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	if (!error) {
		pthread_join(tracer, NULL);
		/* A thread can be joined before it has let go of its tracee. */
		while ((pid_t)procfs_status(attachment.request->tid, "TracerPid:") ==
		       attachment.tracer)
			usleep(NAP_US);
	}
	pthread_sigmask(SIG_SETMASK, &own, NULL);
	return error ? -error : attachment.result;
}

int ibudget_attach(struct ibudget *handle, const struct ibudget_request *request)
{
	/* These two ask for an event, even of a thread that sleeps for ever. */
	bool stops = !request->count || (request->flags & IBUDGET_F_TURNS);

	return as_tracer((struct attachment){ .handle = handle,
					      .act = stops ? arm_stopped : arm_undisturbed,
					      .request = request });
}

static int grant(struct ibudget *handle, const struct ibudget_request *request)
{
	return ibudget_control(handle, request->thread, IBUDGET_C_GRANT);
}

int ibudget_grant(struct ibudget *handle, unsigned int thread)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;
	int refusal = ibudget_query(handle, thread, &status);
	struct ibudget_request request = { .thread = thread, .tid = status.tid };

	return refusal ?:
			 as_tracer((struct attachment){
				 .handle = handle, .act = grant, .request = &request });
}
