// SPDX-License-Identifier: GPL-2.0
/* ids WORKLOAD: programs that show, or depend on, process and thread ids. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "check.h"

static char **arguments;

static void list(const char *path)
{
	DIR *directory = opendir(path);

	CHECK(directory);
	printf("%s", path);
	for (struct dirent *entry; (entry = readdir(directory));) {
		if (strtol(entry->d_name, NULL, 10))
			printf(" %s", entry->d_name);
	}
	printf("\n");
	closedir(directory);
}

static void *show_thread(void *unused)
{
	printf("thread %d\n", gettid());
	list("/proc/self/task");
	return unused;
}

static void show(void)
{
	char self[16] = "";
	pthread_t thread;
	siginfo_t info;
	sigset_t set;
	pid_t child;

	SYS(readlink("/proc/self", self, sizeof(self) - 1));
	printf("pid %d self %s parent %d group %d session %d\n", getpid(), self, getppid(),
	       getpgrp(), getsid(0));
	CHECK_EQ(pthread_create(&thread, NULL, show_thread, NULL), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	SYS(sigprocmask(SIG_BLOCK, &set, NULL));
	child = SYS(fork());
	if (!child)
		_exit(kill(getppid(), SIGUSR1));
	SYS(sigwaitinfo(&set, &info));
	printf("child %d sender %d reaped %d\n", child, info.si_pid, wait(NULL));
}

/* The pipe's end comes while the orphan is exiting, and its id must be free once this runs again. */
static void orphans(void)
{
	for (int i = 0; i < 10; i++) {
		int ends[2], go[2];
		pid_t child;
		char byte;

		SYS(pipe(ends));
		SYS(pipe(go));
		child = SYS(fork());
		if (!child && SYS(fork()))
			_exit(0);
		close(go[1]);
		if (!child)
			_exit(read(go[0], &byte, 1) ||
			      write(ends[1], &(pid_t){ getppid() }, 1) != 1);
		close(ends[1]);
		SYS(wait(NULL));
		CHECK_EQ(read(ends[0], &byte, 1), 1);
		CHECK_EQ(read(ends[0], &byte, 1), 0);
		printf("%s\n", kill(child + 1, 0) ? "gone" : "there");
	}
}

/* Says which of the calls that act on another process find @pid. None of them does it any harm. */
static void try_calls(const char *name, pid_t pid)
{
	siginfo_t info = { .si_code = SI_QUEUE };
	struct iovec nowhere = { NULL, 1 }, byte = { "", 1 };
	char path[32];
	int found = 0, tried = 0, fd;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	fd = open(path, O_RDONLY);
	printf("%s:", name);
#define TRY(call) (tried++, found += (call) >= 0 || (errno != ESRCH && errno != EBADF))
	TRY(kill(pid, SIGCONT));
	TRY(kill(-pid, SIGCONT));
	TRY(syscall(SYS_tkill, pid, SIGCONT));
	TRY(tgkill(pid, pid, SIGCONT));
	TRY(syscall(SYS_rt_sigqueueinfo, pid, SIGCONT, &info));
	TRY(syscall(SYS_rt_tgsigqueueinfo, pid, pid, SIGCONT, &info));
	TRY(syscall(SYS_pidfd_open, pid, 0));
	TRY(syscall(SYS_pidfd_send_signal, fd, SIGCONT, NULL, 0));
	TRY(process_vm_writev(pid, &byte, 1, &nowhere, 1, 0));
	TRY(fcntl(STDIN_FILENO, F_SETOWN, pid));
	/* The options are bad, which the kernel looks at once it has found the process. */
	TRY(ptrace(PTRACE_SEIZE, pid, NULL, -1L));
	if (found == tried)
		printf(" all\n");
	else
		printf(" %d\n", found);
}

static void reach(void)
{
	int ends[2];
	pid_t child;
	char byte;

	SYS(pipe(ends));
	child = SYS(fork());
	close(ends[!child]);
	if (!child)
		_exit((int)read(ends[0], &byte, 1));
	SYS(setpgid(child, child));
	try_calls("stranger", (pid_t)strtol(arguments[0], NULL, 10));
	try_calls("child", child);
}

static int tally;

static void *add(void *unused)
{
	int seen = *(volatile int *)&tally;

	*(volatile int *)&tally = seen + 1;
	return unused;
}

/* Each run adds its id to a file. One that loses an update fails. */
static void race(void)
{
	int log = SYS(open(arguments[0], O_WRONLY | O_APPEND | O_CREAT, 0666));
	pthread_t threads[2];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, add, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	dprintf(log, "%d %d\n", getpid(), tally);
	exit(tally != 2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} workloads[] = {
		{ "show", show }, { "orphans", orphans }, { "reach", reach }, { "race", race }
	};

	CHECK(argc > 1);
	arguments = argv + 2;
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!strcmp(argv[1], workloads[i].name)) {
			workloads[i].run();
			return 0;
		}
	}
	errx(1, "no such workload");
}
