// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/first_pid.h"
#include "target/init.h"
#include "target/userns.h"

/* Where init and the parent have the socket, once they have nothing else. */
#define CHANNEL_FD 0
#define STACK_SIZE (256 * 1024)

struct stack {
	_Alignas(max_align_t) char bytes[STACK_SIZE];
};

struct setup {
	const struct init_plan *plan;
	const struct init_origin *origin;
	int channel;
};

static int tell(int channel, unsigned int kind, int number)
{
	struct init_note note = { kind, number };

	send(channel, &note, sizeof(note), MSG_NOSIGNAL);
	return EXIT_SUCCESS;
}

/* Returns false if the tool has closed its end. */
static bool await_tool(int channel)
{
	char byte;

	return recv(channel, &byte, sizeof(byte), 0) > 0;
}

/* A pipe or a directory that stayed open here would change what the program and others see. */
static void withdraw(int channel, const char *name)
{
	prctl(PR_SET_NAME, name);
	(void)!chdir("/");
	dup2(channel, CHANNEL_FD);
	closefrom(CHANNEL_FD + 1);
}

bool init_set_last_pid(pid_t pid)
{
	int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
	bool is_set = fd >= 0 && dprintf(fd, "%d", pid) > 0;

	if (fd >= 0)
		close(fd);
	return is_set;
}

/*
 * The new process shares the caller's memory, which saves a copy of the tool's page tables. The ids
 * behind @pid come next, which clone3()'s set_tid would not see to. Returns whether it has started.
 */
static bool start_as(pid_t pid, int (*run)(void *context), struct setup *setup, struct stack *stack,
		     int flags)
{
	if (!init_set_last_pid(pid - 1))
		tell(setup->channel, NOTE_NO_ID, errno);
	else if (clone(run, stack + 1, CLONE_VM | SIGCHLD | flags, setup) < 0)
		tell(setup->channel, NOTE_NO_PROCESS, errno);
	else
		return true;
	return false;
}

static int run_first(void *context)
{
	const struct setup *setup = context;

	if (getpid() != setup->plan->first_pid)
		return tell(setup->channel, NOTE_NO_ID, ERANGE);
	tell(setup->channel, NOTE_BORN, 0);
	if (!await_tool(setup->channel))
		return EXIT_FAILURE;
	close(setup->channel);
	capabilities_use(setup->origin->capabilities);
	sigprocmask(SIG_SETMASK, &setup->origin->mask, NULL);
	return setup->plan->become(setup->plan->context);
}

static int wait_status_of(const siginfo_t *end)
{
	if (end->si_code == CLD_EXITED)
		return W_EXITCODE(end->si_status, 0);
	return end->si_status | (end->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

/* While the zombie stays, its ids mean no other process, and nothing races with its reaping. */
static int run_parent(void *context)
{
	static struct stack stack;
	struct setup *setup = context;
	int options = WEXITED | WNOWAIT | (setup->plan->is_job ? WSTOPPED : 0);
	pid_t first = setup->plan->first_pid;
	siginfo_t news = { 0 };

	if (!start_as(first, run_first, setup, &stack, CLONE_VFORK))
		return EXIT_FAILURE;
	withdraw(setup->channel, "ibudget-parent");
	while (!waitid(P_PID, first, &news, options) && news.si_code == CLD_STOPPED) {
		tell(CHANNEL_FD, NOTE_STOPPED, news.si_status);
		waitid(P_PID, first, &news, WSTOPPED | WNOHANG);
	}
	tell(CHANNEL_FD, NOTE_ENDED, wait_status_of(&news));
	await_tool(CHANNEL_FD);
	return EXIT_SUCCESS;
}

/*
 * Only the old /proc is cut off from its peers, which would get the new one too. In a user namespace
 * the new one must treat access times as the old one does.
 */
static bool mount_proc(void)
{
	unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;
	struct statvfs old;

	if (statvfs("/proc", &old) || mount(NULL, "/proc", NULL, MS_SLAVE, NULL))
		return false;
	if (old.f_flag & ST_NODIRATIME)
		flags |= MS_NODIRATIME;
	if (!(old.f_flag & ST_RELATIME))
		flags |= old.f_flag & ST_NOATIME ? MS_NOATIME : MS_STRICTATIME;
	return !mount("proc", "/proc", "proc", flags, NULL);
}

/* Once the parent has started, only system calls are made here: errno and the heap are shared. */
int init_run(const struct init_plan *plan, const struct init_origin *origin, int channel)
{
	static struct stack stack;
	struct setup setup = { plan, origin, channel };
	pid_t parent = plan->first_pid == PARENT_PID ? PARENT_PID - 1 : PARENT_PID;

	if (plan->is_job)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (origin->has_left_user_ns && !userns_map(origin->uid, origin->gid))
		return tell(channel, NOTE_NO_MAP, errno);
	if (!mount_proc())
		return tell(channel, NOTE_NO_PROC, errno);
	if (!start_as(parent, run_parent, &setup, &stack, 0))
		return EXIT_FAILURE;

	/* The kernel then reaps an orphan as it exits, and a wait ends when its children are gone. */
	signal(SIGCHLD, SIG_IGN);
	/* As under the real init, a process group whose parents have all gone counts as orphaned. */
	setsid();
	withdraw(channel, "ibudget-init");
	tell(CHANNEL_FD, NOTE_READY, 0);
	waitpid(parent, NULL, 0);
	if (waitpid(-1, NULL, WNOHANG | __WALL) < 0)
		return EXIT_SUCCESS;
	prctl(PR_SET_PDEATHSIG, 0);
	tell(CHANNEL_FD, NOTE_LINGERING, 0);
	close(CHANNEL_FD);
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	return EXIT_SUCCESS;
}
