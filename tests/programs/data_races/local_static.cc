// SPDX-License-Identifier: GPL-2.0
/*
 * A function-local static is assigned on its first use, which nothing guards. The twin's is
 * initialized, which the language guards.
 */
#include <thread>

#include "race.h"

namespace
{
long assigned_page_size()
{
	static long size;
	long known = size; // RACE

	if (!known)
		size = known = sysconf(_SC_PAGESIZE); // RACE
	return known;
}

long initialized_page_size()
{
	static const long size = sysconf(_SC_PAGESIZE);

	return size;
}

void work()
{
	keep(is_fixed ? initialized_page_size() : assigned_page_size());
}
} // namespace

int main(int argc, char **argv)
{
	configure(argc, argv);
	std::thread first(work), second(work);

	first.join();
	second.join();
	return 0;
}
