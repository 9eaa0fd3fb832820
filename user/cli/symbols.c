// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch.h"
#include "message.h"
#include "process.h"
#include "symbols.h"
#include "text.h"

static bool has_build_id_of(Dwfl_Module *module, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const unsigned char *wanted;
	const void *found;
	GElf_Addr address;
	int size = dwfl_module_build_id(module, &wanted, &address);
	bool same = elf && size > 0 && dwelf_elf_gnu_build_id(elf, &found) == size &&
		    !memcmp(wanted, found, size);

	elf_end(elf);
	return same;
}

/* By build id, then beside the file. libdw's standard search would go on to the network. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word crc, char **found)
{
	static const char *const directories[] = { "", ".debug/" };
	int fd = dwfl_build_id_find_debuginfo(module, data, name, base, file, link, crc, found);

	/* A link without a checksum asks for a dwz file, which has a build id of its own. */
	if (fd >= 0 || !file || !link || !crc)
		return fd;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		char *path = text_format("%.*s%s%s", (int)(basename(file) - file), file,
					 directories[i], link);

		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd >= 0 && has_build_id_of(module, fd)) {
			*found = path;
			return fd;
		}
		if (fd >= 0)
			close(fd);
		free(path);
	}
	return -1;
}

/* /proc/PID/maps writes a new line in a path as \012, which libdw takes as it stands. */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **file, Elf **elf)
{
	static const char new_line[] = "\\012";
	char *path = must(strdup(name)), *at = access(name, F_OK) ? path : NULL;
	int fd;

	while (at && (at = strstr(at, new_line))) {
		const char *rest = at + strlen(new_line);

		*at++ = '\n';
		memmove(at, rest, strlen(rest) + 1);
	}
	fd = dwfl_linux_proc_find_elf(module, data, path, base, file, elf);
	free(path);
	return fd;
}

void symbols_open(struct symbols *symbols, pid_t tid)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_debuginfo,
	};

	*symbols = (struct symbols){ .tid = tid, .dwfl = must(dwfl_begin(&callbacks)) };
	symbols_refresh(symbols);
}

static int list_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
		       void *context)
{
	struct symbols *symbols = context;

	(void)data, (void)name, (void)start;
	symbols->modules = must(
		reallocarray(symbols->modules, symbols->nr_modules + 1, sizeof(Dwfl_Module *)));
	symbols->modules[symbols->nr_modules++] = module;
	return DWARF_CB_OK;
}

/* dwfl_addrmodule() alone takes an address past the last module for part of it. */
Dwfl_Module *symbols_module_at(const struct symbols *symbols, uint64_t address)
{
	for (size_t i = 0; i < symbols->nr_modules; i++) {
		Dwarf_Addr start, end;

		dwfl_module_info(symbols->modules[i], NULL, &start, &end, NULL, NULL, NULL, NULL);
		if (address >= start && address < end)
			return symbols->modules[i];
	}
	return NULL;
}

void symbols_refresh(struct symbols *symbols)
{
	/* A process that has died, or hidden itself, has no modules: its places are addresses. */
	dwfl_report_begin(symbols->dwfl);
	dwfl_linux_proc_report(symbols->dwfl, symbols->tid);
	dwfl_report_end(symbols->dwfl, NULL, NULL);
	symbols->nr_modules = 0;
	dwfl_getmodules(symbols->dwfl, list_module, symbols, 0);
	symbols->program = symbols_module_at(symbols, process_auxv(symbols->tid, AT_ENTRY));
	symbols->loader = symbols_module_at(symbols, process_auxv(symbols->tid, AT_BASE));
}

void symbols_close(struct symbols *symbols)
{
	dwfl_end(symbols->dwfl);
	free(symbols->modules);
	*symbols = (struct symbols){ 0 };
}

/*
 * For code that no symbol's size covers, libdw gives the last symbol with no size, which may be a
 * marker. This gives what it would without those: the last label of the section behind any function.
 */
static const char *label_before(Dwfl_Module *module, uint64_t pc, GElf_Word section,
				GElf_Off *offset)
{
	const char *label = NULL;
	GElf_Addr latest = 0;

	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Addr address;
		GElf_Word index;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &index, NULL, NULL);

		if (!name || !*name || index != section || address > pc || arch_is_marker(name))
			continue;
		address += symbol.st_size;
		if (address > latest || (address == latest && !symbol.st_size)) {
			latest = address;
			label = symbol.st_size ? NULL : name;
		}
	}
	*offset = pc - latest;
	return label;
}

static const char *symbol_at(Dwfl_Module *module, uint64_t pc, GElf_Off *offset)
{
	GElf_Word section;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(module, pc, offset, &symbol, &section, NULL, NULL);

	return name && arch_is_marker(name) ? label_before(module, pc, section, offset) : name;
}

struct place symbols_place(const struct symbols *symbols, uint64_t pc)
{
	Dwfl_Module *module = symbols_module_at(symbols, pc);
	struct place place = { .pc = pc };
	GElf_Off offset;
	Dwarf_Addr bias;

	if (!module)
		return place;
	place.module = dwfl_module_info(module, NULL, &bias, NULL, NULL, NULL, NULL, NULL);
	if (dwfl_module_getelf(module, &bias)) {
		const char *file;

		dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, &file, NULL);
		place.module = file ?: place.module;
		place.symbol = symbol_at(module, pc, &offset);
	}
	place.module_offset = pc - bias;
	if (place.symbol)
		place.offset = offset;
	return place;
}

/* dwfl_module_addrdie() relies on .debug_aranges, which clang does not write. */
Dwarf_Die *symbols_unit_at(const struct symbols *symbols, uint64_t pc, Dwarf_Addr *bias)
{
	Dwfl_Module *module = symbols_module_at(symbols, pc);
	Dwarf_Die *unit = NULL;

	while (module && (unit = dwfl_module_nextcu(module, unit, bias))) {
		int line;

		if (dwarf_haspc(unit, pc - *bias) > 0 &&
		    !dwarf_lineno(dwarf_getsrc_die(unit, pc - *bias), &line) && line)
			break;
	}
	return unit;
}

void symbols_add_line(const struct symbols *symbols, struct place *place)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = symbols_unit_at(symbols, place->pc, &bias);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, place->pc - bias) : NULL;

	if (row && !dwarf_lineno(row, &place->line))
		place->file = dwarf_linesrc(row, NULL, NULL);
}

static char *describe_code(const struct place *place)
{
	if (!place->symbol)
		return text_format("0x%" PRIx64, place->pc);
	if (!place->offset)
		return text_format("%s", place->symbol);
	return text_format("%s+0x%" PRIx64, place->symbol, place->offset);
}

char *place_describe(const struct place *place)
{
	char *code = describe_code(place);
	char *text;

	if (place->file)
		text = text_format("%s (%s:%d)", code, basename(place->file), place->line);
	else if (place->symbol)
		text = text_format("%s (%s)", code, basename(place->module));
	else if (place->module)
		text = text_format("%s (%s+0x%" PRIx64 ")", code, basename(place->module),
				   place->module_offset);
	else
		return code;
	free(code);
	return text;
}

bool symbol_is(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return symbol && !strncmp(symbol, name, length) &&
	       (!symbol[length] || symbol[length] == '@');
}

uint64_t symbols_address_of(Dwfl_Module *module, const char *name)
{
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		GElf_Addr address;
		GElf_Sym symbol;

		if (symbol_is(
			    dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL),
			    name) &&
		    symbol.st_shndx != SHN_UNDEF)
			return address;
	}
	return 0;
}

const char *symbols_code_section(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    address - bias - header.sh_addr < header.sh_size)
			return elf_strptr(elf, names, header.sh_name);
	}
	return NULL;
}
