// SPDX-License-Identifier: GPL-2.0
/* From text to a schedule. */
#include <ctype.h>
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/location.h"
#include "base/number.h"
#include "format/schedule.h"
#include "format/state.h"
#include "format/words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_EXIT_STATUS 255
#define MAX_CPUS 8192
#define MAX_PID 4194303
#define RUN_FORMS "write run Tn COUNT, or run Tn until LOC, block or exit"
#define EXPECT_FORMS "write expect exit 1, expect signal SIGABRT, expect deadlock or expect hang"
/* How an error quotes a word, which may be of any length. */
#define WORD "'%.200s'"
#define HEX_DIGITS "0123456789abcdefABCDEF"
/* In an error, so many of those in a row may be from a key whose line has been damaged. */
#define SECRET_DIGITS 32

struct parser {
	struct schedule *schedule;
	GPtrArray *words;
	char **next; /* word */
	GString *text; /* of the line */
	size_t total; /* bytes read */
	unsigned int line;
	unsigned int seen; /* a bit for each row of keywords[] */
	bool has_random_bytes; /* a seed or a key */
	char *problem; /* the first */
};

static void hide_keys(char *text)
{
	while (*text) {
		size_t length = strspn(text, HEX_DIGITS);

		if (length >= SECRET_DIGITS)
			memset(text, '*', length);
		text += length ?: 1;
	}
}

static __printf(2, 3) void complain(struct parser *p, const char *format, ...)
{
	va_list arguments;

	if (p->problem)
		return;
	va_start(arguments, format);
	p->problem = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	hide_keys(p->problem);
}

static bool accept(struct parser *p, const char *keyword)
{
	bool found = *p->next && !strcasecmp(*p->next, keyword);

	p->next += found;
	return found;
}

static const char *take(struct parser *p, const char *what)
{
	if (*p->next)
		return *p->next++;
	complain(p, "the line ends after " WORD "; add %s", p->next[-1], what);
	return "";
}

static void check(struct parser *p, const char *word, const char *problem)
{
	if (problem)
		complain(p, WORD " %s", word, problem);
}

static bool is_group_of_digits(const char *word)
{
	return word && strlen(word) == 3 && strspn(word, "0123456789") == 3;
}

static uint64_t take_number(struct parser *p, const char *what, uint64_t least, uint64_t most)
{
	g_autoptr(GString) text = g_string_new(take(p, what));
	uint64_t value = 0;

	/* 50 000 */
	while (is_group_of_digits(*p->next) && text->len < sizeof(struct number_text))
		g_string_append_printf(text, " %s", *p->next++);
	check(p, text->str, number_parse(text->str, &value));
	if (value < least || value > most)
		complain(p, WORD " is out of range; give %s from %s to %s", text->str, what,
			 GROUPED(least), GROUPED(most));
	return value;
}

static unsigned int take_thread(struct parser *p)
{
	const char *word = take(p, "a thread, such as T2");
	unsigned int thread = 0;

	check(p, word, number_parse_thread(word, &thread));
	return thread;
}

static void take_until(struct parser *p, struct turn *turn)
{
	struct location location;

	if (accept(p, "block")) {
		turn->kind = TURN_UNTIL_BLOCK;
	} else if (accept(p, "exit")) {
		turn->kind = TURN_UNTIL_EXIT;
	} else {
		turn->kind = TURN_UNTIL_LOCATION;
		turn->location = take(p, "a location, block or exit");
		check(p, turn->location, location_parse(turn->location, &location));
		g_free(location.name);
		turn->count = accept(p, "hit") ? take_number(p, "a hit", 1, UINT64_MAX) : 1;
	}
}

static const char *take_hex(const char *text, uint32_t *value)
{
	size_t length = strspn(text, HEX_DIGITS);

	*value = strtoul(text, NULL, 16);
	return length && length <= 2 * sizeof(*value) ? text + length : NULL;
}

static void take_hash(struct parser *p, struct landmark *landmark)
{
	const char *word = take(p, "the hash");
	const char *rest = take_hex(word, &landmark->hash);

	if (rest && *rest == '/')
		rest = take_hex(rest + 1, &landmark->left_out);
	if (!rest || *rest || !landmark->hash)
		check(p, word, "is not a hash; remove it, with the word in front");
}

static void take_state(struct parser *p, struct turn *turn)
{
	struct state state;

	turn->state = take(p, "the state that was recorded");
	check(p, turn->state, state_parse(turn->state, &state));
	if (accept(p, "hash"))
		take_hash(p, &turn->landmark);
}

static void take_place(struct parser *p, struct landmark *landmark)
{
	if (accept(p, "at")) {
		landmark->place = take(p, "a location");
		if (accept(p, "hash"))
			take_hash(p, landmark);
	}
}

static void take_finish(struct parser *p, struct landmark *landmark)
{
	if (accept(p, "error"))
		landmark->error = take_number(p, "a count", 0, UINT64_MAX);
	for (int i = FINISH_BLOCKED; i < NR_FINISHES && !landmark->finish; i++) {
		if ((i <= FINISH_EXITED || p->schedule->version > 1) && accept(p, finish_words[i]))
			landmark->finish = i;
	}
}

static void add_turn(struct parser *p, struct turn *turn)
{
	turn->line = p->line;
	if (p->schedule->expect.kind)
		complain(p, "a turn follows the expect line; move that line to the end");
	if (p->schedule->turns->len == SCHEDULE_MAX_TURNS)
		complain(p, "a schedule has at most %s turns; record with a larger --quantum",
			 GROUPED(SCHEDULE_MAX_TURNS));
	if (!p->problem)
		schedule_add_turn(p->schedule, turn);
}

static void parse_run(struct parser *p)
{
	struct turn turn = { .kind = TURN_COUNT, .thread = take_thread(p) };

	if (accept(p, "until")) {
		take_until(p, &turn);
		if (turn.location && turn.count == 1 && p->schedule->version > 1 &&
		    accept(p, "with"))
			take_state(p, &turn);
	} else if (*p->next && isalpha((unsigned char)**p->next)) {
		check(p, *p->next, "is not a count; " RUN_FORMS);
	} else {
		turn.count = take_number(p, "a count", 0, UINT64_MAX);
		if (p->schedule->version > 1 && (accept(p, "branches") || accept(p, "branch")))
			turn.kind = TURN_BRANCHES;
		else if (p->schedule->version > 1 && accept(p, "calls"))
			turn.kind = TURN_CALLS;
		take_place(p, &turn.landmark);
		if (turn.kind != TURN_BRANCHES)
			take_finish(p, &turn.landmark);
	}
	add_turn(p, &turn);
}

static void parse_timeout(struct parser *p)
{
	add_turn(p, &(struct turn){ .kind = TURN_TIMEOUT, .thread = take_thread(p) });
}

static int take_signal(struct parser *p)
{
	const char *name;

	if (*p->next && isdigit((unsigned char)**p->next))
		return (int)take_number(p, "a signal", 1, NSIG - 1);
	name = take(p, "a signal, such as SIGABRT");
	for (int number = 1; number < NSIG; number++) {
		if (sigabbrev_np(number) &&
		    !strcasecmp(name + (strncasecmp(name, "SIG", 3) ? 0 : 3), sigabbrev_np(number)))
			return number;
	}
	check(p, name, "is not a signal; see kill -l");
	return 0;
}

static void parse_signal(struct parser *p)
{
	struct turn turn = { .kind = TURN_SIGNAL, .thread = take_thread(p) };

	turn.count = take_signal(p);
	turn.is_outside = accept(p, "outside");
	add_turn(p, &turn);
}

static void parse_timer(struct parser *p)
{
	add_turn(p, &(struct turn){ .kind = TURN_TIMER, .thread = take_thread(p) });
}

static void parse_time(struct parser *p)
{
	struct turn turn = { .kind = TURN_TIME };

	if (*p->next && tolower((unsigned char)**p->next) == 't')
		turn.thread = take_thread(p);
	turn.count = take_number(p, "nanoseconds", 0, INT64_MAX);
	add_turn(p, &turn);
}

static void parse_expect(struct parser *p)
{
	struct ending *expect = &p->schedule->expect;

	p->schedule->expect_line = p->line;
	if (accept(p, "exit"))
		*expect = (struct ending){ ENDING_EXIT,
					   (int)take_number(p, "a status", 0, MAX_EXIT_STATUS) };
	else if (accept(p, "signal"))
		*expect = (struct ending){ ENDING_SIGNAL, take_signal(p) };
	else if (accept(p, "deadlock"))
		expect->kind = ENDING_DEADLOCK;
	else if (accept(p, "hang"))
		expect->kind = ENDING_HANG;
	else
		check(p, take(p, "exit, signal, deadlock or hang"), "is not an end; " EXPECT_FORMS);
}

static void take_rest(struct parser *p, struct word_list *setting)
{
	word_list_set(setting, p->next);
	setting->line = p->line;
	p->next += g_strv_length(p->next);
}

static void parse_command(struct parser *p)
{
	if (!*p->next)
		take(p, "the program and its arguments");
	take_rest(p, &p->schedule->command);
}

static void take_assignments(struct parser *p, struct word_list *setting)
{
	for (char **word = p->next; *word; word++) {
		if (!strchr(*word, '='))
			check(p, *word, "has no value; write NAME=VALUE");
	}
	take_rest(p, setting);
}

static void parse_environment(struct parser *p)
{
	(p->schedule->version > 1 ? take_rest : take_assignments)(p, &p->schedule->environment);
}

static void parse_processor(struct parser *p)
{
	take_rest(p, &p->schedule->processor);
}

static void parse_inputs(struct parser *p)
{
	struct inputs_line *inputs = &p->schedule->inputs;
	const char *word = take(p, "the id that was recorded");
	size_t length = strspn(word, HEX_DIGITS);

	*inputs = (struct inputs_line){ strtoull(word, NULL, 16), .line = p->line };
	if (word[length] || length > 2 * sizeof(inputs->id) || !inputs->id)
		check(p, word, "is not the id of any inputs; restore the recorded line");
	inputs->is_optional = accept(p, "optional");
	inputs->is_partial = accept(p, "partial");
}

static void parse_inputs_file(struct parser *p)
{
	word_list_set(&p->schedule->inputs_file, (char *[]){ (char *)take(p, "a path"), NULL });
}

static void parse_clock(struct parser *p)
{
	for (int clock = BY_BRANCHES; clock_names[clock] && !p->schedule->clock; clock++) {
		if (accept(p, clock_names[clock]))
			p->schedule->clock = clock;
	}
	if (!p->schedule->clock)
		check(p, take(p, "branches, instructions or none"),
		      "is not a clock; write branches, instructions or none");
}

static void parse_overwrite(struct parser *p)
{
	p->schedule->overwrites = true;
}

static void parse_pid(struct parser *p)
{
	p->schedule->first_pid = take_number(p, "a process id", 2, MAX_PID);
}

static void parse_machine(struct parser *p)
{
	take_assignments(p, &p->schedule->machine);
}

static void parse_build_id(struct parser *p)
{
	char *id = (char *)take(p, "the id that readelf -n shows");

	word_list_set(&p->schedule->build_id, (char *[]){ id, NULL });
	p->schedule->build_id.line = p->line;
}

static void parse_no_pin(struct parser *p)
{
	p->schedule->no_pin = true;
}

static void claim_random_bytes(struct parser *p)
{
	if (p->has_random_bytes)
		complain(p, "both a seed and a key line; keep the one that was recorded");
	p->has_random_bytes = true;
}

static void parse_key(struct parser *p)
{
	struct schedule *schedule = p->schedule;
	const char *word = take(p, "its 64 hexadecimal digits");

	claim_random_bytes(p);
	schedule->has_key = strlen(word) == 2 * sizeof(schedule->key) &&
			    !sodium_hex2bin(schedule->key, sizeof(schedule->key), word,
					    strlen(word), NULL, NULL, NULL);
	if (!schedule->has_key)
		complain(p, "the key is not 64 hexadecimal digits; restore the recorded line");
}

static void parse_seed(struct parser *p)
{
	claim_random_bytes(p);
	p->schedule->seed = take_number(p, "a number", 0, UINT64_MAX);
}

static void parse_cpus(struct parser *p)
{
	p->schedule->cpus = take_number(p, "a number", 1, MAX_CPUS);
}

static void parse_version(struct parser *p)
{
	uint64_t version = take_number(p, "a version", 1, UINT64_MAX);

	p->schedule->version = MIN(version, SCHEDULE_VERSION);
	if (version > SCHEDULE_VERSION)
		complain(p, "format %s is newer than this ibudget, which reads format %d; upgrade",
			 GROUPED(version), SCHEDULE_VERSION);
}

static const struct keyword {
	const char *name;
	void (*parse)(struct parser *p);
	bool repeats;
	unsigned int since; /* the format that has brought it */
} keywords[] = {
	{ "run", parse_run, true, 1 },
	{ "timeout", parse_timeout, true, 1 },
	{ "time", parse_time, true, 2 },
	{ "signal", parse_signal, true, 2 },
	{ "timer", parse_timer, true, 2 },
	{ SCHEDULE_MAGIC, parse_version, false, 1 },
	{ "command", parse_command, false, 1 },
	{ "environment", parse_environment, false, 1 },
	{ "build-id", parse_build_id, false, 1 },
	{ "machine", parse_machine, false, 1 },
	{ "processor", parse_processor, false, 2 },
	{ "clock", parse_clock, false, 2 },
	{ "inputs", parse_inputs, false, 2 },
	{ "inputs-file", parse_inputs_file, false, 2 },
	{ "overwrite", parse_overwrite, false, 2 },
	{ "pid", parse_pid, false, 2 },
	{ "no-pin", parse_no_pin, false, 1 },
	{ "seed", parse_seed, false, 1 },
	{ "key", parse_key, false, 1 },
	{ "cpus", parse_cpus, false, 1 },
	{ "expect", parse_expect, false, 1 },
};

static void parse_words(struct parser *p)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (!accept(p, keywords[i].name))
			continue;
		if (!keywords[i].repeats && (p->seen & 1U << i))
			complain(p, "a second %s line; keep one", keywords[i].name);
		if (keywords[i].since > p->schedule->version)
			complain(p, "format %u has no %s line; begin the file with %s %u",
				 p->schedule->version, keywords[i].name, SCHEDULE_MAGIC,
				 keywords[i].since);
		p->seen |= 1U << i;
		keywords[i].parse(p);
		if (*p->next)
			check(p, *p->next, "does not belong here; remove it, or put # in front");
		return;
	}
	check(p, *p->next, "starts no known line; write run, timeout, expect or command");
}

/* Returns whether the line has any words. */
static bool split(struct parser *p, char *line)
{
	const char *problem = words_split(p->words, line);

	if (problem)
		complain(p, "%s", problem);
	p->next = (char **)p->words->pdata;
	return !problem && *p->next;
}

static void complain_of_size(struct parser *p)
{
	complain(p, "a schedule has at most %lu MiB; record with a larger --quantum",
		 SCHEDULE_MAX_BYTES >> 20);
}

static void skip_line_feed(FILE *file)
{
	int byte = getc_unlocked(file);

	if (byte != '\n')
		ungetc(byte, file);
}

/* As getline(), but with a limit, and a line may end with CR too. Returns false at the end. */
static bool read_line(struct parser *p, FILE *file)
{
	size_t length = 0;
	int byte;

	p->line++;
	g_string_truncate(p->text, 0);
	for (; (byte = getc_unlocked(file)) > 0 && byte != '\n' && byte != '\r' &&
	       length < SCHEDULE_MAX_LINE;
	     length++)
		g_string_append_c(p->text, (char)byte);
	if (byte == '\r')
		skip_line_feed(file);
	else if (!byte)
		complain(p, "a NUL byte, so this is not text in UTF-8; save it as that");
	else if (length == SCHEDULE_MAX_LINE)
		complain(p, "a line has less than %lu MiB; shorten it", SCHEDULE_MAX_LINE >> 20);
	p->total += length + (byte != EOF);
	if (p->total > SCHEDULE_MAX_BYTES)
		complain_of_size(p);
	if (ferror(file))
		complain(p, "cannot read it: %s; name a schedule file", strerror(errno));
	return !p->problem && (length || byte != EOF);
}

static void parse_lines(struct parser *p, FILE *file)
{
	while (!p->problem && read_line(p, file)) {
		char *line = p->text->str;

		if (!split(p, line + (g_str_has_prefix(line, BYTE_ORDER_MARK) ?
					      strlen(BYTE_ORDER_MARK) :
					      0)))
			continue;
		if (!p->seen && strcasecmp(*p->next, SCHEDULE_MAGIC))
			break;
		parse_words(p);
	}
	if (!p->seen)
		complain(p, "this is not a schedule; its first line must be %s %d", SCHEDULE_MAGIC,
			 SCHEDULE_VERSION);
}

static void parser_free(struct parser *p)
{
	g_ptr_array_unref(p->words);
	g_string_free(p->text, true);
	g_free(p->problem);
}

bool schedule_parse(struct schedule *schedule, const char *name, FILE *file, GError **error)
{
	struct parser p __cleanup(parser_free) = { .schedule = schedule,
						   .words = g_ptr_array_new(),
						   .text = g_string_new(NULL) };
	struct stat status;

	if (!fstat(fileno(file), &status) && (size_t)status.st_size > SCHEDULE_MAX_BYTES)
		complain_of_size(&p);
	schedule->is_from_text = true;
	parse_lines(&p, file);
	return !p.problem || fail(error, "%s:%u: %s", name, p.line ?: 1, p.problem);
}

bool schedule_load(struct schedule *schedule, const char *path, GError **error)
{
	FILE *file = fopen(path, "re");
	bool is_whole;

	if (!file)
		return fail(error, "cannot read '%s': %s; check the name", path, strerror(errno));
	is_whole = schedule_parse(schedule, path, file, error);
	fclose(file);
	return is_whole;
}

bool schedule_parse_turn(struct schedule *schedule, const char *line, GError **error)
{
	struct parser p __cleanup(parser_free) = { .schedule = schedule,
						   .words = g_ptr_array_new(),
						   .text = g_string_new(line) };

	if (split(&p, p.text->str))
		parse_words(&p);
	if (!schedule->turns->len)
		complain(&p, "that is no turn; " RUN_FORMS);
	return !p.problem || fail(error, "%s", p.problem);
}
