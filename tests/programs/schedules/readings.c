// SPDX-License-Identifier: GPL-2.0
/* Reads the wall clocks in turn. Prints the last time, and the least and the most that one has gained. */
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

#define READINGS 300

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static __attribute__((noipa)) void report(int64_t last, int64_t least, int64_t most)
{
	printf("%ld %ld %ld\n", last, least, most);
}

int main(void)
{
	int64_t uptime = read_clock(CLOCK_MONOTONIC), last = read_clock(CLOCK_REALTIME);
	int64_t boot = last - uptime - (read_clock(CLOCK_MONOTONIC) - uptime) / 2;
	int64_t least = INT64_MAX, most = 0;
	struct timeval day;

	last = read_clock(CLOCK_REALTIME);
	for (int i = 0; i < READINGS; i++) {
		int64_t now;

		if (i % 3 == 2 && !gettimeofday(&day, NULL))
			now = day.tv_sec * 1000000000 + day.tv_usec * 1000;
		else
			now = i % 3 ? boot + read_clock(CLOCK_BOOTTIME) :
				      read_clock(CLOCK_REALTIME_COARSE);
		least = now - last < least ? now - last : least;
		most = now - last > most ? now - last : most;
		last = now;
	}
	report(last, least, most);
	return 0;
}
