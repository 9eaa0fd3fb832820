// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/ibudget_models.h>

#include "cores.h"
#include "family.h"

#define MODEL(name) (1U << IBUDGET_MODEL_##name)
#define MEMBERS(...) ((const uint16_t[]){ __VA_ARGS__, 0 })

/*
 * The first match counts. rr gives its allowance for skid in branches (src/PerfCounters.cc), and a
 * margin is five to ten times that. The least periods are those of Linux's drivers, and the
 * members are from its intel-family.h and cputype.h.
 */
static const struct family families[] = {
	{
		.name = "Intel Sandy Bridge to Comet Lake",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x62a, 0x62d, 0x63a, 0x63c, 0x63d, 0x63e, 0x63f, 0x645, 0x646,
				   0x647, 0x64e, 0x64f, 0x655, 0x656, 0x65e, 0x666, 0x68e, 0x69e,
				   0x6a5, 0x6a6),
		.margin = 1000,
		.min_period = 128,
		.models = MODEL(PLAIN) | MODEL(INTEL_INTERRUPTS) | MODEL(INTEL_FAR_BRANCHES),
		.source = "rr allows 100 branches of skid; errata HSW11 and BDM11 limit the period",
	},
	{
		.name = "Intel Ice Lake to Granite Rapids",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x66a, 0x66c, 0x67d, 0x67e, 0x68c, 0x68d, 0x68f, 0x6a7, 0x6ad,
				   0x6ae, 0x6cf),
		.margin = 1250,
		.min_period = 2,
		.models = MODEL(PLAIN) | MODEL(INTEL_FAR_BRANCHES),
		.source = "rr allows 125 branches of skid; Linux lists no event for interrupts",
	},
	{
		.name = "Intel hybrid, on its big cores",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x697, 0x69a, 0x6aa, 0x6ac, 0x6b5, 0x6b7, 0x6ba, 0x6bd, 0x6bf,
				   0x6c5, 0x6c6, 0x6cc),
		.margin = 1250,
		.min_period = 2,
		.models = MODEL(PLAIN) | MODEL(INTEL_FAR_BRANCHES),
		.source = "rr allows 125 branches of skid; Linux lists no event for interrupts",
	},
	{
		.name = "Intel Atom",
		.vendor = "GenuineIntel",
		.members = MEMBERS(0x637, 0x64a, 0x64c, 0x64d, 0x65a, 0x65c, 0x65f, 0x675, 0x67a,
				   0x686, 0x696, 0x69c, 0x6af, 0x6b6, 0x6be, 0x6dd),
		.margin = 1000,
		.min_period = 2,
		.models = MODEL(PLAIN) | MODEL(INTEL_INTERRUPTS) | MODEL(ATOM_FAR_BRANCHES),
		.source = "rr allows 100 branches of skid; Goldmont and Tremont list interrupts",
	},
	{
		.name = "AMD Zen",
		.vendor = "AuthenticAMD",
		.first = 0x1700,
		.margin = 50000,
		.min_period = 2,
		.models = MODEL(PLAIN) | MODEL(AMD_INTERRUPTS) | MODEL(AMD_FAR_BRANCHES),
		.source = "rr allows 10,000 branches of skid, which has no known limit",
	},
	{
		.name = "Arm Neoverse",
		.vendor = "0x41",
		.members = MEMBERS(0xd0c, 0xd40, 0xd49, 0xd4f, 0xd84, 0xd8e),
		.margin = 5000,
		.min_period = 2,
		.models = MODEL(PLAIN),
		.source = "rr allows 1,000 branches of skid; no overcount is published",
	},
	{
		.name = "Arm Cortex",
		.vendor = "0x41",
		.margin = 50000,
		.min_period = 2,
		.models = MODEL(PLAIN),
		.source = "rr allows 10,000 branches of skid; no overcount is published",
	},
	{
		.name = "Apple M",
		.vendor = "0x61",
		.margin = 5000,
		.min_period = 2,
		.models = MODEL(PLAIN),
		.source = "rr allows 1,000 branches of skid; no overcount is published",
	},
	{
		.name = "unlisted",
		.margin = 1000,
		.min_period = 128,
		.models = (1U << IBUDGET_NR_MODELS) - 1,
		.source = "nothing is assumed: every model is tried, with the longest least period",
	},
};

static bool belongs(const struct cpu *cpu, const struct family *family)
{
	const uint16_t *member = family->members;

	if (family->vendor && strcmp(family->vendor, cpu->vendor) != 0)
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
	}
}

/* The first CPU that has the counter speaks for all. With no /proc, the CPU is unlisted. */
static void read_cpuinfo(struct cpu *cpu)
{
	unsigned long first = strtoul(cores_big() ?: "0", NULL, 10);
	FILE *file = fopen("/proc/cpuinfo", "re");
	bool has_begun = false;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0 && !(has_begun && *line == '\n')) {
		char *value = strstr(line, ": ");

		if (!value)
			continue;
		value[strcspn(value, "\n")] = '\0';
		line[strcspn(line, "\t:")] = '\0';
		value += strlen(": ");
		has_begun |= !strcmp(line, "processor") && strtoul(value, NULL, 10) >= first;
		if (has_begun)
			take_field(cpu, line, value);
	}
	free(line);
	fclose(file);
}

const struct cpu *this_cpu(void)
{
	static struct cpu cpu;

	if (cpu.family)
		return &cpu;
	read_cpuinfo(&cpu);
	for (cpu.family = families; !belongs(&cpu, cpu.family);)
		cpu.family++;
	/* Arm's have numbers alone. */
	if (!*cpu.name && *cpu.vendor)
		snprintf(cpu.name, sizeof(cpu.name), "%s part %#x", cpu.family->name, cpu.number);
	return &cpu;
}
