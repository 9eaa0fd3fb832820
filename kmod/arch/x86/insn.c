// SPDX-License-Identifier: GPL-2.0
/* The kernel's own decoder is not exported, and all but a dozen opcodes need no decoding here. */

#include <linux/minmax.h>

#include "arch/x86/insn.h"

#define REX_B 0x1
#define REX_X 0x2

struct reader {
	const u8 *code;
	size_t size;
	size_t used; /* more than @size once the code has run out */
};

struct prefixes {
	u8 rep; /* the last of 0xf2 and 0xf3 */
	u8 rex;
	bool lock;
	bool odd_address;
};

static u8 next_byte(struct reader *r)
{
	return r->used++ < r->size ? r->code[r->used - 1] : 0;
}

static u8 read_opcode(struct reader *r, struct prefixes *p)
{
	for (;;) {
		u8 byte = next_byte(r);

		switch (byte) {
		case 0x40 ... 0x4f:
			p->rex = byte;
			continue;
		case 0xf2:
		case 0xf3:
			p->rep = byte;
			break;
		case 0xf0:
			p->lock = true;
			break;
		case 0x64:
		case 0x65:
		case 0x67:
			p->odd_address = true;
			break;
		case 0x26:
		case 0x2e:
		case 0x36:
		case 0x3e:
		case 0x66:
			break;
		default:
			return byte;
		}
		/* REX has effect only right in front of the opcode. */
		p->rex = 0;
	}
}

static s32 read_s32(struct reader *r)
{
	u32 value = 0;
	int shift;

	for (shift = 0; shift < 32; shift += 8)
		value |= (u32)next_byte(r) << shift;
	return value;
}

/* Returns the reg field of the ModRM byte. */
static u8 read_operand(struct reader *r, const struct prefixes *p, struct ibudget_operand *op)
{
	u8 modrm = next_byte(r), mod = modrm >> 6, base = modrm & 7;
	bool has_sib = mod != 3 && base == 4;

	*op = (struct ibudget_operand){
		.in_memory = mod != 3,
		.odd_address = p->odd_address,
		.index = IBUDGET_NO_REG,
	};
	if (has_sib) {
		u8 sib = next_byte(r), index = (sib >> 3 & 7) | (p->rex & REX_X ? 8 : 0);

		base = sib & 7;
		op->scale = sib >> 6;
		if (index != 4)
			op->index = index;
	}
	op->base = base | (p->rex & REX_B ? 8 : 0);
	if (mod == 0 && base == 5) {
		op->base = has_sib ? IBUDGET_NO_REG : IBUDGET_RIP_REG;
		op->displacement = read_s32(r);
	} else if (mod == 1) {
		op->displacement = (s8)next_byte(r);
	} else if (mod == 2) {
		op->displacement = read_s32(r);
	}
	return modrm >> 3 & 7;
}

static enum ibudget_insn_kind two_byte_kind(struct reader *r, const struct prefixes *p,
					    struct ibudget_insn *insn)
{
	struct ibudget_operand *op = &insn->operand;
	u8 reg;

	switch (next_byte(r)) {
	case 0x00: /* UMIP traps sldt and str, */
		return read_operand(r, p, op) <= 1 ? IBUDGET_INSN_EMULATED : IBUDGET_INSN_PLAIN;
	case 0x01: /* and sgdt, sidt and smsw. */
		reg = read_operand(r, p, op);
		return (reg <= 1 && op->in_memory) || reg == 4 ? IBUDGET_INSN_EMULATED :
								 IBUDGET_INSN_PLAIN;
	case 0x05:
		return IBUDGET_INSN_SYSCALL;
	case 0x34:
		return IBUDGET_INSN_OPAQUE;
	case 0x80 ... 0x8f:
		insn->is_branch = true;
		return IBUDGET_INSN_PLAIN;
	case 0xa2:
		return IBUDGET_INSN_CPUID;
	default:
		return IBUDGET_INSN_PLAIN;
	}
}

static enum ibudget_insn_kind read_kind(struct reader *r, struct prefixes *p,
					struct ibudget_insn *insn)
{
	switch (read_opcode(r, p)) {
	case 0x0f:
		return two_byte_kind(r, p, insn);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loopne, loope, loop, jrcxz */
		insn->is_branch = true;
		return IBUDGET_INSN_PLAIN;
	case 0x6c ... 0x6f: /* ins, outs */
	case 0xa4 ... 0xa7: /* movs, cmps */
	case 0xaa ... 0xaf: /* stos, lods, scas */
		return p->rep ? IBUDGET_INSN_REP : IBUDGET_INSN_PLAIN;
	case 0x8e:
		return read_operand(r, p, &insn->operand) == 2 ? IBUDGET_INSN_MOV_SS :
								 IBUDGET_INSN_PLAIN;
	case 0x90:
		/* With REX.B it is xchg, at least to QEMU. */
		return p->rep == 0xf3 && !(p->rex & REX_B) ? IBUDGET_INSN_PAUSE :
							     IBUDGET_INSN_PLAIN;
	case 0x9c:
		return IBUDGET_INSN_PUSHF;
	case 0x9d:
	case 0xcf:
		return IBUDGET_INSN_POPF;
	case 0xcc:
	case 0xf1:
		return IBUDGET_INSN_RAISE;
	case 0xcd:
		return next_byte(r) == 0x80 ? IBUDGET_INSN_SYSCALL : IBUDGET_INSN_RAISE;
	case 0xfa: /* cli and sti, after iopl(3) */
	case 0xfb:
		return IBUDGET_INSN_EMULATED;
	default:
		return IBUDGET_INSN_PLAIN;
	}
}

/* An instruction that can only fault, such as one that is too long, passes for a plain one. */
void ibudget_insn_classify(const u8 *code, size_t size, struct ibudget_insn *insn)
{
	struct reader r = { .code = code, .size = min_t(size_t, size, IBUDGET_MAX_INSN) };
	struct prefixes p = {};

	insn->is_branch = false;
	insn->kind = read_kind(&r, &p, insn);
	insn->length = r.used;
	if (r.used > r.size)
		insn->kind =
			r.size < IBUDGET_MAX_INSN ? IBUDGET_INSN_TRUNCATED : IBUDGET_INSN_PLAIN;
	else if (p.lock)
		insn->kind = IBUDGET_INSN_PLAIN;
}
