// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "arch/arch.h"
#include "symbols/functions.h"
#include "symbols/unwind.h"

#define MAX_FRAMES 64
#define MAX_REGISTERS 32

struct frame_walk {
	const struct symbols *symbols;
	unsigned int depth;
	struct place in_program; /* the innermost */
	struct place with_source;
};

static pid_t list_no_threads(Dwfl *dwfl __always_unused, void *context __always_unused,
			     void **thread __always_unused)
{
	return 0;
}

static bool find_thread(Dwfl *dwfl __always_unused, pid_t tid __always_unused, void *context,
			void **thread)
{
	*thread = context;
	return true;
}

static bool read_word(Dwfl *dwfl __always_unused, Dwarf_Addr address, Dwarf_Word *word,
		      void *context)
{
	const struct symbols *symbols = context;

	if (!memory_read(&symbols->unwound->memory, address, word, sizeof(*word)))
		return false;
	/* libdw cannot do this, and has no use for a word that is not an address. */
	*word = arch_strip_signature(*word);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct ibudget_event *subject = &((struct symbols *)context)->unwound->event;
	Dwarf_Word values[MAX_REGISTERS];

	for (size_t i = 0; i < arch_nr_general_registers; i++)
		values[i] = arch_strip_signature(subject->regs[arch_general_registers[i]]);
	dwfl_thread_state_register_pc(thread, subject->pc);
	return dwfl_thread_state_registers(thread, 0, arch_nr_general_registers, values);
}

/* The C++ library's templates are compiled into the program. */
static bool is_users(const struct place *place)
{
	return place->file && strncmp(place->file, "/usr/", strlen("/usr/")) != 0;
}

static void move_to_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct place *place)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	place->file = dwarf_filesrc(files, file, NULL, NULL);
	place->line = (int)line;
}

/* The line is that of the user's call, if the code was inlined from a system header. */
static struct place place_in_source(const struct symbols *symbols, uint64_t pc)
{
	struct place place = symbols_place(symbols, pc);
	Dwarf_Die innermost, *scopes = NULL, *unit;
	Dwarf_Addr bias;
	int count = 0;

	symbols_add_line(symbols, &place);
	if (!place.file || is_users(&place))
		return place;
	unit = symbols_unit_at(symbols, pc, &bias);
	if (functions_innermost(symbols_file(symbols_module_at(symbols, pc))->binary, unit,
				pc - bias, &innermost))
		count = dwarf_getscopes_die(&innermost, &scopes);
	for (int i = 0; i < count && !is_users(&place); i++)
		move_to_call(unit, &scopes[i], &place);
	g_free(scopes);
	return place;
}

static int visit(Dwfl_Frame *frame, void *context)
{
	struct frame_walk *walk = context;
	struct place place;
	bool is_innermost;
	Dwarf_Addr pc;

	if (walk->depth++ == MAX_FRAMES || !dwfl_frame_pc(frame, &pc, &is_innermost))
		return DWARF_CB_ABORT;
	/* A return address may be on the line after the call. */
	pc -= !is_innermost;
	if (symbols_module_at(walk->symbols, pc) != walk->symbols->program)
		return DWARF_CB_OK;
	place = place_in_source(walk->symbols, pc);
	if (!walk->in_program.pc && !symbol_is(place.symbol, "_start"))
		walk->in_program = place;
	if (!is_users(&place))
		return DWARF_CB_OK;
	walk->with_source = place;
	return DWARF_CB_ABORT;
}

struct place unwind_to_program(struct symbols *symbols, const struct thread *thread)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = list_no_threads,
		.get_thread = find_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	struct frame_walk walk = { .symbols = symbols };
	const struct ibudget_event *event = &thread->event;
	struct thread caller = *thread;

	symbols->unwound = &caller;
	if (dwfl_pid(symbols->dwfl) < 0)
		dwfl_attach_state(symbols->dwfl, NULL, event->pid, &callbacks, symbols);
	dwfl_getthread_frames(symbols->dwfl, event->tid, visit, &walk);
	/* Behind its system call, clone() has no unwinding tables, and no frame. */
	if (walk.depth <= 1 && !walk.in_program.pc) {
		arch_return_to_caller(&caller);
		dwfl_getthread_frames(symbols->dwfl, event->tid, visit, &walk);
	}
	symbols->unwound = NULL;
	if (walk.with_source.pc)
		return walk.with_source;
	return walk.in_program.pc ? walk.in_program : symbols_place(symbols, event->pc);
}

struct place unwind_from_header(struct symbols *symbols, const struct thread *thread)
{
	struct place place = place_in_source(symbols, thread->event.pc), outer;

	if (!place.file || is_users(&place))
		return place;
	outer = unwind_to_program(symbols, thread);
	return is_users(&outer) ? outer : place;
}
