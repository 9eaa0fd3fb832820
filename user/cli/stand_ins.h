/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Other files in the place of the tool's stdin, stdout and stderr, for a run that the user is not to
 * see. Each is of the same kind as the real one, since a program's count depends on that.
 */
#ifndef IBUDGET_CLI_STAND_INS_H
#define IBUDGET_CLI_STAND_INS_H

#include <pthread.h>

#include "base/util.h"

#define NR_STREAMS 3

struct stand_ins {
	GByteArray *input; /* what was waiting in a pipe on stdin; else NULL */
	bool has_all_input; /* each run can be given the same, with no help from the user */
	off_t offset; /* of a file on stdin */
	int real[NR_STREAMS]; /* or -1 for one that is in its place */
	int far_ends[NR_STREAMS]; /* of the stand-ins, or -1 */
	int done; /* an eventfd for the thread that serves them, or -1 */
	pthread_t server;
};

/* Comes before any run, and takes nothing from stdin. */
void stand_ins_open(struct stand_ins *stand_ins);
void stand_ins_close(struct stand_ins *stand_ins);
/* For stdin, and perhaps the others. stand_ins_remove() is due whatever this returns. */
bool stand_ins_put(struct stand_ins *stand_ins, bool hides_output, GError **error);
/* Brings the real ones back. */
void stand_ins_remove(struct stand_ins *stand_ins);
/* Takes a file on stdin back to where it was. */
void stand_ins_rewind(const struct stand_ins *stand_ins);

#endif
