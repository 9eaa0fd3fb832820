// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/random.h"
#include "race/scan.h"
#include "sched/policy.h"
#include "search/switches.h"

/* Most loops have a length that divides this, so a spin is in the same state each time. */
#define FIRST_CHECK 55440
#define NR_STATES 8
#define REPEATS_OF_A_SPIN 3
#define STACK_WORDS 32 /* on each side of the stack pointer, where a loop may keep its counter */
/* A thread that runs this long is let go of like a spin, since a spin may count its laps. */
#define LONGEST_STRETCH 20000000
#define SHORTEST_STRETCH 200000
#define FIRST_SKIP 10000
#define HITS_AFTER_A_SKIP 4

/* One stretch of a thread's running, with no other in between. */
struct stretch {
	uint64_t start;
	uint64_t time_skipped; /* virtual time's, at its start */
	uint64_t next_check; /* 0 when the stretch is over */
	uint64_t states[NR_STATES];
	unsigned int nr_states;
	unsigned int repeats;
};

struct thread_switches {
	struct stretch stretch;
	uint64_t ordinals[SWITCH_COUNT];
	uint64_t state_at_yield;
	uint32_t hits[MAX_WATCHED];
	/* Sites that it has stopped at often are passed for ever longer. */
	uint64_t skip_until;
	uint64_t skip;
	struct arrivals *from;
	uint64_t last_step; /* its pc */
};

static const struct model *model_of(const struct switches *switches)
{
	return &switches->runner->scheduler->model;
}

static struct thread_switches *own_of(struct switches *switches, const struct thread *thread)
{
	switches->threads = switches->threads ?: array_new(struct thread_switches);
	return array_at(switches->threads, struct thread_switches, thread->event.thread);
}

void switches_free(struct switches *switches)
{
	scope_free(&switches->scope);
	if (!switches->threads)
		return;
	array_for_each(struct thread_switches, own, switches->threads)
		g_clear_pointer(&own->from, arrivals_end);
	g_array_unref(switches->threads);
}

bool switches_is_past(struct switches *switches, const struct thread *thread,
		      struct switch_point point)
{
	const struct thread_switches *own = own_of(switches, thread);
	int site = watch_index(switches->watch, point.pc);

	if (point.kind == SWITCH_COUNT || point.kind == SWITCH_NONE)
		return thread->count >= point.ordinal;
	if (point.kind == SWITCH_SITE)
		return site < 0 || own->hits[site] >= point.ordinal;
	return own->ordinals[point.kind] >= point.ordinal;
}

uint64_t switches_most_steps(const struct switches *switches)
{
	uint64_t most = 0;

	if (!switches->threads)
		return 0;
	array_for_each(const struct thread_switches, own, switches->threads)
		most = MAX(most, own->ordinals[SWITCH_STEP]);
	return most;
}

static bool is_past_from(const struct switches *switches)
{
	return switches->has_started || !switches->from;
}

struct offers switches_offer(struct switches *switches, const struct thread *thread, uint64_t delay)
{
	if (!is_past_from(switches) || !scope_has(&switches->scope, thread))
		return (struct offers){ 0 };
	return interrupts_offer(&switches->interrupts, thread, delay);
}

static void begin_to_matter(struct switches *switches, const struct tree *tree)
{
	switches->has_started = true;
	switches->start = tree->count;
	for (unsigned int number = 1; number < MIN(tree->nr_threads + 1, MAX_MEASURED); number++)
		switches->first[number] = tree_thread(tree, number)->count;
}

static bool is_multithreaded(const struct switches *switches)
{
	return switches->has_started &&
	       (model_of(switches)->tree->nr_alive > 1 || switches->follows_the_last);
}

/* Could anything happen at a stop but that the thread goes on? */
static bool has_choice(const struct switches *switches)
{
	return is_multithreaded(switches) ||
	       (switches->watch->is_for_signals && switches->interrupts.is_open &&
		is_past_from(switches));
}

static void add_sites(struct switches *switches, const struct thread *thread, bool may_step)
{
	const struct watch *watch = switches->watch;
	const struct thread_switches *own = own_of(switches, thread);
	bool is_skipping = thread->count < own->skip_until;
	unsigned int room = MAX(less(FULL_SPEED_POINTS, switches->points.count), 1);
	bool is_narrow = scope_is_narrow(&switches->scope);
	unsigned int count = watch->count;

	/* The scope's points must not make a run be stepped that would not be otherwise. */
	if (!may_step || (is_narrow && count <= FULL_SPEED_POINTS))
		count = MIN(count, room);
	switches->has_dropped_sites |= count < watch->count;
	for (unsigned int i = 0; i < count; i++) {
		if (!is_skipping || own->hits[i] < watch->max_hits)
			points_add(&switches->points, watch->pcs[i]);
		else
			switches->has_dropped_sites = true;
	}
}

static void prepare(void *context, const struct thread *thread, struct ibudget_request *request)
{
	struct switches *switches = context;
	const struct watch *watch = switches->watch;
	const struct thread_switches *own = own_of(switches, thread);
	/* A run that has outgrown its measure must not be stepped for ever. */
	const struct tree *tree = model_of(switches)->tree;
	uint64_t steps_left = less(switches->plain ? 4UL * SHORT_RUN : SHORT_RUN + 1,
				   tree->count - switches->start);
	bool may_step = steps_left;

	interrupts_prepare(&switches->interrupts, thread, request);
	if (own->from && !switches->has_started)
		arrivals_prepare(own->from, request);
	if (!is_past_from(switches))
		return;
	switches->points.count = 0;
	scope_add_points(&switches->scope, thread, &switches->points);
	if (has_choice(switches) && scope_has(&switches->scope, thread))
		add_sites(switches, thread, may_step);
	points_give(&switches->points, request);
	if (switches->onlooker)
		switches->onlooker->prepare(switches->onlooker->context, thread, request);
	if (!switches->has_started)
		return;
	if (tree->rule.clock == BY_NOTHING && watch->is_stepped && may_step &&
	    is_multithreaded(switches)) {
		request->engine = IBUDGET_ENGINE_STEP;
		measure_limit(tree->rule, &thread->event, steps_left, request);
	}
	if (switches->scan && (is_multithreaded(switches) || thread->event.thread != 1 ||
			       race_scan_follows_survivor(switches->scan)))
		race_scan_prepare(switches->scan, thread, request);
}

static void await_start(struct switches *switches, const struct thread *thread)
{
	struct arrivals *from = own_of(switches, thread)->from;
	const struct tree *tree = model_of(switches)->tree;

	if (from)
		arrivals_update(from);
	if (from && from->run_to.is_hopeless)
		run_to_fail(&from->run_to, thread->memory.error);
	if (from ? from->has_arrived : tree->nr_threads > 1)
		begin_to_matter(switches, tree);
}

static void update(void *context, const struct thread *thread)
{
	struct switches *switches = context;
	struct position *position = &switches->runner->position;

	if (switches->has_started && switches->scan)
		race_scan_update(switches->scan, thread);
	if (switches->onlooker && is_past_from(switches))
		switches->onlooker->update(switches->onlooker->context, thread);
	if (!switches->has_started)
		await_start(switches, thread);
	if (is_past_from(switches))
		scope_update(&switches->scope, thread);
	/* The first place at which a signal can come ends the turn. */
	if (interrupts_update(&switches->interrupts, thread))
		position->turn.count = thread->count - position->first.count;
}

static uint64_t state_of(const struct thread *thread)
{
	uint64_t stack[2 * STACK_WORDS] = { 0 }, state = thread->event.pc;

	memory_read(&thread->memory, thread->event.sp - sizeof(stack) / 2, stack, sizeof(stack));
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		state = random_mix(state + stack[i]);
	for (size_t i = 0; i < arch_nr_general_registers; i++)
		state = random_mix(state + thread->event.regs[arch_general_registers[i]]);
	return state;
}

/* Is the thread in a state that it has been in already, in this stretch? */
static bool has_come_round(struct stretch *stretch, const struct thread *thread)
{
	uint64_t state = state_of(thread);
	bool is_known = false;

	for (size_t i = 0; i < NR_STATES; i++)
		is_known |= stretch->states[i] == state;
	stretch->states[stretch->nr_states++ % NR_STATES] = state;
	return is_known;
}

static uint64_t longest_stretch(const struct measure *plain)
{
	return plain ? MIN(2 * plain->instructions + SHORTEST_STRETCH, 2UL * LONGEST_STRETCH) :
		       LONGEST_STRETCH;
}

static struct switch_point counted(struct thread_switches *own, const struct thread *thread,
				   enum switch_kind kind)
{
	if (kind == SWITCH_SPIN)
		own->stretch.next_check = 0;
	return (struct switch_point){ kind, thread->event.pc, ++own->ordinals[kind] };
}

static bool seems_to_spin(struct switches *switches, const struct thread *thread)
{
	struct stretch *stretch = &own_of(switches, thread)->stretch;

	stretch->repeats = has_come_round(stretch, thread) ? stretch->repeats + 1 : 0;
	switches->came_round = stretch->repeats >= REPEATS_OF_A_SPIN;
	if (switches->came_round)
		stretch->repeats = 0;
	return switches->came_round;
}

/* Each lap of a loop has a step backwards. */
static struct switch_point at_step(struct switches *switches, const struct thread *thread)
{
	struct thread_switches *own = own_of(switches, thread);
	bool spins = thread->event.pc <= own->last_step && seems_to_spin(switches, thread);

	own->last_step = thread->event.pc;
	return counted(own, thread, spins ? SWITCH_SPIN : SWITCH_STEP);
}

static struct switch_point at_site(struct switches *switches, const struct thread *thread, int site)
{
	struct thread_switches *own = own_of(switches, thread);
	unsigned int hits = ++own->hits[site], most = switches->watch->max_hits;

	if (hits >= most && (hits - most) % HITS_AFTER_A_SKIP == 0) {
		own->skip = own->skip ? own->skip + own->skip / 2 : FIRST_SKIP;
		own->skip_until = thread->count + own->skip;
	}
	if (is_multithreaded(switches) && seems_to_spin(switches, thread))
		return counted(own, thread, SWITCH_SPIN);
	return (struct switch_point){ SWITCH_SITE, thread->event.pc, hits };
}

/* Its @length instructions take a nanosecond each, and its readings have taken longer. */
static bool polls_a_clock(const struct switches *switches, const struct stretch *stretch,
			  uint64_t length)
{
	return model_of(switches)->vtime.skipped - stretch->time_skipped > 2 * length;
}

static struct switch_point check_for_spin(struct switches *switches, const struct thread *thread)
{
	struct thread_switches *own = own_of(switches, thread);
	struct stretch *stretch = &own->stretch;
	uint64_t count = thread->count, length = count - stretch->start;

	if (!stretch->next_check || count < stretch->next_check)
		return (struct switch_point){ SWITCH_NONE, thread->event.pc, count };
	switches->came_round = has_come_round(stretch, thread);
	if (switches->came_round || length >= longest_stretch(switches->plain) ||
	    polls_a_clock(switches, stretch, length))
		return counted(own, thread, SWITCH_SPIN);
	stretch->next_check += roundup(length, FIRST_CHECK);
	return (struct switch_point){ SWITCH_NONE, thread->event.pc, count };
}

static struct switch_point at_yield(struct switches *switches, const struct thread *thread)
{
	struct thread_switches *own = own_of(switches, thread);
	uint64_t state = model_of(switches)->waits.timed.count ? state_of(thread) : 0;

	switches->came_round = state == own->state_at_yield;
	own->state_at_yield = state;
	return counted(own, thread, SWITCH_YIELD);
}

static bool is_in_a_function(struct switches *switches, const struct thread *thread)
{
	return scope_is_narrow(&switches->scope) && scope_has(&switches->scope, thread);
}

static bool takes_a_step(struct switches *switches, const struct thread *thread)
{
	return scope_needs_step(&switches->scope, thread) ||
	       (is_in_a_function(switches, thread) && has_choice(switches) &&
		!switches->forgoes_steps &&
		own_of(switches, thread)->ordinals[SWITCH_STEP] < switches->watch->max_steps);
}

static struct switch_point classify(struct switches *switches, const struct thread *thread,
				    uint64_t limit, bool has_moved)
{
	const struct ibudget_event *event = &thread->event;
	struct thread_switches *own = own_of(switches, thread);
	int site = watch_index(switches->watch, event->pc);

	if (thread->state != THREAD_RUNNABLE) {
		own->stretch.next_check = 0;
		return (struct switch_point){ .kind = thread->state == THREAD_BLOCKED ?
							      SWITCH_BLOCK :
							      SWITCH_EXIT };
	}
	if (switches->runner->open.yield_stamp)
		return at_yield(switches, thread);
	if (switches->runner->open.sighting) {
		switches->came_round = switches->runner->open.sighting == SEEN_STILL_SPIN;
		return counted(own, thread, SWITCH_SPIN);
	}
	if (!has_choice(switches))
		return check_for_spin(switches, thread);
	if (event->type == IBUDGET_EVENT_POINT && site >= 0 && scope_has(&switches->scope, thread))
		return at_site(switches, thread, site);
	if (model_of(switches)->tree->wake_ups != switches->runner->open.first_wake_ups)
		return counted(own, thread, SWITCH_WAKE);
	if (thread_is_offered(thread, EFFECT_EXIT_GROUP))
		return counted(own, thread, SWITCH_EXIT_GROUP);
	if (has_moved && (takes_a_step(switches, thread) || (event->type == IBUDGET_EVENT_POINT &&
							     is_in_a_function(switches, thread))))
		return at_step(switches, thread);
	if (thread->count >= limit)
		return (struct switch_point){ SWITCH_COUNT, event->pc, limit };
	return check_for_spin(switches, thread);
}

struct switch_point switches_run(struct switches *switches, const struct thread *thread,
				 uint64_t limit, uint64_t most)
{
	struct observer observer = { prepare, update, switches };
	const struct model *model = model_of(switches);
	struct thread_switches *own = own_of(switches, thread);
	uint64_t count = thread->count, moves = thread->moves;
	struct turn turn = {
		.kind = TURN_AT_MOST,
		.thread = thread->event.thread,
		.count = most,
		.early_ends = END_AFTER_WAKE | END_AFTER_YIELD | END_WHEN_DUE |
			      END_BEFORE_EXIT_GROUP | END_AT_POINT,
	};

	if (model->tree->nr_alive == 1)
		own->stretch.next_check = 0;
	else if (model->current != turn.thread || !own->stretch.next_check)
		own->stretch = (struct stretch){ count, model->vtime.skipped,
						 .next_check = count + FIRST_CHECK };
	else if (own->stretch.next_check <= count)
		own->stretch.next_check += FIRST_CHECK;
	if (own->stretch.next_check > count)
		turn.count = MIN(turn.count, own->stretch.next_check - count);
	if (limit > count)
		turn.count = MIN(turn.count, limit - count);
	if (own->skip_until > count)
		turn.count = MIN(turn.count, own->skip_until - count);
	if (turn.count == limit - count && model->tree->rule.clock == BY_BRANCHES)
		turn.steps = limit % POLICY_STEPS;
	if (is_past_from(switches))
		scope_update(&switches->scope, thread);
	if (takes_a_step(switches, thread)) {
		turn.count = measure_is_of_instructions(model->tree->rule);
		turn.steps = !turn.count;
	}
	if (switches->from && !switches->has_started && !own->from)
		own->from = arrivals_begin(switches->runner->divergence.symbols, thread,
					   switches->from, 1);
	/* A trail that begins here must know of them. */
	if (own->from)
		own->from->has_new_points = true;
	switches->runner->observer = &observer;
	runner_run(switches->runner, &turn);
	switches->runner->observer = NULL;
	return classify(switches, thread, limit, thread->moves != moves);
}
