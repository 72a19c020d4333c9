// SPDX-License-Identifier: MIT
#include "record/collect.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tar.h"
#include "record/doctor.h"
#include "record/output.h"
#include "record/trial.h"

#define TOP	      "pmukit-doctor"
#define MAX_FILE      (64 << 20)
#define KLOG_READ_ALL 3
#define KLOG_MAX      (4 << 20)

/* Only these are read, since many of a tracer's other files access its hardware. */
static const char *const sysfs_files[] = {
	SYSFS_PMUS "/*/{type,cpus,cpumask,identifier,nr_addr_filters}",
	SYSFS_PMUS "/*/{caps,events,format,sinks}/*",
	SYSFS_PMUS "/*/cpu[0-9]*/{enable_source,nr_addr_cmp,nr_cntr,nr_resource,ts_source}",
	SYSFS_PMUS "/*/cpu[0-9]*/trcidr/trcidr{0,1,2,3,4,5,8}",
	SYSFS_PMUS "/*/cpu[0-9]*/mgmt/{etmccer,etmidr,trcauthstatus,trcdevarch}",
	"bus/coresight/devices/*/{buffer_size,enable_sink}",
	"bus/platform/devices/*spe*/modalias",
	"class/dmi/id/{product_name,sys_vendor}",
	"devices/system/cpu/{online,possible,present,vulnerabilities/meltdown}",
	"devices/system/cpu/cpu[0-9]*/regs/identification/midr_el1",
	"firmware/devicetree/base/{compatible,hypervisor/compatible,model}",
	"hypervisor/type",
	"module/{arm_spe_pmu,coresight*}/initstate",
	NULL,
};

static const char *const procfs_files[] = {
	"{cmdline,config.gz,cpuinfo,version,self/limits,self/status}",
	"sys/kernel/{kptr_restrict,perf_event_*}",
	NULL,
};

static const char *const recorded_files[] = { "*.data", "programs/.build-id/*/*/elf", NULL };

struct collection {
	struct gzFile_s *tar;
	const char *folder; /* a temporary one, for the recordings */
	int error; /* that of the first write that failed */
};

static void add_bytes(struct collection *c, const char *name, const void *data, size_t size)
{
	if (!c->error && !tar_add(c->tar, name, data, size))
		c->error = errno ?: EIO;
}

/* A file that this user cannot read is left out. */
static void add_file(struct collection *c, const char *name, const char *path)
{
	size_t size;
	char *data = file_read(AT_FDCWD, path, MAX_FILE, &size, NULL);

	if (data)
		add_bytes(c, name, data, size);
	free(data);
}

static void add_matches(struct collection *c, const char *folder, const char *root,
			const char *const *patterns)
{
	char text[PATH_MAX];

	for (; *patterns; patterns++) {
		glob_t found = {};

		snprintf(text, sizeof(text), "%s/%s", root, *patterns);
		glob(text, GLOB_BRACE, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			snprintf(text, sizeof(text), "%s%s", folder,
				 found.gl_pathv[i] + strlen(root));
			add_file(c, text, found.gl_pathv[i]);
		}
		globfree(&found);
	}
}

/* Only the trace drivers' lines, since the rest may be private. */
static void add_kernel_log(struct collection *c)
{
	char *log = calloc(1, KLOG_MAX + 1), *rest = log, *line;
	struct bytes kept = {};

	if (log && klogctl(KLOG_READ_ALL, log, KLOG_MAX) > 0) {
		while ((line = strsep(&rest, "\n")))
			if (strcasestr(line, "coresight") || strstr(line, "arm_spe") ||
			    strstr(line, "trbe"))
				bytes_printf(&kept, "%s\n", line);
		add_bytes(c, TOP "/dmesg.txt", kept.items, kept.nr);
	}
	array_free(&kept);
	free(log);
}

static void record_pmu(const struct collection *c, const struct machine *machine,
		       const struct pmukit_pmu *pmu, struct bytes *summary)
{
	char output[PATH_MAX], cache[PATH_MAX];
	struct record_options options = { .output = output, .cache_directory = cache };
	struct record_result result = {};
	struct cpus online, traced = {};
	struct pmukit_error err;

	snprintf(output, sizeof(output), "%s/%s.data", c->folder, pmu->name);
	snprintf(cache, sizeof(cache), "%s/programs", c->folder);
	machine_online_cpus(machine, &online);
	doctor_traced_cpus(pmu, &online, &traced);
	if (trial_record(pmu->name, &traced, options, &result, &err))
		bytes_printf(summary, "%s: %s\n", pmu->name, err.message);
	else
		bytes_printf(summary,
			     "%s: %" PRIu64 " bytes of trace, %" PRIu64 " truncations, %" PRIu64
			     " failed starts\n",
			     pmu->name, result.totals.trace_bytes, result.totals.truncations,
			     result.totals.failed_starts);
}

static int remove_entry(const char *path, const struct stat *status __maybe_unused,
			int type __maybe_unused, struct FTW *walk __maybe_unused)
{
	remove(path);
	return 0;
}

static void add_recordings(struct collection *c, const struct machine *machine,
			   struct bytes *summary)
{
	char folder[PATH_MAX / 2];

	snprintf(folder, sizeof(folder), "%s/pmukit.XXXXXX", secure_getenv("TMPDIR") ?: P_tmpdir);
	c->folder = mkdtemp(folder);
	if (!c->folder) {
		bytes_printf(summary, "no recordings: cannot create %s: %m\n", folder);
		return;
	}
	array_for_each(pmu, &machine->sysfs->pmus)
		if ((pmu_is_spe(*pmu) || pmu_is_etm(*pmu)) && !pmu_load(*pmu, NULL))
			record_pmu(c, machine, *pmu, summary);
	add_matches(c, TOP, folder, recorded_files);
	nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	c->folder = NULL;
}

static void add_all(struct collection *c, const struct machine *machine, const char *diagnosis)
{
	struct bytes summary = {};
	struct utsname names;

	bytes_printf(&summary, "pmukit %s\n", PMUKIT_VERSION);
	add_bytes(c, TOP "/doctor.json", diagnosis, strlen(diagnosis));
	add_matches(c, TOP "/sys", machine->sysfs->root, sysfs_files);
	add_matches(c, TOP "/proc", machine->proc, procfs_files);
	if (machine_is_live(machine) && !uname(&names)) {
		bytes_printf(&summary, "Linux %s %s, pages of %ld bytes\n", names.release,
			     names.machine, sysconf(_SC_PAGESIZE));
		add_recordings(c, machine, &summary);
		add_kernel_log(c);
	}
	add_bytes(c, TOP "/summary.txt", summary.items, summary.nr);
	array_free(&summary);
}

static int write_tar(const struct machine *machine, const char *diagnosis, int fd, const char *path,
		     struct pmukit_error *err)
{
	struct collection c = { .tar = tar_create(fcntl(fd, F_DUPFD_CLOEXEC, 0), true) };

	if (!c.tar)
		return error_nomem(err);
	add_all(&c, machine, diagnosis);
	if (!tar_close(c.tar) && !c.error)
		c.error = errno ?: EIO;
	return c.error ? error_raise(err, c.error, true, "cannot write %s", path) : 0;
}

int collect(const struct machine *machine, const char *diagnosis, const char *path,
	    struct pmukit_error *err)
{
	struct output output;
	int ret = output_open(&output, path, false, err), late;

	if (!ret)
		ret = write_tar(machine, diagnosis, output.fd, path, err);
	if (!ret)
		ret = output_commit(&output, err);
	late = output_close(&output, ret ? NULL : err);
	return ret ?: late;
}
