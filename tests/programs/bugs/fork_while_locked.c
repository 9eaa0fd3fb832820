// SPDX-License-Identifier: GPL-2.0
/* A child is forked while another thread holds a lock, and inherits it held: deadlock. */
#include <sys/wait.h>

#include "bug.h"

static volatile int entries;

static void log_entry(void)
{
	pthread_mutex_lock(&lock);
	entries++;
	pthread_mutex_unlock(&lock);
}

static void start_child(void)
{
	pid_t child;

	lock_if_fixed();
	child = fork();
	unlock_if_fixed();
	if (!child) {
		log_entry();
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(log_entry, start_child);
	return 0;
}
