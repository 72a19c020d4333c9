// SPDX-License-Identifier: GPL-2.0
/* The cpuN/ directories: a model's tracer, or the tracers that loaded ETM trace came from. */
#include <wire/frame.h>

#include "core.h"

static const struct {
	const char *name;
	const char *etm3_name;
	const char *path;
} registers[TPMU_NR_REGISTERS] = {
	[TPMU_TRCIDR0] = { "trcidr0", NULL, "trcidr/trcidr0" },
	[TPMU_TRCIDR1] = { "trcidr1", NULL, "trcidr/trcidr1" },
	[TPMU_TRCIDR2] = { "trcidr2", NULL, "trcidr/trcidr2" },
	[TPMU_TRCIDR8] = { "trcidr8", NULL, "trcidr/trcidr8" },
	[TPMU_TRCAUTHSTATUS] = { "trcauthstatus", NULL, "mgmt/trcauthstatus" },
	[TPMU_TRCDEVARCH] = { "trcdevarch", NULL, "mgmt/trcdevarch" },
	[TPMU_ETMCCER] = { "etmccer", NULL, "mgmt/etmccer" },
	[TPMU_ETMIDR] = { "etmidr", NULL, "mgmt/etmidr" },
	[TPMU_TS_SOURCE] = { "ts_source", NULL, "ts_source" },
	[TPMU_CONFIG] = { "trcconfigr", "etmcr", "replay/config" },
	[TPMU_TRACE_ID] = { "trctraceidr", "etmtraceidr", "replay/trace_id" },
};

#define ETM3_REGISTERS (BIT(TPMU_ETMCCER) | BIT(TPMU_ETMIDR))
#define ETM4_REGISTERS (GENMASK(TPMU_TRCDEVARCH, TPMU_TRCIDR0) | BIT(TPMU_TS_SOURCE))

int tpmu_source_set(struct tpmu_source *source, const char *name, u64 value,
		    struct tpmu_refusal *why)
{
	const char *etm4 = "trcidr0, 1, 2 or 8, trcauthstatus, trcdevarch, trcconfigr, trctraceidr";
	const char *others = "ts_source, etmccer, etmidr, etmcr or etmtraceidr";

	for (int i = 0; i < TPMU_NR_REGISTERS; i++) {
		if (strcasecmp(name, registers[i].name) &&
		    (!registers[i].etm3_name || strcasecmp(name, registers[i].etm3_name)))
			continue;
		if (value > (i == TPMU_TRACE_ID ? 0x7f : U32_MAX))
			return tpmu_explain(why, -ERANGE, "%#llx is too wide for %s", value, name);
		source->registers[i] = value;
		source->given |= BIT(i);
		return 0;
	}
	return tpmu_explain(why, -EINVAL, "no register '%s': use %s, %s", name, etm4, others);
}

static const struct tpmu_source *find_source(const struct tpmu_stream *stream, int cpu)
{
	for (size_t i = 0; stream && i < stream->nr_sources; i++) {
		if (stream->sources[i].cpu == cpu)
			return &stream->sources[i];
	}
	return NULL;
}

/* A CPU's own stream speaks first; a shared sink's stream also names other CPUs' tracers. */
static const struct tpmu_source *loaded_source(struct tpmu_device *td, unsigned int cpu)
{
	const struct tpmu_stream *own = cpu < nr_cpu_ids ? td->streams[cpu] : NULL;
	const struct tpmu_source *source = find_source(own, cpu) ?: find_source(own, -1);

	for (int i = 0; !source && i < nr_cpu_ids; i++) {
		if (!i || td->streams[i] != td->streams[i - 1])
			source = find_source(td->streams[i], cpu);
	}
	return source;
}

static struct tpmu_source merge(const struct tpmu_tracer *model, const struct tpmu_source *loaded,
				unsigned int cpu)
{
	struct tpmu_source all = {
		.given = ETM4_REGISTERS,
		.registers = {
			[TPMU_TRCIDR0] = model->trcidr0,
			[TPMU_TRCIDR1] = model->trcidr1,
			[TPMU_TRCIDR2] = model->trcidr2,
			[TPMU_TRCIDR8] = model->trcidr8,
			[TPMU_TRCAUTHSTATUS] = model->trcauthstatus,
			[TPMU_TRCDEVARCH] = model->trcdevarch,
			[TPMU_TS_SOURCE] = model->ts_source,
			[TPMU_TRACE_ID] = CS_ID_LEGACY(cpu),
		},
	};
	unsigned int i;

	if (!loaded)
		return all;
	/* Tools tell an ETMv3 or PTM by the absence of the later registers. */
	if (loaded->given & ETM3_REGISTERS)
		all.given = ETM3_REGISTERS;
	all.given |= loaded->given | BIT(TPMU_TRACE_ID);
	for_each_set_bit(i, &loaded->given, TPMU_NR_REGISTERS)
		all.registers[i] = loaded->registers[i];
	return all;
}

static int publish_tracer(struct tpmu_device *td, unsigned int cpu)
{
	const struct tpmu_source *loaded = loaded_source(td, cpu);
	struct tpmu_source all = merge(&td->tpmu.tracer, loaded, cpu);
	char path[48];
	int err = 0;

	if (!loaded) {
		bool served = cpu < nr_cpu_ids && cpumask_test_cpu(cpu, &td->cpus);

		snprintf(path, sizeof(path), "cpu%u%s", cpu, served ? "/replay" : "");
		tpmu_file_remove(td, path);
		if (!served)
			return 0;
	}
	for (int i = 0; i < TPMU_NR_REGISTERS && !err; i++) {
		snprintf(path, sizeof(path), "cpu%u/%s", cpu, registers[i].path);
		if (!(all.given & BIT(i)))
			tpmu_file_remove(td, path);
		else if (i == TPMU_TS_SOURCE)
			err = tpmu_add_file(&td->tpmu, path, "%d", (s32)all.registers[i]);
		else
			err = tpmu_add_file(&td->tpmu, path, "0x%x", all.registers[i]);
	}
	return err;
}

/* Brings cpuN/ into line with what is loaded. */
int tpmu_tracers_publish(struct tpmu_device *td)
{
	int err = 0;

	lockdep_assert_held(&tpmu_lock);
	if (!td->tpmu.tracer.trcidr0)
		return 0;
	for (int cpu = 0; cpu < max(td->nr_tracers, nr_cpu_ids) && !err; cpu++)
		err = publish_tracer(td, cpu);
	return err;
}
