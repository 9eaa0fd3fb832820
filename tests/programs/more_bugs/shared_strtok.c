// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads split their own strings with strtok(), which keeps one position for both. It shows
 * when one thread calls it between two calls of the other, which then loses its place: SIGABRT.
 */
#include "bugs/bug.h"

static void split(char *text, const char *expected_value)
{
	char *position;
	const char *value;

	if (is_fixed) {
		strtok_r(text, "=", &position);
		value = strtok_r(NULL, "=", &position);
	} else {
		strtok(text, "=");
		value = strtok(NULL, "=");
	}
	assert(value && !strcmp(value, expected_value));
}

static void parse_host(void)
{
	char text[] = "host=example";

	split(text, "example");
}

static void parse_port(void)
{
	char text[] = "port=80";

	split(text, "80");
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(parse_host, parse_port);
	return 0;
}
