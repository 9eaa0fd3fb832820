// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "target/signals.h"

/* SIGPIPE is here so that a closed report is an error to handle, with the program still held. */
static const int taken[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE };

bool signals_take_over(struct signals *signals, GError **error)
{
	sigset_t set;

	if (signals->are_taken)
		return true;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&set, taken[i]);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (signals->fd < 0)
		return fail_errno(error, "watch for signals");
	sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	signals->original_sigchld = signal(SIGCHLD, SIG_DFL);
	signals->are_taken = true;
	return true;
}

void signals_give_back(struct signals *signals)
{
	if (!signals->are_taken)
		return;
	signals->are_taken = false;
	close(signals->fd);
	signal(SIGCHLD, signals->original_sigchld);
	sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

bool child_is_alive(pid_t child)
{
	siginfo_t info = { 0 };

	return child && !waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) && !info.si_pid;
}

bool signals_would_end(const struct signals *signals, int number)
{
	struct sigaction action;

	sigaction(number, NULL, &action);
	return action.sa_handler != SIG_IGN && !sigismember(&signals->original_mask, number);
}

static bool can_take_signals(const struct signals *signals, pid_t child)
{
	struct pollfd end = { .events = POLLIN };
	bool is_alive;

	if (!child || !signals->inner_pid)
		return child_is_alive(child);
	/* The C library has a function for it only from 2.36. */
	end.fd = (int)syscall(SYS_pidfd_open, child, 0);
	if (end.fd < 0)
		return errno != ESRCH;
	is_alive = !poll(&end, 1, 0);
	close(end.fd);
	return is_alive;
}

/* A sender in a namespace below is named by the id that it has there. */
static bool is_from(const struct signals *signals, const struct signalfd_siginfo *info, pid_t child)
{
	return child && (pid_t)info->ssi_pid == (signals->inner_pid ?: child);
}

static bool has_from_keyboard(const struct signalfd_siginfo *info, pid_t child)
{
	return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGHUP &&
	       getpgid(child) == getpgrp();
}

static void forward(struct signals *signals, pid_t child)
{
	struct signalfd_siginfo info;
	int number;

	if (read(signals->fd, &info, sizeof(info)) != sizeof(info))
		return;
	number = (int)info.ssi_signo;
	signals->saw_ctrl_c |= number == SIGINT && info.ssi_code == SI_KERNEL;
	if (number == SIGCHLD || number == SIGPIPE)
		return;
	if (number != SIGUSR1 && number != SIGUSR2) {
		signals->is_asked_to_end |= signals_would_end(signals, number);
		if (!is_from(signals, &info, child))
			signals->interruption = number;
	}
	/* Ctrl-C, and the child's own kill(0, ...), go to the whole process group. */
	if (!can_take_signals(signals, child))
		signals->fatal = signals_would_end(signals, number) ? number : signals->fatal;
	else if (!has_from_keyboard(&info, child) && !is_from(signals, &info, child))
		kill(child, number);
}

int signals_poll(struct signals *signals, pid_t child, struct pollfd sources[2], int timeout_ms)
{
	struct pollfd all[] = { sources[0],
				sources[1],
				{ .fd = signals->are_taken ? signals->fd : -1, .events = POLLIN } };
	int ready = poll(all, ARRAY_SIZE(all), timeout_ms);

	sources[0] = all[0];
	sources[1] = all[1];
	if (ready > 0 && all[2].revents)
		forward(signals, child);
	return ready;
}

int exit_status_of(int wait_status)
{
	return WIFSIGNALED(wait_status) ? ERROR_SIGNALLED + WTERMSIG(wait_status) :
					  WEXITSTATUS(wait_status);
}

int signals_wait_for(struct signals *signals, pid_t child)
{
	int status;

	while (signals->are_taken && child_is_alive(child))
		forward(signals, child);
	return waitpid(child, &status, 0) < 0 ? ERROR_FAILED : exit_status_of(status);
}
