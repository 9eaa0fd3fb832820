// SPDX-License-Identifier: GPL-2.0
/* What an asynchronous task stores is read before its future is waited for. */
#include <future>

#include "race.h"

int main(int argc, char **argv)
{
	long rows = 0;

	configure(argc, argv);
	std::future<void> task = std::async(std::launch::async, [&] {
		rows = 12; // RACE
	});

	if (is_fixed)
		task.wait();
	keep(rows); // RACE
	task.get();
	return 0;
}
