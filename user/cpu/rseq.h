/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Restartable sequences. The kernel would abort one at each hold, step and real preemption, so it
 * never hears of the thread's area, and this does its part.
 */
#ifndef IBUDGET_CPU_RSEQ_H
#define IBUDGET_CPU_RSEQ_H

#include "call/call.h"

/* A thread's. Zero is none. */
struct registration {
	uint64_t area;
	uint32_t size, signature;
	unsigned int cpu; /* that the area names */
};

/* Answers the rseq call of a thread that is on @cpu. */
void rseq_decide(struct registration *registration, const struct call *call, unsigned int cpu);
/* @thread is about to run on @cpu. */
void rseq_move(struct registration *registration, const struct thread *thread, unsigned int cpu);
/*
 * @thread has been preempted, or has a signal coming. If it is in a critical section, this ends that,
 * and returns the abort handler. Otherwise it returns 0.
 */
uint64_t rseq_abort(const struct registration *registration, const struct thread *thread);
/* Where the thread says which section it has last begun, or 0 if it has not registered. */
uint64_t rseq_pointer(const struct registration *registration);

#endif
