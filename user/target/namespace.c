// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "os/procfs.h"
#include "target/first_pid.h"
#include "target/namespace.h"
#include "target/terminal.h"
#include "target/userns.h"

/* From init and from the first process, in either order. */
#define NR_GREETINGS 2

static char *describe(struct init_note note)
{
	static const char *const causes[] = {
		[NOTE_NO_NAMESPACE] = "no pid namespace can be made here",
		[NOTE_NO_MAP] = "a user namespace has no rights here",
		[NOTE_NO_PROC] = "a new /proc cannot be mounted here",
		[NOTE_NO_ID] = "the kernel does not give out the id",
		[NOTE_NO_PROCESS] = "no process can be started in a pid namespace",
	};

	if (note.kind < NOTE_NO_NAMESPACE)
		return g_strdup("a process in the pid namespace was killed");
	return g_strdup_printf("%s: %s", causes[note.kind], strerror(note.number));
}

/* The kernel names the sender by its id in the tool's namespace. */
static struct init_note receive(struct pid_namespace *ns)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct ucred))];
	} control;
	struct init_note note;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &note, sizeof(note) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	struct ucred sender;

	if (TEMP_FAILURE_RETRY(recvmsg(ns->channel, &message, 0)) != sizeof(note))
		return (struct init_note){ NOTE_NONE, 0 };
	memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
	if (note.kind == NOTE_BORN)
		ns->first = sender.pid;
	ns->is_lingering |= note.kind == NOTE_LINGERING;
	return note;
}

/* fork() takes no flags, and unshare() would put all the tool's later children there too. */
static pid_t start_init(const struct init_plan *plan, const int ends[2])
{
	bool has_user_ns = userns_is_needed();
	unsigned long flags = CLONE_NEWPID | CLONE_NEWNS | (has_user_ns ? CLONE_NEWUSER : 0);
	struct init_origin origin = { has_user_ns, geteuid(), getegid(),
				      .capabilities = capabilities_use(ALL_CAPABILITIES) };
	sigset_t all;
	pid_t init;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &origin.mask);
	init = (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
	if (!init) {
		close(ends[0]);
		_exit(init_run(plan, &origin, ends[1]));
	}
	init = init < 0 ? -errno : init;
	sigprocmask(SIG_SETMASK, &origin.mask, NULL);
	capabilities_use(origin.capabilities);
	return init;
}

bool namespace_open(struct pid_namespace *ns, const struct init_plan *plan, char **obstacle)
{
	int ends[2];
	pid_t init;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		*obstacle = describe((struct init_note){ NOTE_NO_PROCESS, errno });
		return false;
	}
	init = setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ?
		       -errno :
		       start_init(plan, ends);
	close(ends[1]);
	if (init < 0) {
		close(ends[0]);
		*obstacle = describe((struct init_note){ NOTE_NO_NAMESPACE, -init });
		return false;
	}
	*ns = (struct pid_namespace){ .init = init,
				      .channel = ends[0],
				      .had_terminal = terminal_group() == getpgrp() };
	for (int i = 0; i < NR_GREETINGS; i++) {
		struct init_note note = receive(ns);

		if (note.kind != NOTE_READY && note.kind != NOTE_BORN) {
			*obstacle = describe(note);
			namespace_kill(ns);
			namespace_close(ns);
			return false;
		}
	}
	return true;
}

void namespace_proceed(const struct pid_namespace *ns)
{
	send(ns->channel, "", 1, MSG_NOSIGNAL);
}

int namespace_wait(struct pid_namespace *ns, struct signals *signals)
{
	struct pollfd sources[] = { { .fd = ns->channel, .events = POLLIN }, { .fd = -1 } };
	struct init_note note;

	while (!sources[0].revents)
		signals_poll(signals, ns->first, sources, -1);
	note = receive(ns);
	if (note.kind == NOTE_STOPPED)
		return W_STOPCODE(note.number);
	return note.kind == NOTE_ENDED ? note.number : -1;
}

void namespace_kill(const struct pid_namespace *ns)
{
	if (ns->init)
		kill(ns->init, SIGKILL);
}

/* A shell in there cannot name the group that it took the terminal from, to hand it back. */
static void reclaim_terminal(void)
{
	pid_t group = terminal_group();

	if (group > 0 && group != getpgrp() && kill(-group, 0) && errno == ESRCH)
		terminal_give_to(getpgrp());
}

void namespace_close(struct pid_namespace *ns)
{
	if (!ns->init)
		return;
	shutdown(ns->channel, SHUT_WR);
	while (receive(ns).kind)
		;
	close(ns->channel);
	if (!ns->is_lingering)
		waitpid(ns->init, NULL, 0);
	if (ns->had_terminal)
		reclaim_terminal();
	*ns = (struct pid_namespace){ 0 };
}

/*
 * Only a caller in the opener's user namespace may arm, so the tool traces the first process for a
 * moment. Yama's scope 3 forbids that. There is no way back out, so a namespace is tried first.
 */
bool namespace_prepare(GError **error)
{
	struct init_plan plan = { .first_pid = LOWEST_FIRST_PID };
	g_autofree char *obstacle = NULL;
	struct pid_namespace trial;

	if (!userns_is_needed() || *sysfs("/proc/sys/kernel/yama/ptrace_scope") != '3' ||
	    !namespace_open(&trial, &plan, &obstacle))
		return true;
	namespace_kill(&trial);
	namespace_close(&trial);
	return userns_enter() ||
	       fail(error, "cannot enter a user namespace: %s; use --no-pin", strerror(errno));
}
