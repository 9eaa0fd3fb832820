// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "model/call.h"

ssize_t call_give(const struct call *call, uint64_t address, const void *data, size_t size,
		  long result)
{
	ssize_t moved = memory_write_as_call(&call->thread->memory, address, data, size);

	call->request->call = moved < 0 ? IBUDGET_CALL_ASK : IBUDGET_CALL_RETURN;
	call->request->result = moved == (ssize_t)size ? result : -EFAULT;
	return moved;
}

bool call_take(const struct call *call, uint64_t address, void *data, size_t size)
{
	ssize_t moved = memory_read_as_call(&call->thread->memory, address, data, size);

	if (moved < 0)
		call->request->call = IBUDGET_CALL_ASK;
	return moved == (ssize_t)size;
}
