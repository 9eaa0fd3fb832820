// SPDX-License-Identifier: GPL-2.0
/* The features that give a program instructions or registers, by their names in /proc/cpuinfo. */
#include <cpuid.h>

#include "arch/x86_64/cpuid.h"

/* The components that glibc has xsave store around a lazy binding. */
#define SAVED_BY_LOADER 0xee

/* Those whose instructions are answered, such as rdrand, are never lacking. */
static const struct {
	const char *fact;
	enum cpuid_register index;
	const char *names[32];
} words[] = {
	/* clang-format off */
	{ "1", CPUID_ECX, {
		[0] = "sse3", [1] = "pclmulqdq", [9] = "ssse3", [12] = "fma", [13] = "cx16",
		[19] = "sse4_1", [20] = "sse4_2", [22] = "movbe", [23] = "popcnt", [25] = "aes",
		[26] = "xsave", [27] = "osxsave", [28] = "avx", [29] = "f16c" } },
	{ "7.0", CPUID_EBX, {
		[3] = "bmi1", [4] = "hle", [5] = "avx2", [8] = "bmi2", [11] = "rtm",
		[16] = "avx512f", [17] = "avx512dq", [19] = "adx", [21] = "avx512ifma",
		[23] = "clflushopt", [24] = "clwb", [26] = "avx512pf", [27] = "avx512er",
		[28] = "avx512cd", [29] = "sha_ni", [30] = "avx512bw", [31] = "avx512vl" } },
	{ "7.0", CPUID_ECX, {
		[1] = "avx512vbmi", [4] = "ospke", [5] = "waitpkg", [6] = "avx512_vbmi2",
		[8] = "gfni", [9] = "vaes", [10] = "vpclmulqdq", [11] = "avx512_vnni",
		[12] = "avx512_bitalg", [14] = "avx512_vpopcntdq", [27] = "movdiri",
		[28] = "movdir64b" } },
	{ "7.0", CPUID_EDX, {
		[2] = "avx512_4vnniw", [3] = "avx512_4fmaps", [8] = "avx512_vp2intersect",
		[14] = "serialize", [22] = "amx_bf16", [23] = "avx512_fp16", [24] = "amx_tile",
		[25] = "amx_int8" } },
	{ "7.1", CPUID_EAX, {
		[0] = "sha512", [1] = "sm3", [2] = "sm4", [3] = "rao_int", [4] = "avx_vnni",
		[5] = "avx512_bf16", [7] = "cmpccxadd", [21] = "amx_fp16", [23] = "avx_ifma" } },
	{ "7.1", CPUID_EDX, {
		[4] = "avx_vnni_int8", [5] = "avx_ne_convert", [8] = "amx_complex",
		[10] = "avx_vnni_int16", [19] = "avx10", [21] = "apx" } },
	{ "d.1", CPUID_EAX, { [0] = "xsaveopt", [1] = "xsavec" } },
	{ "80000001", CPUID_ECX, {
		[0] = "lahf_lm", [5] = "abm", [6] = "sse4a", [7] = "misalignsse", [11] = "xop",
		[16] = "fma4", [21] = "tbm" } },
	{ "80000001", CPUID_EDX, { [30] = "3dnowext", [31] = "3dnow" } },
	{ "80000008", CPUID_EBX, { [0] = "clzero" } },
	{ FACT_XCR0, 0, {
		[2] = "avx_state", [6] = "avx512_state", [18] = "amx_state", [19] = "apx_state" } },
	{ FACT_HWCAP, 1, { [1] = "fsgsbase" } },
	/* clang-format on */
};

/* Unlike xsavec, xsave also writes registers that were never used, past the room left for it. */
static bool would_overflow(const GArray *saved, const GArray *present)
{
	uint64_t more = *facts_get(present, FACT_XCR0) & ~*facts_get(saved, FACT_XCR0);

	return (more & SAVED_BY_LOADER) && (cpuid_look_up(saved, 1, 0)[CPUID_ECX] & bit_OSXSAVE) &&
	       !(cpuid_look_up(saved, 0xd, 1)[CPUID_EAX] & bit_XSAVEC) &&
	       cpuid_look_up(present, 0xd, 0)[CPUID_EBX] > cpuid_look_up(saved, 0xd, 0)[CPUID_EBX];
}

void arch_list_lacking(const GArray *saved, const GArray *present, GString *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		uint64_t lacking = facts_get(saved, words[i].fact)[words[i].index] &
				   ~facts_get(present, words[i].fact)[words[i].index];

		for (size_t bit = 0; bit < ARRAY_SIZE(words[i].names); bit++) {
			if ((lacking >> bit & 1) && words[i].names[bit])
				g_string_append_printf(names, " %s", words[i].names[bit]);
		}
	}
	if (would_overflow(saved, present))
		g_string_append(names, " small_xsave_area");
}
