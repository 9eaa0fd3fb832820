// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/log.h"
#include "budget/course.h"
#include "lib/calibration/cores.h"

/* An odd number with well-mixed bits, so that no two registers' changes are likely to cancel. */
#define MIXER 0x9e3779b97f4a7c15

static bool has_counter(const struct target *target)
{
	return calibration_is_known(&target->engine.calibration);
}

/* A position that may be wrong is better than none, but a run is not taken there by default. */
static enum ibudget_branch_event branch_event(const struct course *course,
					      const struct target *target)
{
	const struct branch_calibration *branches = &target->engine.branches;
	bool takes_any = !course->goal || target->spec->engine == IBUDGET_ENGINE_PMU;

	return branches->event ?: takes_any ? branches->untrusted_event : IBUDGET_BRANCHES_STEPPED;
}

/* Whether the counter cannot be relied on to find the goal. */
static bool must_step(const struct course *course, const struct target *target)
{
	const struct stop_position *goal = course->goal;

	if (!goal)
		return false;
	if (course->count == IBUDGET_UNLIMITED)
		return !branch_event(course, target);
	return target->engine.is_rough && target->spec->engine != IBUDGET_ENGINE_PMU &&
	       (goal->pc || goal->is_by_branches);
}

void course_begin(struct course *course, const struct target *target)
{
	if (course->goal)
		course->count =
			course->goal->is_by_branches ? IBUDGET_UNLIMITED : course->goal->count;
	if (has_counter(target) && must_step(course, target))
		log_info(
			"this machine's counter may miss the position, so every instruction is stepped; see ibudget doctor");
}

static void add_branches(const struct course *course, const struct target *target,
			 struct ibudget_request *request)
{
	const struct stop_position *goal = course->goal;
	const struct target_spec *spec = target->spec;
	bool is_stepped = request->engine == IBUDGET_ENGINE_STEP || !has_counter(target);
	bool is_limit = goal && course->count == IBUDGET_UNLIMITED;
	enum ibudget_branch_event event = branch_event(course, target);

	/* A ledger may step one stretch and count the next. */
	if (!is_limit && !(course->wants_position && (event || (is_stepped && !course->ledger))))
		return;
	request->flags |= IBUDGET_F_BRANCHES;
	request->branches = (struct ibudget_branches){
		.count = is_limit ? goal->count : IBUDGET_UNLIMITED,
		.margin = spec->has_margin ? spec->margin : target->engine.branches.safe_margin,
		.anchor = is_limit && !is_stepped && !spec->no_pin ? goal->pc : 0,
		.event = is_stepped ? IBUDGET_BRANCHES_STEPPED : event,
	};
}

struct ibudget_request course_request(struct course *course, const struct target *target,
				      const struct thread *thread)
{
	struct ibudget_request request = target_count_request(target, course->count);

	/* The tail is paid for just once, and an overshoot cannot be taken back. */
	if (!target->spec->has_margin && this_cpu()->family->skids_far)
		request.margin = MAX(request.margin, SINGLE_STOP_MARGIN);
	if (must_step(course, target))
		request.engine = IBUDGET_ENGINE_STEP;
	if (course->ledger && thread) {
		request.calibration = calibration_less_host(request.calibration);
		ledger_plan(course->ledger, &thread->event, &request);
	}
	add_branches(course, target, &request);
	course->lacks_branches |= !(request.flags & IBUDGET_F_BRANCHES);
	trust_plan(&course->trust, target, thread, &request);
	return request;
}

/* Two runs that have stopped after the same count are at the same place, if both counts are true. */
static uint64_t place_of(const struct ibudget_event *event)
{
	uint64_t place = event->pc;

	if (!(event->flags & IBUDGET_E_HELD))
		return 0;
	for (size_t i = 0; i < arch_nr_general_registers; i++)
		place = (place ^ place >> 32) * MIXER + event->regs[arch_general_registers[i]];
	return place;
}

static bool is_at_goal(const struct course *course, const struct target *target,
		       const struct ibudget_event *event)
{
	const struct stop_position *goal = course->goal;

	return !goal->pc || target->spec->no_pin || event->pc == goal->pc ||
	       fail(target->error,
		    "T%u is at %#" PRIx64 " after that count, and the position has %#" PRIx64
		    "; run the same build, with the same arguments, environment and redirections",
		    event->thread, (uint64_t)event->pc, goal->pc);
}

bool course_goes_on(struct course *course, const struct target *target, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	struct ibudget_event judged;
	bool has_expired = event->type == IBUDGET_EVENT_EXPIRED;
	bool is_on_the_way = event->type == IBUDGET_EVENT_EXEC ||
			     event->type == IBUDGET_EVENT_RETURNED ||
			     (has_expired && event->instructions < course->count);

	if (!is_on_the_way && (event->flags & IBUDGET_E_HELD))
		trust_look(&course->trust, thread);
	judged = trust_judge(&course->trust, event);
	if (course->ledger && is_on_the_way)
		ledger_pass(course->ledger, &judged);
	else if (course->ledger)
		ledger_close(course->ledger, &judged, place_of(event));
	if (!course->goal || !has_expired)
		return is_on_the_way;
	if (course->count == IBUDGET_UNLIMITED && event->branches == course->goal->count) {
		course->count = event->instructions + course->goal->beyond;
		return is_at_goal(course, target, event) && course->goal->beyond;
	}
	if (!is_on_the_way && !course->goal->is_by_branches)
		is_at_goal(course, target, event);
	return is_on_the_way;
}
