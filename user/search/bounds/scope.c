// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/error.h"
#include "search/bounds/scope.h"
#include "symbols/source/inlined.h"

#define LONGEST_INSTRUCTION 15
#define SMALLEST_SIGNAL_FRAME 512
/* A stack pointer that is further above a frame is on another stack, such as a handler's. */
#define LONGEST_UNWIND (1 << 20)

struct start {
	uint64_t pc;
	unsigned int function;
	bool is_inlined;
};

/* The functions as one process has them. */
struct image {
	struct run_to *run_tos;
	GArray *starts, *ranges;
	struct points points;
};

struct call_frame {
	uint64_t return_address, sp;
};

struct visitor {
	struct call_frame frame; /* of the outermost call that it is in, or zero */
	struct call_frame
		errand; /* of a call within the dynamic loader that is not followed, or zero */
	bool is_in_copy, is_known;
	uint64_t pc, sp, moves;
	unsigned int stops;
};

static void free_image(void *element)
{
	struct image *image = element;

	g_array_unref(image->starts);
	g_array_unref(image->ranges);
	g_free(image->run_tos);
	g_free(image);
}

void scope_free(struct scope *scope)
{
	g_clear_pointer(&scope->images, g_hash_table_unref);
	g_clear_pointer(&scope->threads, g_array_unref);
}

static struct visitor *visitor_of(struct scope *scope, unsigned int number)
{
	scope->threads = scope->threads ?: array_new(struct visitor);
	return array_at(scope->threads, struct visitor, number);
}

static void add_starts(struct scope *scope, struct image *image, const struct thread *thread,
		       unsigned int function, const struct points *code)
{
	const struct location *location = &scope->bounds->functions[function];
	const struct symbols *symbols = symbol_cache_get(scope->symbols, thread);
	bool is_by_name = location->kind == LOCATION_SYMBOL && !strchr(location->text, '+');

	for (const struct ibudget_point *at = code->at; at < code->at + code->count; at++) {
		struct place place = symbols_place(symbols, at->pc);
		bool is_amid = place.symbol && place.offset;
		/* Only the debug information can tell what a symbol of another name begins with. */
		bool is_inlined = is_by_name &&
				  (is_amid || g_strcmp0(place.symbol, location->name)) &&
				  inlined_ranges(symbols, location->name, at->pc, image->ranges);

		if (is_amid && !is_inlined)
			fail(thread->memory.error,
			     "'%s' is in the middle of %s; give --in a function, or the address of its start",
			     location->text, place.symbol);
		g_array_append_val(image->starts, ((struct start){ at->pc, function, is_inlined }));
		scope->bounds->tally->found |= 1ULL << function;
	}
}

static void list_points(struct scope *scope, struct image *image, const struct thread *thread)
{
	g_array_set_size(image->starts, 0);
	g_array_set_size(image->ranges, 0);
	image->points.count = 0;
	for (unsigned int i = 0; i < scope->bounds->nr_functions; i++) {
		const struct run_to *run_to = &image->run_tos[i];

		if (run_to->is_hopeless)
			run_to_fail(run_to, thread->memory.error);
		if (run_to->was_found)
			scope->bounds->tally->found |= 1ULL << i;
		add_starts(scope, image, thread, i, &run_to->resolution.code);
		add_starts(scope, image, thread, i, &run_to->picked);
		points_add_all(&image->points, &run_to->points);
	}
	array_for_each(const struct code_range, range, image->ranges) {
		if (range->start < range->end)
			points_add(&image->points, range->start);
	}
	if (image->points.has_overflowed || image->points.count == IBUDGET_MAX_POINTS)
		fail(thread->memory.error,
		     "the functions of --in are inlined in too many pieces; name a caller instead");
}

static void look(struct scope *scope, struct image *image, const struct thread *thread,
		 enum occasion occasion)
{
	for (unsigned int i = 0; i < scope->bounds->nr_functions; i++)
		run_to_look(&image->run_tos[i], thread, occasion);
	list_points(scope, image, thread);
}

static struct image *image_of(struct scope *scope, const struct thread *thread)
{
	const struct bounds *bounds = scope->bounds;
	struct image *image;

	scope->images = scope->images ?: g_hash_table_new_full(NULL, NULL, NULL, free_image);
	image = g_hash_table_lookup(scope->images, GUINT_TO_POINTER(thread->leader));
	if (image)
		return image;
	image = g_new0(struct image, 1);
	image->run_tos = g_new0(struct run_to, bounds->nr_functions);
	image->starts = array_new(struct start);
	image->ranges = array_new(struct code_range);
	for (unsigned int i = 0; i < bounds->nr_functions; i++) {
		image->run_tos[i].location = &bounds->functions[i];
		image->run_tos[i].symbols = scope->symbols;
	}
	g_hash_table_insert(scope->images, GUINT_TO_POINTER(thread->leader), image);
	look(scope, image, thread, OCCASION_NEW_PROGRAM);
	return image;
}

/* There a library comes or goes, or an IFUNC is bound. */
static bool may_bring_code(const struct scope *scope, const struct image *image, uint64_t pc)
{
	for (unsigned int i = 0; i < scope->bounds->nr_functions; i++) {
		const struct run_to *run_to = &image->run_tos[i];

		if (pc == run_to->loader_hook || pc == run_to->resolver_return ||
		    points_have(&run_to->resolution.resolvers, pc))
			return true;
	}
	return false;
}

/* Notes the functions that begin at @pc as reached. Returns whether one of them has been called. */
static bool reach(struct scope *scope, const struct image *image, uint64_t pc)
{
	bool is_called = false;

	array_for_each(const struct start, start, image->starts) {
		if (start->pc != pc)
			continue;
		scope->bounds->tally->reached |= 1ULL << start->function;
		is_called |= !start->is_inlined;
	}
	return is_called;
}

static bool is_in_a_copy(const struct image *image, uint64_t pc)
{
	array_for_each(const struct code_range, range, image->ranges) {
		if (pc >= range->start && pc < range->end)
			return true;
	}
	return false;
}

static struct call_frame frame_at_start(const struct thread *thread)
{
	return (struct call_frame){ arch_strip_signature(arch_return_address(thread)),
				    thread->event.sp };
}

/* By its return, or by an exception or a longjmp(). */
static bool has_left(struct call_frame frame, const struct ibudget_event *event)
{
	return (event->pc == frame.return_address && event->sp >= frame.sp) ||
	       (event->sp > frame.sp && event->sp - frame.sp < LONGEST_UNWIND);
}

static bool has_just_called(const struct visitor *own, struct call_frame frame, uint64_t pc)
{
	return frame.return_address - own->pc - 1 < LONGEST_INSTRUCTION &&
	       frame.return_address != pc;
}

/* To bind a symbol takes a thousand instructions, each of which would be a schedule. */
static struct call_frame errand_of(struct scope *scope, const struct visitor *own,
				   const struct thread *thread)
{
	const struct symbols *symbols = symbol_cache_get(scope->symbols, thread);
	struct call_frame frame;

	if (!symbols->loader || symbols_module_at(symbols, own->pc) != symbols->loader ||
	    symbols_module_at(symbols, thread->event.pc) != symbols->loader)
		return (struct call_frame){ 0 };
	frame = frame_at_start(thread);
	return has_just_called(own, frame, thread->event.pc) ? frame : (struct call_frame){ 0 };
}

/* A step has led out of an inlined copy. Returns the frame of a call or a handler, or else zero. */
static struct call_frame frame_beyond_copy(struct scope *scope, const struct visitor *own,
					   const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	struct call_frame frame = frame_at_start(thread);
	struct place place;

	if (event->pc - own->pc <= LONGEST_INSTRUCTION && event->sp >= own->sp)
		return (struct call_frame){ 0 };
	if (has_just_called(own, frame, event->pc))
		return frame;
	if (event->pc - own->pc > LONGEST_INSTRUCTION &&
	    MAX(event->sp, own->sp) - MIN(event->sp, own->sp) >= SMALLEST_SIGNAL_FRAME)
		return (struct call_frame){ own->pc, own->sp };
	/* A call at the very end is a jump, to a function or to the linker's stub for one. */
	place = symbols_place(symbol_cache_get(scope->symbols, thread), event->pc);
	return !place.symbol || !place.offset ? frame : (struct call_frame){ 0 };
}

static void follow(struct scope *scope, const struct image *image, struct visitor *own,
		   const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	bool is_called = reach(scope, image, event->pc);
	bool is_in_copy = is_in_a_copy(image, event->pc);

	if (own->errand.sp && has_left(own->errand, event))
		own->errand = (struct call_frame){ 0 };
	else if (own->frame.sp && !own->errand.sp)
		own->errand = errand_of(scope, own, thread);
	if (own->frame.sp && has_left(own->frame, event))
		own->frame = (struct call_frame){ 0 };
	if (!own->frame.sp && is_called)
		own->frame = frame_at_start(thread);
	else if (own->is_in_copy && !is_in_copy)
		own->frame = frame_beyond_copy(scope, own, thread);
	own->is_in_copy = is_in_copy && !own->frame.sp;
	own->stops += own->frame.sp || own->is_in_copy;
	scope->is_cut |= own->stops > MOST_STOPS_INSIDE;
}

void scope_update(struct scope *scope, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	struct visitor *own;
	struct image *image;

	if (!scope_is_narrow(scope) || thread->state != THREAD_RUNNABLE)
		return;
	own = visitor_of(scope, event->thread);
	if ((own->is_known && own->moves == thread->moves) || own->stops > MOST_STOPS_INSIDE)
		return;
	/* The child of a fork() is in the same calls as its parent. */
	if (!own->is_known && thread->creator && thread->leader == event->thread)
		own->frame = visitor_of(scope, thread->creator)->frame;
	if (event->type == IBUDGET_EVENT_EXEC && scope->images) {
		g_hash_table_remove(scope->images, GUINT_TO_POINTER(thread->leader));
		*own = (struct visitor){ .stops = own->stops };
	}
	image = image_of(scope, thread);
	if (may_bring_code(scope, image, event->pc))
		look(scope, image, thread, OCCASION_POINT);
	follow(scope, image, own, thread);
	own->pc = event->pc;
	own->sp = event->sp;
	own->moves = thread->moves;
	own->is_known = true;
}

static const struct visitor *followed(struct scope *scope, const struct thread *thread)
{
	static const struct visitor nobody;
	const struct visitor *own =
		scope_is_narrow(scope) ? visitor_of(scope, thread->event.thread) : &nobody;

	return own->stops > MOST_STOPS_INSIDE ? &nobody : own;
}

bool scope_has(struct scope *scope, const struct thread *thread)
{
	const struct visitor *own = followed(scope, thread);

	return !scope_is_narrow(scope) || (own->frame.sp && !own->errand.sp) || own->is_in_copy;
}

bool scope_needs_step(struct scope *scope, const struct thread *thread)
{
	return followed(scope, thread)->is_in_copy;
}

void scope_add_points(struct scope *scope, const struct thread *thread, struct points *points)
{
	const struct visitor *own = followed(scope, thread);

	if (!own->is_known)
		return;
	points_add_all(points, &image_of(scope, thread)->points);
	points_add(points, own->errand.return_address ?: own->frame.return_address);
}
