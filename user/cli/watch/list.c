// SPDX-License-Identifier: GPL-2.0
/* ibudget list: the threads that are under a budget now. */
#include <stdlib.h>

#include "budgets.h"
#include "message.h"

struct listing {
	struct ibudget_budget *budgets;
	size_t count;
};

static void keep(const struct ibudget_budget *budget, void *context)
{
	struct listing *listing = context;

	listing->budgets =
		must(reallocarray(listing->budgets, listing->count + 1, sizeof(*budget)));
	listing->budgets[listing->count++] = *budget;
}

static int by_owner(const void *a, const void *b)
{
	const struct ibudget_budget *left = a, *right = b;

	return left->owner - right->owner ?: (int)(left->thread - right->thread);
}

static void print_table(const struct listing *listing)
{
	report_plain("%7s %6s %7s %-6s %-6s %-13s %15s %15s %s", "OWNER", "UID", "TID", "THREAD",
		     "ENGINE", "STATE", "INSTRUCTIONS", "BUDGET", "COMMAND");
	for (size_t i = 0; i < listing->count; i++) {
		const struct ibudget_budget *budget = &listing->budgets[i];

		report_plain("%7d %6u %7d T%-5u %-6s %-13s %15s %15s %s", budget->owner,
			     budget->uid, budget->tid, budget->thread, budget_engine(budget),
			     budget_state(budget), GROUPED(budget->instructions),
			     budget_limit(budget).text, budget->name);
	}
}

static void print_json(const struct listing *listing)
{
	json_t *budgets = must(json_array());

	for (size_t i = 0; i < listing->count; i++)
		json_array_append_new(budgets, json_budget(&listing->budgets[i]));
	report_json(must(json_pack("{so}", "budgets", budgets)));
}

static int run(int argc, char **argv)
{
	struct listing listing = { 0 };
	struct options options;
	int error;

	budgets_open(&list_command, argc, argv, &options);
	error = ibudget_list(keep, &listing);
	if (error)
		budgets_fail(error);
	if (listing.count)
		qsort(listing.budgets, listing.count, sizeof(*listing.budgets), by_owner);
	(options.json ? print_json : print_table)(&listing);
	free(listing.budgets);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.usage = "list [--json]",
	.summary = "List your threads that are under a budget; with CAP_NET_ADMIN, everyone's.",
	.examples = "  ibudget list\n"
		    "  sudo ibudget list --json\n",
	.runs_no_program = true,
	.run = run,
};
