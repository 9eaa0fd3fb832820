// SPDX-License-Identifier: GPL-2.0

#include <asm/insn.h>

#include "arch/arm64/attempt.h"
#include "arch/arm64/exclusive.h"
#include "base/usercode.h"

/* Of a conditional branch, or 0. */
static unsigned long target_of(u32 insn, unsigned long pc)
{
	if (aarch64_insn_is_tbz(insn) || aarch64_insn_is_tbnz(insn))
		return pc + sign_extend64(insn >> 5, 13) * AARCH64_INSN_SIZE;
	if (aarch64_insn_is_cbz(insn) || aarch64_insn_is_cbnz(insn) || aarch64_insn_is_bcond(insn))
		return pc + sign_extend64(insn >> 5, 18) * AARCH64_INSN_SIZE;
	return 0;
}

/* Returns false if its breakpoint would not tell this way out from another. */
static bool add_exit(struct ibudget_attempt *attempt, unsigned long pc, unsigned int count)
{
	unsigned int slot = attempt->exits.count;

	if (slot == IBUDGET_MAX_BREAKPOINTS)
		return false;
	attempt->count_at[slot] = count;
	ibudget_sites_add(&attempt->exits, pc, NULL);
	return attempt->exits.count > slot;
}

static bool contains(const struct ibudget_attempt *attempt, unsigned long pc)
{
	return pc - attempt->load < attempt->length * AARCH64_INSN_SIZE;
}

/* Looks at the code from the load-exclusive at @load to its store. */
void ibudget_attempt_survey(struct ibudget_attempt *attempt, unsigned long load)
{
	unsigned long pc = load;
	bool straight = true;
	unsigned int i;
	__le32 word;

	might_sleep();
	*attempt = (struct ibudget_attempt){ .load = load };
	for (i = 2; i <= IBUDGET_MAX_SEQUENCE && !attempt->length; i++) {
		u32 insn;

		pc += AARCH64_INSN_SIZE;
		if (!ibudget_usercode_read_ahead(pc, &word, sizeof(word)))
			return;
		insn = le32_to_cpu(word);
		if (ibudget_exclusive_is_store(insn)) {
			attempt->length = i;
			straight &= add_exit(attempt, pc + AARCH64_INSN_SIZE, i);
		} else if (target_of(insn, pc)) {
			attempt->branches |= BIT(i - 1);
			straight &= add_exit(attempt, target_of(insn, pc), i);
		} else {
			attempt->accesses |= ibudget_exclusive_is_access(insn);
			straight &= ibudget_exclusive_falls_through(insn);
		}
	}
	for (i = 0; i < attempt->exits.count; i++)
		straight &= !contains(attempt, attempt->exits.at[i].address);
	attempt->straight = straight && attempt->length;
}

static bool is_inside(const struct ibudget_attempt *attempt, unsigned long pc)
{
	return pc != attempt->load && contains(attempt, pc);
}

/* A log, a stop point and an anchor all need the thread back in between. */
bool ibudget_attempt_is_countable(const struct ibudget_attempt *attempt,
				  const struct ibudget_budget *b)
{
	unsigned int i;

	for (i = 0; b->points && i < b->points->count; i++)
		if (is_inside(attempt, b->points->point[i].pc))
			return false;
	return attempt->straight && !b->logging && !is_inside(attempt, b->branches.anchor);
}

/* Whether no limit can fall within it. */
bool ibudget_attempt_fits(const struct ibudget_attempt *attempt, const struct ibudget_budget *b)
{
	return (b->engine == IBUDGET_ENGINE_NONE || b->done + attempt->length <= b->limit) &&
	       ibudget_branches_have_room(&b->branches, hweight32(attempt->branches));
}

/* Its first @count instructions have brought the thread to @pc. Only the last can have jumped. */
static struct ibudget_stride stride_of(const struct ibudget_attempt *attempt, unsigned int count,
				       unsigned long pc)
{
	u32 branches = attempt->branches & GENMASK(count - 1, 0);
	unsigned int since_branch = count - fls(branches);

	return (struct ibudget_stride){ IBUDGET_RETIRED, .ticks = count,
					.branches = hweight32(branches),
					.since_branch = since_branch,
					.branch_pc = pc - since_branch * AARCH64_INSN_SIZE };
}

/* The thread has entered the kernel at @pc. */
struct ibudget_stride ibudget_attempt_end(const struct ibudget_attempt *attempt, unsigned long pc)
{
	unsigned int i, count = 0;

	if (pc == attempt->load)
		return ibudget_stride(IBUDGET_NOT_YET);
	if (contains(attempt, pc))
		count = (pc - attempt->load) / AARCH64_INSN_SIZE;
	for (i = 0; i < attempt->exits.count; i++)
		if (pc == attempt->exits.at[i].address)
			count = attempt->count_at[i];
	return count ? stride_of(attempt, count, pc) : ibudget_stride(IBUDGET_UNKNOWN);
}
