// SPDX-License-Identifier: GPL-2.0
#include "generate.h"
#include "harness.h"

#define STATEMENTS 10
/* Short ones come due while threads run, and long ones only once none can. */
#define SHORT_TIME 60
#define LONG_TIME 2000000000

static int any_time(GRand *random)
{
	return g_rand_int_range(random, 1, g_rand_boolean(random) ? SHORT_TIME : LONG_TIME);
}

static void add_statement(GString *text, GRand *random)
{
	int variable = 'x' + g_rand_int_range(random, 0, 2);
	size_t label = text->len;

	switch (g_rand_int_range(random, 0, 10)) {
	case 0:
		g_string_append_printf(text, "load %c; add 1; store %c; note\n", variable,
				       variable);
		break;
	case 1:
		g_string_append(text, "lock m; load z; add 1; store z; note; unlock m\n");
		break;
	case 2:
		g_string_append_printf(text, "repeat %d; L%zu: swap %c; add 3; again L%zu\n",
				       g_rand_int_range(random, 1, 20), label, variable, label);
		break;
	case 3:
		g_string_append_printf(text, "load %c; if 0 L%zu; add 1; note; L%zu:\n", variable,
				       label, label);
		break;
	case 4:
		g_string_append_printf(text, "sleep %d\n", any_time(random));
		break;
	case 5:
		g_string_append_printf(text, "load c; wait c %d; note\n", any_time(random));
		break;
	case 6:
		g_string_append_printf(text, "load c; wait_until c %d; note\n", any_time(random));
		break;
	case 7:
		g_string_append(text, "load c; add 1; store c; wake c 1; note\n");
		break;
	case 8:
		g_string_append(text, "yield\n");
		break;
	default:
		g_string_append(text, "clock\n");
	}
}

void simulate_random(uint32_t seed)
{
	GRand *random = g_rand_new_with_seed(seed);
	int nr_threads = g_rand_int_range(random, 3, MAX_THREADS + 1);
	GString *text = g_string_new(NULL);

	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "spawn T%d\n", thread);
	for (int thread = 2; thread <= nr_threads; thread++)
		g_string_append_printf(text, "join %d\n", thread);
	g_string_append(text, "clock; quit 0\n");
	for (int thread = 2; thread <= nr_threads; thread++) {
		g_string_append_printf(text, "T%d:\n", thread);
		for (int i = 0; i < STATEMENTS; i++)
			add_statement(text, random);
		g_string_append(text, "exit\n");
	}
	simulate(text->str);
	g_string_free(text, true);
	g_rand_free(random);
}
