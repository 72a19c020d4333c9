// SPDX-License-Identifier: GPL-2.0
#include <clocksource/arm_arch_timer.h>
#include <linux/pid_namespace.h>

#include "etm_sink.h"
#include "etm_unit.h"

#define SYNC_PERIOD	     4096 /* bytes */
#define DEFAULT_CC_THRESHOLD 0x100
#define TIMESTAMP_AT_SYNC    15 /* the level that asks for no periodic ones */
#define MIN_TIMESTAMP_PERIOD 256

/* Room for one step and for ending the record; with less than twice that, look for a cut. */
#define MIN_ROOM 256

#define OTHER_CLOCK_ORIGIN BIT_ULL(40)

#define HW_ID_TRACE_ID GENMASK_ULL(7, 0)
#define HW_ID_SINK     GENMASK_ULL(39, 8)
#define HW_ID_MINOR    GENMASK_ULL(59, 56)

static bool is_framed(const struct etm_unit *unit)
{
	return unit->ev->trace == TEST_PMU_TRACE_ETM_FRAMES;
}

static void write_ring(struct etm_unit *unit, const u8 *data, const u8 *end)
{
	if (end != data && unit->in_record && !tpmu_aux_write(unit->ev, data, end - data))
		unit->in_record = false;
}

/* Send on unit->packets, which end at @end. */
static void deliver(struct etm_unit *unit, const u8 *end)
{
	u8 id = CS_ID_LEGACY(smp_processor_id());
	size_t size = end - unit->packets;

	unit->since_sync += size;
	if (unit->sink)
		etm_sink_write(unit->sink, id, unit->packets, size);
	else if (is_framed(unit))
		write_ring(unit, unit->frames,
			   cs_frame_put(&unit->framer, unit->frames, id, unit->packets, size));
	else
		write_ring(unit, unit->packets, end);
}

static u64 read_clock(const struct etm_unit *unit)
{
	const struct etm_pmu *etm = unit->ev->tpmu->priv;
	u64 ticks = arch_timer_read_counter();

	return etm->other_clock ? OTHER_CLOCK_ORIGIN + ticks / 3 : ticks;
}

static u8 *put_timestamp(struct etm_unit *unit, u8 *p)
{
	unit->since_timestamp = 0;
	if (!unit->timestamps)
		return p;
	return etm_compress_timestamp(&unit->compressor, p, read_clock(unit));
}

static void end_record(struct etm_unit *unit)
{
	if (!unit->in_record)
		return;
	deliver(unit, etm_compress_flush(&unit->compressor, unit->packets));
	/* Without a frame of padding after it, perf can lose what the last frame holds. */
	if (is_framed(unit))
		write_ring(unit, unit->frames,
			   cs_put_padding_frame(cs_frame_flush(&unit->framer, unit->frames)));
	tpmu_aux_end(unit->ev, 0);
	unit->in_record = false;
}

/* Decoders start afresh at each AUX record. False if the ring is full. */
static bool ensure_record(struct etm_unit *unit)
{
	if (unit->sink || (unit->in_record && tpmu_aux_room(unit->ev) >= MIN_ROOM))
		return true;
	end_record(unit);
	unit->on = false;
	if (tpmu_aux_room(unit->ev) < MIN_ROOM) {
		tpmu_aux_end(unit->ev, PERF_AUX_FLAG_TRUNCATED);
		return false;
	}
	unit->in_record = true;
	unit->since_sync = SYNC_PERIOD;
	unit->framer = (struct cs_framer){};
	unit->compressor.nr_atoms = 0;
	unit->compressor.atoms = 0;
	return true;
}

static bool record_should_end(struct etm_unit *unit)
{
	return unit->in_record &&
	       (tpmu_aux_due(unit->ev) || tpmu_aux_room(unit->ev) < 2 * MIN_ROOM);
}

/* Whatever a decoder needs first, to know that the current thread runs at @address. */
static u8 *put_position(struct etm_unit *unit, u8 *p, u64 address)
{
	const struct etm_pmu *etm = unit->ev->tpmu->priv;
	u32 id = etm->no_context ? 0 : task_pid_nr(current);
	const struct etm_context context = {
		.info = unit->context_info,
		.vmid_size = sizeof(context.vmid),
		.vmid = id,
		.id = id,
	};
	bool sync = unit->since_sync >= SYNC_PERIOD;

	if (unit->on && !sync)
		return p;
	if (sync) {
		unit->since_sync = 0;
		p = etm_compress_sync(&unit->compressor, p);
	}
	if (!unit->on)
		p = etm_compress_trace_on(&unit->compressor, p);
	unit->on = true;
	return put_timestamp(unit, etm_compress_position(&unit->compressor, p, address, &context));
}

/* The first instruction from @start up to @end that the filters let in, or @end. */
static u64 first_traced(struct etm_event *ee, u64 start, u64 end)
{
	u64 first = ee->started || !ee->nr_filters ? start : end;
	u64 last_switch = start;

	for (const struct etm_filter *f = ee->filters; f < ee->filters + ee->nr_filters; f++) {
		u64 from = ALIGN_DOWN(max(start, f->start), A64_INSN_SIZE);

		if (f->action == PERF_ADDR_FILTER_ACTION_FILTER) {
			if (from < f->start + f->size)
				first = min(first, from);
		} else if (f->start >= start && f->start < end) {
			bool starts = f->action == PERF_ADDR_FILTER_ACTION_START;

			if (starts)
				first = min(first, from);
			if (from >= last_switch)
				ee->started = starts;
			last_switch = max(last_switch, from);
		}
	}
	return first;
}

static void put_exception(struct etm_unit *unit, enum etm_exception type, u64 start, u64 resume)
{
	u8 *p;

	if (!ensure_record(unit))
		return;
	p = put_timestamp(unit, put_position(unit, unit->packets, start));
	deliver(unit, etm_compress_exception(&unit->compressor, p, type, start, resume));
	unit->on = false;
}

void etm_unit_exception(struct etm_unit *unit, enum etm_exception type, u64 start, u64 resume)
{
	u64 first = first_traced(unit->ev->priv, start, resume);

	if (first != start)
		unit->on = false;
	if (first < resume || unit->on)
		put_exception(unit, type, first, resume);
	if (record_should_end(unit))
		end_record(unit);
}

void etm_unit_block(struct etm_unit *unit, const struct etm_block *whole)
{
	struct etm_block block = *whole;
	u64 end = block.pc + A64_INSN_SIZE;
	u8 *p;

	block.start = first_traced(unit->ev->priv, whole->start, end);
	if (block.start != whole->start)
		unit->on = false;
	if (block.start == end)
		return;
	/* Cut as a sink's interrupt would, inside a block, so that no branch loses its target. */
	if (block.start < block.pc && record_should_end(unit)) {
		put_exception(unit, ETM_EXC_IRQ, block.start, block.pc);
		end_record(unit);
		block.start = block.pc;
	}
	if (!ensure_record(unit))
		return;
	p = put_position(unit, unit->packets, block.start);
	p = etm_compress_block(&unit->compressor, p, &block);
	unit->since_timestamp += (end - block.start) / A64_INSN_SIZE;
	if (unit->timestamp_period && unit->since_timestamp >= unit->timestamp_period)
		p = put_timestamp(unit, p);
	deliver(unit, p);
}

/* Once for each ring and CPU. perf cannot decode raw bytes of a ring that names two tracers. */
static void announce_trace_id(struct etm_unit *unit)
{
	struct perf_event *event = unit->ev->event;
	struct etm_event *ee = to_tpmu_event(event->parent ?: event)->priv;
	int cpu = smp_processor_id();
	u32 sink;

	if (cpumask_test_and_set_cpu(is_framed(unit) ? cpu : 0, &ee->announced))
		return;
	sink = etm_sink_id(ee->sink_kind, cpu / ee->sink_kind->nr_cpus);
	perf_report_aux_output_id(event, wire_prep(HW_ID_MINOR, 1) | wire_prep(HW_ID_SINK, sink) |
						 wire_prep(HW_ID_TRACE_ID, CS_ID_LEGACY(cpu)));
}

static u8 context_info(const u64 *values)
{
	u8 info = ETM_CONTEXT_AARCH64 | ETM_CONTEXT_NON_SECURE;

	/* The register holds the initial namespace's PID, which would mislead anywhere else. */
	if (!pid_alive(current) || !task_is_in_init_pid_ns(current))
		return info;
	return info | (values[ETM_CONTEXTID1] ? ETM_CONTEXT_HAS_ID : 0) |
	       (values[ETM_CONTEXTID2] ? ETM_CONTEXT_HAS_VMID : 0);
}

/* The driver first counts comparators here. A range takes a pair, and an address one of a pair. */
static bool can_configure(const struct tpmu_event *ev)
{
	const struct etm_pmu *etm = ev->tpmu->priv;
	const struct etm_event *ee = ev->priv;
	unsigned int comparators = 0;

	for (unsigned int i = 0; i < ee->nr_filters; i++)
		comparators += ee->filters[i].action == PERF_ADDR_FILTER_ACTION_FILTER ? 2 : 1;
	if (comparators > 2 * etm->nr_comparator_pairs)
		return false;
	return !ev->values[ETM_CONTEXTID2] || is_kernel_in_hyp_mode();
}

bool etm_unit_start(struct etm_unit *unit, struct tpmu_event *ev)
{
	const u64 *values = ev->values;
	u64 level = max(values[ETM_TIMESTAMP], values[ETM_OLD_TIMESTAMP]);
	u32 threshold = values[ETM_CC_THRESHOLD] ?: DEFAULT_CC_THRESHOLD;
	struct etm_sink *sink;

	perf_event_addr_filters_sync(ev->event);
	if (!can_configure(ev))
		return false;
	sink = etm_sink_enable(ev);
	if (IS_ERR(sink))
		return false;
	*unit = (struct etm_unit){
		.ev = ev,
		.sink = sink,
		.since_sync = SYNC_PERIOD,
		.compressor.return_stack = values[ETM_RETSTACK],
		.compressor.branch_broadcast = values[ETM_BRANCH_BROADCAST],
		.context_info = context_info(values),
		.timestamps = level,
	};
	if (values[ETM_CYCACC])
		unit->compressor.cycle_threshold = max_t(u32, threshold, ETM_MIN_CC_THRESHOLD);
	if (level && level < TIMESTAMP_AT_SYNC)
		unit->timestamp_period = max_t(u32, BIT(level - 1), MIN_TIMESTAMP_PERIOD);
	announce_trace_id(unit);
	return true;
}

void etm_unit_stop(struct etm_unit *unit)
{
	if (unit->sink) {
		deliver(unit, etm_compress_flush(&unit->compressor, unit->packets));
		etm_sink_disable(unit->sink, unit->ev);
	}
	end_record(unit);
	unit->ev = NULL;
}
