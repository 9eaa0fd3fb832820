// SPDX-License-Identifier: GPL-2.0

#include <linux/bitfield.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <asm/insn.h>

#include "exclusive.h"
#include "text.h"

/* The architecture promises progress only to sequences of at most 128 bytes. */
#define MAX_LENGTH 32
/* Enough for a failed attempt, a back-off and the next attempt's load. */
#define MAX_STEPS (4 * MAX_LENGTH)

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

/* casp has the encodings that pairs of bytes and of halfwords would have. */
static bool is_exclusive(u32 insn)
{
	return (insn & EXCLUSIVE_MASK) == EXCLUSIVE &&
	       (!(insn & IS_PAIR) || FIELD_GET(LOG_SIZE, insn) >= 2);
}

static bool is_load(u32 insn)
{
	return is_exclusive(insn) && (insn & IS_LOAD);
}

bool ibudget_exclusive_is_store(u32 insn)
{
	return is_exclusive(insn) && !(insn & IS_LOAD);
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

static void close_sequence(struct ibudget_exclusive *ex)
{
	ex->size = 0;
	ex->steps_left = 0;
}

/* A load may overwrite its own base register. */
void ibudget_exclusive_before(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn)
{
	if (!is_load(insn))
		return;
	ex->address = address_of(regs, insn);
	ex->size = 0;
}

void ibudget_exclusive_after(struct ibudget_exclusive *ex, struct pt_regs *regs, u32 insn)
{
	if (is_load(insn)) {
		ex->size = size_of(insn);
		ex->steps_left = MAX_STEPS;
		get_data(regs, insn, ex->value);
		lay_out(insn, FIELD_GET(FIRST, insn) == SP_OR_ZERO ? 0 : U64_MAX,
			FIELD_GET(SECOND, insn) == SP_OR_ZERO ? 0 : U64_MAX, ex->known);
	} else if (ibudget_exclusive_is_store(insn)) {
		/* It was left to the CPU, and so has failed: see is_behind_load(). */
		ex->size = 0;
		ex->steps_left = MAX_STEPS;
	} else if (ex->steps_left <= 1 || (insn & CLREX_MASK) == CLREX) {
		close_sequence(ex);
	} else {
		ex->steps_left--;
	}
}

static bool swap_16_bytes(const struct ibudget_exclusive *ex, __uint128_t *place, const u64 new[2])
{
	u64 low, high;

	asm volatile("1:	ldaxp	%[low], %[high], %[place]\n"
		     "	eor	%[low], %[low], %[old0]\n"
		     "	eor	%[high], %[high], %[old1]\n"
		     "	and	%[low], %[low], %[known0]\n"
		     "	and	%[high], %[high], %[known1]\n"
		     "	orr	%[low], %[low], %[high]\n"
		     "	cbnz	%[low], 2f\n"
		     "	stlxp	%w[high], %[new0], %[new1], %[place]\n"
		     "	cbnz	%w[high], 1b\n"
		     "2:"
		     : [low] "=&r"(low), [high] "=&r"(high), [place] "+Q"(*place)
		     : [old0] "r"(ex->value[0]), [old1] "r"(ex->value[1]),
		       [known0] "r"(ex->known[0]), [known1] "r"(ex->known[1]), [new0] "r"(new[0]),
		       [new1] "r"(new[1])
		     : "memory");
	return !low;
}

/* Through the aligned word that holds the bytes. As on hardware, a neighbour's store can fail it. */
static bool swap_in_word(const struct ibudget_exclusive *ex, void *place, u64 new)
{
	u64 *word = PTR_ALIGN_DOWN(place, sizeof(*word)), old = READ_ONCE(*word);
	unsigned int shift = (place - (void *)word) * BITS_PER_BYTE;
	u64 stored = GENMASK_ULL(ex->size * BITS_PER_BYTE - 1, 0) << shift;

	return !(((old >> shift) ^ ex->value[0]) & ex->known[0]) &&
	       cmpxchg(word, old, (old & ~stored) | new << shift) == old;
}

/* A handler, or a tracer at a system call's stop, may have other plans for the registers. */
static bool is_next(struct pt_regs *regs)
{
	return !task_sigpending(current) && !in_syscall(regs) &&
	       ibudget_text_is_executable(regs->pc, AARCH64_INSN_SIZE);
}

enum ibudget_progress ibudget_exclusive_store(struct ibudget_exclusive *ex, struct pt_regs *regs,
					      u32 insn)
{
	unsigned long address = untagged_addr(ex->address);
	struct page *page;
	bool stored;
	void *place;
	u64 new[2];

	if (ex->size != size_of(insn) || ex->address != address_of(regs, insn) ||
	    !IS_ALIGNED(address, ex->size) || !is_next(regs))
		return IBUDGET_NOT_YET;
	if (pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE, &page) != 1) {
		/* A store that fails need not fault, so stepping might never get past this one. */
		close_sequence(ex);
		return IBUDGET_UNKNOWN;
	}
	get_data(regs, insn, new);
	place = page_address(page) + offset_in_page(address);
	stored = ex->size == sizeof(new) ? swap_16_bytes(ex, place, new) :
					   swap_in_word(ex, place, new[0]);
	unpin_user_pages_dirty_lock(&page, 1, stored);

	close_sequence(ex);
	pt_regs_write_reg(regs, FIELD_GET(STATUS, insn), !stored);
	regs->pc += AARCH64_INSN_SIZE;
	regs->pstate &= ~PSR_BTYPE_MASK;
	return IBUDGET_RETIRED;
}

/*
 * A thread that has come to a stop behind an unstepped load has lost that attempt. If it went on at
 * full speed, the same breakpoint or the same short budget could cut each further attempt too.
 */
static bool is_behind_load(struct pt_regs *regs)
{
	__le32 __user *code = (__le32 __user *)regs->pc;
	unsigned int i;
	__le32 word;

	for (i = 0; i < MAX_LENGTH && !copy_from_user_nofault(&word, code + i, sizeof(word)); i++)
		if (is_exclusive(le32_to_cpu(word)))
			return !is_load(le32_to_cpu(word));
	return false;
}

bool ibudget_exclusive_is_open(struct ibudget_exclusive *ex, struct pt_regs *regs)
{
	if (!ex->steps_left && is_behind_load(regs))
		ex->steps_left = MAX_STEPS;
	return ex->steps_left;
}
