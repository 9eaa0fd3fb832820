// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/procfs.h"

const char *procfs_path(struct proc_path *path, pid_t tid, const char *format, ...)
{
	int length =
		tid ? sprintf(path->text, "/proc/%d/", tid) : sprintf(path->text, "/proc/self/");
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path->text + length, sizeof(path->text) - length, format, arguments);
	va_end(arguments);
	return path->text;
}

struct proc_file procfs_open(const char *path)
{
	return (struct proc_file){ .file = fopen(path, "re") };
}

char *procfs_next(struct proc_file *file, char ending)
{
	ssize_t length = file->file ? getdelim(&file->line, &file->size, ending, file->file) : 0;

	if (length <= 0)
		return NULL;
	if (file->line[length - 1] == ending)
		file->line[length - 1] = '\0';
	return file->line;
}

char *procfs_find(struct proc_file *file, const char *key)
{
	for (char *line; (line = procfs_next(file, '\n'));) {
		if (!strncmp(line, key, strlen(key)))
			return line + strlen(key);
	}
	return NULL;
}

void procfs_close(struct proc_file *file)
{
	if (file->file)
		fclose(file->file);
	free(file->line);
}

struct sysfs_line sysfs_read(const char *path)
{
	struct proc_file file = procfs_open(path);
	struct sysfs_line first;

	snprintf(first.line, sizeof(first.line), "%s", procfs_next(&file, '\n') ?: "");
	procfs_close(&file);
	return first;
}

uint64_t procfs_number(const char *path, const char *key, int base)
{
	struct proc_file file = procfs_open(path);
	uint64_t number = strtoull(procfs_find(&file, key) ?: "", NULL, base);

	procfs_close(&file);
	return number;
}

uint64_t procfs_status(pid_t tid, const char *key)
{
	return procfs_number(PROC_PATH(tid, "status"), key, 10);
}

uint64_t procfs_signals(pid_t tid, const char *key)
{
	return procfs_number(PROC_PATH(tid, "status"), key, 16);
}

unsigned long procfs_swap_core_filter(unsigned long filter)
{
	int fd = open(PROC_PATH(0, "coredump_filter"), O_RDWR | O_CLOEXEC);
	char old[16] = "", text[16];
	int length = snprintf(text, sizeof(text), "%#lx", filter);
	bool is_set;

	if (fd < 0)
		return 0;
	is_set = read(fd, old, sizeof(old) - 1) > 0 && write(fd, text, length) == length;
	close(fd);
	return is_set ? strtoul(old, NULL, 16) : 0;
}
