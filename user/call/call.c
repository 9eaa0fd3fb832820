// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "call/call.h"

/* The module waits a quarter of a second for each. */
#define TRIES_TO_STORE 12
/* Most paths are shorter, and no page ends within such a piece. */
#define STRING_PIECE 256

void call_answer(const struct call *call, long result)
{
	call->request->call = IBUDGET_CALL_RETURN;
	call->request->result = result;
	call->request->flags &= ~(IBUDGET_F_BEHIND | IBUDGET_F_RESTART);
}

ssize_t call_give(const struct call *call, uint64_t address, const void *data, size_t size,
		  long result)
{
	ssize_t moved = memory_write_as_call(&call->thread->memory, address, data, size);

	call_answer(call, moved == (ssize_t)size ? result : -EFAULT);
	if (moved < 0)
		call->request->call = IBUDGET_CALL_ASK;
	return moved;
}

bool call_take(const struct call *call, uint64_t address, void *data, size_t size)
{
	ssize_t moved;

	if (call->thread->state == THREAD_BLOCKED)
		return memory_read(&call->thread->memory, address, data, size);
	moved = memory_read_as_call(&call->thread->memory, address, data, size);
	if (moved < 0 && call->request)
		call->request->call = IBUDGET_CALL_ASK;
	return moved == (ssize_t)size;
}

/* The call is over, so it cannot be offered again. */
bool call_store(const struct call *call, uint64_t address, const void *data, size_t size)
{
	const struct memory *memory = &call->thread->memory;

	for (int i = 0; i < TRIES_TO_STORE; i++) {
		ssize_t moved = memory_write_as_call(memory, address, data, size);

		/* A thread that has just died, or been hidden, has its last event on the way. */
		if (moved >= 0 || errno == ESRCH)
			return moved < 0 || moved == (ssize_t)size;
	}
	diverge(memory->error,
		"T%u has been stopped, or waits for a page, and cannot be told how its call has ended; run it again without that stop",
		call->thread->event.thread);
	return true;
}

struct ibudget_substitute *call_substitute(const struct call *call)
{
	struct ibudget_request *request = call->request;

	if (request->call == IBUDGET_CALL_RUN) {
		request->call = IBUDGET_CALL_SUBSTITUTE;
		request->flags |= IBUDGET_F_RESTART;
		request->substitute.nr = call->nr;
		memcpy(request->substitute.args, call->args, sizeof(request->substitute.args));
	}
	return &request->substitute;
}

/* A poll never heeds SA_RESTART. A futex does, and the call's own code is a word that stays put. */
void call_park(const struct call *call)
{
	const __u64 *behind = &call->args[call->syscall->timeout.arg + 1];
	struct ibudget_substitute *substitute = call_substitute(call);
	uint64_t address = call->thread->event.pc & -sizeof(uint32_t);
	uint32_t word;

	*substitute = (struct ibudget_substitute){ .nr = syscall_endless_wait };
	if (call->syscall->flags & SYSCALL_MASKS)
		memcpy(&substitute->args[3], behind, 2 * sizeof(*behind));
	else if ((call->syscall->flags & SYSCALL_MASKS_INDIRECTLY) && *behind)
		call_take(call, *behind, &substitute->args[3], 2 * sizeof(*behind));
	else if (call->syscall->wait < WAIT_POLL &&
		 memory_read(&call->thread->memory, address, &word, sizeof(word)))
		*substitute = (struct ibudget_substitute){ SYS_futex,
							   { address, FUTEX_WAIT_PRIVATE, word } };
}

void call_hold_behind(const struct call *call)
{
	call->request->calls = MIN(call->request->calls, call->thread->event.calls + 1);
}

bool call_read_string(const struct call *call, uint64_t address, char text[PATH_MAX])
{
	for (size_t length = 0, piece; length < PATH_MAX; length += piece) {
		piece = MIN(STRING_PIECE - (address + length) % STRING_PIECE, PATH_MAX - length);
		if (!call_take(call, address + length, text + length, piece))
			break;
		if (memchr(text + length, '\0', piece))
			return true;
	}
	*text = '\0';
	return false;
}

char *call_name(long nr)
{
	return g_strdup(syscall_of(nr)->name) ?: g_strdup_printf("system call %ld", nr);
}
