/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * libibudget: stop a thread after exactly N user instructions.
 *
 * Functions return a negative errno on failure; <linux/ibudget.h> lists the meanings, and describes
 * requests and events. A handle may be shared by threads, and used by a child after fork().
 * Arming, re-arming, querying and cancelling are async-signal-safe.
 */
#ifndef IBUDGET_H
#define IBUDGET_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include <linux/ibudget.h>

#ifdef __cplusplus
extern "C" {
#endif

/* struct ibudget_request request = IBUDGET_REQUEST(.count = 50000); */
#define IBUDGET_REQUEST(...)                                                                       \
	{                                                                                          \
		.size = sizeof(struct ibudget_request), __VA_ARGS__                                \
	}
/* For events and info, which the library fills in up to the size that the caller was built with. */
#define IBUDGET_EVENT_INIT                                                                         \
	{                                                                                          \
		.size = sizeof(struct ibudget_event)                                               \
	}
#define IBUDGET_INFO_INIT                                                                          \
	{                                                                                          \
		.size = sizeof(struct ibudget_info)                                                \
	}

struct ibudget;

/*
 * This calibrates the counter, unless that has been done since the boot. A request whose
 * calibration is all zero then gets the result, and one without IBUDGET_F_MARGIN the margin. Where no
 * correction is exact, events have IBUDGET_E_BOUNDED and an error. The thread is stepped if it has
 * IBUDGET_F_QUIET then, or if the counter could not be calibrated.
 */
int ibudget_open(struct ibudget **handle);
/* A handle for what ibudget_fd() gave another process. It takes @fd over. */
int ibudget_open_fd(struct ibudget **handle, int fd);
/* These two do not calibrate: an all-zero calibration takes the counter's reading as exact. */
int ibudget_open_raw(struct ibudget **handle);
int ibudget_open_fd_raw(struct ibudget **handle, int fd);
/* In the process that opened it, this releases every thread, but for IBUDGET_F_EXITKILL unharmed. */
void ibudget_close(struct ibudget *handle);
/* Readable in poll() while an event is queued. */
int ibudget_fd(const struct ibudget *handle);
int ibudget_get_info(struct ibudget *handle, struct ibudget_info *info);

/*
 * Arm the calling thread (request->tid is 0) or a thread that the caller traces, and return the
 * thread's number. For the calling thread the count starts inside this function, with the
 * instruction that follows the system call.
 */
int ibudget_arm(struct ibudget *handle, const struct ibudget_request *request);
/*
 * Arm any thread that the caller could debug, which a short-lived thread of the caller's traces for
 * that. If it is in a system call, the count starts when that returns. Only a count of 0 and
 * IBUDGET_F_TURNS take it out of the call, which it then makes again. Meanwhile no other thread of
 * the caller's may wait for it, or for any child.
 */
int ibudget_attach(struct ibudget *handle, const struct ibudget_request *request);
/* IBUDGET_C_GRANT for a held thread that the caller could debug. It is traced in the same way. */
int ibudget_grant(struct ibudget *handle, unsigned int thread);
/* Give request->thread a new budget, and let it go on if it is held. */
int ibudget_rearm(struct ibudget *handle, const struct ibudget_request *request);
/* Hand the module many turns at once. Its requests go as they are, with no calibration added. */
int ibudget_relay(struct ibudget *handle, const struct ibudget_relay *relay);
int ibudget_query(struct ibudget *handle, unsigned int thread, struct ibudget_event *status);
/* Release @thread unharmed. @status, unless NULL, gets its last count. */
int ibudget_cancel(struct ibudget *handle, unsigned int thread, struct ibudget_event *status);

/* Choose the system calls that end a turn. */
int ibudget_intercept(struct ibudget *handle, const struct ibudget_intercept *intercept);
/* @command is one of IBUDGET_C_*. */
int ibudget_control(struct ibudget *handle, unsigned int thread, unsigned int command);
/* Read or write memory of a thread with IBUDGET_F_MEMORY. Returns how many bytes, within a page. */
int ibudget_copy(struct ibudget *handle, const struct ibudget_copy *copy);
/* Returns 1 if a process that is not under @handle has opened the pipe or the file, and 0 if not. */
int ibudget_is_shared(struct ibudget *handle, const struct ibudget_object *object);
/* The caller's own copy of a descriptor of a thread with IBUDGET_F_MEMORY. It closes on exec. */
int ibudget_borrow(struct ibudget *handle, const struct ibudget_object *object);
/* Make instructions of a held thread's process stop it. Returns how many of them are marked. */
int ibudget_mark(struct ibudget *handle, const struct ibudget_marks *marks);
/* Give a held thread a word to be stored in its memory when it is released. */
int ibudget_set_parting(struct ibudget *handle, const struct ibudget_parting *parting);

/* Wait up to @timeout_ms (-1: for ever). Returns 1 with @event filled in, or 0 at the timeout. */
int ibudget_next_event(struct ibudget *handle, struct ibudget_event *event, int timeout_ms);

/* The records of threads with IBUDGET_F_LOG. One thread at a time may use it. */
struct ibudget_log;

/* @capacity and @flags are those of struct ibudget_log_setup. A handle can have one log, ever. */
int ibudget_log_open(struct ibudget *handle, unsigned int capacity, unsigned int flags,
		     struct ibudget_log **log);
/* Do this before closing the handle. */
void ibudget_log_close(struct ibudget_log *log);
/*
 * Give back the room of the records that have been taken, and return how many can be taken now.
 * Threads wait for that room, so at each IBUDGET_EVENT_LOG refill, take them all, and refill again.
 */
int ibudget_log_refill(struct ibudget_log *log);
/* The next of those records, or NULL. It lasts until the next refill. */
const struct ibudget_record *ibudget_log_take(struct ibudget_log *log);
/* The IBUDGET_NR_REGS registers of a record from a log with IBUDGET_L_REGS. */
const __u64 *ibudget_record_regs(const struct ibudget_record *record);

/* A thread's budget as netlink describes it. Later releases may add to the end. */
struct ibudget_budget {
	unsigned int command; /* enum ibudget_nl_command */
	unsigned int state; /* enum ibudget_nl_state */
	unsigned int engine;
	unsigned int thread;
	pid_t tid;
	pid_t pid;
	pid_t owner;
	uid_t uid;
	__u64 instructions;
	__u64 limit;
	char name[IBUDGET_NAME_SIZE];
};

/* @budget lasts only as long as the call. */
typedef void ibudget_visit_fn(const struct ibudget_budget *budget, void *context);

/* These need no handle. They fail with -ENOENT if the module is not loaded, or no longer. */
int ibudget_list(ibudget_visit_fn *visit, void *context);

struct ibudget_monitor;

int ibudget_monitor_open(struct ibudget_monitor **monitor);
void ibudget_monitor_close(struct ibudget_monitor *monitor);
int ibudget_monitor_fd(const struct ibudget_monitor *monitor);
/* Wait for a message, and visit its news. -ENOBUFS says that some was missed; reading can go on. */
int ibudget_monitor_read(struct ibudget_monitor *monitor, ibudget_visit_fn *visit, void *context);

#ifdef SI_QUEUE /* strict ISO C has no siginfo_t */
/* In a SIGTRAP handler: did a budget send this? */
bool ibudget_is_trap(const siginfo_t *info);
#endif

#ifdef __cplusplus
}
#endif

#endif
