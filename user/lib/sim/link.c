// SPDX-License-Identifier: MIT
#include "sim/link.h"

#include <linux/genetlink.h>
#include <poll.h>
#include <stdio.h>

/* Holds the largest reply: an open of a PMU with the most fields and the longest names. */
#define RECEIVE_SIZE  (64 << 10)
#define SMALL_REQUEST (32 << 10)

static struct nlmsghdr *header_of(struct request *request)
{
	return (struct nlmsghdr *)request->bytes.items;
}

struct request request_new(u8 command, u16 flags, const char *name)
{
	struct request request = {};
	struct genlmsghdr *generic;

	if (!array_reserve(&request.bytes, MNL_NLMSG_HDRLEN + GENL_HDRLEN)) {
		request.error = ENOMEM;
		return request;
	}
	generic = mnl_nlmsg_put_extra_header(mnl_nlmsg_put_header(request.bytes.items),
					     GENL_HDRLEN);
	generic->cmd = command;
	generic->version = TEST_PMU_VERSION_WITH_REASON;
	header_of(&request)->nlmsg_flags = NLM_F_REQUEST | flags;
	request.bytes.nr = header_of(&request)->nlmsg_len;
	if (name && strlen(name) > TEST_PMU_MAX_NAME)
		request.error = ENAMETOOLONG;
	request_put_string(&request, TEST_PMU_A_NAME, name);
	return request;
}

void request_put(struct request *request, u16 type, const void *data, size_t size)
{
	size_t total = MNL_ATTR_HDRLEN + MNL_ALIGN(size);

	if (!request->error && !array_reserve(&request->bytes, total))
		request->error = ENOMEM;
	if (request->error)
		return;
	memset(request->bytes.items + request->bytes.nr, 0, total);
	mnl_attr_put(header_of(request), type, size, data);
	request->bytes.nr += total;
}

void request_put_string(struct request *request, u16 type, const char *text)
{
	if (text && strlen(text) > TEST_PMU_MAX_TEXT && !request->error)
		request->error = E2BIG;
	if (text)
		request_put(request, type, text, strlen(text) + 1);
}

void request_put_strings(struct request *request, u16 type, const char *const *list)
{
	while (list && *list)
		request_put_string(request, type, *list++);
}

void request_put_flag(struct request *request, u16 type, bool set)
{
	if (set)
		request_put(request, type, "", 0);
}

void request_put_u32(struct request *request, u16 type, u32 value)
{
	request_put(request, type, &value, sizeof(value));
}

void request_put_u64(struct request *request, u16 type, u64 value)
{
	request_put(request, type, &value, sizeof(value));
}

size_t request_begin_nest(struct request *request, u16 type)
{
	size_t nest = request->bytes.nr;

	request_put(request, type | NLA_F_NESTED, "", 0);
	return nest;
}

void request_end_nest(struct request *request, size_t nest)
{
	if (!request->error && request->bytes.nr - nest > UINT16_MAX)
		request->error = EMSGSIZE;
	if (!request->error)
		mnl_attr_nest_end(header_of(request),
				  (struct nlattr *)(request->bytes.items + nest));
}

static int keep_attribute(const struct nlattr *attribute, void *arg)
{
	struct attributes *attributes = arg;

	if (mnl_attr_get_type(attribute) < ARRAY_SIZE(attributes->of))
		attributes->of[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

static struct attributes attributes_after(const struct nlmsghdr *message, unsigned int offset)
{
	struct attributes attributes = {};

	mnl_attr_parse(message, offset, keep_attribute, &attributes);
	return attributes;
}

struct attributes reply_attributes(const struct nlmsghdr *reply)
{
	return attributes_after(reply, GENL_HDRLEN);
}

struct attributes nest_attributes(const struct nlattr *nest)
{
	struct attributes attributes = {};

	mnl_attr_parse_nested(nest, keep_attribute, &attributes);
	return attributes;
}

u64 attribute_number(const struct nlattr *attribute)
{
	switch (attribute ? mnl_attr_get_payload_len(attribute) : 0) {
	case sizeof(u16):
		return mnl_attr_get_u16(attribute);
	case sizeof(u32):
		return mnl_attr_get_u32(attribute);
	case sizeof(u64):
		return mnl_attr_get_u64(attribute);
	default:
		return 0;
	}
}

const char *attribute_string(const struct nlattr *attribute)
{
	if (!attribute || mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING))
		return "";
	return mnl_attr_get_str(attribute);
}

/* An ACK, a refusal or the end of a dump; each starts with a negative errno value or 0. */
static int verdict(const struct nlmsghdr *message, const char *reason, struct pmukit_error *err)
{
	int code = -*(const int *)mnl_nlmsg_get_payload(message);
	const char *text = reason;

	if (!code)
		return 0;
	if (!*text && message->nlmsg_type == NLMSG_ERROR && message->nlmsg_flags & NLM_F_ACK_TLVS)
		text = attribute_string(
			attributes_after(message, sizeof(struct nlmsgerr)).of[NLMSGERR_ATTR_MSG]);
	if (*text)
		return error_set(err, code, "%s", text);
	if (code == ENOENT)
		return error_set(err, code,
				 "the test_pmu module is not loaded; run 'insmod test_pmu.ko'");
	return error_raise(err, code, true, "the test_pmu module refused the request");
}

/* The reply before a refusal has only a reason, and no name. NULL for any other. */
static const char *refusal_reason(const struct link *link, const struct nlmsghdr *reply)
{
	struct attributes found = reply_attributes(reply);

	if (link->family == GENL_ID_CTRL || found.of[TEST_PMU_A_NAME] ||
	    !found.of[TEST_PMU_A_REASON])
		return NULL;
	return attribute_string(found.of[TEST_PMU_A_REASON]);
}

static int await_verdict(struct link *link, reply_handler handler, void *arg,
			 struct pmukit_error *err)
{
	char reason[sizeof(err->message)] = "";
	int failure = 0;

	for (;;) {
		int size = (int)mnl_socket_recvfrom(link->socket, link->buffer, RECEIVE_SIZE);
		const struct nlmsghdr *message = (const struct nlmsghdr *)link->buffer;

		if (size < 0 && errno != EINTR)
			return error_errno(err, "cannot read from the test_pmu module");
		for (; mnl_nlmsg_ok(message, size); message = mnl_nlmsg_next(message, &size)) {
			if (message->nlmsg_seq != link->sequence)
				continue;
			if (message->nlmsg_type == NLMSG_ERROR ||
			    message->nlmsg_type == NLMSG_DONE) {
				if (failure)
					return error_raise(err, -failure, true,
							   "cannot keep the reply");
				return verdict(message, reason, err);
			}
			if (refusal_reason(link, message))
				snprintf(reason, sizeof(reason), "%s",
					 refusal_reason(link, message));
			else if (handler && !failure)
				failure = handler(message, arg);
		}
	}
}

static int send_request(struct link *link, struct request *request, struct pmukit_error *err)
{
	int size = (int)request->bytes.nr;

	if (request->error == ENAMETOOLONG)
		return error_set(err, EINVAL, "a PMU's name has at most %d characters",
				 TEST_PMU_MAX_NAME);
	if (request->error == E2BIG)
		return error_set(err, E2BIG, "each part of a description has at most %d characters",
				 TEST_PMU_MAX_TEXT);
	if (request->error)
		return error_raise(err, request->error, true, "cannot build the request");
	header_of(request)->nlmsg_type = link->family;
	header_of(request)->nlmsg_seq = ++link->sequence;
	if (size > SMALL_REQUEST && setsockopt(mnl_socket_get_fd(link->socket), SOL_SOCKET,
					       SO_SNDBUFFORCE, &size, sizeof(size)))
		return error_set(err, EPERM,
				 "a request of %d bytes needs CAP_NET_ADMIN; run as root", size);
	if (mnl_socket_sendto(link->socket, request->bytes.items, request->bytes.nr) < 0)
		return error_errno(err, "cannot write to the test_pmu module");
	return 0;
}

int link_call(struct link *link, struct request *request, reply_handler handler, void *arg,
	      struct pmukit_error *err)
{
	int status = send_request(link, request, err);

	array_free(&request->bytes);
	return status ?: await_verdict(link, handler, arg, err);
}

int link_receive(struct link *link, int timeout_ms, struct pmukit_error *err)
{
	struct pollfd waiter = { .fd = mnl_socket_get_fd(link->socket), .events = POLLIN };
	int ready = poll(&waiter, 1, timeout_ms);

	if (ready > 0 && mnl_socket_recvfrom(link->socket, link->buffer, RECEIVE_SIZE) < 0)
		ready = -1;
	if (ready < 0 && errno == ENOBUFS)
		return error_set(err, ENOBUFS,
				 "opens came faster than they were read; some are lost");
	return ready < 0 ? error_errno(err, "cannot wait for the test_pmu module") : ready;
}

static int keep_family(const struct nlmsghdr *reply, void *family)
{
	*(u16 *)family = attribute_number(reply_attributes(reply).of[CTRL_ATTR_FAMILY_ID]);
	return 0;
}

int link_open(struct link *link, struct pmukit_error *err)
{
	struct request request;
	int on = 1;

	*link = (struct link){ .family = GENL_ID_CTRL, .buffer = malloc(RECEIVE_SIZE) };
	if (!link->buffer)
		return error_nomem(err);
	link->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!link->socket || mnl_socket_bind(link->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		return error_errno(err, "cannot open a netlink socket to the test_pmu module");
	request = request_new(CTRL_CMD_GETFAMILY, NLM_F_ACK, NULL);
	request_put_string(&request, CTRL_ATTR_FAMILY_NAME, TEST_PMU_GENL_NAME);
	return link_call(link, &request, keep_family, &link->family, err);
}

void link_close(struct link *link)
{
	if (link->socket)
		mnl_socket_close(link->socket);
	free(link->buffer);
	*link = (struct link){};
}
