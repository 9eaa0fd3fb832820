/* SPDX-License-Identifier: GPL-2.0 */
/* A schedule in memory and as text. See docs/reference/schedule-format.md. */
#ifndef IBUDGET_FORMAT_SCHEDULE_H
#define IBUDGET_FORMAT_SCHEDULE_H

#include <stdio.h>

#include "base/clock.h"
#include "base/generator.h"
#include "format/journal.h"

#define SCHEDULE_MAGIC "ibudget-schedule"
#define SCHEDULE_VERSION 2
#define SCHEDULE_MAX_BYTES (1UL << 30)
#define SCHEDULE_MAX_LINE (32UL << 20)
#define SCHEDULE_MAX_TURNS 5000000

enum turn_kind {
	TURN_COUNT,
	TURN_BRANCHES,
	TURN_CALLS,
	TURN_UNTIL_LOCATION,
	TURN_UNTIL_BLOCK,
	TURN_UNTIL_EXIT,
	TURN_AT_MOST, /* for policies, never in a file: a count that may end early */
	/* From here on no thread runs. */
	TURN_TIMEOUT,
	TURN_TIMER, /* a timerfd expires */
	TURN_SIGNAL,
	TURN_TIME, /* passes on the thread's CPU clock, or with no thread on the others */
};

/* Where a TURN_AT_MOST ends although its thread could go on. */
enum {
	END_AFTER_WAKE = 1 << 0, /* or after creating a thread */
	END_AFTER_YIELD = 1 << 1,
	END_WHEN_DUE = 1 << 2, /* at a call, once a deadline has passed */
	END_BEFORE_EXIT_GROUP = 1 << 3, /* unless the turn begins there */
	END_AT_POINT = 1 << 4, /* of an observer's */
	END_AFTER_POLLS = 1 << 5, /* several, which count as a yield */
};

/* The state that a turn leaves its thread in. */
enum turn_finish {
	FINISH_UNSTATED,
	FINISH_BLOCKED,
	FINISH_EXITED,
	/* These leave it at a call at which it is held anyway. */
	FINISH_WOKE,
	FINISH_CALL, /* in front of one that looks at a clock, or behind a yield or a poll */
	FINISH_INPUT, /* at one that is recorded, if the inputs are there */
	NR_FINISHES,
};

struct landmark {
	const char *place; /* NULL if the turn has none */
	uint64_t error; /* the turn's count may be this much too high */
	uint32_t hash; /* of the registers; 0 if there is none */
	uint32_t left_out; /* a bit for each register that the hash does not cover */
	enum turn_finish finish;
};

/* Each is the word for it; the first is NULL. */
extern const char *const finish_words[NR_FINISHES];

/* A line between the settings and the end. */
struct turn {
	enum turn_kind kind;
	unsigned int thread;
	unsigned int line; /* in its file, or 0 */
	unsigned int early_ends; /* TURN_AT_MOST: END_* */
	bool is_outside; /* TURN_SIGNAL: it is no timer's and no thread's */
	uint64_t count; /* in its kind's unit: also a hit, nanoseconds or a signal */
	uint64_t steps; /* TURN_AT_MOST: that many instructions follow the count */
	const char *location;
	const char *state; /* at which arrival; or NULL. See format/state.h. */
	uint64_t pc; /* never in a file: where it has ended, or 0 */
	struct landmark landmark;
};

/* How a run ends. */
struct ending {
	enum {
		ENDING_NONE,
		ENDING_EXIT,
		ENDING_SIGNAL,
		ENDING_DEADLOCK,
		ENDING_HANG
	} kind;
	int number; /* the exit status or signal */
};

/* A line that holds a list of words. */
struct word_list {
	unsigned int line; /* in its file, or 0 */
	GStrv words; /* NULL if there is no such line */
};

struct inputs_line {
	uint64_t id; /* 0 if there is no such line */
	unsigned int line;
	bool is_optional; /* a replay can do without the file */
	bool is_partial; /* the recording went past the limit */
};

/* A descriptor that the program is started with. */
struct inherited {
	int32_t fd;
	uint32_t is_socket;
	char name[56];
};

/* It owns all that it points to. */
struct schedule {
	unsigned int version;
	struct word_list command;
	/* NAME=VALUE, or NAME for an inherited one. If present, the program gets nothing else. */
	struct word_list environment;
	GStrv variables; /* NAME=VALUE for those that are only named, where that is known; or NULL */
	struct word_list build_id;
	struct word_list machine; /* NAME=VALUE; only for explaining a divergence */
	enum clock_kind clock; /* that recorded it, unless that was by instructions */
	bool is_from_text;
	bool no_pin;
	uint64_t seed; /* of getrandom(), if there is no key */
	bool has_key;
	uint8_t key[GENERATOR_KEY_SIZE]; /* of getrandom() and AT_RANDOM; a secret */
	uint64_t cpus; /* that sched_getaffinity() shows, or 0 for as many as there are */
	struct word_list processor;
	uint64_t first_pid; /* or 0 for real ids */
	bool overwrites; /* a replay may write to files that have changed */
	struct inputs_line inputs;
	struct word_list inputs_file; /* if that is not FILE.inputs */
	struct journal *journal; /* to read them from or to write them to; or NULL */
	GArray *descriptors; /* struct inherited, from inputs that are read; or NULL */
	char *comments; /* whole lines to print in front of the turns; or NULL. None is parsed. */
	GArray *turns;
	struct ending expect;
	unsigned int expect_line;
	GStringChunk *strings; /* of its turns */
};

struct schedule schedule_new(void);
/* A new one whose program starts as that of @other does. */
struct schedule schedule_like(const struct schedule *other);
void schedule_free(struct schedule *schedule);
/* Copies @words, which end with NULL. */
void word_list_set(struct word_list *list, char *const *words);
/* Copies the turn and its strings. */
void schedule_add_turn(struct schedule *schedule, const struct turn *turn);

static inline bool turn_runs(const struct turn *turn)
{
	return turn->kind < TURN_TIMEOUT;
}

/* NULL past the last. */
static inline struct turn *schedule_turn(const struct schedule *schedule, size_t index)
{
	return index < schedule->turns->len ? &g_array_index(schedule->turns, struct turn, index) :
					      NULL;
}

/* These fill in a new schedule. An error is "NAME:LINE: cause; next step". */
bool schedule_parse(struct schedule *schedule, const char *name, FILE *file, GError **error);
bool schedule_load(struct schedule *schedule, const char *path, GError **error);
/* Adds the turn of one line. An error has no name or line number. */
bool schedule_parse_turn(struct schedule *schedule, const char *line, GError **error);
void schedule_print(const struct schedule *schedule, FILE *file);

/* FILE.inputs. The caller frees it. */
char *schedule_inputs_path(const char *path);
/* For a schedule that has been loaded from @path: opens the inputs that it names, if any. */
bool schedule_open_inputs(struct schedule *schedule, const char *path, GError **error);
/* The same from @fd, which it takes over. */
bool schedule_take_inputs(struct schedule *schedule, int fd, const char *name, GError **error);
/* Gives it a journal to write, in the empty file @fd or with -1 in memory. */
bool schedule_begin_inputs(struct schedule *schedule, int fd, uint64_t limit, GError **error);
/* Has its inputs line name all that its journal has got so far. */
void schedule_commit_inputs(struct schedule *schedule);
/* Cuts @word of its environment down to the name, and keeps the value for the inputs. */
void schedule_withhold(struct schedule *schedule, char *word);
/* NAME=VALUE for each variable, or NULL if it has no such line. The caller frees it. */
GStrv schedule_environment(const struct schedule *schedule);

/*
 * A regular file is replaced atomically, and so is that of any inputs. One that gets a key is closed
 * to all but its owner first.
 */
bool schedule_save(struct schedule *schedule, const char *path, GError **error);
/* Would it work? Changes nothing. */
bool schedule_try_saving(const char *path, GError **error);
/* Could @path keep a key? If it is a stream, this closes it to others at once. */
bool schedule_try_hiding(const char *path, GError **error);
/* Whether @path is a pipe or the like, which each save adds to. */
bool schedule_is_stream(const char *path);

/* "SIGABRT", or "34". The caller frees it. */
char *signal_name(int number);
/* "exit 1", "signal SIGABRT", "deadlock" or "hang". The caller frees it. */
char *ending_describe(struct ending ending);

static inline bool ending_is(struct ending a, struct ending b)
{
	return a.kind == b.kind && a.number == b.number;
}

#endif
