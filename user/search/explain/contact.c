// SPDX-License-Identifier: GPL-2.0
#include "search/explain/contact.h"
#include "symbols/demangle.h"

size_t contacts_of(const struct ibudget_record *record, const __u64 *regs,
		   struct contact contacts[MAX_ACCESSES])
{
	struct behaviour behaviour = arch_behaviour(record);

	for (size_t i = 0; i < behaviour.nr_accesses; i++) {
		const struct access *access = &behaviour.accesses[i];

		contacts[i] = (struct contact){
			.pc = record->pc,
			.address = access_address(access, regs),
			.thread = record->thread,
			.size = access->size,
			.writes = access->writes,
			.is_atomic = behaviour.is_atomic,
			.may_lock = behaviour.may_lock,
		};
	}
	return behaviour.nr_accesses;
}

struct contact contact_ahead(const struct thread *thread)
{
	struct ibudget_record record = { .pc = thread->event.pc,
					 .thread = thread->event.thread,
					 .code_size = IBUDGET_CODE_SIZE };
	struct contact contacts[MAX_ACCESSES] = { 0 };

	while (record.code_size &&
	       !memory_read(&thread->memory, record.pc, record.code, record.code_size))
		record.code_size--;
	contacts_of(&record, thread->event.regs, contacts);
	return contacts[contacts[1].writes];
}

/* An int and a long are taken to have a sign, and what is shorter to have none. */
static json_t *value_at(const struct thread *thread, const struct contact *contact)
{
	uint64_t value = 0;

	if (contact->size > sizeof(value) ||
	    !memory_read(&thread->memory, contact->address, &value, contact->size))
		return json_null();
	return json_integer(contact->size == sizeof(int32_t) ? (int32_t)value : (json_int_t)value);
}

json_t *contact_describe(struct trial *trial, const struct contact *contact)
{
	struct target *target = &trial->player.target;
	const struct thread *thread = tree_thread(&target->tree, contact->thread);
	json_t *where = pivot_describe(trial, thread);
	g_autofree char *symbol =
		symbols_name_data(symbol_cache_get(&target->symbols, thread), contact->address);
	g_autofree char *variable = symbol ? demangle(symbol) : NULL;
	json_t *description = JSON_FIELDS(
		{ "thread", json_thread(contact->thread) },
		{ "write", json_boolean(contact->writes) },
		{ "address", json_address(contact->address) },
		{ "size", json_count(contact->size) }, { "variable", json_text(variable) },
		{ "old_value", value_at(thread, contact) },
		{ "value", contact->writes ? json_null() : value_at(thread, contact) });

	json_object_update_new(description, where);
	return description;
}

void contact_complete(struct trial *trial, const struct contact *contact, json_t *description)
{
	const struct thread *thread = tree_thread(&trial->player.target.tree, contact->thread);
	json_t *value = value_at(thread, contact);

	/* A compare-and-swap that fails has only read. */
	if (contact->may_lock && json_is_integer(value) &&
	    json_equal(value, json_object_get(description, "old_value")))
		json_object_set_new(description, "write", json_false());
	json_object_set_new(description, "value", value);
}
