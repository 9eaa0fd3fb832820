// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "base/clock.h"

const char *const clock_names[] = { "auto", "branches", "instructions", "none", NULL };
