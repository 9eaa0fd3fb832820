/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *channel* is an open file whose calls the scheduler has a part in. Each process has a table of
 * its descriptors that are channels. All others, such as pipes and regular files, are the kernel's.
 */
#ifndef IBUDGET_WORLD_CHANNELS_H
#define IBUDGET_WORLD_CHANNELS_H

#include "proc/descriptor.h"
#include "time/timers.h"

/* Saved inputs depend on these numbers. */
enum channel_kind {
	CHANNEL_NONE,
	CHANNEL_RANDOM,
	CHANNEL_TIMER, /* a timerfd, or an io_uring */
	CHANNEL_PAIR, /* a Unix socket whose other end is in the tree */
	CHANNEL_EPOLL, /* an epoll set that has never watched any of those below */
	/* From here on, what comes through it is input. */
	CHANNEL_LOCAL, /* a Unix socket with no other end yet, or one that listens */
	CHANNEL_MIXED, /* any other epoll set */
	CHANNEL_INHERITED,
	/* From here on, a replay has a placeholder for it. */
	CHANNEL_KERNEL, /* a file of /proc or /sys */
	CHANNEL_DEVICE, /* or a FIFO, or a watch on files */
	CHANNEL_SOCKET,
	NR_CHANNEL_KINDS,
};

/* Who has been at a socket's other end. */
enum peers {
	PEERS_NONE,
	PEERS_INSIDE,
	PEERS_OUTSIDE,
};

struct channel {
	enum channel_kind kind;
	unsigned int references;
	char *name; /* or NULL */
	bool is_live; /* a replay has opened it for real, since its recording did not */
	bool echoes; /* a replay writes to it for real */
	struct timer *timer; /* a timerfd's */
	struct ring *ring; /* an io_uring's */
	GHashTable *members; /* an epoll set's descriptors, plus one */

	/* Of a socket: */
	uint64_t timeouts[2]; /* to receive and to send */
	enum peers peers;
	int type;
	uint16_t port; /* or 0 if that is not known */
	bool is_public; /* it has an address of the program's choice */
	bool is_connected; /* as a stream */
	bool has_no_delay;
	unsigned int expected; /* connections from within the tree that it has yet to accept */
};

/* The numbers of a request's sets. */
enum {
	SET_OF_CHANNELS,
	SET_OF_WATCHED, /* those whose input and output matters */
};

struct channels {
	const struct tree *tree;
	struct timers *timers;
	bool watches_output; /* on stdout and stderr too */
	bool has_served_files; /* by a thread of the tree, which a look at one would wait for */
	bool has_inside_waits; /* a thread has waited on a CHANNEL_EPOLL */
	const struct channel *newly_mixed; /* by the call that has just been decided; or NULL */
	GHashTable *tables; /* by the first thread of each process */
	GHashTable *all; /* a set of channels */
	GArray *in_flight; /* in messages */
	uint64_t changes;
};

void channels_open(struct channels *channels, const struct tree *tree, struct timers *timers);
void channels_close(struct channels *channels);

/* NULL if @fd is none. */
struct channel *channel_of(const struct channels *channels, const struct thread *thread, int fd);
/* A new one under @fd. @name may be NULL. */
struct channel *channels_add(struct channels *channels, const struct thread *thread, int fd,
			     enum channel_kind kind, const char *name);
/* Makes @fd stand for @channel, which may be NULL. */
void channels_put(struct channels *channels, const struct thread *thread, int fd,
		  struct channel *channel);
/* Its kind or its timeouts have changed. */
static inline void channels_note_change(struct channels *channels)
{
	channels->changes++;
}

/* For a thread that has just been born, has started a program or has exited. */
void channels_follow(struct channels *channels, const struct thread *thread);
/* Drops those that the thread's process has closed. */
void channels_prune(struct channels *channels, const struct thread *thread);
/* The thread sends its descriptor @fd in a message, or has received it in one. */
void channels_send(struct channels *channels, const struct thread *thread, int fd);
void channels_receive(struct channels *channels, const struct thread *thread, int fd);
/* Fills in the sets of a request for the thread. */
void channels_give_sets(struct channels *channels, const struct thread *thread,
			struct ibudget_request *request);
/* The tool's own descriptor for it, or a negative number. */
int channel_borrow(const struct channels *channels, const struct channel *channel);

static inline bool channel_brings_input(const struct channel *channel)
{
	return channel && channel->kind >= CHANNEL_LOCAL;
}

static inline bool channel_is_socket(const struct channel *channel)
{
	return channel && (channel->kind == CHANNEL_PAIR || channel->kind == CHANNEL_LOCAL ||
			   channel->kind == CHANNEL_SOCKET);
}

#endif
