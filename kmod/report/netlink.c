// SPDX-License-Identifier: GPL-2.0

#include <linux/pid_namespace.h>

#include "compat/version.h"
#include "report/netlink.h"

/* Room for every attribute. */
#define MESSAGE_SIZE 160

static struct genl_small_ops list_operation __ro_after_init = { .cmd = IBUDGET_NL_LIST };

static const struct genl_multicast_group group = {
	.name = IBUDGET_NL_GROUP,
	.flags = GENL_MCAST_CAP_NET_ADMIN,
};

/* In the initial network namespace only, where CAP_NET_ADMIN is the machine's own. */
static struct genl_family family = {
	.name = IBUDGET_NL_FAMILY,
	.version = IBUDGET_NL_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true,
	.small_ops = &list_operation,
	.n_small_ops = 1,
	.mcgrps = &group,
	.n_mcgrps = 1,
};

/* Finishes the message that @header has begun, or takes it back. @header may be NULL. */
static int put_thread(struct sk_buff *skb, void *header, const struct ibudget_snapshot *thread,
		      struct pid_namespace *pids, struct user_namespace *users)
{
	const struct ibudget_owner *owner = thread->owner;
	char name[TASK_COMM_LEN];

	get_task_comm(name, thread->task);
	if (!header || nla_put_u32(skb, IBUDGET_NL_ATTR_TID, task_pid_nr_ns(thread->task, pids)) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_PID, task_tgid_nr_ns(thread->task, pids)) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_OWNER, pid_nr_ns(owner->process, pids)) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_UID, from_kuid_munged(users, owner->cred->uid)) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_THREAD, thread->number) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_ENGINE, thread->engine) ||
	    nla_put_u32(skb, IBUDGET_NL_ATTR_STATE, thread->state) ||
	    nla_put_string(skb, IBUDGET_NL_ATTR_NAME, name) ||
	    nla_put_u64_64bit(skb, IBUDGET_NL_ATTR_BUDGET, thread->limit, IBUDGET_NL_ATTR_PAD) ||
	    nla_put_u64_64bit(skb, IBUDGET_NL_ATTR_INSTRUCTIONS, thread->instructions,
			      IBUDGET_NL_ATTR_PAD)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

bool ibudget_netlink_has_listeners(void)
{
	return genl_has_listeners(&family, &init_net, 0);
}

void ibudget_netlink_announce(const struct ibudget_snapshot *thread,
			      enum ibudget_nl_command command)
{
	struct sk_buff *skb = genlmsg_new(MESSAGE_SIZE, GFP_KERNEL | __GFP_NOWARN);

	if (skb && !put_thread(skb, genlmsg_put(skb, 0, 0, &family, 0, command), thread,
			       &init_pid_ns, &init_user_ns)) {
		genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
		return;
	}
	nlmsg_free(skb);
	genl_set_err(&family, &init_net, 0, 0, -ENOBUFS);
}

int ibudget_netlink_list(const struct ibudget_snapshot *thread, struct sk_buff *skb,
			 struct netlink_callback *dump)
{
	void *header = genlmsg_put(skb, NETLINK_CB(dump->skb).portid, dump->nlh->nlmsg_seq, &family,
				   NLM_F_MULTI, IBUDGET_NL_LIST);

	return put_thread(skb, header, thread, task_active_pid_ns(current), current_user_ns());
}

int __init ibudget_netlink_register(int (*list)(struct sk_buff *, struct netlink_callback *))
{
	list_operation.dumpit = list;
	return genl_register_family(&family);
}

void ibudget_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
