// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/error.h"
#include "base/log.h"
#include "target/run_to.h"

static void look_up(struct run_to *run_to, const struct symbols *symbols, unsigned int thread)
{
	struct resolution *resolution = &run_to->resolution;

	resolve(run_to->location, symbols, resolution);
	run_to->loader_hook = resolution->is_final ? 0 : loader_hook(symbols);
	run_to->was_found |= !resolution_is_empty(resolution);
	run_to->was_found &= !resolution->is_incomplete;
	/* Refuse a slip at once. A later thread may be on its way to exec() inside system(). */
	run_to->is_hopeless =
		!run_to->was_found &&
		(resolution->is_incomplete || resolution->file_is_known ||
		 resolution->exceeded_size || (thread == 1 && loader_is_finished(symbols)));
}

/* What a resolver has picked goes with its library. */
static void look_again(struct run_to *run_to, const struct thread *thread)
{
	const struct symbols *symbols = symbol_cache_fresh(run_to->symbols, thread);
	struct points *picked = &run_to->picked;
	unsigned int kept = 0;

	look_up(run_to, symbols, thread->event.thread);
	for (unsigned int i = 0; i < picked->count && run_to->resolution.resolvers.count; i++) {
		if (symbols_module_at(symbols, picked->at[i].pc))
			picked->at[kept++] = picked->at[i];
	}
	picked->count = kept;
}

void run_to_pick(struct run_to *run_to, const struct thread *thread)
{
	points_add(&run_to->picked, arch_return_value(thread) + run_to->location->number);
}

bool run_to_look(struct run_to *run_to, const struct thread *thread, enum occasion occasion)
{
	struct points *points = &run_to->points;
	uint64_t pc = thread->event.pc;
	bool has_arrived;

	if (occasion == OCCASION_NEW_PROGRAM)
		run_to->resolver_return = run_to->picked.count = 0;
	if (occasion != OCCASION_POINT || pc == run_to->loader_hook)
		look_again(run_to, thread);
	if (occasion != OCCASION_NEW_PROGRAM && pc == run_to->resolver_return) {
		run_to_pick(run_to, thread);
		run_to->resolver_return = 0;
	} else if (occasion != OCCASION_NEW_PROGRAM &&
		   points_have(&run_to->resolution.resolvers, pc)) {
		run_to->resolver_return = arch_return_address(thread);
	}

	*points = run_to->resolution.code;
	points_add_all(points, &run_to->picked);
	has_arrived = (thread->event.flags & IBUDGET_E_HELD) && points_have(points, pc);
	points_add_all(points, &run_to->resolution.resolvers);
	points_add(points, run_to->resolver_return);
	points_add(points, run_to->loader_hook);
	if (points->has_overflowed) {
		run_to->resolution.code.has_overflowed = run_to->is_hopeless = true;
		run_to->was_found = false;
	} else if (!has_arrived && points->count > FULL_SPEED_POINTS && !run_to->told_of_stepping) {
		log_info(
			"%s takes %u stop points, so the way there may be stepped; one address is faster",
			run_to->location->text, points->count);
		run_to->told_of_stepping = true;
	}
	return has_arrived && !run_to->is_hopeless;
}

bool run_to_fail(const struct run_to *run_to, GError **error)
{
	g_autofree char *problem = resolve_problem(run_to->location, &run_to->resolution);

	return fail(error, "%s", problem);
}
