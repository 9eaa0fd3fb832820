// SPDX-License-Identifier: GPL-2.0
/* Nobody raises the semaphore: deadlock, "a System V semaphore". */
#include <sys/sem.h>

#include "hang.h"

static int set;

static void lower(void)
{
	MUST(!semop(set, &(struct sembuf){ .sem_op = -1 }, 1));
}

static void lift(void)
{
	MUST(!semop(set, &(struct sembuf){ .sem_op = 1 }, 1));
}

int main(void)
{
	set = semget(IPC_PRIVATE, 1, 0600);
	await_worker(lower, lift);
	return semctl(set, 0, IPC_RMID);
}
