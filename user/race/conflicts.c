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

/* A thread that has exited is taken to have been joined by its creator. */
static bool comes_first(const struct tree *tree, const struct touch *earlier, unsigned int number)
{
	const struct thread *other = tree_thread(tree, earlier->thread);
	uint64_t time = UINT64_MAX;

	for (; number;
	     time = tree_thread(tree, number)->born, number = tree_thread(tree, number)->creator) {
		if (number == earlier->thread)
			return earlier->time < time;
		if (other->creator == number && other->state == THREAD_EXITED &&
		    other->ended < time)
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
	for (unsigned int i = 0; i < MIN(cell->count, TOUCHES_PER_CELL); i++) {
		struct touch *earlier = &cell->touches[i];

		if (earlier->thread != touch->thread && (earlier->bytes & touch->bytes) &&
		    (earlier->writes || touch->writes) &&
		    !comes_first(conflicts->tree, earlier, touch->thread)) {
			conflicts->found(conflicts->context, earlier->site, word);
			conflicts->found(conflicts->context, touch->site, word);
		}
		if (earlier->site == touch->site && earlier->writes == touch->writes &&
		    earlier->thread == touch->thread)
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
	while (size) {
		unsigned int first = identity % WORD, here = MIN(size, WORD - first);

		touch.bytes = ((1U << here) - 1) << first;
		touch_word(conflicts, identity / WORD, &touch);
		identity += here;
		size -= here;
	}
}
