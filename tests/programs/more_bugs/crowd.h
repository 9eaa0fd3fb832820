/* SPDX-License-Identifier: GPL-2.0 */
/* More threads than RUN() takes. The programs here are used as those of bugs/bug.h are. */
#include "bugs/bug.h"

#define MAX_CROWD 100

/* Runs @count threads. The one at @odd_index runs @odd, and all the others run @usual. */
static inline void run_crowd(int count, body_fn *usual, int odd_index, body_fn *odd)
{
	pthread_t threads[MAX_CROWD];

	for (int i = 0; i < count; i++)
		threads[i] = start(i == odd_index ? odd : usual);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}
