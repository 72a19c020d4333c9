/* SPDX-License-Identifier: MIT */
/* A generic netlink socket to the test_pmu module: requests, replies and refusals. */
#ifndef SIM_LINK_H
#define SIM_LINK_H

#include <libmnl/libmnl.h>

#include <uapi/test_pmu.h>

#include "base/array.h"
#include "base/error.h"

struct link {
	struct mnl_socket *socket;
	u16 family;
	u32 sequence;
	u8 *buffer;
};

/* A request that grows. The first failure to add to it is kept, and link_call() reports it. */
struct request {
	struct bytes bytes;
	int error;
};

/* Gets each reply; returns 0 or a negative errno. */
typedef int (*reply_handler)(const struct nlmsghdr *reply, void *arg);

/* ENOENT if the module is not loaded. Close it even after a failure. */
int link_open(struct link *link, struct pmukit_error *err);
void link_close(struct link *link);

/* @flags is NLM_F_ACK or NLM_F_DUMP; @name may be NULL. */
struct request request_new(u8 command, u16 flags, const char *name);
void request_put(struct request *request, u16 type, const void *data, size_t size);
/* These three add nothing for NULL or false. */
void request_put_string(struct request *request, u16 type, const char *text);
void request_put_strings(struct request *request, u16 type, const char *const *list);
void request_put_flag(struct request *request, u16 type, bool set);
void request_put_u32(struct request *request, u16 type, u32 value);
void request_put_u64(struct request *request, u16 type, u64 value);
/* Pass the first's result to the second. */
size_t request_begin_nest(struct request *request, u16 type);
void request_end_nest(struct request *request, size_t nest);

/* Sends and frees @request, and waits for its end. @handler may be NULL. */
int link_call(struct link *link, struct request *request, reply_handler handler, void *arg,
	      struct pmukit_error *err);
/* The next message that the module sent unasked, in @link->buffer: 1, or 0 after the timeout. */
int link_receive(struct link *link, int timeout_ms, struct pmukit_error *err);

/* The last attribute of each type. Getters give 0 or "" for one that is absent or malformed. */
struct attributes {
	const struct nlattr *of[TEST_PMU_A_MAX + 1];
};

struct attributes reply_attributes(const struct nlmsghdr *reply);
struct attributes nest_attributes(const struct nlattr *nest);
u64 attribute_number(const struct nlattr *attribute);
const char *attribute_string(const struct nlattr *attribute);

#endif /* SIM_LINK_H */
