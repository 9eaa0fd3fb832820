/* SPDX-License-Identifier: GPL-2.0 */
/* The program dies of its own SIGTRAP, which is not taken for a step's. */
#include "case.inc"

	begin
	nop
	brk 1000
