// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "arch/question.h"
#include "cpu/survey.h"
#include "symbols/starts.h"

static void survey_segment(struct sites *sites, struct starts *starts, const uint8_t *code,
			   const GElf_Phdr *segment)
{
	size_t size = segment->p_filesz, cursor = 0;
	uint64_t start, last_start = UINT64_MAX;

	for (size_t site = arch_find_site(code, size, 0); site < size;
	     site = arch_find_site(code, size, site + 1)) {
		uint64_t offset = segment->p_offset + site;

		if (!starts_find(starts, segment->p_vaddr + site, &start) ||
		    start - segment->p_vaddr > site) {
			sites->may_lack_some |= !starts_are_complete(starts);
			continue;
		}
		if (start != last_start)
			cursor = start - segment->p_vaddr;
		last_start = start;
		if (arch_confirm_site(code, size, &cursor, site))
			g_array_append_val(sites->offsets, offset);
	}
}

struct sites survey_file(Elf *elf)
{
	struct sites sites = { .offsets = array_new(uint64_t) };
	size_t size = 0;
	const uint8_t *image = (const uint8_t *)elf_rawfile(elf, &size);
	struct starts starts;
	GElf_Phdr segment;

	if (!image || gelf_getclass(elf) != ELFCLASS64)
		return sites;
	starts = starts_open(elf);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    plus(segment.p_offset, segment.p_filesz) <= size)
			survey_segment(&sites, &starts, image + segment.p_offset, &segment);
	}
	starts_close(&starts);
	return sites;
}
