// SPDX-License-Identifier: LGPL-2.1
/* A handle of /dev/ibudget: its calls, and the calibration that it puts into requests. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include <ibudget.h>

#include "lib/calibration/cache.h"

/* The module takes no others. */
#define MIN_REQUEST_SIZE offsetof(struct ibudget_request, calibration)
#define MAX_REQUEST_SIZE 4096

struct counter {
	struct ibudget_calibration calibration; /* all zero if there is no counter */
	__u64 margin; /* 0 for the module's own */
	bool is_unchecked; /* there is one, but it could not be calibrated */
};

struct ibudget {
	int fd;
	struct counter counter;
};

struct outgoing {
	const struct ibudget *handle;
	struct ibudget_request request;
};

static int call(const struct ibudget *handle, unsigned long command, const void *argument)
{
	int result = ioctl(handle->fd, command, argument);

	return result < 0 ? -errno : result;
}

int ibudget_open_fd_raw(struct ibudget **handle, int fd)
{
	*handle = malloc(sizeof(**handle));
	if (!*handle) {
		close(fd);
		return -ENOMEM;
	}
	/* The counter at its word. The module takes a calibration that is all zero for none. */
	**handle = (struct ibudget){ fd, { .calibration.min_period = METER_MIN_PERIOD } };
	return 0;
}

int ibudget_open_raw(struct ibudget **handle)
{
	/* Non-blocking, since another thread may take the event that poll() announced. */
	int fd = open(IBUDGET_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -errno : ibudget_open_fd_raw(handle, fd);
}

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

static int check_counter(struct ibudget *handle)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;

	handle->counter = (struct counter){ 0 };
	if (call(handle, IBUDGET_INFO, &info))
		handle->counter.is_unchecked = true;
	else if (info.flags & IBUDGET_I_COUNTER)
		handle->counter = calibrated(info.flags & IBUDGET_I_SPECLOCKMAP);
	return 0;
}

int ibudget_open_fd(struct ibudget **handle, int fd)
{
	return ibudget_open_fd_raw(handle, fd) ?: check_counter(*handle);
}

int ibudget_open(struct ibudget **handle)
{
	return ibudget_open_raw(handle) ?: check_counter(*handle);
}

void ibudget_close(struct ibudget *handle)
{
	if (!handle)
		return;
	close(handle->fd);
	free(handle);
}

int ibudget_fd(const struct ibudget *handle)
{
	return handle->fd;
}

int ibudget_get_info(struct ibudget *handle, struct ibudget_info *info)
{
	int error = call(handle, IBUDGET_INFO, info);

	if (!error && handle->counter.margin)
		info->margin = handle->counter.margin;
	return error;
}

/* A bound is of no use to a caller that has turned off the events that carry it. */
static bool must_step(const struct counter *counter, const struct ibudget_request *request)
{
	const struct ibudget_calibration *known = &counter->calibration;

	return counter->is_unchecked || (request->flags & IBUDGET_F_QUIET &&
					 (known->error_per_entry || known->error_per_million));
}

/* Fills in what @request leaves open. Async-signal-safe. */
static void fill_in(const struct counter *counter, struct ibudget_request *request)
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

/* The caller's request may be of an earlier release or a later one, and so of another size. */
static bool can_copy(const struct ibudget_request *request)
{
	if (!request || request->size < MIN_REQUEST_SIZE || request->size > MAX_REQUEST_SIZE)
		return false;
	for (size_t i = sizeof(*request); i < request->size; i++) {
		if (((const char *)request)[i])
			return false;
	}
	return true;
}

/*
 * Returns what to send. What follows the system call is a part of a caller's own count, so this is
 * out of line, and leaves nothing for registers to keep and restore.
 */
static __attribute__((noinline)) const void *prepare(struct outgoing *outgoing,
						     const struct ibudget *handle,
						     const struct ibudget_request *request)
{
	*outgoing = (struct outgoing){ .handle = handle };
	if (!can_copy(request))
		return request;
	memcpy(&outgoing->request, request, MIN(request->size, sizeof(*request)));
	outgoing->request.size = sizeof(*request);
	fill_in(&handle->counter, &outgoing->request);
	return &outgoing->request;
}

int ibudget_arm(struct ibudget *handle, const struct ibudget_request *request)
{
	struct outgoing outgoing;
	const void *argument = prepare(&outgoing, handle, request);

	return call(outgoing.handle, IBUDGET_ARM, argument);
}

int ibudget_rearm(struct ibudget *handle, const struct ibudget_request *request)
{
	struct outgoing outgoing;
	const void *argument = prepare(&outgoing, handle, request);

	return call(outgoing.handle, IBUDGET_REARM, argument);
}

int ibudget_query(struct ibudget *handle, unsigned int thread, struct ibudget_event *status)
{
	status->thread = thread;
	return call(handle, IBUDGET_QUERY, status);
}

int ibudget_cancel(struct ibudget *handle, unsigned int thread, struct ibudget_event *status)
{
	struct ibudget_event unwanted = IBUDGET_EVENT_INIT;

	if (!status)
		status = &unwanted;
	status->thread = thread;
	return call(handle, IBUDGET_CANCEL, status);
}

int ibudget_intercept(struct ibudget *handle, const struct ibudget_intercept *intercept)
{
	return call(handle, IBUDGET_INTERCEPT, intercept);
}

int ibudget_control(struct ibudget *handle, unsigned int thread, unsigned int command)
{
	struct ibudget_control control = {
		.size = sizeof(control),
		.thread = thread,
		.command = command,
	};

	return call(handle, IBUDGET_CONTROL, &control);
}

int ibudget_copy(struct ibudget *handle, const struct ibudget_copy *copy)
{
	return call(handle, IBUDGET_COPY, copy);
}

int ibudget_is_shared(struct ibudget *handle, const struct ibudget_object *object)
{
	return call(handle, IBUDGET_IS_SHARED, object);
}

int ibudget_borrow(struct ibudget *handle, const struct ibudget_object *object)
{
	return call(handle, IBUDGET_BORROW, object);
}

int ibudget_mark(struct ibudget *handle, const struct ibudget_marks *marks)
{
	return call(handle, IBUDGET_MARK, marks);
}

int ibudget_set_parting(struct ibudget *handle, const struct ibudget_parting *parting)
{
	return call(handle, IBUDGET_PARTING, parting);
}

int ibudget_relay(struct ibudget *handle, const struct ibudget_relay *relay)
{
	return call(handle, IBUDGET_RELAY, relay);
}

static int read_event(struct ibudget *handle, struct ibudget_event *event)
{
	__u32 size = event->size;
	ssize_t result = read(handle->fd, event, size);

	/* The caller reuses it, but a failed read may clear it. */
	event->size = size;
	return result < 0 ? -errno : 1;
}

int ibudget_next_event(struct ibudget *handle, struct ibudget_event *event, int timeout_ms)
{
	struct pollfd device = { .fd = handle->fd, .events = POLLIN };
	int result;

	while ((result = read_event(handle, event)) == -EAGAIN) {
		int ready = timeout_ms ? poll(&device, 1, timeout_ms) : 0;

		if (ready <= 0)
			return ready ? -errno : 0;
	}
	return result;
}

bool ibudget_is_trap(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == SI_QUEUE &&
	       info->si_value.sival_int == IBUDGET_SIGVAL;
}
