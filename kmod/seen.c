// SPDX-License-Identifier: GPL-2.0
/*
 * Telling user space what each open gave the driver. Watchers get unicasts, because a multicast
 * group could not keep one user's events from another.
 */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>

#include "core.h"

struct client {
	struct list_head node;
	struct net *net; /* pinned by the socket, whose release ends the watch */
	u32 portid;
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	bool privileged;
	const struct tpmu_device *td; /* NULL for all */
};

static DEFINE_MUTEX(seen_lock); /* the watchers, and every PMU's history */
static LIST_HEAD(watchers);
static const struct genl_family *seen_family;

static struct client client_of(struct genl_info *info, const struct tpmu_device *td,
			       bool privileged)
{
	return (struct client){
		.net = genl_info_net(info),
		.portid = info->snd_portid,
		.cred = current_cred(),
		.pid_ns = task_active_pid_ns(current),
		.privileged = privileged,
		.td = td,
	};
}

static bool may_see(const struct client *client, const struct tpmu_open *open)
{
	return client->privileged || uid_eq(client->cred->euid, open->uid);
}

static int put_field(struct sk_buff *skb, const struct tpmu_field *field, const u64 *config)
{
	struct nlattr *nest = nla_nest_start(skb, TEST_PMU_A_VALUE);

	if (!nest || nla_put_string(skb, TEST_PMU_A_NAME, field->name) ||
	    nla_put_u64_64bit(skb, TEST_PMU_A_NUMBER, tpmu_field_unpack(field, config),
			      TEST_PMU_A_PAD))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_open(struct sk_buff *skb, const struct tpmu_device *td, const struct tpmu_open *open,
		    const struct client *client)
{
	u64 stray[TEST_PMU_NR_WORDS];

	tpmu_layout_stray(&td->layout, open->config, stray);
	if (nla_put_string(skb, TEST_PMU_A_NAME, td->name) ||
	    nla_put_u64_64bit(skb, TEST_PMU_A_SEQUENCE, open->sequence, TEST_PMU_A_PAD) ||
	    nla_put_u32(skb, TEST_PMU_A_PID, pid_nr_ns(open->pid, client->pid_ns)) ||
	    nla_put_u32(skb, TEST_PMU_A_UID, from_kuid_munged(client->cred->user_ns, open->uid)) ||
	    (open->cpu >= 0 && nla_put_u32(skb, TEST_PMU_A_CPU, open->cpu)) ||
	    nla_put_u32(skb, TEST_PMU_A_ERROR, open->error) ||
	    (open->reason && nla_put_string(skb, TEST_PMU_A_REASON, open->reason)) ||
	    nla_put_u64_64bit(skb, TEST_PMU_A_PERIOD, open->attr.sample_period, TEST_PMU_A_PAD) ||
	    nla_put(skb, TEST_PMU_A_ATTR, sizeof(open->attr), &open->attr) ||
	    nla_put(skb, TEST_PMU_A_CONFIG, sizeof(open->config), open->config) ||
	    nla_put(skb, TEST_PMU_A_STRAY, sizeof(stray), stray))
		return -EMSGSIZE;
	for (int i = 0; i < td->layout.nr; i++) {
		if (td->layout.fields[i].name &&
		    put_field(skb, &td->layout.fields[i], open->config))
			return -EMSGSIZE;
	}
	return 0;
}

static size_t message_size(const struct tpmu_device *td, const struct tpmu_open *open)
{
	size_t name = nla_total_size(TEST_PMU_MAX_NAME + 1), number = nla_total_size_64bit(8);
	size_t words = nla_total_size(TEST_PMU_NR_WORDS * sizeof(u64));
	size_t reason = open->reason ? nla_total_size(strlen(open->reason) + 1) : 0;

	return name + 6 * number + 2 * words + reason + nla_total_size(sizeof(open->attr)) +
	       td->layout.nr * nla_total_size(name + number);
}

/* Reports @open; or, if it is NULL, that what the client watches has gone. */
static int notify(const struct client *client, u32 sequence, const struct tpmu_device *td,
		  const struct tpmu_open *open)
{
	struct sk_buff *skb = genlmsg_new(open ? message_size(td, open) : 0, GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put(skb, client->portid, sequence, seen_family, 0,
			     open ? TEST_PMU_CMD_SEEN : TEST_PMU_CMD_DESTROY);
	if (!header || (open && put_open(skb, td, open, client))) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	/* This never waits: a full socket gets ENOBUFS instead. */
	return genlmsg_unicast(client->net, skb, client->portid);
}

/* @cpu is the one that was asked for, since a model may have moved the event. */
void tpmu_seen_add(struct tpmu_device *td, const struct tpmu_event *ev, int cpu, int err)
{
	struct tpmu_open *open;
	struct client *watcher;

	mutex_lock(&seen_lock);
	open = &td->history[td->opens++ % TPMU_HISTORY];
	put_pid(open->pid);
	*open = (struct tpmu_open){
		.sequence = td->opens,
		.pid = get_pid(task_tgid(current)),
		.uid = current_euid(),
		.cpu = cpu,
		.error = -err,
		.reason = ev->reason,
		.attr = ev->event->attr,
	};
	memcpy(open->config, ev->counter.config, sizeof(open->config));
	list_for_each_entry(watcher, &watchers, node) {
		if ((!watcher->td || watcher->td == td) && may_see(watcher, open))
			notify(watcher, 0, td, open);
	}
	mutex_unlock(&seen_lock);
}

/* Replies with the last open whose sequence number is below @before. */
int tpmu_seen_reply(struct tpmu_device *td, struct genl_info *info, bool privileged, u64 before,
		    struct tpmu_refusal *why)
{
	struct client client = client_of(info, td, privileged);
	int err = -ENOENT;

	mutex_lock(&seen_lock);
	for (u64 age = 1; age <= min_t(u64, td->opens, TPMU_HISTORY); age++) {
		const struct tpmu_open *open = &td->history[(td->opens - age) % TPMU_HISTORY];

		if (open->sequence < before && may_see(&client, open)) {
			err = notify(&client, info->snd_seq, td, open);
			break;
		}
	}
	mutex_unlock(&seen_lock);
	if (err != -ENOENT)
		return err;
	if (before != U64_MAX)
		return tpmu_explain(why, err, "no earlier open on '%s' is known", td->name);
	if (privileged)
		return tpmu_explain(why, err, "no event has been opened on '%s'", td->name);
	return tpmu_explain(why, err,
			    "you have opened no event on '%s' lately; seeing other users' needs CAP_SYS_ADMIN",
			    td->name);
}

static void end_watch(struct client *watcher)
{
	list_del(&watcher->node);
	put_cred(watcher->cred);
	put_pid_ns(watcher->pid_ns);
	kfree(watcher);
}

static void end_watch_of_socket(const struct net *net, u32 portid)
{
	struct client *watcher, *next;

	list_for_each_entry_safe(watcher, next, &watchers, node) {
		if (watcher->portid == portid && net_eq(watcher->net, net))
			end_watch(watcher);
	}
}

static int add_watcher(const struct client *client, struct tpmu_refusal *why)
{
	struct client *watcher;
	unsigned int nr = 0;

	list_for_each_entry(watcher, &watchers, node)
		nr += uid_eq(watcher->cred->euid, client->cred->euid);
	if (nr >= TEST_PMU_MAX_USER_WATCHES && !client->privileged)
		return tpmu_explain(why, -ENOSPC, "a user may have at most %d watches",
				    TEST_PMU_MAX_USER_WATCHES);
	watcher = kmemdup(client, sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!watcher)
		return -ENOMEM;
	end_watch_of_socket(client->net, client->portid);
	get_cred(watcher->cred);
	get_pid_ns(watcher->pid_ns);
	list_add(&watcher->node, &watchers);
	return 0;
}

int tpmu_seen_watch(struct tpmu_device *td, struct genl_info *info, bool privileged,
		    struct tpmu_refusal *why)
{
	struct client client = client_of(info, td, privileged);
	int err;

	mutex_lock(&seen_lock);
	err = add_watcher(&client, why);
	mutex_unlock(&seen_lock);
	return err;
}

static void end_watches(const struct tpmu_device *td)
{
	struct client *watcher, *next;

	mutex_lock(&seen_lock);
	list_for_each_entry_safe(watcher, next, &watchers, node) {
		if (watcher->td == td) {
			notify(watcher, 0, NULL, NULL);
			end_watch(watcher);
		}
	}
	mutex_unlock(&seen_lock);
}

void tpmu_seen_forget(struct tpmu_device *td)
{
	end_watches(td);
	for (int i = 0; i < TPMU_HISTORY; i++)
		put_pid(td->history[i].pid);
}

static int socket_released(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *socket = data;

	if (action == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC) {
		mutex_lock(&seen_lock);
		end_watch_of_socket(socket->net, socket->portid);
		mutex_unlock(&seen_lock);
	}
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_released };

int tpmu_seen_init(const struct genl_family *family)
{
	seen_family = family;
	return netlink_register_notifier(&socket_notifier);
}

void tpmu_seen_exit(void)
{
	end_watches(NULL);
	netlink_unregister_notifier(&socket_notifier);
}
