// SPDX-License-Identifier: GPL-2.0
/*
 * The owner decides on a system call, and the thread then makes one of the 32-bit ABI in its place.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "safety/users.h"

#define TURNS (IBUDGET_F_HOLD | IBUDGET_F_TURNS)
#define CALL_OFFSET 5

static unsigned char *code;

static void make_the_call(void)
{
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = TURNS | IBUDGET_F_MEMORY)), 1);
	/* That number is ftime's there, which Linux never had. ppoll's would be utimes. */
	CHECK_EQ(((int (*)(void))code)(), -ENOSYS);
}

CASE(a_substitute_is_not_made_in_another_abi)
{
	/* mov $SYS_nanosleep, %eax; syscall; ret */
	static const unsigned char original[] = { 0xb8, SYS_nanosleep, 0, 0, 0, 0x0f, 0x05, 0xc3 };
	static const unsigned char int_0x80[] = { 0xcd, 0x80 };
	struct ibudget_intercept rules = { .size = sizeof(rules) };
	pid_t pid;

	code = mmap(NULL, sizeof(original), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(code != MAP_FAILED);
	memcpy(code, original, sizeof(original));
	rules.rules[SYS_nanosleep] = IBUDGET_RULE_ALWAYS;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);

	pid = spawn(make_the_call);
	CHECK_EQ(expect_event(IBUDGET_EVENT_SYSCALL).pc, (unsigned long)code + CALL_OFFSET);
	memcpy(code + CALL_OFFSET, int_0x80, sizeof(int_0x80));
	rearm(ENDLESS(.thread = 1, .flags = TURNS, .call = IBUDGET_CALL_SUBSTITUTE,
		      .substitute = endless_wait));
	expect_status(pid, 0);
}
