// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/location.h"
#include "base/number.h"
#include "format/words.h"
#include "search/check/clues.h"
#include "search/check/phrase.h"
#include "symbols/source/outline.h"

#define PLACE "#: place"
#define FAILURE "#: failure"

const char *const use_names[] = { "read", "write", "call", NULL };

void sketch_frame(struct sketch *sketch, const struct symbols *symbols,
		  const struct stack_frame *frame)
{
	g_autofree char *function = outline_bare_name(frame->function ?: "");
	g_autofree char *line = outline_source(symbols, frame);
	g_autofree char *text = line ? phrase_tidy(line) : NULL;

	SET_TEXT(sketch->function, function);
	SET_TEXT(sketch->file, basename(frame->file ?: ""));
	SET_TEXT(sketch->text, text);
	sketch->line = frame->line;
}

bool sketch_synchronises(const struct sketch *sketch)
{
	return sketch->use == USAGE_CALL && phrase_synchronises(sketch->text);
}

char *clue_describe(const struct clue *clue)
{
	const struct sketch *sketch = &clue->sketch;
	GString *text = g_string_new(NULL);

	if (*sketch->text)
		g_string_append_printf(text, "'%s' in ", sketch->text);
	else if (*sketch->variable)
		g_string_append_printf(text, "the use of %s in ", sketch->variable);
	if (*sketch->function)
		g_string_append(text, sketch->function);
	else if (*sketch->file)
		g_string_append_printf(text, "%s:%d", sketch->file, sketch->line);
	else
		g_string_append_printf(text, "%s+0x%" PRIx64,
				       *clue->library ? clue->library : "the program",
				       clue->offset);
	return g_string_free(text, false);
}

bool clue_ends_turn(const struct clue *clue, unsigned int turn)
{
	for (unsigned int i = 0; i < clue->nr_turns; i++) {
		if (clue->turns[i] == turn)
			return true;
	}
	return false;
}

void clue_add_turn(struct clue *clue, unsigned int turn)
{
	if (clue && clue->nr_turns < MAX_TURNS_OF_A_CLUE && !clue_ends_turn(clue, turn))
		clue->turns[clue->nr_turns++] = turn;
}

static bool is_like(const struct clue *a, const struct clue *b)
{
	return a->sketch.line == b->sketch.line && a->sketch.use == b->sketch.use &&
	       a->offset == b->offset && !strcmp(a->sketch.function, b->sketch.function) &&
	       !strcmp(a->sketch.file, b->sketch.file) &&
	       !strcmp(a->sketch.variable, b->sketch.variable) && !strcmp(a->library, b->library);
}

struct clue *clues_add(struct clues *clues, const struct clue *clue)
{
	for (unsigned int i = 0; i < clues->count; i++) {
		if (is_like(&clues->at[i], clue))
			return &clues->at[i];
	}
	clues->is_partial |= clues->count == MAX_CLUES;
	if (clues->count == MAX_CLUES)
		return NULL;
	clues->at[clues->count] = *clue;
	return &clues->at[clues->count++];
}

static void print_field(const char *key, const char *value, FILE *file)
{
	if (!value || !*value)
		return;
	words_print(key, file);
	words_print(value, file);
}

static void print_clue(const struct clue *clue, FILE *file)
{
	const struct sketch *sketch = &clue->sketch;

	fputs(PLACE, file);
	print_field("function", sketch->function, file);
	print_field("library", clue->library, file);
	print_field("build-id", clue->build, file);
	if (clue->offset)
		fprintf(file, " offset 0x%" PRIx64, clue->offset);
	print_field("file", sketch->file, file);
	if (sketch->line)
		fprintf(file, " line %d", sketch->line);
	print_field("text", sketch->text, file);
	print_field("use", use_names[sketch->use], file);
	print_field("variable", sketch->variable, file);
	fprintf(file, " threads %u", clue->threads);
	for (unsigned int i = 0; i < clue->nr_turns; i++)
		fprintf(file, " turn %u", clue->turns[i]);
	fputc('\n', file);
}

char *clues_print(const struct clues *clues)
{
	char *text = NULL;
	size_t size = 0;
	FILE *lines = must(open_memstream(&text, &size));

	fprintf(lines, FAILURE " threads %u delay %" PRIu64 "\n", clues->threads, clues->delay);
	for (unsigned int i = 0; i < clues->count; i++)
		print_clue(&clues->at[i], lines);
	fclose(lines);
	return must(text);
}

static bool take_number(struct clue *clue, const char *key, const char *value)
{
	uint64_t number;

	if (number_parse(value, &number))
		return false;
	if (!strcmp(key, "offset"))
		clue->offset = number;
	else if (!strcmp(key, "line"))
		clue->sketch.line = (int)MIN(number, INT_MAX);
	else if (!strcmp(key, "threads"))
		clue->threads = MIN(number, 2);
	else
		clue_add_turn(clue, MIN(number, UINT_MAX));
	return true;
}

/* A key that is not known may be a later release's. */
static bool take_field(struct clue *clue, const char *key, const char *value)
{
	static const char *const numbers[] = { "offset", "line", "threads", "turn", NULL };
	struct sketch *sketch = &clue->sketch;

	if (g_strv_contains(numbers, key))
		return take_number(clue, key, value);
	if (!strcmp(key, "function"))
		SET_TEXT(sketch->function, value);
	else if (!strcmp(key, "library"))
		SET_TEXT(clue->library, value);
	else if (!strcmp(key, "build-id"))
		SET_TEXT(clue->build, value);
	else if (!strcmp(key, "file"))
		SET_TEXT(sketch->file, value);
	else if (!strcmp(key, "text"))
		SET_TEXT(sketch->text, value);
	else if (!strcmp(key, "variable"))
		SET_TEXT(sketch->variable, value);
	if (strcmp(key, "use") != 0)
		return true;
	for (sketch->use = 0; use_names[sketch->use]; sketch->use++) {
		if (!strcmp(value, use_names[sketch->use]))
			return true;
	}
	return false;
}

static bool take_place(struct clues *clues, char **words)
{
	struct clue clue = { .sketch.use = USAGE_UNKNOWN, .threads = 1 };

	for (; *words; words += 2) {
		if (!words[1] || !take_field(&clue, words[0], words[1]))
			return false;
	}
	if (clues->count == MAX_CLUES || !(*clue.sketch.function || clue.offset))
		return false;
	clues->at[clues->count++] = clue;
	return true;
}

static bool take_failure(struct clues *clues, char **words)
{
	for (uint64_t number; *words; words += 2) {
		bool is_delay = !strcmp(*words, "delay"), is_threads = !strcmp(*words, "threads");

		if (!words[1] || ((is_delay || is_threads) && number_parse(words[1], &number)))
			return false;
		if (is_delay)
			clues->delay = MIN(number, INT64_MAX / 2);
		else if (is_threads)
			clues->threads = MIN(number, 2);
	}
	return true;
}

static bool take_line(struct clues *clues, char *line)
{
	g_autoptr(GPtrArray) split = g_ptr_array_new();
	bool is_place = g_str_has_prefix(line, PLACE " ");
	char **words;

	if (!is_place && !g_str_has_prefix(line, FAILURE " "))
		return true;
	if (words_split(split, line + strlen(is_place ? PLACE : FAILURE)))
		return false;
	words = (char **)split->pdata;
	return is_place ? take_place(clues, words) : take_failure(clues, words);
}

/* Turns name a function, or a line if they are written by hand. An offset in a library says nothing. */
static void guess(struct clues *clues, const struct leg *leg, unsigned int turn)
{
	struct location location __cleanup(location_free) = { 0 };
	struct clue clue = { .sketch.use = USAGE_UNKNOWN, .threads = 1 };
	g_autofree char *function = NULL;

	if (leg->end != LEG_STOPS || !leg->location || location_parse(leg->location, &location) ||
	    location.kind == LOCATION_ADDRESS || strstr(location.name, ".so"))
		return;
	if (location.kind == LOCATION_LINE) {
		SET_TEXT(clue.sketch.file, location.name);
		clue.sketch.line = (int)MIN(location.number, INT_MAX);
	} else {
		function = outline_bare_name(location.name);
		SET_TEXT(clue.sketch.function, function);
	}
	clue_add_turn(clues_add(clues, &clue), turn);
}

bool clues_load(struct clues *clues, const char *path, const GArray *route, GError **error)
{
	FILE *file = fopen(path, "re");
	g_autofree char *text = NULL;
	unsigned int number = 0;
	bool is_sound = true;
	size_t size = 0;

	if (!file)
		return fail(error, "cannot read '%s': %s; check the name", path, strerror(errno));
	for (; is_sound && getline(&text, &size, file) > 0; number++) {
		char *rest = text;

		while (is_sound && rest)
			is_sound = take_line(clues, g_strchug(strsep(&rest, "\r")));
	}
	fclose(file);
	clues->are_guessed = !clues->count;
	for (unsigned int i = 0; clues->are_guessed && i < route->len; i++)
		guess(clues, &g_array_index(route, struct leg, i), i + 1);
	return is_sound ||
	       fail(error,
		    "%s:%u: this note on the failure is damaged; restore the line, or delete it",
		    path, number);
}
