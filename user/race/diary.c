// SPDX-License-Identifier: GPL-2.0
#include "race/diary.h"

#define VARIABLES_OF_A_VISIT 6
#define MAX_HOLDS 16
#define SMALLEST_MEMBER 4
#define MUTEX_SIZE 24 /* its owner and its counts lie behind the word that is taken */

struct variable {
	unsigned int thread; /* the first to use it */
	unsigned int number; /* in the story, plus 1 */
	bool is_direct; /* some site uses it itself */
	bool is_shared, is_written, is_gripped, is_lock, is_no_lock;
};

/* A lock that a thread may hold. */
struct hold {
	uint64_t address;
	struct note *taken; /* NULL once it is released */
	unsigned int visit; /* in which that happened */
};

/* A *visit* is all that a thread does from one arrival at a site to its next instruction. */
struct actor {
	struct hold holds[MAX_HOLDS]; /* the latest */
	unsigned int nr_holds;
	unsigned int visit;
	bool is_at_site;
	bool has_gripped; /* since it last arrived anywhere */
	bool is_at_lock; /* its latest atomic instruction was to take one */
	unsigned int told[VARIABLES_OF_A_VISIT],
		nr_told; /* deeds, since it last could be stopped */
	struct deed *wait;
};

struct teller {
	GHashTable *variables; /* by address */
	unsigned int nr_numbered;
	struct actor actors[MAX_ACTORS];
	struct story *story;
};

struct diary diary_new(unsigned int room)
{
	return (struct diary){ array_new(struct note), room, .nr_threads = 1 };
}

void diary_free(struct diary *diary)
{
	g_array_unref(diary->notes);
	bitset_free(&diary->waiting);
}

void diary_add(struct diary *diary, struct note note)
{
	if (diary->notes->len < diary->room)
		g_array_append_val(diary->notes, note);
}

static void add_deed(struct diary *diary, const struct thread *thread, enum deed_kind kind,
		     uint64_t what)
{
	diary_add(diary,
		  (struct note){ what, MIN(thread->event.thread, MAX_ACTORS), .kind = kind });
}

void diary_follow(struct diary *diary, const struct tree *tree, const struct thread *mover)
{
	while (diary->nr_threads < tree->nr_threads) {
		unsigned int creator = tree_thread(tree, ++diary->nr_threads)->creator;

		add_deed(diary, tree_thread(tree, creator ?: 1), DEED_SPAWN, diary->nr_threads);
	}
	bitset_for_each(number, &diary->waiting) {
		if (bitset_has(&tree->blocked, number))
			continue;
		bitset_put(&diary->waiting, number, false);
		if (mover && mover->event.thread != number)
			add_deed(diary, mover,
				 mover->state == THREAD_EXITED ? DEED_WAKE_BY_EXIT : DEED_WAKE,
				 number);
	}
	if (mover && mover->state == THREAD_BLOCKED) {
		bitset_put(&diary->waiting, mover->event.thread, true);
		add_deed(diary, mover, DEED_WAIT, 0);
	}
}

static bool is_access(const struct note *note)
{
	return note->kind >= DEED_READ && note->kind <= DEED_UNLOCK;
}

static bool names_a_thread(const struct note *note)
{
	return note->kind >= DEED_SPAWN && note->kind <= DEED_WAKE_BY_EXIT;
}

/* An arrival at 0 is left where a visit ends. */
static void keep_visits(struct teller *teller, GArray *notes, GHashTable *pcs)
{
	unsigned int kept = 0;

	array_for_each(struct note, note, notes) {
		struct actor *actor = &teller->actors[note->thread % MAX_ACTORS];
		bool is_kept = !is_access(note) || actor->is_at_site;

		if (note->thread >= MAX_ACTORS ||
		    (names_a_thread(note) && note->what >= MAX_ACTORS))
			break;
		if (note->kind <= DEED_ARRIVE_INSIDE)
			is_kept = g_hash_table_contains(pcs, GSIZE_TO_POINTER(note->what));
		if (note->kind == DEED_ARRIVE && actor->is_at_site && !is_kept)
			g_array_index(notes, struct note, kept++) =
				(struct note){ .thread = note->thread, .kind = DEED_ARRIVE };
		if (note->kind == DEED_ARRIVE)
			actor->is_at_site = is_kept;
		if (is_kept)
			g_array_index(notes, struct note, kept++) = *note;
	}
	g_array_set_size(notes, kept);
}

static struct variable *find(const struct teller *teller, uint64_t address)
{
	return g_hash_table_lookup(teller->variables, GSIZE_TO_POINTER(address));
}

static struct hold *hold_of(struct actor *actor, uint64_t address)
{
	struct hold *hold = actor->holds;

	while (hold < actor->holds + MAX_HOLDS && hold->address != address)
		hold++;
	if (hold == actor->holds + MAX_HOLDS) {
		hold = &actor->holds[actor->nr_holds++ % MAX_HOLDS];
		*hold = (struct hold){ .address = address };
	}
	return hold;
}

/*
 * A lock is taken in one visit and released in a later one. A wait for a condition releases it, and
 * takes it again in the same. Only the first thread can hold one from before the notes began.
 */
static void follow_grip(struct actor *actor, struct note *note, struct variable *variable)
{
	struct hold *hold = hold_of(actor, note->what);
	bool is_same_visit = hold->visit == actor->visit;

	variable->is_gripped = true;
	if (is_same_visit && hold->taken)
		return;
	hold->visit = actor->visit;
	if (note->grip == GRIP_TAKES || is_same_visit) {
		hold->taken = note;
	} else if (hold->taken) {
		hold->taken->kind = DEED_LOCK;
		hold->taken = NULL;
		note->kind = DEED_UNLOCK;
		variable->is_lock = true;
	} else {
		variable->is_no_lock |= note->thread != 1;
	}
}

/* A condition or a semaphore is one variable, whatever its members. NULL for anything else. */
static struct variable *object_of(const struct teller *teller, const struct note *note)
{
	struct variable *object = note->offset ? find(teller, note->what - note->offset) : NULL;

	return object && object->is_gripped ? object : NULL;
}

static void count_use(struct variable *variable, const struct note *note)
{
	if (!variable)
		return;
	variable->thread = variable->thread ?: note->thread;
	variable->is_shared |= variable->thread != note->thread;
	variable->is_direct |= note->is_direct;
	variable->is_written |= note->kind != DEED_READ;
}

/* A variable is an address at which an access begins. */
static void find_variables(struct teller *teller, GArray *notes)
{
	array_for_each(struct note, note, notes) {
		struct actor *actor = &teller->actors[note->thread];

		actor->visit += note->kind == DEED_ARRIVE;
		if (is_access(note) && !find(teller, note->what))
			g_hash_table_insert(teller->variables, GSIZE_TO_POINTER(note->what),
					    g_new0(struct variable, 1));
		if (note->grip)
			follow_grip(actor, note, find(teller, note->what));
	}
	array_for_each(struct note, note, notes) {
		count_use(object_of(teller, note), note);
		for (unsigned int at = 0; at < note->size; at += SMALLEST_MEMBER)
			count_use(find(teller, note->what + at), note);
	}
}

static struct deed *tell(struct teller *teller, const struct note *note, enum deed_kind kind,
			 uint64_t what)
{
	struct deed *deed = &teller->story->at[teller->story->count++];

	*deed = (struct deed){ what, note->thread, kind };
	return deed;
}

static unsigned int number_of(struct teller *teller, struct variable *variable)
{
	variable->number = variable->number ?: ++teller->nr_numbered;
	return variable->number - 1;
}

/*
 * What a site uses itself is always told, so that stories compare. A call uses much that is its own,
 * and for what it does under a lock of its own, as printf() does, the lock says enough.
 */
static bool is_worth_telling(const struct actor *actor, const struct note *note,
			     const struct variable *variable, uint64_t address)
{
	if (note->is_direct && address == note->what)
		return true;
	return variable->is_shared && variable->is_written &&
	       (variable->is_direct || variable->is_gripped || !actor->has_gripped);
}

static void tell_use(struct teller *teller, const struct note *note, uint64_t address)
{
	struct variable *variable = find(teller, address);
	struct actor *actor = &teller->actors[note->thread];
	enum deed_kind kind = note->kind == DEED_READ ? DEED_READ : DEED_WRITE;

	if (!variable || !is_worth_telling(actor, note, variable, address))
		return;
	for (unsigned int i = 0; i < actor->nr_told; i++) {
		struct deed *deed = &teller->story->at[actor->told[i]];

		if (deed->what + 1 == variable->number) {
			deed->kind = MAX(deed->kind, kind);
			return;
		}
	}
	if (actor->nr_told < VARIABLES_OF_A_VISIT) {
		actor->told[actor->nr_told++] = teller->story->count;
		tell(teller, note, kind, number_of(teller, variable));
	}
}

static bool is_lock(const struct variable *variable)
{
	return variable && variable->is_lock && !variable->is_no_lock;
}

static bool is_in_lock(const struct teller *teller, uint64_t address)
{
	for (unsigned int back = SMALLEST_MEMBER; back < MUTEX_SIZE; back += SMALLEST_MEMBER) {
		if (is_lock(find(teller, address - back)))
			return true;
	}
	return false;
}

static void tell_access(struct teller *teller, const struct note *note)
{
	struct actor *actor = &teller->actors[note->thread];
	struct variable *variable = find(teller, note->what);

	actor->has_gripped |= note->grip;
	if (note->grip)
		actor->is_at_lock = is_lock(variable) && note->kind != DEED_UNLOCK;
	if (is_lock(variable) && note->kind >= DEED_LOCK)
		tell(teller, note, note->kind, number_of(teller, variable));
	if (is_lock(variable) || is_in_lock(teller, note->what))
		return;
	if (object_of(teller, note)) {
		tell_use(teller, note, note->what - note->offset);
		return;
	}
	for (unsigned int at = 0; at < note->size; at += SMALLEST_MEMBER)
		tell_use(teller, note, note->what + at);
}

/* Who waits for a lock, and for whom, is up to each order of the threads, and no part of the story. */
static void tell_note(struct teller *teller, const struct note *note)
{
	struct actor *actor = &teller->actors[note->thread];
	struct deed **wait = names_a_thread(note) ? &teller->actors[note->what].wait : NULL;

	if (is_access(note)) {
		tell_access(teller, note);
		return;
	}
	actor->nr_told = 0;
	actor->wait = NULL;
	if (note->kind == DEED_WAIT) {
		actor->wait = actor->is_at_lock ? NULL : tell(teller, note, DEED_WAIT, 0);
	} else if (!wait || note->kind == DEED_SPAWN) {
		actor->is_at_lock = false;
		actor->has_gripped = false;
		if (note->what || note->kind != DEED_ARRIVE)
			tell(teller, note, note->kind, note->what);
	} else if (*wait) {
		(*wait)->what = teller->story->count;
		*wait = NULL;
		tell(teller, note, note->kind, note->what);
	}
}

static void add_pcs(GHashTable *pcs, const struct race_sites *sites)
{
	for (unsigned int i = 0; i < sites->count; i++)
		g_hash_table_add(pcs, GSIZE_TO_POINTER(sites->at[i].pc));
}

void diary_tell(struct diary *diary, const struct race_sites *found, const struct race_sites *known,
		struct story *story)
{
	g_autoptr(GHashTable) pcs = g_hash_table_new(NULL, NULL);
	GArray *notes = diary->notes;
	struct teller *teller = g_new0(struct teller, 1);

	teller->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	teller->story = story;
	story->count = 0;
	add_pcs(pcs, found);
	add_pcs(pcs, known);
	keep_visits(teller, notes, pcs);
	find_variables(teller, notes);
	array_for_each(struct note, note, notes) {
		if (story->count + VARIABLES_OF_A_VISIT > MAX_DEEDS)
			break;
		tell_note(teller, note);
	}
	g_hash_table_unref(teller->variables);
	g_free(teller);
}
