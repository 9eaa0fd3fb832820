// SPDX-License-Identifier: GPL-2.0
/*
 * The size of a vector is read while an element is appended. The twin waits for a std::atomic flag,
 * with acquire and release.
 */
#include <atomic>
#include <thread>
#include <vector>

#include "race.h"

int main(int argc, char **argv)
{
	std::vector<long> values;
	std::atomic<bool> is_complete{ false };

	configure(argc, argv);
	values.reserve(4);
	std::thread writer([&] {
		values.push_back(7); // RACE
		is_complete.store(true, std::memory_order_release);
	});
	std::thread reader([&] {
		while (is_fixed && !is_complete.load(std::memory_order_acquire))
			std::this_thread::yield();
		keep(values.size()); // RACE
	});

	writer.join();
	reader.join();
	return 0;
}
