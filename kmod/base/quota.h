/* SPDX-License-Identifier: GPL-2.0 */
/* How much of the module one user may occupy, over all of that user's open files. */
#ifndef IBUDGET_QUOTA_H
#define IBUDGET_QUOTA_H

#include <linux/gfp.h>

struct ibudget_quota;

struct ibudget_quota *ibudget_quota_get(size_t bytes);
void ibudget_quota_put(struct ibudget_quota *quota, size_t bytes);

int ibudget_quota_charge(struct ibudget_quota *quota, size_t bytes, gfp_t gfp);
void ibudget_quota_refund(struct ibudget_quota *quota, size_t bytes);
void *ibudget_quota_alloc(struct ibudget_quota *quota, size_t bytes, gfp_t gfp);
void ibudget_quota_free(struct ibudget_quota *quota, void *memory, size_t bytes);

unsigned int ibudget_quota_max_threads(void);
int ibudget_quota_add_thread(struct ibudget_quota *quota, gfp_t gfp);
void ibudget_quota_remove_thread(struct ibudget_quota *quota);

#endif
