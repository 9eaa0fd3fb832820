// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/log.h"
#include "lib/calibration/cache.h"
#include "lib/calibration/cores.h"
#include "proc/refusal.h"
#include "target/engine.h"

bool engine_confine_self(void)
{
	cpu_set_t earlier;

	return cores_confine(0, &earlier);
}

bool engine_choose(struct engine *engine, struct ibudget *device, const struct target_spec *spec,
		   GError **error)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;
	int refusal = ibudget_get_info(device, &info);
	bool has_counter = info.flags & IBUDGET_I_COUNTER,
	     speclockmap = info.flags & IBUDGET_I_SPECLOCKMAP;
	struct calibration calibration = { 0 };

	if (refusal || (!has_counter && spec->engine == IBUDGET_ENGINE_PMU))
		return fail_refused(error, refusal ?: -ENODEV);
	*engine =
		(struct engine){ .kind = spec->engine,
				 .must_step = !has_counter && spec->engine == IBUDGET_ENGINE_AUTO };
	if (has_counter && spec->engine != IBUDGET_ENGINE_STEP) {
		/* A counter that has not been checked is not used. */
		engine->must_step = !engine_confine_self() || !cache_get(speclockmap, &calibration);
		if (engine->must_step)
			engine->kind = IBUDGET_ENGINE_STEP;
		else if (speclockmap)
			log_info(
				"AMD's SpecLockMap is on, so the counter is not exact; " SPECLOCKMAP_REMEDY);
	}
	engine->margin = spec->has_margin ? spec->margin : calibration.margin;
	engine->calibration = calibration.counter;
	engine->branches = calibration.branches;
	engine->is_rough = !calibration_is_exact(&calibration);
	engine->is_exact = has_counter && engine->kind != IBUDGET_ENGINE_STEP &&
			   !engine->is_rough && !this_cpu()->is_virtual;
	return true;
}

static void tell_of_small_cores(void)
{
	log_info(
		"only CPUs %s have the counter, so every instruction is stepped; allow one with taskset",
		cores_big()->list);
}

void engine_announce(struct engine *engine, const struct ibudget_request *request)
{
	if (!engine->must_step || request->engine != engine->kind)
		return;
	if (engine->kind == IBUDGET_ENGINE_AUTO)
		log_info(
			"no instruction counter (PMU) here, so every instruction is stepped: exact, but slow");
	else if (engine_confine_self())
		log_info(
			"the counter is taken or does not count, so every instruction is stepped; see ibudget doctor");
	else
		tell_of_small_cores();
	engine->must_step = false;
}

void engine_confine(struct engine *engine, pid_t tid)
{
	if (engine->kind == IBUDGET_ENGINE_STEP || !*cores_big()->list)
		return;
	if (cores_confine(tid, &engine->earlier_affinity))
		engine->confined = tid;
	else
		tell_of_small_cores();
}

void engine_release(struct engine *engine)
{
	if (engine->confined)
		sched_setaffinity(engine->confined, sizeof(engine->earlier_affinity),
				  &engine->earlier_affinity);
	engine->confined = 0;
}
