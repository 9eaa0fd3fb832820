// SPDX-License-Identifier: GPL-2.0
/* Hides itself from debuggers, as an agent for secrets does, and never ends. */
#include <sys/prctl.h>

#include "check.h"

int main(void)
{
	SYS(prctl(PR_SET_DUMPABLE, 0));
	pause();
}
