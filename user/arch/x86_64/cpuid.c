// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <stdio.h>

#include "arch/x86_64/cpuid.h"

#define EXTENDED 0x80000000
#define MAX_CACHES 8
#define MAX_COMPONENTS 32
#define CACHE_TYPE_MASK 0x1f
#define APIC_ID_MASK 0xff000000
/* Of leaf 2: one round, and the descriptor that says to ask leaf 4. */
#define ASK_LEAF_4 0xff01
/* Of leaf 0x80000001's ecx and leaf 0x80000008's ebx. */
#define BIT_MONITORX (1U << 29)
#define BIT_RDPRU (1U << 4)

/* The rest tell of topology, power, the hypervisor or a serial number. Zeros mean "not supported". */
static const struct leaf {
	uint32_t number;
	uint32_t nr_subleaves; /* 0 if it takes none */
} leaves[] = {
	{ 0, 0 },
	{ 1, 0 },
	{ 4, MAX_CACHES },
	{ 2, 0 },
	{ 7, 3 },
	{ 0xd, MAX_COMPONENTS },
	{ 0x1d, 2 },
	{ 0x1e, 2 },
	{ 0x24, 1 },
	{ EXTENDED, 0 },
	{ EXTENDED + 1, 0 },
	{ EXTENDED + 2, 0 },
	{ EXTENDED + 3, 0 },
	{ EXTENDED + 4, 0 },
	{ EXTENDED + 5, 0 },
	{ EXTENDED + 6, 0 },
	{ EXTENDED + 7, 0 },
	{ EXTENDED + 8, 0 },
	{ EXTENDED + 0x1d, MAX_CACHES },
};

static const char *name_of(uint32_t number, uint32_t subleaf, char name[FACT_NAME_SIZE])
{
	bool has_subleaves = false;

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		has_subleaves |= leaves[i].number == number && leaves[i].nr_subleaves;
	snprintf(name, FACT_NAME_SIZE, has_subleaves ? "%x.%x" : "%x", number, subleaf);
	return name;
}

const uint64_t *cpuid_look_up(const GArray *facts, uint32_t leaf, uint32_t subleaf)
{
	char name[FACT_NAME_SIZE];

	return facts_get(facts, name_of(leaf, subleaf, name));
}

/* A transaction aborts at any interrupt, and the others that are hidden go by the real counter. */
static void censor(const GArray *facts, uint32_t leaf, uint32_t subleaf, uint64_t values[FACT_SIZE])
{
	if (leaf == 1) {
		values[CPUID_EBX] &= ~APIC_ID_MASK;
	} else if (leaf == 2 && cpuid_look_up(facts, 4, 0)[CPUID_EAX]) {
		/* glibc asks again for each descriptor, hundreds of times as a program starts. */
		memset(values, 0, FACT_SIZE * sizeof(*values));
		values[CPUID_EAX] = ASK_LEAF_4;
	} else if (leaf == 7 && !subleaf) {
		values[CPUID_EBX] &= ~(bit_RTM | bit_HLE);
		values[CPUID_ECX] &= ~bit_WAITPKG;
	} else if (leaf == EXTENDED + 1) {
		values[CPUID_ECX] &= ~BIT_MONITORX;
	} else if (leaf == EXTENDED + 8) {
		values[CPUID_EBX] &= ~BIT_RDPRU;
	}
}

static uint64_t read_xcr0(void)
{
	uint32_t low, high;

	asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return (uint64_t)high << 32 | low;
}

static void add_leaf(GArray *facts, const struct leaf *leaf)
{
	for (uint32_t subleaf = 0; subleaf < MAX(leaf->nr_subleaves, 1); subleaf++) {
		uint32_t eax, ebx, ecx, edx;
		char name[FACT_NAME_SIZE];
		uint64_t values[FACT_SIZE];

		if (leaf->number == 0xd && subleaf > 1 &&
		    !(*facts_get(facts, FACT_XCR0) >> subleaf & 1))
			continue;
		__cpuid_count(leaf->number, subleaf, eax, ebx, ecx, edx);
		if (leaf->nr_subleaves == MAX_CACHES && !(eax & CACHE_TYPE_MASK))
			return;
		memcpy(values, (uint64_t[]){ eax, ebx, ecx, edx }, sizeof(values));
		censor(facts, leaf->number, subleaf, values);
		facts_add(facts, name_of(leaf->number, subleaf, name), values);
		if (leaf->number == 1 && (ecx & bit_OSXSAVE))
			facts_add_one(facts, FACT_XCR0, read_xcr0());
	}
}

void arch_describe_processor(GArray *facts, const uint64_t hwcaps[FACT_SIZE])
{
	for (const struct leaf *leaf = leaves; leaf < leaves + ARRAY_SIZE(leaves); leaf++) {
		uint32_t first = leaf->number & EXTENDED;

		if (leaf->number == first ||
		    leaf->number <= cpuid_look_up(facts, first, 0)[CPUID_EAX])
			add_leaf(facts, leaf);
	}
	facts_add(facts, FACT_HWCAP, hwcaps);
}
