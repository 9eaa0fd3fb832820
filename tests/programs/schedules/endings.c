// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads and as few instructions as can be. It ends as its argument says: crash, deadlock or
 * fail, and with none it exits with 0.
 * BUILD: -static
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *ending)
{
	if (!strcmp(ending, "crash"))
		raise(SIGSEGV);
	pthread_mutex_lock(&lock);
	return NULL;
}

int main(int argc, char **argv)
{
	char *ending = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(ending, "deadlock"))
		pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, work, ending);
	pthread_join(thread, NULL);
	return !strcmp(ending, "fail");
}
