// SPDX-License-Identifier: GPL-2.0
/*
 * The refusals of the spe and etm models. The bits are written out as numbers on purpose: they
 * must be where the real drivers have them.
 */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "event/attr.h"

#include <kselftest_harness.h>

#define NOBODY 65534

FIXTURE(models)
{
	union event_attr spe, old_spe, etm;
};

static union event_attr attr_of(const char *pmu)
{
	union event_attr attr = { .perf = { .size = sizeof(attr),
					    .sample_period = 1,
					    .disabled = 1,
					    .exclude_kernel = 1 } };
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", pmu);
	file = fopen(path, "re");
	if (!file || fscanf(file, "%u", &attr.perf.type) != 1)
		abort();
	fclose(file);
	return attr;
}

FIXTURE_SETUP(models)
{
	ASSERT_EQ(0, system("insmod \"$TEST_PMU_KO\" models=spe,etm "
			    "'pmu=name=old;model=spe;option=version=1.0;cpus=1'"));
	self->spe = attr_of("arm_spe_0");
	self->old_spe = attr_of("old");
	self->etm = attr_of("cs_etm");
}

FIXTURE_TEARDOWN_PARENT(models)
{
	EXPECT_EQ(0, system("rmmod test_pmu"));
}

/* A descriptor, or a negative errno. */
static int open_on(union event_attr attr, int cpu)
{
	int fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0);

	return fd < 0 ? -errno : fd;
}

static int error_with(union event_attr attr, unsigned int word, u64 bits)
{
	int fd;

	attr.words[word] |= bits;
	fd = open_on(attr, 1);
	return fd < 0 ? -fd : close(fd);
}

static int ring_error(union event_attr attr, size_t pages)
{
	size_t page = getpagesize();
	int fd = open_on(attr, 1), error = 0;
	struct perf_event_mmap_page *control = mmap(NULL, 2 * page, PROT_WRITE, MAP_SHARED, fd, 0);
	void *aux;

	control->aux_offset = 2 * page;
	control->aux_size = pages * page;
	aux = mmap(NULL, pages * page, PROT_WRITE, MAP_SHARED, fd, 2 * page);
	if (aux == MAP_FAILED)
		error = errno;
	else
		munmap(aux, pages * page);
	munmap(control, 2 * page);
	close(fd);
	return error;
}

static int filter_error(union event_attr attr, const char *filter, int times)
{
	int fd = open_on(attr, 1), error;
	char text[512] = "";

	for (size_t used = 0; times--;)
		used += snprintf(text + used, sizeof(text) - used, "%s ", filter);
	error = ioctl(fd, PERF_EVENT_IOC_SET_FILTER, text) ? errno : 0;
	close(fd);
	return error;
}

TEST_F(models, spe)
{
	union event_attr idle = self->spe, frequency = self->spe;
	int first;

	idle.perf.exclude_idle = 1;
	frequency.perf.freq = 1;
	EXPECT_EQ(EOPNOTSUPP, error_with(idle, ATTR_CONFIG, 0));
	EXPECT_EQ(EINVAL, error_with(frequency, ATTR_CONFIG, 0));
	EXPECT_EQ(EOPNOTSUPP, error_with(self->spe, ATTR_CONFIG1, BIT(0)));
	EXPECT_EQ(0, error_with(self->spe, ATTR_CONFIG1, BIT(6)));
	EXPECT_EQ(EOPNOTSUPP, error_with(self->old_spe, ATTR_CONFIG1, BIT(6)));
	for (int bit = 35; bit <= 42; bit++) {
		EXPECT_EQ(0, error_with(self->spe, ATTR_CONFIG, BIT(bit)));
		EXPECT_EQ(EOPNOTSUPP, error_with(self->old_spe, ATTR_CONFIG, BIT(bit)));
	}
	EXPECT_EQ(-ENOENT, open_on(self->old_spe, 0));
	EXPECT_EQ(ENOMEM, ring_error(self->spe, 1));
	EXPECT_EQ(0, ring_error(self->spe, 2));

	first = open_on(self->spe, 1);
	EXPECT_EQ(EBUSY, error_with(self->spe, ATTR_CONFIG, 0));
	close(first);

	ASSERT_EQ(0, system("sysctl -q kernel.perf_event_paranoid=2"));
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(0, error_with(self->spe, ATTR_CONFIG, BIT(0)));
	EXPECT_EQ(EACCES, error_with(self->spe, ATTR_CONFIG, BIT(1)));
	EXPECT_EQ(EACCES, error_with(self->spe, ATTR_CONFIG, BIT(2)));
}

TEST_F(models, etm)
{
	union event_attr configured = self->etm, unknown_sink = self->etm;

	configured.words[ATTR_CONFIG2] = BIT(32);
	unknown_sink.words[ATTR_CONFIG2] = 1;
	EXPECT_EQ(ENOMEM, ring_error(configured, 2));
	EXPECT_EQ(0, ring_error(unknown_sink, 2));
	EXPECT_EQ(0, filter_error(self->etm, "filter 0x10/4@/bin/sh", 8));
	EXPECT_EQ(EOPNOTSUPP, filter_error(self->etm, "filter 0x10/4@/bin/sh", 9));
	EXPECT_EQ(0, filter_error(self->etm, "start 0x10@/bin/sh stop 0x20@/bin/sh", 1));
	EXPECT_EQ(EOPNOTSUPP, filter_error(self->etm, "start 0x10/4@/bin/sh", 1));
	EXPECT_EQ(EOPNOTSUPP,
		  filter_error(self->etm, "start 0x10@/bin/sh filter 0x20/4@/bin/sh", 1));
}

TEST_HARNESS_MAIN
