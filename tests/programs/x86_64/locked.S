/* SPDX-License-Identifier: GPL-2.0 */
/* An endless loop with a locked instruction in every 16. */
#include "case.inc"

	pages counter, 1
	begin
lap:	lock orl $0, counter
	.rept 14
	lea 1(%rbx), %rbx
	.endr
	jmp lap
