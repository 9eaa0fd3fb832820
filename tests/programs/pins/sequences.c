// SPDX-License-Identifier: GPL-2.0
/* As many threads as its argument says add to one word, each time in a restartable sequence. */
#include <pthread.h>
#include <sys/rseq.h>
#include <sys/syscall.h>

#include "pins.h"

#define LAPS 200
#define MAX_THREADS 2

static long sum;
static __thread long aborts;

static struct rseq *own_area(void)
{
	return (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

static void add_one(void)
{
again:
	asm goto(ADD_IN_SECTION ".pushsection .data; .balign 32\n"
				"9: .long 0, 0; .quad 1b, 2b - 1b, 3b; .popsection"
		 :
		 : "r"(&own_area()->rseq_cs), "r"(&sum)
		 : SECTION_CLOBBERS, "memory", "cc"
		 : aborted);
	return;
aborted:
	CHECK(!own_area()->rseq_cs);
	aborts++;
	goto again;
}

static void *add_all(void *unused __attribute__((unused)))
{
	for (int lap = 0; lap < LAPS; lap++)
		add_one();
	return (void *)aborts;
}

static int call_rseq(void *area, int flags, unsigned int signature)
{
	return syscall(SYS_rseq, area, sizeof(struct rseq), flags, signature) ? errno : 0;
}

static void register_again(void)
{
	struct rseq *area = own_area();

	CHECK_EQ(call_rseq(area, 0, RSEQ_SIG), EBUSY);
	CHECK_EQ(call_rseq(area + 1, 0, RSEQ_SIG), EINVAL);
	CHECK_EQ(call_rseq(area, RSEQ_FLAG_UNREGISTER, 0), EPERM);
	CHECK_EQ(call_rseq(area, RSEQ_FLAG_UNREGISTER, RSEQ_SIG), 0);
	CHECK_EQ((int)area->cpu_id, RSEQ_CPU_ID_UNINITIALIZED);
	CHECK_EQ(call_rseq((char *)area + 8, 0, RSEQ_SIG), EINVAL);
	CHECK_EQ(call_rseq(area, 0, RSEQ_SIG), 0);
	CHECK_EQ(area->cpu_id, 0);
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0, all_aborts = 0;
	pthread_t threads[MAX_THREADS];

	CHECK(count <= MAX_THREADS);
	register_again();
	for (int i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, add_all, NULL));
	for (int i = 0; i < count; i++) {
		void *result;

		CHECK(!pthread_join(threads[i], &result));
		all_aborts += (long)result;
	}
	if (!count)
		all_aborts = (long)add_all(NULL);
	CHECK_EQ(sum, (count ?: 1) * LAPS);
	printf("%ld\n", all_aborts);
	return 0;
}
