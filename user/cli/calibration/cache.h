/* SPDX-License-Identifier: GPL-2.0 */
/* A user's last calibration, kept for as long as the CPU, its microcode and the boot are the same. */
#ifndef IBUDGET_CLI_CACHE_H
#define IBUDGET_CLI_CACHE_H

#include <stdbool.h>

#include "calibrate.h"

/* The cached calibration, or else a new one. False if the counter cannot be calibrated now. */
bool cache_get(struct calibration *calibration);
/* Returns the file's path, which is the caller's to free, or NULL if it was not kept. */
char *cache_store(const struct experiment *experiment);

#endif
