// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "proc/refusal.h"
#include "target/launch.h"
#include "target/startup.h"
#include "target/target.h"

/* Signals get their turn this often, though events never stop coming. */
#define SIGNAL_INTERVAL (20 * NS_PER_MS)

bool target_open(struct target *target, const struct target_spec *spec, struct signals *signals,
		 GError **error)
{
	struct ibudget *device;
	int refusal =
		!spec->first_pid || namespace_prepare(error) ? ibudget_open_raw(&device) : -EPERM;

	*target = (struct target){ .spec = spec,
				   .signals = signals,
				   .error = error,
				   .device = refusal ? NULL : device,
				   .pins = spec->program && !spec->no_pin };
	tree_open(&target->tree, target->device, error);
	symbol_cache_open(&target->symbols);
	return refusal ? fail_to_open_device(error, refusal) :
			 engine_choose(&target->engine, device, spec, error);
}

struct ibudget_request target_follow_request(void)
{
	return (struct ibudget_request)IBUDGET_REQUEST(.flags = IBUDGET_F_HOLD |
								IBUDGET_F_HOLD_AT_EXEC,
						       .count = IBUDGET_UNLIMITED,
						       .engine = IBUDGET_ENGINE_NONE);
}

struct ibudget_request target_count_request(const struct target *target, uint64_t total)
{
	struct ibudget_request request = target_follow_request();

	request.flags |= IBUDGET_F_TOTAL | IBUDGET_F_MARGIN;
	request.count = total;
	request.margin = target->engine.margin;
	request.engine = target->engine.kind;
	request.calibration = target->engine.calibration;
	return request;
}

static bool attach(struct target *target, struct ibudget_request request)
{
	pid_t tid = target->spec->tid;
	bool is_stopped = process_state(tid) == 'T';
	int thread;

	request.tid = tid;
	request.flags |= IBUDGET_F_MEMORY;
	thread = ibudget_attach(target->device, &request);
	if (thread < 0)
		return fail_to_attach(target->error, thread, tid);
	tree_introduce(&target->tree, tree_thread(&target->tree, 1), tid, 0);
	target_introduce(target, 1);
	engine_confine(&target->engine, tid);
	if (is_stopped)
		log_info("thread %d is stopped; it counts once continued: kill -CONT %d", tid, tid);
	return true;
}

static void start_child(struct target *target, const struct ibudget_request *request)
{
	const struct target_spec *spec = target->spec;

	if (spec->first_pid)
		target->child =
			launch_in_namespace(target->device, spec, target->signals, request,
					    &target->ns, &target->id_obstacle, target->error);
	if (target->child)
		target->first_pid = target->signals->inner_pid = spec->first_pid;
	else if (!*target->error)
		target->child =
			launch(target->device, spec, target->signals, request, target->error);
}

bool target_start(struct target *target, const struct ibudget_request *request)
{
	const struct target_spec *spec = target->spec;

	tree_grow(&target->tree, 1);
	/* Attaching can wait for long, and should stay open to Ctrl-C. */
	if ((spec->tid && !attach(target, *request)) ||
	    !signals_take_over(target->signals, target->error))
		return false;
	if (spec->program)
		start_child(target, request);
	if (*target->error)
		return false;
	engine_announce(&target->engine, request);
	return true;
}

enum arrival target_wait(struct target *target, struct ibudget_event *event, int other,
			 int timeout_ms)
{
	struct pollfd sources[] = { { .fd = ibudget_fd(target->device), .events = POLLIN },
				    { .fd = other, .events = POLLIN } };
	uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC_COARSE);

	*event = (struct ibudget_event)IBUDGET_EVENT_INIT;
	if (now - target->polled_at > SIGNAL_INTERVAL) {
		target->polled_at = now;
		signals_poll(target->signals, target->child, sources, 0);
	}
	while (!error_is_fatal(*target->error)) {
		int result = ibudget_next_event(target->device, event, 0);

		/* Events first: if the program died of this very signal, that is the news. */
		if (result > 0)
			return ARRIVAL_EVENT;
		if (target->signals->fatal)
			return ARRIVAL_SIGNAL;
		if (sources[1].revents)
			return ARRIVAL_OTHER;
		errno = -result;
		if (!result)
			result = signals_poll(target->signals, target->child, sources, timeout_ms);
		if (result < 0)
			fail_errno(target->error, "wait for the module's events");
		if (!result)
			break;
	}
	return ARRIVAL_NOTHING;
}

bool target_next(struct target *target, struct ibudget_event *event, int timeout_ms)
{
	enum arrival arrival = target_wait(target, event, -1, timeout_ms);
	int number = target->signals->fatal;

	if (arrival == ARRIVAL_SIGNAL)
		error_set(target->error, ERROR_SIGNALLED + number,
			  "interrupted by SIG%s; the budget is cancelled", sigabbrev_np(number));
	return arrival == ARRIVAL_EVENT;
}

/*
 * A program can turn randomisation back on, and a security module does when it relabels one. By now
 * the new program has its addresses, so nothing can undo that.
 */
void target_pin(struct target *target, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;

	if ((!target->pins && !target->hides_vdso) || (event->flags & IBUDGET_E_32BIT))
		return;
	if (target->pins && process_is_randomised(event->tid)) {
		if (!target->is_scheduled && !target->randomised)
			log_warn(
				"warning: T%u runs '%s' at random addresses, so its counts may not repeat; start it without setarch, or use a copy that is not setuid and has no security label of its own",
				event->thread, event->name);
		target->randomised = event->tid;
	}
	startup_pin(thread, target->pins, target->random_bytes);
}

struct thread *target_apply(struct target *target, const struct ibudget_event *event)
{
	struct thread *thread = tree_apply(&target->tree, event);

	if (thread)
		symbol_cache_follow(&target->symbols, &target->tree, thread);
	if (thread && event->type == IBUDGET_EVENT_EXEC)
		target_pin(target, thread);
	return thread;
}

bool target_resume(struct target *target, unsigned int thread,
		   const struct ibudget_request *request)
{
	struct ibudget_request addressed = *request;
	int refusal;

	if (error_is_fatal(*target->error))
		return false;
	addressed.thread = thread;
	engine_announce(&target->engine, request);
	refusal = ibudget_rearm(target->device, &addressed);
	/* Behind a change of security domain, its calls are ours to decide only if we could debug it. */
	if (refusal == -EACCES) {
		refusal = ibudget_grant(target->device, thread);
		if (refusal == -EPERM)
			return memory_fail_to_reach(&tree_thread(&target->tree, thread)->memory);
		refusal = refusal ?: ibudget_rearm(target->device, &addressed);
	}
	/* A thread that a sibling has hidden refuses, and leaves with IBUDGET_EVENT_DENIED. */
	return refusal >= 0 || refusal == -ESRCH || refusal == -EPERM ||
	       fail_refused(target->error, refusal);
}

bool target_relay(struct target *target, const struct ibudget_leg *legs, unsigned int count)
{
	struct ibudget_relay relay = { .size = sizeof(relay),
				       .count = count,
				       .leg_size = sizeof(*legs),
				       .legs = (uintptr_t)legs };

	engine_announce(&target->engine, &legs->request);
	return ibudget_relay(target->device, &relay) >= 0;
}

void target_renew_grant(const struct target *target, const struct thread *thread)
{
	char byte;
	struct ibudget_copy copy = { .size = sizeof(copy),
				     .tid = thread->event.tid,
				     .length = sizeof(byte),
				     .address = thread->event.sp,
				     .buffer = (uintptr_t)&byte };
	int result = ibudget_copy(target->device, &copy);

	if (result == -EACCES)
		ibudget_grant(target->device, thread->event.thread);
	else if (result == -ENOMEM)
		fail_refused(target->error, result);
}

void target_hold(struct target *target, unsigned int thread)
{
	struct ibudget_request request = target_follow_request();

	request.flags |= IBUDGET_F_FOLLOW;
	request.count = 0;
	target_resume(target, thread, &request);
}

int target_introduce(struct target *target, unsigned int thread)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;
	int refusal = ibudget_query(target->device, thread, &status);

	if (refusal)
		return refusal;
	tree_grow(&target->tree, status.threads);
	tree_introduce(&target->tree, tree_thread(&target->tree, thread), status.tid, status.pid);
	return 0;
}

struct ibudget_event target_status(const struct target *target, const struct thread *thread)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;

	if (thread->state == THREAD_EXITED ||
	    ibudget_query(target->device, thread->event.thread, &status))
		return thread->event;
	return status;
}

uint64_t target_count(const struct target *target, const struct thread *thread)
{
	return target_status(target, thread).instructions;
}

int target_cancel(const struct target *target, unsigned int thread, struct ibudget_event *status)
{
	*status = (struct ibudget_event)IBUDGET_EVENT_INIT;
	return ibudget_cancel(target->device, thread, status);
}

int target_control(const struct target *target, const struct thread *thread, unsigned int command)
{
	return ibudget_control(target->device, thread->event.thread, command);
}

/* Only the module can forge the kernel's own code, and only the kernel that of kill(). */
void target_signal(const struct target *target, const struct signal_order *order)
{
	const struct ibudget_event *event = &order->thread->event;
	siginfo_t info = { .si_signo = order->number, .si_code = order->code };

	info.si_uid = getuid();
	memcpy(&info.si_value, &order->value, sizeof(info.si_value));
	if (order->code == SI_TIMER) {
		info.si_timerid = order->timer;
		info.si_overrun = order->overrun;
	}
	if (order->is_to_thread && (order->code >= 0 || order->code == SI_TKILL))
		tgkill(event->pid, event->tid, order->number);
	else if (order->is_to_thread)
		syscall(SYS_rt_tgsigqueueinfo, event->pid, event->tid, order->number, &info);
	else if (order->code < 0)
		syscall(SYS_rt_sigqueueinfo, event->tid, order->number, &info);
	else if (!order->code ||
		 target_control(target, order->thread, IBUDGET_C_SIGNAL(order->number)))
		kill(event->tid, order->number);
}

bool target_settle(const struct target *target)
{
	int refusal = ibudget_control(target->device, 0, IBUDGET_C_SETTLE);

	return !refusal || fail_refused(target->error, refusal);
}

void target_let_go(struct target *target, unsigned int thread)
{
	struct ibudget_event status;

	if (!target_cancel(target, thread, &status))
		target_apply(target, &status);
}

bool target_intercept(const struct target *target, const struct ibudget_intercept *intercept)
{
	int refusal = ibudget_intercept(target->device, intercept);

	return !refusal || fail_refused(target->error, refusal);
}

struct ibudget_log *target_open_log(const struct target *target, unsigned int capacity,
				    unsigned int flags)
{
	struct ibudget_log *log;
	int refusal = ibudget_log_open(target->device, capacity, flags, &log);

	return !refusal || fail_refused(target->error, refusal) ? log : NULL;
}

struct ibudget_log *target_steps(struct target *target)
{
	target->steps = target->steps ?: target_open_log(target, TARGET_STEPS, IBUDGET_L_REGS);
	return target->steps;
}

void target_kill(const struct target *target)
{
	namespace_kill(&target->ns);
	tree_for_each(thread, &target->tree) {
		if (thread->state != THREAD_EXITED && thread->event.pid > 0)
			kill(thread->event.pid, SIGKILL);
	}
}

void target_kill_newborn(const struct target *target, int timeout_ms)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;

	while (event.type != IBUDGET_EVENT_QUIET &&
	       ibudget_next_event(target->device, &event, timeout_ms) > 0) {
		if (event.type == IBUDGET_EVENT_BORN && event.pid > 0)
			kill(event.pid, SIGKILL);
	}
}

void target_release(struct target *target)
{
	engine_release(&target->engine);
	g_clear_pointer(&target->steps, ibudget_log_close);
	g_clear_pointer(&target->device, ibudget_close);
}

/* If the parent has been killed, with the rest or by the program, only the module has the status. */
static int finish_namespace(struct target *target)
{
	int status = namespace_wait(&target->ns, target->signals);

	if (status < 0)
		status = tree_first_has_ended(&target->tree) ? target->tree.wait_status : SIGKILL;
	namespace_close(&target->ns);
	target->signals->inner_pid = 0;
	return exit_status_of(status);
}

int target_finish(struct target *target)
{
	target_release(target);
	if (target->ns.init)
		target->status = finish_namespace(target);
	else if (target->child && !target->has_reaped)
		target->status = signals_wait_for(target->signals, target->child);
	target->has_reaped = true;
	return target->status;
}

void target_abort(struct target *target)
{
	engine_release(&target->engine);
	if (!target->child || target->has_reaped)
		return;
	if (target->is_scheduled)
		target_kill(target);
	if (target->ns.init) {
		namespace_kill(&target->ns);
		namespace_close(&target->ns);
		target->signals->inner_pid = 0;
	} else if (!kill(target->child, SIGKILL)) {
		waitpid(target->child, NULL, 0);
	}
	target->has_reaped = true;
}

void target_close(struct target *target)
{
	if (*target->error)
		target_abort(target);
	target_release(target);
	symbol_cache_close(&target->symbols);
	tree_close(&target->tree);
	g_free(target->id_obstacle);
}
