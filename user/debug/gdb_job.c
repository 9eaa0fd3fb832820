// SPDX-License-Identifier: GPL-2.0
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "debug/gdb_attach.h"
#include "debug/gdb_job.h"
#include "target/first_pid.h"
#include "target/namespace.h"
#include "target/terminal.h"
#include "target/userns.h"

struct job {
	const char *arguments;
	struct signals *signals;
	bool has_group; /* of its own */
	bool is_in_foreground;
};

/* gdb has no right to set the next id, so this does it for the extension, and answers if it has. */
static int serve_ids(int channel)
{
	sigset_t all;
	pid_t last;

	prctl(PR_SET_NAME, "ibudget-ids");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	dup2(channel, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	capabilities_use(ALL_CAPABILITIES);
	while (recv(STDIN_FILENO, &last, sizeof(last), 0) == sizeof(last))
		send(STDIN_FILENO, &(bool){ init_set_last_pid(last) }, sizeof(bool), 0);
	return EXIT_SUCCESS;
}

/* Without it the program gets other ids, which its scheduler warns of. */
static void start_id_server(void)
{
	g_autofree char *number = NULL;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		return;
	if (!fork())
		_exit(serve_ids(ends[1]));
	close(ends[1]);
	number = g_strdup_printf("%d", ends[0]);
	setenv("IBUDGET_GDB_IDS", number, true);
}

static int become_gdb(void *context)
{
	const struct job *job = context;
	GError *error = NULL;

	/* gdb takes the terminal back from its program by the id of its group, so it needs one. */
	if (job->has_group && !setpgid(0, 0) && job->is_in_foreground)
		terminal_give_to(getpid());
	signals_give_back(job->signals);
	start_id_server();
	gdb_become(job->arguments, &error);
	return ERROR_NOT_FOUND;
}

static void pass_terminal(pid_t from, pid_t to)
{
	if (terminal_group() == from)
		terminal_give_to(to);
}

/* The user's shell knows only the tool's group, so that stops with gdb, and gdb goes on with it. */
static void stop_along(pid_t gdb, int number)
{
	pass_terminal(gdb, getpgrp());
	kill(0, number);
	pass_terminal(getpgrp(), gdb);
	kill(-gdb, SIGCONT);
}

int gdb_job_run(const char *arguments, struct signals *signals, char **obstacle, GError **error)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	struct job job = { arguments, signals, foreground >= 0, foreground == getpgrp() };
	struct init_plan plan = { PARENT_PID, become_gdb, &job, .is_job = true };
	struct pid_namespace ns;
	int status;

	if (!signals_take_over(signals, error))
		return -1;
	if (!namespace_open(&ns, &plan, obstacle)) {
		signals_give_back(signals);
		return -1;
	}
	signals->inner_pid = plan.first_pid;
	namespace_proceed(&ns);
	while ((status = namespace_wait(&ns, signals)) >= 0 && WIFSTOPPED(status)) {
		if (job.has_group)
			stop_along(ns.first, WSTOPSIG(status));
	}
	pass_terminal(ns.first, getpgrp());
	namespace_close(&ns);
	signals->inner_pid = 0;
	return exit_status_of(status < 0 ? SIGKILL : status);
}
