// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "hunt/stakeout.h"
#include "race/pairing.h"
#include "race/scan.h"
#include "symbols/unwind.h"

#define MOST_HOLDS 12 /* in a run, besides the one at the arrival that was seen */
#define EARLY_ARRIVALS 4 /* of a thread at a spot, at which it may be held at random */
#define FEWEST_HITS 256
#define MOST_HITS 20000
/* A thread has got as far as it can once it has given way this much, with nothing else happening. */
#define IDLE 48
#define WEIGHT_OF_A_SPIN 24 /* a yield weighs 1 */
/* Others may go on for ever without the thread that is held. */
#define MOST_SWITCHES 1000
#define MOST_TIMEOUTS 64
#define LONGEST_SLEEP (5 * NS_PER_SECOND) /* that is cut short: a sleep orders nothing */
/* A stepped thread that does nothing new for this long gives way, as it may well be waiting. */
#define STRETCH 2000

struct suspect {
	uint32_t arrivals[MAX_WATCHED];
	struct footprint footprint;
	unsigned int spot; /* that it stands in front of */
	unsigned int idleness;
	bool stands, is_held, is_leaving;
};

struct stakeout {
	struct search_policy policy;
	struct trial *trial;
	const struct docket *docket;
	const struct orders *orders;
	struct haul *haul;
	struct watch *watch;
	struct pairing *pairing; /* or NULL */
	struct pairing_progress progress; /* at the end of the latest stretch */
	bool is_stepped; /* that was */
	GArray *threads; /* by number */
	uint64_t turn_random, hold_random; /* apart, so that holds change no turn before them */
	bool may_switch;
	unsigned int holds, nr_held;
	unsigned int switches, timeouts; /* since a thread was last held or let go */
};

static const struct tree *tree_of(const struct stakeout *s)
{
	return s->trial->now.model->tree;
}

static struct suspect *suspect_of(struct stakeout *s, unsigned int thread)
{
	array_at(s->threads, struct suspect, tree_of(s)->nr_threads);
	return &g_array_index(s->threads, struct suspect, thread);
}

static const struct race_spot *spot_at(const struct stakeout *s, unsigned int index)
{
	return &s->docket->pairs.spots[index];
}

static const struct pair *aim_of(const struct stakeout *s)
{
	return &s->docket->pairs.at[s->orders->pair];
}

/* Each stop is dear, so rivals are watched only while there is a thread for them to meet. */
static void renew_watch(struct stakeout *s)
{
	bool is_aimed = s->orders->hold != HOLD_AT_RANDOM;

	if (s->haul->has_meeting || (is_aimed && !s->nr_held && s->holds >= MOST_HOLDS))
		s->watch->count = 0;
	else
		s->watch->count = is_aimed && !s->nr_held ? 1 : s->orders->nr_spots;
}

static void wake_idlers(struct stakeout *s)
{
	bitset_for_each(number, &tree_of(s)->runnable)
		suspect_of(s, number)->idleness = 0;
}

static void set_held(struct stakeout *s, struct suspect *suspect, bool is_held)
{
	s->nr_held += is_held - suspect->is_held;
	suspect->is_held = is_held;
	s->switches = 0;
	s->timeouts = 0;
	wake_idlers(s);
	renew_watch(s);
}

static uint64_t key_of_line(struct stakeout *s, const struct thread *thread)
{
	struct place place = unwind_from_header(
		symbol_cache_fresh(&s->trial->player.target.symbols, thread), thread);

	return random_mix(place.file ? (uint64_t)g_str_hash(place.file) << 32 | place.line :
				       thread->event.pc);
}

static bool is_repeat(const struct haul *haul, unsigned int one, unsigned int other)
{
	for (unsigned int i = 0; i < haul->nr_repeats; i++) {
		if (haul->repeats[i][0] == MIN(one, other) &&
		    haul->repeats[i][1] == MAX(one, other))
			return true;
	}
	return false;
}

static void keep_meeting(struct stakeout *s, const struct party parties[2], uint64_t key)
{
	const struct decisions *decisions = &s->trial->outcome->decisions;
	struct meeting *meeting = &s->haul->meeting;

	memcpy(meeting->parties, parties, sizeof(meeting->parties));
	meeting->key = key;
	meeting->first_pid = s->trial->outcome->first_pid;
	meeting->decisions.count = decisions->count;
	memcpy(meeting->decisions.at, decisions->at, decisions->count * sizeof(*decisions->at));
	transcript_take(&meeting->transcript, &s->trial->history);
	s->haul->has_meeting = true;
	array_for_each(struct suspect, suspect, s->threads)
		suspect->is_held = false;
	s->nr_held = 0;
	renew_watch(s);
}

static void confront(struct stakeout *s, const struct thread *waiter, const struct thread *comer)
{
	const struct thread *const threads[2] = { waiter, comer };
	const struct suspect *first = suspect_of(s, waiter->event.thread);
	const struct suspect *second = suspect_of(s, comer->event.thread);
	struct footprint footprints[2] = { first->footprint, second->footprint };
	enum nature nature = MIN(spot_at(s, first->spot)->nature, spot_at(s, second->spot)->nature);
	struct haul *haul = s->haul;
	struct collision collision;
	uint64_t key;

	if (nature == NATURE_ATOMIC || !collision_find(&collision, threads, footprints) ||
	    is_repeat(haul, first->spot, second->spot) ||
	    docket_has_met(s->docket, first->spot, second->spot))
		return;
	/* A string may have changed while the thread has waited. */
	footprints[0] = spot_footprint_of(spot_at(s, first->spot), waiter);
	if (!collision_find(&collision, threads, footprints))
		return;
	key = key_of_line(s, waiter) + key_of_line(s, comer);
	if (!docket_has_key(s->docket, key) && !docket_has_key(s->docket, key + nature)) {
		keep_meeting(s,
			     (struct party[]){ { waiter->event.thread, first->spot },
					       { comer->event.thread, second->spot } },
			     key + nature);
	} else if (haul->nr_repeats < MAX_REPEATS) {
		haul->repeats[haul->nr_repeats][0] = MIN(first->spot, second->spot);
		haul->repeats[haul->nr_repeats++][1] = MAX(first->spot, second->spot);
	}
}

static bool covers(const struct footprint *footprint, uint64_t address)
{
	struct swath byte = { .address = address, .size = 1 };

	return swaths_overlap(&footprint->swaths[0], &byte) ||
	       swaths_overlap(&footprint->swaths[1], &byte);
}

static bool is_to_be_held(struct stakeout *s, unsigned int thread, int watched)
{
	const struct suspect *own = suspect_of(s, thread);
	const struct side *side = &aim_of(s)->sides[s->orders->side];
	enum hold hold = s->orders->hold;

	if (hold == HOLD_AT_RANDOM)
		return own->arrivals[watched] <= EARLY_ARRIVALS && random_below(&s->hold_random, 3);
	if (watched)
		return false;
	if (thread == side->thread && own->arrivals[0] == side->arrival)
		return true;
	if (hold == HOLD_AT_ARRIVAL || s->holds >= MOST_HOLDS)
		return false;
	return covers(&own->footprint, aim_of(s)->address) ||
	       (hold == HOLD_AT_ANY && own->arrivals[0] <= EARLY_ARRIVALS);
}

static void arrive(struct stakeout *s, const struct thread *thread, int watched)
{
	unsigned int number = thread->event.thread;
	struct suspect *own = suspect_of(s, number);

	own->spot = s->orders->spots[watched];
	own->footprint = spot_footprint_of(spot_at(s, own->spot), thread);
	own->arrivals[watched]++;
	own->stands = true;
	tree_for_each_in(other, tree_of(s), &tree_of(s)->runnable) {
		if (other != thread && suspect_of(s, other->event.thread)->stands &&
		    !s->haul->has_meeting)
			confront(s, other, thread);
	}
	if (s->haul->has_meeting || !is_to_be_held(s, number, watched))
		return;
	s->holds++;
	set_held(s, own, true);
}

static bool has_stretch_been_stale(struct stakeout *s)
{
	struct pairing_progress before = s->progress;

	s->progress = pairing_progress(s->pairing);
	s->is_stepped = s->progress.steps != before.steps;
	return s->is_stepped && s->progress.news == before.news;
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int number,
		    struct switch_point point)
{
	struct stakeout *s = (struct stakeout *)policy;
	const struct thread *thread = tree_thread(now->model->tree, number);
	struct suspect *own = suspect_of(s, number);
	int watched = watch_index(s->watch, thread->event.pc);
	unsigned int idleness = own->idleness;

	if (point.kind == SWITCH_SPIN ||
	    (point.kind == SWITCH_COUNT && s->pairing && has_stretch_been_stale(s)))
		own->idleness += WEIGHT_OF_A_SPIN;
	else if (point.kind == SWITCH_YIELD)
		own->idleness++;
	else if (point.kind != SWITCH_SITE && point.kind != SWITCH_COUNT)
		wake_idlers(s);
	own->is_leaving = point.kind == SWITCH_EXIT_GROUP;
	s->may_switch = own->idleness > idleness || (point.kind == SWITCH_WAKE && s->orders->seed);
	s->switches += point.kind != SWITCH_SITE && point.kind != SWITCH_COUNT;
	if (watched >= 0 && thread->state == THREAD_RUNNABLE && point.kind != SWITCH_TIMEOUT)
		arrive(s, thread, watched);
}

static uint64_t limit(struct search_policy *policy, const struct thread *thread)
{
	const struct stakeout *s = (struct stakeout *)policy;

	if (!s->is_stepped || !s->trial->switches.has_started || tree_of(s)->nr_alive == 1)
		return IBUDGET_UNLIMITED;
	return (thread->count / STRETCH + 1) * STRETCH;
}

static bool is_free(const struct suspect *suspect)
{
	return !suspect->is_held && !suspect->is_leaving && suspect->idleness < IDLE;
}

static bool is_held(const struct suspect *suspect)
{
	return suspect->is_held;
}

static bool is_leaving(const struct suspect *suspect)
{
	return suspect->is_leaving;
}

/* A runnable thread of that kind: the next in order, or any if there is @random. 0 if there is none. */
static unsigned int choose(struct stakeout *s, bool (*is_fit)(const struct suspect *),
			   uint64_t *random)
{
	const struct bitset *runnable = &tree_of(s)->runnable;
	unsigned int number = s->trial->now.model->current, chosen = 0, count = 0;

	for (unsigned int i = 0; i < runnable->count && (random || !chosen); i++) {
		number = bitset_round(runnable, number);
		if (is_fit(suspect_of(s, number)) && (!random || !random_below(random, ++count)))
			chosen = number;
	}
	return chosen;
}

/* The thread whose timeout comes first, if that may come early; or 0. */
static unsigned int sleeper_of(struct stakeout *s, const struct situation *now)
{
	const struct thread *thread = waits_earliest(&now->model->waits);
	uint64_t most = now->max_delay;

	if (!thread || s->timeouts >= MOST_TIMEOUTS)
		return 0;
	if (s->nr_held && thread_syscall(thread)->wait == WAIT_SLEEP)
		most = MAX(most, LONGEST_SLEEP);
	if (now->delay + model_time_to(now->model, thread) > most)
		return 0;
	s->timeouts++;
	return thread->event.thread;
}

static unsigned int next_thread(struct stakeout *s, const struct situation *now)
{
	unsigned int current = now->model->current, next = 0;
	bool is_patient = s->switches < MOST_SWITCHES;

	if (is_patient && !s->may_switch && bitset_has(&tree_of(s)->runnable, current) &&
	    is_free(suspect_of(s, current)))
		return current;
	if (is_patient)
		next = choose(s, is_free, s->orders->seed ? &s->turn_random : NULL);
	if (!next && is_patient && (s->nr_held || !choose(s, is_leaving, NULL)))
		next = sleeper_of(s, now);
	if (next)
		return next;
	next = choose(s, is_held, &s->hold_random) ?: choose(s, is_leaving, NULL);
	next = next ?: bitset_round(&tree_of(s)->runnable, current);
	set_held(s, suspect_of(s, next), false);
	return next;
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct stakeout *s = (struct stakeout *)policy;
	unsigned int next;

	if (s->pairing)
		pairing_follow(s->pairing, tree_thread(tree_of(s), now->model->current ?: 1));
	next = now->switches->has_started ? next_thread(s, now) : plain_choice(now);
	suspect_of(s, next)->stands = false;
	s->may_switch = false;
	return next;
}

/* It belongs to stakeout_run(). */
static void keep_policy(struct search_policy *policy __always_unused)
{
}

static void set_watch(struct stakeout *s)
{
	const struct orders *orders = s->orders;
	const struct side *sides = aim_of(s)->sides;
	unsigned int latest = MAX(sides[0].arrival, sides[1].arrival);

	*s->watch = (struct watch){
		.max_hits = orders->hold == HOLD_AT_RANDOM ? 2 * EARLY_ARRIVALS :
							     MIN(latest + FEWEST_HITS, MOST_HITS),
		.is_stepped = orders->is_whole && s->docket->is_short,
	};
	for (unsigned int i = 0; i < orders->nr_spots; i++)
		s->watch->pcs[i] = spot_at(s, orders->spots[i])->pc;
	renew_watch(s);
}

static void begin_survey(struct stakeout *s)
{
	struct trial *trial = s->trial;
	struct race_scan *scan =
		race_scan_begin(&trial->player.target, ~s->orders->seed, s->orders->is_whole);

	if (!scan)
		return;
	s->pairing = pairing_begin(&trial->player.target, &s->haul->pairs);
	s->is_stepped = s->orders->is_whole;
	race_scan_tap(scan, pairing_visit, s->pairing);
	trial->switches.scan = scan;
}

void stakeout_run(struct worker *worker, const struct subject *subject, const struct docket *docket,
		  const struct orders *orders, struct haul *haul)
{
	struct trial trial;
	struct stakeout s = {
		.policy = { .pick = pick, .limit = limit, .stopped = stopped, .free = keep_policy },
		.trial = &trial,
		.docket = docket,
		.orders = orders,
		.haul = haul,
		.watch = &worker->outcome->watch,
		.threads = array_new(struct suspect),
		.turn_random = orders->seed,
		.hold_random = ~orders->seed,
	};

	haul->has_meeting = false;
	haul->nr_repeats = 0;
	if (orders->surveys)
		pairs_copy(&haul->pairs, &docket->pairs);
	set_watch(&s);
	if (trial_begin(&trial, subject, NULL, worker) && orders->surveys)
		begin_survey(&s);
	trial.switches.follows_the_last = true;
	trial_play(&trial, &s.policy);
	g_clear_pointer(&s.pairing, pairing_end);
	trial_end(&trial);
	g_array_unref(s.threads);
}
