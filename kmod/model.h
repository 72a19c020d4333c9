/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a model gives the core, and what it may ask of it. The core owns the description, the
 * layout, counting, the AUX ring, replay and faults; a model adds its fields, its rules and a
 * live source of trace.
 */
#ifndef TPMU_MODEL_H
#define TPMU_MODEL_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include <uapi/test_pmu.h>

/* A model numbers its own fields from 0, below this. */
#define TPMU_MAX_MODEL_FIELDS 32

struct tpmu_ring;

/* The ID registers of an ETMv4 or ETE tracer. */
struct tpmu_tracer {
	u32 trcidr0, trcidr1, trcidr2, trcidr8;
	u32 trcauthstatus, trcdevarch;
	s32 ts_source;
};

/**
 * struct tpmu - one test PMU
 * @pmu: a model's probe sets the capabilities, the context and the address filter members
 * @model: its model
 * @cpus: the CPUs that it serves; a model may change them
 * @tracer: if probe fills it in, the core publishes it under cpuN/
 * @priv: the model's pmu_size bytes, zeroed
 */
struct tpmu {
	struct pmu pmu;
	const struct tpmu_model *model;
	struct cpumask *cpus;
	struct tpmu_tracer tracer;
	void *priv;
};

/* How one event counts and samples. Only the CPU that runs the event changes it. */
struct tpmu_counter {
	u64 config[TEST_PMU_NR_WORDS];
	struct hlist_node node; /* in its CPU's list while it is scheduled in */
	u32 rate; /* counts in a microsecond; for a level, its value */
	bool is_level;
	u64 added; /* the sum of what was added on request */
	u64 last_addition; /* the serial number of the last such request */

	bool follows_mode; /* counts only in the modes that are not excluded */
	bool excluded; /* the timer last found such a mode */
	s64 until_check; /* running time until the timer looks again */

	bool samples;
	u64 overflows; /* periods that have ended and have no sample yet */
	u64 random;
	struct perf_branch_stack *branches;

	struct hrtimer timer;
	bool in_timer;
};

/**
 * struct tpmu_event - one perf event; each inherited copy has its own
 * @event: the perf core's side
 * @tpmu: its PMU
 * @values: the model's fields by number, unpacked; 0 for one that the layout lacks
 * @trace: what the AUX buffer carries; event_init sets it, or leaves it for an event that counts
 * @priv: the model's event_size bytes, zeroed
 */
struct tpmu_event {
	struct perf_event *event;
	struct tpmu *tpmu;
	u64 values[TPMU_MAX_MODEL_FIELDS];
	enum test_pmu_trace trace;
	void *priv;

	/* private: the core's own */
	struct tpmu_counter counter;
	const char *reason; /* why the open was refused */
	int cpu; /* where it is started, or -1 */
	enum {
		TPMU_IDLE,
		TPMU_LIVE,
		TPMU_REPLAY
	} output;
	struct hrtimer timer;
	u64 tick_left;
	struct irq_work pause_work;
	struct hlist_node writer; /* in its CPU's list while an AUX record is open */
	const void *buffer; /* identifies that record's ring */
	struct perf_output_handle handle;
	struct tpmu_ring *ring; /* set while an AUX record is open */
	size_t used; /* bytes in that record */
	bool truncated; /* perf is about to disable the event */
};

/**
 * struct tpmu_model - a kind of PMU
 * @name: as a description spells it
 * @pmu_name: the PMU that the "models" parameter makes
 * @options: the option keys that it knows, ending with NULL; the core refuses others
 * @traces: a bit for each enum test_pmu_trace that it can replay
 * @keeps_fields: given formats move or join its own fields, instead of replacing them all
 * @has_cpumask: publish cpumask even if the description names no CPUs
 * @is_core: serve the generic hardware, cache and raw events, publish cpus, and count only in
 *	the modes that an event does not exclude
 * @is_uncore: accept an event for any CPU; @event_init moves it to one of the PMU's
 * @samples: an event that has a period and no trace gives samples
 * @pmu_size: bytes for tpmu->priv
 * @event_size: bytes for ev->priv
 * @init: at module load, before any PMU exists
 * @exit: at module unload, after the last PMU has gone
 * @probe: read options, declare fields, fill in tpmu->pmu and tpmu->tracer
 * @publish: add caps, aliases and other files, once the layout is final
 * @online: the PMU has been registered, and no event is open yet
 * @offline: undo @online, before the PMU is unregistered
 * @event_init: check and prepare an event, inherited ones too; the core has checked its CPU
 * @event_destroy: undo a successful @event_init; may sleep
 * @accepts_ring: false refuses the AUX buffer; may sleep
 * @start: begin live trace. Not called without an AUX buffer, nor for one that replays
 * @stop: end it, writing what is pending; the core then ends the AUX record
 * @tick: called in hard interrupt context once the time given to tpmu_tick_after() has passed;
 *	returns the nanoseconds to the next tick, or 0 for none. @regs may be NULL
 *
 * Only @name, @pmu_name and @probe are required. @start, @stop and @tick run on the event's CPU
 * with interrupts off, the first two perhaps under the run queue's lock. Pausing and resuming
 * arrive as @stop and @start.
 */
struct tpmu_model {
	const char *name;
	const char *pmu_name;
	const char *const *options;
	unsigned int traces;
	bool keeps_fields;
	bool has_cpumask;
	bool is_core;
	bool is_uncore;
	bool samples;
	size_t pmu_size;
	size_t event_size;

	int (*init)(void);
	void (*exit)(void);
	int (*probe)(struct tpmu *tpmu);
	int (*publish)(struct tpmu *tpmu);
	void (*online)(struct tpmu *tpmu);
	void (*offline)(struct tpmu *tpmu);
	int (*event_init)(struct tpmu_event *ev);
	void (*event_destroy)(struct tpmu_event *ev);
	bool (*accepts_ring)(struct tpmu_event *ev, int nr_pages, bool overwrite);
	void (*start)(struct tpmu_event *ev);
	void (*stop)(struct tpmu_event *ev);
	u64 (*tick)(struct tpmu_event *ev, struct pt_regs *regs);
};

extern const struct tpmu_model tpmu_generic_model;
extern const struct tpmu_model tpmu_core_model;
extern const struct tpmu_model tpmu_uncore_model;
extern const struct tpmu_model tpmu_spe_model;
extern const struct tpmu_model tpmu_etm_model;

static inline struct tpmu_event *to_tpmu_event(const struct perf_event *event)
{
	return event->pmu_private;
}

/* For event_init: refuse the event, and tell watchers why. @reason must be a literal. */
static inline int tpmu_reject(struct tpmu_event *ev, int err, const char *reason)
{
	ev->reason = reason;
	return err;
}

/* Whether the event excludes the mode that @regs were interrupted in. */
static inline bool tpmu_is_excluded(const struct perf_event_attr *attr, struct pt_regs *regs)
{
	if (attr->exclude_idle && is_idle_task(current))
		return true;
	return user_mode(regs) ? attr->exclude_user : attr->exclude_kernel;
}

/* The next number of a sequence that depends only on the first @state (SplitMix64). */
static inline u64 tpmu_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
	return z ^ (z >> 31);
}

/* For probe and publish. Each int is 0 or a negative errno. */

/* Say why the PMU cannot be made, to the netlink caller or the log. Returns @err. */
__printf(3, 4) int tpmu_refuse(struct tpmu *tpmu, int err, const char *format, ...);

/* The value of option @key, or NULL. It lasts until publish returns. */
const char *tpmu_option(struct tpmu *tpmu, const char *key);
/* Its index in the NULL-ended @choices, 0 if it is not given, or a refusal. */
int tpmu_option_choice(struct tpmu *tpmu, const char *key, const char *const *choices);

/*
 * Declare field number @id at @spec, such as "config1:0-3,8". Fields may overlap, and scrambling
 * keeps that. A field in a word that this kernel lacks is left out. One with a NULL @name is
 * unpacked but not published, and is left out of any layout other than the model's own.
 */
int tpmu_declare_field(struct tpmu *tpmu, unsigned int id, const char *name, const char *spec);
bool tpmu_has_field(struct tpmu *tpmu, unsigned int id);
/* Whether the description gives formats, and whether it gives CPUs. */
bool tpmu_formats_given(struct tpmu *tpmu);
bool tpmu_cpus_given(struct tpmu *tpmu);

/*
 * For publish: a read-only file, such as "caps/ernd" or "sinks/tmc_etr0"; the core makes the
 * directories and adds the newline. The description's caps and aliases replace the model's.
 */
__printf(3, 4) int tpmu_add_file(struct tpmu *tpmu, const char *path, const char *format, ...);

/*
 * For a live source: from start to stop, on the event's CPU, with interrupts off. These never
 * sleep, so a timer or a debug exception may call them. Faults and the byte counters apply to
 * all that passes through here.
 */

/* Call the model's tick after @ns of the event's running time, unless one is already owed. */
void tpmu_tick_after(struct tpmu_event *ev, u64 ns);

/* Write one whole SPE record by the real driver's rules: padding, wake-ups and truncation. */
void tpmu_aux_put_record(struct tpmu_event *ev, const void *record, size_t size);
/* The same, and as in the hardware, trace may end only at a page boundary of the free space. */
void tpmu_aux_put_record_paged(struct tpmu_event *ev, const void *record, size_t size);

/*
 * The bytes that the open AUX record can still take; opens one if need be. Ending the record
 * may make more room. 0 if the ring is full or gone, or the event is about to be disabled.
 */
size_t tpmu_aux_room(struct tpmu_event *ev);
/* Whether the open record should end soon, because the reader is owed a wake-up. */
bool tpmu_aux_due(struct tpmu_event *ev);
/* Append all of @data. If it does not fit, drop it, end the record TRUNCATED and return false. */
bool tpmu_aux_write(struct tpmu_event *ev, const void *data, size_t size);
/* Count @size bytes as lost, and end the record TRUNCATED. */
void tpmu_aux_drop(struct tpmu_event *ev, size_t size);
/* Whether a record is open, in a ring that overwrites itself for snapshots. */
bool tpmu_aux_overwrites(const struct tpmu_event *ev);
/*
 * Publish the open record with these PERF_AUX_FLAG_ bits; the core adds the format's. After
 * TRUNCATED, a fault's included, there is no room until the next start.
 */
void tpmu_aux_end(struct tpmu_event *ev, u64 flags);

#endif /* TPMU_MODEL_H */
