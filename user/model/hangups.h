/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that ends, or starts a program, closes many descriptors in one go. A thread that polls
 * their other ends wakes at the first, and finds as many closed as the kernel has got through by then.
 * Once all is quiet, the tool polls for it again, so that it finds them all in every run.
 */
#ifndef IBUDGET_MODEL_HANGUPS_H
#define IBUDGET_MODEL_HANGUPS_H

#include "model/waits.h"

/* In front of a select(), which overwrites what it is asked. */
void hangups_note_select(struct wait *wait, const struct call *call);
/* For a thread that is held behind the poll that has woken it: adds to the wait's result. */
void hangups_add(struct wait *wait, const struct thread *thread);

#endif
