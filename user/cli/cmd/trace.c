// SPDX-License-Identifier: GPL-2.0
/* ibudget trace: a line for each instruction. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/cmd/commands.h"
#include "cli/report/report.h"
#include "cli/report/stream.h"
#include "cli/report/walk.h"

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

static char *tail_as_text(const char *disassembly, const struct place *place)
{
	g_autofree char *name = text_as_word(place->symbol	   ?:
						     place->module ? basename(place->module) :
								     "??");
	uint64_t offset = place->symbol ? place->offset : place->module_offset;

	return g_strdup_printf(" 0x%" PRIx64 " %s+0x%" PRIx64 " %s", place->pc, name, offset,
			       disassembly);
}

static char *tail_as_json(const char *bytes, const char *disassembly,
			  const struct instruction *instruction, const struct place *place)
{
	json_t *object = JSON_FIELDS(
		{ "pc", json_address(place->pc) }, { "symbol", json_text(place->symbol) },
		{ "offset", json_count_if(place->symbol, place->offset) },
		{ "module", json_text(place->module) }, { "bytes", json_string(bytes) },
		{ "mnemonic", json_string(instruction->mnemonic) },
		{ "disassembly", json_string(disassembly) });
	g_autofree char *members = json_line(object, JSON_EMBED);

	return g_strdup_printf("\", %s}", members);
}

static void *make_tail(void *context, const struct ibudget_record *record,
		       const struct instruction *instruction, const struct place *place)
{
	const struct trace *trace = context;
	g_autofree char *bytes = text_as_hex(record->code, instruction->length);
	char disassembly[DISASSEMBLY_SIZE] = "";
	g_autofree char *text = NULL;
	struct tail *tail;
	size_t length;

	if (instruction->category == CATEGORY_UNDECODED)
		snprintf(disassembly, sizeof(disassembly), "%s %s", UNDECODED,
			 *bytes ? bytes : "(unreadable)");
	else
		arch_disassemble(record->code, record->code_size, record->pc, disassembly);
	text = trace->json ? tail_as_json(bytes, disassembly, instruction, place) :
			     tail_as_text(disassembly, place);
	length = strlen(text);
	tail = g_malloc(sizeof(*tail) + length + 1);
	tail->size = length + 1;
	*(char *)mempcpy(tail->text, text, length) = '\n';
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
		       const struct burst *burst __always_unused)
{
	const struct tail *tail = note;
	struct trace *trace = context;
	char head[HEAD_SIZE], *end = head;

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

static int run(struct options *options)
{
	static struct trace trace;
	int status;

	report_open(options);
	trace.json = options->json;
	trace.walk = (struct walk){
		.wants_symbols = true,
		.shows_progress = !report_is_on_terminal(),
		.context = &trace,
		.make_note = make_tail,
		.drop_note = g_free,
		.visit = write_line,
		.flush = flush,
	};
	stream_open(&trace.stream, &trace.walk.census.target);
	status = walk_command(&trace.walk, options);
	report_begin();
	return options_status(options, walk_is_exact(&trace.walk), status);
}

const struct command trace_command = {
	.name = "trace",
	.usage = "trace [--skip N] [--count N] [--thread Tn] (-- CMD... | -p PID)",
	.summary =
		"Write a line for each instruction: INDEX THREAD 0xPC symbol+offset disassembly.",
	.examples = "  ibudget trace -o app.trace -- ./app\n"
		    "  ibudget trace --skip 1.5G --count 200 --thread T2 --then kill -- ./app\n"
		    "  ibudget trace -o - -- ./app | head\n",
	.takes_range = true,
	.can_attach = true,
	.run = run,
};
