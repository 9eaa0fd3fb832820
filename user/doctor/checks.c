// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "doctor/checks.h"
#include "doctor/subject.h"
#include "lib/calibration/cache.h"
#include "lib/calibration/cores.h"
#include "target/engine.h"

#define TURN_ON "echo 1 | sudo tee "
#define USE_STEP "--engine step is exact on any machine"
/* Any tail has a system call in it, since the least margin is longer than a lap. */
#define COUNTED_BUDGET 2000001
#define STEPPED_BUDGET 10001

void add_check(struct examination *exam, const char *name, enum check_status status,
	       const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	exam->checks[exam->count++] =
		(struct check){ name, status, g_strdup_vprintf(format, arguments), remedy };
	va_end(arguments);
}

static void check_module_and_device(struct examination *exam)
{
	int error = -ibudget_open_raw(&exam->handle);
	bool loaded = !error || !access("/sys/module/ibudget", F_OK);

	if (loaded)
		add_check(exam, "module", CHECK_OK, NULL, "loaded");
	else
		add_check(exam, "module", CHECK_FAILED,
			  "sudo modprobe ibudget, or use the guest: tests/vm/run -- ibudget ...",
			  "not loaded");
	if (!error)
		add_check(exam, "device", CHECK_OK, NULL, IBUDGET_DEVICE " opens");
	else if (!loaded)
		add_check(exam, "device", CHECK_SKIPPED, NULL, "needs the module");
	else
		add_check(exam, "device", CHECK_FAILED,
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

	if (exam->handle && !ibudget_get_info(exam->handle, &info))
		exam->info_flags = info.flags;
	exam->has_counter = !error || exam->info_flags & IBUDGET_I_COUNTER;
	if (exam->has_counter)
		add_check(exam, "pmu", CHECK_OK, NULL, "counts instructions; measured through %s",
			  exam->handle ? "the module" : "perf");
	else if (forbidden && !exam->handle)
		add_check(exam, "pmu", CHECK_WARNING,
			  "run as root, or sudo sysctl kernel.perf_event_paranoid=2",
			  "no permission to use perf");
	else
		add_check(
			exam, "pmu", CHECK_WARNING,
			"stepping is exact but slow; for speed use a machine with one, or tests/vm/run",
			"no instruction counter");
}

static void check_hypervisor(struct examination *exam)
{
	if (!this_cpu()->tells_if_virtual)
		add_check(exam, "hypervisor", CHECK_OK, NULL,
			  "this CPU does not tell if there is one");
	else if (!this_cpu()->is_virtual)
		add_check(exam, "hypervisor", CHECK_OK, NULL, "none");
	else if (exam->has_counter)
		add_check(exam, "hypervisor", CHECK_WARNING,
			  "for an exact count use --verify, or --engine step",
			  "offers a counter, which its host can stop unannounced");
	else
		add_check(exam, "hypervisor", CHECK_WARNING,
			  "turn on its virtual PMU (QEMU with KVM: -cpu host), or use bare metal",
			  "offers no counter that could be opened");
}

static void check_cores(struct examination *exam)
{
	if (!*cores_big()->list)
		add_check(exam, "hybrid", CHECK_OK, NULL, "all cores are of one kind");
	else if (engine_confine_self())
		add_check(exam, "hybrid", CHECK_OK, NULL, "threads are kept on CPUs %s",
			  cores_big()->list);
	else
		add_check(exam, "hybrid", CHECK_WARNING,
			  "allow one of them with taskset or a cpuset",
			  "only CPUs %s have the counter, so threads here are stepped",
			  cores_big()->list);
}

static void check_watchdog(struct examination *exam)
{
	if (strcmp(sysfs("/proc/sys/kernel/nmi_watchdog"), "1") != 0)
		add_check(exam, "nmi_watchdog", CHECK_OK, NULL, "off");
	else if (!exam->has_counter)
		add_check(exam, "nmi_watchdog", CHECK_OK, NULL, "on");
	else
		add_check(exam, "nmi_watchdog",
			  exam->experiment.succeeded ? CHECK_OK : CHECK_WARNING,
			  "if counters run short: sudo sysctl kernel.nmi_watchdog=0",
			  "on, which may take one counter of each CPU");
}

static bool is_amd(void)
{
	return !strcmp(this_cpu()->vendor, "AuthenticAMD") ||
	       !strcmp(this_cpu()->vendor, "HygonGenuine");
}

/* 1 for on, 0 for off, or -1 if that cannot be told. */
static int probe_speclockmap(const struct examination *exam)
{
	if (exam->info_flags & IBUDGET_I_COUNTER)
		return !!(exam->info_flags & IBUDGET_I_SPECLOCKMAP);
	return is_amd() ? meter_speculative_locks() : 0;
}

static void check_speclockmap(struct examination *exam, int is_on)
{
	if (is_on > 0)
		add_check(exam, "speclockmap", CHECK_WARNING, SPECLOCKMAP_REMEDY,
			  "on, which inflates counts around locked instructions");
	else if (is_on < 0)
		add_check(exam, "speclockmap", CHECK_SKIPPED, NULL, "needs a counter");
	else
		add_check(exam, "speclockmap", CHECK_OK, NULL,
			  is_amd() ? "off" : "only AMD has it");
}

/* Only Intel's driver has the setting. An SMI is too rare for calibration to meet one. */
static void check_smi(struct examination *exam)
{
	static const char *const remedies[] = { TURN_ON "/sys/devices/cpu/freeze_on_smi",
						TURN_ON "/sys/devices/cpu_core/freeze_on_smi" };

	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++) {
		if (!strcmp(sysfs(remedies[i] + strlen(TURN_ON)), "0"))
			add_check(exam, "freeze_on_smi", CHECK_WARNING, remedies[i],
				  "off, so the firmware's instructions may be counted");
	}
}

/* The caller frees it. */
static char *name_failures(const struct model_errors *errors)
{
	GString *names = g_string_new("miscounts ");

	for (unsigned int kind = 0, count = 0; kind < nr_workloads; kind++) {
		if (errors->of[kind].failures)
			g_string_append_printf(names, "%s%s", count++ ? ", " : "",
					       workloads[kind].name);
	}
	return g_string_free(names, false);
}

/* Why no model is exact. The caller frees it. */
static char *cause_of_bound(const struct experiment *experiment)
{
	const struct family *family = this_cpu()->family;
	g_autofree char *failures =
		name_failures(&experiment->models[experiment->result.counter.model]);

	if (experiment->speclockmap)
		return g_strdup("SpecLockMap is on");
	if (family->doubt == DOUBT_MISCOUNTS || family->error_per_entry)
		return g_strdup(family->source);
	return g_strconcat("it ", failures, NULL);
}

static void report_bound(struct examination *exam, const struct ibudget_calibration *counter)
{
	g_autofree char *cause = cause_of_bound(&exam->experiment);

	add_check(
		exam, "calibration", CHECK_WARNING, "results carry a bound; " USE_STEP,
		"no model is exact, and the best is %s (%s): off by up to %s for each interrupt, fault or call, and %s in a million instructions",
		ibudget_model_spec(counter->model)->name, cause, GROUPED(counter->error_per_entry),
		GROUPED(counter->error_per_million));
}

static void check_calibration(struct examination *exam)
{
	struct calibration result = exam->experiment.result;

	result.counter = calibration_less_host(result.counter);
	if (!exam->has_counter)
		add_check(exam, "calibration", CHECK_SKIPPED, NULL, "needs a counter");
	else if (!exam->experiment.succeeded)
		add_check(exam, "calibration", CHECK_WARNING,
			  "stop other users of perf; until then every instruction is stepped",
			  "the counter is taken, or does not count");
	else if (calibration_is_exact(&result))
		add_check(exam, "calibration", CHECK_OK, NULL, "model %s makes no error%s",
			  ibudget_model_spec(result.counter.model)->name,
			  exam->experiment.strayed ?
				  ", but for one that no repeat has shown again" :
				  "");
	else if (result.errs_only_if_avoidable)
		add_check(
			exam, "calibration", CHECK_WARNING,
			"programs that have those get a bound, as do users of the library; " USE_STEP,
			"model %s makes no error but on x87 resets (fninit, fnclex and fnsave)",
			ibudget_model_spec(result.counter.model)->name);
	else
		report_bound(exam, &result.counter);
}

static void check_skid(struct examination *exam)
{
	const struct calibration *result = &exam->experiment.result;

	if (result->skid < METER_MAX_SKID)
		add_check(exam, "skid", CHECK_OK, NULL, "at most %s instructions; the margin is %s",
			  GROUPED(result->skid), GROUPED(result->margin));
	else
		add_check(exam, "skid", CHECK_WARNING, "stops will overshoot; " USE_STEP,
			  "overflows do not come, or far too late");
}

/* Why schedules cannot go by branches. The caller frees it. */
static char *obstacle_to_branches(const struct examination *exam)
{
	const struct experiment *experiment = &exam->experiment;
	const struct branch_trial *trial = &experiment->branches;
	g_autofree char *failures = name_failures(&trial->errors);

	if (!experiment->succeeded)
		return g_strdup("there is no counter that can be used");
	if (experiment->speclockmap)
		return g_strdup("SpecLockMap spoils every count");
	if (experiment->result.branches.untrusted_event)
		return g_strdup("a virtual machine's host can stop a counter unannounced");
	if (!this_cpu()->family->branches.events)
		return g_strdup("this CPU has no event for branches that can be believed");
	if (!trial->event)
		return g_strdup("no event counts branches");
	if (trial->is_interrupted)
		return g_strdup("perf has no counter to spare for branches");
	if (trial->skid)
		return g_strdup("the overflows of the event for branches do not come");
	return g_strconcat("the event for branches ", failures, NULL);
}

static void check_clock(struct examination *exam)
{
	const struct calibration *result = &exam->experiment.result;
	const struct branch_calibration *branches = &result->branches;
	g_autofree char *obstacle = NULL;

	if (branches->event) {
		exam->clock = BY_BRANCHES;
		add_check(
			exam, "clock", CHECK_OK, NULL,
			"schedules go by branches, since event %s makes no error; the margin is %s, or %s to be safe",
			ibudget_branch_spec(branches->event)->name, GROUPED(branches->margin),
			GROUPED(branches->safe_margin));
		return;
	}
	obstacle = obstacle_to_branches(exam);
	if (exam->experiment.succeeded && calibration_is_exact(result)) {
		exam->clock = BY_INSTRUCTIONS;
		add_check(exam, "clock", CHECK_OK, NULL, "schedules go by instructions, since %s",
			  obstacle);
		return;
	}
	exam->clock = BY_NOTHING;
	add_check(exam, "clock", CHECK_OK, NULL,
		  "none: schedules go by system calls and breakpoints, since %s", obstacle);
}

static void check_cache(struct examination *exam)
{
	char directory[PATH_MAX];

	if (cache_store(&exam->experiment, directory))
		add_check(exam, "cache", CHECK_OK, NULL, "%s/" CACHE_FILE,
			  exam->is_for_others ? "..." : directory);
	else
		add_check(exam, "cache", CHECK_WARNING,
			  exam->experiment.interrupted ?
				  "stop other users of perf" :
				  "point XDG_CACHE_HOME at a directory of your own",
			  "the calibration is not kept, so each run repeats it");
}

/* The child runs a loop whose registers tell how far it has come. */
static pid_t start_loop(struct ibudget *handle, struct ibudget_request *request)
{
	static const bool never;
	pid_t parent = getpid(), child;

	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child)
		return child;
	/* Released by the tool's death, it would loop for ever. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	_exit(getppid() == parent ? -workload_spin(ibudget_fd(handle), request, &never) : ESRCH);
}

static void judge_stop(struct examination *exam, const struct ibudget_event *event, uint64_t budget)
{
	bool flagged = event->type != IBUDGET_EVENT_EXPIRED || event->flags & IBUDGET_E_INEXACT;
	uint64_t true_count = workload_spin_count(event);
	uint64_t off = llabs((long long)(event->instructions - true_count));

	if (off > event->error && event->type != IBUDGET_EVENT_LOST)
		add_check(exam, "stop", CHECK_FAILED, "report this as a bug; " USE_STEP,
			  "said to be after %s instructions, but the registers show %s",
			  GROUPED(event->instructions), GROUPED(true_count));
	else if (flagged)
		add_check(exam, "stop", CHECK_WARNING, USE_STEP,
			  "after %s of %s instructions, and reported as inexact",
			  GROUPED(true_count), GROUPED(budget));
	else
		add_check(exam, "stop", CHECK_OK, NULL,
			  "exactly after %s instructions, %s of them stepped", GROUPED(true_count),
			  GROUPED(event->steps));
	exam->exact = exam->checks[exam->count - 1].status == CHECK_OK;
}

static void check_stop(struct examination *exam)
{
	struct ibudget_request request =
		IBUDGET_REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_MARGIN, .count = STEPPED_BUDGET,
				.engine = IBUDGET_ENGINE_STEP);
	struct ibudget_event event = IBUDGET_EVENT_INIT;
	pid_t child;
	int error;

	if (exam->experiment.succeeded) {
		request.count = COUNTED_BUDGET;
		request.engine = IBUDGET_ENGINE_PMU;
		request.margin = exam->experiment.result.margin;
		request.calibration = calibration_less_avoidable(&exam->experiment.result,
								 exam->experiment.result.counter);
	}
	child = start_loop(exam->handle, &request);
	if (child < 0) {
		add_check(exam, "stop", CHECK_FAILED, "check the limits (ulimit -a)",
			  "cannot start a process: %s", strerror(errno));
		return;
	}
	error = -await_event(exam->handle, child, &event) ?:
			event.flags & IBUDGET_E_HELD	  ? 0 :
							    ESRCH;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (error)
		add_check(
			exam, "stop", CHECK_FAILED,
			"end other budgets, and check that the module and the tool are of one version",
			"no stop: %s", strerror(error));
	else
		judge_stop(exam, &event, request.count);
}

void examine(struct examination *exam)
{
	const struct experiment *experiment = &exam->experiment;
	int speclockmap;

	check_module_and_device(exam);
	check_pmu(exam);
	check_hypervisor(exam);
	check_cores(exam);
	speclockmap = probe_speclockmap(exam);
	if (exam->has_counter)
		exam->experiment = calibrate(speclockmap > 0);
	check_watchdog(exam);
	check_speclockmap(exam, speclockmap);
	check_smi(exam);
	check_calibration(exam);
	if (experiment->succeeded) {
		check_skid(exam);
		check_cache(exam);
	}
	check_clock(exam);
	if (exam->handle) {
		check_stop(exam);
		return;
	}
	add_check(exam, "stop", CHECK_SKIPPED, NULL, "needs the device");
	exam->exact = experiment->succeeded && calibration_is_exact(&experiment->result);
}
