// SPDX-License-Identifier: GPL-2.0
/*
 * A replay shows where threads are stopped, and picks the sites that have to do with those places.
 * Then the threads run in the same order with no preemption, as they might once the bug is fixed.
 * Only what they get to there is asked of a later build.
 */
#include <math.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "race/scan.h"
#include "search/check/guide.h"
#include "search/check/noting.h"
#include "search/check/leads.h"
#include "search/check/phrase.h"
#include "symbols/source/outline.h"
#include "symbols/stack.h"
#include "symbols/unwind.h"

#define MAX_CHOSEN 24
#define MAX_CHOSEN_OF_A_LONG_RUN 8
#define MAX_NEARBY 6
#define MAX_STOPS 256
#define MAX_STOP_CLUES 12
/* Among more sites, those that share no address have a word in common by chance. */
#define FEW_SITES 64

/* Sites, the most telling first. */
struct shortlist {
	unsigned int count;
	uint64_t pcs[MAX_CHOSEN];
};

/* The workers share it. */
struct notebook {
	struct clues clues;
	struct visitors visitors[MAX_CLUES];
	struct shortlist chosen;
	struct shortlist nearby; /* in the functions of stops that are at no access */
	/* A stop has none nearby. Templates that its function calls may, as only a stack can show. */
	bool wants_more;
	struct shortlist more;
	bool stops_at_site;
};

struct noting {
	const struct finding *finding;
	const struct outcome *failure;
	struct race_sites *sites;
	const GArray *route;
	struct notebook *book;
};

static bool is_listed(const struct shortlist *list, uint64_t pc)
{
	for (unsigned int i = 0; i < list->count; i++) {
		if (list->pcs[i] == pc)
			return true;
	}
	return false;
}

static void choose(struct shortlist *list, uint64_t pc)
{
	if (list->count < MAX_CHOSEN && !is_listed(list, pc))
		list->pcs[list->count++] = pc;
}

/* Outside the system's libraries, whose debug information is slow to read. It may be empty. */
static GArray *own_stack(struct symbols *symbols, const struct thread *thread)
{
	struct calls calls = unwind(symbols, thread);
	GArray *stack = array_new(struct stack_frame);

	for (unsigned int i = 0; i < calls.count; i++) {
		if (!frames_is_in_system(symbols, calls.pcs[i]))
			frames_add(stack, symbols, calls.pcs[i]);
	}
	return stack;
}

/* With no lines, it is the innermost. NULL if there is none. */
static const struct stack_frame *own_frame(const GArray *stack)
{
	return stack_users_frame(stack) ?:
		       stack->len	? &g_array_index(stack, struct stack_frame, 0) :
					  NULL;
}

static struct stack_frame innermost_frame(const struct symbols *symbols, uint64_t pc)
{
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	frames_add(frames, symbols, pc);
	return g_array_index(frames, struct stack_frame, 0);
}

static bool is_start_up(const struct stack_frame *frame)
{
	return !g_strcmp0(frame->function, "_start");
}

/* Code with no name is known by its address, which a caller's frame does not give. */
static struct clue *add_frame(struct clues *clues, const struct symbols *symbols,
			      const struct thread *thread, const struct stack_frame *frame)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, frame->pc));
	bool is_caller = frame->pc != thread->event.pc;
	g_autofree char *build = NULL;
	struct clue clue = { 0 };

	sketch_frame(&clue.sketch, symbols, frame);
	sketch_access(&clue.sketch, symbols, thread);
	if (!file || (!*clue.sketch.function && is_caller) || is_start_up(frame))
		return NULL;
	if (is_caller)
		clue.sketch.use = USAGE_CALL;
	if (is_caller && !phrase_has_name(clue.sketch.text, clue.sketch.variable))
		*clue.sketch.variable = '\0';
	if (file->module != symbols->program)
		SET_TEXT(clue.library, basename(file->path));
	if (!*clue.sketch.function) {
		build = symbols_build_id(file->module);
		SET_TEXT(clue.build, build);
		clue.offset = frame->pc - file->bias;
	}
	return clues_add(clues, &clue);
}

/* The best first. With @within, only those in the symbol that has that address. Is there any? */
static bool choose_accesses(const struct noting *noting, const struct symbols *symbols,
			    uint64_t within, bool with_calls)
{
	const struct race_sites *sites = noting->sites;
	struct place home = symbols_place(symbols, within);
	unsigned int count = 0;

	for (unsigned int rank = NR_RANKS; rank-- && (!within || home.symbol);) {
		for (const struct race_site *site = sites->at;
		     site < sites->at + sites->count && count < MAX_NEARBY; site++) {
			if (site->rank != rank ||
			    (within && (site->pc < within - home.offset ||
					symbols_place(symbols, site->pc).symbol != home.symbol)) ||
			    (!with_calls && leads_is_call(symbols, site->pc)))
				continue;
			choose(&noting->book->nearby, site->pc);
			count++;
		}
	}
	return count;
}

/* A thread may be stopped in a call that lies between the two accesses of a race. */
static bool choose_nearby(const struct noting *noting, const struct symbols *symbols,
			  const GArray *stack)
{
	array_for_each(const struct stack_frame, frame, stack) {
		if (choose_accesses(noting, symbols, frame->pc, false))
			return true;
	}
	return false;
}

static void note_stop(const struct noting *noting, struct symbols *symbols,
		      const struct thread *thread, unsigned int turn)
{
	g_autoptr(GArray) stack = own_stack(symbols, thread);
	const struct stack_frame *own = own_frame(stack);
	struct clues *clues = &noting->book->clues;
	uint64_t pc = thread->event.pc;
	bool is_site = race_sites_find(noting->sites, pc);
	unsigned int before = clues->count;

	noting->book->stops_at_site |= is_site;
	if (is_site)
		choose(&noting->book->chosen, pc);
	if (before >= MAX_STOP_CLUES)
		return;
	if (is_site && (!own || own->pc != pc || own != (void *)stack->data)) {
		struct stack_frame inner = innermost_frame(symbols, pc);

		clue_add_turn(add_frame(clues, symbols, thread, &inner), turn);
	}
	if (own)
		clue_add_turn(add_frame(clues, symbols, thread, own), turn);
	if (!own || clues->count == before || (is_site && !leads_is_call(symbols, pc)))
		return;
	if (choose_nearby(noting, symbols, stack))
		return;
	noting->book->wants_more = true;
	/* No profile has seen the race, so the place itself may be all that is known of it. */
	if (own->pc == pc)
		choose(&noting->book->chosen, pc);
}

/* A failure may need no preemption, or have one that is nowhere near a site. */
static void choose_any(const struct noting *noting, struct target *target)
{
	const struct tree *tree = &target->tree;

	for (int with_calls = 0; with_calls < 2; with_calls++) {
		tree_for_each(thread, tree) {
			if (!noting->book->chosen.count && !noting->book->nearby.count &&
			    (thread->state == THREAD_RUNNABLE || thread->state == THREAD_BLOCKED))
				choose_accesses(noting,
						symbol_cache_fresh(&target->symbols, thread), 0,
						with_calls);
		}
	}
}

static unsigned int last_stop(const GArray *route)
{
	unsigned int last = 0;

	for (unsigned int i = 0, stops = 0; i < route->len && stops < MAX_STOPS; i++) {
		if (g_array_index(route, struct leg, i).end == LEG_STOPS) {
			last = i;
			stops++;
		}
	}
	return last;
}

/* The lines are played as far as the last stop, while the program is still there to be read. */
static void note_stops(const struct noting *noting, struct player *player)
{
	struct target *target = &player->target;
	unsigned int index = 0, last = last_stop(noting->route);
	struct turn turn;

	while (index < noting->route->len && (index <= last || target->tree.nr_threads == 1) &&
	       player_has_lines(player) && player_next(player, &turn) &&
	       runner_run(&player->runner, &turn) == TURN_DONE) {
		const struct leg *leg = &g_array_index(noting->route, struct leg, index);
		const struct thread *thread = tree_thread(&target->tree, leg->thread);

		if (player->next_line <= leg->last)
			continue;
		index++;
		if (leg->end == LEG_STOPS && thread->state == THREAD_RUNNABLE)
			note_stop(noting, symbol_cache_fresh(&target->symbols, thread), thread,
				  index);
	}
	choose_any(noting, target);
}

static void do_replay(struct worker *worker, const void *context)
{
	const struct noting *noting = context;
	const struct subject *subject = &noting->finding->search->subject;
	struct trial trial;

	if (trial_begin(&trial, subject, &noting->finding->schedule, worker)) {
		trial.player.vigil.most_idle = HANG_IDLE + subject->patience.idle;
		note_stops(noting, &trial.player);
	}
	trial_end(&trial);
}

static void do_profile(struct worker *worker, const void *context)
{
	const struct noting *noting = context;
	const struct search *search = noting->finding->search;
	struct trial trial;

	worker->outcome->watch = noting->failure->watch;
	if (trial_begin(&trial, &search->subject, NULL, worker))
		trial.switches.scan = race_scan_begin(&trial.player.target, search->seed,
						      measure_is_short(&search->plain));
	trial_play(&trial, policy_replay(decisions_copy(&noting->failure->decisions)));
	trial_end(&trial);
}

/* A lucky count can find a race that no profile has seen. Returns whether the failure has new sites. */
static bool learn_sites(const struct noting *noting)
{
	struct search *search = noting->finding->search;
	const struct race_sites *found = &search->spare->outcome->sites;
	unsigned int count = noting->sites->count;

	if (search->nr_threads == 1 || noting->failure->ending.kind == ENDING_NONE ||
	    !pool_run(&search->pool, search->spare, do_profile, noting, INFINITY))
		return false;
	for (unsigned int i = 0; i < found->count; i++)
		race_sites_add(noting->sites, found->at[i]);
	return noting->sites->count > count;
}

static void choose_rivals(struct shortlist *list, const struct race_sites *sites)
{
	unsigned int count = list->count;

	for (int by_words = 0; by_words < 2; by_words++) {
		if (by_words && sites->count > FEW_SITES && list->count > count)
			return;
		for (unsigned int i = 0; i < count; i++) {
			const struct race_site *own = race_sites_find(sites, list->pcs[i]);

			for (const struct race_site *site = sites->at;
			     own && site < sites->at + sites->count; site++) {
				if (by_words ? site->words & own->words :
					       site->address == own->address)
					choose(list, site->pc);
			}
		}
	}
}

static void complete_choice(struct notebook *book, const struct race_sites *sites)
{
	choose_rivals(&book->chosen, sites);
	choose_rivals(&book->nearby, sites);
	for (unsigned int i = 0; i < book->nearby.count; i++)
		choose(&book->chosen, book->nearby.pcs[i]);
	for (unsigned int i = 0; book->wants_more && i < sites->count; i++) {
		if (is_listed(&book->chosen, sites->at[i].pc))
			continue;
		choose(&book->chosen, sites->at[i].pc);
		choose(&book->more, sites->at[i].pc);
	}
}

static bool has_stop_in(const struct clues *clues, const char *function)
{
	g_autofree char *name = outline_bare_name(function ?: "");

	for (const struct clue *clue = clues->at; clue < clues->at + clues->count; clue++) {
		if (clue->nr_turns && *name && !strcmp(clue->sketch.function, name))
			return true;
	}
	return false;
}

static void note_visit(void *context, struct symbol_cache *cache, const struct thread *thread)
{
	struct notebook *book = context;
	g_autoptr(GArray) stack = NULL;
	const struct stack_frame *own;
	struct stack_frame frame;
	struct symbols *symbols;
	const struct clue *clue;

	if (thread->state != THREAD_RUNNABLE || !is_listed(&book->chosen, thread->event.pc))
		return;
	symbols = symbol_cache_fresh(cache, thread);
	stack = own_stack(symbols, thread);
	own = own_frame(stack);
	frame = own && own->function ? *own : innermost_frame(symbols, thread->event.pc);
	if (is_listed(&book->more, thread->event.pc) && !has_stop_in(&book->clues, frame.function))
		return;
	clue = add_frame(&book->clues, symbols, thread, &frame);
	if (clue)
		visitors_add(&book->visitors[clue - book->clues.at], thread->event.thread);
}

static bool take_census(const struct noting *noting, bool is_backwards)
{
	struct search *search = noting->finding->search;
	struct notebook *book = noting->book;
	unsigned int step = guide_capacity(search);
	unsigned int count = MIN(book->chosen.count, MAX(step, MAX_CHOSEN_OF_A_LONG_RUN));

	for (unsigned int first = 0; first < count; first += step) {
		struct tour tour = { is_backwards ? NULL : noting->route,
				     .is_backwards = is_backwards,
				     .pcs = book->chosen.pcs + first,
				     .nr_pcs = MIN(step, count - first),
				     .visit = note_visit,
				     .context = book };

		if (!guide_run(search, search->spare, &tour))
			return false;
	}
	return true;
}

/* In the saved order, one side of the race may get to its place only through the failure. */
static bool count_visitors(const struct noting *noting)
{
	struct visitors all = { 0 };

	if (!take_census(noting, false))
		return false;
	for (unsigned int i = 0; i < noting->book->clues.count; i++)
		visitors_join(&all, noting->book->visitors[i]);
	return all.second || route_threads(noting->route) < 2 || take_census(noting, true);
}

/* Calls that take locks are what a fix changes, so they count only where they are the bug. */
static void set_demands(struct notebook *book, bool is_deadlock)
{
	struct clues *clues = &book->clues;
	bool has_data = false, has_any = false;
	struct visitors all = { 0 };
	unsigned int kept = 0;

	for (unsigned int i = 0; i < clues->count; i++) {
		clues->at[i].threads = visitors_count(book->visitors[i]);
		has_any |= clues->at[i].threads;
		has_data |= clues->at[i].threads && !sketch_synchronises(&clues->at[i].sketch);
	}
	for (struct clue *clue = clues->at; clue < clues->at + clues->count; clue++) {
		if (!has_any)
			clue->threads = 1;
		else if (has_data && !is_deadlock && sketch_synchronises(&clue->sketch))
			clue->threads = 0;
		if (clue->threads)
			visitors_join(&all, book->visitors[clue - clues->at]);
		if (clue->threads || clue->nr_turns)
			clues->at[kept++] = *clue;
	}
	clues->count = kept;
	clues->threads = visitors_count(all);
}

void noting_add_clues(struct finding *finding, const struct outcome *failure)
{
	struct search *search = finding->search;
	g_autoptr(GArray) route = route_of(&finding->schedule);
	g_autofree struct race_sites *sites = g_memdup2(&search->sites, sizeof(*sites));
	struct noting noting = { finding, failure, sites, route,
				 shared_memory(sizeof(struct notebook)) };
	g_autoptr(GError) problem = NULL;
	bool is_whole;

	log_progress("noting its places");
	is_whole = pool_run(&search->pool, search->spare, do_replay, &noting, INFINITY);
	if (is_whole && !noting.book->stops_at_site && learn_sites(&noting)) {
		memset(noting.book, 0, sizeof(*noting.book));
		is_whole = pool_run(&search->pool, search->spare, do_replay, &noting, INFINITY);
	}
	complete_choice(noting.book, noting.sites);
	if (is_whole && count_visitors(&noting)) {
		set_demands(noting.book, finding->ending.kind == ENDING_DEADLOCK);
		noting.book->clues.delay = finding->delay;
		finding->schedule.comments = clues_print(&noting.book->clues);
		if (!schedule_save(&finding->schedule, finding->path, &problem))
			log_warn("warning: %s", problem->message);
	}
	munmap(noting.book, sizeof(*noting.book));
}
