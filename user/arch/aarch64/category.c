// SPDX-License-Identifier: GPL-2.0
/* One mnemonic may be for integers, floats or vectors. Its registers tell which. */
#include <ctype.h>

#include "arch/aarch64/instruction.h"

struct rule {
	const char *names; /* NULL in the last, which takes the rest */
	enum category category;
};

static const struct rule whatever_the_registers[] = {
	{ A64_FORKS " " A64_JUMPS " " A64_CALLS " " A64_RETURNS, CATEGORY_BRANCH },
	{ A64_LSE_ATOMICS " " A64_LOAD_EXCLUSIVES " " A64_STORE_EXCLUSIVES " clrex dmb dsb isb",
	  CATEGORY_ATOMIC },
	{ "svc hvc smc brk hlt udf mrs msr sys sysl dc ic sb ssbb pssbb wfe* wfi* sev sevl",
	  CATEGORY_SYSTEM },
	{ "smstart smstop", CATEGORY_SYSTEM },
	{ "nop yield bti hint csdb", CATEGORY_NOP },
	{ "cpyp* cpym* cpye* cpyf* setp* setm* sete* setg*", CATEGORY_STRING },
	{ "prf*", CATEGORY_OTHER },
	{ NULL, CATEGORY_UNDECODED },
};

static const struct rule floats[] = {
	{ "ld*", CATEGORY_LOAD },
	{ "st*", CATEGORY_STORE },
	{ "fmov fcsel", CATEGORY_MOVE },
	{ "fadd fsub fabd", CATEGORY_FLOAT_ADD },
	{ "fmul* fnmul fmadd fmsub fnmadd fnmsub", CATEGORY_FLOAT_MULTIPLY },
	{ "fdiv", CATEGORY_FLOAT_DIVIDE },
	{ "f* scvtf ucvtf bfcvt", CATEGORY_FLOAT_OTHER },
	/* Integers in the vector unit. */
	{ NULL, CATEGORY_VECTOR },
};

static const struct rule integers[] = {
	{ "ld*", CATEGORY_LOAD },
	{ "st*", CATEGORY_STORE },
	{ "mov* csel sxt* uxt*", CATEGORY_MOVE },
	{ "add* adc* sub* sbc* neg* ngc* adr adrp cinc csinc cneg csneg inc* dec* sqinc* sqdec*",
	  CATEGORY_INTEGER_ADD },
	{ "uqinc* uqdec*", CATEGORY_INTEGER_ADD },
	{ "cmp* cmn ccmp ccmn tst cterm*", CATEGORY_COMPARE },
	{ "and* orr orn eor eon bic* mvn lsl lsr asr ror extr bf* sbf* ubf* cls clz rbit rev*",
	  CATEGORY_LOGIC },
	{ "cset* cinv csinv crc32* cfinv rmif setf8 setf16 axflag xaflag", CATEGORY_LOGIC },
	{ "mul madd msub mneg smul* umul* smaddl umaddl smsubl umsubl smnegl umnegl",
	  CATEGORY_INTEGER_MULTIPLY },
	{ "sdiv udiv", CATEGORY_INTEGER_DIVIDE },
	{ "cntb cnth cntw cntd rdvl setffr zero", CATEGORY_VECTOR },
	{ NULL, CATEGORY_OTHER },
};

bool a64_is(const struct a64_instruction *decoded, const char *names)
{
	while (*names) {
		const char *mnemonic = decoded->mnemonic;

		while (*mnemonic && *mnemonic == *names)
			mnemonic++, names++;
		if (*names == '*' || (!*mnemonic && (!*names || *names == ' ')))
			return true;
		names = strchrnul(names, ' ');
		names += *names == ' ';
	}
	return false;
}

static enum category by_rules(const struct a64_instruction *decoded, const struct rule *rule)
{
	while (rule->names && !a64_is(decoded, rule->names))
		rule++;
	return rule->category;
}

/* Is there a register whose name is one of @letters and a number? */
static bool has_register(const struct a64_instruction *decoded, const char *letters)
{
	const char *text = decoded->operands;

	for (const char *at = text; (at = strpbrk(at, letters)); at++) {
		if ((at == text || !isalnum(at[-1])) && isdigit(at[1]))
			return true;
	}
	return false;
}

static bool pushes_or_pops(const struct a64_instruction *decoded)
{
	const char *address = strstr(decoded->operands, "[sp");

	return address && (strstr(address, "]!") || strstr(address, "], "));
}

enum category a64_category(const struct a64_instruction *decoded)
{
	enum category category = by_rules(decoded, whatever_the_registers);

	/* It clears a block of memory, where the others look after the cache. */
	if (a64_is(decoded, "dc") && strstr(decoded->operands, "zva"))
		return CATEGORY_STORE;
	if (category != CATEGORY_UNDECODED)
		return category;
	if (pushes_or_pops(decoded))
		return CATEGORY_STACK;
	if (has_register(decoded, "vqzp") || strstr(decoded->operands, "za"))
		return CATEGORY_VECTOR;
	return by_rules(decoded, has_register(decoded, "bhsd") ? floats : integers);
}
