// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "explain.h"
#include "json.h"
#include "message.h"
#include "schedule/setup.h"
#include "schedule/unwind.h"
#include "schedule/waits.h"
#include "text.h"

/* A hit number is counted by the tool, at the cost of a turn for each. Beyond this, a count. */
#define MAX_HITS 500
#define MAX_DESCRIBED 200

struct task {
	const struct search *search;
	const struct outcome *failure;
	const char *path;
	bool by_counts;
};

struct hit_counter {
	struct observer observer; /* first, to get from it to the rest */
	struct ibudget_point point;
	uint64_t hits, last_hit;
};

static void watch_point(struct observer *observer, struct thread *thread,
			struct ibudget_request *request)
{
	struct hit_counter *counter = (struct hit_counter *)observer;

	(void)thread;
	request->nr_points = counter->point.pc && counter->hits <= MAX_HITS;
	request->points = (uintptr_t)&counter->point;
}

/* The end of a system call that wakes a thread is reported in place of an arrival behind it. */
static void count_hit(struct observer *observer, struct thread *thread)
{
	struct hit_counter *counter = (struct hit_counter *)observer;

	if (thread->event.pc == counter->point.pc &&
	    thread->event.instructions != counter->last_hit)
		counter->hits++;
	counter->last_hit = thread->event.instructions;
}

/* Runs the segment, and returns a line for it that does not depend on counts if it can. */
static struct turn run_segment(struct runner *r, const struct segment *segment)
{
	const struct thread *thread = scheduler_thread(r->scheduler, segment->thread);
	enum stop_kind kind = segment->end.kind;
	struct hit_counter counter = { .observer = { watch_point, count_hit },
				       .point = { segment->end.pc, 1 },
				       .last_hit = thread ? thread->event.instructions : 0 };
	struct turn turn = { .thread = segment->thread, .count = segment->instructions };

	if (kind == STOP_TIMEOUT)
		turn.kind = TURN_TIMEOUT;
	else if (kind == STOP_BLOCK || kind == STOP_EXIT)
		turn.kind = kind == STOP_BLOCK ? TURN_UNTIL_BLOCK : TURN_UNTIL_EXIT;
	r->observer = &counter.observer;
	runner_run(r, &turn);
	r->observer = NULL;
	if (turn.kind == TURN_COUNT && counter.hits && counter.hits <= MAX_HITS && thread &&
	    thread->event.pc == segment->end.pc && thread->state == THREAD_RUNNABLE) {
		turn.kind = TURN_UNTIL_LOCATION;
		turn.location = image_place(r->scheduler, thread);
		turn.count = counter.hits;
	}
	return turn;
}

static const char *name_of_end(const struct script *script, size_t index)
{
	static const char *const names[STOP_COUNT + 1] = {
		[STOP_BLOCK] = "blocked", [STOP_EXIT] = "exited",   [STOP_TIMEOUT] = "timed out",
		[STOP_YIELD] = "yielded", [STOP_SPIN] = "spinning",
	};

	return script_preempts_at(script, index) ? "preempted" :
	       names[script->at[index].end.kind] ?:
						   "running";
}

static void add_place(json_t *turn, struct scheduler *s, const struct thread *thread,
		      const struct race_site *site)
{
	const struct symbols *symbols = image_symbols(s, thread);
	struct place place = site ? unwind_from_header(symbols, &thread->event) :
				    unwind_to_program(symbols, &thread->event);
	char *variable = site && site->address ? wait_name_data(symbols, site->address) : NULL;
	char *text = place_describe(&place);

	json_object_set_new(turn, "place", json_text(text));
	json_object_set_new(turn, "file", json_text(place.file));
	json_object_set_new(turn, "line", place.file ? json_integer(place.line) : json_null());
	json_object_set_new(turn, "variable", json_text(variable));
	free(variable);
	free(text);
}

static json_t *describe(const struct task *task, struct scheduler *s, size_t index)
{
	const struct script *script = &task->failure->script;
	const struct segment *segment = &script->at[index];
	const struct thread *thread = s->threads[segment->thread];
	json_t *turn = json_pack("{sossso}", "thread", json_thread(segment->thread), "end",
				 name_of_end(script, index), "instructions",
				 json_count(segment->instructions));

	if (thread->state != THREAD_EXITED && segment->end.kind != STOP_TIMEOUT)
		add_place(turn, s, thread,
			  race_sites_find((struct race_sites *)&task->search->sites,
					  thread->event.pc));
	return turn;
}

static json_t *describe_waits(struct scheduler *s)
{
	json_t *waits = json_array();

	set_for_each(number, &s->blocked) {
		json_t *wait = wait_as_json(s, s->threads[number]);
		char *text = wait_describe(s, s->threads[number]);

		json_object_set_new(wait, "text", json_text(text));
		json_array_append_new(waits, wait);
		free(text);
	}
	return waits;
}

static void write_down(struct worker *worker, const void *context)
{
	const struct task *task = context;
	const struct script *script = &task->failure->script;
	struct schedule schedule = task->search->subject.schedule;
	json_t *turns = json_array();
	struct search_trial trial;
	struct scheduler *s = &trial.drive.scheduler;
	char *problem;

	trial_begin(&trial, &task->search->subject, worker->outcome);
	setup_add_machine(&schedule, s);
	trial.drive.runner.history = task->by_counts ? &schedule : NULL;
	for (size_t i = 0; i < script->count && !s->problem; i++) {
		struct turn turn = run_segment(&trial.drive.runner, &script->at[i]);

		if (!task->by_counts)
			schedule_add_turn(&schedule, &turn);
		if (!s->problem &&
		    (i < MAX_DESCRIBED || (script_preempts_at(script, i) &&
					   json_array_size(turns) < 2UL * MAX_DESCRIBED)))
			json_array_append_new(turns, describe(task, s, i));
	}
	trial.drive.runner.history = NULL;
	schedule.expect = task->failure->ending;
	problem = schedule_save(&schedule, task->path);
	if (problem)
		fail("%s", problem);
	if (!s->problem && schedule.expect.kind == ENDING_DEADLOCK)
		trial_play_out(&trial);
	json_dumpfd(json_pack("{soso}", "turns", turns, "waits",
			      s->runnable.count || s->problem ? json_array() : describe_waits(s)),
		    worker->notes, 0);
	trial_end(&trial);
}

/* As ibudget replay does it, from the file. */
static void replay(struct worker *worker, const void *context)
{
	const struct task *task = context;
	struct schedule schedule = { 0 };
	struct search_trial trial;
	char *problem = schedule_load(&schedule, task->path);

	if (problem)
		fail("%s", problem);
	trial_begin(&trial, &task->search->subject, worker->outcome);
	trial.drive.runner.source = task->path;
	for (size_t i = 0; i < schedule.nr_turns && !trial.drive.scheduler.problem; i++)
		runner_run(&trial.drive.runner, &schedule.turns[i]);
	worker->outcome->ending = (struct ending){ ENDING_EXIT, 0 };
	if (!trial.drive.scheduler.problem)
		trial_play_out(&trial);
	trial_end(&trial);
}

static unsigned int confirm(struct worker *worker, const struct task *task)
{
	const struct ending *wanted = &task->failure->ending, *got = &worker->outcome->ending;
	unsigned int count = 0;

	for (int i = 0; i < CONFIRMATIONS && worker_run(worker, replay, task); i++)
		count += got->kind == wanted->kind && got->number == wanted->number;
	return count;
}

struct finding explain(const struct search *search, const struct outcome *failure, const char *path)
{
	struct task task = { search, failure, path, false };
	struct finding finding = { 0 };
	struct worker worker;

	worker_init(&worker);
	progress("confirming");
	/* Locations outlast a change of terminal or environment, but a name can be ambiguous. */
	for (int i = 0; i < 2 && finding.confirmations < CONFIRMATIONS; i++) {
		task.by_counts = i;
		if (!worker_run(&worker, write_down, &task))
			break;
		lseek(worker.notes, 0, SEEK_SET);
		json_decref(finding.account);
		finding.account = json_loadfd(worker.notes, 0, NULL);
		finding.confirmations = confirm(&worker, &task);
	}
	return finding;
}
