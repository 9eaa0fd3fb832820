// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/rseq.h>
#include <stddef.h>

#include "base/error.h"
#include "cpu/rseq.h"
#include "proc/refusal.h"

/* Both the least size of an area and its alignment. */
#define AREA_SIZE 32
/* Of node_id and mm_cid, which older headers lack. One thread runs at a time, so each can be 0. */
#define MORE_IDS_OFFSET 20

/* Returns 0, -EFAULT, or -EAGAIN if the memory is out of reach just now. */
static long put(const struct thread *thread, uint64_t address, const void *data, size_t size)
{
	ssize_t moved = memory_write_as_call(&thread->memory, address, data, size);

	if (moved < 0)
		return -EAGAIN;
	return (size_t)moved == size ? 0 : -EFAULT;
}

static long write_ids(const struct thread *thread, uint64_t area, uint32_t start, uint32_t cpu)
{
	const uint32_t ids[] = { start, cpu }, more_ids[2] = { 0 };

	return put(thread, area, ids, sizeof(ids)) ?:
		       put(thread, area + MORE_IDS_OFFSET, more_ids, sizeof(more_ids));
}

/* Nobody aborts the sections of a released thread. With this id, its users fall back on locks. */
static void set_parting(const struct thread *thread, uint64_t area)
{
	struct ibudget_parting parting = {
		.size = sizeof(parting),
		.thread = thread->event.thread,
		.value = (uint32_t)RSEQ_CPU_ID_REGISTRATION_FAILED,
		.address = area ? area + offsetof(struct rseq, cpu_id) : 0,
	};
	int refusal = ibudget_set_parting(thread->memory.device, &parting);

	/* A thread that has just died, or been hidden, has its last event on the way. */
	if (refusal == -EACCES)
		memory_fail_to_reach(&thread->memory);
	else if (refusal && refusal != -ESRCH && refusal != -EPERM)
		fail_refused(thread->memory.error, refusal);
}

static long check_repeat(const struct registration *old, const struct registration *given)
{
	if (!old->area || old->area != given->area || old->size != given->size)
		return -EINVAL;
	return old->signature == given->signature ? 0 : -EPERM;
}

void rseq_decide(struct registration *registration, const struct call *call, unsigned int cpu)
{
	const struct thread *thread = call->thread;
	const __u64 *args = call->args;
	struct registration given = { args[0], args[1], args[3], cpu };
	uint32_t flags = args[2];
	long result;

	if (flags == RSEQ_FLAG_UNREGISTER) {
		result = check_repeat(registration, &given) ?:
				 write_ids(thread, given.area, 0, RSEQ_CPU_ID_UNINITIALIZED);
		given = (struct registration){ 0 };
	} else if (!flags && registration->area) {
		result = check_repeat(registration, &given) ?: -EBUSY;
	} else if (flags || given.size < AREA_SIZE || given.area % AREA_SIZE) {
		result = -EINVAL;
	} else {
		result = write_ids(thread, given.area, cpu, cpu);
	}
	call_answer(call, result);
	if (result == -EAGAIN)
		call->request->call = IBUDGET_CALL_ASK;
	if (result)
		return;
	*registration = given;
	set_parting(thread, given.area);
}

void rseq_move(struct registration *registration, const struct thread *thread, unsigned int cpu)
{
	if (registration->area && registration->cpu != cpu &&
	    write_ids(thread, registration->area, cpu, cpu) != -EAGAIN)
		registration->cpu = cpu;
}

uint64_t rseq_pointer(const struct registration *registration)
{
	return registration->area ? registration->area + offsetof(struct rseq, rseq_cs) : 0;
}

static bool take(const struct thread *thread, uint64_t address, void *data, size_t size)
{
	return memory_read_as_call(&thread->memory, address, data, size) == (ssize_t)size;
}

/*
 * The kernel may also clear the pointer to a section that the thread has left. That is left out, since
 * it would depend on the kind of hold that a turn has ended in.
 */
uint64_t rseq_abort(const struct registration *registration, const struct thread *thread)
{
	uint64_t pointer = rseq_pointer(registration), address;
	struct rseq_cs section;
	uint32_t signature;

	if (!registration->area || !take(thread, pointer, &address, sizeof(address)) || !address ||
	    !take(thread, address, &section, sizeof(section)) ||
	    thread->event.pc - section.start_ip >= section.post_commit_offset)
		return 0;
	if (section.version ||
	    !take(thread, section.abort_ip - sizeof(signature), &signature, sizeof(signature)) ||
	    signature != registration->signature) {
		fail(thread->memory.error,
		     "T%u is preempted in a restartable sequence with a bad version or signature, for which Linux would kill it; correct the program",
		     thread->event.thread);
		return 0;
	}
	put(thread, pointer, &(uint64_t){ 0 }, sizeof(address));
	return section.abort_ip;
}
