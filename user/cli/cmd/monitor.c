// SPDX-License-Identifier: GPL-2.0
/* ibudget monitor: a line for each budget that begins or ends on this machine. */
#include <errno.h>

#include "base/log.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/budgets.h"
#include "cli/report/report.h"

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

static int run(struct options *options)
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
	.run = run,
};
