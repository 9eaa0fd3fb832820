// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/random.h"
#include "seek/landmark.h"
#include "seek/sample.h"

struct sample sample_take(const struct thread *thread, const struct state *state)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < arch_nr_general_registers; i++)
		sample.regs[arch_general_registers[i]] =
			thread->event.regs[arch_general_registers[i]];
	for (unsigned int i = 0; i < state->nr_cells; i++)
		memory_read(&thread->memory, state->cells[i].address, &sample.cells[i],
			    state->cells[i].size);
	return sample;
}

uint32_t sample_hash(const struct sample *sample, const struct state *state, uint32_t left_out)
{
	uint64_t digest = landmark_hash(sample->regs, left_out);

	for (unsigned int i = 0; i < state->nr_cells; i++)
		digest = random_mix(digest + sample->cells[i]) + 1;
	return (uint32_t)digest ?: 1;
}

void sample_extend(struct sample *sample, const struct state *state, const struct sample *before,
		   const struct sample *after)
{
	for (size_t i = 0; i < IBUDGET_NR_REGS; i++)
		sample->regs[i] += after->regs[i] - before->regs[i];
	for (unsigned int i = 0; i < state->nr_cells; i++)
		sample->cells[i] =
			(sample->cells[i] + after->cells[i] - before->cells[i]) &
			UINT64_MAX >> CHAR_BIT * (sizeof(uint64_t) - state->cells[i].size);
}

bool sample_give(const struct sample *sample, const struct thread *thread,
		 const struct state *state, struct ibudget_registers *registers)
{
	struct sample present = sample_take(thread, state);

	for (unsigned int i = 0; i < state->nr_cells; i++) {
		if (sample->cells[i] != present.cells[i] &&
		    !memory_write(&thread->memory, state->cells[i].address, &sample->cells[i],
				  state->cells[i].size))
			return false;
	}
	for (size_t i = 0; i < IBUDGET_NR_REGS; i++) {
		registers->mask |= (uint64_t)(sample->regs[i] != present.regs[i]) << i;
		registers->values[i] = sample->regs[i];
	}
	return true;
}
