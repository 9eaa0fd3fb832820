/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's code, without faults that the program would not take. */
#ifndef IBUDGET_USERCODE_H
#define IBUDGET_USERCODE_H

#include <linux/bits.h>
#include <linux/types.h>

#define IBUDGET_PAGE_EXECUTABLE BIT(0)
#define IBUDGET_PAGE_FIXED BIT(1) /* a file's code, and not such as a program writes for itself */
#define IBUDGET_PAGE_PRIVATE BIT(2)
#define IBUDGET_PAGE_UNSERVED BIT(3) /* no userfaultfd hears of a fault there */

bool ibudget_usercode_is(unsigned long address, size_t size, unsigned int property);
bool ibudget_usercode_read(unsigned long address, void *bytes, size_t size);
bool ibudget_usercode_read_ahead(unsigned long address, void *bytes, size_t size);

#endif
