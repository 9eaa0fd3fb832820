// SPDX-License-Identifier: GPL-2.0
/*
 * Each run depends on all that the earlier ones have found. Jobs run ahead as if those found nothing,
 * and their work is dropped when one does. So the number of jobs changes nothing.
 */
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "hunt/hunt.h"
#include "hunt/stakeout.h"
#include "sched/header.h"
#include "target/first_pid.h"

#define PROGRESS_SECONDS 0.25
/* The bounds of the later runs, if the plain one has failed and so has set none. */
#define LIMIT_FACTOR 10
#define LIMIT_EXTRA 100000000ULL
#define BUSY_EXTRA (30 * NS_PER_SECOND)

struct job {
	const struct search *search;
	const struct docket *docket;
	struct worker *worker;
	struct orders orders;
	struct haul *haul;
};

struct chase {
	struct hunt *hunt;
	struct docket
		*ahead; /* as it will be once the jobs that are under way have found nothing */
	struct job *jobs;
};

static void do_job(struct worker *worker, const void *context)
{
	const struct job *job = context;
	struct subject subject = job->search->subject;

	/* Programs name files by their pid, so each run has another. */
	if (job->search->pins_ids)
		subject.first_pid =
			first_pid_for(random_mix(job->search->seed) / 2 + job->docket->runs + 2);
	stakeout_run(worker, &subject, job->docket, &job->orders, job->haul);
}

static bool is_out_of_time(const struct search *search)
{
	return search->max_seconds && monotonic_seconds() - search->start >= search->max_seconds;
}

static struct job *job_of(const struct chase *chase, uint64_t run)
{
	return &chase->jobs[run % chase->hunt->search->jobs];
}

static void start_jobs(struct chase *chase)
{
	struct search *search = chase->hunt->search;
	struct docket *ahead = chase->ahead;

	while (ahead->runs < chase->hunt->docket->runs + search->jobs &&
	       ahead->runs + 1 < search->max_runs && !is_out_of_time(search) &&
	       !pool_is_stopped(&search->pool)) {
		struct job *job = job_of(chase, ahead->runs);

		if (!docket_next(ahead, &job->orders))
			return;
		pool_start(&search->pool, job->worker, do_job, job);
		docket_charge(ahead, &job->orders, false);
	}
}

static bool await(const struct hunt *hunt, struct worker *worker)
{
	struct search *search = hunt->search;

	do {
		log_progress("run %s, %u pair%s, %u met, %.0f s", GROUPED(search->runs + 1),
			     hunt->docket->pairs.count, PLURAL(hunt->docket->pairs.count),
			     hunt->witnesses->len, monotonic_seconds() - search->start);
		if (pool_is_stopped(&search->pool))
			return false;
	} while (!pool_wait(&search->pool, worker, PROGRESS_SECONDS));
	return true;
}

/* What a run has found before it diverged still holds. Any other error is the hunt's own. */
static bool check_worker(struct hunt *hunt, const struct worker *worker)
{
	const struct outcome *outcome = worker->outcome;
	GError **error = hunt->search->pool.error;

	hunt->spoilt += worker->wait_status && outcome->error_code == ERROR_DIVERGED;
	if (!worker->wait_status || outcome->error_code == ERROR_DIVERGED)
		return true;
	if (*error)
		return false;
	hunt->search->broken = worker;
	if (WIFSIGNALED(worker->wait_status))
		return fail(
			error,
			"a run was ended by signal %d, which was not the program's alone; check that it does not signal its group",
			WTERMSIG(worker->wait_status));
	if (outcome->error_code)
		return error_set(error, outcome->error_code, "%s", outcome->error);
	return fail(error, "ibudget failed in a run; see the output above");
}

static void take_meeting(struct hunt *hunt, const struct meeting *meeting)
{
	struct docket *docket = hunt->docket;
	struct search *search = hunt->search;
	g_autofree char *stem = NULL;
	struct witness witness;

	docket_close(docket, meeting->parties[0].spot, meeting->parties[1].spot);
	if (!witness_make(&witness, search, &docket->pairs, meeting) || witness.is_void) {
		hunt->lost += !witness.is_void && !pool_is_stopped(&search->pool);
		witness_free(&witness);
		return;
	}
	docket->keys[docket->nr_keys++] = meeting->key;
	stem = g_strconcat(hunt->stem, witness.nature == NATURE_PLAIN ? "-race" : "-unsure", NULL);
	if (witness_save(&witness, stem, search->pool.error))
		g_array_append_val(hunt->witnesses, witness);
	else
		witness_free(&witness);
}

/* Returns whether the run has found anything. */
static bool take(struct hunt *hunt, const struct job *job)
{
	const struct haul *haul = job->haul;
	struct docket *docket = hunt->docket;
	struct search *search = hunt->search;
	bool is_news = haul->has_meeting || haul->nr_repeats;

	search->runs++;
	search->nr_threads = MAX(search->nr_threads, job->worker->outcome->nr_threads);
	docket_charge(docket, &job->orders, haul->has_meeting);
	if (job->orders.surveys)
		is_news |= docket_learn(docket, &job->orders, &haul->pairs);
	for (unsigned int i = 0; i < haul->nr_repeats; i++)
		docket_close(docket, haul->repeats[i][0], haul->repeats[i][1]);
	if (haul->has_meeting)
		take_meeting(hunt, &haul->meeting);
	return is_news;
}

/* They are left to end, since a program that is killed leaves its files behind. */
static void drop_jobs(struct chase *chase)
{
	const struct docket *docket = chase->hunt->docket;

	for (uint64_t run = docket->runs; run < chase->ahead->runs; run++)
		await(chase->hunt, job_of(chase, run)->worker);
	*chase->ahead = *docket;
}

static void make_runs(struct chase *chase)
{
	struct hunt *hunt = chase->hunt;

	for (start_jobs(chase); hunt->docket->runs < chase->ahead->runs; start_jobs(chase)) {
		const struct job *job = job_of(chase, hunt->docket->runs);

		if (!await(hunt, job->worker) || !check_worker(hunt, job->worker))
			return;
		if (take(hunt, job))
			drop_jobs(chase);
	}
	hunt->is_finished = !docket_next(hunt->docket, &(struct orders){ 0 });
}

static void give_chase(struct hunt *hunt)
{
	struct search *search = hunt->search;
	struct chase chase = { hunt, g_memdup2(hunt->docket, sizeof(*hunt->docket)),
			       g_new(struct job, search->jobs) };

	for (unsigned int i = 0; i < search->jobs; i++)
		chase.jobs[i] = (struct job){ search, chase.ahead, search->workers[i],
					      .haul = shared_memory(sizeof(struct haul)) };
	make_runs(&chase);
	for (unsigned int i = 0; i < search->jobs; i++)
		munmap(chase.jobs[i].haul, sizeof(struct haul));
	g_free(chase.jobs);
	g_free(chase.ahead);
}

/* A program that fails may have races too. */
static void bound_by_failure(struct search *search)
{
	struct subject *subject = &search->subject;

	subject->plain = &search->plain;
	subject->patience.time = HANG_TIME;
	if (!search->has_hang)
		subject->patience.idle = HANG_IDLE;
	if (search->has_limit)
		return;
	subject->limit = MIN(subject->limit, LIMIT_FACTOR * search->plain.cost + LIMIT_EXTRA);
	subject->most_busy = LIMIT_FACTOR * search->plain.busy + BUSY_EXTRA;
}

/* Run 1 is that of any search, which measures the program. Returns whether it has been made. */
static bool make_plain_run(struct hunt *hunt)
{
	struct search *search = hunt->search;
	uint64_t max_runs = search->max_runs;
	const struct worker *failed;

	search_begin(search);
	search->max_runs = 1;
	failed = search_next(search);
	search->max_runs = max_runs;
	hunt->plain = failed ? failed->outcome->ending : (struct ending){ ENDING_EXIT, 0 };
	if (failed)
		bound_by_failure(search);
	if (search->problem)
		hunt->problem = g_strdup(search->problem);
	else if (!search->runs && !pool_is_stopped(&search->pool))
		hunt->problem = g_strdup(
			"run 1 had not ended when the time was up; raise --time, or if the program may hang or spin, lower --hang or --limit");
	return search->runs && !hunt->problem && !pool_is_stopped(&search->pool);
}

/* To find nothing means nothing, unless runs have looked. */
static char *doubt_of(const struct hunt *hunt)
{
	const struct docket *docket = hunt->docket;

	array_for_each(const struct witness, witness, hunt->witnesses) {
		if (witness_counts(witness))
			return NULL;
	}
	if (hunt->lost)
		return g_strdup(
			"two threads came to conflicting accesses, but no replay did; have each run remove what it leaves behind, such as files");
	if (hunt->spoilt && 2 * hunt->spoilt >= docket->runs)
		return g_strdup("most runs could not be made as planned; try another --clock");
	if (!hunt->is_finished && docket->runs < 2 && !hunt->search->pool.signals->fatal)
		return g_strdup("there were too few runs to try any pair; raise --runs or --time");
	return NULL;
}

bool hunt_run(struct hunt *hunt, struct signals *signals, GError **error)
{
	struct search *search = hunt->search;

	hunt->docket = g_new0(struct docket, 1);
	hunt->witnesses = array_new(struct witness);
	search->subject.schedule = header_from_spec(search->subject.spec);
	header_withhold(&search->subject.schedule, search->subject.spec);
	if (!pool_open(&search->pool, signals, error))
		return false;
	if (make_plain_run(hunt)) {
		hunt->docket->seed = search->seed;
		hunt->docket->is_short = measure_is_short(&search->plain);
		hunt->docket->is_endless = search->max_seconds;
		hunt->is_finished = search->nr_threads == 1;
		if (!hunt->is_finished)
			give_chase(hunt);
		hunt->problem = doubt_of(hunt);
	}
	search->seconds = monotonic_seconds() - search->start;
	pool_finish(&search->pool);
	return !*error;
}

void hunt_free(struct hunt *hunt)
{
	array_for_each(struct witness, witness, hunt->witnesses)
		witness_free(witness);
	g_array_unref(hunt->witnesses);
	g_free(hunt->docket);
	g_free(hunt->problem);
	search_free(hunt->search);
}
