// SPDX-License-Identifier: GPL-2.0
#include "base/number.h"
#include "sched/header.h"
#include "search/reduce.h"
#include "search/verdict.h"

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

static void look_up_start(const struct subject *subject)
{
	struct location from __cleanup(location_free) = { 0 };
	g_autofree char *program = spec_find(subject->spec, subject->spec->program[0]);

	if (program && !location_parse(subject->from, &from))
		resolve_in_advance(&from, program);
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

/* Returns the worker with the first failure that counts, or with that of run 1; or NULL. */
static struct worker *find_failure(struct verdict *verdict)
{
	struct search *search = verdict->search;
	struct worker *failed;

	search_begin(search);
	while ((failed = search_next(search)) && search->runs > 1 &&
	       failed->outcome->delay > search->subject.max_delay)
		keep_stall(verdict, failed->outcome);
	pool_end_jobs(&search->pool);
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
	if (search->subject.from)
		look_up_start(&search->subject);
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
}
