// SPDX-License-Identifier: LGPL-2.1
#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/calibration/cache.h"
#include "lib/calibration/cores.h"

#define NR_PLACES 3
#define KEY_SIZE 512
#define MAX_FILE_SIZE 4096
#define FORMAT "{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:o}"
#define BRANCHES_FORMAT "{s:I, s:I, s:I}"

/* The boot stands for the firmware's and the hypervisor's settings, which cannot be read. */
static void make_key(bool speclockmap, char key[KEY_SIZE])
{
	const struct cpu *cpu = this_cpu();
	struct utsname kernel;

	uname(&kernel);
	snprintf(key, KEY_SIZE,
		 "ibudget %s; %s %#x stepping %s microcode %s%s; Linux %s %s; boot %.36s",
		 IBUDGET_VERSION, cpu->vendor, cpu->number, cpu->stepping, cpu->microcode,
		 speclockmap ? " with SpecLockMap" : "", kernel.release, kernel.version,
		 sysfs("/proc/sys/kernel/random/boot_id"));
	/* JSON takes only UTF-8. */
	for (; *key; key++)
		*key &= 0x7f;
}

/* In order of preference. False if that place does not exist. */
static bool directory_of(int place, char path[PATH_MAX])
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");

	if (place > 0)
		return snprintf(path, PATH_MAX, "%s/ibudget-%u", place == 1 ? "/tmp" : "/dev/shm",
				geteuid()) < PATH_MAX;
	if (cache && *cache == '/')
		return snprintf(path, PATH_MAX, "%s/ibudget", cache) < PATH_MAX;
	return home && *home == '/' &&
	       snprintf(path, PATH_MAX, "%s/.cache/ibudget", home) < PATH_MAX;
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

static char *parent_of(const char *path, char copy[PATH_MAX])
{
	snprintf(copy, PATH_MAX, "%s", path);
	return dirname(copy);
}

/* Under sudo, HOME may be another user's, where root should leave nothing. */
static void make_directory(const char *path)
{
	char copy[PATH_MAX];
	struct stat above;

	if (!stat(parent_of(path, copy), &above) &&
	    (above.st_uid == geteuid() || (above.st_mode & S_ISVTX)))
		mkdir(path, 0700);
}

static void make_directories(const char *path)
{
	char copy[PATH_MAX];

	make_directory(parent_of(path, copy));
	make_directory(path);
}

int cache_open_directory(void)
{
	char path[PATH_MAX];
	int fd = -1;

	for (int place = 0; place < NR_PLACES && fd < 0; place++) {
		if (!directory_of(place, path))
			continue;
		fd = open_own_directory(path);
		if (fd < 0) {
			make_directories(path);
			fd = open_own_directory(path);
		}
	}
	return fd;
}

static bool in_range(json_int_t value, json_int_t most)
{
	return value >= 0 && value <= most;
}

static bool parse_branches(json_t *object, struct branch_calibration *branches)
{
	json_int_t event, margin, safe_margin;

	if (json_unpack(object, BRANCHES_FORMAT, "event", &event, "margin", &margin, "safe_margin",
			&safe_margin))
		return false;
	*branches =
		(struct branch_calibration){ event, .margin = margin, .safe_margin = safe_margin };
	return in_range(event, IBUDGET_NR_BRANCH_EVENTS - 1) && in_range(margin, safe_margin) &&
	       in_range(safe_margin, 3LL * METER_MAX_SKID);
}

static bool parse(json_t *object, const char *wanted_key, struct calibration *calibration)
{
	json_int_t model, weight, min_period, per_entry, per_million, pmu, skid, margin, miscounted;
	json_t *branches;
	int avoidable;
	const char *key;

	if (json_unpack(object, FORMAT, "key", &key, "model", &model, "weight", &weight,
			"min_period", &min_period, "error_per_entry", &per_entry,
			"error_per_million", &per_million, "pmu", &pmu, "skid", &skid, "margin",
			&margin, "miscounted", &miscounted, "avoidable", &avoidable, "branches",
			&branches))
		return false;
	*calibration = (struct calibration){
		.counter = { model, weight, min_period, per_entry, per_million, pmu },
		.skid = skid,
		.margin = margin,
		.miscounted = miscounted,
		.errs_only_if_avoidable = avoidable,
	};
	return !strcmp(key, wanted_key) && parse_branches(branches, &calibration->branches) &&
	       in_range(model, IBUDGET_NR_MODELS - 1) && ibudget_model_spec(model)->name &&
	       in_range(weight, IBUDGET_MAX_WEIGHT) && !model == !weight && min_period &&
	       in_range(min_period, METER_MAX_SKID) && (!pmu || pmu == cores_big()->pmu) &&
	       in_range(per_entry, IBUDGET_MAX_ERROR - HOST_ERROR) &&
	       in_range(per_million, IBUDGET_MAX_ERROR) && in_range(skid, METER_MAX_SKID) &&
	       in_range(margin, 3LL * METER_MAX_SKID);
}

static bool load_from(const char *path, const char *key, struct calibration *calibration)
{
	int directory = open_own_directory(path), fd;
	char text[MAX_FILE_SIZE];
	json_t *object;
	ssize_t size;
	bool loaded;

	if (directory < 0)
		return false;
	fd = openat(directory, CACHE_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(directory);
	if (fd < 0)
		return false;
	size = read(fd, text, sizeof(text));
	close(fd);
	object = size > 0 ? json_loadb(text, size, 0, NULL) : NULL;
	loaded = parse(object, key, calibration);
	json_decref(object);
	return loaded;
}

/* By a rename, so that runs at the same time each find a whole file. */
static bool store_in(const char *path, const json_t *object)
{
	int directory = open_own_directory(path), fd;
	char draft[NAME_MAX];
	bool stored;

	if (directory < 0)
		return false;
	snprintf(draft, sizeof(draft), CACHE_FILE ".%d", gettid());
	fd = openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	stored = fd >= 0 && !json_dumpfd(object, fd, 0) &&
		 !renameat(directory, draft, directory, CACHE_FILE);
	if (fd >= 0)
		close(fd);
	if (!stored)
		unlinkat(directory, draft, 0);
	close(directory);
	return stored;
}

static json_t *pack_branches(const struct branch_calibration *branches)
{
	return json_pack(BRANCHES_FORMAT, "event",
			 (json_int_t)(branches->event ?: branches->untrusted_event), "margin",
			 (json_int_t)branches->margin, "safe_margin",
			 (json_int_t)branches->safe_margin);
}

static json_t *pack(const struct experiment *experiment)
{
	const struct calibration *calibration = &experiment->result;
	struct ibudget_calibration counter = calibration_less_host(calibration->counter);
	char key[KEY_SIZE];

	make_key(experiment->speclockmap, key);
	return json_pack(FORMAT, "key", key, "model", (json_int_t)counter.model, "weight",
			 (json_int_t)counter.weight, "min_period", (json_int_t)counter.min_period,
			 "error_per_entry", (json_int_t)counter.error_per_entry,
			 "error_per_million", (json_int_t)counter.error_per_million, "pmu",
			 (json_int_t)counter.pmu, "skid", (json_int_t)calibration->skid, "margin",
			 (json_int_t)calibration->margin, "miscounted",
			 (json_int_t)calibration->miscounted, "avoidable",
			 calibration->errs_only_if_avoidable, "branches",
			 pack_branches(&calibration->branches));
}

bool cache_store(const struct experiment *experiment, char directory[PATH_MAX])
{
	bool stored = false;
	struct rlimit limit;
	json_t *object;

	/* A write beyond the limit would kill the caller. */
	if (!experiment->succeeded || experiment->interrupted || getrlimit(RLIMIT_FSIZE, &limit) ||
	    limit.rlim_cur < MAX_FILE_SIZE)
		return false;
	object = pack(experiment);
	for (int place = 0; object && place < NR_PLACES && !stored; place++) {
		if (!directory_of(place, directory))
			continue;
		make_directories(directory);
		stored = store_in(directory, object);
	}
	json_decref(object);
	return stored;
}

static bool load_or_calibrate(bool speclockmap, struct calibration *calibration)
{
	char key[KEY_SIZE], directory[PATH_MAX];
	struct experiment experiment;

	make_key(speclockmap, key);
	for (int place = 0; place < NR_PLACES; place++) {
		if (directory_of(place, directory) && load_from(directory, key, calibration) &&
		    !calibration_is_refuted(calibration)) {
			calibration_allow_for_host(calibration);
			return true;
		}
	}
	experiment = calibrate(speclockmap);
	cache_store(&experiment, directory);
	*calibration = experiment.result;
	return experiment.succeeded;
}

static __thread struct calibration latest;

bool cache_get(bool speclockmap, struct calibration *calibration)
{
	bool succeeded = load_or_calibrate(speclockmap, calibration);

	latest = succeeded ? *calibration : (struct calibration){ 0 };
	return succeeded;
}

const struct calibration *cache_latest(void)
{
	return &latest;
}
