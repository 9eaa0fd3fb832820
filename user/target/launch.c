// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "format/schedule.h"
#include "proc/refusal.h"
#include "target/launch.h"
#include "target/userns.h"

#define QUERY_PERSONALITY 0xffffffff
#define LAUNCH_FLAGS (IBUDGET_F_AT_EXEC | IBUDGET_F_MEMORY)

/* What the child sends back if it cannot become the program. */
struct failure {
	enum {
		FAILED_TO_PIN,
		FAILED_TO_ARM,
		FAILED_TO_EXEC
	} step;
	int number;
};

/* Returns the errno. execvp() would hand a file of the wrong format to sh, and sh be counted. */
static int execute(char **argv, char **paths, char **environment)
{
	int number = ENOENT;

	for (; *paths && (number == ENOENT || number == EACCES); paths++) {
		execve(*paths, argv, environment);
		if (strchr(argv[0], '/') || (errno != ENOENT && errno != ENOTDIR))
			number = errno;
	}
	return number;
}

/*
 * Descriptors are numbered by those that are open, so a replay starts with the same as its recording.
 * One of the tool's own in such a place is moved away, if it is still needed.
 */
static void arrange_descriptors(const GArray *wanted, int *report)
{
	unsigned int next = 0;

	if (wanted->len && *report >= 0)
		*report = fcntl(*report, F_DUPFD_CLOEXEC,
				g_array_index(wanted, struct inherited, wanted->len - 1).fd + 1);
	array_for_each(const struct inherited, one, wanted) {
		int fd = fcntl(one->fd, F_GETFD) ? open("/dev/null", O_RDWR) : one->fd;

		if (fd != one->fd && dup2(fd, one->fd) >= 0)
			close(fd);
		if ((unsigned int)one->fd > next)
			close_range(next, one->fd - 1, CLOSE_RANGE_CLOEXEC);
		next = one->fd + 1;
	}
	close_range(next, UINT_MAX, CLOSE_RANGE_CLOEXEC);
}

/* With no @device, it gets no budget. */
static struct failure become_program(struct ibudget *device, const struct target_spec *spec,
				     struct signals *signals, struct ibudget_request request,
				     int *report)
{
	g_auto(GStrv) environment = spec_environment(spec);
	g_auto(GStrv) paths = spec_candidates(environment, spec->program[0]);
	int thread;

	/* Under Yama, gdb may not attach to its sibling unasked. Without Yama this just fails. */
	if (spec->will_debug)
		prctl(PR_SET_PTRACER, getppid());
	if (!spec->no_pin && personality(personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) < 0)
		return (struct failure){ FAILED_TO_PIN, errno };
	request.flags |= LAUNCH_FLAGS;
	thread = device ? ibudget_arm(device, &request) : 0;
	if (thread < 0)
		return (struct failure){ FAILED_TO_ARM, -thread };
	signals_give_back(signals);
	if (spec->descriptors)
		arrange_descriptors(spec->descriptors, report);
	return (struct failure){ FAILED_TO_EXEC, execute(spec->program, paths, environment) };
}

static bool fail_to_exec(const char *name, int number, GError **error)
{
	bool is_path = strchr(name, '/');
	struct stat file;
	bool exists = !stat(name, &file);

	if (number == ENOENT && exists && is_path)
		return error_set(
			error, ERROR_NOT_FOUND,
			"the interpreter of '%s' was not found; check its #! line or its loader",
			name);
	if (number == ENOENT && exists)
		return error_set(error, ERROR_NOT_FOUND, "'%s' was not found in PATH; write ./%s",
				 name, name);
	if (number == ENOENT)
		return error_set(error, ERROR_NOT_FOUND, "'%s' was not found; check the name%s",
				 name, is_path ? "" : " and PATH");
	if (number == ENOEXEC)
		return error_set(
			error, ERROR_CANNOT_RUN,
			"'%s' is not a program for this machine; rebuild it, or give a script a #! line",
			name);
	if (exists && is_path && S_ISDIR(file.st_mode))
		return error_set(error, ERROR_CANNOT_RUN, "'%s' is a directory; name a program",
				 name);
	return error_set(error, ERROR_CANNOT_RUN,
			 "cannot run '%s': %s; check that it is an executable program", name,
			 strerror(number));
}

static bool explain(const struct target_spec *spec, struct failure failure, GError **error)
{
	if (failure.step == FAILED_TO_PIN)
		return fail(error, "cannot turn address randomisation off: %s; use --no-pin",
			    strerror(failure.number));
	if (failure.step == FAILED_TO_ARM)
		return fail_refused(error, -failure.number);
	return fail_to_exec(spec->program[0], failure.number, error);
}

char *launch_find(const struct target_spec *spec, GError **error)
{
	g_autofree char *path = spec_find(spec, spec->program[0]);

	if (path && !access(path, X_OK))
		return g_steal_pointer(&path);
	fail_to_exec(spec->program[0], path ? errno : ENOENT, error);
	return NULL;
}

bool launch_in_place(const struct target_spec *spec, GError **error)
{
	return explain(spec,
		       become_program(NULL, spec, &(struct signals){ 0 },
				      (struct ibudget_request){ 0 }, &(int){ -1 }),
		       error);
}

/* What the new process needs. */
struct birth {
	struct ibudget *device; /* NULL if it is not to arm itself */
	const struct target_spec *spec;
	struct signals *signals;
	const struct ibudget_request *request;
	int channel[2];
};

static int run_child(void *context)
{
	const struct birth *birth = context;
	int report = birth->channel[1];
	struct failure failure = become_program(birth->device, birth->spec, birth->signals,
						*birth->request, &report);

	return write(report, &failure, sizeof(failure)) < 0 ? ERROR_FAILED : 0;
}

/*
 * Closes the channel. Returns false if a child has said that it cannot become the program. Otherwise
 * every process on the way there has let go of the tool's descriptors by then.
 */
static bool await_exec(const struct birth *birth, GError **error)
{
	struct failure failure;
	bool has_failed;

	close(birth->channel[1]);
	has_failed = read(birth->channel[0], &failure, sizeof(failure)) == sizeof(failure);
	close(birth->channel[0]);
	return !has_failed || explain(birth->spec, failure, error);
}

pid_t launch(struct ibudget *device, const struct target_spec *spec, struct signals *signals,
	     const struct ibudget_request *request, GError **error)
{
	struct birth birth = { device, spec, signals, .request = request };
	pid_t child;

	if (pipe2(birth.channel, O_CLOEXEC))
		return fail_errno(error, "make a pipe");
	child = fork();
	if (!child)
		_exit(run_child(&birth));
	if (child < 0)
		child = fail_errno(error, "start a process");
	if (await_exec(&birth, error))
		return child;
	waitpid(child, NULL, 0);
	return 0;
}

/* The module takes no request from another user namespace than the opener's. */
static bool arm_from_outside(struct ibudget *device, struct ibudget_request request, pid_t tid,
			     char **obstacle, GError **error)
{
	int thread;

	request.tid = tid;
	request.flags |= LAUNCH_FLAGS;
	thread = ibudget_attach(device, &request);
	if (thread == -EPERM || thread == -EACCES)
		*obstacle =
			g_strdup_printf("a process in a user namespace cannot be traced here: %s",
					strerror(-thread));
	else if (thread < 0)
		fail_refused(error, thread);
	return thread >= 0;
}

pid_t launch_in_namespace(struct ibudget *device, const struct target_spec *spec,
			  struct signals *signals, const struct ibudget_request *request,
			  struct pid_namespace *ns, char **obstacle, GError **error)
{
	bool arms_itself = !userns_is_needed();
	struct birth birth = { arms_itself ? device : NULL, spec, signals, .request = request };
	struct init_plan plan = { spec->first_pid, run_child, .context = &birth };
	bool is_ready;

	if (pipe2(birth.channel, O_CLOEXEC))
		return fail_errno(error, "make a pipe");
	is_ready = namespace_open(ns, &plan, obstacle) &&
		   (arms_itself || arm_from_outside(device, *request, ns->first, obstacle, error));
	(is_ready ? namespace_proceed : namespace_kill)(ns);
	if (await_exec(&birth, error) && is_ready)
		return ns->first;
	namespace_close(ns);
	return 0;
}
