// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/openat2.h>

#include "base/file.h"
#include "call/paths.h"
#include "os/procfs.h"

static int flags_of(const struct call *call, uint64_t arg)
{
	struct open_how how = { 0 };

	switch (call->syscall->effect) {
	case EFFECT_OPEN:
		return (int)arg;
	case EFFECT_OPEN_HOW:
		call_take(call, arg, &how, sizeof(how));
		return (int)how.flags;
	case EFFECT_CREATE_FILE:
		return O_WRONLY | O_CREAT | O_TRUNC;
	default:
		return 0;
	}
}

bool path_of(const struct call *call, unsigned int index, struct path *path)
{
	struct path_arg named = call->syscall->paths[index];

	if (!named.touch)
		return false;
	call_read_string(call, call->args[named.arg], path->text);
	path->directory =
		call->syscall->flags & SYSCALL_AT ? call_fd(call, named.arg - 1) : AT_FDCWD;
	path->flags = flags_of(call, call->args[named.arg + 1]);
	path->touch = named.touch;
	/* Neither of these can alter a file that is there. */
	if ((path->flags & O_EXCL) || (path->flags & O_TMPFILE) == O_TMPFILE)
		return true;
	if (path->flags & O_TRUNC)
		path->touch = TOUCH_REPLACE;
	else if ((path->flags & O_ACCMODE) != O_RDONLY)
		path->touch = TOUCH_CHANGE;
	return true;
}

char *path_in_full(const struct thread *thread, const struct path *path)
{
	pid_t tid = thread->event.tid;
	g_autofree char *start = NULL;

	if (!*path->text)
		return NULL;
	if (*path->text == '/')
		return g_canonicalize_filename(path->text, "/");
	start = file_read_link(path->directory == AT_FDCWD ?
				       PROC_PATH(tid, "cwd") :
				       PROC_PATH(tid, "fd/%d", path->directory));
	return start && *start == '/' ? g_canonicalize_filename(path->text, start) : NULL;
}
