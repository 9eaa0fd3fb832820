// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "calibrate.h"
#include "family.h"
#include "message.h"
#include "meter.h"

#define REPEATS 3
#define TIMERS 32
#define TIMER_GAP_NS 150000
#define SKID_SAMPLES 24
/* Short, since a lost overflow looks like a period's worth of skid. */
#define FIRST_PERIOD 300
#define PERIOD_STEP 43
/* A bound is this many times the error that was measured. */
#define SAFETY 2
#define GLANCE_LAPS 4
#define GLANCE_TIMERS 8
#define GLANCE_LAPS_UNDER_TIMERS 5000
#define MILLION 1000000

static uint64_t size_of(int64_t error)
{
	return llabs(error);
}

/* Each timer is an interrupt with no signal. The loop runs until the last has gone off. */
static bool count_under_timers(struct meter *meter, int count, uint64_t laps, int64_t *error)
{
	const struct workload *workload = &workloads[WORKLOAD_INTERRUPTS];
	struct itimerspec left;
	int timers[TIMERS];
	bool counted;

	for (int i = 0; i < count; i++) {
		left = (struct itimerspec){ .it_value.tv_nsec = (i + 1L) * TIMER_GAP_NS };
		timers[i] = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
		timerfd_settime(timers[i], 0, &left, NULL);
	}
	*error = 0;
	do {
		int64_t part = 0;

		counted = meter_count(meter, workload, laps, &part) &&
			  !timerfd_gettime(timers[count - 1], &left);
		*error += part;
	} while (counted && left.it_value.tv_nsec);
	for (int i = 0; i < count; i++)
		close(timers[i]);
	return counted;
}

static bool run_workloads(struct meter *meter, struct trial *trial)
{
	for (int kind = 0; kind < NR_WORKLOADS; kind++) {
		const struct workload *workload = &workloads[kind];

		for (int repeat = 0; repeat < REPEATS; repeat++) {
			int64_t error;

			if (kind == WORKLOAD_INTERRUPTS ?
				    !count_under_timers(meter, TIMERS, workload->laps, &error) :
				    !meter_count(meter, workload, workload->laps, &error))
				return false;
			if (!repeat || size_of(error) < size_of(trial->best[kind]))
				trial->best[kind] = error;
			if (!repeat || size_of(error) > size_of(trial->worst[kind]))
				trial->worst[kind] = error;
		}
	}
	return true;
}

/* Returns whether the model made no error at all. */
static bool try_model(struct experiment *experiment, enum ibudget_model model, unsigned int weight)
{
	struct trial *trial = &experiment->trials[model];
	struct meter meter;
	bool exact;

	if (!(this_cpu()->family->models & 1U << model) || !meter_open(&meter, model, weight))
		return false;
	trial->finished = run_workloads(&meter, trial);
	meter_close(&meter);
	experiment->interrupted |= !trial->finished;
	exact = trial->finished;
	for (int kind = 0; kind < NR_WORKLOADS; kind++)
		exact &= !trial->worst[kind];
	return exact;
}

/* What one page fault adds. That is 1 on every CPU that has been published. */
static unsigned int weight_of(const struct trial *plain)
{
	return MIN(MAX(plain->best[WORKLOAD_FAULTS] / workloads[WORKLOAD_FAULTS].laps, 1),
		   IBUDGET_MAX_WEIGHT);
}

/*
 * Returns false for a counter that is too far out to be of use. The errors of workloads with no
 * entries are put down to their instructions only if every run has them.
 */
static bool set_bound(struct ibudget_calibration *counter, const struct trial *plain)
{
	uint64_t per_entry = 1, per_million = 0;

	for (int kind = 0; kind < NR_WORKLOADS; kind++) {
		uint64_t laps = workloads[kind].laps;
		/* Some timers go off while the thread is in the kernel. */
		uint64_t entries =
			kind == WORKLOAD_INTERRUPTS ? TIMERS / 2 : laps * workloads[kind].entries;
		uint64_t length = laps * workloads[kind].instructions;

		if (!entries && plain->best[kind] < -(int64_t)length / 2)
			return false;
		if (entries)
			per_entry = MAX(per_entry, howmany(size_of(plain->worst[kind]), entries));
		else
			per_million = MAX(per_million,
					  howmany(size_of(plain->best[kind]) * MILLION, length));
	}
	counter->error_per_entry = SAFETY * per_entry;
	counter->error_per_million = SAFETY * per_million;
	return MAX(per_entry, per_million) <= IBUDGET_MAX_ERROR / SAFETY;
}

static bool choose_model(struct experiment *experiment)
{
	const struct trial *plain = &experiment->trials[IBUDGET_MODEL_PLAIN];
	struct ibudget_calibration *counter = &experiment->result.counter;

	counter->min_period = this_cpu()->family->min_period;
	if (try_model(experiment, IBUDGET_MODEL_PLAIN, 0))
		return true;
	if (!plain->finished)
		return false;
	for (int model = IBUDGET_MODEL_PLAIN + 1; model < IBUDGET_NR_MODELS; model++) {
		if (try_model(experiment, model, weight_of(plain))) {
			counter->model = model;
			counter->weight = weight_of(plain);
			experiment->interrupted = false;
			return true;
		}
	}
	for (int kind = 0; kind < NR_WORKLOADS; kind++)
		experiment->result.miscounted |= (plain->best[kind] != 0) << kind;
	return set_bound(counter, plain);
}

static bool measure_skid(struct calibration *result)
{
	static const enum workload_kind kinds[] = { WORKLOAD_PLAIN, WORKLOAD_PLAIN,
						    WORKLOAD_INTERRUPTS, WORKLOAD_LOCKS };

	for (size_t i = 0; i < SKID_SAMPLES && result->skid < METER_MAX_SKID; i++) {
		uint64_t skid;

		if (!meter_skid(&workloads[kinds[i % ARRAY_SIZE(kinds)]],
				FIRST_PERIOD + i * PERIOD_STEP, &skid))
			return false;
		result->skid = MIN(MAX(result->skid, skid), METER_MAX_SKID);
	}
	/* Room for an overflow to be lost at the end of its skid, and for the next one's skid. */
	result->margin =
		result->skid < METER_MAX_SKID ? 2 * result->skid + IBUDGET_RETRY_PERIOD : 0;
	result->margin = MAX(result->margin, this_cpu()->family->margin);
	return true;
}

static bool attempt(struct experiment *experiment)
{
	*experiment = (struct experiment){ 0 };
	workloads_prepare();
	experiment->succeeded = choose_model(experiment) && measure_skid(&experiment->result);
	return experiment->succeeded;
}

/* Other users of perf may have taken the counters of some CPUs only. */
static void attempt_everywhere(struct experiment *experiment)
{
	cpu_set_t allowed, one;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (attempt(experiment) || sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, &allowed) && !sched_setaffinity(0, sizeof(one), &one) &&
		    attempt(experiment))
			return;
	}
}

struct experiment calibrate(void)
{
	struct experiment *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct experiment experiment;
	pid_t child;

	if (shared == MAP_FAILED)
		must(NULL);
	child = fork();
	if (child < 0)
		fail_errno("start a process");
	if (!child) {
		attempt_everywhere(shared);
		_exit(EXIT_SUCCESS);
	}
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	experiment = *shared;
	munmap(shared, sizeof(*shared));
	return experiment;
}

/* A counter that has become better counts too: its user may just have followed a remedy. */
static bool refutes(struct meter *meter, const struct calibration *calibration,
		    enum workload_kind kind)
{
	const struct ibudget_calibration *counter = &calibration->counter;
	uint64_t length = (uint64_t)GLANCE_LAPS * workloads[kind].instructions;
	uint64_t bound = counter->error_per_entry * (GLANCE_LAPS + 1ULL) +
			 howmany(length * counter->error_per_million, MILLION);
	int64_t error;

	return meter_count(meter, &workloads[kind], GLANCE_LAPS, &error) &&
	       (size_of(error) > bound || (!error && calibration->miscounted & 1U << kind));
}

bool calibration_is_refuted(const struct calibration *calibration)
{
	const struct ibudget_calibration *counter = &calibration->counter;
	struct meter meter;
	int64_t error;
	bool refuted;

	if (!meter_open(&meter, counter->model, counter->weight))
		return false;
	refuted = refutes(&meter, calibration, WORKLOAD_FAULTS) ||
		  refutes(&meter, calibration, WORKLOAD_LOCKS);
	/* Those two say nothing of this model's event. */
	if (!refuted &&
	    ibudget_model_spec(counter->model)->correction == IBUDGET_CORRECT_INTERRUPTS)
		refuted = count_under_timers(&meter, GLANCE_TIMERS, GLANCE_LAPS_UNDER_TIMERS,
					     &error) &&
			  error;
	meter_close(&meter);
	return refuted;
}
