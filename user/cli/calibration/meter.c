// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/ibudget_models.h>

#include "meter.h"

enum {
	INSTRUCTIONS,
	CORRECTION,
	PAGE_FAULTS
};

/* A wait for an overflow runs about this many instructions between two system calls. */
#define STRETCH 20000

struct reading {
	uint64_t count;
	uint64_t time_enabled;
	uint64_t time_running;
};

static int sampler;
static struct reading reading_at_overflow;
static volatile sig_atomic_t overflowed;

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

static int open_instructions(uint64_t period)
{
	return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, period, -1);
}

/* A pinned event that has found no counter reads as empty; on the wrong core it never runs. */
static bool read_event(int fd, struct reading *reading)
{
	return read(fd, reading, sizeof(*reading)) == sizeof(*reading) &&
	       reading->time_running >= reading->time_enabled / 2;
}

static struct frame perf_frame(int fd)
{
	return (struct frame){ fd, { PERF_EVENT_IOC_ENABLE, 0 }, { PERF_EVENT_IOC_DISABLE, 0 } };
}

int meter_perf_error(void)
{
	int fd = open_instructions(0);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

int64_t meter_raw_event(uint64_t event, const struct workload *workload)
{
	int fd = open_event(PERF_TYPE_RAW, event, 0, -1);
	struct frame frame = perf_frame(fd);
	struct reading reading;
	bool counted;

	if (fd < 0)
		return -1;
	workload->run(&frame, workload->laps);
	counted = read_event(fd, &reading);
	close(fd);
	return counted ? (int64_t)reading.count : -1;
}

static bool open_corrections(struct meter *meter)
{
	const struct ibudget_model_spec *model = ibudget_model_spec(meter->calibration.model);
	int *events = meter->events;

	if (model->correction == IBUDGET_CORRECT_NOTHING)
		return true;
	events[CORRECTION] = open_event(PERF_TYPE_RAW, model->event, 0, events[INSTRUCTIONS]);
	if (model->correction != IBUDGET_CORRECT_INTERRUPTS || events[CORRECTION] < 0)
		return events[CORRECTION] >= 0;
	events[PAGE_FAULTS] =
		open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0, events[INSTRUCTIONS]);
	return events[PAGE_FAULTS] >= 0;
}

static bool arm_self(struct meter *meter)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_QUIET, .count = IBUDGET_UNLIMITED,
				.engine = IBUDGET_ENGINE_PMU, .calibration = meter->calibration);
	int thread = ibudget_open(&meter->handle) ?: ibudget_arm(meter->handle, &request);

	meter->thread = thread;
	return thread > 0;
}

bool meter_open(struct meter *meter, enum ibudget_model model, unsigned int weight)
{
	*meter = (struct meter){
		.calibration = { .model = model, .weight = weight },
		.events = { open_instructions(0), -1, -1 },
	};
	if (meter->events[INSTRUCTIONS] >= 0 ? open_corrections(meter) : arm_self(meter))
		return true;
	meter_close(meter);
	return false;
}

void meter_close(struct meter *meter)
{
	for (int i = 0; i < METER_EVENTS; i++) {
		if (meter->events[i] >= 0)
			close(meter->events[i]);
	}
	ibudget_close(meter->handle);
}

static bool count_by_perf(struct meter *meter, const struct workload *workload, uint64_t laps,
			  uint64_t *count)
{
	struct frame frame = perf_frame(meter->events[INSTRUCTIONS]);
	uint64_t counts[METER_EVENTS] = { 0 }, excess;

	workload->run(&frame, laps);
	for (int i = 0; i < METER_EVENTS && meter->events[i] >= 0; i++) {
		struct reading reading;

		if (!read_event(meter->events[i], &reading))
			return false;
		counts[i] = reading.count - meter->totals[i];
		meter->totals[i] = reading.count;
	}
	excess = counts[CORRECTION] + counts[PAGE_FAULTS];
	/* The frame ends in a call of its own. */
	if (ibudget_model_spec(meter->calibration.model)->correction ==
	    IBUDGET_CORRECT_FAR_BRANCHES)
		excess -= laps * workload->calls + 1;
	*count = counts[INSTRUCTIONS] - excess * meter->calibration.weight;
	return true;
}

static bool count_by_module(struct meter *meter, const struct workload *workload, uint64_t laps,
			    uint64_t *count)
{
	struct ibudget_event before = { .size = sizeof(before), .thread = meter->thread };
	struct ibudget_event after = before;
	struct frame frame = { ibudget_fd(meter->handle),
			       { IBUDGET_QUERY, &before },
			       { IBUDGET_QUERY, &after } };

	/* With no counter the module steps, which is slow, and exact whatever the model. */
	if (ibudget_query(meter->handle, meter->thread, &before) || before.steps)
		return false;
	workload->run(&frame, laps);
	*count = after.instructions - before.instructions;
	return after.engine == IBUDGET_ENGINE_PMU && !after.steps &&
	       !(after.flags & IBUDGET_E_INEXACT);
}

bool meter_count(struct meter *meter, const struct workload *workload, uint64_t laps,
		 int64_t *error)
{
	uint64_t count;

	if (!(meter->handle ? count_by_module : count_by_perf)(meter, workload, laps, &count))
		return false;
	*error = (int64_t)(count - laps * workload->instructions - frame_instructions);
	return true;
}

static void on_overflow(int number)
{
	int saved = errno;

	if (number == SIGIO && !overflowed) {
		ioctl(sampler, PERF_EVENT_IOC_DISABLE, 0);
		read_event(sampler, &reading_at_overflow);
	}
	overflowed = true;
	errno = saved;
}

static void run_until_overflow(const struct workload *workload, const struct frame *frame)
{
	for (int run = 0; run < METER_MAX_SKID / STRETCH && !overflowed; run++)
		workload->run(frame, STRETCH / workload->instructions);
}

static bool skid_by_perf(const struct workload *workload, uint64_t period, uint64_t *skid)
{
	/* It ends in no command: to disable the event would lose an overflow that is under way. */
	struct frame frame = { .fd = sampler, .begin.command = PERF_EVENT_IOC_ENABLE };
	struct reading last;
	bool counted;

	reading_at_overflow.count = 0;
	/* The ioctl also binds the symbol, which the handler must not spend instructions on. */
	counted = !fcntl(sampler, F_SETOWN, getpid()) && !fcntl(sampler, F_SETFL, O_ASYNC) &&
		  !ioctl(sampler, PERF_EVENT_IOC_RESET, 0);
	if (counted)
		run_until_overflow(workload, &frame);
	counted = counted && read_event(sampler, &last);
	close(sampler);
	*skid = overflowed ? reading_at_overflow.count - period : METER_MAX_SKID;
	return counted && (!overflowed || reading_at_overflow.count >= period);
}

static bool skid_by_module(const struct workload *workload, uint64_t period, uint64_t *skid)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_MARGIN, .count = period + 1,
				.engine = IBUDGET_ENGINE_PMU);
	struct ibudget_event stop = IBUDGET_EVENT_INIT;
	struct ibudget *handle;
	bool armed;

	if (ibudget_open(&handle))
		return false;
	armed = ibudget_arm(handle, &request) > 0;
	if (armed)
		run_until_overflow(workload, &(struct frame){ .fd = -1 });
	*skid = ibudget_next_event(handle, &stop, 0) > 0 ? stop.skid : METER_MAX_SKID;
	ibudget_close(handle);
	return armed && stop.steps < period / 2 && !(stop.flags & IBUDGET_E_INEXACT);
}

bool meter_skid(const struct workload *workload, uint64_t period, uint64_t *skid)
{
	struct sigaction action = { .sa_handler = on_overflow, .sa_flags = SA_RESTART };

	sigaction(SIGIO, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	overflowed = false;
	sampler = open_instructions(period);
	return (sampler >= 0 ? skid_by_perf : skid_by_module)(workload, period, skid);
}
