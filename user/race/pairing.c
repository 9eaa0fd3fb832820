// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "race/identity.h"
#include "race/imports.h"
#include "race/nature.h"
#include "race/order.h"
#include "race/pairing.h"
#include "race/realm.h"
#include "race/shadow.h"
#include "symbols/frames.h"
#include "symbols/spans.h"

#define NR_CODES (1U << 16)
#define LONGEST_SINGLE 64 /* bytes: any longer access is in bulk */
#define BULK_END 8192 /* bytes that are followed at each end of one */
#define MOST_BULK (64UL << 20) /* bytes in a run, after which only the first of each count */
#define PAIR_KEY(a, b) GUINT_TO_POINTER((unsigned int)MIN(a, b) << 16 | MAX(a, b))

struct known_code {
	struct race_spot spot;
	enum realm realm;
	uint64_t entry; /* of the C library's function that it has last called, or 0 */
	uint64_t address; /* of its latest access */
	bool joins;
	bool is_judged; /* its spot has its nature */
};

/* A call or a jump that may yet lead into the C library. */
struct departure {
	unsigned int code; /* 0 for none */
	uint64_t callee;
	__u64 regs[IBUDGET_NR_REGS];
};

struct follower {
	struct departure departure;
	const struct known_code *last; /* or NULL */
	GHashTable *arrivals; /* by code; or NULL */
	unsigned int joined; /* the thread that it has asked to join, or 0 */
	bool in_stub, was_blocked;
};

struct pairing {
	struct target *target;
	struct pairs *pairs;
	struct order *order;
	struct shadow shadow;
	struct layout layout;
	struct atomics atomics;
	struct known_code *codes; /* 0 is none */
	unsigned int nr_codes;
	GHashTable *indexes; /* of those, by pc */
	GHashTable *bonds; /* one more than the weakest that two codes have had */
	GHashTable *callees; /* names, by entry */
	GArray *followers; /* by number */
	unsigned int nr_threads; /* that the order knows of */
	uint64_t steps, bulk;
	const struct thread *reader; /* a living thread of the process that has run */
	uint64_t address; /* of the swath that is being followed */
};

static struct symbols *symbols_of(struct pairing *p, uint64_t pc)
{
	struct symbols *symbols = symbol_cache_get(&p->target->symbols, p->reader);

	symbols->memory = p->reader->memory;
	if (!symbols_module_at(symbols, pc))
		symbols_refresh(symbols);
	return symbols;
}

static enum nature nature_of(struct pairing *p, const struct known_code *code)
{
	if (code->realm == REALM_CONTAINER)
		return NATURE_PLAIN;
	return nature_of_spot(&p->atomics, symbols_of(p, code->spot.pc), &code->spot,
			      code->address);
}

static bool is_users(struct pairing *p, uint64_t pc)
{
	struct place place = { .pc = pc };

	if (!frames_is_in_system(symbols_of(p, pc), pc))
		symbols_add_line(symbols_of(p, pc), &place);
	return place.file && atomics_is_users_file(place.file);
}

/* An earlier run may have done the work. Returns the spot's index, or -1. */
static int enrol(struct pairing *p, struct known_code *code)
{
	unsigned int known = p->pairs->nr_spots;
	int index = pairs_add_spot(p->pairs, &code->spot);

	if (index == (int)known) {
		p->pairs->spots[index].nature = nature_of(p, code);
		p->pairs->spots[index].is_users = is_users(p, code->spot.pc);
	}
	if (index >= 0)
		code->spot.nature = p->pairs->spots[index].nature;
	code->is_judged = index >= 0;
	return index;
}

static void add_pair(void *context, const struct imprint *earlier, const struct imprint *later,
		     uint64_t offset)
{
	struct pairing *p = context;
	enum bond bond = order_bond(p->order, earlier->thread, earlier->time, later->thread);
	void *key = PAIR_KEY(earlier->code, later->code);
	unsigned int known = GPOINTER_TO_UINT(g_hash_table_lookup(p->bonds, key));
	int first, second;
	struct pair pair;

	if (bond == BOND_EVERY_RUN || (known && known <= bond + 1))
		return;
	g_hash_table_insert(p->bonds, key, GUINT_TO_POINTER(bond + 1));
	first = enrol(p, &p->codes[earlier->code]);
	second = enrol(p, &p->codes[later->code]);
	pair = (struct pair){ { { first, earlier->thread, earlier->arrival },
				{ second, later->thread, later->arrival } },
			      p->address + offset,
			      bond == BOND_NONE };
	if (first >= 0 && second >= 0 && pairs_nature(p->pairs, &pair) != NATURE_ATOMIC)
		pairs_add(p->pairs, &pair);
}

struct pairing *pairing_begin(struct target *target, struct pairs *pairs)
{
	struct pairing *p = g_new(struct pairing, 1);

	*p = (struct pairing){
		.target = target,
		.pairs = pairs,
		.order = order_new(),
		.shadow = { .found = add_pair, .context = p },
		.codes = g_new0(struct known_code, NR_CODES),
		.nr_codes = 1,
		.indexes = g_hash_table_new(NULL, NULL),
		.bonds = g_hash_table_new(NULL, NULL),
		.callees = g_hash_table_new(NULL, NULL),
		.followers = array_new(struct follower),
	};
	return p;
}

static struct follower *follower_of(struct pairing *p, unsigned int thread)
{
	return array_at(p->followers, struct follower, thread);
}

/* NULL once the table is full. */
static struct known_code *code_of(struct pairing *p, const struct ibudget_record *record)
{
	void *key = GSIZE_TO_POINTER(record->pc);
	struct known_code *code = &p->codes[GPOINTER_TO_UINT(g_hash_table_lookup(p->indexes, key))];
	struct race_spot *spot = &code->spot;

	if (spot->pc && !memcmp(spot->code, record->code, spot->behaviour.length))
		return code;
	if (p->nr_codes == NR_CODES) {
		p->pairs->has_overflowed = true;
		return NULL;
	}
	g_hash_table_insert(p->indexes, key, GUINT_TO_POINTER(p->nr_codes));
	code = &p->codes[p->nr_codes++];
	spot = &code->spot;
	*spot = (struct race_spot){ record->pc, .behaviour = arch_behaviour(record),
				    .manner.laps = NO_REGISTER };
	memcpy(spot->code, record->code, sizeof(spot->code));
	if (spot->behaviour.nr_accesses)
		spot->manner = arch_manner(record, &spot->behaviour);
	code->realm = realm_of(symbols_of(p, record->pc), record->pc);
	return code;
}

static uint64_t identity_of(struct pairing *p, uint64_t address)
{
	const struct thread *reader = p->reader;

	if (p->target->tree.nr_processes > 1 && p->layout.process != reader->leader)
		layout_read(&p->layout, reader->leader, reader->event.tid);
	return p->layout.process == reader->leader ?
		       layout_identity(&p->layout, address) :
		       layout_private_identity(reader->leader, address);
}

static void touch(struct pairing *p, uint64_t address, uint64_t size, struct imprint imprint)
{
	p->address = address;
	shadow_touch(&p->shadow, identity_of(p, address), size, imprint);
}

static void touch_swath(struct pairing *p, const struct swath *swath, struct imprint imprint)
{
	uint64_t head = MIN(swath->size, p->bulk < MOST_BULK ? BULK_END : LONGEST_SINGLE);
	uint64_t tail = MIN(swath->size - head, head);

	imprint.writes = swath->writes;
	imprint.is_bulk = swath->size > LONGEST_SINGLE;
	p->bulk += imprint.is_bulk ? head + tail : 0;
	touch(p, swath->address, head, imprint);
	touch(p, swath->address + swath->size - tail, tail, imprint);
}

static uint32_t count_arrival(struct follower *own, unsigned int code)
{
	void *key = GUINT_TO_POINTER(code);
	uint32_t arrival;

	own->arrivals = own->arrivals ?: g_hash_table_new(NULL, NULL);
	arrival = GPOINTER_TO_UINT(g_hash_table_lookup(own->arrivals, key)) + 1;
	g_hash_table_insert(own->arrivals, key, GUINT_TO_POINTER(arrival));
	return arrival;
}

static void take_accesses(struct pairing *p, unsigned int thread, struct known_code *code,
			  const __u64 *regs)
{
	struct footprint footprint = spot_footprint(&code->spot, regs, &p->reader->memory);
	struct imprint imprint = { thread, order_now(p->order, thread),
				   count_arrival(follower_of(p, thread), code - p->codes),
				   .code = code - p->codes };

	code->address = footprint.swaths[0].address;
	for (size_t i = 0; i < MAX_SWATHS; i++)
		touch_swath(p, &footprint.swaths[i], imprint);
}

static const char *name_of_callee(struct pairing *p, uint64_t caller, uint64_t entry)
{
	void *key = GSIZE_TO_POINTER(entry);
	const char *name = g_hash_table_lookup(p->callees, key);
	struct symbols *symbols;

	if (name)
		return name;
	symbols = symbols_of(p, caller);
	name = symbols->loader ? imports_name(symbols, caller, entry) :
				 spans_place(symbols, entry).symbol;
	name = g_intern_string(name ?: "");
	g_hash_table_insert(p->callees, key, (char *)name);
	return name;
}

static unsigned int thread_with_handle(const struct pairing *p, uint64_t handle)
{
	for (unsigned int number = MIN(p->nr_threads, ORDERED_THREADS); number; number--) {
		const struct thread *thread = tree_thread(&p->target->tree, number);

		if (thread->leader == p->reader->leader && arch_is_in_pthread(thread, handle))
			return number;
	}
	return 0;
}

static void enter_library(struct pairing *p, unsigned int thread, uint64_t entry)
{
	struct follower *own = follower_of(p, thread);
	const struct departure *departure = &own->departure;
	struct known_code *call = &p->codes[departure->code];
	struct race_spot *spot = &call->spot;

	if (!call->entry) {
		const char *name = name_of_callee(p, spot->pc, entry);

		call->entry = entry;
		call->joins = !strcmp(name, "pthread_join") || !strcmp(name, "thrd_join");
		spot->routine = routine_named(name);
		/* Threads may fill one table of a locale at once, with the same bytes. */
		if (call->realm == REALM_RUNTIME && !routine_ends_life(spot->routine))
			spot->routine = NULL;
		if (spot_points_to(spot, departure->regs, &p->reader->memory, departure->callee))
			spot->callee = departure->callee;
	}
	if (call->entry == entry && call->joins)
		own->joined = thread_with_handle(p, arch_call_argument(departure->regs, 0));
	if (call->entry == entry && spot->routine)
		take_accesses(p, thread, call, departure->regs);
}

/* The way from a call to its function may lead through the linker's stubs, and through the loader. */
static void follow_calls(struct pairing *p, const struct ibudget_record *record,
			 const struct known_code *code)
{
	struct follower *own = follower_of(p, record->thread);
	struct departure *departure = &own->departure;
	const struct known_code *last = own->last;
	enum flow flow = code->spot.behaviour.flow;

	own->last = code;
	own->in_stub = flow == FLOW_PLT_STUB || (flow == FLOW_JUMP && own->in_stub);
	if (departure->code && !departure->callee)
		departure->callee = record->pc;
	if (code->realm == REALM_LOADER || (own->in_stub && code->realm != REALM_C_LIBRARY))
		return;
	if (code->realm != REALM_C_LIBRARY) {
		departure->code = flow == FLOW_CALL || flow == FLOW_JUMP ? code - p->codes : 0;
		departure->callee = 0;
		if (departure->code)
			memcpy(departure->regs, ibudget_record_regs(record),
			       sizeof(departure->regs));
		return;
	}
	/* The loader calls the library too, to have it pick the function for this CPU. */
	if (!departure->code || !last || last->realm == REALM_C_LIBRARY ||
	    (last->realm == REALM_LOADER && last->spot.behaviour.flow != FLOW_JUMP))
		return;
	enter_library(p, record->thread, record->pc);
	departure->code = 0;
}

static void finish_join(struct pairing *p, unsigned int thread)
{
	struct follower *own = follower_of(p, thread);

	if (tree_thread(&p->target->tree, own->joined)->state == THREAD_EXITED)
		order_join(p->order, thread, own->joined);
	own->joined = 0;
}

static void learn_of_threads(struct pairing *p)
{
	while (p->nr_threads < p->target->tree.nr_threads) {
		const struct thread *thread = tree_thread(&p->target->tree, ++p->nr_threads);

		order_create(p->order, thread->creator, p->nr_threads);
	}
}

static const struct thread *reader_for(const struct pairing *p, const struct thread *thread)
{
	if (thread->state != THREAD_EXITED)
		return thread;
	if (p->reader && p->reader->leader == thread->leader && p->reader->state != THREAD_EXITED)
		return p->reader;
	tree_for_each(other, &p->target->tree) {
		if (other->leader == thread->leader && other->state != THREAD_EXITED &&
		    other->state != THREAD_UNBORN)
			return other;
	}
	return NULL;
}

void pairing_visit(void *context, const struct thread *thread, const struct ibudget_record *record)
{
	const __u64 *regs = ibudget_record_regs(record);
	struct pairing *p = context;
	struct known_code *code;
	const struct race_spot *spot;

	p->steps++;
	p->reader = reader_for(p, thread);
	code = p->reader ? code_of(p, record) : NULL;
	if (!code)
		return;
	spot = &code->spot;
	if (code->realm != REALM_C_LIBRARY && code->realm != REALM_LOADER &&
	    follower_of(p, record->thread)->joined)
		finish_join(p, record->thread);
	follow_calls(p, record, code);
	if (!spot->behaviour.nr_accesses || spot->routine || spot->manner.form == FORM_HINT)
		return;
	if (code->realm <= REALM_CONTAINER)
		take_accesses(p, record->thread, code, regs);
	if (spot->manner.form == FORM_ATOMIC || (code->is_judged && spot->nature == NATURE_ATOMIC))
		order_synchronise(p->order, record->thread,
				  identity_of(p, access_address(spot->behaviour.accesses, regs)),
				  spot->behaviour.accesses[0].writes);
}

void pairing_follow(struct pairing *p, const struct thread *thread)
{
	const struct tree *tree = &p->target->tree;

	learn_of_threads(p);
	tree_for_each_in(other, tree, &tree->runnable) {
		struct follower *own = follower_of(p, other->event.thread);

		if (own->was_blocked && other != thread)
			order_wake(p->order, thread->event.thread, other->event.thread);
		own->was_blocked = false;
	}
	follower_of(p, thread->event.thread)->was_blocked = thread->state == THREAD_BLOCKED;
	/* The process may have mapped more. */
	p->layout.process = 0;
}

struct pairing_progress pairing_progress(const struct pairing *p)
{
	return (struct pairing_progress){ p->steps, p->nr_codes + p->shadow.new_words };
}

void pairing_end(struct pairing *p)
{
	array_for_each(struct follower, own, p->followers)
		g_clear_pointer(&own->arrivals, g_hash_table_unref);
	g_array_unref(p->followers);
	g_hash_table_unref(p->callees);
	g_hash_table_unref(p->bonds);
	g_hash_table_unref(p->indexes);
	atomics_free(&p->atomics);
	layout_free(&p->layout);
	g_free(p->shadow.shades);
	g_free(p->codes);
	g_free(p->order);
	g_free(p);
}
