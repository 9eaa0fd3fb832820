/* SPDX-License-Identifier: GPL-2.0 */
/* What blocked threads wait for. */
#ifndef IBUDGET_CLI_WAITS_H
#define IBUDGET_CLI_WAITS_H

#include <jansson.h>

#include "scheduler.h"

/* "waits at bank.c:11 for bank+48, held by T3". The caller frees it. */
char *wait_describe(struct scheduler *s, const struct thread *thread);
json_t *wait_as_json(struct scheduler *s, const struct thread *thread);
/* "bank+48", or NULL where no symbol has that address. The caller frees it. */
char *wait_name_data(const struct symbols *symbols, uint64_t address);
/* Do some threads wait, with no timeout, for each other's mutexes or exits? */
bool waits_form_a_cycle(const struct scheduler *s);

#endif
