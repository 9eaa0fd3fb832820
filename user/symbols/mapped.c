// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/mapped.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"

static bool is_same_file(const struct mapping *a, const struct mapping *b)
{
	return a->id.device == b->id.device && a->id.inode == b->id.inode;
}

#define LINK_OF(memory, line)                                                                      \
	PROC_PATH((memory)->tid, "map_files/%" PRIx64 "-%" PRIx64, (line)->start, (line)->end)

/* NULL if it cannot be read. */
static char *read_link(const char *link)
{
	char *target = file_read_link(link);

	if (target && g_str_has_suffix(target, DELETED))
		target[strlen(target) - strlen(DELETED)] = '\0';
	return target;
}

/* Segments may share a page of the file, and then only the right to execute tells them apart. */
static bool find_bias(Elf *elf, const struct mapping *line, uint64_t *bias)
{
	uint64_t page = getpagesize();
	bool found = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		bool fits = !!(segment.p_flags & PF_X) == line->is_code;

		if (segment.p_type != PT_LOAD || line->offset < (segment.p_offset & -page) ||
		    line->offset >= segment.p_offset + segment.p_filesz || (found && !fits))
			continue;
		*bias = line->start - line->offset + segment.p_offset - segment.p_vaddr;
		found = true;
		if (fits)
			break;
	}
	return found;
}

/* The tool maps the file too, so that the kernel names both in the same way. */
static bool has_inode_of(const struct binary *binary, const struct mapping *line)
{
	void *own = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, binary->fd, 0);
	struct proc_file maps __cleanup(procfs_close) = mappings_open(0);
	struct mapping found;
	bool same;

	if (own == MAP_FAILED)
		return false;
	same = mappings_find(&maps, (uintptr_t)own, &found) && is_same_file(&found, line);
	munmap(own, 1);
	return same;
}

/* The build id comes first: snapshots and layers can give one inode number to several files. */
static bool is_in_memory(const struct memory *memory, const struct mapped *mapped)
{
	const unsigned char *id;
	unsigned char found[UCHAR_MAX];
	GElf_Addr address;
	int size;

	if (!dwfl_module_getelf(mapped->binary->module, &address))
		return false;
	size = dwfl_module_build_id(mapped->binary->module, &id, &address);
	if (size > 0 && size <= (int)sizeof(found) && address &&
	    memory_read(memory, address + mapped->bias, found, size))
		return !memcmp(id, found, size);
	return has_inode_of(mapped->binary, &mapped->line);
}

/* @is_sure if the kernel leads it to the mapped file itself. */
static bool try_file(const struct memory *memory, struct mapped *mapped, const char *path,
		     bool is_sure)
{
	mapped->binary = binary_get(path, mapped->path);
	if (mapped->binary && find_bias(mapped->binary->elf, &mapped->line, &mapped->bias) &&
	    (is_sure || is_in_memory(memory, mapped)))
		return true;
	binary_put(mapped->binary);
	mapped->binary = NULL;
	return false;
}

static bool is_tools_root(const char *root)
{
	struct statx own, other;

	return !statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &own) &&
	       !statx(AT_FDCWD, root, 0, STATX_INO | STATX_MNT_ID, &other) &&
	       own.stx_mnt_id == other.stx_mnt_id && own.stx_ino == other.stx_ino;
}

/* The kernel gives the tool paths from the top of the process's mounts, which is above a chroot. */
static const char *below_root(const char *root, const char *path)
{
	g_autofree char *top = read_link(root);

	return top && g_str_has_prefix(path, top) && path[strlen(top)] == '/' ? path + strlen(top) :
										path;
}

/* Only an administrator may follow the links in map_files. */
static void open_file(const struct memory *memory, struct mapped *mapped, bool is_program)
{
	const char *root = PROC_PATH(memory->tid, "root"), *inner = below_root(root, mapped->path);
	g_autofree char *through_root = g_strconcat(root, inner, NULL);
	bool found =
		(is_program && try_file(memory, mapped, PROC_PATH(memory->tid, "exe"), true)) ||
		try_file(memory, mapped, LINK_OF(memory, &mapped->line), true) ||
		try_file(memory, mapped, through_root, false) ||
		try_file(memory, mapped, mapped->path, false);

	if (found && !is_tools_root(root))
		binary_set_root(mapped->binary, root, inner);
}

static void read_vdso(const struct memory *memory, struct mapped *mapped)
{
	size_t size = mapped->line.end - mapped->line.start;
	void *image = g_malloc(size);

	if (memory_read(memory, mapped->line.start, image, size))
		mapped->binary = binary_from_image(image, size, VDSO);
	else
		g_free(image);
	if (mapped->binary)
		mapped->bias = mapped->line.start - mapped->binary->start;
}

/* A compiler that runs in the program may map its code from a file that has no symbols to lose. */
static bool is_elf(const struct memory *memory, uint64_t header)
{
	char magic[SELFMAG];

	return header && memory_read(memory, header, magic, sizeof(magic)) &&
	       !memcmp(magic, ELFMAG, sizeof(magic));
}

/* @header is where the start of the file is mapped, or 0. */
static struct mapped *create(const struct memory *memory, const struct mapping *line,
			     uint64_t header, bool is_program)
{
	struct mapped *mapped = g_new0(struct mapped, 1);

	mapped->line = *line;
	/* The link has a new line in a path as it is, where maps has \012. */
	mapped->path = read_link(LINK_OF(memory, line)) ?: g_strdup(line->path);
	if (*line->path == '/')
		open_file(memory, mapped, is_program);
	else
		read_vdso(memory, mapped);
	if (mapped->binary) {
		mapped->start = mapped->bias + mapped->binary->start;
		mapped->end = mapped->bias + mapped->binary->end;
	} else {
		mapped->is_lost = is_elf(memory, header);
		mapped->start = mapped->is_lost ? header : line->start;
		mapped->end = line->end;
		mapped->bias = mapped->start;
	}
	return mapped;
}

static bool is_found_by(const struct mapped *mapped, const struct mapping *line)
{
	return is_same_file(&mapped->line, line) && mapped->line.start == line->start &&
	       mapped->line.offset == line->offset &&
	       (mapped->binary ? !binary_has_changed(mapped->binary) :
				 mapped->line.end == line->end);
}

static struct mapped *take(struct mapped **list, const struct mapping *line)
{
	struct mapped *mapped;

	while (*list && !is_found_by(*list, line))
		list = &(*list)->next;
	mapped = *list;
	if (mapped) {
		*list = mapped->next;
		mapped->next = NULL;
		mapped->line = *line;
	}
	return mapped;
}

/* The program's headers count too, since it may have moved its code to huge pages. */
bool mapped_update(const struct memory *memory, struct mapped **list, struct mapped **gone)
{
	uint64_t headers = process_auxv(memory->tid, AT_PHDR),
		 entry = process_auxv(memory->tid, AT_ENTRY);
	struct proc_file maps __cleanup(procfs_close) = mappings_open(memory->tid);
	struct mapping first = { 0 }, current, *line = &current;
	struct mapped *last = NULL;
	bool has_new = false;

	*gone = *list;
	*list = NULL;
	while (mappings_next(&maps, line)) {
		bool is_program = mapping_has(line, headers) || mapping_has(line, entry);

		if (*line->path != '/' && strcmp(line->path, VDSO) != 0)
			continue;
		if (!line->offset && !is_same_file(&first, line))
			first = *line;
		if ((!line->is_code && !is_program) ||
		    (last && is_same_file(&last->line, line) && line->start < last->end))
			continue;
		last = take(gone, line);
		has_new |= !last;
		if (!last)
			last = create(memory, line, is_same_file(&first, line) ? first.start : 0,
				      is_program);
		*list = last;
		list = &last->next;
	}
	return has_new || *gone;
}

bool mapped_is_current(const struct memory *memory, const struct mapped *mapped)
{
	g_autofree char *path = read_link(LINK_OF(memory, &mapped->line));

	return path && !strcmp(path, mapped->path);
}

void mapped_free(struct mapped *list)
{
	while (list) {
		struct mapped *mapped = list;

		list = mapped->next;
		binary_put(mapped->binary);
		g_free(mapped->path);
		g_free(mapped);
	}
}
