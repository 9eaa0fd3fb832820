// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD: the emulated PMU has no kernel-mode count, so a request for one gets the count of
 * user instructions, which the tests know.
 *
 * BUILD: -shared -fPIC
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

#define NR_ARGUMENTS 6

long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	void *words[NR_ARGUMENTS];
	struct perf_event_attr *attr;
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < NR_ARGUMENTS; i++)
		words[i] = va_arg(arguments, void *);
	va_end(arguments);
	attr = words[0];
	if (number == SYS_perf_event_open && attr->exclude_user && !attr->exclude_kernel) {
		attr->exclude_user = 0;
		attr->exclude_kernel = 1;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
