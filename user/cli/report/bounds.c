// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/report/bounds.h"
#include "cli/report/report.h"
#include "symbols/demangle.h"

static const char *const cuts[] = {
	[CUT_FAILURE] = "a schedule has failed",
	[CUT_RUNS] = "the runs are used up; raise --runs, or name less with --in",
	[CUT_TIME] = "the time is up; raise --time, or name less with --in",
	[CUT_STOPPED] = "the search was ended early",
	[CUT_STEPS] =
		"a thread runs too many instructions in the functions; give --in a smaller one",
	[CUT_HITS] = "a thread comes to a site too often; name a function with --in",
	[CUT_SITES] = "there are more sites than a run can watch; name a function with --in",
	[CUT_LONG_RUN] =
		"a run is too long for all of its sites to be seen; name a function with --in",
	[CUT_STARVED] =
		"a run was so long that its threads had to take turns in order; give the program less work",
	[CUT_SPIN] =
		"a thread was made to give way in a loop that may have been work; search without --exhaustive too",
	[CUT_SIGNALS] = "signals were sent only at some places; name a function with --in",
	[CUT_UNREPEATABLE] =
		"the same choices did not give the same run; have the program depend on no process id, and on no file that a run leaves behind",
};

static json_t *list_assumptions(const struct verdict *verdict)
{
	const struct subject *subject = &verdict->search->subject;
	json_t *list = json_array();
	g_autofree char *delay = g_strdup_printf(
		"a timeout or a timer's signal that comes early counts as a preemption, and all are early by at most %s ms",
		GROUPED(howmany(subject->max_delay, NS_PER_MS)));
	g_autofree char *from =
		subject->from ? g_strconcat("nothing matters before ", subject->from, NULL) : NULL;
	const char *const texts[] = {
		"the program has this input, these arguments and these random bytes",
		"memory is sequentially consistent, and each instruction and system call is one step",
		verdict->bounds.nr_functions ?
			"only the functions and what they call are preempted, and the dynamic loader's work is one step" :
			"threads conflict only at the sites, and a call to the C library is one step",
		"a thread that yields or spins lets the others go first, or that counts as a preemption",
		"waiters wake in the order in which they came, never for no reason, and no timerfd expires early",
		delay,
		verdict->bounds.signals ?
			"each signal from outside comes once, and to choose its place counts as a preemption" :
			"no signal comes from outside",
		from,
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts) && texts[i]; i++)
		json_array_append_new(list, json_text(texts[i]));
	return list;
}

static bool is_complete(const struct verdict *verdict)
{
	return exhaustion_is_complete(&verdict->exhaustion) && !verdict->problem;
}

static const char *cut_of(const struct verdict *verdict)
{
	return cuts[verdict->exhaustion.cut ?: verdict->failure.run ? CUT_FAILURE : CUT_STOPPED];
}

json_t *bounds_as_json(const struct verdict *verdict)
{
	const struct exhaustion *exhaustion = &verdict->exhaustion;
	bool is_wanted = exhaustion->is_wanted;

	return JSON_FIELDS(
		{ "complete", json_boolean(is_complete(verdict)) },
		{ "schedules", json_count_if(is_wanted, exhaustion->schedules) },
		{ "cut_short",
		  json_text(is_wanted && !is_complete(verdict) ? cut_of(verdict) : NULL) },
		{ "assumptions", is_wanted ? list_assumptions(verdict) : json_array() });
}

/* "in take and put", or "at the 4 sites" */
static char *describe_places(const struct verdict *verdict)
{
	const struct bounds *bounds = &verdict->bounds;
	unsigned int sites = verdict->exhaustion.sites;
	GString *text;

	if (!bounds->nr_functions)
		return g_strdup_printf("at the %u site%s", sites, PLURAL(sites));
	text = g_string_new("in ");
	for (unsigned int i = 0; i < bounds->nr_functions; i++) {
		g_autofree char *name = demangle(bounds->functions[i].text);

		if (i)
			g_string_append(text, i + 1 < bounds->nr_functions ? ", " : " and ");
		g_string_append(text, name);
	}
	return g_string_free(text, false);
}

void bounds_report(const struct verdict *verdict)
{
	const struct exhaustion *exhaustion = &verdict->exhaustion;
	g_autofree char *places = describe_places(verdict);
	json_auto_t *assumptions = list_assumptions(verdict);
	const json_t *assumption;
	size_t i;

	if (!is_complete(verdict)) {
		report_line("no failure in %s schedule%s of up to %s preemption%s %s, in %.1f s",
			    GROUPED(exhaustion->schedules), PLURAL(exhaustion->schedules),
			    GROUPED(exhaustion->bound), PLURAL(exhaustion->bound), places,
			    verdict->search->seconds);
		report_plain("  there may be others: %s", cut_of(verdict));
		return;
	}
	report_line("every schedule of up to %s preemption%s %s passes: %s schedule%s, in %.1f s",
		    GROUPED(exhaustion->bound), PLURAL(exhaustion->bound), places,
		    GROUPED(exhaustion->schedules), PLURAL(exhaustion->schedules),
		    verdict->search->seconds);
	report_plain("  that assumes:");
	json_array_foreach(assumptions, i, assumption)
		report_plain("  - %s", json_string_value(assumption));
}

void bounds_report_signals(const struct finding *failure)
{
	const json_t *turn;
	size_t i;

	json_array_foreach(failure->turns, i, turn) {
		const char *signal = json_text_in(turn, "signal");
		g_autofree char *place =
			signal ? demangle(json_text_in(turn, "place") ?: "") : NULL;

		if (signal)
			report_plain("  %s comes while %s %s at %s", signal,
				     json_text_in(turn, "thread"),
				     strcmp(json_text_in(turn, "end"), "blocked") ? "is" : "waits",
				     place);
	}
}
