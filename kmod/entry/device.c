// SPDX-License-Identifier: GPL-2.0
/* /dev/ibudget: checks and copies what crosses the boundary that <linux/ibudget.h> describes. */

#include <linux/fdtable.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/task.h"
#include "entry/entry.h"
#include "thread/request.h"

#define HOLDING_FLAGS (IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC | IBUDGET_F_FOLLOW | IBUDGET_F_TURNS)
#define REPORTING_FLAGS (HOLDING_FLAGS | IBUDGET_F_PER_CPU | IBUDGET_F_LOG)
#define COMMON_FLAGS                                                                               \
	(REPORTING_FLAGS | IBUDGET_F_TOTAL | IBUDGET_F_MARGIN | IBUDGET_F_QUIET |                  \
	 IBUDGET_F_REST_STOPPED | IBUDGET_F_EXITKILL | IBUDGET_F_SIGNALS | IBUDGET_F_HALTS |       \
	 IBUDGET_F_REST_ASLEEP | IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE | IBUDGET_F_CALLS)
#define ARM_FLAGS (COMMON_FLAGS | IBUDGET_F_AT_EXEC | IBUDGET_F_MEMORY | IBUDGET_F_IF)
#define LEG_FLAGS (COMMON_FLAGS | IBUDGET_F_POSTPONE)
#define REARM_FLAGS                                                                                \
	(LEG_FLAGS | IBUDGET_F_IF | IBUDGET_F_KEEP_POINTS | IBUDGET_F_BEHIND | IBUDGET_F_RESTART | \
	 IBUDGET_F_SET_REGS | IBUDGET_F_RETIRE | IBUDGET_F_READINGS)

/* Each structure is at least as long as it was at first, when @last was its last member. */
#define GET_STRUCT(arg, to, last)                                                                  \
	get_struct(arg, offsetofend(typeof(*(to)), last), to, sizeof(*(to)))
#define MIN_EVENT_SIZE offsetofend(struct ibudget_event, args)
#define MIN_INFO_SIZE offsetofend(struct ibudget_info, reserved)
#define MIN_LEG_SIZE offsetofend(struct ibudget_leg, request.condition)

static int check_size(size_t size, size_t min_size)
{
	if (size < min_size)
		return -EINVAL;
	return size > PAGE_SIZE ? -E2BIG : 0;
}

static int get_size(void __user *arg, size_t min_size, u32 *size)
{
	return get_user(*size, (u32 __user *)arg) ?: check_size(*size, min_size);
}

static int get_struct(void __user *arg, size_t min_size, void *to, size_t to_size)
{
	u32 size;

	return get_size(arg, min_size, &size) ?: copy_struct_from_user(to, to_size, arg, size);
}

/* Keeps the caller's size in the structure's first field. */
static int put_struct(void __user *arg, u32 size, void *from, size_t from_size)
{
	size_t common = min_t(size_t, size, from_size);

	*(u32 *)from = size;
	if (copy_to_user(arg, from, common) || clear_user(arg + common, size - common))
		return -EFAULT;
	return 0;
}

static struct ibudget_points *copy_points(const struct ibudget_request *request)
{
	struct ibudget_points *points;
	struct ibudget_point *list;

	if (!request->nr_points)
		return NULL;
	if (request->nr_points > IBUDGET_MAX_POINTS)
		return ERR_PTR(-E2BIG);
	list = vmemdup_user(u64_to_user_ptr(request->points), request->nr_points * sizeof(*list));
	if (IS_ERR(list))
		return ERR_CAST(list);
	points = ibudget_points_create(list, request->nr_points);
	kvfree(list);
	return points;
}

static bool is_valid_call(const struct ibudget_request *request)
{
	if (request->call != IBUDGET_CALL_SUBSTITUTE)
		return request->call <= IBUDGET_CALL_RETURN;
	return request->substitute.nr < IBUDGET_NR_SYSCALLS &&
	       !ibudget_is_restart_code(request->result);
}

static int copy_registers(const struct ibudget_request *request, struct ibudget_registers *set)
{
	if (!(request->flags & IBUDGET_F_SET_REGS))
		return request->flags & IBUDGET_F_RETIRE ? -EINVAL : 0;
	if (copy_from_user(set, u64_to_user_ptr(request->registers), sizeof(*set)))
		return -EFAULT;
	return request->call == IBUDGET_CALL_ASK && ibudget_arch_may_set_regs(set) ? 0 : -EINVAL;
}

static int copy_readings(const struct ibudget_request *request, struct ibudget_readings *readings)
{
	if (!(request->flags & IBUDGET_F_READINGS))
		return 0;
	if (copy_from_user(readings, u64_to_user_ptr(request->readings), sizeof(*readings)))
		return -EFAULT;
	return ibudget_readings_are_valid(readings) ? 0 : -EINVAL;
}

static bool has_valid_branches(const struct ibudget_request *request)
{
	const struct ibudget_branches *branches = &request->branches;
	bool is_loose = request->flags & IBUDGET_F_LOOSE;

	if (!(request->flags & IBUDGET_F_BRANCHES))
		return !is_loose;
	return branches->event <= IBUDGET_BRANCHES_APPLE && !branches->reserved &&
	       branches->anchor < TASK_SIZE_MAX && !(is_loose && branches->anchor);
}

static bool has_valid_condition(const struct ibudget_request *request)
{
	const struct ibudget_condition *condition = &request->condition;

	if (!(request->flags & IBUDGET_F_IF))
		return true;
	if (condition->index == IBUDGET_IN_MEMORY)
		return !condition->reserved && IS_ALIGNED(condition->address, sizeof(u64));
	return !condition->reserved && condition->index < IBUDGET_NR_REGS;
}

/* Also copies what @request points to. */
static int check_request(const struct ibudget_request *request, u32 known_flags,
			 struct ibudget_pending_request *checked)
{
	int error;

	if ((request->flags & ~known_flags) || request->engine > IBUDGET_ENGINE_NONE ||
	    !is_valid_call(request) || request->reserved || !has_valid_branches(request) ||
	    !has_valid_condition(request) || !ibudget_calibration_is_valid(&request->calibration))
		return -EINVAL;
	if ((request->flags & IBUDGET_F_KEEP_POINTS) && request->nr_points)
		return -EINVAL;
	if ((request->flags & IBUDGET_F_LOG) && request->engine != IBUDGET_ENGINE_STEP)
		return -EINVAL;
	/* Nobody would learn of the hold, or of the news. */
	if ((request->flags & IBUDGET_F_QUIET) && (request->flags & REPORTING_FLAGS))
		return -EINVAL;

	*checked = (struct ibudget_pending_request){
		.count = request->count,
		.margin = request->flags & IBUDGET_F_MARGIN ? request->margin :
							      IBUDGET_DEFAULT_MARGIN,
		.flags = request->flags,
		.engine = request->engine,
		.call = request->call,
		.result = request->result,
		.substitute = request->substitute,
		.calibration = request->calibration,
		.calls = request->calls,
		.condition = request->condition,
	};
	if (request->flags & IBUDGET_F_BRANCHES)
		checked->branches = request->branches;
	memcpy(&checked->sets, request->sets, sizeof(checked->sets));
	error = copy_registers(request, &checked->registers) ?:
			copy_readings(request, &checked->readings);
	if (error)
		return error;
	checked->points = copy_points(request);
	return PTR_ERR_OR_ZERO(checked->points);
}

static long arm(struct ibudget_session *s, pid_t tid, struct ibudget_pending_request *checked)
{
	struct task_struct *task;
	int result;

	rcu_read_lock();
	task = get_pid_task(tid ? find_vpid(tid) : task_pid(current), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;
	result = ibudget_request_arm(s, task, checked);
	put_task_struct(task);
	return result;
}

/* Puts the reference that a look-up has given for the request that has had @result. */
static long put_thread(struct ibudget_thread *t, long result)
{
	ibudget_thread_put(t);
	return result;
}

static long rearm(struct ibudget_session *s, u32 number, struct ibudget_pending_request *checked)
{
	struct ibudget_thread *t = ibudget_thread_get_by_number(s, number);

	return t ? put_thread(t, ibudget_request_rearm(t, checked)) : -ESRCH;
}

static noinline_for_stack long arm_or_rearm(struct ibudget_session *s, void __user *arg, bool first)
{
	struct ibudget_pending_request checked;
	struct ibudget_request request;
	int result = GET_STRUCT(arg, &request, result) ?:
			     check_request(&request, first ? ARM_FLAGS : REARM_FLAGS, &checked);

	if (result)
		return result;
	result = first ? arm(s, request.tid, &checked) : rearm(s, request.thread, &checked);
	kvfree(checked.points);
	return result;
}

static int copy_leg(void __user *arg, u32 size, struct ibudget_pending_leg *checked)
{
	struct ibudget_leg leg;
	int error = copy_struct_from_user(&leg, sizeof(leg), arg, size);

	if (error)
		return error;
	if (leg.request.size != size - offsetof(struct ibudget_leg, request) ||
	    leg.request.nr_points || leg.request.call != IBUDGET_CALL_ASK ||
	    !IS_ALIGNED(leg.guard, sizeof(u64)))
		return -EINVAL;
	checked->thread = leg.request.thread;
	checked->pc = leg.pc;
	checked->guard = leg.guard;
	return check_request(&leg.request, LEG_FLAGS, &checked->request);
}

static noinline_for_stack long relay(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_pending_relay *checked;
	struct ibudget_relay relay;
	int error = GET_STRUCT(arg, &relay, legs) ?: check_size(relay.leg_size, MIN_LEG_SIZE);

	if (error || relay.flags || !relay.count)
		return error ?: -EINVAL;
	if (relay.count > IBUDGET_MAX_LEGS)
		return -E2BIG;
	checked = ibudget_relay_create(s->quota, relay.count);
	if (IS_ERR(checked))
		return PTR_ERR(checked);
	for (u32 i = 0; i < relay.count && !error; i++)
		error = copy_leg(u64_to_user_ptr(relay.legs) + i * relay.leg_size, relay.leg_size,
				 &checked->legs[i]);
	error = error ?: ibudget_request_relay(s, checked);
	ibudget_relay_put(checked);
	return error;
}

static long query(struct ibudget_session *s, struct ibudget_event __user *arg, bool cancel)
{
	struct ibudget_event status;
	struct ibudget_thread *t;
	u32 size, number;
	int error = get_size(arg, MIN_EVENT_SIZE, &size) ?: get_user(number, &arg->thread);

	if (error)
		return error;
	t = ibudget_thread_get_by_number(s, number);
	error = t ? put_thread(t, ibudget_request_query(t, &status, cancel)) : -ESRCH;
	return error ?: put_struct(arg, size, &status, sizeof(status));
}

static long control(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_control control;
	struct ibudget_thread *t;
	int error = GET_STRUCT(arg, &control, reserved);

	if (error || control.reserved)
		return error ?: -EINVAL;
	if (control.command == IBUDGET_C_SETTLE && !control.thread) {
		ibudget_queue_settle(&s->queue);
		return 0;
	}
	t = ibudget_thread_get_by_number(s, control.thread);
	return t ? put_thread(t, ibudget_request_control(t, control.command)) : -ESRCH;
}

static noinline_for_stack long intercept(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_intercept intercept;
	int error = GET_STRUCT(arg, &intercept, rules);

	if (error || intercept.flags)
		return error ?: -EINVAL;
	return ibudget_rules_set(&s->rules, &intercept);
}

static struct ibudget_thread *get_by_tid(struct ibudget_session *s, pid_t tid)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(pid_task(find_vpid(tid), PIDTYPE_PID));
	if (t && t->session == s)
		refcount_inc(&t->refs);
	else
		t = NULL;
	rcu_read_unlock();
	return t;
}

static long copy_memory(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_thread *t;
	struct ibudget_copy copy;
	int error = GET_STRUCT(arg, &copy, buffer);

	if (error || (copy.flags & ~(IBUDGET_M_WRITE | IBUDGET_M_BY_THREAD)) || !copy.length)
		return error ?: -EINVAL;
	t = get_by_tid(s, copy.tid);
	return t ? put_thread(t, ibudget_memory_copy(&t->memory, s->quota, &copy)) : -ESRCH;
}

static long is_shared_or_borrow(struct ibudget_session *s, void __user *arg, bool borrows)
{
	struct ibudget_object object;
	struct ibudget_thread *t;
	int error = GET_STRUCT(arg, &object, address);

	if (error || object.flags || object.fd < -1)
		return error ?: -EINVAL;
	t = get_by_tid(s, object.tid);
	if (!t)
		return -ESRCH;
	return put_thread(t, borrows ? ibudget_memory_borrow(&t->memory, object.fd) :
				       ibudget_request_is_shared(t, &object));
}

static long mark(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_marks marks;
	struct ibudget_thread *t;
	int result = GET_STRUCT(arg, &marks, addresses);
	u64 *addresses;

	if (result || marks.flags || !marks.count)
		return result ?: -EINVAL;
	if (marks.count > IBUDGET_MAX_MARKS)
		return -E2BIG;
	addresses = vmemdup_user(u64_to_user_ptr(marks.addresses), marks.count * sizeof(u64));
	if (IS_ERR(addresses))
		return PTR_ERR(addresses);
	t = ibudget_thread_get_by_number(s, marks.thread);
	result = t ? put_thread(t, ibudget_request_mark(t, addresses, marks.count)) : -ESRCH;
	kvfree(addresses);
	return result;
}

static long set_parting(struct ibudget_session *s, void __user *arg)
{
	struct ibudget_parting parting;
	struct ibudget_thread *t;
	int error = GET_STRUCT(arg, &parting, address);

	if (error || parting.flags || !IS_ALIGNED(parting.address, sizeof(parting.value)))
		return error ?: -EINVAL;
	t = ibudget_thread_get_by_number(s, parting.thread);
	return t ? put_thread(t, ibudget_request_parting(t, &parting)) : -ESRCH;
}

static long create_log(struct ibudget_session *s, struct ibudget_log_setup __user *arg)
{
	struct ibudget_log_setup setup;
	struct ibudget_log *log;
	int error = GET_STRUCT(arg, &setup, record_size);

	log = error ? ERR_PTR(error) : ibudget_log_create(&setup, s->quota, &s->queue);
	if (IS_ERR(log))
		return PTR_ERR(log);
	if (!cmpxchg(&s->log, NULL, log))
		return put_user(setup.record_size, &arg->record_size);
	ibudget_log_destroy(log, s->quota);
	return -EEXIST;
}

static long advance_log(struct ibudget_session *s, struct ibudget_log_position __user *arg)
{
	struct ibudget_log_position position;
	int error = GET_STRUCT(arg, &position, head);

	if (error || position.reserved)
		return error ?: -EINVAL;
	error = ibudget_log_advance(ibudget_session_log(s), &position);
	return error ?: put_user(position.head, &arg->head);
}

static long get_info(void __user *arg)
{
	struct ibudget_info info = {
		.flags = ibudget_counter_info_flags(),
		.margin = IBUDGET_DEFAULT_MARGIN,
		.max_threads = ibudget_quota_max_threads(),
	};
	u32 size;

	return get_size(arg, MIN_INFO_SIZE, &size) ?: put_struct(arg, size, &info, sizeof(info));
}

static long ibudget_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct ibudget_session *s = file->private_data;
	void __user *arg = (void __user *)address;

	if (!ibudget_may_use(&s->owner))
		return -EPERM;
	switch (command) {
	case IBUDGET_INFO:
		return get_info(arg);
	case IBUDGET_ARM:
	case IBUDGET_REARM:
		return arm_or_rearm(s, arg, command == IBUDGET_ARM);
	case IBUDGET_QUERY:
	case IBUDGET_CANCEL:
		return query(s, arg, command == IBUDGET_CANCEL);
	case IBUDGET_INTERCEPT:
		return intercept(s, arg);
	case IBUDGET_CONTROL:
		return control(s, arg);
	case IBUDGET_LOG_CREATE:
		return create_log(s, arg);
	case IBUDGET_LOG_ADVANCE:
		return advance_log(s, arg);
	case IBUDGET_COPY:
		return copy_memory(s, arg);
	case IBUDGET_IS_SHARED:
	case IBUDGET_BORROW:
		return is_shared_or_borrow(s, arg, command == IBUDGET_BORROW);
	case IBUDGET_MARK:
		return mark(s, arg);
	case IBUDGET_PARTING:
		return set_parting(s, arg);
	case IBUDGET_RELAY:
		return relay(s, arg);
	default:
		return -ENOTTY;
	}
}

static int await_event(struct ibudget_session *s, struct file *file)
{
	if (!(file->f_flags & O_NONBLOCK) &&
	    wait_event_interruptible(s->queue.readers, ibudget_queue_is_readable(&s->queue) ||
							       READ_ONCE(s->queue.closed)))
		return -ERESTARTSYS;
	if (READ_ONCE(s->queue.closed))
		return -EPIPE;
	return ibudget_queue_is_readable(&s->queue) || !(file->f_flags & O_NONBLOCK) ? 0 : -EAGAIN;
}

static ssize_t ibudget_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct ibudget_session *s = file->private_data;
	struct ibudget_event event;
	int error;

	if (!ibudget_may_use(&s->owner))
		return -EPERM;
	size = min_t(size_t, size, PAGE_SIZE);
	error = check_size(size, MIN_EVENT_SIZE);
	if (error)
		return error;

	do {
		/* Find a bad buffer out before an event is taken for it. */
		error = await_event(s, file) ?: (clear_user(buffer, size) ? -EFAULT : 0);
		if (error)
			return error;
	} while (!ibudget_request_event(s, &event));
	return put_struct(buffer, size, &event, sizeof(event)) ?: size;
}

static __poll_t ibudget_poll(struct file *file, poll_table *wait)
{
	struct ibudget_session *s = file->private_data;

	poll_wait(file, &s->queue.readers, wait);
	if (READ_ONCE(s->queue.closed))
		return EPOLLHUP;
	return ibudget_queue_is_readable(&s->queue) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int ibudget_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ibudget_session *s = file->private_data;

	return ibudget_may_use(&s->owner) ? ibudget_log_map(ibudget_session_log(s), vma) : -EPERM;
}

static int ibudget_open(struct inode *inode, struct file *file)
{
	struct ibudget_session *s = ibudget_request_open();

	if (IS_ERR(s))
		return PTR_ERR(s);
	file->private_data = s;
	return stream_open(inode, file);
}

static int is_same_file(const void *wanted, struct file *file, unsigned int fd)
{
	return file == wanted;
}

/* A held child can never close the copy that it inherited, so the owner's last close decides. */
static int ibudget_flush(struct file *file, fl_owner_t files)
{
	struct ibudget_session *s = file->private_data;

	if (task_tgid(current) != s->owner.process)
		return 0;
	/* A thread that exits has no table any more, and its siblings may have another. */
	if (current->files ? !iterate_fd(current->files, 0, is_same_file, file) :
			     !atomic_read(&current->signal->live))
		ibudget_request_close(s);
	return 0;
}

static int ibudget_release(struct inode *inode, struct file *file)
{
	ibudget_request_close(file->private_data);
	ibudget_session_put(file->private_data);
	return 0;
}

static const struct file_operations ibudget_fops = {
	.owner = THIS_MODULE,
	.open = ibudget_open,
	.flush = ibudget_flush,
	.release = ibudget_release,
	.read = ibudget_read,
	.poll = ibudget_poll,
	.mmap = ibudget_mmap,
	.unlocked_ioctl = ibudget_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice ibudget_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &ibudget_fops,
	.mode = 0660,
};
