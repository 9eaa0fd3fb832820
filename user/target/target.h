/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of a launched or attached program: the device, the threads that its events tell of, and
 * the run's end. A process may make any number of them.
 */
#ifndef IBUDGET_TARGET_TARGET_H
#define IBUDGET_TARGET_TARGET_H

#include "base/generator.h"
#include "symbols/cache.h"
#include "target/engine.h"
#include "target/namespace.h"

#define TARGET_STEPS 16384

struct target {
	const struct target_spec *spec;
	struct signals *signals;
	GError **error;
	struct ibudget *device; /* NULL once the program is left to itself */
	struct engine engine;
	struct tree tree;
	struct symbol_cache symbols;
	struct ibudget_log *steps; /* or NULL */
	pid_t child; /* 0 when attached */
	struct pid_namespace ns; /* open while the program has the spec's ids */
	pid_t first_pid; /* that the program sees itself with, or 0 if its ids are real */
	char *id_obstacle; /* why they are real though they were to be pinned, or NULL */
	bool has_reaped;
	int status; /* the child's, from then on */
	uint64_t polled_at;

	/* May be set, before the start: */
	bool is_scheduled; /* no process of it outlives a failure, and the scheduler warns of risks */
	bool pins; /* each program that it starts */
	bool hides_vdso; /* even if it does not */
	struct generator *random_bytes; /* for AT_RANDOM */
	/* The latest thread to have started a program at random addresses. Only the first is told of. */
	pid_t randomised;
};

enum arrival {
	ARRIVAL_EVENT,
	ARRIVAL_OTHER, /* the caller's own descriptor is readable */
	ARRIVAL_NOTHING, /* in time, or the run has a fatal error */
	ARRIVAL_SIGNAL, /* the signals have a fatal one, and no event is left to read */
};

/* From here on the run's first error is in @error. Close it whatever this returns. */
bool target_open(struct target *target, const struct target_spec *spec, struct signals *signals,
		 GError **error);
/* Arms T1. A launched one arrives held at IBUDGET_EVENT_EXEC; an attached one runs on. */
bool target_start(struct target *target, const struct ibudget_request *request);

/* Requests that hold a thread at its stop and at each execve. The first does not count. */
struct ibudget_request target_follow_request(void);
struct ibudget_request target_count_request(const struct target *target, uint64_t total);

/* Waits for @timeout_ms (-1: for ever), and for @other unless that is -1. Signals go on to the program. */
enum arrival target_wait(struct target *target, struct ibudget_event *event, int other,
			 int timeout_ms);
/* The same with no @other, where a fatal signal is an error. Returns whether there is an event. */
bool target_next(struct target *target, struct ibudget_event *event, int timeout_ms);
/* Each event is due here. Returns as tree_apply() does. A new program is pinned by then. */
struct thread *target_apply(struct target *target, const struct ibudget_event *event);
/* For a thread in front of a first instruction that no IBUDGET_EVENT_EXEC has told of. */
void target_pin(struct target *target, const struct thread *thread);

/* Does nothing to a thread that has just died, whose last event is still to come. */
bool target_resume(struct target *target, unsigned int thread,
		   const struct ibudget_request *request);
/* Returns false if the module will not take these just now, which is no error. */
bool target_relay(struct target *target, const struct ibudget_leg *legs, unsigned int count);
/* Tries to open a held thread's memory again, if its execve has changed its security domain. */
void target_renew_grant(const struct target *target, const struct thread *thread);
/* Follows a thread and its new ones, and holds it in front of its next instruction. */
void target_hold(struct target *target, unsigned int thread);
/* Gives the tree the thread's ids. Returns the module's answer. */
int target_introduce(struct target *target, unsigned int thread);
/* Unlike the thread's event, these are up to date while it runs. The second gives its instructions. */
struct ibudget_event target_status(const struct target *target, const struct thread *thread);
uint64_t target_count(const struct target *target, const struct thread *thread);
/* These return the module's answer. The first leaves @status for target_apply(). */
int target_cancel(const struct target *target, unsigned int thread, struct ibudget_event *status);
int target_control(const struct target *target, const struct thread *thread, unsigned int command);
/* Sends the signal. A thread that has just died gets none. */
void target_signal(const struct target *target, const struct signal_order *order);
/* Has IBUDGET_EVENT_QUIET come once more. */
bool target_settle(const struct target *target);
/* Releases one thread. */
void target_let_go(struct target *target, unsigned int thread);
bool target_intercept(const struct target *target, const struct ibudget_intercept *intercept);
/* NULL if that fails. It is to be closed before the run is. */
struct ibudget_log *target_open_log(const struct target *target, unsigned int capacity,
				    unsigned int flags);
/* In place of that: the run's own log, of TARGET_STEPS records with registers. */
struct ibudget_log *target_steps(struct target *target);

/* Kills each process that has been heard of or is in its namespace, and does not wait. */
void target_kill(const struct target *target);
/* After that, for threads that take turns: whatever was being created is born held, and would be released. */
void target_kill_newborn(const struct target *target, int timeout_ms);
/* Releases every thread, and leaves the program to itself. */
void target_release(struct target *target);
/* The same, and returns the launched program's exit status as a shell gives it; 0 if attached. */
int target_finish(struct target *target);
/* What a failure does: a launched program is killed, since it would run on with no budget. */
void target_abort(struct target *target);
/* Aborts a run that has an error, releases any other, and frees all. */
void target_close(struct target *target);

#endif
