/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and processes of one run, as the module's events have told of them. */
#ifndef IBUDGET_PROC_TREE_H
#define IBUDGET_PROC_TREE_H

#include "base/bitset.h"
#include "proc/measure.h"
#include "proc/memory.h"

enum thread_state {
	THREAD_UNBORN, /* it has a number, and has had no event */
	THREAD_RUNNABLE, /* held or running */
	THREAD_BLOCKED,
	THREAD_EXITED, /* or released */
};

struct thread {
	struct ibudget_event event; /* its latest: number, ids, count, registers, system call */
	struct memory memory;
	enum thread_state state;
	enum thread_state earlier_state; /* in front of that event */
	unsigned int creator;
	unsigned int leader; /* the first thread of its process */
	uint64_t born, ended; /* by the tree's @sequence */
	uint64_t count; /* see measure.h */
	uint64_t moves; /* how many of its events have found it further on */
	/* Twice its calls, and one more once it is neither in the last nor right behind. */
	uint64_t stamp;
};

struct tree {
	struct memory memory; /* but for the thread */
	GPtrArray *threads; /* T1 first */
	GHashTable *by_id; /* for each id that has been seen, the latest thread to have had it */
	GHashTable *by_own_id; /* the same for the ids that threads see, by namespace */
	struct bitset runnable, blocked;
	unsigned int nr_threads; /* created so far, though some may have yet to be heard of */
	unsigned int nr_alive;
	unsigned int nr_processes; /* ever */
	struct measure_rule rule; /* may be set before the first event */
	uint64_t instructions, count, moves; /* of all threads, up to their latest events */
	uint64_t traps; /* single steps and hits of breakpoints, likewise */
	uint64_t wake_ups; /* how often a thread has become runnable */
	uint64_t sequence; /* births and exits so far */
	int wait_status; /* of T1's process */
	bool is_inexact; /* a count has been */
};

/* A signal for one of its threads. */
struct signal_order {
	const struct thread *thread; /* NULL for none */
	int number, code;
	bool is_to_thread; /* else another of its process may take it */
	uint64_t value;
	int timer, overrun; /* for SI_TIMER */
};

/* How an event may say that part of a run goes unseen. */
enum gap {
	GAP_NONE,
	GAP_MISSED, /* a new thread is not followed */
	GAP_DENIED,
	GAP_32BIT,
	GAP_LOST, /* instructions ran uncounted */
};

void tree_open(struct tree *tree, struct ibudget *device, GError **error);
void tree_close(struct tree *tree);
/* Makes it know of the threads up to the number @highest. */
void tree_grow(struct tree *tree, unsigned int highest);
/* Gives ids to a thread whose first event may be long in coming. */
void tree_introduce(struct tree *tree, struct thread *thread, pid_t tid, pid_t pid);
/* Returns the thread that now has @event as its latest, or NULL if it changes none. */
struct thread *tree_apply(struct tree *tree, const struct ibudget_event *event);
/* For a held thread that the scheduler takes to be blocked, and for when that ends. */
void tree_set_blocked(struct tree *tree, struct thread *thread, bool is_blocked);
/* Adds to the thread's count what no event has told of. */
void tree_charge(struct tree *tree, const struct thread *thread, uint64_t count);
/* For a thread that will have no last event. */
void tree_end(struct tree *tree, struct thread *thread);

static inline bool thread_is_halted(const struct thread *thread)
{
	return thread->event.flags & IBUDGET_E_HALTED;
}

/* What its stamp will be once it has the event @later. */
uint64_t thread_stamp_at(const struct thread *thread, const struct ibudget_event *later);

static inline bool thread_is_behind_a_call(const struct thread *thread)
{
	return thread->stamp % 2 == 0;
}

/* NULL if there is no such thread yet. */
static inline struct thread *tree_thread(const struct tree *tree, unsigned int number)
{
	return number - 1 < tree->nr_threads ? g_ptr_array_index(tree->threads, number - 1) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared here */
#define tree_for_each(item, tree)                                                                  \
	for (struct thread *item = tree_thread(tree, 1); item;                                     \
	     item = tree_thread(tree, item->event.thread + 1))
/* Those whose numbers are in a struct bitset. */
#define tree_for_each_in(item, tree, set)                                                          \
	for (struct thread *item = tree_thread(tree, bitset_next(set, 0)); item;                   \
	     item = tree_thread(tree, bitset_next(set, item->event.thread)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The latest thread with that kernel id, or NULL. */
struct thread *tree_find(const struct tree *tree, pid_t tid);
/* The latest thread that @asker would know as @id, or NULL. */
struct thread *tree_find_as(const struct tree *tree, const struct thread *asker, uint64_t id);
/* Has any of the threads ever had that id? */
bool tree_knows_id(const struct tree *tree, uint64_t id);
/* Is a thread of @pid alive, of those that have been heard of? */
bool tree_has_process(const struct tree *tree, pid_t pid);
/* Has T1's process ended? What it has started may live on. */
bool tree_first_has_ended(const struct tree *tree);

enum gap gap_of(const struct ibudget_event *event);
/* What has happened, "so @consequence", and the next step. The caller frees it. */
char *gap_describe(const struct ibudget_event *event, const char *consequence);
/* Sets @error to that, with @code. A limit of the module's is always fatal. Returns false. */
bool gap_fail(GError **error, int code, const struct ibudget_event *event, const char *consequence);

#endif
