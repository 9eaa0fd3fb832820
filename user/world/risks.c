// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/log.h"
#include "base/number.h"
#include "world/risks.h"
#include "os/procfs.h"

static bool is_news(const struct risks *risks, enum risk kind)
{
	return !risks->of[kind] && !risks->are_ignored;
}

static void add(struct risks *risks, enum risk kind, const struct thread *thread, const char *what,
		const char *advice)
{
	bool is_counted = measure_is_of_instructions(risks->tree->rule);

	risks->of[kind] = g_strdup_printf(
		"T%u %s at %s %s of %s%s%s%s", thread->event.thread, what,
		is_counted ? "instruction" : "call",
		GROUPED(is_counted ? risks->tree->instructions : thread->event.calls),
		is_counted ? "the run" : "its own", advice ? " (" : "", advice ?: "",
		advice ? ")" : "");
	if (!risks->first) {
		risks->first = risks->of[kind];
		risks->uncertain_from = risks->tree->instructions;
	}
	log_warn("warning: %s; replay is uncertain from there", risks->of[kind]);
}

void risks_add(struct risks *risks, enum risk kind, const struct thread *thread, const char *format,
	       ...)
{
	g_autofree char *what = NULL;
	va_list arguments;

	if (!is_news(risks, kind))
		return;
	va_start(arguments, format);
	what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	add(risks, kind, thread, what, NULL);
}

void risks_note_difference(struct risks *risks, const char *format, ...)
{
	va_list arguments;

	if (risks->difference)
		return;
	va_start(arguments, format);
	risks->difference = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void risks_note_program(struct risks *risks, const struct thread *thread, bool is_randomised)
{
	const struct nondeterministic_code *code =
		is_news(risks, RISK_CODE) ?
			arch_nondeterministic_code(PROC_PATH(thread->event.tid, "exe")) :
			NULL;

	if (code)
		add(risks, RISK_CODE, thread, code->what, code->advice);
	if (is_randomised)
		risks_add(
			risks, RISK_ADDRESSES, thread,
			"started a program at random addresses (after setarch, a setuid file or a new security label)");
}

void risks_free(struct risks *risks)
{
	for (size_t i = 0; i < NR_RISKS; i++)
		g_free(risks->of[i]);
	g_free(risks->difference);
}
