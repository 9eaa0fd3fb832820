// SPDX-License-Identifier: GPL-2.0

#include <linux/bitfield.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/insn.h>

#include "arch/arm64/exclusive.h"
#include "base/usercode.h"

/* Enough for a failed attempt, a back-off and the next attempt's load. */
#define MAX_STEPS (4 * IBUDGET_MAX_SEQUENCE)
/* Other threads must not be able to keep this one in the kernel. */
#define MAX_TRIES 128

/* Arm ARM C4.1, "Load/store exclusive register" and "Load/store exclusive pair". */
#define EXCLUSIVE_MASK 0x3f800000
#define EXCLUSIVE 0x08000000
#define LOG_SIZE GENMASK(31, 30)
#define IS_LOAD BIT(22)
#define IS_PAIR BIT(21)
#define STATUS GENMASK(20, 16)
#define SECOND GENMASK(14, 10)
#define BASE GENMASK(9, 5)
#define FIRST GENMASK(4, 0)
#define CLREX_MASK 0xfffff0ff
#define CLREX 0xd503305f
#define SP_OR_ZERO 31

/* Arm ARM C4.1, the top-level encodings, and "Branches, Exception Generating and System". */
#define IS(insn, class) (((insn) & class##_MASK) == class)
#define DATA_IMMEDIATE_MASK 0x1c000000
#define DATA_IMMEDIATE 0x10000000
#define DATA_REGISTER_MASK 0x0a000000 /* floating point and SIMD too */
#define DATA_REGISTER 0x0a000000
#define CONTROL_MASK 0x1c000000
#define CONTROL 0x14000000
#define SYSTEM_MASK 0xfe000000 /* and exceptions */
#define SYSTEM 0xd4000000
#define HINT_OR_BARRIER_MASK 0xffffe01f
#define HINT_OR_BARRIER 0xd503201f

/* casp has the encodings that pairs of bytes and of halfwords would have. */
bool ibudget_is_exclusive(u32 insn)
{
	return (insn & EXCLUSIVE_MASK) == EXCLUSIVE &&
	       (!(insn & IS_PAIR) || FIELD_GET(LOG_SIZE, insn) >= 2);
}

bool ibudget_exclusive_is_load(u32 insn)
{
	return ibudget_is_exclusive(insn) && (insn & IS_LOAD);
}

bool ibudget_exclusive_is_store(u32 insn)
{
	return ibudget_is_exclusive(insn) && !(insn & IS_LOAD);
}

bool ibudget_is_branch(u32 insn)
{
	return IS(insn, CONTROL) && !IS(insn, SYSTEM);
}

bool ibudget_exclusive_is_access(u32 insn)
{
	if (IS(insn, SYSTEM))
		return !IS(insn, HINT_OR_BARRIER);
	return !IS(insn, CONTROL) && !IS(insn, DATA_IMMEDIATE) && !IS(insn, DATA_REGISTER);
}

bool ibudget_exclusive_falls_through(u32 insn)
{
	return !IS(insn, CONTROL) || IS(insn, HINT_OR_BARRIER);
}

static unsigned int size_of(u32 insn)
{
	return (insn & IS_PAIR ? 2 : 1) << FIELD_GET(LOG_SIZE, insn);
}

static unsigned long address_of(struct pt_regs *regs, u32 insn)
{
	unsigned int base = FIELD_GET(BASE, insn);

	return base == SP_OR_ZERO ? regs->sp : regs->regs[base];
}

/* Lay out what stands for each of the instruction's registers as they lie in memory. */
static void lay_out(u32 insn, u64 first, u64 second, u64 out[2])
{
	unsigned int size = 1 << FIELD_GET(LOG_SIZE, insn);

	BUILD_BUG_ON(IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	out[0] = out[1] = 0;
	memcpy(out, &first, size);
	if (insn & IS_PAIR)
		memcpy((u8 *)out + size, &second, size);
}

static void get_data(struct pt_regs *regs, u32 insn, u64 out[2])
{
	lay_out(insn, pt_regs_read_reg(regs, FIELD_GET(FIRST, insn)),
		pt_regs_read_reg(regs, FIELD_GET(SECOND, insn)), out);
}

void ibudget_exclusive_close(struct ibudget_exclusive *ex)
{
	ex->size = 0;
	ex->steps_left = 0;
}

/* A load may overwrite its own base register. */
void ibudget_exclusive_before_load(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn)
{
	ex->load = instruction_pointer(regs);
	ex->address = address_of(regs, insn);
	ex->size = 0;
	ex->accessed = false;
	ex->writers.kind = IBUDGET_WRITERS_UNKNOWN;
}

void ibudget_exclusive_after(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn)
{
	if (ibudget_exclusive_is_load(insn)) {
		ex->size = size_of(insn);
		ex->steps_left = MAX_STEPS;
		get_data(regs, insn, ex->value);
		lay_out(insn, FIELD_GET(FIRST, insn) == SP_OR_ZERO ? 0 : U64_MAX,
			FIELD_GET(SECOND, insn) == SP_OR_ZERO ? 0 : U64_MAX, ex->known);
	} else if (ibudget_exclusive_is_store(insn)) {
		/* It was left to the CPU, and so has failed: see is_behind_load(). */
		ex->size = 0;
		ex->steps_left = MAX_STEPS;
	} else if (ex->steps_left <= 1 || (insn & CLREX_MASK) == CLREX ||
		   aarch64_insn_is_svc(insn)) {
		ibudget_exclusive_close(ex);
	} else {
		ex->steps_left--;
		ex->accessed |= ibudget_exclusive_is_access(insn);
	}
}

/* What a store does to the aligned 16 bytes that hold it. Each array has a word for each half. */
struct swap {
	u64 old[2], compared[2];
	u64 new[2], stored[2];
};

/* As on hardware, stores to its neighbours can make it fail. */
static bool swap_block(__uint128_t *block, const struct swap *s)
{
	unsigned int tries = MAX_TRIES;
	u64 low, high, differ, failed;

	do {
		asm volatile("	ldaxp	%[low], %[high], %[block]\n"
			     "	eor	%[differ], %[low], %[old0]\n"
			     "	eor	%[failed], %[high], %[old1]\n"
			     "	and	%[differ], %[differ], %[compared0]\n"
			     "	and	%[failed], %[failed], %[compared1]\n"
			     "	orr	%[differ], %[differ], %[failed]\n"
			     "	cbnz	%[differ], 1f\n"
			     "	bic	%[low], %[low], %[stored0]\n"
			     "	bic	%[high], %[high], %[stored1]\n"
			     "	orr	%[low], %[low], %[new0]\n"
			     "	orr	%[high], %[high], %[new1]\n"
			     "	stlxp	%w[failed], %[low], %[high], %[block]\n"
			     "1:"
			     : [low] "=&r"(low), [high] "=&r"(high), [differ] "=&r"(differ),
			       [failed] "=&r"(failed), [block] "+Q"(*block)
			     : [old0] "r"(s->old[0]), [old1] "r"(s->old[1]),
			       [compared0] "r"(s->compared[0]), [compared1] "r"(s->compared[1]),
			       [new0] "r"(s->new[0]), [new1] "r"(s->new[1]),
			       [stored0] "r"(s->stored[0]), [stored1] "r"(s->stored[1])
			     : "memory");
	} while (!differ && failed && --tries);
	return !differ && !failed;
}

static bool compare_and_swap(const struct ibudget_exclusive *ex, void *place, const u64 new[2])
{
	void *block = PTR_ALIGN_DOWN(place, sizeof(__uint128_t));
	size_t offset = place - block;
	struct swap s = {};

	memcpy((u8 *)s.old + offset, ex->value, ex->size);
	memcpy((u8 *)s.compared + offset, ex->known, ex->size);
	memcpy((u8 *)s.new + offset, new, ex->size);
	memset((u8 *)s.stored + offset, 0xff, ex->size);
	return swap_block(block, &s);
}

static bool store_if_undisturbed(struct ibudget_exclusive *ex, const struct ibudget_member *self,
				 void *place, const u64 new[2])
{
	bool stored;

	if (!ex->accessed)
		return compare_and_swap(ex, place, new);
	raw_spin_lock_irq(&self->company->lock);
	stored = !ibudget_company_has_run(self, ex->writers) && compare_and_swap(ex, place, new);
	raw_spin_unlock_irq(&self->company->lock);
	if (ex->writers.kind != IBUDGET_WRITERS_RUNNING) {
		ex->refusals = 0;
	} else if (++ex->refusals % IBUDGET_MAX_REFUSALS == 0) {
		/* Not each time, or two sequences that take turns would each wait for the other. */
		ex->refused_load = ex->load;
		ex->refused_store = instruction_pointer(current_pt_regs());
	}
	return stored;
}

/* A handler, or a tracer at a system call's stop, may have other plans for the registers. */
static bool is_next(struct pt_regs *regs)
{
	return !task_sigpending(current) && !in_syscall(regs) &&
	       ibudget_usercode_is(regs->pc, AARCH64_INSN_SIZE, IBUDGET_PAGE_EXECUTABLE);
}

enum ibudget_progress ibudget_exclusive_store(struct ibudget_exclusive *ex,
					      const struct ibudget_member *self,
					      struct pt_regs *regs, u32 insn)
{
	unsigned long address = untagged_addr(ex->address);
	struct page *page;
	bool stored;
	u64 new[2];

	might_sleep();
	if (ex->size != size_of(insn) || ex->address != address_of(regs, insn) ||
	    !IS_ALIGNED(address, ex->size) || !is_next(regs))
		return IBUDGET_NOT_YET;
	if (pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE, &page) != 1) {
		/* A store that fails need not fault, so stepping might never get past this one. */
		ibudget_exclusive_close(ex);
		return IBUDGET_UNKNOWN;
	}
	get_data(regs, insn, new);
	stored = store_if_undisturbed(ex, self, page_address(page) + offset_in_page(address), new);
	unpin_user_pages_dirty_lock(&page, 1, stored);

	ibudget_exclusive_close(ex);
	pt_regs_write_reg(regs, FIELD_GET(STATUS, insn), !stored);
	regs->pc += AARCH64_INSN_SIZE;
	regs->pstate &= ~PSR_BTYPE_MASK;
	return IBUDGET_RETIRED;
}

/* The first exclusive from @code on, in that @direction, or 0. */
static u32 nearest_exclusive(const __le32 __user *code, int direction)
{
	unsigned int i;
	__le32 word;

	for (i = 0; i < IBUDGET_MAX_SEQUENCE; i++, code += direction) {
		if (copy_from_user_nofault(&word, code, sizeof(word)))
			break;
		if (ibudget_is_exclusive(le32_to_cpu(word)))
			return le32_to_cpu(word);
	}
	return 0;
}

/*
 * A thread that has come to a stop behind an unstepped load has lost that attempt. If it went on at
 * full speed, the same breakpoint or the same short budget could cut each further attempt too.
 * Data beside the code often looks like one half of a sequence, so this asks for both.
 */
static bool is_behind_load(struct pt_regs *regs)
{
	const __le32 __user *code = (const __le32 __user *)regs->pc;
	u32 store = nearest_exclusive(code, 1), load;

	if (!ibudget_exclusive_is_store(store))
		return false;
	load = nearest_exclusive(code - 1, -1);
	return ibudget_exclusive_is_load(load) && size_of(load) == size_of(store) &&
	       FIELD_GET(BASE, load) == FIELD_GET(BASE, store);
}

bool ibudget_exclusive_is_open(struct ibudget_exclusive *ex, struct pt_regs *regs)
{
	if (!ex->steps_left && is_behind_load(regs))
		ex->steps_left = MAX_STEPS;
	return ex->steps_left;
}
