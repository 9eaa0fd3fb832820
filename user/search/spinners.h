/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads that spin or yield until a sleeper wakes would take a billion instructions for each
 * second of its sleep. This tells when the sleep may be cut short.
 */
#ifndef IBUDGET_SEARCH_SPINNERS_H
#define IBUDGET_SEARCH_SPINNERS_H

#include "model/model.h"

/* Those that have done nothing else since anything happened. Start with it zeroed. */
struct spinners {
	struct bitset threads;
	unsigned int yields;
	unsigned int evidence; /* the weight of their spins and yields */
	unsigned int proof; /* the part of that since one was last in a new state */
	uint64_t time_skipped; /* virtual time's, which each reading of a clock adds to */
	uint64_t digest; /* of memory, half-way to a full proof; or 0 */
};

/* @came_round says that the thread's registers and stack are as they have been before. */
void spinners_add(struct spinners *spinners, const struct model *model, const struct thread *thread,
		  bool has_yielded, bool came_round);
/* A hash of the static data and the small heaps of a process. */
uint64_t spinners_digest(const struct memory *memory);
/* A thread has woken, blocked or exited. */
void spinners_clear(struct spinners *spinners);

/* Do all that can run go round in circles, so that they lose nothing however much time passes? */
bool spinners_are_idle(const struct spinners *spinners, const struct model *model);
/* Or is that likely, for a sleep that has @time to go? They may be at work all the same. */
bool spinners_seem_idle(const struct spinners *spinners, const struct model *model, uint64_t time);

#endif
