/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU says of itself, as a list of facts. Those of the auxiliary vector are named below. */
#ifndef IBUDGET_ARCH_PROCESSOR_H
#define IBUDGET_ARCH_PROCESSOR_H

#include "base/facts.h"

/* AT_HWCAP to AT_HWCAP4. */
#define FACT_HWCAP "hwcap"

/* Adds this machine's facts, less what tells its cores apart or could not be pinned. */
void arch_describe_processor(GArray *facts, const uint64_t hwcaps[FACT_SIZE]);
/* Appends, each behind a space, the name of what a program may use by @saved and not by @present. */
void arch_list_lacking(const GArray *saved, const GArray *present, GString *names);

#endif
