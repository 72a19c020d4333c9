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
	[TEST_PMU_A_EVENT_RATE] = TEXT_POLICY,
	[TEST_PMU_A_FILE] = TEXT_POLICY,
	[TEST_PMU_A_COUNTERS] = NLA_POLICY_MIN(NLA_U32, 1),
	[TEST_PMU_A_CPUS] = TEXT_POLICY,
	[TEST_PMU_A_SEED] = { .type = NLA_U64 },
	[TEST_PMU_A_STRICT] = { .type = NLA_FLAG },
};

static const struct nla_policy seen_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_SEQUENCE] = { .type = NLA_U64 },
};

static const struct nla_policy add_policy[TEST_PMU_A_MAX + 1] = {
	[TEST_PMU_A_NAME] = NAME_POLICY,
	[TEST_PMU_A_TERMS] = TEXT_POLICY,
	[TEST_PMU_A_NUMBER] = { .type = NLA_U64 },
	[TEST_PMU_A_CPU] = NLA_POLICY_MAX(NLA_U32, S16_MAX),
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

/*
 * An operation's internal flags. GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which has nothing to
 * do with PMUs.
 */
#define NEEDS_ADMIN BIT(0)
#define NEEDS_NAME  BIT(1)
#define LOCKS_PMU   BIT(2) /* if one is named, it is in user_ptr[0], under tpmu_lock */

static int put_u64(struct sk_buff *skb, int type, u64 value)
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

static int reply(struct genl_info *info, int type, const void *data, size_t size)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(size), GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &tpmu_family, 0, info->genlhdr->cmd);
	if (!header || nla_put(skb, type, size, data)) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

#ifdef TPMU_COMPAT
/*
 * Clients of version 1 look for the whole reason in the ACK. So they get an ACK that is built
 * here, and EINTR tells netlink_rcv_skb() to send no other.
 */
static int refuse_in_ack(struct genl_info *info, const struct tpmu_refusal *why)
{
	size_t size = sizeof(struct nlmsgerr) + nla_total_size(sizeof(why->text));
	struct sk_buff *skb = nlmsg_new(size, GFP_KERNEL);
	struct nlmsghdr *header;

	if (!skb)
		return why->err;
	header = __nlmsg_put(skb, info->snd_portid, info->snd_seq, NLMSG_ERROR,
			     sizeof(struct nlmsgerr), NLM_F_CAPPED | NLM_F_ACK_TLVS);
	*(struct nlmsgerr *)nlmsg_data(header) = (struct nlmsgerr){ why->err, *info->nlhdr };
	nla_put_string(skb, NLMSGERR_ATTR_MSG, why->text);
	nlmsg_end(skb, header);
	return genlmsg_reply(skb, info) ? why->err : -EINTR;
}

#endif
/* Returns @err. An ACK has room for only the start of a reason, so a reply gives all of it. */
static int finish(struct genl_info *info, int err, const struct tpmu_refusal *why)
{
	if (!err || !why->err)
		return err;
#ifdef TPMU_COMPAT
	if (info->genlhdr->version < TEST_PMU_VERSION_WITH_REASON)
		return refuse_in_ack(info, why);
#endif
	reply(info, TEST_PMU_A_REASON, why->text, strlen(why->text) + 1);
	NL_SET_ERR_MSG_FMT(info->extack, "%.79s", why->text);
	return err;
}

static int refuse(struct genl_info *info, int err, const char *reason)
{
	struct tpmu_refusal why;

	return finish(info, tpmu_explain(&why, err, "%s", reason), &why);
}

static int tpmu_pre_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
			 struct genl_info *info)
{
	const char *name = get_string(info->attrs[TEST_PMU_A_NAME]);
	struct tpmu_refusal why;

	if (ops->internal_flags & NEEDS_ADMIN && !netlink_capable(skb, CAP_SYS_ADMIN))
		return refuse(info, -EPERM, "changing test PMUs needs CAP_SYS_ADMIN; run as root");
	if (ops->internal_flags & NEEDS_NAME && !name)
		return refuse(info, -EINVAL, "the request names no PMU");
	if (!(ops->internal_flags & LOCKS_PMU) || !name)
		return 0;
	mutex_lock(&tpmu_lock);
	info->user_ptr[0] = tpmu_find_or_explain(name, &why);
	if (info->user_ptr[0])
		return 0;
	mutex_unlock(&tpmu_lock);
	return finish(info, why.err, &why);
}

static void tpmu_post_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
			   struct genl_info *info)
{
	if (info->user_ptr[0])
		mutex_unlock(&tpmu_lock);
}

/* info->attrs holds only the last of a repeated attribute, so this walks the message. */
static int read_lists(struct tpmu_description *description, struct genl_info *info,
		      struct tpmu_refusal *why)
{
	static const u8 types[TPMU_NR_LISTS] = {
		[TPMU_FORMATS] = TEST_PMU_A_FORMAT,   [TPMU_ALIASES] = TEST_PMU_A_ALIAS,
		[TPMU_CAPS] = TEST_PMU_A_CAP,	      [TPMU_OPTIONS] = TEST_PMU_A_OPTION,
		[TPMU_RATES] = TEST_PMU_A_EVENT_RATE, [TPMU_FILES] = TEST_PMU_A_FILE,
	};
	const struct nlattr *attribute;
	int rest;

	nlmsg_for_each_attr(attribute, info->nlhdr, GENL_HDRLEN, rest) {
		for (int list = 0; list < TPMU_NR_LISTS; list++) {
			if (nla_type(attribute) == types[list] &&
			    tpmu_description_add(description, list, nla_data(attribute), why))
				return why->err;
		}
	}
	return 0;
}

static int create_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct tpmu_description *description = kvzalloc_obj(*description);
	struct tpmu_refusal why = {};
	int err;

	if (!description)
		return -ENOMEM;
	description->name = get_string(info->attrs[TEST_PMU_A_NAME]);
	description->model = get_string(info->attrs[TEST_PMU_A_MODEL]);
	description->cpus = get_string(info->attrs[TEST_PMU_A_CPUS]);
	description->counters = get_u32(info->attrs[TEST_PMU_A_COUNTERS], 0);
	description->seed = get_u64(info->attrs[TEST_PMU_A_SEED]);
	description->scramble = info->attrs[TEST_PMU_A_SEED];
	description->strict = info->attrs[TEST_PMU_A_STRICT];
	err = read_lists(description, info, &why);
	if (!err)
		err = tpmu_create(description, &why);
	kvfree(description);
	return finish(info, err, &why);
}

static int destroy(struct genl_info *info, bool unplug)
{
	const char *name = get_string(info->attrs[TEST_PMU_A_NAME]);
	struct tpmu_refusal why = {};

	return finish(info, tpmu_destroy(name, unplug, &why), &why);
}

static int destroy_doit(struct sk_buff *skb, struct genl_info *info)
{
	return destroy(info, false);
}

static int seen_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *before = info->attrs[TEST_PMU_A_SEQUENCE];
	struct tpmu_refusal why = {};
	int err = tpmu_seen_reply(info->user_ptr[0], info, netlink_capable(skb, CAP_SYS_ADMIN),
				  before ? nla_get_u64(before) : U64_MAX, &why);

	return finish(info, err, &why);
}

static int watch_doit(struct sk_buff *skb, struct genl_info *info)
{
	bool privileged = netlink_capable(skb, CAP_SYS_ADMIN);
	struct tpmu_refusal why = {};

	return finish(info, tpmu_seen_watch(info->user_ptr[0], info, privileged, &why), &why);
}

static int add_doit(struct sk_buff *skb, struct genl_info *info)
{
	const char *terms = get_string(info->attrs[TEST_PMU_A_TERMS]);
	int cpu = get_u32(info->attrs[TEST_PMU_A_CPU], -1);
	u64 amount = get_u64(info->attrs[TEST_PMU_A_NUMBER]);
	struct tpmu_device *td = info->user_ptr[0];
	struct tpmu_refusal why = {};
	struct tpmu_match match;
	u32 nr;

	if (!terms || !amount || amount > S64_MAX)
		return refuse(info, -EINVAL, "give terms, and an amount from 1 to 2^63 - 1");
	if (cpu >= 0 && (cpu >= nr_cpu_ids || !cpu_online(cpu)))
		return refuse(info, -EINVAL, "that CPU is not online");
	if (tpmu_terms_parse(td, terms, strlen(terms), &match, &why))
		return finish(info, why.err, &why);
	nr = tpmu_counters_add(td, &match, amount, cpu < 0 ? cpu_online_mask : cpumask_of(cpu));
	return reply(info, TEST_PMU_A_EVENTS, &nr, sizeof(nr));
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
	nlmsg_for_each_attr(attribute, info->nlhdr, GENL_HDRLEN, rest) {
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
	nlmsg_for_each_attr(attribute, info->nlhdr, GENL_HDRLEN, rest) {
		size += nla_type(attribute) == TEST_PMU_A_DATA ? nla_len(attribute) : 0;
		nr_breaks += nla_type(attribute) == TEST_PMU_A_BREAK;
		nr_sources += nla_type(attribute) == TEST_PMU_A_TRACER;
	}
	stream = tpmu_stream_new(size, nr_breaks, nr_sources, why);
	if (!stream)
		return why->err;
	err = fill_stream(stream, info, why);
	if (!err)
		err = tpmu_stream_load(td, stream, get_u32(info->attrs[TEST_PMU_A_CPU], -1), why);
	tpmu_stream_put(stream);
	return err;
}

static int load_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct tpmu_refusal why = {};

	return finish(info, load(info->user_ptr[0], info, &why), &why);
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

static int unplug(struct genl_info *info)
{
	if (info->attrs[TEST_PMU_A_AT] || info->attrs[TEST_PMU_A_ONE_IN] ||
	    info->attrs[TEST_PMU_A_ERROR])
		return refuse(info, -EINVAL, "unplugging happens at once, and takes no options");
#ifdef TPMU_COMPAT_NO_REVOKE
	return refuse(info, -EOPNOTSUPP, "unplugging a PMU that may be in use needs Linux 6.16");
#else
	return destroy(info, true);
#endif
}

/* Unplugging takes tpmu_lock itself, so this operation cannot have LOCKS_PMU. */
static int fault_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct tpmu_refusal why = {};
	struct tpmu_device *td;
	int err;

	if (get_u32(info->attrs[TEST_PMU_A_FAULT], 0) == TEST_PMU_FAULT_UNPLUG)
		return unplug(info);
	mutex_lock(&tpmu_lock);
	td = tpmu_find_or_explain(get_string(info->attrs[TEST_PMU_A_NAME]), &why);
	err = td ? set_fault(td, info, &why) : why.err;
	mutex_unlock(&tpmu_lock);
	return finish(info, err, &why);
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
	    (td->scramble && put_u64(skb, TEST_PMU_A_SEED, td->seed)) ||
	    (td->strict && nla_put_flag(skb, TEST_PMU_A_STRICT)) ||
	    (td->counters && nla_put_u32(skb, TEST_PMU_A_COUNTERS, td->counters)) ||
	    put_u64(skb, TEST_PMU_A_LOADED, tpmu_streams_size(td)) ||
	    put_u64(skb, TEST_PMU_A_PRODUCED, atomic64_read(&td->produced)) ||
	    put_u64(skb, TEST_PMU_A_DELIVERED, atomic64_read(&td->delivered)) ||
	    put_u64(skb, TEST_PMU_A_DROPPED, atomic64_read(&td->dropped)) ||
	    put_u64(skb, TEST_PMU_A_CHUNKS, atomic64_read(&td->chunks)) ||
	    put_u64(skb, TEST_PMU_A_FAULTS, atomic64_read(&td->fired)) ||
	    put_u64(skb, TEST_PMU_A_OVERSIZED, atomic64_read(&td->oversized))) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Resumes by serial number, so a PMU that goes between two parts hides no other. */
static int list_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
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

#define OPERATION(command, handler, table, needs)                                                  \
	{                                                                                          \
		.cmd = (command), .doit = (handler), .policy = (table), .maxattr = TEST_PMU_A_MAX, \
		.internal_flags = (needs)                                                          \
	}

static const struct genl_ops operations[] = {
	OPERATION(TEST_PMU_CMD_CREATE, create_doit, create_policy, NEEDS_ADMIN | NEEDS_NAME),
	OPERATION(TEST_PMU_CMD_DESTROY, destroy_doit, name_policy, NEEDS_ADMIN | NEEDS_NAME),
	{ .cmd = TEST_PMU_CMD_LIST, .dumpit = list_dumpit },
	OPERATION(TEST_PMU_CMD_SEEN, seen_doit, seen_policy, NEEDS_NAME | LOCKS_PMU),
	OPERATION(TEST_PMU_CMD_WATCH, watch_doit, name_policy, LOCKS_PMU),
	OPERATION(TEST_PMU_CMD_LOAD, load_doit, load_policy, NEEDS_ADMIN | NEEDS_NAME | LOCKS_PMU),
	OPERATION(TEST_PMU_CMD_FAULT, fault_doit, fault_policy, NEEDS_ADMIN | NEEDS_NAME),
	OPERATION(TEST_PMU_CMD_ADD, add_doit, add_policy, NEEDS_ADMIN | NEEDS_NAME | LOCKS_PMU),
};

struct genl_family tpmu_family = {
	.name = TEST_PMU_GENL_NAME,
	.version = TEST_PMU_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.pre_doit = tpmu_pre_doit,
	.post_doit = tpmu_post_doit,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};
