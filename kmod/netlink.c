// SPDX-License-Identifier: GPL-2.0

#include <linux/pid_namespace.h>
#include <net/genetlink.h>

#include "compat.h"
#include "thread.h"

/* Room for every attribute. */
#define MESSAGE_SIZE 160

static struct genl_family family;

static u32 state_of(const struct ibudget_thread *t)
{
	switch (READ_ONCE(t->machine.state)) {
	case IBUDGET_AWAITING_EXEC:
		return IBUDGET_NL_AWAITING_EXEC;
	case IBUDGET_COUNTING:
		return IBUDGET_NL_COUNTING;
	case IBUDGET_STEPPING:
		return IBUDGET_NL_STEPPING;
	case IBUDGET_HELD:
		return IBUDGET_NL_HELD;
	default:
		return IBUDGET_NL_FOLLOWED;
	}
}

static int put_thread(struct sk_buff *skb, struct ibudget_thread *t, u64 instructions,
		      struct pid_namespace *pids, struct user_namespace *users)
{
	const struct ibudget_owner *owner = &t->session->owner;
	u64 budget = READ_ONCE(t->announced.limit);
	char name[TASK_COMM_LEN];

	get_task_comm(name, t->task);
	return nla_put_u32(skb, IBUDGET_NL_ATTR_TID, task_pid_nr_ns(t->task, pids)) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_PID, task_tgid_nr_ns(t->task, pids)) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_OWNER, pid_nr_ns(owner->process, pids)) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_UID, from_kuid_munged(users, owner->cred->uid)) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_THREAD, t->number) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_ENGINE, READ_ONCE(t->machine.engine)) ||
	       nla_put_u32(skb, IBUDGET_NL_ATTR_STATE, state_of(t)) ||
	       nla_put_string(skb, IBUDGET_NL_ATTR_NAME, name) ||
	       nla_put_u64_64bit(skb, IBUDGET_NL_ATTR_BUDGET, budget, IBUDGET_NL_ATTR_PAD) ||
	       nla_put_u64_64bit(skb, IBUDGET_NL_ATTR_INSTRUCTIONS, instructions,
				 IBUDGET_NL_ATTR_PAD);
}

/* Under t->lock. */
static u64 count_of(struct ibudget_thread *t)
{
	return ibudget_thread_count(t, ibudget_counter_peek(&t->counter));
}

static void announce(struct ibudget_thread *t, enum ibudget_nl_command command)
{
	struct sk_buff *skb;
	void *header = NULL;

	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	skb = genlmsg_new(MESSAGE_SIZE, GFP_KERNEL | __GFP_NOWARN);
	if (skb)
		header = genlmsg_put(skb, 0, 0, &family, 0, command);
	if (!header || put_thread(skb, t, count_of(t), &init_pid_ns, &init_user_ns)) {
		nlmsg_free(skb);
		genl_set_err(&family, &init_net, 0, 0, -ENOBUFS);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
}

static void announce_end(struct ibudget_thread *t, enum ibudget_nl_command command)
{
	if (!t->announced.live)
		return;
	announce(t, command);
	t->announced.live = false;
}

/* Going on after an execve or a stop point with the same limit is no new budget. */
void ibudget_netlink_armed(struct ibudget_thread *t)
{
	bool counts = t->machine.engine != IBUDGET_ENGINE_NONE;

	if (counts && t->announced.live && t->announced.limit == t->machine.limit)
		return;
	ibudget_netlink_cancelled(t);
	WRITE_ONCE(t->announced.limit, counts ? t->machine.limit : IBUDGET_UNLIMITED);
	t->announced.live = counts;
	if (counts)
		announce(t, IBUDGET_NL_ARMED);
}

void ibudget_netlink_stopped(struct ibudget_thread *t, u32 event)
{
	switch (event) {
	case IBUDGET_EVENT_EXPIRED:
		announce_end(t, IBUDGET_NL_EXPIRED);
		break;
	case IBUDGET_EVENT_OVERSHOT:
		announce_end(t, IBUDGET_NL_OVERSHOT);
		break;
	case IBUDGET_EVENT_LOST:
		announce_end(t, IBUDGET_NL_LOST);
		break;
	case IBUDGET_EVENT_EXITED:
		/* It can be gone by the time that a late overflow would have stopped it. */
		announce_end(t, t->machine.done > t->announced.limit ? IBUDGET_NL_OVERSHOT :
								       IBUDGET_NL_EXITED);
		break;
	}
}

void ibudget_netlink_cancelled(struct ibudget_thread *t)
{
	announce_end(t, IBUDGET_NL_CANCELLED);
}

static bool may_list(struct ibudget_thread *t, struct sk_buff *request)
{
	const struct ibudget_owner *owner = &t->session->owner;

	if (ibudget_thread_ended(t) || READ_ONCE(t->denied) || !task_pid_vnr(t->task) ||
	    !ibudget_may_control(owner, t->task))
		return false;
	return ibudget_may_see(owner, t->task) || netlink_capable(request, CAP_NET_ADMIN);
}

static int list_thread(struct sk_buff *skb, struct netlink_callback *dump, struct ibudget_thread *t)
{
	void *header = genlmsg_put(skb, NETLINK_CB(dump->skb).portid, dump->nlh->nlmsg_seq, &family,
				   NLM_F_MULTI, IBUDGET_NL_LIST);
	u64 instructions = READ_ONCE(t->machine.done);

	if (!header)
		return -EMSGSIZE;
	/* The thread may be in a long page fault with its lock, but then it has just collected. */
	if (mutex_trylock(&t->lock)) {
		instructions = count_of(t);
		mutex_unlock(&t->lock);
	}
	if (put_thread(skb, t, instructions, task_active_pid_ns(current), current_user_ns())) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int list(struct sk_buff *skb, struct netlink_callback *dump)
{
	struct ibudget_cursor *cursor = (struct ibudget_cursor *)dump->ctx;
	struct ibudget_cursor next = *cursor;
	struct ibudget_thread *t;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(dump->ctx));
	while ((t = ibudget_thread_next(&next))) {
		int error = may_list(t, dump->skb) ? list_thread(skb, dump, t) : 0;

		ibudget_thread_put(t);
		if (error)
			break;
		*cursor = next;
		cond_resched();
	}
	return skb->len;
}

static const struct genl_small_ops operations[] = {
	{ .cmd = IBUDGET_NL_LIST, .dumpit = list },
};

static const struct genl_multicast_group groups[] = {
	{ .name = IBUDGET_NL_GROUP, .flags = GENL_MCAST_CAP_NET_ADMIN },
};

/* In the initial network namespace only, where CAP_NET_ADMIN is the machine's own. */
static struct genl_family family = {
	.name = IBUDGET_NL_FAMILY,
	.version = IBUDGET_NL_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true,
	.small_ops = operations,
	.n_small_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int __init ibudget_netlink_register(void)
{
	return genl_register_family(&family);
}

void ibudget_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
