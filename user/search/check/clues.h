/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The places of a failure, in terms that outlast a rebuild. They are comments in its
 * schedule, which replay passes over. See docs/reference/schedule-format.md.
 */
#ifndef IBUDGET_SEARCH_CHECK_CLUES_H
#define IBUDGET_SEARCH_CHECK_CLUES_H

#include "search/check/route.h"
#include "symbols/frames.h"

#define MAX_CLUES 32
#define MAX_TURNS_OF_A_CLUE 64
#define NAME_SIZE 128
#define TEXT_SIZE 256
#define SET_TEXT(field, text) g_strlcpy(field, (text) ?: "", sizeof(field))

enum usage {
	USAGE_READ,
	USAGE_WRITE,
	USAGE_CALL,
	USAGE_UNKNOWN,
};

/* Ends with NULL, in place of the last. */
extern const char *const use_names[];

/* What is known of an instruction, apart from its address. It is plain data, and may be empty. */
struct sketch {
	char function[NAME_SIZE]; /* its bare name */
	char file[NAME_SIZE]; /* with no directory */
	int line;
	char text[TEXT_SIZE];
	enum usage use;
	char variable[NAME_SIZE]; /* its bare name */
};

struct clue {
	struct sketch sketch;
	char library[NAME_SIZE]; /* or empty for a program */
	/* For code that has no name: */
	char build[NAME_SIZE];
	uint64_t offset;

	unsigned int threads; /* that must get there for a check to pass: up to 2 */
	unsigned int nr_turns;
	unsigned int turns[MAX_TURNS_OF_A_CLUE]; /* the legs of the route that end there, from 1 */
};

struct clues {
	unsigned int count;
	struct clue at[MAX_CLUES];
	unsigned int threads; /* that must get to one or another: up to 2 */
	uint64_t delay; /* that the failure took */
	bool are_guessed; /* from the turns of a file that has none */
	bool is_partial; /* there was no room for some */
};

/* Fills in all but its use and its variable. */
void sketch_frame(struct sketch *sketch, const struct symbols *symbols,
		  const struct stack_frame *frame);
/* Does it take a lock, wait or wake? A fix is expected to change such calls. */
bool sketch_synchronises(const struct sketch *sketch);
/* "'balance -= 100;' in withdraw". The caller frees it. */
char *clue_describe(const struct clue *clue);
bool clue_ends_turn(const struct clue *clue, unsigned int turn);
void clue_add_turn(struct clue *clue, unsigned int turn);
/* Returns the one that is like @clue, which is added if there is none. NULL if there is no room. */
struct clue *clues_add(struct clues *clues, const struct clue *clue);

/* As lines of a schedule. The caller frees them. */
char *clues_print(const struct clues *clues);
/* @route is that of the schedule in @path. An error is "PATH:LINE: cause; next step". */
bool clues_load(struct clues *clues, const char *path, const GArray *route, GError **error);

#endif
