// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>

#include "base/error.h"
#include "cpu/affinity.h"
#include "cpu/marks.h"
#include "cpu/pins.h"
#include "cpu/processor.h"
#include "cpu/rseq.h"
#include "proc/process.h"
#include "time/readings.h"

struct cpu_thread {
	struct affinity affinity;
	struct registration rseq;
	uint64_t others_ran; /* the count of all other threads, when it last went on */
	bool has_signal;
	bool is_mapping_code; /* it has blocked in that call */
};

static struct cpu_thread *state_of(const struct pins *pins, unsigned int thread)
{
	return array_at(pins->threads, struct cpu_thread, thread);
}

void pins_open(struct pins *pins, struct vtime *vtime, struct generator *generator,
	       const struct schedule *setup, const char *source)
{
	*pins = (struct pins){
		.tree = vtime->tree,
		.vtime = vtime,
		.generator = generator,
		.processor = processor_load(&setup->processor, source, vtime->tree->memory.error),
		.threads = array_new(struct cpu_thread),
		.sites = site_cache_new(),
	};
}

void pins_close(struct pins *pins)
{
	if (!pins->tree)
		return;
	array_for_each(struct cpu_thread, state, pins->threads)
		affinity_free(&state->affinity);
	g_array_unref(pins->threads);
	g_array_unref(pins->processor);
	g_hash_table_unref(pins->sites);
}

void pins_add_rules(const struct pins *pins, struct ibudget_intercept *intercept)
{
	const uint8_t if_code = IBUDGET_RULE_IF_BIT(SYSCALL_PROT_ARG, __builtin_ctz(PROT_EXEC));

	for (long nr = 0; pins->tree && nr < IBUDGET_NR_SYSCALLS; nr++) {
		enum effect effect = syscall_of(nr)->effect;

		if (effect == EFFECT_MAP)
			intercept->behind[nr] =
				intercept->behind[nr] ? IBUDGET_RULE_ALWAYS : if_code;
		else if (effect == EFFECT_GET_CPU || effect == EFFECT_RSEQ)
			intercept->rules[nr] = IBUDGET_RULE_ALWAYS;
	}
}

/* For an event that has a call's arguments. */
static bool maps_code(const struct ibudget_event *event)
{
	return syscall_of(event->detail)->effect == EFFECT_MAP &&
	       (event->args[SYSCALL_PROT_ARG] & PROT_EXEC);
}

static void inherit(struct pins *pins, const struct thread *thread)
{
	struct cpu_thread creator = *state_of(pins, thread->creator);
	struct cpu_thread *state = state_of(pins, thread->event.thread);

	state->affinity = affinity_copy(&creator.affinity);
	if (thread->event.tid == thread->event.pid)
		state->rseq = creator.rseq;
}

char *pins_note_event(struct pins *pins, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	/* A debugger arms T1 in front of its first instruction, with no exec to show for it. */
	bool starts_program = event->type == IBUDGET_EVENT_EXEC ||
			      (event->thread == 1 && thread->earlier_state == THREAD_UNBORN);
	struct cpu_thread *state;
	bool was_mapping_code;

	if (!pins->tree || (event->flags & IBUDGET_E_32BIT))
		return NULL;
	if (event->type == IBUDGET_EVENT_BORN)
		inherit(pins, thread);
	state = state_of(pins, event->thread);
	was_mapping_code = state->is_mapping_code;
	state->is_mapping_code = event->type == IBUDGET_EVENT_BLOCKED && maps_code(event);
	if (thread->state == THREAD_EXITED)
		affinity_free(&state->affinity);
	if (thread->state != THREAD_RUNNABLE)
		return NULL;
	if (starts_program) {
		state->rseq = (struct registration){ 0 };
		processor_pin_auxv(pins->processor, thread);
	}
	if (starts_program || was_mapping_code)
		return marks_place_all(pins->sites, thread);
	if (event->type != IBUDGET_EVENT_RETURNED && event->type != IBUDGET_EVENT_WOKE)
		return NULL;
	return maps_code(event) ? marks_place_new(pins->sites, thread) : NULL;
}

void pins_note_signal(struct pins *pins, const struct ibudget_event *event)
{
	const struct thread *addressee = pins->tree ? tree_thread(pins->tree, event->thread) : NULL;

	if (!addressee)
		return;
	state_of(pins, event->thread)->has_signal = true;
	if (event->args[IBUDGET_SIGNAL_TO_THREAD])
		return;
	/* A blocked thread is in no critical section. */
	tree_for_each_in(thread, pins->tree, &pins->tree->runnable)
		state_of(pins, thread->event.thread)->has_signal |=
			thread->leader == addressee->leader;
}

/* What is asked about another program is the kernel's to answer. */
static void decide_on_affinity(struct pins *pins, const struct call *call, size_t cpus)
{
	pid_t id = (pid_t)call->args[0];
	const struct thread *subject =
		id ? tree_find_as(pins->tree, call->thread, id) : call->thread;
	struct affinity *affinity;

	if (!subject || subject->state == THREAD_EXITED)
		return;
	affinity = &state_of(pins, subject->event.thread)->affinity;
	cpus = cpus ?: process_cpus(call->thread->event.tid) ?: 1;
	if (call->syscall->effect == EFFECT_GET_CPUS)
		affinity_get(affinity, call, cpus);
	else
		affinity_set(affinity, call, cpus);
}

bool pins_decide(struct pins *pins, const struct call *call, size_t cpus)
{
	enum effect effect = call->syscall->effect;
	struct cpu_thread *state;

	if (!pins->tree)
		return false;
	state = state_of(pins, call->thread->event.thread);
	if (effect == EFFECT_GET_CPUS || effect == EFFECT_SET_CPUS)
		decide_on_affinity(pins, call, cpus);
	else if (effect == EFFECT_GET_CPU)
		affinity_get_cpu(&state->affinity, call);
	else if (effect == EFFECT_RSEQ)
		rseq_decide(&state->rseq, call, state->affinity.cpu);
	else
		return false;
	return true;
}

/* Such a child borrows its creator's memory, and the area in it stays the creator's. */
static bool is_vfork_child(const struct tree *tree, const struct thread *thread)
{
	const struct thread *creator = tree_thread(tree, thread->creator);

	return thread->event.type == IBUDGET_EVENT_BORN && creator->state == THREAD_BLOCKED &&
	       thread_syscall(creator)->wait == WAIT_VFORK;
}

/* Returns the abort handler that the thread is due at, or 0. */
static uint64_t resume_rseq(const struct pins *pins, const struct thread *thread)
{
	struct cpu_thread *state = state_of(pins, thread->event.thread);
	uint64_t others_ran = pins->tree->moves - thread->moves;
	bool is_disturbed = state->has_signal || others_ran != state->others_ran;

	state->others_ran = others_ran;
	state->has_signal = false;
	if (is_vfork_child(pins->tree, thread))
		state->rseq = (struct registration){ 0 };
	rseq_move(&state->rseq, thread, state->affinity.cpu);
	/* No critical section may make a system call. */
	if (!is_disturbed || thread->event.type == IBUDGET_EVENT_SYSCALL)
		return 0;
	return rseq_abort(&state->rseq, thread);
}

uint64_t pins_guard(const struct pins *pins, const struct thread *thread)
{
	return pins->tree ? rseq_pointer(&state_of(pins, thread->event.thread)->rseq) : 0;
}

bool pins_are_idle_for(const struct pins *pins, const struct thread *thread)
{
	const struct cpu_thread *state = pins->tree ? state_of(pins, thread->event.thread) : NULL;
	uint64_t section = 0;

	if (!state || !state->rseq.area)
		return true;
	return thread->event.type != IBUDGET_EVENT_BORN && state->rseq.cpu == state->affinity.cpu &&
	       memory_read(&thread->memory, pins_guard(pins, thread), &section, sizeof(section)) &&
	       !section;
}

void pins_note_leg(struct pins *pins, const struct thread *thread)
{
	if (pins->tree)
		state_of(pins, thread->event.thread)->others_ran =
			pins->tree->moves - thread->moves;
}

struct reader {
	struct vtime *vtime;
	const struct thread *thread;
};

static uint64_t read_counter(void *context)
{
	const struct reader *reader = context;

	return readings_of_counter(reader->vtime, reader->thread);
}

static bool answer(struct pins *pins, const struct thread *thread)
{
	struct answers answers = {
		.processor = pins->processor,
		.generator = pins->generator,
		.cpu = state_of(pins, thread->event.thread)->affinity.cpu,
		.read_counter = read_counter,
		.context = &(struct reader){ pins->vtime, thread },
	};
	uint8_t code[MAX_QUESTION_SIZE] = { 0 };

	/* A fault is no failure, since the instruction may end with the last page of code. */
	if (!memory_read(&thread->memory, thread->event.pc, code, sizeof(code)) && errno == ESRCH)
		return false;
	return arch_answer(code, &thread->event, &answers, &pins->registers) ||
	       fail(thread->memory.error,
		    "cannot read or carry out the instruction of T%u at %#llx; use --no-pin",
		    thread->event.thread, thread->event.pc);
}

void pins_prepare(struct pins *pins, const struct thread *thread, bool may_answer,
		  struct ibudget_request *request)
{
	uint64_t handler = pins->tree ? resume_rseq(pins, thread) : 0;

	pins->registers.mask = 0;
	if (handler)
		arch_set_pc(&pins->registers, handler);
	else if (thread->event.type == IBUDGET_EVENT_MARK && may_answer && answer(pins, thread))
		request->flags |= IBUDGET_F_RETIRE;
	else
		return;
	request->flags |= IBUDGET_F_SET_REGS;
	request->registers = (uintptr_t)&pins->registers;
}
