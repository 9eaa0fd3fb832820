/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An endless loop of exclusives that counts its attempts in x19 and its successes in x21, so that
 * its registers tell how many instructions have run: see tests/system/test_exclusives.py.
 */
#include "case.inc"

	pages counter, 1
	begin
	adr x20, counter
	str xzr, [x20]
attempt:
	add x19, x19, 1
	ldxr x0, [x20]
	add x0, x0, 1
	stxr w1, x0, [x20]
	cbnz w1, attempt
success:
	add x21, x21, 1
	b attempt
end:
