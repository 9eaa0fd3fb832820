// SPDX-License-Identifier: GPL-2.0
/* A string is changed under a mutex, but a reference to it is used after the mutex is released. */
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "race.h"

namespace
{
std::mutex guard;
std::string status = "waiting for the first connection";

void capitalize()
{
	std::lock_guard<std::mutex> hold(guard);

	status[0] = 'W'; // RACE
}

const std::string &status_by_reference()
{
	std::lock_guard<std::mutex> hold(guard);

	return status;
}

std::string status_by_value()
{
	std::lock_guard<std::mutex> hold(guard);

	return status;
}

void show(const std::string &kept)
{
	if (is_fixed)
		keep(status_by_value().front());
	else
		keep(kept.front()); // RACE
}
} // namespace

int main(int argc, char **argv)
{
	configure(argc, argv);
	std::thread reader(show, std::cref(status_by_reference())), writer(capitalize);

	reader.join();
	writer.join();
	return 0;
}
