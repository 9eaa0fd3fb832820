// SPDX-License-Identifier: GPL-2.0
#include "base/points.h"
#include "base/random.h"
#include "plan/audition.h"
#include "plan/planner.h"

#define PROFILE_INTERVAL 16
/* A run of so few instructions takes little longer for being profiled. */
#define TINY_RUN 50000
#define LEARNING_RUNS 256 /* each of these is profiled where that is cheap */
#define PATIENCE 12 /* runs with no news, after which that ends */
#define SERIAL_TINY_RUNS 8 /* each of these learns from the one before */
/* What the rehearsals for one run may cost, in deeds. Jobs wait for them, so later runs get less. */
#define EARLY_EFFORT 40000
#define LATE_EFFORT 10000
#define EARLY_RUNS 32
#define REHEARSED_RUNS 512
/* A rehearsal knows only what has been seen, so from this run on every few plans are drawn blind. */
#define FIRST_BLIND_RUN 10
#define BLIND_INTERVAL 5
#define INSIDE_INTERVAL 3

/* What a run has shown, until a plan may use it. */
struct lesson {
	uint64_t run;
	GArray *sites;
	struct story *story; /* only as long as its deeds */
};

struct planner {
	struct setting setting;
	GQueue lessons;
	struct race_sites sites;
	struct novelty novelty;
	struct forks forks;
	struct reading *readings[MAX_READINGS];
	unsigned int nr_readings;
	uint64_t dull_runs; /* since the latest that had news */
	struct story *fullest; /* the story with the most deeds, or NULL */
	struct plan plan;
};

struct planner *planner_new(struct setting setting)
{
	struct planner *planner = g_new0(struct planner, 1);

	planner->setting = setting;
	return planner;
}

void planner_set(struct planner *planner, struct setting setting)
{
	planner->setting = setting;
}

static void free_lesson(void *element)
{
	struct lesson *lesson = element;

	g_array_unref(lesson->sites);
	g_free(lesson->story);
	g_free(lesson);
}

void planner_free(struct planner *planner)
{
	for (unsigned int i = 0; i < planner->nr_readings; i++)
		reading_free(planner->readings[i]);
	g_queue_clear_full(&planner->lessons, free_lesson);
	g_free(planner->fullest);
	g_free(planner);
}

static bool is_tiny(const struct planner *planner)
{
	return planner->setting.uses_sites && planner->setting.instructions <= TINY_RUN;
}

/* More sites than there are breakpoints are watched by stepping anyway. */
static bool is_cheap_to_profile(const struct planner *planner)
{
	return is_tiny(planner) ||
	       (planner->setting.is_short && planner->sites.count > FULL_SPEED_POINTS);
}

bool planner_profiles(const struct planner *planner, uint64_t run)
{
	bool is_learning = run <= LEARNING_RUNS && planner->dull_runs < PATIENCE;

	return planner->setting.uses_sites && (powerof2(run) || run % PROFILE_INTERVAL == 0 ||
					       (is_learning && is_cheap_to_profile(planner)));
}

/* Later on it lags, so that no job has to wait. */
uint64_t planner_basis(const struct planner *planner, uint64_t run)
{
	uint64_t basis = 1;

	if (run > 2UL * PROFILE_INTERVAL)
		return ((run - 1) / PROFILE_INTERVAL - 1) * PROFILE_INTERVAL;
	if (is_tiny(planner))
		return run <= SERIAL_TINY_RUNS ? run - 1 : MAX(run - run / 4, SERIAL_TINY_RUNS);
	while (2 * basis < run)
		basis *= 2;
	return MIN(basis, run - 1);
}

const struct race_sites *planner_sites(const struct planner *planner)
{
	return &planner->sites;
}

void planner_learn(struct planner *planner, uint64_t run, const struct race_sites *sites,
		   const struct story *story)
{
	struct lesson lesson = {
		run,
		g_array_append_vals(array_new(struct race_site), sites->at, sites->count),
		g_memdup2(story, offsetof(struct story, at) + story->count * sizeof(*story->at)),
	};

	g_queue_push_tail(&planner->lessons, g_memdup2(&lesson, sizeof(lesson)));
}

/* The oldest of those with nothing rarer than the rest have. */
static void forget_a_reading(struct planner *planner)
{
	unsigned int index = 0, least = UINT_MAX;

	for (unsigned int i = 0; i < planner->nr_readings; i++) {
		unsigned int rarity = reading_rarity(planner->readings[i]);

		index = rarity < least ? i : index;
		least = MIN(least, rarity);
	}
	reading_free(planner->readings[index]);
	for (planner->nr_readings--; index < planner->nr_readings; index++)
		planner->readings[index] = planner->readings[index + 1];
}

/* A story is worth rehearsing on if its threads have seen or done something new. */
static void take_story(struct planner *planner, const struct story *story)
{
	struct reading *reading = reading_new(story, &planner->novelty, &planner->forks);

	if (planner->nr_readings && !reading->appraisal.news[TRAIT_PAIR]) {
		reading_free(reading);
		return;
	}
	if (planner->nr_readings == MAX_READINGS)
		forget_a_reading(planner);
	planner->readings[planner->nr_readings++] = reading;
	planner->dull_runs = 0;
}

static void take_lessons(struct planner *planner, uint64_t basis)
{
	struct lesson *lesson;

	while ((lesson = g_queue_peek_head(&planner->lessons)) && lesson->run <= basis) {
		planner->dull_runs++;
		array_for_each(struct race_site, site, lesson->sites)
			race_sites_add(&planner->sites, *site);
		if (lesson->story->count && planner->setting.is_short) {
			take_story(planner, lesson->story);
			if (!planner->fullest || lesson->story->count > planner->fullest->count) {
				g_free(planner->fullest);
				planner->fullest = g_steal_pointer(&lesson->story);
			}
		}
		free_lesson(g_queue_pop_head(&planner->lessons));
	}
}

static bool is_rehearsed(const struct planner *planner, uint64_t run)
{
	return planner->nr_readings && run <= REHEARSED_RUNS &&
	       (run < FIRST_BLIND_RUN || run % BLIND_INTERVAL);
}

const struct plan *planner_plan(struct planner *planner, uint64_t run, uint64_t seed)
{
	struct casting casting = { MAX_POSTS, true, run % INSIDE_INTERVAL == 0 };
	struct plan *plan = &planner->plan;
	bool rehearses;

	take_lessons(planner, planner_basis(planner, run));
	rehearses = is_rehearsed(planner, run);
	if (rehearses)
		stage_choose(&plan->stage, &planner->sites, casting, &seed);
	rehearses = rehearses && plan->stage.count;
	if (!rehearses)
		plan_draw(plan, planner->setting, seed, &planner->sites,
			  planner_profiles(planner, run));
	plan->holds_exit |= planner->setting.uses_sites && run == 2;
	if (planner->fullest)
		stage_count_visits(&plan->stage, planner->fullest);
	if (rehearses)
		audition(plan, planner->readings, planner->nr_readings,
			 run <= EARLY_RUNS ? EARLY_EFFORT : LATE_EFFORT,
			 planner_profiles(planner, run) ? USE_PLANNED : USE_MADE, &seed);
	return plan;
}
