// SPDX-License-Identifier: GPL-2.0
/*
 * Ninety-nine threads charge a quota atomically, and one refunds with a load and a store. It shows
 * when a charge falls between that load and that store, and is lost: SIGABRT.
 */
#include <stdatomic.h>

#include "crowd.h"

static atomic_long used = 5;

static void charge(void)
{
	atomic_fetch_add(&used, 1);
}

static void refund(void)
{
	if (is_fixed) {
		atomic_fetch_sub(&used, 5);
	} else {
		long before = atomic_load(&used);

		atomic_store(&used, before - 5);
	}
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	run_crowd(100, charge, 71, refund);
	assert(used == 99);
	return 0;
}
