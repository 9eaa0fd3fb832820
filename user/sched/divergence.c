// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/number.h"
#include "model/deadlock.h"
#include "sched/divergence.h"
#include "symbols/names.h"

static __printf(3, 4) void complain(const struct divergence *d, unsigned int line,
				    const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (line)
		diverge(d->error, "%s:%u: %s", d->source, line, text);
	else
		diverge(d->error, "%s", text);
}

void diverge_add_line(const struct divergence *d, unsigned int line)
{
	if (line && !error_is_fatal(*d->error))
		g_prefix_error(d->error, "%s:%u: ", d->source, line);
}

/* Only what is known, and in the order in which the run has met it. NULL if that is nothing. */
static char *find_cause(const struct divergence *d, unsigned int line)
{
	const struct risks *risks = &d->model->risks;
	const char *met = risks->difference ?: risks->first, *changes = line ? d->changes : NULL;

	if (d->model->tree->is_inexact)
		return g_strdup("the counter is not exact, so use --engine step");
	if (met || changes)
		return g_strconcat("what differs: ", changes ?: "", met && changes ? ", and " : "",
				   met, NULL);
	if (!line || !d->was_recorded)
		return NULL;
	if (d->other_registers_line && inputs_are_given(&d->model->world.inputs))
		return g_strdup_printf(
			"no call, file or machine fact that was recorded differs up to there, and registers first differ at line %u",
			d->other_registers_line);
	return g_strdup(
		inputs_are_given(&d->model->world.inputs) ?
			"no call, file or machine fact that was recorded differs up to there" :
			"no machine fact differs, and the schedule has no inputs to compare calls and files with");
}

/* @advice is for a schedule that was written by hand. */
static void contrast(const struct divergence *d, unsigned int line, const char *expected,
		     const char *found, const char *advice)
{
	g_autofree char *cause = find_cause(d, line);

	complain(d, line, "expected %s, but %s; %s", expected, found, cause ?: advice);
}

static char *describe_turn(const struct turn *turn)
{
	static const char *const finishes[NR_FINISHES] = {
		"be", "block", "exit", "wake a thread", "make a call", "get input",
	};
	const char *unit = turn->kind == TURN_CALLS ? "calls" : "instructions";
	const struct landmark *landmark = &turn->landmark;

	switch (turn->kind) {
	case TURN_TIMEOUT:
		return g_strdup_printf("T%u to be in a sleep or a timed wait", turn->thread);
	case TURN_TIMER:
		return g_strdup_printf("T%u to have set a timerfd, or a timeout in an io_uring",
				       turn->thread);
	case TURN_SIGNAL:
	case TURN_TIME:
		return g_strdup_printf("T%u to be there", turn->thread);
	case TURN_UNTIL_LOCATION:
		if (turn->count > 1)
			return g_strdup_printf("T%u to reach %s %s times", turn->thread,
					       turn->location, GROUPED(turn->count));
		return g_strdup_printf("T%u to reach %s", turn->thread, turn->location);
	case TURN_BRANCHES:
		return g_strdup_printf("T%u to run %s branches%s%s", turn->thread,
				       GROUPED(turn->count), landmark->place ? " and be at " : "",
				       landmark->place ?: "");
	case TURN_UNTIL_EXIT:
		return g_strdup_printf("T%u to run to its exit", turn->thread);
	case TURN_COUNT:
	case TURN_CALLS:
		if (!landmark->place && !landmark->finish)
			return g_strdup_printf("T%u to run %s %s", turn->thread,
					       GROUPED(turn->count), unit);
		return g_strdup_printf("T%u to %s%s%s after %s %s", turn->thread,
				       finishes[landmark->finish], landmark->place ? " at " : "",
				       landmark->place ?: "", GROUPED(turn->count), unit);
	default:
		return g_strdup_printf("T%u to run", turn->thread);
	}
}

/* @when goes in front of what has become of the thread. */
static void contrast_with_state(const struct divergence *d, const struct turn *turn,
				const struct thread *thread, const char *when)
{
	const char *advice = "check the turns up to this one", *state = "it has exited";
	g_autofree char *expected = describe_turn(turn);
	g_autofree char *detail = NULL;
	g_autofree char *found = NULL;

	if (thread->state == THREAD_BLOCKED) {
		state = "it is blocked: it ";
		detail = wait_describe(&d->model->wakers, d->symbols, thread);
		if (bitset_has(&d->model->waits.timed, turn->thread))
			advice = "end its wait first, with a timeout line";
		else if (turn_runs(turn))
			advice = "first run the thread that will wake it";
	} else if (thread->state != THREAD_EXITED) {
		state = "it is at ";
		detail = names_describe(d->symbols, thread);
	}
	found = g_strconcat(when, state, detail, NULL);
	contrast(d, turn->line, expected, found, advice);
}

void diverge_at_start(const struct divergence *d, const struct turn *turn,
		      const struct thread *thread)
{
	g_autofree char *expected = describe_turn(turn);
	g_autofree char *found = g_strdup_printf("there is no such thread: the last so far is T%u",
						 d->model->tree->nr_threads);

	if (thread)
		contrast_with_state(d, turn, thread, "");
	else
		contrast(d, turn->line, expected, found, "first run the thread that creates it");
}

void diverge_on_the_way(const struct divergence *d, const struct position *position,
			enum progress progress)
{
	static const char *const in_window[] = {
		[PROGRESS_PAST_WINDOW] = "may be past",
		[PROGRESS_AMBIGUOUS] = "is in a loop whose laps all look like",
		[PROGRESS_NOT_IN_WINDOW] = "did not come to",
	};
	const struct run_to *run_to = position->arrivals ? &position->arrivals->run_to : NULL;
	const struct turn *turn = &position->turn;
	uint64_t ran = position_counted(position);
	g_autofree char *words = NULL;

	if (progress >= PROGRESS_PAST_WINDOW) {
		complain(
			d, turn->line,
			"cannot replay this turn, whose count is not exact: T%u %s its end at %s; %s with --engine step",
			turn->thread, in_window[progress], turn->landmark.place,
			turn->landmark.error ? "record again" : "replay");
	} else if (progress == PROGRESS_LATE && turn->kind == TURN_BRANCHES) {
		complain(
			d, turn->line,
			"T%u ran %s branches past its turn, since it was not at its place or the counter's interrupt came late; use --clock none, which steps such turns",
			turn->thread, GROUPED(ran - turn->count));
	} else if (progress == PROGRESS_LATE && position_may_be_overshot(position)) {
		complain(
			d, turn->line,
			"T%u ran %s instructions past its turn, since the counter's interrupt came late; raise --margin, or use --engine step",
			turn->thread, GROUPED(ran - turn->count));
	} else if (progress == PROGRESS_ELSEWHERE) {
		contrast_with_state(d, turn, position->thread, "");
	} else if (run_to && !run_to->was_found) {
		words = resolve_problem(run_to->location, &run_to->resolution);
		complain(d, turn->line, "%s", words);
	} else {
		words = g_strdup_printf("after %s %s", GROUPED(ran),
					position_is_by_calls(position) ? "calls " : "");
		contrast_with_state(d, turn, position->thread, words);
	}
}

void diverge_unless_expected(const struct divergence *d, const struct schedule *schedule,
			     struct ending ending)
{
	g_autofree char *expected = ending_describe(schedule->expect);
	g_autofree char *end = ending_describe(ending);
	g_autofree char *found = g_strconcat("the run ended with ", end, NULL);

	if (schedule->expect.kind && !ending_is(ending, schedule->expect))
		contrast(d, schedule->expect_line, expected, found,
			 "the program may have changed, or the turns do not force that end");
}
