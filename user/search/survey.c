// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "race/handlers.h"
#include "search/policy_signal.h"
#include "search/survey.h"
#include "search/variation.h"

/* What a handler does depends on when it runs, so each is seen early, midway and late. */
#define MOMENTS 3
#define MOST_KINDS 4

struct findings {
	unsigned int nr_kinds; /* the most signals that were on offer at once */
	struct footprints footprints;
};

struct errand {
	const struct subject *subject;
	struct findings *findings;
	struct shots shots; /* with one, it is for the handler alone */
};

struct surveyor {
	const struct errand *errand;
	struct trial *trial;
	struct handler_scan *scan;
};

static void prepare(void *context, const struct thread *thread, struct ibudget_request *request)
{
	const struct surveyor *surveyor = context;
	struct findings *findings = surveyor->errand->findings;
	struct switches *switches = &surveyor->trial->switches;
	unsigned int count = switches->interrupts.nr_placed;

	if (!surveyor->errand->shots.count) {
		count = switches_offer(switches, thread, surveyor->trial->now.allowance).count;
		findings->nr_kinds = MAX(findings->nr_kinds, count);
	}
	handler_scan_prepare(surveyor->scan, thread, count, request);
}

static void update(void *context, const struct thread *thread)
{
	handler_scan_update(((const struct surveyor *)context)->scan, thread);
}

static void do_errand(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	struct surveyor surveyor = { .errand = errand };
	struct observer onlooker = { prepare, update, &surveyor };
	struct search_policy *policy;
	struct trial trial;

	worker->outcome->watch = (struct watch){ 0 };
	policy = policy_signal(policy_replay(array_new(struct slice)), &errand->shots,
			       &worker->outcome->watch);
	surveyor.trial = &trial;
	if (!errand->shots.count)
		errand->findings->footprints.nr_steps = errand->findings->footprints.nr_blocks = 0;
	if (trial_begin(&trial, errand->subject, NULL, worker))
		surveyor.scan = handler_scan_begin(
			&trial.player.target, &errand->findings->footprints, errand->shots.count);
	trial.switches.onlooker = surveyor.scan ? &onlooker : NULL;
	variation_allow_stall(&trial);
	trial_play(&trial, policy);
	if (surveyor.scan)
		handler_scan_end(surveyor.scan);
	trial_end(&trial);
}

/* One that goes wrong leaves fewer targets. If the program is to blame, a numbered run will show that. */
static void run_errand(struct search *search, const struct errand *errand)
{
	double left = search->max_seconds ?
			      search->start + search->max_seconds - monotonic_seconds() :
			      INFINITY;

	if (left > 0)
		pool_run(&search->pool, search->spare, do_errand, errand, left);
}

/* The last step up to that share of them which a shot can reach. */
static struct spot arrival_at(const struct footprints *footprints, unsigned int moment)
{
	const struct footstep *step =
		footprints->steps + footprints->nr_steps * (2UL * moment + 1) / (2UL * MOMENTS);

	while (step > footprints->steps && step->arrival.hit > MOST_HITS_OF_A_SHOT / 16)
		step--;
	return step->arrival;
}

void survey(struct search *search)
{
	struct bounds *bounds = search->subject.bounds;
	struct errand errand = { .subject = &search->subject };
	const struct footprints *footprints;

	bounds->has_threads = search->nr_threads > 1;
	if (!variation_has_signals(bounds, search->max_runs))
		return;
	log_progress("finding the places for signals");
	errand.findings = shared_memory(sizeof(*errand.findings));
	footprints = &errand.findings->footprints;
	run_errand(search, &errand);
	bounds->nr_kinds = MAX(errand.findings->nr_kinds, 1);
	for (unsigned int i = 0;
	     footprints->nr_steps && i < MOMENTS * MIN(bounds->nr_kinds, MOST_KINDS); i++) {
		errand.shots = (struct shots){
			1, { { arrival_at(footprints, i % MOMENTS), .choice = i / MOMENTS } }
		};
		run_errand(search, &errand);
	}
	bounds->targets = footprints_targets(footprints, MOST_HITS_OF_A_SHOT);
	bounds->places = footprints_places(footprints, MOST_HITS_OF_A_SHOT);
	search->subject.has_signals = true;
	munmap(errand.findings, sizeof(*errand.findings));
}
