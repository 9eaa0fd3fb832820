// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/uio.h>

#include "base/error.h"
#include "proc/memory.h"
#include "proc/refusal.h"

#define TAG_SHIFT 56

/* NOLINTBEGIN(performance-no-int-to-ptr): the module takes addresses as numbers */
static ssize_t copy_with_own_rights(const struct ibudget_copy *copy)
{
	struct iovec local = { (void *)copy->buffer, copy->length };
	struct iovec remote = { (void *)copy->address, copy->length };
	ssize_t moved = (copy->flags & IBUDGET_M_WRITE ? process_vm_writev : process_vm_readv)(
		copy->tid, &local, 1, &remote, 1, 0);

	return moved < 0 ? -errno : moved;
}

/* NOLINTEND(performance-no-int-to-ptr) */

bool memory_fail_to_reach(const struct memory *memory)
{
	return fail(
		memory->error,
		"cannot reach the memory of thread %d, which has run a setuid or setgid file, or one with a security label of its own; use a plain copy of that file",
		memory->tid);
}

/* Returns how many bytes were moved, or -EFAULT, -ESRCH or -EAGAIN. */
static ssize_t copy_some(const struct memory *memory, struct ibudget_copy copy, bool as_call)
{
	struct ibudget *device = memory->device;
	ssize_t result;

	/* Whether a call takes a pointer with a tag is a setting of the thread's. */
	if (as_call && copy.address >> TAG_SHIFT)
		copy.flags |= IBUDGET_M_BY_THREAD;
	result = device ? ibudget_copy(device, &copy) : -ESRCH;
	/* The thread is slower at it, and may be stopped. */
	if (result == -EIO && as_call && !(copy.flags & IBUDGET_M_BY_THREAD)) {
		copy.flags |= IBUDGET_M_BY_THREAD;
		result = ibudget_copy(device, &copy);
	}
	if (result == -EACCES) {
		result = copy_with_own_rights(&copy);
		/* Only the thread could tell whether that fault would be its own too. */
		if (result == -EPERM || (result == -EFAULT && as_call)) {
			memory_fail_to_reach(memory);
			return -ESRCH;
		}
	} else if (result == -ESRCH && !as_call) {
		result = copy_with_own_rights(&copy);
	}
	if (result == -EIO || result == -EFAULT)
		return -EFAULT;
	if (result == -EPERM || result == -ESRCH)
		return -ESRCH;
	if (result >= 0 || result == -EAGAIN)
		return result;
	fail_refused(memory->error, (int)result);
	return -ESRCH;
}

/* Returns how many bytes were moved. If that is not all, errno says why. */
static size_t copy_all(const struct memory *memory, uint64_t address, const void *buffer,
		       size_t size, __u32 flags, bool as_call)
{
	size_t done = 0;

	while (done < size) {
		struct ibudget_copy copy = {
			.size = sizeof(copy),
			.flags = flags,
			.tid = memory->tid,
			.length = MIN(size - done, INT32_MAX),
			.address = address + done,
			.buffer = (uintptr_t)buffer + done,
		};
		ssize_t moved = copy_some(memory, copy, as_call);

		if (moved < 0) {
			errno = (int)-moved;
			break;
		}
		done += moved;
	}
	return done;
}

bool memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	return copy_all(memory, address, buffer, size, 0, false) == size;
}

bool memory_write(const struct memory *memory, uint64_t address, const void *buffer, size_t size)
{
	return copy_all(memory, address, buffer, size, IBUDGET_M_WRITE, false) == size;
}

static ssize_t copy_as_call(const struct memory *memory, uint64_t address, const void *buffer,
			    size_t size, __u32 flags)
{
	size_t done = copy_all(memory, address, buffer, size, flags, true);

	return done == size || errno == EFAULT ? (ssize_t)done : -1;
}

ssize_t memory_read_as_call(const struct memory *memory, uint64_t address, void *buffer,
			    size_t size)
{
	return copy_as_call(memory, address, buffer, size, 0);
}

ssize_t memory_write_as_call(const struct memory *memory, uint64_t address, const void *buffer,
			     size_t size)
{
	return copy_as_call(memory, address, buffer, size, IBUDGET_M_WRITE);
}

int memory_borrow(const struct memory *memory, int fd)
{
	struct ibudget_object object = { .size = sizeof(object), .tid = memory->tid, .fd = fd };

	return ibudget_borrow(memory->device, &object);
}

bool memory_is_shared(const struct memory *memory, int fd, uint64_t address)
{
	struct ibudget_object object = {
		.size = sizeof(object), .tid = memory->tid, .fd = fd, .address = address
	};
	int result = ibudget_is_shared(memory->device, &object);

	if (result == -ENOTTY)
		fail_refused(memory->error, result);
	/* A descriptor may have been closed meanwhile. */
	return result && result != -EBADF;
}
