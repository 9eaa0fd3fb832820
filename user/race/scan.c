// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "arch/access.h"
#include "arch/arch.h"
#include "arch/arguments.h"
#include "base/points.h"
#include "base/random.h"
#include "os/syscalls.h"
#include "race/conflicts.h"
#include "race/diary.h"
#include "race/identity.h"
#include "race/scan.h"

#define MAX_STEPS 1000000 /* in a run */
#define CHUNK 1000 /* steps between two looks at the log, which is never half full */
#define NR_CODES (1U << 16)
#define PATIENCE 2000 /* steps with no new code, after which a burst ends */
#define FIRST_GAP 50000
#define WAKE_BURSTS 50 /* a thread is stepped after its first waits, where hand-overs happen */
#define NR_CANDIDATES 64
#define NR_LOADS 4
#define STACK_WORDS 256 /* searched for return addresses */
#define LONGEST_CALL 8 /* in bytes */
#define RETURN_BURSTS 4 /* behind each call */
#define AWAITED_RETURNS 2 /* besides the innermost */
#define STATIC_REACH 8192 /* an offset into a page, and one from there to a member */
#define INNER_SITES 6 /* of one call */
#define NOTES_OF_A_SHORT_RUN (1U << 18)
#define NOTES_OF_ANY_RUN (1U << 16)
#define LARGEST_OBJECT 56 /* of those that threads synchronise by */
#define SURVIVOR_CHUNKS 32
#define MAX_UNMAPPINGS 64
#define UNMAPPED_ACCESSES 64 /* the latest of these stand for a whole range */

/* The latest addresses that may lead somewhere new. */
struct candidates {
	uint64_t pcs[NR_CANDIDATES];
	unsigned int count;
};

struct code {
	uint64_t pc;
	uint64_t seen_by; /* a bit for each thread, modulo 64 */
	uint64_t address; /* of its latest access, and once it is a site of a conflict */
	uint64_t words; /* as a site's */
	uint64_t hits;
	struct behaviour behaviour;
	enum owner owner;
	unsigned int returns; /* of a call, that have opened a burst */
	bool is_bare, is_static, is_update, writes;
	/* Of a call: */
	bool synchronises; /* it has led to an atomic instruction or a system call */
	unsigned int nr_inner;
	/* Of an access in the C library that conflicts: the user's call, and that of a rival, or NULL. */
	struct code *caller, *rival;
	bool meets_atomic; /* so it is a part of how the library synchronises */
};

struct thread_scan {
	struct candidates frontier;
	struct code *entry; /* the user's call or jump that the thread is in, or NULL */
	struct code *call; /* that it was in when its burst ended, or NULL */
	uint64_t object; /* the first argument of that */
	uint64_t stale; /* steps since new code */
	uint64_t gap, gap_end;
	uint64_t loads[NR_LOADS]; /* the addresses of the latest in the user's code */
	unsigned int nr_loads;
	unsigned int wakes;
	bool in_plt_stub, in_helper, holds_lock;
};

struct race_scan {
	const struct tree *tree;
	struct ibudget_log *log;
	struct conflicts conflicts;
	struct layout layout;
	struct diary diary;
	const struct race_sites *known;
	struct story *story; /* or NULL */
	unsigned int survivor_chunks, unmappings;
	unsigned int forker, parent; /* the thread and process that made that of @layout, or 0 */
	struct code *codes; /* in order of discovery */
	uint16_t *slots; /* a hash table of their indexes; 0 is none */
	unsigned int nr_codes;
	GArray *threads; /* by number */
	struct candidates stores; /* to static data: where any thread is worth catching */
	struct candidates static_bases;
	struct ibudget_point points[FULL_SPEED_POINTS];
	uint64_t steps, random, address;
	uint32_t time;
	bool is_short;
	race_tap_fn *tap; /* or NULL */
	void *tap_context;
};

static void mark_site(void *context, uint16_t index, uint64_t word)
{
	struct race_scan *p = context;
	struct code *code = &p->codes[index];

	if (!code->words)
		code->address = p->address;
	code->words |= 1ULL << random_mix(word) % 64;
}

static void mark_pair(void *context, const struct touch *one, const struct touch *other,
		      uint64_t word)
{
	struct race_scan *p = context;
	struct code *inner = &p->codes[one->inner];

	p->codes[one->site].writes |= one->writes;
	if (!one->inner)
		return;
	mark_site(p, one->inner, word);
	inner->writes |= one->writes;
	inner->meets_atomic |= other->is_atomic;
	if (!inner->caller || inner->caller->synchronises)
		inner->caller = &p->codes[one->site];
	if (other->inner && (!inner->rival || inner->rival->synchronises))
		inner->rival = &p->codes[other->site];
}

struct race_scan *race_scan_begin(struct target *target, uint64_t seed, bool is_short)
{
	struct ibudget_log *log = target_steps(target);
	struct race_scan *p;

	if (!log)
		return NULL;
	p = g_new(struct race_scan, 1);
	*p = (struct race_scan){
		.tree = &target->tree,
		.log = log,
		.conflicts = { &target->tree, mark_site, p, .pair = mark_pair },
		.diary = diary_new(is_short ? NOTES_OF_A_SHORT_RUN : NOTES_OF_ANY_RUN),
		.codes = g_new0(struct code, NR_CODES),
		.slots = g_new0(uint16_t, 2UL * NR_CODES),
		.nr_codes = 1,
		.threads = array_new(struct thread_scan),
		.random = seed,
		.is_short = is_short,
	};
	return p;
}

void race_scan_ask_for_story(struct race_scan *p, const struct race_sites *known,
			     struct story *story)
{
	p->known = known;
	p->story = story;
}

bool race_scan_follows_survivor(struct race_scan *p)
{
	return p->conflicts.unjoined.count && p->survivor_chunks++ < SURVIVOR_CHUNKS;
}

void race_scan_tap(struct race_scan *p, race_tap_fn *tap, void *context)
{
	p->tap = tap;
	p->tap_context = context;
}

static uint16_t *slot_of(const struct race_scan *p, uint64_t pc)
{
	size_t i = (random_mix(pc / 256) + pc) % (2UL * NR_CODES);

	while (p->slots[i] && p->codes[p->slots[i]].pc != pc)
		i = (i + 1) % (2UL * NR_CODES);
	return &p->slots[i];
}

static bool has_seen(const struct race_scan *p, unsigned int thread, uint64_t pc)
{
	return p->codes[*slot_of(p, pc)].seen_by >> thread % 64 & 1;
}

static struct thread_scan *scan_of(struct race_scan *p, unsigned int thread)
{
	return array_at(p->threads, struct thread_scan, thread);
}

static void add_candidate(struct candidates *candidates, uint64_t pc)
{
	candidates->pcs[candidates->count++ % NR_CANDIDATES] = pc;
}

static const struct thread *leader_of(const struct tree *tree, const struct thread *thread)
{
	return tree_find(tree, thread->event.pid) ?: thread;
}

/* Through any living thread of the process. */
static void read_layout(struct race_scan *p, const struct thread *thread)
{
	const struct thread *leader = leader_of(p->tree, thread);

	p->forker = leader->creator;
	p->parent =
		p->forker ? leader_of(p->tree, tree_thread(p->tree, p->forker))->event.thread : 0;
	layout_read(&p->layout, leader->event.thread,
		    thread->state == THREAD_EXITED ? thread->event.pid : thread->event.tid);
}

/* NULL once the table is full. */
static struct code *code_of(struct race_scan *p, const struct thread *thread,
			    const struct ibudget_record *record)
{
	uint16_t *slot = slot_of(p, record->pc);

	if (!*slot && p->nr_codes < NR_CODES) {
		if (!layout_owner(&p->layout, record->pc))
			read_layout(p, thread);
		*slot = p->nr_codes++;
		p->codes[*slot] = (struct code){ .pc = record->pc,
						 .behaviour = arch_behaviour(record),
						 .owner = layout_owner(&p->layout, record->pc) };
	}
	return *slot ? &p->codes[*slot] : NULL;
}

static bool is_near_static_base(const struct race_scan *p, uint64_t address, uint64_t reach)
{
	for (unsigned int i = 0; i < MIN(p->static_bases.count, NR_CANDIDATES); i++) {
		if (address - p->static_bases.pcs[i] <= reach)
			return true;
	}
	return false;
}

static bool is_static(const struct race_scan *p, const struct access *access, const __u64 *regs)
{
	return (access->base == NO_REGISTER && access->segment == NO_REGISTER) ||
	       is_near_static_base(p, access_address(access, regs), STATIC_REACH);
}

static uint64_t end_of(const struct code *code)
{
	return code->pc + code->behaviour.length;
}

static void note_new_code(struct race_scan *p, struct thread_scan *own, struct code *code,
			  const __u64 *regs)
{
	const struct behaviour *behaviour = &code->behaviour;
	const struct access *access = behaviour->accesses;

	own->stale = 0;
	if (code->owner != OWNER_USER)
		return;
	if (behaviour->flow == FLOW_FORK)
		add_candidate(&own->frontier, behaviour->target);
	if (behaviour->flow == FLOW_FORK || behaviour->flow == FLOW_CALL)
		add_candidate(&own->frontier, end_of(code));
	if (behaviour->static_base && !is_near_static_base(p, behaviour->static_base, 0))
		add_candidate(&p->static_bases, behaviour->static_base);
	if (code->hits || !behaviour->nr_accesses)
		return;
	code->is_static = is_static(p, access, regs);
	if (code->is_static && access->writes)
		add_candidate(&p->stores, code->pc);
}

static void look_for_update(struct thread_scan *own, struct code *code, uint64_t address,
			    bool writes)
{
	if (!writes)
		own->loads[own->nr_loads++ % NR_LOADS] = address;
	for (unsigned int i = 0; writes && i < NR_LOADS; i++)
		code->is_update |= own->loads[i] == address;
	/* An atomic instruction is no better, if it acts on what an earlier load has seen. */
	code->is_bare |= code->is_update && !own->holds_lock;
}

/* Returns the site that the instruction's accesses stand for, or NULL. */
static struct code *follow_flow(struct thread_scan *own, struct code *code)
{
	enum flow flow = code->behaviour.flow;

	if (code->owner != OWNER_USER) {
		if (code->behaviour.is_atomic)
			own->holds_lock = code->behaviour.may_lock;
		return code->owner == OWNER_RUNTIME ? own->entry : NULL;
	}
	/* A helper is linked into the program, but is no more the user's than the C library is. */
	if (own->in_helper || (flow == FLOW_HELPER && own->in_plt_stub && own->entry)) {
		own->in_helper = flow != FLOW_RETURN;
		own->in_plt_stub = false;
		return own->entry;
	}
	own->in_plt_stub = flow == FLOW_PLT_STUB || (flow == FLOW_JUMP && own->in_plt_stub);
	if (!own->in_plt_stub)
		own->entry = flow == FLOW_CALL || flow == FLOW_JUMP ? code : NULL;
	code->is_bare |= !own->holds_lock && !code->behaviour.is_atomic && flow == FLOW_ON;
	return code;
}

static void note(struct race_scan *p, const struct touch *touch, struct note note)
{
	note.thread = MIN(touch->thread, MAX_ACTORS);
	diary_add(&p->diary, note);
}

static void make_touch(struct race_scan *p, uint64_t identity, unsigned int size,
		       struct touch touch, enum grip grip)
{
	uint64_t offset = p->address - scan_of(p, touch.thread)->object;
	bool is_direct = p->codes[touch.site].behaviour.flow == FLOW_ON;

	conflicts_touch(&p->conflicts, identity, size, touch);
	note(p, &touch,
	     (struct note){ identity, .kind = touch.writes ? DEED_WRITE : DEED_READ, size, grip,
			    !is_direct && offset < LARGEST_OBJECT ? offset : 0, is_direct });
}

/* Taking memory away counts as a store to what other threads have used of it. */
static void unmap(struct race_scan *p, const __u64 *regs, struct touch touch)
{
	uint64_t start = arch_syscall_argument(regs, 0), length = arch_syscall_argument(regs, 1);
	uint64_t identity = layout_identity(&p->layout, start);
	unsigned int left = UNMAPPED_ACCESSES;

	for (unsigned int i = p->diary.notes->len; left && i--;) {
		struct note used = g_array_index(p->diary.notes, struct note, i);

		if (used.size && used.thread != touch.thread && used.what - identity < length) {
			p->address = start + (used.what - identity);
			make_touch(p, used.what, used.size, touch, GRIP_NONE);
			left--;
		}
	}
}

static void make_call(struct race_scan *p, const __u64 *regs, struct touch touch)
{
	static const char *const unmappers[] = { "munmap", "mprotect", "madvise", NULL };
	const struct syscall *call = syscall_of(arch_syscall_number(regs));

	p->address = 0;
	touch.writes = true;
	/* Files, pipes and signals are shared too: such calls all count as writes to one place. */
	if (!(call->flags & SYSCALL_PRIVATE))
		make_touch(p, 0, 1, touch, GRIP_NONE);
	else if (call->effect == EFFECT_YIELD)
		note(p, &touch, (struct note){ .kind = DEED_YIELD });
	else if (g_strv_contains(unmappers, call->name) && p->unmappings++ < MAX_UNMAPPINGS)
		unmap(p, regs, touch);
}

static enum grip grip_of(const struct code *code, const struct code *site)
{
	if (code == site || !code->behaviour.is_atomic)
		return GRIP_NONE;
	return code->behaviour.may_lock ? GRIP_TAKES : GRIP_OTHER;
}

static void make_accesses(struct race_scan *p, struct code *code, const __u64 *regs,
			  struct touch touch)
{
	const struct code *site = &p->codes[touch.site];

	for (size_t i = 0; i < code->behaviour.nr_accesses; i++) {
		const struct access *access = &code->behaviour.accesses[i];

		p->address = access_address(access, regs);
		touch.writes = access->writes;
		if (site == code)
			look_for_update(scan_of(p, touch.thread), code, p->address, access->writes);
		make_touch(p, layout_identity(&p->layout, p->address), access->size, touch,
			   grip_of(code, site));
		/* What a child uses, fork() has read, maybe amid another thread's update. */
		if (p->forker)
			conflicts_touch(&p->conflicts,
					layout_private_identity(p->parent, p->address),
					access->size,
					(struct touch){ .time = p->time, .thread = p->forker });
	}
}

/* As a thread ends, the C library marks that in its descriptor. Any join is seen while all is stepped. */
static void look_for_parting(struct race_scan *p, const struct thread *thread,
			     const struct code *code, const __u64 *regs)
{
	if (code->owner == OWNER_RUNTIME && code->behaviour.is_atomic &&
	    code->behaviour.nr_accesses && !is_static(p, code->behaviour.accesses, regs) &&
	    thread->leader != thread->event.thread && !scan_of(p, thread->creator)->gap)
		conflicts_touch(
			&p->conflicts,
			layout_identity(&p->layout, access_address(code->behaviour.accesses, regs)),
			1, (struct touch){ .thread = thread->event.thread, .is_parting = true });
}

static void note_arrival(struct race_scan *p, const struct thread_scan *own,
			 const struct code *code, const struct touch *touch)
{
	const struct behaviour *behaviour = &code->behaviour;

	if (touch->inner)
		note(p, touch, (struct note){ code->pc, .kind = DEED_ARRIVE_INSIDE });
	else if (code == &p->codes[touch->site] && !own->in_plt_stub &&
		 (behaviour->nr_accesses || behaviour->flow == FLOW_CALL ||
		  behaviour->flow == FLOW_SYSCALL || behaviour->flow == FLOW_JUMP))
		note(p, touch, (struct note){ code->pc, .kind = DEED_ARRIVE });
}

static void visit(struct race_scan *p, const struct thread *thread,
		  const struct ibudget_record *record)
{
	struct thread_scan *own = scan_of(p, record->thread);
	struct code *code = code_of(p, thread, record), *site;
	const __u64 *regs = ibudget_record_regs(record);
	struct touch touch = { .time = p->time, .thread = record->thread };

	if (p->tap)
		p->tap(p->tap_context, thread, record);
	p->steps++;
	own->stale++;
	if (!code)
		return;
	if (!(code->seen_by >> record->thread % 64 & 1))
		note_new_code(p, own, code, regs);
	code->seen_by |= 1ULL << record->thread % 64;
	code->hits++;
	site = follow_flow(own, code);
	if (!site) {
		look_for_parting(p, thread, code, regs);
		return;
	}
	touch.site = site - p->codes;
	touch.is_static = code->is_static;
	touch.is_atomic = code->behaviour.is_atomic;
	if (code->owner == OWNER_RUNTIME && code->behaviour.nr_accesses &&
	    !code->behaviour.is_atomic)
		touch.inner = code - p->codes;
	site->synchronises |= code->behaviour.is_atomic || code->behaviour.flow == FLOW_SYSCALL;
	/* A function has it in the same register as a system call. */
	if (own->entry == code)
		own->object = arch_syscall_argument(regs, 0);
	note_arrival(p, own, code, &touch);
	if (code->behaviour.flow == FLOW_SYSCALL)
		make_call(p, regs, touch);
	make_accesses(p, code, regs, touch);
}

/* The user's call that @word returns to, or NULL. */
static struct code *call_behind(struct race_scan *p, uint64_t word)
{
	uint64_t address = arch_strip_signature(word);

	if (layout_owner(&p->layout, address) != OWNER_USER)
		return NULL;
	for (uint64_t pc = address - LONGEST_CALL; pc < address; pc++) {
		struct code *code = &p->codes[*slot_of(p, pc)];

		if (code->behaviour.flow == FLOW_CALL && end_of(code) == address)
			return code;
	}
	return NULL;
}

/* The first call that one of @words returns to, of those that are not yet well known. */
static struct code *find_call(struct race_scan *p, const __u64 *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct code *code = call_behind(p, words[i]);

		if (code && code->returns < RETURN_BURSTS)
			return code;
	}
	return NULL;
}

/*
 * Bursts end in long computations, and threads share what comes of them. So the next opens when
 * the innermost call returns. Its address may be in a register. A stale word does no harm.
 */
static struct code *call_to_await(struct race_scan *p, const struct thread *thread)
{
	__u64 stack[STACK_WORDS] = { 0 };

	memory_read(&thread->memory, thread->event.sp, stack, sizeof(stack));
	return find_call(p, thread->event.regs, ARRAY_SIZE(thread->event.regs)) ?:
		       find_call(p, stack, STACK_WORDS);
}

static bool is_in_burst(const struct race_scan *p, const struct thread_scan *own)
{
	return p->steps < MAX_STEPS && (p->is_short || own->stale < PATIENCE);
}

static bool has_point(const struct race_scan *p, const struct ibudget_request *request, uint64_t pc)
{
	for (unsigned int i = 0; i < request->nr_points; i++) {
		if (p->points[i].pc == pc)
			return true;
	}
	return false;
}

/* Adds the first of the candidates, from the @age-th latest on, that is new to the thread. */
static void add_point(struct race_scan *p, const struct candidates *candidates, uint64_t age,
		      unsigned int thread, struct ibudget_request *request)
{
	unsigned int count = MIN(candidates->count, NR_CANDIDATES);

	for (unsigned int i = 0; i < count && request->nr_points < FULL_SPEED_POINTS; i++) {
		uint64_t pc =
			candidates
				->pcs[(candidates->count - 1 - (age + i) % count) % NR_CANDIDATES];

		if (!has_seen(p, thread, pc) && !has_point(p, request, pc)) {
			p->points[request->nr_points++] = (struct ibudget_point){ pc, 1 };
			return;
		}
	}
}

/*
 * With no counter, no gap ends within a computation, and the points are not drawn again there. The
 * innermost call may be a stale word that never returns, so any one of those on the stack is awaited too.
 */
static void await_any_return(struct race_scan *p, const struct thread *thread,
			     struct ibudget_request *request)
{
	__u64 stack[STACK_WORDS] = { 0 };
	unsigned int found = 0;
	uint64_t pc = 0;

	memory_read(&thread->memory, thread->event.sp, stack, sizeof(stack));
	for (size_t i = 0; i < STACK_WORDS; i++) {
		const struct code *call = find_call(p, stack + i, 1);

		if (call && !has_point(p, request, end_of(call)) &&
		    !random_below(&p->random, ++found))
			pc = end_of(call);
	}
	if (pc)
		p->points[request->nr_points++] = (struct ibudget_point){ pc, 1 };
}

void race_scan_prepare(struct race_scan *p, const struct thread *thread,
		       struct ibudget_request *request)
{
	unsigned int number = thread->event.thread;
	struct thread_scan *own = scan_of(p, number);

	p->time = p->tree->sequence;
	diary_follow(&p->diary, p->tree, NULL);
	if (is_in_burst(p, own)) {
		if (p->tree->nr_processes > 1)
			read_layout(p, thread);
		request->flags |= IBUDGET_F_LOG;
		request->engine = IBUDGET_ENGINE_STEP;
		request->count = MIN(request->count, thread->event.instructions + CHUNK);
		return;
	}
	if (p->steps >= MAX_STEPS)
		return;
	measure_limit(p->tree->rule, &thread->event, less(own->gap_end, thread->count), request);
	if (request->nr_points)
		return;
	request->points = (uintptr_t)p->points;
	if (own->call)
		p->points[request->nr_points++] = (struct ibudget_point){ end_of(own->call), 1 };
	for (int i = 0; p->tree->rule.clock == BY_NOTHING && i < AWAITED_RETURNS; i++)
		await_any_return(p, thread, request);
	add_point(p, &own->frontier, 0, number, request);
	add_point(p, &p->stores, random_below(&p->random, NR_CANDIDATES), number, request);
	add_point(p, &own->frontier, random_below(&p->random, NR_CANDIDATES), number, request);
	add_point(p, &own->frontier, 0, number, request);
	add_point(p, &own->frontier, 0, number, request);
}

/* What it does from here on is not all seen. */
static void trust_joins(struct race_scan *p, const struct thread *creator)
{
	tree_for_each_in(thread, p->tree, &p->conflicts.unjoined) {
		if (thread->creator == creator->event.thread)
			bitset_put(&p->conflicts.unjoined, thread->event.thread, false);
	}
}

void race_scan_update(struct race_scan *p, const struct thread *thread)
{
	struct thread_scan *own = scan_of(p, thread->event.thread);
	bool was_in_burst = is_in_burst(p, own);
	uint64_t count = thread->count;
	const struct ibudget_record *record;
	struct code *call;

	if (was_in_burst && p->tree->nr_processes > 1)
		read_layout(p, thread);
	while (was_in_burst && ibudget_log_refill(p->log) > 0) {
		while ((record = ibudget_log_take(p->log)))
			visit(p, thread, record);
	}
	diary_follow(&p->diary, p->tree, thread);
	own = scan_of(p, thread->event.thread);
	if (was_in_burst && !is_in_burst(p, own)) {
		trust_joins(p, thread);
		own->gap = own->gap ? own->gap + own->gap / 4 : FIRST_GAP;
		own->gap_end = count + own->gap / 2 + random_below(&p->random, own->gap);
		own->entry = NULL;
		own->in_helper = false;
		own->call = call_to_await(p, thread);
	}
	call = !was_in_burst && thread->event.type == IBUDGET_EVENT_POINT ?
		       call_behind(p, thread->event.pc) :
		       NULL;
	if (call)
		call->returns++;
	if (!was_in_burst && (count >= own->gap_end || thread->event.type == IBUDGET_EVENT_POINT))
		own->stale = 0;
	if (thread->state == THREAD_BLOCKED && own->wakes++ < WAKE_BURSTS)
		own->stale = MIN(own->stale, PATIENCE - CHUNK);
}

/*
 * A function that synchronises is safe from others that do, so it needs no preemption inside. That
 * does not hold between getenv() and setenv(), of which only one takes the lock.
 */
static bool is_site(struct code *code)
{
	if (!code->caller)
		return code->words;
	return !code->meets_atomic &&
	       (!code->caller->synchronises || (code->rival && !code->rival->synchronises)) &&
	       code->caller->nr_inner++ < INNER_SITES;
}

void race_scan_end(struct race_scan *p, struct race_sites *sites)
{
	for (struct code *code = p->codes + 1; code < p->codes + p->nr_codes; code++) {
		unsigned int rank = code->is_bare ? 1 + code->is_static + code->is_update : 0;

		if (is_site(code))
			race_sites_add(sites, (struct race_site){ code->pc, code->address,
								  code->words, code->hits, rank,
								  code->writes, code->caller });
	}
	if (p->story)
		diary_tell(&p->diary, sites, p->known, p->story);
	diary_free(&p->diary);
	bitset_free(&p->conflicts.unjoined);
	layout_free(&p->layout);
	g_array_unref(p->threads);
	g_free(p->conflicts.cells);
	g_free(p->slots);
	g_free(p->codes);
	g_free(p);
}
