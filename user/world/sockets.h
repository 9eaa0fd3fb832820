/* SPDX-License-Identifier: GPL-2.0 */
/* Who is at the other end of a socket, and the timeouts that the program has given it. */
#ifndef IBUDGET_WORLD_SOCKETS_H
#define IBUDGET_WORLD_SOCKETS_H

#include "world/channels.h"

/* Answers an option that is a timeout, which the kernel must not have. */
void sockets_decide_option(struct channels *channels, const struct call *call,
			   struct channel *socket);
/* That of a call whose row has a socket's timeout, or 0. */
uint64_t sockets_timeout(const struct channels *channels, const struct call *call);
/* For a program that is left to itself: gives the kernel its timeouts. */
void sockets_hand_back(const struct channels *channels);

/* In front of a call that binds, connects or sends. */
void sockets_note_address(struct channels *channels, const struct call *call,
			  struct channel *socket);
/* Behind an accept that has given @fd, or a connect of it: is a Unix socket's other end in the tree? */
bool sockets_is_pair(const struct thread *thread, const struct tree *tree, int fd);
/* Behind an accept on @listener. */
void sockets_note_accepted(struct channel *listener, struct channel *accepted,
			   const struct thread *thread, int fd);
/* Could TCP hold back what is sent through it to the tree, until a real timer runs out? */
bool sockets_may_delay(const struct channel *socket);
/* Sends that now. Returns whether there was any. */
bool sockets_push(const struct thread *thread, int fd);

#endif
