// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "quota.h"
#include "thread.h"

struct ibudget_log {
	void *ring;
	u32 capacity;
	u32 record_size;
	size_t charge; /* to the quota */
	wait_queue_head_t room;
	struct ibudget_notice filling;

	raw_spinlock_t lock; /* guards changes to the rest */
	u64 head; /* records written */
	u64 tail; /* records read */
	u32 writers;
	bool reported; /* @filling has been posted since @tail last moved */
};

static struct ibudget_log *log_of(struct ibudget_session *s)
{
	/* Pairs with ibudget_log_create(). */
	return smp_load_acquire(&s->log);
}

static bool has_regs(const struct ibudget_log *log)
{
	return log->record_size > sizeof(struct ibudget_record);
}

/* @log may be NULL. */
static void free_log(struct ibudget_session *s, struct ibudget_log *log, size_t charge)
{
	if (log)
		vfree(log->ring);
	kfree(log);
	ibudget_quota_refund(s->quota, charge);
}

int ibudget_log_create(struct ibudget_session *s, struct ibudget_log_setup *setup)
{
	struct ibudget_log *log;
	size_t size, charge;

	if ((setup->flags & ~IBUDGET_L_REGS) || !is_power_of_2(setup->capacity) ||
	    setup->capacity < IBUDGET_MIN_LOG || setup->capacity > IBUDGET_MAX_LOG)
		return -EINVAL;
	setup->record_size = sizeof(struct ibudget_record);
	if (setup->flags & IBUDGET_L_REGS)
		setup->record_size += sizeof_field(struct ibudget_writer, regs);
	size = PAGE_ALIGN((size_t)setup->capacity * setup->record_size);
	charge = size + kmalloc_size_roundup(sizeof(*log));
	if (ibudget_quota_charge(s->quota, charge, GFP_KERNEL))
		return -EDQUOT;

	log = kzalloc(sizeof(*log), GFP_KERNEL_ACCOUNT);
	if (log)
		log->ring = vmalloc_user(size);
	if (!log || !log->ring) {
		free_log(s, log, charge);
		return -ENOMEM;
	}
	log->capacity = setup->capacity;
	log->record_size = setup->record_size;
	log->charge = charge;
	init_waitqueue_head(&log->room);
	INIT_LIST_HEAD(&log->filling.node);
	raw_spin_lock_init(&log->lock);
	if (!cmpxchg(&s->log, NULL, log))
		return 0;
	free_log(s, log, charge);
	return -EEXIST;
}

/* With the session's last reference. A mapping holds the file, and so one of those. */
void ibudget_log_destroy(struct ibudget_session *s)
{
	if (s->log)
		free_log(s, s->log, s->log->charge);
}

int ibudget_log_map(struct ibudget_session *s, struct vm_area_struct *vma)
{
	struct ibudget_log *log = log_of(s);

	if (!log || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return remap_vmalloc_range(vma, log->ring, vma->vm_pgoff);
}

int ibudget_log_advance(struct ibudget_session *s, struct ibudget_log_position *position)
{
	struct ibudget_log *log = log_of(s);
	bool valid;

	if (!log)
		return -EINVAL;
	raw_spin_lock_irq(&log->lock);
	valid = position->tail >= log->tail && position->tail <= log->head;
	if (valid && position->tail > log->tail) {
		WRITE_ONCE(log->tail, position->tail);
		log->reported = false;
	}
	position->head = log->head;
	raw_spin_unlock_irq(&log->lock);
	wake_up(&log->room);
	return valid ? 0 : -EINVAL;
}

/* Half of the ring is never set aside, so a writer that lacks room has that much to report. */
int ibudget_log_join(struct ibudget_thread *t)
{
	struct ibudget_log *log = log_of(t->session);

	if (!log)
		return -EINVAL;
	raw_spin_lock_irq(&log->lock);
	if (!t->writer.log && log->writers < log->capacity / 2) {
		log->writers++;
		t->writer.log = log;
	}
	raw_spin_unlock_irq(&log->lock);
	return t->writer.log ? 0 : -EUSERS;
}

/* For good. A thread that is released from outside may be about to commit: it is too late. */
void ibudget_log_leave(struct ibudget_thread *t)
{
	struct ibudget_log *log = t->writer.log;

	if (!log)
		return;
	raw_spin_lock_irq(&log->lock);
	log->writers -= !t->writer.left;
	t->writer.left = true;
	raw_spin_unlock_irq(&log->lock);
}

static bool is_half_full(struct ibudget_log *log)
{
	/* The tail comes first, so that a race can only make the log seem fuller. */
	u64 tail = smp_load_acquire(&log->tail);

	return READ_ONCE(log->head) - tail >= log->capacity / 2;
}

/* Also tells the owner when it is time to read. */
bool ibudget_log_has_room(struct ibudget_thread *t)
{
	struct ibudget_log *log = t->writer.log;
	bool has_room, report;
	unsigned long flags;

	if (!is_half_full(log))
		return true;
	raw_spin_lock_irqsave(&log->lock, flags);
	has_room = log->head - log->tail + log->writers <= log->capacity;
	report = is_half_full(log) && !log->reported;
	log->reported |= report;
	raw_spin_unlock_irqrestore(&log->lock, flags);
	if (report)
		ibudget_session_post_type(t->session, &log->filling, IBUDGET_EVENT_LOG);
	return has_room;
}

wait_queue_head_t *ibudget_log_room_queue(struct ibudget_thread *t)
{
	return &t->writer.log->room;
}

/* In front of an instruction. Returns false if its code cannot be read without sleeping. */
bool ibudget_log_stage(struct ibudget_thread *t, bool may_sleep)
{
	struct ibudget_record *record = &t->writer.record;
	struct pt_regs *regs = current_pt_regs();
	unsigned long pc = ibudget_arch_next_pc(regs);
	/* The laps of a rep, or a system call that was undone, have changed the registers since. */
	bool begun = t->writer.staged && record->index == t->machine.done && record->pc == pc;

	if (!begun && has_regs(t->writer.log))
		ibudget_arch_save_regs(regs, t->writer.regs);
	*record = (struct ibudget_record){
		.index = t->machine.done,
		.pc = pc,
		.thread = t->number,
	};
	t->writer.staged = true;
	return ibudget_arch_copy_code(record, may_sleep);
}

void ibudget_log_commit(struct ibudget_thread *t)
{
	struct ibudget_writer *writer = &t->writer;
	struct ibudget_log *log = writer->log;
	unsigned long flags;

	if (!writer->staged || t->machine.done <= writer->record.index)
		return;
	writer->staged = false;
	raw_spin_lock_irqsave(&log->lock, flags);
	if (!writer->left && log->head - log->tail < log->capacity) {
		struct ibudget_record *slot =
			log->ring + (log->head & (log->capacity - 1)) * log->record_size;

		*slot = writer->record;
		if (has_regs(log))
			memcpy(slot + 1, writer->regs, sizeof(writer->regs));
		WRITE_ONCE(log->head, log->head + 1);
	} else {
		/* A living thread gets here only by slipping past holds, for want of a breakpoint. */
		ibudget_machine_lose(&t->machine);
	}
	raw_spin_unlock_irqrestore(&log->lock, flags);
}
