// SPDX-License-Identifier: LGPL-2.1
/* Reading the step log. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <ibudget.h>

struct ibudget_log {
	int fd;
	char *ring;
	struct ibudget_log_setup setup;
	struct ibudget_log_position position; /* its tail is the next record to take */
};

static size_t ring_size(const struct ibudget_log *log)
{
	return (size_t)log->setup.capacity * log->setup.record_size;
}

int ibudget_log_open(struct ibudget *handle, unsigned int capacity, unsigned int flags,
		     struct ibudget_log **log)
{
	struct ibudget_log new = {
		.fd = ibudget_fd(handle),
		.setup = { .size = sizeof(new.setup), .flags = flags, .capacity = capacity },
		.position.size = sizeof(new.position),
	};

	if (ioctl(new.fd, IBUDGET_LOG_CREATE, &new.setup))
		return -errno;
	new.ring = mmap(NULL, ring_size(&new), PROT_READ, MAP_SHARED, new.fd, 0);
	if (new.ring == MAP_FAILED)
		return -errno;
	*log = malloc(sizeof(new));
	if (!*log) {
		munmap(new.ring, ring_size(&new));
		return -ENOMEM;
	}
	**log = new;
	return 0;
}

void ibudget_log_close(struct ibudget_log *log)
{
	if (!log)
		return;
	munmap(log->ring, ring_size(log));
	free(log);
}

int ibudget_log_refill(struct ibudget_log *log)
{
	if (ioctl(log->fd, IBUDGET_LOG_ADVANCE, &log->position))
		return -errno;
	return (int)(log->position.head - log->position.tail);
}

const struct ibudget_record *ibudget_log_take(struct ibudget_log *log)
{
	size_t slot = log->position.tail & (log->setup.capacity - 1);

	if (log->position.tail == log->position.head)
		return NULL;
	log->position.tail++;
	return (const struct ibudget_record *)(log->ring + slot * log->setup.record_size);
}

const __u64 *ibudget_record_regs(const struct ibudget_record *record)
{
	return (const __u64 *)(record + 1);
}
