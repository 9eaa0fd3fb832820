// SPDX-License-Identifier: GPL-2.0
#include "symbols/python.h"
#include "symbols/stack.h"
#include "symbols/unwind.h"

/* A script's frames all stand in front of the interpreter's innermost loop. */
static void add_script(GArray *stack, const struct symbols *symbols, Dwfl_Module *interpreter,
		       const struct thread *thread)
{
	g_autoptr(GArray) script = array_new(struct stack_frame);
	size_t loop = stack->len;

	for (size_t i = stack->len; i--;) {
		struct stack_frame *frame = &g_array_index(stack, struct stack_frame, i);

		frame->is_users &= symbols_module_at(symbols, frame->pc) != interpreter;
		if (!g_strcmp0(frame->function, PYTHON_LOOP))
			loop = i;
	}
	python_add_frames(script, interpreter, thread);
	g_array_insert_vals(stack, loop, script->data, script->len);
}

GArray *stack_of(struct symbols *symbols, const struct thread *thread)
{
	struct calls calls = unwind(symbols, thread);
	Dwfl_Module *interpreter = python_interpreter(symbols);
	GArray *stack = array_new(struct stack_frame);

	for (unsigned int i = 0; i < calls.count; i++)
		frames_add(stack, symbols, calls.pcs[i]);
	if (interpreter)
		add_script(stack, symbols, interpreter, thread);
	return stack;
}

const struct stack_frame *stack_users_frame(const GArray *stack)
{
	array_for_each(const struct stack_frame, frame, stack) {
		if (frame->is_users)
			return frame;
	}
	return NULL;
}

json_t *stack_as_json(const GArray *stack)
{
	json_t *list = json_array();

	array_for_each(const struct stack_frame, frame, stack) {
		json_array_append_new(
			list, JSON_FIELDS({ "pc", frame->is_script ? json_null() :
								     json_address(frame->pc) },
					  { "function", json_text(frame->function) },
					  { "module", json_text(frame->module) },
					  { "file", json_text(frame->file) },
					  { "line", json_count_if(frame->file, frame->line) },
					  { "inlined", json_boolean(frame->is_inlined) },
					  { "script", json_boolean(frame->is_script) },
					  { "user", json_boolean(frame->is_users) }));
	}
	return list;
}
