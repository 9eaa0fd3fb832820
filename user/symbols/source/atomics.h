/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a load or a store with no lock was an atomic one in the source code. */
#ifndef IBUDGET_SYMBOLS_SOURCE_ATOMICS_H
#define IBUDGET_SYMBOLS_SOURCE_ATOMICS_H

#include "symbols/source/statement.h"
#include "symbols/symbols.h"

/* What has been read so far. Start with it zeroed. */
struct atomics {
	GHashTable *units;
};

/* Of the instruction at @pc, which has touched @address. */
enum nature atomics_nature(struct atomics *atomics, const struct symbols *symbols, uint64_t pc,
			   uint64_t address, bool writes);
/* As frames_is_users_file(), for a path that may be relative, as those of Rust's library are. */
bool atomics_is_users_file(const char *path);
/* Does the file with the code at @pc say that LLVM has compiled some of it? */
bool atomics_is_by_llvm(const struct symbols *symbols, uint64_t pc);
void atomics_free(struct atomics *atomics);

#endif
