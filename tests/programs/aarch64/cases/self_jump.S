/* SPDX-License-Identifier: GPL-2.0 */
/* The pc stays where it is, as at a fault, but the branch counts. */
#include "case.inc"

	begin
	adr x30, 1f
1:	blr x30				/* to itself, and then to the address that it has linked */
	adr x30, 2f
2:	blr x30
	finish
