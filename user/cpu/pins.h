/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the CPU tells a program under a schedule. This joins the parts: docs/design/pinning.md. The
 * model tells it of events, and it adds its decisions to requests.
 */
#ifndef IBUDGET_CPU_PINS_H
#define IBUDGET_CPU_PINS_H

#include "arch/question.h"
#include "format/schedule.h"
#include "time/vtime.h"

/* Zero pins nothing, and takes every call below. */
struct pins {
	const struct tree *tree;
	struct vtime *vtime;
	struct generator *generator;
	GArray *processor; /* its facts */
	GArray *threads; /* by number */
	GHashTable *sites;
	struct ibudget_registers registers; /* of the latest request */
};

/* @setup is from the file @source. */
void pins_open(struct pins *pins, struct vtime *vtime, struct generator *generator,
	       const struct schedule *setup, const char *source);
void pins_close(struct pins *pins);
/* Adds the calls that it has to see, besides those on affinity. */
void pins_add_rules(const struct pins *pins, struct ibudget_intercept *intercept);
/*
 * The tree has given @thread a new event. Returns NULL, or the name of a file whose questions may go
 * unanswered. The caller frees it.
 */
char *pins_note_event(struct pins *pins, const struct thread *thread);
/* For IBUDGET_EVENT_SIGNAL. */
void pins_note_signal(struct pins *pins, const struct ibudget_event *event);
/* Returns whether the call is its affair: one about CPUs, of which there are @cpus. */
bool pins_decide(struct pins *pins, const struct call *call, size_t cpus);
/* Would pins_prepare() have nothing to do, however many turns came first? */
bool pins_are_idle_for(const struct pins *pins, const struct thread *thread);
/* The address of a word that is 0 for as long as that stays so; or 0. */
uint64_t pins_guard(const struct pins *pins, const struct thread *thread);
/* In place of pins_prepare(), for such a thread that the module has let go by itself. */
void pins_note_leg(struct pins *pins, const struct thread *thread);
/* @thread is about to go on. Unless it @may_answer, a thread at a question comes to that again. */
void pins_prepare(struct pins *pins, const struct thread *thread, bool may_answer,
		  struct ibudget_request *request);

#endif
