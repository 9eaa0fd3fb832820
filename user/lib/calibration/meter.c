// SPDX-License-Identifier: LGPL-2.1
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/ibudget_models.h>

#include "lib/calibration/meter.h"

/* A wait for an overflow runs about this many instructions between two system calls. */
#define STRETCH 20000
#define PAUSE 2000000
/* Retired locked instructions that were speculative (ls_locks.spec_lock_hi_spec). */
#define AMD_SPECULATIVE_LOCKS 0x0825

struct reading {
	uint64_t count;
	uint64_t time_enabled;
	uint64_t time_running;
};

/* The members of a group start and stop with its leader. */
static int open_event(uint32_t type, uint64_t config, uint64_t period, int leader)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = period,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader < 0,
		.pinned = leader < 0,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static int open_instructions(unsigned int pmu, uint64_t period)
{
	return open_event(PERF_TYPE_HARDWARE,
			  (uint64_t)pmu << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_INSTRUCTIONS, period,
			  -1);
}

static int open_count(const struct meter *meter, uint64_t period)
{
	unsigned int pmu = meter->calibration.pmu;

	if (!meter->branches)
		return open_instructions(pmu, period);
	return open_event(pmu ?: PERF_TYPE_RAW, ibudget_branch_spec(meter->branches)->event, period,
			  -1);
}

static int open_device(void)
{
	return open(IBUDGET_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
}

/* A pinned event that has found no counter reads as empty; on the wrong core it never runs. */
static bool read_event(int fd, struct reading *reading)
{
	return read(fd, reading, sizeof(*reading)) == sizeof(*reading) &&
	       reading->time_running >= reading->time_enabled / 2;
}

static struct frame perf_frame(const struct meter *meter, int fd)
{
	return (struct frame){ fd,
			       { PERF_EVENT_IOC_ENABLE, 0 },
			       { PERF_EVENT_IOC_DISABLE, 0 },
			       meter->memory,
			       meter->copy };
}

int meter_perf_error(void)
{
	int fd = open_instructions(0, 0);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

int meter_speculative_locks(void)
{
	const struct workload *workload = &workloads[WORKLOAD_LOCKS];
	int fd = open_event(PERF_TYPE_RAW, AMD_SPECULATIVE_LOCKS, 0, -1), word = 0;
	struct frame frame = perf_frame(&(struct meter){ .memory = (char *)&word }, fd);
	struct reading reading;
	bool counted;

	if (fd < 0)
		return -1;
	workload->run(&frame, workload->laps);
	counted = read_event(fd, &reading);
	close(fd);
	return counted ? reading.count > 0 : -1;
}

static bool open_correction(struct meter *meter)
{
	const struct ibudget_model_spec *model = ibudget_model_spec(meter->calibration.model);
	int *events = meter->events;

	if (model->correction == IBUDGET_CORRECT_NOTHING)
		return true;
	events[METER_CORRECTION] = open_event(PERF_TYPE_RAW, model->event, 0, events[METER_COUNT]);
	return events[METER_CORRECTION] >= 0;
}

struct meter meter_for(const struct ibudget_calibration *calibration, char *memory)
{
	struct meter meter = { *calibration, .memory = memory, .events = { -1, -1 }, .device = -1 };

	meter.calibration.min_period = METER_MIN_PERIOD;
	meter.calibration.error_per_entry = 0;
	meter.calibration.error_per_million = 0;
	return meter;
}

struct meter meter_for_branches(enum ibudget_branch_event event, unsigned int pmu, char *memory)
{
	struct meter meter = meter_for(&(struct ibudget_calibration){ .pmu = pmu }, memory);

	meter.branches = event;
	return meter;
}

struct ibudget_request meter_request(const struct meter *meter, uint64_t limit)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_MARGIN, .count = limit,
				.engine = IBUDGET_ENGINE_PMU, .calibration = meter->calibration);

	if (meter->branches) {
		request.flags |= IBUDGET_F_BRANCHES;
		request.count = IBUDGET_UNLIMITED;
		request.branches =
			(struct ibudget_branches){ .count = limit, .event = meter->branches };
	}
	return request;
}

static bool open_module(struct meter *meter)
{
	struct ibudget_request request = meter_request(meter, IBUDGET_UNLIMITED);
	int thread;

	request.flags |= IBUDGET_F_QUIET;
	meter->device = open_device();
	thread = ioctl(meter->device, IBUDGET_ARM, &request);
	meter->thread = thread;
	if (thread < 0)
		meter_close(meter);
	return thread > 0;
}

static bool open_perf(struct meter *meter)
{
	meter->events[METER_COUNT] = open_count(meter, 0);
	if (meter->events[METER_COUNT] >= 0 && open_correction(meter))
		return true;
	meter_close(meter);
	return false;
}

bool meter_open(struct meter *meter)
{
	bool is_open = meter->device >= 0 || meter->events[METER_COUNT] >= 0;

	return is_open || open_module(meter) || open_perf(meter);
}

bool meter_open_quickly(struct meter *meter)
{
	return open_perf(meter) || open_module(meter);
}

void meter_close(struct meter *meter)
{
	enum ibudget_branch_event branches = meter->branches;

	for (int i = 0; i < METER_EVENTS; i++) {
		if (meter->events[i] >= 0)
			close(meter->events[i]);
	}
	if (meter->device >= 0)
		close(meter->device);
	*meter = meter_for(&meter->calibration, meter->memory);
	meter->branches = branches;
}

static bool count_by_perf(struct meter *meter, const struct workload *workload, uint64_t laps,
			  uint64_t *count)
{
	struct frame frame = perf_frame(meter, meter->events[METER_COUNT]);
	uint64_t counts[METER_EVENTS] = { 0 }, excess;

	workload->run(&frame, laps);
	for (int i = 0; i < METER_EVENTS && meter->events[i] >= 0; i++) {
		struct reading reading;

		if (!read_event(meter->events[i], &reading))
			return false;
		counts[i] = reading.count - meter->totals[i];
		meter->totals[i] = reading.count;
	}
	/* The frame ends in a call of its own. With no correction, the weight is 0. */
	excess = counts[METER_CORRECTION] - (laps * workload->calls + 1);
	*count = counts[METER_COUNT] - excess * meter->calibration.weight;
	return true;
}

static bool count_by_module(struct meter *meter, const struct workload *workload, uint64_t laps,
			    uint64_t *count)
{
	struct ibudget_event before = { .size = sizeof(before), .thread = meter->thread };
	struct ibudget_event after = before;
	struct frame frame = { meter->device,
			       { IBUDGET_QUERY, &before },
			       { IBUDGET_QUERY, &after },
			       meter->memory,
			       meter->copy };

	/* With no counter the module steps, which is slow, and exact whatever the model. */
	if (ioctl(meter->device, IBUDGET_QUERY, &before) || before.steps)
		return false;
	workload->run(&frame, laps);
	*count = meter_reading(meter, &after) - meter_reading(meter, &before);
	return after.engine == IBUDGET_ENGINE_PMU && !after.steps && !meter_has_lost(&after);
}

bool meter_count(struct meter *meter, const struct workload *workload, uint64_t laps,
		 int64_t *error)
{
	uint64_t count;

	if (!(meter->device >= 0 ? count_by_module : count_by_perf)(meter, workload, laps, &count))
		return false;
	if (meter->branches)
		*error = (int64_t)(count - laps * (workload->branches + 1));
	else
		*error = (int64_t)(count - laps * workload->instructions - frame_instructions);
	return true;
}

void meter_outlast_pause(struct meter *meter)
{
	const struct workload *workload = &workloads[WORKLOAD_PLAIN];
	int64_t error;

	meter_close(meter);
	if (meter_open_quickly(meter))
		meter_count(meter, workload, PAUSE / workload->instructions, &error);
	meter_close(meter);
}

static void on_overflow(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
	if (number == SIGIO)
		ioctl(info->si_fd, PERF_EVENT_IOC_DISABLE, 0);
}

static bool signal_overflows(int sampler)
{
	struct sigaction action = { .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO };
	sigset_t io;

	sigemptyset(&io);
	sigaddset(&io, SIGIO);
	/* The ioctl also binds the symbol, which the handler must not spend instructions on. */
	return !sigaction(SIGIO, &action, NULL) && !sigprocmask(SIG_UNBLOCK, &io, NULL) &&
	       !fcntl(sampler, F_SETOWN, getpid()) && !fcntl(sampler, F_SETSIG, SIGIO) &&
	       !fcntl(sampler, F_SETFL, O_ASYNC) && !ioctl(sampler, PERF_EVENT_IOC_RESET, 0);
}

static bool skid_by_perf(int sampler, const struct workload *workload, uint64_t period,
			 char *memory, uint64_t *skid)
{
	/* It ends in no command: to disable the event would lose an overflow that is under way. */
	struct frame frame = { sampler, { PERF_EVENT_IOC_ENABLE, 0 }, .memory = memory };
	struct reading earlier, later;

	if (!signal_overflows(sampler))
		return false;
	*skid = METER_MAX_SKID;
	for (int run = 0; run < METER_MAX_SKID / STRETCH; run++) {
		workload->run(&frame, STRETCH / workload->instructions);
		frame.fd = -1;
		if (!read_event(sampler, &earlier) || !read_event(sampler, &later))
			return false;
		/* The handler has stopped it. */
		if (later.count == earlier.count) {
			*skid = later.count - period;
			return later.count >= period;
		}
	}
	return true;
}

static bool skid_by_module(int device, const struct meter *meter, const struct workload *workload,
			   uint64_t period, uint64_t *skid)
{
	struct ibudget_request request = meter_request(meter, period + 1);
	struct frame frame = { .fd = -1, .memory = meter->memory };
	struct ibudget_event stop;

	if (ioctl(device, IBUDGET_ARM, &request) < 0)
		return false;
	*skid = METER_MAX_SKID;
	for (int run = 0; run < METER_MAX_SKID / STRETCH; run++) {
		workload->run(&frame, STRETCH / workload->instructions);
		if (read(device, &stop, sizeof(stop)) > 0) {
			*skid = meter->branches ? stop.branches - period : stop.skid;
			return stop.steps < period / 2 && !meter_has_lost(&stop);
		}
	}
	return true;
}

/* perf comes first, since the module's timer makes a lost overflow look like a late one. */
bool meter_skid(const struct meter *meter, const struct workload *workload, uint64_t period,
		uint64_t *skid)
{
	int sampler = open_count(meter, period);
	int fd = sampler >= 0 ? sampler : open_device();
	bool measured;

	if (fd < 0)
		return false;
	measured = sampler >= 0 ? skid_by_perf(fd, workload, period, meter->memory, skid) :
				  skid_by_module(fd, meter, workload, period, skid);
	close(fd);
	return measured;
}
