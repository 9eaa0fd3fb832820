// SPDX-License-Identifier: GPL-2.0
/* A request on the heap is sent through a pipe, by address, before its last field is filled in. */
#include "race.h"

struct request {
	long kind, size;
};

static int ends[2];
static struct request *sent;

static void submit(struct request *request)
{
	if (write(ends[1], &request, sizeof(void *)) != sizeof(void *))
		abort();
}

static void ask(void)
{
	struct request *request = calloc(1, sizeof(*request));

	sent = request;
	request->kind = 1;
	if (!is_fixed)
		submit(request);
	request->size = 512; /* RACE */
	if (is_fixed)
		submit(request);
}

static void serve(void)
{
	struct request *request;

	if (read(ends[0], &request, sizeof(void *)) != sizeof(void *))
		abort();
	keep(request->kind);
	keep(request->size); /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	if (pipe(ends))
		abort();
	RUN(serve, ask);
	free(sent);
	return 0;
}
