// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>

#include "base/error.h"
#include "proc/auxv.h"
#include "target/startup.h"

static bool pin_random(const struct memory *memory, uint64_t address, struct generator *generator)
{
	/* Any value would do, but changing it changes registers that users have recorded. */
	char bytes[] = "ibudget-pinned-1";

	if (generator)
		generator_draw(generator, bytes, sizeof(bytes) - 1);
	return memory_write(memory, address, bytes, sizeof(bytes) - 1);
}

static bool pin_auxv(const struct memory *memory, uint64_t address, bool pins_random,
		     struct generator *generator)
{
	static const Elf64_auxv_t hidden = { .a_type = AT_IGNORE };
	Elf64_auxv_t entry;

	for (; memory_read(memory, address, &entry, sizeof(entry)); address += sizeof(entry)) {
		if (entry.a_type == AT_NULL)
			return true;
		if (entry.a_type == AT_RANDOM && pins_random &&
		    !pin_random(memory, entry.a_un.a_val, generator))
			break;
		if (entry.a_type == AT_SYSINFO_EHDR &&
		    !memory_write(memory, address, &hidden, sizeof(hidden)))
			break;
	}
	return false;
}

void startup_pin(const struct thread *thread, bool pins_random, struct generator *generator)
{
	const struct memory *memory = &thread->memory;
	uint64_t address = thread->event.sp;

	if (auxv_find(memory, &address) && pin_auxv(memory, address, pins_random, generator))
		return;
	/* A thread that was killed or hidden meanwhile has an event on its way that says so. */
	if (errno != ESRCH)
		fail(memory->error, "cannot pin the start-up data of T%u: %s; use --no-pin",
		     thread->event.thread, strerror(errno));
}
