// SPDX-License-Identifier: GPL-2.0
/* dialogue [TEXT KEYS]... -- CMD...: runs CMD on a terminal, and types each KEYS at its TEXT. */
#include <pty.h>
#include <sys/wait.h>

#include "check.h"

int main(int argc, char **argv)
{
	static char output[65536];
	char **line = argv + 1, **command = line;
	const char *unread = output, *found;
	int terminal, status;
	size_t length = 0;
	ssize_t got;

	while (command < argv + argc && strcmp(*command, "--") != 0)
		command += 2;
	CHECK(command + 1 < argv + argc);
	if (!SYS(forkpty(&terminal, NULL, NULL, NULL)))
		SYS(execvp(command[1], command + 1));
	while ((got = read(terminal, output + length, sizeof(output) - 1 - length)) > 0) {
		SYS(write(STDOUT_FILENO, output + length, got));
		length += got;
		for (; line < command && (found = strstr(unread, line[0])); line += 2) {
			unread = found + strlen(line[0]);
			SYS(write(terminal, line[1], strlen(line[1])));
		}
	}
	if (line < command)
		errx(1, "'%s' never came", *line);
	SYS(wait(&status));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
