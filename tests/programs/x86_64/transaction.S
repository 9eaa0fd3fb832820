/* SPDX-License-Identifier: GPL-2.0 */
/* It has a transaction, which it never comes to. */
#include "case.inc"

	begin
	mov $100000, %ecx
1:	loop 1b
	finish
	xbegin fail
	xend
