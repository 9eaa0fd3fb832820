// SPDX-License-Identifier: GPL-2.0
/* Each call of a C++ stack is safe, but empty() and pop() together are not: SIGABRT. */
#include <mutex>
#include <thread>
#include <vector>

#include "bug.h"

namespace
{
std::mutex guard;
std::vector<int> jobs;

bool empty()
{
	std::lock_guard<std::mutex> hold(guard);

	return jobs.empty();
}

int pop()
{
	std::lock_guard<std::mutex> hold(guard);
	int job = jobs.at(jobs.size() - 1);

	jobs.pop_back();
	return job;
}

void work()
{
	make_noise();
	lock_if_fixed();
	if (!empty())
		pop();
	unlock_if_fixed();
	make_noise();
}
} // namespace

int main(int argc, char **argv)
{
	configure(argc, argv);
	jobs.push_back(1);
	std::thread first(work), second(work);

	first.join();
	second.join();
	return 0;
}
