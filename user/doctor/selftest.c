// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/selftest.h"

/* Any tail has a system call in it, since the least margin is longer than a lap. */
#define COUNTED_BUDGET 2000001
#define STEPPED_BUDGET 10001
#define PATIENCE_MS 20000
#define POLL_MS 50

/* Returns 0 or a negative errno. A child that cannot arm itself exits with the reason. */
static int await_stop(struct ibudget *handle, pid_t child, struct ibudget_event *event)
{
	siginfo_t end = { 0 };

	for (int waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
		int result = ibudget_next_event(handle, event, POLL_MS);

		if (result < 0)
			return result;
		if (result)
			return event->flags & IBUDGET_E_HELD ? 0 : -ESRCH;
		if (!waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT) && end.si_pid)
			return end.si_code == CLD_EXITED ? -end.si_status : -ESRCH;
	}
	return -ETIMEDOUT;
}

struct selftest selftest_run(struct ibudget *handle, const struct calibration *calibration)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_MARGIN, .count = STEPPED_BUDGET,
				.engine = IBUDGET_ENGINE_STEP);
	struct selftest stop = { .event = IBUDGET_EVENT_INIT };
	static const bool never;
	pid_t parent = getpid(), child;

	if (calibration) {
		request.count = COUNTED_BUDGET;
		request.engine = IBUDGET_ENGINE_PMU;
		request.margin = calibration->margin;
		request.calibration = calibration->counter;
	}
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child < 0)
		return (struct selftest){ .error = errno, .has_no_process = true };
	if (!child) {
		/* Released by the tool's death, it would loop for ever. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(getppid() == parent ? -workload_spin(ibudget_fd(handle), &request, &never) :
					    ESRCH);
	}
	stop.error = -await_stop(handle, child, &stop.event);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	stop.budget = request.count;
	stop.true_count = workload_spin_count(&stop.event);
	return stop;
}
