// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "arch/aarch64/instruction.h"
#include "arch/access.h"

#define MIN_VECTOR_LENGTH 16

/* NO_REGISTER for xzr, and for a vector of addresses. */
static uint8_t index_of(const char *name)
{
	if (g_str_has_prefix(name, "sp"))
		return A64_SP;
	if ((*name == 'x' || *name == 'w') && isdigit(name[1]))
		return strtoul(name + 1, NULL, 10);
	return NO_REGISTER;
}

/* What a letter stands for in the name of a register or a lane. */
static unsigned int width_of(char letter)
{
	switch (letter) {
	case 'b':
		return 1;
	case 'h':
		return 2;
	case 'w':
	case 's':
		return 4;
	case 'q':
		return 16;
	default:
		return 8;
	}
}

/* SVE's, in bytes. Few programs change the one that they inherit. */
static unsigned int vector_length(void)
{
	int length = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);

	return length < 0 ? MIN_VECTOR_LENGTH : length & PR_SVE_VL_LEN_MASK;
}

static char last_letter(const char *text)
{
	return text[strlen(text) - 1];
}

/* Of one register of the list in "{ v0.4s, v1.4s }", "{ v0.s }[1]" or "{ z0.s }". */
static unsigned int size_of_member(const struct a64_instruction *decoded)
{
	const char *mnemonic = decoded->mnemonic;
	char *lane;
	unsigned int lanes = strtoul(strchr(decoded->operands, '.') + 1, &lane, 10);

	if (!strchr(decoded->operands, 'z'))
		return width_of(*lane) * (lanes && last_letter(mnemonic) != 'r' ? lanes : 1);
	if (a64_is(decoded, "ld1rq*"))
		return 16;
	if (a64_is(decoded, "ld1ro*"))
		return 32;
	/* Lanes that the predicate leaves out are taken as touched. */
	lanes = a64_is(decoded, "ld1r*") ? 1 : vector_length() / width_of(*lane);
	return lanes * width_of(last_letter(mnemonic));
}

static unsigned int size_of_list(const struct a64_instruction *decoded)
{
	unsigned int members = 1;

	for (const char *at = decoded->operands; *at && *at != '}'; at++)
		members += *at == ',';
	return members * size_of_member(decoded);
}

static unsigned int size_of(const struct a64_instruction *decoded)
{
	char first = *decoded->operands, suffix = last_letter(decoded->mnemonic);

	if (first == '{')
		return size_of_list(decoded);
	if (first == 'z' || first == 'p')
		return vector_length() / (first == 'p' ? 8 : 1);
	if (a64_is(decoded, "ld64b st64b*"))
		return 64;
	if (a64_is(decoded, "ldp* stp ldnp stnp ldxp ldaxp casp* stgp"))
		return 2 * width_of(suffix == 'w' ? suffix : first);
	if (strchr("bhw", suffix) && !a64_is(decoded, "ldrab"))
		return width_of(suffix);
	return width_of(first);
}

/* From "[x1]", "[x1, #8]", "[x1, #2, mul vl]", "[x1, x2]" or "[x1, w2, sxtw #3]". */
static void parse_address(const char *text, unsigned int size, struct access *access)
{
	const char *end = strchr(text, ']'), *second = memchr(text, ',', end - text);
	const char *number = memchr(text, '#', end - text);
	long value = number ? strtol(number + 1, NULL, 0) : 0;

	access->base = index_of(text + 1);
	if (!second)
		return;
	second += strlen(", ");
	if (second == number) {
		access->offset = strstr(second, "mul vl") ? value * size : value;
		return;
	}
	access->index = index_of(second);
	access->scale = 1U << value;
	if (*second == 'w')
		access->extension = strstr(second, "sxtw") ? EXTEND_SIGN : EXTEND_ZERO;
}

static struct access *add_access(struct behaviour *behaviour, unsigned int size, bool writes)
{
	struct access *access = &behaviour->accesses[behaviour->nr_accesses++];

	*access = (struct access){ .segment = NO_REGISTER,
				   .base = NO_REGISTER,
				   .index = NO_REGISTER,
				   .size = MIN(size, UINT8_MAX),
				   .writes = writes };
	return access;
}

static void add_load_or_store(struct behaviour *behaviour, const struct a64_instruction *decoded)
{
	const char *address = strrchr(decoded->operands, '[');
	bool writes = behaviour->is_atomic || a64_is(decoded, "st*");
	unsigned int size, unit;

	/* No one set of bytes stands for a gather or a scatter. */
	if (address && strchr(address, '.'))
		return;
	size = size_of(decoded);
	unit = *decoded->operands == '{' ? size_of_member(decoded) : size;
	if (address)
		parse_address(address, unit, add_access(behaviour, size, writes));
	else
		add_access(behaviour, size, writes)->offset = (int64_t)decoded->target;
}

/* A copy or a fill stands for its first byte: "[x0]!, [x1]!, x2!" or "[x0]!, x1!, x2". */
static void add_string(struct behaviour *behaviour, const struct a64_instruction *decoded)
{
	const char *source = strchr(decoded->operands + 1, '[');

	parse_address(decoded->operands, 1, add_access(behaviour, 1, true));
	if (source)
		parse_address(source, 1, add_access(behaviour, 1, false));
}

static void add_zeroed_block(struct behaviour *behaviour, const struct a64_instruction *decoded)
{
	uint64_t id;

	asm("mrs %0, dczid_el0" : "=r"(id));
	add_access(behaviour, 4U << id % 16, true)->base = index_of(strchr(decoded->operands, 'x'));
}

/*
 * A load-exclusive stands for its store too: a write between the two only makes the loop retry.
 * Instructions on tags alone touch no data.
 */
static void add_accesses(struct behaviour *behaviour, const struct a64_instruction *decoded)
{
	enum category category = a64_category(decoded);

	if (category == CATEGORY_STRING)
		add_string(behaviour, decoded);
	else if (category == CATEGORY_STORE && a64_is(decoded, "dc"))
		add_zeroed_block(behaviour, decoded);
	else if (category != CATEGORY_STACK && a64_is(decoded, "ld* st* cas* swp*") &&
		 !a64_is(decoded, A64_STORE_EXCLUSIVES " ldg ldgm stg stgm st2g stzg stzgm stz2g"))
		add_load_or_store(behaviour, decoded);
}

static bool is_like(const struct a64_instruction *decoded, const char *mnemonic, const char *start)
{
	return a64_is(decoded, mnemonic) && g_str_has_prefix(decoded->operands, start);
}

/* The ABI keeps x16 and x17 for the linker's stubs, and libgcc's helpers use them likewise. */
static bool is_plt_stub(const struct a64_instruction *decoded)
{
	return a64_is(decoded, "bti autia1716 autib1716") || is_like(decoded, "adrp", "x16, ") ||
	       is_like(decoded, "ldr", "x17, [x16") || is_like(decoded, "add", "x16, x16, #") ||
	       is_like(decoded, "stp", "x16, x30, [sp");
}

static enum flow flow_of(const struct a64_instruction *decoded)
{
	if (a64_is(decoded, A64_FORKS))
		return FLOW_FORK;
	if (a64_is(decoded, A64_JUMPS))
		return FLOW_JUMP;
	if (a64_is(decoded, A64_CALLS))
		return FLOW_CALL;
	if (a64_is(decoded, A64_RETURNS))
		return FLOW_RETURN;
	if (a64_is(decoded, "svc"))
		return FLOW_SYSCALL;
	/* This is how an outline atomic asks whether the CPU has LSE. */
	if (is_like(decoded, "ldrb", "w16, [x16"))
		return FLOW_HELPER;
	return is_plt_stub(decoded) ? FLOW_PLT_STUB : FLOW_ON;
}

/* It acquires and does not release. Of an exclusive pair, the store has the last word. */
static bool may_lock(const struct a64_instruction *decoded)
{
	return a64_is(decoded, "casa casab casah caspa swpa swpab swpah ldaxr* ldaxp stxr* stxp");
}

struct behaviour arch_behaviour(const struct ibudget_record *record)
{
	struct behaviour behaviour = { 0 };
	struct a64_instruction decoded;

	if (!a64_decode(record->code, record->code_size, record->pc, &decoded))
		return behaviour;
	behaviour.length = A64_LENGTH;
	behaviour.flow = flow_of(&decoded);
	behaviour.is_atomic =
		a64_is(&decoded, A64_LSE_ATOMICS " " A64_LOAD_EXCLUSIVES " " A64_STORE_EXCLUSIVES);
	behaviour.may_lock = may_lock(&decoded);
	if (behaviour.flow == FLOW_FORK)
		behaviour.target = decoded.target;
	if (a64_is(&decoded, "adr adrp"))
		behaviour.static_base = decoded.target;
	add_accesses(&behaviour, &decoded);
	return behaviour;
}

long arch_syscall_number(const __u64 *regs)
{
	return (int)regs[A64_CALL_NUMBER];
}
