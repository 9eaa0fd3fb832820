// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel.h"

/* Places on the stack, away from the stack pointer. Each thread has a pair of words. */
#define TIME_OF(task) (STACK_ADDRESS + (task)->number * sizeof(struct timespec))
#define ZEROS (STACK_ADDRESS + STACK_SIZE / 4)
#define PAIR (STACK_ADDRESS + STACK_SIZE / 8)
#define SETTING_OF(task) (PAIR + (task)->number * sizeof(struct itimerspec))

#define CALL(number, ...) ((struct ibudget_substitute){ number, { __VA_ARGS__ } })

/* A @unit of a microsecond makes it a struct timeval. Returns its address, or 0 for no time. */
static uint64_t put_time(struct machine *machine, const struct task *task, int64_t time,
			 int64_t unit)
{
	struct timespec *place = machine_memory(machine, TIME_OF(task));

	*place = (struct timespec){ time / SECOND, time % SECOND / unit };
	return time ? TIME_OF(task) : 0;
}

static int64_t get_time(struct machine *machine, uint64_t address, int64_t unit)
{
	const struct timespec *place = machine_memory(machine, address);

	return place ? place->tv_sec * SECOND + place->tv_nsec * unit : 0;
}

/* Of a timer that fires once. */
static uint64_t put_setting(struct machine *machine, const struct task *task, int64_t time,
			    int64_t unit)
{
	*(struct itimerspec *)machine_memory(machine, SETTING_OF(task)) =
		(struct itimerspec){ .it_value = { time / SECOND, time % SECOND / unit } };
	return SETTING_OF(task);
}

/* A @length is rounded up to the unit of its call. */
static struct ibudget_substitute timed_call_for(struct machine *machine, const struct task *task,
						enum op op, int64_t length)
{
	int64_t moment = machine_origin(task->clock) + task->reading + length;
	int on_clock = task->clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0;

	switch (op) {
	case OP_CLOCK_SLEEP:
		return CALL(SYS_clock_nanosleep, task->clock, 0,
			    put_time(machine, task, length, 1));
	case OP_CLOCK_SLEEP_UNTIL:
		return CALL(SYS_clock_nanosleep, task->clock, TIMER_ABSTIME,
			    put_time(machine, task, moment, 1));
	case OP_FUTEX_FOR:
		return CALL(SYS_futex, ZEROS, FUTEX_WAIT_PRIVATE, 0,
			    put_time(machine, task, length, 1));
	case OP_FUTEX_UNTIL:
		return CALL(SYS_futex, ZEROS, FUTEX_WAIT_BITSET_PRIVATE | on_clock, 0,
			    put_time(machine, task, moment, 1), 0, FUTEX_BITSET_MATCH_ANY);
	case OP_POLL:
		return CALL(SYS_poll, 0, 0, (length + MILLISECOND - 1) / MILLISECOND);
	case OP_PPOLL:
		return CALL(SYS_ppoll, 0, 0, put_time(machine, task, length, 1));
	case OP_SELECT:
		return CALL(SYS_select, 0, 0, 0, 0,
			    put_time(machine, task, length + MICROSECOND - 1, MICROSECOND));
	case OP_TIMERFD_SET:
		return CALL(SYS_timerfd_settime, task->timerfd, 0,
			    put_setting(machine, task, length, 1));
	case OP_TIMERFD_SET_UNTIL:
		return CALL(SYS_timerfd_settime, task->timerfd, TFD_TIMER_ABSTIME,
			    put_setting(machine, task, moment, 1));
	case OP_ITIMER:
		return CALL(SYS_setitimer, ITIMER_REAL,
			    put_setting(machine, task, length + MICROSECOND - 1, MICROSECOND));
	default:
		g_assert_not_reached();
	}
}

static struct ibudget_substitute call_for(struct machine *machine, const struct task *task)
{
	const struct instruction *instruction = machine_next(machine, task);
	uint64_t cell = cell_address(instruction->cell);
	int64_t number = instruction->number;

	switch (instruction->op) {
	case OP_SPAWN:
		return CALL(SYS_clone, instruction->target);
	case OP_EXIT:
		return CALL(SYS_exit, 0);
	case OP_QUIT:
		return CALL(SYS_exit_group, number);
	case OP_WAIT:
		return CALL(SYS_futex, cell, FUTEX_WAIT_PRIVATE, task->value,
			    put_time(machine, task, number, 1));
	case OP_WAIT_UNTIL:
		return CALL(SYS_futex, cell, FUTEX_WAIT_BITSET_PRIVATE, task->value,
			    put_time(machine, task, UPTIME + number, 1), 0, FUTEX_BITSET_MATCH_ANY);
	case OP_WAKE:
		return CALL(SYS_futex, cell, FUTEX_WAKE_PRIVATE, number);
	case OP_SLEEP:
		return CALL(SYS_nanosleep, put_time(machine, task, number, 1));
	case OP_YIELD:
		return CALL(SYS_sched_yield, 0);
	case OP_CLOCK:
		return CALL(SYS_clock_gettime, task->clock, TIME_OF(task));
	case OP_SOCKETS:
		return CALL(SYS_socketpair, AF_UNIX, SOCK_DGRAM, 0, PAIR);
	case OP_SOCKET_TIMEOUT:
		return CALL(SYS_setsockopt, machine->socket, SOL_SOCKET, SO_RCVTIMEO,
			    put_time(machine, task, number, MICROSECOND), sizeof(struct timeval));
	case OP_RECVMMSG:
		return CALL(machine->recvmmsg, machine->socket, ZEROS, 1);
	case OP_EPOLL_PWAIT2:
		return CALL(machine->epoll_pwait2, machine->epoll, ZEROS, 1,
			    put_time(machine, task, number, 1));
	case OP_TIME_OF_DAY:
		return CALL(SYS_gettimeofday, TIME_OF(task));
	case OP_SECONDS:
		return CALL(SYS_time, 0);
	case OP_TIMERFD:
		return CALL(SYS_timerfd_create, task->clock);
	case OP_TIMERFD_READ:
		return CALL(SYS_read, task->timerfd, TIME_OF(task), sizeof(uint64_t));
	case OP_AWAIT_ALARM:
		return CALL(SYS_rt_sigtimedwait, ZEROS, 0, 0, sizeof(uint64_t));
	default:
		return timed_call_for(machine, task, instruction->op, number);
	}
}

void kernel_prepare(struct machine *machine, struct task *task)
{
	task->call = call_for(machine, task);
}

static int64_t block(struct machine *machine, struct task *task, uint64_t futex)
{
	task->state = TASK_BLOCKED;
	task->futex = futex;
	task->ticket = ++machine->tickets;
	return 0;
}

/* As in Linux, those that have waited longest. */
static int64_t wake(struct machine *machine, const struct task *waker, uint64_t futex, int64_t most)
{
	int64_t count = 0;

	for (; count < most; count++) {
		struct task *first = NULL;

		machine_for_each(task, machine) {
			if (task->state == TASK_BLOCKED && task->futex == futex &&
			    (!first || task->ticket < first->ticket))
				first = task;
		}
		if (!first)
			break;
		first->state = TASK_RUNNABLE;
		first->cause = waker->number;
	}
	return count;
}

static int64_t run_futex(struct machine *machine, struct task *task, const __u64 *args)
{
	const int32_t *word = machine_memory(machine, args[0]);

	if (args[1] == FUTEX_WAKE_PRIVATE)
		return wake(machine, task, args[0], (int64_t)args[2]);
	if (args[3])
		g_error("T%u was left to wait on a futex with a real timeout", task->number);
	return *word == (int32_t)args[2] ? block(machine, task, args[0]) : -EAGAIN;
}

static void end_thread(struct machine *machine, struct task *task)
{
	uint64_t address = cell_address(cell_of_exit(task->number));

	*(int32_t *)machine_memory(machine, address) = 1;
	task->state = TASK_DEAD;
	wake(machine, task, address, MAX_THREADS);
}

/* The tool looks at these through /proc, so they are real. The epoll set watches the socket. */
static void make_sockets(struct machine *machine)
{
	struct errand errand = { SYS_socketpair, .args = { AF_UNIX, SOCK_DGRAM, 0, ERRAND_DATA } };

	puppet_run(&machine->puppet, &errand);
	machine->socket = errand.data[0];
	memcpy(machine_memory(machine, PAIR), errand.data, 2 * sizeof(int));
	machine->epoll = puppet_run(&machine->puppet, &(struct errand){ .nr = SYS_epoll_create1 });
	errand = (struct errand){ SYS_epoll_ctl,
				  { machine->epoll, EPOLL_CTL_ADD, machine->socket, ERRAND_DATA },
				  { EPOLLIN } };
	puppet_run(&machine->puppet, &errand);
}

static void set_socket_timeout(struct machine *machine, const __u64 *args)
{
	struct errand errand = { SYS_setsockopt,
				 .args = { args[0], args[1], args[2], ERRAND_DATA, args[4] } };

	memcpy(errand.data, machine_memory(machine, args[3]), sizeof(errand.data));
	puppet_run(&machine->puppet, &errand);
	machine->socket_timeout = get_time(machine, args[3], MICROSECOND);
}

/* Nothing is ever sent, so only the timeout can end the wait. */
static int64_t await_input(struct machine *machine, struct task *task, int64_t timeout,
			   int64_t result)
{
	struct itimerspec setting = { .it_value = { timeout / SECOND, timeout % SECOND } };

	g_assert(!machine->timed);
	g_assert(!timerfd_settime(machine->timer, 0, &setting, NULL));
	machine->timed = timeout ? task : NULL;
	block(machine, task, 0);
	return result;
}

void kernel_tick(struct machine *machine)
{
	uint64_t expiries;

	if (!machine->timed || read(machine->timer, &expiries, sizeof(expiries)) < 0)
		return;
	machine->timed->state = TASK_RUNNABLE;
	machine->timed->cause = 0;
	machine->timed = NULL;
}

/* The puppet's is for the tool to see in /proc. The tool makes the other expire. */
static int make_timerfd(struct machine *machine, struct task *task)
{
	g_assert(!task->timerfd);
	task->timerfd = puppet_run(&machine->puppet,
				   &(struct errand){ SYS_timerfd_create, .args = { task->clock } });
	task->own_timerfd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	g_assert(task->own_timerfd >= 0);
	return task->timerfd;
}

int kernel_borrow(struct machine *machine, int fd)
{
	machine_for_each(task, machine) {
		if (task->timerfd && task->timerfd == fd)
			return fcntl(task->own_timerfd, F_DUPFD_CLOEXEC, 0);
	}
	return -EBADF;
}

void kernel_close(struct machine *machine)
{
	machine_for_each(task, machine) {
		if (task->timerfd)
			close(task->own_timerfd);
	}
	close(machine->timer);
}

/* Takes the expiry or the signal that the call of @task is for, if that has come. */
static bool take_expiry(struct machine *machine, const struct task *task)
{
	uint64_t expiries;

	if (task->call.nr == SYS_read)
		return read(task->own_timerfd, &expiries, sizeof(expiries)) > 0;
	if (task->call.nr != SYS_rt_sigtimedwait || !machine->has_alarm)
		return false;
	machine->has_alarm = false;
	return true;
}

void kernel_settle(struct machine *machine)
{
	machine_for_each(task, machine) {
		if (task->state == TASK_BLOCKED && take_expiry(machine, task)) {
			task->state = TASK_RUNNABLE;
			task->cause = 0;
		}
	}
}

int64_t kernel_run(struct machine *machine, struct task *task,
		   const struct ibudget_substitute *call)
{
	const __u64 *args = call->args;

	if ((long)call->nr == machine->recvmmsg)
		return await_input(machine, task, machine->socket_timeout, -EAGAIN);
	if ((long)call->nr == machine->epoll_pwait2)
		return await_input(machine, task, get_time(machine, args[3], 1), 0);
	switch (call->nr) {
	case SYS_futex:
		return run_futex(machine, task, args);
	case SYS_ppoll:
		g_assert(!args[1] && !args[2]);
		return block(machine, task, 0);
	case SYS_poll:
		g_assert((int)args[2] < 0);
		return block(machine, task, 0);
	case SYS_select:
		g_assert(!args[4]);
		return block(machine, task, 0);
	case SYS_timerfd_create:
		return make_timerfd(machine, task);
	case SYS_read:
	case SYS_rt_sigtimedwait:
		if (!take_expiry(machine, task))
			block(machine, task, 0);
		return call->nr == SYS_read ? (int64_t)sizeof(uint64_t) : SIGALRM;
	case SYS_clone:
		machine_spawn(machine, args[0], task->number);
		break;
	case SYS_exit:
		end_thread(machine, task);
		break;
	case SYS_exit_group:
		machine_end(machine, W_EXITCODE((int)args[0], 0));
		break;
	case SYS_socketpair:
		make_sockets(machine);
		break;
	case SYS_setsockopt:
		set_socket_timeout(machine, args);
		break;
	case SYS_sched_yield:
		break;
	default:
		g_error("system call %llu of T%u was left to the kernel", call->nr, task->number);
	}
	return 0;
}
