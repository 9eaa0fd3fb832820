// SPDX-License-Identifier: GPL-2.0
/*
 * A line table has one sequence of rows for each section, and only its first address shows that it
 * was dropped. libdw sorts the rows of all sequences together, and cannot be asked which was whose.
 * So this steps through the opcodes to change those addresses, and leaves the decoding to libdw.
 */
#include <dwarf.h>

#include "base/log.h"
#include "symbols/debuginfo.h"

#define FAR_AWAY (1ULL << 62)
#define LEB_MORE 0x80
#define LEB_BITS 7
/* minimum_instruction_length, default_is_stmt, line_base and line_range */
#define FIELDS_AHEAD_OF_OPCODE_BASE 4

/* Past the end it reads zeros. libdw complains of such a table. */
struct reader {
	unsigned char *at, *end;
};

/* The next @size bytes. */
static struct reader take(struct reader *reader, uint64_t size)
{
	unsigned char *start = reader->at;

	reader->at += MIN(size, (uint64_t)(reader->end - start));
	return (struct reader){ start, reader->at };
}

/* Both architectures are little-endian. */
static uint64_t take_number(struct reader *reader, size_t size)
{
	struct reader bytes = take(reader, size);
	uint64_t number = 0;

	memcpy(&number, bytes.at, bytes.end - bytes.at);
	return number;
}

static uint64_t take_leb(struct reader *reader)
{
	uint64_t number = 0, byte = LEB_MORE;

	for (unsigned int shift = 0; (byte & LEB_MORE) && reader->at < reader->end;
	     shift += LEB_BITS) {
		byte = *reader->at++;
		number |= (byte & ~LEB_MORE) << (shift % 64);
	}
	return number;
}

/* Steps to the next extended opcode, and returns that with its operands. */
static struct reader take_extended(struct reader *program, struct reader operand_counts)
{
	while (program->at < program->end) {
		unsigned int opcode = *program->at++;

		if (!opcode)
			break;
		if (opcode > operand_counts.end - operand_counts.at)
			continue;
		if (opcode == DW_LNS_fixed_advance_pc)
			take(program, sizeof(uint16_t));
		else
			for (unsigned int i = operand_counts.at[opcode - 1]; i; i--)
				take_leb(program);
	}
	return take(program, take_leb(program));
}

/* Leaves @table at its program, and returns how many operands each standard opcode has. */
static struct reader take_header(struct reader *table, size_t offset_size)
{
	uint64_t version = take_number(table, sizeof(uint16_t));
	struct reader header;

	/* The sizes of an address and of a segment selector. */
	take(table, version >= 5 ? 2 : 0);
	header = take(table, take_number(table, offset_size));
	take(&header, FIELDS_AHEAD_OF_OPCODE_BASE + (version >= 4));
	return take(&header, take_number(&header, 1) - 1);
}

static void move_sequences(const struct binary *binary, struct reader table, size_t offset_size,
			   Dwarf_Addr bias)
{
	struct reader operand_counts = take_header(&table, offset_size);
	bool is_first = true, is_dropped = false;

	while (table.at < table.end) {
		struct reader operation = take_extended(&table, operand_counts);
		uint64_t opcode = take_number(&operation, 1), address;

		is_first |= opcode == DW_LNE_end_sequence;
		if (opcode != DW_LNE_set_address || operation.end - operation.at != sizeof(address))
			continue;
		memcpy(&address, operation.at, sizeof(address));
		if (is_first)
			is_dropped = !binary_code_section(binary, address + bias);
		is_first = false;
		address = FAR_AWAY;
		if (is_dropped)
			memcpy(operation.at, &address, sizeof(address));
	}
}

static void move_tables(const struct binary *binary, Elf_Data *section, Dwarf_Addr bias)
{
	struct reader tables = { section->d_buf,
				 (unsigned char *)section->d_buf + section->d_size };

	while (tables.at < tables.end) {
		size_t offset_size = sizeof(uint32_t);
		uint64_t length = take_number(&tables, offset_size);

		if (length == DWARF3_LENGTH_64_BIT) {
			offset_size = sizeof(uint64_t);
			length = take_number(&tables, offset_size);
		}
		move_sequences(binary, take(&tables, length), offset_size, bias);
	}
}

/*
 * Moves dropped lines out of the way, which is due before libdw reads any. It has inflated the
 * section by now, and has mapped the file privately.
 */
static void move_dropped_lines(const struct binary *binary, Elf *elf, Dwarf_Addr bias)
{
	const char *name;

	for (Elf_Scn *section = NULL; (section = debugfile_next_section(elf, section, &name));) {
		Elf_Data *data = strcmp(name, "debug_line") ? NULL : elf_getdata(section, NULL);

		if (data && data->d_buf)
			move_tables(binary, data, bias);
	}
}

Dwarf *debuginfo_load(struct binary *binary, Dwarf_Addr *bias)
{
	struct debugfile *file = &binary->debugfile;

	if (!binary->has_loaded_dwarf) {
		Dwarf *dwarf;

		log_busy(true);
		debugfile_inspect(file, binary->elf);
		dwarf = dwfl_module_getdwarf(binary->module, bias);
		if (dwarf && !file->problem)
			move_dropped_lines(binary, dwarf_getelf(dwarf), *bias);
		else if (file->has_file && !file->problem)
			file->problem = g_strdup_printf(
				"the debug information of %s cannot be read: %s; build it again",
				basename(file->path), dwfl_errmsg(-1));
		log_busy(false);
		binary->has_loaded_dwarf = true;
	}
	return file->problem ? NULL : dwfl_module_getdwarf(binary->module, bias);
}

bool dropped_unit_has(const struct binary *binary, Dwarf_Die *unit, Dwarf_Addr address,
		      Dwarf_Addr bias)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		if (address >= start && address < end && binary_code_section(binary, start + bias))
			return true;
	}
	return false;
}

struct unit dropped_in_unit(const struct binary *binary, Dwarf_Die *die, Dwarf_Addr bias)
{
	struct unit unit = { .binary = binary, .die = die, .bias = bias };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (!start)
			unit.dropped_end = MAX(unit.dropped_end, end);
	}
	return unit;
}

static bool meets_another_symbol(const struct unit *unit, Dwarf_Addr start, Dwarf_Addr end)
{
	GElf_Off offset;
	GElf_Sym symbol;

	return dwfl_module_addrinfo(unit->binary->module, start + unit->bias, &offset, &symbol,
				    NULL, NULL, NULL) &&
	       symbol.st_size && (offset || symbol.st_size != end - start);
}

bool dropped_spares(const struct unit *unit, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t result = dwarf_ranges(function, 0, &base, &start, &end);

	/* Ranges that cannot be read are the caller's to complain of. */
	if (result <= 0)
		return result || dwarf_hasattr(function, DW_AT_low_pc);
	if (!binary_code_section(unit->binary, start + unit->bias))
		return false;
	/* gold gives a function its offset in the section that it has dropped. */
	return start >= unit->dropped_end ||
	       (dropped_unit_has(unit->binary, unit->die, start, unit->bias) &&
		!meets_another_symbol(unit, start, end));
}
