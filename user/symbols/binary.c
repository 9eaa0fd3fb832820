// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "os/procfs.h"
#include "symbols/binary.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
/* Files that no process has any more, kept for what was looked up in them. Each holds descriptors. */
#define MAX_IDLE 64
#define FNV_BASIS 2166136261U
#define FNV_PRIME 16777619U

static struct binary *binaries; /* the newest first */

static struct binary *binary_of(void **data)
{
	return *(struct binary **)*data;
}

static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **file, Elf **elf)
{
	(void)module, (void)name, (void)base, (void)file;
	*elf = binary_of(data) ? elf_begin(-1, ELF_C_READ_MMAP, binary_of(data)->elf) : NULL;
	return -1;
}

static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word crc, char **found)
{
	(void)name, (void)base, (void)file;
	return debugfile_find(&binary_of(data)->debugfile, module, link, crc, found);
}

const Dwfl_Callbacks binary_callbacks = { .find_elf = find_elf, .find_debuginfo = find_debuginfo };

static void destroy(struct binary *binary)
{
	g_clear_pointer(&binary->answers, g_hash_table_unref);
	g_clear_pointer(&binary->frames, g_hash_table_unref);
	g_clear_pointer(&binary->copies, g_array_unref);
	g_clear_pointer(&binary->copy_hashes, g_array_unref);
	g_clear_pointer(&binary->spans, g_array_unref);
	g_free(binary->copies_problem);
	g_free(binary->hashes);
	dwfl_end(binary->dwfl);
	debugfile_free(&binary->debugfile);
	elf_end(binary->elf);
	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->root >= 0)
		close(binary->root);
	g_free(binary->image);
	g_free(binary);
}

/* libdw takes a module to begin at its first segment, rounded down to that segment's alignment. */
static bool measure(struct binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!binary->end)
			binary->start = segment.p_vaddr & -MAX(segment.p_align, 1);
		binary->end = MAX(binary->end, segment.p_vaddr + segment.p_memsz);
	}
	return binary->end > binary->start;
}

static struct binary *create(struct binary fields, const char *path)
{
	struct binary *binary = g_memdup2(&fields, sizeof(fields));
	void **data;

	binary->root = -1;
	if (!measure(binary)) {
		destroy(binary);
		return NULL;
	}
	binary->debugfile = (struct debugfile){ .elf = binary->elf,
						.path = g_strdup(path),
						.directories = g_strdup(DEBUG_DIRECTORY) };
	binary->callbacks = binary_callbacks;
	binary->callbacks.debuginfo_path = &binary->debugfile.directories;
	binary->dwfl = must(dwfl_begin(&binary->callbacks));
	binary->module = must(dwfl_report_module(binary->dwfl, path, binary->start, binary->end));
	dwfl_report_end(binary->dwfl, NULL, NULL);
	dwfl_module_info(binary->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	binary->self = binary;
	*data = &binary->self;
	binary->users = 1;
	binary->next = binaries;
	binaries = binary;
	return binary;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return file_is_same(a, b) && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool binary_has_changed(const struct binary *binary)
{
	struct stat file;

	return binary->fd >= 0 && !fstat(binary->fd, &file) && !is_same(&file, &binary->file);
}

struct binary *binary_get(const char *path, const char *name)
{
	int fd = file_open_regular(path);
	struct binary fields = { .fd = fd };

	if (fd < 0)
		return NULL;
	if (fstat(fd, &fields.file)) {
		close(fd);
		return NULL;
	}
	for (struct binary *known = binaries; known; known = known->next) {
		if (known->fd >= 0 && is_same(&known->file, &fields.file)) {
			close(fd);
			known->users++;
			return known;
		}
	}
	elf_version(EV_CURRENT);
	fields.elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	return create(fields, name);
}

struct binary *binary_from_image(void *image, size_t size, const char *name)
{
	elf_version(EV_CURRENT);
	return create((struct binary){ .fd = -1, .image = image, .elf = elf_memory(image, size) },
		      name);
}

/* Through a descriptor, since the process may have ended by the time that a file is needed. */
void binary_set_root(struct binary *binary, const char *root, const char *inner)
{
	if (binary->root >= 0)
		return;
	binary->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (binary->root < 0)
		return;
	binary->debugfile.inner_path =
		g_strconcat(PROC_PATH(0, "fd/%d", binary->root), inner, NULL);
	g_free(binary->debugfile.directories);
	binary->debugfile.directories = g_strconcat(PROC_PATH(0, "fd/%d", binary->root),
						    DEBUG_DIRECTORY ":" DEBUG_DIRECTORY, NULL);
}

void binary_put(struct binary *binary)
{
	unsigned int idle = 0;

	if (!binary || --binary->users)
		return;
	for (struct binary **link = &binaries; (binary = *link);) {
		if (binary->users || (binary->answers && binary->fd >= 0 && ++idle <= MAX_IDLE)) {
			link = &binary->next;
		} else {
			*link = binary->next;
			destroy(binary);
		}
	}
}

bool symbol_is(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return symbol && !strncmp(symbol, name, length) &&
	       (!symbol[length] || symbol[length] == '@');
}

uint32_t symbol_hash(const char *name)
{
	uint32_t hash = FNV_BASIS;

	for (; name && *name && *name != '@' && *name != '<'; name++)
		hash = (hash ^ (unsigned char)*name) * FNV_PRIME;
	return hash;
}

static const char *read_symbol(const struct binary *binary, struct binary_symbol *symbol)
{
	symbol->name = dwfl_module_getsym_info(binary->module, symbol->index, &symbol->entry,
					       &symbol->address, NULL, NULL, NULL);
	return symbol->name;
}

static void hash_symbols(struct binary *binary)
{
	log_busy(true);
	binary->nr_symbols = dwfl_module_getsymtab(binary->module);
	binary->hashes = g_new0(uint32_t, MAX(binary->nr_symbols, 1));
	for (struct binary_symbol at = { .index = 1 }; at.index < binary->nr_symbols; at.index++)
		binary->hashes[at.index] = symbol_hash(read_symbol(binary, &at));
	log_busy(false);
}

bool binary_next_symbol(struct binary *binary, const char *name, struct binary_symbol *symbol)
{
	uint32_t hash = symbol_hash(name);

	if (!binary->hashes)
		hash_symbols(binary);
	for (int i = symbol->index + 1; i < binary->nr_symbols; i++) {
		if (binary->hashes[i] != hash)
			continue;
		symbol->index = i;
		if (symbol_is(read_symbol(binary, symbol), name))
			return true;
	}
	return false;
}

const char *binary_code_section(const struct binary *binary, uint64_t address)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(binary->elf, &names))
		return NULL;
	while ((section = elf_nextscn(binary->elf, section))) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    address - header.sh_addr < header.sh_size)
			return elf_strptr(binary->elf, names, header.sh_name);
	}
	return NULL;
}
