// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"
#include "message.h"
#include "process.h"
#include "syscalls.h"
#include "text.h"
#include "wakers.h"

#define DEV_NULL makedev(1, 3)
#define DEV_ZERO makedev(1, 5)

struct armed_timer {
	pid_t pid;
	int64_t id; /* of a POSIX timer, or the complement of an ITIMER_ constant */
	bool repeats;
};

void outside_start(struct scheduler *s, pid_t tid)
{
	char *path = text_format("/proc/%d/fd", tid);
	struct outside *outside = &s->outside;
	DIR *directory = opendir(path);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory))) {
		outside->inherited = must(reallocarray(
			outside->inherited, outside->nr_inherited + 1, sizeof(struct stat)));
		outside->nr_inherited += !fstatat(dirfd(directory), entry->d_name,
						  &outside->inherited[outside->nr_inherited], 0);
	}
	if (directory)
		closedir(directory);
	free(path);
}

static bool is_inherited(const struct outside *outside, const struct stat *file)
{
	for (size_t i = 0; i < outside->nr_inherited; i++) {
		if (outside->inherited[i].st_dev == file->st_dev &&
		    outside->inherited[i].st_ino == file->st_ino)
			return true;
	}
	return false;
}

bool outside_is_behind(const struct scheduler *s, pid_t tid, int fd)
{
	char *path = text_format("/proc/%d/fd/%d", tid, fd);
	char target[sizeof("anon_inode:[eventfd]")] = "";
	struct stat file;
	bool has_other_end = !stat(path, &file) && !S_ISREG(file.st_mode) &&
			     !S_ISDIR(file.st_mode) && !S_ISBLK(file.st_mode) &&
			     readlink(path, target, sizeof(target) - 1) > 0;

	free(path);
	if (!has_other_end)
		return false;
	if (S_ISCHR(file.st_mode))
		return file.st_rdev != DEV_NULL && file.st_rdev != DEV_ZERO;
	if (S_ISSOCK(file.st_mode))
		return s->outside.opened_socket || is_inherited(&s->outside, &file);
	if (S_ISFIFO(file.st_mode))
		return *target == '/' || is_inherited(&s->outside, &file);
	return strcmp(target, "anon_inode:[eventfd]") != 0;
}

static bool polls_outside(const struct scheduler *s, const struct ibudget_event *event)
{
	struct pollfd entry;

	for (unsigned int i = 0; i < (unsigned int)event->args[1]; i++) {
		if (!process_read(event->tid, event->args[0] + i * sizeof(entry), &entry,
				  sizeof(entry)) ||
		    outside_is_behind(s, event->tid, entry.fd))
			return true;
	}
	/* With no descriptor it waits for a signal. */
	return !(unsigned int)event->args[1];
}

bool outside_times_out(const struct thread *thread)
{
	const __u64 *args = thread->event.args;

	switch (thread->event.detail) {
	case SYS_poll:
		return (int)args[2] >= 0;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return (int)args[3] >= 0;
	case SYS_ppoll:
	case SYS_rt_sigtimedwait:
		return args[2];
	case SYS_epoll_pwait2:
	case SYS_semtimedop:
	case SYS_futex_waitv:
		return args[3];
	case SYS_select:
	case SYS_pselect6:
	case SYS_mq_timedreceive:
	case SYS_mq_timedsend:
		return args[4];
	case SYS_futex:
		return args[3] && !clock_decides(thread);
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return !clock_decides(thread);
	default:
		return false;
	}
}

enum waker outside_waker(const struct scheduler *s, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	enum waker if_outside = WAKER_OUTSIDE;

	if (outside_times_out(thread))
		return WAKER_OUTSIDE;
	switch (event->detail) {
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_wait4:
	case SYS_waitid:
		return WAKER_INSIDE;
	case SYS_poll:
	case SYS_ppoll:
		return polls_outside(s, event) ? WAKER_OUTSIDE : WAKER_INSIDE;
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
		if_outside = WAKER_READER;
		__attribute__((__fallthrough__));
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
		return outside_is_behind(s, event->tid, (int)event->args[0]) ? if_outside :
									       WAKER_INSIDE;
	default:
		/* A wait that may be endless is still better than a deadlock that is none. */
		return calls_is_vfork(event->detail) ? WAKER_INSIDE : WAKER_OUTSIDE;
	}
}

bool outside_may_wake(const struct scheduler *s, const struct thread *thread)
{
	return thread->waker != WAKER_INSIDE || s->outside.nr_timers;
}

static bool selects_outside(const struct scheduler *s, const struct ibudget_event *event)
{
	for (int set = 1; set <= 3; set++) {
		uint8_t bits = 0;

		for (int fd = 0; event->args[set] && fd < (int)event->args[0]; fd++) {
			if (fd % CHAR_BIT == 0 &&
			    !process_read(event->tid, event->args[set] + fd / CHAR_BIT, &bits, 1))
				return true;
			if (bits >> fd % CHAR_BIT & 1 && outside_is_behind(s, event->tid, fd))
				return true;
		}
	}
	return false;
}

/* An epoll set keeps a file whose descriptor has been duplicated and closed. */
static bool member_leads_outside(const struct scheduler *s, pid_t tid, int fd)
{
	char *path = text_format("/proc/%d/fd/%d", tid, fd);
	bool is_unknown = access(path, F_OK);

	free(path);
	return is_unknown || outside_is_behind(s, tid, fd);
}

static bool epolls_outside(const struct scheduler *s, const struct ibudget_event *event)
{
	char *path = text_format("/proc/%d/fdinfo/%d", event->tid, (int)event->args[0]);
	FILE *file = fopen(path, "re");
	bool is_outside = !file;
	char *line = NULL;
	size_t size = 0;

	while (!is_outside && getline(&line, &size, file) > 0) {
		if (!strncmp(line, "tfd:", strlen("tfd:")))
			is_outside = member_leads_outside(
				s, event->tid, (int)strtol(line + strlen("tfd:"), NULL, 10));
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return is_outside;
}

bool outside_needs_a_signal(const struct scheduler *s, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;

	if (outside_times_out(thread) || s->outside.nr_timers)
		return false;
	switch (event->detail) {
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return true;
	case SYS_poll:
	case SYS_ppoll:
		return !(unsigned int)event->args[1];
	case SYS_select:
	case SYS_pselect6:
		return !selects_outside(s, event);
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		return !epolls_outside(s, event);
	default:
		return false;
	}
}

void outside_spend_a_timer(struct outside *outside)
{
	for (size_t i = 0; i < outside->nr_timers; i++) {
		if (!outside->timers[i].repeats) {
			outside->timers[i] = outside->timers[--outside->nr_timers];
			return;
		}
	}
}

void outside_note_socket(struct scheduler *s, struct thread *thread,
			 struct ibudget_request *request)
{
	(void)thread;
	(void)request;
	s->outside.opened_socket = true;
}

static void set_timer(struct outside *outside, struct armed_timer timer, bool is_armed)
{
	for (size_t i = outside->nr_timers; i--;) {
		if (outside->timers[i].pid == timer.pid && outside->timers[i].id == timer.id)
			outside->timers[i] = outside->timers[--outside->nr_timers];
	}
	if (!is_armed)
		return;
	outside->timers =
		must(reallocarray(outside->timers, outside->nr_timers + 1, sizeof(timer)));
	outside->timers[outside->nr_timers++] = timer;
}

void outside_note_timer(struct scheduler *s, struct thread *thread, struct ibudget_request *request)
{
	const struct ibudget_event *event = &thread->event;
	/* A struct itimerval has the same layout. */
	struct itimerspec timer = { .it_value.tv_sec = (unsigned int)event->args[0] };
	int64_t id = event->detail == SYS_alarm ? ITIMER_REAL : (int)event->args[0];

	(void)request;
	if (event->detail != SYS_alarm &&
	    !process_read(event->tid, event->args[event->detail == SYS_setitimer ? 1 : 2], &timer,
			  sizeof(timer)))
		timer = (struct itimerspec){ 0 };
	set_timer(&s->outside,
		  (struct armed_timer){ event->pid, event->detail == SYS_timer_settime ? id : ~id,
					timer.it_interval.tv_sec || timer.it_interval.tv_nsec },
		  timer.it_value.tv_sec || timer.it_value.tv_nsec);
}
