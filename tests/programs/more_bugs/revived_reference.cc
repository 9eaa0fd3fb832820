// SPDX-License-Identifier: GPL-2.0
/*
 * A cache hands out an object whose count of references has reached zero. It shows when one thread
 * drops the last reference, and the other finds the object before it has left the cache. Both then
 * close it, or one uses it after it is closed: SIGABRT.
 */
#include <atomic>
#include <mutex>

#include "bugs/bug.h"

namespace
{
struct Connection {
	std::atomic<int> references{ 1 };
	std::atomic<bool> is_open{ true };
};

Connection only_connection;
Connection *cached = &only_connection;
std::mutex guard;

Connection *find()
{
	std::lock_guard<std::mutex> hold(guard);

	if (!cached)
		return nullptr;
	int count = cached->references;

	do {
		if (is_fixed && !count)
			return nullptr;
	} while (!cached->references.compare_exchange_strong(count, count + 1));
	return cached;
}

void release(Connection *connection)
{
	if (--connection->references)
		return;
	std::lock_guard<std::mutex> hold(guard);
	bool was_open = connection->is_open.exchange(false);

	assert(was_open);
	cached = nullptr;
}

void own()
{
	release(&only_connection);
}

void borrow()
{
	if (Connection *connection = find()) {
		assert(connection->is_open);
		release(connection);
	}
}
} // namespace

int main(int argc, char **argv)
{
	body_fn *const bodies[] = { own, borrow, nullptr };

	configure(argc, argv);
	run_all(bodies);
	return 0;
}
