/* SPDX-License-Identifier: MIT */
/*
 * Test PMUs: a client of the test_pmu kernel module.
 *
 * Calls that fail return a negative errno value and fill in @err, with the module's own words
 * where it refused. Common to all: EPERM (changes need CAP_SYS_ADMIN), ENODEV (no test PMU has
 * that name), EINVAL and ENOMEM. One thread at a time may use a handle.
 *
 * A structure that the caller fills in starts with @size: set it to the structure's sizeof, and
 * zero what you do not use. One that the library returns may grow at its end, and belongs to the
 * handle: it lasts until the next call with that handle.
 */
#ifndef PMUKIT_SIM_H
#define PMUKIT_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <pmukit/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;
struct pmukit_sim;

/* NULL with ENOENT if the module is not loaded. */
struct pmukit_sim *pmukit_sim_open(struct pmukit_error *err);
/* Takes NULL too. PMUs outlive the handle that made them. */
void pmukit_sim_close(struct pmukit_sim *sim);

/**
 * struct pmukit_sim_description - a PMU to make; each list ends with NULL, or is NULL
 * @size: sizeof this structure
 * @name: its name in sysfs
 * @model: "generic" (also for NULL), "core", "uncore", "spe" or "etm"
 * @formats: such as "mode=config1:0-3,8"
 * @aliases: such as "loads=mode=2"
 * @caps: such as "max_precise=0"
 * @options: the model's own, as "key=value"
 * @cpus: such as "0-1,4"; NULL for all
 * @seed: chooses the layout, with @scramble
 * @scramble: move the fields to seeded, sparse positions
 * @strict: refuse an event that sets bits outside every field
 * @counters: how many events may run at once on a CPU; 0 for any number
 * @rates: such as "mode=2:50": events that match count 50 in each microsecond that they run
 * @files: other sysfs files, such as "identifier=0x43c00"
 */
struct pmukit_sim_description {
	size_t size;
	const char *name;
	const char *model;
	const char *const *formats;
	const char *const *aliases;
	const char *const *caps;
	const char *const *options;
	const char *cpus;
	uint64_t seed;
	bool scramble;
	bool strict;
	uint64_t counters;
	const char *const *rates;
	const char *const *files;
};

/* EEXIST if the name is taken; EOPNOTSUPP for a word that the kernel lacks; E2BIG or ENOSPC. */
int pmukit_sim_create(struct pmukit_sim *sim, const struct pmukit_sim_description *description,
		      struct pmukit_error *err);

/**
 * pmukit_sim_clone() - make a PMU like the one whose sysfs directory, or a copy of it, is @path
 * @changes: NULL, or what should differ. Its lists add to those of the directory, and replace
 *	items of the same name
 *
 * The directory gives the name, the model, the CPUs (fitted to this machine), the formats, the
 * aliases, the caps and other plain files. Returns the number of files that were left out, because
 * they could not be read or are beyond the module's limits; @err then names the first.
 * Fails as pmukit_sim_create() and opendir() do.
 */
int pmukit_sim_clone(struct pmukit_sim *sim, const char *path,
		     const struct pmukit_sim_description *changes, struct pmukit_error *err);

/* EBUSY while it has open events. */
int pmukit_sim_destroy(struct pmukit_sim *sim, const char *name, struct pmukit_error *err);

/* A test PMU. With no event running, @produced equals @delivered plus @dropped. */
struct pmukit_sim_pmu {
	const struct pmukit_sim_pmu *next;
	const char *name;
	const char *model;
	uint32_t type; /* for perf_event_attr */
	uint32_t events; /* open now */
	uint64_t seed;
	bool scramble;
	bool strict;
	uint64_t loaded; /* bytes held for replay */
	uint64_t produced; /* bytes of trace */
	uint64_t delivered;
	uint64_t dropped;
	uint64_t chunks; /* AUX records */
	uint64_t faults; /* that fired */
	uint64_t oversized; /* replayed chunks that were larger than their ring */
	uint64_t counters; /* on each CPU; 0 for any number */
};

/* Sets @first to the oldest PMU, or to NULL if there is none. */
int pmukit_sim_list(struct pmukit_sim *sim, const struct pmukit_sim_pmu **first,
		    struct pmukit_error *err);

/*
 * Add exactly @amount to each event that matches @terms, such as "mode=2" or an alias, and is
 * running now on @cpu, or on any CPU for -1. Returns the number of such events.
 */
int pmukit_sim_add(struct pmukit_sim *sim, const char *name, const char *terms, uint64_t amount,
		   int cpu, struct pmukit_error *err);

struct pmukit_sim_value {
	const char *name;
	uint64_t value;
};

/* One perf_event_open() as the driver saw it. Inherited copies are not reported. */
struct pmukit_sim_event {
	const char *pmu;
	uint64_t sequence; /* counts this PMU's opens from 1 */
	uint32_t pid; /* of the opener, in the caller's namespace; 0 if it has none there */
	uint32_t uid;
	int32_t cpu; /* or -1 */
	int32_t error; /* the positive errno value that the driver refused it with, or 0 */
	uint64_t period; /* or the frequency, if @attr->freq is set */
	uint64_t config[5]; /* for a generic event such as cycles, those that it stands for */
	uint64_t stray[5]; /* the bits of @config that lie outside every field */
	const struct pmukit_sim_value *fields; /* as the driver unpacked them */
	size_t nr_fields;
	const char *reason; /* why the driver refused it, or NULL */
	const struct perf_event_attr *attr; /* NULL if the module is too old to say */
	size_t attr_size; /* the bytes at @attr: the kernel's size of the structure */
};

/* The last open on a PMU; without CAP_SYS_ADMIN, the caller's own last. ENOENT if none. */
int pmukit_sim_seen(struct pmukit_sim *sim, const char *name, const struct pmukit_sim_event **event,
		    struct pmukit_error *err);
/* Likewise, the last open before number @sequence. The module keeps each PMU's last 256. */
int pmukit_sim_seen_before(struct pmukit_sim *sim, const char *name, uint64_t sequence,
			   const struct pmukit_sim_event **event, struct pmukit_error *err);

/*
 * From now on, queue each open on PMU @name, or on every test PMU for NULL; without
 * CAP_SYS_ADMIN, only the caller's own. It replaces the handle's earlier watch and its queue.
 */
int pmukit_sim_watch(struct pmukit_sim *sim, const char *name, struct pmukit_error *err);

/*
 * Take the next queued open, waiting up to @timeout_ms (-1: for ever). Returns 1 with @event set,
 * or 0 if none came. ENOBUFS means that the queue overflowed and some were lost; call again for
 * the rest. ENODEV means that the watched PMU, or the module, has gone; EINTR, a signal.
 */
int pmukit_sim_next(struct pmukit_sim *sim, int timeout_ms, const struct pmukit_sim_event **event,
		    struct pmukit_error *err);

enum pmukit_sim_trace {
	PMUKIT_SIM_SPE = 1,
	PMUKIT_SIM_ETM_FRAMES, /* 16-byte CoreSight frames */
	PMUKIT_SIM_ETM_RAW, /* one tracer's own bytes */
};

/* The source of some ETM trace. Registers go by their lower-case names, such as "trcidr0". */
struct pmukit_sim_tracer {
	int cpu; /* the N of its cpuN/ directory; -1 for each CPU that the load is for */
	const struct pmukit_sim_value *registers;
	size_t nr_registers;
};

/**
 * struct pmukit_sim_replay - bytes for each AUX buffer that is mapped from now on
 * @size: sizeof this structure
 * @trace: what they are
 * @cpu: the CPU whose buffers get them, or -1 for all
 * @data: the bytes, which the module copies
 * @data_size: their number
 * @breaks: rising offsets in @data at which a new AUX record must start
 * @nr_breaks: their number
 * @tracers: for ETM, what to publish under cpuN/
 * @nr_tracers: their number
 * @rate: bytes a second; 0 for as fast as the reader takes them
 * @chunk: the most bytes in an AUX record; 0 leaves ETM uncut and fits SPE to the ring
 * @loop: start again at the end
 */
struct pmukit_sim_replay {
	size_t size;
	enum pmukit_sim_trace trace;
	int cpu;
	const void *data;
	size_t data_size;
	const size_t *breaks;
	size_t nr_breaks;
	const struct pmukit_sim_tracer *tracers;
	size_t nr_tracers;
	uint64_t rate;
	uint32_t chunk;
	bool loop;
};

/* A NULL @replay unloads every CPU. E2BIG or ENOSPC past the module's limits. */
int pmukit_sim_load(struct pmukit_sim *sim, const char *name,
		    const struct pmukit_sim_replay *replay, struct pmukit_error *err);

enum pmukit_sim_fault_kind {
	PMUKIT_SIM_TRUNCATE = 1,
	PMUKIT_SIM_COLLISION,
	PMUKIT_SIM_PARTIAL,
	PMUKIT_SIM_DAMAGE,
	PMUKIT_SIM_REFUSE_OPEN,
	PMUKIT_SIM_REFUSE_BUFFER,
	PMUKIT_SIM_NEVER_SCHEDULE, /* events get no counter */
	PMUKIT_SIM_UNPLUG, /* the PMU goes at once, even in use; EOPNOTSUPP before Linux 6.16 */
};

/**
 * struct pmukit_sim_fault - when to misbehave; with neither @at nor @one_in, at every chance
 * @size: sizeof this structure
 * @kind: how
 * @error: for a refused open, a positive errno value; 0 for EIO
 * @at: only at this chunk, open, buffer or attempt to schedule, counting from 1 from now
 * @seed: chooses the chances for @one_in, and the bytes to damage
 * @one_in: at one chance in this many
 */
struct pmukit_sim_fault {
	size_t size;
	enum pmukit_sim_fault_kind kind;
	int error;
	uint64_t at;
	uint64_t seed;
	uint32_t one_in;
};

/* Replaces the PMU's fault of that kind. A NULL @fault clears them all. */
int pmukit_sim_fault(struct pmukit_sim *sim, const char *name, const struct pmukit_sim_fault *fault,
		     struct pmukit_error *err);

#ifdef __cplusplus
}
#endif

#endif /* PMUKIT_SIM_H */
