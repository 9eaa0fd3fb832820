// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/calibration/cores.h"
#include "sched/fingerprint.h"

/* stdio picks its buffering by the kind of file, and the buffer's size by its block size. */
static char *describe_stream(const char *name, pid_t tid, int fd)
{
	struct stat file;

	if (stat(PROC_PATH(tid, "fd/%d", fd), &file))
		return g_strdup_printf("%s=closed", name);
	if (S_ISCHR(file.st_mode))
		return g_strdup_printf("%s=%s", name,
				       major(file.st_rdev) == 1 ? "null" : "terminal");
	if (S_ISREG(file.st_mode))
		return g_strdup_printf("%s=file/%ld", name, (long)file.st_blksize);
	return g_strdup_printf("%s=%s", name, S_ISFIFO(file.st_mode) ? "pipe" : "socket");
}

/* These are inherited, as from nohup or a shell's background job, and many programs look. */
static char *describe_ignored_signals(pid_t tid)
{
	uint64_t ignored = procfs_signals(tid, "SigIgn:");
	GString *text = g_string_new(ignored ? "ignored-signals=" : "ignored-signals=none");

	for (; ignored; ignored &= ignored - 1)
		g_string_append_printf(text, "%s%s",
				       sigabbrev_np(ffsll((long long)ignored)) ?: "RT",
				       ignored & (ignored - 1) ? "+" : "");
	return g_string_free(text, false);
}

GStrv fingerprint_take(const struct symbols *symbols)
{
	g_autofree char *loader = symbols_build_id(symbols->loader);
	pid_t tid = symbols->memory.tid;
	struct utsname system;
	char *const facts[] = {
		g_strdup_printf("loader=%.8s", loader ?: "none"),
		describe_stream("stdin", tid, STDIN_FILENO),
		describe_stream("stdout", tid, STDOUT_FILENO),
		describe_stream("stderr", tid, STDERR_FILENO),
		describe_ignored_signals(tid),
		g_strdup_printf("cpu=%s", this_cpu()->name),
		g_strdup_printf("online=%ld", sysconf(_SC_NPROCESSORS_ONLN)),
		g_strdup_printf("kernel=%s", uname(&system) ? "" : system.release),
		NULL,
	};

	return g_memdup2(facts, sizeof(facts));
}

char *fingerprint_changes(char **recorded, char **present)
{
	GString *changes = g_string_new(NULL);

	for (char **fact = present; *fact; fact++) {
		int length = (int)strcspn(*fact, "=") + 1;

		for (char **old = recorded; *old; old++) {
			if (!strncmp(*old, *fact, length) && strcmp(*old, *fact) != 0)
				g_string_append_printf(changes, "%s%.*s was %s and is now %s",
						       changes->len ? ", " : "", length - 1, *fact,
						       *old + length, *fact + length);
		}
	}
	return g_string_free(changes, !changes->len);
}
