// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>

#include "brute.h"

#define MAX_CALLS 4
#define MAX_EVENTS 128

struct strand {
	enum {
		ABSENT,
		READY,
		WAITING,
		GONE
	} state;
	unsigned int pc, returns[MAX_CALLS], depth;
	unsigned int inside_from; /* the depth of the function's outermost call, or 0 */
	int value, laps;
	unsigned int cell, ticket; /* of its wait */
	bool has_yielded; /* since a thread last blocked, exited or woke another */
};

struct event {
	unsigned int thread;
	char kind;
	int value;
};

/* It is copied at each choice. */
struct world {
	struct strand strands[MAX_THREADS + 1];
	int cells[NR_VARIABLES + MAX_THREADS + 1];
	unsigned int nr_strands, tickets, current;
	int preemptions;
	enum {
		RUNNING,
		PASSED,
		FAILED
	} end;
	struct event events[MAX_EVENTS];
	unsigned int nr_events, turn;
};

struct question {
	const struct program *program;
	unsigned int function;
	int bound;
	struct enumeration answer;
};

static void add_event(struct world *world, char kind, int value)
{
	g_assert(world->nr_events < MAX_EVENTS);
	world->events[world->nr_events++] = (struct event){ world->current, kind, value };
}

static void forget_yields(struct world *world)
{
	for (unsigned int i = 1; i <= world->nr_strands; i++)
		world->strands[i].has_yielded = false;
}

static int wake(struct world *world, unsigned int cell, int64_t most)
{
	int count = 0;

	for (unsigned int ticket = 1; ticket <= world->tickets; ticket++) {
		for (struct strand *other = world->strands + 1;
		     count < most && other <= world->strands + world->nr_strands; other++) {
			if (other->state == WAITING && other->cell == cell &&
			    other->ticket == ticket) {
				other->state = READY;
				count++;
				forget_yields(world);
			}
		}
	}
	return count;
}

static void call_kernel(struct world *world, struct strand *own, const struct instruction *at)
{
	int given = own->value;

	own->value = 0;
	if (at->op == OP_SPAWN) {
		world->strands[++world->nr_strands] = (struct strand){ READY, .pc = at->target };
		forget_yields(world);
	} else if (at->op == OP_EXIT) {
		own->state = GONE;
		world->cells[NR_VARIABLES + world->current] = 1;
		wake(world, NR_VARIABLES + world->current, MAX_THREADS);
	} else if (at->op == OP_QUIT) {
		world->end = at->number ? FAILED : PASSED;
	} else if (at->op == OP_WAKE) {
		own->value = wake(world, at->cell, at->number);
	} else if (at->op == OP_YIELD) {
		own->has_yielded = true;
	} else if (world->cells[at->cell] != given) {
		own->value = -EAGAIN;
	} else {
		g_assert(at->op == OP_WAIT && !at->number);
		own->state = WAITING;
		own->cell = at->cell;
		own->ticket = ++world->tickets;
	}
	if (own->state != READY)
		forget_yields(world);
}

static void execute(const struct question *question, struct world *world)
{
	struct strand *own = &world->strands[world->current];
	const struct instruction *at = &question->program->at[own->pc++];
	int *cell = &world->cells[at->cell], old = *cell;

	world->events[world->turn].value++;
	if (at->op == OP_STORE || at->op == OP_SWAP)
		*cell = own->value;
	if (at->op == OP_LOAD || at->op == OP_SWAP)
		own->value = old;
	if (at->op == OP_SET || at->op == OP_ADD)
		own->value = (int)at->number + (at->op == OP_ADD ? own->value : 0);
	if (at->op == OP_REPEAT)
		own->laps = (int)at->number;
	if (at->op == OP_CALL)
		own->returns[own->depth++] = own->pc;
	if (at->op == OP_CALL && at->target == question->function && !own->inside_from)
		own->inside_from = own->depth;
	if (at->op == OP_JUMP || at->op == OP_CALL ||
	    (at->op == OP_IF && own->value == at->number) || (at->op == OP_AGAIN && --own->laps))
		own->pc = at->target;
	if (at->op == OP_RETURN) {
		own->inside_from = own->inside_from == own->depth ? 0 : own->inside_from;
		own->pc = own->returns[--own->depth];
	}
	if (at->op == OP_NOTE)
		add_event(world, '=', own->value);
	if (at->op == OP_CRASH || (at->op == OP_ASSERT && own->value != at->number))
		world->end = FAILED;
	if (at->op >= OP_SPAWN)
		call_kernel(world, own, at);
}

static void finish(struct question *question, const struct world *world)
{
	struct enumeration *answer = &question->answer;
	GString *text;

	if (world->end != PASSED) {
		if (answer->fewest < 0 || world->preemptions < answer->fewest)
			answer->fewest = world->preemptions;
		return;
	}
	text = g_string_new(NULL);
	for (const struct event *event = world->events; event < world->events + world->nr_events;
	     event++)
		g_string_append_printf(text, "%sT%u%c%d", text->len ? " " : "", event->thread,
				       event->kind, event->value);
	g_hash_table_add(answer->traces, g_string_free(text, false));
}

/* Threads that have yielded come after the others. If all have, it is the turn of the next in order. */
static int price_when_free(const struct world *world, unsigned int thread)
{
	unsigned int next = 0;

	if (!world->strands[thread].has_yielded)
		return 0;
	for (unsigned int i = 0; i < world->nr_strands; i++) {
		unsigned int other = (world->current + i) % world->nr_strands + 1;

		if (world->strands[other].state == READY && !world->strands[other].has_yielded)
			return 1;
		if (world->strands[other].state == READY && !next)
			next = other;
	}
	return thread != next;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level is an instruction of a short program */
static void go_on(struct question *question, struct world world, unsigned int thread)
{
	const struct strand *own = &world.strands[thread];
	bool is_free, can_run = false;

	if (thread != world.current) {
		world.current = thread;
		world.turn = world.nr_events;
		add_event(&world, ':', 0);
	}
	is_free = question->program->at[own->pc].op == OP_YIELD;
	execute(question, &world);
	is_free |= own->state != READY;
	for (unsigned int next = 1; world.end == RUNNING && next <= world.nr_strands; next++) {
		int price = is_free ? price_when_free(&world, next) : next != thread;

		if (world.strands[next].state != READY)
			continue;
		can_run = true;
		if (world.preemptions + price > question->bound ||
		    (!is_free && price && question->function != ANYWHERE && !own->inside_from))
			continue;
		world.preemptions += price;
		go_on(question, world, next);
		world.preemptions -= price;
	}
	if (!can_run)
		finish(question, &world);
}

struct enumeration brute_force(const struct program *program, unsigned int function, int bound)
{
	struct question question = {
		program,
		function,
		bound,
		{ g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), -1 },
	};

	go_on(&question, (struct world){ .strands[1].state = READY, .nr_strands = 1 }, 1);
	return question.answer;
}
