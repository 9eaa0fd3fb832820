// SPDX-License-Identifier: GPL-2.0
/* In doubt, a place has not been reached: that costs a verdict, where the other error hides a bug. */
#include "search/check/likeness.h"
#include "search/check/phrase.h"

/* It tells of no more than a function. */
static bool is_vague(const struct clue *clue)
{
	return !*clue->sketch.text && !*clue->sketch.variable && !clue->offset;
}

/* With no source to read, only the number is left. */
static bool is_same_line(const struct sketch *old, const struct sketch *new)
{
	if (*old->text && *new->text)
		return phrase_is(old->text, new->text);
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
static bool is_old_line(const struct clues *clues, const struct lead *lead)
{
	for (unsigned int i = 0; i < clues->count; i++) {
		if ((lead->clues >> i & 1) &&
		    phrase_is(clues->at[i].sketch.text, lead->sketch.text))
			return true;
	}
	return false;
}

/* Does a line that is new do to the data what the old one did? */
static bool does_the_same(const struct sketch *old, const struct lead *lead, bool has_old_code)
{
	const struct sketch *new = &lead->sketch;

	if (!phrase_shares_data(old->text, old->variable, new->text))
		return false;
	if (new->use == USAGE_CALL)
		return !has_old_code && (old->use != USAGE_WRITE || phrase_may_store(new->text));
	if (!is_same_use(old, new))
		return false;
	if (is_same_variable(old, new))
		return lead->is_site || !has_old_code;
	return lead->is_site && (!*old->variable || (!*new->variable && !has_old_code));
}

static bool is_heir(const struct clues *clues, const struct sketch *old, const struct lead *lead,
		    bool has_old_code)
{
	const struct sketch *new = &lead->sketch;

	if (old->use == USAGE_UNKNOWN)
		return !has_old_code;
	if (sketch_synchronises(old))
		return !has_old_code && sketch_synchronises(new);
	/* Compilers differ on which line of a statement they name, and a macro may hide the variable. */
	if (!*old->text || !*new->text || !phrase_has_name(old->text, old->variable)) {
		if (!has_old_code && is_same_use(old, new) && is_same_variable(old, new) &&
		    !is_old_line(clues, lead))
			return true;
	}
	/* A fix or a compiler may well do without one read of several. */
	if (is_old_line(clues, lead) && (has_old_code || old->use != USAGE_READ))
		return false;
	return does_the_same(old, lead, has_old_code);
}

static void rate_leads(const struct clues *clues, unsigned int index, const struct leads *leads,
		       enum likeness *ratings)
{
	const struct clue *clue = &clues->at[index];
	bool has_old_code = false;

	for (unsigned int i = 0; i < leads->count; i++) {
		const struct lead *lead = &leads->at[i];

		ratings[i] =
			lead->clues >> index & 1 ? rate_line(clue, &lead->sketch) : LIKE_NOTHING;
		has_old_code |= ratings[i] < LIKE_HEIR;
	}
	for (unsigned int i = 0; i < leads->count; i++) {
		if (ratings[i] == LIKE_FUNCTION &&
		    is_heir(clues, &clue->sketch, &leads->at[i], has_old_code))
			ratings[i] = LIKE_HEIR;
	}
}

void likeness_rate(const struct clues *clues, uint32_t chosen, const struct leads *leads,
		   enum likeness ratings[MAX_LEADS])
{
	enum likeness own[MAX_LEADS];

	for (unsigned int i = 0; i < leads->count; i++)
		ratings[i] = LIKE_NOTHING;
	for (unsigned int index = 0; index < clues->count; index++) {
		if (!(chosen >> index & 1))
			continue;
		rate_leads(clues, index, leads, own);
		for (unsigned int i = 0; i < leads->count; i++)
			ratings[i] = MIN(ratings[i], own[i]);
	}
}

static bool is_line_reached(const struct leads *leads, const struct lead *lead)
{
	for (const struct lead *other = leads->at; other < leads->at + leads->count; other++) {
		if (other->visitors.first && other->clues == lead->clues &&
		    (other == lead ||
		     (lead->sketch.line && other->sketch.line == lead->sketch.line &&
		      other->sketch.use == lead->sketch.use)))
			return true;
	}
	return false;
}

static bool may_race(const struct sketch *sketch)
{
	return sketch->use != USAGE_CALL || (*sketch->text && !phrase_synchronises(sketch->text) &&
					     !phrase_gives_up(sketch->text));
}

/* Any line of the function may be the one. So all of them must run, and threads must meet in it. */
static struct match match_function(unsigned int index, const struct leads *leads)
{
	struct match match = { .standing = STANDING_ALONE };

	for (const struct lead *lead = leads->at; lead < leads->at + leads->count; lead++) {
		if (!(lead->clues >> index & 1) || !may_race(&lead->sketch))
			continue;
		if (!is_line_reached(leads, lead))
			return (struct match){ STANDING_UNREACHED, .lead = lead };
		if (!match.lead && lead->is_site && lead->sketch.use != USAGE_CALL)
			match = (struct match){ STANDING_REACHED, lead->visitors, lead };
	}
	return match;
}

static void add_visits(struct match *match, const struct leads *leads, const enum likeness *ratings,
		       enum likeness wanted)
{
	for (unsigned int i = 0; i < leads->count; i++) {
		const struct lead *lead = &leads->at[i];

		if (ratings[i] != wanted)
			continue;
		if (!match->lead || (lead->visitors.first && !match->visitors.first))
			match->lead = lead;
		visitors_join(&match->visitors, lead->visitors);
	}
}

struct match likeness_match(const struct clues *clues, unsigned int index,
			    const struct leads *leads)
{
	enum likeness ratings[MAX_LEADS];
	const struct clue *clue = &clues->at[index];
	struct match match = { .standing = STANDING_GONE };

	if (!(leads->found >> index & 1))
		return match;
	if (is_vague(clue))
		return match_function(index, leads);
	rate_leads(clues, index, leads, ratings);
	for (enum likeness best = 0; best < LIKE_HEIR && !match.lead; best++)
		add_visits(&match, leads, ratings, best);
	add_visits(&match, leads, ratings, LIKE_HEIR);
	if (match.lead && !match.visitors.first)
		match.standing = STANDING_UNREACHED;
	else if (match.lead)
		match.standing = visitors_count(match.visitors) < clue->threads ? STANDING_ALONE :
										  STANDING_REACHED;
	return match;
}

const struct lead *likeness_torn(const struct clues *clues, const struct leads *leads, bool is_sure)
{
	enum likeness ratings[MAX_LEADS];

	for (unsigned int index = 0; index < clues->count; index++) {
		const struct clue *clue = &clues->at[index];

		if (is_sure ? is_vague(clue) || clue->sketch.use != USAGE_WRITE : !is_vague(clue))
			continue;
		rate_leads(clues, index, leads, ratings);
		for (unsigned int i = 0; i < leads->count; i++) {
			if (leads->at[i].is_torn &&
			    ratings[i] <= (is_sure ? LIKE_HEIR : LIKE_FUNCTION))
				return &leads->at[i];
		}
	}
	return NULL;
}
