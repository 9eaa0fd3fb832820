// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>

#include "base/error.h"
#include "world/ring.h"

/* Linux has this from 6.3 on. */
#define MESSAGE_HAS_FLAGS (1U << 1)

struct ring *ring_new(struct timers *timers, const struct io_uring_params *params)
{
	struct ring *ring = g_new(struct ring, 1);

	*ring = (struct ring){ timers, *params, .timeouts = array_new(struct ring_timeout) };
	return ring;
}

void ring_free(struct ring *ring)
{
	array_for_each(const struct ring_timeout, timeout, ring->timeouts)
		timers_remove(ring->timers, timeout->timer);
	g_array_unref(ring->timeouts);
	if (ring->courier)
		io_uring_queue_exit(ring->courier);
	g_free(ring->courier);
	g_free(ring);
}

static size_t size_of_queues(const struct io_uring_params *params)
{
	size_t completion = sizeof(struct io_uring_cqe) << !!(params->flags & IORING_SETUP_CQE32);

	return MAX(params->sq_off.array + params->sq_entries * sizeof(uint32_t),
		   params->cq_off.cqes + params->cq_entries * completion);
}

static size_t size_of_entries(const struct io_uring_params *params)
{
	return params->sq_entries * sizeof(struct io_uring_sqe)
	       << !!(params->flags & IORING_SETUP_SQE128);
}

static void *map(int fd, size_t size, off_t offset)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	return address == MAP_FAILED ? NULL : address;
}

struct ring_view ring_view_open(struct ring *ring, int fd)
{
	struct ring_view view = {
		ring, fd, .queues = map(fd, size_of_queues(&ring->params), IORING_OFF_SQ_RING),
		.entries = map(fd, size_of_entries(&ring->params), IORING_OFF_SQES)
	};

	if (!view.queues || !view.entries)
		ring_view_close(&view);
	return view;
}

void ring_view_close(struct ring_view *view)
{
	if (!view->ring)
		return;
	if (view->queues)
		munmap(view->queues, size_of_queues(&view->ring->params));
	if (view->entries)
		munmap(view->entries, size_of_entries(&view->ring->params));
	if (view->fd >= 0)
		close(view->fd);
	view->ring = NULL;
}

static uint32_t word_at(const struct ring_view *view, size_t offset)
{
	return __atomic_load_n((const uint32_t *)(view->queues + offset), __ATOMIC_ACQUIRE);
}

uint32_t ring_head(const struct ring_view *view)
{
	return word_at(view, view->ring->params.sq_off.head);
}

struct io_uring_sqe *ring_request(const struct ring_view *view, uint32_t number)
{
	const struct io_uring_params *params = &view->ring->params;
	uint32_t head = ring_head(view), index = number % params->sq_entries;

	if (number - head >= MIN(word_at(view, params->sq_off.tail) - head, params->sq_entries))
		return NULL;
	if (!(params->flags & RING_HAS_NO_ARRAY))
		index = word_at(view, params->sq_off.array + index * sizeof(index));
	return index < params->sq_entries ?
		       &view->entries[index << !!(params->flags & IORING_SETUP_SQE128)] :
		       NULL;
}

struct ring_timeout *ring_find(const struct ring *ring, uint64_t name, bool is_linked)
{
	array_for_each(struct ring_timeout, timeout, ring->timeouts) {
		if (timeout->name == name && timeout->is_linked == is_linked)
			return timeout;
	}
	return NULL;
}

struct ring_timeout *ring_find_timer(const struct ring *ring, const struct timer *timer)
{
	array_for_each(struct ring_timeout, timeout, ring->timeouts) {
		if (timeout->timer == timer)
			return timeout;
	}
	return NULL;
}

/* Returns 0 or a negative errno. */
static int send_completion(struct ring *ring, int fd, uint64_t name, int result, uint32_t flags)
{
	struct io_uring_sqe *message;
	struct io_uring_cqe *answer;
	int refusal = 0;

	if (!ring->courier) {
		ring->courier = g_new(struct io_uring, 1);
		refusal = io_uring_queue_init(1, ring->courier, 0);
	}
	if (refusal) {
		g_clear_pointer(&ring->courier, g_free);
		return refusal;
	}
	message = io_uring_get_sqe(ring->courier);
	io_uring_prep_msg_ring(message, fd, result, name, flags ? MESSAGE_HAS_FLAGS : 0);
	message->file_index = flags;
	refusal = io_uring_submit(ring->courier);
	refusal = refusal < 0 ? refusal : io_uring_wait_cqe(ring->courier, &answer);
	if (refusal)
		return refusal;
	refusal = answer->res;
	io_uring_cqe_seen(ring->courier, answer);
	return refusal;
}

/* Those of timeouts count for no other timeout, so they are passed over. */
static void post(struct ring_view *view, uint64_t name, int result, uint32_t flags)
{
	struct ring *ring = view->ring;
	uint32_t tail = word_at(view, ring->params.cq_off.tail);
	int refusal = send_completion(ring, view->fd, name, result, flags);

	if (refusal)
		fail(ring->timers->vtime->tree->memory.error,
		     "cannot end a timeout in an io_uring: %s; raise ulimit -l, or run it with no schedule",
		     strerror(-refusal));
	ring->seen += ring->seen == tail && word_at(view, ring->params.cq_off.tail) != tail;
	view->posts++;
}

static void drop(struct ring *ring, struct ring_timeout *timeout)
{
	timers_remove(ring->timers, timeout->timer);
	g_array_remove_index(ring->timeouts, timeout - (struct ring_timeout *)ring->timeouts->data);
}

static void complete(struct ring_view *view, struct ring_timeout *timeout, int result)
{
	post(view, timeout->name, result, 0);
	drop(view->ring, timeout);
}

void ring_cancel(struct ring_view *view, struct ring_timeout *timeout)
{
	complete(view, timeout, -ECANCELED);
}

void ring_expire(struct ring_view *view, struct ring_timeout *timeout)
{
	struct io_uring_sync_cancel_reg cancel = { .addr = timeout->guarded };
	int result;

	if (timeout->is_linked) {
		result = io_uring_register(view->fd, IORING_REGISTER_SYNC_CANCEL, &cancel, 1);
		/* The request's thread posts its completion, and ours must not race with that. */
		if (result < 0)
			complete(view, timeout, result);
	} else if (timeout->timer->interval && timeout->count != 1) {
		timeout->count -= !!timeout->count;
		timer_catch_up(view->ring->timers, timeout->timer);
		post(view, timeout->name, -ETIME, IORING_CQE_F_MORE);
	} else {
		complete(view, timeout, -ETIME);
	}
}

static bool awaits_completions(const struct ring_timeout *timeout)
{
	return timeout->is_linked || (timeout->count && !timeout->timer->interval);
}

bool ring_awaits_completions(const struct ring *ring)
{
	array_for_each(const struct ring_timeout, timeout, ring->timeouts) {
		if (awaits_completions(timeout))
			return true;
	}
	return false;
}

static const struct io_uring_cqe *completion_at(const struct ring_view *view, uint32_t number)
{
	const struct io_uring_params *params = &view->ring->params;
	const struct io_uring_cqe *all = (const void *)(view->queues + params->cq_off.cqes);

	return &all[number % params->cq_entries << !!(params->flags & IORING_SETUP_CQE32)];
}

/* Of the completions from number @from on, the first that ends @timeout; or else @tail. */
static uint32_t find_end(const struct ring_view *view, struct ring_timeout *timeout, uint32_t from,
			 uint32_t tail)
{
	for (; from != tail && awaits_completions(timeout); from++) {
		const struct io_uring_cqe *completion = completion_at(view, from);

		if (timeout->is_linked ? completion->user_data == timeout->guarded &&
						 !(completion->flags & IORING_CQE_F_MORE) :
					 !--timeout->count)
			return from;
	}
	return tail;
}

/* The kernel does that for all of a chain whose first request it has refused. */
static bool is_cancelled_at(const struct ring_view *view, const struct ring_timeout *timeout,
			    uint32_t number)
{
	const struct io_uring_cqe *completion = completion_at(view, number);

	return timeout->is_linked && completion->user_data == timeout->name &&
	       completion->res == -ECANCELED;
}

void ring_catch_up(struct ring_view *view)
{
	struct ring *ring = view->ring;
	uint32_t tail = word_at(view, ring->params.cq_off.tail);
	uint32_t from = tail - MIN(tail - ring->seen, ring->params.cq_entries);

	ring->seen = tail;
	for (size_t i = 0; i < ring->timeouts->len;) {
		struct ring_timeout *timeout =
			&g_array_index(ring->timeouts, struct ring_timeout, i);
		uint32_t end = find_end(view, timeout, from, tail);

		if (end == tail)
			i++;
		else if (end + 1 != tail && is_cancelled_at(view, timeout, end + 1))
			drop(ring, timeout);
		else if (timeout->is_linked)
			complete(view, timeout, timeout->timer->has_expired ? -ETIME : -ECANCELED);
		else
			complete(view, timeout, 0);
	}
}
