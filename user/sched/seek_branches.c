// SPDX-License-Identifier: GPL-2.0
/* Finding a position by a count of branches. The thread is stepped, and they are found by their code. */
#include "arch/decode.h"
#include "sched/position.h"

/* A log that is half full would need reading in the middle of an advance. */
#define LONGEST_STRETCH (POSITION_LOG_CAPACITY / 4)

static void count_branches(struct position *position)
{
	while (ibudget_log_refill(position->log) > 0) {
		for (const struct ibudget_record *record;
		     (record = ibudget_log_take(position->log));)
			position->branches += record->thread == position->turn.thread &&
					      arch_decode(record->code, record->code_size).ticks;
	}
}

static enum progress check(struct position *position)
{
	count_branches(position);
	if (position->branches == position->turn.count)
		return position_check_landmark(position);
	return position->thread->state == THREAD_RUNNABLE ? PROGRESS_ON_THE_WAY : PROGRESS_SHORT;
}

/* Each instruction may be a branch, so it goes no further than the number that is still missing. */
static void prepare(struct position *position, struct ibudget_request *request)
{
	request->engine = IBUDGET_ENGINE_STEP;
	request->flags |= IBUDGET_F_LOG;
	request->count = position->thread->event.instructions +
			 MIN(position->turn.count - position->branches, LONGEST_STRETCH);
}

const struct seeker seek_branches = { check, prepare };
