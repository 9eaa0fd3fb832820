// SPDX-License-Identifier: GPL-2.0
/* ibudget list and monitor: the budgets on this machine, now and as they begin and end. */
#include <errno.h>

#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "proc/refusal.h"

static _Noreturn void budgets_fail(int error)
{
	if (error == -ENOENT)
		quit("the module is not loaded, or this is not the initial network namespace; " MODULE_REMEDY);
	if (error == -EPERM)
		quit("watching everyone's budgets needs CAP_NET_ADMIN; use sudo, or see your own with ibudget list");
	quit("netlink failed: %s; try again", strerror(-error));
}

static const char *budget_state(const struct ibudget_budget *budget)
{
	static const char *const names[] = {
		[IBUDGET_NL_AWAITING_EXEC] = "awaiting-exec",
		[IBUDGET_NL_FOLLOWED] = "followed",
		[IBUDGET_NL_COUNTING] = "counting",
		[IBUDGET_NL_STEPPING] = "stepping",
		[IBUDGET_NL_HELD] = "held",
	};

	return budget->state < ARRAY_SIZE(names) ? names[budget->state] : "unknown";
}

static const char *budget_engine(const struct ibudget_budget *budget)
{
	return budget->engine < IBUDGET_ENGINE_NONE ? engine_names[budget->engine] : "none";
}

static struct number_text budget_limit(const struct ibudget_budget *budget)
{
	return budget->limit == IBUDGET_UNLIMITED ? (struct number_text){ "-" } :
						    number_format(budget->limit);
}

static json_t *json_budget(const struct ibudget_budget *budget)
{
	return JSON_FIELDS(
		{ "tid", json_integer(budget->tid) }, { "pid", json_integer(budget->pid) },
		{ "command", json_text(budget->name) }, { "thread", json_thread(budget->thread) },
		{ "owner", json_integer(budget->owner) }, { "uid", json_integer(budget->uid) },
		{ "engine", json_string(budget_engine(budget)) },
		{ "state", json_string(budget_state(budget)) },
		{ "instructions", json_count(budget->instructions) },
		{ "budget", json_count_if(budget->limit != IBUDGET_UNLIMITED, budget->limit) });
}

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

static int list(struct options *options)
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

static const char *const event_names[] = {
	[IBUDGET_NL_ARMED] = "armed",	    [IBUDGET_NL_EXPIRED] = "expired",
	[IBUDGET_NL_OVERSHOT] = "overshot", [IBUDGET_NL_LOST] = "lost",
	[IBUDGET_NL_EXITED] = "exited",	    [IBUDGET_NL_CANCELLED] = "cancelled",
};

static void print_event(const struct ibudget_budget *budget, void *context)
{
	const struct options *options = context;
	const char *name;
	json_t *object;

	if (budget->command >= ARRAY_SIZE(event_names) || !event_names[budget->command])
		return;
	name = event_names[budget->command];
	if (!options->json) {
		report_plain("%-9s tid %d, T%u of owner %d, uid %u, count %s, budget %s: %s", name,
			     budget->tid, budget->thread, budget->owner, budget->uid,
			     GROUPED(budget->instructions), budget_limit(budget).text,
			     budget->name);
		return;
	}
	object = json_pack("{ss}", "event", name);
	json_object_update_new(object, json_budget(budget));
	report_json(object);
}

static int watch(struct options *options)
{
	struct ibudget_monitor *monitor;
	int error;

	report_open_on_stdout(options);
	error = ibudget_monitor_open(&monitor);
	if (error)
		budgets_fail(error);
	report_begin();
	log_info("watching; end with Ctrl-C");
	while (!error) {
		error = ibudget_monitor_read(monitor, print_event, options);
		if (error != -ENOBUFS)
			continue;
		if (options->json)
			report_json(json_pack("{ss}", "event", "missed"));
		else
			report_plain(
				"missed    some events, which came faster than they were read");
		error = 0;
	}
	if (error == -ENOENT)
		quit("the module was unloaded; load it, and start the monitor again");
	budgets_fail(error);
}

const struct command monitor_command = {
	.name = "monitor",
	.usage = "monitor [--json]",
	.summary = "Print a line as each budget begins or ends. Needs CAP_NET_ADMIN.",
	.examples = "  sudo ibudget monitor\n"
		    "  sudo ibudget monitor --json | jq 'select(.event == \"overshot\")'\n",
	.runs_no_program = true,
	.run = watch,
};

const struct command list_command = {
	.name = "list",
	.usage = "list [--json]",
	.summary = "List your threads that are under a budget; with CAP_NET_ADMIN, everyone's.",
	.examples = "  ibudget list\n"
		    "  sudo ibudget list --json\n",
	.runs_no_program = true,
	.run = list,
};
