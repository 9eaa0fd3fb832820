// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/log.h"
#include "base/number.h"
#include "world/inputs.h"

void inputs_open(struct inputs *inputs, const struct schedule *setup, struct risks *risks)
{
	*inputs = (struct inputs){ setup->journal, risks, setup->inputs.is_partial,
				   .exchanges = array_new(struct exchange) };
}

void inputs_close(struct inputs *inputs)
{
	array_for_each(struct exchange, exchange, inputs->exchanges) {
		g_clear_pointer(&exchange->spans, g_array_unref);
		g_free(exchange->name);
		g_free(exchange->name_ahead);
	}
	g_array_unref(inputs->exchanges);
}

static struct exchange *start(struct inputs *inputs, const struct call *call,
			      struct question question)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);

	exchange->question = question;
	exchange->has_blocked = false;
	g_clear_pointer(&exchange->name, g_free);
	exchange->spans =
		exchange->spans ? g_array_set_size(exchange->spans, 0) : array_new(struct span);
	buffers_stored(call, exchange->spans);
	return exchange;
}

static void pass_problem_on(const struct inputs *inputs, const struct thread *thread)
{
	if (inputs->journal->problem)
		fail(thread->memory.error, "%s", inputs->journal->problem->message);
}

void inputs_begin(struct inputs *inputs, const struct call *call, struct question question)
{
	struct exchange *exchange = start(inputs, call, question);

	exchange->state = EXCHANGE_KEPT;
	exchange->entry = (struct entry){ .nr = call->nr,
					  .flags = question.is_minor ? ENTRY_MINOR : 0,
					  .fd = question.fd,
					  .digest = question.digest };
}

static void put(struct inputs *inputs, const struct call *call, struct entry entry,
		const char *name, const GArray *spans)
{
	if (!entry_put(inputs->journal, call, entry, name, spans))
		risks_add(inputs->risks, RISK_INPUT, call->thread,
			  "gets more input than may be kept (see --max-input of record)");
	pass_problem_on(inputs, call->thread);
}

void inputs_keep_block(struct inputs *inputs, const struct call *call)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	struct entry entry = exchange->entry;

	entry.outcome = ENTRY_BLOCKS;
	if (!exchange->has_blocked)
		put(inputs, call, entry, NULL, NULL);
	exchange->has_blocked = true;
}

void inputs_keep(struct inputs *inputs, const struct call *call, long result, bool is_cut)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	bool has_stored = !is_cut && result >= 0;

	exchange->entry.outcome = is_cut ? ENTRY_CUT : ENTRY_DONE;
	exchange->entry.result = is_cut ? 0 : result;
	inputs->journal->is_needed |= exchange->question.is_needed;
	if (has_stored)
		buffers_cut(call, exchange->spans, result);
	put(inputs, call, exchange->entry, exchange->name, has_stored ? exchange->spans : NULL);
	exchange->state = EXCHANGE_NONE;
}

static const struct entry *look_ahead(struct inputs *inputs, const struct thread *thread)
{
	struct exchange *exchange = exchange_of(inputs, thread);

	exchange->has_ahead =
		exchange->has_ahead ||
		entry_get(inputs->journal, thread, &exchange->ahead, &exchange->name_ahead);
	pass_problem_on(inputs, thread);
	return exchange->has_ahead ? &exchange->ahead : NULL;
}

const struct entry *inputs_peek(struct inputs *inputs, const struct thread *thread)
{
	return inputs->are_minors_live || exchange_of(inputs, thread)->is_live ?
		       NULL :
		       look_ahead(inputs, thread);
}

static void take_ahead(struct exchange *exchange)
{
	exchange->entry = exchange->ahead;
	exchange->has_ahead = false;
	g_free(exchange->name);
	exchange->name = g_steal_pointer(&exchange->name_ahead);
}

static bool is_about(const struct entry *entry, const struct call *call, struct question question)
{
	return entry && entry->nr == call->nr && entry->fd == question.fd;
}

static bool answers(const struct entry *entry, const struct call *call, struct question question)
{
	return is_about(entry, call, question) && entry->digest == question.digest;
}

static char *contrast(const struct inputs *inputs, const struct call *call,
		      struct question question, const struct entry *entry)
{
	g_autofree char *asked = question_describe(call->nr, question.fd);
	g_autofree char *recorded = entry ? question_describe(entry->nr, entry->fd) : NULL;
	unsigned int number = call->thread->event.thread;
	struct path path;

	if (!entry)
		return g_strdup_printf(
			"T%u calls %s, %s", number, asked,
			inputs->is_partial ?
				"and the recording had gone past its limit on inputs by then" :
				"which it never did in the recording");
	if (!is_about(entry, call, question))
		return g_strdup_printf("T%u calls %s, where the recording has %s", number, asked,
				       recorded);
	if (path_of(call, 0, &path))
		return g_strdup_printf(
			"T%u calls %s for '%s', where the recording has another path", number,
			asked, path.text);
	return g_strdup_printf("T%u calls %s with other %s than in the recording", number, asked,
			       call->syscall->in.extent ? "bytes" : "arguments");
}

static void refuse(const struct inputs *inputs, const struct call *call, const char *what)
{
	const char *earlier = inputs->risks->difference;

	diverge(call->thread->memory.error, "%s%s%s; %s", what, earlier ? ", and before that " : "",
		earlier ?: "",
		inputs->is_partial ? "record again with a larger --max-input" :
				     "delete the inputs line to give the program live input");
}

/* Once minor questions go to the kernel, their entries are in the way. */
static const struct entry *seek(struct inputs *inputs, const struct call *call,
				struct question question)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	const struct entry *entry;

	while ((entry = look_ahead(inputs, call->thread)) && (entry->flags & ENTRY_MINOR) &&
	       !answers(entry, call, question)) {
		if (!exchange->is_live) {
			g_autofree char *what = contrast(inputs, call, question, entry);

			risks_note_difference(inputs->risks, "%s", what);
		}
		exchange->is_live = true;
		take_ahead(exchange);
		entry_store(inputs->journal, call, &exchange->entry, NULL);
	}
	return entry;
}

bool inputs_find(struct inputs *inputs, const struct call *call, struct question question)
{
	const struct entry *entry = question.may_go_live ? inputs_peek(inputs, call->thread) :
							   seek(inputs, call, question);
	struct exchange *exchange = exchange_of(inputs, call->thread);
	g_autofree char *what = NULL;

	if (!answers(entry, call, question)) {
		what = contrast(inputs, call, question, entry);
		if (!question.may_go_live)
			refuse(inputs, call, what);
		else if (!exchange->is_live)
			risks_note_difference(inputs->risks, "%s", what);
		exchange->is_live |= question.may_go_live;
		return false;
	}
	start(inputs, call, question);
	take_ahead(exchange);
	exchange->has_blocked = exchange->entry.outcome == ENTRY_BLOCKS;
	if (exchange->has_blocked && look_ahead(inputs, call->thread))
		take_ahead(exchange);
	if (exchange->entry.outcome == ENTRY_DONE)
		exchange->state = exchange->has_blocked ? EXCHANGE_LATE : EXCHANGE_GIVEN;
	else
		exchange->state =
			exchange->entry.outcome == ENTRY_CUT ? EXCHANGE_PARKED : EXCHANGE_ENDLESS;
	return true;
}

void inputs_give(struct inputs *inputs, const struct call *call, bool stores)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	g_autofree char *asked = NULL;
	g_autofree char *what = NULL;
	bool fits = entry_store(inputs->journal, call, &exchange->entry,
				stores ? exchange->spans : NULL);

	exchange->entry.nr_pieces = 0;
	pass_problem_on(inputs, call->thread);
	if (fits)
		return;
	asked = question_describe(call->nr, exchange->question.fd);
	what = g_strdup_printf("T%u calls %s with less room than in the recording",
			       call->thread->event.thread, asked);
	refuse(inputs, call, what);
}
