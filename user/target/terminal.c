// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "target/terminal.h"

static int open_terminal(void)
{
	return open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

pid_t terminal_group(void)
{
	int fd = open_terminal();
	pid_t group;

	if (fd < 0)
		return -1;
	group = tcgetpgrp(fd);
	close(fd);
	return group;
}

bool terminal_give_to(pid_t group)
{
	int fd = open_terminal();
	sigset_t set, earlier;
	bool is_given;

	if (fd < 0)
		return false;
	sigemptyset(&set);
	sigaddset(&set, SIGTTOU);
	sigprocmask(SIG_BLOCK, &set, &earlier);
	is_given = !tcsetpgrp(fd, group);
	sigprocmask(SIG_SETMASK, &earlier, NULL);
	close(fd);
	return is_given;
}
