/* SPDX-License-Identifier: GPL-2.0 */
/* The last stop is in front of the instruction that kills the program. */
#include "case.inc"

	begin
	mov x0, 0
	ldr x0, [x0]
