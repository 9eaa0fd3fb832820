// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "race/conflicts.h"

#define WORD 8
#define NR_CELLS (1U << 17)
#define TOUCHES_PER_CELL 10
/* Neighbours get neighbouring cells, so that few pages of the table are ever touched. */
#define WORDS_PER_GROUP 32

struct cell {
	uint64_t word;
	unsigned int count;
	bool is_static;
	struct touch touches[TOUCHES_PER_CELL];
};

/* A thread that has exited is taken to have been joined by its creator, unless that is known better. */
static bool comes_first(const struct conflicts *conflicts, const struct touch *earlier,
			const struct touch *later)
{
	const struct tree *tree = conflicts->tree;
	/* A join clears what the C library or fork() has read of the thread, before it can be noticed. */
	bool is_joined = !bitset_has(&conflicts->unjoined, earlier->thread) ||
			 ((earlier->inner || !earlier->site) && later->inner);
	unsigned int number = later->thread;
	const struct thread *other = tree_thread(tree, earlier->thread);
	uint64_t time = UINT64_MAX;

	for (; number;
	     time = tree_thread(tree, number)->born, number = tree_thread(tree, number)->creator) {
		if (number == earlier->thread)
			return earlier->time < time;
		if (other->creator == number && other->state == THREAD_EXITED &&
		    other->ended < time && is_joined)
			return true;
	}
	return false;
}

/* In a full cell the commoner kind gives way, so that no number of reads hides a write. */
static struct touch *make_room(struct cell *cell)
{
	unsigned int writes = 0;

	if (cell->count < TOUCHES_PER_CELL)
		return &cell->touches[cell->count++];
	for (unsigned int i = 0; i < TOUCHES_PER_CELL; i++)
		writes += cell->touches[i].writes;
	while (cell->touches[cell->count % TOUCHES_PER_CELL].writes !=
	       (2 * writes > TOUCHES_PER_CELL))
		cell->count++;
	return &cell->touches[cell->count++ % TOUCHES_PER_CELL];
}

static void notice_join(struct conflicts *conflicts, const struct cell *cell,
			const struct touch *touch)
{
	for (unsigned int i = 0; i < MIN(cell->count, TOUCHES_PER_CELL); i++) {
		const struct touch *earlier = &cell->touches[i];

		if (earlier->is_parting && earlier->bytes & touch->bytes &&
		    tree_thread(conflicts->tree, earlier->thread)->state == THREAD_EXITED)
			bitset_put(&conflicts->unjoined, earlier->thread, false);
	}
}

static void compare(struct conflicts *conflicts, const struct touch *earlier,
		    const struct touch *touch, uint64_t word)
{
	if (earlier->thread == touch->thread || !(earlier->bytes & touch->bytes) ||
	    touch->is_parting || earlier->is_parting)
		return;
	if (!(earlier->writes || touch->writes) || comes_first(conflicts, earlier, touch))
		return;
	conflicts->found(conflicts->context, earlier->site, word);
	conflicts->found(conflicts->context, touch->site, word);
	if (conflicts->pair) {
		conflicts->pair(conflicts->context, earlier, touch, word);
		conflicts->pair(conflicts->context, touch, earlier, word);
	}
}

static void touch_word(struct conflicts *conflicts, uint64_t word, const struct touch *touch)
{
	struct cell *cell =
		&conflicts->cells[(random_mix(word / WORDS_PER_GROUP) * WORDS_PER_GROUP +
				   word % WORDS_PER_GROUP) %
				  NR_CELLS];
	struct touch *slot = NULL;

	/* A buffer that streams by would otherwise make it forget the few words that matter most. */
	if (cell->word != word && cell->is_static && !touch->is_static)
		return;
	if (cell->word != word)
		*cell = (struct cell){ .word = word, .is_static = touch->is_static };
	if (conflicts->unjoined.count && !touch->is_parting)
		notice_join(conflicts, cell, touch);
	for (unsigned int i = 0; i < MIN(cell->count, TOUCHES_PER_CELL); i++) {
		struct touch *earlier = &cell->touches[i];

		compare(conflicts, earlier, touch, word);
		if (earlier->site == touch->site && earlier->inner == touch->inner &&
		    earlier->writes == touch->writes && earlier->thread == touch->thread)
			slot = earlier;
	}
	if (slot) {
		slot->bytes |= touch->bytes;
		slot->time = touch->time;
	} else {
		*make_room(cell) = *touch;
	}
}

void conflicts_touch(struct conflicts *conflicts, uint64_t identity, unsigned int size,
		     struct touch touch)
{
	if (!conflicts->cells)
		conflicts->cells = g_new0(struct cell, NR_CELLS);
	if (touch.is_parting)
		bitset_put(&conflicts->unjoined, touch.thread, true);
	while (size) {
		unsigned int first = identity % WORD, here = MIN(size, WORD - first);

		touch.bytes = ((1U << here) - 1) << first;
		touch_word(conflicts, identity / WORD, &touch);
		identity += here;
		size -= here;
	}
}
