/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps other users from the file that gets a schedule's key. */
#ifndef IBUDGET_FORMAT_PRIVACY_H
#define IBUDGET_FORMAT_PRIVACY_H

#include "base/util.h"

/* @path is the user's name for @fd. */

/* For a file that has just been made, with mode 0600. */
bool privacy_of_draft(int fd, const char *path, GError **error);
/* The same for one that gets a schedule's inputs. */
bool privacy_of_inputs(int fd, const char *path, GError **error);
/*
 * For one that others may have opened already, which a new mode does not undo. @fd has O_PATH, so
 * that it does not count as such. A file that is refused keeps its mode.
 */
bool privacy_of_stream(int fd, const char *path, GError **error);

#endif
