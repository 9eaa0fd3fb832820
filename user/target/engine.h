/* SPDX-License-Identifier: GPL-2.0 */
/* How a run is counted: the user's choice, unless the counter cannot be trusted. */
#ifndef IBUDGET_TARGET_ENGINE_H
#define IBUDGET_TARGET_ENGINE_H

#include <sched.h>

#include "lib/calibration/calibrate.h"
#include "target/spec.h"

#define SPECLOCKMAP_REMEDY                                                                         \
	"load the module with disable_speclockmap=1, or in a virtual machine have the host set bit 54 of MSR 0xc0011020"

struct engine {
	enum ibudget_engine kind;
	uint64_t margin;
	struct ibudget_calibration calibration;
	struct branch_calibration branches;
	bool is_rough; /* its counter of instructions has no exact model */
	bool is_exact; /* it has one, and nothing can stop that counter unseen */
	bool must_step; /* and the user has yet to be told */
	pid_t confined; /* an attached thread that is kept on the cores with a counter, or 0 */
	cpu_set_t earlier_affinity;
};

/* This calibrates the counter, unless that is cached, and keeps the tool to the cores that have one. */
bool engine_choose(struct engine *engine, struct ibudget *device, const struct target_spec *spec,
		   GError **error);
/* Says once, if it is so, that @request will be stepped for want of a counter. */
void engine_announce(struct engine *engine, const struct ibudget_request *request);
/* Keeps an attached thread on those cores too, until engine_release(). */
void engine_confine(struct engine *engine, pid_t tid);
void engine_release(struct engine *engine);
/* For the tool and what it launches. False if it may run on none of them. */
bool engine_confine_self(void);

#endif
