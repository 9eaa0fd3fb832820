// SPDX-License-Identifier: LGPL-2.1
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/calibration/cache.h"
#include "lib/counter.h"

/* The module takes a calibration that is all zero for none at all. */
const struct counter raw_counter = { .calibration.min_period = METER_MIN_PERIOD };

/*
 * The first calibration serves the process, for each state of SpecLockMap. There is no lock, which
 * fork() could copy while it is held: threads that come at the same time each do the work.
 */
static struct memo {
	atomic_flag is_claimed;
	atomic_bool is_ready;
	struct counter counter;
} memos[2];

static struct counter calibrated(bool speclockmap)
{
	struct memo *memo = &memos[speclockmap];
	struct calibration calibration;
	struct counter counter;
	int cancel_state;
	bool succeeded;

	if (memo->is_ready)
		return memo->counter;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	succeeded = cache_get(speclockmap, &calibration);
	pthread_setcancelstate(cancel_state, NULL);
	if (!succeeded)
		return (struct counter){ .is_unchecked = true };
	counter = (struct counter){ calibration.counter, .margin = calibration.margin };
	if (!atomic_flag_test_and_set(&memo->is_claimed)) {
		memo->counter = counter;
		memo->is_ready = true;
	}
	return counter;
}

struct counter counter_check(int fd)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;

	if (ioctl(fd, IBUDGET_INFO, &info))
		return (struct counter){ .is_unchecked = true };
	if (!(info.flags & IBUDGET_I_COUNTER))
		return (struct counter){ 0 };
	return calibrated(info.flags & IBUDGET_I_SPECLOCKMAP);
}

/* A bound is of no use to a caller that has turned off the events that carry it. */
static bool must_step(const struct counter *counter, const struct ibudget_request *request)
{
	const struct ibudget_calibration *known = &counter->calibration;

	return counter->is_unchecked || (request->flags & IBUDGET_F_QUIET &&
					 (known->error_per_entry || known->error_per_million));
}

void counter_fill_in(const struct counter *counter, struct ibudget_request *request)
{
	static const struct ibudget_calibration none;

	if (counter->margin && !(request->flags & IBUDGET_F_MARGIN)) {
		request->flags |= IBUDGET_F_MARGIN;
		request->margin = counter->margin;
	}
	if (memcmp(&request->calibration, &none, sizeof(none)) != 0)
		return;
	request->calibration = counter->calibration;
	if ((request->engine == IBUDGET_ENGINE_AUTO || request->engine == IBUDGET_ENGINE_PMU) &&
	    must_step(counter, request))
		request->engine = IBUDGET_ENGINE_STEP;
}
