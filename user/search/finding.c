// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "sched/header.h"
#include "search/explain/explanation.h"
#include "search/finding.h"
#include "search/rewording.h"
#include "symbols/stack.h"
#include "symbols/unwind.h"

#define MAX_DESCRIBED 200
#define MAX_FOLLOWERS 100 /* later turns that are described for following a preemption */
#define MAX_STACKS 64

/* For the jobs that run a failure once more: to turn it into lines, and to replay those. */
struct task {
	const struct search *search;
	const struct outcome *failure;
	const struct schedule *schedule; /* to replay */
	bool by_counts; /* else by locations, wherever it can be */
	int file, inputs; /* to write the schedule and those to */
};

static const char *name_of_end(const struct decisions *decisions, size_t index)
{
	static const char *const names[SWITCH_COUNT + 1] = {
		[SWITCH_BLOCK] = "blocked",	[SWITCH_EXIT] = "exited",
		[SWITCH_TIMEOUT] = "timed out", [SWITCH_YIELD] = "yielded",
		[SWITCH_SPIN] = "spinning",
	};

	if (decisions_preempts_at(decisions, index))
		return "preempted";
	return names[decisions->at[index].end.kind] ?: "running";
}

static json_t *describe_place(struct symbols *symbols, const struct thread *thread,
			      const struct race_site *site)
{
	struct place place =
		site ? unwind_from_header(symbols, thread) : unwind_to_program(symbols, thread);
	g_autofree char *variable =
		site && site->address ? symbols_name_data(symbols, site->address) : NULL;
	g_autofree char *text = place_describe(&place);

	return JSON_FIELDS({ "place", json_text(text) }, { "file", json_text(place.file) },
			   { "line", json_count_if(place.file, place.line) },
			   { "variable", json_text(variable) });
}

static json_t *describe_stack(struct target *target, const struct thread *thread)
{
	g_autoptr(GArray) stack = stack_of(symbol_cache_fresh(&target->symbols, thread), thread);

	return stack_as_json(stack);
}

static json_t *describe(const struct task *task, struct target *target, size_t index)
{
	const struct decisions *decisions = &task->failure->decisions;
	const struct slice *slice = &decisions->at[index];
	const struct thread *thread = tree_thread(&target->tree, slice->thread);
	json_t *turn = JSON_FIELDS(
		{ "number", json_count(index + 1) }, { "thread", json_thread(slice->thread) },
		{ "end", json_text(name_of_end(decisions, index)) },
		{ "instructions",
		  json_count_if(task->search->clock == BY_INSTRUCTIONS, slice->count) });

	if (thread->state != THREAD_EXITED && slice->end.kind != SWITCH_TIMEOUT)
		json_object_update_new(
			turn,
			describe_place(symbol_cache_fresh(&target->symbols, thread), thread,
				       race_sites_find(&task->search->sites, thread->event.pc)));
	return turn;
}

/* The turns that have been described so far. */
struct telling {
	json_t *turns;
	size_t preemptions, followers;
};

static void tell(struct telling *telling, const struct task *task, struct target *target,
		 size_t index)
{
	const struct decisions *decisions = &task->failure->decisions;
	const struct thread *thread = tree_thread(&target->tree, decisions->at[index].thread);
	bool preempts = decisions_preempts_at(decisions, index);
	json_t *turn;

	if (json_array_size(telling->turns) == 2UL * MAX_DESCRIBED ||
	    (index >= MAX_DESCRIBED && !preempts &&
	     (!telling->preemptions || telling->followers++ >= MAX_FOLLOWERS)))
		return;
	turn = describe(task, target, index);
	if (preempts && telling->preemptions++ < MAX_STACKS && thread->state != THREAD_EXITED)
		json_object_set_new(turn, "stack", describe_stack(target, thread));
	json_array_append_new(telling->turns, turn);
}

/* Lines wait for the outside world for as long as it takes, unless they are given a bound. */
static bool begin(struct trial *trial, const struct task *task, const struct schedule *plan,
		  struct worker *worker)
{
	bool has_begun = trial_begin(trial, &task->search->subject, plan, worker);

	trial->player.vigil.most_idle =
		2 * task->failure->measure.idle + HANG_IDLE + task->search->subject.patience.idle;
	return has_begun;
}

static json_t *run_lines(struct player *player, const struct task *task, struct schedule *schedule)
{
	struct script script = { &task->failure->decisions,
				 .transcript = &task->failure->transcript };
	struct rewording rewording = { .schedule = schedule };
	GError **error = player->target.error;
	struct telling telling = { .turns = json_array() };

	player->runner.history = task->by_counts ? schedule : NULL;
	while (!*error && !player->scheduler.is_abandoned && script_next(&script)) {
		if (task->by_counts)
			runner_run(&player->runner, &script.turn);
		else
			rewording_run(&rewording, &player->runner, &script);
		if (!*error && script.ends_slice)
			tell(&telling, task, &player->target, script.slice - 1);
	}
	return telling.turns;
}

/* What follows the last line may get input too. A hang has no more of that than its lines show. */
static void write_lines(struct trial *trial, const struct task *task, struct schedule *schedule,
			int notes)
{
	struct player *player = &trial->player;
	struct world *world = &player->scheduler.model.world;
	FILE *file = must(fdopen(task->file, "w"));
	json_auto_t *turns = NULL;

	header_add_machine(schedule, &player->target);
	player->scheduler.model.is_recorded = true;
	/* Its files cannot be written twice. */
	player->scheduler.clock.retry = RETRY_NEVER;
	turns = run_lines(player, task, schedule);
	/* The turns behind the last line are the same on any machine only by instructions. */
	player->runner.history = schedule->clock && task->failure->ending.kind != ENDING_NONE &&
						 task->failure->ending.kind != ENDING_HANG ?
					 schedule :
					 NULL;
	player->has_left_plan = true;
	if (task->failure->ending.kind != ENDING_HANG || player->scheduler.model.waits.timed.count)
		trial_play(trial, NULL);
	player->runner.history = NULL;
	world_end(world);
	schedule_commit_inputs(schedule);
	/* The search has run it many times, on whatever the run before has left. */
	schedule->overwrites = world->files.has_writes;
	schedule->expect = task->failure->ending;
	schedule_print(schedule, file);
	if (fclose(file) || json_dumpfd(turns, notes, 0) || schedule->journal->problem)
		fail_errno(player->target.error, "write the schedule down");
}

/* Its notes are a JSON array of the first turns, as docs/reference/json.md has them. */
static void do_write_down(struct worker *worker, const void *context)
{
	const struct task *task = context;
	struct schedule schedule __cleanup(schedule_free) =
		schedule_like(&task->search->subject.schedule);
	struct trial trial;

	schedule.first_pid = task->failure->first_pid;
	if (!schedule_begin_inputs(&schedule, task->inputs, JOURNAL_LIMIT, worker->error))
		return;
	schedule.expect = task->failure->ending;
	if (begin(&trial, task, &schedule, worker))
		write_lines(&trial, task, &schedule, worker->notes);
	trial_end(&trial);
}

/* Its notes are a JSON array of the waits of a deadlock or a hang. */
static void do_replay(struct worker *worker, const void *context)
{
	json_auto_t *waits = NULL;
	struct trial trial;

	begin(&trial, context, ((const struct task *)context)->schedule, worker);
	trial_play(&trial, NULL);
	waits = !*worker->error && worker->outcome->ending.kind ? player_waits(&trial.player) :
								  json_array();
	json_dumpfd(waits, worker->notes, 0);
	trial_end(&trial);
}

struct finding finding_of(struct search *search, const struct outcome *failure)
{
	return (struct finding){
		.search = search,
		.run = search->runs,
		.schedule = schedule_new(),
		.ending = failure->ending,
		.nr_turns = failure->decisions.count,
		.preemptions = decisions_preemptions(&failure->decisions),
		.timeouts = decisions_timeouts(&failure->decisions),
		.delay = failure->delay,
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

/* Returns false if a signal came first. */
static bool replay(struct finding *finding, const struct outcome *failure)
{
	struct task task = { finding->search, failure, .schedule = &finding->schedule };
	struct worker *worker = finding->search->spare;
	struct pool *pool = &finding->search->pool;
	bool is_done = pool_run(pool, worker, do_replay, &task, INFINITY);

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
	struct task task = { draft->search, failure, .by_counts = by_counts };
	struct search *search = draft->search;
	g_autoptr(GError) problem = NULL;
	FILE *file;

	task.file = memfd_create("ibudget-schedule", MFD_CLOEXEC);
	task.inputs = memfd_create("ibudget-inputs", MFD_CLOEXEC);
	if (task.file < 0 || task.inputs < 0)
		return fail_errno(search->pool.error, "make a file for the schedule");
	file = must(fdopen(task.file, "r"));
	if (pool_run(&search->pool, search->spare, do_write_down, &task, INFINITY)) {
		rewind(file);
		if (schedule_parse(&draft->schedule, draft->path, file, &problem) &&
		    schedule_take_inputs(&draft->schedule, fcntl(task.inputs, F_DUPFD_CLOEXEC, 0),
					 "the inputs", &problem))
			draft->turns = take_notes(search->spare);
	}
	close(task.inputs);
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
	schedule->first_pid = failure->first_pid;
	schedule->expect = failure->ending;
	schedule->clock = search->clock == BY_INSTRUCTIONS ? BY_DEFAULT : search->clock;
	for (struct script script = { &failure->decisions, .transcript = &failure->transcript };
	     script_next(&script);)
		schedule_add_turn(schedule, &script.turn);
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

/* The file may still have an earlier run, if the last that was found did not replay. */
void finding_explain(struct finding *finding, const struct outcome *failure, double seconds)
{
	if (finding->confirmations && finding->nr_turns == failure->decisions.count &&
	    finding->preemptions == decisions_preemptions(&failure->decisions))
		explanation_add(finding->turns, finding->search, failure, seconds);
}
