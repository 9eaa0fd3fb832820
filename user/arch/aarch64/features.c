// SPDX-License-Identifier: GPL-2.0
/* A program learns of the CPU from the auxiliary vector. The names are those of /proc/cpuinfo. */
#include "arch/processor.h"

#define BIT(number) (1ULL << (number))

/* With cpuid a program would read the ID registers, and wfxt goes by the real counter. */
static const uint64_t hidden[FACT_SIZE] = { BIT(11), BIT(31) };
/* evtstrm gives no instruction, and those of rng are answered. */
static const uint64_t never_lacking[FACT_SIZE] = { BIT(2), BIT(16) };

static const char *const names[FACT_SIZE] = {
	"fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma lrcpc dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg gcs",
	"dcpodp sve2 sveaes svepmull svebitperm svesha3 svesm4 flagm2 frint svei8mm svef32mm svef64mm svebf16 i8mm bf16 dgh rng bti mte ecv afp rpres mte3 sme smei16i64 smef64f64 smei8i32 smef16f32 smeb16f32 smef32f32 smefa64 wfxt ebf16 sveebf16 cssc rprfm sve2p1 sme2 sme2p1 smei16i32 smebi32i32 smeb16b16 smef16f16 mops hbc",
	"",
	"",
};

void arch_describe_processor(GArray *facts, const uint64_t hwcaps[FACT_SIZE])
{
	uint64_t shown[FACT_SIZE];

	for (size_t i = 0; i < FACT_SIZE; i++)
		shown[i] = hwcaps[i] & ~hidden[i];
	facts_add(facts, FACT_HWCAP, shown);
}

void arch_list_lacking(const GArray *saved, const GArray *present, GString *text)
{
	for (size_t i = 0; i < FACT_SIZE; i++) {
		uint64_t lacking = facts_get(saved, FACT_HWCAP)[i] &
				   ~facts_get(present, FACT_HWCAP)[i] & ~never_lacking[i];
		g_auto(GStrv) known = g_strsplit(names[i], " ", 0);

		for (; lacking; lacking &= lacking - 1) {
			unsigned int bit = __builtin_ctzll(lacking);

			if (bit < g_strv_length(known))
				g_string_append_printf(text, " %s", known[bit]);
			else
				g_string_append_printf(text, " hwcap%zu_bit%u", i + 1, bit);
		}
	}
}
