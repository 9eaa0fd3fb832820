// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/json.h"
#include "sched/header.h"
#include "search/account.h"
#include "symbols/names.h"
#include "symbols/unwind.h"

/* A hit number is counted by the tool, at the cost of a turn for each. Beyond this, a count. */
#define MAX_HITS 500
#define MAX_DESCRIBED 200

struct hit_counter {
	struct ibudget_point point;
	uint64_t hits, last_hit;
};

static void watch_point(void *context, const struct thread *thread __always_unused,
			struct ibudget_request *request)
{
	struct hit_counter *counter = context;

	request->nr_points = counter->point.pc && counter->hits <= MAX_HITS;
	request->points = (uintptr_t)&counter->point;
}

/* The end of a system call that wakes a thread is reported in place of an arrival behind it. */
static void count_hit(void *context, const struct thread *thread)
{
	struct hit_counter *counter = context;

	if (thread->event.pc == counter->point.pc &&
	    thread->event.instructions != counter->last_hit)
		counter->hits++;
	counter->last_hit = thread->event.instructions;
}

/* Runs the slice. Any @schedule gets a line for it, which does not depend on counts if it can. */
static void run_slice(struct player *player, const struct slice *slice, struct schedule *schedule)
{
	const struct thread *thread = tree_thread(&player->target.tree, slice->thread);
	struct hit_counter counter = { .point = { slice->end.pc, 1 },
				       .last_hit = thread ? thread->event.instructions : 0 };
	struct observer observer = { watch_point, count_hit, &counter };
	struct turn turn = slice_as_turn(slice);
	g_autofree char *location = NULL;

	player->runner.observer = &observer;
	runner_run(&player->runner, &turn);
	player->runner.observer = NULL;
	if (!schedule)
		return;
	if (turn.kind == TURN_COUNT && counter.hits && counter.hits <= MAX_HITS && thread &&
	    thread->event.pc == slice->end.pc && thread->state == THREAD_RUNNABLE) {
		location = names_sole_place(&player->target.symbols, thread);
		turn = (struct turn){ .kind = TURN_UNTIL_LOCATION,
				      .thread = turn.thread,
				      .count = counter.hits,
				      .location = location };
	}
	schedule_add_turn(schedule, &turn);
}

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

static json_t *describe(const struct account_task *task, struct target *target, size_t index)
{
	const struct decisions *decisions = &task->failure->decisions;
	const struct slice *slice = &decisions->at[index];
	const struct thread *thread = tree_thread(&target->tree, slice->thread);
	json_t *turn = JSON_FIELDS({ "thread", json_thread(slice->thread) },
				   { "end", json_text(name_of_end(decisions, index)) },
				   { "instructions", json_count(slice->instructions) });

	if (thread->state != THREAD_EXITED && slice->end.kind != SWITCH_TIMEOUT)
		json_object_update_new(
			turn, describe_place(symbol_cache_fresh(&target->symbols, thread), thread,
					     race_sites_find(task->sites, thread->event.pc)));
	return turn;
}

/* Lines wait for the outside world for as long as it takes, unless they are given a bound. */
static bool begin(struct trial *trial, const struct account_task *task, struct worker *worker)
{
	bool has_begun = trial_begin(trial, task->subject, task->schedule, worker);

	trial->player.vigil.most_idle =
		2 * task->failure->measure.idle + HANG_IDLE + task->subject->patience.idle;
	return has_begun;
}

static void write_down(struct player *player, const struct account_task *task, int notes)
{
	const struct decisions *decisions = &task->failure->decisions;
	struct schedule schedule __cleanup(schedule_free) = schedule_like(&task->subject->schedule);
	GError **error = player->target.error;
	json_auto_t *turns = json_array();
	FILE *file = must(fdopen(task->file, "w"));

	header_add_machine(&schedule, &player->target);
	player->runner.history = task->by_counts ? &schedule : NULL;
	for (size_t i = 0; i < decisions->count && !*error && !player->scheduler.is_abandoned;
	     i++) {
		run_slice(player, &decisions->at[i], task->by_counts ? NULL : &schedule);
		if (!*error &&
		    (i < MAX_DESCRIBED || (decisions_preempts_at(decisions, i) &&
					   json_array_size(turns) < 2UL * MAX_DESCRIBED)))
			json_array_append_new(turns, describe(task, &player->target, i));
	}
	player->runner.history = NULL;
	schedule.expect = task->failure->ending;
	schedule_print(&schedule, file);
	if (fclose(file) || json_dumpfd(turns, notes, 0))
		fail_errno(error, "write the schedule down");
}

void account_write_down(struct worker *worker, const void *context)
{
	struct trial trial;

	if (begin(&trial, context, worker))
		write_down(&trial.player, context, worker->notes);
	trial_end(&trial);
}

void account_replay(struct worker *worker, const void *context)
{
	json_auto_t *waits = NULL;
	struct trial trial;

	begin(&trial, context, worker);
	trial_play(&trial, NULL);
	waits = !*worker->error && worker->outcome->ending.kind ? player_waits(&trial.player) :
								  json_array();
	json_dumpfd(waits, worker->notes, 0);
	trial_end(&trial);
}
