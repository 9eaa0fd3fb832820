// SPDX-License-Identifier: GPL-2.0

#include <linux/ibudget_models.h>
#include <linux/math64.h>
#include <linux/sched/task_stack.h>
#include <linux/siphash.h>
#include <asm/irq_regs.h>

#include "clock/counter.h"
#include "compat/perf.h"

/* perf refuses a period with the top bit set. Drivers split one that their registers cannot hold. */
#define MAX_PERIOD BIT_ULL(60)
/* An overflow that is further off than this is days away, and wanted by nobody. */
#define MAX_WATCHED_PERIOD BIT_ULL(56)
#define MILLION 1000000
/* A counter that is on adds to each context switch, so one that has fallen out of use goes off. */
#define MAX_PAUSES 8
/* An alarm that is early by less than this part of its period is not worth a call of perf's. */
#define EARLY_PART 16

struct ibudget_probeset ibudget_irq_probes;

/* Each model but the plain one takes the far branches off. */
static bool is_corrected(const struct ibudget_counter *c)
{
	return c->calibration.model != IBUDGET_MODEL_PLAIN;
}

/* Over the thread's whole life, and those of its system calls too. */
static unsigned long all_faults(struct ibudget_counter *c)
{
	return READ_ONCE(c->kick->task->min_flt) + READ_ONCE(c->kick->task->maj_flt);
}

static bool has_error(const struct ibudget_counter *c)
{
	return c->calibration.error_per_entry || c->calibration.error_per_million;
}

static bool is_calibrated(const struct ibudget_counter *c)
{
	return memchr_inv(&c->calibration, 0, sizeof(c->calibration));
}

static bool needs_entries(const struct ibudget_counter *c)
{
	return is_corrected(c) || has_error(c);
}

bool ibudget_calibration_is_valid(const struct ibudget_calibration *calibration)
{
	bool is_plain = calibration->model == IBUDGET_MODEL_PLAIN;

	return (is_plain || calibration->model >= IBUDGET_MODEL_INTEL_FAR_BRANCHES) &&
	       calibration->model <= IBUDGET_MODEL_AMD_FAR_BRANCHES &&
	       is_plain == !calibration->weight && calibration->weight <= IBUDGET_MAX_WEIGHT &&
	       calibration->error_per_entry <= IBUDGET_MAX_ERROR &&
	       calibration->error_per_million <= IBUDGET_MAX_ERROR;
}

static struct perf_event *open_event(struct task_struct *task, u32 type, u64 config,
				     perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = handler || type == PERF_TYPE_HARDWARE ? MAX_PERIOD : 0,
		.disabled = 1,
		.pinned = 1, /* never multiplexed */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	return perf_event_create_kernel_counter(&attr, -1, task, handler, context);
}

static u64 instructions_on(u32 pmu)
{
	return (u64)pmu << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_INSTRUCTIONS;
}

/* perf offers an event of a type that it does not know to every PMU in turn. */
static bool is_cpus_pmu(u32 pmu)
{
	struct perf_event *event =
		open_event(current, PERF_TYPE_HARDWARE, instructions_on(pmu), NULL, NULL);
	bool counts;

	if (IS_ERR(event))
		return false;
	counts = !pmu || event->pmu->type == pmu;
	perf_event_release_kernel(event);
	return counts;
}

/* Returns IBUDGET_I_*. */
u32 ibudget_counter_info_flags(void)
{
	u32 flags = is_cpus_pmu(0) ? IBUDGET_I_COUNTER : 0;
	struct ibudget_speclock speclock = {};

	if (ibudget_speclock_probe(&speclock) && speclock.seen)
		flags |= IBUDGET_I_SPECLOCKMAP;
	return flags;
}

static u64 read_anywhere(struct perf_event *event)
{
	u64 enabled, running;

	return event ? perf_event_read_value(event, &enabled, &running) : 0;
}

/*
 * The thread is in the kernel. If the far branches have moved since it was last seen here, it has
 * been to user mode and back, which explains one of them, however often it is seen on this visit.
 * Any more are its own iret, far jump, far call or far return, which the model wrongly takes off the
 * count; or else ways into the kernel that nothing has seen.
 *
 * In the thread. In an NMI only if that has come in user mode.
 */
static void witness_entry(struct ibudget_counter *c)
{
	struct perf_event *correction;
	unsigned long flags;
	u64 moved;

	if (!READ_ONCE(c->running) || !is_corrected(c))
		return;
	local_irq_save(flags);
	correction = READ_ONCE(c->correction);
	moved = correction ? ibudget_perf_read_local(correction) - c->far_branches : 0;
	if (moved) {
		c->far_branches += moved;
		WRITE_ONCE(c->unexplained, c->unexplained + moved - 1);
	}
	local_irq_restore(flags);
}

/* The key need be no secret: a program that contrives a collision spoils only its own count. */
static u64 digest_of(struct pt_regs *regs)
{
	static const siphash_key_t key;
	u64 values[IBUDGET_NR_REGS] = {};

	ibudget_arch_save_regs(regs, values);
	return siphash(values, sizeof(values), &key);
}

/*
 * In the alarm of a throttle that came in user mode. It normally comes before the next instruction.
 * Nothing promises that, and a throttled counter would have missed them: the registers tell.
 */
static bool has_outrun_throttle(struct ibudget_counter *c)
{
	return current != c->kick->task || digest_of(current_pt_regs()) != c->regs_at_throttle;
}

static void on_alarm(struct irq_work *work)
{
	struct ibudget_counter *c = container_of(work, struct ibudget_counter, alarm);

	if (READ_ONCE(c->throttled) && c->throttled_in_user_mode && has_outrun_throttle(c))
		WRITE_ONCE(c->lost, true);
	ibudget_kick(c->kick);
}

/*
 * In an NMI that throttles kernel mode, where the registers may be half saved or about to change. Returns
 * whether the thread is sure to be kicked before its next instruction.
 */
static bool kick_in_time(struct ibudget_counter *c)
{
	/* It is being switched, and so has been kicked to check. */
	if (current != c->kick->task)
		return true;
	/* An earlier alarm may still be waiting on a CPU that the thread has left. */
	return c->alarm_cpu == smp_processor_id() && ibudget_arch_hasten_irq_work();
}

/* In NMI on x86, whose return to user mode runs no work: it takes an ordinary interrupt. */
static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct ibudget_counter *c = event->overflow_handler_context;
	bool running = READ_ONCE(c->running);
	bool throttles = running && ibudget_perf_is_throttled(event) && !READ_ONCE(c->throttled);

	/* Each retry period would bring another. */
	if (!running)
		WRITE_ONCE(c->pauses_left, 0);
	if (throttles) {
		c->throttled_in_user_mode = user_mode(regs);
		if (user_mode(regs))
			c->regs_at_throttle = digest_of(regs);
		WRITE_ONCE(c->correction_at_throttle,
			   ibudget_perf_read_local(READ_ONCE(c->correction)));
		WRITE_ONCE(c->throttled, true);
	}
	WRITE_ONCE(c->overflowed, true);
	/* An interrupt of our own could come after the return to user mode. */
	if (!in_nmi() && current == c->kick->task) {
		ibudget_kick(c->kick);
		return;
	}
	if (irq_work_queue(&c->alarm))
		c->alarm_cpu = smp_processor_id();
	if (throttles && !user_mode(regs) && !kick_in_time(c))
		WRITE_ONCE(c->lost, true);
}

static int open_error(const struct perf_event *event)
{
	return PTR_ERR(event) == -ENOMEM || PTR_ERR(event) == -ESRCH ? PTR_ERR(event) : -ENODEV;
}

static int create(struct ibudget_counter *c, u32 type, u64 config,
		  const struct ibudget_calibration *calibration)
{
	struct perf_event *event, *correction = NULL;
	u32 pmu = calibration->pmu;
	int error;

	if (c->event)
		return 0;
	might_sleep();
	/* perf checks no rights here, so a raw event must not go to a tracer or the like. */
	if (pmu && !is_cpus_pmu(pmu))
		return -ENODEV;
	c->calibration = *calibration;
	c->earlier_faults = all_faults(c);
	c->sees_faults = ibudget_probeset_has(&ibudget_irq_probes, "page_fault_user");
	c->alarm = IRQ_WORK_INIT_HARD(on_alarm);
	/*
	 * perf evicts the younger event first. An uncorrected stretch would make the count too high,
	 * where that of a loss has to be a lower bound.
	 */
	if (is_corrected(c))
		correction = open_event(c->kick->task, pmu ?: PERF_TYPE_RAW,
					ibudget_model_spec(calibration->model)->event, NULL, NULL);
	if (IS_ERR(correction))
		return open_error(correction);
	event = open_event(c->kick->task, type, config, on_overflow, c);
	if (IS_ERR(event)) {
		error = open_error(event);
		goto release_correction;
	}
	error = needs_entries(c) ? ibudget_probeset_get(&ibudget_irq_probes) : 0;
	if (error)
		goto release_event;
	WRITE_ONCE(c->correction, correction);
	WRITE_ONCE(c->event, event);
	return 0;

release_event:
	perf_event_release_kernel(event);
release_correction:
	if (correction)
		perf_event_release_kernel(correction);
	return error;
}

int ibudget_counter_create(struct ibudget_counter *c, const struct ibudget_calibration *calibration)
{
	return create(c, PERF_TYPE_HARDWARE, instructions_on(calibration->pmu), calibration);
}

/* No way into the kernel is a branch, so this count has no correction and no error. */
int ibudget_counter_create_for_branches(struct ibudget_counter *c, enum ibudget_branch_event event,
					const struct ibudget_calibration *calibration)
{
	struct ibudget_calibration plain = { .min_period = calibration->min_period,
					     .pmu = calibration->pmu };

	if ((event >= IBUDGET_BRANCHES_ARM) != IS_ENABLED(CONFIG_ARM64))
		return -ENODEV;
	return create(c, plain.pmu ?: PERF_TYPE_RAW, ibudget_branch_spec(event)->event, &plain);
}

void ibudget_counter_destroy(struct ibudget_counter *c)
{
	struct perf_event *event = c->event, *correction = c->correction;

	might_sleep();
	if (!event)
		return;
	WRITE_ONCE(c->running, false);
	c->is_on = false;
	WRITE_ONCE(c->event, NULL);
	WRITE_ONCE(c->correction, NULL);
	perf_event_release_kernel(event);
	irq_work_sync(&c->alarm);
	if (correction)
		perf_event_release_kernel(correction);
	if (needs_entries(c))
		ibudget_probeset_put(&ibudget_irq_probes);
}

/* With no lock this needs preemption off or RCU. */
static bool either_event(struct ibudget_counter *c, bool (*test)(const struct perf_event *))
{
	struct perf_event *event = READ_ONCE(c->event), *correction = READ_ONCE(c->correction);

	return (event && test(event)) || (correction && test(correction));
}

static u64 time_off(struct ibudget_counter *c)
{
	return ibudget_perf_time_off(READ_ONCE(c->event)) +
	       ibudget_perf_time_off(READ_ONCE(c->correction));
}

/* In the thread. Retirement overwrites an event's state, but not its times. */
void ibudget_counter_check(struct ibudget_counter *c)
{
	unsigned long flags;

	if (!c->on_hardware)
		return;
	local_irq_save(flags);
	if (either_event(c, ibudget_perf_is_inactive) &&
	    (either_event(c, ibudget_perf_is_off_but_not_retired) || time_off(c) != c->time_off))
		WRITE_ONCE(c->lost, true);
	ibudget_speclock_check(&c->speclock);
	local_irq_restore(flags);
}

/*
 * A driver that stops an event while its overflow is under way forgets that overflow, and starts a
 * whole new period. So only the first period is long.
 */
static u64 retry_period(const struct ibudget_counter *c)
{
	return max(c->calibration.min_period, IBUDGET_RETRY_PERIOD);
}

/* Ahead of the call that sets the period, so that no overflow behind that is forgotten. */
static void expect_overflow(struct ibudget_counter *c, u64 period)
{
	c->due = c->raw + period;
	c->overdue = false;
	WRITE_ONCE(c->overflowed, false);
	/* An overflow may have come since the collection, with no instruction behind it. */
	WRITE_ONCE(c->throttled, false);
	WRITE_ONCE(c->running, true);
}

static bool restart(struct ibudget_counter *c, u64 period)
{
	ibudget_counter_stop(c);
	if (perf_event_period(c->event, retry_period(c)))
		return false;
	ibudget_perf_set_first_period(c->event, period);
	expect_overflow(c, period);
	c->is_on = true;
	if (c->correction)
		perf_event_enable(c->correction);
	perf_event_enable(c->event);
	return true;
}

/* Whether the alarm is still to come, no later than it is wanted and not much earlier. */
static bool alarm_can_stay(const struct ibudget_counter *c, u64 period)
{
	u64 left = c->due - c->raw;

	return !READ_ONCE(c->overflowed) && c->due > c->raw && left <= period &&
	       period - left <= period / EARLY_PART;
}

/* A counter that is on takes one call of perf's at most, which also ends a throttle. */
static bool set_alarm(struct ibudget_counter *c, u64 period)
{
	if (!c->is_on || either_event(c, ibudget_perf_is_inactive))
		return restart(c, period);
	/* From here on the handler heeds a throttle. One that came earlier has left @overflowed. */
	WRITE_ONCE(c->running, true);
	if (alarm_can_stay(c, period))
		return true;
	expect_overflow(c, period);
	if (perf_event_period(c->event, period))
		return restart(c, period);
	ibudget_perf_set_later_periods(c->event, retry_period(c));
	return true;
}

/* In the thread. */
static void read_events(struct ibudget_counter *c)
{
	local_irq_disable();
	c->reading = ibudget_perf_read_local(c->event);
	c->correction_reading = ibudget_perf_read_local(c->correction);
	local_irq_enable();
}

static void skip_pause(struct ibudget_counter *c)
{
	u64 correction = c->correction_reading;

	read_events(c);
	c->skipped += c->reading - c->raw;
	c->skipped_correction += c->correction_reading - correction;
	c->raw = c->reading;
	c->far_branches = c->correction_reading;
}

static bool wants_backstop(const struct ibudget_counter *c)
{
	return READ_ONCE(c->running) &&
	       (c->due - c->raw <= MAX_WATCHED_PERIOD || ibudget_arch_is_virtual());
}

/* In the thread, on its way to user mode. */
static void enter_hardware(struct ibudget_counter *c)
{
	lockdep_assert_irqs_disabled();
	WRITE_ONCE(c->on_hardware, true);
	if (wants_backstop(c))
		ibudget_backstop_start();
}

/* A hypervisor can stop the counter, and leave no sign in perf. */
static void look_for_standstill(struct ibudget_counter *c, u64 value)
{
	struct pt_regs *regs = get_irq_regs();

	if (value == c->last_look && regs && user_mode(regs)) {
		WRITE_ONCE(c->is_suspect, true);
		ibudget_kick(c->kick);
	}
	c->last_look = value;
}

/* In the backstop's interrupt of the thread. An overflow that is only skidding has until the next. */
enum ibudget_next_look ibudget_counter_tick(struct ibudget_counter *c)
{
	u64 value;

	if (!wants_backstop(c))
		return IBUDGET_LOOK_NEVER;
	if (c->overdue || (c->on_hardware && either_event(c, ibudget_perf_is_evicted)))
		ibudget_kick(c->kick);
	value = ibudget_perf_read_local(READ_ONCE(c->event));
	if (ibudget_arch_is_virtual())
		look_for_standstill(c, value);
	c->overdue = value >= c->due;
	return c->overdue ? IBUDGET_LOOK_SOON : IBUDGET_LOOK_LATER;
}

/*
 * In the thread, after ibudget_counter_collect(): count, and overflow within @period ticks.
 * Returns false if perf has no counter for it here and now, or none for so short a period.
 */
bool ibudget_counter_run(struct ibudget_counter *c, u64 period)
{
	bool active;

	might_sleep();
	if (period < c->calibration.min_period)
		return false;
	if (!ibudget_speclock_is_known(&c->speclock)) {
		/* The probe can have one of the thread's own counters. */
		ibudget_counter_stop(c);
		if (!ibudget_speclock_probe(&c->speclock))
			return false;
	}
	if (!c->running)
		skip_pause(c);
	WRITE_ONCE(c->pauses_left, MAX_PAUSES);
	if (!set_alarm(c, min(period, MAX_PERIOD)))
		return false;
	local_irq_disable();
	active = !either_event(c, ibudget_perf_is_inactive);
	if (active)
		enter_hardware(c);
	c->time_off = time_off(c);
	local_irq_enable();
	/* It may have moved to another CPU since the probe. */
	if (active && !ibudget_speclock_is_known(&c->speclock))
		ibudget_kick(c->kick);
	return active;
}

static void stop_running(struct ibudget_counter *c)
{
	WRITE_ONCE(c->running, false);
	WRITE_ONCE(c->on_hardware, false);
	WRITE_ONCE(c->throttled, false);
}

/* In the thread, after ibudget_counter_collect(). */
void ibudget_counter_stop(struct ibudget_counter *c)
{
	if (!c->is_on)
		return;
	might_sleep();
	stop_running(c);
	c->is_on = false;
	perf_event_disable(c->event);
	if (c->correction)
		perf_event_disable(c->correction);
}

/* The same for a hold or for steps, behind which it may soon run again. */
void ibudget_counter_pause(struct ibudget_counter *c)
{
	u8 pauses_left = READ_ONCE(c->pauses_left);

	if (!c->is_on || !pauses_left) {
		ibudget_counter_stop(c);
		return;
	}
	stop_running(c);
	WRITE_ONCE(c->pauses_left, pauses_left - 1);
}

/* In the thread, ahead of a collection: it has stepped through some ticks since the pause began. */
void ibudget_counter_expect_ticks(struct ibudget_counter *c)
{
	/* An overflow may have throttled it. */
	if (!c->is_on || c->running || READ_ONCE(c->overflowed) ||
	    ibudget_perf_is_inactive(c->event))
		return;
	local_irq_disable();
	if (ibudget_perf_read_local(c->event) == c->raw)
		WRITE_ONCE(c->lost, true);
	local_irq_enable();
}

/* Ticks since the last ibudget_counter_collect(), given the events' values. */
static u64 uncollected(struct ibudget_counter *c, u64 raw, u64 correction)
{
	u64 excess = (READ_ONCE(c->throttled) ? READ_ONCE(c->correction_at_throttle) : correction) -
		     c->skipped_correction;
	s64 total;

	if (is_corrected(c))
		excess -= READ_ONCE(*c->syscalls);
	/* A loop of nothing but far jumps has to get somewhere too. The error covers this. */
	total = raw - c->skipped - excess * c->calibration.weight;
	if (READ_ONCE(c->unexplained))
		total = max_t(s64, total, READ_ONCE(c->unexplained));
	/* Negative if a running thread is read from outside, or if the model is wrong. */
	return max_t(s64, total - c->collected, 0);
}

/* Ticks since the last ibudget_counter_collect(). */
u64 ibudget_counter_peek(struct ibudget_counter *c)
{
	u64 raw;

	might_sleep();
	if (!c->running)
		return 0;
	/* A thread that has a CPU to itself and makes no calls would never find out. */
	if (either_event(c, ibudget_perf_is_evicted))
		ibudget_kick(c->kick);
	/* Any other thread that is running is seen in the interrupt that reads its events. */
	if (c->kick->task == current)
		witness_entry(c);
	raw = read_anywhere(c->event);
	return uncollected(c, raw, read_anywhere(c->correction));
}

/* As ibudget_counter_peek() in the thread, with interrupts off. */
u64 ibudget_counter_peek_local(struct ibudget_counter *c)
{
	struct perf_event *event = READ_ONCE(c->event);

	if (!event || !READ_ONCE(c->running))
		return 0;
	return uncollected(c, ibudget_perf_read_local(event),
			   ibudget_perf_read_local(READ_ONCE(c->correction)));
}

static u64 calibrated_error(struct ibudget_counter *c, u64 raw)
{
	const struct ibudget_calibration *calibration = &c->calibration;
	u64 entries = local64_read(&c->entries) + READ_ONCE(*c->syscalls);

	if (!has_error(c))
		return 0;
	if (!c->sees_faults)
		entries += all_faults(c) - c->earlier_faults;
	/* One more of each, for rounding and for the entry that is in progress. */
	return (entries + 1) * calibration->error_per_entry +
	       mul_u64_u32_div(raw, calibration->error_per_million, MILLION) + 1;
}

/* Any of the instructions may have been counted again, if a speculative lock was taken back. */
static u64 error_after(struct ibudget_counter *c, u64 raw)
{
	return calibrated_error(c, raw) + READ_ONCE(c->unexplained) * c->calibration.weight +
	       (READ_ONCE(c->speclock.seen) ? raw : 0);
}

/* All that it has seen while it ran, as of the last read. */
static u64 raw_count(struct ibudget_counter *c)
{
	struct perf_event *event;
	u64 raw;

	rcu_read_lock();
	event = READ_ONCE(c->running) ? READ_ONCE(c->event) : NULL;
	raw = event ? ibudget_perf_last_value(event) : c->raw;
	rcu_read_unlock();
	return raw - c->skipped;
}

static bool has_gap(struct ibudget_counter *c)
{
	bool evicted;

	rcu_read_lock();
	evicted = either_event(c, ibudget_perf_is_evicted);
	rcu_read_unlock();
	/* The state comes first: one that is set as the thread switches in has cost nothing. */
	smp_rmb();
	/* Pairs with ibudget_counter_leave(). */
	return (smp_load_acquire(&c->on_hardware) && evicted) || READ_ONCE(c->lost);
}

/* Any context but NMI, after any peek: add what is known of the instructions' count to @event. */
void ibudget_counter_describe(struct ibudget_counter *c, struct ibudget_event *event)
{
	u64 raw = raw_count(c);

	/* Until it has counted, the owner may be creating it. */
	event->error = raw ? error_after(c, raw) : 0;
	if (has_gap(c) || (raw && !is_calibrated(c)))
		event->flags |= IBUDGET_E_INEXACT;
	if (event->error && !(event->flags & IBUDGET_E_INEXACT))
		event->flags |= IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED;
	event->skid = c->skid;
}

/* Likewise for a count of branches. */
bool ibudget_counter_is_exact(struct ibudget_counter *c)
{
	return !has_gap(c) && !(READ_ONCE(c->speclock.seen) && raw_count(c));
}

/* In the thread, ahead of a collection. Returns whether it has run since it was last seen. */
bool ibudget_counter_read(struct ibudget_counter *c)
{
	ibudget_counter_check(c);
	WRITE_ONCE(c->on_hardware, false);
	if (!c->running)
		return false;
	might_sleep();
	witness_entry(c);
	read_events(c);
	return c->reading != c->raw && c->reading != c->returned_at;
}

/* The reading may have a system call in it that is not in @syscalls. */
void ibudget_counter_doubt_syscall(struct ibudget_counter *c)
{
	if (is_corrected(c))
		WRITE_ONCE(c->lost, true);
}

/* The ticks from the last collection to the reading. @lost says that some are missing. */
u64 ibudget_counter_collect(struct ibudget_counter *c, bool *lost)
{
	u64 ticks;

	*lost = READ_ONCE(c->lost);
	if (*lost)
		WRITE_ONCE(c->lost, false);
	if (!c->running)
		return 0;
	/* The call that has shown the loss up may be tallied with no far branch to match. */
	if (*lost && is_corrected(c))
		c->skipped_correction--;
	if (READ_ONCE(c->throttled))
		c->skipped_correction += c->correction_reading - c->correction_at_throttle;
	WRITE_ONCE(c->throttled, false);
	ticks = uncollected(c, c->reading, c->correction_reading);
	c->collected += ticks;
	if (c->reading != c->raw && c->reading >= c->due)
		c->skid = c->reading - c->due;
	c->raw = c->reading;
	/* Perhaps a breakpoint has brought it here, which no probe sees. */
	local64_inc(&c->entries);
	return ticks;
}

/* Whatever perf does to the events now costs nothing, since they are looked at before a return. */
void ibudget_counter_leave(struct ibudget_counter *c)
{
	ibudget_counter_check(c);
	/* Pairs with ibudget_counter_describe(). */
	smp_store_release(&c->on_hardware, false);
}

/* In the thread's sched_switch. It must switch in, or collect, before it runs again. */
void ibudget_counter_switch_out(struct ibudget_counter *c)
{
	witness_entry(c);
	ibudget_counter_leave(c);
}

/*
 * In the thread. Returns whether it can count on as it was: perf may have found no
 * counter for it, and the driver drops an overflow that is under way at a switch. The event's count
 * dates from that switch, and no user instruction has run since.
 */
bool ibudget_counter_switch_in(struct ibudget_counter *c)
{
	struct perf_event *event;
	unsigned long flags;
	bool in_order;

	if (!READ_ONCE(c->running))
		return !READ_ONCE(c->lost);
	local_irq_save(flags);
	event = READ_ONCE(c->event);
	in_order = event && !READ_ONCE(c->lost) && !either_event(c, ibudget_perf_is_inactive) &&
		   ibudget_perf_last_value(event) < c->due &&
		   ibudget_speclock_is_known(&c->speclock);
	if (in_order)
		enter_hardware(c);
	local_irq_restore(flags);
	return in_order;
}

/* In the thread's sys_exit. Returns whether it can count on as it was. */
bool ibudget_counter_syscall_exit(struct ibudget_counter *c)
{
	unsigned long flags;

	if (!READ_ONCE(c->running))
		return !READ_ONCE(c->lost);
	witness_entry(c);
	if (READ_ONCE(current->ptrace)) {
		local_irq_save(flags);
		c->returned_at = ibudget_perf_read_local(READ_ONCE(c->event));
		local_irq_restore(flags);
	}
	return ibudget_counter_switch_in(c);
}

/* In the thread: it has raised a signal, perhaps by an exception. */
void ibudget_counter_exception(struct ibudget_counter *c)
{
	if (READ_ONCE(c->running))
		local64_inc(&c->entries);
}

/* In the thread: an interrupt, a fault or a trap. In an NMI only if that came in user mode. */
void ibudget_counter_entry(struct ibudget_counter *c)
{
	if (!READ_ONCE(c->running))
		return;
	local64_inc(&c->entries);
	witness_entry(c);
}

/* In the thread: it has entered the kernel in a way that may be an instruction. */
void ibudget_counter_doubt_entry(struct ibudget_counter *c)
{
	unsigned long flags;

	if (!READ_ONCE(c->running) || !is_corrected(c))
		return;
	local_irq_save(flags);
	WRITE_ONCE(c->unexplained, c->unexplained + 1);
	local_irq_restore(flags);
}
