// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/ibudget_models.h>

#include "lib/calibration/family.h"
#include "os/procfs.h"

#define MODEL(name) (1U << IBUDGET_MODEL_##name)
#define MEMBERS(...) ((const uint16_t[]){ __VA_ARGS__, 0 })
#define EVERY_MODEL (MODEL(INTEL_FAR_BRANCHES) | MODEL(ATOM_FAR_BRANCHES) | MODEL(AMD_FAR_BRANCHES))
#define EVENT(name) (1U << IBUDGET_BRANCHES_##name)
/* Reverie finds 99% of Turin's skids within 384 branches. rr's issue 3614 has one of 28,400. */
#define ZEN_BRANCHES                                                                               \
	{                                                                                          \
		EVENT(AMD), 420, 64000                                                             \
	}

/*
 * The first match counts. rr gives its allowance for skid in branches (src/PerfCounters.cc), and a
 * margin in instructions is five to ten times that. The least periods are those of Linux's drivers,
 * and the members are from its intel-family.h and cputype.h.
 */
static const struct family families[] = {
	{
		.name = "Intel Sandy Bridge or Ivy Bridge",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x62a, 0x62d, 0x63a, 0x63e),
		.margin = 1000,
		.min_period = 128,
		.corrections = MODEL(INTEL_FAR_BRANCHES),
		.error_per_entry = 2,
		.branches = { EVENT(INTEL), 100, 1000 },
		.source =
			"its fixed and general counters treat interrupts differently, and perf may use either",
	},
	{
		.name = "Intel Haswell to Comet Lake",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x63c, 0x63d, 0x63f, 0x645, 0x646, 0x647, 0x64e, 0x64f, 0x655,
				   0x656, 0x65e, 0x666, 0x68e, 0x69e, 0x6a5, 0x6a6),
		.margin = 1000,
		.min_period = 128,
		.corrections = MODEL(INTEL_FAR_BRANCHES),
		.branches = { EVENT(INTEL), 100, 1000 },
		.source = "rr allows 100 branches of skid; errata HSW11 and BDM11 limit the period",
	},
	{
		.name = "Intel Ice Lake to Granite Rapids",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x66a, 0x66c, 0x67d, 0x67e, 0x68c, 0x68d, 0x68f, 0x6a7, 0x6ad,
				   0x6ae, 0x6cf),
		.margin = 1250,
		.corrections = MODEL(INTEL_FAR_BRANCHES),
		.branches = { EVENT(ICE_LAKE), 125, 1000 },
		.source = "rr allows 125 branches of skid",
	},
	{
		.name = "Intel hybrid, on its big cores",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x697, 0x69a, 0x6aa, 0x6ac, 0x6b5, 0x6b7, 0x6ba, 0x6bf),
		.margin = 1250,
		.corrections = MODEL(INTEL_FAR_BRANCHES),
		.branches = { EVENT(ICE_LAKE), 125, 1000 },
		.source = "rr allows 125 branches of skid",
	},
	{
		.name = "Intel hybrid from Lunar Lake, on its big cores",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x6bd, 0x6c5, 0x6c6, 0x6cc),
		.margin = 1250,
		.corrections = MODEL(INTEL_FAR_BRANCHES),
		.branches = { EVENT(LUNAR_LAKE), 125, 1000 },
		.source =
			"rr allows 125 branches of skid; their event needs a kernel that has umask2",
	},
	{
		.name = "Intel Atom",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x637, 0x64a, 0x64c, 0x64d, 0x65a, 0x65c, 0x65f, 0x675, 0x67a,
				   0x686, 0x696, 0x69c, 0x6af, 0x6b6, 0x6be, 0x6dd),
		.margin = 1000,
		.corrections = MODEL(ATOM_FAR_BRANCHES),
		.branches = { EVENT(ATOM), 100, 1000 },
		.source = "rr allows 100 branches of skid",
	},
	{
		.name = "AMD Zen",
		.vendor = "AuthenticAMD",
		.first = 0x1700,
		.corrections = MODEL(AMD_FAR_BRANCHES),
		.skids_far = true,
		.branches = ZEN_BRANCHES,
		.source = "rr allows 10,000 branches of skid, which has no known limit",
	},
	{
		.name = "Hygon",
		.vendor = "HygonGenuine",
		.corrections = MODEL(AMD_FAR_BRANCHES),
		.skids_far = true,
		.branches = ZEN_BRANCHES,
		.source = "it derives from AMD Zen, and Linux gives it the same driver",
	},
	{
		.name = "Arm Neoverse",
		.vendor = "0x41",
		.members = MEMBERS(0xd0c, 0xd40, 0xd49, 0xd4f, 0xd83, 0xd84, 0xd8e),
		.margin = 5000,
		.branches = { EVENT(ARM), 1000, 10000 },
		.source = "rr allows 1,000 branches of skid",
	},
	{
		.name = "Arm Cortex",
		.vendor = "0x41",
		.members = MEMBERS(0xd0b, 0xd0d, 0xd41, 0xd44, 0xd4b, 0xd4c, 0xd81),
		.branches = { EVENT(ARM), 1000, 20000 },
		.source = "rr allows up to 10,000 branches of skid on A76 to A78, A720 and X1",
	},
	{
		.name = "Arm Cortex-A53",
		.vendor = "0x41",
		.members = MEMBERS(0xd03),
		.doubt = DOUBT_MISCOUNTS,
		.source = "erratum 855827: it may count more instructions than it ran",
	},
	{
		.name = "Arm Cortex-A55, A75, A520 or Neoverse E1",
		.vendor = "0x41",
		.members = MEMBERS(0xd05, 0xd0a, 0xd4a, 0xd80),
		.doubt = DOUBT_MISCOUNTS,
		.source = "rr refuses these, since they overcount retired branches",
	},
	{
		.name = "Qualcomm Kryo, from Cortex-A53, A55 or A75",
		.vendor = "0x51",
		.members = MEMBERS(0x801, 0x802, 0x803, 0x805),
		.doubt = DOUBT_MISCOUNTS,
		.source = "erratum 855827 is about the first, and rr refuses the others",
	},
	{
		.name = "Qualcomm Oryon, or Kryo from Cortex-A76",
		.vendor = "0x51",
		.members = MEMBERS(0x001, 0x804),
		.branches = { EVENT(ARM), 1000, 20000 },
		.source = "rr allows 10,000 branches of skid",
	},
	{
		.name = "AmpereOne",
		.vendor = "0xc0",
		.members = MEMBERS(0xac3),
		.margin = 5000,
		.branches = { EVENT(ARM), 1000, 10000 },
		.source = "rr allows 1,000 branches of skid",
	},
	{
		.name = "Apple M",
		.vendor = "0x61",
		.margin = 5000,
		.branches = { EVENT(APPLE), 1000, 10000 },
		.doubt = DOUBT_MISCOUNTS,
		.source = "rr's pull request 3144 found that the M1's count of instructions varies",
	},
	{
		.name = "QEMU",
		.brand = "QEMU TCG CPU",
		.margin = 1000,
		.min_period = 128,
		.corrections = EVERY_MODEL,
		.source = "it takes an interrupt at the end of a block of up to 512 instructions",
	},
	{
		.name = "unlisted",
		.min_period = 128,
		.corrections = EVERY_MODEL,
		.skids_far = true,
		.branches = { ~0U, 1000, 64000 },
		.doubt = DOUBT_UNKNOWN,
		.source =
			"nothing is assumed: every model and event, the largest margin and least period",
	},
};

static bool belongs(const struct cpu *cpu, const struct family *family)
{
	const uint16_t *member = family->members;

	if (family->vendor && strcmp(family->vendor, cpu->vendor) != 0)
		return false;
	if (family->brand && strncmp(family->brand, cpu->name, strlen(family->brand)) != 0)
		return false;
	if (!member)
		return cpu->number >= family->first;
	while (*member && *member != cpu->number)
		member++;
	return *member;
}

#define COPY(field, value) snprintf(field, sizeof(field), "%s", value)

static void take_field(struct cpu *cpu, const char *key, const char *value)
{
	if (!strcmp(key, "vendor_id") || !strcmp(key, "CPU implementer"))
		COPY(cpu->vendor, value);
	else if (!strcmp(key, "model name"))
		COPY(cpu->name, value);
	else if (!strcmp(key, "stepping") || !strcmp(key, "CPU revision"))
		COPY(cpu->stepping, value);
	else if (!strcmp(key, "microcode"))
		COPY(cpu->microcode, value);
	else if (!strcmp(key, "cpu family"))
		cpu->number += strtoul(value, NULL, 0) << 8;
	else if (!strcmp(key, "model") || !strcmp(key, "CPU part"))
		cpu->number += strtoul(value, NULL, 0);
	if (!strcmp(key, "flags")) {
		cpu->tells_if_virtual = true;
		cpu->is_virtual = strstr(value, " hypervisor");
		cpu->has_transactions =
			strstr(value, " rtm ") && !strstr(value, " rtm_always_abort");
	}
}

/* Reads the next of @cpus. On Arm the vendor and the number are fields of its MIDR. */
static bool read_cpu(struct proc_file *cpuinfo, const cpu_set_t *cpus, struct cpu *cpu)
{
	bool has_begun = false;
	char *line;

	*cpu = (struct cpu){ 0 };
	while ((line = procfs_next(cpuinfo, '\n')) && (!has_begun || *line)) {
		char *value = strstr(line, ": ");

		if (!value)
			continue;
		line[strcspn(line, "\t:")] = '\0';
		value += strlen(": ");
		has_begun |= !strcmp(line, "processor") &&
			     (!cpus || CPU_ISSET(strtoul(value, NULL, 10), cpus));
		if (has_begun)
			take_field(cpu, line, value);
	}
	for (cpu->family = families; !belongs(cpu, cpu->family);)
		cpu->family++;
	/* Arm's have numbers alone. */
	if (!*cpu->name && *cpu->vendor)
		snprintf(cpu->name, sizeof(cpu->name), "%s part %#x", cpu->family->name,
			 cpu->number);
	return has_begun;
}

struct cpu cpu_identify(const cpu_set_t *cpus)
{
	struct proc_file cpuinfo = procfs_open("/proc/cpuinfo");
	struct cpu cpu, next;

	read_cpu(&cpuinfo, cpus, &cpu);
	/* Only on Arm, whose vendors are numbers, can one PMU have cores of several kinds. */
	while (*cpu.vendor == '0' && read_cpu(&cpuinfo, cpus, &next)) {
		if (next.family->doubt > cpu.family->doubt)
			cpu = next;
	}
	procfs_close(&cpuinfo);
	return cpu;
}
