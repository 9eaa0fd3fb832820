// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "search/policy_signal.h"
#include "search/variation.h"

#define STEPS_OF_THE_PLAIN_RUN 2000
/* One run in so many is of each kind, where there are threads to preempt too. */
#define STEP_INTERVAL 3
#define SIGNAL_INTERVAL 2
#define STALL_INTERVAL 8
/* Of the runs with signals, one in so many is left to chance while there are targets. */
#define CHANCE_INTERVAL 4

/* Half are early ones, with as many below 10 as from 10 to 100. */
static uint64_t choose_up_to(uint64_t *random, uint64_t most)
{
	if (random_below(random, 2))
		most = MIN(most, 2ULL << random_below(random, g_bit_storage(most)));
	return 1 + random_below(random, most);
}

static struct search_policy *at_steps(struct trial *trial, uint64_t random)
{
	uint64_t steps = trial->subject->bounds->tally->steps;
	struct aims aims = { 0 };

	do {
		aims.at[aims.count++] =
			(struct switch_point){ SWITCH_STEP, 0, choose_up_to(&random, steps) };
	} while (aims.count < FULL_SPEED_POINTS && !random_below(&random, 3));
	return policy_bounded(random, &aims, &trial->outcome->watch);
}

static struct spot any_of(const GArray *arrivals, uint64_t *random)
{
	return g_array_index(arrivals, struct spot, random_below(random, arrivals->len));
}

static struct shot at_any_count(const struct measure *plain, uint64_t *random)
{
	struct shot shot = { .arrival.thread = 1, .count = 1 };
	uint64_t total = 0;

	for (unsigned int thread = 1; thread < MAX_MEASURED; thread++) {
		total += plain->last[thread];
		if (plain->last[thread] && random_below(random, total) < plain->last[thread])
			shot = (struct shot){ .arrival.thread = thread,
					      .count = 1 +
						       random_below(random, plain->last[thread]) };
	}
	return shot;
}

/* Counts reach what no survey has seen. */
static struct shot any_shot(const struct subject *subject, uint64_t *random)
{
	const struct bounds *bounds = subject->bounds;
	uint64_t kind = random_below(random, 4);
	struct shot shot = { 0 };

	if (!kind || !bounds->places->len) {
		shot = at_any_count(subject->plain, random);
	} else if (kind == 1 && bounds->targets->len) {
		shot.arrival = any_of(bounds->targets, random);
	} else {
		shot.arrival = any_of(bounds->places, random);
		shot.arrival.hit = choose_up_to(random, shot.arrival.hit);
	}
	shot.choice = random_next(random);
	return shot;
}

/* Those that keep their threads' order are the first to try. Returns false once none is left. */
static bool take_target(const struct bounds *bounds, uint64_t number, struct shot *shot)
{
	uint64_t index = number - number / CHANCE_INTERVAL;

	if (number % CHANCE_INTERVAL == CHANCE_INTERVAL - 1 ||
	    index / bounds->nr_kinds >= bounds->targets->len)
		return false;
	*shot = (struct shot){ g_array_index(bounds->targets, struct spot,
					     index / bounds->nr_kinds),
			       .choice = index % bounds->nr_kinds };
	return true;
}

/* Without making a run be stepped that would not be otherwise. */
static bool has_room(const struct trial *trial, const struct shots *shots)
{
	unsigned int count = trial->outcome->watch.count;

	return trial->subject->bounds->has_threads && !trial->subject->bounds->nr_functions &&
	       count + shots->count <=
		       (count > FULL_SPEED_POINTS ? MAX_WATCHED : FULL_SPEED_POINTS);
}

void variation_allow_stall(struct trial *trial)
{
	if (!bounds_have_timely_signals(trial->subject->bounds))
		trial->now.allowance = MAX(trial->now.allowance, LONGEST_STALL);
}

static struct search_policy *with_signals(struct trial *trial, uint64_t number, uint64_t random,
					  struct search_policy *chosen)
{
	struct shots shots = { .count = 1 };
	bool is_aimed = take_target(trial->subject->bounds, number, shots.at);

	if (!is_aimed)
		shots.count += !random_below(&random, 3);
	for (unsigned int i = 0; !is_aimed && i < shots.count; i++)
		shots.at[i] = any_shot(trial->subject, &random);
	if (is_aimed || !has_room(trial, &shots)) {
		chosen->free(chosen);
		trial->outcome->watch = (struct watch){ 0 };
		chosen = is_aimed ? policy_replay(array_new(struct slice)) :
				    policy_bounded(random, &(struct aims){ 0 },
						   &trial->outcome->watch);
	}
	variation_allow_stall(trial);
	return policy_signal(chosen, &shots, &trial->outcome->watch);
}

static unsigned int signal_interval(const struct bounds *bounds)
{
	if (!bounds->has_threads)
		return 1;
	return bounds_have_timely_signals(bounds) ? SIGNAL_INTERVAL : STALL_INTERVAL;
}

bool variation_has_signals(const struct bounds *bounds, uint64_t runs)
{
	return (bounds->signals || (bounds->tally->far & bounds->tally->awaited)) &&
	       runs > signal_interval(bounds);
}

struct search_policy *variation_of(struct trial *trial, uint64_t run, uint64_t seed,
				   struct search_policy *chosen)
{
	const struct bounds *bounds = trial->subject->bounds;
	uint64_t random = random_mix(~seed);

	if (!bounds)
		return chosen;
	if (run == 1) {
		trial->outcome->watch.max_steps = STEPS_OF_THE_PLAIN_RUN;
		return chosen;
	}
	if (trial->subject->has_signals && (run - 1) % signal_interval(bounds) == 0)
		return with_signals(trial, (run - 2) / signal_interval(bounds), random, chosen);
	if (!bounds->tally->steps || run % STEP_INTERVAL != STEP_INTERVAL - 1)
		return chosen;
	chosen->free(chosen);
	return at_steps(trial, random);
}
