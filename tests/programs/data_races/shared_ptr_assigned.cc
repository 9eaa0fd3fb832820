// SPDX-License-Identifier: GPL-2.0
/*
 * One shared_ptr is assigned while it is copied. In the twin each thread has a shared_ptr of its
 * own to the same object, and they share only its count.
 */
#include <memory>
#include <thread>

#include "race.h"

int main(int argc, char **argv)
{
	configure(argc, argv);
	/* These two keep both objects alive, whatever the race does. */
	const auto first = std::make_shared<long>(1), second = std::make_shared<long>(2);
	auto current = first, snapshot = first;
	const auto &source = is_fixed ? snapshot : current;

	std::thread writer([&] {
		current = second; // RACE
	});
	std::thread reader([&] {
		std::shared_ptr<long> copy = source; // RACE

		keep(*copy);
	});

	writer.join();
	reader.join();
	return 0;
}
