// SPDX-License-Identifier: GPL-2.0
/* From a schedule to text, and to a file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "schedule.h"
#include "text.h"
#include "words.h"

static void print_setting(const char *keyword, const struct setting *setting, FILE *file)
{
	if (!setting->words)
		return;
	fputs(keyword, file);
	for (size_t i = 0; i < setting->count; i++)
		words_print(setting->words[i], file);
	fputc('\n', file);
}

static void print_landmark(const struct landmark *landmark, FILE *file)
{
	if (landmark->place) {
		fputs(" at", file);
		words_print(landmark->place, file);
	}
	if (landmark->hash)
		fprintf(file, " hash %08" PRIx32, landmark->hash);
	if (landmark->hash && landmark->left_out)
		fprintf(file, "/%" PRIx32, landmark->left_out);
	if (landmark->error)
		fprintf(file, " error %" PRIu64, landmark->error);
	if (landmark->finish)
		fputs(landmark->finish == FINISH_BLOCKED ? " blocked" : " exited", file);
}

static void print_turn(const struct turn *turn, FILE *file)
{
	fprintf(file, "%s T%u", turn->kind == TURN_TIMEOUT ? "timeout" : "run", turn->thread);
	if (turn->kind == TURN_COUNT) {
		fprintf(file, " %" PRIu64, turn->count);
		print_landmark(&turn->landmark, file);
	} else if (turn->kind == TURN_UNTIL_LOCATION) {
		fputs(" until", file);
		words_print(turn->location, file);
		if (turn->count > 1)
			fprintf(file, " hit %" PRIu64, turn->count);
	} else if (turn->kind != TURN_TIMEOUT) {
		fputs(turn->kind == TURN_UNTIL_BLOCK ? " until block" : " until exit", file);
	}
	fputc('\n', file);
}

void schedule_print(const struct schedule *schedule, FILE *file)
{
	fprintf(file, "%s %d\n", SCHEDULE_MAGIC, SCHEDULE_VERSION);
	print_setting("command", &schedule->command, file);
	print_setting("environment", &schedule->environment, file);
	print_setting("build-id", &schedule->build_id, file);
	print_setting("machine", &schedule->machine, file);
	if (schedule->no_pin)
		fputs("no-pin\n", file);
	if (schedule->seed)
		fprintf(file, "seed %" PRIu64 "\n", schedule->seed);
	if (schedule->cpus)
		fprintf(file, "cpus %" PRIu64 "\n", schedule->cpus);
	for (size_t i = 0; i < schedule->nr_turns; i++)
		print_turn(&schedule->turns[i], file);
	if (schedule->expect.kind) {
		char *end = ending_describe(schedule->expect);

		fprintf(file, "expect %s\n", end);
		free(end);
	}
}

static char *refusal(const char *path)
{
	return text_format("cannot write the schedule to '%s': %s; choose another file", path,
			   strerror(errno));
}

/* Closes @fd. Sets errno if it returns false. */
static bool write_to(const struct schedule *schedule, int fd, bool durably)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool written;

	if (!file)
		return false;
	schedule_print(schedule, file);
	written = !fflush(file) && !ferror(file) && !(durably && fsync(fd));
	return !fclose(file) && written;
}

static mode_t mode_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	return stat(path, &old) ? DEFFILEMODE & ~mask : old.st_mode & ACCESSPERMS;
}

/* With no @schedule, does all but the replacing. A symbolic link stays what it is. */
static char *replace(const struct schedule *schedule, const char *path)
{
	char *target = realpath(path, NULL) ?: must(strdup(path));
	char *draft = text_format("%.*s.ibudget-XXXXXX", (int)(basename(target) - target), target);
	int fd = mkostemp(draft, O_CLOEXEC);
	char *problem = NULL;

	if (fd >= 0)
		fchmod(fd, mode_for(target));
	if (fd < 0 ||
	    (schedule ? !write_to(schedule, fd, true) || rename(draft, target) : close(fd)))
		problem = refusal(path);
	if (fd >= 0 && (problem || !schedule))
		unlink(draft);
	free(draft);
	free(target);
	return problem;
}

bool schedule_is_stream(const char *path)
{
	struct stat status;

	/* /dev/stdout may be a regular file, but is not ours to replace. */
	return !stat(path, &status) && (!S_ISREG(status.st_mode) || !status.st_nlink ||
					!strncmp(path, "/dev/std", strlen("/dev/std")));
}

char *schedule_save(const struct schedule *schedule, const char *path)
{
	if (!schedule_is_stream(path))
		return replace(schedule, path);
	return write_to(schedule, open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY), false) ?
		       NULL :
		       refusal(path);
}

char *schedule_try_saving(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode)) {
		errno = EISDIR;
		return refusal(path);
	}
	if (access(path, W_OK) && errno != ENOENT)
		return refusal(path);
	return schedule_is_stream(path) ? NULL : replace(NULL, path);
}
