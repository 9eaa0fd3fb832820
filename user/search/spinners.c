// SPDX-License-Identifier: GPL-2.0
#include "base/monotonic.h"
#include "base/random.h"
#include "proc/process.h"
#include "search/spinners.h"

#define WEIGHT_OF_A_SPIN 100 /* a yield weighs 1 */
#define ENOUGH_PROOF 600
#define ENOUGH_EVIDENCE 1000
/* Threads that do not yield get through a longer sleep by themselves, and may well be at work. */
#define LONGEST_GUESS (3 * NS_PER_SECOND)
/* Leaves out the stacks of threads, which are mostly untouched. */
#define LARGEST_DIGESTED (1UL << 20)

uint64_t spinners_digest(const struct memory *memory)
{
	struct proc_file maps __cleanup(procfs_close) = mappings_open(memory->tid);
	uint64_t *words = g_malloc(LARGEST_DIGESTED);
	struct mapping mapping;
	uint64_t digest = 0;

	while (mappings_next(&maps, &mapping)) {
		size_t size = mapping.end - mapping.start;

		if (!mapping.is_writable || size > LARGEST_DIGESTED ||
		    !memory_read(memory, mapping.start, words, size))
			continue;
		for (size_t i = 0; i < size / sizeof(*words); i++)
			digest = random_mix(digest + words[i]) + 1;
	}
	g_free(words);
	return digest;
}

/* A loop may keep its count in memory. Reading that is dear, so it is done twice for a proof. */
static bool has_stored(struct spinners *spinners, const struct model *model)
{
	uint64_t before = spinners->digest, digest = 1;

	if (spinners->proof < (before ? ENOUGH_PROOF : ENOUGH_PROOF / 2))
		return false;
	tree_for_each_in(thread, model->tree, &spinners->threads)
		digest += spinners_digest(&thread->memory);
	spinners->digest = digest;
	return before && digest != before;
}

void spinners_add(struct spinners *spinners, const struct model *model, const struct thread *thread,
		  bool has_yielded, bool came_round)
{
	unsigned int weight = has_yielded ? 1 : WEIGHT_OF_A_SPIN;
	bool was_proven = spinners->proof >= ENOUGH_PROOF;

	if (!model->waits.timed.count)
		return;
	bitset_put(&spinners->threads, thread->event.thread, true);
	spinners->yields += has_yielded;
	spinners->evidence += weight;
	spinners->proof += weight;
	if (!came_round || model->vtime.skipped != spinners->time_skipped ||
	    (!was_proven && has_stored(spinners, model))) {
		spinners->proof = 0;
		spinners->digest = 0;
	}
	spinners->time_skipped = model->vtime.skipped;
}

void spinners_clear(struct spinners *spinners)
{
	bitset_free(&spinners->threads);
	*spinners = (struct spinners){ 0 };
}

bool spinners_are_idle(const struct spinners *spinners, const struct model *model)
{
	if (spinners->threads.count != model->tree->runnable.count ||
	    spinners->proof < ENOUGH_PROOF)
		return false;
	/* They may be spinning on a thread that the outside world is about to wake. */
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (wait_may_end(&model->wakers, thread))
			return false;
	}
	return true;
}

bool spinners_seem_idle(const struct spinners *spinners, const struct model *model, uint64_t time)
{
	return spinners->threads.count == model->tree->runnable.count &&
	       (time <= LONGEST_GUESS ? spinners->evidence : spinners->yields) >= ENOUGH_EVIDENCE;
}
