// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "target/spec.h"

const char *const engine_names[] = {
	[IBUDGET_ENGINE_AUTO] = "auto",
	[IBUDGET_ENGINE_PMU] = "pmu",
	[IBUDGET_ENGINE_STEP] = "step",
	[IBUDGET_ENGINE_NONE] = NULL,
};

void spec_add_variable(struct target_spec *spec, const char *variable)
{
	spec->variables = spec->variables ?: g_ptr_array_new();
	g_ptr_array_add(spec->variables, (char *)variable);
}

static GStrv put_variable(GStrv environment, const char *variable)
{
	const char *equals = strchrnul(variable, '=');
	g_autofree char *name = g_strndup(variable, equals - variable);
	const char *value = *equals ? equals + 1 : getenv(name);

	return value ? g_environ_setenv(environment, name, value, true) : environment;
}

bool spec_sets(const struct target_spec *spec, const char *name, size_t length)
{
	for (size_t i = spec->variables ? spec->variables->len : 0; i--;) {
		const char *variable = g_ptr_array_index(spec->variables, i);

		if (strcspn(variable, "=") == length && !strncmp(variable, name, length))
			return variable[length];
	}
	return false;
}

GStrv spec_environment(const struct target_spec *spec)
{
	static const char *const kept[] = { "PATH", "HOME", "LANG", "LD_LIBRARY_PATH" };
	bool is_clean = spec->clean_env && !spec->environment;
	GStrv environment = is_clean ? g_new0(char *, 1) : g_strdupv(spec->environment ?: environ);

	for (size_t i = 0; is_clean && i < ARRAY_SIZE(kept); i++)
		environment = put_variable(environment, kept[i]);
	for (size_t i = 0; spec->variables && i < spec->variables->len; i++)
		environment = put_variable(environment, g_ptr_array_index(spec->variables, i));
	return environment;
}

/* A path is on the program's stack as it is spelled, so none is tidied. */
GStrv spec_candidates(char **environment, const char *name)
{
	const char *directory = *name && !strchr(name, '/') ?
					g_environ_getenv(environment, "PATH") ?: "/bin:/usr/bin" :
					"";
	GPtrArray *paths = g_ptr_array_new();

	do {
		int length = (int)strcspn(directory, ":");

		g_ptr_array_add(paths, g_strdup_printf("%.*s%s%s", length, directory,
						       length ? "/" : "", name));
		directory += length;
	} while (*directory++);
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_free(paths, false);
}

char *spec_find(const struct target_spec *spec, const char *name)
{
	g_auto(GStrv) environment = spec_environment(spec);
	g_auto(GStrv) paths = spec_candidates(environment, name);
	struct stat file;

	for (char **path = paths; *path; path++) {
		if (strchr(name, '/') ||
		    (!stat(*path, &file) && S_ISREG(file.st_mode) && !access(*path, X_OK)))
			return g_strdup(*path);
	}
	return NULL;
}
