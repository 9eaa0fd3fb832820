// SPDX-License-Identifier: GPL-2.0
/*
 * A base class joins its thread in its destructor, which has by then changed the pointer to the
 * virtual table that the thread calls through. The twin joins in the derived class.
 */
#include <thread>

#include "race.h"

struct Task {
	std::thread thread;

	virtual void step()
	{
		keep(0);
	}

	void begin()
	{
		thread = std::thread([this] {
			step(); // RACE
		});
	}

	void finish()
	{
		if (thread.joinable())
			thread.join();
	}

	virtual ~Task()
	{ // RACE
		finish();
	}
};

struct Download : Task {
	void step() override
	{
		keep(1);
	}

	~Download() override
	{
		if (is_fixed)
			finish();
	}
};

int main(int argc, char **argv)
{
	configure(argc, argv);
	Download download;

	download.begin();
	return 0;
}
