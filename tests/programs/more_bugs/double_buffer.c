// SPDX-License-Identifier: GPL-2.0
/*
 * A writer flips between two buffers, and a reader trusts its copy if the same buffer is current
 * before and after. It shows when the reader copies one field, the writer publishes twice, and the
 * reader copies the other field and checks before the third flip: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

static struct {
	atomic_int start, end;
} buffers[2] = { { 0, 10 } };
static atomic_int version;

static void publish(void)
{
	for (int next = 1; next <= 3; next++) {
		buffers[next % 2].start = 100 * next;
		buffers[next % 2].end = 100 * next + 10;
		version = next;
	}
}

static void sample(void)
{
	int before = version;
	int first = buffers[before % 2].start;
	int last = buffers[before % 2].end;
	int after = version;

	if (is_fixed ? before == after : before % 2 == after % 2)
		assert(last - first == 10);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(publish, sample);
	return 0;
}
