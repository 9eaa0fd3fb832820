// SPDX-License-Identifier: GPL-2.0
/* Finding a position by a count of system calls, which needs no counter. */
#include "seek/position.h"

static bool is_in_front(const struct position *position)
{
	enum ibudget_event_type type = position->thread->event.type;

	return position->has_moved && (type == IBUDGET_EVENT_SYSCALL || type == IBUDGET_EVENT_MARK);
}

static enum progress check(struct position *position)
{
	enum turn_finish finish = position->turn.landmark.finish;
	uint64_t ran = position_counted(position), count = position->turn.count;
	enum thread_state state = position->thread->state;
	enum progress progress;

	if (ran > count)
		return PROGRESS_LATE;
	if (state == THREAD_RUNNABLE &&
	    (ran < count || finish == FINISH_BLOCKED || finish == FINISH_EXITED ||
	     (finish == FINISH_CALL && !is_in_front(position))))
		return PROGRESS_ON_THE_WAY;
	if (state != THREAD_RUNNABLE &&
	    (ran < count || finish == FINISH_CALL ||
	     (state == THREAD_BLOCKED && !position->has_moved && finish) ||
	     (finish && (finish == FINISH_EXITED) != (state == THREAD_EXITED))))
		return PROGRESS_SHORT;
	progress = position_check_landmark(position);
	/* It may wait for a page on its way. */
	return progress == PROGRESS_ELSEWHERE && state == THREAD_BLOCKED &&
			       !thread_is_behind_a_call(position->thread) ?
		       PROGRESS_SHORT :
		       progress;
}

/* Behind the last call, the thread may have some way to go until it blocks, exits or is held. */
static void prepare(struct position *position, struct ibudget_request *request)
{
	request->calls = plus(position->first.calls, position->turn.count);
	request->calls += request->calls == position->thread->event.calls;
}

const struct seeker seek_calls = { check, prepare };
