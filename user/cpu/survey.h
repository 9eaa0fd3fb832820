/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the sites of the questions in an ELF file. */
#ifndef IBUDGET_CPU_SURVEY_H
#define IBUDGET_CPU_SURVEY_H

#include <libelf.h>

#include "base/util.h"

struct sites {
	GArray *offsets; /* in the file, as uint64_t */
	bool may_lack_some; /* the file does not say enough of its functions */
};

/* @elf may be NULL, or no file of this machine's, and then has none. */
struct sites survey_file(Elf *elf);

#endif
