// SPDX-License-Identifier: GPL-2.0
/* ibudget doctor: can this machine stop a thread exactly, and if not, what would help? */
#include <sys/utsname.h>

#include "base/json.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/thorough.h"
#include "lib/calibration/cores.h"

#define NAME_WIDTH 14
#define VERDICT_WIDTH 8
#define THOROUGH_SECONDS 180

static struct {
	bool is_thorough;
	uint64_t time; /* in nanoseconds, or 0 */
} settings;

static const char *const verdict_names[] = {
	[CHECK_OK] = "ok",
	[CHECK_SKIPPED] = "skipped",
	[CHECK_WARNING] = "warning",
	[CHECK_FAILED] = "failed",
};

static bool is_ok(const struct examination *exam)
{
	for (size_t i = 0; i < exam->count; i++) {
		if (exam->checks[i].status == CHECK_FAILED)
			return false;
	}
	return true;
}

static void print_errors(const struct model_errors *errors, enum ibudget_model model)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		if (errors->of[kind].worst)
			g_string_append_printf(list, "%s %+lld on %s", list->len ? "," : "",
					       (long long)errors->of[kind].worst,
					       workloads[kind].name);
	}
	if (errors->finished && list->len)
		report_plain("model %s errs by%s", ibudget_model_spec(model)->name, list->str);
}

static void report_as_text(const struct examination *exam, const char *kernel)
{
	const struct cpu *cpu = this_cpu();

	report_plain("ibudget %s on Linux %s", IBUDGET_VERSION, kernel);
	report_plain("%s (%s %#x, microcode %s), family: %s", cpu->name, cpu->vendor, cpu->number,
		     *cpu->microcode ? cpu->microcode : "unknown", cpu->family->name);
	for (size_t i = 0; i < exam->count; i++) {
		const struct check *check = &exam->checks[i];

		report_plain("%-*s %-*s %s", VERDICT_WIDTH, verdict_names[check->status],
			     NAME_WIDTH, check->name, check->detail);
		if (check->remedy)
			report_plain("%-*s -> %s", VERDICT_WIDTH + 1 + NAME_WIDTH, "",
				     check->remedy);
	}
	for (int model = 0; model < IBUDGET_NR_MODELS; model++)
		print_errors(&exam->experiment.models[model], model);
}

static json_t *json_checks(const struct examination *exam)
{
	json_t *checks = json_array();

	for (size_t i = 0; i < exam->count; i++) {
		const struct check *check = &exam->checks[i];
		json_t *object = JSON_FIELDS({ "name", json_text(check->name) },
					     { "ok", json_boolean(check->status == CHECK_OK) },
					     { "status", json_text(verdict_names[check->status]) },
					     { "detail", json_text(check->detail) },
					     { "remedy", json_text(check->remedy) });

		json_array_append_new(checks, object);
	}
	return checks;
}

static json_t *json_worst(const struct model_errors *errors)
{
	struct json_field fields[MAX_WORKLOADS + 1] = { 0 };

	for (unsigned int kind = 0; kind < nr_workloads; kind++)
		fields[kind] = (struct json_field){ workloads[kind].name,
						    json_integer(errors->of[kind].worst) };
	return json_fields(fields);
}

static json_t *json_errors(const struct experiment *experiment)
{
	json_t *models = json_object();

	for (int model = 0; model < IBUDGET_NR_MODELS; model++) {
		if (experiment->models[model].finished)
			json_object_set_new(models, ibudget_model_spec(model)->name,
					    json_worst(&experiment->models[model]));
	}
	return models;
}

static json_t *json_branches(const struct experiment *experiment)
{
	const struct branch_calibration *branches = &experiment->result.branches;
	const struct branch_trial *trial = &experiment->branches;
	bool is_exact = branches->event || branches->untrusted_event;

	if (!trial->errors.finished)
		return json_null();
	return JSON_FIELDS({ "name", json_text(ibudget_branch_spec(trial->event)->name) },
			   { "event", json_count(trial->event) },
			   { "exact", json_boolean(is_exact) },
			   { "margin", json_count_if(is_exact, branches->margin) },
			   { "safe_margin", json_count_if(is_exact, branches->safe_margin) },
			   { "skid", json_count_if(is_exact, trial->skid) },
			   { "errors", json_worst(&trial->errors) });
}

static json_t *json_calibration(const struct ibudget_calibration *counter)
{
	return JSON_FIELDS({ "model", json_count(counter->model) },
			   { "weight", json_count(counter->weight) },
			   { "min_period", json_count(counter->min_period) },
			   { "error_per_entry", json_count(counter->error_per_entry) },
			   { "error_per_million", json_count(counter->error_per_million) },
			   { "pmu", json_count(counter->pmu) });
}

static json_t *json_cpu(const struct cpu *cpu)
{
	return JSON_FIELDS({ "name", json_text(cpu->name) }, { "vendor", json_text(cpu->vendor) },
			   { "number", json_address(cpu->number) },
			   { "stepping", json_text(cpu->stepping) },
			   { "microcode", json_text(cpu->microcode) },
			   { "family", json_text(cpu->family->name) },
			   { "source", json_text(cpu->family->source) });
}

/* Takes @thorough, which may be NULL. */
static void report_as_json(const struct examination *exam, const char *kernel, json_t *thorough)
{
	const struct calibration *result = &exam->experiment.result;
	bool known = exam->experiment.succeeded;

	report_json(JSON_FIELDS(
		{ "ok", json_boolean(is_ok(exam)) }, { "exact", json_boolean(exam->exact) },
		{ "model",
		  json_text(known ? ibudget_model_spec(result->counter.model)->name : NULL) },
		{ "margin", json_count_if(known, result->margin) },
		{ "skid", json_count_if(known, result->skid) },
		{ "calibration", known ? json_calibration(&result->counter) : json_null() },
		{ "exact_without_resets", json_boolean(result->errs_only_if_avoidable) },
		{ "clock", json_text(clock_names[exam->clock]) },
		{ "branches", json_branches(&exam->experiment) }, { "checks", json_checks(exam) },
		{ "errors", json_errors(&exam->experiment) }, { "cpu", json_cpu(this_cpu()) },
		{ "kernel", json_text(kernel) }, { "version", json_text(IBUDGET_VERSION) },
		{ "thorough", thorough }));
}

static void examine_for_others(struct examination *exam, char *kernel)
{
	double seconds = settings.time ? (double)settings.time / NS_PER_SECOND : THOROUGH_SECONDS;
	static struct thorough thorough;

	/* Whoever builds a kernel may put any name behind its version. */
	kernel[strspn(kernel, "0123456789.")] = '\0';
	exam->is_for_others = true;
	examine(exam);
	if (exam->experiment.succeeded && exam->handle)
		log_info("checking the counter for about %.0f s", seconds);
	examine_thoroughly(exam, seconds, &thorough);
	report_as_json(exam, kernel, json_thorough(&thorough));
}

static int run(struct options *options)
{
	static struct examination exam;
	struct utsname kernel;

	if (settings.time && !settings.is_thorough)
		quit("--time is for the thorough checks; add --thorough");
	options->json |= settings.is_thorough;
	report_open_on_stdout(options);
	uname(&kernel);
	if (settings.is_thorough) {
		examine_for_others(&exam, kernel.release);
	} else {
		examine(&exam);
		if (options->json)
			report_as_json(&exam, kernel.release, NULL);
		else
			report_as_text(&exam, kernel.release);
	}
	return is_ok(&exam) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_spec doctor_options[] = {
	{ "thorough", 0, NULL, "check the counter against stepping for minutes, and report as JSON",
	  option_flag, &settings.is_thorough },
	{ "time", 0, "T", "how long that takes (default 3m)", option_duration, &settings.time },
	{ 0 },
};

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [--thorough] [--json] [-o FILE]",
	.summary = "Check the module and the counter, calibrate anew, and make one real stop.",
	.examples = "  ibudget doctor\n"
		    "  ibudget doctor --thorough -o report.json\n",
	.options = doctor_options,
	.runs_no_program = true,
	.run = run,
};
