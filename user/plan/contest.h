/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The priorities of a run's threads, as a plan changes them. The highest runnable thread runs. A
 * contest knows nothing of the program, so the same plan can be rehearsed first and then played.
 */
#ifndef IBUDGET_PLAN_CONTEST_H
#define IBUDGET_PLAN_CONTEST_H

#include "plan/stage.h"

/* Any priority of a band is above all of the bands before. One that has dropped is negative. */
enum band {
	BAND_AVOIDED,
	BAND_NORMAL,
	BAND_WANTED,
	BAND_TOP, /* for a thread that has yet to come to a site, so that all are there to choose from */
	BAND_CREATOR,
};

enum stop {
	STOP_BIRTH,
	STOP_SITE,
	STOP_SPAWN,
	STOP_WAKE, /* it has woken another */
	STOP_BLOCK,
};

struct contender {
	int64_t priority;
	unsigned int thread;
	int post; /* that it waits in front of, or NO_POST */
	int last_post; /* the same, or the one that it has passed last */
	uint64_t arrival; /* the how-manieth that is, of its own there */
	uint64_t random; /* depends on the arrival alone, so a surprise elsewhere changes no draw */
	uint64_t mark; /* for the plan */
	bool is_spinning;
};

/* It is the first member of each kind of plan's own struct. */
struct contest {
	const struct plan_kind *kind;
	const struct stage *stage;
	const struct precedent *precedent;
	uint64_t seed, random;
	GArray *threads; /* of contenders, by number */
	int64_t lowest;
	unsigned int max_hits; /* as in a watch; the plan may raise it as it begins */
};

struct plan_kind {
	size_t size; /* of its struct */
	bool needs_few_sites;
	bool may_starve; /* it can prefer one thread for ever, though that comes to site after site */
	void (*begin)(struct contest *contest); /* may be NULL */
	/* Sets the priority. */
	void (*stop)(struct contest *contest, struct contender *mover, enum stop stop);
	/* @mover has made its access at @site. This comes in front of its stop. May be NULL. */
	void (*pass)(struct contest *contest, struct contender *mover,
		     const struct race_site *site);
};

extern const struct plan_kind plan_ambush, plan_counts, plan_duel, plan_lockstep, plan_ranks,
	plan_reads_from, plan_relapse, plan_uniform, plan_variation;

/* Any kind but plan_counts needs a stage with a post. Only plan_variation needs a @precedent. */
struct contest *contest_begin(const struct plan_kind *kind, const struct stage *stage,
			      const struct precedent *precedent, uint64_t seed);
void contest_free(struct contest *contest);
/* This gives birth to all threads up to that number, which moves the others. */
struct contender *contest_thread(struct contest *contest, unsigned int thread);

/* A thread has run, and each of these says how that has ended. */
void contest_arrive(struct contest *contest, unsigned int thread, int post, uint64_t arrival);
void contest_stop(struct contest *contest, unsigned int thread, enum stop stop);
void contest_spin(struct contest *contest, unsigned int thread);
/* In any other way. */
struct contender *contest_move(struct contest *contest, unsigned int thread);

/* For plans. */
uint64_t contest_below(struct contest *contest, uint64_t bound);
int contest_any_post(struct contest *contest);
/* Mostly an early one, and now and then any up to @most. Threads will stop that often. */
uint64_t contest_any_arrival(struct contest *contest, uint64_t most);
/* The same, among one thread's at @post. */
uint64_t contest_any_own_arrival(struct contest *contest, int post);
void contest_drop(struct contest *contest, struct contender *contender);
void contender_draw(struct contender *contender, enum band band);
/* Puts a new thread and its creator on top. Returns false for any other stop. */
bool contender_settle(struct contender *contender, enum stop stop);

#define BAND_WIDTH (1LL << 40)
#define MOST_HITS 256

static inline bool contest_is_rival(const struct contest *contest,
				    const struct contender *contender, const struct race_site *site)
{
	return contender->post != NO_POST &&
	       contest->stage->posts[contender->post].words & site->words;
}

#endif
