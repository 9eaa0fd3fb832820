// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"
#include "signals.h"
#include "worker.h"

static int signal_fd;
static int interruption;
static bool must_stop;
static off_t input_offset; /* or -1 if stdin cannot be read again */

void workers_prepare(void)
{
	struct stat input;

	signal_fd = signals_take_over();
	input_offset = !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode) ?
			       lseek(STDIN_FILENO, 0, SEEK_CUR) :
			       -1;
}

int workers_interruption(void)
{
	return interruption;
}

bool workers_must_stop(void)
{
	return must_stop;
}

void workers_forgive_ctrl_c(void)
{
	must_stop &= interruption != SIGINT;
}

static int memory_file(void)
{
	int fd = memfd_create("ibudget-output", MFD_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND))
		fail_errno("make a file for the program's output");
	return fd;
}

void worker_init(struct worker *worker)
{
	*worker = (struct worker){
		.outcome = mmap(NULL, sizeof(struct outcome), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.out = memory_file(),
		.err = memory_file(),
		.notes = memory_file(),
	};
	must(worker->outcome == MAP_FAILED ? NULL : worker->outcome);
}

static void redirect(const struct worker *worker)
{
	int input = open(input_offset < 0 ? "/dev/null" : "/proc/self/fd/0", O_RDONLY | O_CLOEXEC);

	if (input < 0 || (input_offset > 0 && lseek(input, input_offset, SEEK_SET) < 0) ||
	    ftruncate(worker->out, 0) || ftruncate(worker->err, 0) || ftruncate(worker->notes, 0) ||
	    dup2(input, STDIN_FILENO) < 0 || dup2(worker->out, STDOUT_FILENO) < 0 ||
	    dup2(worker->err, STDERR_FILENO) < 0)
		fail_errno("give the program its files");
}

/* In a group of its own, the program gets no Ctrl-C, which would pass for a failure. */
void worker_start(struct worker *worker, job_fn *job, const void *context)
{
	worker->pid = fork();
	if (worker->pid < 0)
		fail_errno("start a process");
	setpgid(worker->pid, 0);
	if (worker->pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	close(signal_fd);
	signals_restore();
	redirect(worker);
	message_set_quiet(true);
	job(worker, context);
	_exit(EXIT_SUCCESS);
}

void worker_stop(struct worker *worker)
{
	if (!worker->pid)
		return;
	kill(-worker->pid, SIGKILL);
	waitpid(worker->pid, NULL, 0);
	worker->pid = 0;
}

static void copy(int from, int to)
{
	char buffer[BUFSIZ];
	ssize_t size;

	for (off_t at = 0; (size = pread(from, buffer, sizeof(buffer), at)) > 0; at += size) {
		size = write(to, buffer, size);
		if (size < 0)
			return;
	}
}

void worker_show_output(const struct worker *worker)
{
	progress_clear();
	copy(worker->out, STDOUT_FILENO);
	copy(worker->err, STDERR_FILENO);
}

static struct worker *reap(struct worker *workers, unsigned int count)
{
	for (struct worker *worker = workers; worker < workers + count; worker++) {
		int status;

		if (!worker->pid || waitpid(worker->pid, &status, WNOHANG) <= 0)
			continue;
		kill(-worker->pid, SIGKILL);
		worker->pid = 0;
		if (!status)
			return worker;
		for (unsigned int i = 0; i < count; i++)
			worker_stop(&workers[i]);
		worker_show_output(worker);
		if (WIFSIGNALED(status))
			fail("a run was ended by signal %d, which was not the program's alone; check that it does not signal its group",
			     WTERMSIG(status));
		exit(WEXITSTATUS(status));
	}
	return NULL;
}

struct worker *workers_wait(struct worker *workers, unsigned int count, int timeout_ms)
{
	struct pollfd signals = { .fd = signal_fd, .events = POLLIN };
	struct worker *done;

	while (!(done = reap(workers, count)) && !must_stop && poll(&signals, 1, timeout_ms) > 0) {
		int number = signals_forward(0);

		interruption = number ?: interruption;
		must_stop = number;
	}
	return done;
}

bool worker_run(struct worker *worker, job_fn *job, const void *context)
{
	if (must_stop)
		return false;
	worker_start(worker, job, context);
	if (workers_wait(worker, 1, -1))
		return true;
	worker_stop(worker);
	return false;
}
