/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's side of the emulated PMU. Like hardware it stays until power-off: there is no exit. */
#ifndef VPMU_H
#define VPMU_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/io.h>
#include <linux/module.h>
#include <linux/smp.h>

#include "../registers.h"

/* device.c. The registers are NULL until they are mapped. */
extern struct vpmu_registers __iomem *vpmu_registers;
int vpmu_map_device(void);
int vpmu_start_device(void);

/* knobs.c */
extern struct vpmu_knobs vpmu_knobs;
void vpmu_publish_knobs(void);

/* driver.c */
int vpmu_register_driver(void);

/* fred.c */
int vpmu_mark_software_events(void);

/* shadow.c */
int vpmu_correct_qemu(void);

static inline struct vpmu_cpu __iomem *this_cpu_registers(void)
{
	return &vpmu_registers->cpu[smp_processor_id()];
}

#endif
