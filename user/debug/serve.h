/* SPDX-License-Identifier: GPL-2.0 */
/* The life of the gdb extension's server. */
#ifndef IBUDGET_DEBUG_SERVE_H
#define IBUDGET_DEBUG_SERVE_H

#include "target/spec.h"

/* @path is the plan: a schedule, or an empty file. Returns once gdb is gone, with every thread released. */
bool debug_serve(const char *path, const struct target_spec *spec, GError **error);

#endif
