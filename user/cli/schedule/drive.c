// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "drive.h"
#include "message.h"
#include "number.h"
#include "report.h"
#include "text.h"
#include "waits.h"
#include "window.h"

#define TICK_MS 1000

static const struct scheduler *abandoned;

/* The session kills only the first process. The others would run on with no schedule. */
static void kill_abandoned(void)
{
	if (abandoned)
		scheduler_kill(abandoned);
}

static void tick(struct drive *drive)
{
	const struct scheduler *s = &drive->scheduler;
	uint64_t second = (uint64_t)time(NULL);

	if (drive->tick)
		drive->tick(drive);
	/* The program shares the terminal, and may be at a prompt. */
	if (!s->running || isatty(STDOUT_FILENO) || second == drive->shown)
		return;
	if (drive->shown)
		progress("turn %s, %s instructions", GROUPED(drive->runner.turns + 1),
			 GROUPED(scheduler_total(s)));
	drive->shown = second;
}

static bool next_event(void *context, struct ibudget_event *event, int timeout_ms)
{
	struct drive *drive = context;

	for (;;) {
		bool is_last = timeout_ms >= 0 && timeout_ms <= TICK_MS;

		tick(drive);
		if (session_next(&drive->session, event, is_last ? timeout_ms : TICK_MS))
			return true;
		if (is_last)
			return false;
		timeout_ms -= timeout_ms > 0 ? TICK_MS : 0;
	}
}

struct ibudget_request drive_request(struct session *session)
{
	struct ibudget_request request = session_count_request(session, IBUDGET_UNLIMITED);

	if (request.engine == IBUDGET_ENGINE_AUTO && window_is_rough(&request)) {
		note("this machine's counter is not exact, so every instruction is stepped; --engine pmu is faster, but may not replay");
		request.engine = IBUDGET_ENGINE_STEP;
	}
	request.flags |= SCHEDULER_FLAGS;
	return request;
}

void drive_open(struct drive *drive, const struct options *options)
{
	if (options->tid)
		fail("a schedule begins with its program's first instruction; drop -p");
	session_open(&drive->session, options);
	report_open(options);
	drive->runner.scheduler = &drive->scheduler;
	drive->runner.pause = MOMENT_NEVER;
}

void drive_start(struct drive *drive, const struct schedule *setup)
{
	struct scheduler_host host = {
		.handle = drive->session.handle,
		.request = drive_request(&drive->session),
		.next_event = next_event,
		.context = drive,
	};

	session_start(&drive->session, &host.request);
	abandoned = &drive->scheduler;
	atexit(kill_abandoned);
	scheduler_start(&drive->scheduler, &host, setup, 1);
}

static const char *outcome_of(const struct scheduler *s)
{
	static const char *const names[] = {
		[ENDING_EXIT] = "exited",
		[ENDING_SIGNAL] = "signalled",
		[ENDING_DEADLOCK] = "deadlock",
	};

	return s->problem ? "diverged" : names[scheduler_ending(s).kind];
}

static bool is_exact(const struct scheduler *s)
{
	return !s->inexact && !s->outside.risks[RISK_OVERSHOT];
}

static bool is_deadlocked(const struct drive *drive)
{
	return drive->is_over && drive->scheduler.nr_alive;
}

static json_t *number_if(const struct drive *drive, int kind)
{
	struct ending ending = scheduler_ending(&drive->scheduler);

	return (int)ending.kind == kind ? json_integer(ending.number) : json_null();
}

static void report_as_json(struct drive *drive)
{
	struct scheduler *s = &drive->scheduler;
	const struct runner *r = &drive->runner;
	json_t *risks = json_array(), *waits = json_array();

	for (size_t i = 0; i < NR_RISKS; i++) {
		if (s->outside.risks[i])
			json_array_append_new(risks, json_text(s->outside.risks[i]));
	}
	set_for_each(number, &s->blocked) {
		if (is_deadlocked(drive))
			json_array_append_new(waits, wait_as_json(s, s->threads[number]));
	}
	report_json(json_pack(
		"{sssosososbsosososososososo}", "outcome", outcome_of(s), "turns",
		json_count(r->turns), "instructions", json_count(s->instructions), "threads",
		json_count(s->nr_threads), "exact", is_exact(s), "exit_code",
		number_if(drive, ENDING_EXIT), "signal", number_if(drive, ENDING_SIGNAL),
		"landmarks", json_count(r->landmarks), "other_registers",
		json_count(r->other_registers), "divergence", json_text(s->problem), "risks", risks,
		"uncertain_from",
		s->outside.first_risk ? json_count(s->outside.uncertain_from) : json_null(),
		"waits", waits));
}

static void report_as_text(struct drive *drive, const char *verb)
{
	struct scheduler *s = &drive->scheduler;
	char *end = ending_describe(scheduler_ending(s));
	uint64_t turns = drive->runner.turns;

	if (!s->problem)
		report_line("%s %s turn%s and %s instructions; the run ended with %s", verb,
			    GROUPED(turns), PLURAL(turns), GROUPED(s->instructions), end);
	free(end);
	set_for_each(number, &s->blocked) {
		char *wait = is_deadlocked(drive) ? wait_describe(s, s->threads[number]) : NULL;

		if (wait)
			report_line("  T%u %s", number, wait);
		free(wait);
	}
}

int drive_close(struct drive *drive)
{
	scheduler_kill(&drive->scheduler);
	abandoned = NULL;
	session_close(&drive->session);
	return session_wait(&drive->session);
}

int drive_finish(struct drive *drive, const char *verb)
{
	const struct options *options = drive->session.options;
	struct scheduler *s = &drive->scheduler;
	int status;

	if (s->problem)
		say("%s", s->problem);
	else if (s->inexact)
		say("warning: this machine's counter is not exact, so neither are these turns; use --engine step");
	if (options->json)
		report_as_json(drive);
	else if (report_is_wanted())
		report_as_text(drive, verb);
	status = drive_close(drive);
	drive->has_failed =
		s->problem || (options->strict && (!is_exact(s) || s->outside.first_risk));
	if (drive->has_failed)
		return EXIT_TOOL_FAILED;
	return s->nr_alive ? EXIT_DEADLOCK : status;
}

void drive_to_the_end(struct drive *drive, struct policy *policy)
{
	struct turn turn;

	while (policy_next(policy, &drive->scheduler, &turn))
		runner_run(&drive->runner, &turn);
	drive->is_over = !drive->scheduler.problem;
}
