/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64 code that uses memory and branches as a model instruction does, for the scan of conflicts. */
#ifndef IBUDGET_SIM_ENCODING_H
#define IBUDGET_SIM_ENCODING_H

#include <linux/ibudget.h>

#include "program.h"

/* Fills in the record's code. */
void encode(struct ibudget_record *record, const struct instruction *instruction);

#endif
