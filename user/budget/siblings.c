// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/error.h"
#include "budget/siblings.h"
#include "target/attach_all.h"

static bool is_sibling(const struct siblings *siblings, const struct thread *other)
{
	return other != siblings->thread && other->state != THREAD_EXITED &&
	       other->event.pid == siblings->thread->event.pid;
}

/*
 * New stop points cannot be given to a running thread outright: that would withdraw the report of an
 * arrival that it has just made. So it is held first.
 */
bool siblings_watch(struct siblings *siblings, const struct thread *thread)
{
	struct points watched = siblings->run_to->resolution.resolvers;
	struct target *target = siblings->target;
	bool must_attach, has_held = false;

	points_add(&watched, siblings->run_to->loader_hook);
	siblings->thread = thread;
	if (memcmp(watched.at, siblings->watched.at, sizeof(watched.at)) != 0) {
		siblings->watched = watched;
		tree_for_each(other, &target->tree) {
			if (!is_sibling(siblings, other))
				continue;
			target_hold(target, other->event.thread);
			has_held = true;
		}
	}
	must_attach = target->spec->tid && watched.count && !siblings->has_attached;
	if (!has_held && !must_attach)
		return false;
	/* They may have loaded a library since the thread looked. This also follows its new threads. */
	target_hold(target, thread->event.thread);
	if (must_attach && target_attach_all(target, thread->event.tid)) {
		/* One that sleeps has no event, and is still to be released. */
		tree_for_each(other, &target->tree)
			target_introduce(target, other->event.thread);
		siblings->has_attached = true;
	}
	return true;
}

void siblings_check(const struct siblings *siblings, const struct ibudget_event *event)
{
	if (event->type == IBUDGET_EVENT_MISSED && siblings->watched.count &&
	    event->pid == siblings->thread->event.pid)
		gap_fail(siblings->target->error, ERROR_FAILED, event,
			 "it may load or unload the code of --from unseen");
}

static void pass(struct siblings *siblings, const struct thread *other, uint64_t *resolver_return)
{
	struct run_to *run_to = siblings->run_to;
	uint64_t pc = other->event.pc;

	if (pc == run_to->loader_hook) {
		target_hold(siblings->target, siblings->thread->event.thread);
	} else if (pc == *resolver_return) {
		run_to_pick(run_to, other);
		*resolver_return = 0;
		target_hold(siblings->target, siblings->thread->event.thread);
	} else if (points_have(&run_to->resolution.resolvers, pc)) {
		*resolver_return = arch_return_address(other);
	}
}

bool siblings_take(struct siblings *siblings, const struct thread *other)
{
	struct ibudget_request request = target_follow_request();
	uint64_t *resolver_return;
	struct points points;

	if (!siblings->watched.count || !is_sibling(siblings, other))
		return false;
	siblings->resolver_returns = siblings->resolver_returns ?: array_new(uint64_t);
	resolver_return = array_at(siblings->resolver_returns, uint64_t, other->event.thread);
	pass(siblings, other, resolver_return);
	points = siblings->watched;
	points_add(&points, *resolver_return);
	points_give(&points, &request);
	request.flags |= IBUDGET_F_FOLLOW;
	target_resume(siblings->target, other->event.thread, &request);
	return true;
}

void siblings_end(struct siblings *siblings)
{
	tree_for_each(other, &siblings->target->tree) {
		if (siblings->watched.count && is_sibling(siblings, other))
			target_let_go(siblings->target, other->event.thread);
	}
	siblings->watched.count = 0;
}

void siblings_free(struct siblings *siblings)
{
	g_clear_pointer(&siblings->resolver_returns, g_array_unref);
}
