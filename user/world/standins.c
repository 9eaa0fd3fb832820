// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/number.h"
#include "call/paths.h"
#include "world/standins.h"

char *standin_name_of_socket(const struct call *call)
{
	int fd __cleanup(descriptor_close) = memory_borrow(&call->thread->memory, call_fd(call, 0));
	struct sockaddr_un address = { 0 };

	getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) - 1 });
	return g_strdup(address.sun_path + 1);
}

static long bind_to(const struct call *call, const char *name)
{
	int fd __cleanup(descriptor_close) = memory_borrow(&call->thread->memory, call_fd(call, 0));
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_strlcpy(address.sun_path + 1, name, sizeof(address.sun_path) - 1);
	return bind(fd, (struct sockaddr *)&address,
		    offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1)) ?
		       -errno :
		       0;
}

static void seek(const struct call *call, unsigned int arg, off_t offset, int whence)
{
	int fd __cleanup(descriptor_close) =
		memory_borrow(&call->thread->memory, call_fd(call, arg));

	lseek(fd, offset, whence);
}

/* Its result may be short of what it was given, and so must the real write be. */
static void echo(const struct call *call, const struct entry *entry)
{
	struct ibudget_substitute *substitute = call_substitute(call);

	if (call->syscall->in.extent == EXTENT_RESULT)
		substitute->args[2] = entry->result;
	else if (call->syscall->effect == EFFECT_SENDFILE)
		substitute->args[3] = entry->result;
}

/* What a call that does not run would have done to real files. */
static void make_up_for(const struct call *call, bool echoes, struct exchange *exchange)
{
	enum effect effect = call->syscall->effect;
	struct entry *entry = &exchange->entry;

	if (effect == EFFECT_SENDFILE && !call->args[2])
		seek(call, 1, entry->result, SEEK_CUR);
	else if (effect == EFFECT_SEEK && echoes && call_fd(call, 0) &&
		 (call->args[1] || (int)call->args[2] != SEEK_CUR))
		seek(call, 0, (off_t)call->args[1], (int)call->args[2]);
	else if (call_is_autobind(call) && exchange->name && bind_to(call, exchange->name))
		diverge(call->thread->memory.error,
			"T%u binds a socket to the name @%s, which is in use; end the program that has it",
			call->thread->event.thread, exchange->name);
}

/* Where the tool can look at @full. NULL for a stranger's part of /proc, which may go at any time. */
static char *way_to(const struct tree *tree, const struct thread *thread, const char *full)
{
	g_auto(GStrv) parts = g_strsplit(full, "/", 4);
	const char *name = g_str_has_prefix(full, "/proc/") ? parts[2] : "";
	int id;

	if (number_parse_id(name, &id))
		thread = tree_find_as(tree, thread, id);
	else if (strcmp(name, "self") != 0 && strcmp(name, "thread-self") != 0)
		return g_strconcat(PROC_PATH(thread->event.tid, "root"), full, NULL);
	return thread ? g_strconcat(PROC_PATH(thread->event.tid, "./"), parts[3], NULL) : NULL;
}

/* No placeholder will do as a working directory, as the start of a path or as a pidfd. */
static bool opens_a_directory(const struct tree *tree, const struct call *call)
{
	g_autofree char *full = NULL, *way = NULL;
	struct path path;

	full = path_of(call, 0, &path) ? path_in_full(call->thread, &path) : NULL;
	way = full ? way_to(tree, call->thread, full) : NULL;
	return way && g_file_test(way, G_FILE_TEST_IS_DIR) && !access(way, R_OK);
}

void standin_decide(struct inputs *inputs, const struct channels *channels, const struct call *call)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	const struct channel *channel = channel_of(channels, call->thread, exchange->question.fd);
	struct entry *entry = &exchange->entry;
	bool makes = entry->channel && call->syscall->effect != EFFECT_CONNECT;
	bool echoes = channel && channel->echoes && inputs->echoes++ >= inputs->mute_echoes;

	if (exchange->state >= EXCHANGE_PARKED) {
		call_park(call);
		return;
	}
	inputs->has_reopened_output |= entry->flags & ENTRY_ECHOES;
	if (echoes && call->syscall->use == USE_WRITE && entry->result > 0) {
		entry->flags |= ENTRY_REAL;
		echo(call, entry);
	}
	if (entry->channel == CHANNEL_KERNEL && opens_a_directory(channels->tree, call))
		entry->flags |= ENTRY_REAL;
	call->request->flags |= IBUDGET_F_BEHIND;
	if (entry->flags & ENTRY_REAL) {
		exchange->state = EXCHANGE_GIVEN;
		/* Nothing behind it depends on its result. */
		if (call->syscall->use == USE_WRITE && !entry->nr_pieces)
			call->request->flags &= ~IBUDGET_F_BEHIND;
		return;
	}
	if (makes) {
		*call_substitute(call) = (struct ibudget_substitute){
			SYS_eventfd2, { 0, entry->flags & ENTRY_CLOEXEC ? EFD_CLOEXEC : 0 }
		};
		return;
	}
	if (entry->result >= 0)
		make_up_for(call, echoes, exchange);
	call_answer(call, entry->result);
	if (exchange->state == EXCHANGE_LATE || entry->result == -EPIPE || entry->channel)
		call_hold_behind(call);
	else
		inputs_give(inputs, call, true);
}

static bool asks_for_no_signal(const struct call *call)
{
	return call->syscall->use == USE_SEND &&
	       (call->args[call->syscall->opening == OPENING_MESSAGE ? 2 : 3] & MSG_NOSIGNAL);
}

bool standin_finish(struct inputs *inputs, const struct call *call, long result)
{
	struct exchange *exchange = exchange_of(inputs, call->thread);
	enum use use = call->syscall->use;
	g_autofree char *asked = NULL;

	if (exchange->state >= EXCHANGE_PARKED)
		return false;
	inputs_give(inputs, call, true);
	if (result == exchange->entry.result)
		return result == -EPIPE && (use == USE_WRITE || use == USE_SEND) &&
		       !asks_for_no_signal(call);
	asked = question_describe(call->nr, exchange->question.fd);
	risks_note_difference(inputs->risks, "%s gave T%u %ld, where the recording has %ld", asked,
			      call->thread->event.thread, result, (long)exchange->entry.result);
	return false;
}
