// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "base/number.h"
#include "model/ids.h"
#include "proc/process.h"
#include "target/terminal.h"

bool ids_need(const struct ids *ids, const struct syscall *syscall)
{
	if (syscall->naming >= NAMING_OWN_GROUP)
		return ids->hides_group;
	return (syscall->naming && ids->are_stale) ||
	       (syscall->naming == NAMING_IOCTL && ids->are_pinned);
}

/* The id of one that has ended may be another's by now. To signal a zombie does no harm. */
static bool is_member(const struct tree *tree, pid_t id)
{
	const struct thread *thread = tree_find(tree, id);

	return thread && (thread->state != THREAD_EXITED || process_state(id) == 'Z');
}

static bool is_own_group(const struct tree *tree, pid_t group)
{
	tree_for_each(thread, tree) {
		if (is_member(tree, thread->event.tid) && getpgid(thread->event.tid) == group)
			return tree_knows_id(tree, group);
	}
	return false;
}

/* As kill() reads it. */
static bool is_own_target(const struct tree *tree, pid_t id)
{
	return id < 0 ? id != INT_MIN && is_own_group(tree, -id) : !id || is_member(tree, id);
}

/* A pidfd was not made from a stranger's id, but a directory of /proc serves as one too. */
static bool is_own_pidfd(const struct tree *tree, const struct call *call)
{
	pid_t tid = call->thread->event.tid;
	g_autofree char *path = g_file_read_link(PROC_PATH(tid, "fd/%d", call_fd(call, 0)), NULL);
	const char *name = path ? strrchr(path, '/') : NULL;
	int id;

	return !name || !number_parse_id(name + 1, &id) || is_member(tree, id);
}

/* Who is to get SIGIO. The kernel refuses an argument that cannot be read. */
static bool is_own_owner(const struct tree *tree, const struct call *call)
{
	unsigned int command = call->args[1];
	struct f_owner_ex owner;

	if (call->syscall->naming == NAMING_IOCTL)
		return (command != FIOSETOWN && command != SIOCSPGRP) ||
		       !call_take(call, call->args[2], &owner.pid, sizeof(owner.pid)) ||
		       is_own_target(tree, owner.pid);
	if (command == F_SETOWN)
		return is_own_target(tree, (pid_t)call->args[2]);
	return command != F_SETOWN_EX || !call_take(call, call->args[2], &owner, sizeof(owner)) ||
	       owner.pid < 0 ||
	       is_own_target(tree, owner.type == F_OWNER_PGRP ? -owner.pid : owner.pid);
}

static bool stays_inside(const struct tree *tree, const struct call *call)
{
	switch (call->syscall->naming) {
	case NAMING_TARGET:
		return is_own_target(tree, (pid_t)call->args[0]);
	case NAMING_TRACEE:
		return call->args[0] == PTRACE_TRACEME || is_member(tree, (pid_t)call->args[1]);
	case NAMING_PIDFD:
		return is_own_pidfd(tree, call);
	default:
		return is_own_owner(tree, call);
	}
}

/* A shell gives the terminal back to the group that it found, whose id it has read as 0. */
static void hand_terminal_back(const struct call *call)
{
	pid_t group;

	if ((unsigned int)call->args[1] != TIOCSPGRP ||
	    !call_take(call, call->args[2], &group, sizeof(group)) || group)
		return;
	if (terminal_group() == getpgid(call->thread->event.tid))
		terminal_give_to(getpgrp());
	call_answer(call, 0);
}

static void hide_group(struct ids *ids, const struct call *call)
{
	pid_t first = tree_thread(ids->tree, 1)->event.pid;
	pid_t asked = call->syscall->naming == NAMING_OWN_GROUP ? 0 : (pid_t)call->args[0];
	pid_t process = asked ?: call->thread->event.pid;

	if (call->syscall->naming == NAMING_NEW_GROUP)
		ids->hides_group = ((pid_t)call->args[1] ?: process) != first;
	else if (getpgid(process) == first)
		call_answer(call, 0);
}

void ids_decide(struct ids *ids, const struct call *call)
{
	ids->pid_namespace = ids->pid_namespace ?: tree_thread(ids->tree, 1)->event.pid_namespace;
	/* In a namespace that the program has made, all ids are its own. */
	if (!ids_need(ids, call->syscall) ||
	    (ids->pid_namespace && call->thread->event.pid_namespace != ids->pid_namespace))
		return;
	if (call->syscall->naming >= NAMING_OWN_GROUP)
		hide_group(ids, call);
	else if (ids->are_pinned)
		hand_terminal_back(call);
	else if (!stays_inside(ids->tree, call))
		call_answer(call, -ESRCH);
}
