// SPDX-License-Identifier: LGPL-2.1
/* The module's generic netlink family. */
#include <errno.h>
#include <stdlib.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include <ibudget.h>

/* libnl's own choice holds a few dozen events. The kernel caps this at net.core.rmem_max. */
#define MONITOR_BUFFER_SIZE (1 << 20)

struct ibudget_monitor {
	struct nl_sock *socket;
};

struct visitor {
	ibudget_visit_fn *visit;
	void *context;
};

static int errno_of(int libnl_error)
{
	switch (-libnl_error) {
	case NLE_OBJ_NOTFOUND:
		return -ENOENT;
	case NLE_PERM:
	case NLE_NOACCESS:
		return -EPERM;
	case NLE_NOMEM:
		return -ENOMEM;
	default:
		return libnl_error < 0 ? -EIO : 0;
	}
}

static __u32 get_u32(const struct nlattr *attribute)
{
	return attribute ? nla_get_u32(attribute) : 0;
}

static void visit_budget(struct nlmsghdr *header, const struct visitor *visitor)
{
	struct nlattr *attributes[IBUDGET_NL_ATTR_MAX + 1];
	struct ibudget_budget budget;

	if (genlmsg_parse(header, 0, attributes, IBUDGET_NL_ATTR_MAX, NULL) < 0 ||
	    !attributes[IBUDGET_NL_ATTR_NAME])
		return;
	budget = (struct ibudget_budget){
		.command = genlmsg_hdr(header)->cmd,
		.state = get_u32(attributes[IBUDGET_NL_ATTR_STATE]),
		.engine = get_u32(attributes[IBUDGET_NL_ATTR_ENGINE]),
		.thread = get_u32(attributes[IBUDGET_NL_ATTR_THREAD]),
		.tid = (pid_t)get_u32(attributes[IBUDGET_NL_ATTR_TID]),
		.pid = (pid_t)get_u32(attributes[IBUDGET_NL_ATTR_PID]),
		.owner = (pid_t)get_u32(attributes[IBUDGET_NL_ATTR_OWNER]),
		.uid = get_u32(attributes[IBUDGET_NL_ATTR_UID]),
		.instructions = nla_get_u64(attributes[IBUDGET_NL_ATTR_INSTRUCTIONS]),
		.limit = nla_get_u64(attributes[IBUDGET_NL_ATTR_BUDGET]),
	};
	nla_strlcpy(budget.name, attributes[IBUDGET_NL_ATTR_NAME], sizeof(budget.name));
	visitor->visit(&budget, visitor->context);
}

static bool says_family_is_gone(struct nlmsghdr *header)
{
	struct nlattr *name = nlmsg_find_attr(header, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME);

	return genlmsg_hdr(header)->cmd == CTRL_CMD_DELFAMILY && name &&
	       !nla_strcmp(name, IBUDGET_NL_FAMILY);
}

static int on_message(struct nl_msg *message, void *visitor)
{
	struct nlmsghdr *header = nlmsg_hdr(message);

	/* Only the kernel has port 0. */
	if (nlmsg_get_src(message)->nl_pid)
		return NL_SKIP;
	if (header->nlmsg_type == GENL_ID_CTRL)
		return says_family_is_gone(header) ? -NLE_OBJ_NOTFOUND : NL_SKIP;
	visit_budget(header, visitor);
	return NL_OK;
}

/* This and the other static functions below return libnl's errors. */
static int receive(struct nl_sock *socket, ibudget_visit_fn *visit, void *context)
{
	struct visitor visitor = { visit, context };

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_message, &visitor);
	return nl_recvmsgs_default(socket);
}

static int find_family(struct nl_sock *socket)
{
	if (!socket)
		return -NLE_NOMEM;
	return genl_connect(socket) ?: genl_ctrl_resolve(socket, IBUDGET_NL_FAMILY);
}

int ibudget_list(ibudget_visit_fn *visit, void *context)
{
	struct nl_sock *socket = nl_socket_alloc();
	int result = find_family(socket);

	if (result >= 0)
		result = genl_send_simple(socket, result, IBUDGET_NL_LIST, IBUDGET_NL_VERSION,
					  NLM_F_DUMP);
	if (result >= 0)
		result = receive(socket, visit, context);
	nl_socket_free(socket);
	return errno_of(result);
}

static int subscribe(struct nl_sock *socket)
{
	int result = find_family(socket), budgets, families;

	if (result < 0)
		return result;
	budgets = genl_ctrl_resolve_grp(socket, IBUDGET_NL_FAMILY, IBUDGET_NL_GROUP);
	families = genl_ctrl_resolve_grp(socket, "nlctrl", "notify");
	if (budgets < 0 || families < 0)
		return budgets < 0 ? budgets : families;
	nl_socket_disable_seq_check(socket);
	return nl_socket_set_buffer_size(socket, MONITOR_BUFFER_SIZE, 0) ?:
		       nl_socket_add_memberships(socket, budgets, families, 0);
}

int ibudget_monitor_open(struct ibudget_monitor **monitor)
{
	int error;

	*monitor = malloc(sizeof(**monitor));
	if (!*monitor)
		return -ENOMEM;
	(*monitor)->socket = nl_socket_alloc();
	error = errno_of(subscribe((*monitor)->socket));
	if (error) {
		ibudget_monitor_close(*monitor);
		*monitor = NULL;
	}
	return error;
}

void ibudget_monitor_close(struct ibudget_monitor *monitor)
{
	if (!monitor)
		return;
	nl_socket_free(monitor->socket);
	free(monitor);
}

int ibudget_monitor_fd(const struct ibudget_monitor *monitor)
{
	return nl_socket_get_fd(monitor->socket);
}

int ibudget_monitor_read(struct ibudget_monitor *monitor, ibudget_visit_fn *visit, void *context)
{
	int result;

	errno = 0;
	result = receive(monitor->socket, visit, context);
	/* libnl has one code for this and for a failed allocation. */
	return result == -NLE_NOMEM && errno == ENOBUFS ? -ENOBUFS : errno_of(result);
}
