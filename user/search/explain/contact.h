/* SPDX-License-Identifier: GPL-2.0 */
/* A *contact* is one access to memory by one instruction of a run, and what a report says of it. */
#ifndef IBUDGET_SEARCH_EXPLAIN_CONTACT_H
#define IBUDGET_SEARCH_EXPLAIN_CONTACT_H

#include "arch/access.h"
#include "search/explain/pivot.h"

struct contact {
	uint64_t pc;
	uint64_t address;
	unsigned int thread;
	uint8_t size; /* 0 if there is no access */
	bool writes;
	bool is_atomic;
	bool may_lock; /* it writes only if it finds what it expects */
};

/* Returns how many the instruction makes. */
size_t contacts_of(const struct ibudget_record *record, const __u64 *regs,
		   struct contact contacts[MAX_ACCESSES]);
/* Of the instruction that a held thread is in front of; its write, if it has two. */
struct contact contact_ahead(const struct thread *thread);

/* For a thread that is held in front of it. */
json_t *contact_describe(struct trial *trial, const struct contact *contact);
/* Adds the value to that, once the thread has made it. */
void contact_complete(struct trial *trial, const struct contact *contact, json_t *description);

#endif
