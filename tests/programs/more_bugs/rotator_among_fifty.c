// SPDX-License-Identifier: GPL-2.0
/*
 * Forty-nine threads write to a log, and one rotates it in two holds of the lock. There is no data
 * race. It shows when a writer takes the lock between the closing and the opening: SIGSEGV.
 */
#include "crowd.h"

struct log {
	long lines;
};

static struct log old_log, new_log;
static struct log *current = &old_log;

static void write_line(void)
{
	pthread_mutex_lock(&lock);
	current->lines++;
	pthread_mutex_unlock(&lock);
}

static void rotate(void)
{
	pthread_mutex_lock(&lock);
	current = NULL;
	if (!is_fixed) {
		pthread_mutex_unlock(&lock);
		pthread_mutex_lock(&lock);
	}
	current = &new_log;
	pthread_mutex_unlock(&lock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	run_crowd(50, write_line, 36, rotate);
	assert(old_log.lines + new_log.lines == 49);
	return 0;
}
