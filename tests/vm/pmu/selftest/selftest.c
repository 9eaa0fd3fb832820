// SPDX-License-Identifier: GPL-2.0
/*
 * Measures the emulated PMU through perf_event_open, with no ibudget involved.
 *
 *   count WORKLOAD LAPS [storm]   prints the count, the count that the code adds up to, the
 *                                 signals that were tallied, and the count of each -x
 *   sample LAPS PERIOD[:RAW]...   prints, a line a period, the counts at which interrupts came
 *   reload LAPS PERIOD            the same, for a period set while another is under way
 *   skids WORKLOAD SAMPLES        prints a line for each overflow: "lost", or how late its
 *                                 interrupt came, how much later its signal, and where
 *
 * In front of these, -b RAW counts branches by that event in place of instructions, and each
 * -x RAW turns another event on beside it.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "check.h"
#include "workloads.h"

#define SA_RESTORER 0x04000000
#define RING_SIZE (16 * 4096UL)
#define MAX_EVENTS 4
/* Every profile accepts it. */
#define LEAST_PERIOD 32
#define SKID_PERIOD 300
/* A workload runs for about this many events between looks for the signal. */
#define STRETCH 2000
/* No interrupt is this late. */
#define LOST_AFTER 300000

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	long count;
};

static long branch_event, extra_events[MAX_EVENTS];
static int extras, signalling_fd;
static volatile long count_at_signal;

static long number(const char *text)
{
	return strtol(text, NULL, 0);
}

static const struct workload *find_workload(const char *name)
{
	for (const struct workload *workload = workloads; workload->name; workload++)
		if (!strcmp(workload->name, name))
			return workload;
	errx(1, "unknown workload %s", name);
}

static long events_in(struct length length)
{
	return branch_event ? length.branches : length.instructions;
}

/* Past the C library, whose restorer is of no promised length. */
static void handle(int signal, void (*handler)(void))
{
	const uintptr_t action[] = { (uintptr_t)handler, SA_SIGINFO | SA_RESTORER,
				     (uintptr_t)restorer, 0 };

	SYS(syscall(SYS_rt_sigaction, signal, action, NULL, sizeof(uint64_t)));
}

/* The members of a group start and stop with its leader. A @raw of 0 is instructions. */
static int open_counter(long raw, long period, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = raw ? PERF_TYPE_RAW : PERF_TYPE_HARDWARE,
		.config = raw ?: PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ,
		.wakeup_events = 1,
		.disabled = leader < 0,
		.exclude_kernel = 1,
	};

	return (int)SYS(syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0));
}

static long read_counter(int fd)
{
	long count;

	CHECK_EQ(read(fd, &count, sizeof(count)), sizeof(count));
	return count;
}

/* Signals and migrates this process until it exits. */
static void start_storm(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pid_t victim = getpid();
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	SYS(sigprocmask(SIG_BLOCK, &alarm, NULL));
	if (SYS(fork())) {
		CHECK_EQ(sigwaitinfo(&alarm, NULL), SIGALRM);
		return;
	}
	SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
	for (long turn = 0;; turn++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(turn / 4 % cpus, &set);
		if (kill(victim, SIGALRM) || sched_setaffinity(victim, sizeof(set), &set))
			_exit(0);
		usleep(100);
	}
}

static void count(const struct workload *workload, long laps, bool storm)
{
	long length = events_in(frame_length) + laps * events_in(workload->lap);
	int fd, extra_fds[MAX_EVENTS] = { 0 };

	handle(SIGALRM, tally_handler);
	handle(SIGTRAP, trap_handler);
	handle(SIGSEGV, skip_handler);
	handle(SIGILL, skip_handler);
	handle(SIGFPE, skip_handler);
	if (storm)
		start_storm();

	/* A storm has the counter's own NMIs too, but so few that perf does not throttle them. */
	fd = open_counter(branch_event, storm ? length / 97 + LEAST_PERIOD : 0, -1);
	for (int i = 0; i < extras; i++)
		extra_fds[i] = open_counter(extra_events[i], 0, fd);
	run_counted(fd, workload->code, laps);
	printf("%ld %ld %ld", read_counter(fd),
	       length + tallied_signals * events_in(handler_length), tallied_signals);
	for (int i = 0; i < extras; i++)
		printf(" %ld", read_counter(extra_fds[i]));
	putchar('\n');
}

static struct perf_event_mmap_page *map_ring(int fd)
{
	void *ring = mmap(NULL, 4096 + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(ring != MAP_FAILED);
	return ring;
}

static void print_samples(const struct perf_event_mmap_page *ring)
{
	const struct sample *samples = (const void *)((const char *)ring + ring->data_offset);

	for (size_t i = 0; i < ring->data_head / sizeof(*samples); i++) {
		CHECK_EQ(samples[i].header.type, PERF_RECORD_SAMPLE);
		printf("%ld ", samples[i].count);
	}
	putchar('\n');
}

static void sample(long laps, int events, char **periods)
{
	struct perf_event_mmap_page *rings[MAX_EVENTS];
	int leader = -1;

	CHECK(events <= MAX_EVENTS);
	for (int i = 0; i < events; i++) {
		const char *raw = strchr(periods[i], ':');
		int fd = open_counter(raw ? number(raw + 1) : 0, number(periods[i]), leader);

		rings[i] = map_ring(fd);
		if (!i)
			leader = fd;
	}
	run_counted(leader, find_workload("plain")->code, laps);
	for (int i = 0; i < events; i++)
		print_samples(rings[i]);
}

static void reload(long laps, long period)
{
	int fd = open_counter(0, 1L << 40, -1);
	struct perf_event_mmap_page *ring = map_ring(fd);

	run_counted(fd, find_workload("plain")->code, laps);
	SYS(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
	SYS(ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	run_counted(fd, find_workload("plain")->code, laps);
	print_samples(ring);
}

/* Takes every record out of the ring, and copies the first sample. Returns whether there was one. */
static bool drain(struct perf_event_mmap_page *ring, struct sample *first)
{
	const char *data = (const char *)ring + ring->data_offset;
	bool found = false;

	while (ring->data_tail != ring->data_head) {
		struct sample record;

		for (size_t i = 0; i < sizeof(record); i++)
			((char *)&record)[i] = data[(ring->data_tail + i) % RING_SIZE];
		ring->data_tail += record.header.size;
		if (!found && record.header.type == PERF_RECORD_SAMPLE) {
			*first = record;
			found = true;
		}
	}
	return found;
}

static void on_overflow(void)
{
	if (!count_at_signal)
		count_at_signal = read_counter(signalling_fd);
	SYS(ioctl(signalling_fd, PERF_EVENT_IOC_DISABLE, 0));
}

static long context_switches(void)
{
	struct rusage usage;

	SYS(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Returns false if a context switch has restarted the counter, which spoils the measurement. */
static bool print_skid(const struct workload *workload, struct perf_event_mmap_page *ring)
{
	long period = SKID_PERIOD, switches = context_switches();
	long laps = STRETCH / events_in(workload->lap) + 1;
	struct sample sample;
	bool came;

	count_at_signal = 0;
	SYS(ioctl(signalling_fd, PERF_EVENT_IOC_PERIOD, &period));
	SYS(ioctl(signalling_fd, PERF_EVENT_IOC_RESET, 0));
	SYS(ioctl(signalling_fd, PERF_EVENT_IOC_ENABLE, 0));
	for (long done = 0; !count_at_signal && done < LOST_AFTER; done += STRETCH)
		run_laps(workload->code, laps);
	SYS(ioctl(signalling_fd, PERF_EVENT_IOC_DISABLE, 0));
	came = drain(ring, &sample);
	if (context_switches() != switches)
		return false;
	if (came)
		printf("%ld %ld %lu\n", sample.count - period, count_at_signal - sample.count,
		       sample.ip);
	else
		puts("lost");
	return true;
}

static void skids(const struct workload *workload, long samples)
{
	struct perf_event_mmap_page *ring;

	signalling_fd = open_counter(branch_event, SKID_PERIOD, -1);
	ring = map_ring(signalling_fd);
	for (int i = 0; i < extras; i++)
		open_counter(extra_events[i], 0, signalling_fd);
	handle(SIGIO, on_overflow);
	SYS(fcntl(signalling_fd, F_SETOWN, getpid()));
	SYS(fcntl(signalling_fd, F_SETFL, O_ASYNC));
	while (samples)
		samples -= print_skid(workload, ring);
}

int main(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "+b:x:")) != -1) {
		CHECK(option != '?' && extras < MAX_EVENTS);
		if (option == 'b')
			branch_event = number(optarg);
		else
			extra_events[extras++] = number(optarg);
	}
	argc -= optind;
	argv += optind;
	CHECK(argc >= 3);
	if (!strcmp(argv[0], "count"))
		count(find_workload(argv[1]), number(argv[2]), argc > 3);
	else if (!strcmp(argv[0], "sample"))
		sample(number(argv[1]), argc - 2, argv + 2);
	else if (!strcmp(argv[0], "reload"))
		reload(number(argv[1]), number(argv[2]));
	else if (!strcmp(argv[0], "skids"))
		skids(find_workload(argv[1]), number(argv[2]));
	else
		errx(1, "unknown command %s", argv[0]);
	return 0;
}
