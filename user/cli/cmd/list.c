// SPDX-License-Identifier: GPL-2.0
/* ibudget list: the threads that are under a budget now. */
#include "cli/cmd/commands.h"
#include "cli/report/budgets.h"
#include "cli/report/report.h"

static void keep(const struct ibudget_budget *budget, void *budgets)
{
	g_array_append_vals(budgets, budget, 1);
}

static int by_owner(const void *a, const void *b)
{
	const struct ibudget_budget *left = a, *right = b;

	return left->owner - right->owner ?: (int)(left->thread - right->thread);
}

static void print_table(const GArray *budgets)
{
	report_plain("%7s %6s %7s %-6s %-6s %-13s %15s %15s %s", "OWNER", "UID", "TID", "THREAD",
		     "ENGINE", "STATE", "INSTRUCTIONS", "BUDGET", "COMMAND");
	array_for_each(const struct ibudget_budget, budget, budgets) {
		report_plain("%7d %6u %7d T%-5u %-6s %-13s %15s %15s %s", budget->owner,
			     budget->uid, budget->tid, budget->thread, budget_engine(budget),
			     budget_state(budget), GROUPED(budget->instructions),
			     budget_limit(budget).text, budget->name);
	}
}

static void print_json(const GArray *budgets)
{
	json_t *objects = json_array();

	array_for_each(const struct ibudget_budget, budget, budgets)
		json_array_append_new(objects, json_budget(budget));
	report_json(json_pack("{so}", "budgets", objects));
}

static int run(struct options *options)
{
	g_autoptr(GArray) budgets = array_new(struct ibudget_budget);
	int error;

	report_open_on_stdout(options);
	error = ibudget_list(keep, budgets);
	if (error)
		budgets_fail(error);
	g_array_sort(budgets, by_owner);
	(options->json ? print_json : print_table)(budgets);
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
