// SPDX-License-Identifier: GPL-2.0

#include <linux/mm.h>
#include <linux/uaccess.h>

#include "arch/x86/code.h"
#include "base/usercode.h"

static size_t bytes_on_page(unsigned long pc)
{
	return min_t(size_t, IBUDGET_MAX_INSN, PAGE_SIZE - offset_in_page(pc));
}

/* Does not sleep, and so fails if the code is not in memory or runs on into the next page. */
bool ibudget_code_peek(unsigned long pc, struct ibudget_insn *insn)
{
	size_t size = bytes_on_page(pc);
	u8 code[IBUDGET_MAX_INSN];

	if (copy_from_user_nofault(code, (void __user *)pc, size))
		return false;
	ibudget_insn_classify(code, size, insn);
	return insn->kind != IBUDGET_INSN_TRUNCATED;
}

void ibudget_code_read(unsigned long pc, struct ibudget_insn *insn)
{
	size_t size = bytes_on_page(pc);
	u8 code[IBUDGET_MAX_INSN];

	*insn = (struct ibudget_insn){ .kind = IBUDGET_INSN_OPAQUE };
	if (!ibudget_usercode_read(pc, code, size))
		return;
	ibudget_insn_classify(code, size, insn);
	if (insn->kind != IBUDGET_INSN_TRUNCATED)
		return;
	if (ibudget_usercode_read(pc + size, code + size, sizeof(code) - size))
		ibudget_insn_classify(code, sizeof(code), insn);
	else
		insn->kind = IBUDGET_INSN_OPAQUE;
}

/* Only a decoder could tell whether the instruction runs on into the next page. */
bool ibudget_arch_copy_code(struct ibudget_record *record, bool may_sleep)
{
	size_t first = bytes_on_page(record->pc);

	BUILD_BUG_ON(sizeof(record->code) < IBUDGET_MAX_INSN);
	/* Whole words are the quickest to copy. */
	if (!copy_from_user_nofault(record->code, (void __user *)record->pc, sizeof(record->code)))
		record->code_size = IBUDGET_MAX_INSN;
	else if (!may_sleep)
		return false;
	else if (!ibudget_usercode_read(record->pc, record->code, first))
		record->code_size = 0;
	else if (!ibudget_usercode_read(record->pc + first, record->code + first,
					IBUDGET_MAX_INSN - first))
		record->code_size = first;
	else
		record->code_size = IBUDGET_MAX_INSN;
	return true;
}

#define AT(reg) offsetof(struct pt_regs, reg)

static unsigned long register_value(struct pt_regs *regs, const struct ibudget_insn *insn, int reg)
{
	static const u8 offsets[] = { AT(ax),  AT(cx),	AT(dx),	 AT(bx), AT(sp),  AT(bp),
				      AT(si),  AT(di),	AT(r8),	 AT(r9), AT(r10), AT(r11),
				      AT(r12), AT(r13), AT(r14), AT(r15) };

	if (reg == IBUDGET_RIP_REG)
		return regs->ip + insn->length;
	return reg == IBUDGET_NO_REG ? 0 : *(unsigned long *)((u8 *)regs + offsets[reg]);
}

/* The operand of the mov ss at regs->ip. */
bool ibudget_code_read_selector(struct pt_regs *regs, const struct ibudget_insn *insn,
				u16 *selector)
{
	const struct ibudget_operand *op = &insn->operand;
	unsigned long value = register_value(regs, insn, op->base);

	might_sleep();
	if (!op->in_memory) {
		*selector = value;
		return true;
	}
	value += (register_value(regs, insn, op->index) << op->scale) + op->displacement;
	return !op->odd_address && !get_user(*selector, (u16 __user *)value);
}
