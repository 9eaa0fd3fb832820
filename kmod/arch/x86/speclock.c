// SPDX-License-Identifier: GPL-2.0
/*
 * SpecLockMap: AMD's Zen runs on past a locked instruction, and when it has to take that back, the
 * counters keep what they have counted. That is too rare to measure, but an event tells whether the
 * CPU does it at all. Only that event is believed: a hypervisor or the kernel may undo the fix.
 */

#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/suspend.h>
#include <asm/msr.h>

#include "arch/x86/speclock.h"
#include "compat/perf.h"
#include "compat/version.h"

#define SPECULATIVE_LOCKS_EVENT 0x0825
#define LS_CFG_NO_SPECLOCKMAP BIT_ULL(54)
#define FIRST_ZEN_FAMILY 0x17
/* A suspend, or whoever else writes the register, can bring them back. */
#define PROBE_LIFETIME ms_to_ktime(100)

static bool disable_speclockmap;
module_param(disable_speclockmap, bool, 0444);
MODULE_PARM_DESC(disable_speclockmap, "Turn off AMD's speculative locks, which inflate counts");

static DEFINE_PER_CPU(ktime_t, off_until);
static DEFINE_PER_CPU(bool, had_fragile_bit); /* at the last probe */
static DEFINE_PER_CPU(bool, bit_is_ours);
static int hotplug_state; /* 0 unless the fix is in force */

static bool is_amd(void)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
	       boot_cpu_data.x86_vendor == X86_VENDOR_HYGON;
}

/*
 * Where the same register disables store bypass, the kernel writes its value from boot whenever a
 * task on either thread of the core wants that changed.
 */
static bool has_fragile_bit(void)
{
	u64 value;

	return boot_cpu_has(X86_FEATURE_LS_CFG_SSBD) && !rdmsrq_safe(MSR_AMD64_LS_CFG, &value) &&
	       (value & LS_CFG_NO_SPECLOCKMAP);
}

static bool has_lost_bit(void)
{
	return this_cpu_read(had_fragile_bit) && !has_fragile_bit();
}

/* In the thread, behind a stretch that it has counted on this CPU. */
void ibudget_speclock_check(struct ibudget_speclock *speclock)
{
	lockdep_assert_irqs_disabled();
	if (has_lost_bit())
		WRITE_ONCE(speclock->seen, true);
}

/* In the thread. Whether it can count on this CPU with no new probe. */
bool ibudget_speclock_is_known(const struct ibudget_speclock *speclock)
{
	if (!is_amd() || speclock->seen)
		return true;
	return speclock->probed && ktime_get_coarse_boottime() < this_cpu_read(off_until) &&
	       !has_lost_bit();
}

static bool counts_a_lock(struct perf_event *event)
{
	int word = 0, addend = 1;
	u64 before = ibudget_perf_read_local(event);

	/* The kernel's own atomics lose their prefix on a machine with one CPU. */
	asm volatile("lock xaddl %1, %0" : "+m"(word), "+r"(addend) : : "memory", "cc");
	return ibudget_perf_read_local(event) != before;
}

/* In the thread. Returns false if this CPU has no counter to find out with. */
bool ibudget_speclock_probe(struct ibudget_speclock *speclock)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = SPECULATIVE_LOCKS_EVENT,
		.pinned = 1,
		.exclude_user = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	struct perf_event *event;
	bool active;

	might_sleep();
	if (!is_amd())
		return true;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return false;
	local_irq_disable();
	active = !ibudget_perf_is_inactive(event);
	if (active) {
		bool on;

		this_cpu_write(had_fragile_bit, has_fragile_bit());
		on = counts_a_lock(event);
		this_cpu_write(off_until, on ? 0 : ktime_get_coarse_boottime() + PROBE_LIFETIME);
		WRITE_ONCE(speclock->seen, speclock->seen || on);
	}
	local_irq_enable();
	perf_event_release_kernel(event);
	speclock->probed = active;
	return active;
}

/* Under a hypervisor the register may fault. */
static void fix_this_cpu(void *unused)
{
	u64 value;

	lockdep_assert_irqs_disabled();
	if (!rdmsrq_safe(MSR_AMD64_LS_CFG, &value) && !(value & LS_CFG_NO_SPECLOCKMAP) &&
	    !wrmsrq_safe(MSR_AMD64_LS_CFG, value | LS_CFG_NO_SPECLOCKMAP))
		this_cpu_write(bit_is_ours, true);
}

static int on_cpu_up(unsigned int cpu)
{
	local_irq_disable();
	fix_this_cpu(NULL);
	local_irq_enable();
	return 0;
}

/*
 * Only at unload, and not as a CPU goes offline: the threads of a core may share the register, so
 * its sibling would lose the fix.
 */
static void restore_this_cpu(void *unused)
{
	u64 value;

	if (this_cpu_read(bit_is_ours) && !rdmsrq_safe(MSR_AMD64_LS_CFG, &value))
		wrmsrq_safe(MSR_AMD64_LS_CFG, value & ~LS_CFG_NO_SPECLOCKMAP);
}

/* The boot CPU sleeps without going offline. */
static int on_power_change(struct notifier_block *block, unsigned long change, void *unused)
{
	if (change == PM_POST_SUSPEND || change == PM_POST_HIBERNATION)
		on_each_cpu(fix_this_cpu, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_change };

/* The bit means something else on older CPUs. A hypervisor may hide the family, and checks writes. */
static bool may_write_bit(void)
{
	return is_amd() &&
	       (boot_cpu_data.x86 >= FIRST_ZEN_FAMILY || boot_cpu_has(X86_FEATURE_HYPERVISOR));
}

int __init ibudget_speclock_init(void)
{
	int state;

	if (!disable_speclockmap || !may_write_bit())
		return 0;
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME ":online", on_cpu_up, NULL);
	if (state < 0)
		return state;
	hotplug_state = state;
	register_pm_notifier(&power_notifier);
	return 0;
}

void ibudget_speclock_exit(void)
{
	if (!hotplug_state)
		return;
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	on_each_cpu(restore_this_cpu, NULL, true);
}
