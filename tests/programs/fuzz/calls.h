/* SPDX-License-Identifier: GPL-2.0 */
/* Random calls of the device: most of them well formed, so that they get deep into the module. */
#ifndef CALLS_H
#define CALLS_H

#include <sys/param.h>

#include "arena.h"

/* Readable, and not writable. */
extern char __executable_start[]; /* NOLINT(*reserved-identifier,cert-dcl*) */

static inline void note_thread(unsigned int thread)
{
	arena->recent[thread % RECENT_THREADS] = thread;
}

static inline unsigned int some_thread(void)
{
	for (int tries = 0; tries < RECENT_THREADS; tries++) {
		unsigned int thread = PICK(arena->recent);

		if (thread)
			return thread;
	}
	return below(20);
}

static inline void forget_thread(unsigned int thread)
{
	if (arena->recent[thread % RECENT_THREADS] == thread)
		arena->recent[thread % RECENT_THREADS] = 0;
}

/* <linux/ibudget.h> lists these. */
static inline void note_error(int error)
{
	static const int known[] = { EFAULT, EINVAL, E2BIG,    ENOMEM, EPERM,  ESRCH,  EBUSY,
				     EUSERS, EDQUOT, EALREADY, EPIPE,  ENOTTY, EAGAIN, EINTR,
				     EEXIST, ENODEV, EACCES,   EIO,    EBADF };
	size_t i = 0;

	while (i < ARRAY_SIZE(known) && known[i] != error)
		i++;
	if (i == ARRAY_SIZE(known))
		errx(1, "an error that the interface does not have: %s", strerror(error));
	arena->errors[error]++;
}

static __thread _Alignas(uint64_t) unsigned char damaged[2 * PAGE];

/* Returns the structure, or now and then a damaged copy of it or a bad address. */
static inline void *maybe_damage(void *structure, size_t size, size_t damageable)
{
	unsigned char *copy = damaged;
	static const uint32_t sizes[] = { 0, 4, 7, 100, PAGE - 1, PAGE, PAGE + 1, ~0U };
	void *const addresses[] = { NULL, (void *)-PAGE, __executable_start, (void *)(1UL << 47) };

	if (!one_in(8))
		return structure;
	memset(damaged, 0, sizeof(damaged));
	memcpy(copy, structure, size);
	switch (below(4)) {
	case 0:
		return PICK(addresses);
	case 1:
		memcpy(copy, &PICK(sizes), sizeof(sizes[0]));
		copy[size + below(64)] = below(2);
		break;
	default:
		for (unsigned long flips = 1 + below(3); flips; flips--)
			copy[below(damageable)] ^= 1 << below(8);
	}
	return copy;
}

static inline int call(int fd, unsigned long command, void *argument)
{
	int result = ioctl(fd, command, argument);

	arena->ioctls++;
	if (result < 0)
		note_error(errno);
	else
		arena->accepted[_IOC_NR(command)]++;
	return result;
}

static inline uint64_t some_count(void)
{
	static const uint64_t edges[] = { 0, 1, 1ULL << 32, 1ULL << 63, ~1ULL, IBUDGET_UNLIMITED };

	return one_in(3) ? PICK(edges) : below(1UL << below(17));
}

static inline uint32_t some_flags(uint32_t extra)
{
	uint32_t flags = one_in(16) ? 0 : IBUDGET_F_HOLD;

	flags |= one_in(4) ? 0 : IBUDGET_F_FOLLOW;
	flags |= one_in(2) ? IBUDGET_F_MARGIN : 0;
	flags |= one_in(2) ? IBUDGET_F_HOLD_AT_EXEC : 0;
	flags |= one_in(8) ? IBUDGET_F_TOTAL : 0;
	flags |= one_in(4) ? IBUDGET_F_PER_CPU : 0;
	flags |= one_in(2) ? IBUDGET_F_SIGNALS : 0;
	flags |= one_in(4) ? IBUDGET_F_HALTS : 0;
	flags |= one_in(4) ? IBUDGET_F_REST_ASLEEP : 0;
	flags |= one_in(8) ? extra : 0;
	return one_in(32) ? IBUDGET_F_QUIET : flags;
}

/* Static programs all start at one address, so these fall in the victims' code. */
static inline void add_points(struct ibudget_request *request)
{
	static __thread struct ibudget_point points[IBUDGET_MAX_POINTS];
	unsigned long pc = (unsigned long)__executable_start + PAGE + below(PAGE);

	request->nr_points = one_in(16) ? 1 + below(IBUDGET_MAX_POINTS) : 1 + below(6);
	request->points = (unsigned long)points;
	for (unsigned int i = 0; i < request->nr_points; i++)
		points[i] = (struct ibudget_point){ pc += 1 + below(4), 1 + below(3) };
	if (one_in(2) && arena->busy_pc)
		points[0].pc = arena->busy_pc;
}

static inline void add_calibration(struct ibudget_calibration *calibration)
{
	calibration->model = below(IBUDGET_MODEL_AMD_FAR_BRANCHES + 2);
	calibration->weight = calibration->model ? 1 + below(1UL << below(18)) : 0;
	calibration->min_period = one_in(2) ? some_count() : 0;
	calibration->error_per_entry = one_in(2) ? some_count() : 0;
	calibration->error_per_million = one_in(2) ? some_count() : 0;
}

static inline void add_branches(struct ibudget_request *request)
{
	request->flags |= IBUDGET_F_BRANCHES | (one_in(4) ? IBUDGET_F_LOOSE : 0);
	request->branches.count = some_count();
	request->branches.margin = one_in(4) ? some_count() : below(200);
	request->branches.event =
		one_in(2) ? IBUDGET_BRANCHES_ICE_LAKE : below(IBUDGET_BRANCHES_APPLE + 2);
	if (one_in(request->flags & IBUDGET_F_LOOSE ? 16 : 2))
		request->branches.anchor = one_in(8) ? some_count() : arena->busy_pc;
}

static inline void add_condition(struct ibudget_request *request)
{
	const unsigned long places[] = { SCRATCH_PAGE, SECRET_PAGE, 0, -PAGE,
					 (unsigned long)arena };

	request->flags |= IBUDGET_F_IF;
	request->condition = (struct ibudget_condition){
		.index = one_in(2) ? IBUDGET_IN_MEMORY : below(IBUDGET_NR_REGS + 2),
		.address = PICK(places) + (one_in(16) ? 4 : 8) * below(8),
		.mask = some_count(),
		.value = some_count(),
	};
}

/* IBUDGET_F_POSTPONE offers any call, also one that a victim needs. So its threads get no answers. */
static inline void keep_harmless(struct ibudget_request *request)
{
	if (request->thread % 3)
		request->flags &= ~IBUDGET_F_POSTPONE;
	else if (request->call == IBUDGET_CALL_RETURN || request->call == IBUDGET_CALL_SUBSTITUTE)
		request->call = IBUDGET_CALL_RUN;
}

/* What a leg of a relay can have too. */
static inline void add_budget(struct ibudget_request *request)
{
	request->size = sizeof(*request);
	request->count = one_in(3) ? IBUDGET_UNLIMITED : some_count();
	request->margin = one_in(4) ? some_count() : below(700);
	request->engine = below(IBUDGET_ENGINE_NONE + 1);
	request->flags |= one_in(4) ? IBUDGET_F_CALLS : 0;
	request->calls = one_in(4) ? some_count() : below(8);
	if (one_in(3))
		add_branches(request);
	if (one_in(6))
		add_calibration(&request->calibration);
	for (int set = 0; set < IBUDGET_NR_SETS; set++)
		memset(request->sets[set], (int)below(256), sizeof(request->sets[set]));
	if (request->engine == IBUDGET_ENGINE_STEP && one_in(2))
		request->flags |= IBUDGET_F_LOG;
}

static inline int send_request(int fd, unsigned long command, struct ibudget_request *request)
{
	void *argument;

	add_budget(request);
	if (one_in(5))
		add_points(request);
	if (one_in(request->nr_points ? 2 : 16))
		add_condition(request);
	/* The C library aborts at a result that the kernel could not have given. */
	argument =
		maybe_damage(request, sizeof(*request), offsetof(struct ibudget_request, result));
	keep_harmless(argument == damaged ? argument : request);
	return call(fd, command, argument);
}

static inline int call_arm(int fd, pid_t tid)
{
	struct ibudget_request request = { .tid = tid, .flags = some_flags(IBUDGET_F_AT_EXEC) };
	int thread;

	request.flags |= one_in(2) ? IBUDGET_F_TURNS : 0;
	request.flags |= one_in(4) ? 0 : IBUDGET_F_MEMORY;
	thread = send_request(fd, IBUDGET_ARM, &request);
	if (thread > 0)
		note_thread(thread);
	return thread;
}

/* A victim can take the result of any of these for that of an intercepted call. */
static inline struct ibudget_substitute some_substitute(void)
{
	static const uint64_t calls[] = { SYS_ppoll, SYS_ppoll, SYS_sched_yield };

	return (struct ibudget_substitute){
		.nr = one_in(16) ? (uint64_t)IBUDGET_NR_SYSCALLS << below(55) : PICK(calls)
	};
}

static inline enum ibudget_call some_decision(void)
{
	return one_in(4) ? IBUDGET_CALL_SUBSTITUTE : below(IBUDGET_CALL_SUBSTITUTE + 2);
}

/* Only for a call whose address is that of a time. */
static inline struct ibudget_readings some_readings(void)
{
	struct ibudget_readings readings = { .time = some_count(),
					     .step = some_count(),
					     .count = some_count(),
					     .until = some_count() };

	readings.dials[below(IBUDGET_NR_DIALS)] =
		(struct ibudget_dial){ .nr = SYS_clock_gettime,
				       .keys = below(4),
				       .unit = some_count(),
				       .key_arg = one_in(8) ? below(2 * IBUDGET_NR_ARGS) : 0,
				       .address_arg = one_in(8) ? IBUDGET_NR_ARGS : 1,
				       .origin = some_count() };
	return readings;
}

static inline void call_rearm(int fd, unsigned int thread, enum ibudget_call decision)
{
	struct ibudget_readings readings = some_readings();
	struct ibudget_request request = { .thread = thread,
					   .flags = some_flags(IBUDGET_F_KEEP_POINTS),
					   .call = decision,
					   .result = one_in(2) ? 0 : -EINTR,
					   .substitute = some_substitute(),
					   .readings = (uintptr_t)&readings };

	request.flags |= one_in(3) ? IBUDGET_F_READINGS : 0;
	request.flags |= one_in(4) ? IBUDGET_F_BEHIND : 0;
	request.flags |= one_in(4) ? IBUDGET_F_RESTART : 0;
	request.flags |= one_in(2) ? IBUDGET_F_POSTPONE : 0;
	if (send_request(fd, IBUDGET_REARM, &request) < 0 && errno == ESRCH)
		forget_thread(thread);
}

/* Most legs are plain and short, or no relay would be accepted and get far. */
static inline void call_relay(int fd, unsigned int first)
{
	static __thread struct ibudget_leg legs[64];
	struct ibudget_relay relay = { sizeof(relay), 0, below(1UL << below(7)) + !one_in(32),
				       sizeof(legs[0]), (uintptr_t)legs };

	for (unsigned int i = 0; i < relay.count; i++) {
		legs[i] = (struct ibudget_leg){
			.pc = one_in(32) ? arena->busy_pc : 0,
			.guard = one_in(32) ? (uintptr_t)arena + 4 * below(64) : 0,
			.request = { .size = sizeof(legs[i].request),
				     .thread = i && one_in(relay.count) ? some_thread() : first,
				     .flags = IBUDGET_F_HOLD | IBUDGET_F_FOLLOW,
				     .count = below(30),
				     .engine = IBUDGET_ENGINE_STEP },
		};
		if (!one_in(relay.count))
			continue;
		legs[i].request.flags = some_flags(IBUDGET_F_POSTPONE);
		add_budget(&legs[i].request);
		keep_harmless(&legs[i].request);
	}
	call(fd, IBUDGET_RELAY, maybe_damage(&relay, sizeof(relay), sizeof(relay)));
}

static inline void call_query(int fd, unsigned long command, unsigned int thread)
{
	struct ibudget_event status = { .size = sizeof(status), .thread = thread };
	void *argument = maybe_damage(&status, sizeof(status), sizeof(status));

	if (call(fd, command, argument) < 0) {
		if (errno == ESRCH && argument == &status)
			forget_thread(thread);
	} else if (argument == &status) {
		CHECK_EQ(status.type, IBUDGET_EVENT_STATUS);
		CHECK_EQ(status.thread, thread);
		CHECK_EQ(!!(status.flags & IBUDGET_E_RELEASED), command == IBUDGET_CANCEL);
	}
}

static inline void call_control(int fd, unsigned int thread, unsigned int command)
{
	struct ibudget_control control = { sizeof(control), thread, command, one_in(64) };

	/* A damaged command could be a signal that kills. */
	call(fd, IBUDGET_CONTROL,
	     maybe_damage(&control, sizeof(control), offsetof(struct ibudget_control, command)));
}

/* The owner may have armed itself, so only signals that do no harm, and numbers that name none. */
static inline void call_signal(int fd, unsigned int thread)
{
	static const unsigned int numbers[] = { SIGUSR1, SIGUSR1, SIGWINCH, SIGCONT, 0, NSIG };

	call_control(fd, thread, IBUDGET_C_SIGNAL(PICK(numbers)));
}

static inline uint8_t some_rule(void)
{
	if (one_in(8))
		return IBUDGET_RULE_IF_IN(below(IBUDGET_NR_ARGS), below(IBUDGET_NR_SETS));
	if (one_in(2))
		return below(2);
	return below(one_in(2) ? IBUDGET_RULE_IF_BIT(0, 0) :
				 IBUDGET_RULE_IF_IN(IBUDGET_NR_ARGS, 8));
}

/* In front of only such calls as a victim can do without: the owner may answer them. */
static inline void call_intercept(int fd)
{
	static const int calls[] = { SYS_getppid, SYS_clock_nanosleep, SYS_futex, SYS_sched_yield,
				     SYS_clock_gettime };
	static const int others[] = { SYS_mprotect, SYS_execve, SYS_clone, SYS_rt_sigreturn };
	struct ibudget_intercept rules = { .size = sizeof(rules) };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		rules.rules[calls[i]] = some_rule();
		rules.behind[calls[i]] = some_rule();
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		rules.behind[others[i]] = some_rule();
	call(fd, IBUDGET_INTERCEPT,
	     maybe_damage(&rules, sizeof(rules), offsetof(struct ibudget_intercept, rules)));
}

/* A write goes only where no thread may write, or to the page that each program has for it. */
static inline void call_copy(int fd, pid_t tid)
{
	static __thread char bytes[2 * PAGE];
	const unsigned long places[] = { SCRATCH_PAGE, SCRATCH_PAGE,
					 SECRET_PAGE,  0,
					 -PAGE,	       (unsigned long)__executable_start };
	struct ibudget_copy copy = { .size = sizeof(copy),
				     .flags = below(4),
				     .tid = tid,
				     .length = below(1UL << below(14)),
				     .address = PICK(places) + below(PAGE),
				     .buffer = one_in(16) ? 0 : (unsigned long)bytes };
	void *argument = maybe_damage(&copy, sizeof(copy), offsetof(struct ibudget_copy, address));
	unsigned long page = copy.address & -PAGE, offset = copy.address - page;
	int moved = call(fd, IBUDGET_COPY, argument);

	if (moved < 0 || argument != &copy)
		return;
	CHECK_EQ(moved, MIN(copy.length, PAGE - offset));
	if (page == SECRET_PAGE)
		CHECK(copy.flags & IBUDGET_M_BY_THREAD);
	else if (page != SCRATCH_PAGE)
		CHECK(page == (unsigned long)__executable_start && !(copy.flags & IBUDGET_M_WRITE));
}

static inline void call_is_shared(int fd, pid_t tid)
{
	struct ibudget_object object = { sizeof(object), 0, tid, (int)below(12) - 4,
					 one_in(2) ? (unsigned long)arena : SCRATCH_PAGE };

	CHECK(call(fd, IBUDGET_IS_SHARED, maybe_damage(&object, sizeof(object), sizeof(object))) <=
	      1);
}

static inline void call_borrow(int fd, pid_t tid)
{
	struct ibudget_object object = { sizeof(object), 0, tid, (int)below(8) - 2, 0 };
	int copy = call(fd, IBUDGET_BORROW,
			maybe_damage(&object, sizeof(object), offsetof(struct ibudget_object, fd)));

	if (copy < 0)
		return;
	CHECK_EQ(fcntl(copy, F_GETFD), FD_CLOEXEC);
	close(copy);
}

/* Of these places only the first can take a mark. */
static inline void call_mark(int fd, unsigned int thread)
{
	__u64 addresses[] = { arena->question_pc + READ_COUNTER_MARK, SCRATCH_PAGE + below(PAGE),
			      SECRET_PAGE, (unsigned long)arena, -below(PAGE) };
	struct ibudget_marks marks = { sizeof(marks), 0, thread, below(ARRAY_SIZE(addresses) + 1),
				       one_in(16) ? 0 : (unsigned long)addresses };

	CHECK(call(fd, IBUDGET_MARK,
		   maybe_damage(&marks, sizeof(marks), offsetof(struct ibudget_marks, count))) <=
	      1);
}

/* As for a copy, the word goes only where it does no harm. */
static inline void call_parting(int fd, unsigned int thread)
{
	const unsigned long places[] = { SCRATCH_PAGE, SECRET_PAGE, 0, -PAGE,
					 (unsigned long)__executable_start };
	struct ibudget_parting parting = { sizeof(parting), 0, thread, below(~0U),
					   PICK(places) + 2 * below(4) };

	call(fd, IBUDGET_PARTING,
	     maybe_damage(&parting, sizeof(parting), offsetof(struct ibudget_parting, address)));
}

/* Another caller may have sent the thread elsewhere by now, so each set is empty or is refused. */
static inline void call_set_regs(int fd, unsigned int thread)
{
	struct ibudget_registers set = {
		.mask = one_in(4) ? below(~0U) | 1ULL << (THREAD_POINTER_INDEX + below(29)) : 0
	};
	struct ibudget_request request = {
		.size = sizeof(request),
		.flags = some_flags(IBUDGET_F_KEEP_POINTS) | IBUDGET_F_SET_REGS,
		.thread = thread,
		.count = some_count(),
		.engine = below(IBUDGET_ENGINE_NONE + 1),
		.registers = one_in(16) ? 0 : (unsigned long)&set,
	};

	request.flags |= one_in(4) ? 0 : IBUDGET_F_RETIRE;
	call(fd, IBUDGET_REARM, &request);
}

static inline void call_info(int fd)
{
	struct ibudget_info info = { .size = sizeof(info) };

	call(fd, one_in(4) ? _IO(IBUDGET_IOC, 128 + below(128)) : IBUDGET_INFO,
	     maybe_damage(&info, sizeof(info), sizeof(info)));
}

static inline void call_log_create(int fd)
{
	struct ibudget_log_setup setup = { sizeof(setup), below(2), 8U << below(7), 0 };

	call(fd, IBUDGET_LOG_CREATE, maybe_damage(&setup, sizeof(setup), sizeof(setup)));
}

/* Learns the head, and then mostly gives all the room back. */
static inline void call_log_advance(int fd)
{
	struct ibudget_log_position position = { .size = sizeof(position), .tail = arena->tail };

	if (call(fd, IBUDGET_LOG_ADVANCE, &position) < 0)
		return;
	CHECK(position.head >= position.tail);
	position.tail = position.head;
	if (one_in(16))
		position.tail = some_count();
	if (!call(fd, IBUDGET_LOG_ADVANCE, &position))
		arena->tail = position.tail;
}

/* The ring is the caller's to scribble on. */
static inline void call_mmap(int fd)
{
	size_t size = PAGE << below(3);
	char *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, one_in(8) ? MAP_PRIVATE : MAP_SHARED,
			  fd, (off_t)(PAGE * below(2)));

	if (ring == MAP_FAILED) {
		note_error(errno);
		return;
	}
	memset(ring, (int)below(256), PAGE);
	arena->races[MAPS]++;
	SYS(munmap(ring, size));
}

static inline void check_event(const struct ibudget_event *event)
{
	CHECK(event->type < MAX_EVENT_TYPES);
	/* Cancelling a thread whose count is split by CPU queues its last status. */
	CHECK(event->type != IBUDGET_EVENT_STATUS || (event->flags & IBUDGET_E_RELEASED));
	CHECK(event->thread <= event->threads);
	CHECK_EQ(!event->thread,
		 event->type == IBUDGET_EVENT_QUIET || event->type == IBUDGET_EVENT_LOG);
	CHECK(memchr(event->name, 0, sizeof(event->name)));
	CHECK(!(event->flags & IBUDGET_E_HELD) || !(event->flags & IBUDGET_E_RELEASED));
	CHECK(!(event->flags & IBUDGET_E_HELD) || (event->flags & IBUDGET_E_REGS));
	/* No address of the kernel's. */
	CHECK((int64_t)event->pc >= 0 && (int64_t)event->sp >= 0);
	arena->events[event->type]++;
}

/* Mostly answers the event as an owner would. Returns whether there was one. */
static inline bool call_read(int fd)
{
	struct ibudget_event event = { 0 };

	if (read(fd, one_in(32) ? __executable_start : (char *)&event,
		 one_in(32) ? below(sizeof(event)) : sizeof(event)) < 0) {
		note_error(errno);
		return false;
	}
	check_event(&event);
	if (event.flags & IBUDGET_E_PASSED) {
		CHECK_EQ(event.type, IBUDGET_EVENT_EXPIRED);
		arena->races[PASSES]++;
		return true;
	}
	if (event.flags & IBUDGET_E_RELEASED)
		forget_thread(event.thread);
	else if (event.thread)
		note_thread(event.thread);
	if (event.type == IBUDGET_EVENT_LOG)
		call_log_advance(fd);
	if (event.type == IBUDGET_EVENT_BLOCKED && one_in(2))
		call_control(fd, event.thread, IBUDGET_C_TIME_OUT);
	if (event.type == IBUDGET_EVENT_WOKEN && one_in(2))
		call_control(fd, event.thread, IBUDGET_C_FAULT);
	if (event.thread)
		call_copy(fd, event.tid);
	if ((event.flags & IBUDGET_E_HELD) && one_in(2))
		call_mark(fd, event.thread);
	if ((event.flags & IBUDGET_E_HELD) && one_in(8))
		call_parting(fd, event.thread);
	if ((event.flags & IBUDGET_E_HELD) && one_in(16))
		call_set_regs(fd, event.thread);
	/* Only its release takes it past the mark. */
	if (event.type == IBUDGET_EVENT_MARK && one_in(4))
		call_query(fd, IBUDGET_CANCEL, event.thread);
	if ((event.flags & IBUDGET_E_HELD) && one_in(6))
		call_relay(fd, event.thread);
	else if ((event.flags & IBUDGET_E_HELD) && !one_in(8))
		call_rearm(fd, event.thread,
			   event.type == IBUDGET_EVENT_SYSCALL ? some_decision() : 0);
	return true;
}

static inline void call_anything(int fd)
{
	unsigned long choice = below(127);

	if (choice < 35)
		call_read(fd);
	else if (choice < 60)
		call_rearm(fd, some_thread(), one_in(8) ? some_decision() : 0);
	else if (choice < 80)
		call_query(fd, IBUDGET_QUERY, some_thread());
	else if (choice < 81)
		call_query(fd, IBUDGET_CANCEL, some_thread());
	else if (choice < 90)
		call_control(fd, some_thread(), below(IBUDGET_C_HOLD + 1));
	else if (choice < 94)
		call_intercept(fd);
	else if (choice < 97)
		call_arm(fd, PICK(arena->victim) ?: 1);
	else if (choice < 100)
		call_info(fd);
	else if (choice < 102)
		call_log_create(fd);
	else if (choice < 106)
		call_log_advance(fd);
	else if (choice < 112)
		call_copy(fd, PICK(arena->victim));
	else if (choice < 114)
		call_is_shared(fd, PICK(arena->victim));
	else if (choice < 115)
		call_mark(fd, some_thread());
	else if (choice < 116)
		call_parting(fd, some_thread());
	else if (choice < 117)
		call_set_regs(fd, some_thread());
	else if (choice < 120)
		call_borrow(fd, PICK(arena->victim));
	else if (choice < 122)
		call_signal(fd, some_thread());
	else if (choice < 123)
		call_control(fd, one_in(8) ? some_thread() : 0, IBUDGET_C_SETTLE);
	else if (choice < 125)
		call_relay(fd, some_thread());
	else
		call_mmap(fd);
}

#endif
