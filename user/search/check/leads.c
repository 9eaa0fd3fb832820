// SPDX-License-Identifier: GPL-2.0
#include "arch/access.h"
#include "arch/arch.h"
#include "arch/decode.h"
#include "search/check/leads.h"
#include "search/check/phrase.h"
#include "symbols/source/outline.h"
#include "symbols/resolve.h"
#include "symbols/stack.h"

/* Where one function is looked for. */
struct quest {
	struct leads *leads;
	const struct symbols *symbols;
	const struct race_sites *sites;
	const char *function; /* empty for code with no name */
	uint32_t clues;
	const char *line; /* the text of the one whose local variables are wanted, or NULL */
};

void visitors_add(struct visitors *visitors, unsigned int thread)
{
	if (!visitors->first)
		visitors->first = thread;
	else if (!visitors->second && thread != visitors->first)
		visitors->second = thread;
}

void visitors_join(struct visitors *visitors, struct visitors more)
{
	visitors_add(visitors, more.first);
	visitors_add(visitors, more.second);
}

/* The last instruction of a mapping has fewer bytes behind it. */
static struct ibudget_record code_at(const struct symbols *symbols, uint64_t pc)
{
	struct ibudget_record record = { .pc = pc, .code_size = IBUDGET_CODE_SIZE };

	while (record.code_size &&
	       !memory_read(&symbols->memory, pc, record.code, record.code_size))
		record.code_size--;
	return record;
}

/* Its length is 0 if there is no instruction. */
static struct behaviour behaviour_at(const struct symbols *symbols, uint64_t pc)
{
	struct ibudget_record record = code_at(symbols, pc);

	return arch_behaviour(&record);
}

/* For one that stores. Of arithmetic and logic, only x86's setcc does so with no load. */
static bool is_update(const struct symbols *symbols, uint64_t pc)
{
	struct ibudget_record record = code_at(symbols, pc);
	struct instruction instruction = arch_decode(record.code, record.code_size);

	return (instruction.category == CATEGORY_INTEGER_ADD ||
		instruction.category == CATEGORY_LOGIC) &&
	       !g_str_has_prefix(instruction.mnemonic, "set");
}

/* NULL if it has none. */
static const struct access *main_access(const struct behaviour *behaviour)
{
	if (behaviour->flow != FLOW_ON || !behaviour->nr_accesses)
		return NULL;
	return &behaviour->accesses[behaviour->nr_accesses > 1 && behaviour->accesses[1].writes];
}

static enum usage use_of(const struct behaviour *behaviour)
{
	const struct access *access = main_access(behaviour);

	if (access)
		return access->writes ? USAGE_WRITE : USAGE_READ;
	return behaviour->flow == FLOW_ON || behaviour->flow == FLOW_FORK ? USAGE_UNKNOWN :
									    USAGE_CALL;
}

bool leads_is_call(const struct symbols *symbols, uint64_t pc)
{
	struct behaviour behaviour = behaviour_at(symbols, pc);

	return use_of(&behaviour) == USAGE_CALL;
}

static void name_variable(struct sketch *sketch, const struct symbols *symbols, uint64_t address)
{
	g_autofree char *symbol = symbols_name_data(symbols, address);
	g_autofree char *name = outline_bare_name(symbol ?: "");

	SET_TEXT(sketch->variable, name);
}

void sketch_access(struct sketch *sketch, const struct symbols *symbols,
		   const struct thread *thread)
{
	struct behaviour behaviour = behaviour_at(symbols, thread->event.pc);
	const struct access *access = main_access(&behaviour);

	sketch->use = use_of(&behaviour);
	if (access)
		name_variable(sketch, symbols, access_address(access, thread->event.regs));
}

struct operand leads_operand(const struct symbols *symbols, const struct thread *thread)
{
	struct behaviour behaviour = behaviour_at(symbols, thread->event.pc);
	const struct access *access = main_access(&behaviour);

	return access ? (struct operand){ access_address(access, thread->event.regs),
					  access->size } :
			(struct operand){ 0 };
}

/* Optimised code may use the frame pointer for anything, but seldom looks below it. */
static bool is_local(const struct access *access)
{
	static const char *const stack[] = { "rsp", "sp", NULL };
	static const char *const frame[] = { "rbp", "x29", NULL };
	const char *base = access->base == NO_REGISTER ? "" : arch_register_names[access->base];

	return g_strv_contains(stack, base) || (g_strv_contains(frame, base) && access->offset < 0);
}

static bool is_static(const struct access *access)
{
	return access->base == NO_REGISTER && access->index == NO_REGISTER &&
	       access->segment == NO_REGISTER;
}

/* Code that is inlined into the function is on the line of its call. */
static void sketch_line(struct sketch *sketch, const struct quest *quest, uint64_t pc)
{
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	frames_add(frames, quest->symbols, pc);
	array_for_each(const struct stack_frame, frame, frames) {
		g_autofree char *name = outline_bare_name(frame->function ?: "");

		if (!strcmp(name, quest->function)) {
			sketch_frame(sketch, quest->symbols, frame);
			return;
		}
	}
	SET_TEXT(sketch->function, quest->function);
}

static unsigned int module_at(const struct symbols *symbols, uint64_t pc)
{
	const struct mapped *file = symbols_file(symbols_module_at(symbols, pc));

	return file ? g_str_hash(file->path) : 0;
}

static bool is_foreign(const struct symbols *symbols, uint64_t pc)
{
	static const char *const interpreters[] = { "_PyEval_EvalFrameDefault", "JNI_CreateJavaVM",
						    "napi_create_object", "ruby_init", "perl_run" };
	Dwfl_Module *module = symbols_module_at(symbols, pc);
	g_autoptr(GArray) frames = array_new(struct stack_frame);

	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++) {
		if (symbols_address_of(module, interpreters[i]))
			return true;
	}
	frames_add(frames, symbols, pc);
	return !module ||
	       (!stack_users_frame(frames) && !frames_is_users_file(symbols_file(module)->path));
}

static void add_lead(const struct quest *quest, uint64_t pc, const struct behaviour *behaviour)
{
	const struct access *access = main_access(behaviour);
	struct leads *leads = quest->leads;
	struct lead lead = { pc, quest->clues, module_at(quest->symbols, pc),
			     .sketch.use = use_of(behaviour),
			     .is_site = race_sites_find(quest->sites, pc) };
	bool is_shared = lead.is_site || !*quest->function || behaviour->flow == FLOW_CALL ||
			 behaviour->flow == FLOW_SYSCALL || (access && !is_local(access));

	if (quest->line ? is_shared || !access : !is_shared)
		return;
	sketch_line(&lead.sketch, quest, pc);
	if (quest->line && !phrase_is(quest->line, lead.sketch.text))
		return;
	leads->is_partial |= leads->count == MAX_LEADS;
	if (leads->count == MAX_LEADS)
		return;
	if (access && is_static(access))
		name_variable(&lead.sketch, quest->symbols, access->offset);
	lead.is_update = lead.sketch.use == USAGE_WRITE && !behaviour->is_atomic &&
			 is_update(quest->symbols, pc);
	lead.is_foreign = is_foreign(quest->symbols, pc);
	leads->at[leads->count++] = lead;
}

static void add_range(const struct quest *quest, struct code_range range)
{
	for (uint64_t pc = range.start; pc < range.end;) {
		struct behaviour behaviour = behaviour_at(quest->symbols, pc);

		quest->leads->found |= quest->clues;
		add_lead(quest, pc, &behaviour);
		pc += behaviour.length ?: 1;
	}
}

static const struct mapped *file_of(const struct clue *clue, const struct symbols *symbols)
{
	if (!*clue->library)
		return symbols_file(symbols->program);
	for (const struct mapped *file = symbols->files; file; file = file->next) {
		/* Its version may have changed. */
		const char *name = basename(file->path), *suffix = strstr(name, ".so");

		if (!strncmp(name, clue->library,
			     suffix ? suffix - name + strlen(".so") : NAME_SIZE))
			return file;
	}
	return NULL;
}

/* A line that was written by hand stands for the function that has it, or the next, today. */
static uint64_t code_of_line(const struct quest *quest, const struct sketch *sketch)
{
	const struct symbols *symbols = quest->symbols;
	g_autofree char *name = g_strdup(sketch->file);
	struct location location = { LOCATION_LINE, name, name, sketch->line };
	struct resolution resolution;

	resolve(&location, symbols, &resolution);
	if (!resolution.code.count && resolution.next_line) {
		quest->leads->is_stale = true;
		location.number = resolution.next_line;
		resolve(&location, symbols, &resolution);
	}
	return resolution.code.count ? resolution.code.at[0].pc : 0;
}

static void find_function(const struct quest *quest, const struct mapped *file)
{
	g_autoptr(GArray) ranges = outline_code(file, quest->function);

	array_for_each(const struct code_range, range, ranges)
		add_range(quest, *range);
}

static void find_line(struct quest *quest, const struct clue *clue)
{
	uint64_t pc = code_of_line(quest, &clue->sketch);
	g_autoptr(GArray) frames = array_new(struct stack_frame);
	g_autofree char *function = NULL;

	if (!pc)
		return;
	frames_add(frames, quest->symbols, pc);
	function = outline_bare_name(g_array_index(frames, struct stack_frame, 0).function ?: "");
	quest->function = function;
	if (*function)
		find_function(quest, symbols_file(symbols_module_at(quest->symbols, pc)));
	quest->function = "";
}

static void find_offset(const struct quest *quest, const struct clue *clue,
			const struct mapped *file)
{
	g_autofree char *build = symbols_build_id(file->module);
	uint64_t pc = file->bias + clue->offset;

	if (build && !strcmp(build, clue->build) && pc >= file->start && pc < file->end)
		add_range(quest, (struct code_range){ pc, pc + 1 });
}

/* A bit for each clue in the same function. */
static uint32_t neighbours_of(const struct clues *clues, unsigned int index)
{
	const struct clue *clue = &clues->at[index];
	uint32_t bits = 1U << index;

	for (unsigned int i = 0; *clue->sketch.function && i < clues->count; i++) {
		if (!strcmp(clues->at[i].sketch.function, clue->sketch.function) &&
		    !strcmp(clues->at[i].library, clue->library))
			bits |= 1U << i;
	}
	return bits;
}

static bool has_line(const struct leads *leads, uint32_t clues, const char *text)
{
	for (const struct lead *lead = leads->at; lead < leads->at + leads->count; lead++) {
		if (lead->clues == clues && phrase_is(text, lead->sketch.text))
			return true;
	}
	return false;
}

/* Threads may have shared a local variable, which is no site once they take turns at it. */
static void find_locals(struct quest *quest, const struct clues *clues, const struct mapped *file)
{
	for (unsigned int i = 0; i < clues->count; i++) {
		const struct sketch *sketch = &clues->at[i].sketch;

		quest->line = sketch->text;
		if ((quest->clues >> i & 1) && *sketch->text && !*sketch->variable &&
		    sketch->use != USAGE_CALL &&
		    !has_line(quest->leads, quest->clues, sketch->text))
			find_function(quest, file);
	}
}

void leads_find(struct leads *leads, const struct clues *clues, const struct symbols *symbols,
		const struct race_sites *sites)
{
	uint32_t tried = leads->found;

	for (unsigned int i = 0; i < clues->count; i++) {
		const struct clue *clue = &clues->at[i];
		const struct mapped *file = file_of(clue, symbols);
		struct quest quest = { leads, symbols, sites, clue->sketch.function,
				       .clues = neighbours_of(clues, i) };

		if (!file || (tried >> i & 1))
			continue;
		tried |= quest.clues;
		if (*quest.function)
			find_function(&quest, file);
		else if (clue->offset)
			find_offset(&quest, clue, file);
		else
			find_line(&quest, clue);
		find_locals(&quest, clues, file);
	}
}

bool lead_has(const struct lead *lead, struct symbol_cache *cache, const struct thread *thread)
{
	return thread->state == THREAD_RUNNABLE && lead->pc == thread->event.pc &&
	       module_at(symbol_cache_fresh(cache, thread), lead->pc) == lead->module;
}

void leads_visit(struct leads *leads, struct symbol_cache *cache, const struct thread *thread)
{
	for (struct lead *lead = leads->at; lead < leads->at + leads->count; lead++) {
		if (lead->visitors.second || lead->visitors.first == thread->event.thread ||
		    !lead_has(lead, cache, thread))
			continue;
		visitors_add(&lead->visitors, thread->event.thread);
		if (!*lead->sketch.variable)
			sketch_access(&lead->sketch, symbol_cache_get(cache, thread), thread);
	}
}
