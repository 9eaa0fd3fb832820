/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions behind which a hardware breakpoint does not fire by itself. */
#ifndef IBUDGET_X86_SHADOW_H
#define IBUDGET_X86_SHADOW_H

#include "arch/x86/insn.h"
#include "base/breakpoint.h"

bool ibudget_shadow_is_emulated(const struct ibudget_insn *insn);
bool ibudget_shadow_break_behind(struct ibudget_breakpoints *bps, unsigned long end);

#endif
