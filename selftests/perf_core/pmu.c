// SPDX-License-Identifier: GPL-2.0
#include "pmu.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kselftest.h>

#include "ring.h"
#include "wait.h"

/* The pattern repeats after this many bytes, which every chunk size in use divides. */
#define PATTERN_SIZE PAGES(16)
/* The most bytes in one attribute, and in a message with 64 KiB pages. */
#define PART_SIZE    0x8000
#define MESSAGE_SIZE 0x110000

static union {
	struct nlmsghdr header;
	char bytes[MESSAGE_SIZE];
} message;

static __u16 family;

static void begin(__u16 type, __u8 command)
{
	struct genlmsghdr header = { .cmd = command, .version = TEST_PMU_GENL_VERSION };

	message.header = (struct nlmsghdr){
		.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN),
		.nlmsg_type = type,
		.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
	};
	memcpy(message.bytes + NLMSG_HDRLEN, &header, sizeof(header));
}

/* Appends an attribute, and returns the place for its @size bytes. */
static void *put(__u16 type, size_t size)
{
	struct nlattr *attribute = (void *)(message.bytes + message.header.nlmsg_len);

	*attribute = (struct nlattr){ .nla_len = NLA_HDRLEN + size, .nla_type = type };
	message.header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
	return attribute + 1;
}

static void put_string(__u16 type, const char *text)
{
	memcpy(put(type, strlen(text) + 1), text, strlen(text) + 1);
}

static void put_u32(__u16 type, __u32 value)
{
	memcpy(put(type, sizeof(value)), &value, sizeof(value));
}

static void begin_for(const struct pmu *pmu, __u8 command)
{
	begin(family, command);
	put_string(TEST_PMU_A_NAME, pmu->name);
}

static const void *find(const struct nlmsghdr *reply, __u16 type)
{
	for (size_t at = NLMSG_LENGTH(GENL_HDRLEN); at < reply->nlmsg_len;) {
		const struct nlattr *attribute = (const void *)reply + at;

		if (attribute->nla_type == type)
			return attribute + 1;
		at += NLA_ALIGN(attribute->nla_len);
	}
	return NULL;
}

/* The attribute to copy out of a reply. With @name, only that PMU's reply counts. */
struct wanted {
	const char *name;
	__u16 type;
	void *value;
	size_t size;
};

static void take(const struct nlmsghdr *reply, const struct wanted *wanted)
{
	const char *name = find(reply, TEST_PMU_A_NAME);
	const void *value = find(reply, wanted->type);

	if (value && (!wanted->name || (name && !strcmp(name, wanted->name))))
		memcpy(wanted->value, value, wanted->size);
}

/* Both an acknowledgment and the end of a dump begin with an error number. */
static int receive(int fd, const struct wanted *wanted)
{
	for (;;) {
		ssize_t size = recv(fd, &message, sizeof(message), 0);
		const struct nlmsghdr *reply = &message.header;

		if (size < 0)
			return -errno;
		for (; NLMSG_OK(reply, size); reply = NLMSG_NEXT(reply, size)) {
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
				return *(int *)NLMSG_DATA(reply);
			if (wanted)
				take(reply, wanted);
		}
	}
}

static int request(const struct wanted *wanted)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	int size = sizeof(message), err;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size));
	if (send(fd, &message, message.header.nlmsg_len, 0) < 0)
		err = -errno;
	else
		err = receive(fd, wanted);
	close(fd);
	return err;
}

static int look_up(const struct pmu *pmu, __u16 type, void *value, size_t size)
{
	begin(family, TEST_PMU_CMD_LIST);
	message.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	return request(&(struct wanted){ pmu->name, type, value, size });
}

int pmu_create(struct pmu *pmu, const char *model, const char *option)
{
	static unsigned int number;
	int err;

	snprintf(pmu->name, sizeof(pmu->name), "selftest%dn%u", getpid(), number++);
	begin_for(pmu, TEST_PMU_CMD_CREATE);
	put_string(TEST_PMU_A_MODEL, model);
	if (!strcmp(model, "generic"))
		put_string(TEST_PMU_A_FORMAT, "stream=config:0-1");
	if (option)
		put_string(TEST_PMU_A_OPTION, option);
	err = request(NULL);
	if (err)
		return err;
	return look_up(pmu, TEST_PMU_A_TYPE, &pmu->type, sizeof(pmu->type));
}

static int try_destroy(const struct pmu *pmu, int *err)
{
	begin_for(pmu, TEST_PMU_CMD_DESTROY);
	*err = request(NULL);
	return *err;
}

int pmu_destroy(const struct pmu *pmu)
{
	int err;

	WAIT_UNTIL(try_destroy(pmu, &err) != -EBUSY);
	return err;
}

__u8 pattern(__u64 position)
{
	return (__u32)((position & (PATTERN_SIZE - 1)) * 0x9e3779b1) >> 24;
}

static void begin_load(const struct pmu *pmu, size_t size, size_t chunk)
{
	if (size + PART_SIZE > MESSAGE_SIZE)
		abort();
	begin_for(pmu, TEST_PMU_CMD_LOAD);
	put_u32(TEST_PMU_A_TRACE, TEST_PMU_TRACE_ETM_RAW);
	put_u32(TEST_PMU_A_CHUNK, chunk);
	for (size_t at = 0; at < size;) {
		size_t part = size - at < PART_SIZE ? size - at : PART_SIZE;
		__u8 *data = put(TEST_PMU_A_DATA, part);

		while (part--)
			*data++ = pattern(at++);
	}
}

int pmu_load(const struct pmu *pmu, size_t size, size_t chunk)
{
	begin_load(pmu, size, chunk);
	return request(NULL);
}

int pmu_load_endless(const struct pmu *pmu, size_t chunk)
{
	begin_load(pmu, PATTERN_SIZE, chunk);
	put(TEST_PMU_A_LOOP, 0);
	return request(NULL);
}

int pmu_fault(const struct pmu *pmu, enum test_pmu_fault fault, __u64 at)
{
	begin_for(pmu, TEST_PMU_CMD_FAULT);
	put_u32(TEST_PMU_A_FAULT, fault);
	if (at)
		memcpy(put(TEST_PMU_A_AT, sizeof(at)), &at, sizeof(at));
	return request(NULL);
}

int pmu_last_config(const struct pmu *pmu, __u64 config[TEST_PMU_NR_WORDS])
{
	begin_for(pmu, TEST_PMU_CMD_SEEN);
	return request(&(struct wanted){ NULL, TEST_PMU_A_CONFIG, config,
					 TEST_PMU_NR_WORDS * sizeof(*config) });
}

__u64 pmu_delivered(const struct pmu *pmu)
{
	__u64 bytes;

	if (look_up(pmu, TEST_PMU_A_DELIVERED, &bytes, sizeof(bytes)))
		abort();
	return bytes;
}

struct perf_event_attr pmu_attr(const struct pmu *pmu)
{
	return (struct perf_event_attr){
		.type = pmu->type,
		.size = sizeof(struct perf_event_attr),
		.config = STREAM_LOADED,
		.disabled = 1,
		.exclude_kernel = 1,
		.sample_id_all = 1,
		.sample_type = PERF_SAMPLE_TID,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_LOST,
	};
}

static int find_family(void)
{
	begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	put_string(CTRL_ATTR_FAMILY_NAME, TEST_PMU_GENL_NAME);
	return request(&(struct wanted){ NULL, CTRL_ATTR_FAMILY_ID, &family, sizeof(family) });
}

/* TEST_PMU_KO may name a module that is not installed. */
static void load_driver(void)
{
	if (system("test -r \"$TEST_PMU_KO\"")) {
		if (system("modprobe -q test_pmu 2>/dev/null"))
			ksft_exit_skip("needs the test_pmu driver (CONFIG_TEST_PMU)\n");
	} else if (system("insmod \"$TEST_PMU_KO\"")) {
		ksft_exit_fail_msg("cannot load %s\n", getenv("TEST_PMU_KO"));
	}
}

static pid_t loader;

/* The harness ends with exit(), and so may the processes that it forks. */
static void unload_driver(void)
{
	if (getpid() == loader && system("rmmod test_pmu"))
		_exit(KSFT_FAIL);
}

int run_with_driver(int (*run)(int argc, char **argv), int argc, char **argv)
{
	if (geteuid())
		ksft_exit_skip("needs root\n");
	if (access("/sys/module/test_pmu", F_OK)) {
		load_driver();
		loader = getpid();
		atexit(unload_driver);
	}
	if (find_family())
		ksft_exit_skip("the driver's netlink family cannot be reached\n");
	return run(argc, argv);
}
