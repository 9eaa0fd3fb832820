// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/userns.h"

struct capabilities {
	struct __user_cap_header_struct header;
	struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];
};

static struct capabilities own_capabilities(void)
{
	struct capabilities own = { .header.version = _LINUX_CAPABILITY_VERSION_3 };

	syscall(SYS_capget, &own.header, own.halves);
	return own;
}

uint64_t capabilities_use(uint64_t set)
{
	struct capabilities own = own_capabilities();
	uint64_t earlier = (uint64_t)own.halves[1].effective << 32 | own.halves[0].effective;

	own.halves[0].effective = own.halves[0].permitted & set;
	own.halves[1].effective = own.halves[1].permitted & (set >> 32);
	syscall(SYS_capset, &own.header, own.halves);
	return earlier;
}

bool userns_is_needed(void)
{
	struct capabilities own = own_capabilities();

	return geteuid() && getuid() == geteuid() && getgid() == getegid() &&
	       !own.halves[0].permitted && !own.halves[1].permitted;
}

static bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool is_written = fd >= 0 && write(fd, text, strlen(text)) >= 0;

	if (fd >= 0)
		close(fd);
	return is_written;
}

static bool map_to_itself(const char *path, unsigned int id)
{
	g_autofree char *line = g_strdup_printf("%u %u 1", id, id);

	return write_text(path, line);
}

bool userns_map(uid_t uid, gid_t gid)
{
	return write_text("/proc/self/setgroups", "deny") &&
	       map_to_itself("/proc/self/uid_map", uid) && map_to_itself("/proc/self/gid_map", gid);
}

bool userns_enter(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER) || !userns_map(uid, gid))
		return false;
	capabilities_use(0);
	return true;
}
