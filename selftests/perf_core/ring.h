/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event, and the reader's side of its data and AUX buffers. Functions that return int give a
 * negative errno on failure.
 */
#ifndef PERF_CORE_RING_H
#define PERF_CORE_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>
#include <unistd.h>

#define PAGES(n) ((size_t)getpagesize() * (n))

/* The usual sizes. The data buffer is large enough never to wake a reader by itself. */
#define DATA_SIZE  PAGES(16)
#define AUX_OFFSET (PAGES(1) + DATA_SIZE)
#define AUX_SIZE   PAGES(4)
#define CHUNK	   (AUX_SIZE / 16)

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	__u8 *aux;
	size_t aux_size;
	bool mismatch; /* a consumed byte differed from the pattern */
};

/* A PERF_RECORD_AUX of an event with pmu_attr()'s sample type. */
struct aux_record {
	struct perf_event_header header;
	__u64 offset, size, flags;
	__u32 pid, tid;
};

/* What read() gives with pmu_attr()'s read format. */
struct reading {
	__u64 count, time_enabled, lost;
};

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
int event_ioctl(int fd, unsigned long request, unsigned long argument);
struct reading event_read(int fd);
/* Whether the event's enabled time still grows. */
bool event_is_enabled(int fd);
/* The poll() events that are pending, or that come within @timeout_ms. Polling clears POLLIN. */
int event_poll(int fd, int timeout_ms);
/* A software event of this task's user code, with a sample for each occurrence. */
struct perf_event_attr software_attr(__u64 config);

int ring_map_data(struct ring *ring);
/* Without PROT_WRITE in @prot, the buffer is in overwrite mode. */
int ring_map_aux(struct ring *ring, size_t size, int prot);
/* Opens an event and maps both buffers, in their usual sizes. */
int ring_open(struct ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu);
int ring_unmap_aux(struct ring *ring);
int ring_unmap_data(struct ring *ring);
int ring_enable(struct ring *ring);
int ring_disable(struct ring *ring);

__u64 ring_head(const struct ring *ring);
/* Checks the next @size bytes against the pattern, and hands their room back to the driver. */
void ring_consume(struct ring *ring, size_t size);
/* Consumes all that there is, and returns how far the reader has then got. */
__u64 ring_drain(struct ring *ring);
/* Whether more bytes arrive, given the time for it; and whether none do. Both drain the buffer. */
bool ring_flows(struct ring *ring);
bool ring_stands_still(struct ring *ring);

/* Copies the next record of @type, passing over others. False if there is none yet. */
bool ring_next(struct ring *ring, __u32 type, void *record, size_t size);
bool ring_next_aux(struct ring *ring, struct aux_record *record);

/* Pins this task to the @index-th CPU of those that it could first use, and returns that CPU. */
int pin_to_cpu(int index);

#endif /* PERF_CORE_RING_H */
