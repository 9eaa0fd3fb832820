// SPDX-License-Identifier: GPL-2.0
/* The plugin's start: it maps the registers, and counts from when the guest's module asks. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmu.h"

struct vpmu_registers *registers;

/* Watching each block of the kernel slows it down, so only a guest that starts with a delay does. */
static bool kernel_takes_time;

/* Linux's driver looks for its hardware at boot, long before the module is loaded. */
static void serve_driver(struct qemu_plugin_tb *tb)
{
	if (registers->linux_drives && is_kernel_address(qemu_plugin_tb_vaddr(tb)))
		arch_serve_registers(tb);
}

static void instrument(uint64_t id, struct qemu_plugin_tb *tb)
{
	if (!is_kernel_address(qemu_plugin_tb_vaddr(tb))) {
		retire_watch_user(tb);
		arch_watch_user(tb);
		return;
	}
	arch_watch_kernel(tb);
	if (kernel_takes_time)
		retire_watch_kernel(tb);
	serve_driver(tb);
}

static void start_counting(uint64_t id)
{
	kernel_takes_time = registers->knobs.delay_most;
	qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
	__atomic_store_n(&registers->state, VPMU_READY, __ATOMIC_RELEASE);
}

/*
 * The module goes on into code that has never run, so a translation follows its
 * request. The reset discards what was translated without instrumentation.
 */
static void await_module(uint64_t id, struct qemu_plugin_tb *tb)
{
	serve_driver(tb);
	if (__atomic_load_n(&registers->state, __ATOMIC_ACQUIRE) == VPMU_CONFIGURED)
		qemu_plugin_reset(id, start_counting);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	static const char option[] = "registers=";
	const char *path;
	int fd;

	if (argc != 2 || strncmp(argv[0], option, strlen(option)) != 0)
		errx(EXIT_FAILURE, "the PMU plugin takes %sFILE,driver=linux|vpmu", option);
	path = argv[0] + strlen(option);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	registers = mmap(NULL, sizeof(*registers), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (registers == MAP_FAILED)
		err(EXIT_FAILURE, "%s", path);
	close(fd);

	registers->linux_drives = !strcmp(argv[1], "driver=linux");
	/* So that an undercount cannot take a count below zero. */
	for (int cpu = 0; cpu < VPMU_MAX_CPUS; cpu++)
		registers->cpu[cpu].count[VPMU_INSTRUCTIONS] = BIT(48);
	qemu_plugin_register_vcpu_tb_trans_cb(id, await_module);
	return 0;
}
