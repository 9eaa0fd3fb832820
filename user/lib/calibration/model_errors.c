// SPDX-License-Identifier: LGPL-2.1
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/calibration/cores.h"
#include "lib/calibration/model_errors.h"
#include "lib/calibration/rival.h"
#include "lib/calibration/stops.h"

/* So many go off in each run of a timed workload. */
#define TRIAL_TIMERS 16
/* A single error is a stray only if its workload then passes this many runs, and all ROUNDS more. */
#define RUNS_TO_CLEAR 48
#define FIRST_DELAY_NS 120000
#define DELAY_STEP_NS 30000
#define FIRST_COPY 4096
#define MAX_DOUBLINGS 12
/* A bound is this many times the error that was measured. */
#define SAFETY 2

/* Runs @workload at 2 to the @doublings times its least length. */
static bool count_doubled(struct meter *meter, const struct workload *workload,
			  unsigned int doublings, int64_t *error)
{
	if (!workload->copies)
		return meter_count(meter, workload, (uint64_t)workload->laps << doublings, error);
	meter->copy = MIN((size_t)FIRST_COPY << doublings, WORKLOAD_MAX_COPY);
	/* Faults are another workload's subject. */
	if (meter->copy > meter->populated) {
		madvise(meter->memory, 2 * meter->copy, MADV_POPULATE_WRITE);
		meter->populated = meter->copy;
	}
	return meter_count(meter, workload, workload->laps, error);
}

/*
 * A timer is an interrupt with no signal. Runs double in length until it has come, so that on a CPU
 * of any speed it is likely to find the thread in the workload.
 */
static bool count_under_timers(struct meter *meter, const struct workload *workload, int64_t *error)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	unsigned int doublings = 0;
	bool counted = timer >= 0;

	*error = 0;
	for (long i = 0; i < TRIAL_TIMERS && counted; i++) {
		struct itimerspec delay = { .it_value.tv_nsec =
						    FIRST_DELAY_NS + i * DELAY_STEP_NS };
		uint64_t expiries;

		counted = !timerfd_settime(timer, 0, &delay, NULL);
		while (counted) {
			int64_t part = 0;

			counted = count_doubled(meter, workload, doublings, &part);
			*error += part;
			if (read(timer, &expiries, sizeof(expiries)) > 0)
				break;
			doublings += doublings < MAX_DOUBLINGS;
		}
		doublings -= MIN(doublings, 2);
	}
	close(timer);
	return counted;
}

static bool count_with_rival(struct meter *meter, const struct workload *workload, int64_t *error)
{
	struct rival rival;
	bool counted;

	rival_start(&rival, meter->memory);
	counted = meter_count(meter, workload, workload->laps, error);
	rival_end(&rival);
	return counted;
}

static bool count_once(struct meter *meter, unsigned int kind, int64_t *error)
{
	const struct workload *workload = &workloads[kind];

	if (kind == WORKLOAD_STOPS)
		return count_through_stops(meter, error);
	if (!meter_open(meter))
		return false;
	if (workload->timed)
		return count_under_timers(meter, workload, error);
	if (workload->is_contended)
		return count_with_rival(meter, workload, error);
	return meter_count(meter, workload, workload->laps, error);
}

/* A host may stop the counter for a while, which is no error of the counter's, and does not repeat. */
static bool count_despite_host(struct meter *meter, unsigned int kind, int64_t *error)
{
	bool counted = count_once(meter, kind, error);

	for (int tries = 1; this_cpu()->is_virtual && tries < METER_TRIES; tries++) {
		if (counted && (*error >= 0 || tries > 1))
			break;
		meter_outlast_pause(meter);
		counted = count_once(meter, kind, error);
	}
	return counted;
}

static bool run_once(struct model_errors *errors, struct meter *meter, unsigned int kind)
{
	struct runs *runs = &errors->of[kind];
	int64_t error;

	if (!count_despite_host(meter, kind, &error))
		return false;
	if (!runs->count++ || llabs(error) < llabs(runs->best))
		runs->best = error;
	if (llabs(error) > llabs(runs->worst))
		runs->worst = error;
	runs->failures += error != 0;
	errors->failures += error != 0;
	return true;
}

bool model_errors_run_rounds(struct model_errors *errors, const struct meter *meter,
			     unsigned int rounds)
{
	struct meter own = *meter;

	errors->finished = true;
	for (unsigned int run = 0; run < rounds * nr_workloads && errors->finished; run++)
		errors->finished = run_once(errors, &own, run % nr_workloads);
	errors->rounds += rounds;
	meter_close(&own);
	return errors->finished;
}

bool model_errors_repeat(struct model_errors *errors, const struct meter *meter, unsigned int kind,
			 unsigned int runs)
{
	struct meter own = *meter;

	while (runs-- && errors->finished &&
	       (errors->of[kind].best || errors->of[kind].failures < 2))
		errors->finished = run_once(errors, &own, kind);
	meter_close(&own);
	return errors->finished;
}

/* Returns whether the one error has not come again. */
static bool is_stray(struct model_errors *errors, const struct meter *meter)
{
	unsigned int kind = 0;

	while (!errors->of[kind].failures)
		kind++;
	for (int run = 0; run < RUNS_TO_CLEAR && errors->failures == 1; run++)
		model_errors_repeat(errors, meter, kind, 1);
	return errors->finished && errors->failures == 1 &&
	       model_errors_run_rounds(errors, meter, ROUNDS) && errors->failures == 1;
}

bool model_errors_prove(struct model_errors *errors, const struct meter *meter, unsigned int rounds)
{
	while (errors->rounds < rounds && errors->failures <= 1 &&
	       model_errors_run_rounds(errors, meter, 1))
		;
	return errors->finished &&
	       (!errors->failures || (errors->failures == 1 && is_stray(errors, meter)));
}

static uint64_t per_entry_of(const struct workload *workload, const struct runs *runs)
{
	/* Some timers go off while the thread is in the kernel. */
	uint64_t entries = workload->timed ? TRIAL_TIMERS / 2 : workload->laps * workload->entries;

	return entries ? SAFETY * howmany((uint64_t)llabs(runs->worst), entries) : 0;
}

/*
 * A program may consist of nothing but the instruction that is to blame. Where interrupts miscount,
 * an error that only some runs have is put down to them.
 */
static uint64_t per_million_of(const struct workload *workload, const struct runs *runs,
			       bool interrupts_miscount)
{
	uint64_t suspects = (uint64_t)workload->laps * workload->suspects, bound;
	int64_t error = interrupts_miscount ? runs->best : runs->worst;

	if (!suspects)
		return 0;
	bound = SAFETY * howmany((uint64_t)llabs(error) * MILLION, suspects);
	return error > 0 ? MIN(bound, ANY_OVERCOUNT) : bound;
}

bool set_bound(struct ibudget_calibration *counter, const struct model_errors *errors)
{
	const struct runs *interrupts = &errors->of[WORKLOAD_INTERRUPTS];
	const struct workload *plain = &workloads[WORKLOAD_PLAIN];
	int64_t length = (int64_t)plain->laps * plain->instructions;
	bool is_dead = errors->of[WORKLOAD_PLAIN].best < -length / 2;
	uint64_t per_entry = SAFETY, per_million = 0;

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		const struct workload *workload = &workloads[kind];
		const struct runs *runs = &errors->of[kind];

		per_entry = MAX(per_entry, per_entry_of(workload, runs));
		per_million = MAX(per_million, per_million_of(workload, runs, interrupts->worst));
	}
	counter->error_per_entry = per_entry;
	counter->error_per_million = per_million;
	return !is_dead && MAX(per_entry + HOST_ERROR, per_million) <= IBUDGET_MAX_ERROR;
}
