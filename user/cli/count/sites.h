/* SPDX-License-Identifier: GPL-2.0 */
/* What has been worked out about the instructions that ran lately, in memory of a fixed size. */
#ifndef IBUDGET_CLI_SITES_H
#define IBUDGET_CLI_SITES_H

#include <ibudget.h>

#include "decode.h"
#include "space.h"

struct site_notes {
	/* @place has only a pc if there is no space. */
	void *(*make)(void *context, const struct ibudget_record *record,
		      const struct instruction *instruction, const struct place *place);
	void (*drop)(void *note); /* may be NULL */
	void *context;
};

struct sites {
	struct site_notes notes;
	struct site *table;
};

void sites_open(struct sites *sites, struct site_notes notes);
void sites_close(struct sites *sites);
/* The note for this code at this pc. It lasts until the next call. @space may be NULL. */
void *sites_note(struct sites *sites, const struct ibudget_record *record, struct space *space);

#endif
