/* SPDX-License-Identifier: GPL-2.0 */
/* For tests of the module: loading it, and reading an AUX ring with none of the recorder's code. */
#ifndef GUEST_RIG_H
#define GUEST_RIG_H

#include <linux/perf_event.h>
#include <sys/types.h>
#include <unistd.h>

#include <pmukit/sim.h>

#include "base/array.h"
#include "spe/record.h"

#define RIG_PAGE   ((size_t)getpagesize())
#define RIG_NOBODY 65534

/* Unless they say otherwise, these return 0 or a negative errno. */
int rig_load(const char *parameters);
int rig_unload(void);
/* The config words that the running kernel has. */
unsigned int rig_nr_words(void);
int rig_pin(int cpu);
int rig_set_online(int cpu, bool online);
/* All zeros if there is no such PMU. */
struct pmukit_sim_pmu rig_counters(struct pmukit_sim *sim, const char *name);
size_t rig_nr_pmus(struct pmukit_sim *sim);

struct rig_record {
	u64 offset, size, flags;
};

struct rig_capture {
	/* Set before opening. */
	size_t aux_size;
	u32 watermark;
	bool overwrite;

	int fd;
	struct perf_event_mmap_page *control;
	u8 *aux;
	struct bytes trace; /* all that passed through a normal ring */
	ARRAY(struct rig_record) records;
	u64 flags; /* of all records */
};

/* A descriptor for @text, disabled, or a negative errno. */
int rig_event(const char *text, pid_t pid, int cpu, u32 watermark);
/* Maps the rings of @capture->fd. */
int rig_map(struct rig_capture *capture);
/* Opens @text on this thread, and maps its rings. */
int rig_open(struct rig_capture *capture, const char *text);
void rig_unmap(struct rig_capture *capture);
void rig_close(struct rig_capture *capture);

/* Take the new AUX records; and with rig_drain() the new trace too. */
void rig_read_records(struct rig_capture *capture);
void rig_drain(struct rig_capture *capture);

/* Burns a little CPU time, all of it between rig_work and the next 4 KiB boundary. */
void rig_work(void);
/* Whether less than 20 s have passed since *@since, which starts as 0. */
bool rig_patient(u64 *since);
u64 rig_now(void);

/* Enable, work and drain until there are @size bytes, as a recorder would; then disable. */
bool rig_collect(struct rig_capture *capture, size_t size);

struct rig_samples {
	struct spe_record *items;
	size_t nr;
	size_t room;
};

/* False if any byte is neither in a whole record nor padding. */
bool rig_decode(const u8 *data, size_t size, struct rig_samples *samples);

#endif /* GUEST_RIG_H */
