// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "symbols/python.h"
#include "symbols/unwind.h"

#define MAX_REGISTERS 32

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

static int visit(Dwfl_Frame *frame, void *context)
{
	struct calls *calls = context;
	bool is_innermost;
	Dwarf_Addr pc;

	if (calls->count == MAX_CALLS || !dwfl_frame_pc(frame, &pc, &is_innermost))
		return DWARF_CB_ABORT;
	/* A return address may be on the line after the call. */
	calls->pcs[calls->count++] = pc - !is_innermost;
	return DWARF_CB_OK;
}

static void walk(struct symbols *symbols, const struct thread *thread, struct calls *calls)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = list_no_threads,
		.get_thread = find_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};

	symbols->unwound = thread;
	if (dwfl_pid(symbols->dwfl) < 0)
		dwfl_attach_state(symbols->dwfl, NULL, thread->event.pid, &callbacks, symbols);
	dwfl_getthread_frames(symbols->dwfl, thread->event.tid, visit, calls);
	symbols->unwound = NULL;
}

struct calls unwind(struct symbols *symbols, const struct thread *thread)
{
	struct thread caller = *thread;
	struct calls calls = { 0 };

	walk(symbols, thread, &calls);
	if (calls.count > 1)
		return calls;
	calls = (struct calls){ 1, { thread->event.pc } };
	/* Behind its system call, clone() has no unwinding tables, and no frame. */
	arch_return_to_caller(&caller);
	if (symbols_module_at(symbols, caller.event.pc))
		walk(symbols, &caller, &calls);
	if (calls.count > 1)
		calls.pcs[1]--;
	return calls;
}

/* The line is that of the user's call, if the code was inlined from a library. Returns whether it is the user's. */
static bool place_in_source(const struct symbols *symbols, uint64_t pc, struct place *place)
{
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	*place = symbols_place(symbols, pc);
	frames_add(frames, symbols, pc);
	array_for_each(const struct stack_frame, frame, frames) {
		if (frame->file) {
			place->file = frame->file;
			place->line = frame->line;
		}
		if (frame->is_users)
			return true;
	}
	return false;
}

static bool place_in_script(const struct symbols *symbols, const struct thread *thread, uint64_t pc,
			    struct place *place)
{
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	python_add_frames(frames, symbols_module_at(symbols, pc), thread);
	*place = symbols_place(symbols, pc);
	array_for_each(const struct stack_frame, frame, frames) {
		if (!place->file || frame->is_users) {
			place->file = frame->file;
			place->line = frame->line;
		}
		if (frame->is_users)
			break;
	}
	return place->file;
}

/* If there is none, @place is the innermost in the program, or stays as it is. */
static bool find_users_place(struct symbols *symbols, const struct thread *thread,
			     struct place *place)
{
	struct calls calls = unwind(symbols, thread);
	Dwfl_Module *interpreter = python_interpreter(symbols);
	bool has_place = false;

	for (unsigned int i = 0; i < calls.count; i++) {
		struct place here;

		if (interpreter && symbols_module_at(symbols, calls.pcs[i]) == interpreter) {
			interpreter = NULL;
			if (place_in_script(symbols, thread, calls.pcs[i], &here)) {
				*place = here;
				return true;
			}
		}
		if (frames_is_in_system(symbols, calls.pcs[i]))
			continue;
		if (place_in_source(symbols, calls.pcs[i], &here)) {
			*place = here;
			return true;
		}
		if (!has_place && symbols_module_at(symbols, here.pc) == symbols->program &&
		    !symbol_is(here.symbol, "_start")) {
			*place = here;
			has_place = true;
		}
	}
	return false;
}

struct place unwind_to_program(struct symbols *symbols, const struct thread *thread)
{
	struct place place = symbols_place(symbols, thread->event.pc);

	find_users_place(symbols, thread, &place);
	return place;
}

struct place unwind_from_header(struct symbols *symbols, const struct thread *thread)
{
	struct place place, outer;

	if (place_in_source(symbols, thread->event.pc, &place) && !python_interpreter(symbols))
		return place;
	return find_users_place(symbols, thread, &outer) ? outer : place;
}
