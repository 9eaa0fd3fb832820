// SPDX-License-Identifier: GPL-2.0
/*
 * A model calls its view with its own lock held, and the view asks the model with the view's lock
 * held. It shows when each thread has taken its first lock and neither its second: deadlock.
 */
#include <functional>
#include <mutex>
#include <thread>

#include "bugs/bug.h"

namespace
{
struct Model {
	std::mutex guard;
	std::function<void()> on_change;
	int value = 0;

	int get()
	{
		std::lock_guard<std::mutex> hold(guard);

		return value;
	}

	void set(int new_value)
	{
		std::unique_lock<std::mutex> hold(guard);

		value = new_value;
		if (is_fixed)
			hold.unlock();
		on_change();
	}
} model;

struct View {
	std::mutex guard;
	bool is_stale = true;
	int shown = 0;

	void invalidate()
	{
		std::lock_guard<std::mutex> hold(guard);

		is_stale = true;
	}

	void draw()
	{
		std::lock_guard<std::mutex> hold(guard);

		if (is_stale)
			shown = model.get();
		is_stale = false;
	}
} view;
} // namespace

int main(int argc, char **argv)
{
	configure(argc, argv);
	model.on_change = [] { view.invalidate(); };
	std::thread editor(
		run_amid_noise, (void *)+[] { model.set(1); });
	std::thread painter(
		run_amid_noise, (void *)+[] { view.draw(); });

	editor.join();
	painter.join();
	view.draw();
	assert(view.shown == 1);
	return 0;
}
