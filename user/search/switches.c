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

static void prepare(void *context, const struct thread *thread, struct ibudget_request *request)
{
	struct switches *switches = context;
	const struct watch *watch = switches->watch;
	const struct thread_switches *own = own_of(switches, thread);
	bool is_skipping = thread->count < own->skip_until;
	/* A run that has outgrown its measure must not be stepped for ever. */
	const struct tree *tree = model_of(switches)->tree;
	uint64_t steps_left = less(switches->plain ? 4UL * SHORT_RUN : SHORT_RUN + 1,
				   tree->count - switches->start);
	bool may_step = steps_left;
	unsigned int count = may_step ? watch->count : MIN(watch->count, FULL_SPEED_POINTS);

	if (own->from && !switches->has_started)
		arrivals_prepare(own->from, request);
	if (!switches->has_started)
		return;
	for (unsigned int i = 0; is_multithreaded(switches) && i < count; i++) {
		if (!is_skipping || own->hits[i] < watch->max_hits)
			switches->points[request->nr_points++] =
				(struct ibudget_point){ watch->pcs[i], 1 };
	}
	request->points = (uintptr_t)switches->points;
	if (tree->rule.clock == BY_NOTHING && watch->is_stepped && may_step &&
	    is_multithreaded(switches)) {
		request->engine = IBUDGET_ENGINE_STEP;
		measure_limit(tree->rule, &thread->event, steps_left, request);
	}
	/* The first thread, left alone, is taken to have joined the others. No other one is. */
	if (switches->scan && (is_multithreaded(switches) || thread->event.thread != 1))
		race_scan_prepare(switches->scan, thread, request);
}

static void update(void *context, const struct thread *thread)
{
	struct switches *switches = context;
	struct arrivals *from = own_of(switches, thread)->from;
	const struct tree *tree = model_of(switches)->tree;

	if (switches->has_started && switches->scan)
		race_scan_update(switches->scan, thread);
	if (switches->has_started)
		return;
	if (from)
		arrivals_update(from);
	if (from && from->run_to.is_hopeless)
		run_to_fail(&from->run_to, thread->memory.error);
	if (from ? from->has_arrived : tree->nr_threads > 1)
		begin_to_matter(switches, tree);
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

static struct switch_point at_site(struct switches *switches, const struct thread *thread, int site)
{
	struct thread_switches *own = own_of(switches, thread);
	unsigned int hits = ++own->hits[site], most = switches->watch->max_hits;

	if (hits >= most && (hits - most) % HITS_AFTER_A_SKIP == 0) {
		own->skip = own->skip ? own->skip + own->skip / 2 : FIRST_SKIP;
		own->skip_until = thread->count + own->skip;
	}
	own->stretch.repeats = has_come_round(&own->stretch, thread) ? own->stretch.repeats + 1 : 0;
	switches->came_round = own->stretch.repeats >= REPEATS_OF_A_SPIN;
	if (switches->came_round)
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

static struct switch_point classify(struct switches *switches, const struct thread *thread,
				    uint64_t limit)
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
	if (!is_multithreaded(switches))
		return check_for_spin(switches, thread);
	if (event->type == IBUDGET_EVENT_POINT && site >= 0)
		return at_site(switches, thread, site);
	if (model_of(switches)->tree->wake_ups != switches->runner->open.first_wake_ups)
		return counted(own, thread, SWITCH_WAKE);
	if (thread_is_offered(thread, EFFECT_EXIT_GROUP))
		return counted(own, thread, SWITCH_EXIT_GROUP);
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
	uint64_t count = thread->count;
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
	if (switches->from && !switches->has_started && !own->from)
		own->from = arrivals_begin(switches->runner->divergence.symbols, thread,
					   switches->from, 1);
	/* A trail that begins here must know of them. */
	if (own->from)
		own->from->has_new_points = true;
	switches->runner->observer = &observer;
	runner_run(switches->runner, &turn);
	switches->runner->observer = NULL;
	return classify(switches, thread, limit);
}
