// SPDX-License-Identifier: MIT
/* Making, listing, feeding and breaking test PMUs. */
#include <stdio.h>

#include "base/sized.h"
#include "sim/sim.h"

/* An attribute's length has 16 bits. */
#define DATA_PIECE (60 << 10)

_Static_assert((int)PMUKIT_SIM_ETM_RAW == TEST_PMU_TRACE_ETM_RAW &&
		       (int)PMUKIT_SIM_UNPLUG == TEST_PMU_FAULT_UNPLUG,
	       "the public enums follow the protocol's");

/* A caller that was built before a member existed may have left anything in its padding. */
_Static_assert(offsetof(struct pmukit_sim_description, counters) %
			       _Alignof(struct pmukit_sim_description) ==
		       0,
	       "a new member starts after the padding at the end of the older structure");

struct pmukit_sim *pmukit_sim_open(struct pmukit_error *err)
{
	struct pmukit_sim *sim = calloc(1, sizeof(*sim));

	if (!sim) {
		error_nomem(err);
		return NULL;
	}
	if (link_open(&sim->link, err)) {
		pmukit_sim_close(sim);
		return NULL;
	}
	return sim;
}

void pmukit_sim_close(struct pmukit_sim *sim)
{
	if (!sim)
		return;
	link_close(&sim->link);
	link_close(&sim->watch);
	array_free(&sim->pmus);
	array_free(&sim->fields);
	array_free(&sim->message);
	array_free(&sim->attr);
	free(sim);
}

int pmukit_sim_create(struct pmukit_sim *sim, const struct pmukit_sim_description *description,
		      struct pmukit_error *err)
{
	struct pmukit_sim_description known;
	struct request request;
	int status = sized_copy(&known, sizeof(known), description, err);

	if (status)
		return status;
	if (known.counters > UINT32_MAX)
		return error_set(err, EINVAL, "a PMU has at most %" PRIu32 " counters", UINT32_MAX);
	request = request_new(TEST_PMU_CMD_CREATE, NLM_F_ACK, known.name);
	request_put_string(&request, TEST_PMU_A_MODEL, known.model);
	request_put_strings(&request, TEST_PMU_A_FORMAT, known.formats);
	request_put_strings(&request, TEST_PMU_A_ALIAS, known.aliases);
	request_put_strings(&request, TEST_PMU_A_CAP, known.caps);
	request_put_strings(&request, TEST_PMU_A_OPTION, known.options);
	request_put_strings(&request, TEST_PMU_A_EVENT_RATE, known.rates);
	request_put_strings(&request, TEST_PMU_A_FILE, known.files);
	if (known.counters)
		request_put_u32(&request, TEST_PMU_A_COUNTERS, known.counters);
	request_put_string(&request, TEST_PMU_A_CPUS, known.cpus);
	request_put_flag(&request, TEST_PMU_A_STRICT, known.strict);
	if (known.scramble)
		request_put_u64(&request, TEST_PMU_A_SEED, known.seed);
	return link_call(&sim->link, &request, NULL, NULL, err);
}

int pmukit_sim_destroy(struct pmukit_sim *sim, const char *name, struct pmukit_error *err)
{
	struct request request = request_new(TEST_PMU_CMD_DESTROY, NLM_F_ACK, name);

	return link_call(&sim->link, &request, NULL, NULL, err);
}

static int keep_pmu(const struct nlmsghdr *reply, void *arg)
{
	struct attributes found = reply_attributes(reply);
	struct pmukit_sim *sim = arg;
	struct listed_pmu *listed = array_add(&sim->pmus);

	if (!listed)
		return -ENOMEM;
	snprintf(listed->name, sizeof(listed->name), "%s",
		 attribute_string(found.of[TEST_PMU_A_NAME]));
	snprintf(listed->model, sizeof(listed->model), "%s",
		 attribute_string(found.of[TEST_PMU_A_MODEL]));
	listed->pmu = (struct pmukit_sim_pmu){
		.type = attribute_number(found.of[TEST_PMU_A_TYPE]),
		.events = attribute_number(found.of[TEST_PMU_A_EVENTS]),
		.seed = attribute_number(found.of[TEST_PMU_A_SEED]),
		.scramble = found.of[TEST_PMU_A_SEED],
		.strict = found.of[TEST_PMU_A_STRICT],
		.loaded = attribute_number(found.of[TEST_PMU_A_LOADED]),
		.produced = attribute_number(found.of[TEST_PMU_A_PRODUCED]),
		.delivered = attribute_number(found.of[TEST_PMU_A_DELIVERED]),
		.dropped = attribute_number(found.of[TEST_PMU_A_DROPPED]),
		.chunks = attribute_number(found.of[TEST_PMU_A_CHUNKS]),
		.faults = attribute_number(found.of[TEST_PMU_A_FAULTS]),
		.oversized = attribute_number(found.of[TEST_PMU_A_OVERSIZED]),
		.counters = attribute_number(found.of[TEST_PMU_A_COUNTERS]),
	};
	return 0;
}

int pmukit_sim_list(struct pmukit_sim *sim, const struct pmukit_sim_pmu **first,
		    struct pmukit_error *err)
{
	struct request request = request_new(TEST_PMU_CMD_LIST, NLM_F_DUMP, NULL);
	int status;

	*first = NULL;
	sim->pmus.nr = 0;
	status = link_call(&sim->link, &request, keep_pmu, sim, err);
	if (status)
		return status;
	/* Only now has the array stopped moving. */
	array_for_each(listed, &sim->pmus) {
		listed->pmu.name = listed->name;
		listed->pmu.model = listed->model;
		*first = &listed->pmu;
		first = (const struct pmukit_sim_pmu **)&listed->pmu.next;
	}
	return 0;
}

static int keep_count(const struct nlmsghdr *reply, void *count)
{
	*(int *)count = (int)attribute_number(reply_attributes(reply).of[TEST_PMU_A_EVENTS]);
	return 0;
}

int pmukit_sim_add(struct pmukit_sim *sim, const char *name, const char *terms, uint64_t amount,
		   int cpu, struct pmukit_error *err)
{
	struct request request = request_new(TEST_PMU_CMD_ADD, NLM_F_ACK, name);
	int count = 0, status;

	request_put_string(&request, TEST_PMU_A_TERMS, terms);
	request_put_u64(&request, TEST_PMU_A_NUMBER, amount);
	if (cpu >= 0)
		request_put_u32(&request, TEST_PMU_A_CPU, cpu);
	status = link_call(&sim->link, &request, keep_count, &count, err);
	return status ?: count;
}

static void put_tracer(struct request *request, const struct pmukit_sim_tracer *tracer)
{
	size_t outer = request_begin_nest(request, TEST_PMU_A_TRACER);

	if (tracer->cpu >= 0)
		request_put_u32(request, TEST_PMU_A_CPU, tracer->cpu);
	for (size_t i = 0; i < tracer->nr_registers; i++) {
		size_t inner = request_begin_nest(request, TEST_PMU_A_VALUE);

		request_put_string(request, TEST_PMU_A_NAME, tracer->registers[i].name);
		request_put_u64(request, TEST_PMU_A_NUMBER, tracer->registers[i].value);
		request_end_nest(request, inner);
	}
	request_end_nest(request, outer);
}

static void put_replay(struct request *request, const struct pmukit_sim_replay *replay)
{
	size_t at = 0;

	request_put_u32(request, TEST_PMU_A_TRACE, replay->trace);
	if (replay->cpu >= 0)
		request_put_u32(request, TEST_PMU_A_CPU, replay->cpu);
	request_put_u64(request, TEST_PMU_A_RATE, replay->rate);
	request_put_u32(request, TEST_PMU_A_CHUNK, replay->chunk);
	request_put_flag(request, TEST_PMU_A_LOOP, replay->loop);
	for (size_t i = 0; i < replay->nr_tracers; i++)
		put_tracer(request, &replay->tracers[i]);
	for (size_t i = 0; i <= replay->nr_breaks; i++) {
		size_t end = i < replay->nr_breaks ? replay->breaks[i] : replay->data_size;

		for (size_t piece; at < end; at += piece) {
			piece = min(end - at, DATA_PIECE);
			request_put(request, TEST_PMU_A_DATA, (const u8 *)replay->data + at, piece);
		}
		request_put_flag(request, TEST_PMU_A_BREAK, i < replay->nr_breaks);
	}
}

static int check_replay(const struct pmukit_sim_replay *replay, struct pmukit_error *err)
{
	if (replay->data_size > TEST_PMU_MAX_LOAD)
		return error_set(err, E2BIG, "one load takes at most %d MiB, not %zu bytes",
				 TEST_PMU_MAX_LOAD >> 20, replay->data_size);
	for (size_t i = 0; i < replay->nr_breaks; i++) {
		if (replay->breaks[i] > replay->data_size ||
		    (i && replay->breaks[i] <= replay->breaks[i - 1]))
			return error_set(err, EINVAL, "breaks must rise, and lie within the data");
	}
	return 0;
}

int pmukit_sim_load(struct pmukit_sim *sim, const char *name,
		    const struct pmukit_sim_replay *replay, struct pmukit_error *err)
{
	struct pmukit_sim_replay known;
	struct request request;
	int status = replay ? sized_copy(&known, sizeof(known), replay, err) ?:
			      check_replay(&known, err) :
			      0;

	if (status)
		return status;
	request = request_new(TEST_PMU_CMD_LOAD, NLM_F_ACK, name);
	if (replay)
		put_replay(&request, &known);
	return link_call(&sim->link, &request, NULL, NULL, err);
}

static void put_fault(struct request *request, const struct pmukit_sim_fault *fault)
{
	request_put_u32(request, TEST_PMU_A_FAULT, fault->kind);
	request_put_u64(request, TEST_PMU_A_SEED, fault->seed);
	if (fault->at)
		request_put_u64(request, TEST_PMU_A_AT, fault->at);
	if (fault->one_in)
		request_put_u32(request, TEST_PMU_A_ONE_IN, fault->one_in);
	if (fault->error)
		request_put_u32(request, TEST_PMU_A_ERROR, fault->error);
}

int pmukit_sim_fault(struct pmukit_sim *sim, const char *name, const struct pmukit_sim_fault *fault,
		     struct pmukit_error *err)
{
	struct pmukit_sim_fault known;
	struct request request;
	int status = fault ? sized_copy(&known, sizeof(known), fault, err) : 0;

	if (status)
		return status;
	request = request_new(TEST_PMU_CMD_FAULT, NLM_F_ACK, name);
	if (fault)
		put_fault(&request, &known);
	return link_call(&sim->link, &request, NULL, NULL, err);
}
