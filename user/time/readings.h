/* SPDX-License-Identifier: GPL-2.0 */
/* The calls by which a program reads its clocks. */
#ifndef IBUDGET_TIME_READINGS_H
#define IBUDGET_TIME_READINGS_H

#include "time/vtime.h"

/* Answers one that does nothing else. */
void readings_answer(struct vtime *vtime, const struct call *call);
/* Once a call on a timer has been answered. It takes as long as a reading. */
void readings_charge(struct vtime *vtime, const struct call *call);
/* For threads to answer those of the wall clocks themselves, with no limits or time yet. */
struct ibudget_readings readings_for_module(const struct vtime *vtime);
/* Behind one that the kernel has carried out, with @result: puts virtual times over the real ones. */
void readings_correct(struct vtime *vtime, const struct call *call, long result);
/* What the CPU's counter shows to @thread, in nanoseconds. */
uint64_t readings_of_counter(struct vtime *vtime, const struct thread *thread);
/* Does it ask for CPU time? */
bool readings_are_of_cpu(const struct vtime *vtime, const struct call *call);

#endif
