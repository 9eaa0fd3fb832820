// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "race/spot.h"

bool spot_points_to(const struct race_spot *spot, const __u64 *regs, const struct memory *memory,
		    uint64_t callee)
{
	uint64_t word;

	if (spot->behaviour.nr_accesses)
		return memory_read(memory, access_address(spot->behaviour.accesses, regs), &word,
				   sizeof(word)) &&
		       word == callee;
	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		if (regs[arch_general_registers[i]] == callee)
			return true;
	}
	return false;
}

struct footprint spot_footprint(const struct race_spot *spot, const __u64 *regs,
				const struct memory *memory)
{
	uint64_t laps = spot->manner.laps == NO_REGISTER ? 1 : regs[spot->manner.laps];
	struct footprint footprint = { 0 };

	if (spot->routine)
		return routine_footprint(spot->routine, regs, memory);
	for (size_t i = 0; i < spot->behaviour.nr_accesses; i++) {
		const struct access *access = &spot->behaviour.accesses[i];

		footprint.swaths[i] = (struct swath){ access_address(access, regs),
						      access->size * laps, access->writes };
	}
	return footprint;
}

struct footprint spot_footprint_of(const struct race_spot *spot, const struct thread *thread)
{
	const __u64 *regs = thread->event.regs;
	uint8_t code[IBUDGET_CODE_SIZE];

	if (thread->state != THREAD_RUNNABLE || thread->event.pc != spot->pc ||
	    !memory_read(&thread->memory, spot->pc, code, spot->behaviour.length) ||
	    memcmp(code, spot->code, spot->behaviour.length) != 0 ||
	    (spot->callee && !spot_points_to(spot, regs, &thread->memory, spot->callee)))
		return (struct footprint){ 0 };
	return spot_footprint(spot, regs, &thread->memory);
}
