// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "demangle.h"
#include "json.h"
#include "process.h"
#include "syscalls.h"
#include "text.h"
#include "unwind.h"
#include "waits.h"

/* The lock word of a glibc mutex that has waiters. */
#define CONTENDED 2

struct blocker {
	const struct thread *thread;
	bool is_joined; /* else it holds a mutex */
};

static struct blocker blocker_of(const struct scheduler *s, const struct thread *thread)
{
	const __u64 *args = thread->event.args;
	int command = (int)args[1] & FUTEX_CMD_MASK;
	unsigned int value = args[2];
	const struct thread *other;
	pthread_mutex_t mutex;

	if (!calls_is_futex(thread->event.detail) ||
	    !process_read(thread->event.tid, args[0], &mutex, sizeof(mutex)))
		return (struct blocker){ 0 };
	/* The word of a robust or priority-inheriting mutex is its owner's id. */
	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 || (value & FUTEX_WAITERS))
		return (struct blocker){ scheduler_find(s, mutex.__data.__lock & FUTEX_TID_MASK),
					 false };
	if (value == CONTENDED && mutex.__data.__owner > 0)
		return (struct blocker){ scheduler_find(s, mutex.__data.__owner), false };
	/* pthread_join() waits on a word that holds the thread's id until its exit. */
	other = args[1] & FUTEX_PRIVATE_FLAG ? NULL : scheduler_find(s, (pid_t)value);
	if (other && other->event.pid == thread->event.pid && other->state != THREAD_EXITED)
		return (struct blocker){ other, true };
	return (struct blocker){ 0 };
}

bool waits_form_a_cycle(const struct scheduler *s)
{
	set_for_each(number, &s->blocked) {
		const struct thread *thread = s->threads[number];

		for (unsigned int links = 0;
		     thread && thread->state == THREAD_BLOCKED && !clock_decides(thread); links++) {
			if (links == s->blocked.count)
				return true;
			thread = blocker_of(s, thread).thread;
		}
	}
	return false;
}

/* Zeroed data lies beyond what is mapped from its file, so each file is asked. */
char *wait_name_data(const struct symbols *symbols, uint64_t address)
{
	for (size_t i = 0; i < symbols->nr_modules; i++) {
		Dwfl_Module *module = symbols->modules[i];
		Dwarf_Addr start, end;
		const char *name;
		GElf_Off offset;
		GElf_Sym symbol;

		dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
		if (address < start || (address >= end && module != symbols->program))
			continue;
		name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
		if (name && offset < symbol.st_size)
			return offset ? text_format("%s+%" PRIu64, name, offset) :
					text_format("%s", name);
	}
	return NULL;
}

/* Where there is no such call, the C library polls nothing for ever. */
static bool stands_for_pause(const struct ibudget_event *event)
{
	return !CALL_EXISTS(SYS_pause) && event->detail == SYS_ppoll && !event->args[1] &&
	       !event->args[2];
}

static char *name_object(const struct scheduler *s, const struct symbols *symbols,
			 const struct thread *thread)
{
	const __u64 *args = thread->event.args;
	struct blocker blocker = blocker_of(s, thread);

	if (blocker.is_joined)
		return text_format("T%u to exit", blocker.thread->event.thread);
	switch (stands_for_pause(&thread->event) ? SYS_pause : thread->event.detail) {
	case SYS_futex:
		return wait_name_data(symbols, args[0]) ?: text_format("0x%llx", args[0]);
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return text_format("the end of its sleep");
	case SYS_wait4:
	case SYS_waitid:
		return text_format("a child process");
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
		return text_format("input on descriptor %d", (int)args[0]);
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
		return text_format("room in descriptor %d", (int)args[0]);
	case SYS_poll:
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return text_format("one of its descriptors");
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return text_format("a signal");
	default:
		if (calls_is_vfork(thread->event.detail))
			return text_format("its child to exec");
		return text_format("the end of system call %lld", thread->event.detail);
	}
}

static char *name_place(const struct place *place)
{
	return place->file ? text_format("%s:%d", basename(place->file), place->line) :
			     place_describe(place);
}

char *wait_describe(struct scheduler *s, const struct thread *thread)
{
	struct symbols *symbols = image_symbols(s, thread);
	struct place place = unwind_to_program(symbols, &thread->event);
	struct blocker blocker = blocker_of(s, thread);
	char *raw_object = name_object(s, symbols, thread), *object = demangle(raw_object);
	char *raw_where = name_place(&place), *where = demangle(raw_where);
	char *text;

	if (blocker.thread && !blocker.is_joined)
		text = text_format("waits at %s for %s, held by T%u%s", where, object,
				   blocker.thread->event.thread,
				   blocker.thread->state == THREAD_EXITED ? ", which has exited" :
									    "");
	else
		text = text_format("waits at %s for %s", where, object);
	free(where);
	free(raw_where);
	free(object);
	free(raw_object);
	return text;
}

json_t *wait_as_json(struct scheduler *s, const struct thread *thread)
{
	struct symbols *symbols = image_symbols(s, thread);
	struct place place = unwind_to_program(symbols, &thread->event);
	struct blocker blocker = blocker_of(s, thread);
	char *object = name_object(s, symbols, thread);
	json_t *wait = json_pack(
		"{sososososososo}", "thread", json_thread(thread->event.thread), "pc",
		json_address(place.pc), "symbol", json_text(place.symbol), "file",
		json_text(place.file), "line", place.file ? json_integer(place.line) : json_null(),
		"object", json_text(object), "holder",
		blocker.thread && !blocker.is_joined ? json_thread(blocker.thread->event.thread) :
						       json_null());

	free(object);
	return wait;
}
