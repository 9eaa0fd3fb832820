// SPDX-License-Identifier: GPL-2.0
/*
 * Two corrections to QEMU's Arm PMU, under the kernel's own driver. See docs/design/arm64.md.
 *
 * QEMU looks for an overflow one event too early, and then not until the next exception. So each
 * counter of the driver's gets a shadow that raises no interrupt and is due a little later: QEMU's
 * look at the shadow finds the overflow.
 *
 * QEMU also counts an instruction that is undefined or a brk, which never completes.
 */
#include "vpmu.h"

#include <linux/kprobes.h>
#include <linux/perf/arm_pmu.h>

/* Half of a Cortex-A76's six. */
#define NR_USABLE 3

static struct arm_pmu *pmu, driver;

#define FOLLOW(counter, shadow, enabled)                                                           \
	do {                                                                                       \
		write_sysreg(BIT(shadow), pmcntenclr_el0);                                         \
		if (!((enabled)&BIT(counter)))                                                     \
			break;                                                                     \
		write_sysreg(read_sysreg(pmevtyper##counter##_el0), pmevtyper##shadow##_el0);      \
		write_sysreg((u32)(read_sysreg(pmevcntr##counter##_el0) -                          \
				   READ_ONCE(vpmu_knobs.skid) - 1),                                \
			     pmevcntr##shadow##_el0);                                              \
		write_sysreg(BIT(shadow), pmcntenset_el0);                                         \
	} while (0)

static void update_shadows(void)
{
	u64 enabled = read_sysreg(pmcntenset_el0);

	FOLLOW(0, 3, enabled);
	FOLLOW(1, 4, enabled);
	FOLLOW(2, 5, enabled);
}

static void enable(struct perf_event *event)
{
	driver.enable(event);
	update_shadows();
}

static void disable(struct perf_event *event)
{
	driver.disable(event);
	update_shadows();
}

static void write_counter(struct perf_event *event, u64 value)
{
	driver.write_counter(event, value);
	update_shadows();
}

static int take_back_one(struct kprobe *probe, struct pt_regs *regs)
{
	struct pmu_hw_events *active = this_cpu_ptr(pmu->hw_events);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(active->events); i++) {
		struct perf_event *event = active->events[i];

		if (event && !event->attr.exclude_user && !(event->hw.state & PERF_HES_STOPPED))
			local64_dec(&event->count);
	}
	return 0;
}

static int on_signal(struct kprobe *probe, struct pt_regs *regs)
{
	if ((int)regs->regs[0] == SIGTRAP && (int)regs->regs[1] == TRAP_BRKPT)
		take_back_one(probe, regs);
	return 0;
}

static int on_injection(struct kprobe *probe, struct pt_regs *regs)
{
	if ((int)regs->regs[0] == SIGILL && (int)regs->regs[1] == ILL_ILLOPC)
		take_back_one(probe, regs);
	return 0;
}

/*
 * An undefined instruction is emulated or is due a signal, which another probe may yet keep from it.
 * On 6.1 its own handler takes no probe.
 */
static struct kprobe emulated = { .symbol_name = "arm64_skip_faulting_instruction",
				  .pre_handler = take_back_one };
static struct kprobe undefined = { .symbol_name = "force_signal_inject",
				   .pre_handler = on_injection };
static struct kprobe fault = { .symbol_name = "force_sig_fault", .pre_handler = on_signal };
static struct kprobe *probes[] = { &emulated, &undefined, &fault };

int __init vpmu_correct_qemu(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu = to_arm_pmu(event->pmu);
	perf_event_release_kernel(event);

	driver = *pmu;
#ifdef LINUX_6_1
	pmu->num_events = 1 + NR_USABLE; /* the cycle counter comes first */
#else
	bitmap_clear(pmu->cntr_mask, NR_USABLE, NR_USABLE);
#endif
	pmu->enable = enable;
	pmu->disable = disable;
	pmu->write_counter = write_counter;
	return register_kprobes(probes, ARRAY_SIZE(probes));
}
