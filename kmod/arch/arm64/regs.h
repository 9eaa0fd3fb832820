/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBUDGET_ARM64_REGS_H
#define IBUDGET_ARM64_REGS_H

#include <linux/ptrace.h>

bool ibudget_restart_is_pending(struct pt_regs *regs);

#endif
