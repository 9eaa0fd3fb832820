// SPDX-License-Identifier: GPL-2.0
/* One thread guards an account on the heap with its own mutex, and the other with a global one. */
#include "race.h"

struct account {
	pthread_mutex_t lock;
	long balance;
};

static struct account *account;

static void deposit(void)
{
	pthread_mutex_lock(&account->lock);
	account->balance += 30; /* RACE */
	pthread_mutex_unlock(&account->lock);
}

static void withdraw(void)
{
	pthread_mutex_t *chosen = is_fixed ? &account->lock : &lock;

	pthread_mutex_lock(chosen);
	account->balance -= 20; /* RACE */
	pthread_mutex_unlock(chosen);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	account = calloc(1, sizeof(*account));
	pthread_mutex_init(&account->lock, NULL);
	RUN(deposit, withdraw);
	free(account);
	return 0;
}
