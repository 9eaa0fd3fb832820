// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/calibration/bare_thread.h"
#include "lib/calibration/stops.h"

#define COUNTED_LEG (2 * SPIN_LAP + 1)
#define STEPPED_LEG 3
#define PATIENCE_MS 5000
#define POLL_MS 10

struct spinner {
	struct bare_thread thread;
	int device;
	struct ibudget_request request;
};

static int spin(void *argument)
{
	struct spinner *spinner = argument;

	return workload_spin(spinner->device, &spinner->request, &spinner->thread.is_to_end);
}

static bool await_stop(struct spinner *spinner, struct ibudget_event *stop)
{
	for (int waited = 0; waited < PATIENCE_MS && spinner->thread.tid; waited += POLL_MS) {
		poll(&(struct pollfd){ .fd = spinner->device, .events = POLLIN }, 1, POLL_MS);
		if (read(spinner->device, stop, sizeof(*stop)) > 0)
			return stop->flags & IBUDGET_E_HELD;
	}
	return false;
}

/* After the first overflow, each lap is a stepped tail, a breakpoint and another overflow. */
static bool go_on(struct spinner *spinner, const struct ibudget_event *stop, unsigned int leg)
{
	struct ibudget_request request = spinner->request;
	struct ibudget_point here = { stop->pc, 1 };

	request.thread = stop->thread;
	if (leg % 3 == 0) {
		request.count = STEPPED_LEG;
		request.margin = STEPPED_LEG;
	} else if (leg % 3 == 1) {
		request.nr_points = 1;
		request.points = (uintptr_t)&here;
	}
	return !ioctl(spinner->device, IBUDGET_REARM, &request);
}

static bool drive(struct spinner *spinner, int64_t *error)
{
	struct ibudget_event stop;

	for (unsigned int leg = 0; await_stop(spinner, &stop); leg++) {
		/* The module has owned up to that, so it says nothing against the model. */
		if (meter_has_lost(&stop))
			return true;
		if (spinner->request.flags & IBUDGET_F_BRANCHES)
			*error = (int64_t)(stop.branches - workload_spin_branches(&stop));
		else
			*error = (int64_t)(stop.instructions - workload_spin_count(&stop));
		if (leg == 3 * workloads[WORKLOAD_STOPS].laps)
			return true;
		/* With no counter to be had, the module steps. */
		if ((!leg && stop.steps >= COUNTED_LEG / 2) || !go_on(spinner, &stop, leg))
			return false;
	}
	return false;
}

/* Returns false if there is no device. With no thread, no stop comes. */
static bool start(struct spinner *spinner, struct ibudget_request request, uint64_t count)
{
	request.flags |= IBUDGET_F_HOLD;
	request.count = count;
	spinner->request = request;
	spinner->device = open(IBUDGET_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (spinner->device >= 0)
		bare_thread_start(&spinner->thread, spin, spinner);
	return spinner->device >= 0;
}

/* Told first, it does not spin for a time slice once it is released. */
static void end(struct spinner *spinner)
{
	spinner->thread.is_to_end = true;
	close(spinner->device);
	bare_thread_end(&spinner->thread);
}

bool count_through_stops(const struct meter *meter, int64_t *error)
{
	struct spinner spinner;
	bool counted;

	*error = 0;
	if (!start(&spinner, meter_request(meter, IBUDGET_UNLIMITED), COUNTED_LEG))
		return true;
	counted = drive(&spinner, error);
	end(&spinner);
	return counted;
}

/* A held thread keeps them on. One whose count has an error needs every one of them. */
void with_hooks_on(void (*job)(void *context, char *memory), void *context, char *memory)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.engine = IBUDGET_ENGINE_PMU, .calibration.error_per_entry = 1);
	struct spinner keeper;
	struct ibudget_event stop;
	bool has_keeper = start(&keeper, request, 0);

	if (has_keeper)
		await_stop(&keeper, &stop);
	job(context, memory);
	if (has_keeper)
		end(&keeper);
}
