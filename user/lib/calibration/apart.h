/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Measuring takes signals, timers, an affinity and a budget, none of which are the library's to
 * touch in its caller. So it is done in a process apart, of which the caller gets no signal and
 * which its wait() does not see.
 */
#ifndef IBUDGET_LIB_CALIBRATION_APART_H
#define IBUDGET_LIB_CALIBRATION_APART_H

/*
 * Runs @job on the big cores, with the @memory of a frame. It shares the caller's memory, as after
 * vfork(), and may be killed, so it must take no lock. The caller's signals wait until it has ended.
 * If there can be no such process, @job does not run.
 */
void run_apart(void (*job)(void *context, char *memory), void *context);

#endif
