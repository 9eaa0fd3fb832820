// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "process.h"
#include "resolve.h"
#include "scheduler.h"
#include "text.h"

/* Keeps the longest schedule that can be recorded below the largest that can be read. */
#define MAX_SYMBOL_LENGTH 80
/* gdb steps over a breakpoint by running a copy of the instruction at the program's entry. */
#define DISPLACED_STEP_BYTES 48

struct name {
	uint64_t pc;
	char *text;
};

struct image {
	struct image *next;
	pid_t pid;
	uint64_t entry;
	struct symbols symbols;
	void *names; /* a search tree, since looking a symbol up takes longer than a turn */
};

static struct image *image_of(struct scheduler *s, const struct thread *thread)
{
	struct image *image = s->images;

	while (image && image->pid != thread->event.pid)
		image = image->next;
	if (!image) {
		image = must(calloc(1, sizeof(*image)));
		image->pid = thread->event.pid;
		image->entry = process_auxv(thread->event.tid, AT_ENTRY);
		image->next = s->images;
		s->images = image;
		symbols_open(&image->symbols, thread->event.tid);
	}
	image->symbols.tid = thread->event.tid;
	return image;
}

struct symbols *image_symbols(struct scheduler *s, const struct thread *thread)
{
	struct symbols *symbols = &image_of(s, thread)->symbols;

	symbols_refresh(symbols);
	return symbols;
}

static char *name_for(struct symbols *symbols, uint64_t pc)
{
	struct place place = { 0 };
	Dwfl_Module *module;
	const char *path;
	Dwarf_Addr bias;

	if (!symbols_module_at(symbols, pc))
		symbols_refresh(symbols);
	module = symbols_module_at(symbols, pc);
	if (!module || !dwfl_module_getelf(module, &bias))
		return text_format("0x%" PRIx64, pc);
	path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	if (module == symbols->program)
		place = symbols_place(symbols, pc);
	if (!place.symbol || strlen(place.symbol) > MAX_SYMBOL_LENGTH)
		return text_format("%s+0x%" PRIx64, basename(path), pc - bias);
	if (!place.offset)
		return text_format("%s", place.symbol);
	return text_format("%s+0x%" PRIx64, place.symbol, place.offset);
}

static int by_pc(const void *a, const void *b)
{
	const struct name *left = a, *right = b;

	return (left->pc > right->pc) - (left->pc < right->pc);
}

const char *image_place(struct scheduler *s, const struct thread *thread)
{
	struct image *image = image_of(s, thread);
	struct name key = { .pc = thread->event.pc };
	struct name **name = tfind(&key, &image->names, by_pc);

	if (s->host.is_debugger && key.pc - image->entry < DISPLACED_STEP_BYTES)
		return NULL;
	if (!name) {
		key.text = name_for(&image->symbols, key.pc);
		name = must(tsearch(memcpy(must(malloc(sizeof(key))), &key, sizeof(key)),
				    &image->names, by_pc));
	}
	return (*name)->text;
}

bool image_is_at(struct scheduler *s, const struct thread *thread, const char *text)
{
	const char *place = image_place(s, thread);
	struct resolution resolution;
	struct location location;

	if (!place || !strcmp(place, text))
		return true;
	/* It may be another name for the same place. */
	if (location_parse(text, &location))
		return false;
	resolve(&location, image_symbols(s, thread), &resolution);
	free(location.name);
	return points_have(&resolution.code, thread->event.pc);
}

char *image_describe(struct scheduler *s, const struct thread *thread)
{
	const struct symbols *symbols = image_symbols(s, thread);
	struct place place = symbols_place(symbols, thread->event.pc);

	symbols_add_line(symbols, &place);
	return place_describe(&place);
}

static void free_name(void *name)
{
	free(((struct name *)name)->text);
	free(name);
}

void image_forget(struct scheduler *s, pid_t pid)
{
	struct image **link = &s->images, *image;

	while (*link && (*link)->pid != pid)
		link = &(*link)->next;
	image = *link;
	if (!image)
		return;
	*link = image->next;
	tdestroy(image->names, free_name);
	symbols_close(&image->symbols);
	free(image);
}
