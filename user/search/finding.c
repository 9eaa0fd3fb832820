// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/log.h"
#include "base/number.h"
#include "search/account.h"
#include "search/finding.h"

struct finding finding_of(struct search *search, const struct outcome *failure)
{
	return (struct finding){
		.search = search,
		.run = search->runs,
		.schedule = schedule_new(),
		.ending = failure->ending,
		.preemptions = decisions_preemptions(&failure->decisions),
		.timeouts = decisions_timeouts(&failure->decisions),
		.delay = outcome_delay(failure),
	};
}

/* Another search may be looking for a name at the same moment. */
static char *claim_path(const char *stem, GError **error)
{
	for (unsigned int number = 1;; number++) {
		g_autofree char *path =
			number == 1 ? g_strdup_printf("%s" FINDING_SUFFIX, stem) :
				      g_strdup_printf("%s-%u" FINDING_SUFFIX, stem, number);
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

		if (fd >= 0 && !close(fd))
			return g_steal_pointer(&path);
		if (errno != EEXIST) {
			fail(error,
			     "cannot write the schedule to '%s': %s; choose another file with --schedule",
			     path, strerror(errno));
			return NULL;
		}
	}
}

static json_t *take_notes(const struct worker *worker)
{
	lseek(worker->notes, 0, SEEK_SET);
	return json_loadfd(worker->notes, 0, NULL);
}

static struct account_task task_for(const struct finding *finding, const struct outcome *failure)
{
	return (struct account_task){ &finding->search->subject, &finding->search->sites,
				      .failure = failure };
}

/* Returns false if a signal came first. */
static bool replay(struct finding *finding, const struct outcome *failure)
{
	struct account_task task = task_for(finding, failure);
	struct worker *worker = finding->search->spare;
	struct pool *pool = &finding->search->pool;
	bool is_done;

	task.schedule = &finding->schedule;
	is_done = pool_run(pool, worker, account_replay, &task, INFINITY);
	if (!is_done && pool_is_stopped(pool))
		return false;
	finding->replays++;
	if (is_done && ending_is(worker->outcome->ending, finding->ending)) {
		finding->confirmations++;
		finding->waits = finding->waits ?: take_notes(worker);
	}
	return true;
}

/* Fills in the lines and their description, unless the run goes another way this time. */
static bool write_down(struct finding *draft, const struct outcome *failure, bool by_counts)
{
	struct account_task task = task_for(draft, failure);
	struct search *search = draft->search;
	g_autoptr(GError) problem = NULL;
	FILE *file;

	task.by_counts = by_counts;
	task.file = memfd_create("ibudget-schedule", MFD_CLOEXEC);
	if (task.file < 0)
		return fail_errno(search->pool.error, "make a file for the schedule");
	file = must(fdopen(task.file, "r"));
	if (pool_run(&search->pool, search->spare, account_write_down, &task, INFINITY)) {
		rewind(file);
		if (schedule_parse(&draft->schedule, draft->path, file, &problem))
			draft->turns = take_notes(search->spare);
	}
	fclose(file);
	return draft->turns;
}

void finding_free(struct finding *finding)
{
	schedule_free(&finding->schedule);
	json_decref(finding->turns);
	json_decref(finding->waits);
	g_free(finding->path);
}

/* Leaves @draft with what is to be freed. A file that cannot be replaced still has the failure. */
static bool commit(struct finding *finding, struct finding *draft)
{
	g_autoptr(GError) problem = NULL;
	struct finding old = *finding;

	if (!schedule_save(&draft->schedule, draft->path, &problem)) {
		log_warn("warning: %s", problem->message);
		return false;
	}
	*finding = *draft;
	*draft = old;
	return true;
}

/* Returns whether the file now has @failure in that form, and has replayed. */
static bool try_form(struct finding *finding, const struct outcome *failure, bool by_counts)
{
	struct finding draft __cleanup(finding_free) = finding_of(finding->search, failure);

	draft.run = finding->run;
	draft.path = g_strdup(finding->path);
	if (!write_down(&draft, failure, by_counts))
		return false;
	if (!finding->confirmations)
		return commit(finding, &draft) && replay(finding, failure) &&
		       finding->confirmations;
	return replay(&draft, failure) && draft.confirmations && commit(finding, &draft);
}

/* Locations outlast a change of terminal or environment, but a name can be ambiguous. */
void finding_replace(struct finding *finding, const struct outcome *failure)
{
	if (!try_form(finding, failure, false))
		try_form(finding, failure, true);
}

void finding_save(struct finding *finding, const struct outcome *failure, const char *chosen,
		  const char *stem)
{
	const struct search *search = finding->search;
	g_autofree char *path = chosen ? g_strdup(chosen) : claim_path(stem, search->pool.error);
	struct schedule *schedule = &finding->schedule;
	g_autoptr(GError) problem = NULL;

	if (!path)
		return;
	schedule_free(schedule);
	*schedule = schedule_like(&search->subject.schedule);
	schedule->expect = failure->ending;
	for (size_t i = 0; i < failure->decisions.count; i++) {
		struct turn line = slice_as_turn(&failure->decisions.at[i]);

		schedule_add_turn(schedule, &line);
	}
	if (!schedule_save(schedule, path, &problem)) {
		fail(search->pool.error,
		     "run %s fails, and --seed %" PRIu64 " finds it again, but ibudget %s",
		     GROUPED(finding->run), search->seed, problem->message);
		return;
	}
	finding->path = g_strdup(path);
	log_progress("run %s fails, and is in %s", GROUPED(finding->run), path);
	finding_replace(finding, failure);
}

void finding_confirm(struct finding *finding, const struct outcome *failure)
{
	log_progress("confirming");
	while (finding->replays < CONFIRMATIONS && replay(finding, failure))
		;
}
