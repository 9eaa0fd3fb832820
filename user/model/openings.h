/* SPDX-License-Identifier: GPL-2.0 */
/* By an *opening*, a call lets the outside world or the kernel end waits of the program's own. */
#ifndef IBUDGET_MODEL_OPENINGS_H
#define IBUDGET_MODEL_OPENINGS_H

#include "model/reach.h"

/* Could such a call be news? */
bool openings_need(const struct border *border, const struct syscall *syscall);
/* Returns whether it was. */
bool openings_note(struct border *border, const struct call *call);

#endif
