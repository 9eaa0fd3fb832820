// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "proc/descriptor.h"
#include "world/files.h"

#define PIECE (64L << 10)
/* Of a larger file, that many pieces are taken at even steps, so that a print takes bounded time. */
#define MOST_PIECES 128
#define BUILD_ID_NOTE "\4\0\0\0\x14\0\0\0\3\0\0\0GNU"

struct print {
	uint64_t type; /* 0 if there is no file */
	uint64_t size, digest; /* of a regular one */
	uint64_t inode, changed; /* while these are the same, so is the rest */
};

struct file {
	struct print before, after;
	bool has_after;
	bool is_met; /* in this run */
	bool is_written;
	bool has_changed;
};

static bool is_recording(const struct files *files)
{
	return files->journal->is_written;
}

static struct file *file_at(struct files *files, const char *key, bool adds)
{
	struct file *file = g_hash_table_lookup(files->by_path, key);

	if (!file && adds) {
		file = g_new0(struct file, 1);
		g_hash_table_insert(files->by_path, g_strdup(key), file);
	}
	return file;
}

static void load(struct files *files)
{
	for (char *key; (key = journal_get_text(files->journal, STREAM_FILES)); g_free(key)) {
		bool is_known = file_at(files, key, false);
		struct file *file = file_at(files, key, true);

		file->has_after = is_known;
		journal_get(files->journal, STREAM_FILES, is_known ? &file->after : &file->before,
			    sizeof(struct print));
	}
}

void files_open(struct files *files, struct journal *journal, struct risks *risks, bool overwrites)
{
	g_autofree char *start =
		journal ? file_read_link(PROC_PATH(tree_thread(risks->tree, 1)->event.tid, "cwd")) :
			  NULL;

	*files = (struct files){ journal, risks, overwrites, g_strconcat(start ?: "", "/", NULL),
				 .by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								  g_free) };
	if (journal && !is_recording(files))
		load(files);
}

void files_close(struct files *files)
{
	g_hash_table_unref(files->by_path);
	g_free(files->start);
}

/* A program that has a build id is known by its first piece, which holds that. */
static uint64_t digest_of_file(const char *path, off_t size)
{
	int fd __cleanup(descriptor_close) = file_open_regular(path);
	off_t step = MAX(PIECE, (size - PIECE) / (MOST_PIECES - 1));
	char *piece = g_malloc(PIECE);
	uint64_t digest = 0;
	ssize_t length;

	for (off_t at = 0; at < size && (length = pread(fd, piece, PIECE, at)) > 0; at += step) {
		size_t head = MIN(length, getpagesize());
		bool has_id = !at && length > SELFMAG && !memcmp(piece, ELFMAG, SELFMAG) &&
			      memmem(piece, head, BUILD_ID_NOTE, sizeof(BUILD_ID_NOTE));

		digest = digest_of_bytes(digest, piece, has_id ? head : (size_t)length);
		if (has_id)
			break;
	}
	g_free(piece);
	return digest;
}

/* @like, which may be NULL, spares reading a file that has not been touched since. */
static struct print print_of(const char *path, const struct print *like)
{
	struct print print = { 0 };
	struct stat file;

	if (stat(path, &file))
		return print;
	print.type = file.st_mode & S_IFMT;
	if (!S_ISREG(file.st_mode))
		return print;
	print.size = file.st_size;
	print.inode = file.st_ino;
	print.changed = digest_of_bytes(file.st_dev, &file.st_ctim, sizeof(file.st_ctim));
	if (like && like->inode == print.inode && like->changed == print.changed)
		print.digest = like->digest;
	else if (!like || like->size == print.size)
		print.digest = digest_of_file(path, file.st_size);
	return print;
}

static bool is_like(const char *path, const struct print *then)
{
	struct print now = print_of(path, then);

	return now.type == then->type && now.size == then->size && now.digest == then->digest;
}

static void keep(struct files *files, const char *key, const char *path)
{
	struct print print = print_of(path, NULL);

	if (!journal_reserve(files->journal, strlen(key) + sizeof(print)))
		return;
	journal_put_text(files->journal, STREAM_FILES, key);
	journal_put(files->journal, STREAM_FILES, &print, sizeof(print));
}

void files_finish(struct files *files)
{
	table_for_each(key, file, files->by_path) {
		g_autofree char *path =
			g_strconcat(*(char *)key == '/' ? "" : files->start, key, NULL);

		if (((struct file *)file)->is_written)
			keep(files, key, path);
	}
}

static const char *key_of(const struct files *files, const char *full)
{
	return g_str_has_prefix(full, files->start) ? full + strlen(files->start) : full;
}

static char *as_seen_by(const struct thread *thread, const char *full)
{
	return g_strconcat(PROC_PATH(thread->event.tid, "root"), full, NULL);
}

static void note_change(struct files *files, const struct thread *thread, const char *key,
			const char *how)
{
	files->has_changes = true;
	risks_note_difference(files->risks, "the file '%s' %s", key, how);
	risks_add(files->risks, RISK_FILE, thread, "meets the file '%s', which %s,", key, how);
}

static const char *how_changed(bool was_there, bool is_there)
{
	if (was_there == is_there)
		return "has changed since the recording";
	return was_there ? "was there in the recording and is now missing" :
			   "was not there in the recording and now is";
}

/* To replace what the recording itself has left loses nothing, and changes nothing. */
static bool is_leftover(const struct file *file, const char *path)
{
	return file->has_after && is_like(path, &file->after);
}

static bool check(struct files *files, const struct thread *thread, const struct path *named,
		  const char *full, struct file *file)
{
	g_autofree char *path = as_seen_by(thread, full);
	const char *key = key_of(files, full), *how;
	bool is_there;

	if (!file->is_met)
		file->has_changed = !is_like(path, &file->before);
	if (!file->has_changed)
		return true;
	is_there = !access(path, F_OK);
	how = how_changed(file->before.type, is_there);
	file->has_changed = named->touch < TOUCH_CHANGE;
	if (named->touch == TOUCH_REPLACE && is_leftover(file, path)) {
		if (!(named->flags & O_CREAT))
			risks_note_difference(files->risks, "the file '%s' %s", key, how);
		return true;
	}
	if (file->has_changed || files->overwrites || !is_there) {
		note_change(files, thread, key, how);
		return true;
	}
	file->has_changed = true;
	return diverge(
		thread->memory.error,
		"T%u is about to write to the file '%s', which %s; restore it, or add the line overwrite to the schedule",
		thread->event.thread, key, how);
}

bool files_touch(struct files *files, const struct thread *thread, const struct path *path,
		 const char *full)
{
	struct file *file = file_at(files, key_of(files, full), is_recording(files));
	bool may_run = true;

	if (!file)
		return true;
	if (!is_recording(files)) {
		may_run = check(files, thread, path, full, file);
	} else if (!file->is_met) {
		g_autofree char *seen = as_seen_by(thread, full);

		keep(files, key_of(files, full), seen);
	}
	file->is_met = true;
	file->is_written |= path->touch >= TOUCH_CHANGE || (path->flags & O_CREAT);
	files->has_writes |= file->is_written;
	return may_run;
}

void files_compare(struct files *files, const struct thread *thread, const char *full, long result)
{
	const struct file *file = file_at(files, key_of(files, full), false);
	g_autofree char *path = as_seen_by(thread, full);
	struct stat status;

	if (result == -ENOENT ? stat(path, &status) :
				result || !lstat(path, &status) || errno != ENOENT)
		return;
	if (file && !file->is_met && is_leftover(file, path))
		return;
	/* Unless the run goes on to use it, the recorded answer does as well. */
	if (!file)
		risks_note_difference(files->risks, "the file '%s' %s", key_of(files, full),
				      how_changed(!result, result));
	else
		note_change(files, thread, key_of(files, full), how_changed(!result, result));
}
