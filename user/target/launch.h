/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a program under the module, with everything else as in a plain run. */
#ifndef IBUDGET_TARGET_LAUNCH_H
#define IBUDGET_TARGET_LAUNCH_H

#include "target/namespace.h"
#include "target/spec.h"

/* Arms it with @request from its first instruction on. Returns its pid once execve has succeeded, or 0. */
pid_t launch(struct ibudget *device, const struct target_spec *spec, struct signals *signals,
	     const struct ibudget_request *request, GError **error);
/*
 * The same in a new namespace, with the spec's first id. Where that cannot be done it starts nothing,
 * sets no error, and sets @obstacle as namespace_open() does.
 */
pid_t launch_in_namespace(struct ibudget *device, const struct target_spec *spec,
			  struct signals *signals, const struct ibudget_request *request,
			  struct pid_namespace *ns, char **obstacle, GError **error);
/* Becomes the program, with no budget, or returns false. */
bool launch_in_place(const struct target_spec *spec, GError **error);
/* The file that would be run, or NULL. The caller frees it. */
char *launch_find(const struct target_spec *spec, GError **error);

#endif
