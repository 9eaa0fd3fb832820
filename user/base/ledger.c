// SPDX-License-Identifier: GPL-2.0
#include "base/ledger.h"

/* Two that count, one that steps where they differ, and one for a program that never repeats. */
#define MOST_RUNS 4
/* A stretch has this share of the calls so far, so a million calls take some 200 holds. */
#define GROWTH 16

struct account {
	bool is_open;
	bool is_stepped;
	uint64_t first_call; /* the thread's count of them when its own began */
	uint64_t last_call; /* of the stretch, from there */
	uint64_t start; /* of the stretch, in instructions */
};

static GHashTable *set_new(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				     NULL);
}

struct ledger ledger_new(void)
{
	return (struct ledger){ set_new(), set_new(), .threads = array_new(struct account) };
}

void ledger_free(struct ledger *ledger)
{
	g_hash_table_unref(ledger->seen);
	g_hash_table_unref(ledger->to_step);
	g_array_unref(ledger->threads);
}

static struct account *account_of(struct ledger *ledger, const struct ibudget_event *event)
{
	return array_at(ledger->threads, struct account, event->thread);
}

static GBytes *name_of(const struct account *account, const struct ibudget_event *event)
{
	const uint64_t name[] = { event->thread, account->last_call };

	return g_bytes_new(name, sizeof(name));
}

static void begin_stretch(struct ledger *ledger, struct account *account,
			  const struct ibudget_event *event)
{
	g_autoptr(GBytes) name = NULL;

	while (account->last_call <= event->calls - account->first_call)
		account->last_call += 1 + account->last_call / GROWTH;
	name = name_of(account, event);
	account->is_open = true;
	account->is_stepped =
		ledger_is_at_last_run(ledger) || g_hash_table_contains(ledger->to_step, name);
	account->start = event->instructions;
}

void ledger_plan(struct ledger *ledger, const struct ibudget_event *event,
		 struct ibudget_request *request)
{
	struct account *account = account_of(ledger, event);

	if (!account->last_call)
		account->first_call = event->calls;
	if (!account->is_open)
		begin_stretch(ledger, account, event);
	request->flags |= IBUDGET_F_CALLS;
	request->calls = account->first_call + account->last_call;
	if (account->is_stepped)
		request->engine = IBUDGET_ENGINE_STEP;
}

void ledger_close(struct ledger *ledger, const struct ibudget_event *event, uint64_t place)
{
	struct account *account = account_of(ledger, event);
	const uint64_t result[] = { event->thread, account->last_call,
				    event->calls - account->first_call,
				    event->instructions - account->start, place };
	bool is_flagged =
		(event->flags & IBUDGET_E_INEXACT) || event->type == IBUDGET_EVENT_OVERSHOT;
	bool is_news;

	if (!account->is_open)
		return;
	account->is_open = false;
	is_news = is_flagged || g_hash_table_add(ledger->seen, g_bytes_new(result, sizeof(result)));
	if (account->is_stepped || !is_news)
		return;
	ledger->doubts++;
	if (ledger->runs || is_flagged)
		g_hash_table_add(ledger->to_step, name_of(account, event));
}

bool ledger_pass(struct ledger *ledger, const struct ibudget_event *event)
{
	const struct account *account = account_of(ledger, event);
	bool ends = account->is_open && event->calls - account->first_call >= account->last_call;

	if (ends)
		ledger_close(ledger, event, 0);
	return ends;
}

bool ledger_end_run(struct ledger *ledger)
{
	bool is_confirmed = !ledger->doubts;

	g_array_set_size(ledger->threads, 0);
	ledger->doubts = 0;
	ledger->runs++;
	return is_confirmed;
}

bool ledger_is_at_last_run(const struct ledger *ledger)
{
	return ledger->runs + 1 >= MOST_RUNS;
}
