/* SPDX-License-Identifier: LGPL-2.1 */
/* A user's last calibration, kept for as long as the CPU, its microcode and the boot are the same. */
#ifndef IBUDGET_LIB_CALIBRATION_CACHE_H
#define IBUDGET_LIB_CALIBRATION_CACHE_H

#include <limits.h>
#include <stdbool.h>

#include "lib/calibration/calibrate.h"

#define CACHE_FILE "calibration.json"

/* The cached calibration, or else a new one. False if the counter cannot be calibrated now. */
bool cache_get(bool speclockmap, struct calibration *calibration);
/* What that has last given the calling thread, or all zero. */
const struct calibration *cache_latest(void);
/* Returns whether it was kept, and then in @directory where. */
bool cache_store(const struct experiment *experiment, char directory[PATH_MAX]);
/* The directory that is preferred for that, which only the user can write to; or -1. */
int cache_open_directory(void);

#endif
