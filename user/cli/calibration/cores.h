/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On a hybrid CPU the counter works on one kind of core. On the others a thread is stepped. Intel
 * gives it to the big cores. On big.LITTLE the kernel may pick any kind, which is called big here.
 */
#ifndef IBUDGET_CLI_CORES_H
#define IBUDGET_CLI_CORES_H

#include <stdbool.h>
#include <sys/types.h>

/* The big cores as a list like "0-7", or NULL if all cores are alike. */
const char *cores_big(void);
/* Keeps the tool and what it launches on the big cores. False if it may run on none of them. */
bool cores_confine_self(void);
/* The same for one other thread, until cores_release(). */
bool cores_confine(pid_t tid);
void cores_release(void);

#endif
