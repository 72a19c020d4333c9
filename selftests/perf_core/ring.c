// SPDX-License-Identifier: GPL-2.0
#include "ring.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "pmu.h"
#include "wait.h"

static int or_errno(long result)
{
	return result < 0 ? -errno : result;
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	return or_errno(syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC));
}

int event_ioctl(int fd, unsigned long request, unsigned long argument)
{
	return or_errno(ioctl(fd, request, argument));
}

struct reading event_read(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		abort();
	return reading;
}

bool event_is_enabled(int fd)
{
	__u64 before = event_read(fd).time_enabled;

	give_chances();
	return event_read(fd).time_enabled > before;
}

int event_poll(int fd, int timeout_ms)
{
	struct pollfd waiter = { .fd = fd, .events = POLLIN };

	return poll(&waiter, 1, timeout_ms) < 0 ? -errno : waiter.revents;
}

struct perf_event_attr software_attr(__u64 config)
{
	struct perf_event_attr attr = pmu_attr(&(struct pmu){ .type = PERF_TYPE_SOFTWARE });

	attr.config = config;
	attr.sample_period = 1;
	return attr;
}

int ring_map_data(struct ring *ring)
{
	void *map = mmap(NULL, AUX_OFFSET, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (map == MAP_FAILED)
		return -errno;
	ring->control = map;
	return 0;
}

int ring_map_aux(struct ring *ring, size_t size, int prot)
{
	void *map;

	ring->control->aux_offset = AUX_OFFSET;
	ring->control->aux_size = size;
	map = mmap(NULL, size, prot, MAP_SHARED, ring->fd, AUX_OFFSET);
	if (map == MAP_FAILED)
		return -errno;
	ring->aux = map;
	ring->aux_size = size;
	return 0;
}

int ring_open(struct ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int err;

	*ring = (struct ring){ .fd = event_open(attr, pid, cpu, -1) };
	if (ring->fd < 0)
		return ring->fd;
	err = ring_map_data(ring);
	if (err)
		return err;
	return ring_map_aux(ring, AUX_SIZE, PROT_READ | PROT_WRITE);
}

int ring_unmap_aux(struct ring *ring)
{
	return or_errno(munmap(ring->aux, ring->aux_size));
}

int ring_unmap_data(struct ring *ring)
{
	return or_errno(munmap(ring->control, AUX_OFFSET));
}

int ring_enable(struct ring *ring)
{
	return event_ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
}

int ring_disable(struct ring *ring)
{
	return event_ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
}

__u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
}

void ring_consume(struct ring *ring, size_t size)
{
	__u64 tail = ring->control->aux_tail;

	for (; size; size--, tail++)
		ring->mismatch |= ring->aux[tail & (ring->aux_size - 1)] != pattern(tail);
	__atomic_store_n(&ring->control->aux_tail, tail, __ATOMIC_RELEASE);
}

__u64 ring_drain(struct ring *ring)
{
	ring_consume(ring, ring_head(ring) - ring->control->aux_tail);
	return ring->control->aux_tail;
}

bool ring_flows(struct ring *ring)
{
	__u64 before = ring_drain(ring);

	return WAIT_UNTIL(ring_drain(ring) > before);
}

bool ring_stands_still(struct ring *ring)
{
	__u64 before = ring_drain(ring);

	give_chances();
	return ring_head(ring) == before;
}

static void copy_data(const struct ring *ring, __u64 from, void *to, size_t size)
{
	const __u8 *data = (__u8 *)ring->control + ring->control->data_offset;

	for (size_t i = 0; i < size; i++)
		((__u8 *)to)[i] = data[(from + i) & (ring->control->data_size - 1)];
}

bool ring_next(struct ring *ring, __u32 type, void *record, size_t size)
{
	__u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	__u64 tail = ring->control->data_tail;
	struct perf_event_header header = {};

	for (; tail < head && header.type != type; tail += header.size) {
		copy_data(ring, tail, &header, sizeof(header));
		if (header.type == type)
			copy_data(ring, tail, record, size);
	}
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	return header.type == type;
}

bool ring_next_aux(struct ring *ring, struct aux_record *record)
{
	return ring_next(ring, PERF_RECORD_AUX, record, sizeof(*record));
}

int pin_to_cpu(int index)
{
	static cpu_set_t allowed;
	cpu_set_t one;

	if (!CPU_COUNT(&allowed) && sched_getaffinity(0, sizeof(allowed), &allowed))
		return -errno;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed) || index--)
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		return sched_setaffinity(0, sizeof(one), &one) ? -errno : cpu;
	}
	return -ENODEV;
}
