// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "symbols/frames.h"
#include "symbols/source/statement.h"

#define LARGEST_SOURCE (16L << 20)
#define COPYING_SECONDS 10 /* by which a copy of the source may be later than that of the program */
#define MAX_FILES 1000
#define REACH 4 /* lines of a statement, on either side */
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct question {
	const struct sources *sources;
	bool writes;
	GHashTable *expanded; /* the bodies of macros */
};

void sources_open(struct sources *sources, time_t built)
{
	*sources = (struct sources){
		.built = built,
		.directories = g_ptr_array_new_with_free_func(g_free),
		.atomic_names = g_hash_table_new(g_str_hash, g_str_equal),
		.lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref),
		.macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
}

void sources_close(struct sources *sources)
{
	g_ptr_array_unref(sources->directories);
	g_hash_table_unref(sources->atomic_names);
	g_hash_table_unref(sources->lines);
	g_hash_table_unref(sources->macros);
}

static char *read_text(const char *path, time_t built)
{
	struct stat file;
	char *text = NULL;

	if (!stat(path, &file) && S_ISREG(file.st_mode) && file.st_size <= LARGEST_SOURCE &&
	    file.st_mtime <= built + COPYING_SECONDS)
		g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

static char *end_of_string(char *at)
{
	for (at++; *at && *at != '"' && *at != '\n'; at++)
		at += *at == '\\' && at[1];
	return at + (*at == '"');
}

static void blank_comments(char *at)
{
	while (*at) {
		char *end = at;

		if (*at == '/' && at[1] == '/')
			end = strchrnul(at, '\n');
		else if (*at == '/' && at[1] == '*')
			end = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : strchr(at, '\0');
		if (end == at)
			at = *at == '"' ? end_of_string(at) : at + 1;
		for (; at < end; at++)
			*at = *at == '\n' ? '\n' : ' ';
	}
}

/* What follows "#@name" on a line, or NULL. */
static const char *directive(const char *line, const char *name)
{
	if (*line != '#')
		return NULL;
	line += 1 + strspn(line + 1, " \t");
	return g_str_has_prefix(line, name) ?
		       line + strlen(name) + strspn(line + strlen(name), " \t") :
		       NULL;
}

/* Which of several definitions is in force is not known, so it has them all. */
static void define(struct sources *sources, const char *text, char **next, char **end)
{
	size_t length = strspn(text, WORD_CHARACTERS);
	char *name = g_strndup(text, length);
	GString *body = g_string_new(g_hash_table_lookup(sources->macros, name));

	g_string_append_printf(body, ";%s", text + length);
	while (g_str_has_suffix(body->str, "\\") && next < end)
		g_string_append_printf(body, " %s", *next++);
	g_hash_table_insert(sources->macros, name, g_string_free(body, false));
}

/* The debug information leaves out a header of nothing but macros, and where it was found. */
static GPtrArray *places_of(const struct sources *sources, const char *from, const char *name)
{
	g_autofree char *directory = g_canonicalize_filename(from, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (char *end; (end = strrchr(directory, '/')) && end > directory;) {
		*end = '\0';
		g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
		g_ptr_array_add(paths, g_build_filename(directory, "include", name, NULL));
	}
	for (unsigned int i = 0; i < sources->directories->len; i++)
		g_ptr_array_add(paths,
				g_build_filename(sources->directories->pdata[i], name, NULL));
	return paths;
}

/* NOLINTNEXTLINE(misc-no-recursion): the number of files is bounded */
static void include(struct sources *sources, const char *from, const char *text)
{
	g_autofree char *name = NULL;
	g_autoptr(GPtrArray) paths = NULL;

	if (!*text || !frames_is_users_file(from))
		return;
	name = g_strndup(text + 1, strcspn(text + 1, "\">"));
	paths = places_of(sources, from, name);
	for (unsigned int i = 0; i < paths->len; i++) {
		if (frames_is_users_file(paths->pdata[i]) && sources_read(sources, paths->pdata[i]))
			return;
	}
	sources->lacks_header |= *text == '"';
}

static GPtrArray *split(char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	blank_comments(text);
	while (text)
		g_ptr_array_add(lines, g_strstrip(g_strdup(strsep(&text, "\n"))));
	return lines;
}

/* NOLINTNEXTLINE(misc-no-recursion): the number of files is bounded */
bool sources_read(struct sources *sources, const char *path)
{
	g_autofree char *key = g_canonicalize_filename(path, NULL);
	g_autofree char *text = NULL;
	GPtrArray *lines;
	char **end;

	if (g_hash_table_contains(sources->lines, key))
		return true;
	if (g_hash_table_size(sources->lines) < MAX_FILES)
		text = read_text(path, sources->built);
	if (!text)
		return false;
	lines = split(text);
	end = (char **)lines->pdata + lines->len;
	g_hash_table_insert(sources->lines, g_steal_pointer(&key), lines);
	for (char **line = (char **)lines->pdata; line < end; line++) {
		if (directive(*line, "define"))
			define(sources, directive(*line, "define"), line + 1, end);
		else if (directive(*line, "include"))
			include(sources, path, directive(*line, "include"));
	}
	return true;
}

static bool has_any(const char *word, const char *parts)
{
	g_auto(GStrv) list = g_strsplit(parts, " ", 0);

	for (char **part = list; *part; part++) {
		if (strcasestr(word, *part))
			return true;
	}
	return false;
}

/* Any other atomic operation writes with a lock, though it may load with none first. */
static enum nature of_call(const struct question *question, const char *name, bool is_method)
{
	bool stores = has_any(name, "store clear release write assign set") &&
		      !has_any(name, "test_and_set");

	if (is_method)
		return strcmp(name, question->writes ? "store" : "load") ? NATURE_PLAIN :
									   NATURE_ATOMIC;
	if (strstr(name, "atomic") || g_str_has_prefix(name, "__sync_"))
		return stores || !question->writes ? NATURE_ATOMIC : NATURE_PLAIN;
	/* It may be a macro from a header that has not been read. */
	if (question->writes ? has_any(name, "store_ _store _release rcu_assign write_once") :
			       has_any(name, "load acquire rcu_deref read_once"))
		return NATURE_UNKNOWN;
	return question->sources->lacks_header && !strpbrk(name, G_CSET_a_2_z) ? NATURE_UNKNOWN :
										 NATURE_PLAIN;
}

static enum nature of_text(const struct question *question, const char *text);

/* NOLINTNEXTLINE(misc-no-recursion): no macro is expanded twice */
static enum nature of_word(const struct question *question, const char *word, bool is_called,
			   bool is_member)
{
	char *body = g_hash_table_lookup(question->sources->macros, word);

	if (body)
		return g_hash_table_add(question->expanded, body) ? of_text(question, body) :
								    NATURE_PLAIN;
	if (!strcmp(word, "asm") || g_str_has_prefix(word, "__asm"))
		return NATURE_UNKNOWN;
	if (is_called)
		return of_call(question, word, is_member);
	return !question->writes && g_hash_table_contains(question->sources->atomic_names, word) ?
		       NATURE_ATOMIC :
		       NATURE_PLAIN;
}

/* A reduction ends with a load and a compare-and-swap. */
static bool has_atomic_directive(const struct question *question, const char *text)
{
	return strcasestr(text, "omp atomic") ||
	       (!question->writes && strcasestr(text, "omp ") && strcasestr(text, "reduction"));
}

/* NOLINTNEXTLINE(misc-no-recursion): no macro is expanded twice */
static enum nature of_text(const struct question *question, const char *text)
{
	enum nature nature = has_atomic_directive(question, text) ? NATURE_ATOMIC : NATURE_PLAIN;

	for (const char *at = text; *(at += strcspn(at, WORD_CHARACTERS));) {
		g_autofree char *word = g_strndup(at, strspn(at, WORD_CHARACTERS));
		bool is_member = at > text && strchr(".>", at[-1]);
		enum nature own;

		at += strlen(word);
		own = of_word(question, word, at[strspn(at, " \t")] == '(', is_member);
		nature = MAX(nature, own);
	}
	return nature;
}

static bool ends_statement(const char *line)
{
	return !*line || strchr(";{}", line[strlen(line) - 1]) || directive(line, "define") ||
	       directive(line, "include");
}

bool statement_declares_atomic(const struct sources *sources, const char *path, int line)
{
	g_autofree char *key = g_canonicalize_filename(path, NULL);
	const GPtrArray *lines = g_hash_table_lookup(sources->lines, key);
	const char *text = line > 0 && line <= (int)lines->len ? lines->pdata[line - 1] : "";
	const char *type = strstr(text, "atomic_");

	/* A name such as atomic_long, and no call such as atomic_load(). */
	return strstr(text, "_Atomic") ||
	       (type && (type == text || type[-1] == ' ') && type[strcspn(type, " (=;,")] == ' ' &&
		!strchr("(=", type[strcspn(type, " ") + 1]));
}

enum nature statement_nature(const struct sources *sources, const char *path, int line, bool writes)
{
	g_autofree char *key = g_canonicalize_filename(path, NULL);
	const GPtrArray *lines = g_hash_table_lookup(sources->lines, key);
	g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) text = g_string_new("");
	int first = line - 1, last = first;

	if (line < 1 || line > (int)lines->len)
		return NATURE_UNKNOWN;
	while (first > MAX(line - 1 - REACH, 0) && !ends_statement(lines->pdata[first - 1]))
		first--;
	while (last < MIN(line + REACH, (int)lines->len) - 1 && !ends_statement(lines->pdata[last]))
		last++;
	for (int i = first; i <= last; i++)
		g_string_append_printf(text, " %s", (char *)lines->pdata[i]);
	return of_text(&(struct question){ sources, writes, expanded }, text->str);
}
