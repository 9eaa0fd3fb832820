// SPDX-License-Identifier: GPL-2.0
/* A thread takes a nap for proof that its creator has set things up: SIGABRT. */
#include <assert.h>
#include <pthread.h>
#include <unistd.h>

static const char *volatile greeting;

static void *greet(void *unused)
{
	sleep(1);
	assert(greeting);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, greet, NULL);
	greeting = "hello";
	return pthread_join(thread, NULL);
}
