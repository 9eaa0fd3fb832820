// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/monotonic.h"
#include "doctor/trials.h"

/* By then the thread is in the workload's loop, and only that changes its registers. */
#define BASELINE 300
#define STOPS 4
#define PASSES 3
/* A late stop says nothing against the count, so the tail need not be long enough for all. */
#define LONGEST_MARGIN 5000
#define FIRST_SPREAD 500
#define MAX_DOUBLINGS 7
#define SHORT_COPY 4096
/* A long run grows until it takes this long. */
#define LONG_RUN_SECONDS 0.2

/* The stops of one run that was stepped. */
struct reference {
	struct ibudget_event baseline;
	struct ibudget_event stops[STOPS];
};

static struct subject subject_of(const struct trials *trials, uint64_t laps, size_t copy)
{
	return (struct subject){ trials->handle, trials->error, trials->workload, laps,
				 .copy = copy };
}

static enum ibudget_branch_event branch_event(const struct trials *trials)
{
	return trials->calibration->branches.event ?: trials->calibration->branches.untrusted_event;
}

static struct ibudget_request stepped(uint64_t count)
{
	return (struct ibudget_request)IBUDGET_REQUEST(.flags = IBUDGET_F_BRANCHES, .count = count,
						       .engine = IBUDGET_ENGINE_STEP,
						       .branches.count = IBUDGET_UNLIMITED);
}

static struct ibudget_request counted(const struct trials *trials, uint64_t count)
{
	const struct calibration *calibration = trials->calibration;
	struct ibudget_calibration counter = calibration->counter;

	if (!trials->workload->is_avoidable)
		counter = calibration_less_avoidable(calibration, counter);
	return (struct ibudget_request)
		IBUDGET_REQUEST(.flags = branch_event(trials) ? IBUDGET_F_BRANCHES : 0,
				.count = count, .margin = MIN(calibration->margin, LONGEST_MARGIN),
				.engine = IBUDGET_ENGINE_PMU, .calibration = counter,
				.branches = { IBUDGET_UNLIMITED, calibration->branches.margin,
					      .event = branch_event(trials) });
}

static void score(struct trials *trials, enum trial_kind kind, bool is_right, bool is_doubted)
{
	enum finding finding = is_doubted ? (is_right ? FINDING_DOUBTED : FINDING_OFF) :
					    (is_right ? FINDING_EXACT : FINDING_WRONG);

	trials->scores[kind].findings[finding]++;
}

static bool doubts_branches(const struct trials *trials, const struct ibudget_event *event)
{
	return (event->flags & IBUDGET_E_BRANCHES_INEXACT) || !trials->calibration->branches.event;
}

/* A register that the workload leaves alone still has whatever the tool had in it. */
static bool is_same_place(const struct ibudget_event *stop, const struct ibudget_event *baseline,
			  const struct ibudget_event *wanted, const struct reference *reference)
{
	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		unsigned int index = arch_general_registers[i];

		if (stop->regs[index] != wanted->regs[index] &&
		    (stop->regs[index] != baseline->regs[index] ||
		     wanted->regs[index] != reference->baseline.regs[index]))
			return false;
	}
	return stop->pc == wanted->pc;
}

static bool make_reference(const struct trials *trials, struct reference *reference)
{
	struct subject subject = subject_of(trials, UINT64_MAX, SHORT_COPY);
	int spread = FIRST_SPREAD << MIN(trials->rounds, MAX_DOUBLINGS);
	bool goes_on = subject_start(&subject) && subject_run(&subject, stepped(BASELINE));

	reference->baseline = subject.event;
	for (int i = 0; i < STOPS && goes_on; i++) {
		uint64_t distance =
			counted(trials, 0).margin + FIRST_SPREAD + g_random_int_range(0, spread);

		goes_on = subject_run(&subject, stepped(subject.event.instructions + distance));
		reference->stops[i] = subject.event;
	}
	subject_end(&subject);
	return goes_on;
}

/* To the branch in front of @wanted with the counter and an anchor, and then by steps. */
static bool go_by_branches(const struct trials *trials, struct subject *subject,
			   const struct ibudget_event *wanted)
{
	struct ibudget_request request = counted(trials, IBUDGET_UNLIMITED);

	request.branches.count = wanted->branches;
	request.branches.anchor = wanted->branch_pc;
	return subject_run(subject, request) &&
	       (subject->event.type != IBUDGET_EVENT_EXPIRED ||
		subject_run(subject, stepped(subject->event.instructions + wanted->since_branch)));
}

/* The first stop that goes astray ends the pass. */
static bool try_stops(struct trials *trials, enum trial_kind kind,
		      const struct reference *reference)
{
	struct subject subject = subject_of(trials, UINT64_MAX, SHORT_COPY);
	bool goes_on = subject_start(&subject) && subject_run(&subject, stepped(BASELINE));
	const struct ibudget_event baseline = subject.event, *stop = &subject.event;

	for (int i = 0; i < STOPS && goes_on; i++) {
		const struct ibudget_event *wanted = &reference->stops[i];

		if (kind == TRIAL_STOPS)
			goes_on = subject_run(&subject, counted(trials, wanted->instructions));
		else if (wanted->branches > stop->branches)
			goes_on = go_by_branches(trials, &subject, wanted);
		else
			continue;
		if (goes_on && stop->type == IBUDGET_EVENT_OVERSHOT) {
			trials->scores[kind].findings[FINDING_LATE]++;
			break;
		}
		goes_on = goes_on && is_same_place(stop, &baseline, wanted, reference);
		score(trials, kind, goes_on,
		      kind == TRIAL_STOPS ?
			      stop->flags & IBUDGET_E_INEXACT :
			      doubts_branches(trials, stop) || stop->type == IBUDGET_EVENT_LOST);
	}
	trials->scores[kind].traps += stop->steps + stop->hits - baseline.steps - baseline.hits;
	subject_end(&subject);
	return !*trials->error;
}

static bool run_to_end(const struct trials *trials, uint64_t laps, size_t copy,
		       struct ibudget_request request, struct ibudget_event *end)
{
	struct subject subject = subject_of(trials, laps, copy);
	bool goes_on = subject_start(&subject);

	while (goes_on && (subject.event.flags & IBUDGET_E_HELD))
		goes_on = subject_run(&subject, request);
	*end = subject.event;
	subject_end(&subject);
	return goes_on;
}

static void score_total(struct trials *trials, enum trial_kind kind, int64_t error, bool is_doubted)
{
	int64_t *largest = &trials->scores[kind].largest_error;

	if (llabs(error) > llabs(*largest))
		*largest = error;
	score(trials, kind, !error, is_doubted);
}

/* Stepped runs of one lap and of two tell what any number of them comes to. */
static bool try_totals(struct trials *trials)
{
	const struct workload *workload = trials->workload;
	struct ibudget_event one, two, end;
	uint64_t more = trials->laps - 1;
	double began;
	int64_t error;

	if (!run_to_end(trials, 1, SHORT_COPY, stepped(IBUDGET_UNLIMITED), &one) ||
	    !run_to_end(trials, 2, SHORT_COPY, stepped(IBUDGET_UNLIMITED), &two))
		return false;
	score(trials, TRIAL_STEPPING,
	      two.instructions - one.instructions == workload->instructions &&
		      two.branches - one.branches == workload->branches + 1,
	      (one.flags | two.flags) & IBUDGET_E_INEXACT);
	if (!trials->calibration)
		return true;
	began = monotonic_seconds();
	if (!run_to_end(trials, trials->laps, WORKLOAD_MAX_COPY, counted(trials, IBUDGET_UNLIMITED),
			&end))
		return false;
	if (monotonic_seconds() - began < LONG_RUN_SECONDS / 2)
		trials->laps *= 4;
	error = (int64_t)(end.instructions - one.instructions -
			  more * (two.instructions - one.instructions));
	score_total(trials, TRIAL_TOTALS, error,
		    meter_has_lost(&end) || (end.error && (uint64_t)llabs(error) <= end.error));
	error = (int64_t)(end.branches - one.branches - more * (two.branches - one.branches));
	if (branch_event(trials))
		score_total(trials, TRIAL_BRANCH_TOTALS, error, doubts_branches(trials, &end));
	return true;
}

bool trials_run_round(struct trials *trials)
{
	struct reference reference;
	bool goes_on;

	trials->laps = trials->laps ?: trials->workload->laps;
	goes_on = try_totals(trials);
	if (!trials->calibration)
		return goes_on;
	goes_on = goes_on && make_reference(trials, &reference);
	for (int pass = 0; pass < PASSES && goes_on; pass++)
		goes_on = try_stops(trials, TRIAL_STOPS, &reference) &&
			  (!branch_event(trials) ||
			   try_stops(trials, TRIAL_BRANCH_STOPS, &reference));
	trials->rounds++;
	return goes_on;
}
