// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

#include "base/error.h"
#include "world/sockets.h"
#include "world/standins.h"
#include "world/tracking.h"
#include "world/world.h"

/* <linux/timerfd.h> clashes with the C library's headers. */
#define SET_TICKS _IOW('T', 0, uint64_t)

void world_open(struct world *world, const struct schedule *setup, struct timers *timers,
		struct risks *risks, bool is_attached)
{
	*world = (struct world){ .risks = risks };
	channels_open(&world->channels, risks->tree, timers);
	files_open(&world->files, setup->journal, risks, setup->overwrites);
	inputs_open(&world->inputs, setup, risks);
	submissions_open(&world->submissions, &world->channels, risks);
	world->channels.watches_output = setup->journal;
	if (!is_attached)
		tracking_start(&world->channels,
			       inputs_are_kept(&world->inputs) ? setup->journal : NULL,
			       setup->descriptors);
}

void world_end(struct world *world)
{
	if (!inputs_are_kept(&world->inputs))
		return;
	files_finish(&world->files);
	world->inputs.journal->is_final = true;
}

void world_close(struct world *world)
{
	submissions_close(&world->submissions);
	inputs_close(&world->inputs);
	files_close(&world->files);
	channels_close(&world->channels);
}

/*
 * These wait for nothing and leave their arguments alone, so one hold is enough to record one. But a
 * wait that is not recorded has to end before its set gets a member that brings input.
 */
static bool is_kept_from_behind(const struct world *world, const struct syscall *syscall)
{
	return inputs_are_kept(&world->inputs) &&
	       (syscall->use == USE_FACT ||
		(syscall->effect == EFFECT_EPOLL_CONTROL && !world->channels.has_inside_waits));
}

uint8_t world_rule(const struct world *world, const struct syscall *syscall, bool behind)
{
	enum effect effect = syscall->effect;

	if (is_kept_from_behind(world, syscall))
		return behind;
	if (syscall->use == USE_FACT)
		return !behind && inputs_are_given(&world->inputs);
	if (behind)
		return IBUDGET_RULE_NEVER;
	if (effect == EFFECT_CLOSE || effect == EFFECT_DUP || effect == EFFECT_SET_OPTION ||
	    effect == EFFECT_GET_OPTION)
		return IBUDGET_RULE_IF_IN(0, SET_OF_CHANNELS);
	if (effect == EFFECT_MAP)
		return IBUDGET_RULE_IF_IN(syscall->other, SET_OF_WATCHED);
	if (syscall->opening == OPENING_MESSAGE || effect == EFFECT_FCNTL ||
	    effect == EFFECT_SENDFILE || effect == EFFECT_EPOLL_CONTROL ||
	    syscall->wait >= WAIT_POLL)
		return IBUDGET_RULE_ALWAYS;
	if (syscall->use)
		return IBUDGET_RULE_IF_IN(0, SET_OF_WATCHED);
	return effect >= EFFECT_CLOSE || (syscall->paths->touch && world->inputs.journal);
}

static int borrow_timer(const struct world *world, const struct timer *timer)
{
	table_for_each(channel, same, world->channels.all) {
		if (((struct channel *)channel)->timer == timer)
			return channel_borrow(&world->channels, channel);
	}
	return -1;
}

void world_tick(struct world *world, const struct timer *timer, uint64_t count)
{
	__cleanup(descriptor_close) int fd = borrow_timer(world, timer);

	if (fd < 0)
		return;
	if (count ? ioctl(fd, SET_TICKS, &count) :
		    timerfd_settime(fd, 0, &(struct itimerspec){ 0 }, NULL))
		fail(world->risks->tree->memory.error,
		     "cannot make a timerfd expire: %s; boot a kernel with CONFIG_CHECKPOINT_RESTORE",
		     strerror(errno));
	world->stirs += !!count;
}

void world_expire(struct world *world, const struct timer *timer)
{
	world->timed_out = submissions_expire(&world->submissions, timer);
	if (world->timed_out)
		world->stirs++;
	else
		world_tick(world, timer, timer->overrun);
}

void world_note_quiet(struct world *world)
{
	world->stirs += submissions_catch_up(&world->submissions);
}

void world_hand_back(const struct world *world)
{
	sockets_hand_back(&world->channels);
	table_for_each(channel, same, world->channels.all) {
		const struct timer *timer = ((struct channel *)channel)->timer;

		__cleanup(descriptor_close) int fd =
			timer && timer->is_set ? channel_borrow(&world->channels, channel) : -1;

		if (fd >= 0)
			timerfd_settime(
				fd, 0,
				&(struct itimerspec){
					vtime_to_timespec(timer->interval),
					vtime_to_timespec(timer->is_unread ?
								  1 :
								  timer_left(world->channels.timers,
									     timer)) },
				NULL);
	}
}

static bool is_recorded(const struct world *world, const struct call *call, unsigned int arg)
{
	const struct channel *channel =
		channel_of(&world->channels, call->thread, call_fd(call, arg));

	return world->inputs.journal && channel_brings_input(channel) && !channel->is_live;
}

static bool takes_output(const struct world *world, const struct call *call, unsigned int arg)
{
	return !is_recorded(world, call, arg) ||
	       channel_of(&world->channels, call->thread, call_fd(call, arg))->echoes;
}

/* Data that the kernel moves cannot be kept. A file system may refuse these calls too. */
static void guard(struct world *world, const struct call *call)
{
	const struct syscall *syscall = call->syscall;

	if ((syscall->effect == EFFECT_SENDFILE && is_recorded(world, call, 1)) ||
	    (syscall->effect == EFFECT_TRANSFER &&
	     ((syscall->other && is_recorded(world, call, 0)) ||
	      !takes_output(world, call, syscall->other))))
		call_answer(call, -EINVAL);
	else if (syscall->effect == EFFECT_MAP && is_recorded(world, call, syscall->other))
		risks_add(world->risks, RISK_INPUT, call->thread,
			  "maps descriptor %d, whose contents are not recorded,",
			  call_fd(call, syscall->other));
	else if (syscall->effect == EFFECT_IOCTL && is_recorded(world, call, 0) &&
		 channel_of(&world->channels, call->thread, call_fd(call, 0))->kind ==
			 CHANNEL_DEVICE &&
		 !buffers_are_known(call))
		risks_add(world->risks, RISK_INPUT, call->thread,
			  "gives a device the ioctl %#x, whose effects may not be recorded,",
			  (unsigned int)call->args[1]);
}

/* Returns false if the call must not run. */
static bool touch_files(struct world *world, const struct call *call, const struct path *first,
			const char *full)
{
	g_autofree char *other_full = NULL;
	struct path other;

	if (!world->inputs.journal || world->channels.has_served_files ||
	    first->touch <= TOUCH_LOOK)
		return true;
	if (full && !path_is_special(full) &&
	    !files_touch(&world->files, call->thread, first, full))
		return false;
	other_full = path_of(call, 1, &other) ? path_in_full(call->thread, &other) : NULL;
	return !other_full || files_touch(&world->files, call->thread, &other, other_full);
}

/* Whether a path was one of a FIFO or a device is for the recording to say. */
static void correct_by_recording(struct world *world, const struct call *call, const char *full,
				 struct question *question)
{
	const struct entry *next = inputs_peek(&world->inputs, call->thread);
	bool is_next = next && next->nr == call->nr && next->digest == question->digest;

	if (is_next && call->syscall->wait == WAIT_OPEN && !question->is_asked)
		*question = (struct question){ true, .fd = -1, .digest = question->digest };
	else if (is_next && call->syscall->use == USE_FACT && full && !path_is_special(full) &&
		 next->outcome == ENTRY_DONE && !world->channels.has_served_files)
		files_compare(&world->files, call->thread, full, next->result);
	world->inputs.are_minors_live = world->files.has_changes;
}

static void watch_live_input(struct world *world, const struct call *call)
{
	const struct channel *channel =
		channel_of(&world->channels, call->thread, call_fd(call, 0));
	const struct feeder *feeder = &world->feeder;
	struct descriptor descriptor;

	if (call->syscall->use != USE_READ || channel->kind == CHANNEL_KERNEL ||
	    (channel_is_socket(channel) && channel->peers != PEERS_OUTSIDE) ||
	    (feeder->feed &&
	     feeder->feed(feeder->context, call->thread->event.tid, call_fd(call, 0))) ||
	    world->risks->of[RISK_INPUT])
		return;
	descriptor_look(&descriptor, call->thread->event.tid, call_fd(call, 0));
	if (descriptor.kind != DESCRIPTOR_FILE && descriptor.kind != DESCRIPTOR_SINK)
		risks_add(world->risks, RISK_INPUT, call->thread,
			  "reads outside input from descriptor %d", call_fd(call, 0));
}

static bool makes_a_channel(const struct world *world, const struct call *call)
{
	const struct channel *first = channel_of(&world->channels, call->thread, call_fd(call, 0));

	return call->syscall->effect >= EFFECT_OPEN || call_opens_a_terminal(call) ||
	       (call->syscall->effect == EFFECT_CONNECT && first && first->kind == CHANNEL_LOCAL);
}

static void ask(struct world *world, const struct call *call, struct question question)
{
	struct inputs *inputs = &world->inputs;

	if (inputs_are_given(inputs) && inputs_find(inputs, call, question)) {
		standin_decide(inputs, &world->channels, call);
	} else if (*call->thread->memory.error) {
		call->request->call = IBUDGET_CALL_ASK;
	} else if (inputs_are_kept(inputs)) {
		if (world->feeder.feed && call->syscall->use == USE_READ)
			world->feeder.feed(world->feeder.context, call->thread->event.tid,
					   call_fd(call, 0));
		inputs_begin(inputs, call, question);
		/* A mere stop must not end it, or the replay would wait for that. */
		if (call->syscall->flags & SYSCALL_FAILS_AT_STOP)
			call_substitute(call);
		call->request->flags |= IBUDGET_F_BEHIND;
	} else {
		if (!inputs->journal)
			watch_live_input(world, call);
		exchange_of(inputs, call->thread)->question = question;
		call->request->flags |= makes_a_channel(world, call) ? IBUDGET_F_BEHIND : 0;
	}
}

static void decide_on_channel(struct world *world, const struct call *call, struct channel *channel)
{
	const struct syscall *syscall = call->syscall;
	uint64_t count;

	if (channel->timer && syscall->use == USE_READ) {
		count = timer_catch_up(world->channels.timers, channel->timer);
		if (count)
			world_tick(world, channel->timer, channel->timer->overrun + count);
	}
	if (!channel_is_socket(channel))
		return;
	if (syscall->effect == EFFECT_SET_OPTION || syscall->effect == EFFECT_GET_OPTION)
		sockets_decide_option(&world->channels, call, channel);
	if (inputs_are_given(&world->inputs))
		return;
	if (syscall->effect == EFFECT_BIND || syscall->use == USE_SEND)
		sockets_note_address(&world->channels, call, channel);
	if ((syscall->use == USE_SEND || syscall->use == USE_WRITE) && sockets_may_delay(channel))
		call->request->flags |= IBUDGET_F_BEHIND;
}

static struct question question_about(struct world *world, const struct call *call,
				      const struct path *path, const char *full)
{
	struct question question = question_of(&world->channels, call, full);

	if (world->inputs.journal && (question.is_asked || call->syscall->wait == WAIT_OPEN))
		question.digest = question_digest(&world->channels, call, path);
	return question;
}

void world_decide(struct world *world, const struct call *call)
{
	struct channel *channel = channel_of(&world->channels, call->thread, call_fd(call, 0));
	struct exchange *exchange = exchange_of(&world->inputs, call->thread);
	struct path path;
	bool has_path = path_of(call, 0, &path);
	g_autofree char *full = has_path ? path_in_full(call->thread, &path) : NULL;
	struct question question;

	exchange->state = EXCHANGE_NONE;
	exchange->question = (struct question){ 0 };
	if (has_path && call_will_run(call) && !touch_files(world, call, &path, full))
		call->request->call = IBUDGET_CALL_ASK;
	if (channel && call->syscall->use > USE_FACT && call_will_run(call))
		decide_on_channel(world, call, channel);
	if (call_will_run(call))
		guard(world, call);
	if (!call_will_run(call))
		return;
	tracking_decide(&world->channels, call);
	submissions_decide(&world->submissions, call);
	question = question_about(world, call, has_path ? &path : NULL, full);
	if (inputs_are_given(&world->inputs) && has_path)
		correct_by_recording(world, call, full, &question);
	if (question.is_asked && call_will_run(call))
		ask(world, call, question);
}

/* For a call that has not been seen in front. */
static struct exchange *catch_up(struct world *world, const struct call *call)
{
	struct exchange *exchange = exchange_of(&world->inputs, call->thread);
	struct question question;
	struct path path;

	if (exchange->state || !is_kept_from_behind(world, call->syscall))
		return exchange;
	if (call->syscall->effect == EFFECT_EPOLL_CONTROL)
		tracking_decide(&world->channels, call);
	question = question_about(world, call, path_of(call, 0, &path) ? &path : NULL, NULL);
	if (question.is_asked)
		inputs_begin(&world->inputs, call, question);
	return exchange;
}

/* A file system that is slow says nothing about the next run. */
void world_note_block(struct world *world, const struct call *call)
{
	if (exchange_of(&world->inputs, call->thread)->state == EXCHANGE_KEPT &&
	    call->syscall->use != USE_FACT)
		inputs_keep_block(&world->inputs, call);
}

static void note_making(struct exchange *exchange, const struct call *call, struct making making,
			int fd)
{
	struct entry *entry = &exchange->entry;

	entry->channel = making.kind;
	entry->flags |= making.echoes ? ENTRY_ECHOES : 0;
	exchange->question.is_needed |= making.kind == CHANNEL_DEVICE;
	if (making.kind < CHANNEL_LOCAL || making.echoes)
		entry->flags |= ENTRY_REAL;
	else if (procfs_number(PROC_PATH(call->thread->event.tid, "fdinfo/%d", fd), "flags:", 8) &
		 O_CLOEXEC)
		entry->flags |= ENTRY_CLOEXEC;
}

static struct making making_of(struct world *world, const struct call *call, long result)
{
	struct exchange *exchange = exchange_of(&world->inputs, call->thread);
	const struct entry *entry = &exchange->entry;
	int fd = call->syscall->effect == EFFECT_CONNECT ? call_fd(call, 0) : (int)result;
	struct making making;

	if (!exchange->question.is_asked || !makes_a_channel(world, call))
		return (struct making){ 0 };
	if (exchange->state > EXCHANGE_KEPT && entry->channel)
		return (struct making){ MIN(entry->channel, CHANNEL_SOCKET),
					.echoes = entry->flags & ENTRY_ECHOES };
	g_clear_pointer(&exchange->name, g_free);
	making = tracking_look(&world->channels, call, fd, &exchange->name);
	if (exchange->state == EXCHANGE_KEPT)
		note_making(exchange, call, making, fd);
	return making;
}

static void follow(struct world *world, const struct call *call, long result)
{
	struct exchange *exchange = exchange_of(&world->inputs, call->thread);
	const struct channel *first = channel_of(&world->channels, call->thread, call_fd(call, 0));
	bool has_sent = call->syscall->use == USE_SEND || call->syscall->use == USE_WRITE;
	struct making making = making_of(world, call, result);
	struct channel *made;

	if (has_sent && first && sockets_may_delay(first) && !inputs_are_given(&world->inputs))
		world->stirs += sockets_push(call->thread, call_fd(call, 0));
	made = tracking_finish(&world->channels, call, result, making, exchange->name);
	if (made)
		made->is_live = inputs_are_given(&world->inputs) && !exchange->state;
	world->serves_pages |= making.is_served;
	world->channels.has_served_files |=
		making.is_served && !strcmp(exchange->name, "/dev/fuse");
}

static void note_descriptors_from_outside(struct world *world, const struct call *call)
{
	g_autoptr(GArray) fds = message_descriptors(call, call->args[1]);

	if (fds->len)
		risks_add(world->risks, RISK_INPUT, call->thread,
			  "receives a descriptor from outside, which no replay can have,");
}

bool world_finish(struct world *world, const struct call *call, long result, bool is_cut)
{
	struct exchange *exchange = catch_up(world, call);
	bool is_due_a_signal = false;

	submissions_finish(&world->submissions, call, result);
	if (!is_cut && result >= 0)
		follow(world, call, result);
	if (exchange->state == EXCHANGE_KEPT) {
		if (!is_cut && !result && call_is_autobind(call))
			exchange->name = standin_name_of_socket(call);
		if (!is_cut && result >= 0 && call->syscall->use == USE_READ &&
		    call->syscall->opening == OPENING_MESSAGE)
			note_descriptors_from_outside(world, call);
		inputs_keep(&world->inputs, call, result, is_cut);
	} else if (exchange->state && !is_cut) {
		is_due_a_signal = standin_finish(&world->inputs, call, result);
	}
	exchange->state = EXCHANGE_NONE;
	exchange->question = (struct question){ 0 };
	return is_due_a_signal;
}
