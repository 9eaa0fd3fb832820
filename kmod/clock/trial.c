// SPDX-License-Identifier: GPL-2.0

#include "clock/trial.h"

static bool is_above_suspicion(struct ibudget_counter *c)
{
	if (!READ_ONCE(c->is_suspect))
		return true;
	WRITE_ONCE(c->is_suspect, false);
	return false;
}

/* In the thread, which is about to run at full speed. Returns whether it is to step first. */
bool ibudget_trial_begin(struct ibudget_trial *trial, struct ibudget_clocks *clocks,
			 const struct ibudget_budget *b)
{
	if (ibudget_clocks_both(clocks, is_above_suspicion))
		return false;
	*trial = (struct ibudget_trial){ true, b->done, b->branches.done, b->steps };
	return true;
}

/* In the thread, ahead of a collection, which then has any loss. */
void ibudget_trial_end(struct ibudget_trial *trial, struct ibudget_clocks *clocks,
		       const struct ibudget_budget *b)
{
	if (!trial->is_on)
		return;
	trial->is_on = false;
	/* No counter sees an instruction that the module has carried out, which takes no trap. */
	if (b->done != trial->instructions && b->steps != trial->steps)
		ibudget_counter_expect_ticks(&clocks->instructions);
	if (b->branches.done != trial->branches)
		ibudget_counter_expect_ticks(&clocks->branches);
}
