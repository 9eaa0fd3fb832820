// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/json.h"
#include "cli/exit.h"
#include "cli/report/budgets.h"
#include "cli/report/report.h"
#include "proc/refusal.h"

void budgets_fail(int error)
{
	if (error == -ENOENT)
		quit("the module is not loaded, or this is not the initial network namespace; " MODULE_REMEDY);
	if (error == -EPERM)
		quit("watching everyone's budgets needs CAP_NET_ADMIN; use sudo, or see your own with ibudget list");
	quit("netlink failed: %s; try again", strerror(-error));
}

const char *budget_state(const struct ibudget_budget *budget)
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

const char *budget_engine(const struct ibudget_budget *budget)
{
	return budget->engine < IBUDGET_ENGINE_NONE ? engine_names[budget->engine] : "none";
}

struct number_text budget_limit(const struct ibudget_budget *budget)
{
	return budget->limit == IBUDGET_UNLIMITED ? (struct number_text){ "-" } :
						    number_format(budget->limit);
}

json_t *json_budget(const struct ibudget_budget *budget)
{
	bool unlimited = budget->limit == IBUDGET_UNLIMITED;

	return JSON_FIELDS(
		{ "tid", json_integer(budget->tid) }, { "pid", json_integer(budget->pid) },
		{ "command", json_text(budget->name) }, { "thread", json_thread(budget->thread) },
		{ "owner", json_integer(budget->owner) }, { "uid", json_integer(budget->uid) },
		{ "engine", json_string(budget_engine(budget)) },
		{ "state", json_string(budget_state(budget)) },
		{ "instructions", json_count(budget->instructions) },
		{ "budget", unlimited ? json_null() : json_count(budget->limit) });
}
