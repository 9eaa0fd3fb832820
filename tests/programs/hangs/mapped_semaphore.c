// SPDX-License-Identifier: GPL-2.0
/* Nobody posts, and no outsider has the file: deadlock, "in shared memory from /tmp/". */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "hang.h"

static sem_t *semaphore;

static void take(void)
{
	MUST(!sem_wait(semaphore));
}

static void post(void)
{
	sem_post(semaphore);
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_CREAT | O_RDWR, 0600) : -1;

	MUST(!ftruncate(fd, sizeof(*semaphore)));
	semaphore = mmap(NULL, sizeof(*semaphore), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	sem_init(semaphore, true, 0);
	await_worker(take, post);
	return 0;
}
