/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on tracepoints, which are attached only while they have users. */
#ifndef IBUDGET_PROBESET_H
#define IBUDGET_PROBESET_H

#include <linux/tracepoint.h>
#include <linux/workqueue.h>

struct ibudget_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* NULL if this kernel has none of that name */
};

/* The tracepoints are not exported, so they are found by name. The compiler checks each type. */
#define IBUDGET_PROBE(event, probe)                                                                \
	{                                                                                          \
		.name = #event,                                                                    \
		.function = (typeof(check_trace_callback_type_##event(probe)) *)probe              \
	}

struct ibudget_probeset {
	struct ibudget_probe *probes; /* up to one with no name */
	/* If set, these come and go with the probes: for what has no tracepoint. */
	int (*attach_more)(void);
	void (*detach_more)(void);
	struct delayed_work linger;
	atomic_t users;
	struct mutex lock;
	bool attached; /* under @lock; true whenever there are users */
};

void ibudget_probeset_init(struct ibudget_probeset *set, struct ibudget_probe *probes);
void ibudget_probeset_exit(struct ibudget_probeset *set);
bool ibudget_probeset_has(const struct ibudget_probeset *set, const char *name);
int ibudget_probeset_get(struct ibudget_probeset *set);
void ibudget_probeset_put(struct ibudget_probeset *set);

/* In any context. Fails if the last user has just gone. */
static inline bool ibudget_probeset_get_again(struct ibudget_probeset *set)
{
	return atomic_inc_not_zero(&set->users);
}

#endif
