// SPDX-License-Identifier: GPL-2.0
/* ibudget trace: a line for each instruction. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "message.h"
#include "report.h"
#include "stream.h"
#include "text.h"
#include "walk.h"

#define HEAD_SIZE sizeof("{\"index\": 18446744073709551615, \"thread\": \"T4294967295")

struct trace {
	struct walk walk;
	struct stream stream;
	bool json;
};

/* What is the same each time that an instruction runs: its line from after the thread's number. */
struct tail {
	size_t size;
	char text[];
};

struct code_text {
	char bytes[2 * IBUDGET_CODE_SIZE + 1];
	char disassembly[DISASSEMBLY_SIZE];
};

static struct code_text describe_code(const struct ibudget_record *record,
				      const struct instruction *instruction)
{
	struct code_text text = { 0 };

	for (size_t i = 0; i < instruction->length; i++)
		snprintf(text.bytes + 2 * i, sizeof("ff"), "%02x", record->code[i]);
	if (instruction->category == CATEGORY_UNDECODED)
		snprintf(text.disassembly, sizeof(text.disassembly), "%s %s", UNDECODED,
			 *text.bytes ? text.bytes : "(unreadable)");
	else
		arch_disassemble(record->code, record->code_size, record->pc, text.disassembly);
	return text;
}

static char *tail_as_text(const struct code_text *code, const struct place *place)
{
	char *name = text_as_word(place->symbol ?: place->module ? basename(place->module) : "??");
	uint64_t offset = place->symbol ? place->offset : place->module_offset;
	char *tail = text_format(" 0x%" PRIx64 " %s+0x%" PRIx64 " %s", place->pc, name, offset,
				 code->disassembly);

	free(name);
	return tail;
}

static char *tail_as_json(const struct code_text *code, const struct instruction *instruction,
			  const struct place *place)
{
	const struct json_field fields[] = {
		{ "pc", json_address(place->pc) },
		{ "symbol", json_text(place->symbol) },
		{ "offset", place->symbol ? json_count(place->offset) : json_null() },
		{ "module", json_text(place->module) },
		{ "bytes", json_string(code->bytes) },
		{ "mnemonic", json_string(instruction->mnemonic) },
		{ "disassembly", json_string(code->disassembly) },
	};
	json_t *object = json_fields(fields, ARRAY_SIZE(fields));
	char *members = json_line(object, JSON_EMBED);
	char *tail = text_format("\", %s}", members);

	free(members);
	return tail;
}

static void *make_tail(void *context, const struct ibudget_record *record,
		       const struct instruction *instruction, const struct place *place)
{
	const struct trace *trace = context;
	struct code_text code = describe_code(record, instruction);
	char *text =
		trace->json ? tail_as_json(&code, instruction, place) : tail_as_text(&code, place);
	size_t length = strlen(text);
	struct tail *tail = must(malloc(sizeof(*tail) + length + 1));

	tail->size = length + 1;
	*(char *)mempcpy(tail->text, text, length) = '\n';
	free(text);
	return tail;
}

/* printf() would take longer than the step that it reports. */
static char *put_decimal(char *out, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	for (size_t i = digits; i--; value /= 10)
		out[i] = (char)('0' + value % 10);
	return out + digits;
}

static void abandon_if_broken(struct trace *trace)
{
	if (trace->stream.broken)
		walk_abandon(&trace->walk);
}

static void write_line(void *context, const struct ibudget_record *record, void *note,
		       const struct burst *burst)
{
	const struct tail *tail = note;
	struct trace *trace = context;
	char head[HEAD_SIZE], *end = head;

	(void)burst;
	if (trace->json)
		end = stpcpy(put_decimal(stpcpy(end, "{\"index\": "), record->index),
			     ", \"thread\": \"T");
	else
		end = stpcpy(put_decimal(end, record->index), " T");
	end = put_decimal(end, record->thread);
	stream_write(&trace->stream, head, end - head, tail->text, tail->size);
	abandon_if_broken(trace);
}

static void flush(void *context)
{
	struct trace *trace = context;

	stream_flush(&trace->stream);
	abandon_if_broken(trace);
}

static int run(int argc, char **argv)
{
	struct range range = { .count = IBUDGET_UNLIMITED };
	static struct trace trace;
	struct options options;
	int status;

	options_parse(&trace_command, argc, argv, &options, &range);
	report_open(&options);
	trace.json = options.json;
	trace.walk = (struct walk){
		.range = range,
		.wants_symbols = true,
		.shows_progress = !report_is_on_terminal(),
		.notes = { make_tail, free, &trace },
		.visit = write_line,
		.flush = flush,
	};
	stream_open(&trace.stream, &trace.walk.tree);
	status = walk_run(&trace.walk, &options);
	report_begin();
	tree_exit(&options, walk_is_exact(&trace.walk), status);
}

const struct command trace_command = {
	.name = "trace",
	.usage = "trace [--skip N] [--count N] [--thread Tn] (-- CMD... | -p PID)",
	.summary =
		"Write a line for each instruction: INDEX THREAD 0xPC symbol+offset disassembly.",
	.examples = "  ibudget trace -o app.trace -- ./app\n"
		    "  ibudget trace --skip 1.5G --count 200 --thread T2 --then kill -- ./app\n"
		    "  ibudget trace -o - -- ./app | head\n",
	.options = range_options,
	.can_attach = true,
	.run = run,
};
