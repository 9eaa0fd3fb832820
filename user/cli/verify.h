/* SPDX-License-Identifier: GPL-2.0 */
/* --verify: running a program until one of its runs has a second witness for all of its count. */
#ifndef IBUDGET_CLI_VERIFY_H
#define IBUDGET_CLI_VERIFY_H

#include "base/grade.h"
#include "base/ledger.h"
#include "cli/options.h"

#define VERIFY_HELP "run twice, and step what the runs do not agree on"

enum verification {
	VERIFICATION_NONE, /* the run stands alone */
	VERIFICATION_PASSED,
	VERIFICATION_FAILED,
};

struct runs_to_verify {
	/* Makes a run, and keeps its result. @ledger may be NULL. It sets @error if it fails. */
	void (*run)(void *context, struct ledger *ledger);
	/* Ends that run, whose result is not wanted. */
	void (*discard)(void *context);
	void *context;
	GError **error;
	bool goes_on; /* the program does after the result, so the last run has to be seen */
};

/* The run that is left is the result. Unless @is_wanted, or where stepping does as well, it is the only one. */
enum verification verify(bool is_wanted, struct options *options,
			 const struct runs_to_verify *runs);
/* From the grade that the run would have on its own. */
enum grade verified_grade(enum verification verification, enum grade grade);
/* For a count with an error. Returns whether a virtual machine is to blame, and then warns of that. */
bool warn_of_host(enum verification verification);

#endif
