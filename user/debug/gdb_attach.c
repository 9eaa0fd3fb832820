// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "debug/gdb_attach.h"

/* Attaching to a stopped process leaves a SIGSTOP over, which would cut the first command short. */
#define GDB_OPTIONS "-q -iex 'handle SIGSTOP nostop noprint nopass'"
#define SELECT_THREAD                                                                              \
	"'python [t.switch() for t in gdb.selected_inferior().threads() if t.ptid[1] == %d]'"

#define STOP_POLL_MS 1
/* Someone else may continue the process before we have seen it stopped. */
#define STOP_MAX_POLLS 5000

void gdb_leave_stopped(struct target *target, const struct ibudget_event *stop)
{
	/* To the thread, not the process: it must meet the signal before its next instruction. */
	tgkill(stop->pid, stop->tid, SIGSTOP);
	target_release(target);
	for (int i = 0; i < STOP_MAX_POLLS && !strchr("TtZX", process_state(stop->tid)); i++)
		poll(NULL, 0, STOP_POLL_MS);
}

static _Noreturn void run_anchors(pid_t pid)
{
	sigset_t none;
	pid_t inner;

	prctl(PR_SET_NAME, "ibudget-anchor");
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	inner = fork();
	if (inner)
		setpgid(0, 0);
	closefrom(0);
	if (inner) {
		waitpid(inner, NULL, 0);
	} else {
		/* The C library has a function for it only from 2.36. */
		struct pollfd end = { .fd = (int)syscall(SYS_pidfd_open, pid, 0),
				      .events = POLLIN };

		if (end.fd >= 0)
			poll(&end, 1, -1);
	}
	_exit(EXIT_SUCCESS);
}

/*
 * The kernel hangs up on a process group with a stopped member when the group is orphaned: when no
 * member is left whose parent is in another group of the session. The end of the tool, or of the
 * script that ran it, would do that. So two idle processes stay for as long as @pid lives: one in
 * the group, and its parent outside.
 */
bool gdb_let_outlive(pid_t pid, GError **error)
{
	int ready[2];
	pid_t outer;

	if (pipe2(ready, O_CLOEXEC))
		return fail_errno(error, "make a pipe");
	outer = fork();
	if (outer < 0)
		fail_errno(error, "start a process");
	if (!outer)
		run_anchors(pid);
	close(ready[1]);
	poll(&(struct pollfd){ .fd = ready[0] }, 1, -1);
	close(ready[0]);
	return outer > 0;
}

/* Like EDITOR, IBUDGET_GDB is a piece of shell, so it can carry options. */
static const char *gdb_name(void)
{
	const char *name = getenv("IBUDGET_GDB");

	return name && *name ? name : "gdb";
}

static bool fail_to_run_gdb(GError **error)
{
	return fail(error, "cannot run '%s'; install gdb or set IBUDGET_GDB", gdb_name());
}

bool gdb_check(GError **error)
{
	g_autofree char *command =
		g_strdup_printf("exec >/dev/null 2>&1; set -- %s\ncommand -v \"$1\"", gdb_name());

	return system(command) <= 0 || fail_to_run_gdb(error);
}

bool gdb_become(const char *arguments, GError **error)
{
	g_autofree char *command = g_strdup_printf("exec %s %s", gdb_name(), arguments);

	execl("/bin/sh", "sh", "-c", command, NULL);
	return fail_to_run_gdb(error);
}

/* A file or pipe on stdin is the program's input, which gdb would take for commands. */
static void leave_stdin_to_program(void)
{
	if (isatty(STDIN_FILENO))
		return;
	close(STDIN_FILENO);
	if (open("/dev/tty", O_RDWR) < 0)
		open("/dev/null", O_RDONLY);
}

static char *gdb_arguments(const struct ibudget_event *stop)
{
	if (stop->tid == stop->pid)
		return g_strdup_printf(GDB_OPTIONS " -p %d", stop->pid);
	/*
	 * With -p TID, gdb takes that thread for the process. These -iex commands select it in the
	 * real process, before any -ex of the user's.
	 */
	return g_strdup_printf(GDB_OPTIONS " -iex 'attach %d' -iex " SELECT_THREAD, stop->pid,
			       stop->tid);
}

bool gdb_attach(const struct target *target, const struct ibudget_event *stop)
{
	g_autofree char *arguments = gdb_arguments(stop);
	pid_t gdb = fork();
	int status;

	if (!gdb) {
		signals_give_back(target->signals);
		if (target->child)
			leave_stdin_to_program();
		gdb_become(arguments, target->error);
		_exit(ERROR_NOT_FOUND);
	}
	status = gdb < 0 ? ERROR_CANNOT_RUN : signals_wait_for(target->signals, gdb);
	if (status == ERROR_NOT_FOUND || status == ERROR_CANNOT_RUN)
		fail_to_run_gdb(target->error);
	if (*target->error && target->child)
		kill(target->child, SIGKILL);
	kill(stop->pid, *target->error && target->child ? SIGKILL : SIGCONT);
	return !*target->error;
}
