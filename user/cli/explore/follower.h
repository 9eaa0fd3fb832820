/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run by an edited script, as far as that can be followed, and else as is plain. */
#ifndef IBUDGET_CLI_FOLLOWER_H
#define IBUDGET_CLI_FOLLOWER_H

#include "trial.h"

/* Uses @script up. */
struct chooser *follower_create(struct script *script);

#endif
