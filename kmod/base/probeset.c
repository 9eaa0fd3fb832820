// SPDX-License-Identifier: GPL-2.0

#include "base/probeset.h"
#include "base/unload.h"

/* Patching the kernel's text is slow, so the probes wait this long for their next user. */
#define LINGER (HZ / 20)

static void detach_until(struct ibudget_probeset *set, const struct ibudget_probe *end)
{
	struct ibudget_probe *probe;

	lockdep_assert_held(&set->lock);
	for (probe = set->probes; probe->name && probe != end; probe++)
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}

static int attach(struct ibudget_probeset *set)
{
	struct ibudget_probe *probe;
	int error = 0;

	for (probe = set->probes; probe->name; probe++) {
		if (probe->tracepoint)
			error = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
		if (error)
			break;
	}
	if (!error && set->attach_more)
		error = set->attach_more();
	if (error)
		detach_until(set, probe);
	set->attached = !error;
	return error;
}

static void detach_if_unused(struct work_struct *work)
{
	struct ibudget_probeset *set = container_of(work, struct ibudget_probeset, linger.work);

	mutex_lock(&set->lock);
	if (set->attached && !atomic_read(&set->users)) {
		detach_until(set, NULL);
		if (set->detach_more)
			set->detach_more();
		set->attached = false;
	}
	mutex_unlock(&set->lock);
}

int ibudget_probeset_get(struct ibudget_probeset *set)
{
	int error;

	mutex_lock(&set->lock);
	error = set->attached ? 0 : attach(set);
	if (!error)
		atomic_inc(&set->users);
	mutex_unlock(&set->lock);
	return error;
}

/* Does not sleep. */
void ibudget_probeset_put(struct ibudget_probeset *set)
{
	if (atomic_dec_and_test(&set->users))
		mod_delayed_work(ibudget_workqueue, &set->linger, LINGER);
}

static struct ibudget_probe *find(const struct ibudget_probeset *set, const char *name)
{
	struct ibudget_probe *probe;

	for (probe = set->probes; probe->name; probe++)
		if (!strcmp(probe->name, name))
			return probe;
	return NULL;
}

bool ibudget_probeset_has(const struct ibudget_probeset *set, const char *name)
{
	const struct ibudget_probe *probe = find(set, name);

	return probe && probe->tracepoint;
}

static void match(struct tracepoint *tracepoint, void *set)
{
	struct ibudget_probe *probe = find(set, tracepoint->name);

	if (probe)
		probe->tracepoint = tracepoint;
}

void ibudget_probeset_init(struct ibudget_probeset *set, struct ibudget_probe *probes)
{
	set->probes = probes;
	INIT_DELAYED_WORK(&set->linger, detach_if_unused);
	mutex_init(&set->lock);
	for_each_kernel_tracepoint(match, set);
}

/* Once there are no users. The caller waits for probes that are still running. */
void ibudget_probeset_exit(struct ibudget_probeset *set)
{
	flush_delayed_work(&set->linger);
}
