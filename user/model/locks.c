// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "model/locks.h"

void locks_open(struct locks *locks, const struct channels *channels)
{
	*locks = (struct locks){ channels, g_hash_table_new(NULL, NULL),
				 g_hash_table_new(NULL, NULL) };
}

void locks_close(struct locks *locks)
{
	g_hash_table_unref(locks->takers);
	g_hash_table_unref(locks->earlier);
}

static void *key_of(const struct thread *thread, int fd)
{
	return GSIZE_TO_POINTER((uint64_t)thread->leader << 32 | (unsigned int)fd);
}

static bool is_flock(const struct call *call)
{
	return call->syscall->effect != EFFECT_FCNTL;
}

void locks_note_call(struct locks *locks, const struct call *call)
{
	void *key = key_of(call->thread, call_fd(call, 0));
	void *taker = g_hash_table_lookup(locks->takers, key);
	unsigned int command = call->args[1];

	if (!is_flock(call) && command != F_SETLK && command != F_SETLKW &&
	    command != F_OFD_SETLK && command != F_OFD_SETLKW)
		return;
	if (call->request)
		g_hash_table_insert(locks->earlier, key, taker);
	g_hash_table_insert(locks->takers, key,
			    call->request ? (void *)call->thread :
					    g_hash_table_lookup(locks->earlier, key));
}

/* "1: POSIX  ADVISORY  WRITE 61 00:1b:5 0 EOF": from its kind on, if it could be in the way. */
static const char *lock_in(const char *line, const char *inode, bool of_flock)
{
	const char *lock = strstr(line, ": ");

	return lock && !strstr(line, "->") && strstr(line, inode) &&
			       g_str_has_prefix(lock, ": FLOCK") == of_flock ?
		       lock :
		       NULL;
}

struct census {
	const struct locks *locks;
	const struct call *call;
	ino_t inode;
	char *text; /* of the inode, as a lock has it */
	GHashTable *found;
	const struct thread *holder;
	unsigned int nr_holders;
};

static void look_at_descriptor(struct census *census, const struct thread *thread, int fd)
{
	struct proc_file info __cleanup(procfs_close) =
		procfs_open(PROC_PATH(thread->event.tid, "fdinfo/%d", fd));
	const struct thread *taker = g_hash_table_lookup(census->locks->takers, key_of(thread, fd));
	const struct thread *waiter = census->call->thread;

	for (const char *line, *lock; (line = procfs_find(&info, "lock:"));) {
		lock = lock_in(line, census->text, is_flock(census->call));
		if (!lock)
			continue;
		g_hash_table_add(census->found, g_strdup(lock));
		/* Its own are not in its way, and a child has only a copy. */
		if (!taker || taker == census->holder ||
		    (thread->leader == waiter->leader &&
		     (fd == call_fd(census->call, 0) || g_str_has_prefix(lock, ": POSIX"))))
			continue;
		census->holder = taker;
		census->nr_holders++;
	}
}

static void look_at_process(struct census *census, const struct thread *thread)
{
	g_autoptr(GArray) fds = process_list(PROC_PATH(thread->event.tid, "fd"));
	struct descriptor file;

	for (size_t i = 0; fds && i < fds->len; i++) {
		int fd = g_array_index(fds, int, i);

		descriptor_look(&file, thread->event.tid, fd);
		/* Whoever has handed it down can unlock it too. */
		if (file.id.inode == census->inode &&
		    !channel_of(census->locks->channels, thread, fd))
			look_at_descriptor(census, thread, fd);
	}
}

bool locks_are_inside(const struct locks *locks, const struct thread *waiter,
		      const struct thread **holder)
{
	struct proc_file all __cleanup(procfs_close) = procfs_open("/proc/locks");
	struct call call = call_of(waiter, NULL);
	struct census census = {
		locks, &call, .found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)
	};
	struct bitset seen = { 0 };
	struct descriptor file;
	bool is_inside;

	descriptor_look(&file, waiter->event.tid, call_fd(&call, 0));
	census.inode = file.id.inode;
	census.text = g_strdup_printf(":%lu ", (unsigned long)file.id.inode);
	tree_for_each(thread, locks->channels->tree) {
		if (thread->state != THREAD_EXITED && !bitset_has(&seen, thread->leader))
			look_at_process(&census, thread);
		bitset_put(&seen, thread->leader,
			   thread->state != THREAD_EXITED || bitset_has(&seen, thread->leader));
	}
	is_inside = g_hash_table_size(census.found);
	for (const char *line, *lock; (line = procfs_next(&all, '\n'));) {
		lock = lock_in(line, census.text, is_flock(&call));
		is_inside &= !lock || g_hash_table_contains(census.found, lock);
	}
	*holder = is_inside && census.nr_holders == 1 ? census.holder : NULL;
	bitset_free(&seen);
	g_hash_table_unref(census.found);
	g_free(census.text);
	return is_inside;
}
