// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "race/shadow.h"

#define WORD 8
#define NR_SHADES (1U << 18)
#define NR_READS 5
#define NR_WRITES 4
/* Neighbours get neighbouring shades, so that few pages of the table are ever touched. */
#define WORDS_PER_GROUP 32

/* Each list has the latest first. No number of reads hides a write. */
struct shade {
	uint64_t word;
	bool is_bulk;
	struct imprint reads[NR_READS], writes[NR_WRITES];
};

static void compare(const struct shadow *shadow, const struct imprint *list, size_t count,
		    const struct imprint *later, uint64_t start)
{
	for (const struct imprint *earlier = list; earlier < list + count; earlier++) {
		unsigned int shared = earlier->bytes & later->bytes;

		if (shared && earlier->thread != later->thread)
			shadow->found(shadow->context, earlier, later,
				      start + __builtin_ctz(shared));
	}
}

/* It takes the place of its own kind, or else of the oldest whose code the list has twice, or the oldest. */
static void remember(struct imprint *list, size_t count, const struct imprint *imprint)
{
	size_t place = count - 1;
	struct imprint latest = *imprint;

	for (size_t i = 0; i < count; i++) {
		if (list[i].code == imprint->code && list[i].thread == imprint->thread) {
			latest.bytes |= list[i].bytes;
			place = i;
			break;
		}
		for (size_t j = 0; j < i && list[count - 1].thread; j++)
			place = list[j].code == list[i].code ? i : place;
	}
	memmove(list + 1, list, place * sizeof(*list));
	*list = latest;
}

/* @start is how far into the access the word begins, which may be less than nothing. */
static void touch_word(struct shadow *shadow, uint64_t word, const struct imprint *imprint,
		       uint64_t start)
{
	struct shade *shade =
		&shadow->shades[(random_mix(word / WORDS_PER_GROUP) * WORDS_PER_GROUP +
				 word % WORDS_PER_GROUP) %
				NR_SHADES];

	if (shade->word != word) {
		if (shade->word && !shade->is_bulk && imprint->is_bulk)
			return;
		*shade = (struct shade){ .word = word, .is_bulk = true };
		shadow->new_words++;
	}
	shade->is_bulk &= imprint->is_bulk;
	compare(shadow, shade->writes, NR_WRITES, imprint, start);
	if (imprint->writes) {
		compare(shadow, shade->reads, NR_READS, imprint, start);
		remember(shade->writes, NR_WRITES, imprint);
	} else {
		remember(shade->reads, NR_READS, imprint);
	}
}

void shadow_touch(struct shadow *shadow, uint64_t identity, uint64_t size, struct imprint imprint)
{
	if (!shadow->shades)
		shadow->shades = g_new0(struct shade, NR_SHADES);
	for (uint64_t done = 0; done < size;) {
		unsigned int first = (identity + done) % WORD,
			     here = MIN(size - done, WORD - first);

		imprint.bytes = ((1U << here) - 1) << first;
		touch_word(shadow, (identity + done) / WORD, &imprint, done - first);
		done += here;
	}
}
