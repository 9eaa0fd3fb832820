// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "cpu/site_cache.h"
#include "lib/calibration/cache.h"
#include "symbols/debugfile.h"

/* To scan a smaller file is as quick as to look it up. */
#define LEAST_KEPT_SIZE (128 << 10)
/* Raise this whenever a scan would find other sites. */
#define ENTRY_VERSION 1
#define MAX_ENTRY_SIZE (8 << 20)

/* On disk, in front of the offsets. A build id alone says nothing of a file that was patched. */
struct entry {
	uint8_t hash[crypto_generichash_BYTES_MIN]; /* of the rest, and of the offsets */
	struct stamp {
		uint64_t version, size, seconds, nanoseconds;
	} stamp;
	uint64_t may_lack_some;
};

static struct stamp stamp_of(const struct stat *file)
{
	return (struct stamp){ ENTRY_VERSION, file->st_size, file->st_mtim.tv_sec,
			       file->st_mtim.tv_nsec };
}

static void hash_entry(const struct entry *entry, size_t size, uint8_t *hash)
{
	crypto_generichash(hash, sizeof(entry->hash), (const uint8_t *)&entry->stamp,
			   size - sizeof(entry->hash), NULL, 0);
}

static bool load(int directory, const char *name, struct stamp stamp, struct sites *sites)
{
	int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	g_autofree struct entry *entry = NULL;
	uint8_t hash[sizeof(entry->hash)];
	ssize_t size = -1;
	struct stat file;

	if (fd < 0)
		return false;
	if (!fstat(fd, &file) && file.st_size <= MAX_ENTRY_SIZE) {
		entry = g_malloc(file.st_size);
		size = read(fd, entry, file.st_size);
	}
	close(fd);
	if (size < (ssize_t)sizeof(*entry))
		return false;
	hash_entry(entry, size, hash);
	if (memcmp(hash, entry->hash, sizeof(hash)) != 0 ||
	    memcmp(&stamp, &entry->stamp, sizeof(stamp)) != 0)
		return false;
	sites->offsets = g_array_append_vals(array_new(uint64_t), entry + 1,
					     (size - sizeof(*entry)) / sizeof(uint64_t));
	sites->may_lack_some = entry->may_lack_some;
	return true;
}

/* An entry that is cut short, or that two runs write at once, fails its hash and is made again. */
static bool store(int directory, const char *name, struct stamp stamp, const struct sites *sites)
{
	size_t offsets_size = sites->offsets->len * sizeof(uint64_t);
	size_t size = sizeof(struct entry) + offsets_size;
	struct entry *entry;
	struct rlimit limit;
	bool is_stored;
	int fd;

	/* A write beyond the limit would kill the tool. */
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)
		return false;
	fd = openat(directory, name,
		    O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	entry = g_malloc(size);
	*entry = (struct entry){ .stamp = stamp, .may_lack_some = sites->may_lack_some };
	if (offsets_size)
		memcpy(entry + 1, sites->offsets->data, offsets_size);
	hash_entry(entry, size, entry->hash);
	is_stored = write(fd, entry, size) == (ssize_t)size;
	g_free(entry);
	close(fd);
	return is_stored;
}

static struct sites load_or_scan(int fd, const struct stat *file)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	g_autofree char *id = file->st_size >= LEAST_KEPT_SIZE ? debugfile_build_id(elf) : NULL;
	g_autofree char *name = id ? g_strconcat(id, ".sites", NULL) : NULL;
	int directory = name ? cache_open_directory() : -1;
	struct sites sites;

	if (directory < 0 || !load(directory, name, stamp_of(file), &sites)) {
		sites = survey_file(elf);
		if (directory >= 0)
			store(directory, name, stamp_of(file), &sites);
	}
	if (directory >= 0)
		close(directory);
	elf_end(elf);
	return sites;
}

static void free_sites(void *sites)
{
	g_array_unref(((struct sites *)sites)->offsets);
	g_free(sites);
}

GHashTable *site_cache_new(void)
{
	elf_version(EV_CURRENT);
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_sites);
}

const struct sites *site_cache_get(GHashTable *cache, const char *path)
{
	g_autofree char *key = NULL;
	struct sites *sites, found;
	struct stat file;
	int fd;

	if (stat(path, &file))
		return NULL;
	key = g_strdup_printf("%jx %jx %jx %jx.%lx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
			      (uintmax_t)file.st_size, (uintmax_t)file.st_ctim.tv_sec,
			      file.st_ctim.tv_nsec);
	sites = g_hash_table_lookup(cache, key);
	if (sites)
		return sites;
	fd = file_open_regular(path);
	if (fd < 0 && S_ISREG(file.st_mode))
		return NULL;
	found = fd < 0 ? survey_file(NULL) : load_or_scan(fd, &file);
	if (fd >= 0)
		close(fd);
	sites = g_memdup2(&found, sizeof(found));
	g_hash_table_insert(cache, g_steal_pointer(&key), sites);
	return sites;
}
