// SPDX-License-Identifier: GPL-2.0
/*
 * A request's calibration, and the error in events.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <sys/ioctl.h>

#include "api.h"

#define BOUND_FLAGS (IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED)

CASE(calibrations_that_make_no_sense)
{
	const struct ibudget_calibration bad[] = {
		{ .model = IBUDGET_MODEL_AMD_FAR_BRANCHES + 1, .weight = 1 },
		{ .model = ~0U, .weight = 1 },
		{ .model = IBUDGET_MODEL_PLAIN, .weight = 1 },
		/* These two are retired. */
		{ .model = 1, .weight = 1 },
		{ .model = 2, .weight = 1 },
		{ .model = IBUDGET_MODEL_AMD_FAR_BRANCHES },
		{ .model = IBUDGET_MODEL_AMD_FAR_BRANCHES, .weight = IBUDGET_MAX_WEIGHT + 1 },
		{ .error_per_entry = IBUDGET_MAX_ERROR + 1 },
		{ .error_per_million = IBUDGET_MAX_ERROR + 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQ(ibudget_arm(handle,
				     REQUEST(.count = IBUDGET_UNLIMITED, .calibration = bad[i])),
			 -EINVAL);
}

CASE(a_request_from_before_calibrations_has_none)
{
	struct ibudget_request request =
		*REQUEST(.count = IBUDGET_UNLIMITED, .calibration.error_per_entry = 1);

	request.size = offsetof(struct ibudget_request, calibration);
	CHECK_EQ(ibudget_arm(handle, &request), 1);
	CHECK_EQ(query(1).flags & BOUND_FLAGS, 0);
	cancel(1);
}

CASE(a_request_of_a_later_release_is_filled_in_too)
{
	struct {
		struct ibudget_request known;
		__u64 unknown;
	} request = { *REQUEST(.count = IBUDGET_UNLIMITED), 1 };

	request.known.size = sizeof(request);
	CHECK_EQ(ibudget_arm(handle, &request.known), -E2BIG);
	request.unknown = 0;
	CHECK_EQ(ibudget_arm(handle, &request.known), 1);
	CHECK_EQ(query(1).flags & BOUND_FLAGS, 0);
	cancel(1);
}

CASE(an_ioctl_with_no_calibration_is_not_called_exact)
{
	CHECK_EQ(ioctl(ibudget_fd(handle), IBUDGET_ARM, REQUEST(.count = IBUDGET_UNLIMITED)), 1);
	CHECK_EQ(query(1).flags & BOUND_FLAGS,
		 engine == IBUDGET_ENGINE_PMU ? IBUDGET_E_INEXACT : 0);
	cancel(1);
}

CASE(only_what_the_counter_has_counted_has_an_error)
{
	struct subject child = { .pid = spawn(work) };
	struct ibudget_event event;

	await_progress();
	child.thread = ibudget_attach(handle, HOLD(.tid = child.pid, .count = 100,
						   .calibration.error_per_million = 500000));
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.flags & BOUND_FLAGS, 0);
	CHECK_EQ(event.error, 0);

	rearm(HOLD(.thread = child.thread, .count = 20000));
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.flags & BOUND_FLAGS, engine == IBUDGET_ENGINE_PMU ? BOUND_FLAGS : 0);
	CHECK(llabs((long long)(event.instructions - event.steps) / 2 - (long long)event.error) <=
	      1);
	cancel(child.thread);
	finish_work(child.pid);
}
