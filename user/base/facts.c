// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/facts.h"

static const uint64_t zeros[FACT_SIZE];

void facts_add(GArray *facts, const char *name, const uint64_t values[FACT_SIZE])
{
	struct fact fact;

	if (!memcmp(values, zeros, sizeof(zeros)))
		return;
	g_strlcpy(fact.name, name, sizeof(fact.name));
	memcpy(fact.values, values, sizeof(fact.values));
	g_array_append_val(facts, fact);
}

void facts_add_one(GArray *facts, const char *name, uint64_t value)
{
	const uint64_t values[FACT_SIZE] = { value };

	facts_add(facts, name, values);
}

const uint64_t *facts_get(const GArray *facts, const char *name)
{
	array_for_each(struct fact, fact, facts) {
		if (!strcmp(fact->name, name))
			return fact->values;
	}
	return zeros;
}

bool facts_add_word(GArray *facts, const char *word)
{
	size_t length = strcspn(word, "=");
	g_autofree char *name = g_strndup(word, length);
	g_auto(GStrv) numbers = word[length] ? g_strsplit(word + length + 1, ",", 0) : NULL;
	uint64_t values[FACT_SIZE] = { 0 };

	if (!length || length >= FACT_NAME_SIZE || !numbers || !*numbers ||
	    g_strv_length(numbers) > FACT_SIZE)
		return false;
	for (size_t i = 0; numbers[i]; i++) {
		if (!g_ascii_string_to_unsigned(numbers[i], 16, 0, UINT64_MAX, &values[i], NULL))
			return false;
	}
	facts_add(facts, name, values);
	return true;
}

GStrv facts_to_words(const GArray *facts)
{
	GStrv words = g_new0(char *, facts->len + 1), word = words;

	array_for_each(struct fact, fact, facts) {
		GString *text = g_string_new(fact->name);

		for (size_t i = 0; i < FACT_SIZE; i++) {
			if (memcmp(&fact->values[i], zeros, (FACT_SIZE - i) * sizeof(*zeros)) != 0)
				g_string_append_printf(text, "%c%" PRIx64, i ? ',' : '=',
						       fact->values[i]);
		}
		*word++ = g_string_free(text, false);
	}
	return words;
}
