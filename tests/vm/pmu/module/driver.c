// SPDX-License-Identifier: GPL-2.0
/*
 * A perf driver for the emulated PMU, with faults of its own that real drivers have.
 *
 * perf calls in with interrupts off. An NMI that cuts into the code here is put off until it ends.
 */
#include "vpmu.h"

#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define RAW_SPECULATIVE_LOCKS 0x0825

#define PARAMETER(name, value, mode, description)                                                  \
	static unsigned int name = value;                                                          \
	module_param(name, uint, mode);                                                            \
	MODULE_PARM_DESC(name, description)
#define KNOB(name, description) PARAMETER(name, 0, 0644, description)

PARAMETER(nr_counters, 4, 0444, "Counters of each CPU");
PARAMETER(hybrid, 0, 0444, "If 1, the PMU is named as that of a hybrid CPU's big cores");
PARAMETER(branch_event, 0, 0444, "The raw event for conditional branches, or 0");
PARAMETER(far_branch_event, 0xc6, 0444, "The raw event for far branches");
PARAMETER(interrupt_event, 0x2c, 0444, "The raw event for interrupts");

KNOB(stray, "This many of the next starts of an instruction counter add one to it");
KNOB(lose, "If 1, stopping a counter forgets an overflow whose NMI is still to come");
KNOB(late, "Instructions between an NMI and the work that its handler queues");
KNOB(late_ipi, "This many of the next NMIs in kernel mode send no interrupt for their work");
KNOB(min_period, "Shorter periods are refused, and shorter remainders rounded up");
KNOB(max_period, "Longer periods take several NMIs");
KNOB(small_cores, "A mask of the CPUs on which nothing counts");

/*
 * In struct hw_perf_event, config_base is the enum vpmu_event. config is a stopped event's debt: one
 * more than how far it is past an overflow that is still to be reported, or 0.
 */

struct counter {
	struct perf_event *event;
	u64 nmi_at;
	/* With the knob "late": an NMI that has come, and whose handler is yet to hear of it. */
	bool delayed;
	u64 delayed_at;
	struct pt_regs delayed_regs;
};

struct counters {
	struct counter counter[VPMU_COUNTERS];
	struct rnd_state random;
	bool owes_ipi;
	bool busy;
	bool owes_nmi;
};

static DEFINE_PER_CPU(struct counters, counters);
static int (*report_overflow)(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs);

static struct counter *this_cpu_counter(int index)
{
	return this_cpu_ptr(&counters.counter[index]);
}

static u64 draw_below(u64 limit)
{
	return prandom_u32_state(this_cpu_ptr(&counters.random)) % limit;
}

static bool is_running(const struct counter *counter)
{
	return counter->event && !(counter->event->hw.state & PERF_HES_STOPPED);
}

static struct vpmu_counter __iomem *hardware_of(const struct perf_event *event)
{
	return &this_cpu_registers()->counter[event->hw.idx];
}

/* Where the driver of a real PMU would read or write an MSR. */
static void tally_access(void)
{
	__u64 __iomem *tally = &this_cpu_registers()->tally[VPMU_TALLY_ACCESSES];

	writeq(readq(tally) + 1, tally);
}

/* Returns false in the handler of an NMI, which nothing can cut into. */
static bool hold_nmi(void)
{
	return !this_cpu_xchg(counters.busy, true);
}

static void release_nmi(bool held)
{
	if (!held)
		return;
	barrier();
	this_cpu_write(counters.busy, false);
	if (this_cpu_xchg(counters.owes_nmi, false))
		writeq(1, &this_cpu_registers()->delay);
}

static u64 read_source(const struct perf_event *event)
{
	return readq(&this_cpu_registers()->count[event->hw.config_base]);
}

static void update_count(struct perf_event *event)
{
	u64 now = read_source(event);
	u64 delta = now - local64_xchg(&event->hw.prev_count, now);

	tally_access();
	local64_add(delta, &event->count);
	local64_sub(delta, &event->hw.period_left);
}

static bool period_is_over(struct perf_event *event)
{
	return is_sampling_event(event) && local64_read(&event->hw.period_left) <= 0;
}

/* As on hardware, a period starts at the last overflow and not at its NMI. */
static void start_period(struct hw_perf_event *hw)
{
	s64 left = local64_read(&hw->period_left) + hw->sample_period;

	hw->last_period = hw->sample_period;
	local64_set(&hw->period_left, left > 0 ? left : hw->sample_period);
}

static void write_alarm(struct counter *counter)
{
	writeq(counter->nmi_at, &hardware_of(counter->event)->alarm);
	writeq(0, &this_cpu_registers()->look_at_instructions);
}

static void set_alarm(struct counter *counter)
{
	struct hw_perf_event *hw = &counter->event->hw;
	s64 left = min_t(s64, local64_read(&hw->period_left), max_period ?: S64_MAX / 2);

	if (left > 0)
		left = max_t(s64, left, min_period);
	left += vpmu_knobs.skid + draw_below(vpmu_knobs.jitter + 1ULL);
	counter->nmi_at = is_sampling_event(counter->event) ?
				  local64_read(&hw->prev_count) + max_t(s64, left, 1) :
				  VPMU_NEVER;
	counter->delayed = false;
	write_alarm(counter);
	tally_access();
}

static void switch_counter(struct perf_event *event, bool on)
{
	writel(event->hw.config_base, &hardware_of(event)->event);
	writel(on, &hardware_of(event)->on);
	tally_access();
}

/* As on hardware, the counter then runs on, and raises no NMI until it is started again. */
static bool has_dropped_nmi(struct perf_event *event)
{
	return readq(&hardware_of(event)->alarm) == VPMU_NEVER &&
	       !readq(&this_cpu_registers()->delay) && !this_cpu_read(counters.owes_nmi);
}

static bool take_one(unsigned int *knob)
{
	unsigned int left = READ_ONCE(*knob);

	while (left)
		if (try_cmpxchg(knob, &left, left - 1))
			return true;
	return false;
}

static void vpmu_start(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;
	bool held = hold_nmi();

	if (hw->config && local64_read(&hw->period_left) == 1)
		local64_sub(hw->config, &hw->period_left);
	else if (period_is_over(event))
		start_period(hw);
	hw->config = 0;
	if (hw->config_base == VPMU_INSTRUCTIONS && take_one(&stray))
		local64_inc(&event->count);
	local64_set(&hw->prev_count, read_source(event));
	hw->state = 0;
	if (this_cpu_xchg(counters.owes_ipi, false))
		apic->send_IPI_self(IRQ_WORK_VECTOR);
	set_alarm(this_cpu_counter(hw->idx));
	switch_counter(event, true);
	release_nmi(held);
}

static void stop_counter(struct perf_event *event)
{
	update_count(event);
	/* perf asks for a new period by zeroing period_left, so the debt is kept elsewhere. */
	if (period_is_over(event) && !lose && !has_dropped_nmi(event))
		event->hw.config = 1 - local64_xchg(&event->hw.period_left, 1);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	switch_counter(event, false);
}

static void vpmu_stop(struct perf_event *event, int flags)
{
	bool held = hold_nmi();

	if (!(event->hw.state & PERF_HES_STOPPED))
		stop_counter(event);
	release_nmi(held);
}

static void vpmu_read(struct perf_event *event)
{
	bool held = hold_nmi();

	if (!(event->hw.state & PERF_HES_STOPPED))
		update_count(event);
	release_nmi(held);
}

static int vpmu_add(struct perf_event *event, int flags)
{
	for (int i = 0; i < nr_counters; i++) {
		if (this_cpu_counter(i)->event)
			continue;
		event->hw.idx = i;
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
		/* An NMI must not take it for running. */
		barrier();
		this_cpu_counter(i)->event = event;
		if (flags & PERF_EF_START)
			vpmu_start(event, PERF_EF_RELOAD);
		return 0;
	}
	return -EAGAIN;
}

static void vpmu_del(struct perf_event *event, int flags)
{
	vpmu_stop(event, PERF_EF_UPDATE);
	this_cpu_counter(event->hw.idx)->event = NULL;
}

static int vpmu_check_period(struct perf_event *event, u64 period)
{
	return period < min_period ? -EINVAL : 0;
}

/* Hardware takes any raw event, and says nothing if it has none of that number. */
static enum vpmu_event raw_source(u64 config)
{
	if (config == interrupt_event && !(vpmu_knobs.dead_events & VPMU_DEAD_INTERRUPTS))
		return VPMU_INTERRUPTS;
	if (config == far_branch_event && !(vpmu_knobs.dead_events & VPMU_DEAD_FAR_BRANCHES))
		return VPMU_FAR_BRANCHES;
	if (config && config == branch_event && !(vpmu_knobs.dead_events & VPMU_DEAD_BRANCHES))
		return VPMU_BRANCHES;
	if (config == RAW_SPECULATIVE_LOCKS && boot_cpu_data.x86_vendor == X86_VENDOR_AMD)
		return VPMU_SPECULATIVE_LOCKS;
	return VPMU_NOTHING;
}

static int vpmu_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		event->hw.config_base = VPMU_INSTRUCTIONS;
	else if (attr->type == PERF_TYPE_RAW)
		event->hw.config_base = raw_source(attr->config);
	else
		return -ENOENT;
	if (event->hw.config_base == VPMU_SPECULATIVE_LOCKS && attr->exclude_user &&
	    !attr->exclude_kernel)
		event->hw.config_base = VPMU_MODULE_LOCKS;
	else if (!attr->exclude_kernel || attr->exclude_user)
		return -EOPNOTSUPP;
	if (attr->precise_ip || has_branch_stack(event))
		return -EOPNOTSUPP;
	local64_set(&event->hw.period_left, 0);
	return is_sampling_event(event) && !attr->freq ?
		       vpmu_check_period(event, attr->sample_period) :
		       0;
}

/* Returns whether the overflow's report is put off. */
static bool delay(struct counter *counter, struct pt_regs *regs)
{
	if (!late || counter->delayed || !user_mode(regs))
		return false;
	counter->delayed = true;
	counter->delayed_at = read_source(counter->event);
	counter->delayed_regs = *regs;
	counter->nmi_at = counter->delayed_at + late;
	write_alarm(counter);
	return true;
}

/* irq_work sends nothing on a machine with no APIC. Other CPUs would see that too. */
static int report_with_late_ipi(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *regs)
{
	unsigned long *features = (unsigned long *)boot_cpu_data.x86_capability;
	int throttled;

	if (user_mode(regs) || num_online_cpus() > 1 || !take_one(&late_ipi))
		return report_overflow(event, data, regs);
	clear_bit(X86_FEATURE_APIC, features);
	throttled = report_overflow(event, data, regs);
	set_bit(X86_FEATURE_APIC, features);
	this_cpu_write(counters.owes_ipi, true);
	return throttled;
}

static void overflow(struct counter *counter, struct pt_regs *regs)
{
	struct perf_event *event = counter->event;
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, event->hw.last_period);
	start_period(&event->hw);
	if (!report_with_late_ipi(event, &data, counter->delayed ? &counter->delayed_regs : regs))
		return;
	/* Throttled, and so stopped at the NMI. */
	vpmu_stop(event, 0);
	if (counter->delayed)
		local64_sub(read_source(event) - counter->delayed_at, &event->count);
}

static void serve(struct counter *counter, struct pt_regs *regs)
{
	/* The count may have fallen back below an alarm that has gone off. */
	if (read_source(counter->event) < counter->nmi_at) {
		write_alarm(counter);
		return;
	}
	update_count(counter->event);
	if (period_is_over(counter->event)) {
		if (delay(counter, regs))
			return;
		overflow(counter, regs);
	}
	set_alarm(counter);
}

static int vpmu_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!readq(&this_cpu_registers()->nmi_is_ours))
		return NMI_DONE;
	if (!hold_nmi()) {
		this_cpu_write(counters.owes_nmi, true);
		return NMI_HANDLED;
	}
	for (int i = 0; i < nr_counters; i++)
		if (is_running(this_cpu_counter(i)))
			serve(this_cpu_counter(i), regs);
	release_nmi(true);
	return NMI_HANDLED;
}

static bool is_small_core(int cpu)
{
	return small_cores & BIT(cpu);
}

#ifdef LINUX_6_1
static int vpmu_filter_match(struct perf_event *event)
{
	return !is_small_core(smp_processor_id());
}
#define FILTER .filter_match = vpmu_filter_match
#else
static bool vpmu_filter(struct pmu *pmu, int cpu)
{
	return is_small_core(cpu);
}
#define FILTER .filter = vpmu_filter
#endif

/* A hybrid CPU lists the cores of each of its PMUs like this. */
static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *text)
{
	unsigned long cpus = GENMASK(nr_cpu_ids - 1, 0) & ~(unsigned long)small_cores;

	return sysfs_emit(text, "%*pbl\n", nr_cpu_ids, &cpus);
}
static DEVICE_ATTR_RO(cpus);

static struct attribute *vpmu_attrs[] = { &dev_attr_cpus.attr, NULL };
ATTRIBUTE_GROUPS(vpmu);

static struct pmu vpmu = {
	.module = THIS_MODULE,
	.attr_groups = vpmu_groups,
	.task_ctx_nr = perf_hw_context,
	.event_init = vpmu_event_init,
	.add = vpmu_add,
	.del = vpmu_del,
	.start = vpmu_start,
	.stop = vpmu_stop,
	.read = vpmu_read,
	.check_period = vpmu_check_period,
	FILTER,
};

/* Real drivers are built in, so perf does not export the function that they report to. */
static int __init find_report_overflow(void)
{
	struct kprobe probe = { .symbol_name = "perf_event_overflow",
				.flags = KPROBE_FLAG_DISABLED };
	int error = register_kprobe(&probe);

	if (error)
		return error;
	report_overflow = (void *)probe.addr;
	unregister_kprobe(&probe);
	return 0;
}

int __init vpmu_register_driver(void)
{
	int cpu, error;

	if (nr_counters > VPMU_COUNTERS)
		return -E2BIG;
	for_each_possible_cpu(cpu)
		prandom_seed_state(per_cpu_ptr(&counters.random, cpu), cpu + 1);

	error = find_report_overflow();
	if (error)
		return error;
	error = register_nmi_handler(NMI_LOCAL, vpmu_nmi, 0, KBUILD_MODNAME);
	if (error)
		return error;
	error = perf_pmu_register(&vpmu, hybrid ? "cpu_core" : "cpu", PERF_TYPE_RAW);
	if (error)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return error;
}
