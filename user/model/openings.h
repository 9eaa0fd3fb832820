/* SPDX-License-Identifier: GPL-2.0 */
/* The calls by which a program lets the outside world, or the kernel, end waits of its own. */
#ifndef IBUDGET_MODEL_OPENINGS_H
#define IBUDGET_MODEL_OPENINGS_H

#include <unistd.h>

#include "model/call.h"
#include "model/reach.h"

/* Would such a call tell anything new? */
bool openings_need(const struct border *border, const struct syscall *syscall);
/* Returns whether it has. */
bool openings_note(struct border *border, const struct call *call);

#endif
