/* SPDX-License-Identifier: GPL-2.0 */
/* The emulated PMU's registers: memory that the QEMU plugin and the guest's module both map. */
#ifndef VPMU_REGISTERS_H
#define VPMU_REGISTERS_H

#include <linux/types.h>

#define VPMU_MAX_CPUS 8
#define VPMU_COUNTERS 8
#define VPMU_NEVER (~0ULL)

/* x86's ways into the kernel: the interrupt vectors, then the system call instructions. */
enum {
	VPMU_VECTORS = 256,
	VPMU_ENTRY_SYSCALL = VPMU_VECTORS,
	VPMU_ENTRY_SYSCALL32,
	VPMU_ENTRY_SYSENTER,
	VPMU_ENTRIES,
};

/* What FRED marks the frame of a system call with, in the word of ss. */
#define VPMU_SOFTWARE_EVENT (1ULL << 17)

/* arm64 has one entry, and shows the plugin two registers by putting these in them. */
#define VPMU_ENTRY_VECTOR_BASE 0
#define VPMU_MARK_ELR 0x5b1e7a90c3d26f48ULL
#define VPMU_MARK_ESR 0x2d84f6b1097ec35aULL

enum vpmu_state {
	VPMU_RESET,
	VPMU_CONFIGURED, /* by the module, once it has filled in the entries */
	VPMU_READY, /* by the plugin, once it is watching them */
};

enum vpmu_event {
	VPMU_NOTHING,

	/* In user mode */
	VPMU_INSTRUCTIONS, /* retired, with the errors that the knobs ask for */
	VPMU_BRANCHES, /* the conditional ones on x86, and all on arm64 */
	VPMU_INTERRUPTS, /* from hardware, NMIs included */
	VPMU_FAR_BRANCHES, /* each trip to the kernel, and far jumps, calls and returns */
	VPMU_SPECULATIVE_LOCKS,
	VPMU_USER_EVENTS,

	/* Speculative locks in kernel modules; the kernel's own are not watched. */
	VPMU_MODULE_LOCKS = VPMU_USER_EVENTS,
	/* Not exact: a block that the kernel has started is counted whole. */
	VPMU_KERNEL_INSTRUCTIONS,
	VPMU_KERNEL_BRANCHES,
	VPMU_EVENTS,
};

/* The bits of the knob dead_events. */
#define VPMU_DEAD_INTERRUPTS 1
#define VPMU_DEAD_FAR_BRANCHES 2
#define VPMU_DEAD_BRANCHES 4

/* Costs that mean the same on hardware, where emulated times do not. */
enum vpmu_tally {
	VPMU_TALLY_INTERRUPTS, /* that the PMU has raised */
	VPMU_TALLY_TRAPS, /* debug exceptions in user mode */
	VPMU_TALLY_ACCESSES, /* to the registers of the counters */
	VPMU_TALLIES,
};

/* The faults of the hardware. module/knobs.c describes each. */
struct vpmu_knobs {
	__u32 seed;

	__u32 skid;
	__u32 jitter;
	__u32 delay_least;
	__u32 delay_most;
	__u32 delay_tail;
	__u32 delay_far_tail;
	__u32 drop;
	__u32 drop_counters;
	__u32 ipi_delay;
	__u32 watchdog;

	__u32 overcount;
	__u32 overcount_on_entry;
	__u32 exceptions;
	__u32 dead_events;
	__u32 interrupt_error;
	__u32 speclock;
	__u32 speclock_every;
	__u32 speclock_rollback;
	__u32 speclock_stuck;
	__u32 rep_undercount;
	__u32 rep_undercount_odds;
	__u32 x87_overcount;
	__u32 cpuid_uncounted;
	__u32 cpuid_untrapped;
	__u32 fred;
	__u32 unseen_exits;
	__u32 freeze;
	__u32 faults_counted;
	__u32 svc_uncounted;
	__u32 phantom_branch;
};

/* A counter is a view of the sum of two of its CPU's counts. */
struct vpmu_counter {
	__u32 on;
	__u32 event;
	__u32 kernel_event;
	/* At this sum the plugin sets it to VPMU_NEVER, and starts an interrupt on its way. */
	__u64 alarm;
};

/*
 * Both sides use these only from that CPU's own host thread, so there is no locking. Each CPU
 * has cache lines of its own.
 */
struct vpmu_cpu {
	/* These run all the time. Whenever the kernel runs, they are up to date. */
	__u64 count[VPMU_EVENTS];
	/* The plugin looks at the alarms only at these counts. Who sets an alarm zeroes the first. */
	__u64 look_at_instructions;
	__u64 look_at_branches;
	/* The time until an interrupt that is on its way arrives, in instructions, or 0. */
	__u64 delay;
	/* Whether the PMU raised the NMI that the CPU took last. */
	__u64 nmi_is_ours;
	/* Bit 54 of AMD's LS_CFG */
	__u64 no_speclockmap;
	__u64 tally[VPMU_TALLIES];
	struct vpmu_counter counter[VPMU_COUNTERS];
} __attribute__((aligned(128)));

struct vpmu_registers {
	struct vpmu_cpu cpu[VPMU_MAX_CPUS];
	struct vpmu_knobs knobs;
	__u64 entry[VPMU_ENTRIES];
	__u64 state;
	/* Set by the plugin if it has the registers of a real PMU, for Linux's own driver. */
	__u64 linux_drives;
};

#endif
