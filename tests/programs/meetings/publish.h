/* SPDX-License-Identifier: GPL-2.0 */
/* Atomics on plain types, which leave no name in the debug information. */
#define PUBLISH(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define PEEK(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
