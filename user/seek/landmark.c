// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>

#include "arch/arch.h"
#include "base/random.h"
#include "model/agenda.h"
#include "seek/landmark.h"
#include "symbols/names.h"

/* Those of a thread in a call, or in front of one that has been undone, are partly the kernel's. */
static bool has_own_registers(const struct thread *thread)
{
	return thread->state == THREAD_RUNNABLE && thread->event.type != IBUDGET_EVENT_SYSCALL;
}

uint32_t landmark_hash(const __u64 *regs, uint32_t left_out)
{
	uint64_t state = 0;

	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		if (!(left_out >> i & 1))
			state = random_mix(state + regs[arch_general_registers[i]]) + 1;
	}
	return (uint32_t)state ?: 1;
}

/* A lock word holds an id beside its flags. */
uint32_t landmark_left_out(const struct tree *tree, const struct thread *thread)
{
	uint32_t found = 0;

	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		uint64_t value = thread->event.regs[arch_general_registers[i]];

		found |= (uint32_t) !!tree_find_as(tree, thread, value & ~(uint64_t)FUTEX_WAITERS)
			 << i;
	}
	return found;
}

/* Only what a replay is sure to meet too. Whether a call waits for the outside world is not that. */
static enum turn_finish finish_of(const struct model *model, const struct thread *thread,
				  bool has_yielded)
{
	const struct wait *wait = wait_of(&model->waits, thread);
	const struct ibudget_event *event = &thread->event;

	if (wait->is_input && (thread->stamp == wait->stamp || thread->stamp == wait->ended_at))
		return FINISH_INPUT;
	if (thread->state == THREAD_BLOCKED && !(event->flags & IBUDGET_E_HELD))
		return wait_is_certain(&model->wakers, thread) ? FINISH_BLOCKED : FINISH_UNSTATED;
	if (!model_is_whole(model))
		return FINISH_UNSTATED;
	if (event->type == IBUDGET_EVENT_WOKE && model->has_woken_inside)
		return FINISH_WOKE;
	return has_yielded || agenda_is_at_a_clock(model, thread) ? FINISH_CALL : FINISH_UNSTATED;
}

void landmark_add_hash(struct landmark *landmark, const struct tree *tree,
		       const struct thread *thread)
{
	if (!landmark->place || !has_own_registers(thread))
		return;
	landmark->left_out = landmark_left_out(tree, thread);
	landmark->hash = landmark_hash(thread->event.regs, landmark->left_out);
}

struct landmark landmark_of(const struct model *model, struct symbol_cache *symbols,
			    const struct thread *thread, bool has_yielded)
{
	struct landmark landmark = { 0 };

	/* It may have died of that signal, or have been held behind the start of its handler. */
	if (mail_has_news_from_outside(&model->mail))
		return landmark;
	if (thread->state == THREAD_EXITED)
		return (struct landmark){ .finish = FINISH_EXITED };
	landmark.place = names_place(symbols, thread, thread->event.pc);
	landmark.finish = finish_of(model, thread, has_yielded);
	landmark_add_hash(&landmark, model->tree, thread);
	return landmark;
}

bool landmark_has_registers_of(const struct landmark *landmark, const struct thread *thread)
{
	return !landmark->hash || !has_own_registers(thread) ||
	       landmark->hash == landmark_hash(thread->event.regs, landmark->left_out);
}
