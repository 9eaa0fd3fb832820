// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/exit.h"
#include "cli/report/races.h"
#include "cli/report/report.h"
#include "search/output.h"
#include "search/verdict.h"

#define MAX_FRAMES 6
#define WIDEST_NAME 72
#define MAX_UNSURE 10 /* that are listed, of those that do not count */

void races_report_output(const struct hunt *hunt)
{
	if (!hunt->search->broken)
		return;
	log_progress_clear();
	output_copy(hunt->search->broken->err, STDERR_FILENO);
}

static unsigned int count_races(const struct hunt *hunt)
{
	unsigned int count = 0;

	array_for_each(const struct witness, witness, hunt->witnesses)
		count += witness_counts(witness);
	return count;
}

static json_t *describe_sequel(const struct sequel *sequel)
{
	return sequel->is_known ? json_ending(sequel->ending) : json_null();
}

static json_t *describe(const struct witness *witness)
{
	const struct sequel *sequels = witness->sequels;
	bool is_known = sequels[0].is_known && sequels[1].is_known;
	json_t *race = json_copy(witness->facts);

	json_object_update_new(
		race,
		JSON_FIELDS(
			{ "schedule", json_text(witness->path) },
			{ "orders", json_pack("[oo]", describe_sequel(&sequels[0]),
					      describe_sequel(&sequels[1])) },
			{ "endings_differ",
			  is_known ? json_boolean(witness_endings_differ(witness)) : json_null() },
			{ "outputs_differ",
			  is_known ? json_boolean(witness->outputs_differ) : json_null() }));
	return race;
}

static void report_as_json(const struct hunt *hunt)
{
	const struct search *search = hunt->search;
	json_t *races = json_array(), *unsure = json_array();

	array_for_each(const struct witness, witness, hunt->witnesses)
		json_array_append_new(witness->nature == NATURE_PLAIN ? races : unsure,
				      describe(witness));
	report_json(JSON_FIELDS({ "found", json_boolean(count_races(hunt)) }, { "races", races },
				{ "unsure", unsure }, { "runs", json_count(search->runs) },
				{ "seed", json_count(search->seed) },
				{ "pairs", json_count(hunt->docket->pairs.count) },
				{ "untried", json_count(docket_untried(hunt->docket)) },
				{ "unconfirmed", json_count(hunt->lost) },
				{ "threads", json_count(search->nr_threads) },
				{ "plain", search->runs ? json_ending(hunt->plain) : json_null() },
				{ "clock", json_string(clock_names[search->clock]) },
				{ "seconds", json_real(search->seconds) },
				{ "interrupted", json_boolean(tool_signals.fatal) },
				{ "problem", json_text(hunt->problem) }));
}

static const json_t *access_of(const struct witness *witness, size_t side)
{
	return json_array_get(json_object_get(witness->facts, "accesses"), side);
}

static long long number_in(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static char *place_of(const json_t *frame)
{
	const char *file = json_text_in(frame, "file"), *module = json_text_in(frame, "module");

	if (file)
		return g_strdup_printf("%s:%lld", basename(file), number_in(frame, "line"));
	return g_strdup_printf("%s%s%s", json_text_in(frame, "pc"), module ? " in " : "",
			       module ? basename(module) : "");
}

static void report_frame(const json_t *frame)
{
	const char *function = json_text_in(frame, "function") ?: "?";
	bool is_long = g_utf8_strlen(function, -1) > WIDEST_NAME;
	g_autofree char *name = g_utf8_substring(function, 0, is_long ? WIDEST_NAME : -1);
	g_autofree char *place = place_of(frame);

	report_plain("      %s%s (%s)", name, is_long ? "..." : "", place);
}

/* The innermost frame, and then the user's own; or any, if the user has none. */
static void report_stack(const json_t *stack)
{
	bool has_users = false;
	const json_t *frame;
	size_t i, shown = 0;

	json_array_foreach(stack, i, frame)
		has_users |= is_set(frame, "user");
	json_array_foreach(stack, i, frame) {
		if (i && has_users && !is_set(frame, "user"))
			continue;
		if (shown++ == MAX_FRAMES) {
			report_plain("      and so on: --json has every frame");
			return;
		}
		report_frame(frame);
	}
}

/* With a space in front, or empty. */
static char *number_text(const json_t *value)
{
	long long number = json_integer_value(value);

	if (!json_is_integer(value))
		return g_strdup("");
	return number == (int32_t)number ? g_strdup_printf(" %lld", number) :
					   g_strdup_printf(" %#llx", number);
}

static void report_access(const struct witness *witness, const json_t *access)
{
	const json_t *before = json_object_get(witness->facts, "before");
	g_autofree char *value = number_text(json_object_get(access, "value"));
	g_autofree char *old = number_text(before);
	const char *call = json_text_in(access, "call"), *kind = json_text_in(access, "kind");
	bool writes = is_set(access, "write"), replaces = writes && *value && *old;
	long long size = number_in(access, "size");
	g_autoptr(GString) text = g_string_new(writes ? "write" : "read");

	g_string_append_printf(text, "%s%s%s", value, replaces ? " over" : "", replaces ? old : "");
	if (json_text_in(witness->facts, "address"))
		g_string_append_printf(text, " (%s byte%s)", GROUPED(size), PLURAL(size));
	if (call)
		g_string_append_printf(text, " in %s()", call);
	if (strcmp(kind, "plain") != 0)
		g_string_append(text,
				strcmp(kind, "atomic") ? ", maybe atomically" : ", atomically");
	report_plain("  %s is about to %s", json_text_in(access, "thread"), text->str);
	report_stack(json_object_get(access, "stack"));
}

static void report_orders(const struct hunt *hunt, const struct witness *witness)
{
	const struct sequel *sequels = witness->sequels;
	g_autofree char *one = verdict_describe(hunt->search, sequels[0].ending);
	g_autofree char *other = verdict_describe(hunt->search, sequels[1].ending);

	if (!sequels[0].is_known || !sequels[1].is_known)
		report_plain("  the two orders could not both be run to their end");
	else if (witness_endings_differ(witness))
		report_plain(
			"  the order matters: with %s first the run %s, and with %s first it %s",
			json_text_in(access_of(witness, 0), "thread"), one,
			json_text_in(access_of(witness, 1), "thread"), other);
	else
		report_plain("  in either order the run %s, %s", one,
			     witness->outputs_differ ? "but its output differs" :
						       "with the same output");
}

static const char *subject_of(const struct witness *witness)
{
	return json_text_in(witness->facts, "variable")	       ?:
		       json_text_in(witness->facts, "address") ?:
								 "the C library's own state";
}

static void report_race(const struct hunt *hunt, const struct witness *witness)
{
	g_autofree char *path = g_strconcat(*witness->path == '-' ? "./" : "", witness->path, NULL);
	bool is_word = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./+-")];
	g_autofree char *quoted = g_shell_quote(path);

	report_line("%s on %s",
		    witness->nature == NATURE_PLAIN ? "data race" : "possible data race",
		    subject_of(witness));
	report_access(witness, access_of(witness, 0));
	report_access(witness, access_of(witness, 1));
	report_orders(hunt, witness);
	report_plain("  debug it: ibudget replay --gdb %s", is_word ? path : quoted);
	report_plain("%s", "");
}

static char *place_of_access(const json_t *access)
{
	return place_of(json_text_in(access, "file") ?
				access :
				json_array_get(json_object_get(access, "stack"), 0));
}

static void report_unsure(const struct hunt *hunt, unsigned int count)
{
	unsigned int shown = 0;

	report_plain("  %u pair%s may be atomic, and did not change how the run ends:", count,
		     PLURAL(count));
	array_for_each(const struct witness, witness, hunt->witnesses) {
		g_autofree char *one = place_of_access(access_of(witness, 0));
		g_autofree char *other = place_of_access(access_of(witness, 1));

		if (!witness_counts(witness) && shown++ < MAX_UNSURE)
			report_plain("    %s at %s and %s: %s", subject_of(witness), one, other,
				     witness->path);
	}
	if (count > MAX_UNSURE)
		report_plain("    and so on: --json has them all");
	report_plain("  a build with -g, and its sources in place, can tell");
}

static void report_gaps(const struct hunt *hunt)
{
	const struct docket *docket = hunt->docket;
	unsigned int untried = docket_untried(docket);
	g_autofree char *plain = verdict_describe(hunt->search, hunt->plain);

	if (!ending_is(hunt->plain, (struct ending){ ENDING_EXIT, 0 }))
		report_plain("  the program %s under the plain schedule", plain);
	if (docket->nr_keys == MAX_RACES)
		report_plain("  no more than %d are looked for", MAX_RACES);
	else if (untried)
		report_plain("  %s pair%s not tried: give it more --time", GROUPED(untried),
			     untried == 1 ? " was" : "s were");
	if (docket->pairs.has_overflowed)
		report_plain(
			"  the program has more code or pairs than can be followed; try --from");
	if (!docket->is_short)
		report_plain("  the runs are long, so only parts of them were searched for pairs");
	if (hunt->lost)
		report_plain("  %u more could not be replayed, and %s left out", hunt->lost,
			     hunt->lost == 1 ? "is" : "are");
}

static void report_as_text(const struct hunt *hunt)
{
	const struct search *search = hunt->search;
	unsigned int races = count_races(hunt), pairs = hunt->docket->pairs.count;
	g_autofree char *count = races ? g_strdup_printf("%u", races) : g_strdup("no");

	if (hunt->problem)
		return;
	if (search->nr_threads == 1) {
		report_line("the program has one thread, and so no data race");
		return;
	}
	array_for_each(const struct witness, witness, hunt->witnesses) {
		if (witness_counts(witness))
			report_race(hunt, witness);
	}
	report_line(
		"%s%s data race%s in %s run%s with seed %s, over %s pair%s and %u thread%s, in %.1f s",
		tool_signals.fatal ? "interrupted: " : "", count, races > 1 ? "s" : "",
		GROUPED(search->runs), PLURAL(search->runs), GROUPED(search->seed), GROUPED(pairs),
		PLURAL(pairs), search->nr_threads, PLURAL(search->nr_threads), search->seconds);
	if (search->runs)
		report_gaps(hunt);
	if (races < hunt->witnesses->len)
		report_unsure(hunt, hunt->witnesses->len - races);
}

int races_report(const struct hunt *hunt, bool as_json)
{
	if (hunt->problem)
		log_warn("no verdict: %s", hunt->problem);
	if (as_json)
		report_as_json(hunt);
	else
		report_as_text(hunt);
	if (hunt->problem)
		return ERROR_FAILED;
	if (count_races(hunt))
		return EXIT_FAILURE;
	return tool_signals.fatal ? ERROR_SIGNALLED + tool_signals.fatal : EXIT_SUCCESS;
}
