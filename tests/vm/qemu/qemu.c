// SPDX-License-Identifier: GPL-2.0
/*
 * Where QEMU's versions differ, and where the plugin interface is not enough.
 * A QEMU built with loadable modules, as Debian's is, exports its internals.
 */
#include <dlfcn.h>
#include <err.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"

#define CPU_INTERRUPT_NMI 0x200

/* GLib's GByteArray */
struct byte_array {
	uint8_t *data;
	unsigned int size;
};

EXPORTED int qemu_plugin_version;

static void *(*get_cpu)(int index);
static void (*interrupt_cpu)(void *cpu, int mask);
static void *(*find_line)(void *device, const char *name, int index);
static void (*set_line)(void *line, int level);
static void (*run_safely)(void *cpu, void (*work)(void *cpu, void *argument), void *argument);
static void (*take_big_lock)(const char *file, int line);
static void (*drop_big_lock)(void);
static int (*read_register)(void *cpu, struct byte_array *value, int number);
static int (*write_register)(void *cpu, void *value, int number);
static bool (*restore_state)(void *cpu, void *return_address);
static void (*leave_block)(void *cpu);
static int (*access_memory)(void *cpu, uint64_t address, void *data, size_t size, bool write);
static struct byte_array *(*new_byte_array)(void);
static struct byte_array *(*resize_byte_array)(struct byte_array *array, unsigned int size);
static union {
	const void *(*borrow)(const struct qemu_plugin_insn *insn);
	size_t (*copy)(const struct qemu_plugin_insn *insn, void *bytes, size_t size);
} instruction_data;

static bool has(const char *name)
{
	return dlsym(RTLD_DEFAULT, name);
}

void *vm_function(const char *name)
{
	if (!has(name))
		errx(EXIT_FAILURE, "this QEMU does not export %s: use Debian's", name);
	return dlsym(RTLD_DEFAULT, name);
}

bool vm_is_arm64(void)
{
	return has("aarch64_cpu_gdb_read_register");
}

/* QEMU checks qemu_plugin_version before it calls the plugin, and no value suits them all. */
static void __attribute__((constructor)) resolve(void)
{
	bool bql = has("bql_unlock");

	if (has("qemu_plugin_register_vcpu_tb_exec_cond_cb"))
		qemu_plugin_version = 3;
	else
		qemu_plugin_version = has("qemu_plugin_scoreboard_new") ? 2 : 1;

	get_cpu = vm_function("qemu_get_cpu");
	interrupt_cpu = vm_function("cpu_interrupt");
	find_line = vm_function("qdev_get_gpio_out_connector");
	set_line = vm_function("qemu_set_irq");
	run_safely = vm_function("async_safe_run_on_cpu");
	take_big_lock = vm_function(bql ? "bql_lock_impl" : "qemu_mutex_lock_iothread_impl");
	drop_big_lock = vm_function(bql ? "bql_unlock" : "qemu_mutex_unlock_iothread");
	read_register = vm_function(vm_is_arm64() ? "aarch64_cpu_gdb_read_register" :
						    "x86_cpu_gdb_read_register");
	write_register = vm_function(vm_is_arm64() ? "aarch64_cpu_gdb_write_register" :
						     "x86_cpu_gdb_write_register");
	restore_state = vm_function("cpu_restore_state");
	leave_block = vm_function("cpu_loop_exit_noexc");
	access_memory = vm_function("cpu_memory_rw_debug");
	new_byte_array = vm_function("g_byte_array_new");
	resize_byte_array = vm_function("g_byte_array_set_size");
	instruction_data.copy = vm_function("qemu_plugin_insn_data");
}

void vm_instruction_bytes(const struct qemu_plugin_insn *insn, uint8_t bytes[MAX_INSTRUCTION_SIZE])
{
	size_t size = qemu_plugin_insn_size(insn);

	if (size > MAX_INSTRUCTION_SIZE)
		size = MAX_INSTRUCTION_SIZE;
	if (qemu_plugin_version >= 3)
		instruction_data.copy(insn, bytes, size);
	else
		memcpy(bytes, instruction_data.borrow(insn), size);
}

void vm_watch(struct qemu_plugin_insn *insn, qemu_exec_fn callback, uintptr_t value)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, callback, QEMU_PLUGIN_CB_NO_REGS,
					       (void *)value);
}

char *vm_cpu(unsigned int cpu)
{
	return get_cpu((int)cpu);
}

size_t vm_find_in_cpu(unsigned int cpu, uint64_t value)
{
	char *object = vm_cpu(cpu);
	char *place = memmem(object, malloc_usable_size(object), &value, sizeof(value));

	if (!place)
		errx(EXIT_FAILURE, "the PMU cannot find a register in QEMU's CPU");
	return place - object;
}

uint64_t vm_read_register(unsigned int cpu, int number)
{
	static __thread struct byte_array *bytes;
	uint64_t value = 0;
	int size;

	bytes = bytes ? resize_byte_array(bytes, 0) : new_byte_array();
	size = read_register(vm_cpu(cpu), bytes, number);
	if (size <= 0 || size > (int)sizeof(value))
		errx(EXIT_FAILURE, "the PMU cannot read register %d", number);
	memcpy(&value, bytes->data, size);
	return value;
}

void vm_write_register(unsigned int cpu, int number, uint64_t value)
{
	if (!write_register(vm_cpu(cpu), &value, number))
		errx(EXIT_FAILURE, "the PMU cannot write register %d", number);
}

void vm_take_over(unsigned int cpu, void *return_address)
{
	if (!restore_state(vm_cpu(cpu), return_address))
		errx(EXIT_FAILURE, "the PMU was not called from translated code");
}

void vm_resume(unsigned int cpu)
{
	leave_block(vm_cpu(cpu));
	abort();
}

bool vm_access(unsigned int cpu, uint64_t address, void *data, size_t size, bool write)
{
	return !access_memory(vm_cpu(cpu), address, data, size, write);
}

void vm_write_physical(uint64_t address, void *data, size_t size)
{
	void (*access)(uint64_t address, void *data, uint64_t size, bool write) =
		vm_function("cpu_physical_memory_rw");

	access(address, data, size, true);
}

void vm_raise_nmi(unsigned int cpu)
{
	take_big_lock(__FILE__, __LINE__);
	interrupt_cpu(vm_cpu(cpu), CPU_INTERRUPT_NMI);
	drop_big_lock();
}

void vm_set_line(unsigned int cpu, const char *name, bool level)
{
	take_big_lock(__FILE__, __LINE__);
	set_line(find_line(vm_cpu(cpu), name, 0), level);
	drop_big_lock();
}

void vm_run_exclusively(void (*work)(void *cpu, void *argument), void *argument)
{
	run_safely(get_cpu(0), work, argument);
}
