// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "kernel.h"

void *machine_memory(struct machine *machine, uint64_t address)
{
	if (address - DATA_ADDRESS < DATA_SIZE)
		return &machine->data[address - DATA_ADDRESS];
	if (address - STACK_ADDRESS < STACK_SIZE)
		return &machine->stack[address - STACK_ADDRESS];
	return NULL;
}

void machine_spawn(struct machine *machine, unsigned int pc, unsigned int creator)
{
	g_assert(machine->nr_tasks < MAX_THREADS);
	machine->tasks[machine->nr_tasks] = (struct task){ .number = machine->nr_tasks + 1,
							   .pc = pc,
							   .cause = creator,
							   .clock = CLOCK_MONOTONIC };
	machine->nr_tasks++;
}

void machine_end(struct machine *machine, int wait_status)
{
	machine->wait_status = wait_status;
	machine_for_each(task, machine)
		task->state = TASK_DEAD;
}

static unsigned int runnable_tasks(struct machine *machine)
{
	unsigned int bits = 0;

	machine_for_each(task, machine)
		bits |= (task->state == TASK_RUNNABLE) << task->number;
	return bits;
}

static struct trace_entry *add_entry(struct machine *machine, enum trace_kind kind,
				     const struct task *task, int64_t value)
{
	struct trace_entry entry = { kind,
				     task->number,
				     value,
				     machine->time,
				     NEVER,
				     .runnable = runnable_tasks(machine),
				     .instructions = machine->instructions };

	machine_for_each(other, machine) {
		if (other->state == TASK_BLOCKED)
			entry.earliest = MIN(entry.earliest, other->deadline);
	}
	g_array_append_val(machine->trace, entry);
	return &g_array_index(machine->trace, struct trace_entry, machine->trace->len - 1);
}

static struct trace_entry *last_run(const struct machine *machine)
{
	return &g_array_index(machine->trace, struct trace_entry, machine->last_run);
}

void machine_time_out(struct machine *machine, struct task *task, int64_t result)
{
	add_entry(machine, TRACE_TIMEOUT, task, task->deadline)->since = task->since;
	machine->current = NULL;
	if (task->deadline != NEVER)
		machine->time = MAX(machine->time, task->deadline);
	task->state = TASK_RUNNABLE;
	task->value = result;
	task->cause = 0;
}

static void access_cell(struct machine *machine, struct task *task,
			const struct instruction *instruction)
{
	int32_t *cell = machine_memory(machine, cell_address(instruction->cell));
	int32_t old = *cell;

	if (instruction->op != OP_LOAD)
		*cell = (int32_t)task->value;
	if (instruction->op != OP_STORE)
		task->value = old;
}

static void read_clock(struct machine *machine, struct task *task, enum op op)
{
	const struct timespec *given = machine_memory(machine, task->call.args[op == OP_CLOCK]);
	int64_t unit = op == OP_CLOCK ? 1 : op == OP_TIME_OF_DAY ? MICROSECOND : SECOND;
	int64_t value = given ? given->tv_sec * SECOND + given->tv_nsec * unit : task->value * unit;
	struct trace_entry *entry = add_entry(machine, TRACE_READING, task, value);

	task->reading = value - machine_origin(op == OP_CLOCK ? task->clock : CLOCK_REALTIME);
	entry->elapsed = task->reading;
	entry->unit = unit;
	entry->promise = task->promise;
	machine->time += COST_OF_A_READING;
}

static int64_t deadline_of(const struct machine *machine, const struct instruction *instruction)
{
	if (instruction->op == OP_WAIT_UNTIL)
		return instruction->number;
	if (instruction->op == OP_SLEEP || (instruction->op == OP_WAIT && instruction->number))
		return machine->time + instruction->number;
	return NEVER;
}

static void make_call(struct machine *machine, struct task *task,
		      const struct instruction *instruction, const struct ibudget_request *request)
{
	task->deadline = deadline_of(machine, instruction);
	task->since = machine->instructions;
	if (instruction->op >= OP_CLOCK_SLEEP)
		task->promise = task->reading + instruction->number;
	if (request->call == IBUDGET_CALL_RETURN)
		task->value = request->result;
	else if (request->call == IBUDGET_CALL_SUBSTITUTE)
		task->value = kernel_run(machine, task, &request->substitute);
	else
		task->value = kernel_run(machine, task, &task->call);
	if (instruction->op == OP_CLOCK || instruction->op == OP_TIME_OF_DAY ||
	    instruction->op == OP_SECONDS)
		read_clock(machine, task, instruction->op);
}

static uint64_t *top_of_stack(struct machine *machine, const struct task *task)
{
	g_assert(task->depth && task->depth < MAX_DEPTH);
	return machine_memory(machine, machine_stack_pointer(task));
}

static void execute(struct machine *machine, struct task *task,
		    const struct instruction *instruction, const struct ibudget_request *request)
{
	switch (instruction->op) {
	case OP_SET:
		task->value = instruction->number;
		break;
	case OP_ADD:
		task->value += instruction->number;
		break;
	case OP_LOAD:
	case OP_STORE:
	case OP_SWAP:
		access_cell(machine, task, instruction);
		break;
	case OP_JUMP:
		task->pc = instruction->target;
		break;
	case OP_IF:
		task->pc = task->value == instruction->number ? instruction->target : task->pc;
		break;
	case OP_REPEAT:
		task->laps = instruction->number;
		break;
	case OP_AGAIN:
		task->pc = --task->laps ? instruction->target : task->pc;
		break;
	case OP_CALL:
		task->depth++;
		*top_of_stack(machine, task) = slot_address(task->pc);
		task->pc = instruction->target;
		break;
	case OP_RETURN:
		task->pc = (*top_of_stack(machine, task) - CODE_ADDRESS) / SLOT_SIZE;
		task->depth--;
		break;
	case OP_USE:
		task->clock = (clockid_t)instruction->number;
		break;
	case OP_NOTE:
		add_entry(machine, TRACE_NOTE, task, task->value);
		break;
	case OP_ASSERT:
		if (task->value != instruction->number)
			machine_end(machine, SIGABRT);
		break;
	default:
		make_call(machine, task, instruction, request);
	}
}

void machine_step(struct machine *machine, struct task *task, const struct ibudget_request *request)
{
	const struct instruction *instruction = machine_next(machine, task);
	struct trace_entry *run;

	/* An instruction that faults does not count. */
	if (instruction->op == OP_CRASH) {
		machine_end(machine, SIGSEGV);
		return;
	}
	if (machine->current != task) {
		machine->current = task;
		machine->last_run = machine->trace->len;
		add_entry(machine, TRACE_RUN, task, 0);
	}
	task->pc++;
	execute(machine, task, instruction, request);
	task->count++;
	machine->instructions++;
	machine->time += machine->is_counted;
	run = last_run(machine);
	run->value++;
	run->is_cut = task->state == TASK_RUNNABLE && instruction->op != OP_YIELD;
}
