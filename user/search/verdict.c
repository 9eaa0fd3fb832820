// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "sched/header.h"
#include "search/bounds/scouting.h"
#include "search/check/noting.h"
#include "search/reduce.h"
#include "search/verdict.h"

/* Another order of the threads may lead to a function that the plain run has not come to. */
#define RUNS_TO_REACH 32
/* For one thread, with only timers that are too far off to count. */
#define RUNS_FOR_A_STALL 100
/* The rest of the time is kept for explaining the failure. */
#define REDUCING_SHARE 0.75

char *verdict_describe(const struct search *search, struct ending ending)
{
	g_autofree char *end = ending_describe(ending);

	if (ending.kind == ENDING_NONE)
		return g_strdup_printf("goes past the limit of %s instructions",
				       GROUPED(search->subject.limit));
	if (ending.kind == ENDING_DEADLOCK || ending.kind == ENDING_HANG)
		return g_strconcat(end, "s", NULL);
	return g_strconcat("ends with ", end, NULL);
}

char *verdict_delay_option(uint64_t nanoseconds)
{
	return g_strdup_printf("--max-delay %llus", howmany(nanoseconds, NS_PER_SECOND));
}

bool verdict_check_machine(struct search *search, struct signals *signals, GError **error)
{
	struct schedule setup __cleanup(schedule_free) = schedule_new();
	struct run_clock clock = { 0 };
	struct target target;

	if (target_open(&target, search->subject.spec, signals, error) &&
	    clock_pick(&clock, &target, &setup, false)) {
		struct ibudget_request request = clock_request(&clock, &target);

		search->clock = clock.kind;
		search->grade = grade_of(!clock_is_rough(&clock), clock.has_counter);
		engine_announce(&target.engine, &request);
	}
	target_close(&target);
	return !*error;
}

static void look_up_places(const struct subject *subject)
{
	struct location from __cleanup(location_free) = { 0 };
	g_autofree char *program = spec_find(subject->spec, subject->spec->program[0]);

	if (program && subject->from && !location_parse(subject->from, &from))
		resolve_in_advance(&from, program);
	for (unsigned int i = 0; program && i < subject->bounds->nr_functions; i++)
		resolve_in_advance(&subject->bounds->functions[i], program);
}

static void keep_stall(struct verdict *verdict, const struct outcome *outcome)
{
	struct finding *stall = verdict->stalls;
	g_autofree char *stem = g_strconcat(verdict->stem, "-stall", NULL);

	while (stall < verdict->stalls + verdict->nr_stalls &&
	       !ending_is(outcome->ending, stall->ending))
		stall++;
	if (stall < verdict->stalls + verdict->nr_stalls || verdict->nr_stalls == MAX_STALLS)
		return;
	verdict->nr_stalls++;
	*stall = finding_of(verdict->search, outcome);
	if (!verdict->only_find)
		finding_save(stall, outcome, NULL, stem);
}

/* Goes on up to the run @last. Returns the worker with a failure that counts, or with that of run 1. */
static struct worker *search_up_to(struct verdict *verdict, uint64_t last)
{
	struct search *search = verdict->search;
	uint64_t max_runs = search->max_runs;
	struct worker *failed;

	search->max_runs = MIN(last, max_runs);
	while ((failed = search_next(search)) && search->runs > 1 &&
	       failed->outcome->delay > search->subject.max_delay)
		keep_stall(verdict, failed->outcome);
	search->max_runs = max_runs;
	return failed;
}

static bool goes_on(const struct search *search)
{
	return search->runs && !search->problem && !pool_is_stopped(&search->pool);
}

/* The first function that has no bit in @functions, or NULL. */
static const char *missing_from(const struct bounds *bounds, uint64_t functions)
{
	for (unsigned int i = 0; i < bounds->nr_functions; i++) {
		if (!(functions >> i & 1))
			return bounds->functions[i].text;
	}
	return NULL;
}

static void check_names(const struct search *search, const struct bounds *bounds)
{
	const char *missing = missing_from(bounds, bounds->tally->found);

	if (missing)
		fail(search->pool.error,
		     "no function '%s' in the program or its libraries; check the name with nm, or give an address",
		     missing);
}

static void check_handlers(const struct search *search, const struct bounds *bounds)
{
	uint64_t unheard = bounds->signals & ~bounds->tally->heard;
	g_autofree char *name = unheard ? signal_name(g_bit_nth_lsf(unheard, -1) + 1) : NULL;

	if (name)
		fail(search->pool.error,
		     "the program never has a handler for %s, nor waits for it, so where that comes makes no difference; choose another for --signal",
		     name);
}

static void check_arrivals(const struct search *search, const struct bounds *bounds)
{
	const char *missing = missing_from(bounds, bounds->tally->reached);

	if (missing)
		fail(search->pool.error,
		     "the program never came to %s in %s run%s; choose another function for --in",
		     missing, GROUPED(search->runs), PLURAL(search->runs));
}

static struct worker *search_at_random(struct verdict *verdict)
{
	struct search *search = verdict->search;
	const struct bounds *bounds = &verdict->bounds;
	struct worker *failed = NULL;

	if (bounds->nr_functions && !bounds->tally->reached) {
		failed = search_up_to(verdict, RUNS_TO_REACH);
		if (failed || !goes_on(search) || !bounds->tally->reached)
			return failed;
	}
	if (search->nr_threads == 1 && !bounds_have_timely_signals(bounds))
		return search_up_to(verdict, RUNS_FOR_A_STALL);
	return search_up_to(verdict, UINT64_MAX);
}

static struct worker *find_failure(struct verdict *verdict)
{
	struct search *search = verdict->search;
	struct worker *failed;

	if (verdict->prepare)
		verdict->prepare(verdict->context);
	search_begin(search);
	failed = search_up_to(verdict, 1);
	if (!failed && goes_on(search)) {
		check_names(search, &verdict->bounds);
		check_handlers(search, &verdict->bounds);
	}
	if (!failed && goes_on(search) && verdict->try_first)
		failed = verdict->try_first(verdict->context);
	/* To try every instruction of a function takes no aim. */
	if (!failed && goes_on(search) &&
	    !(verdict->exhaustion.is_wanted && verdict->bounds.nr_functions))
		scout_for_signals(search);
	if (!failed && goes_on(search))
		failed = verdict->exhaustion.is_wanted ? exhaust(search, &verdict->exhaustion) :
							 search_at_random(verdict);
	pool_end_jobs(&search->pool);
	if (!failed && goes_on(search))
		check_arrivals(search, &verdict->bounds);
	return failed;
}

/* NULL, or why the failure may be of ibudget's making. */
static char *doubt_of_time(const struct search *search, const struct outcome *outcome)
{
	g_autofree char *what = verdict_describe(search, outcome->ending);
	g_autofree char *option = verdict_delay_option(outcome->delay);

	if (outcome->delay <= search->subject.max_delay)
		return NULL;
	return g_strdup_printf(
		"run %s %s, but only once a wait was cut short for threads that seemed to spin; count that with %s",
		GROUPED(search->runs), what, option);
}

/* NULL, or why the failure may not be the schedule's doing. */
static char *doubt_of_state(struct search *search)
{
	const struct outcome *plain = search_repeat_plain(search);
	g_autofree char *what = NULL;

	if (!plain || !outcome_is_failure(plain) || plain->delay > search->subject.max_delay)
		return NULL;
	what = verdict_describe(search, plain->ending);
	return g_strdup_printf(
		"the plain schedule passed in run 1 and now %s, so the failure of run %s may not be its schedule's doing; have each run remove what it leaves behind, such as files",
		what, GROUPED(search->runs));
}

static void pursue(struct verdict *verdict, struct worker *failed)
{
	struct finding *failure = &verdict->failure;
	struct search *search = verdict->search;

	*failure = finding_of(search, failed->outcome);
	verdict->problem = doubt_of_time(search, failed->outcome);
	if (!verdict->only_find && (!verdict->problem || failure->run > 1))
		finding_save(failure, failed->outcome, verdict->path, verdict->stem);
	if (!verdict->problem && failure->run > 1)
		verdict->problem = doubt_of_state(search);
	if (!verdict->problem && failure->path) {
		double seconds = (double)verdict->reduce_time / NS_PER_SECOND;
		double start = monotonic_seconds(), left;

		failed = reduce(failure, failed, seconds * REDUCING_SHARE);
		left = seconds - MIN(monotonic_seconds() - start, seconds * REDUCING_SHARE);
		finding_confirm(failure, failed->outcome);
		finding_explain(failure, failed->outcome, left);
		noting_add_clues(failure, failed->outcome);
	}
	pool_finish(&search->pool);
	verdict->witness = failed;
}

bool verdict_reach(struct verdict *verdict, struct signals *signals, GError **error)
{
	struct search *search = verdict->search;
	struct worker *failed;

	search->subject.schedule = header_from_spec(search->subject.spec);
	header_withhold(&search->subject.schedule, search->subject.spec);
	search->subject.bounds = &verdict->bounds;
	verdict->bounds.tally = shared_memory(sizeof(struct search_tally));
	look_up_places(&search->subject);
	if (!pool_open(&search->pool, signals, error))
		return false;
	failed = find_failure(verdict);
	verdict->witness = search->broken;
	if (failed && !*error)
		pursue(verdict, failed);
	else if (search->problem)
		verdict->problem = g_strdup(search->problem);
	else if (!search->runs && !signals->fatal)
		verdict->problem = g_strdup(
			"run 1 had not ended when the time was up; raise --time, or if the program may hang or spin, lower --hang or --limit");
	return !*error;
}

void verdict_free(struct verdict *verdict)
{
	finding_free(&verdict->failure);
	for (size_t i = 0; i < verdict->nr_stalls; i++)
		finding_free(&verdict->stalls[i]);
	g_free(verdict->problem);
	search_free(verdict->search);
	g_clear_pointer(&verdict->bounds.targets, g_array_unref);
	g_clear_pointer(&verdict->bounds.places, g_array_unref);
	if (verdict->bounds.tally)
		munmap(verdict->bounds.tally, sizeof(struct search_tally));
}
