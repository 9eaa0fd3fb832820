// SPDX-License-Identifier: GPL-2.0
/* A thread is started before what it needs is set, and ends the program at once: exit 1. */
#include <pthread.h>
#include <unistd.h>

volatile int port;

static void *serve(void *unused)
{
	if (!port)
		_exit(1);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, serve, NULL);
	port = 8080;
	return pthread_join(thread, NULL);
}
