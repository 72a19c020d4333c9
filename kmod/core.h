/* SPDX-License-Identifier: GPL-2.0 */
/* What the core's files share. Models see only model.h. */
#ifndef TPMU_CORE_H
#define TPMU_CORE_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "model.h"

#define TPMU_DRIVER_NAME "test_pmu"
#define TPMU_HISTORY	 256

#ifndef TPMU_COMPAT
/* The config words that perf_event_attr has. */
#define TPMU_NR_WORDS TEST_PMU_NR_WORDS
#endif

struct genl_family;
struct genl_info;

/* Why a request failed, for its sender or the log. */
struct tpmu_refusal {
	int err;
	char text[320];
};

/* The lists in a description; each item is NAME=VALUE, except that a rate is TERMS:N. */
enum tpmu_list {
	TPMU_FORMATS,
	TPMU_ALIASES,
	TPMU_CAPS,
	TPMU_OPTIONS,
	TPMU_RATES,
	TPMU_FILES,
	TPMU_NR_LISTS,
};

/* A PMU as parameters, netlink and device tree all describe it. The strings are borrowed. */
struct tpmu_description {
	const char *name;
	const char *model;
	const char *cpus;
	struct {
		const char *items[TEST_PMU_MAX_ITEMS];
		unsigned int nr;
	} lists[TPMU_NR_LISTS];
	u32 counters; /* 0 for no limit */
	u64 seed;
	bool scramble;
	bool strict;
};

struct tpmu_field {
	const char *name; /* NULL if it is not published */
	const char *spec; /* as it was written; NULL once scrambling has moved it */
	u64 mask;
	unsigned int word;
	int id; /* the model's number for it, or -1 */
};

struct tpmu_layout {
	struct tpmu_field *fields;
	unsigned int nr;
};

/* The events whose config words have @value in the bits of @mask. */
struct tpmu_match {
	u64 mask[TEST_PMU_NR_WORDS];
	u64 value[TEST_PMU_NR_WORDS];
};

struct tpmu_rate {
	struct tpmu_match match;
	u32 rate;
	bool is_level; /* from an alias's .snapshot file; such an entry gives no rate */
};

/* One of perf's generic hardware or cache events. */
struct tpmu_hw_event {
	u64 id; /* attr.type in the high half, and attr.config in the low */
	const char *name; /* as the perf tool spells it */
	u16 number; /* in the Arm PMU architecture */
	const char *aliases[2]; /* in the sysfs of Arm's drivers, and of other architectures' */
};

/* The events of one PMU that are scheduled in on one CPU. */
struct tpmu_cpu {
	struct hlist_head events;
	unsigned int nr_events;
};

struct tpmu_fault {
	bool armed;
	int error;
	u32 one_in;
	u64 at;
	u64 chances; /* so far */
	u64 random;
};

/* One perf_event_open(). */
struct tpmu_open {
	u64 sequence;
	struct pid *pid;
	kuid_t uid;
	int cpu;
	int error;
	const char *reason;
	u64 config[TEST_PMU_NR_WORDS]; /* a generic event's are those that it stands for */
	struct perf_event_attr attr;
};

enum tpmu_register {
	TPMU_TRCIDR0,
	TPMU_TRCIDR1,
	TPMU_TRCIDR2,
	TPMU_TRCIDR8,
	TPMU_TRCAUTHSTATUS,
	TPMU_TRCDEVARCH,
	TPMU_ETMCCER,
	TPMU_ETMIDR,
	TPMU_TS_SOURCE,
	TPMU_CONFIG,
	TPMU_TRACE_ID,
	TPMU_NR_REGISTERS,
};

/* A tracer that a load describes. */
struct tpmu_source {
	int cpu; /* -1 for each CPU that holds the stream */
	unsigned long given; /* a bit for each register */
	u32 registers[TPMU_NR_REGISTERS];
};

/* Loaded bytes. They never change, and each CPU slot and ring that uses them holds a reference. */
struct tpmu_stream {
	struct kref ref;
	size_t charge;
	enum test_pmu_trace trace;
	u8 *data;
	size_t size;
	u32 *breaks; /* offsets that start an AUX record, in order */
	size_t nr_breaks;
	struct tpmu_source *sources;
	size_t nr_sources;
	u64 rate;
	u32 chunk;
	bool loop;
};

/* An AUX buffer. Only the event with the open AUX record touches it. */
struct tpmu_ring {
	u8 *base; /* the pages, mapped twice in a row, so that no record is in two pieces */
	size_t size;
	bool overwrite;
	struct tpmu_stream *stream; /* to replay, or NULL */
	size_t replayed;
	size_t next_break;
	u64 next_time;
	bool id_reported;
};

struct tpmu_device {
	struct tpmu tpmu;
	struct device *dev;
	const char *name;
	struct list_head node;
	long serial; /* rises along the list */
	u64 seed;
	bool scramble;
	bool strict;
	struct cpumask cpus;
	struct tpmu_layout layout;
	struct list_head files;
	bool files_visible; /* new files go straight into sysfs */

	u32 counters; /* on each CPU; 0 for no limit */
	struct tpmu_cpu __percpu *percpu;
	struct tpmu_rate *rates;
	unsigned int nr_rates;

	/* Only while probing */
	const struct tpmu_description *description;
	struct tpmu_refusal *why;

	atomic_t events; /* open ones; -1 once no more may open */
	bool unplugged; /* it goes without waiting for its events */
	u64 opens; /* this and the history are under seen.c's lock */
	struct tpmu_open *history; /* the last TPMU_HISTORY */

	struct mutex streams_lock; /* nests inside mmap_lock; writers hold tpmu_lock too */
	struct tpmu_stream **streams; /* by CPU */
	unsigned int nr_tracers; /* above the highest cpuN/ */

	raw_spinlock_t faults_lock; /* guards the faults; nests inside the run queue's lock */
	struct tpmu_fault faults[TEST_PMU_FAULT_MAX + 1];

	atomic64_t produced, delivered, dropped, chunks, fired, oversized;
};

static inline struct tpmu_device *to_tpmu_device(struct tpmu *tpmu)
{
	return container_of(tpmu, struct tpmu_device, tpmu);
}

/* description.c */
extern const char *const tpmu_list_keys[TPMU_NR_LISTS];
__printf(3, 4) int tpmu_explain(struct tpmu_refusal *why, int err, const char *format, ...);
int tpmu_description_add(struct tpmu_description *description, enum tpmu_list list,
			 const char *item, struct tpmu_refusal *why);
int tpmu_description_read(struct tpmu_description *description, struct device *dev,
			  struct tpmu_refusal *why);
const char *tpmu_item_split(const char *item, char name[TEST_PMU_MAX_NAME + 1]);
int tpmu_create(const struct tpmu_description *description, struct tpmu_refusal *why);
int tpmu_check_options(struct tpmu_device *td);

/* names.c */
extern struct mutex tpmu_lock; /* guards the list, and keeps its PMUs alive */
extern struct list_head tpmu_devices;
struct tpmu_device *tpmu_find(const char *name);
struct tpmu_device *tpmu_find_or_explain(const char *name, struct tpmu_refusal *why);
int tpmu_names_init(void);
bool tpmu_name_is_taken(const char *name);

/* files.c; under tpmu_lock once the PMU is registered */
int tpmu_file_set(struct tpmu_device *td, const char *path, const char *text);
int tpmu_file_set_cpus(struct tpmu_device *td, const char *path);
const char *tpmu_alias_find(struct tpmu_device *td, const char *name);
void tpmu_file_remove(struct tpmu_device *td, const char *path);
int tpmu_files_for_each(struct tpmu_device *td, const char *directory,
			int (*visit)(struct tpmu_device *td, const char *name));
int tpmu_files_make_groups(struct tpmu_device *td);
int tpmu_files_show(struct tpmu_device *td);
void tpmu_files_hide(struct tpmu_device *td);
void tpmu_files_free(struct tpmu_device *td);

/* layout.c and scramble.c */
extern const char *const tpmu_word_names[TEST_PMU_NR_WORDS];
int tpmu_layout_init(struct tpmu_device *td);
int tpmu_layout_finish(struct tpmu_device *td);
int tpmu_layout_publish(struct tpmu_device *td);
struct tpmu_field *tpmu_field_find(const struct tpmu_layout *layout, const char *name);
u64 tpmu_field_unpack(const struct tpmu_field *field, const u64 *config);
bool tpmu_layout_stray(const struct tpmu_layout *layout, const u64 *config, u64 *stray);
int tpmu_scramble(struct tpmu_layout *layout, u64 seed);

/* hw_events.c */
const struct tpmu_hw_event *tpmu_hw_event_at(unsigned int index);
const struct tpmu_hw_event *tpmu_hw_event_find(u32 type, u64 config);
const struct tpmu_hw_event *tpmu_hw_event_named(const char *name);

/* terms.c */
int tpmu_parse_u64(const char *text, u64 *value);
int tpmu_terms_parse(struct tpmu_device *td, const char *text, size_t length,
		     struct tpmu_match *match, struct tpmu_refusal *why);
bool tpmu_hw_event_match(struct tpmu_device *td, const struct tpmu_hw_event *event,
			 struct tpmu_match *match);
bool tpmu_matches(const struct tpmu_match *match, const u64 *config);

/* rate.c */
int tpmu_rates_init(struct tpmu_device *td);
void tpmu_rate_choose(const struct tpmu_device *td, struct tpmu_counter *counter);

/* context.c */
void tpmu_stop_multiplexing(struct pmu *pmu);
bool tpmu_has_foreign_events(struct pmu *pmu);

/* sample.c */
int tpmu_sampling_init(struct tpmu_event *ev);
bool tpmu_sample(struct tpmu_event *ev, struct pt_regs *regs, u64 period);

/* counter.c */
int tpmu_counter_init(struct tpmu_event *ev);
void tpmu_counter_destroy(struct tpmu_event *ev);
int tpmu_counter_get(struct tpmu_event *ev);
void tpmu_counter_put(struct tpmu_event *ev);
void tpmu_counter_start(struct tpmu_event *ev);
void tpmu_counter_reload(struct tpmu_event *ev);
void tpmu_counter_stop(struct tpmu_event *ev);
void tpmu_counter_update(struct tpmu_event *ev);
unsigned int tpmu_counters_add(struct tpmu_device *td, const struct tpmu_match *match, u64 amount,
			       const struct cpumask *cpus);

/* tracer.c */
int tpmu_source_set(struct tpmu_source *source, const char *name, u64 value,
		    struct tpmu_refusal *why);
int tpmu_tracers_publish(struct tpmu_device *td);

/* event.c */
void tpmu_pmu_init(struct tpmu_device *td);
void tpmu_probe_overflow(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs);
void tpmu_events_drain(struct tpmu_device *td);

/* ring.c */
void *tpmu_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite);
void tpmu_free_aux(void *ring);
bool tpmu_aux_open(struct tpmu_event *ev);
size_t tpmu_ring_capacity(const struct tpmu_ring *ring);

/* cut.c */
size_t tpmu_cut_clean(enum test_pmu_trace trace, const u8 *data, size_t limit);
size_t tpmu_cut_short(enum test_pmu_trace trace, const u8 *data, size_t size);

/* stream.c */
struct tpmu_stream *tpmu_stream_new(size_t size, size_t nr_breaks, size_t nr_sources,
				    struct tpmu_refusal *why);
void tpmu_stream_put(struct tpmu_stream *stream);
struct tpmu_stream *tpmu_stream_for(struct tpmu_event *ev);
int tpmu_stream_load(struct tpmu_device *td, struct tpmu_stream *stream, int cpu,
		     struct tpmu_refusal *why);
u64 tpmu_streams_size(struct tpmu_device *td);
void tpmu_streams_release(struct tpmu_device *td);

/* replay.c */
#define TPMU_REPLAY_TICK (500 * NSEC_PER_USEC)
u64 tpmu_replay(struct tpmu_event *ev);

/* fault.c */
void tpmu_fault_set(struct tpmu_device *td, enum test_pmu_fault kind,
		    const struct tpmu_fault *fault);
bool tpmu_fault_fires(struct tpmu_device *td, enum test_pmu_fault kind, struct tpmu_fault *fault);
u64 tpmu_fault_chunk(struct tpmu_device *td, enum test_pmu_trace trace, u8 *data, size_t *size);

/* seen.c */
void tpmu_seen_add(struct tpmu_device *td, const struct tpmu_event *ev, int cpu, int err);
int tpmu_seen_reply(struct tpmu_device *td, struct genl_info *info, bool privileged, u64 before,
		    struct tpmu_refusal *why);
int tpmu_seen_watch(struct tpmu_device *td, struct genl_info *info, bool privileged,
		    struct tpmu_refusal *why);
void tpmu_seen_forget(struct tpmu_device *td);
int tpmu_seen_init(const struct genl_family *family);
void tpmu_seen_exit(void);

/* models.c */
const struct tpmu_model *tpmu_find_model(const char *name, struct tpmu_refusal *why);
int tpmu_models_init(void);
void tpmu_models_exit(void);

/* sysfs.c */
int tpmu_sysfs_init(struct tpmu_device *td);

/* device.c */
int tpmu_destroy(const char *name, bool unplug, struct tpmu_refusal *why);
int tpmu_driver_register(void);
void tpmu_driver_unregister(void);

/* parameters.c */
int tpmu_create_from_parameters(void);

/* netlink.c */
extern struct genl_family tpmu_family;

#endif /* TPMU_CORE_H */
