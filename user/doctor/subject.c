// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "doctor/subject.h"
#include "lib/calibration/rival.h"

#define STACK_SIZE 65536
#define PATIENCE_MS 60000
#define POLL_MS 50

/* What a workload has the address of is at the same one in each child. */
static struct {
	_Alignas(16) char stack[STACK_SIZE];
	char *memory;
	struct frame frame;
	struct rival rival;
	pid_t parent;
} home;

static int run_workload(void *context)
{
	const struct subject *subject = context;
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_EXITKILL,
				.engine = IBUDGET_ENGINE_STEP);
	sigset_t none;
	int thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != home.parent)
		_exit(ESRCH);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	workloads_prepare();
	madvise(home.memory, WORKLOAD_MEMORY, MADV_NOHUGEPAGE);
	home.frame = (struct frame){ .fd = -1, .memory = home.memory, .copy = subject->copy };
	if (subject->workload->is_contended)
		rival_start(&home.rival, home.memory);
	thread = ibudget_arm(subject->handle, &request);
	if (thread < 0)
		_exit(-thread);
	subject->workload->run(&home.frame, subject->laps);
	return 0;
}

int await_event(struct ibudget *handle, pid_t child, struct ibudget_event *event)
{
	siginfo_t end = { 0 };

	*event = (struct ibudget_event)IBUDGET_EVENT_INIT;
	for (int waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
		int result = ibudget_next_event(handle, event, end.si_pid ? 0 : POLL_MS);

		if (result > 0 && event->pid != child)
			continue;
		if (result)
			return MIN(result, 0);
		if (end.si_pid)
			return end.si_code == CLD_EXITED && end.si_status ? -end.si_status : -ESRCH;
		waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT);
	}
	return -ETIMEDOUT;
}

static bool take_event(struct subject *subject, int refusal)
{
	refusal = refusal ?: await_event(subject->handle, subject->pid, &subject->event);
	return !refusal ||
	       fail(subject->error,
		    "no stop in the workload '%s': %s; end other budgets, and check that the module and the tool are of one version",
		    subject->workload->name, strerror(-refusal));
}

bool subject_start(struct subject *subject)
{
	home.memory = home.memory ?: must(aligned_alloc(LARGEST_PAGE, WORKLOAD_MEMORY));
	home.parent = getpid();
	subject->pid = clone(run_workload, home.stack + STACK_SIZE, SIGCHLD, subject);
	return subject->pid < 0 ? fail_errno(subject->error, "start a process") :
				  take_event(subject, 0);
}

bool subject_run(struct subject *subject, struct ibudget_request request)
{
	request.flags |= IBUDGET_F_HOLD | IBUDGET_F_EXITKILL | IBUDGET_F_TOTAL | IBUDGET_F_MARGIN;
	request.thread = subject->event.thread;
	return take_event(subject, ibudget_rearm(subject->handle, &request));
}

void subject_end(struct subject *subject)
{
	if (subject->pid <= 0)
		return;
	kill(subject->pid, SIGKILL);
	waitpid(subject->pid, NULL, 0);
	subject->pid = 0;
}
