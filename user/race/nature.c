// SPDX-License-Identifier: GPL-2.0
#include "race/nature.h"
#include "symbols/spans.h"

#define LOOKAHEAD 10 /* instructions */

static bool is_same_operand(const struct access *a, const struct access *b)
{
	return a->offset == b->offset && a->base == b->base && a->index == b->index;
}

static bool is_in_parallel_region(const struct symbols *symbols, uint64_t pc)
{
	const char *symbol = spans_place(symbols, pc).symbol;

	return symbol && (strstr(symbol, "._omp_fn.") || strstr(symbol, "omp_outlined"));
}

static bool has_swap_helper(const struct symbols *symbols, uint64_t pc)
{
	Dwfl_Module *module = symbols_module_at(symbols, pc);

	return symbols_address_of(module, "__aarch64_cas4_relax") ||
	       symbols_address_of(module, "__aarch64_cas8_relax");
}

/* An OpenMP reduction ends with a load and a compare-and-swap, and the load has the loop's line. */
static enum nature of_load_in_region(const struct symbols *symbols, const struct race_spot *spot)
{
	struct ibudget_record record = { .pc = spot->pc, .code_size = IBUDGET_CODE_SIZE };
	struct behaviour next = spot->behaviour;

	for (int i = 0; i < LOOKAHEAD && next.flow == FLOW_ON && !next.is_atomic; i++) {
		record.pc += next.length;
		if (!memory_read(&symbols->memory, record.pc, record.code, sizeof(record.code)))
			break;
		next = arch_behaviour(&record);
	}
	if (next.is_atomic && is_same_operand(next.accesses, spot->behaviour.accesses))
		return NATURE_ATOMIC;
	return next.flow == FLOW_CALL && has_swap_helper(symbols, spot->pc) ? NATURE_UNKNOWN :
									      NATURE_PLAIN;
}

enum nature nature_of_spot(struct atomics *atomics, const struct symbols *symbols,
			   const struct race_spot *spot, uint64_t address)
{
	bool writes = spot->behaviour.accesses[0].writes;
	enum form form = spot->manner.form;
	enum nature nature;

	if (form == FORM_ATOMIC)
		return NATURE_ATOMIC;
	if (spot->routine || form == FORM_BULK)
		return NATURE_PLAIN;
	nature = atomics_nature(atomics, symbols, spot->pc, address, writes);
	if (nature == NATURE_UNKNOWN && form == FORM_UPDATE &&
	    !atomics_is_by_llvm(symbols, spot->pc))
		return NATURE_PLAIN;
	if (nature == NATURE_PLAIN && !writes && is_in_parallel_region(symbols, spot->pc))
		return of_load_in_region(symbols, spot);
	return nature;
}
