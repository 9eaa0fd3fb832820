// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "access.h"
#include "conflicts.h"
#include "device.h"
#include "maps.h"
#include "message.h"
#include "process.h"
#include "profile.h"
#include "random.h"
#include "schedule/registers.h"

#define MAX_STEPS 1000000 /* in a run */
#define CHUNK 1000 /* steps between two looks at the log, which is never half full */
#define LOG_CAPACITY 16384
#define NR_CODES (1U << 16)
#define PATIENCE 2000 /* steps with no new code, after which a window ends */
#define FIRST_GAP 50000
#define WAKE_WINDOWS 50 /* a thread is stepped after its first waits, where hand-overs happen */
#define NR_LEADS 64
#define NR_LOADS 4
#define STACK_WORDS 256 /* searched for return addresses */
#define LONGEST_CALL 8 /* in bytes */
#define RETURN_WINDOWS 4 /* behind each call */
#define ANCHOR_REACH 8192 /* an offset into a page, and one from there to a member */

/* The latest addresses that may lead somewhere new. */
struct leads {
	uint64_t pcs[NR_LEADS];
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
	unsigned int returns; /* of a call, that have opened a window */
	bool is_bare, is_static, is_update;
};

struct trail {
	struct leads frontier;
	struct code *entry; /* the user's call or jump that the thread is in, or NULL */
	struct code *call; /* that it was in when its window ended, or NULL */
	uint64_t stale; /* steps since new code */
	uint64_t gap, gap_end;
	uint64_t loads[NR_LOADS]; /* the addresses of the latest in the user's code */
	unsigned int nr_loads;
	unsigned int wakes;
	bool in_glue, in_helper, holds_lock;
};

struct race_profile {
	struct scheduler *scheduler;
	struct ibudget_log *log;
	struct race_sites *sites;
	struct conflicts conflicts;
	struct maps maps;
	unsigned int forker, parent; /* the thread and process that made that of @maps, or 0 */
	struct code *codes; /* in order of discovery */
	uint16_t *slots; /* a hash table of their indexes; 0 is none */
	unsigned int nr_codes;
	struct trail *trails;
	unsigned int nr_trails;
	struct leads stores; /* to static data: where any thread is worth catching */
	struct leads anchors;
	struct ibudget_point points[FULL_SPEED_POINTS];
	uint64_t steps, random, address;
	uint32_t time;
	bool is_short;
};

static void mark_site(void *context, uint16_t index, uint64_t word)
{
	struct race_profile *p = context;
	struct code *code = &p->codes[index];

	if (!code->words)
		code->address = p->address;
	code->words |= 1ULL << random_mix(word) % 64;
}

struct race_profile *race_profile_begin(struct scheduler *s, struct race_sites *sites,
					uint64_t seed, bool is_short)
{
	struct race_profile *p = must(malloc(sizeof(*p)));
	int error;

	*p = (struct race_profile){
		.scheduler = s,
		.sites = sites,
		.conflicts = { s, mark_site, p, NULL },
		.codes = must(calloc(NR_CODES, sizeof(struct code))),
		.slots = must(calloc(2UL * NR_CODES, sizeof(uint16_t))),
		.nr_codes = 1,
		.random = seed,
		.is_short = is_short,
	};
	error = ibudget_log_open(s->host.handle, LOG_CAPACITY, IBUDGET_L_REGS, &p->log);
	if (error)
		device_fail(error);
	return p;
}

static uint16_t *slot_of(const struct race_profile *p, uint64_t pc)
{
	size_t i = (random_mix(pc / 256) + pc) % (2UL * NR_CODES);

	while (p->slots[i] && p->codes[p->slots[i]].pc != pc)
		i = (i + 1) % (2UL * NR_CODES);
	return &p->slots[i];
}

static bool has_seen(const struct race_profile *p, unsigned int thread, uint64_t pc)
{
	return p->codes[*slot_of(p, pc)].seen_by >> thread % 64 & 1;
}

static struct trail *trail_of(struct race_profile *p, unsigned int thread)
{
	if (thread >= p->nr_trails) {
		p->trails = must(reallocarray(p->trails, 2UL * thread, sizeof(*p->trails)));
		memset(p->trails + p->nr_trails, 0,
		       (2UL * thread - p->nr_trails) * sizeof(*p->trails));
		p->nr_trails = 2 * thread;
	}
	return &p->trails[thread];
}

static void add_lead(struct leads *leads, uint64_t pc)
{
	leads->pcs[leads->count++ % NR_LEADS] = pc;
}

static const struct thread *leader_of(const struct scheduler *s, const struct thread *thread)
{
	return scheduler_find(s, thread->event.pid) ?: thread;
}

/* Through any living thread of the process. */
static void read_maps(struct race_profile *p, const struct thread *thread)
{
	const struct scheduler *s = p->scheduler;
	const struct thread *leader = leader_of(s, thread);

	p->forker = leader->creator;
	p->parent = p->forker ? leader_of(s, s->threads[p->forker])->event.thread : 0;
	maps_read(&p->maps, leader->event.thread,
		  thread->state == THREAD_EXITED ? thread->event.pid : thread->event.tid);
}

/* NULL once the table is full. */
static struct code *code_of(struct race_profile *p, const struct thread *thread,
			    const struct ibudget_record *record)
{
	uint16_t *slot = slot_of(p, record->pc);

	if (!*slot && p->nr_codes < NR_CODES) {
		if (!maps_owner(&p->maps, record->pc))
			read_maps(p, thread);
		*slot = p->nr_codes++;
		p->codes[*slot] = (struct code){ .pc = record->pc,
						 .behaviour = arch_behaviour(record),
						 .owner = maps_owner(&p->maps, record->pc) };
	}
	return *slot ? &p->codes[*slot] : NULL;
}

static bool is_near_anchor(const struct race_profile *p, uint64_t address, uint64_t reach)
{
	for (unsigned int i = 0; i < MIN(p->anchors.count, NR_LEADS); i++) {
		if (address - p->anchors.pcs[i] <= reach)
			return true;
	}
	return false;
}

static bool is_static(const struct race_profile *p, const struct access *access, const __u64 *regs)
{
	return (access->base == NO_REGISTER && access->segment == NO_REGISTER) ||
	       is_near_anchor(p, access_address(access, regs), ANCHOR_REACH);
}

static uint64_t end_of(const struct code *code)
{
	return code->pc + code->behaviour.length;
}

static void note_new_code(struct race_profile *p, struct trail *trail, struct code *code,
			  const __u64 *regs)
{
	const struct behaviour *behaviour = &code->behaviour;
	const struct access *access = behaviour->accesses;

	trail->stale = 0;
	if (code->owner != OWNER_USER)
		return;
	if (behaviour->flow == FLOW_FORK)
		add_lead(&trail->frontier, behaviour->target);
	if (behaviour->flow == FLOW_FORK || behaviour->flow == FLOW_CALL)
		add_lead(&trail->frontier, end_of(code));
	if (behaviour->anchor && !is_near_anchor(p, behaviour->anchor, 0))
		add_lead(&p->anchors, behaviour->anchor);
	if (code->hits || !behaviour->nr_accesses)
		return;
	code->is_static = is_static(p, access, regs);
	if (code->is_static && access->writes)
		add_lead(&p->stores, code->pc);
}

static void look_for_update(struct trail *trail, struct code *code, uint64_t address, bool writes)
{
	if (!writes)
		trail->loads[trail->nr_loads++ % NR_LOADS] = address;
	for (unsigned int i = 0; writes && i < NR_LOADS; i++)
		code->is_update |= trail->loads[i] == address;
	/* An atomic instruction is no better, if it acts on what an earlier load has seen. */
	code->is_bare |= code->is_update && !trail->holds_lock;
}

/* Returns the site that the instruction's accesses stand for, or NULL. */
static struct code *follow_flow(struct trail *trail, struct code *code)
{
	enum flow flow = code->behaviour.flow;

	if (code->owner != OWNER_USER) {
		if (code->behaviour.is_atomic)
			trail->holds_lock = code->behaviour.may_lock;
		return code->owner == OWNER_RUNTIME ? trail->entry : NULL;
	}
	/* A helper is linked into the program, but is no more the user's than the C library is. */
	if (trail->in_helper || (flow == FLOW_HELPER && trail->in_glue && trail->entry)) {
		trail->in_helper = flow != FLOW_RETURN;
		trail->in_glue = false;
		return trail->entry;
	}
	trail->in_glue = flow == FLOW_GLUE || (flow == FLOW_JUMP && trail->in_glue);
	if (!trail->in_glue)
		trail->entry = flow == FLOW_CALL || flow == FLOW_JUMP ? code : NULL;
	code->is_bare |= !trail->holds_lock && !code->behaviour.is_atomic && flow == FLOW_ON;
	return code;
}

/* Files, pipes and signals are shared too: such calls all count as writes to one place. */
static bool is_shared_call(long nr)
{
	static const long own[] = { SYS_futex,		SYS_mmap,
				    SYS_munmap,		SYS_mprotect,
				    SYS_madvise,	SYS_brk,
				    SYS_rt_sigprocmask, SYS_set_robust_list,
				    SYS_rseq,		SYS_clone,
				    SYS_clone3,		SYS_exit,
				    SYS_exit_group,	SYS_gettid,
				    SYS_getpid,		SYS_sched_yield,
				    SYS_clock_gettime,	SYS_clock_nanosleep,
				    SYS_wait4,		SYS_rt_sigaction };

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (own[i] == nr)
			return false;
	}
	return true;
}

static void visit(struct race_profile *p, const struct thread *thread,
		  const struct ibudget_record *record)
{
	struct trail *trail = trail_of(p, record->thread);
	struct code *code = code_of(p, thread, record), *site;
	const __u64 *regs = ibudget_record_regs(record);
	struct touch touch = { .time = p->time, .thread = record->thread, .writes = true };

	p->steps++;
	trail->stale++;
	if (!code)
		return;
	if (!(code->seen_by >> record->thread % 64 & 1))
		note_new_code(p, trail, code, regs);
	code->seen_by |= 1ULL << record->thread % 64;
	code->hits++;
	site = follow_flow(trail, code);
	if (!site)
		return;
	touch.site = site - p->codes;
	p->address = 0;
	if (code->behaviour.flow == FLOW_SYSTEM_CALL &&
	    is_shared_call(arch_system_call_number(regs)))
		conflicts_touch(&p->conflicts, 0, 1, touch);
	for (size_t i = 0; i < code->behaviour.nr_accesses; i++) {
		const struct access *access = &code->behaviour.accesses[i];

		p->address = access_address(access, regs);
		touch.writes = access->writes;
		if (site == code)
			look_for_update(trail, code, p->address, access->writes);
		conflicts_touch(&p->conflicts, maps_identity(&p->maps, p->address), access->size,
				touch);
		/* What a child uses, fork() has read, maybe amid another thread's update. */
		if (p->forker)
			conflicts_touch(&p->conflicts, maps_private_identity(p->parent, p->address),
					access->size,
					(struct touch){ .time = p->time, .thread = p->forker });
	}
}

/* The first call that one of @words returns to, of those that are not yet well known. */
static struct code *find_call(struct race_profile *p, const __u64 *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t address = arch_strip_signature(words[i]);

		if (maps_owner(&p->maps, address) != OWNER_USER)
			continue;
		for (uint64_t pc = address - LONGEST_CALL; pc < address; pc++) {
			struct code *code = &p->codes[*slot_of(p, pc)];

			if (code->behaviour.flow == FLOW_CALL && end_of(code) == address &&
			    code->returns < RETURN_WINDOWS)
				return code;
		}
	}
	return NULL;
}

/*
 * Windows end in long computations, and threads share what comes of them. So the next opens when
 * the innermost call returns. Its address may be in a register. A stale word does no harm.
 */
static struct code *call_to_await(struct race_profile *p, const struct thread *thread)
{
	__u64 stack[STACK_WORDS] = { 0 };

	process_read(thread->event.tid, thread->event.sp, stack, sizeof(stack));
	return find_call(p, thread->event.regs, ARRAY_SIZE(thread->event.regs)) ?:
		       find_call(p, stack, STACK_WORDS);
}

static bool is_in_window(const struct race_profile *p, const struct trail *trail)
{
	return p->steps < MAX_STEPS && (p->is_short || trail->stale < PATIENCE);
}

/* Adds the first of the leads, from the @age-th latest on, that is new to the thread. */
static void add_point(struct race_profile *p, const struct leads *leads, uint64_t age,
		      unsigned int thread, struct ibudget_request *request)
{
	unsigned int count = MIN(leads->count, NR_LEADS);

	for (unsigned int i = 0; i < count && request->nr_points < FULL_SPEED_POINTS; i++) {
		uint64_t pc = leads->pcs[(leads->count - 1 - (age + i) % count) % NR_LEADS];
		bool is_known = has_seen(p, thread, pc);

		for (unsigned int j = 0; j < request->nr_points; j++)
			is_known |= p->points[j].pc == pc;
		if (!is_known) {
			p->points[request->nr_points++] = (struct ibudget_point){ pc, 1 };
			return;
		}
	}
}

void race_profile_shape(struct race_profile *p, const struct thread *thread,
			struct ibudget_request *request)
{
	unsigned int number = thread->event.thread;
	struct trail *trail = trail_of(p, number);

	p->time = p->scheduler->time;
	if (is_in_window(p, trail)) {
		if (p->scheduler->nr_processes > 1)
			read_maps(p, thread);
		request->flags |= IBUDGET_F_LOG;
		request->engine = IBUDGET_ENGINE_STEP;
		request->count = MIN(request->count, thread->event.instructions + CHUNK);
		return;
	}
	if (p->steps >= MAX_STEPS)
		return;
	request->count = MIN(request->count, trail->gap_end);
	if (request->nr_points)
		return;
	request->points = (uintptr_t)p->points;
	if (trail->call)
		p->points[request->nr_points++] = (struct ibudget_point){ end_of(trail->call), 1 };
	add_point(p, &trail->frontier, 0, number, request);
	add_point(p, &p->stores, random_below(&p->random, NR_LEADS), number, request);
	add_point(p, &trail->frontier, random_below(&p->random, NR_LEADS), number, request);
	add_point(p, &trail->frontier, 0, number, request);
	add_point(p, &trail->frontier, 0, number, request);
}

void race_profile_update(struct race_profile *p, const struct thread *thread)
{
	struct trail *trail = trail_of(p, thread->event.thread);
	bool was_in_window = is_in_window(p, trail);
	uint64_t count = thread->event.instructions;
	const struct ibudget_record *record;

	if (was_in_window && p->scheduler->nr_processes > 1)
		read_maps(p, thread);
	while (was_in_window && ibudget_log_refill(p->log) > 0) {
		while ((record = ibudget_log_take(p->log)))
			visit(p, thread, record);
	}
	trail = trail_of(p, thread->event.thread);
	if (was_in_window && !is_in_window(p, trail)) {
		trail->gap = trail->gap ? trail->gap + trail->gap / 4 : FIRST_GAP;
		trail->gap_end = count + trail->gap / 2 + random_below(&p->random, trail->gap);
		trail->entry = NULL;
		trail->in_helper = false;
		trail->call = call_to_await(p, thread);
	}
	if (!was_in_window && trail->call && thread->event.pc == end_of(trail->call))
		trail->call->returns++;
	if (!was_in_window &&
	    (count >= trail->gap_end || thread->event.type == IBUDGET_EVENT_POINT))
		trail->stale = 0;
	if (thread->state == THREAD_BLOCKED && trail->wakes++ < WAKE_WINDOWS)
		trail->stale = MIN(trail->stale, PATIENCE - CHUNK);
}

void race_profile_end(struct race_profile *p)
{
	for (const struct code *code = p->codes + 1; code < p->codes + p->nr_codes; code++) {
		unsigned int rank = code->is_bare ? 1 + code->is_static + code->is_update : 0;

		if (code->words)
			race_sites_add(p->sites,
				       (struct race_site){ code->pc, code->address, code->words,
							   code->hits, rank });
	}
}
