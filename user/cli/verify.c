// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/log.h"
#include "cli/exit.h"
#include "cli/stand_ins.h"
#include "cli/verify.h"
#include "lib/calibration/cache.h"

/* An error that calibration has met may repeat, and two runs then agree on a wrong count. */
static bool prepare(struct options *options)
{
	struct target_spec *spec = &options->spec;
	struct ibudget_calibration counter;
	struct target target;
	GError *error = NULL;

	if (spec->tid)
		quit("a running process cannot be run again; drop --verify, or launch it with -- CMD");
	if (spec->no_pin)
		quit("runs agree only if they are pinned; drop --verify or --no-pin");
	target_open(&target, spec, &tool_signals, &error);
	quit_if(error);
	counter = calibration_less_avoidable(cache_latest(), target.engine.calibration);
	counter = calibration_less_host(counter);
	target_close(&target);
	if (!counter.error_per_entry && !counter.error_per_million)
		return calibration_is_known(&counter);
	log_info(
		"this machine's counter has errors that two runs could share, so every instruction is stepped; see ibudget doctor");
	spec->engine = IBUDGET_ENGINE_STEP;
	return false;
}

static void run_once(const struct runs_to_verify *runs, struct ledger *ledger,
		     struct stand_ins *stand_ins, bool is_hidden)
{
	/* A pipe is empty once the run that was seen has read it. */
	bool has_stand_ins = is_hidden || (ledger->runs > 1 && stand_ins->input);

	stand_ins_rewind(stand_ins);
	if (!has_stand_ins || stand_ins_put(stand_ins, is_hidden, runs->error))
		runs->run(runs->context, ledger);
	stand_ins_remove(stand_ins);
}

/* The first run is hidden, and the second is seen. Later ones are hidden where that can be done. */
static enum verification repeat(const struct runs_to_verify *runs, struct ledger *ledger,
				struct stand_ins *stand_ins)
{
	bool hides_more = stand_ins->has_all_input && !runs->goes_on;

	for (;;) {
		bool is_first = !ledger->runs,
		     is_hidden = is_first || (ledger->runs > 1 && hides_more);

		run_once(runs, ledger, stand_ins, is_hidden);
		/* What the user has not seen is no result. */
		if (is_hidden && tool_signals.is_asked_to_end)
			error_set(runs->error,
				  ERROR_SIGNALLED + (tool_signals.interruption ?: SIGINT),
				  "interrupted; the count is not verified");
		if (*runs->error || tool_signals.is_asked_to_end)
			return VERIFICATION_FAILED;
		if (ledger_end_run(ledger) && !is_first)
			return VERIFICATION_PASSED;
		if (!is_first && !stand_ins->has_all_input && !isatty(STDIN_FILENO)) {
			log_warn(
				"warning: the two runs differ, and no other can have the same input; redirect stdin from a file or /dev/null, or use --engine step");
			return VERIFICATION_FAILED;
		}
		runs->discard(runs->context);
		signals_give_back(&tool_signals);
		if (!is_first)
			log_info("the runs differ, so the program runs again, and is stepped %s%s",
				 ledger_is_at_last_run(ledger) ? "all the way" : "where they do",
				 hides_more ? "" : "; its output comes again");
	}
}

enum verification verify(bool is_wanted, struct options *options, const struct runs_to_verify *runs)
{
	enum verification verification;
	struct stand_ins stand_ins;
	struct ledger ledger;

	if (!is_wanted || !prepare(options)) {
		runs->run(runs->context, NULL);
		return VERIFICATION_NONE;
	}
	ledger = ledger_new();
	stand_ins_open(&stand_ins);
	verification = repeat(runs, &ledger, &stand_ins);
	stand_ins_close(&stand_ins);
	ledger_free(&ledger);
	return verification;
}

enum grade verified_grade(enum verification verification, enum grade grade)
{
	return verification == VERIFICATION_PASSED && grade == GRADE_CALIBRATED ? GRADE_VERIFIED :
										  grade;
}

bool warn_of_host(enum verification verification)
{
	if (verification || !calibration_has_host(&cache_latest()->counter))
		return false;
	log_warn(
		"warning: this is a virtual machine, whose host can stop the counter unannounced; use --engine step, or --verify with --after and stat");
	return true;
}
