// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "encoding.h"

static void put(struct ibudget_record *record, const void *bytes, size_t size)
{
	memcpy(record->code + record->code_size, bytes, size);
	record->code_size += size;
}

static void put_access(struct ibudget_record *record, uint8_t opcode, unsigned int cell)
{
	/* Between eax and an absolute address. */
	const uint8_t start[] = { opcode, 0x04, 0x25 };
	uint32_t address = cell_address(cell);

	put(record, start, sizeof(start));
	put(record, &address, sizeof(address));
}

static void put_branch(struct ibudget_record *record, const char *opcode, unsigned int target)
{
	uint32_t distance;

	put(record, opcode, strlen(opcode));
	distance = slot_address(target) - (record->pc + record->code_size + sizeof(distance));
	put(record, &distance, sizeof(distance));
}

void encode(struct ibudget_record *record, const struct instruction *instruction)
{
	if (instruction->op == OP_LOAD)
		put_access(record, 0x8b, instruction->cell);
	else if (instruction->op == OP_STORE)
		put_access(record, 0x89, instruction->cell);
	else if (instruction->op == OP_SWAP)
		put_access(record, 0x87, instruction->cell);
	else if (instruction->op == OP_JUMP)
		put_branch(record, "\xe9", instruction->target);
	else if (instruction->op == OP_IF || instruction->op == OP_AGAIN)
		put_branch(record, "\x0f\x84", instruction->target);
	else if (instruction->op >= OP_SPAWN)
		put(record, "\x0f\x05", 2);
	else
		put(record, "\x90", 1);
}
