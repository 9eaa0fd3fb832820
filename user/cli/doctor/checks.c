// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calibration/cache.h"
#include "calibration/cores.h"
#include "calibration/family.h"
#include "calibration/meter.h"
#include "calibration/setting.h"
#include "checks.h"
#include "number.h"
#include "stop.h"
#include "text.h"

/* Retired locked instructions that were speculative (ls_locks.spec_lock_hi_spec). */
#define AMD_SPECULATIVE_LOCKS 0x0825
#define USE_STEP "--engine step is exact on any machine"

static __printf(5, 6) void find(struct examination *exam, const char *name, enum verdict verdict,
				const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	exam->findings[exam->count++] =
		(struct finding){ name, verdict, text_vformat(format, arguments), remedy };
	va_end(arguments);
}

static void check_module_and_device(struct examination *exam)
{
	int error = -ibudget_open(&exam->handle);
	bool loaded = !error || !access("/sys/module/ibudget", F_OK);

	if (loaded)
		find(exam, "module", VERDICT_OK, NULL, "loaded");
	else
		find(exam, "module", VERDICT_FAILED,
		     "sudo modprobe ibudget, or use the guest: tests/vm/run -- ibudget ...",
		     "not loaded");
	if (!error)
		find(exam, "device", VERDICT_OK, NULL, IBUDGET_DEVICE " opens");
	else if (!loaded)
		find(exam, "device", VERDICT_SKIPPED, NULL, "needs the module");
	else
		find(exam, "device", VERDICT_FAILED,
		     error == EACCES ?
			     "join the group that owns it, or run as root" :
			     "in a container, pass it in; otherwise load the module again",
		     IBUDGET_DEVICE ": %s", strerror(error));
}

static void check_pmu(struct examination *exam)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;
	int error = meter_perf_error();
	bool forbidden = error == EACCES || error == EPERM;

	exam->has_counter = !error || (exam->handle && !ibudget_get_info(exam->handle, &info) &&
				       info.flags & IBUDGET_I_COUNTER);
	if (exam->has_counter)
		find(exam, "pmu", VERDICT_OK, NULL, "counts instructions; measured through %s",
		     error ? "the module" : "perf");
	else if (forbidden && !exam->handle)
		find(exam, "pmu", VERDICT_WARNING,
		     "run as root, or sudo sysctl kernel.perf_event_paranoid=2",
		     "no permission to use perf");
	else
		find(exam, "pmu", VERDICT_WARNING,
		     "stepping is exact but slow; for speed use a machine with one, or tests/vm/run",
		     "no instruction counter");
}

static void check_hypervisor(struct examination *exam)
{
	if (!this_cpu()->tells_if_virtual)
		find(exam, "hypervisor", VERDICT_OK, NULL,
		     "this CPU does not tell if there is one");
	else if (!this_cpu()->is_virtual)
		find(exam, "hypervisor", VERDICT_OK, NULL, "none");
	else if (exam->has_counter)
		find(exam, "hypervisor", VERDICT_OK, NULL,
		     "offers a counter; a busy host may disturb it more than calibration saw");
	else
		find(exam, "hypervisor", VERDICT_WARNING,
		     "turn on its virtual PMU (QEMU with KVM: -cpu host), or use bare metal",
		     "offers no counter that could be opened");
}

static void check_cores(struct examination *exam)
{
	if (!cores_big())
		find(exam, "hybrid", VERDICT_OK, NULL, "all cores are of one kind");
	else if (cores_confine_self())
		find(exam, "hybrid", VERDICT_OK, NULL, "threads are kept on CPUs %s", cores_big());
	else
		find(exam, "hybrid", VERDICT_WARNING, "allow one of them with taskset or a cpuset",
		     "only CPUs %s have the counter, so threads here are stepped", cores_big());
}

static void check_watchdog(struct examination *exam)
{
	if (strcmp(setting("/proc/sys/kernel/nmi_watchdog"), "1") != 0)
		find(exam, "nmi_watchdog", VERDICT_OK, NULL, "off");
	else if (!exam->has_counter)
		find(exam, "nmi_watchdog", VERDICT_OK, NULL, "on");
	else
		find(exam, "nmi_watchdog",
		     exam->experiment.succeeded ? VERDICT_OK : VERDICT_WARNING,
		     "if counters run short: sudo sysctl kernel.nmi_watchdog=0",
		     "on, which may take one counter of each CPU");
}

static void check_speclockmap(struct examination *exam)
{
	bool is_amd = !strcmp(this_cpu()->vendor, "AuthenticAMD");
	int64_t locks =
		is_amd ? meter_raw_event(AMD_SPECULATIVE_LOCKS, &workloads[WORKLOAD_LOCKS]) : 0;

	if (locks > 0)
		find(exam, "speclockmap", VERDICT_WARNING,
		     "set bit 54 of MSR 0xc0011020 on each CPU, as rr's zen_workaround.py does",
		     "on, which inflates counts around locked instructions");
	else if (locks < 0)
		find(exam, "speclockmap", VERDICT_SKIPPED, NULL, "needs a counter through perf");
	else
		find(exam, "speclockmap", VERDICT_OK, NULL, is_amd ? "off" : "only AMD has it");
}

/* Only Intel's driver has the setting. An SMI is too rare for calibration to meet one. */
static void check_smi(struct examination *exam)
{
	if (!strcmp(setting("/sys/devices/cpu/freeze_on_smi"), "0"))
		find(exam, "freeze_on_smi", VERDICT_WARNING,
		     "echo 1 | sudo tee /sys/devices/cpu/freeze_on_smi",
		     "off, so the firmware's instructions may be counted");
	else if (!strcmp(setting("/sys/devices/cpu_core/freeze_on_smi"), "0"))
		find(exam, "freeze_on_smi", VERDICT_WARNING,
		     "echo 1 | sudo tee /sys/devices/cpu_core/freeze_on_smi",
		     "off, so the firmware's instructions may be counted");
}

static void check_calibration(struct examination *exam)
{
	const struct calibration *result = &exam->experiment.result;
	const struct ibudget_calibration *counter = &result->counter;

	if (!exam->has_counter)
		find(exam, "calibration", VERDICT_SKIPPED, NULL, "needs a counter");
	else if (!exam->experiment.succeeded)
		find(exam, "calibration", VERDICT_WARNING,
		     "stop other users of perf; until then every instruction is stepped",
		     "the counter is taken, or does not count");
	else if (calibration_is_exact(result))
		find(exam, "calibration", VERDICT_OK, NULL, "model %s makes no error",
		     ibudget_model_spec(counter->model)->name);
	else
		find(exam, "calibration", VERDICT_WARNING, "results carry a bound; " USE_STEP,
		     "no model is exact: off by up to %s for each interrupt, fault or call, and %s in a million instructions",
		     GROUPED(counter->error_per_entry), GROUPED(counter->error_per_million));
}

static void check_skid(struct examination *exam)
{
	const struct calibration *result = &exam->experiment.result;

	if (result->skid < METER_MAX_SKID)
		find(exam, "skid", VERDICT_OK, NULL, "at most %s instructions; the margin is %s",
		     GROUPED(result->skid), GROUPED(result->margin));
	else
		find(exam, "skid", VERDICT_WARNING, "stops will overshoot; " USE_STEP,
		     "an overflow had not come after %s instructions", GROUPED(result->skid));
}

static void check_cache(struct examination *exam)
{
	char *file = cache_store(&exam->experiment);

	if (file)
		find(exam, "cache", VERDICT_OK, NULL, "%s", file);
	else
		find(exam, "cache", VERDICT_WARNING,
		     exam->experiment.interrupted ?
			     "stop other users of perf" :
			     "point XDG_CACHE_HOME at a directory of your own",
		     "the calibration is not kept, so each run repeats it");
	free(file);
}

static void check_stop(struct examination *exam)
{
	struct stop stop = stop_once(exam->handle,
				     exam->experiment.succeeded ? &exam->experiment.result : NULL);
	const struct ibudget_event *event = &stop.event;
	bool flagged = event->type != IBUDGET_EVENT_EXPIRED || event->flags & IBUDGET_E_INEXACT;
	uint64_t off = llabs((long long)(event->instructions - stop.true_count));

	if (stop.error)
		find(exam, "stop", VERDICT_FAILED,
		     "end other budgets, and check that the module and the tool are of one version",
		     "no stop: %s", strerror(stop.error));
	else if (off > event->error && event->type != IBUDGET_EVENT_LOST)
		find(exam, "stop", VERDICT_FAILED, "report this as a bug; " USE_STEP,
		     "said to be after %s instructions, but the registers show %s",
		     GROUPED(event->instructions), GROUPED(stop.true_count));
	else if (flagged)
		find(exam, "stop", VERDICT_WARNING, USE_STEP,
		     "after %s of %s instructions, and reported as inexact",
		     GROUPED(stop.true_count), GROUPED(stop.budget));
	else
		find(exam, "stop", VERDICT_OK, NULL,
		     "exactly after %s instructions, %s of them stepped", GROUPED(stop.true_count),
		     GROUPED(event->steps));
	exam->exact = exam->findings[exam->count - 1].verdict == VERDICT_OK;
}

void examine(struct examination *exam)
{
	const struct experiment *experiment = &exam->experiment;

	check_module_and_device(exam);
	check_pmu(exam);
	check_hypervisor(exam);
	check_cores(exam);
	if (exam->has_counter)
		exam->experiment = calibrate();
	check_watchdog(exam);
	check_speclockmap(exam);
	check_smi(exam);
	check_calibration(exam);
	if (experiment->succeeded) {
		check_skid(exam);
		check_cache(exam);
	}
	if (exam->handle) {
		check_stop(exam);
		return;
	}
	find(exam, "stop", VERDICT_SKIPPED, NULL, "needs the device");
	exam->exact = experiment->succeeded && calibration_is_exact(&experiment->result);
}
