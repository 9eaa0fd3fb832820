/* SPDX-License-Identifier: GPL-2.0 */
/* Where the interfaces of the supported kernels, 6.1 and later, differ. */
#ifndef IBUDGET_VERSION_H
#define IBUDGET_VERSION_H

#include <linux/file.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>
#include <net/genetlink.h>

/* Probes and the step trap allocate and wake with preemption off, where its spinlocks would sleep. */
#ifdef CONFIG_PREEMPT_RT
#error "ibudget does not support PREEMPT_RT; boot a kernel that is not real-time"
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 16, 0)
#define SCHED_PROCESS_EXIT_ARGS struct task_struct *task, bool group_dead
#define HAS_PAGE_FAULT_EVENTS
#include <trace/events/exceptions.h>
#else
#define SCHED_PROCESS_EXIT_ARGS struct task_struct *task
#ifdef CONFIG_X86
#define HAS_PAGE_FAULT_EVENTS
#include <asm/trace/exceptions.h>
#define rdmsrq rdmsrl
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
/* A macro, since stable kernels may have gained the function. */
#define hrtimer_setup(timer, callback, clock, mode)                                                \
	({                                                                                         \
		struct hrtimer *__timer = (timer);                                                 \
		hrtimer_init(__timer, clock, mode);                                                \
		__timer->function = (callback);                                                    \
	})
#endif

/* Newer kernels give hrtimer_expire_entry the time by value. Its own declaration tells which. */
#define HRTIMER_EXPIRE_TIME                                                                        \
	typeof(_Generic(&__traceiter_hrtimer_expire_entry,                                         \
			int (*)(void *, struct hrtimer *, ktime_t)                                 \
			: (ktime_t)0, default                                                      \
			: (ktime_t *)NULL))

#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

static inline long ibudget_pin_remote_page(struct mm_struct *mm, unsigned long address,
					   unsigned int flags, struct page **page, int *locked)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
	return pin_user_pages_remote(mm, address, 1, flags, page, NULL, locked);
#else
	return pin_user_pages_remote(mm, address, 1, flags, page, locked);
#endif
}

static inline int ibudget_receive_fd(struct file *file, unsigned int flags)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
	return receive_fd(file, flags);
#else
	return receive_fd(file, NULL, flags);
#endif
}

/*
 * Whether the kernel honours a system call number that a sys_enter probe has changed. The generic
 * entry code, which arm64 did not use then, needs commit fb13b11d5387 ("entry: Respect changes to
 * system call number by trace_sys_enter()").
 */
#define IN_STABLE_SERIES_FROM(minor, patch)                                                        \
	(LINUX_VERSION_CODE >= KERNEL_VERSION(6, minor, patch) &&                                  \
	 LINUX_VERSION_CODE < KERNEL_VERSION(6, (minor) + 1, 0))
#define CAN_UNDO_SYSCALLS                                                                          \
	(IS_ENABLED(CONFIG_ARM64) || LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 3) ||              \
	 IN_STABLE_SERIES_FROM(1, 84) || IN_STABLE_SERIES_FROM(6, 24) ||                           \
	 IN_STABLE_SERIES_FROM(7, 12))

#endif
