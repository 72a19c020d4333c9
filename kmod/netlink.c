// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family. <uapi/test_pmu.h> describes the protocol. */
#include <net/genetlink.h>

#include "core.h"

#define NAME_POLICY                                              \
	{                                                        \
		.type = NLA_NUL_STRING, .len = TEST_PMU_MAX_NAME \
	}
#define TEXT_POLICY                                              \
	{                                                        \
		.type = NLA_NUL_STRING, .len = TEST_PMU_MAX_TEXT \
	}

/* Numbers above this are the kernel's own, and must not reach user space. */
#define LAST_USER_ERRNO (ERESTARTSYS - 1)

static const struct nla_policy name_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
};

static const struct nla_policy create_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_MODEL] = NAME_POLICY,
	[TEST_PMU_A_FORMAT] = TEXT_POLICY,
	[TEST_PMU_A_ALIAS] = TEXT_POLICY,
	[TEST_PMU_A_CAP] = TEXT_POLICY,
	[TEST_PMU_A_OPTION] = TEXT_POLICY,
	[TEST_PMU_A_CPUS] = TEXT_POLICY,
	[TEST_PMU_A_SEED] = { .type = NLA_U64 },
	[TEST_PMU_A_STRICT] = { .type = NLA_FLAG },
};

static const struct nla_policy value_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_NUMBER] = { .type = NLA_U64 },
};

static const struct nla_policy tracer_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_CPU] = NLA_POLICY_MAX(NLA_U32, TEST_PMU_MAX_TRACERS - 1),
	[TEST_PMU_A_VALUE] = NLA_POLICY_NESTED(value_policy),
};

static const struct nla_policy load_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_TRACE] = NLA_POLICY_RANGE(NLA_U32, TEST_PMU_TRACE_SPE, TEST_PMU_TRACE_ETM_RAW),
	[TEST_PMU_A_CPU] = NLA_POLICY_MAX(NLA_U32, S16_MAX),
	[TEST_PMU_A_RATE] = { .type = NLA_U64 },
	[TEST_PMU_A_CHUNK] = { .type = NLA_U32 },
	[TEST_PMU_A_LOOP] = { .type = NLA_FLAG },
	[TEST_PMU_A_TRACER] = NLA_POLICY_NESTED(tracer_policy),
	[TEST_PMU_A_DATA] = { .type = NLA_BINARY },
	[TEST_PMU_A_BREAK] = { .type = NLA_FLAG },
};

static const struct nla_policy fault_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_FAULT] = NLA_POLICY_RANGE(NLA_U32, TEST_PMU_FAULT_TRUNCATE, TEST_PMU_FAULT_MAX),
	[TEST_PMU_A_AT] = NLA_POLICY_MIN(NLA_U64, 1),
	[TEST_PMU_A_ONE_IN] = NLA_POLICY_MIN(NLA_U32, 1),
	[TEST_PMU_A_SEED] = { .type = NLA_U64 },
	[TEST_PMU_A_ERROR] = NLA_POLICY_RANGE(NLA_U32, 1, LAST_USER_ERRNO),
};

/* info->attrs holds only the last of a repeated attribute. */
#define for_each_attribute(attribute, info, rest) \
	nlmsg_for_each_attr(attribute, (info)->nlhdr, GENL_HDRLEN, rest)

int tpmu_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, TEST_PMU_A_PAD);
}

static const char *get_string(const struct nlattr *attribute)
{
	return attribute ? nla_data(attribute) : NULL;
}

static u32 get_u32(const struct nlattr *attribute, u32 fallback)
{
	return attribute ? nla_get_u32(attribute) : fallback;
}

static u64 get_u64(const struct nlattr *attribute)
{
	return attribute ? nla_get_u64(attribute) : 0;
}

static bool has_only_name(struct genl_info *info)
{
	for (int type = 0; type <= TEST_PMU_A_MAX; type++) {
		if (info->attrs[type] && type != TEST_PMU_A_NAME)
			return false;
	}
	return true;
}

static int create(struct genl_info *info, struct tpmu_refusal *why)
{
	struct tpmu_description *description = kvzalloc(sizeof(*description), GFP_KERNEL);
	const struct nlattr *attribute;
	int rest, err = 0;

	static_assert(TEST_PMU_A_OPTION - TEST_PMU_A_FORMAT == TPMU_OPTIONS - TPMU_FORMATS);
	if (!description)
		return -ENOMEM;
	description->name = get_string(info->attrs[TEST_PMU_A_NAME]);
	description->model = get_string(info->attrs[TEST_PMU_A_MODEL]);
	description->cpus = get_string(info->attrs[TEST_PMU_A_CPUS]);
	description->seed = get_u64(info->attrs[TEST_PMU_A_SEED]);
	description->scramble = info->attrs[TEST_PMU_A_SEED];
	description->strict = info->attrs[TEST_PMU_A_STRICT];
	for_each_attribute(attribute, info, rest)
	{
		int list = nla_type(attribute) - TEST_PMU_A_FORMAT;

		if (!err && list >= 0 && list < TPMU_NR_LISTS)
			err = tpmu_description_add(description, list, nla_data(attribute), why);
	}
	err = err ?: tpmu_create(description, why);
	kvfree(description);
	return err;
}

static int read_source(struct tpmu_source *source, const struct nlattr *tracer,
		       struct tpmu_refusal *why)
{
	const struct nlattr *value;
	int rest;

	source->cpu = get_u32(nla_find_nested(tracer, TEST_PMU_A_CPU), -1);
	nla_for_each_nested(value, tracer, rest) {
		const struct nlattr *name, *number;

		if (nla_type(value) != TEST_PMU_A_VALUE)
			continue;
		name = nla_find_nested(value, TEST_PMU_A_NAME);
		number = nla_find_nested(value, TEST_PMU_A_NUMBER);
		if (!name || !number)
			return tpmu_explain(why, -EINVAL, "a register needs a name and a number");
		if (tpmu_source_set(source, nla_data(name), nla_get_u64(number), why))
			return why->err;
	}
	return 0;
}

static int fill_stream(struct tpmu_stream *stream, struct genl_info *info, struct tpmu_refusal *why)
{
	const struct nlattr *attribute;
	int rest;

	stream->trace = nla_get_u32(info->attrs[TEST_PMU_A_TRACE]);
	stream->rate = get_u64(info->attrs[TEST_PMU_A_RATE]);
	stream->chunk = get_u32(info->attrs[TEST_PMU_A_CHUNK], 0);
	stream->loop = info->attrs[TEST_PMU_A_LOOP];
	for_each_attribute(attribute, info, rest)
	{
		if (nla_type(attribute) == TEST_PMU_A_DATA) {
			memcpy(stream->data + stream->size, nla_data(attribute),
			       nla_len(attribute));
			stream->size += nla_len(attribute);
		} else if (nla_type(attribute) == TEST_PMU_A_BREAK) {
			stream->breaks[stream->nr_breaks++] = stream->size;
		} else if (nla_type(attribute) == TEST_PMU_A_TRACER &&
			   read_source(&stream->sources[stream->nr_sources++], attribute, why)) {
			return why->err;
		}
	}
	return 0;
}

static int load(struct tpmu_device *td, struct genl_info *info, struct tpmu_refusal *why)
{
	size_t size = 0, nr_breaks = 0, nr_sources = 0;
	const struct nlattr *attribute;
	struct tpmu_stream *stream;
	int rest, err;

	if (has_only_name(info))
		return tpmu_stream_load(td, NULL, -1, why);
	if (!info->attrs[TEST_PMU_A_TRACE])
		return tpmu_explain(why, -EINVAL,
				    "the request does not say what kind of trace it is");
	for_each_attribute(attribute, info, rest)
	{
		size += nla_type(attribute) == TEST_PMU_A_DATA ? nla_len(attribute) : 0;
		nr_breaks += nla_type(attribute) == TEST_PMU_A_BREAK;
		nr_sources += nla_type(attribute) == TEST_PMU_A_TRACER;
	}
	stream = tpmu_stream_new(size, nr_breaks, nr_sources, why);
	if (!stream)
		return why->err;
	err = fill_stream(stream, info, why) ?:
		      tpmu_stream_load(td, stream, get_u32(info->attrs[TEST_PMU_A_CPU], -1), why);
	tpmu_stream_put(stream);
	return err;
}

static int set_fault(struct tpmu_device *td, struct genl_info *info, struct tpmu_refusal *why)
{
	enum test_pmu_fault kind = get_u32(info->attrs[TEST_PMU_A_FAULT], TEST_PMU_FAULT_NONE);
	const struct tpmu_fault fault = {
		.armed = kind != TEST_PMU_FAULT_NONE,
		.error = get_u32(info->attrs[TEST_PMU_A_ERROR], EIO),
		.one_in = get_u32(info->attrs[TEST_PMU_A_ONE_IN], 0),
		.at = get_u64(info->attrs[TEST_PMU_A_AT]),
		.random = get_u64(info->attrs[TEST_PMU_A_SEED]),
	};

	if (!kind && !has_only_name(info))
		return tpmu_explain(why, -EINVAL, "the request does not say which fault");
	if (fault.at && fault.one_in)
		return tpmu_explain(why, -EINVAL,
				    "a fault fires at one chance or by seed, not both");
	if (info->attrs[TEST_PMU_A_ERROR] && kind != TEST_PMU_FAULT_REFUSE_OPEN)
		return tpmu_explain(why, -EINVAL, "only a refused open takes an errno");
	for (int each = TEST_PMU_FAULT_TRUNCATE; each <= TEST_PMU_FAULT_MAX; each++) {
		if (!kind || each == kind)
			tpmu_fault_set(td, each, &fault);
	}
	return 0;
}

static int serve_existing(const char *name, struct genl_info *info, bool privileged,
			  struct tpmu_refusal *why)
{
	struct tpmu_device *td = tpmu_find_or_explain(name, why);

	if (!td)
		return why->err;
	switch (info->genlhdr->cmd) {
	case TEST_PMU_CMD_SEEN:
		return tpmu_seen_reply(td, info, privileged, why);
	case TEST_PMU_CMD_WATCH:
		return tpmu_seen_watch(td, info, privileged, why);
	case TEST_PMU_CMD_LOAD:
		return load(td, info, why);
	default:
		return set_fault(td, info, why);
	}
}

static int serve(struct sk_buff *skb, struct genl_info *info, struct tpmu_refusal *why)
{
	const char *name = get_string(info->attrs[TEST_PMU_A_NAME]);
	bool privileged = netlink_capable(skb, CAP_SYS_ADMIN);
	u8 command = info->genlhdr->cmd;
	int err;

	if (!privileged && command != TEST_PMU_CMD_SEEN && command != TEST_PMU_CMD_WATCH)
		return tpmu_explain(why, -EPERM,
				    "changing test PMUs needs CAP_SYS_ADMIN; run as root");
	if (!name && command == TEST_PMU_CMD_WATCH)
		return tpmu_seen_watch(NULL, info, privileged, why);
	if (!name)
		return tpmu_explain(why, -EINVAL, "the request names no PMU");
	if (command == TEST_PMU_CMD_CREATE)
		return create(info, why);
	if (command == TEST_PMU_CMD_DESTROY)
		return tpmu_destroy(name, why);
	mutex_lock(&tpmu_lock);
	err = serve_existing(name, info, privileged, why);
	mutex_unlock(&tpmu_lock);
	return err;
}

/*
 * info->extack holds only a literal, or on later kernels 80 characters. So a refusal sends its
 * own ACK, and returns EINTR, which tells netlink_rcv_skb() to send no other.
 */
static int tpmu_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct tpmu_refusal why = {};
	int err = serve(skb, info, &why);

	if (!err || !why.err)
		return err;
	info->extack->_msg = why.text;
	netlink_ack(skb, (struct nlmsghdr *)info->nlhdr, err, info->extack);
	info->extack->_msg = NULL;
	return -EINTR;
}

static int put_pmu(struct sk_buff *skb, struct netlink_callback *cb, struct tpmu_device *td)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &tpmu_family, NLM_F_MULTI, TEST_PMU_CMD_LIST);

	if (!header)
		return -EMSGSIZE;
	if (nla_put_string(skb, TEST_PMU_A_NAME, td->name) ||
	    nla_put_string(skb, TEST_PMU_A_MODEL, td->tpmu.model->name) ||
	    nla_put_u32(skb, TEST_PMU_A_TYPE, td->tpmu.pmu.type) ||
	    nla_put_u32(skb, TEST_PMU_A_EVENTS, max(atomic_read(&td->events), 0)) ||
	    (td->scramble && tpmu_put_u64(skb, TEST_PMU_A_SEED, td->seed)) ||
	    (td->strict && nla_put_flag(skb, TEST_PMU_A_STRICT)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_LOADED, tpmu_streams_size(td)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_PRODUCED, atomic64_read(&td->produced)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_DELIVERED, atomic64_read(&td->delivered)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_DROPPED, atomic64_read(&td->dropped)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_CHUNKS, atomic64_read(&td->chunks)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_FAULTS, atomic64_read(&td->fired)) ||
	    tpmu_put_u64(skb, TEST_PMU_A_OVERSIZED, atomic64_read(&td->oversized))) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Resumes by serial number, so a PMU that goes between two parts hides no other. */
static int tpmu_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct tpmu_device *td;

	mutex_lock(&tpmu_lock);
	list_for_each_entry(td, &tpmu_devices, node) {
		if (td->serial <= cb->args[0])
			continue;
		if (put_pmu(skb, cb, td))
			break;
		cb->args[0] = td->serial;
	}
	mutex_unlock(&tpmu_lock);
	return skb->len;
}

#define OPERATION(command, table)                                                             \
	{                                                                                     \
		.cmd = command, .doit = tpmu_doit, .policy = table, .maxattr = TEST_PMU_A_MAX \
	}

static const struct genl_ops operations[] = {
	OPERATION(TEST_PMU_CMD_CREATE, create_policy),
	OPERATION(TEST_PMU_CMD_DESTROY, name_policy),
	{ .cmd = TEST_PMU_CMD_LIST, .dumpit = tpmu_dumpit },
	OPERATION(TEST_PMU_CMD_SEEN, name_policy),
	OPERATION(TEST_PMU_CMD_WATCH, name_policy),
	OPERATION(TEST_PMU_CMD_LOAD, load_policy),
	OPERATION(TEST_PMU_CMD_FAULT, fault_policy),
};

struct genl_family tpmu_family = {
	.name = TEST_PMU_GENL_NAME,
	.version = TEST_PMU_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};
