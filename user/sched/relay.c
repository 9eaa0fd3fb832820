// SPDX-License-Identifier: GPL-2.0
#include "sched/relay.h"
#include "seek/seekers.h"
#include "symbols/names.h"

#define FIRST_REACH 4
/* A program that is held at many calls gains nothing, so it is asked ever more seldom. */
#define MOST_FAILURES 6

void relay_free(struct relay *relay)
{
	g_clear_pointer(&relay->legs, g_array_unref);
}

static bool is_a_leg(const struct turn *turn)
{
	return turn->kind <= TURN_CALLS && turn->count && !turn->landmark.finish;
}

/* The thread may have other legs in front of this one, so its limits are to count from its start. */
static void make_relative(struct ibudget_request *request, const struct ibudget_event *event)
{
	request->flags &= ~IBUDGET_F_TOTAL;
	if (request->count != IBUDGET_UNLIMITED)
		request->count -= event->instructions;
	if (request->calls != IBUDGET_UNLIMITED)
		request->calls -= event->calls;
	if ((request->flags & IBUDGET_F_BRANCHES) && request->branches.count != IBUDGET_UNLIMITED)
		request->branches.count -= event->branches;
}

static bool add_leg(struct relay *relay, struct runner *r, const struct turn *turn,
		    struct bitset *idle)
{
	struct scheduler *s = r->scheduler;
	const struct thread *thread = tree_thread(&s->target->tree, turn->thread);
	struct ibudget_leg leg = { .request = runner_request(r) };
	struct position position;

	if (!thread || !is_a_leg(turn) ||
	    (!bitset_has(idle, turn->thread) && !model_is_idle_for(&s->model, thread)))
		return false;
	bitset_put(idle, turn->thread, true);
	position = position_at_start(turn, thread, &s->clock, s->target);
	if (turn->landmark.place)
		leg.pc = names_address(position.symbols, thread, turn->landmark.place);
	if ((turn->landmark.place && !leg.pc) ||
	    (turn->kind == TURN_COUNT && (position.is_rough || turn->landmark.error)))
		return false;
	seeker_of(&position)->prepare(&position, &leg.request);
	make_relative(&leg.request, &thread->event);
	model_fit_request(&s->model, thread, &leg.request);
	leg.request.thread = turn->thread;
	leg.guard = pins_guard(&s->model.pins, thread);
	g_array_append_val(relay->legs, leg);
	return true;
}

static void learn(struct relay *relay, size_t line)
{
	size_t done = line - relay->first_line;

	if (!relay->legs->len)
		return;
	relay->reach = CLAMP(2 * done, FIRST_REACH, IBUDGET_MAX_LEGS);
	relay->failures = done > 1 ? 0 : MIN(relay->failures + 1, MOST_FAILURES);
	relay->next_try = line + (1U << relay->failures) - 1;
	g_array_set_size(relay->legs, 0);
}

void relay_offer(struct relay *relay, struct runner *r, const struct schedule *plan, size_t line)
{
	struct bitset idle __cleanup(bitset_free) = { 0 };
	const struct turn *turn;

	if (r->scheduler->legs || r->history || r->observer ||
	    r->pause.count != IBUDGET_UNLIMITED || r->scheduler->model.mode != MODEL_LAUNCHED)
		return;
	relay->legs = relay->legs ?: array_new(struct ibudget_leg);
	learn(relay, line);
	relay->first_line = line;
	while (line >= relay->next_try && relay->legs->len < MAX(relay->reach, FIRST_REACH) &&
	       (turn = schedule_turn(plan, line + relay->legs->len)) &&
	       add_leg(relay, r, turn, &idle))
		;
	if (relay->legs->len > 1)
		scheduler_relay(r->scheduler, (struct ibudget_leg *)relay->legs->data,
				relay->legs->len);
	else
		g_array_set_size(relay->legs, 0);
}
