// SPDX-License-Identifier: MIT
/* pmukit sim load: from bare bytes or a recording to a load for each CPU. */
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <uapi/test_pmu.h>

#include "base/text.h"
#include "cli/sim.h"
#include "profile/trace.h"
#include "source/etm/plan.h"

#define MAX_REGISTERS 32

struct tracer {
	int cpu;
	struct pmukit_sim_value registers[MAX_REGISTERS];
	size_t nr_registers;
};

/* What one CPU gets, or all for -1. */
struct load {
	int cpu;
	enum pmukit_sim_trace trace;
	struct bytes data;
	ARRAY(size_t) breaks;
	size_t longest; /* between two breaks */
	ARRAY(struct tracer) tracers;
	const struct etm_unit *sources[CS_NR_IDS]; /* by trace ID; raw trace uses the first */
};

struct loader {
	const struct sim_args *args;
	const char *input;
	int only_ring; /* or -1 */
	long nr_cpus;
	ARRAY(struct load) loads;
	struct pmukit_error err;
};

/* Trace goes to the CPU that made it; a larger machine's CPUs wrap around onto ours. */
static struct load *load_for(struct loader *loader, int ring_cpu)
{
	int cpu = loader->args->replay.cpu;
	struct load *load;

	if (cpu < 0 && ring_cpu >= 0)
		cpu = (int)(ring_cpu % loader->nr_cpus);
	array_for_each(known, &loader->loads) {
		if (known->cpu == cpu)
			return known;
	}
	load = array_add(&loader->loads);
	if (load)
		load->cpu = cpu;
	return load;
}

static int add_bytes(struct loader *loader, struct load *load, enum pmukit_sim_trace trace,
		     const u8 *data, size_t size)
{
	if (!load)
		return error_nomem(&loader->err);
	if (load->trace && load->trace != trace)
		return error_set(&loader->err, EINVAL,
				 "%s mixes framed and raw trace; choose a ring with --buffer cpuN",
				 loader->input);
	if (size > TEST_PMU_MAX_LOAD - load->data.nr)
		return error_set(&loader->err, E2BIG,
				 "%s has more than the %d MiB that one CPU takes", loader->input,
				 TEST_PMU_MAX_LOAD >> 20);
	/* A decoder restarts at each ETM record, so the recording's own cuts must stay. */
	if (size && load->data.nr && trace != PMUKIT_SIM_SPE) {
		if (!array_reserve(&load->breaks, 1))
			return error_nomem(&loader->err);
		load->breaks.items[load->breaks.nr++] = load->data.nr;
	}
	load->trace = trace;
	load->longest = max(load->longest, size);
	return bytes_append(&load->data, data, size) ? 0 : error_nomem(&loader->err);
}

static void set_register(struct tracer *tracer, const char *name, u64 value)
{
	tracer->registers[tracer->nr_registers++] = (struct pmukit_sim_value){ name, value };
}

static void describe_source(struct tracer *tracer, const struct etm_unit *source, u8 trace_id)
{
	const struct etm_tracer *registers = &source->tracer;

	set_register(tracer, "trctraceidr", trace_id);
	set_register(tracer, "trcconfigr", registers->config);
	if (!etm_has_v4_packets(registers)) {
		set_register(tracer, "etmidr", registers->etmidr);
		set_register(tracer, "etmccer", registers->etmccer);
		return;
	}
	set_register(tracer, "trcidr0", registers->trcidr0);
	set_register(tracer, "trcidr1", registers->trcidr1);
	set_register(tracer, "trcidr2", registers->trcidr2);
	set_register(tracer, "trcidr8", registers->trcidr8);
	set_register(tracer, "trcdevarch", registers->trcdevarch);
	/* Its timestamps are another machine's. */
	set_register(tracer, "ts_source", UINT32_MAX);
}

/* Each tracer behind a sink needs its own cpuN/: the one it had, if that is free. */
static struct tracer *add_tracer(struct load *load, int wanted)
{
	struct tracer *tracer;
	int cpu = wanted;

	for (size_t i = 0; i < load->tracers.nr;) {
		if (load->tracers.items[i++].cpu == cpu) {
			cpu++;
			i = 0;
		}
	}
	tracer = array_add(&load->tracers);
	if (tracer)
		tracer->cpu = cpu;
	return tracer;
}

static int describe_sources(struct loader *loader, struct load *load)
{
	for (int id = 0; id < CS_NR_IDS; id++) {
		const struct etm_unit *source = load->sources[id];
		bool raw = load->trace == PMUKIT_SIM_ETM_RAW;
		struct tracer *tracer;

		if (!source || source->tracer.protocol == ETM_PROTOCOL_NONE)
			continue;
		tracer = add_tracer(load, raw ? -1 : max(source->cpu, 0));
		if (!tracer)
			return error_nomem(&loader->err);
		describe_source(tracer, source, raw ? source->trace_id : id);
	}
	if (load->tracers.nr == 1 && loader->args->replay.cpu >= 0)
		load->tracers.items[0].cpu = load->cpu;
	return 0;
}

static int claim_source(struct loader *loader, struct load *load, const struct etm_plan *plan,
			int slot, u32 index)
{
	const struct etm_unit *source;

	if (index == ETM_NO_UNIT)
		return 0;
	source = &plan->units.items[index];
	if (!load->sources[slot])
		load->sources[slot] = source;
	if (memcmp(&load->sources[slot]->tracer, &source->tracer, sizeof(source->tracer)) != 0)
		return error_set(
			&loader->err, EINVAL,
			"unlike tracers of %s would share a CPU; choose one with --buffer cpuN",
			loader->input);
	return 0;
}

static int add_chunk(struct loader *loader, const struct etm_plan *plan,
		     const struct etm_buffer *chunk)
{
	struct load *load = load_for(loader, plan->input->snapshot ? -1 : chunk->ring_cpu);
	int status;

	if (!chunk->framed)
		return add_bytes(loader, load, PMUKIT_SIM_ETM_RAW, chunk->data, chunk->size) ?:
			       claim_source(loader, load, plan, 0, chunk->unit);
	status = add_bytes(loader, load, PMUKIT_SIM_ETM_FRAMES, chunk->data,
			   chunk->size - chunk->size % CS_FRAME_SIZE);
	for (int id = CS_ID_MIN; id <= CS_ID_MAX && !status; id++)
		status = claim_source(loader, load, plan, id, etm_plan_unit(plan, chunk, id));
	return status;
}

static bool wants_ring(const struct loader *loader, int cpu)
{
	return loader->only_ring < 0 || loader->only_ring == cpu;
}

static int gather_etm(struct loader *loader, const struct etm_plan *plan)
{
	int status = 0;

	if (plan->input->snapshot && plan->buffers.nr > 1)
		return error_set(
			&loader->err, EINVAL,
			"%s has %zu buffers; choose one with --buffer, by its name in trace.ini",
			loader->input, plan->buffers.nr);
	array_for_each(chunk, &plan->buffers) {
		if (!status && wants_ring(loader, chunk->ring_cpu))
			status = add_chunk(loader, plan, chunk);
	}
	array_for_each(load, &loader->loads)
		status = status ?: describe_sources(loader, load);
	return status;
}

static int gather_spe(struct loader *loader, const struct recording *recording)
{
	int status = 0;

	array_for_each(buffer, &recording->buffers) {
		if (!status && wants_ring(loader, buffer->cpu))
			status = add_bytes(loader, load_for(loader, buffer->cpu), PMUKIT_SIM_SPE,
					   buffer->data, buffer->size);
	}
	return status;
}

static int gather_recording(struct loader *loader)
{
	struct trace_options options = { .input.buffer = loader->args->buffer };
	struct trace *trace;
	int status = 0;
	u64 ring;

	if (options.input.buffer && !strncasecmp(options.input.buffer, "cpu", 3) &&
	    !text_to_u64(options.input.buffer + 3, &ring) && ring <= INT32_MAX) {
		loader->only_ring = (int)ring;
		options.input.buffer = NULL;
	}
	trace = trace_open(loader->input, &options, &loader->err);
	if (!trace)
		return -loader->err.code;
	if (trace_offers(trace, OFFERS_EVENTS))
		status = gather_spe(loader, &trace->input.recording);
	else if (trace_offers(trace, OFFERS_RANGES))
		status = gather_etm(loader, trace->source.state);
	trace_close(trace);
	return status;
}

/* Bare frames name their own tracers, which get the model's registers. */
static int find_trace_ids(struct loader *loader, struct load *load)
{
	bool found[CS_ID_NONE + 1] = {};
	struct cs_frame frame;
	u8 id = CS_ID_NONE;

	for (size_t at = 0; at + CS_FRAME_SIZE <= load->data.nr; at += CS_FRAME_SIZE) {
		cs_frame_unpack(load->data.items + at, &id, &frame);
		for (unsigned int i = 0; i < frame.size; i++)
			found[frame.ids[i]] = true;
	}
	for (id = CS_ID_MIN; id <= CS_ID_MAX; id++) {
		struct tracer *tracer = found[id] ? add_tracer(load, max(load->cpu, 0)) : NULL;

		if (tracer)
			set_register(tracer, "trctraceidr", id);
		else if (found[id])
			return error_nomem(&loader->err);
	}
	return 0;
}

static int gather_bare(struct loader *loader)
{
	enum pmukit_sim_trace trace = loader->args->replay.trace;
	size_t size;
	char *data = strcmp(loader->input, "-") ?
			     file_read(AT_FDCWD, loader->input, TEST_PMU_MAX_LOAD, &size,
				       &loader->err) :
			     file_read_fd(STDIN_FILENO, "standard input", TEST_PMU_MAX_LOAD, &size,
					  &loader->err);
	int status;

	if (!data)
		return -loader->err.code;
	status = add_bytes(loader, load_for(loader, -1), trace, (u8 *)data, size);
	free(data);
	if (status || trace != PMUKIT_SIM_ETM_FRAMES)
		return status;
	return find_trace_ids(loader, loader->loads.items);
}

/* The module takes a register's last value, so the user's go after the recording's. */
static int add_given_registers(struct loader *loader, struct load *load)
{
	if (loader->args->registers.nr && !load->tracers.nr && !add_tracer(load, -1))
		return error_nomem(&loader->err);
	array_for_each(tracer, &load->tracers) {
		array_for_each(given, &loader->args->registers) {
			if (tracer->nr_registers == MAX_REGISTERS)
				return error_set(&loader->err, E2BIG,
						 "too many --register options");
			set_register(tracer, given->name, given->value);
		}
	}
	return 0;
}

static void announce(const struct loader *loader, const struct load *load)
{
	u32 chunk = loader->args->replay.chunk;
	size_t longest = chunk ? min(load->longest, chunk) : load->longest;
	size_t ring = sysconf(_SC_PAGESIZE);

	if (load->cpu < 0)
		printf("every CPU: ");
	else
		printf("CPU %d: ", load->cpu);
	printf("%zu bytes of %s", load->data.nr, load->trace == PMUKIT_SIM_SPE ? "SPE" : "ETM");
	/* A ring is never filled to its last two bytes. */
	while (ring - 2 < longest)
		ring *= 2;
	if (load->trace != PMUKIT_SIM_SPE)
		printf("; the AUX buffer must have at least %zu KiB", ring >> 10);
	putchar('\n');
}

static int send_load(struct loader *loader, struct pmukit_sim *sim, struct load *load)
{
	struct pmukit_sim_replay replay = loader->args->replay;
	struct pmukit_sim_tracer tracers[CS_NR_IDS];
	int status = add_given_registers(loader, load);

	for (size_t i = 0; i < load->tracers.nr; i++) {
		const struct tracer *tracer = &load->tracers.items[i];

		tracers[i] = (struct pmukit_sim_tracer){ tracer->cpu, tracer->registers,
							 tracer->nr_registers };
	}
	replay.trace = load->trace;
	replay.cpu = load->cpu;
	replay.data = load->data.items;
	replay.data_size = load->data.nr;
	replay.breaks = load->breaks.items;
	replay.nr_breaks = load->breaks.nr;
	replay.tracers = tracers;
	replay.nr_tracers = load->tracers.nr;
	status = status ?: pmukit_sim_load(sim, loader->args->operands[0], &replay, &loader->err);
	if (!status)
		announce(loader, load);
	return status;
}

static int compare_loads(const void *a, const void *b)
{
	return cmp_int(((const struct load *)a)->cpu, ((const struct load *)b)->cpu);
}

static int load_input(struct loader *loader, struct pmukit_sim *sim)
{
	int status = loader->args->replay.trace ? gather_bare(loader) : gather_recording(loader);
	size_t total = 0;

	array_sort(&loader->loads, compare_loads);
	array_for_each(load, &loader->loads) {
		total += load->data.nr;
		if (!status && load->data.nr)
			status = send_load(loader, sim, load);
		array_free(&load->data);
		array_free(&load->breaks);
		array_free(&load->tracers);
	}
	array_free(&loader->loads);
	if (!status && !total)
		return error_set(&loader->err, ENODATA, "%s holds no SPE or ETM trace%s%s",
				 loader->input, loader->args->buffer ? " for " : "",
				 loader->args->buffer ?: "");
	return status;
}

int sim_load(struct pmukit_sim *sim, const struct sim_args *args)
{
	struct loader loader = {
		.args = args,
		.input = args->operands[1],
		.only_ring = -1,
		.nr_cpus = sysconf(_SC_NPROCESSORS_ONLN),
	};
	int status = args->clear ? pmukit_sim_load(sim, args->operands[0], NULL, &loader.err) :
				   load_input(&loader, sim);

	return status ? cli_fail(&loader.err) : STATUS_OK;
}
