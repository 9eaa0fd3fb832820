// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cache.h"
#include "family.h"
#include "message.h"
#include "meter.h"
#include "setting.h"
#include "text.h"

#define NR_PLACES 3
#define FILE_NAME "calibration.json"
#define FORMAT "{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}"

/* The boot stands for the firmware's and the hypervisor's settings, which cannot be read. */
static char *machine_key(void)
{
	const struct cpu *cpu = this_cpu();
	struct utsname kernel;
	char *raw, *key;

	uname(&kernel);
	raw = text_format("ibudget %s; %s %#x stepping %s microcode %s; Linux %s %s; boot %s",
			  IBUDGET_VERSION, cpu->vendor, cpu->number, cpu->stepping, cpu->microcode,
			  kernel.release, kernel.version,
			  setting("/proc/sys/kernel/random/boot_id"));
	key = text_as_utf8(raw);
	free(raw);
	return key;
}

/* In order of preference. NULL if that place does not exist. */
static char *directory_of(int place)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (place > 0)
		return text_format("%s/ibudget-%u", place == 1 ? "/tmp" : "/dev/shm", geteuid());
	if (cache && *cache == '/')
		return text_format("%s/ibudget", cache);
	return home && *home == '/' ? text_format("%s/.cache/ibudget", home) : NULL;
}

/* Whoever could write there would decide what is called exact. Returns a descriptor, or -1. */
static int open_own_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat directory;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &directory) && directory.st_uid == geteuid() && !(directory.st_mode & 0022))
		return fd;
	close(fd);
	return -1;
}

/* Under sudo, HOME may be another user's, where root should leave nothing. */
static void make_directory(const char *path)
{
	char *copy = must(strdup(path)), *parent = dirname(copy);
	struct stat above;

	if (!stat(parent, &above) && (above.st_uid == geteuid() || (above.st_mode & S_ISVTX)))
		mkdir(path, 0700);
	free(copy);
}

static bool in_range(json_int_t value, json_int_t most)
{
	return value >= 0 && value <= most;
}

static bool parse(json_t *object, const char *wanted_key, struct calibration *calibration)
{
	json_int_t model, weight, min_period, per_entry, per_million, skid, margin, miscounted;
	const char *key;

	if (json_unpack(object, FORMAT, "key", &key, "model", &model, "weight", &weight,
			"min_period", &min_period, "error_per_entry", &per_entry,
			"error_per_million", &per_million, "skid", &skid, "margin", &margin,
			"miscounted", &miscounted))
		return false;
	*calibration = (struct calibration){
		.counter = { model, weight, min_period, per_entry, per_million, 0 },
		.skid = skid,
		.margin = margin,
		.miscounted = miscounted,
	};
	return !strcmp(key, wanted_key) && in_range(model, IBUDGET_NR_MODELS - 1) &&
	       in_range(weight, IBUDGET_MAX_WEIGHT) && !model == !weight &&
	       in_range(min_period, METER_MAX_SKID) && in_range(per_entry, IBUDGET_MAX_ERROR) &&
	       in_range(per_million, IBUDGET_MAX_ERROR) && in_range(skid, METER_MAX_SKID) &&
	       in_range(margin, 3LL * METER_MAX_SKID);
}

static bool load_from(const char *path, const char *key, struct calibration *calibration)
{
	int directory = path ? open_own_directory(path) : -1, fd;
	json_t *object;
	bool loaded;
	FILE *file;

	if (directory < 0)
		return false;
	fd = openat(directory, FILE_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(directory);
	if (fd < 0)
		return false;
	file = must(fdopen(fd, "r"));
	object = json_loadf(file, 0, NULL);
	fclose(file);
	loaded = parse(object, key, calibration);
	json_decref(object);
	return loaded;
}

/* By a rename, so that runs at the same time each find a whole file. */
static bool store_in(const char *path, const char *text)
{
	char *draft = text_format(FILE_NAME ".%d", getpid());
	int directory = open_own_directory(path);
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	bool stored = fd >= 0 && dprintf(fd, "%s\n", text) > 0 &&
		      !renameat(directory, draft, directory, FILE_NAME);

	if (fd >= 0)
		close(fd);
	if (!stored)
		unlinkat(directory, draft, 0);
	if (directory >= 0)
		close(directory);
	free(draft);
	return stored;
}

static char *serialise(const struct calibration *calibration)
{
	const struct ibudget_calibration *counter = &calibration->counter;
	char *key = machine_key(), *text;
	json_t *object = must(json_pack(
		FORMAT, "key", key, "model", (json_int_t)counter->model, "weight",
		(json_int_t)counter->weight, "min_period", (json_int_t)counter->min_period,
		"error_per_entry", (json_int_t)counter->error_per_entry, "error_per_million",
		(json_int_t)counter->error_per_million, "skid", (json_int_t)calibration->skid,
		"margin", (json_int_t)calibration->margin, "miscounted",
		(json_int_t)calibration->miscounted));

	text = must(json_dumps(object, 0));
	json_decref(object);
	free(key);
	return text;
}

char *cache_store(const struct experiment *experiment)
{
	char *text, *file = NULL;

	if (!experiment->succeeded || experiment->interrupted)
		return NULL;
	text = serialise(&experiment->result);
	for (int place = 0; place < NR_PLACES && !file; place++) {
		char *path = directory_of(place), *copy;

		if (!path)
			continue;
		copy = must(strdup(path));
		make_directory(dirname(copy));
		make_directory(path);
		if (store_in(path, text))
			file = text_format("%s/" FILE_NAME, path);
		free(copy);
		free(path);
	}
	free(text);
	return file;
}

bool cache_get(struct calibration *calibration)
{
	struct experiment experiment;
	char *key = machine_key();
	bool found = false;

	for (int place = 0; place < NR_PLACES && !found; place++) {
		char *path = directory_of(place);

		found = load_from(path, key, calibration) && !calibration_is_refuted(calibration);
		free(path);
	}
	free(key);
	if (found)
		return true;
	experiment = calibrate();
	free(cache_store(&experiment));
	*calibration = experiment.result;
	return experiment.succeeded;
}
