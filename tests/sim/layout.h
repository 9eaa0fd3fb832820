/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses that the simulator shares with the puppet, which has symbols there. */
#ifndef IBUDGET_SIM_LAYOUT_H
#define IBUDGET_SIM_LAYOUT_H

#define MAX_THREADS 6

/* Each instruction has a slot of its own. */
#define CODE_ADDRESS 0x10000000
#define SLOT_SIZE 16
#define MAX_INSTRUCTIONS 1024
/* The last slots are those of two functions with symbols of their own, "outer" and "inner". */
#define FUNCTION_LENGTH 48
#define OUTER_SLOT (MAX_INSTRUCTIONS - 2 * FUNCTION_LENGTH)
#define INNER_SLOT (MAX_INSTRUCTIONS - FUNCTION_LENGTH)

/* The variables a to z, and then a word for each thread that says that it has exited. */
#define DATA_ADDRESS 0x20000000
#define DATA_SIZE 4096
#define CELL_SIZE 64
#define NR_VARIABLES 26

/* The puppet's end of its socket, and where it keeps the errand that it has been sent. */
#define PUPPET_FD 100
#define ERRAND_ADDRESS (DATA_ADDRESS + DATA_SIZE)
#define ERRAND_SIZE 64

#endif
