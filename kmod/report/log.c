// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>

#include "arch/arch.h"
#include "report/log.h"

static bool has_regs(const struct ibudget_log *log)
{
	return log->record_size > sizeof(struct ibudget_record);
}

static size_t ring_size(const struct ibudget_log *log)
{
	return PAGE_ALIGN((size_t)log->capacity * log->record_size);
}

struct ibudget_log *ibudget_log_create(struct ibudget_log_setup *setup, struct ibudget_quota *quota,
				       struct ibudget_queue *queue)
{
	struct ibudget_log *log;

	if ((setup->flags & ~IBUDGET_L_REGS) || !is_power_of_2(setup->capacity) ||
	    setup->capacity < IBUDGET_MIN_LOG || setup->capacity > IBUDGET_MAX_LOG)
		return ERR_PTR(-EINVAL);
	setup->record_size = sizeof(struct ibudget_record);
	if (setup->flags & IBUDGET_L_REGS)
		setup->record_size += sizeof_field(struct ibudget_writer, regs);
	log = ibudget_quota_alloc(quota, sizeof(*log), GFP_KERNEL);
	if (IS_ERR(log))
		return log;
	log->capacity = setup->capacity;
	log->record_size = setup->record_size;
	log->queue = queue;
	init_waitqueue_head(&log->room);
	ibudget_queued_event_init(&log->filling, NULL);
	raw_spin_lock_init(&log->lock);

	if (ibudget_quota_charge(quota, ring_size(log), GFP_KERNEL)) {
		ibudget_quota_free(quota, log, sizeof(*log));
		return ERR_PTR(-EDQUOT);
	}
	log->ring = vmalloc_user(ring_size(log));
	if (log->ring)
		return log;
	ibudget_log_destroy(log, quota);
	return ERR_PTR(-ENOMEM);
}

void ibudget_log_destroy(struct ibudget_log *log, struct ibudget_quota *quota)
{
	vfree(log->ring);
	ibudget_quota_refund(quota, ring_size(log));
	ibudget_quota_free(quota, log, sizeof(*log));
}

int ibudget_log_map(struct ibudget_log *log, struct vm_area_struct *vma)
{
	if (!log || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	return remap_vmalloc_range(vma, log->ring, vma->vm_pgoff);
}

int ibudget_log_advance(struct ibudget_log *log, struct ibudget_log_position *position)
{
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
int ibudget_log_join(struct ibudget_log *log, struct ibudget_writer *writer)
{
	if (!log)
		return -EINVAL;
	raw_spin_lock_irq(&log->lock);
	if (!writer->log && log->writers < log->capacity / 2) {
		log->writers++;
		writer->log = log;
	}
	raw_spin_unlock_irq(&log->lock);
	return writer->log ? 0 : -EUSERS;
}

/* For good. A thread that is released from outside may be about to commit: it is too late. */
void ibudget_log_leave(struct ibudget_writer *writer)
{
	struct ibudget_log *log = writer->log;

	if (!log)
		return;
	raw_spin_lock_irq(&log->lock);
	log->writers -= !writer->left;
	writer->left = true;
	raw_spin_unlock_irq(&log->lock);
}

static bool is_half_full(struct ibudget_log *log)
{
	/* The tail comes first, so that a race can only make the log seem fuller. */
	u64 tail = smp_load_acquire(&log->tail);

	return READ_ONCE(log->head) - tail >= log->capacity / 2;
}

/* Out of line, so that the event's room is not on the stack of every step. */
static noinline void report_filling(struct ibudget_log *log)
{
	struct ibudget_event event = { .type = IBUDGET_EVENT_LOG };

	ibudget_queue_post(log->queue, &log->filling, &event, true);
}

/* Also tells the owner when it is time to read. */
bool ibudget_log_has_room(struct ibudget_log *log)
{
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
		report_filling(log);
	return has_room;
}

/* In front of an instruction. Returns false if its code cannot be read without sleeping. */
bool ibudget_log_stage(struct ibudget_writer *writer, u32 thread, u64 index, bool may_sleep)
{
	struct ibudget_record *record = &writer->record;
	struct pt_regs *regs = current_pt_regs();
	unsigned long pc = ibudget_arch_next_pc(regs);
	/* The laps of a rep, or a system call that was undone, have changed the registers since. */
	bool begun = writer->staged && record->index == index && record->pc == pc;

	if (!begun && has_regs(writer->log))
		ibudget_arch_save_regs(regs, writer->regs);
	*record = (struct ibudget_record){ .index = index, .pc = pc, .thread = thread };
	writer->staged = true;
	return ibudget_arch_copy_code(record, may_sleep);
}

/* A living thread fails here only by slipping past holds, for want of a breakpoint. */
bool ibudget_log_commit(struct ibudget_writer *writer)
{
	struct ibudget_log *log = writer->log;
	unsigned long flags;
	bool fits;

	writer->staged = false;
	raw_spin_lock_irqsave(&log->lock, flags);
	fits = !writer->left && log->head - log->tail < log->capacity;
	if (fits) {
		struct ibudget_record *slot =
			log->ring + (log->head & (log->capacity - 1)) * log->record_size;

		*slot = writer->record;
		if (has_regs(log))
			memcpy(slot + 1, writer->regs, sizeof(writer->regs));
		WRITE_ONCE(log->head, log->head + 1);
	}
	raw_spin_unlock_irqrestore(&log->lock, flags);
	return fits;
}
