// SPDX-License-Identifier: GPL-2.0
/* parse FUNCTION: applies one of the tool's functions to each NUL-terminated text on stdin. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/location.h"
#include "base/number.h"
#include "base/text.h"
#include "symbols/demangle.h"

static char *number(const char *text)
{
	uint64_t value;
	const char *problem = number_parse(text, &value);

	return g_strdup(problem ?: GROUPED(value));
}

static char *location(const char *text)
{
	static const char *const kinds[] = { "symbol", "line", "address" };
	struct location parsed;
	const char *problem = location_parse(text, &parsed);
	char *answer = problem ? g_strdup_printf("refused: %s", problem) :
				 g_strdup_printf("%s|%s|%" PRIu64, kinds[parsed.kind],
						 parsed.name ?: "", parsed.number);

	free(parsed.name);
	return answer;
}

static const struct {
	const char *name;
	char *(*apply)(const char *text);
} functions[] = {
	{ "number", number },	  { "location", location },
	{ "utf8", text_as_utf8 }, { "terminal", text_for_terminal },
	{ "demangle", demangle },
};

static void apply_to_stdin(char *(*apply)(const char *text))
{
	char *line = NULL;
	size_t size = 0;

	while (getdelim(&line, &size, '\0', stdin) > 0) {
		/* A copy of the exact size, so that the sanitizer sees a read past its end. */
		char *text = g_strdup(line);
		char *answer = apply(text);

		printf("%s%c", answer, '\0');
		free(answer);
		free(text);
	}
	free(line);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(functions); i++) {
		if (!strcmp(argv[1], functions[i].name)) {
			apply_to_stdin(functions[i].apply);
			return 0;
		}
	}
	return 2;
}
