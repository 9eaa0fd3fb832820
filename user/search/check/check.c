// SPDX-License-Identifier: GPL-2.0
/*
 * The plain run comes first, as in any search. The next ones find the clues in this build, and see
 * which threads get there. Then come the schedules around those places, and last a short search of
 * the whole program, in case the fix has only moved the race.
 */
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "search/check/check.h"
#include "search/check/tears.h"
#include "search/check/variants.h"

#define MAX_LOOKS 200 /* at what a process has loaded */
#define MAX_CENSUS_RUNS 64
#define MAX_LONE_RUNS 8
#define REPLAY_SECONDS 3
#define REPLAY_FACTOR 3 /* of the time that run 1 took */

struct finder {
	struct check *check;
	unsigned int looks, version;
};

static struct search *search_of(const struct check *check)
{
	return check->verdict->search;
}

static bool give_up(struct search *search, char *problem)
{
	if (search->problem || pool_is_stopped(&search->pool))
		g_free(problem);
	else
		search->problem = problem;
	return false;
}

/* Returns whether it has passed. */
static bool run_tour(struct check *check, const struct tour *tour)
{
	struct search *search = search_of(check);
	const struct outcome *outcome = check->worker->outcome;

	if (search->max_seconds && monotonic_seconds() - search->start >= search->max_seconds)
		return give_up(
			search,
			g_strdup(
				"the time was up before the schedules around the places had been tried; raise --time"));
	log_progress("run %s, around the places", GROUPED(search->runs + check->runs + 1));
	if (!guide_run(search, check->worker, tour))
		return give_up(
			search,
			g_strdup(
				outcome->error_code ?
					outcome->error :
					"a run was ended by a signal that was not the program's alone; check that it does not signal its group"));
	check->runs++;
	check->has_signalled |= decisions_signals(&outcome->decisions);
	search->instructions += outcome->measure.instructions;
	search->nr_threads = MAX(search->nr_threads, outcome->nr_threads);
	if (outcome_is_failure(outcome) && outcome->delay <= search->subject.max_delay)
		check->failed = check->worker;
	else if (outcome_is_failure(outcome) && ending_is(outcome->ending, check->saved->expect))
		check->stall = outcome->delay;
	return !check->failed;
}

static bool run_variant(void *context, const struct tour *variant)
{
	struct check *check = context;
	struct tears tears = { .leads = check->leads };
	struct tour tour = *variant;

	tour.visit = tears_hold;
	tour.resume = tears_resume;
	tour.context = &tears;
	return run_tour(check, &tour);
}

/* A library may be loaded late, and the program may be one that a script starts. */
static void find_leads(void *context, struct symbol_cache *cache, const struct thread *thread)
{
	struct finder *finder = context;
	struct check *check = finder->check;
	const struct symbols *symbols;

	if (__builtin_popcount(check->leads->found) == (int)check->clues->count ||
	    finder->looks++ >= MAX_LOOKS)
		return;
	symbols = symbol_cache_fresh(cache, thread);
	if (symbols->version > finder->version)
		leads_find(check->leads, check->clues, symbols, &search_of(check)->sites);
	finder->version = MAX(finder->version, symbols->version);
}

static void visit_lead(void *context, struct symbol_cache *cache, const struct thread *thread)
{
	leads_visit(context, cache, thread);
}

static bool is_missed(const struct check *check, unsigned int index)
{
	return check->clues->at[index].threads &&
	       likeness_match(check->clues, index, check->leads).standing != STANDING_REACHED;
}

/* The addresses that more threads might get to, the closest to a clue first. */
static GArray *list_open_leads(const struct check *check, bool only_missed)
{
	const struct leads *leads = check->leads;
	GArray *pcs = array_new(uint64_t);
	enum likeness best[MAX_LEADS];
	uint32_t chosen = 0;

	for (unsigned int i = 0; i < check->clues->count; i++)
		chosen |= (uint32_t)(!only_missed || is_missed(check, i)) << i;
	likeness_rate(check->clues, chosen, leads, best);
	for (enum likeness wanted = 0; wanted < LIKE_NOTHING; wanted++) {
		for (unsigned int i = 0; i < leads->count; i++) {
			if (best[i] == wanted && !leads->at[i].visitors.second)
				g_array_append_val(pcs, leads->at[i].pc);
		}
	}
	return pcs;
}

static struct tour tour_of(struct check *check, const GArray *pcs, unsigned int first,
			   unsigned int most)
{
	return (struct tour){ .pcs = &g_array_index(pcs, uint64_t, first),
			      .nr_pcs = MIN(most, pcs->len - first),
			      .visit = visit_lead,
			      .context = check->leads };
}

/* Along the route, or else for the places that were missed there, with the threads in reverse. */
static bool take_census(struct check *check, bool is_second)
{
	g_autoptr(GArray) pcs = list_open_leads(check, is_second);
	unsigned int step = guide_capacity(search_of(check));
	unsigned int most = is_second ? MAX_LONE_RUNS : MAX_CENSUS_RUNS;

	for (unsigned int first = 0; first < MIN(pcs->len, most * step); first += step) {
		struct tour tour = tour_of(check, pcs, first, step);

		tour.route = is_second ? NULL : check->route;
		tour.is_backwards = is_second;
		if (!run_tour(check, &tour))
			return false;
	}
	return true;
}

static bool misses_any(const struct check *check)
{
	for (unsigned int i = 0; i < check->clues->count; i++) {
		if (is_missed(check, i))
			return true;
	}
	return false;
}

/* A fix may have moved an access to before the threads start, or to after they have been joined. */
static void watch_lone_threads(struct check *check)
{
	g_autoptr(GArray) pcs = list_open_leads(check, true);

	for (unsigned int first = 0;
	     first < MIN(pcs->len, MAX_LONE_RUNS * FULL_SPEED_POINTS) && misses_any(check);
	     first += FULL_SPEED_POINTS) {
		struct tour tour = tour_of(check, pcs, first, FULL_SPEED_POINTS);

		guide_watch_throughout(search_of(check), check->worker, &tour);
	}
}

static void try_around(struct check *check)
{
	struct search *search = search_of(check);
	struct finder finder = { .check = check };
	struct variants variants = { check->route,   check->clues, check->leads,
				     &search->sites, run_variant,  check };
	struct tour first = { check->route, .visit = find_leads, .context = &finder };

	check->worker = pool_add(&search->pool);
	if (!run_tour(check, &first) || !take_census(check, false) || !variants_try(&variants) ||
	    !take_census(check, true))
		return;
	watch_lone_threads(check);
	check->is_complete = !pool_is_stopped(&search->pool);
}

static bool has_timeouts(const struct schedule *schedule)
{
	array_for_each(const struct turn, turn, schedule->turns) {
		if (turn->kind == TURN_TIMEOUT || turn->kind == TURN_TIMER ||
		    turn->kind == TURN_SIGNAL)
			return true;
	}
	return false;
}

/* In another build such a line might end a wait that is rightly a long one. */
static struct schedule saved_lines(const struct check *check)
{
	struct schedule plan = schedule_like(&search_of(check)->subject.schedule);
	const struct schedule *saved = check->saved;

	if (has_timeouts(saved))
		word_list_set(&plan.build_id, saved->build_id.words);
	plan.version = saved->version;
	plan.clock = saved->clock;
	plan.is_from_text = true;
	plan.expect = saved->expect;
	array_for_each(const struct turn, turn, saved->turns)
		schedule_add_turn(&plan, turn);
	return plan;
}

static void do_replay(struct worker *worker, const void *context)
{
	const struct check *check = context;
	struct schedule plan __cleanup(schedule_free) = saved_lines(check);
	struct subject subject = search_of(check)->subject;
	struct trial trial;

	subject.first_pid = search_of(check)->pins_ids ? (pid_t)check->saved->first_pid : 0;
	worker->outcome->watch = (struct watch){ 0 };
	trial_begin(&trial, &subject, &plan, worker);
	trial_play(&trial, NULL);
	trial_end(&trial);
}

/* The lines themselves may know better: a count in a long loop, or the place of a signal. */
static bool still_replays(const struct check *check)
{
	const struct schedule *saved = check->saved;
	struct search *search = search_of(check);

	if (!saved->expect.kind || ending_is(saved->expect, (struct ending){ ENDING_EXIT, 0 }))
		return false;
	if (has_timeouts(saved) &&
	    (!saved->build_id.words || !saved->command.words ||
	     !g_strv_equal((const char **)saved->command.words + 1,
			   (const char **)search->subject.spec->program + 1)))
		return false;
	return pool_run(&search->pool, check->worker, do_replay, check,
			REPLAY_SECONDS + REPLAY_FACTOR * check->plain_seconds +
				(saved->expect.kind >= ENDING_DEADLOCK ? HANG_IDLE / NS_PER_SECOND :
									 0)) &&
	       ending_is(check->worker->outcome->ending, saved->expect);
}

static void take_settings(void *context)
{
	const struct check *check = context;
	struct schedule *setup = &search_of(check)->subject.schedule;

	setup->cpus = check->saved->cpus;
	setup->seed = check->saved->seed;
	setup->has_key = check->saved->has_key;
	memcpy(setup->key, check->saved->key, sizeof(setup->key));
}

static struct worker *try_first(void *context)
{
	struct check *check = context;
	struct search *search = search_of(check);

	check->plain_seconds = search->seconds;
	try_around(check);
	if (check->failed) {
		search->subject.first_pid = check->failed->outcome->first_pid;
		search->runs += check->runs;
	}
	search->seconds = monotonic_seconds() - search->start;
	return check->failed;
}

static char *describe_miss(const struct check *check, unsigned int index)
{
	const struct clue *clue = &check->clues->at[index];
	struct match match = likeness_match(check->clues, index, check->leads);
	g_autofree char *place = clue_describe(clue);

	if (match.standing == STANDING_GONE && clue->offset)
		return g_strdup_printf(
			"%s has no name, and this is another build; explore a build that has symbols",
			place);
	if (match.standing == STANDING_GONE)
		return g_strdup_printf(
			"the threads of this build have no code for %s; build with -g, and if the code is gone for good, retire that place or the file",
			place);
	if (match.standing == STANDING_ALONE)
		return g_strdup_printf(
			"threads no longer meet at %s, so a race there could not show; have the test run it in as many threads as before",
			place);
	if (check->clues->are_guessed && match.lead->sketch.line)
		return g_strdup_printf(
			"no thread gets to %s:%d, and the file does not say which line of %s raced; run check on the buggy build, and keep the file that it saves",
			match.lead->sketch.file, match.lead->sketch.line,
			match.lead->sketch.function);
	return g_strdup_printf(
		"no thread gets to %s, so a race there could not show; have the test run that code again",
		place);
}

static char *doubt_of_places(const struct check *check)
{
	const struct clues *clues = check->clues;
	struct visitors visitors = { 0 };
	bool has_any = false, has_own = false;

	for (unsigned int i = 0; i < clues->count; i++) {
		struct match match = likeness_match(clues, i, check->leads);

		if (!clues->at[i].threads)
			continue;
		if (match.standing != STANDING_REACHED)
			return describe_miss(check, i);
		visitors_join(&visitors, match.visitors);
		has_any = true;
		has_own |= !match.lead->is_foreign;
	}
	if (!has_any)
		return g_strdup(
			"the file names no place in the program's own code; run check or explore on the buggy build, and keep the file that it saves");
	if (!has_own)
		return g_strdup(
			"the places are all in an interpreter or in the system's code, which does not show that your own still runs; use explore");
	if (check->leads->is_stale)
		return g_strdup(
			"a line that the file names has no code in this build, so the source has moved; correct its number");
	if (clues->is_partial || check->leads->is_partial)
		return g_strdup("the failure has too many places to look at; use explore");
	if (visitors_count(visitors) < clues->threads)
		return g_strdup(
			"one thread does all that several did, so a race could not show; have the test use as many threads as before");
	return NULL;
}

static bool lacks_input(const struct check *check)
{
	const struct schedule *saved = check->saved;

	if (search_of(check)->pool.input.kind != INPUT_NONE)
		return false;
	for (char **fact = saved->machine.words; fact && *fact; fact++) {
		if (g_str_has_prefix(*fact, "stdin=file") ||
		    (!strcmp(*fact, "stdin=pipe") && saved->inputs.id &&
		     !saved->inputs.is_optional))
			return true;
	}
	return false;
}

/* NULL, or why it means too little that nothing has failed. */
static char *doubt_of_pass(const struct check *check)
{
	const struct search *search = search_of(check);
	unsigned int threads = route_threads(check->route);
	g_autofree char *option = verdict_delay_option(check->stall);
	const struct lead *torn = likeness_torn(check->clues, check->leads, false);
	char *doubt;

	if (lacks_input(check))
		return g_strdup(
			"the failure had input on its stdin, and this check has none; give it the same");
	if (torn)
		return g_strdup_printf(
			"threads race within one instruction at %s:%d, where no schedule can show what comes of it; make that update atomic, or check a build with -O0",
			*torn->sketch.file ? torn->sketch.file : torn->sketch.function,
			torn->sketch.line);
	if (route_has_signal(check->route) && !check->has_signalled)
		return g_strdup(
			"the signal of the failure could not be sent at its place; have the test set its timer or its handler as before");
	if (search->nr_threads == 1 && !check->has_signalled)
		return g_strdup(
			"the program has one thread, so a race could not show; have the test start its threads");
	doubt = doubt_of_places(check);
	if (!doubt && search->nr_threads < threads)
		return g_strdup_printf(
			"the failure had %u threads, and the program now has %u; have the test start as many as before",
			threads, search->nr_threads);
	if (!doubt && check->stall)
		return g_strdup_printf(
			"a run fails as the saved one did, but only with more delay than may count; count that with %s",
			option);
	return doubt;
}

/* No run of the search has failed. */
static void conclude(struct check *check)
{
	struct verdict *verdict = check->verdict;

	for (size_t i = 0; i < verdict->nr_stalls; i++) {
		if (ending_is(verdict->stalls[i].ending, check->saved->expect))
			check->stall = verdict->stalls[i].delay;
	}
	check->still_replays = still_replays(check);
	if (check->still_replays)
		verdict->witness = check->worker;
	else
		check->torn = likeness_torn(check->clues, check->leads, true);
	if (!check->still_replays && !check->torn && !pool_is_stopped(&verdict->search->pool))
		verdict->problem = doubt_of_pass(check);
}

bool check_reach(struct check *check, struct signals *signals, GError **error)
{
	struct verdict *verdict = check->verdict;

	check->leads = shared_memory(sizeof(*check->leads));
	verdict->bounds.signals = route_outside_signals(check->saved);
	verdict->prepare = take_settings;
	verdict->try_first = try_first;
	verdict->context = check;
	if (!verdict_reach(verdict, signals, error))
		return false;
	if (!check->failed) {
		verdict->search->runs += check->runs;
		verdict->failure.run += verdict->failure.run ? check->runs : 0;
	}
	if (check->is_complete && !verdict->failure.run && !verdict->problem)
		conclude(check);
	return !*error;
}

void check_free(struct check *check)
{
	if (check->leads)
		munmap(check->leads, sizeof(*check->leads));
}
