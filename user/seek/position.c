// SPDX-License-Identifier: GPL-2.0
#include "seek/position.h"
#include "symbols/names.h"

struct position position_at_start(const struct turn *turn, const struct thread *thread,
				  const struct run_clock *clock, struct target *target)
{
	const struct ibudget_event *event = &thread->event;

	return (struct position){
		.turn = *turn,
		.thread = thread,
		.clock = clock,
		.tree = &target->tree,
		.symbols = &target->symbols,
		.is_rough = clock_is_rough(clock),
		.first = { event->instructions, event->branches, event->calls, event->error,
			   thread->count, thread->moves },
	};
}

enum progress position_check_landmark(const struct position *position)
{
	const char *place = position->turn.landmark.place;
	const struct thread *thread = position->thread;

	if (!place)
		return PROGRESS_ARRIVED;
	/* The module has compared the pc, and the process may be gone by now. */
	if (thread->event.flags & IBUDGET_E_PASSED && position->has_moved)
		return PROGRESS_AT_LANDMARK;
	if (thread->state == THREAD_EXITED || !names_is_at(position->symbols, thread, place))
		return PROGRESS_ELSEWHERE;
	return PROGRESS_AT_LANDMARK;
}

bool position_is_by_calls(const struct position *position)
{
	enum turn_kind kind = position->turn.kind;

	return kind == TURN_CALLS ||
	       (kind > TURN_CALLS && position->clock->kind != BY_INSTRUCTIONS);
}

uint64_t position_counted(const struct position *position)
{
	const struct ibudget_event *event = &position->thread->event;

	if (position->turn.kind == TURN_BRANCHES)
		return event->branches - position->first.branches;
	return position_is_by_calls(position) ? event->calls - position->first.calls :
						position_ran(position);
}

bool position_may_be_overshot(const struct position *position)
{
	return position->turn.kind == TURN_BRANCHES ||
	       (position->turn.kind == TURN_COUNT && !position->turn.landmark.finish);
}
