// SPDX-License-Identifier: MIT
/* What the driver was given: the last open, or each one as it comes. */
#include <linux/genetlink.h>

#include "sim/sim.h"

/* Room for some thousands of opens, so that a caller can read them after a tool has run. */
#define WATCH_QUEUE_SIZE (32 << 20)

static void copy_words(u64 *words, const struct nlattr *attribute)
{
	if (attribute)
		memcpy(words, mnl_attr_get_payload(attribute),
		       min(mnl_attr_get_payload_len(attribute),
			   TEST_PMU_NR_WORDS * sizeof(*words)));
}

static int keep_field(const struct nlattr *attribute, void *arg)
{
	struct pmukit_sim *sim = arg;
	struct pmukit_sim_value *field;
	struct attributes found;

	if (mnl_attr_get_type(attribute) != TEST_PMU_A_VALUE)
		return MNL_CB_OK;
	field = array_add(&sim->fields);
	if (!field)
		return MNL_CB_ERROR;
	found = nest_attributes(attribute);
	field->name = attribute_string(found.of[TEST_PMU_A_NAME]);
	field->value = attribute_number(found.of[TEST_PMU_A_NUMBER]);
	return MNL_CB_OK;
}

/* A copy, since netlink aligns its attributes to only four bytes. */
static bool keep_attr(struct pmukit_sim *sim, const struct nlattr *attribute)
{
	sim->attr.nr = 0;
	if (!bytes_append(&sim->attr, mnl_attr_get_payload(attribute),
			  mnl_attr_get_payload_len(attribute)))
		return false;
	sim->event.attr = (const struct perf_event_attr *)sim->attr.items;
	sim->event.attr_size = sim->attr.nr;
	return true;
}

static int keep_event(const struct nlmsghdr *reply, void *arg)
{
	struct pmukit_sim *sim = arg;
	struct attributes found;

	sim->message.nr = 0;
	sim->fields.nr = 0;
	if (!bytes_append(&sim->message, reply, reply->nlmsg_len))
		return -ENOMEM;
	reply = (const struct nlmsghdr *)sim->message.items;
	if (mnl_attr_parse(reply, GENL_HDRLEN, keep_field, sim) == MNL_CB_ERROR)
		return -ENOMEM;
	found = reply_attributes(reply);
	sim->event = (struct pmukit_sim_event){
		.pmu = attribute_string(found.of[TEST_PMU_A_NAME]),
		.sequence = attribute_number(found.of[TEST_PMU_A_SEQUENCE]),
		.pid = attribute_number(found.of[TEST_PMU_A_PID]),
		.uid = attribute_number(found.of[TEST_PMU_A_UID]),
		.cpu = found.of[TEST_PMU_A_CPU] ? (s32)attribute_number(found.of[TEST_PMU_A_CPU]) :
						  -1,
		.error = (s32)attribute_number(found.of[TEST_PMU_A_ERROR]),
		.period = attribute_number(found.of[TEST_PMU_A_PERIOD]),
		.fields = sim->fields.items,
		.nr_fields = sim->fields.nr,
	};
	if (found.of[TEST_PMU_A_REASON])
		sim->event.reason = attribute_string(found.of[TEST_PMU_A_REASON]);
	if (found.of[TEST_PMU_A_ATTR] && !keep_attr(sim, found.of[TEST_PMU_A_ATTR]))
		return -ENOMEM;
	copy_words(sim->event.config, found.of[TEST_PMU_A_CONFIG]);
	copy_words(sim->event.stray, found.of[TEST_PMU_A_STRAY]);
	return 0;
}

int pmukit_sim_seen_before(struct pmukit_sim *sim, const char *name, uint64_t sequence,
			   const struct pmukit_sim_event **event, struct pmukit_error *err)
{
	struct request request = request_new(TEST_PMU_CMD_SEEN, NLM_F_ACK, name);
	int status;

	if (sequence != UINT64_MAX)
		request_put_u64(&request, TEST_PMU_A_SEQUENCE, sequence);
	status = link_call(&sim->link, &request, keep_event, sim, err);
	*event = status ? NULL : &sim->event;
	return status;
}

int pmukit_sim_seen(struct pmukit_sim *sim, const char *name, const struct pmukit_sim_event **event,
		    struct pmukit_error *err)
{
	return pmukit_sim_seen_before(sim, name, UINT64_MAX, event, err);
}

/* Without privilege, the system's limit is the most that we can have. */
static void widen_queue(struct link *link)
{
	int fd = mnl_socket_get_fd(link->socket), size = WATCH_QUEUE_SIZE;

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
}

int pmukit_sim_watch(struct pmukit_sim *sim, const char *name, struct pmukit_error *err)
{
	struct request request;
	struct link link;
	int status = link_open(&link, err);

	if (!status) {
		widen_queue(&link);
		request = request_new(TEST_PMU_CMD_WATCH, NLM_F_ACK, name);
		status = link_call(&link, &request, NULL, NULL, err);
	}
	link_close(status ? &link : &sim->watch);
	if (!status)
		sim->watch = link;
	return status;
}

int pmukit_sim_next(struct pmukit_sim *sim, int timeout_ms, const struct pmukit_sim_event **event,
		    struct pmukit_error *err)
{
	const struct nlmsghdr *message = (const struct nlmsghdr *)sim->watch.buffer;
	const struct genlmsghdr *generic;
	int status;

	*event = NULL;
	if (!sim->watch.socket)
		return error_set(err, EINVAL, "nothing is being watched");
	status = link_receive(&sim->watch, timeout_ms, err);
	if (status <= 0)
		return status;
	generic = mnl_nlmsg_get_payload(message);
	if (generic->cmd == TEST_PMU_CMD_DESTROY) {
		link_close(&sim->watch);
		return error_set(err, ENODEV, "the watched PMU, or the module, has gone");
	}
	if (keep_event(message, sim))
		return error_nomem(err);
	*event = &sim->event;
	return 1;
}
