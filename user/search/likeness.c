// SPDX-License-Identifier: GPL-2.0
/* In doubt, a place has not been reached: that costs a verdict, where the other error hides a bug. */
#include "search/likeness.h"
#include "search/statement.h"

/* It tells of no more than a function. */
static bool is_vague(const struct clue *clue)
{
	return !*clue->sketch.text && !*clue->sketch.variable && !clue->offset;
}

/* With no source to read, only the number is left. */
static bool is_same_line(const struct sketch *old, const struct sketch *new)
{
	if (*old->text && *new->text)
		return statement_is(old->text, new->text);
	return old->line && old->line == new->line && !strcmp(basename(old->file), new->file);
}

static bool is_same_use(const struct sketch *old, const struct sketch *new)
{
	return old->use >= USAGE_CALL || new->use == USAGE_WRITE || new->use == old->use;
}

static bool is_same_variable(const struct sketch *old, const struct sketch *new)
{
	return *old->variable && !strcmp(old->variable, new->variable);
}

static enum likeness rate_line(const struct clue *clue, const struct sketch *new)
{
	const struct sketch *old = &clue->sketch;
	bool has_texts = *old->text && *new->text;

	if (clue->offset)
		return LIKE_ACCESS;
	if (!is_same_line(old, new))
		return LIKE_FUNCTION;
	if (is_same_use(old, new) &&
	    (is_same_variable(old, new) || (old->use == USAGE_CALL && new->use == USAGE_CALL)))
		return LIKE_ACCESS;
	/* A number alone is no proof. */
	if (!has_texts && *old->variable)
		return LIKE_LINE;
	if (is_same_use(old, new) && (!*new->variable || old->use >= USAGE_CALL))
		return *old->variable ? LIKE_USE : LIKE_ACCESS + (old->use == USAGE_CALL);
	/* A pointer may lead to static data in one build, and not in another. */
	if (is_same_use(old, new) && !*old->variable)
		return LIKE_USE;
	return new->use == USAGE_CALL ? LIKE_CALL : LIKE_LINE;
}

/* Was it a line of the failure too? Then it takes no other's place. */
static bool is_old_line(const struct clues *clues, const struct spot *spot)
{
	for (unsigned int i = 0; i < clues->count; i++) {
		if ((spot->clues >> i & 1) &&
		    statement_is(clues->at[i].sketch.text, spot->sketch.text))
			return true;
	}
	return false;
}

/* Does a line that is new do to the data what the old one did? */
static bool does_the_same(const struct sketch *old, const struct spot *spot, bool has_old_code)
{
	const struct sketch *new = &spot->sketch;

	if (!statement_shares_data(old->text, old->variable, new->text))
		return false;
	if (new->use == USAGE_CALL)
		return !has_old_code && (old->use != USAGE_WRITE || statement_may_store(new->text));
	if (!is_same_use(old, new))
		return false;
	if (is_same_variable(old, new))
		return spot->is_site || !has_old_code;
	return spot->is_site && (!*old->variable || (!*new->variable && !has_old_code));
}

static bool is_heir(const struct clues *clues, const struct sketch *old, const struct spot *spot,
		    bool has_old_code)
{
	const struct sketch *new = &spot->sketch;

	if (old->use == USAGE_UNKNOWN)
		return !has_old_code;
	if (sketch_synchronises(old))
		return !has_old_code && sketch_synchronises(new);
	/* Compilers differ on which line of a statement they name, and a macro may hide the variable. */
	if (!*old->text || !*new->text || !statement_has_name(old->text, old->variable)) {
		if (!has_old_code && is_same_use(old, new) && is_same_variable(old, new) &&
		    !is_old_line(clues, spot))
			return true;
	}
	/* A fix or a compiler may well do without one read of several. */
	if (is_old_line(clues, spot) && (has_old_code || old->use != USAGE_READ))
		return false;
	return does_the_same(old, spot, has_old_code);
}

void likeness_rate(const struct clues *clues, unsigned int index, const struct spots *spots,
		   enum likeness *ratings)
{
	const struct clue *clue = &clues->at[index];
	bool has_old_code = false;

	for (unsigned int i = 0; i < spots->count; i++) {
		const struct spot *spot = &spots->at[i];

		ratings[i] =
			spot->clues >> index & 1 ? rate_line(clue, &spot->sketch) : LIKE_NOTHING;
		has_old_code |= ratings[i] < LIKE_HEIR;
	}
	for (unsigned int i = 0; i < spots->count; i++) {
		if (ratings[i] == LIKE_FUNCTION &&
		    is_heir(clues, &clue->sketch, &spots->at[i], has_old_code))
			ratings[i] = LIKE_HEIR;
	}
}

static bool is_line_reached(const struct spots *spots, const struct spot *spot)
{
	for (const struct spot *other = spots->at; other < spots->at + spots->count; other++) {
		if (other->visitors.first && other->clues == spot->clues &&
		    (other == spot ||
		     (spot->sketch.line && other->sketch.line == spot->sketch.line &&
		      other->sketch.use == spot->sketch.use)))
			return true;
	}
	return false;
}

static bool may_race(const struct sketch *sketch)
{
	return sketch->use != USAGE_CALL ||
	       (*sketch->text && !statement_synchronises(sketch->text) &&
		!statement_gives_up(sketch->text));
}

/* Any line of the function may be the one. So all of them must run, and threads must meet in it. */
static struct match match_function(unsigned int index, const struct spots *spots)
{
	struct match match = { .standing = STANDING_ALONE };

	for (const struct spot *spot = spots->at; spot < spots->at + spots->count; spot++) {
		if (!(spot->clues >> index & 1) || !may_race(&spot->sketch))
			continue;
		if (!is_line_reached(spots, spot))
			return (struct match){ STANDING_UNREACHED, .spot = spot };
		if (!match.spot && spot->is_site && spot->sketch.use != USAGE_CALL)
			match = (struct match){ STANDING_REACHED, spot->visitors, spot };
	}
	return match;
}

static void add_visits(struct match *match, const struct spots *spots, const enum likeness *ratings,
		       enum likeness wanted)
{
	for (unsigned int i = 0; i < spots->count; i++) {
		const struct spot *spot = &spots->at[i];

		if (ratings[i] != wanted)
			continue;
		if (!match->spot || (spot->visitors.first && !match->visitors.first))
			match->spot = spot;
		visitors_join(&match->visitors, spot->visitors);
	}
}

struct match likeness_match(const struct clues *clues, unsigned int index,
			    const struct spots *spots)
{
	g_autofree enum likeness *ratings = g_new(enum likeness, spots->count);
	const struct clue *clue = &clues->at[index];
	struct match match = { .standing = STANDING_GONE };

	if (!(spots->found >> index & 1))
		return match;
	if (is_vague(clue))
		return match_function(index, spots);
	likeness_rate(clues, index, spots, ratings);
	for (enum likeness best = 0; best < LIKE_HEIR && !match.spot; best++)
		add_visits(&match, spots, ratings, best);
	add_visits(&match, spots, ratings, LIKE_HEIR);
	if (match.spot && !match.visitors.first)
		match.standing = STANDING_UNREACHED;
	else if (match.spot)
		match.standing = visitors_count(match.visitors) < clue->threads ? STANDING_ALONE :
										  STANDING_REACHED;
	return match;
}
