/* SPDX-License-Identifier: GPL-2.0 */
/* Looking into another process, with the tool's own rights and without tracing it. */
#ifndef IBUDGET_CLI_PROCESS_H
#define IBUDGET_CLI_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* These move all of @size bytes, or return false with errno set. */
bool process_read(pid_t tid, uint64_t address, void *buffer, size_t size);
bool process_write(pid_t tid, uint64_t address, const void *buffer, size_t size);

/* The AT_* value that the kernel gave the program, or 0. */
uint64_t process_auxv(pid_t tid, uint64_t type);
/* Its cmdline or environ, ending with NULL. All of it is allocated. */
char **process_strings(pid_t tid, const char *name);
/* The letter that ps shows, or 'X' for a thread that is gone. */
char process_state(pid_t tid);
/* 0 if there is none. */
pid_t process_tracer(pid_t tid);
/* Bit 0 is signal 1. */
uint64_t process_ignored_signals(pid_t tid);

#endif
