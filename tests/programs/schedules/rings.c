// SPDX-License-Identifier: GPL-2.0
/*
 * rings MILLISECONDS KIND...: uses each kind of io_uring's timeouts with that length, and then prints
 * how many such lengths have passed, rounded down, and how many must have.
 * BUILD: -l:liburing.a
 */
#include <errno.h>
#include <liburing.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "workload.h"

#define BILLION 1000000000L
#define REPEATS (1U << 6)
#define FEATURE_OF_6_3 (1U << 13)

enum name {
	TIMEOUT = 1,
	OTHER
};

static struct __kernel_timespec span, triple;
static struct io_uring ring;
static long length, expected;
static int pair[2];
static char byte;

#define require(holds)                                                                             \
	do {                                                                                       \
		if (!(holds)) {                                                                    \
			fprintf(stderr, "line %d: %s\n", __LINE__, #holds);                        \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

static long now(clockid_t clock)
{
	struct timespec time;

	require(!clock_gettime(clock, &time));
	return time.tv_sec * BILLION + time.tv_nsec;
}

static struct __kernel_timespec timespec_of(long time)
{
	return (struct __kernel_timespec){ time / BILLION, time % BILLION };
}

static struct io_uring_sqe *request(enum name name)
{
	struct io_uring_sqe *entry = io_uring_get_sqe(&ring);

	entry->user_data = name;
	return entry;
}

/* Returns its flags. */
static unsigned int take(enum name name, int result)
{
	struct io_uring_cqe *completion;
	unsigned int flags;

	require(!io_uring_wait_cqe(&ring, &completion));
	require(completion->user_data == name && completion->res == result);
	flags = completion->flags;
	io_uring_cqe_seen(&ring, completion);
	return flags;
}

/* In either order. */
static void take_both(int of_timeout, int of_other)
{
	struct io_uring_cqe *first;

	require(!io_uring_wait_cqe(&ring, &first));
	if (first->user_data == TIMEOUT) {
		take(TIMEOUT, of_timeout);
		take(OTHER, of_other);
	} else {
		take(OTHER, of_other);
		take(TIMEOUT, of_timeout);
	}
}

static void by_request(void)
{
	struct io_uring_sqe *entry = request(TIMEOUT);

	io_uring_prep_timeout(entry, &span, 0, 0);
	require(io_uring_submit(&ring) == 1 && entry->opcode == IORING_OP_TIMEOUT);
	take(TIMEOUT, -ETIME);
}

static void by_deadline(void)
{
	struct __kernel_timespec deadline = timespec_of(now(CLOCK_REALTIME) + length);

	io_uring_prep_timeout(request(TIMEOUT), &deadline, 0,
			      IORING_TIMEOUT_ABS | IORING_TIMEOUT_REALTIME);
	require(io_uring_submit_and_wait(&ring, 5) == 1);
	take(TIMEOUT, -ETIME);
}

static void by_wait(void)
{
	struct io_uring_cqe *completion;

	require(io_uring_wait_cqe_timeout(&ring, &completion, &span) == -ETIME);
}

static void by_eventfd(void)
{
	int fd = eventfd(0, 0);
	eventfd_t count;

	require(!io_uring_register_eventfd(&ring, fd));
	io_uring_prep_timeout(request(TIMEOUT), &span, 0, 0);
	require(io_uring_submit(&ring) == 1 && !eventfd_read(fd, &count));
	take(TIMEOUT, -ETIME);
}

static void by_own_ring(void)
{
	io_uring_queue_exit(&ring);
	require(!io_uring_queue_init(8, &ring,
				     IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN));
	require(ring.flags & IORING_SETUP_DEFER_TASKRUN);
	require(io_uring_register_ring_fd(&ring) == 1);
	by_request();
}

static void receive_within(struct __kernel_timespec *time)
{
	struct io_uring_sqe *entry = request(OTHER);

	io_uring_prep_recv(entry, pair[0], &byte, 1, 0);
	entry->flags = IOSQE_IO_LINK;
	io_uring_prep_link_timeout(request(TIMEOUT), time, 0);
	require(io_uring_submit(&ring) == 2);
}

static void by_link(void)
{
	receive_within(&span);
	take_both(-ETIME, -ECANCELED);
}

static void *send_later(void *unused)
{
	require(!nanosleep((struct timespec *)&span, NULL) && write(pair[1], "x", 1) == 1);
	return unused;
}

static void by_link_in_time(void)
{
	pthread_t sender;

	receive_within(&triple);
	require(!pthread_create(&sender, NULL, send_later, NULL));
	take_both(-ECANCELED, 1);
	pthread_join(sender, NULL);
}

static void by_update(void)
{
	io_uring_prep_timeout(request(TIMEOUT), &triple, 0, 0);
	require(io_uring_submit(&ring) == 1);
	io_uring_prep_timeout_update(request(OTHER), &span, TIMEOUT, 0);
	require(io_uring_submit(&ring) == 1);
	take_both(-ETIME, 0);
}

static void by_removal(void)
{
	io_uring_prep_timeout(request(TIMEOUT), &span, 0, 0);
	io_uring_prep_timeout_remove(request(OTHER), TIMEOUT, 0);
	require(io_uring_submit_and_wait(&ring, 2) == 2);
	take_both(-ECANCELED, 0);
	expected = 0;
}

static void by_cancellation(void)
{
	io_uring_prep_timeout(request(TIMEOUT), &span, 0, 0);
	require(io_uring_submit(&ring) == 1);
	io_uring_prep_cancel64(request(OTHER), TIMEOUT, 0);
	require(io_uring_submit(&ring) == 1);
	take_both(-ECANCELED, 0);
	expected = 0;
}

static void by_count(void)
{
	io_uring_prep_timeout(request(TIMEOUT), &span, 2, 0);
	require(io_uring_submit(&ring) == 1);
	for (int i = 0; i < 2; i++) {
		require(!io_uring_cq_ready(&ring));
		io_uring_prep_nop(request(OTHER));
		require(io_uring_submit(&ring) == 1);
		take(OTHER, 0);
	}
	take(TIMEOUT, 0);
	expected = 0;
}

static void by_repeats(void)
{
	io_uring_prep_timeout(request(TIMEOUT), &span, 3, REPEATS);
	require(io_uring_submit(&ring) == 1);
	expected = ring.features & FEATURE_OF_6_3 ? 3 : 0;
	for (long i = 1; i < expected; i++)
		require(take(TIMEOUT, -ETIME) == IORING_CQE_F_MORE);
	require(!take(TIMEOUT, expected ? -ETIME : -EINVAL));
}

/* The run ends while the child waits. */
static void by_wait_of_an_orphan(void)
{
	if (fork())
		_exit(0);
	by_wait();
}

int main(int argc, char **argv)
{
	static const struct workload kinds[] = {
		{ "request", by_request },
		{ "deadline", by_deadline },
		{ "wait", by_wait },
		{ "eventfd", by_eventfd },
		{ "own_ring", by_own_ring },
		{ "link", by_link },
		{ "link_in_time", by_link_in_time },
		{ "update", by_update },
		{ "removal", by_removal },
		{ "cancellation", by_cancellation },
		{ "count", by_count },
		{ "repeats", by_repeats },
		{ "orphan", by_wait_of_an_orphan },
		{ 0 },
	};

	require(argc > 2 && !socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	length = strtol(argv[1], NULL, 10) * 1000000;
	span = timespec_of(length);
	triple = timespec_of(3 * length);
	for (int arg = 2; arg < argc; arg++) {
		const struct workload *kind = kinds;
		long before = now(CLOCK_MONOTONIC);

		while (kind->name && strcmp(kind->name, argv[arg]) != 0)
			kind++;
		require(kind->name && !io_uring_queue_init(8, &ring, 0));
		expected = 1;
		kind->run();
		printf("%s %ld %ld\n", kind->name, (now(CLOCK_MONOTONIC) - before) / length,
		       expected);
		fflush(stdout);
		require(!io_uring_cq_ready(&ring));
		io_uring_queue_exit(&ring);
	}
	return 0;
}
