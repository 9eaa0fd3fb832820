// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "calibration/family.h"
#include "machine.h"
#include "message.h"
#include "process.h"
#include "text.h"

static char *build_id_of(Dwfl_Module *module)
{
	const unsigned char *bytes;
	GElf_Addr address;
	char *text;
	int size;

	if (!module || !dwfl_module_getelf(module, &address))
		return NULL;
	size = dwfl_module_build_id(module, &bytes, &address);
	if (size <= 0)
		return NULL;
	text = must(calloc(size + 1, 2));
	for (size_t i = 0; i < (size_t)size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

/* stdio picks its buffering by the kind of file, and the buffer's size by its block size. */
static char *describe_stream(const char *name, pid_t tid, int fd)
{
	char *path = text_format("/proc/%d/fd/%d", tid, fd);
	struct stat file;
	bool is_open = !stat(path, &file);

	free(path);
	if (!is_open)
		return text_format("%s=closed", name);
	if (S_ISCHR(file.st_mode))
		return text_format("%s=%s", name, major(file.st_rdev) == 1 ? "null" : "terminal");
	if (S_ISREG(file.st_mode))
		return text_format("%s=file/%ld", name, (long)file.st_blksize);
	return text_format("%s=%s", name, S_ISFIFO(file.st_mode) ? "pipe" : "socket");
}

/* These are inherited, as from nohup or a shell's background job, and many programs look. */
static char *describe_ignored_signals(pid_t tid)
{
	uint64_t ignored = process_ignored_signals(tid);
	char *text = text_format("ignored-signals=%s", ignored ? "" : "none");

	for (; ignored; ignored &= ignored - 1) {
		char *earlier = text;

		text = text_format("%s%s%s", earlier,
				   sigabbrev_np(ffsll((long long)ignored)) ?: "RT",
				   ignored & (ignored - 1) ? "+" : "");
		free(earlier);
	}
	return text;
}

uint64_t machine_cpus(pid_t tid)
{
	cpu_set_t cpus;

	return sched_getaffinity(tid, sizeof(cpus), &cpus) ? 0 : CPU_COUNT(&cpus);
}

void machine_describe(struct machine *machine, const struct symbols *symbols)
{
	char *loader = build_id_of(symbols->loader);
	struct utsname system;

	uname(&system);
	*machine = (struct machine){
		.build_id = build_id_of(symbols->program),
		.facts = {
			text_format("loader=%.8s", loader ?: "none"),
			describe_stream("stdin", symbols->tid, STDIN_FILENO),
			describe_stream("stdout", symbols->tid, STDOUT_FILENO),
			describe_stream("stderr", symbols->tid, STDERR_FILENO),
			describe_ignored_signals(symbols->tid),
			text_format("cpu=%s", this_cpu()->name),
			text_format("online=%ld", sysconf(_SC_NPROCESSORS_ONLN)),
			text_format("kernel=%s", system.release),
		},
		.cpus = machine_cpus(symbols->tid),
	};
	free(loader);
}

char *machine_changes(const struct setting *recorded, const struct machine *machine)
{
	char *changes = NULL;

	for (char *const *fact = machine->facts; *fact; fact++) {
		int length = (int)strcspn(*fact, "=") + 1;

		for (char **old = recorded->words; *old; old++) {
			char *earlier = changes;

			if (strncmp(*old, *fact, length) != 0 || !strcmp(*old, *fact))
				continue;
			changes = text_format("%s%s%.*s was %s and is now %s", earlier ?: "",
					      earlier ? ", " : "", length - 1, *fact, *old + length,
					      *fact + length);
			free(earlier);
		}
	}
	return changes;
}
