// SPDX-License-Identifier: GPL-2.0
/*
 * Correct C++, in which threads share all that the standard library lets them.
 *
 * BUILD: -O2
 */
#include <atomic>
#include <future>
#include <iostream>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

namespace
{
struct Ring {
	std::atomic<unsigned int> head{ 0 }, tail{ 0 };
	std::string slots[2];
};

const std::string &greeting()
{
	static const std::string text(40, 'x');

	return text;
}

void produce(std::shared_ptr<Ring> ring)
{
	for (unsigned int i = 0; i < 4; i++) {
		while (i - ring->tail.load(std::memory_order_acquire) == 2)
			std::this_thread::yield();
		ring->slots[i % 2] = greeting();
		ring->head.store(i + 1, std::memory_order_release);
	}
	std::cout << "sent" << std::endl;
}

size_t consume(std::shared_ptr<Ring> ring)
{
	size_t size = greeting().size();

	for (unsigned int i = 0; i < 4; i++) {
		while (ring->head == i)
			std::this_thread::yield();
		size += std::string(std::move(ring->slots[i % 2])).size();
		ring->tail.store(i + 1, std::memory_order_release);
	}
	std::cout << "received" << std::endl;
	return size;
}
} // namespace

int main()
{
	auto ring = std::make_shared<Ring>();
	std::thread producer(produce, ring);
	auto size = std::async(std::launch::async, consume, std::move(ring));
	bool is_right = size.get() == 200;

	producer.join();
	return !is_right;
}
