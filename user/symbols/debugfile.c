// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/debugfile.h"

char *debugfile_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return size > 0 ? text_as_hex(bytes, size) : NULL;
}

static bool has_build_id(Elf *elf, const void *wanted, ssize_t size)
{
	const void *found;

	return elf && size > 0 && dwelf_elf_gnu_build_id(elf, &found) == size &&
	       !memcmp(wanted, found, size);
}

/* Takes @path, and gives it to @found if it returns a descriptor. */
static int try_link(struct debugfile *search, char *path, char **found)
{
	int fd = file_open_regular(path);

	if (fd >= 0) {
		Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
		const void *wanted = NULL;
		ssize_t size = dwelf_elf_gnu_build_id(search->elf, &wanted);
		bool is_same_build = has_build_id(elf, wanted, size);

		elf_end(elf);
		if (is_same_build) {
			*found = path;
			return fd;
		}
		close(fd);
		if (!search->stale)
			search->stale = g_strdup(basename(path));
	}
	g_free(path);
	return -1;
}

static int open_beside(struct debugfile *search, const char *link, char **found)
{
	static const char *const directories[] = { "", ".debug/" };
	const char *const files[] = { search->inner_path, search->path };
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		for (size_t j = 0; files[i] && fd < 0 && j < ARRAY_SIZE(directories); j++)
			fd = try_link(search,
				      g_strdup_printf("%.*s%s%s",
						      (int)(basename(files[i]) - files[i]),
						      files[i], directories[j], link),
				      found);
	}
	return fd;
}

Elf_Scn *debugfile_next_section(Elf *elf, Elf_Scn *section, const char **name)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		*name = strstr(elf_strptr(elf, names, header.sh_name) ?: "", "debug_");
		if (*name)
			break;
	}
	return section;
}

static bool has_dwarf(Elf *elf)
{
	const char *name;

	for (Elf_Scn *section = NULL; (section = debugfile_next_section(elf, section, &name));) {
		if (!strcmp(name, "debug_info"))
			return true;
	}
	return false;
}

/* libdw passes over such a section in silence. */
bool debugfile_is_undecodable(Elf *elf)
{
	const char *name;

	for (Elf_Scn *section = NULL; (section = debugfile_next_section(elf, section, &name));) {
		GElf_Chdr header;

		if (gelf_getchdr(section, &header) && header.ch_type != ELFCOMPRESS_ZLIB &&
		    elf_compress(section, 0, 0) < 0)
			return true;
	}
	return false;
}

void debugfile_inspect(struct debugfile *search, Elf *elf)
{
	search->has_file |= has_dwarf(elf);
	if (!search->problem && debugfile_is_undecodable(elf))
		search->problem = g_strdup_printf(
			"the debug information of %s is compressed with zstd or another method that elfutils %s cannot read; build with -gz=zlib, or use objcopy --decompress-debug-sections",
			basename(search->path), dwfl_version(NULL));
}

int debugfile_find(struct debugfile *search, Dwfl_Module *module, const char *link, GElf_Word crc,
		   char **found)
{
	/* A link without a checksum asks for a dwz file, which has a build id of its own. */
	int fd = link && crc ? open_beside(search, link, found) : -1;

	if (fd < 0)
		fd = dwfl_build_id_find_debuginfo(module, NULL, NULL, 0, NULL, link, crc, found);
	if (fd >= 0) {
		Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

		debugfile_inspect(search, elf);
		elf_end(elf);
	}
	return fd;
}

bool debugfile_is_own(struct debugfile *search)
{
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(search->elf, &crc);
	char *path;
	int fd;

	if (has_dwarf(search->elf))
		return true;
	fd = link ? open_beside(search, link, &path) : -1;
	if (fd < 0)
		return false;
	close(fd);
	g_free(path);
	return true;
}

const char *debugfile_missing_share(Dwarf *dwarf)
{
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);

	if (size <= 0 || has_build_id(dwarf_getelf(dwarf_getalt(dwarf)), id, size))
		return NULL;
	return name;
}

void debugfile_free(struct debugfile *search)
{
	g_free(search->path);
	g_free(search->inner_path);
	g_free(search->directories);
	g_free(search->stale);
	g_free(search->problem);
}
