// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "base/number.h"
#include "count/walk.h"
#include "symbols/spans.h"

/* Half of it is the most threads that can be logged at once. */
#define LOG_CAPACITY 16384
#define PROGRESS_SECONDS 1.0
#define CACHE_BITS 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct walker {
	uint64_t start; /* of its stretch */
	uint64_t end;
	struct burst burst; /* without sampling, of weight 1 */
	struct sampler sampler;
	const struct symbols *symbols; /* of its process */
	bool has_stretch;
	bool inside;
};

/* What has been worked out about an instruction that ran lately. */
struct cached_insn {
	uint64_t pc;
	void *note; /* NULL in an empty slot */
	unsigned int version;
	uint8_t length;
	uint8_t code_size;
	uint8_t code[IBUDGET_CODE_SIZE];
};

/* The note for this code at this pc. It lasts until the next call. @symbols may be NULL. */
static void *note_for(struct walk *walk, const struct ibudget_record *record,
		      const struct symbols *symbols)
{
	unsigned int version = symbols ? symbols->version : 0;
	/* Neighbours stay neighbours, but one pc of two processes takes two slots. */
	uint64_t scatter = ((record->pc >> CACHE_BITS) + version) * GOLDEN_RATIO >> 32;
	struct cached_insn *insn = &walk->cache[(record->pc + scatter) % (1 << CACHE_BITS)];
	struct place place = { .pc = record->pc };
	struct instruction instruction;

	if (insn->note && insn->pc == record->pc && insn->version == version &&
	    insn->code_size == record->code_size && !memcmp(insn->code, record->code, insn->length))
		return insn->note;

	if (insn->note && walk->drop_note)
		walk->drop_note(insn->note);
	instruction = arch_decode(record->code, record->code_size);
	if (symbols)
		place = spans_place(symbols, record->pc);
	*insn = (struct cached_insn){
		.pc = record->pc,
		.note = walk->make_note(walk->context, record, &instruction, &place),
		.version = version,
		.length = instruction.length,
		.code_size = record->code_size,
	};
	memcpy(insn->code, record->code, sizeof(insn->code));
	return insn->note;
}

static uint64_t range_end(const struct range *range)
{
	return plus(range->skip, range->count);
}

static bool is_chosen(const struct walk *walk, const struct thread *thread)
{
	return !walk->range.thread || thread->event.thread == walk->range.thread;
}

static void refill(struct walk *walk)
{
	int result = ibudget_log_refill(walk->log);

	errno = -result;
	if (result < 0)
		fail_errno(walk->census.target.error, "read the module's log");
}

/* All that was logged before the latest event, which has changed no stretch and no symbols yet. */
static void read_log(struct walk *walk)
{
	const struct ibudget_record *record;
	uint64_t before = walk->visits;

	refill(walk);
	while ((record = ibudget_log_take(walk->log))) {
		const struct walker *walker =
			array_at(walk->walkers, struct walker, record->thread);

		walk->visits++;
		if (!walk->abandoned)
			walk->visit(walk->context, record, note_for(walk, record, walker->symbols),
				    &walker->burst);
	}
	if (walk->visits == before)
		return;
	refill(walk);
	if (walk->flush && !walk->abandoned)
		walk->flush(walk->context);
}

/* A late or lost stop hides that of a mapping at the same moment. */
static void update_symbols(struct walk *walk, const struct thread *thread, struct walker *walker)
{
	struct symbol_cache *cache = &walk->census.target.symbols;
	struct symbols *symbols = symbol_cache_find(cache, thread);

	if (symbols && thread->event.type != IBUDGET_EVENT_EXPIRED &&
	    thread->event.type != IBUDGET_EVENT_BORN)
		symbols_refresh(symbols);
	if (is_chosen(walk, thread))
		walker->symbols = symbol_cache_get(cache, thread);
}

static void next_stretch(struct walk *walk, struct walker *walker, unsigned int thread)
{
	uint64_t end = range_end(&walk->range);
	struct burst burst = { .weight = 1 };

	if (walk->sampling && !walker->has_stretch)
		walker->sampler = sampler_start(walk->sampling, thread);
	if (walk->sampling)
		burst = sampler_next(&walker->sampler);
	walker->start = MIN(plus(walk->range.skip, burst.start), end);
	walker->end = walk->sampling ? MIN(plus(walker->start, SAMPLE_BURST), end) : end;
	walker->burst = burst;
	walker->has_stretch = true;
	walker->inside = false;
}

/* The stretch keeps its length, as far as the range allows. */
static void enter_late(struct walk *walk, struct walker *walker, const struct ibudget_event *event)
{
	if (!walk->late && !walk->sampling)
		log_warn(
			"warning: T%u ran %s instructions too far unseen, as the counter's interrupt came late; raise --margin, or use --engine step",
			event->thread, GROUPED(event->instructions - walker->start));
	walk->late = !walk->sampling;
	walker->burst.late = true;
	walker->end = MIN(plus(walker->end, event->instructions - walker->start),
			  range_end(&walk->range));
	walker->start = event->instructions;
}

/* Returns false, with @request untouched, once the thread is through the range. */
static bool plan(struct walk *walk, const struct ibudget_event *event, struct walker *walker,
		 struct ibudget_request *request)
{
	uint64_t at = event->instructions, end = range_end(&walk->range);
	const struct target *target = &walk->census.target;

	if (!walker->has_stretch || (walker->inside && at >= walker->end && at < end))
		next_stretch(walk, walker, event->thread);
	if (!walker->inside && at > walker->start && walker->start < end)
		enter_late(walk, walker, event);
	if (at >= end)
		return false;
	walker->inside = at >= walker->start;
	*request = target_count_request(target, walker->inside ? walker->end : walker->start);
	if (walker->inside) {
		request->flags |= IBUDGET_F_LOG;
		request->engine = IBUDGET_ENGINE_STEP;
	} else if (walk->sampling && walker->start < end && !target->spec->has_margin) {
		walk->sample_margin = sample_margin(walk->sample_margin, event->skid);
		request->margin = walk->sample_margin;
	}
	return true;
}

static void resume(struct walk *walk, const struct thread *thread)
{
	struct walker *walker = array_at(walk->walkers, struct walker, thread->event.thread);
	struct ibudget_request request = target_follow_request();

	if (walk->wants_symbols)
		update_symbols(walk, thread, walker);
	/* A thread that is through is still followed, for the sake of those that it creates. */
	if (is_chosen(walk, thread) && !plan(walk, &thread->event, walker, &request)) {
		if (walk->range.then_kill && thread->event.thread == (walk->range.thread ?: 1))
			census_kill(&walk->census);
		else if (walk->range.thread)
			walk->census.stopping = true;
	}
	census_resume(&walk->census, thread, request);
}

static void take_event(struct walk *walk, const struct ibudget_event *event)
{
	const struct thread *thread = census_apply(&walk->census, event);

	walk->has_error |= (event->flags & IBUDGET_E_INEXACT) || walk->census.trust.has_warned;
	if (thread && (event->flags & IBUDGET_E_HELD))
		resume(walk, thread);
	if ((event->flags & IBUDGET_E_RELEASED) && event->thread == walk->range.thread &&
	    !walk->census.killing)
		walk->census.stopping = true;
}

static void show_progress(struct walk *walk)
{
	double now = monotonic_seconds();

	if (!walk->shows_progress || now - walk->progress_at < PROGRESS_SECONDS)
		return;
	walk->progress_at = now;
	log_progress("%s instructions %s", GROUPED(walk->visits),
		     walk->sampling ? "sampled" : "stepped");
}

static void follow(struct walk *walk)
{
	struct ibudget_event event;
	enum census_news news;

	walk->progress_at = monotonic_seconds();
	do {
		uint64_t before = walk->visits;

		news = census_wait(&walk->census, &event);
		read_log(walk);
		if (news == CENSUS_EVENT)
			take_event(walk, &event);
		if (walk->visits > before)
			show_progress(walk);
	} while (news != CENSUS_OVER);
	log_progress_clear();
}

static void explain_if_empty(const struct walk *walk)
{
	const struct target *target = &walk->census.target;
	unsigned int number = walk->range.thread ?: 1;
	const struct thread *thread = tree_thread(&target->tree, number);

	if (!thread)
		fail(target->error, "the program ended without a thread T%u; its last was T%u",
		     number, target->tree.nr_threads);
	else if (!walk->visits && walk->range.skip && walk->range.count)
		log_info("T%u ended after %s instructions, with %s to skip", number,
			 GROUPED(thread->event.instructions), GROUPED(walk->range.skip));
}

int walk_run(struct walk *walk)
{
	const struct target *target = &walk->census.target;
	int status;

	walk->log = target_open_log(target, LOG_CAPACITY, 0);
	if (!walk->log)
		return ERROR_FAILED;
	walk->walkers = array_new(struct walker);
	walk->cache = g_new0(struct cached_insn, 1 << CACHE_BITS);
	if ((!walk->wants_symbols || hold_behind_new_code(target)) && census_start(&walk->census))
		follow(walk);
	g_array_unref(walk->walkers);
	for (size_t i = 0; walk->drop_note && i < 1 << CACHE_BITS; i++)
		g_clear_pointer(&walk->cache[i].note, walk->drop_note);
	g_free(walk->cache);
	ibudget_log_close(walk->log);
	status = census_finish(&walk->census);
	if (!*target->error && !walk->abandoned && !walk->census.interrupted)
		explain_if_empty(walk);
	return status;
}

void walk_abandon(struct walk *walk)
{
	walk->abandoned = true;
	if (walk->census.target.child)
		census_kill(&walk->census);
	else
		walk->census.stopping = true;
}

uint64_t walk_extent(const struct walk *walk, const struct thread *thread)
{
	return MIN(less(thread->event.instructions, walk->range.skip), walk->range.count);
}

bool walk_is_exact(const struct walk *walk)
{
	return walk->census.exact && !walk->late;
}

enum grade walk_grade(const struct walk *walk)
{
	return grade_of(walk_is_exact(walk) && !walk->has_error,
			walk->census.trust.has_used_counter);
}
