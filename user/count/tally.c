// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "count/tally.h"
#include "lib/calibration/calibrate.h"

static struct tally_thread *row_of(struct tally *tally, unsigned int number)
{
	struct tally_thread *row = array_at(tally->threads, struct tally_thread, number - 1);

	row->cpus = row->cpus ?: g_new0(uint64_t, tally->nr_cpus);
	return row;
}

/*
 * The module counts only user instructions, and perf decides who may count the kernel's. This
 * counter is not pinned, so that it never takes the place of the module's.
 */
static void start_kernel_count(struct tally *tally, const struct thread *thread)
{
	struct tally_thread *row = row_of(tally, thread->event.thread);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};

	if (row->has_begun || !tally->has_kernel || !thread->event.tid)
		return;
	row->has_begun = true;
	row->kernel_counter = (int)syscall(SYS_perf_event_open, &attr, thread->event.tid, -1, -1,
					   PERF_FLAG_FD_CLOEXEC);
	row->has_counter = row->kernel_counter >= 0;
	tally->has_kernel = row->has_counter || errno == ESRCH;
}

/* A count with gaps is not scaled up, but left out. */
static void end_kernel_count(struct tally *tally, struct tally_thread *row)
{
	struct {
		uint64_t count, enabled, running;
	} reading = { 0 };

	if (!row->has_counter)
		return;
	if (read(row->kernel_counter, &reading, sizeof(reading)) != sizeof(reading) ||
	    reading.running < reading.enabled)
		tally->has_kernel = false;
	row->kernel = reading.count;
	close(row->kernel_counter);
	row->has_counter = false;
}

static void take_event(struct tally *tally, struct census *census, struct ledger *ledger,
		       const struct ibudget_event *event)
{
	const struct thread *thread = census_apply(census, event);
	struct ibudget_event judged = trust_judge(&census->trust, event);

	if (event->type == IBUDGET_EVENT_CPU && event->detail < tally->nr_cpus)
		row_of(tally, event->thread)->cpus[event->detail] = event->instructions;
	if (thread && (event->flags & IBUDGET_E_HELD)) {
		struct ibudget_request request =
			target_count_request(&census->target, IBUDGET_UNLIMITED);

		request.flags |= tally->nr_cpus ? IBUDGET_F_PER_CPU : 0;
		if (ledger) {
			request.calibration = calibration_less_host(request.calibration);
			ledger_pass(ledger, &judged);
			ledger_plan(ledger, event, &request);
		}
		start_kernel_count(tally, thread);
		census_resume(census, thread, request);
	}
	if (!thread || thread->state != THREAD_EXITED)
		return;
	end_kernel_count(tally, row_of(tally, event->thread));
	if (ledger)
		ledger_close(ledger, &judged, 0);
}

static void sum_up(struct tally *tally, const struct tree *tree)
{
	tree_for_each(thread, tree) {
		const struct ibudget_event *last = &thread->event;
		struct tally_thread *row = row_of(tally, last->thread);

		end_kernel_count(tally, row);
		row->number = last->thread;
		row->tid = last->tid;
		row->pid = last->pid;
		row->instructions = last->instructions;
		row->running =
			last->type == IBUDGET_EVENT_STATUS && (last->flags & IBUDGET_E_RELEASED);
		memcpy(row->name, last->name, sizeof(row->name));
		tally->kernel += row->kernel;
	}
	tally->instructions = tree->instructions;
}

struct tally tally_run(struct census *census, bool per_cpu, struct ledger *ledger)
{
	const struct target *target = &census->target;
	struct tally tally = {
		.threads = array_new(struct tally_thread),
		.nr_cpus = per_cpu ? get_nprocs_conf() : 0,
		/* While a thread is stepped, nearly all of its kernel instructions are ours. */
		.has_kernel = target->spec->engine != IBUDGET_ENGINE_STEP &&
			      !(ledger && ledger->runs > 1),
	};
	struct ibudget_event event;

	census->leaves_orphans = true;
	/* An attached thread that stays in its system call has no hold. */
	if (census_start(census) && target->spec->tid) {
		tree_for_each(thread, &target->tree)
			start_kernel_count(&tally, thread);
	}
	for (enum census_news news; (news = census_wait(census, &event)) != CENSUS_OVER;) {
		if (news == CENSUS_EVENT)
			take_event(&tally, census, ledger, &event);
	}
	sum_up(&tally, &target->tree);
	tally.status = census_finish(census);
	return tally;
}

void tally_free(struct tally *tally)
{
	if (!tally->threads)
		return;
	array_for_each(struct tally_thread, row, tally->threads)
		g_free(row->cpus);
	g_array_unref(tally->threads);
}
