// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "symbols/lookup.h"
#include "symbols/resolve.h"

static enum role role_of(const struct symbols *symbols, const struct mapped *mapped)
{
	if (mapped->module == symbols->program)
		return ROLE_PROGRAM;
	return mapped->module == symbols->loader ? ROLE_LOADER : ROLE_LIBRARY;
}

/* A resolution outlasts the files, so it has a copy. The first problem is the one that is told. */
static __printf(2, 3) void explain(struct resolution *resolution, const char *format, ...)
{
	va_list arguments;

	if (*resolution->explanation)
		return;
	va_start(arguments, format);
	vsnprintf(resolution->explanation, sizeof(resolution->explanation), format, arguments);
	va_end(arguments);
}

static void give_up(struct resolution *resolution)
{
	if (!resolution->is_incomplete)
		*resolution->explanation = '\0';
	resolution->is_incomplete = true;
}

/* Until it is bound, a slot points into a PLT or at nothing. */
static bool is_bound(const struct binary *binary, uint64_t resolver, uint64_t address)
{
	const char *section = binary_code_section(binary, address);

	return section && !strstr(section, "plt") && address != resolver;
}

/*
 * The symbol of a function such as strlen is a @resolver in @home, which picks the code for this
 * CPU. Adds that code too, if a relocated slot has it yet.
 */
static void add_ifunc(const struct location *location, const struct symbols *symbols,
		      const struct mapped *home, uint64_t resolver, struct resolution *resolution)
{
	points_add(&resolution->resolvers, resolver + home->bias);
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		const GArray *slots;
		uint64_t code;

		if (!file->binary)
			continue;
		slots = lookup_slots(file->binary, location->name, file == home ? resolver : 0);
		array_for_each(const uint64_t, slot, slots) {
			if (memory_read(&symbols->memory, *slot + file->bias, &code,
					sizeof(code)) &&
			    is_bound(home->binary, resolver, code - home->bias)) {
				points_add(&resolution->code, code + location->number);
				return;
			}
		}
	}
}

/* Returns whether the file has the symbol or the source file. */
static bool search_file(const struct location *location, const struct symbols *symbols,
			const struct mapped *mapped, struct resolution *resolution)
{
	enum role role = role_of(symbols, mapped);
	const struct answer *answer;
	bool has_it;

	if (mapped->is_lost) {
		give_up(resolution);
		explain(resolution,
			"'%s' may be in %s, which has been deleted or replaced since it was loaded, or is out of reach; restart the program, run ibudget as root, or give an address",
			location->text, mapped->path);
	}
	if (!mapped->binary)
		return false;
	answer = lookup(mapped->binary, location, role);
	has_it = answer->has_symbol || answer->file_is_known;
	array_for_each(const uint64_t, address, answer->code)
		points_add(&resolution->code, *address + mapped->bias);
	array_for_each(const uint64_t, address, answer->resolvers)
		add_ifunc(location, symbols, mapped, *address, resolution);
	resolution->file_is_known |= answer->file_is_known;
	resolution->exceeded_size = answer->exceeded_size ?: resolution->exceeded_size;
	if (answer->next_line &&
	    (!resolution->next_line || answer->next_line < resolution->next_line))
		resolution->next_line = answer->next_line;
	if (answer->problem && (has_it || role == ROLE_PROGRAM))
		give_up(resolution);
	if (answer->problem)
		explain(resolution, "%s", answer->problem);
	else if (mapped->binary->debugfile.stale && location->kind == LOCATION_LINE)
		explain(resolution,
			"no line information for '%s', and %s does not have the build id of %s; make the debug file again from this build",
			location->text, mapped->binary->debugfile.stale,
			basename(mapped->binary->debugfile.path));
	return has_it;
}

/* libc.so.6+0x8f3d2: an address as objdump shows it in that file. */
static bool search_file_names(const struct location *location, const struct symbols *symbols,
			      struct resolution *resolution)
{
	for (const struct mapped *mapped = symbols->files; location->number && mapped;
	     mapped = mapped->next) {
		if (mapped->binary && !strcmp(basename(mapped->path), location->name) &&
		    binary_code_section(mapped->binary, location->number))
			points_add(&resolution->code, location->number + mapped->bias);
	}
	return location->number && resolution->code.count;
}

bool resolution_is_empty(const struct resolution *resolution)
{
	return !resolution->code.count && !resolution->resolvers.count;
}

void resolve(const struct location *location, const struct symbols *symbols,
	     struct resolution *resolution)
{
	const struct mapped *program = symbols_file(symbols->program);

	*resolution = (struct resolution){ .is_final = true };
	if (location->kind == LOCATION_ADDRESS) {
		bool is_in_file = program && program->binary &&
				  binary_code_section(program->binary, location->number);

		/* objdump and nm show a position-independent program as if it were loaded at 0. */
		points_add(&resolution->code, location->number + (is_in_file ? program->bias : 0));
		return;
	}
	/* The program comes first, which also spares reading the libraries' debug information. */
	if (program &&
	    (search_file(location, symbols, program, resolution) || resolution->is_incomplete))
		return;
	if (location->kind == LOCATION_SYMBOL && search_file_names(location, symbols, resolution)) {
		/* A library may be unloaded, and loaded again elsewhere. */
		resolution->is_final =
			program &&
			symbols_module_at(symbols, resolution->code.at[0].pc) == symbols->program;
		return;
	}
	resolution->is_final = false;
	for (const struct mapped *mapped = symbols->files; mapped; mapped = mapped->next) {
		if (mapped != program)
			search_file(location, symbols, mapped, resolution);
	}
}

void resolve_in_advance(const struct location *location, const char *program)
{
	g_autofree char *path = location->kind != LOCATION_ADDRESS ? realpath(program, NULL) : NULL;
	struct binary *binary = path ? binary_get(path, path) : NULL;

	/* The reference is kept for good. */
	if (binary)
		lookup(binary, location, ROLE_PROGRAM);
}

char *resolve_problem(const struct location *location, const struct resolution *resolution)
{
	if (resolution->code.has_overflowed)
		return g_strdup_printf(
			"the location has more than %d addresses; name one of them, or a caller",
			IBUDGET_MAX_POINTS);
	if (resolution->is_incomplete || (*resolution->explanation && !resolution->file_is_known))
		return g_strdup(resolution->explanation);
	if (resolution->exceeded_size)
		return g_strdup_printf("'%s' is past the end of %s; use an offset below 0x%" PRIx64,
				       location->text, location->name, resolution->exceeded_size);
	if (location->kind == LOCATION_SYMBOL)
		return g_strdup_printf(
			"no function '%s' in the program or its libraries; check the name with nm, or give an address",
			location->name);
	if (resolution->next_line)
		return g_strdup_printf("'%s' has no code; the next line that has some is %d",
				       location->text, resolution->next_line);
	if (resolution->file_is_known)
		return g_strdup_printf("'%s' is past the file's last code; choose an earlier line",
				       location->text);
	return g_strdup_printf(
		"no line information for '%s' in the program or its libraries; check the name, and build with -g",
		location->text);
}
