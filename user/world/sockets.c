// SPDX-License-Identifier: GPL-2.0
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/monotonic.h"
#include "world/sockets.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static const int timeout_options[] = { SO_RCVTIMEO, SO_SNDTIMEO };

static uint64_t *timeout_in(struct channel *socket, const struct call *call)
{
	int option = (int)call->args[2];

	if ((int)call->args[1] != SOL_SOCKET)
		return NULL;
	if (option == SO_RCVTIMEO || option == SO_RCVTIMEO_NEW)
		return &socket->timeouts[0];
	return option == SO_SNDTIMEO || option == SO_SNDTIMEO_NEW ? &socket->timeouts[1] : NULL;
}

static void give_timeout(const struct call *call, uint64_t timeout)
{
	struct timeval time = vtime_to_timeval(timeout);
	int length;

	if (!call_take(call, call->args[4], &length, sizeof(length)) || length < 0)
		return;
	length = MIN(length, (int)sizeof(time));
	if (call_give(call, call->args[3], &time, length, 0) == length)
		call_give(call, call->args[4], &length, sizeof(length), 0);
}

void sockets_decide_option(struct channels *channels, const struct call *call,
			   struct channel *socket)
{
	bool sets = call->syscall->effect == EFFECT_SET_OPTION;
	uint64_t *timeout = timeout_in(socket, call), length;
	struct timespec time;
	int value;

	if (sets && (int)call->args[1] == IPPROTO_TCP && (int)call->args[2] == TCP_NODELAY &&
	    call_take(call, call->args[3], &value, sizeof(value)))
		socket->has_no_delay = value;
	if (timeout && !sets)
		give_timeout(call, *timeout);
	if (!timeout || !sets || (int)call->args[4] < (int)sizeof(time) ||
	    !call_take(call, call->args[3], &time, sizeof(time)) ||
	    !vtime_from(time, NS_PER_US, &length))
		return;
	*timeout = length;
	channels_note_change(channels);
	call_answer(call, 0);
}

static uint64_t timeout_of(const struct channels *channels, const struct call *call,
			   unsigned int arg, bool sends)
{
	const struct channel *socket = channel_of(channels, call->thread, call_fd(call, arg));

	return socket ? socket->timeouts[sends] : 0;
}

uint64_t sockets_timeout(const struct channels *channels, const struct call *call)
{
	enum timeout_kind kind = call->syscall->timeout.kind;

	if (kind == TIMEOUT_SPLICE)
		return timeout_of(channels, call, 0, false) ?: timeout_of(channels, call, 2, true);
	return kind == TIMEOUT_RECEIVE || kind == TIMEOUT_SEND ?
		       timeout_of(channels, call, 0, kind == TIMEOUT_SEND) :
		       0;
}

void sockets_hand_back(const struct channels *channels)
{
	table_for_each(key, same, channels->all) {
		const struct channel *socket = key;

		__cleanup(descriptor_close) int fd = socket->timeouts[0] || socket->timeouts[1] ?
							     channel_borrow(channels, socket) :
							     -1;

		for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(timeout_options); i++) {
			struct timeval time = vtime_to_timeval(socket->timeouts[i]);

			setsockopt(fd, SOL_SOCKET, timeout_options[i], &time, sizeof(time));
		}
	}
}

/* 0 for an address that has none. Both families have it in one place. */
static uint16_t port_in(const union address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6 ?
		       address->v4.sin_port :
		       0;
}

static bool is_this_machine(const union address *address)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;
	uint32_t v4 = address->v4.sin_addr.s_addr;

	if (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(v6))
		return IN6_IS_ADDR_LOOPBACK(v6) || IN6_IS_ADDR_UNSPECIFIED(v6);
	if (address->any.sa_family == AF_INET6)
		v4 = v6->s6_addr32[3];
	return port_in(address) && (ntohl(v4) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || !v4);
}

static uint16_t port_of(const struct channels *channels, struct channel *socket)
{
	__cleanup(descriptor_close) int fd = socket->port ? -1 : channel_borrow(channels, socket);
	union address address = { 0 };

	if (fd >= 0 && !getsockname(fd, &address.any, &(socklen_t){ sizeof(address) }))
		socket->port = port_in(&address);
	return socket->port;
}

/* A stream with a peer of its own shares its listener's port. */
static struct channel *find_receiver(const struct channels *channels, const struct channel *sender,
				     uint16_t port)
{
	table_for_each(key, same, channels->all) {
		struct channel *socket = key;

		if (socket->kind == CHANNEL_SOCKET && socket->type == sender->type &&
		    !socket->is_connected && port_of(channels, socket) == port)
			return socket;
	}
	return NULL;
}

static bool take_address(const struct call *call, union address *address)
{
	bool is_in_message = call->syscall->opening == OPENING_MESSAGE;
	unsigned int arg = call->syscall->effect ? 1 : call->syscall->other;
	struct msghdr message = { 0 };

	if (is_in_message && call_take(call, call->args[1], &message, sizeof(message)))
		return message.msg_name && call_take(call, (uintptr_t)message.msg_name, address,
						     MIN(message.msg_namelen, sizeof(*address)));
	return arg && call->args[arg] &&
	       call_take(call, call->args[arg], address,
			 MIN((socklen_t)call->args[arg + 1], sizeof(*address)));
}

void sockets_note_address(struct channels *channels, const struct call *call,
			  struct channel *socket)
{
	union address address = { 0 };
	struct channel *receiver;

	if (!take_address(call, &address))
		return;
	if (call->syscall->effect == EFFECT_BIND) {
		socket->is_public = socket->kind == CHANNEL_LOCAL ?
					    (socklen_t)call->args[2] > sizeof(sa_family_t) :
					    port_in(&address);
		return;
	}
	if (socket->kind != CHANNEL_SOCKET || socket->is_connected)
		return;
	socket->is_connected = socket->type == SOCK_STREAM;
	socket->is_public &= call->syscall->effect != EFFECT_CONNECT;
	receiver = is_this_machine(&address) ? find_receiver(channels, socket, port_in(&address)) :
					       NULL;
	socket->peers = MAX(socket->peers, receiver ? PEERS_INSIDE : PEERS_OUTSIDE);
	if (receiver) {
		receiver->peers = MAX(receiver->peers, PEERS_INSIDE);
		receiver->expected += socket->is_connected;
	}
}

bool sockets_is_pair(const struct thread *thread, const struct tree *tree, int fd)
{
	__cleanup(descriptor_close) int socket = memory_borrow(&thread->memory, fd);
	struct ucred peer;

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
	       tree_knows_id(tree, peer.pid);
}

void sockets_note_accepted(struct channel *listener, struct channel *accepted,
			   const struct thread *thread, int fd)
{
	__cleanup(descriptor_close) int socket =
		listener->expected ? memory_borrow(&thread->memory, fd) : -1;
	union address peer = { 0 };
	bool is_expected =
		socket >= 0 && (getpeername(socket, &peer.any, &(socklen_t){ sizeof(peer) }) ||
				is_this_machine(&peer));

	listener->expected -= is_expected;
	accepted->peers =
		is_expected || accepted->kind == CHANNEL_PAIR ? PEERS_INSIDE : PEERS_OUTSIDE;
	listener->peers = MAX(listener->peers, accepted->peers);
	accepted->type = listener->type;
	accepted->is_connected = true;
	accepted->has_no_delay = listener->has_no_delay;
	if (listener->kind == CHANNEL_SOCKET)
		memcpy(accepted->timeouts, listener->timeouts, sizeof(accepted->timeouts));
}

bool sockets_may_delay(const struct channel *socket)
{
	return socket->kind == CHANNEL_SOCKET && socket->is_connected &&
	       socket->peers == PEERS_INSIDE && !socket->has_no_delay;
}

bool sockets_push(const struct thread *thread, int fd)
{
	__cleanup(descriptor_close) int socket = memory_borrow(&thread->memory, fd);
	int unsent = 0;

	if (ioctl(socket, SIOCOUTQNSD, &unsent) || !unsent)
		return false;
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 0 }, sizeof(int));
	return true;
}
