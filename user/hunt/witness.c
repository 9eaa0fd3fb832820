// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "base/error.h"
#include "hunt/witness.h"
#include "sched/header.h"
#include "search/finding.h"
#include "search/output.h"
#include "search/rewording.h"
#include "symbols/demangle.h"
#include "symbols/stack.h"

struct errand {
	struct search *search;
	const struct pairs *pairs;
	const struct meeting *meeting;
	const struct schedule *schedule; /* to replay */
	bool by_counts; /* else by locations, wherever it can be */
	int file, inputs; /* to write the schedule and those to */
	unsigned int first; /* the party that goes first */
};

/* The two threads, in front of their accesses. */
struct scene {
	const struct thread *threads[2];
	const struct race_spot *spots[2];
	struct collision collision;
};

static bool find_scene(struct scene *scene, const struct errand *errand, const struct tree *tree)
{
	struct footprint footprints[2];

	for (size_t i = 0; i < 2; i++) {
		const struct party *party = &errand->meeting->parties[i];

		scene->threads[i] = tree_thread(tree, party->thread);
		scene->spots[i] = &errand->pairs->spots[party->spot];
		if (!scene->threads[i])
			return false;
		footprints[i] = spot_footprint_of(scene->spots[i], scene->threads[i]);
	}
	return collision_find(&scene->collision, scene->threads, footprints);
}

/* Behind the last line. Returns false after an error. */
static bool set_scene(struct scene *scene, const struct errand *errand, struct target *target)
{
	if (!*target->error && find_scene(scene, errand, &target->tree))
		return true;
	diverge(target->error, "the threads have not met");
	return false;
}

/* What is in memory now: all of a small access, or else the first bytes that the two share. */
static json_t *value_of(const struct scene *scene, unsigned int side)
{
	const struct swath *own = &scene->collision.swaths[side],
			   *other = &scene->collision.swaths[!side];
	bool is_small = own->size <= sizeof(int64_t);
	uint64_t address = is_small ? own->address : scene->collision.shared[side], value = 0;
	uint64_t size = MIN(own->address + own->size - address, sizeof(value));
	unsigned int unused;

	size = is_small ? size : MIN(size, other->size);
	unused = CHAR_BIT * (sizeof(value) - size);
	if (!memory_read(&scene->threads[side]->memory, address, &value, size))
		return json_null();
	return json_integer((int64_t)(value << unused) >> unused);
}

static json_t *describe_access(const struct scene *scene, unsigned int side, struct target *target)
{
	static const char *const natures[] = { "plain", "unknown", "atomic" };
	const struct thread *thread = scene->threads[side];
	const struct race_spot *spot = scene->spots[side];
	g_autoptr(GArray) stack = stack_of(symbol_cache_fresh(&target->symbols, thread), thread);
	const struct stack_frame *frame =
		stack_users_frame(stack) ?: &g_array_index(stack, struct stack_frame, 0);

	return JSON_FIELDS(
		{ "thread", json_thread(thread->event.thread) },
		{ "write", json_boolean(scene->collision.swaths[side].writes) },
		{ "size", json_count(scene->collision.swaths[side].size) },
		{ "kind", json_text(natures[spot->nature]) },
		{ "call", json_text(spot->routine ? routine_name(spot->routine) : NULL) },
		{ "function", json_text(frame->function) }, { "file", json_text(frame->file) },
		{ "line", json_count_if(frame->file, frame->line) }, { "value", json_null() },
		{ "stack", stack_as_json(stack) });
}

static bool is_of_virtual_table(const struct scene *scene, struct target *target)
{
	json_auto_t *value = value_of(scene, 0);
	g_autofree char *symbol = symbols_name_data(
		symbol_cache_get(&target->symbols, scene->threads[0]), json_integer_value(value));

	return symbol && g_str_has_prefix(symbol, "_ZTV");
}

static json_t *describe(const struct scene *scene, struct target *target)
{
	uint64_t address = scene->collision.shared[0];
	g_autofree char *symbol =
		symbols_name_data(symbol_cache_fresh(&target->symbols, scene->threads[0]), address);
	g_autofree char *variable = symbol ? demangle(symbol) : NULL;

	return JSON_FIELDS(
		{ "variable", json_text(variable) },
		{ "virtual", json_boolean(is_of_virtual_table(scene, target)) },
		{ "address", address < HIDDEN_STATES ? json_null() : json_address(address) },
		{ "before", value_of(scene, scene->collision.swaths[1].size <
						    scene->collision.swaths[0].size) },
		{ "accesses", json_pack("[oo]", describe_access(scene, 0, target),
					describe_access(scene, 1, target)) });
}

/* Lines wait for the outside world for as long as it takes, unless they are given a bound. */
static bool begin(struct trial *trial, struct subject *subject, const struct errand *errand,
		  const struct schedule *plan, struct worker *worker)
{
	bool has_begun;

	*subject = errand->search->subject;
	subject->first_pid = errand->meeting->first_pid;
	worker->outcome->watch = (struct watch){ 0 };
	has_begun = trial_begin(trial, subject, plan, worker);
	trial->player.vigil.most_idle = HANG_IDLE + subject->patience.idle;
	return has_begun;
}

/* With @schedule, which gets them. */
static void run_lines(struct player *player, const struct errand *errand, struct schedule *schedule)
{
	const struct meeting *meeting = errand->meeting;
	struct script script = { &meeting->decisions, .transcript = &meeting->transcript };
	struct rewording rewording = { .schedule = schedule };

	player->runner.history = errand->by_counts ? schedule : NULL;
	while (!*player->target.error && !player->scheduler.is_abandoned && script_next(&script)) {
		if (schedule && !errand->by_counts)
			rewording_run(&rewording, &player->runner, &script);
		else
			runner_run(&player->runner, &script.turn);
	}
	player->runner.history = NULL;
}

/* The run goes on to its end, since a replay does, and will want the inputs of that too. */
static void write_lines(struct trial *trial, const struct errand *errand, struct schedule *schedule)
{
	struct player *player = &trial->player;
	struct world *world = &player->scheduler.model.world;
	FILE *file = must(fdopen(errand->file, "w"));

	header_add_machine(schedule, &player->target);
	player->scheduler.model.is_recorded = true;
	/* Its files cannot be written twice. */
	player->scheduler.clock.retry = RETRY_NEVER;
	run_lines(player, errand, schedule);
	player->has_left_plan = true;
	trial_play(trial, NULL);
	world_end(world);
	schedule_commit_inputs(schedule);
	/* The search has run it many times, on whatever the run before has left. */
	schedule->overwrites = world->files.has_writes;
	schedule_print(schedule, file);
	if (fclose(file) || schedule->journal->problem)
		fail_errno(player->target.error, "write the schedule down");
}

static void do_write_down(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	struct schedule schedule __cleanup(schedule_free) =
		schedule_like(&errand->search->subject.schedule);
	struct subject subject;
	struct trial trial;

	schedule.first_pid = errand->meeting->first_pid;
	if (!schedule_begin_inputs(&schedule, errand->inputs, JOURNAL_LIMIT, worker->error))
		return;
	if (begin(&trial, &subject, errand, &schedule, worker))
		write_lines(&trial, errand, &schedule);
	trial_end(&trial);
}

/* Its notes are the witness's facts. */
static void do_replay(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	struct trial trial;
	struct player *player = &trial.player;
	json_auto_t *facts = NULL;
	struct subject subject;
	struct scene scene;
	struct turn turn;

	if (begin(&trial, &subject, errand, errand->schedule, worker)) {
		while (player_has_lines(player) && player_next(player, &turn))
			runner_run(&player->runner, &turn);
		if (set_scene(&scene, errand, &player->target))
			facts = describe(&scene, &player->target);
	}
	trial_play(&trial, NULL);
	json_dumpfd(facts, worker->notes, 0);
	trial_end(&trial);
}

/* The thread may die of it, which is no error. */
static void make_access(struct player *player, const struct thread *thread,
			const struct race_spot *spot)
{
	struct turn turn = { TURN_COUNT, thread->event.thread, .count = 1 };
	g_autofree char *location = NULL;

	if (thread->state != THREAD_RUNNABLE)
		return;
	if (spot->routine) {
		location = g_strdup_printf("0x%" PRIx64, spot->behaviour.flow == FLOW_CALL ?
								 spot->pc + spot->behaviour.length :
								 arch_return_address(thread));
		turn.kind = TURN_UNTIL_LOCATION;
		turn.location = location;
	}
	runner_run(&player->runner, &turn);
	if (!error_is_fatal(*player->target.error))
		g_clear_error(player->target.error);
}

/* Whichever access has come first, the same thread goes on. Its notes are the value of the first. */
static void do_sequel(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	struct slice rest = { errand->meeting->parties[0].thread, .end.kind = SWITCH_BLOCK };
	unsigned int first = errand->first;
	json_auto_t *value = NULL;
	struct subject subject;
	struct trial trial;
	struct scene scene;

	if (begin(&trial, &subject, errand, NULL, worker))
		run_lines(&trial.player, errand, NULL);
	if (set_scene(&scene, errand, &trial.player.target)) {
		make_access(&trial.player, scene.threads[first], scene.spots[first]);
		value = scene.threads[first]->state == THREAD_EXITED ? json_null() :
								       value_of(&scene, first);
		make_access(&trial.player, scene.threads[!first], scene.spots[!first]);
	}
	/* The trial's history has no line that the next turn could add to. */
	trial.player.runner.last_run = 0;
	trial.hurries_spinners = !errand->search->has_busy_spinners;
	trial_play(&trial, policy_replay(g_array_append_val(array_new(struct slice), rest)));
	json_dumpfd(value, worker->notes, JSON_ENCODE_ANY);
	trial_end(&trial);
}

static bool run(const struct errand *errand, job_fn *job)
{
	return pool_run(&errand->search->pool, errand->search->spare, job, errand, INFINITY);
}

static json_t *take_notes(const struct worker *worker)
{
	lseek(worker->notes, 0, SEEK_SET);
	return json_loadfd(worker->notes, JSON_DECODE_ANY, NULL);
}

static bool write_down(struct schedule *schedule, struct errand *errand)
{
	g_autoptr(GError) problem = NULL;
	bool is_done;
	FILE *file;

	errand->file = memfd_create("ibudget-schedule", MFD_CLOEXEC);
	errand->inputs = memfd_create("ibudget-inputs", MFD_CLOEXEC);
	if (errand->file < 0 || errand->inputs < 0)
		return fail_errno(errand->search->pool.error, "make a file for the schedule");
	file = must(fdopen(errand->file, "r"));
	is_done = run(errand, do_write_down);
	rewind(file);
	schedule_free(schedule);
	*schedule = schedule_new();
	is_done = is_done && schedule_parse(schedule, "the witness", file, &problem) &&
		  schedule_take_inputs(schedule, fcntl(errand->inputs, F_DUPFD_CLOEXEC, 0),
				       "the inputs", &problem);
	close(errand->inputs);
	fclose(file);
	return is_done;
}

static bool try_form(struct witness *witness, struct errand errand, bool by_counts)
{
	errand.by_counts = by_counts;
	errand.schedule = &witness->schedule;
	if (write_down(&witness->schedule, &errand) && run(&errand, do_replay))
		witness->facts = take_notes(errand.search->spare);
	return witness->facts;
}

/* What is kept of the latest run's stdout, or NULL. */
static GBytes *output_of(const struct search *search)
{
	int copy = output_create(search->pool.error);
	g_autoptr(GMappedFile) file = NULL;

	if (copy < 0)
		return NULL;
	output_copy(search->spare->out, copy);
	file = g_mapped_file_new_from_fd(copy, false, NULL);
	close(copy);
	return file ? g_mapped_file_get_bytes(file) : NULL;
}

/* Returns the run's output, or NULL. */
static GBytes *try_order(struct witness *witness, struct errand errand, unsigned int first)
{
	const struct worker *worker = errand.search->spare;
	json_t *access = json_array_get(json_object_get(witness->facts, "accesses"), first);

	errand.first = first;
	if (!run(&errand, do_sequel))
		return NULL;
	witness->sequels[first] = (struct sequel){ true, worker->outcome->ending };
	if (!routine_ends_life(errand.pairs->spots[errand.meeting->parties[first].spot].routine))
		json_object_set_new(access, "value", take_notes(worker) ?: json_null());
	return output_of(errand.search);
}

/* A destructor begins by storing the pointer to its class's virtual table, which may be there already. */
static bool changes_no_class(const json_t *facts)
{
	const json_t *access;
	size_t i;

	json_array_foreach(json_object_get(facts, "accesses"), i, access) {
		if (json_integer_value(json_object_get(access, "size")) != sizeof(uint64_t) ||
		    !json_equal(json_object_get(access, "value"), json_object_get(facts, "before")))
			return false;
	}
	return json_is_true(json_object_get(facts, "virtual"));
}

/* Locations outlast a change of terminal or environment, but a name can be ambiguous. */
bool witness_make(struct witness *witness, struct search *search, const struct pairs *pairs,
		  const struct meeting *meeting)
{
	struct errand errand = { search, pairs, .meeting = meeting };
	const struct party *parties = meeting->parties;
	g_autoptr(GBytes) one = NULL;
	g_autoptr(GBytes) other = NULL;

	*witness = (struct witness){
		.nature = MIN(pairs->spots[parties[0].spot].nature,
			      pairs->spots[parties[1].spot].nature),
		.schedule = schedule_new(),
	};
	if (!try_form(witness, errand, false) && !try_form(witness, errand, true))
		return false;
	one = try_order(witness, errand, 0);
	other = try_order(witness, errand, 1);
	witness->is_void = changes_no_class(witness->facts);
	json_object_del(witness->facts, "virtual");
	witness->outputs_differ = one && other && !g_bytes_equal(one, other);
	return true;
}

/* Another search may be looking for a name at the same moment. */
static char *claim_path(const char *stem, GError **error)
{
	for (unsigned int number = 1;; number++) {
		g_autofree char *path = g_strdup_printf("%s-%u" FINDING_SUFFIX, stem, number);
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

		if (fd >= 0 && !close(fd))
			return g_steal_pointer(&path);
		if (errno != EEXIST) {
			fail(error,
			     "cannot write a witness to '%s': %s; choose another place with --directory",
			     path, strerror(errno));
			return NULL;
		}
	}
}

bool witness_save(struct witness *witness, const char *stem, GError **error)
{
	g_autofree char *path = claim_path(stem, error);

	if (path && schedule_save(&witness->schedule, path, error))
		witness->path = g_steal_pointer(&path);
	/* Its inputs may be large. */
	schedule_free(&witness->schedule);
	witness->schedule = schedule_new();
	return witness->path;
}

void witness_free(struct witness *witness)
{
	schedule_free(&witness->schedule);
	json_decref(witness->facts);
	g_free(witness->path);
}
