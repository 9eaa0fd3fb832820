/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VPMU_ARM64_H
#define VPMU_ARM64_H

#include "../pmu.h"

/* A system register, as bits 5 to 20 of an mrs or msr give it. */
#define SYSREG(op0, op1, crn, crm, op2)                                                            \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

/* decode.c */
uint32_t word_of(const struct qemu_plugin_insn *insn);

/* entry.c */
void entry_find_registers(unsigned int cpu);

/* pmuv3.c */
bool pmuv3_has(unsigned int sysreg);
uint64_t pmuv3_read(unsigned int cpu, unsigned int sysreg);
void pmuv3_write(unsigned int cpu, unsigned int sysreg, uint64_t value);
void pmuv3_interrupt(unsigned int cpu);

#endif
