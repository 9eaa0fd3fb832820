// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "world/channels.h"
#include "world/ring.h"

struct table {
	GHashTable *by_fd;
	uint64_t changes; /* that the sets are up to date with */
	__u64 sets[IBUDGET_NR_SETS][IBUDGET_SET_BITS / 64];
};

struct parcel {
	struct file_id id;
	struct channel *channel;
};

void channels_open(struct channels *channels, const struct tree *tree, struct timers *timers)
{
	*channels = (struct channels){ tree,
				       timers,
				       .tables = g_hash_table_new(NULL, NULL),
				       .all = g_hash_table_new(NULL, NULL),
				       .in_flight = array_new(struct parcel),
				       .changes = 1 };
}

static void release(struct channels *channels, struct channel *channel)
{
	if (!channel || --channel->references)
		return;
	if (channel->timer)
		timers_remove(channels->timers, channel->timer);
	g_clear_pointer(&channel->ring, ring_free);
	g_hash_table_remove(channels->all, channel);
	g_clear_pointer(&channel->members, g_hash_table_unref);
	g_free(channel->name);
	g_free(channel);
}

static void free_table(struct channels *channels, struct table *table)
{
	table_for_each(fd, channel, table->by_fd)
		release(channels, channel);
	g_hash_table_unref(table->by_fd);
	g_free(table);
}

void channels_close(struct channels *channels)
{
	table_for_each(leader, table, channels->tables)
		free_table(channels, table);
	array_for_each(struct parcel, parcel, channels->in_flight)
		release(channels, parcel->channel);
	g_hash_table_unref(channels->tables);
	g_hash_table_unref(channels->all);
	g_array_unref(channels->in_flight);
}

static struct table *table_of(const struct channels *channels, const struct thread *thread)
{
	struct table *table =
		g_hash_table_lookup(channels->tables, GUINT_TO_POINTER(thread->leader));

	if (!table) {
		table = g_new0(struct table, 1);
		table->by_fd = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(channels->tables, GUINT_TO_POINTER(thread->leader), table);
	}
	return table;
}

struct channel *channel_of(const struct channels *channels, const struct thread *thread, int fd)
{
	return g_hash_table_lookup(table_of(channels, thread)->by_fd, GINT_TO_POINTER(fd));
}

void channels_put(struct channels *channels, const struct thread *thread, int fd,
		  struct channel *channel)
{
	struct channel *earlier = channel_of(channels, thread, fd);
	struct table *table = table_of(channels, thread);

	if (channel) {
		channel->references++;
		g_hash_table_insert(table->by_fd, GINT_TO_POINTER(fd), channel);
	} else {
		g_hash_table_remove(table->by_fd, GINT_TO_POINTER(fd));
	}
	release(channels, earlier);
	table->changes = 0;
}

struct channel *channels_add(struct channels *channels, const struct thread *thread, int fd,
			     enum channel_kind kind, const char *name)
{
	struct channel *channel = g_new0(struct channel, 1);

	channel->kind = kind;
	channel->name = g_strdup(name);
	g_hash_table_add(channels->all, channel);
	channels_put(channels, thread, fd, channel);
	return channel;
}

void channels_prune(struct channels *channels, const struct thread *thread)
{
	g_autoptr(GArray) closed = array_new(int);

	table_for_each(key, channel, table_of(channels, thread)->by_fd) {
		int fd = GPOINTER_TO_INT(key);

		if (readlink(PROC_PATH(thread->event.tid, "fd/%d", fd), &(char){ 0 }, 1) < 0 &&
		    errno == ENOENT)
			g_array_append_val(closed, fd);
	}
	array_for_each(const int, fd, closed)
		channels_put(channels, thread, *fd, NULL);
}

void channels_follow(struct channels *channels, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;

	if (thread->state == THREAD_EXITED && !tree_has_process(channels->tree, event->pid)) {
		free_table(channels, table_of(channels, thread));
		g_hash_table_remove(channels->tables, GUINT_TO_POINTER(thread->leader));
	} else if (event->type == IBUDGET_EVENT_EXEC) {
		channels_prune(channels, thread);
	} else if (event->type == IBUDGET_EVENT_BORN && thread->leader == event->thread) {
		const struct thread *creator = tree_thread(channels->tree, thread->creator);

		table_for_each(fd, channel, table_of(channels, creator)->by_fd)
			channels_put(channels, thread, GPOINTER_TO_INT(fd), channel);
	}
}

static struct file_id identity_of(const struct thread *thread, int fd)
{
	struct descriptor descriptor;

	descriptor_look(&descriptor, thread->event.tid, fd);
	return descriptor_identity(&descriptor, thread->event.tid, fd);
}

void channels_send(struct channels *channels, const struct thread *thread, int fd)
{
	struct parcel parcel = { .channel = channel_of(channels, thread, fd) };

	if (!parcel.channel)
		return;
	parcel.id = identity_of(thread, fd);
	parcel.channel->references++;
	g_array_append_val(channels->in_flight, parcel);
}

/* Timerfds and epoll sets share an inode, so they are taken to arrive in order. */
void channels_receive(struct channels *channels, const struct thread *thread, int fd)
{
	struct file_id id = identity_of(thread, fd);

	for (unsigned int i = 0; i < channels->in_flight->len; i++) {
		struct parcel parcel = g_array_index(channels->in_flight, struct parcel, i);

		if (parcel.id.device == id.device && parcel.id.inode == id.inode) {
			channels_put(channels, thread, fd, parcel.channel);
			release(channels, parcel.channel);
			g_array_remove_index(channels->in_flight, i);
			return;
		}
	}
}

static bool is_watched(const struct channels *channels, const struct channel *channel, int fd)
{
	if (channel->kind == CHANNEL_PAIR)
		return channel->timeouts[0] || channel->timeouts[1];
	return channels->watches_output || !channel->echoes || fd < STDOUT_FILENO ||
	       fd > STDERR_FILENO;
}

void channels_give_sets(struct channels *channels, const struct thread *thread,
			struct ibudget_request *request)
{
	struct table *table = table_of(channels, thread);

	if (table->changes != channels->changes) {
		memset(table->sets, 0, sizeof(table->sets));
		table_for_each(fd, channel, table->by_fd) {
			unsigned int bit = GPOINTER_TO_UINT(fd) % IBUDGET_SET_BITS;

			table->sets[SET_OF_CHANNELS][bit / 64] |= 1ULL << bit % 64;
			if (is_watched(channels, channel, GPOINTER_TO_INT(fd)))
				table->sets[SET_OF_WATCHED][bit / 64] |= 1ULL << bit % 64;
		}
	}
	table->changes = channels->changes;
	memcpy(request->sets, table->sets, sizeof(request->sets));
}

static int borrow_from(const struct channels *channels, const struct bitset *threads,
		       const struct channel *wanted)
{
	unsigned int tried = 0;

	tree_for_each_in(thread, channels->tree, threads) {
		if (thread->leader == tried)
			continue;
		tried = thread->leader;
		table_for_each(fd, channel, table_of(channels, thread)->by_fd) {
			if (channel == wanted)
				return memory_borrow(&thread->memory, GPOINTER_TO_INT(fd));
		}
	}
	return -1;
}

int channel_borrow(const struct channels *channels, const struct channel *channel)
{
	int fd = borrow_from(channels, &channels->tree->blocked, channel);

	return fd >= 0 ? fd : borrow_from(channels, &channels->tree->runnable, channel);
}
