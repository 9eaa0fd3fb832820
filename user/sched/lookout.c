// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/monotonic.h"
#include "seek/landmark.h"
#include "seek/laps.h"
#include "sched/lookout.h"
#include "seek/sample.h"

#define FIRST_SLICE_MS 1
#define LONGEST_SLICE_MS 32
#define FIRST_STEPS 64
/* So many looks in a row are followed by a longer one, for a longer lap. */
#define LOOKS_OF_A_LEVEL 8
#define MOST_STEPS 4096
#define STEPS_PER_LAP 6
#define HAUNT_HITS 32
#define MOST_MISSES 8
/* What is taken for a spin may be work. After so many turns in it, a thread gets a slice again. */
#define ROUNDS_OF_A_DOUBT 1024
#define WAKE_MS 200
/* How long a loop that is not known to spin may keep each of these waiting. */
#define PATIENCE_OF_A_SIGNAL NS_PER_SECOND
#define PATIENCE_OF_A_WAITER (5 * NS_PER_SECOND)
#define PATIENCE_WITH_WORK (20 * NS_PER_SECOND)
#define PATIENCE_OF_A_SEARCH NS_PER_SECOND
/* A long loop may be work that has an end, so a thread gives way there only so often. */
#define MOST_RESTS 1000

struct watched_thread {
	unsigned int lap; /* the length of that of the spin that it was left in, or 0 */
	unsigned int rounds; /* turns in a row that have ended there */
	unsigned int rests; /* in the loop that an earlier try has found */
	unsigned int futile_looks; /* since its last spin */
};

/* One advance. */
struct outing {
	struct lookout *lookout;
	struct scheduler *scheduler;
	const struct thread *thread;
	struct ibudget_request request; /* to go on with */
	struct terms terms;
	bool has_begun;
	unsigned int slices, looks;
	uint64_t busy, busy_waiting, busy_with_signal;
};

void lookout_free(struct lookout *lookout)
{
	trail_free(&lookout->trail);
	g_clear_pointer(&lookout->threads, g_array_unref);
}

static struct watched_thread *own_of(struct lookout *lookout, const struct thread *thread)
{
	lookout->threads = lookout->threads ?: array_new(struct watched_thread);
	return array_at(lookout->threads, struct watched_thread, thread->event.thread);
}

static bool has_signal(const struct outing *o)
{
	return mail_has_news_from_outside(&o->scheduler->model.mail);
}

static int slice_of(const struct outing *o)
{
	unsigned int level = MAX(o->slices, own_of(o->lookout, o->thread)->futile_looks / 2);

	return MIN(FIRST_SLICE_MS << MIN(level, CHAR_BIT), LONGEST_SLICE_MS);
}

/* With no counter, the time that a slice has taken is all that says how far a thread has come. */
static void note_slice(struct outing *o)
{
	uint64_t time = slice_of(o) * NS_PER_MS;
	struct scheduler *s = o->scheduler;

	o->slices++;
	o->busy += time;
	o->busy_waiting += time;
	o->busy_with_signal += has_signal(o) ? time : 0;
	if (s->clock.kind != BY_NOTHING)
		return;
	o->lookout->busy += time;
	if (s->clock.is_loose)
		tree_charge(&s->target->tree, o->thread, time);
}

/* A thread that makes calls, or branches that are counted, is on its way to a limit. */
static void wait_in_slices(struct outing *o, const struct ibudget_request *request)
{
	struct scheduler *s = o->scheduler;
	struct ibudget_event before = o->thread->event;
	/* A call that has been decided must be made, or it would be decided again. */
	bool has_call = request->call != IBUDGET_CALL_ASK;

	while (!scheduler_wait(s, slice_of(o))) {
		struct ibudget_event now = target_status(s->target, o->thread);
		bool has_got_on = now.calls != before.calls || now.branches != before.branches;

		note_slice(o);
		has_call &= !has_got_on && o->busy < PATIENCE_OF_A_WAITER;
		before = now;
		if (!has_call && (!has_got_on || o->thread->count >= o->terms.due)) {
			target_control(s->target, o->thread, IBUDGET_C_HOLD);
			scheduler_wait(s, -1);
		}
	}
}

static void go_on(struct outing *o, struct ibudget_request request)
{
	struct scheduler *s = o->scheduler;
	struct ibudget_request wanted = o->request;

	if (o->has_begun) {
		request.flags |= has_signal(o) ? IBUDGET_F_POSTPONE : 0;
		scheduler_resume(s, o->thread, &request);
	} else {
		scheduler_begin(s, o->thread, &request, o->terms.may_decide, o->terms.leeway);
		o->request = scheduler_sequel(&request);
		o->request.engine = wanted.engine;
		o->request.count = wanted.count;
		o->request.flags &= wanted.flags | ~IBUDGET_F_LOG;
	}
	o->has_begun = true;
	if (request.engine == IBUDGET_ENGINE_NONE)
		wait_in_slices(o, &request);
	else
		scheduler_wait(s, -1);
	o->lookout->has_overshot |=
		o->thread->event.branches > request.branches.count &&
		(request.flags & (IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE)) == IBUDGET_F_BRANCHES;
	trail_follow(&o->lookout->trail, &s->model, &request);
}

/* Returns whether nothing else has stopped it. */
static bool step(struct outing *o, unsigned int count, unsigned int flags)
{
	struct tree *tree = &o->scheduler->target->tree;
	const struct ibudget_event *event = &o->thread->event;
	struct ibudget_request request = o->request;
	uint64_t calls = event->calls;

	request.engine = IBUDGET_ENGINE_STEP;
	request.flags |= flags;
	request.count = event->instructions + count;
	tree->rule.skips_steps = true;
	if (count)
		go_on(o, request);
	tree->rule.skips_steps = false;
	return !count || (event->type == IBUDGET_EVENT_EXPIRED && event->calls == calls &&
			  event->instructions == request.count);
}

/* The best witness changes with each lap. */
static void choose_witness(const struct sample *before, const struct sample *after,
			   struct state *state)
{
	unsigned int index = arch_general_registers[0];
	bool is_register = false;

	for (size_t i = 0; i < arch_nr_general_registers && !is_register; i++) {
		index = arch_general_registers[i];
		is_register = (uint16_t)(before->regs[index] ^ after->regs[index]);
	}
	if (is_register || !state->nr_cells) {
		g_strlcpy(state->name, arch_register_names[index], sizeof(state->name));
		state->value = after->regs[index];
		return;
	}
	state->value = after->cells[0];
	for (unsigned int i = 0; i < state->nr_cells; i++) {
		if ((uint16_t)(before->cells[i] ^ after->cells[i])) {
			struct cell first = state->cells[0];

			state->cells[0] = state->cells[i];
			state->cells[i] = first;
			state->value = after->cells[i];
			return;
		}
	}
}

/* The thread has made a lap since @before. Returns whether that has changed anything. */
static bool name_lap(struct outing *o, const struct state *cells, const struct sample *before)
{
	struct state state = *cells;
	struct landmark landmark = { .left_out = landmark_left_out(o->scheduler->model.tree,
								   o->thread) };
	struct sample after = sample_take(o->thread, &state);
	bool has_changed = memcmp(before, &after, sizeof(after)) != 0;
	g_autofree char *text = NULL;

	if (!o->lookout->trail.is_lost)
		return has_changed;
	choose_witness(before, &after, &state);
	after = sample_take(o->thread, &state);
	landmark.hash = sample_hash(&after, &state, landmark.left_out);
	text = state_print(&state);
	trail_find(&o->lookout->trail, text, landmark);
	return has_changed;
}

static void confirm(struct outing *o, const struct laps *laps)
{
	struct lookout *lookout = o->lookout;
	struct sample before;
	uint64_t pc;

	if (!step(o, laps->to_start, 0))
		return;
	before = sample_take(o->thread, &laps->state);
	pc = o->thread->event.pc;
	if (!step(o, laps->length, 0) || o->thread->event.pc != pc)
		return;
	lookout->sighting =
		name_lap(o, &laps->state, &before) ? SEEN_COUNTING_SPIN : SEEN_STILL_SPIN;
	own_of(lookout, o->thread)->lap = laps->length;
	own_of(lookout, o->thread)->futile_looks = 0;
	if (lookout->sighting == SEEN_COUNTING_SPIN) {
		lookout->haunt = pc;
		lookout->misses = 0;
	}
}

/* Returns whether the thread has yet to come to a stop that the turn would have made anyway. */
static bool look(struct outing *o, unsigned int steps)
{
	struct ibudget_log *log = target_steps(o->scheduler->target);
	bool is_undisturbed = log && step(o, steps, IBUDGET_F_LOG);
	struct laps laps = log ? laps_examine(log, o->thread->event.sp) : (struct laps){ 0 };

	if (!laps.may_wait)
		o->busy_waiting = 0;
	if (is_undisturbed && laps.length)
		confirm(o, &laps);
	return is_undisturbed && !laps.length;
}

/* How long the thread may run until something else is due. */
static uint64_t time_alone(const struct outing *o)
{
	const struct model *model = &o->scheduler->model;

	return model->tree->runnable.count > 1 ? 0 : agenda_next(model).in;
}

static bool is_out_of_patience(const struct outing *o)
{
	return o->busy_with_signal >= PATIENCE_OF_A_SIGNAL ||
	       o->busy_waiting >= plus(time_alone(o), PATIENCE_OF_A_WAITER) ||
	       o->busy >= plus(time_alone(o), PATIENCE_WITH_WORK);
}

static bool is_worth_another_try(const struct outing *o)
{
	const struct run_clock *clock = &o->scheduler->clock;

	return clock->retry == RETRY_ALWAYS && !clock->tries.loop &&
	       o->busy >= plus(time_alone(o), PATIENCE_OF_A_SEARCH);
}

/* The registers may well tell this arrival from the others, but nothing says so. */
static void give_up(struct outing *o)
{
	struct sample before = sample_take(o->thread, &(struct state){ 0 });

	if (!step(o, FIRST_STEPS, 0) || !o->lookout->trail.is_lost)
		return;
	name_lap(o, &(struct state){ 0 }, &before);
	o->lookout->sighting = SEEN_COUNTING_SPIN;
	risks_add(&o->scheduler->model.risks, RISK_LOOP, o->thread,
		  "is stopped in a long loop, where only its registers say how far it has come,");
}

static unsigned int steps_of(const struct outing *o)
{
	unsigned int level = o->looks / LOOKS_OF_A_LEVEL;

	return o->looks % LOOKS_OF_A_LEVEL || !level || !powerof2(level) ?
		       FIRST_STEPS :
		       MIN(4 * FIRST_STEPS * level, MOST_STEPS);
}

/* A page fault or a long rep also makes no branch for a while. Returns whether one is near. */
static bool finds_a_branch(struct outing *o)
{
	uint64_t limit = o->request.branches.count, next = o->thread->event.branches + 1;

	o->request.branches.count = MIN(limit, next);
	step(o, FIRST_STEPS, 0);
	o->request.branches.count = limit;
	return o->thread->event.branches >= next;
}

/* For a thread that a slice or a signal has stopped. Returns whether it is to run on. */
static bool judge(struct outing *o)
{
	struct lookout *lookout = o->lookout;

	if (o->scheduler->clock.kind == BY_BRANCHES) {
		bool has_branch = finds_a_branch(o);

		if (has_branch || o->thread->event.type != IBUDGET_EVENT_EXPIRED)
			return o->thread->event.type == IBUDGET_EVENT_EXPIRED;
	}
	o->looks++;
	if (o->thread->count >= o->terms.due)
		o->request.calls = MIN(o->request.calls, o->thread->event.calls + 1);
	if (!look(o, steps_of(o)))
		return false;
	own_of(lookout, o->thread)->futile_looks++;
	if (lookout->most_busy && lookout->busy >= lookout->most_busy)
		lookout->sighting = SEEN_ENDLESS_WORK;
	else if (is_worth_another_try(o))
		lookout->sighting = SEEN_LONG_LOOP;
	else if (is_out_of_patience(o))
		give_up(o);
	else
		return true;
	return false;
}

/* It has come to a stop that no line can name. One that can is a branch or a call away. */
static void make_for_a_name(struct outing *o)
{
	struct scheduler *s = o->scheduler;

	if (o->thread->state == THREAD_BLOCKED) {
		scheduler_listen(s, WAKE_MS);
		trail_follow(&o->lookout->trail, &s->model, &o->request);
		return;
	}
	if (s->clock.kind == BY_BRANCHES)
		clock_count_branches(&s->clock, o->thread->event.branches + 1, &o->request);
	o->request.flags &= ~IBUDGET_F_LOOSE;
	o->request.engine = IBUDGET_ENGINE_NONE;
	o->request.count = IBUDGET_UNLIMITED;
	o->request.calls = o->thread->event.calls + 1;
	go_on(o, o->request);
}

static void see_through(struct outing *o)
{
	struct lookout *lookout = o->lookout;

	while (!lookout->sighting && !o->scheduler->is_abandoned && !*o->scheduler->target->error) {
		bool is_cut = o->thread->state == THREAD_RUNNABLE &&
			      o->thread->event.type == IBUDGET_EVENT_INTERRUPTED &&
			      (lookout->trail.is_lost || !has_signal(o));

		if (is_cut && judge(o) && !has_signal(o))
			go_on(o, o->request);
		else if (!lookout->trail.is_lost)
			return;
		else if (!lookout->sighting)
			make_for_a_name(o);
	}
}

/* A thread that was left in a spin is most likely still there, and its laps can be counted. */
static bool begins_with_a_look(struct outing *o)
{
	struct watched_thread *own = own_of(o->lookout, o->thread);

	own->rounds = own->lap ? own->rounds + 1 : 0;
	return own->lap && own->rounds % ROUNDS_OF_A_DOUBT;
}

/* In place of the last of the request's own, if there is no breakpoint left. Returns whether it has. */
static bool add_point(struct outing *o, uint64_t pc)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	const struct ibudget_point *others = (void *)(uintptr_t)o->request.points;
	struct ibudget_point *points = o->lookout->points;
	unsigned int count = MIN(o->request.nr_points, FULL_SPEED_POINTS - 1);

	if ((o->request.flags & IBUDGET_F_KEEP_POINTS) || o->request.nr_points > FULL_SPEED_POINTS)
		return false;
	for (unsigned int i = 0; i < count; i++) {
		if (others[i].pc == pc)
			return false;
		points[i] = others[i];
	}
	points[count] = (struct ibudget_point){ pc, HAUNT_HITS };
	o->request.nr_points = count + 1;
	o->request.points = (uintptr_t)points;
	return true;
}

/* Returns the pc at which the thread is awaited, in a loop that is already known; or 0. */
static uint64_t await_in_a_loop(struct outing *o)
{
	const struct lookout *lookout = o->lookout;
	uint64_t pc = o->scheduler->clock.tries.loop;

	if (own_of(o->lookout, o->thread)->rests >= MOST_RESTS || time_alone(o) == UINT64_MAX)
		pc = 0;
	if (!pc && lookout->misses < MOST_MISSES && !o->request.nr_points)
		pc = lookout->haunt;
	return pc && add_point(o, pc) ? pc : 0;
}

static void meet(struct outing *o)
{
	struct lookout *lookout = o->lookout;

	if (o->thread->event.pc == lookout->haunt) {
		lookout->misses += look(o, FIRST_STEPS);
		see_through(o);
	} else {
		lookout->sighting = SEEN_COUNTING_SPIN;
		own_of(lookout, o->thread)->rests++;
	}
}

void lookout_advance(struct lookout *lookout, const struct ibudget_request *request,
		     struct terms terms)
{
	struct outing o = { lookout, lookout->scheduler, lookout->trail.thread, *request,
			    .terms = terms };
	bool is_free = request->engine == IBUDGET_ENGINE_NONE;
	bool looks = is_free && begins_with_a_look(&o);
	uint64_t awaited = is_free && !looks ? await_in_a_loop(&o) : 0;
	unsigned int lap = own_of(lookout, o.thread)->lap;

	lookout->sighting = SEEN_NOTHING;
	lookout->has_overshot = false;
	own_of(lookout, o.thread)->lap = 0;
	if (looks)
		look(&o, CLAMP(STEPS_PER_LAP * lap, FIRST_STEPS / 2, MOST_STEPS));
	else
		go_on(&o, o.request);
	see_through(&o);
	if (!lookout->sighting && o.thread->event.type == IBUDGET_EVENT_POINT &&
	    o.thread->event.pc == awaited)
		meet(&o);
}
