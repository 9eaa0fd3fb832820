// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "cpu/marks.h"
#include "proc/process.h"

#define MAX_ERRNO 4095

/* Returns whether all are marked. A thread that is gone runs nothing. */
static bool mark(const struct thread *thread, const GArray *addresses)
{
	for (size_t done = 0; done < addresses->len; done += IBUDGET_MAX_MARKS) {
		struct ibudget_marks marks = {
			.size = sizeof(marks),
			.thread = thread->event.thread,
			.count = MIN(addresses->len - done, IBUDGET_MAX_MARKS),
			.addresses = (uintptr_t)&g_array_index(addresses, uint64_t, done),
		};
		int result = ibudget_mark(thread->memory.device, &marks);

		if (result != (int)marks.count)
			return result == -ESRCH;
	}
	return true;
}

static bool mark_mapping(const struct thread *thread, const struct sites *sites,
			 const struct mapping *mapping)
{
	g_autoptr(GArray) addresses = array_new(uint64_t);

	if (!sites)
		return false;
	array_for_each(uint64_t, offset, sites->offsets) {
		uint64_t address = mapping->start + (*offset - mapping->offset);

		if (mapping_has(mapping, address))
			g_array_append_val(addresses, address);
	}
	return mark(thread, addresses) && !sites->may_lack_some;
}

char *marks_place_all(GHashTable *cache, const struct thread *thread)
{
	pid_t tid = thread->event.tid;
	g_autofree char *program = file_read_link(PROC_PATH(tid, "exe"));
	struct proc_file maps = mappings_open(tid);
	struct mapping mapping;
	char *unmarked = NULL;

	while (mappings_next(&maps, &mapping)) {
		g_autofree char *path = NULL;

		if (!mapping.is_code || mapping.is_shared || *mapping.path != '/')
			continue;
		/* The program's own file may have no name any more. */
		if (!g_strcmp0(mapping.path, program))
			path = g_strdup(PROC_PATH(tid, "exe"));
		else if (access(mapping.path, F_OK))
			path = g_strconcat(PROC_PATH(tid, "root"), mapping.path, NULL);
		if (!mark_mapping(thread, site_cache_get(cache, path ?: mapping.path), &mapping))
			unmarked = unmarked ?: g_strdup(mapping.path);
	}
	procfs_close(&maps);
	return unmarked;
}

char *marks_place_new(GHashTable *cache, const struct thread *thread)
{
	const __u64 *args = thread->event.args;
	uint64_t start = arch_return_value(thread);
	struct mapping mapping = { .start = start,
				   .end = start + roundup(args[1], getpagesize()),
				   .offset = args[5] };
	const char *path = PROC_PATH(thread->event.tid, "fd/%d", (int)args[4]);

	if (start >= (uint64_t)-MAX_ERRNO || (args[3] & MAP_ANONYMOUS) ||
	    mark_mapping(thread, site_cache_get(cache, path), &mapping))
		return NULL;
	return file_read_link(path);
}
