/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugins need of QEMU. Debian ships no header for the plugin interface. */
#ifndef GUEST_QEMU_H
#define GUEST_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define QEMU_PLUGIN_CB_NO_REGS 0
#define QEMU_PLUGIN_CB_R_REGS 1
#define MAX_INSTRUCTION_SIZE 15

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void (*qemu_exec_fn)(unsigned int cpu, void *data);
typedef void (*qemu_translate_fn)(uint64_t id, struct qemu_plugin_tb *tb);

/* The part of the plugin interface that is the same in every version. */
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_translate_fn callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_fn callback,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_exec_fn callback,
					    int flags, void *data);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);

static inline bool is_kernel_address(uint64_t address)
{
	return (int64_t)address < 0;
}

/* The rest, from qemu.c. A CPU that is named must be the caller's own, or stopped. */
bool vm_is_arm64(void);
void vm_instruction_bytes(const struct qemu_plugin_insn *insn, uint8_t bytes[MAX_INSTRUCTION_SIZE]);
/* Has @callback called with @value before each run of the instruction. */
void vm_watch(struct qemu_plugin_insn *insn, qemu_exec_fn callback, uintptr_t value);
/* One of QEMU's own functions. Exits if there is none of that name. */
void *vm_function(const char *name);
/* QEMU's object for the CPU, and the place in it of a word that holds @value. */
char *vm_cpu(unsigned int cpu);
size_t vm_find_in_cpu(unsigned int cpu, uint64_t value);
/* By gdb's numbers. QEMU has them in memory at the start of a block, and after vm_take_over(). */
uint64_t vm_read_register(unsigned int cpu, int number);
void vm_write_register(unsigned int cpu, int number, uint64_t value);
/*
 * In the callback of an instruction that QEMU leaves to a helper function, with that callback's
 * return address: brings the pc and the flags up to date, so that the plugin can do the work itself.
 * vm_resume() then leaves the block, and goes on at whatever the pc is.
 */
void vm_take_over(unsigned int cpu, void *return_address);
void __attribute__((noreturn)) vm_resume(unsigned int cpu);
/* Returns false if the address is not mapped. */
bool vm_access(unsigned int cpu, uint64_t address, void *data, size_t size, bool write);
void vm_write_physical(uint64_t address, void *data, size_t size);
/* On x86 only. */
void vm_raise_nmi(unsigned int cpu);
/* Drives one of the CPU's outputs, by QEMU's name for it. */
void vm_set_line(unsigned int cpu, const char *name, bool level);
/* Stops every CPU at the end of its block, and then calls @work. */
void vm_run_exclusively(void (*work)(void *cpu, void *argument), void *argument);

#endif
