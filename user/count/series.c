// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "count/series.h"

static unsigned int first_difference(const GArray *one, const GArray *other)
{
	unsigned int i = 0;

	while (i < one->len && i < other->len &&
	       g_array_index(one, struct tally_thread, i).instructions ==
		       g_array_index(other, struct tally_thread, i).instructions)
		i++;
	return i < one->len || i < other->len ? i + 1 : 0;
}

static void add_run(struct series *series, const struct tally *tally)
{
	unsigned int differing = first_difference(series->first.threads, tally->threads);

	g_array_append_val(series->totals, tally->instructions);
	series->least = MIN(series->least, tally->instructions);
	series->most = MAX(series->most, tally->instructions);
	series->most_threads = MAX(series->most_threads, tally->threads->len);
	if (differing && (!series->differing_thread || differing < series->differing_thread))
		series->differing_thread = differing;
	series->statuses_differ |= tally->status != series->first.status;
	series->exact &= series->census.exact;
	series->has_used_counter |= series->census.trust.has_used_counter;
	series->has_suspect |= series->census.trust.has_warned;
	series->bounded &= series->census.bounded;
	series->error = MAX(series->error, series->census.error);
}

/* Returns false if it was interrupted. */
static bool run_once(struct series *series, bool per_cpu, struct ledger *ledger)
{
	const struct signals *signals = series->census.target.signals;
	bool is_first = !series->totals->len, is_whole;
	struct tally tally = tally_run(&series->census, per_cpu && is_first, ledger);

	is_whole = !series->census.interrupted && !signals->is_asked_to_end;
	if (is_first)
		series->first = tally;
	if (is_first || is_whole)
		add_run(series, &tally);
	if (!series->status || !is_whole)
		series->status = tally.status;
	if (!is_first)
		tally_free(&tally);
	return is_whole;
}

bool series_run(struct series *series, const struct target_spec *spec, struct signals *signals,
		bool per_cpu, size_t runs, struct ledger *ledger, GError **error)
{
	struct target *target = &series->census.target;
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);

	*series = (struct series){
		.totals = array_new(uint64_t), .least = UINT64_MAX, .exact = true, .bounded = true
	};
	for (pid_t randomised = 0;; randomised = target->randomised) {
		bool goes_on = census_open(&series->census, spec, signals, error);

		target->randomised = randomised;
		goes_on = goes_on && run_once(series, per_cpu, ledger);
		target_close(target);
		if (!goes_on || *error || series->totals->len == runs)
			return !*error;
		signals_give_back(signals);
		if (input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		log_progress("run %u of %zu", series->totals->len + 1, runs);
	}
}

void series_free(struct series *series)
{
	tally_free(&series->first);
	g_array_unref(series->totals);
}

/* A program that works through its input has far less to do once that is gone. */
static bool has_used_up_input(const struct series *series)
{
	const uint64_t *totals = (const uint64_t *)series->totals->data;

	for (size_t i = 1; i < series->totals->len; i++) {
		if (totals[i] >= totals[0] || totals[i] != totals[1])
			return false;
	}
	return file_is_stream(STDIN_FILENO);
}

const char *series_likely_cause(const struct series *series, const struct target_spec *spec)
{
	if (!series->differing_thread)
		return NULL;
	if (!series->exact)
		return "the counts are not exact; use --engine step";
	if (has_used_up_input(series))
		return "the first run used up the pipe on stdin; redirect stdin from a file, which every run reads anew";
	if (series->statuses_differ)
		return "the runs ended with different statuses; undo what one leaves for the next";
	if (spec->no_pin)
		return "--no-pin lets addresses and AT_RANDOM vary; leave it out";
	if (series->most_threads > 1)
		return "threads and children wait for one another for different times; compare them with --per-thread";
	return "the program depends on the time, random numbers, its pid, signals, or input that an earlier run used up or changed";
}
