// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>

#include "arch/suspects.h"
#include "base/log.h"
#include "lib/calibration/cache.h"
#include "os/syscalls.h"
#include "proc/process.h"
#include "target/trust.h"

#define LEAST_PAGE 4096

bool hold_behind_new_code(const struct target *target)
{
	struct ibudget_intercept rules = { .size = sizeof(rules) };

	for (long nr = 0; nr < IBUDGET_NR_SYSCALLS; nr++) {
		if (syscall_of(nr)->flags & SYSCALL_MAPS_CODE)
			rules.behind[nr] =
				IBUDGET_RULE_IF_BIT(SYSCALL_PROT_ARG, __builtin_ctz(PROT_EXEC));
	}
	return target_intercept(target, &rules);
}

static const char *suspect_in(struct trust *trust, const struct thread *thread,
			      const struct mapping *mapping)
{
	size_t size = mapping->end - mapping->start, done = 0;
	const uint64_t part[] = { mapping->id.device, mapping->id.inode, mapping->offset, size };
	g_autofree uint8_t *code = NULL;

	/* The kernel's own code, and a stack that is executable only for want of a note in a file. */
	if (g_str_has_prefix(mapping->path, "[v") || !strcmp(mapping->path, "[stack]"))
		return NULL;
	if (!mapping->id.inode || mapping->is_writable || mapping->is_shared)
		return "code that it makes as it runs, with any x87 resets in that";
	if (!g_hash_table_add(trust->clean, g_bytes_new(part, sizeof(part))))
		return NULL;
	code = g_malloc(size);
	/* A mapping may reach past the end of its file. */
	while (done < size &&
	       memory_read(&thread->memory, mapping->start + done, code + done, LEAST_PAGE))
		done += LEAST_PAGE;
	if (!done && errno != ESRCH)
		return "code that cannot be read, with any x87 resets in that";
	return arch_has_avoidable(code, done) ? "x87 resets (fninit, fnclex or fnsave)" : NULL;
}

void trust_look(struct trust *trust, const struct thread *thread)
{
	struct proc_file maps;
	struct mapping mapping;

	if (trust->clean && !trust->suspect) {
		maps = mappings_open(thread->event.tid);
		while (!trust->suspect && mappings_next(&maps, &mapping)) {
			if (mapping.is_code)
				trust->suspect = suspect_in(trust, thread, &mapping);
		}
		procfs_close(&maps);
	}
	trust->has_counted_suspect |= trust->suspect && trust->is_counting;
}

static void look_for_transactions(struct trust *trust, pid_t tid)
{
	if (!trust->suspect && arch_has_transactions(PROC_PATH(tid, "exe")))
		trust->suspect = "hardware transactions";
}

void trust_plan(struct trust *trust, const struct target *target, const struct thread *thread,
		struct ibudget_request *request)
{
	const struct ibudget_event *event = thread ? &thread->event : &(struct ibudget_event){ 0 };
	bool is_first = !event->instructions &&
			(event->type != IBUDGET_EVENT_BORN || !trust->may_use_counter);

	if (!calibration_is_known(&request->calibration))
		return;
	trust->is_counting = request->engine != IBUDGET_ENGINE_STEP &&
			     less(request->count, event->instructions) > request->margin;
	request->calibration = calibration_less_avoidable(cache_latest(), request->calibration);
	if (trust->is_counting && !trust->clean && cache_latest()->errs_only_if_avoidable) {
		trust->clean = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						     (GDestroyNotify)g_bytes_unref, NULL);
		hold_behind_new_code(target);
		is_first = true;
	}
	trust->may_use_counter |= trust->is_counting;
	if (is_first || event->type == IBUDGET_EVENT_EXEC)
		look_for_transactions(trust, thread ? event->tid : target->spec->tid);
	if (thread && (is_first ||
		       (event->type != IBUDGET_EVENT_EXPIRED && event->type != IBUDGET_EVENT_BORN)))
		trust_look(trust, thread);
	trust->has_counted_suspect |= trust->suspect && trust->is_counting;
}

struct ibudget_event trust_judge(struct trust *trust, const struct ibudget_event *event)
{
	struct ibudget_event judged = *event;

	trust->has_used_counter |= trust->may_use_counter && event->engine == IBUDGET_ENGINE_PMU;
	if (!trust->has_used_counter || !trust->has_counted_suspect)
		return judged;
	if (!trust->has_warned)
		log_warn(
			"warning: the program has %s, which this CPU's counter counts too many for; use --engine step",
			trust->suspect);
	trust->has_warned = true;
	/* What is counted too often is a part of the count. */
	judged.error += judged.instructions;
	if (!(judged.flags & IBUDGET_E_INEXACT))
		judged.flags |= IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED;
	return judged;
}

void trust_free(struct trust *trust)
{
	g_clear_pointer(&trust->clean, g_hash_table_unref);
}
