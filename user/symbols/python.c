// SPDX-License-Identifier: GPL-2.0
#include "symbols/python.h"

/* The program's memory may hold anything, so each walk and each size has a bound. */
#define MAX_LINKS 4096
#define MAX_FRAMES 128
#define MAX_TEXT 4096
#define MAX_LINE_TABLE (1 << 20)

/* Offsets that are the same in each version. */
#define OBJECT_SIZE 16
#define BYTES_DATA 32
#define TEXT_STATE 32
#define THREAD_NEXT 8
#define FRAME_INSTRUCTION 56
#define CODE_FILE 112
#define CODE_NAME 128
#define CODE_LINE_TABLE 136

#define TEXT_IS_COMPACT (1 << 5)
#define TEXT_IS_ASCII (1 << 6)
/* Such a frame only marks where C has called Python. */
#define OWNED_BY_C 3
#define NO_OFFSET (-1)

/* Offsets in the interpreter's structs, which stay as they are within a minor version. */
struct version {
	unsigned int number;
	int first_interpreter, next_interpreter, first_thread;
	int thread_id, thread_link, link_frame; /* the link is the frame itself from 3.13 on */
	int frame_code, frame_caller, frame_owner;
	int code_first_line, code_instructions;
	int ascii_data, text_data;
};

static const struct version versions[] = {
	{ 0x030b, 40, 0, 16, 160, 56, 8, 32, 48, 69, 72, 184, 48, 72 },
	{ 0x030c, 40, 0, 72, 144, 56, 0, 0, 8, 70, 68, 192, 40, 56 },
	{ 0x030d, 632, 7264, 7344, 160, 72, NO_OFFSET, 0, 8, 70, 68, 200, 40, 56 },
};

struct reader {
	const struct memory *memory;
	const struct version *version;
};

Dwfl_Module *python_interpreter(const struct symbols *symbols)
{
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		if ((file->module == symbols->program ||
		     g_str_has_prefix(basename(file->path), "libpython")) &&
		    symbols_address_of(file->module, PYTHON_LOOP))
			return file->module;
	}
	return NULL;
}

/* 0 if it cannot be read. */
static uint64_t number_at(const struct reader *r, uint64_t object, int offset, size_t size)
{
	uint64_t number = 0;

	return object && memory_read(r->memory, object + offset, &number, size) ? number : 0;
}

static uint64_t word_at(const struct reader *r, uint64_t object, int offset)
{
	return number_at(r, object, offset, sizeof(uint64_t));
}

/* Interned, or NULL. */
static const char *text_at(const struct reader *r, uint64_t object)
{
	uint64_t state = number_at(r, object, TEXT_STATE, 1),
		 length = word_at(r, object, OBJECT_SIZE);
	uint64_t data =
		object + (state & TEXT_IS_ASCII ? r->version->ascii_data : r->version->text_data);
	size_t width = state >> 2 & 7;
	g_autoptr(GString) text = g_string_new("");
	uint8_t bytes[MAX_TEXT * sizeof(gunichar)];

	if (!(state & TEXT_IS_COMPACT) || width > sizeof(gunichar) || length > MAX_TEXT ||
	    !memory_read(r->memory, data, bytes, length * width))
		return NULL;
	for (size_t i = 0; i < length; i++) {
		gunichar character = 0;

		memcpy(&character, bytes + i * width, width);
		g_string_append_unichar(text, character);
	}
	return g_intern_string(text->str);
}

/* Six bits to a byte, the lowest first, and the lowest of all is the sign. */
static int64_t signed_number(const uint8_t *at, const uint8_t *end)
{
	int64_t number = 0;

	for (unsigned int shift = 0; at < end && shift < 32; shift += 6) {
		number |= (int64_t)(*at & 63) << shift;
		if (!(*at++ & 64))
			break;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

/* An entry begins with a byte that has its top bit set, its form, and how many words it covers. */
static int line_in(const uint8_t *table, size_t size, int64_t line, int64_t word)
{
	enum {
		FIRST_NEAR_FORM = 10,
		FIRST_FAR_FORM = 13,
		FORM_OF_NO_LINE = 15
	};

	for (size_t i = 0; i < size && word >= 0; i++) {
		unsigned int form = table[i] >> 3 & 15;

		if (!(table[i] & 128))
			continue;
		if (form >= FIRST_FAR_FORM && form != FORM_OF_NO_LINE)
			line += signed_number(table + i + 1, table + size);
		else if (form >= FIRST_NEAR_FORM && form < FIRST_FAR_FORM)
			line += form - FIRST_NEAR_FORM;
		word -= (table[i] & 7) + 1;
	}
	return (int)CLAMP(line, 0, INT_MAX);
}

static int line_of(const struct reader *r, uint64_t code, uint64_t instruction)
{
	uint64_t bytes = word_at(r, code, CODE_LINE_TABLE);
	size_t size = MIN(word_at(r, bytes, OBJECT_SIZE), MAX_LINE_TABLE);
	g_autofree uint8_t *table = g_malloc(size);

	if (!memory_read(r->memory, bytes + BYTES_DATA, table, size))
		return 0;
	return line_in(table, size,
		       (int64_t)number_at(r, code, r->version->code_first_line, sizeof(int)),
		       (int64_t)(instruction - code - r->version->code_instructions) / 2);
}

static void add_frame(GArray *frames, const struct reader *r, uint64_t address)
{
	uint64_t code = word_at(r, address, r->version->frame_code);
	struct stack_frame frame = { .is_script = true };

	if (number_at(r, address, r->version->frame_owner, 1) == OWNED_BY_C)
		return;
	frame.file = text_at(r, word_at(r, code, CODE_FILE));
	if (!frame.file)
		return;
	frame.function = text_at(r, word_at(r, code, CODE_NAME));
	frame.line = line_of(r, code, word_at(r, address, FRAME_INSTRUCTION));
	frame.is_users = frames_is_users_file(frame.file);
	g_array_append_val(frames, frame);
}

/* The innermost frame of the thread @id, or 0. A thread that is starting has its creator's id and no frame. */
static uint64_t find_frame(const struct reader *r, uint64_t runtime, uint64_t id)
{
	const struct version *v = r->version;
	unsigned int links = 0;

	for (uint64_t interpreter = word_at(r, runtime, v->first_interpreter);
	     interpreter && links++ < MAX_LINKS;
	     interpreter = word_at(r, interpreter, v->next_interpreter)) {
		for (uint64_t state = word_at(r, interpreter, v->first_thread);
		     state && links++ < MAX_LINKS; state = word_at(r, state, THREAD_NEXT)) {
			uint64_t frame = word_at(r, state, v->thread_id) == id ?
						 word_at(r, state, v->thread_link) :
						 0;

			if (v->link_frame != NO_OFFSET)
				frame = word_at(r, frame, v->link_frame);
			if (frame)
				return frame;
		}
	}
	return 0;
}

void python_add_frames(GArray *frames, Dwfl_Module *interpreter, const struct thread *thread)
{
	struct reader r = { .memory = &thread->memory };
	uint64_t number = word_at(&r, symbols_address_of(interpreter, "Py_Version"), 0) >> 16,
		 frame;

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].number == number)
			r.version = &versions[i];
	}
	if (!r.version)
		return;
	frame = find_frame(&r, symbols_address_of(interpreter, "_PyRuntime"),
			   thread->event.own_tid);
	for (int i = 0; frame && i < MAX_FRAMES; i++) {
		add_frame(frames, &r, frame);
		frame = word_at(&r, frame, r.version->frame_caller);
	}
}
