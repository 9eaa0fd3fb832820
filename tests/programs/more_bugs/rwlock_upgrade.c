// SPDX-License-Identifier: GPL-2.0
/*
 * A name that is missing under the read lock is added under the write lock with no second look. It
 * shows when both threads have looked before either adds, and the name gets two numbers: SIGABRT.
 */
#include "bugs/bug.h"

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static const char *names[4] = { "red", "green" };
static int count = 2;

static int find(const char *name)
{
	for (int i = 0; i < count; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return -1;
}

static int intern(const char *name)
{
	int number;

	pthread_rwlock_rdlock(&table_lock);
	number = find(name);
	pthread_rwlock_unlock(&table_lock);
	if (number >= 0)
		return number;
	pthread_rwlock_wrlock(&table_lock);
	if (is_fixed)
		number = find(name);
	if (number < 0) {
		number = count++;
		names[number] = name;
	}
	pthread_rwlock_unlock(&table_lock);
	return number;
}

static void use_name(void)
{
	int number = intern("blue");

	assert(number == 2);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(use_name, use_name);
	return 0;
}
