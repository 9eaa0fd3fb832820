/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's hardware count of user instructions, or of branches. Either is a count of *ticks*. The
 * overflow is only an alarm that kicks the thread; the count always comes from reading the counter.
 *
 * A counter is off, running or *paused*. A paused one stays on, since each call of perf's is dear,
 * and what it sees until it runs again is skipped.
 *
 * The functions that may sleep are kept apart by the caller. The others need no lock.
 */
#ifndef IBUDGET_COUNTER_H
#define IBUDGET_COUNTER_H

#include <linux/irq_work.h>

#include "arch/arch.h"
#include "base/probeset.h"
#include "clock/backstop.h"

#define IBUDGET_DEFAULT_MARGIN 4096

struct ibudget_counter {
	struct ibudget_kick *kick;
	const u64 *syscalls; /* how many ways into the kernel were instructions that it counted */
	/* perf has no groups for modules. These run together whenever the thread is in user mode. */
	struct perf_event *event;
	struct perf_event *correction; /* the model's, or NULL */
	struct ibudget_calibration calibration;
	struct irq_work alarm;
	int alarm_cpu; /* where it was last queued */
	u64 collected; /* the corrected count at the last ibudget_counter_collect() */
	u64 raw; /* @event's value then */
	u64 due; /* its value at the overflow */
	u64 reading, correction_reading; /* at the last ibudget_counter_read() */
	u64 skipped, skipped_correction; /* the parts of their values that do not count */
	u64 skid;
	u64 time_off; /* how long the events had been off in all when they were last started */
	u64 returned_at; /* @event's value when a call last returned under a tracer */
	unsigned long earlier_faults; /* the kernel's tally of page faults at the start */
	bool sees_faults; /* arm64 has no tracepoint for them */
	local64_t entries; /* ways into the kernel, system calls apart; at least that many */
	struct ibudget_speclock speclock;

	/* Under a far-branch model. */
	u64 far_branches; /* @correction's value when the thread was last seen in the kernel */
	u64 unexplained; /* how many of those may have been instructions of the program's */

	/* perf stops @event at an overflow that comes too soon after others. */
	u64 regs_at_throttle; /* their digest */
	u64 correction_at_throttle;
	bool throttled;
	bool throttled_in_user_mode;

	bool is_on;
	bool running;
	u8 pauses_left; /* until it is turned off */
	bool overflowed;
	bool overdue; /* the backstop has found @event past @due */
	u64 last_look; /* its value at the backstop's latest */
	bool is_suspect; /* that has found it where it was, although the thread has run */
	bool on_hardware; /* seen counting since the thread was last switched in or made a call */
	bool lost; /* the thread has run uncounted */
};

/* The probes that feed ibudget_counter_entry(), for a counter with a correction or a bound. */
extern struct ibudget_probeset ibudget_irq_probes;

bool ibudget_calibration_is_valid(const struct ibudget_calibration *calibration);
u32 ibudget_counter_info_flags(void);

/* These do nothing if the thread has that counter. */
int ibudget_counter_create(struct ibudget_counter *c,
			   const struct ibudget_calibration *calibration);
int ibudget_counter_create_for_branches(struct ibudget_counter *c, enum ibudget_branch_event event,
					const struct ibudget_calibration *calibration);
void ibudget_counter_destroy(struct ibudget_counter *c);
u64 ibudget_counter_peek(struct ibudget_counter *c);
void ibudget_counter_describe(struct ibudget_counter *c, struct ibudget_event *event);
bool ibudget_counter_is_exact(struct ibudget_counter *c);

/* In the thread, as it plans. */
bool ibudget_counter_read(struct ibudget_counter *c);
void ibudget_counter_doubt_syscall(struct ibudget_counter *c);
u64 ibudget_counter_collect(struct ibudget_counter *c, bool *lost);
bool ibudget_counter_run(struct ibudget_counter *c, u64 period);
void ibudget_counter_expect_ticks(struct ibudget_counter *c);
void ibudget_counter_pause(struct ibudget_counter *c);
void ibudget_counter_stop(struct ibudget_counter *c);

/* In the thread's probes. */
u64 ibudget_counter_peek_local(struct ibudget_counter *c);
void ibudget_counter_check(struct ibudget_counter *c);
void ibudget_counter_leave(struct ibudget_counter *c);
bool ibudget_counter_syscall_exit(struct ibudget_counter *c);
void ibudget_counter_exception(struct ibudget_counter *c);
void ibudget_counter_entry(struct ibudget_counter *c);
void ibudget_counter_doubt_entry(struct ibudget_counter *c);
enum ibudget_next_look ibudget_counter_tick(struct ibudget_counter *c);
void ibudget_counter_switch_out(struct ibudget_counter *c);
bool ibudget_counter_switch_in(struct ibudget_counter *c);

#endif
