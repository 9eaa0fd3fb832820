// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "divergence.h"
#include "machine.h"
#include "number.h"
#include "text.h"
#include "waits.h"

static __printf(3, 4) enum turn_result
	diverge(struct runner *r, unsigned int line, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = text_vformat(format, arguments);
	va_end(arguments);
	if (line)
		scheduler_complain(r->scheduler, "%s:%u: %s", r->source, line, text);
	else
		scheduler_complain(r->scheduler, "%s", text);
	free(text);
	return TURN_DIVERGED;
}

/* @advice is for a schedule that was written by hand. */
static char *likely_cause(const struct runner *r, const char *advice)
{
	const struct scheduler *s = r->scheduler;
	char *changes, *cause;

	if (s->inexact)
		return text_format("likely cause: the counter is not exact, so use --engine step");
	if (s->outside.first_risk)
		return text_format("likely cause: %s", s->outside.first_risk);
	if (!s->setup->machine.words || !r->turn.line)
		return text_format("%s", advice);
	changes = machine_changes(&s->setup->machine, &s->machine);
	cause = text_format(
		"likely cause: %s",
		changes ?:
			  "an edit of the schedule, or a change in the program's arguments or files");
	free(changes);
	return cause;
}

/* Takes @expected and @found over. */
static enum turn_result contrast(struct runner *r, unsigned int line, char *expected, char *found,
				 const char *advice)
{
	char *cause = likely_cause(r, advice);

	diverge(r, line, "expected %s, but %s; %s", expected, found, cause);
	free(cause);
	free(found);
	free(expected);
	return TURN_DIVERGED;
}

static char *describe_turn(const struct turn *turn)
{
	static const char *const finishes[] = { "be", "block", "exit" };
	const struct landmark *landmark = &turn->landmark;

	switch (turn->kind) {
	case TURN_TIMEOUT:
		return text_format("T%u to be in a sleep or a timed wait", turn->thread);
	case TURN_UNTIL_LOCATION:
		if (turn->count > 1)
			return text_format("T%u to reach %s %s times", turn->thread, turn->location,
					   GROUPED(turn->count));
		return text_format("T%u to reach %s", turn->thread, turn->location);
	case TURN_UNTIL_EXIT:
		return text_format("T%u to run to its exit", turn->thread);
	case TURN_COUNT:
		if (!landmark->place && !landmark->finish)
			return text_format("T%u to run %s instructions", turn->thread,
					   GROUPED(turn->count));
		return text_format("T%u to %s%s%s after %s instructions", turn->thread,
				   finishes[landmark->finish], landmark->place ? " at " : "",
				   landmark->place ?: "", GROUPED(turn->count));
	default:
		return text_format("T%u to run", turn->thread);
	}
}

static char *describe_state(struct runner *r, const struct thread *thread)
{
	char *detail, *text;

	if (thread->state == THREAD_EXITED)
		return text_format("it has exited");
	if (thread->state == THREAD_BLOCKED) {
		detail = wait_describe(r->scheduler, thread);
		text = text_format("it is blocked: it %s", detail);
	} else {
		detail = image_describe(r->scheduler, thread);
		text = text_format("it is at %s", detail);
	}
	free(detail);
	return text;
}

static const char *advice_for(const struct runner *r, const struct thread *thread)
{
	if (thread->state == THREAD_BLOCKED && clock_decides(thread))
		return "end its wait first, with a timeout line";
	if (thread->state == THREAD_BLOCKED && r->turn.kind != TURN_TIMEOUT)
		return "first run the thread that will wake it";
	return "check the turns up to this one";
}

enum turn_result diverge_at_start(struct runner *r, const struct thread *thread)
{
	char *expected = describe_turn(&r->turn);

	if (thread)
		return contrast(r, r->turn.line, expected, describe_state(r, thread),
				advice_for(r, thread));
	return contrast(r, r->turn.line, expected,
			text_format("there is no such thread: the last so far is T%u",
				    r->scheduler->nr_threads),
			"first run the thread that creates it");
}

static enum turn_result diverge_after(struct runner *r)
{
	char *state = describe_state(r, r->thread);
	char *found = text_format("after %s %s", GROUPED(runner_ran(r)), state);

	free(state);
	return contrast(r, r->turn.line, describe_turn(&r->turn), found, advice_for(r, r->thread));
}

enum turn_result diverge_short(struct runner *r)
{
	const struct approach *approach = r->until ? &r->until->approach : NULL;
	char *problem;

	if (!approach || approach->was_found)
		return diverge_after(r);
	problem = resolve_problem(approach->location, &approach->resolution);
	diverge(r, r->turn.line, "%s", problem);
	free(problem);
	return TURN_DIVERGED;
}

enum turn_result diverge_long(struct runner *r)
{
	if (r->turn.landmark.finish)
		return diverge_after(r);
	return diverge(
		r, r->turn.line,
		"T%u ran %s instructions past its turn, since the counter's interrupt came late; raise --margin, or use --engine step",
		r->turn.thread, GROUPED(runner_ran(r) - r->turn.count));
}

enum turn_result diverge_elsewhere(struct runner *r)
{
	return contrast(r, r->turn.line, describe_turn(&r->turn), describe_state(r, r->thread),
			advice_for(r, r->thread));
}

enum turn_result diverge_in_window(struct runner *r, const char *how)
{
	return diverge(
		r, r->turn.line,
		"cannot replay this turn, whose count is not exact: T%u %s its end at %s; %s with --engine step",
		r->turn.thread, how, r->turn.landmark.place,
		r->turn.landmark.error ? "record again" : "replay");
}

void diverge_unless_expected(struct runner *r, const struct schedule *schedule)
{
	struct ending ending = scheduler_ending(r->scheduler), expect = schedule->expect;
	char *end, *found;

	if (!expect.kind || (ending.kind == expect.kind && ending.number == expect.number))
		return;
	end = ending_describe(ending);
	found = text_format("the run ended with %s", end);
	free(end);
	r->turn.line = schedule->expect_line;
	contrast(r, r->turn.line, ending_describe(expect), found,
		 "the program may have changed, or the turns do not force that end");
}
