// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <errno.h>
#include <stdlib.h>

#include "device.h"
#include "message.h"
#include "monotonic.h"
#include "number.h"
#include "walk.h"

/* Half of it is the most threads that can be logged at once. */
#define LOG_CAPACITY 16384
#define PROGRESS_SECONDS 1.0

struct walker {
	uint64_t start; /* of its window */
	uint64_t end;
	struct burst burst; /* without sampling, of weight 1 */
	struct sampler sampler;
	struct space *space; /* shared by the threads of a process */
	bool has_window;
	bool inside;
};

static const char *parse_then(const char *value, void *field)
{
	static const char *const names[] = { "continue", "kill", NULL };
	int action = option_choice(value, names);

	*(bool *)field = action == 1;
	return action < 0 ? "is not an action; choose continue or kill" : NULL;
}

const struct option_spec range_options[] = {
	{ "skip", 0, "N", "let each thread run N instructions first, at full speed", option_count,
	  offsetof(struct range, skip) },
	{ "count", 0, "N", "take at most N instructions of each thread", option_count,
	  offsetof(struct range, count) },
	{ "thread", 0, "Tn", "take only the nth thread or process created", option_thread,
	  offsetof(struct range, thread) },
	{ "then", 0, "ACTION", "after --count: continue (default) or kill", parse_then,
	  offsetof(struct range, then_kill) },
	{ 0 },
};

static uint64_t add_up_to(uint64_t base, uint64_t more, uint64_t limit)
{
	return more < limit - base ? base + more : limit;
}

static uint64_t range_end(const struct range *range)
{
	return add_up_to(range->skip, range->count, IBUDGET_UNLIMITED);
}

static bool is_chosen(const struct walk *walk, unsigned int thread)
{
	return !walk->range.thread || thread == walk->range.thread;
}

static void grow(struct walk *walk)
{
	if (walk->nr_walkers == walk->tree.nr_threads)
		return;
	walk->walkers =
		must(reallocarray(walk->walkers, walk->tree.nr_threads, sizeof(*walk->walkers)));
	while (walk->nr_walkers < walk->tree.nr_threads)
		walk->walkers[walk->nr_walkers++] = (struct walker){ 0 };
}

static void refill(struct walk *walk)
{
	int result = ibudget_log_refill(walk->log);

	errno = -result;
	if (result < 0)
		fail_errno("read the module's log");
}

/* All that was logged before the latest event, whose threads' windows and symbols are unchanged. */
static void read_log(struct walk *walk)
{
	const struct ibudget_record *record;
	uint64_t before = walk->visits;

	refill(walk);
	while ((record = ibudget_log_take(walk->log))) {
		const struct walker *walker = &walk->walkers[record->thread - 1];

		walk->visits++;
		if (!walk->abandoned)
			walk->visit(walk->notes.context, record,
				    sites_note(&walk->sites, record, walker->space),
				    &walker->burst);
	}
	if (walk->visits == before)
		return;
	refill(walk);
	if (walk->flush && !walk->abandoned)
		walk->flush(walk->notes.context);
}

static struct space *space_of_process(const struct walk *walk, pid_t pid)
{
	for (unsigned int i = walk->nr_walkers; i--;) {
		if (walk->walkers[i].space && walk->tree.threads[i].pid == pid)
			return walk->walkers[i].space;
	}
	return NULL;
}

static void leave_space(struct walk *walk, struct walker *walker)
{
	struct space *space = walker->space;

	walker->space = NULL;
	for (unsigned int i = walk->nr_walkers; space && i--;) {
		if (walk->walkers[i].space == space)
			return;
	}
	if (space)
		space_close(space);
}

/* A late or lost stop hides that of a mapping at the same moment. */
static void update_space(struct walk *walk, const struct ibudget_event *event)
{
	struct walker *walker = &walk->walkers[event->thread - 1];
	struct space *space = walker->space ?: space_of_process(walk, event->pid);

	if (event->type == IBUDGET_EVENT_EXEC) {
		/* Its siblings are dead, and have had their last events. */
		leave_space(walk, walker);
		space = NULL;
	}
	if (space && event->type != IBUDGET_EVENT_EXPIRED && event->type != IBUDGET_EVENT_BORN)
		space_refresh(space, event->tid);
	if (is_chosen(walk, event->thread))
		walker->space = space ?: space_open(event->tid);
}

static void next_window(struct walk *walk, struct walker *walker, unsigned int thread)
{
	uint64_t end = range_end(&walk->range);
	struct burst burst = { .weight = 1 };

	if (walk->sampling && !walker->has_window)
		walker->sampler = sampler_start(walk->sampling, thread);
	if (walk->sampling)
		burst = sampler_next(&walker->sampler);
	walker->start = add_up_to(walk->range.skip, burst.start, end);
	walker->end = walk->sampling ? add_up_to(walker->start, SAMPLE_BURST, end) : end;
	walker->burst = burst;
	walker->has_window = true;
	walker->inside = false;
}

/* The window keeps its length, as far as the range allows. */
static void enter_late(struct walk *walk, struct walker *walker, const struct ibudget_event *event)
{
	if (!walk->late && !walk->sampling)
		say("warning: T%u ran %s instructions too far unseen, as the counter's interrupt came late; raise --margin, or use --engine step",
		    event->thread, GROUPED(event->instructions - walker->start));
	walk->late = !walk->sampling;
	walker->burst.late = true;
	walker->end = add_up_to(walker->end, event->instructions - walker->start,
				range_end(&walk->range));
	walker->start = event->instructions;
}

/* Returns false, with @request untouched, once the thread is through the range. */
static bool plan(struct walk *walk, const struct ibudget_event *event,
		 struct ibudget_request *request)
{
	struct walker *walker = &walk->walkers[event->thread - 1];
	uint64_t at = event->instructions, end = range_end(&walk->range);

	if (!walker->has_window || (walker->inside && at >= walker->end && at < end))
		next_window(walk, walker, event->thread);
	if (!walker->inside && at > walker->start && walker->start < end)
		enter_late(walk, walker, event);
	if (at >= end)
		return false;
	walker->inside = at >= walker->start;
	*request = session_count_request(&walk->tree.session,
					 walker->inside ? walker->end : walker->start);
	if (walker->inside) {
		request->flags |= IBUDGET_F_LOG;
		request->engine = IBUDGET_ENGINE_STEP;
	} else if (walk->sampling && walker->start < end &&
		   !walk->tree.session.options->has_margin) {
		walk->sample_margin = sample_margin(walk->sample_margin, event->skid);
		request->flags |= IBUDGET_F_MARGIN;
		request->margin = walk->sample_margin;
	}
	return true;
}

static void resume(struct walk *walk, const struct ibudget_event *event)
{
	struct ibudget_request request = session_follow_request();

	if (walk->wants_symbols)
		update_space(walk, event);
	/* A thread that is through is still followed, for the sake of those that it creates. */
	if (is_chosen(walk, event->thread) && !plan(walk, event, &request)) {
		if (walk->range.then_kill && event->thread == (walk->range.thread ?: 1))
			tree_kill(&walk->tree);
		else if (walk->range.thread)
			tree_stop(&walk->tree);
	}
	if (walk->wants_symbols && event->thread == 1 && !event->instructions) {
		struct ibudget_intercept rules = { .size = sizeof(rules) };

		rules.behind[SYS_mmap] = IBUDGET_RULE_IF_BIT(2, 2);
		rules.behind[SYS_mprotect] = IBUDGET_RULE_IF_BIT(2, 2);
		rules.behind[SYS_pkey_mprotect] = IBUDGET_RULE_IF_BIT(2, 2);
		ibudget_intercept(walk->tree.session.handle, &rules);
	}
	tree_resume(&walk->tree, event->thread, request);
}

static void take_event(struct walk *walk, const struct ibudget_event *event)
{
	if (event->flags & IBUDGET_E_HELD)
		resume(walk, event);
	if (!(event->flags & IBUDGET_E_RELEASED))
		return;
	leave_space(walk, &walk->walkers[event->thread - 1]);
	if (event->thread == walk->range.thread && !walk->tree.killing)
		tree_stop(&walk->tree);
}

static void show_progress(struct walk *walk)
{
	double now = monotonic_seconds();

	if (!walk->shows_progress || !walk->visits || now - walk->progress_at < PROGRESS_SECONDS)
		return;
	walk->progress_at = now;
	progress("%s instructions %s", GROUPED(walk->visits),
		 walk->sampling ? "sampled" : "stepped");
}

static void follow(struct walk *walk)
{
	struct ibudget_event event;
	enum tree_news news;

	walk->progress_at = monotonic_seconds();
	do {
		uint64_t before = walk->visits;

		news = tree_next(&walk->tree, &event);
		grow(walk);
		read_log(walk);
		if (news == TREE_EVENT && event.thread)
			take_event(walk, &event);
		if (walk->visits > before)
			show_progress(walk);
	} while (news != TREE_OVER);
	progress_clear();
}

static void explain_if_empty(const struct walk *walk)
{
	unsigned int thread = walk->range.thread ?: 1;

	if (walk->tree.interrupted)
		return;
	if (thread > walk->tree.nr_threads)
		fail("the program ended without a thread T%u; its last was T%u", thread,
		     walk->tree.nr_threads);
	if (!walk->visits && walk->range.skip && walk->range.count)
		note("T%u ended after %s instructions, with %s to skip", thread,
		     GROUPED(walk->tree.threads[thread - 1].instructions),
		     GROUPED(walk->range.skip));
}

int walk_run(struct walk *walk, const struct options *options)
{
	int error, status;

	if (walk->range.then_kill && walk->range.count == IBUDGET_UNLIMITED)
		fail("--then kill has no end to wait for; add --count N");
	tree_open(&walk->tree, options);
	error = ibudget_log_open(walk->tree.session.handle, LOG_CAPACITY, 0, &walk->log);
	if (error)
		device_fail(error == -ENOTTY ? -EINVAL : error);
	sites_open(&walk->sites, walk->notes);
	tree_start(&walk->tree);
	follow(walk);

	for (unsigned int i = 0; i < walk->nr_walkers; i++)
		leave_space(walk, &walk->walkers[i]);
	free(walk->walkers);
	sites_close(&walk->sites);
	ibudget_log_close(walk->log);
	status = tree_close(&walk->tree);
	if (walk->abandoned)
		return EXIT_SIGNALLED + SIGPIPE;
	explain_if_empty(walk);
	return walk->tree.killing ? EXIT_KILLED : status;
}

void walk_abandon(struct walk *walk)
{
	walk->abandoned = true;
	if (walk->tree.session.child)
		tree_kill(&walk->tree);
	else
		tree_stop(&walk->tree);
}

uint64_t walk_extent(const struct walk *walk, unsigned int thread)
{
	uint64_t count = walk->tree.threads[thread - 1].instructions;

	if (count <= walk->range.skip)
		return 0;
	return add_up_to(0, count - walk->range.skip, walk->range.count);
}

bool walk_is_exact(const struct walk *walk)
{
	return walk->tree.exact && !walk->late;
}
