// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into pigz, this plants a race in its workers: after each block they add its size to a
 * total with no lock. The program exits with 3 if the total is wrong.
 *
 * BUILD: -shared -fPIC
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

/* The start of zlib's z_stream. */
struct stream {
	const void *next_in;
	unsigned int avail_in;
};

static int (*real_deflate)(struct stream *stream, int flush);
static volatile unsigned long total;
static atomic_ulong true_total;

int deflate(struct stream *stream, int flush)
{
	unsigned long before = stream->avail_in;
	int result = real_deflate(stream, flush);
	unsigned long taken = before - stream->avail_in;

	if (taken) {
		total = total + taken;
		true_total += taken;
	}
	return result;
}

static __attribute__((constructor)) void find_deflate(void)
{
	real_deflate = (typeof(real_deflate))dlsym(RTLD_NEXT, "deflate");
}

static __attribute__((destructor)) void check_total(void)
{
	if (total != true_total)
		_exit(3);
}
