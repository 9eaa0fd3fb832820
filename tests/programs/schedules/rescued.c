// SPDX-License-Identifier: GPL-2.0
/*
 * Waits that look like the program's own business, and that a helper or the kernel ends.
 *
 * Usage: rescued NAME             the program, which prints "rescued"
 *        rescued NAME COMMAND...  starts the helper, and runs COMMAND with what they share
 *
 * The helper acts only once it has seen the program asleep in the call that the case is about.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "passing.h"
#include "workload.h"

/* What the program inherits. LINE is a socket whose other end is the helper's. */
enum {
	LINE = 20,
	EVENT,
	MEMORY
};

#define NAME "/ibudget-rescued"
#define PAGE 4096
#define NAP_US 50000
/* IORING_OP_FUTEX_WAKE and FUTEX2_SIZE_U32, of Linux 6.7. */
#define RING_FUTEX_WAKE 52
#define FUTEX_OF_32_BITS 2

#define MUST(condition) ((condition) ? (void)0 : give_up(#condition))

struct rescue {
	const char *name;
	void (*run)(void);
	void (*help)(void);
};

static const uint64_t one = 1;
static sem_t own;

static void give_up(const char *condition)
{
	perror(condition);
	_exit(1);
}

static void tell(int number)
{
	MUST(write(LINE, &number, sizeof(number)) == sizeof(number));
}

static int hear(void)
{
	int number;

	MUST(read(LINE, &number, sizeof(number)) == sizeof(number));
	return number;
}

static pid_t real_id_in(const char *path, pid_t own)
{
	FILE *status = fopen(path, "r");
	pid_t real = 0;
	char line[256], *rest;

	while (status && fgets(line, sizeof(line), status)) {
		if (strncmp(line, "NSpid:", strlen("NSpid:")) != 0)
			continue;
		real = (pid_t)strtol(line + strlen("NSpid:"), &rest, 10);
		real = strtol(rest, NULL, 10) == own ? real : 0;
	}
	if (status)
		fclose(status);
	return real;
}

/* In the helper: the program tells the id that it has in its pid namespace, if it is in one. */
static pid_t hear_id(void)
{
	pid_t own_id = hear(), real = 0;
	glob_t threads;

	MUST(!glob("/proc/[1-9]*/task/*/status", 0, NULL, &threads));
	for (size_t i = threads.gl_pathc; i-- && !real;)
		real = real_id_in(threads.gl_pathv[i], own_id);
	globfree(&threads);
	return real ?: own_id;
}

static long call_of(pid_t tid)
{
	char text[32];
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/syscall", tid);
	fd = open(text, O_RDONLY);
	MUST(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return *text == 'r' ? -1 : strtol(text, NULL, 10);
}

static void watch(pid_t tid, long call)
{
	for (int seen = 0; seen < 3; usleep(NAP_US))
		seen = call_of(tid) == call ? seen + 1 : 0;
}

/* In the helper, for each announce() in the program. */
static pid_t await(long call)
{
	pid_t tid = hear_id();

	watch(tid, call);
	return tid;
}

static void announce(void)
{
	tell(gettid());
}

static void take(int fd)
{
	uint64_t count;

	announce();
	MUST(read(fd, &count, sizeof(count)) == sizeof(count));
}

static void give(int fd)
{
	await(SYS_read);
	MUST(write(fd, &one, sizeof(one)) == sizeof(one));
}

static void take_semaphore(sem_t *semaphore)
{
	announce();
	while (sem_wait(semaphore))
		MUST(errno == EINTR);
}

static void give_semaphore(sem_t *semaphore)
{
	await(SYS_futex);
	MUST(!sem_post(semaphore));
}

static void *map(int fd, off_t offset)
{
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	MUST(memory != MAP_FAILED);
	return memory;
}

static void no_help(void)
{
}

static void set_timeout(int socket, int option)
{
	struct timeval timeout = { .tv_usec = 300000 };

	MUST(!setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof(timeout)));
}

static void receive_timeout_set_by_a_child(void)
{
	int pair[2];
	char byte;

	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	if (!fork()) {
		set_timeout(dup(pair[0]), SO_RCVTIMEO);
		_exit(0);
	}
	MUST(wait(NULL) > 0 && read(pair[0], &byte, 1) < 0 && errno == EAGAIN);
}

static void send_timeout(void)
{
	static char block[65536];
	int pair[2];

	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	set_timeout(pair[0], SO_SNDTIMEO);
	while (send(pair[0], block, sizeof(block), 0) > 0)
		;
	MUST(errno == EAGAIN);
}

static sem_t *make_named(void)
{
	sem_t *semaphore;

	sem_unlink(NAME);
	semaphore = sem_open(NAME, O_CREAT, 0600, 0);
	MUST(semaphore != SEM_FAILED);
	return semaphore;
}

static void named_semaphore(void)
{
	take_semaphore(make_named());
}

static void named_semaphore_timed(void)
{
	sem_t *semaphore = make_named();
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 50;
	announce();
	MUST(!sem_timedwait(semaphore, &deadline));
}

static void post_by_name(void)
{
	await(SYS_futex);
	MUST(!sem_post(sem_open(NAME, 0)) && !sem_unlink(NAME));
}

static void unlinked_semaphore(void)
{
	sem_t *semaphore = make_named();

	tell(0);
	hear();
	take_semaphore(semaphore);
}

static void unlink_and_post(void)
{
	sem_t *semaphore;

	hear();
	semaphore = sem_open(NAME, 0);
	MUST(!sem_unlink(NAME));
	tell(0);
	give_semaphore(semaphore);
}

static void inherited_memory(void)
{
	sem_t *semaphore = map(MEMORY, 0);

	sem_init(semaphore, true, 0);
	close(MEMORY);
	take_semaphore(semaphore);
}

static void post_in_memory(void)
{
	give_semaphore(map(MEMORY, 0));
}

static void system_v_memory(void)
{
	int id = shmget(IPC_PRIVATE, PAGE, 0600);
	sem_t *semaphore = shmat(id, NULL, 0);

	sem_init(semaphore, true, 0);
	shmctl(id, IPC_RMID, NULL);
	tell(id);
	take_semaphore(semaphore);
}

static void attach_and_post(void)
{
	int id = hear();

	await(SYS_futex);
	MUST(!sem_post(shmat(id, NULL, 0)));
}

static void inherited_eventfd(void)
{
	take(EVENT);
}

static void write_event(void)
{
	give(EVENT);
}

static int ends[2];

static void *send_other_end(void *unused)
{
	usleep(1000);
	send_descriptor(LINE, ends[1]);
	return unused;
}

/* The wait has begun before the descriptor leaves. */
static void take_from_sent_end(void)
{
	start(send_other_end, 0);
	take(ends[0]);
}

static void sent_pipe(void)
{
	MUST(!pipe(ends));
	take_from_sent_end();
}

static void sent_socket(void)
{
	MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	take_from_sent_end();
}

static void write_to_received(void)
{
	await(SYS_read);
	MUST(write(receive_descriptor(LINE), &one, sizeof(one)) == sizeof(one));
}

static void received_eventfd(void)
{
	take(receive_descriptor(LINE));
}

static void send_and_write(void)
{
	int fd = eventfd(0, 0);

	send_descriptor(LINE, fd);
	give(fd);
}

static void offer(int fd)
{
	tell(getpid());
	tell(fd);
}

static int open_offered(pid_t pid, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, hear());
	return open(path, flags);
}

static void pipe_opened_by_the_helper(void)
{
	MUST(!pipe(ends));
	offer(ends[1]);
	hear();
	take(ends[0]);
}

static void open_and_write(void)
{
	int fd = open_offered(hear_id(), O_WRONLY);

	tell(0);
	give(fd);
}

/* It does not sleep until the helper has the pipe, so the wait is inside when it begins. */
static void *keep_watch(void *unused)
{
	int number;

	while (recv(LINE, &number, sizeof(number), MSG_DONTWAIT) < 0)
		;
	sleep(1000);
	give_up("the watchdog");
	return unused;
}

static void pipe_opened_late_beside_a_timeout(void)
{
	MUST(!pipe(ends));
	offer(ends[1]);
	start(keep_watch, 0);
	take(ends[0]);
}

static void open_late_and_write(void)
{
	pid_t pid = hear_id();
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, hear());
	await(SYS_read);
	fd = open(path, O_WRONLY);
	tell(0);
	watch(pid, SYS_read);
	MUST(write(fd, &one, sizeof(one)) == sizeof(one));
}

static void pipe_of_the_helper(void)
{
	take(open_offered(hear(), O_RDONLY));
}

static void offer_and_write(void)
{
	MUST(!pipe(ends));
	offer(ends[0]);
	give(ends[1]);
}

/* The ring does @action once the helper has written to EVENT. */
static int submit_behind_event(struct io_uring_sqe action)
{
	struct io_uring_params params = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 2, &params);
	char *queue = map(ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entries = map(ring, IORING_OFF_SQES);

	entries[0] = (struct io_uring_sqe){ .opcode = IORING_OP_POLL_ADD,
					    .flags = IOSQE_IO_LINK,
					    .fd = EVENT,
					    .poll_events = POLLIN };
	entries[1] = action;
	((unsigned int *)(queue + params.sq_off.array))[1] = 1;
	*(unsigned int *)(queue + params.sq_off.tail) = 2;
	MUST(syscall(SYS_io_uring_enter, ring, 2, 0, 0, NULL, 0) == 2);
	return ring;
}

static void ring_signals_an_eventfd(void)
{
	int ring = submit_behind_event((struct io_uring_sqe){ .opcode = IORING_OP_NOP });
	int fd = eventfd(0, 0);

	MUST(!syscall(SYS_io_uring_register, ring, IORING_REGISTER_EVENTFD, &fd, 1));
	take(fd);
}

static void ring_writes_to_a_pipe(void)
{
	MUST(!pipe(ends));
	submit_behind_event((struct io_uring_sqe){ .opcode = IORING_OP_WRITE,
						   .fd = ends[1],
						   .addr = (uintptr_t)&one,
						   .len = sizeof(one) });
	take(ends[0]);
}

static uint32_t word;

static void *wait_on_word(void *unused)
{
	announce();
	MUST(!syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL));
	return unused;
}

static void ring_wakes_a_futex(void)
{
	submit_behind_event((struct io_uring_sqe){ .opcode = RING_FUTEX_WAKE,
						   .fd = FUTEX_OF_32_BITS | FUTEX_PRIVATE_FLAG,
						   .addr = (uintptr_t)&word,
						   .addr2 = 1,
						   .addr3 = FUTEX_BITSET_MATCH_ANY });
	run_together(wait_on_word, 1);
}

static void write_event_for_futex(void)
{
	await(SYS_futex);
	MUST(!eventfd_write(EVENT, 1));
}

static void aio_signals_an_eventfd(void)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_fildes = EVENT,
				.aio_buf = POLLIN,
				.aio_flags = IOCB_FLAG_RESFD,
				.aio_resfd = eventfd(0, 0) };
	struct iocb *list = &request;
	aio_context_t context = 0;

	MUST(!syscall(SYS_io_setup, 1, &context) && syscall(SYS_io_submit, context, 1, &list) == 1);
	take((int)request.aio_resfd);
}

static void post_own(int number)
{
	(void)number;
	sem_post(&own);
}

/* SIGURG is none that a process would send. */
static void signal_for_input(void)
{
	signal(SIGURG, post_own);
	MUST(!fcntl(LINE, F_SETSIG, SIGURG) && !fcntl(LINE, F_SETOWN, getpid()) &&
	     !fcntl(LINE, F_SETFL, O_ASYNC));
	take_semaphore(&own);
}

static void send_input(void)
{
	await(SYS_futex);
	tell(0);
	/* Its end of the line would be a second signal. */
	MUST(read(LINE, trail, 1) <= 0);
}

static void signal_for_a_message(void)
{
	struct sigevent notice = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };

	signal(SIGURG, post_own);
	MUST(!mq_notify(mq_open(NAME, O_CREAT | O_RDONLY, 0600, NULL), &notice));
	take_semaphore(&own);
}

static void send_message(void)
{
	await(SYS_futex);
	MUST(!mq_send(mq_open(NAME, O_WRONLY), "", 1, 0) && !mq_unlink(NAME));
}

static void signal_from_the_helper(void)
{
	signal(SIGUSR1, post_own);
	take_semaphore(&own);
}

static void send_signal(void)
{
	kill(await(SYS_futex), SIGUSR1);
}

static void *idle(void *unused)
{
	sem_wait(&own);
	return unused;
}

static void traced_helper(void)
{
	pid_t helper = hear(), child = fork();

	if (!child)
		idle(NULL);
	MUST(!ptrace(PTRACE_SEIZE, helper, 0, 0));
	announce();
	MUST(waitpid(helper, NULL, 0) == helper);
	kill(child, SIGKILL);
}

static void be_traced(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	tell(getpid());
	await(SYS_wait4);
}

static void polled_setting(void)
{
	struct pollfd entry = { open("/proc/sys/kernel/hostname", O_RDONLY), POLLPRI, 0 };

	announce();
	MUST(ppoll(&entry, 1, NULL, NULL) == 1);
}

static void set_it_again(void)
{
	await(SYS_ppoll);
	MUST(!gethostname(trail, PAGE) && !sethostname(trail, strlen(trail)));
}

/* A lock of another library, and behind it data that might be anything. */
static uint32_t foreign[10] __attribute__((__aligned__(8)));

static void *wake_foreign(void *unused)
{
	hear();
	syscall(SYS_futex, foreign, FUTEX_WAKE_PRIVATE, 1);
	return unused;
}

static void wait_on_foreign(int operation)
{
	start(wake_foreign, 0);
	announce();
	MUST(!syscall(SYS_futex, foreign, operation, foreign[0], NULL, NULL,
		      FUTEX_BITSET_MATCH_ANY));
}

/* musl sets the top bit over a constant, which in a container is also somebody's id. */
static void lock_like_musls(void)
{
	foreign[0] = FUTEX_WAITERS | gettid();
	foreign[1] = 1;
	wait_on_foreign(FUTEX_WAIT_PRIVATE);
}

static void lock_like_rusts(void)
{
	foreign[0] = 2;
	foreign[2] = gettid();
	foreign[3] = 1;
	wait_on_foreign(FUTEX_WAIT_BITSET_PRIVATE);
}

static const struct rescue rescues[] = {
	{ "receive_timeout_set_by_a_child", receive_timeout_set_by_a_child, no_help },
	{ "send_timeout", send_timeout, no_help },
	{ "named_semaphore", named_semaphore, post_by_name },
	{ "named_semaphore_timed", named_semaphore_timed, post_by_name },
	{ "unlinked_semaphore", unlinked_semaphore, unlink_and_post },
	{ "inherited_memory", inherited_memory, post_in_memory },
	{ "system_v_memory", system_v_memory, attach_and_post },
	{ "inherited_eventfd", inherited_eventfd, write_event },
	{ "sent_pipe", sent_pipe, write_to_received },
	{ "sent_socket", sent_socket, write_to_received },
	{ "received_eventfd", received_eventfd, send_and_write },
	{ "pipe_opened_by_the_helper", pipe_opened_by_the_helper, open_and_write },
	{ "pipe_opened_late_beside_a_timeout", pipe_opened_late_beside_a_timeout,
	  open_late_and_write },
	{ "pipe_of_the_helper", pipe_of_the_helper, offer_and_write },
	{ "ring_signals_an_eventfd", ring_signals_an_eventfd, write_event },
	{ "ring_writes_to_a_pipe", ring_writes_to_a_pipe, write_event },
	{ "ring_wakes_a_futex", ring_wakes_a_futex, write_event_for_futex },
	{ "aio_signals_an_eventfd", aio_signals_an_eventfd, write_event },
	{ "signal_for_input", signal_for_input, send_input },
	{ "signal_for_a_message", signal_for_a_message, send_message },
	{ "signal_from_the_helper", signal_from_the_helper, send_signal },
	{ "traced_helper", traced_helper, be_traced },
	{ "polled_setting", polled_setting, set_it_again },
	{ "lock_like_musls", lock_like_musls, send_input },
	{ "lock_like_rusts", lock_like_rusts, send_input },
	{ 0 },
};

static void launch(const struct rescue *rescue, char **command)
{
	int line[2], is_helper;

	MUST(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line));
	dup2(eventfd(0, EFD_CLOEXEC), EVENT);
	dup2(memfd_create("shared", MFD_CLOEXEC), MEMORY);
	MUST(!ftruncate(MEMORY, PAGE));
	is_helper = !fork();
	dup2(line[is_helper], LINE);
	close(line[!is_helper]);
	if (!is_helper)
		MUST(!execvp(*command, command));
	/* The command is not to be told of its end. */
	if (!fork())
		rescue->help();
}

int main(int argc, char **argv)
{
	const struct rescue *rescue = rescues;

	while (rescue->name && strcmp(rescue->name, argv[1] ?: "") != 0)
		rescue++;
	if (!rescue->name)
		return 2;
	if (argc > 2) {
		launch(rescue, argv + 2);
		return 0;
	}
	sem_init(&own, false, 0);
	rescue->run();
	return puts("rescued") < 0;
}
