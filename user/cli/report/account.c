// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/report/account.h"
#include "cli/report/report.h"
#include "cli/report/timeline.h"
#include "symbols/demangle.h"

#define MAX_PREEMPTIONS 4
#define MAX_WAITS 6
/* For all that follows the picture. Stacks are cut short to keep within that. */
#define RACE_LINES 20
#define MAX_DEPTH 4
#define LONGEST_NAME 56
/* A larger value is more likely an address or a mask than a number. */
#define LARGEST_DECIMAL 9999999

static json_int_t number_in(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* A long name loses the arguments of its templates, and then its beginning. */
static char *shorten(const char *name)
{
	bool is_long = strlen(name) > LONGEST_NAME;
	GString *text = g_string_new("");
	unsigned int depth = 0;

	for (const char *at = name; *at; at++) {
		bool is_bracket = is_long && at > name && !g_str_has_suffix(text->str, "operator");

		depth -= is_bracket && depth && *at == '>' && at[-1] != '-';
		if (!depth)
			g_string_append_c(text, *at);
		depth += is_bracket && *at == '<' && at[1] != '<' && at[-1] != '<';
	}
	if (text->len > LONGEST_NAME)
		g_string_prepend(g_string_erase(text, 0, (gssize)text->len - LONGEST_NAME), "...");
	return g_string_free(text, false);
}

/* "parse (app.c:41)", or as much as is known. */
static char *frame_in_words(const json_t *frame)
{
	const char *file = json_text_in(frame, "file"), *module = json_text_in(frame, "module");
	g_autofree char *name = shorten(json_text_in(frame, "function")	  ?:
						json_text_in(frame, "pc") ?:
									    "?");

	if (file)
		return g_strdup_printf("%s (%s:%lld)", name, basename(file),
				       number_in(frame, "line"));
	return module ? g_strdup_printf("%s (%s)", name, basename(module)) : g_strdup(name);
}

/* The index of the user's next frame from @index on, or the size of @stack. */
static size_t next_users(const json_t *stack, size_t index)
{
	while (index < json_array_size(stack) && !is_set(json_array_get(stack, index), "user"))
		index++;
	return index;
}

/* The user's innermost, or for want of that the innermost. */
static const json_t *main_frame(const json_t *object)
{
	const json_t *stack = json_object_get(object, "stack");

	return json_array_get(stack, next_users(stack, 0)) ?: json_array_get(stack, 0);
}

/* @text is a symbol, and perhaps its file in brackets. */
static char *symbol_in_words(const char *text)
{
	size_t length = strcspn(text, " ");
	g_autofree char *symbol = g_strndup(text, length);
	g_autofree char *name = demangle(symbol);
	g_autofree char *shorter = shorten(name);

	return g_strconcat(shorter, text + length, NULL);
}

static void report_preemption(const json_t *turn)
{
	const json_t *frame = main_frame(turn);
	bool is_script = is_set(frame, "script");
	g_autofree char *place = is_script ?
					 frame_in_words(frame) :
					 symbol_in_words(json_text_in(turn, "place") ?: "its exit");
	g_autofree char *variable = symbol_in_words(is_script			   ? "" :
						    json_text_in(turn, "variable") ?:
										     "");

	report_plain("  %s preempted at %s%s%s", json_text_in(turn, "thread"), place,
		     *variable ? ", about to use " : "", variable);
}

static void report_preemptions(const struct finding *finding)
{
	size_t most = MAX_PREEMPTIONS + (finding->preemptions == MAX_PREEMPTIONS + 1), shown = 0, i;
	const json_t *turn;

	json_array_foreach(finding->turns, i, turn) {
		if (shown < most && !strcmp(json_text_in(turn, "end"), "preempted")) {
			report_preemption(turn);
			shown++;
		}
	}
	if (shown && shown < finding->preemptions)
		report_plain("  and %s more preemptions", GROUPED(finding->preemptions - shown));
}

static bool is_holder(const json_t *waits, const json_t *wait)
{
	const json_t *other;
	size_t i;

	json_array_foreach(waits, i, other) {
		if (json_equal(json_object_get(other, "holder"), json_object_get(wait, "thread")))
			return true;
	}
	return false;
}

/* Of many: first those that hold what another waits for, and then one of each other kind. */
static void report_some_waits(const json_t *waits)
{
	g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
	json_auto_t *shown = json_array();
	size_t left, i;
	json_t *wait;

	if (json_array_size(waits) <= MAX_WAITS + 1) {
		report_waits(waits, "");
		return;
	}
	for (int holds = 1; holds >= 0; holds--) {
		json_array_foreach(waits, i, wait) {
			if (json_array_size(shown) < MAX_WAITS && is_holder(waits, wait) == holds &&
			    (g_hash_table_add(kinds, (char *)json_text_in(wait, "text")) || holds))
				json_array_append(shown, wait);
		}
	}
	report_waits(shown, "");
	left = json_array_size(waits) - json_array_size(shown);
	report_plain("  and %s more threads wait; --json lists them", GROUPED(left));
}

static char *value_in_words(const json_t *value)
{
	json_int_t number = json_integer_value(value);

	if (!json_is_integer(value))
		return NULL;
	if (number >= -LARGEST_DECIMAL && number <= LARGEST_DECIMAL)
		return g_strdup_printf("%lld", number);
	return g_strdup_printf("0x%llx", number < 0 && number >= INT32_MIN ?
						 (uint32_t)number :
						 (unsigned long long)number);
}

/* "T2 writes 1 to tally, which held 0" */
static char *access_in_words(const json_t *access)
{
	bool writes = is_set(access, "write");
	bool is_pending = !strcmp(json_text_in(access, "when"), "pending");
	const char *verb = writes ? "write" : "read";
	g_autofree char *value =
		is_pending && !writes ? NULL : value_in_words(json_object_get(access, "value"));
	g_autofree char *old = value_in_words(json_object_get(access, "old_value"));
	g_autofree char *name =
		shorten(json_text_in(access, "variable") ?: json_text_in(access, "address"));
	GString *text = g_string_new(json_text_in(access, "thread"));

	g_string_append_printf(text, is_pending ? " has yet to %s " : " %ss ", verb);
	if (value)
		g_string_append(text, value);
	else
		g_string_append_printf(text, "%lld byte%s", number_in(access, "size"),
				       PLURAL(number_in(access, "size")));
	g_string_append_printf(text, " %s %s", writes ? "to" : "from", name);
	if (writes && old && !is_pending)
		g_string_append_printf(text, ", which held %s", old);
	return g_string_free(text, false);
}

static void report_frame(const char *word, const json_t *frame)
{
	g_autofree char *text = frame_in_words(frame);

	report_plain("      %s %s", word, text);
}

/* At most @depth lines: the library's function that the user has called, and the user's frames. */
static void report_stack(const json_t *stack, size_t depth)
{
	size_t size = json_array_size(stack), first = next_users(stack, 0);
	bool has_users = first < size;
	const char *word = "at";

	if (has_users && first && depth > 1) {
		report_frame("in", json_array_get(stack, first - 1));
		depth--;
	}
	for (size_t i = has_users ? first : 0; i < size && depth; depth--) {
		report_frame(word, json_array_get(stack, i));
		word = "from";
		i = has_users ? next_users(stack, i + 1) : i + 1;
	}
}

static void report_access(const json_t *access, size_t depth)
{
	g_autofree char *text = access_in_words(access);
	g_autofree char *place = frame_in_words(main_frame(access));

	report_plain("  %s%s%s", text, depth ? "" : ", at ", depth ? "" : place);
	report_stack(json_object_get(access, "stack"), depth);
}

static void report_window(const json_t *turn)
{
	const json_t *window = json_object_get(turn, "window");
	const json_t *first = main_frame(json_object_get(window, "first"));
	json_int_t count = number_in(window, "instructions"), tried = number_in(window, "tried");
	g_autofree char *from = frame_in_words(first);
	g_autofree char *to = frame_in_words(main_frame(json_object_get(window, "last")));
	g_autoptr(GString) text = g_string_new("");

	if (!count)
		return;
	if (count == 1)
		g_string_append(text, "at this one instruction");
	else
		g_string_append_printf(text, "in these %s instructions", GROUPED(count));
	if (tried < count)
		g_string_append_printf(text, " (%lld of them tried)", tried);
	if (!is_set(window, "complete"))
		g_string_append(text, ", and maybe in more");
	report_plain("  fails if %s is preempted %s%s", json_text_in(turn, "thread"), text->str,
		     first ? ":" : "");
	if (first && strcmp(from, to) != 0)
		report_plain("      from %s to %s", from, to);
	else if (first)
		report_plain("      at %s", from);
}

/* With no access to show, the preempted thread's stack is all there is of its side. */
static void report_race(const json_t *turn, size_t depth)
{
	const json_t *accesses = json_object_get(turn, "accesses"), *access;
	bool is_preempted = false;
	size_t i;

	json_array_foreach(accesses, i, access) {
		if (!is_preempted && strcmp(json_text_in(access, "when"), "before") != 0) {
			report_plain("  %s is preempted", json_text_in(turn, "thread"));
			is_preempted = true;
		}
		report_access(access, depth);
	}
	if (!is_preempted && depth) {
		report_plain("  %s is preempted", json_text_in(turn, "thread"));
		report_stack(json_object_get(turn, "stack"), depth);
	}
	report_window(turn);
	report_plain("%s", "");
}

/* At most. The line of the preemption, two of the window and an empty one come with any. */
static size_t lines_of(const json_t *turn, size_t depth)
{
	size_t count = json_array_size(json_object_get(turn, "accesses"));

	return 4 + count + MAX(count, 1) * depth;
}

static bool is_explained(const json_t *turn)
{
	return json_object_get(turn, "window");
}

static size_t lines_of_all(const json_t *turns, size_t depth)
{
	size_t lines = 0, i;
	const json_t *turn;

	json_array_foreach(turns, i, turn)
		lines += is_explained(turn) ? lines_of(turn, depth) : 0;
	return lines;
}

static void report_races(const json_t *turns)
{
	size_t depth = MAX_DEPTH, lines = 0, i;
	const json_t *turn;

	while (depth && lines_of_all(turns, depth) > RACE_LINES)
		depth--;
	json_array_foreach(turns, i, turn) {
		if (!is_explained(turn))
			continue;
		lines += lines_of(turn, depth);
		if (lines > RACE_LINES) {
			report_plain("  --json has the race of a further preemption");
			return;
		}
		report_race(turn, depth);
	}
}

void account_report(const struct finding *finding)
{
	report_preemptions(finding);
	report_some_waits(finding->waits);
	if (json_array_size(finding->turns) < 2)
		return;
	report_plain("%s", "");
	timeline_report(finding->turns, finding->nr_turns);
	report_plain("%s", "");
	report_races(finding->turns);
}
