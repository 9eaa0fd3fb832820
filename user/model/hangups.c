// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/epoll.h>

#include "call/buffers.h"
#include "model/hangups.h"
#include "proc/descriptor.h"

#define NR_SETS 3
#define WORD_BITS 64
/* For each of select()'s sets, the events that count for it. */
static const short ready_for[NR_SETS] = { POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI };

void hangups_note_select(struct wait *wait, const struct call *call)
{
	g_autoptr(GArray) spans = array_new(struct span);
	size_t words = 0;

	buffers_stored(call, spans);
	array_for_each(const struct span, span, spans)
		words = MAX(words, span->size / sizeof(uint64_t));
	wait->selected = wait->selected ?: array_new(uint64_t);
	g_array_set_size(g_array_set_size(wait->selected, 0), NR_SETS * words);
	for (size_t set = 0; words && set < NR_SETS; set++) {
		if (call->args[1 + set])
			memory_read(&call->thread->memory, call->args[1 + set],
				    &g_array_index(wait->selected, uint64_t, set * words),
				    words * sizeof(uint64_t));
	}
}

/* Other kinds of descriptor have no other end, and some answer for the process that asks. */
static short poll_now(const struct thread *thread, int fd, short events)
{
	struct pollfd entry = { .events = events };
	struct descriptor descriptor;

	descriptor_look(&descriptor, thread->event.tid, fd);
	if (descriptor.kind != DESCRIPTOR_PIPE && descriptor.kind != DESCRIPTOR_SOCKET)
		return 0;
	entry.fd = memory_borrow(&thread->memory, fd);
	poll(&entry, 1, 0);
	descriptor_close(&entry.fd);
	return entry.revents;
}

/* Each of these returns what it has added to the call's result. */
static long poll_again(const struct call *call)
{
	struct pollfd entry;
	long added = 0;

	for (uint64_t i = 0; i < (unsigned int)call->args[1]; i++) {
		uint64_t address = call->args[0] + i * sizeof(entry);
		short events;

		if (!call_take(call, address, &entry, sizeof(entry)))
			break;
		events = (short)(entry.revents | poll_now(call->thread, entry.fd, entry.events));
		if (events == entry.revents)
			continue;
		added += !entry.revents;
		entry.revents = events;
		call_store(call, address, &entry, sizeof(entry));
	}
	return added;
}

static long select_again(const struct call *call, const GArray *selected)
{
	size_t words = selected->len / NR_SETS;
	long added = 0;

	for (size_t i = 0; i < selected->len; i++) {
		uint64_t address = call->args[1 + i / words] + i % words * sizeof(uint64_t);
		uint64_t asked = g_array_index(selected, uint64_t, i), found;
		short events = ready_for[i / words];

		if (!asked || !call_take(call, address, &found, sizeof(found)))
			continue;
		for (int bit = 0; bit < WORD_BITS; bit++) {
			int fd = (int)(i % words * WORD_BITS) + bit;

			if (((asked & ~found) >> bit & 1) && fd < call_fd(call, 0) &&
			    (poll_now(call->thread, fd, events) & events)) {
				found |= 1ULL << bit;
				added++;
			}
		}
		call_store(call, address, &found, sizeof(found));
	}
	return added;
}

static size_t index_of(const struct epoll_event *events, size_t count, uint64_t data)
{
	size_t index = 0;

	while (index < count && events[index].data.u64 != data)
		index++;
	return index;
}

/* How many of @events the set will not give a second time. Its lines are "tfd: FD events: ...". */
static size_t count_edges(const struct call *call, const struct epoll_event *events, size_t count)
{
	struct proc_file info __cleanup(procfs_close) =
		procfs_open(PROC_PATH(call->thread->event.tid, "fdinfo/%d", call_fd(call, 0)));
	size_t edges = 0;

	for (const char *line; (line = procfs_find(&info, "tfd:"));) {
		const char *mask = strstr(line, "events:"), *data = strstr(line, "data:");

		edges +=
			mask && data &&
			(strtoul(mask + strlen("events:"), NULL, 16) & (EPOLLET | EPOLLONESHOT)) &&
			index_of(events, count, strtoull(data + strlen("data:"), NULL, 16)) < count;
	}
	return MIN(edges, count);
}

/*
 * What is level-triggered comes a second time, and is known by its data. To take just what one call
 * would have taken loses no edge, and leaves the set's queue in the same order in every run.
 */
static long epoll_again(const struct call *call, size_t found)
{
	int set __cleanup(descriptor_close) =
		memory_borrow(&call->thread->memory, call_fd(call, 0));
	size_t room = MIN((size_t)call_fd(call, 2), found + FD_SETSIZE), total = found;
	g_autoptr(GArray) both = array_new(struct epoll_event);
	struct epoll_event *events = (void *)g_array_set_size(both, 2 * room)->data;
	struct epoll_event *again = events + room;
	int count;

	if (found >= room || !call_take(call, call->args[1], events, found * sizeof(*events)))
		return 0;
	count = epoll_wait(set, again, (int)(room - count_edges(call, events, found)), 0);
	for (int i = 0; i < count; i++) {
		size_t same = index_of(events, found, again[i].data.u64);

		if (same < found)
			events[same].events |= again[i].events;
		else if (total < room)
			events[total++] = again[i];
	}
	call_store(call, call->args[1], events, total * sizeof(*events));
	return (long)(total - found);
}

void hangups_add(struct wait *wait, const struct thread *thread)
{
	struct call call = wait_call(wait, thread);
	long added;

	if (call.syscall->wait == WAIT_POLL)
		added = poll_again(&call);
	else if (call.syscall->wait == WAIT_SELECT)
		added = wait->selected ? select_again(&call, wait->selected) : 0;
	else
		added = epoll_again(&call, wait->result);
	wait->result += added;
	wait->has_new_result = added;
}
