// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/log.h"
#include "seek/run_clock.h"

/* So few are stepped by a clock that has no counter of instructions running. */
#define FEW_INSTRUCTIONS 1000
#define WIDENING 32
#define MOST_WIDENINGS 3
/* One stop in a hundred overshoots a narrow margin. With so few, another try beats a wide one. */
#define FEW_STOPS 200
/* A lost interrupt overshoots any margin, and the next width may cost as much as 32 tries. */
#define TRIES_AT_EACH_WIDTH 4

static enum clock_kind default_clock(const struct target *target, const struct schedule *setup)
{
	const struct target_spec *spec = target->spec;
	const struct engine *engine = &target->engine;

	if (spec->engine != IBUDGET_ENGINE_AUTO || spec->has_margin)
		return BY_INSTRUCTIONS;
	/* What follows its last line goes by instructions. */
	if (setup->is_from_text && !setup->clock && (engine->is_exact || setup->machine.words))
		return BY_INSTRUCTIONS;
	if (engine->branches.event)
		return BY_BRANCHES;
	return engine->is_exact ? BY_INSTRUCTIONS : BY_NOTHING;
}

static enum ibudget_branch_event event_for(const struct target *target)
{
	const struct branch_calibration *branches = &target->engine.branches;

	if (target->spec->clock == BY_BRANCHES)
		return branches->event ?: branches->untrusted_event;
	return target->spec->clock ? IBUDGET_BRANCHES_STEPPED : branches->event;
}

bool clock_pick(struct run_clock *clock, const struct target *target, const struct schedule *setup,
		bool is_debugged)
{
	enum clock_kind wanted = target->spec->clock;
	bool must_count = is_debugged || setup->version < 2;
	struct ibudget_request request = target_count_request(target, IBUDGET_UNLIMITED);
	bool is_unsure = request.engine == IBUDGET_ENGINE_AUTO && !target->engine.must_step &&
			 !target->engine.is_exact;

	clock->kind = must_count ? BY_INSTRUCTIONS : wanted ?: default_clock(target, setup);
	clock->engine = &target->engine;
	clock->event = event_for(target);
	clock->counting = is_unsure || wanted == BY_NOTHING ? IBUDGET_ENGINE_STEP : request.engine;
	clock->has_counter = clock->counting != IBUDGET_ENGINE_STEP && !target->engine.must_step;
	if (wanted && wanted != clock->kind)
		return fail(target->error, "%s goes by instructions; drop --clock %s",
			    is_debugged ? "a replay under gdb" : "a schedule in format 1",
			    clock_names[wanted]);
	if (is_unsure && clock->kind == BY_INSTRUCTIONS)
		log_info(
			"this machine's counter is not exact, so every instruction is stepped; --engine pmu is faster, but may not replay");
	if (clock->kind == BY_BRANCHES && !clock->event)
		log_info(
			"no counter of branches is to be had, so every instruction is stepped; see ibudget doctor");
	return true;
}

struct ibudget_request clock_request(const struct run_clock *clock, const struct target *target)
{
	struct ibudget_request request = target_count_request(target, IBUDGET_UNLIMITED);

	request.engine = clock->kind == BY_INSTRUCTIONS ? clock->counting : IBUDGET_ENGINE_NONE;
	request.flags |= IBUDGET_F_CALLS;
	request.calls = IBUDGET_UNLIMITED;
	if (clock->kind == BY_BRANCHES)
		clock_count_branches(clock, IBUDGET_UNLIMITED, &request);
	clock_set_margins(clock, false, &request);
	return request;
}

void clock_count_instructions(const struct run_clock *clock, uint64_t length, uint64_t total,
			      struct ibudget_request *request)
{
	request->count = total;
	if (clock->kind != BY_INSTRUCTIONS)
		request->engine =
			length <= FEW_INSTRUCTIONS ? IBUDGET_ENGINE_STEP : clock->counting;
}

void clock_count_branches(const struct run_clock *clock, uint64_t total,
			  struct ibudget_request *request)
{
	request->flags |= IBUDGET_F_BRANCHES;
	request->branches.event = clock->event;
	request->branches.count = total;
}

static uint64_t widened(uint64_t margin, unsigned int times)
{
	for (; times; times--)
		margin *= WIDENING;
	return margin;
}

void clock_set_margins(const struct run_clock *clock, bool may_retry,
		       struct ibudget_request *request)
{
	const struct branch_calibration *branches = &clock->engine->branches;
	uint64_t margin = MIN(widened(branches->margin, clock->tries.widenings),
			      branches->safe_margin << clock->tries.widenings);

	request->margin = clock->engine->margin << 2 * clock->tries.widenings;
	request->branches.margin = may_retry ? margin : MAX(margin, branches->safe_margin);
}

bool clock_can_widen(const struct run_clock *clock, const struct target_spec *spec)
{
	return !spec->has_margin && clock->tries.widenings < MOST_WIDENINGS;
}

struct tries clock_next_try(const struct run_clock *clock, const struct schedule *plan,
			    unsigned int line)
{
	const struct tries *last = &clock->tries;
	struct tries next = *last;
	size_t stops = 0;

	next.overshoots++;
	next.at_this_width++;
	next.line = line;
	next.doubts_place = line && line == last->line;
	array_for_each(const struct turn, turn, plan->turns)
		stops += turn->kind == TURN_BRANCHES;
	if (clock->kind != BY_BRANCHES || (!last->widenings && stops > FEW_STOPS) ||
	    next.at_this_width > TRIES_AT_EACH_WIDTH || (next.doubts_place && last->doubts_place)) {
		next.widenings++;
		next.at_this_width = 0;
	}
	return next;
}
