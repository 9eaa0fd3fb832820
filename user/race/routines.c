// SPDX-License-Identifier: GPL-2.0
#include "arch/manner.h"
#include "race/routines.h"

#define LONGEST_STRING 4096 /* that is measured */
#define PIECE 256 /* a string is read in these, and none crosses into another page */
#define CHUNK_ALIGNMENT 16
/* In the size that glibc keeps in front of a block. */
#define CHUNK_FOLLOWS_USED 1
#define CHUNK_IS_MAPPED 2
#define CHUNK_FLAGS 7

enum extent {
	EXTENT_NONE,
	EXTENT_COUNT, /* the argument @other */
	EXTENT_ARRAY, /* that many, each of the size in the argument behind it */
	EXTENT_STRING, /* as long as the string in @other, with its end */
	EXTENT_PREFIX, /* the same, but within the count in the third argument */
	EXTENT_FIRST, /* one byte, unless the argument @other is 0 */
	EXTENT_BLOCK, /* from malloc() */
	EXTENT_HIDDEN, /* the state that has the number @other */
};

struct use {
	uint8_t pointer; /* which argument */
	enum extent extent;
	uint8_t other;
	bool writes;
};

enum {
	STATE_TOKEN = 8,
	STATE_TIME = 16,
	STATE_DATE = 24,
	STATE_ENVIRONMENT = 32
};

struct routine {
	const char *name;
	struct use uses[MAX_SWATHS];
};

#define READS(...)                                                                                 \
	{                                                                                          \
		__VA_ARGS__, false                                                                 \
	}
#define WRITES(...)                                                                                \
	{                                                                                          \
		__VA_ARGS__, true                                                                  \
	}

/* memcpy() and memmove() may be one function, and so may memcmp() and bcmp(). */
static const struct routine routines[] = {
	{ "memcpy", { WRITES(0, EXTENT_COUNT, 2), READS(1, EXTENT_COUNT, 2) } },
	{ "memmove", { WRITES(0, EXTENT_COUNT, 2), READS(1, EXTENT_COUNT, 2) } },
	{ "mempcpy", { WRITES(0, EXTENT_COUNT, 2), READS(1, EXTENT_COUNT, 2) } },
	{ "memset", { WRITES(0, EXTENT_COUNT, 2) } },
	{ "bzero", { WRITES(0, EXTENT_COUNT, 1) } },
	{ "explicit_bzero", { WRITES(0, EXTENT_COUNT, 1) } },
	{ "memcmp", { READS(0, EXTENT_COUNT, 2), READS(1, EXTENT_COUNT, 2) } },
	{ "bcmp", { READS(0, EXTENT_COUNT, 2), READS(1, EXTENT_COUNT, 2) } },
	{ "memchr", { READS(0, EXTENT_FIRST, 2) } },
	{ "strlen", { READS(0, EXTENT_STRING, 0) } },
	{ "strnlen", { READS(0, EXTENT_FIRST, 1) } },
	{ "strdup", { READS(0, EXTENT_STRING, 0) } },
	{ "strndup", { READS(0, EXTENT_FIRST, 1) } },
	{ "strchr", { READS(0, EXTENT_FIRST, 0) } },
	{ "strrchr", { READS(0, EXTENT_STRING, 0) } },
	{ "strstr", { READS(0, EXTENT_FIRST, 0), READS(1, EXTENT_STRING, 1) } },
	{ "strcmp", { READS(0, EXTENT_STRING, 0), READS(1, EXTENT_STRING, 1) } },
	{ "strcasecmp", { READS(0, EXTENT_STRING, 0), READS(1, EXTENT_STRING, 1) } },
	{ "strncmp", { READS(0, EXTENT_PREFIX, 0), READS(1, EXTENT_PREFIX, 1) } },
	{ "strcpy", { WRITES(0, EXTENT_STRING, 1), READS(1, EXTENT_STRING, 1) } },
	{ "stpcpy", { WRITES(0, EXTENT_STRING, 1), READS(1, EXTENT_STRING, 1) } },
	{ "strncpy", { WRITES(0, EXTENT_COUNT, 2), READS(1, EXTENT_PREFIX, 1) } },
	{ "strcat", { WRITES(0, EXTENT_STRING, 0), READS(1, EXTENT_STRING, 1) } },
	{ "strncat", { WRITES(0, EXTENT_STRING, 0), READS(1, EXTENT_PREFIX, 1) } },
	{ "atoi", { READS(0, EXTENT_FIRST, 0) } },
	{ "strtol", { READS(0, EXTENT_FIRST, 0) } },
	{ "sprintf", { WRITES(0, EXTENT_FIRST, 0) } },
	{ "vsprintf", { WRITES(0, EXTENT_FIRST, 0) } },
	{ "snprintf", { WRITES(0, EXTENT_FIRST, 1) } },
	{ "vsnprintf", { WRITES(0, EXTENT_FIRST, 1) } },
	{ "puts", { READS(0, EXTENT_STRING, 0) } },
	{ "fputs", { READS(0, EXTENT_STRING, 0) } },
	{ "fwrite", { READS(0, EXTENT_ARRAY, 1) } },
	{ "write", { READS(1, EXTENT_COUNT, 2) } },
	{ "qsort", { WRITES(0, EXTENT_ARRAY, 1) } },
	{ "rand_r", { WRITES(0, EXTENT_FIRST, 0) } },
	{ "free", { WRITES(0, EXTENT_BLOCK, 0) } },
	{ "realloc", { WRITES(0, EXTENT_BLOCK, 0) } },
	{ "strtok", { WRITES(0, EXTENT_HIDDEN, STATE_TOKEN) } },
	{ "localtime", { WRITES(0, EXTENT_HIDDEN, STATE_TIME) } },
	{ "gmtime", { WRITES(0, EXTENT_HIDDEN, STATE_TIME) } },
	{ "asctime", { WRITES(0, EXTENT_HIDDEN, STATE_DATE) } },
	{ "ctime", { WRITES(0, EXTENT_HIDDEN, STATE_DATE), WRITES(0, EXTENT_HIDDEN, STATE_TIME) } },
};

/* "__memcpy_chk" and "__memmove_avx_unaligned" are forms, but "strtok_r" is not. */
static bool is_form_of(const char *symbol, const char *name)
{
	const char *rest;

	if (!strcmp(symbol, name))
		return true;
	if (!g_str_has_prefix(symbol, "__") || !g_str_has_prefix(symbol + 2, name))
		return false;
	rest = symbol + 2 + strlen(name);
	return *rest == '_' && strlen(rest) > strlen("_r");
}

const struct routine *routine_named(const char *symbol)
{
	for (size_t i = 0; symbol && i < ARRAY_SIZE(routines); i++) {
		if (is_form_of(symbol, routines[i].name))
			return &routines[i];
	}
	return NULL;
}

const char *routine_name(const struct routine *routine)
{
	return routine->name;
}

bool routine_ends_life(const struct routine *routine)
{
	return routine && routine->uses[0].extent == EXTENT_BLOCK;
}

static uint64_t size_of_string(const struct memory *memory, uint64_t address)
{
	uint64_t size = 0;

	while (size < LONGEST_STRING) {
		size_t here = PIECE - (address + size) % PIECE;
		char piece[PIECE];

		if (!memory_read(memory, address + size, piece, here))
			break;
		if (memchr(piece, '\0', here))
			return size + strlen(piece) + 1;
		size += here;
	}
	return size;
}

/* The first byte stands for a block that does not look like one of glibc's that is in use. */
static uint64_t size_of_block(const struct memory *memory, uint64_t address)
{
	uint64_t header, size, next;

	if (!address || !memory_read(memory, address - sizeof(header), &header, sizeof(header)))
		return 0;
	size = header & ~(uint64_t)CHUNK_FLAGS;
	if (size < 2UL * CHUNK_ALIGNMENT || size % CHUNK_ALIGNMENT || size > UINT32_MAX)
		return 1;
	if (header & CHUNK_IS_MAPPED)
		return size - CHUNK_ALIGNMENT;
	size -= sizeof(header);
	return memory_read(memory, address + size, &next, sizeof(next)) &&
			       (next & CHUNK_FOLLOWS_USED) ?
		       size :
		       1;
}

static uint64_t size_of(const struct use *use, const __u64 *regs, const struct memory *memory)
{
	uint64_t other = arch_call_argument(regs, use->other), size;

	switch (use->extent) {
	case EXTENT_COUNT:
		return other;
	case EXTENT_ARRAY:
		return other * arch_call_argument(regs, use->other + 1);
	case EXTENT_STRING:
		return size_of_string(memory, other);
	case EXTENT_PREFIX:
		size = size_of_string(memory, other);
		return MIN(size, arch_call_argument(regs, 2));
	case EXTENT_FIRST:
		return other != 0;
	case EXTENT_BLOCK:
		return size_of_block(memory, other);
	default:
		return 0;
	}
}

struct footprint routine_footprint(const struct routine *routine, const __u64 *regs,
				   const struct memory *memory)
{
	struct footprint footprint;

	for (size_t i = 0; i < MAX_SWATHS; i++) {
		const struct use *use = &routine->uses[i];

		footprint.swaths[i] =
			use->extent == EXTENT_HIDDEN ?
				(struct swath){ use->other, 1, use->writes } :
				(struct swath){ arch_call_argument(regs, use->pointer),
						size_of(use, regs, memory), use->writes };
	}
	return footprint;
}
