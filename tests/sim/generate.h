/* SPDX-License-Identifier: GPL-2.0 */
/* Random model programs. */
#ifndef IBUDGET_SIM_GENERATE_H
#define IBUDGET_SIM_GENERATE_H

#include <stdint.h>

/*
 * The next runs are of a program whose threads race, lock, yield, sleep, wait with timeouts and read
 * the clock. Under any schedule it ends with exit 0.
 */
void simulate_random(uint32_t seed);

#endif
