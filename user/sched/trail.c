// SPDX-License-Identifier: GPL-2.0
#include "model/agenda.h"
#include "sched/trail.h"

/* Each holds a reference to the one in front of it. */
struct leg {
	struct leg *earlier;
	struct turn turn;
};

struct watch_post {
	struct ibudget_point point;
	struct leg *since;
	uint64_t hits;
};

static struct leg *keep(struct leg *leg)
{
	return leg ? g_rc_box_acquire(leg) : NULL;
}

static void clear_leg(void *element)
{
	struct leg *leg = element;

	g_free((char *)leg->turn.state);
	if (leg->earlier)
		g_rc_box_release_full(leg->earlier, clear_leg);
}

/* Takes the reference to @leg over. */
static void replace(struct leg **slot, struct leg *leg)
{
	if (*slot)
		g_rc_box_release_full(*slot, clear_leg);
	*slot = leg;
}

static void clear_post(void *element)
{
	replace(&((struct watch_post *)element)->since, NULL);
}

static GArray *no_watches(void)
{
	GArray *watches = array_new(struct watch_post);

	g_array_set_clear_func(watches, clear_post);
	return watches;
}

void trail_free(struct trail *trail)
{
	replace(&trail->last, NULL);
	replace(&trail->call, NULL);
	g_clear_pointer(&trail->watches, g_array_unref);
	trail->thread = NULL;
}

void trail_begin(struct trail *trail, const struct thread *thread)
{
	trail_free(trail);
	*trail = (struct trail){ thread,
				 .branches = thread->event.branches,
				 .first_calls = thread->event.calls,
				 .watches = no_watches(),
				 .seen = thread->event,
				 .moves = thread->moves };
}

static void add(struct trail *trail, struct leg *earlier, struct turn turn)
{
	struct leg *leg = g_rc_box_new(struct leg);

	turn.thread = trail->thread->event.thread;
	*leg = (struct leg){ keep(earlier), turn };
	replace(&trail->last, leg);
	trail->is_lost = false;
}

static void add_calls(struct trail *trail, uint64_t pc, enum turn_finish finish)
{
	uint64_t calls = trail->thread->event.calls - trail->first_calls;

	if (calls || pc || finish)
		add(trail, NULL,
		    (struct turn){ TURN_CALLS, .count = calls, .pc = pc,
				   .landmark.finish = finish });
	else
		replace(&trail->last, NULL);
}

static void add_steps(struct trail *trail, uint64_t count)
{
	struct leg *last = trail->last;
	bool goes_on = last && last->turn.kind == TURN_COUNT;

	if (count)
		add(trail, goes_on ? last->earlier : last,
		    (struct turn){ TURN_COUNT, .count = count + (goes_on ? last->turn.count : 0),
				   .pc = trail->thread->event.pc });
}

static struct watch_post *post_at(GArray *watches, uint64_t pc)
{
	array_for_each(struct watch_post, post, watches) {
		if (post->point.pc == pc)
			return post;
	}
	return NULL;
}

/* New points count from zero, so the arrivals so far are known only where each was reported. */
static void renew_watches(struct trail *trail, const struct ibudget_request *request)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	const struct ibudget_point *points = (void *)(uintptr_t)request->points;
	GArray *watches = no_watches();

	for (unsigned int i = 0; i < request->nr_points; i++) {
		const struct watch_post *old = post_at(trail->watches, points[i].pc);
		bool goes_on = old && old->point.hits == 1;
		struct watch_post post = { points[i], keep(goes_on ? old->since : trail->last),
					   goes_on ? old->hits : 0 };

		/* An answer takes the thread there before it has the points. */
		post.hits += request->call == IBUDGET_CALL_RETURN &&
			     post.point.pc == trail->seen.pc + SYSCALL_LENGTH;
		g_array_append_val(watches, post);
	}
	g_array_unref(trail->watches);
	trail->watches = watches;
}

static void stop_at_a_call(struct trail *trail, const struct model *model)
{
	const struct thread *thread = trail->thread;

	/* Any run holds the thread in front of these. */
	if (thread->event.type == IBUDGET_EVENT_MARK || agenda_is_at_a_clock(model, thread)) {
		add_calls(trail, thread->event.pc, FINISH_CALL);
		return;
	}
	add_calls(trail, 0, FINISH_UNSTATED);
	add(trail, trail->last,
	    (struct turn){ TURN_UNTIL_LOCATION, .count = 1, .pc = thread->event.pc });
}

static void stop_behind_a_call(struct trail *trail, enum turn_finish finish)
{
	add_calls(trail, trail->thread->event.pc, finish);
	replace(&trail->call, keep(trail->last));
	trail->branches = trail->thread->event.branches;
}

static void stop_blocked(struct trail *trail, const struct model *model)
{
	const struct thread *thread = trail->thread;
	bool is_certain =
		!(thread->event.flags & IBUDGET_E_HELD) && wait_is_certain(&model->wakers, thread);

	if (thread_is_behind_a_call(thread))
		stop_behind_a_call(trail, is_certain && !wait_of(&model->waits, thread)->is_input ?
						  FINISH_BLOCKED :
						  FINISH_UNSTATED);
	else if (thread_is_halted(thread) ? !mail_has_news_from_outside(&model->mail) : is_certain)
		stop_behind_a_call(trail, FINISH_BLOCKED);
	else
		trail->is_lost = true;
}

static void stop_between_calls(struct trail *trail, const struct ibudget_request *request)
{
	const struct ibudget_event *event = &trail->thread->event;

	if ((request->flags & IBUDGET_F_BRANCHES) && event->branch_pc &&
	    event->branches > trail->branches) {
		add(trail, trail->call,
		    (struct turn){ TURN_BRANCHES, .count = event->branches - trail->branches,
				   .pc = event->branch_pc });
		add_steps(trail, event->since_branch);
	} else if (request->engine != IBUDGET_ENGINE_NONE && !trail->is_lost) {
		add_steps(trail, event->instructions - trail->seen.instructions);
	} else {
		trail->is_lost = true;
	}
}

static void stop_runnable(struct trail *trail, const struct model *model,
			  const struct ibudget_request *request)
{
	const struct thread *thread = trail->thread;
	const struct ibudget_event *event = &thread->event;
	struct watch_post *post = post_at(trail->watches, event->pc);

	if (post && event->type == IBUDGET_EVENT_POINT) {
		post->hits += post->point.hits;
		add(trail, post->since,
		    (struct turn){ TURN_UNTIL_LOCATION, .count = post->hits, .pc = event->pc });
		return;
	}
	if (event->type == IBUDGET_EVENT_SYSCALL || event->type == IBUDGET_EVENT_MARK)
		stop_at_a_call(trail, model);
	else if (thread_is_behind_a_call(thread) ||
		 (event->type == IBUDGET_EVENT_EXPIRED && event->calls == request->calls))
		stop_behind_a_call(trail, FINISH_UNSTATED);
	else
		stop_between_calls(trail, request);
	/* Another event has hidden this arrival. */
	if (post && !trail->is_lost) {
		replace(&post->since, keep(trail->last));
		post->hits = 0;
	}
}

void trail_follow(struct trail *trail, const struct model *model,
		  const struct ibudget_request *request)
{
	const struct thread *thread = trail->thread;

	if (!(request->flags & IBUDGET_F_KEEP_POINTS))
		renew_watches(trail, request);
	if (thread->state == THREAD_EXITED)
		add_calls(trail, 0, FINISH_EXITED);
	else if (thread->state == THREAD_BLOCKED && thread->event.type == IBUDGET_EVENT_BLOCKED)
		stop_blocked(trail, model);
	else if (thread->moves != trail->moves || trail->is_lost)
		stop_runnable(trail, model, request);
	if (thread->event.type == IBUDGET_EVENT_EXEC)
		g_array_set_size(trail->watches, 0);
	trail->seen = thread->event;
	trail->moves = thread->moves;
}

void trail_find(struct trail *trail, const char *state, struct landmark landmark)
{
	add_calls(trail, 0, FINISH_UNSTATED);
	add(trail, trail->last,
	    (struct turn){ TURN_UNTIL_LOCATION, .count = 1, .state = g_strdup(state),
			   .pc = trail->thread->event.pc, .landmark = landmark });
}

GArray *trail_lines(const struct trail *trail)
{
	GArray *lines = array_new(struct turn);

	for (const struct leg *leg = trail->last; leg; leg = leg->earlier)
		g_array_prepend_val(lines, leg->turn);
	return lines;
}
