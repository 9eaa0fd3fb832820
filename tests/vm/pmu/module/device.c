// SPDX-License-Identifier: GPL-2.0
/* The memory that is shared with the QEMU plugin. */
#include "vpmu.h"

#include <linux/delay.h>
#include <linux/pci.h>

#define IVSHMEM_DEVICE 0x1110
#define IVSHMEM_MEMORY_BAR 2

struct vpmu_registers __iomem *vpmu_registers;

int __init vpmu_map_device(void)
{
	struct pci_dev *device;

	if (nr_cpu_ids > VPMU_MAX_CPUS)
		return -E2BIG;
	device = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, IVSHMEM_DEVICE, NULL);
	if (device && !pci_enable_device(device))
		vpmu_registers = pci_iomap(device, IVSHMEM_MEMORY_BAR, sizeof(*vpmu_registers));
	pci_dev_put(device);
	return vpmu_registers ? 0 : -ENODEV;
}

/* Once the entries are filled in. */
int __init vpmu_start_device(void)
{
	vpmu_publish_knobs();
	writeq(VPMU_CONFIGURED, &vpmu_registers->state);
	for (int tries = 0; tries < 1000; tries++) {
		msleep(20);
		if (readq(&vpmu_registers->state) == VPMU_READY)
			return 0;
	}
	pr_err("the QEMU plugin does not answer\n");
	return -ETIMEDOUT;
}

MODULE_DESCRIPTION("Emulated PMU of the ibudget test guest");
MODULE_LICENSE("GPL");
