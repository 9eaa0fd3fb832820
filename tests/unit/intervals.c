// SPDX-License-Identifier: GPL-2.0
/* intervals SAMPLES: print the interval of a row that fills 0, 1, ... of that many equal bursts. */
#include <stdio.h>
#include <stdlib.h>

#include "count/sampler.h"

int main(int argc, char **argv)
{
	long samples = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	struct sample_sums sums = { 0 };

	for (long i = 0; i < samples * SAMPLE_BURST; i++)
		sample_add(&sums, &(struct burst){ .weight = 3 });
	for (long hits = 0; hits <= samples; hits++) {
		struct interval interval = sample_interval(&sums, (double)hits / (double)samples);

		printf("%.17g %.17g\n", interval.low, interval.high);
	}
	return 0;
}
