// SPDX-License-Identifier: GPL-2.0
/* Two flags have a lock each, but share a byte: exit 1. */
#include "bug.h"

static pthread_mutex_t other_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile struct {
	unsigned int is_open : 1;
	unsigned int is_dirty : 1;
} flags;

static void set_open(void)
{
	pthread_mutex_lock(&lock);
	flags.is_open = 1;
	pthread_mutex_unlock(&lock);
}

static void set_dirty(void)
{
	pthread_mutex_lock(is_fixed ? &lock : &other_lock);
	flags.is_dirty = 1;
	pthread_mutex_unlock(is_fixed ? &lock : &other_lock);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(set_open, set_dirty);
	return !flags.is_open || !flags.is_dirty;
}
