// SPDX-License-Identifier: GPL-2.0
#include "time/timeouts.h"
#include "world/ring.h"
#include "world/submissions.h"

/* With these, no other process could cancel a request or post a completion at once. */
#define EXCLUSIVE (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)
/* With any other, the requests are out of the tool's sight. */
#define KNOWN_SETUP                                                                                \
	(IORING_SETUP_CQSIZE | IORING_SETUP_CLAMP | IORING_SETUP_ATTACH_WQ |                       \
	 IORING_SETUP_R_DISABLED | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_COOP_TASKRUN |           \
	 IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SQE128 | IORING_SETUP_CQE32 | EXCLUSIVE |        \
	 RING_HAS_NO_ARRAY)
#define KNOWN_TIMEOUT                                                                              \
	(IORING_TIMEOUT_ABS | IORING_TIMEOUT_CLOCK_MASK | IORING_TIMEOUT_ETIME_SUCCESS)
#define CHAINS (IOSQE_IO_LINK | IOSQE_IO_HARDLINK)
/* It came just ahead of timeouts that repeat. */
#define FEATURE_OF_6_3 (1U << 13)
/* In the opcode of io_uring_register(). */
#define BY_INDEX (1U << 31)

/* A request that the scheduler carries out, in whole or in part. */
struct edit {
	uint32_t number;
	size_t index; /* among the ring's entries */
	struct io_uring_sqe request; /* as the program made it */
	const struct thread *thread;
	uint64_t time;
	uint64_t guarded;
};

/* The request in hand, and those in front of it in its chain. */
struct review {
	struct submissions *all;
	const struct call *call;
	struct ring_view view;
	uint32_t number;
	struct io_uring_sqe *request;
	unsigned int depth;
	struct io_uring_sqe previous;
};

void submissions_open(struct submissions *all, struct channels *channels, struct risks *risks)
{
	*all = (struct submissions){ channels, risks, .edits = array_new(struct edit) };
}

void submissions_close(struct submissions *all)
{
	g_array_unref(all->edits);
}

static void let_loose(struct submissions *all, const struct call *call, enum risk risk,
		      const char *words)
{
	all->are_loose = true;
	risks_add(all->risks, risk, call->thread, "%s", words);
}

static struct channel *find_channel(const struct submissions *all, const struct call *call,
				    bool is_by_index)
{
	struct channel *named = channel_of(all->channels, call->thread, call_fd(call, 0));

	if (!is_by_index)
		return named && named->ring ? named : NULL;
	table_for_each(key, same, all->channels->all) {
		struct channel *channel = key;

		if (channel->ring && channel->ring->registrant == call->thread->event.thread &&
		    channel->ring->index == (uint32_t)call->args[0])
			return channel;
	}
	return NULL;
}

static struct channel *entered_by(const struct submissions *all, const struct call *call)
{
	return find_channel(all, call, call->args[3] & IORING_ENTER_REGISTERED_RING);
}

struct ring *submissions_ring_of(const struct submissions *all, const struct call *call)
{
	const struct channel *channel =
		call->syscall->effect == EFFECT_RING_ENTER ? entered_by(all, call) : NULL;

	return channel ? channel->ring : NULL;
}

static struct ring_view view_of(const struct submissions *all, const struct channel *channel)
{
	return channel ? ring_view_open(channel->ring, channel_borrow(all->channels, channel)) :
			 (struct ring_view){ 0 };
}

static void store_flags(const struct call *call, uint32_t flags)
{
	memory_write(&call->thread->memory, call->args[1] + offsetof(struct io_uring_params, flags),
		     &flags, sizeof(flags));
}

static void decide_on_setup(struct submissions *all, const struct call *call)
{
	struct io_uring_params params;

	if (!call_take(call, call->args[1], &params, sizeof(params)))
		return;
	if (all->channels->timers->vtime->is_counted || (params.flags & ~KNOWN_SETUP)) {
		let_loose(all, call, RISK_TIME,
			  "sets up an io_uring, whose input and timeouts are the real kernel's,");
		return;
	}
	all->setup_flags = params.flags;
	if (params.flags & IORING_SETUP_SINGLE_ISSUER)
		store_flags(call, (params.flags & ~EXCLUSIVE) | IORING_SETUP_COOP_TASKRUN);
	call->request->flags |= IBUDGET_F_BEHIND;
}

static void finish_setup(struct submissions *all, const struct call *call, long result)
{
	struct channels *channels = all->channels;
	struct io_uring_params params;

	if (all->setup_flags & IORING_SETUP_SINGLE_ISSUER)
		store_flags(call, all->setup_flags);
	if (result < 0 || !call_take(call, call->args[1], &params, sizeof(params)))
		return;
	channels_add(channels, call->thread, (int)result, CHANNEL_TIMER, NULL)->ring =
		ring_new(channels->timers, &params);
	all->has_rings = true;
}

static void note_indices(const struct submissions *all, const struct call *call, long count)
{
	struct io_uring_rsrc_update update;

	for (long i = 0; i < count && call_take(call, call->args[2] + i * sizeof(update), &update,
						sizeof(update));
	     i++) {
		const struct channel *named =
			channel_of(all->channels, call->thread, (int)update.data);

		table_for_each(key, same, all->channels->all) {
			struct ring *ring = ((struct channel *)key)->ring;

			if (key == named && ring) {
				ring->registrant = call->thread->event.thread;
				ring->index = update.offset;
			} else if (ring && ring->registrant == call->thread->event.thread &&
				   ring->index == update.offset) {
				ring->registrant = 0;
			}
		}
	}
}

static bool take_time(const struct review *r, uint64_t address, uint64_t *time)
{
	struct timespec given;

	return call_take(r->call, address, &given, sizeof(given)) && vtime_from(given, 1, time);
}

/* The caller changes the request itself. */
static void keep(struct review *r, uint64_t time)
{
	struct edit edit = { r->number, r->request - r->view.entries, *r->request, r->call->thread,
			     time,	r->previous.user_data };

	g_array_append_val(r->all->edits, edit);
}

static void make_idle(struct io_uring_sqe *request, uint8_t flags)
{
	*request = (struct io_uring_sqe){ IORING_OP_NOP, flags, .user_data = request->user_data };
}

/* It is not known when one starts that is further down a chain, or whether its request has ended. */
static bool can_be_kept(const struct review *r)
{
	const struct io_uring_sqe *request = r->request;

	if (r->view.ring->has_drained)
		return false;
	if (request->opcode == IORING_OP_TIMEOUT)
		return !r->depth && !(request->flags & ~IOSQE_ASYNC);
	return r->depth == 1 && !(r->previous.flags & IOSQE_CQE_SKIP_SUCCESS) &&
	       !(request->flags & ~(IOSQE_ASYNC | CHAINS));
}

static bool is_well_formed(const struct review *r)
{
	const struct io_uring_sqe *request = r->request;
	uint32_t flags = request->timeout_flags, known = KNOWN_TIMEOUT;
	bool is_linked = request->opcode == IORING_OP_LINK_TIMEOUT;

	if (!is_linked && !(flags & IORING_TIMEOUT_ABS) &&
	    (r->view.ring->params.features & FEATURE_OF_6_3))
		known |= RING_TIMEOUT_REPEATS;
	return request->len == 1 && !request->buf_index && !request->splice_fd_in &&
	       !(flags & ~known) && (~flags & IORING_TIMEOUT_CLOCK_MASK) &&
	       (!is_linked || (r->depth && !request->off));
}

/* The kernel refuses one that is not well formed. */
static void review_timeout(struct review *r)
{
	struct io_uring_sqe *request = r->request;
	uint64_t time, forever;

	if (!is_well_formed(r) || !take_time(r, request->addr, &time))
		return;
	forever = timed_wait_forever(&r->call->thread->memory, &r->all->endless);
	if (!forever || !can_be_kept(r)) {
		let_loose(
			r->all, r->call, RISK_TIME,
			"gives its io_uring a timeout in a chain, or with a drain, which runs on the real clock,");
		return;
	}
	keep(r, time);
	r->view.ring->has_skipped = true;
	if (request->opcode == IORING_OP_TIMEOUT)
		make_idle(request, 0);
	else
		request->addr = forever;
	request->flags |= IOSQE_CQE_SKIP_SUCCESS;
}

/* It may be among the requests of this very call. */
static bool is_kept(const struct review *r, uint64_t name, bool is_linked)
{
	bool is = ring_find(r->view.ring, name, is_linked);

	array_for_each(const struct edit, edit, r->all->edits) {
		const struct io_uring_sqe *request = &edit->request;

		if (request->opcode == (is_linked ? IORING_OP_LINK_TIMEOUT : IORING_OP_TIMEOUT))
			is |= request->user_data == name;
	}
	return is;
}

static bool is_update(const struct io_uring_sqe *request)
{
	return request->opcode == IORING_OP_TIMEOUT_REMOVE &&
	       (request->timeout_flags & IORING_TIMEOUT_UPDATE_MASK);
}

static bool updates_a_link(const struct io_uring_sqe *request)
{
	return is_update(request) && (request->timeout_flags & IORING_LINK_TIMEOUT_UPDATE);
}

static bool cancels_any(const struct io_uring_sqe *request)
{
	return request->opcode == IORING_OP_ASYNC_CANCEL &&
	       (request->cancel_flags & IORING_ASYNC_CANCEL_ANY);
}

/* A request that does nothing has the result of one that has found its timeout. */
static void review_removal(struct review *r)
{
	struct io_uring_sqe *request = r->request;
	uint64_t time = 0;

	if (cancels_any(request)) {
		keep(r, 0);
		return;
	}
	if ((request->opcode == IORING_OP_ASYNC_CANCEL &&
	     (request->cancel_flags & ~IORING_ASYNC_CANCEL_ALL)) ||
	    !is_kept(r, request->addr, updates_a_link(request)) ||
	    (is_update(request) && !take_time(r, request->addr2, &time)))
		return;
	keep(r, time);
	if (request->opcode == IORING_OP_TIMEOUT_REMOVE || !request->cancel_flags)
		make_idle(request, request->flags & ~IOSQE_ASYNC);
}

/* On such a socket the kernel needs no thread of its own, and only the tree can make it ready. */
static bool is_on_a_pair(const struct review *r)
{
	const struct channel *channel =
		channel_of(r->all->channels, r->call->thread, r->request->fd);

	return channel && channel->kind == CHANNEL_PAIR &&
	       !(r->request->flags & (IOSQE_FIXED_FILE | IOSQE_ASYNC));
}

static void review_request(struct review *r)
{
	struct ring *ring = r->view.ring;
	bool is_inside = false;

	ring->has_drained |= r->request->flags & IOSQE_IO_DRAIN;
	if (ring->has_drained && ring->has_skipped)
		let_loose(
			r->all, r->call, RISK_TIME,
			"drains an io_uring that has had a timeout, which the kernel now refuses,");
	switch (r->request->opcode) {
	case IORING_OP_TIMEOUT:
	case IORING_OP_LINK_TIMEOUT:
		review_timeout(r);
		return;
	case IORING_OP_TIMEOUT_REMOVE:
	case IORING_OP_ASYNC_CANCEL:
		review_removal(r);
		return;
	case IORING_OP_NOP:
	case IORING_OP_POLL_REMOVE:
		is_inside = !(r->request->flags & IOSQE_ASYNC);
		break;
	case IORING_OP_POLL_ADD:
	case IORING_OP_READ:
	case IORING_OP_READV:
	case IORING_OP_RECV:
	case IORING_OP_SEND:
	case IORING_OP_WRITE:
	case IORING_OP_WRITEV:
		is_inside = is_on_a_pair(r);
		break;
	default:
		break;
	}
	if (!is_inside)
		let_loose(r->all, r->call, RISK_INPUT,
			  "gives its io_uring a request whose result is not recorded,");
}

static void decide_on_entry(struct submissions *all, const struct call *call)
{
	const struct channel *channel = entered_by(all, call);
	struct review r = { all, call, .view = view_of(all, channel) };
	uint32_t head;

	if (!r.view.ring) {
		let_loose(all, call, RISK_TIME,
			  "uses an io_uring, whose input and timeouts are the real kernel's,");
		return;
	}
	if (!ring_awaits_completions(r.view.ring))
		ring_catch_up(&r.view);
	head = ring_head(&r.view);
	for (r.number = head; r.number - head < (uint32_t)call->args[1] &&
			      (r.request = ring_request(&r.view, r.number));
	     r.number++) {
		struct io_uring_sqe request = *r.request;

		review_request(&r);
		r.depth = request.flags & CHAINS ? r.depth + 1 : 0;
		r.previous = request;
	}
	all->edited = r.view.ring;
	if (all->edits->len || ring_awaits_completions(r.view.ring))
		call->request->flags |= IBUDGET_F_BEHIND;
	ring_view_close(&r.view);
}

void submissions_decide(struct submissions *all, const struct call *call)
{
	enum effect effect = call->syscall->effect;

	if (effect == EFFECT_RING_SETUP)
		decide_on_setup(all, call);
	else if (effect == EFFECT_RING_ENTER)
		decide_on_entry(all, call);
	else if (effect == EFFECT_RING_REGISTER &&
		 ((uint32_t)call->args[1] & ~BY_INDEX) == IORING_REGISTER_RING_FDS)
		call->request->flags |= IBUDGET_F_BEHIND;
}

void submissions_finish(struct submissions *all, const struct call *call, long result)
{
	if (call->syscall->effect == EFFECT_RING_SETUP)
		finish_setup(all, call, result);
	else if (call->syscall->effect == EFFECT_RING_REGISTER)
		note_indices(all, call, result);
}

static void start_timeout(struct ring *ring, const struct edit *edit)
{
	const struct io_uring_sqe *request = &edit->request;
	struct timers *timers = ring->timers;
	struct ring_timeout timeout = {
		.timer = timers_add_file(
			timers, vclock_of(timers->vtime, edit->thread,
					  request->timeout_flags & IORING_TIMEOUT_REALTIME ?
						  CLOCK_REALTIME :
						  CLOCK_MONOTONIC)),
		.name = request->user_data,
		.is_linked = request->opcode == IORING_OP_LINK_TIMEOUT,
		.guarded = edit->guarded,
		.count = request->off,
	};

	timeout.timer->interval =
		request->timeout_flags & RING_TIMEOUT_REPEATS ? MAX(edit->time, 1) : 0;
	timer_set(timers, timeout.timer, edit->thread, MAX(edit->time, 1),
		  request->timeout_flags & IORING_TIMEOUT_ABS);
	g_array_append_val(ring->timeouts, timeout);
}

static void carry_out(struct ring_view *view, const struct edit *edit)
{
	const struct io_uring_sqe *request = &edit->request;
	struct ring *ring = view->ring;
	struct ring_timeout *named = ring_find(ring, request->addr, updates_a_link(request));

	if (request->opcode == IORING_OP_TIMEOUT || request->opcode == IORING_OP_LINK_TIMEOUT) {
		start_timeout(ring, edit);
	} else if (cancels_any(request)) {
		for (size_t i = ring->timeouts->len; i--;) {
			named = &g_array_index(ring->timeouts, struct ring_timeout, i);
			if (!named->is_linked)
				ring_cancel(view, named);
		}
	} else if (named && is_update(request)) {
		named->count = named->timer->interval ? named->count : 0;
		timer_set(ring->timers, named->timer, edit->thread, MAX(edit->time, 1),
			  request->timeout_flags & IORING_TIMEOUT_ABS);
	} else if (named) {
		ring_cancel(view, named);
	}
}

/* A request that the kernel has not taken is reviewed again with the next call. */
static void finish_edits(const struct submissions *all, struct ring_view *view)
{
	array_for_each(const struct edit, edit, all->edits) {
		view->entries[edit->index] = edit->request;
		if ((int32_t)(edit->number - ring_head(view)) < 0)
			carry_out(view, edit);
	}
}

bool submissions_catch_up(struct submissions *all)
{
	bool has_posted = false;

	if (!all->has_rings)
		return false;
	table_for_each(key, same, all->channels->all) {
		const struct ring *ring = ((struct channel *)key)->ring;
		bool is_edited = ring && ring == all->edited && all->edits->len;
		struct ring_view view __cleanup(ring_view_close) = view_of(
			all, is_edited || (ring && ring_awaits_completions(ring)) ? key : NULL);

		if (!view.ring)
			continue;
		if (is_edited)
			finish_edits(all, &view);
		ring_catch_up(&view);
		has_posted |= view.posts;
	}
	g_array_set_size(all->edits, 0);
	return has_posted;
}

const struct ring *submissions_expire(struct submissions *all, const struct timer *timer)
{
	table_for_each(key, same, all->channels->all) {
		struct ring *ring = ((struct channel *)key)->ring;
		struct ring_timeout *timeout = ring ? ring_find_timer(ring, timer) : NULL;
		struct ring_view view __cleanup(ring_view_close) =
			view_of(all, timeout ? key : NULL);

		if (view.ring)
			ring_expire(&view, timeout);
		if (timeout)
			return ring;
	}
	return NULL;
}
