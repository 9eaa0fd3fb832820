// SPDX-License-Identifier: GPL-2.0
/* ibudget trace: a line for each instruction. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/walk.h"

#define HEAD_SIZE                                                                                  \
	sizeof("{\"index\": 18446744073709551615, \"grade\": \"calibrated\", \"thread\": \"T4294967295")
#define BUFFER_SIZE 65536
#define PATIENCE_MS 1000

struct trace {
	struct walk walk;
	bool json;
	bool can_block; /* the report has a reader, who may be slow or leave */
	size_t used;
	char buffer[BUFFER_SIZE];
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

/* Returns false if the user has asked the tool to end, and the reader is not keeping up. */
static bool await_reader(const struct trace *trace)
{
	struct pollfd sources[] = { { .fd = report_descriptor(), .events = POLLOUT },
				    { .fd = -1 } };

	while (trace->can_block && !sources[0].revents) {
		int ready = signals_poll(&tool_signals, trace->walk.census.target.child, sources,
					 tool_signals.is_asked_to_end ? PATIENCE_MS : -1);

		if (ready < 0)
			report_fail();
		if (!ready)
			return false;
	}
	return true;
}

/* A reader that has left, or is given up on, ends the walk. */
static void write_all(struct trace *trace, const char *bytes, size_t size)
{
	if (size)
		report_begin();
	while (size && !trace->walk.abandoned) {
		ssize_t written;

		if (!await_reader(trace)) {
			walk_abandon(&trace->walk);
			return;
		}
		written = write(report_descriptor(), bytes, size);
		if (written >= 0) {
			bytes += written;
			size -= written;
		} else if (errno == EPIPE || errno == ECONNRESET) {
			walk_abandon(&trace->walk);
		} else if (errno != EAGAIN) {
			report_fail();
		}
	}
}

static void flush(void *context)
{
	struct trace *trace = context;

	write_all(trace, trace->buffer, trace->used);
	trace->used = 0;
}

static void write_line(void *context, const struct ibudget_record *record, void *note,
		       const struct burst *burst __always_unused)
{
	const struct tail *tail = note;
	struct trace *trace = context;
	/* A pipe takes this much without waiting once it polls ready, and never splits it. */
	size_t chunk = trace->can_block ? PIPE_BUF : BUFFER_SIZE, size;
	char head[HEAD_SIZE], *end = head;

	if (trace->json) {
		end = put_decimal(stpcpy(end, "{\"index\": "), record->index);
		end = stpcpy(stpcpy(end, ", \"grade\": \""), grade_names[walk_grade(&trace->walk)]);
		end = stpcpy(end, "\", \"thread\": \"T");
	} else {
		end = stpcpy(put_decimal(end, record->index), " T");
	}
	end = put_decimal(end, record->thread);
	size = end - head + tail->size;
	if (trace->used + size > chunk)
		flush(trace);
	if (size > BUFFER_SIZE) {
		write_all(trace, head, end - head);
		write_all(trace, tail->text, tail->size);
		return;
	}
	memcpy(mempcpy(trace->buffer + trace->used, head, end - head), tail->text, tail->size);
	trace->used += size;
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
	trace.can_block = file_is_stream(report_descriptor()) || report_is_on_terminal();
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
