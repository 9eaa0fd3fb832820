// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"
#include "symbols/debuginfo.h"
#include "symbols/dropped.h"

/* libdw has inflated the section by now, and has mapped the file privately. */
static void move_dropped_lines(const struct binary *binary, Dwarf *dwarf, Dwarf_Addr bias)
{
	Elf *elf = dwarf_getelf(dwarf);
	const char *name;

	for (Elf_Scn *section = NULL; (section = debugfile_next_section(elf, section, &name));) {
		Elf_Data *data = strcmp(name, "debug_line") ? NULL : elf_getdata(section, NULL);

		if (data && data->d_buf)
			dropped_move_lines(binary, data, bias);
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
			move_dropped_lines(binary, dwarf, *bias);
		else if (file->has_file && !file->problem)
			file->problem = g_strdup_printf(
				"the debug information of %s cannot be read: %s; build it again",
				basename(file->path), dwfl_errmsg(-1));
		log_busy(false);
		binary->has_loaded_dwarf = true;
	}
	return file->problem ? NULL : dwfl_module_getdwarf(binary->module, bias);
}
