// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

bool file_is_at(const struct stat *file, const char *path)
{
	struct stat other;

	return path && !stat(path, &other) && file_is_same(file, &other);
}

bool file_is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && file_is_same(file, &other);
}

bool file_is_stream(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

char *file_beside(const char *path, const char *name)
{
	return g_strdup_printf("%.*s%s", *name == '/' ? 0 : (int)(basename(path) - path), path,
			       name);
}

int file_named_descriptor(const char *path)
{
	static const char *const standard[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
	static const char *const directories[] = { "/dev/fd/", "/proc/self/fd/" };
	int fd;

	for (fd = 0; fd < (int)ARRAY_SIZE(standard); fd++) {
		if (!strcmp(path, standard[fd]))
			return fd;
	}
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		if (g_str_has_prefix(path, directories[i]) &&
		    number_parse_id(path + strlen(directories[i]), &fd))
			return fd;
	}
	return -1;
}

int file_open_regular(const char *path)
{
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return must(memory == MAP_FAILED ? NULL : memory);
}

char *file_read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length < 0 ? NULL : g_strndup(target, length);
}
