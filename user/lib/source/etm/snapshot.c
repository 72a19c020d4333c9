// SPDX-License-Identifier: MIT
/* The trace units and buffers of a snapshot, from its .ini files. */
#include <strings.h>

#include "input/snapshot.h"
#include "source/etm/plan.h"

#define MAX_UNITS 1024

struct register_name {
	const char *name;
	u32 *value;
	bool required;
};

static int read_registers(const struct snapshot_device *device, const struct register_name *names,
			  size_t nr, struct pmukit_error *err)
{
	for (size_t i = 0; i < nr; i++) {
		u64 value = *names[i].value;
		int ret = ini_get_number(&device->ini, "regs", names[i].name, names[i].required,
					 &value, err);

		if (ret)
			return ret;
		*names[i].value = value;
	}
	return 0;
}

static bool has_type(const struct snapshot_device *device, const char *prefix)
{
	return !strncasecmp(device->type, prefix, strlen(prefix));
}

static int read_tracer(const struct snapshot_device *device, struct etm_tracer *t, u32 *id,
		       struct pmukit_error *err)
{
	const struct register_name v4[] = {
		{ "TRCCONFIGR", &t->config, true },	 { "TRCTRACEIDR", id, true },
		{ "TRCIDR0", &t->trcidr0, true },	 { "TRCIDR1", &t->trcidr1, false },
		{ "TRCIDR2", &t->trcidr2, true },	 { "TRCIDR8", &t->trcidr8, false },
		{ "TRCDEVARCH", &t->trcdevarch, false },
	};
	const struct register_name v3[] = {
		{ "ETMCR", &t->config, true },
		{ "ETMTRACEIDR", id, true },
		{ "ETMIDR", &t->etmidr, true },
		{ "ETMCCER", &t->etmccer, true },
	};
	/* Both have their ID in bits 22:16. */
	const struct register_name other[] = { { "STMTCSR", id, false }, { "ITMTCR", id, false } };
	int ret;

	if (has_type(device, "ETM4") || has_type(device, "ETE")) {
		t->trcidr1 = has_type(device, "ETE") ? ETE_DEFAULT_TRCIDR1 : ETM_DEFAULT_TRCIDR1;
		t->trcdevarch = has_type(device, "ETE") ? ETE_DEFAULT_TRCDEVARCH : 0;
		ret = read_registers(device, v4, ARRAY_SIZE(v4), err);
		etm_tracer_v4(t);
	} else if (has_type(device, "ETM3") || has_type(device, "PTM") || has_type(device, "PFT")) {
		ret = read_registers(device, v3, ARRAY_SIZE(v3), err);
		etm_tracer_v3(t);
	} else {
		ret = read_registers(device, other, ARRAY_SIZE(other), err);
		*id >>= 16;
	}
	return ret;
}

static s32 cpu_of(const struct snapshot *s, const struct snapshot_device *device)
{
	ini_for_each(entry, &s->metadata, "core_trace_sources") {
		if (!strcasecmp(entry->value, device->name)) {
			const struct snapshot_device *core = snapshot_device(s, entry->key);

			return core ? core->cpu : -1;
		}
	}
	return -1;
}

/* @trace_id is for a device that stands for several tracers; else 0. */
static int add_unit(struct etm_plan *plan, struct etm_buffer *buffer,
		    const struct snapshot_device *device, u8 trace_id, struct pmukit_error *err)
{
	struct etm_unit *unit = array_add(&plan->units);
	u32 index = plan->units.nr - 1, id = 0, holder;
	int ret;

	if (!unit)
		return error_nomem(err);
	if (plan->units.nr > MAX_UNITS)
		return error_set(err, EFBIG, "it has more than %d trace sources", MAX_UNITS);
	ret = read_tracer(device, &unit->tracer, &id, err);
	if (ret)
		return ret;
	unit->kind = device->type;
	unit->cpu = cpu_of(plan->input->snapshot, device);
	unit->trace_id = trace_id ?: id % CS_NR_IDS;
	unit->sink = buffer->sink;
	buffer->unit = min(buffer->unit, index);
	if (!buffer->framed || unit->trace_id < CS_ID_MIN || unit->trace_id > CS_ID_MAX)
		return 0;
	holder = etm_plan_claim(plan, buffer->sink, unit->trace_id, index);
	if (holder == ETM_NO_UNIT)
		return error_nomem(err);
	if (holder != index)
		return error_set(
			err, EINVAL,
			"conflicting trace IDs: %s has ID %#x, as another source in its buffer does",
			device->ini.name, unit->trace_id);
	return 0;
}

/* Nothing says which trace IDs are in a bare dump, so each is taken to be a tracer. */
static int add_bare_units(struct etm_plan *plan, struct etm_buffer *buffer,
			  struct pmukit_error *err)
{
	const struct snapshot_device *device = plan->input->snapshot->devices.items;
	int ret = 0;

	if (!buffer->framed)
		return add_unit(plan, buffer, device, 0, err);
	for (u8 id = CS_ID_MIN; id <= CS_ID_MAX && !ret; id++)
		ret = add_unit(plan, buffer, device, id, err);
	return ret;
}

static int add_buffer(struct etm_plan *plan, const struct snapshot_buffer *from,
		      struct pmukit_error *err)
{
	const struct snapshot *s = plan->input->snapshot;
	struct etm_buffer *buffer = etm_plan_add_bytes(plan, from->data, from->size, from->framed);

	if (!buffer)
		return error_nomem(err);
	buffer->sink = plan->buffers.nr;
	buffer->when = plan->buffers.nr - 1;
	if (s->is_bare)
		return add_bare_units(plan, buffer, err);
	ini_for_each(entry, &s->metadata, "source_buffers") {
		const struct snapshot_device *device = snapshot_device(s, entry->key);
		int ret = 0;

		if (device && !strcasecmp(entry->value, from->name))
			ret = add_unit(plan, buffer, device, 0, err);
		if (ret)
			return ret;
	}
	return 0;
}

int etm_read_snapshot(struct etm_plan *plan, struct pmukit_error *err)
{
	array_for_each(buffer, &plan->input->snapshot->buffers) {
		int ret = add_buffer(plan, buffer, err);

		if (ret && !plan->input->snapshot->is_bare)
			error_prefix(err, "snapshot %s: ", plan->input->name);
		if (ret)
			return ret;
	}
	return 0;
}
