// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "puppet.h"

G_STATIC_ASSERT(sizeof(struct errand) == ERRAND_SIZE);

void puppet_open(struct puppet *puppet)
{
	g_assert(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, puppet->ends));
}

void puppet_close(struct puppet *puppet)
{
	close(puppet->ends[0]);
	close(puppet->ends[1]);
}

void puppet_prepare(const struct puppet *puppet)
{
	g_assert(dup2(puppet->ends[1], PUPPET_FD) == PUPPET_FD);
}

void puppet_meet(struct puppet *puppet)
{
	g_assert(read(puppet->ends[0], puppet->tids, sizeof(puppet->tids)) == sizeof(puppet->tids));
}

int puppet_run(const struct puppet *puppet, struct errand *errand)
{
	g_assert(write(puppet->ends[0], errand, ERRAND_SIZE) == ERRAND_SIZE);
	g_assert(read(puppet->ends[0], errand, ERRAND_SIZE) == ERRAND_SIZE);
	g_assert(errand->nr >= 0);
	return (int)errand->nr;
}
