// SPDX-License-Identifier: GPL-2.0
/* BUILD: -fsanitize=thread */
#include "queue.h"
