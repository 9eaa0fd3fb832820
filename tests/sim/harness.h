/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests on the simulated target share. */
#ifndef IBUDGET_SIM_HARNESS_H
#define IBUDGET_SIM_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "device.h"
#include "drive.h"

/* The tool has a macro of this name too. */
#undef fail
#include <cmocka.h>

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (!strstr(text, part))                                                           \
			fail_msg("\"%s\" lacks \"%s\"", text, part);                               \
	} while (0)

extern char *puppet_command[];
/* In the current directory, which is the test's own. */
#define SCHEDULE "run.sched"

/* @many under `make stress`, which sets SIM_STRESS, and otherwise @few. */
unsigned int scale(unsigned int few, unsigned int many);
/* The next runs are of the program in @text, by instructions and with no fault. */
void simulate(const char *text);
struct result record(uint64_t seed, uint64_t quantum);
/* Replays @lines, which are written by hand. */
struct result play(const char *lines);
/* These hold the latest run against trace_text() and trace_threads(). */
void assert_trace(const char *expected);
void assert_threads(enum trace_kind kind, const char *expected);
/* @expected is all of a result's text. */
void assert_ends(struct result result, const char *expected);

/* Each runs the tests of its file, and returns how many have failed. */
int test_clocks(void);
int test_exhaust(void);
int test_leaks(void);
int test_order(void);
int test_positions(void);
int test_replay(void);
int test_rows(void);
int test_search(void);
int test_time(void);

#endif
