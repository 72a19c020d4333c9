// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <pmukit/event.h>

#include "base/memory.h"
#include "event/attr.h"
#include "spe/decoder.h"

#define DATA_SIZE (16UL * RIG_PAGE)
#define PATIENCE  20000000000

u64 rig_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

bool rig_patient(u64 *since)
{
	*since = *since ?: rig_now();
	return rig_now() - *since < PATIENCE;
}

int rig_load(const char *parameters)
{
	int fd = open(getenv("TEST_PMU_KO") ?: "test_pmu.ko", O_RDONLY | O_CLOEXEC);
	int status = fd < 0 || syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;

	close(fd);
	return status;
}

int rig_unload(void)
{
	return syscall(SYS_delete_module, "test_pmu", O_NONBLOCK) ? -errno : 0;
}

/* An attribute that is too large comes back with the kernel's own size. */
unsigned int rig_nr_words(void)
{
	union event_attr attr = { .perf.size = UINT32_MAX };

	syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return 3 + (attr.perf.size > ATTR_CONFIG3 * 8) + (attr.perf.size > ATTR_CONFIG4 * 8);
}

int rig_pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) ? -errno : 0;
}

int rig_set_online(int cpu, bool online)
{
	char path[64];
	int fd, status;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	status = fd < 0 || write(fd, online ? "1" : "0", 1) != 1 ? -errno : 0;
	close(fd);
	return status;
}

struct pmukit_sim_pmu rig_counters(struct pmukit_sim *sim, const char *name)
{
	const struct pmukit_sim_pmu *pmu;

	for (pmukit_sim_list(sim, &pmu, NULL); pmu; pmu = pmu->next) {
		if (!strcmp(pmu->name, name))
			return *pmu;
	}
	return (struct pmukit_sim_pmu){};
}

size_t rig_nr_pmus(struct pmukit_sim *sim)
{
	const struct pmukit_sim_pmu *pmu;
	size_t nr = 0;

	for (pmukit_sim_list(sim, &pmu, NULL); pmu; pmu = pmu->next)
		nr++;
	return nr;
}

int rig_event(const char *text, pid_t pid, int cpu, u32 watermark)
{
	struct pmukit_error err;
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, &err);
	struct pmukit_events *events = sysfs ? pmukit_events_parse(sysfs, text, &err) : NULL;
	int fd = events ? 0 : -err.code;

	if (events) {
		struct pmukit_event *event = pmukit_events_at(events, 0);

		pmukit_event_attr(event)->disabled = 1;
		pmukit_event_attr(event)->aux_watermark = watermark;
		fd = pmukit_event_open(event, pid, cpu, -1, NULL);
	}
	pmukit_events_free(events);
	pmukit_sysfs_close(sysfs);
	return fd;
}

int rig_map(struct rig_capture *capture)
{
	void *map = mmap(NULL, RIG_PAGE + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			 capture->fd, 0);

	if (map == MAP_FAILED)
		return -errno;
	capture->control = map;
	capture->control->aux_offset = RIG_PAGE + DATA_SIZE;
	capture->control->aux_size = capture->aux_size;
	map = mmap(NULL, capture->aux_size, PROT_READ | (capture->overwrite ? 0 : PROT_WRITE),
		   MAP_SHARED, capture->fd, RIG_PAGE + DATA_SIZE);
	if (map == MAP_FAILED)
		return -errno;
	capture->aux = map;
	return 0;
}

int rig_open(struct rig_capture *capture, const char *text)
{
	capture->fd = rig_event(text, 0, -1, capture->watermark);
	return capture->fd < 0 ? capture->fd : rig_map(capture);
}

void rig_unmap(struct rig_capture *capture)
{
	if (capture->aux)
		munmap(capture->aux, capture->aux_size);
	if (capture->control)
		munmap(capture->control, RIG_PAGE + DATA_SIZE);
	capture->aux = NULL;
	capture->control = NULL;
}

void rig_close(struct rig_capture *capture)
{
	rig_unmap(capture);
	close(capture->fd);
	array_free(&capture->trace);
	array_free(&capture->records);
	*capture = (struct rig_capture){ .aux_size = capture->aux_size };
}

void rig_read_records(struct rig_capture *capture)
{
	const u64 *words = (const u64 *)((u8 *)capture->control + RIG_PAGE);
	u64 head = __atomic_load_n(&capture->control->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;

	for (u64 at = capture->control->data_tail; at < head; at += header.size) {
		u64 body[4];
		struct rig_record *record;

		for (size_t i = 0; i < ARRAY_SIZE(body); i++)
			body[i] = words[(at / 8 + i) % (DATA_SIZE / 8)];
		memcpy(&header, body, sizeof(header));
		record = header.type == PERF_RECORD_AUX ? array_add(&capture->records) : NULL;
		if (record) {
			*record = (struct rig_record){ body[1], body[2], body[3] };
			capture->flags |= record->flags;
		}
	}
	__atomic_store_n(&capture->control->data_tail, head, __ATOMIC_RELEASE);
}

void rig_drain(struct rig_capture *capture)
{
	u64 head = __atomic_load_n(&capture->control->aux_head, __ATOMIC_ACQUIRE);

	rig_read_records(capture);
	if (capture->overwrite)
		return;
	for (u64 at = capture->control->aux_tail, part; at < head; at += part) {
		part = min(head - at, capture->aux_size - at % capture->aux_size);
		bytes_append(&capture->trace, capture->aux + at % capture->aux_size, part);
	}
	__atomic_store_n(&capture->control->aux_tail, head, __ATOMIC_RELEASE);
}

noinline __attribute__((aligned(4096))) void rig_work(void)
{
	for (volatile int i = 0; i < 20000; i++)
		continue;
}

bool rig_collect(struct rig_capture *capture, size_t size)
{
	for (u64 since = 0; capture->trace.nr < size && rig_patient(&since);) {
		ioctl(capture->fd, PERF_EVENT_IOC_ENABLE, 0);
		rig_work();
		rig_drain(capture);
	}
	ioctl(capture->fd, PERF_EVENT_IOC_DISABLE, 0);
	rig_drain(capture);
	return capture->trace.nr >= size;
}

bool rig_decode(const u8 *data, size_t size, struct rig_samples *samples)
{
	struct spe_layouts *layouts = zalloc_aligned(sizeof(*layouts));
	struct spe_bytes bytes = { .start = data, .at = data, .end = data + size };
	struct spe_decoder decoder = {};

	samples->nr = 0;
	if (layouts && array_reserve(samples, size))
		samples->nr = spe_decode(&decoder, layouts, &bytes,
					 (struct spe_output){ samples->items, size, false });
	free(layouts);
	return decoder.counts.decoded + decoder.counts.padding == size;
}
