// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "base/random.h"
#include "proc/process.h"
#include "race/identity.h"

#define PAGE_BITS 12
struct region {
	uint64_t start, end;
	uint64_t origin; /* the identity of @start if the memory is shared, or 0 */
	enum owner owner;
};

static enum owner owner_of(const char *name)
{
	static const char *const runtime[] = { "libc.so*",     "libm.so*",	"libpthread.so*",
					       "librt.so*",    "libgcc_s.so*",	"libstdc++.so*",
					       "libc++*.so*",  "libatomic.so*", "lib[altm]san.so*",
					       "libubsan.so*", "libclang_rt.*" };

	for (size_t i = 0; i < ARRAY_SIZE(runtime); i++) {
		if (!fnmatch(runtime[i], name, 0))
			return OWNER_RUNTIME;
	}
	return fnmatch("ld-linux*", name, 0) ? OWNER_USER : OWNER_LOADER;
}

/* Inode numbers differ from run to run, and the profile must not. */
static uint64_t number_of(struct layout *layout, uint64_t inode)
{
	size_t i = 0;

	while (i < MAX_SHARED_FILES - 1 && layout->inodes[i] && layout->inodes[i] != inode + 1)
		i++;
	layout->inodes[i] = inode + 1;
	return i;
}

void layout_read(struct layout *layout, unsigned int process, pid_t tid)
{
	struct proc_file maps __cleanup(procfs_close) = mappings_open(tid);
	struct mapping mapping;

	if (!mappings_next(&maps, &mapping))
		return;
	layout_free(layout);
	layout->regions = array_new(struct region);
	layout->process = process;
	layout->has_shared = false;
	do {
		struct region region = { mapping.start, mapping.end,
					 .owner = owner_of(basename(mapping.path)) };

		if (mapping.is_shared)
			region.origin =
				(random_mix(~number_of(layout, mapping.id.inode)) << PAGE_BITS) +
				mapping.offset;
		layout->has_shared |= mapping.is_shared;
		g_array_append_val(layout->regions, region);
	} while (mappings_next(&maps, &mapping));
}

void layout_free(struct layout *layout)
{
	g_clear_pointer(&layout->regions, g_array_unref);
}

static int contains(const void *key, const void *element)
{
	const struct region *region = element;
	uint64_t address = *(const uint64_t *)key;

	return (address >= region->end) - (address < region->start);
}

static const struct region *find(const struct layout *layout, uint64_t address)
{
	const GArray *regions = layout->regions;

	return regions ? bsearch(&address, regions->data, regions->len, sizeof(struct region),
				 contains) :
			 NULL;
}

enum owner layout_owner(const struct layout *layout, uint64_t pc)
{
	const struct region *region = find(layout, pc);

	return region ? region->owner : OWNER_UNKNOWN;
}

uint64_t layout_private_identity(unsigned int process, uint64_t address)
{
	return (random_mix(process) << PAGE_BITS) + address;
}

uint64_t layout_identity(const struct layout *layout, uint64_t address)
{
	const struct region *region = layout->has_shared ? find(layout, address) : NULL;

	if (region && region->origin)
		return region->origin + (address - region->start);
	return layout_private_identity(layout->process, address);
}
