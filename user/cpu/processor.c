// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/auxv.h>

#include "arch/processor.h"
#include "base/error.h"
#include "cpu/processor.h"
#include "proc/auxv.h"
#include "proc/process.h"

#define FACT_SIGNAL_STACK "minsigstksz"
/* More than a frame with AMX's registers takes, so that a replay has room on nearly any CPU. */
#define AMPLE_SIGNAL_STACK 0x3000

/* The C library may not know of AT_HWCAP3 and AT_HWCAP4. */
static const uint64_t hwcap_types[FACT_SIZE] = { AT_HWCAP, AT_HWCAP2, 29, 30 };

static GArray *facts_of_this_machine(void)
{
	uint64_t hwcaps[FACT_SIZE], stack = getauxval(AT_MINSIGSTKSZ);
	GArray *facts = array_new(struct fact);

	/* On x86-64, glibc has a value of its own for the first. */
	for (size_t i = 0; i < FACT_SIZE; i++)
		hwcaps[i] = i ? getauxval(hwcap_types[i]) : process_auxv(0, AT_HWCAP);
	arch_describe_processor(facts, hwcaps);
	facts_add_one(facts, FACT_SIGNAL_STACK, MAX(stack, AMPLE_SIGNAL_STACK));
	return facts;
}

GStrv processor_describe(void)
{
	g_autoptr(GArray) facts = facts_of_this_machine();

	return facts_to_words(facts);
}

GArray *processor_load(const struct word_list *line, const char *source, GError **error)
{
	g_autoptr(GArray) present = facts_of_this_machine();
	g_autoptr(GString) lacking = g_string_new(NULL);
	GArray *saved;

	if (!line->words)
		return g_steal_pointer(&present);
	saved = array_new(struct fact);
	for (char **word = line->words; *word; word++) {
		if (!facts_add_word(saved, *word))
			fail(error,
			     "%s:%u: '%.64s' is no fact of a processor; write NAME=HEX, with up to four numbers and commas between them",
			     source, line->line, *word);
	}
	arch_list_lacking(saved, present, lacking);
	if (*facts_get(saved, FACT_SIGNAL_STACK) < getauxval(AT_MINSIGSTKSZ))
		g_string_append(lacking, " small_signal_frames");
	if (lacking->len)
		fail(error,
		     "%s:%u: this CPU lacks what the recording's had:%s; replay on a CPU that has it, or delete this line to try the turns anyway",
		     source, line->line, lacking->str);
	return saved;
}

static uint64_t pinned_value(const GArray *facts, const Elf64_auxv_t *entry)
{
	for (size_t i = 0; i < FACT_SIZE; i++) {
		if (entry->a_type == hwcap_types[i])
			return facts_get(facts, FACT_HWCAP)[i];
	}
	return entry->a_type == AT_MINSIGSTKSZ ? *facts_get(facts, FACT_SIGNAL_STACK) :
						 entry->a_un.a_val;
}

static bool pin_entries(const GArray *facts, const struct memory *memory, uint64_t address)
{
	Elf64_auxv_t entry;

	for (; memory_read(memory, address, &entry, sizeof(entry)); address += sizeof(entry)) {
		Elf64_auxv_t pinned = { entry.a_type, { pinned_value(facts, &entry) } };

		if (entry.a_type == AT_NULL)
			return true;
		if (pinned.a_un.a_val != entry.a_un.a_val &&
		    !memory_write(memory, address, &pinned, sizeof(pinned)))
			break;
	}
	return false;
}

void processor_pin_auxv(const GArray *facts, const struct thread *thread)
{
	const struct memory *memory = &thread->memory;
	uint64_t address = thread->event.sp;

	/* A thread that was killed or hidden meanwhile has an event on its way that says so. */
	if (!(auxv_find(memory, &address) && pin_entries(facts, memory, address)) && errno != ESRCH)
		fail(memory->error, "cannot pin the CPU's features for T%u: %s; use --no-pin",
		     thread->event.thread, strerror(errno));
}
