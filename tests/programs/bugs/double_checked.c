// SPDX-License-Identifier: GPL-2.0
/* A singleton is published before it is filled in: SIGSEGV. */
#include "bug.h"

struct settings {
	const char *volatile name;
};

static struct settings *volatile instance;

static void use_settings(void)
{
	lock_if_fixed();
	if (!instance) {
		if (!is_fixed)
			pthread_mutex_lock(&lock);
		if (!instance) {
			instance = calloc(1, sizeof(*instance));
			instance->name = "default";
		}
		if (!is_fixed)
			pthread_mutex_unlock(&lock);
	}
	unlock_if_fixed();
	if (*instance->name != 'd')
		abort();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(use_settings, use_settings);
	return 0;
}
