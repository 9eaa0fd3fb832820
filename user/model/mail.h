/* SPDX-License-Identifier: GPL-2.0 */
/* The signals of a run: those that have just been sent, and those that the scheduler sends. */
#ifndef IBUDGET_MODEL_MAIL_H
#define IBUDGET_MODEL_MAIL_H

#include "format/schedule.h"
#include "world/world.h"

struct mail {
	struct timers *timers;
	struct journal *journal; /* or NULL */
	GArray *news; /* sent since the latest turn began, and not yet a line */
	uint64_t count; /* of all that have been sent */
	struct signal_order order; /* for the scheduler to send */
	int own; /* the number of the latest such, until all is quiet */
};

void mail_open(struct mail *mail, struct timers *timers, struct journal *journal);
void mail_close(struct mail *mail);
/* For IBUDGET_EVENT_SIGNAL. Returns whether it has come from outside. */
bool mail_note(struct mail *mail, const struct ibudget_event *event);
/* Once all is quiet behind a recorded call: no event tells of a signal that it has sent its own thread. */
void mail_note_raised(struct mail *mail, const struct thread *thread, int number);
void mail_send(struct mail *mail, struct signal_order order);

/* The line for the first of the news, if there is any. */
bool mail_next(const struct mail *mail, struct turn *turn);
bool mail_has_news_from_outside(const struct mail *mail);
/* The line at which @timer, which has a signal, expires. */
struct turn mail_line_of(const struct mail *mail, const struct timer *timer);
/* For a TURN_SIGNAL: has that signal just been sent? */
bool mail_has(const struct mail *mail, const struct turn *turn);
/* Carries it out. */
void mail_deliver(struct mail *mail, const struct turn *turn);

#endif
