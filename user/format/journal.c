// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "format/journal.h"

#define MAGIC "ibudget-inputs 1\n"
#define BLOCK_SIZE (64U << 10)
#define STREAM_OF_COMMITS UINT32_MAX
/* As many as a schedule can name threads. */
#define MOST_STREAMS 5000010
#define LONGEST_TEXT (32U << 20)
#define RECORD_AGAIN "restore the file, or record again"

/*
 * Little-endian, as both architectures are. A commit has its id for a checksum, and its bytes are
 * the digest of the heads of all other blocks in front of it.
 */
struct block {
	uint32_t stream;
	uint32_t size;
	uint64_t checksum;
};

struct stream {
	GByteArray *bytes; /* not yet written; or of the block that is being read */
	size_t used; /* of that block */
	GArray *offsets; /* of its blocks */
	size_t next;
};

uint64_t digest_of_bytes(uint64_t earlier, const void *bytes, size_t size)
{
	uint64_t key[crypto_shorthash_KEYBYTES / sizeof(uint64_t)] = { earlier }, digest;

	crypto_shorthash((unsigned char *)&digest, bytes, size, (unsigned char *)key);
	return digest;
}

static void free_stream(void *element)
{
	struct stream *stream = element;

	if (!stream)
		return;
	g_byte_array_unref(stream->bytes);
	g_array_unref(stream->offsets);
	g_free(stream);
}

static struct stream *stream_of(struct journal *journal, unsigned int number)
{
	if (number >= journal->streams->len)
		g_ptr_array_set_size(journal->streams, (int)number + 1);
	if (!journal->streams->pdata[number])
		journal->streams->pdata[number] = g_memdup2(
			&(struct stream){ g_byte_array_new(), .offsets = array_new(uint64_t) },
			sizeof(struct stream));
	return journal->streams->pdata[number];
}

static struct journal *journal_new(int fd)
{
	return g_memdup2(
		&(struct journal){ .fd = fd,
				   .streams = g_ptr_array_new_with_free_func(free_stream) },
		sizeof(struct journal));
}

void journal_free(struct journal *journal)
{
	if (!journal)
		return;
	close(journal->fd);
	g_ptr_array_unref(journal->streams);
	g_clear_error(&journal->problem);
	g_free(journal->name);
	g_free(journal);
}

static void append(struct journal *journal, const void *head, size_t head_size, const void *bytes,
		   size_t size)
{
	struct iovec parts[] = { { (void *)head, head_size }, { (void *)bytes, size } };

	errno = ENOSPC;
	if (!journal->problem && pwritev(journal->fd, parts, ARRAY_SIZE(parts),
					 (off_t)journal->size) != (ssize_t)(head_size + size))
		fail(&journal->problem, "cannot write the program's inputs to '%s': %s; make room",
		     journal->name ?: "memory", strerror(errno));
	journal->size += head_size + size;
}

struct journal *journal_create(int fd, uint64_t limit)
{
	struct journal *journal = journal_new(fd);

	journal->is_written = true;
	journal->room = limit;
	append(journal, MAGIC, strlen(MAGIC), NULL, 0);
	return journal;
}

bool journal_reserve(struct journal *journal, uint64_t size)
{
	journal->is_full |= size > journal->room;
	journal->room = less(journal->room, size);
	return !journal->is_full;
}

static void flush(struct journal *journal, unsigned int number)
{
	struct stream *stream = journal->streams->pdata[number];
	struct block block = { .stream = number };

	if (!stream || !stream->bytes->len)
		return;
	block.size = stream->bytes->len;
	block.checksum = digest_of_bytes(number, stream->bytes->data, block.size);
	journal->digest = digest_of_bytes(journal->digest, &block, sizeof(block));
	append(journal, &block, sizeof(block), stream->bytes->data, block.size);
	g_byte_array_set_size(stream->bytes, 0);
}

void journal_put(struct journal *journal, unsigned int number, const void *bytes, size_t size)
{
	GByteArray *waiting = stream_of(journal, number)->bytes;

	for (size_t done = 0, piece; done < size; done += piece) {
		piece = MIN(size - done, BLOCK_SIZE - waiting->len);
		g_byte_array_append(waiting, (const uint8_t *)bytes + done, piece);
		if (waiting->len == BLOCK_SIZE)
			flush(journal, number);
	}
}

void journal_put_text(struct journal *journal, unsigned int stream, const char *text)
{
	uint32_t length = strlen(text);

	journal_put(journal, stream, &length, sizeof(length));
	journal_put(journal, stream, text, length);
}

/* This also frees what threads that have ended still hold. */
void journal_commit(struct journal *journal, uint64_t salt)
{
	uint64_t facts[] = { journal->is_final, 0 };
	struct block block = { .stream = STREAM_OF_COMMITS, .size = sizeof(journal->digest) };

	for (unsigned int number = 0; number < journal->streams->len; number++)
		flush(journal, number);
	g_ptr_array_set_size(journal->streams, 0);
	facts[1] = journal->is_needed ? journal->digest : 0;
	block.checksum = journal->id = digest_of_bytes(salt, facts, sizeof(facts)) ?: 1;
	append(journal, &block, sizeof(block), &journal->digest, block.size);
}

bool journal_copy(struct journal *journal, int fd)
{
	off_t done = 0;

	while (done < (off_t)journal->size) {
		errno = EIO;
		if (sendfile(fd, journal->fd, &done, journal->size - done) <= 0)
			return false;
	}
	if (journal->is_written)
		return dup3(fd, journal->fd, O_CLOEXEC) >= 0;
	return true;
}

/* Finds the blocks, and where the last commit with the id ends. Returns whether the file ends well. */
static bool survey(struct journal *journal, uint64_t length)
{
	uint64_t offset = strlen(MAGIC), heads = 0, stated;
	struct block block = { 0 };

	while (pread(journal->fd, &block, sizeof(block), (off_t)offset) == sizeof(block)) {
		bool is_commit = block.stream == STREAM_OF_COMMITS && block.size == sizeof(stated);

		if (!is_commit && (block.stream >= MOST_STREAMS || block.size > BLOCK_SIZE))
			return false;
		if (!is_commit) {
			g_array_append_val(stream_of(journal, block.stream)->offsets, offset);
			heads = digest_of_bytes(heads, &block, sizeof(block));
		} else if (pread(journal->fd, &stated, sizeof(stated),
				 (off_t)(offset + sizeof(block))) != sizeof(stated) ||
			   stated != heads) {
			return false;
		}
		offset += sizeof(block) + block.size;
		if (is_commit && block.checksum == journal->id)
			journal->size = offset;
	}
	return offset == length && block.stream == STREAM_OF_COMMITS;
}

struct journal *journal_open(int fd, const char *name, uint64_t id, GError **error)
{
	struct journal *journal = journal_new(fd);
	char magic[sizeof(MAGIC)] = "";
	ssize_t length = pread(fd, magic, strlen(MAGIC), 0);
	struct stat file = { 0 };
	bool is_whole;

	journal->name = g_strdup(name);
	journal->id = id;
	fstat(fd, &file);
	is_whole = !strcmp(magic, MAGIC) && survey(journal, file.st_size);
	if (journal->size)
		return journal;
	if (length < 0)
		fail(error, "cannot read '%s': %s; " RECORD_AGAIN, name, strerror(errno));
	else if (strncmp(magic, MAGIC, length) != 0)
		fail(error,
		     "'%s' is not a file of inputs that this ibudget can read; " RECORD_AGAIN,
		     name);
	else if (!is_whole)
		fail(error, "'%s' is cut short or damaged; " RECORD_AGAIN, name);
	else
		fail(error, "'%s' has the inputs of another recording; " RECORD_AGAIN, name);
	journal_free(journal);
	return NULL;
}

static bool fetch(struct journal *journal, unsigned int number, struct stream *stream)
{
	struct block block;
	off_t offset;

	if (journal->problem || stream->next == stream->offsets->len ||
	    g_array_index(stream->offsets, uint64_t, stream->next) >= journal->size)
		return false;
	offset = g_array_index(stream->offsets, off_t, stream->next++);
	stream->used = 0;
	if (pread(journal->fd, &block, sizeof(block), offset) == sizeof(block) &&
	    block.size <= BLOCK_SIZE &&
	    pread(journal->fd, g_byte_array_set_size(stream->bytes, block.size)->data, block.size,
		  offset + (off_t)sizeof(block)) == block.size &&
	    block.checksum == digest_of_bytes(number, stream->bytes->data, block.size))
		return true;
	g_byte_array_set_size(stream->bytes, 0);
	return fail(&journal->problem, "'%s' is damaged near byte %lld; " RECORD_AGAIN,
		    journal->name, (long long)offset);
}

bool journal_get(struct journal *journal, unsigned int number, void *bytes, size_t size)
{
	struct stream *stream = stream_of(journal, number);

	for (size_t done = 0, piece; done < size; done += piece) {
		if (stream->used == stream->bytes->len && !fetch(journal, number, stream))
			return false;
		piece = MIN(size - done, stream->bytes->len - stream->used);
		if (bytes && piece)
			memcpy((uint8_t *)bytes + done, stream->bytes->data + stream->used, piece);
		stream->used += piece;
	}
	return true;
}

char *journal_get_text(struct journal *journal, unsigned int stream)
{
	uint32_t length;
	char *text;

	if (!journal_get(journal, stream, &length, sizeof(length)) || length > LONGEST_TEXT)
		return NULL;
	text = g_malloc0(length + 1);
	if (!journal_get(journal, stream, text, length))
		g_clear_pointer(&text, g_free);
	return text;
}

void journal_rewind(struct journal *journal)
{
	for (unsigned int i = 0; i < journal->streams->len; i++) {
		struct stream *stream = stream_of(journal, i);

		g_byte_array_set_size(stream->bytes, 0);
		stream->used = 0;
		stream->next = 0;
	}
}
