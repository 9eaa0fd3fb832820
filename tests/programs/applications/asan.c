// SPDX-License-Identifier: GPL-2.0
/*
 * At exit the leak check, which is on by default, stops every thread with ptrace.
 *
 * BUILD: -fsanitize=address
 */
#include "queue.h"
