/* SPDX-License-Identifier: GPL-2.0 */
/* A processor's facts, for the files of this directory. Those of cpuid are named LEAF or LEAF.SUB. */
#ifndef IBUDGET_ARCH_X86_64_CPUID_H
#define IBUDGET_ARCH_X86_64_CPUID_H

#include "arch/processor.h"

#define FACT_XCR0 "xcr0"

enum cpuid_register {
	CPUID_EAX,
	CPUID_EBX,
	CPUID_ECX,
	CPUID_EDX,
};

/* A leaf that is not among the @facts is all zeros. */
const uint64_t *cpuid_look_up(const GArray *facts, uint32_t leaf, uint32_t subleaf);

#endif
