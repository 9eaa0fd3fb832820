// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <elf.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/number.h"
#include "proc/process.h"

/* In its stat file: how many fields behind the name the flags are, and the kernel's PF_RANDOMIZE. */
#define FLAGS_FIELD 7
#define FLAG_RANDOMIZE 0x400000

struct proc_file mappings_open(pid_t tid)
{
	return procfs_open(PROC_PATH(tid, "maps"));
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
bool mappings_next(struct proc_file *maps, struct mapping *mapping)
{
	char *at = procfs_next(maps, '\n');
	unsigned int major;

	if (!at)
		return false;
	mapping->start = strtoull(at, &at, 16);
	mapping->end = strtoull(at + 1, &at, 16);
	mapping->is_writable = at[strlen(" r")] == 'w';
	mapping->is_code = at[strlen(" rw")] == 'x';
	mapping->is_shared = at[strlen(" rwx")] == 's';
	mapping->offset = strtoull(at + strlen(" rwxp"), &at, 16);
	major = strtoul(at, &at, 16);
	mapping->id.device = makedev(major, strtoul(at + 1, &at, 16));
	mapping->id.inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}

bool mappings_find(struct proc_file *maps, uint64_t address, struct mapping *mapping)
{
	while (mappings_next(maps, mapping)) {
		if (address < mapping->end)
			return address >= mapping->start;
	}
	return false;
}

GArray *process_list(const char *path)
{
	DIR *directory = opendir(path);
	GArray *numbers;
	int number;

	if (!directory)
		return NULL;
	numbers = array_new(int);
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (number_parse_id(entry->d_name, &number))
			g_array_append_val(numbers, number);
	}
	closedir(directory);
	return numbers;
}

uint64_t process_auxv(pid_t tid, uint64_t type)
{
	struct proc_file auxv __cleanup(procfs_close) = procfs_open(PROC_PATH(tid, "auxv"));
	Elf64_auxv_t entry;

	while (auxv.file && fread(&entry, sizeof(entry), 1, auxv.file) == 1) {
		if (entry.a_type == type)
			return entry.a_un.a_val;
	}
	return 0;
}

GStrv process_strings(pid_t tid, const char *name)
{
	struct proc_file file __cleanup(procfs_close) = procfs_open(PROC_PATH(tid, "%s", name));
	g_autoptr(GStrvBuilder) strings = g_strv_builder_new();

	while (procfs_next(&file, '\0'))
		g_strv_builder_add(strings, file.line);
	return g_strv_builder_end(strings);
}

char process_state(pid_t tid)
{
	struct proc_file status __cleanup(procfs_close) = procfs_open(PROC_PATH(tid, "status"));

	return *(procfs_find(&status, "State:\t") ?: "X");
}

/* Its personality file would need the right to attach. The name may hold any byte but NUL. */
bool process_is_randomised(pid_t tid)
{
	struct proc_file file __cleanup(procfs_close) = procfs_open(PROC_PATH(tid, "stat"));
	const char *at = strrchr(procfs_next(&file, '\0') ?: "", ')');

	for (int i = 0; at && i < FLAGS_FIELD; i++)
		at = strchr(at + 1, ' ');
	return at && (strtoul(at, NULL, 10) & FLAG_RANDOMIZE);
}

unsigned int process_cpus(pid_t tid)
{
	cpu_set_t cpus;

	return sched_getaffinity(tid, sizeof(cpus), &cpus) ? 0 : CPU_COUNT(&cpus);
}
