// SPDX-License-Identifier: MIT
/* From what is known of the machine to causes and cures. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "record/doctor_exam.h"
#include "record/trial.h"

#define REPORT_CURE \
	"see 'sudo dmesg', and send the file from 'pmukit doctor --collect FILE' with a bug report"

static const struct trace_kind {
	const char *title;
	const char *pmu; /* as an event string names all of them */
	bool (*is_pmu)(const struct pmukit_pmu *pmu);
	const char *driver;
	const char *modules;
	const char *option;
} kinds[NR_DOCTOR_TRACES] = {
	[DOCTOR_SPE] = { "SPE", "arm_spe", pmu_is_spe, "arm_spe_pmu", "arm_spe_pmu",
			 "CONFIG_ARM_SPE_PMU" },
	[DOCTOR_ETM] = { "ETM", "cs_etm", pmu_is_etm, "coresight_etm4x",
			 "-a coresight-etm4x coresight-funnel coresight-replicator coresight-tmc",
			 "CONFIG_CORESIGHT_SOURCE_ETM4X" },
};

void exam_add(struct exam *exam, const char *id, bool blocks, const char *cure, const char *problem,
	      ...)
{
	struct doctor_cause *cause = array_add(&exam->diagnosis->causes);
	va_list args;

	exam->blocked |= blocks;
	if (!cause) {
		exam->out_of_memory = true;
		return;
	}
	*cause = (struct doctor_cause){ .id = id, .blocks = blocks, .cure = strdup(cure) };
	va_start(args, problem);
	if (vasprintf(&cause->problem, problem, args) < 0)
		cause->problem = NULL;
	va_end(args);
	exam->out_of_memory |= !cause->problem || !cause->cure;
}

static void blame_kpti(struct exam *exam, const char *how_sure, const char *victim)
{
	blocker(exam, "kpti", "boot with kpti=off, if this machine can do without that protection",
		"kernel page-table isolation (KPTI) %s on, and %s refuses to start with it",
		how_sure, victim);
}

static void blame_driver(struct exam *exam)
{
	char cure[256];

	snprintf(cure, sizeof(cure), "run 'sudo modprobe %s'; the kernel needs %s",
		 exam->kind->modules, exam->kind->option);
	blocker(exam, "driver", cure, "the %s driver is not loaded", exam->kind->driver);
}

static void find_why_no_spe(struct exam *exam)
{
	const struct machine *machine = &exam->machine;
	bool loaded = sysfs_exists(machine->sysfs, "bus/platform/drivers/arm_spe_pmu") ||
		      sysfs_exists(machine->sysfs, "module/arm_spe_pmu");
	bool described = machine_has_device(machine, "platform", "arm,spe-v1") ||
			 machine_has_device(machine, "platform", "statistical-profiling");
	bool kpti = machine_uses_kpti(machine);
	char design[MACHINE_TEXT];

	if (machine_lacks_spe(machine, design)) {
		blocker(exam, "cpu",
			"use a CPU that has it, such as Neoverse N1 or a later Neoverse",
			"the CPUs (%s) do not implement SPE", design);
		return;
	}
	if (kpti)
		blame_kpti(exam, "is", "the SPE driver");
	if (!loaded)
		blame_driver(exam);
	if (!described)
		blocker(exam, "firmware",
			"turn SPE on in the firmware's settings, or update it: ACPI needs an SPE interrupt in the MADT, a device tree an arm,statistical-profiling-extension-v1 node",
			"the firmware describes no SPE interrupt, or the CPUs have no SPE");
	if (!loaded || !described || kpti)
		return;
	blame_kpti(exam, "may be", "the SPE driver");
	blocker(exam, "firmware",
		"read 'sudo dmesg | grep arm_spe'; if a higher exception level owns the buffer, update the firmware",
		"the driver is loaded but refused the device that the firmware describes");
}

static void find_why_no_tracer(struct exam *exam)
{
	const struct pmukit_sysfs *sysfs = exam->machine.sysfs;
	bool loaded = sysfs_exists(sysfs, "bus/amba/drivers/coresight-etm4x") ||
		      sysfs_exists(sysfs, "bus/amba/drivers/coresight-etm3x") ||
		      sysfs_exists(sysfs, "module/coresight_etm4x");

	if (!loaded)
		blame_driver(exam);
	blocker(exam, "firmware",
		"turn trace or debug on in the firmware's settings, or use a device tree that has the CoreSight nodes; see 'sudo dmesg | grep -i coresight'",
		"the firmware %s no tracer that the kernel can use",
		loaded ? "describes" : "may describe");
}

static void find_why_absent(struct exam *exam)
{
	char host[MACHINE_TEXT];

	if (!machine_is_arm(&exam->machine)) {
		blocker(exam, "not-arm",
			"record on an Arm machine and decode here, or try the stand-ins with 'make demo'",
			"this is not an Arm machine, and only Arm CPUs have %s", exam->kind->title);
		return;
	}
	if (machine_is_virtual(&exam->machine, host))
		blocker(exam, "virtual-machine", "record on the host, or on a bare-metal instance",
			"this is a virtual machine (%s), and hypervisors seldom pass %s on to a guest",
			host, exam->kind->title);
	if (exam->kind == &kinds[DOCTOR_SPE])
		find_why_no_spe(exam);
	else
		find_why_no_tracer(exam);
}

void exam_sinks(struct exam *exam, const struct pmukit_pmu *pmu)
{
	struct names sinks;

	pmu_list(pmu, &sinks, NULL, "sinks");
	if (!sinks.nr) {
		blocker(exam, "no-sink",
			"run 'sudo modprobe -a coresight-tmc coresight-trbe'; the firmware must describe an ETR, an ETF or the TRBE interrupt",
			"there is no sink to take the trace");
		if (machine_uses_kpti(&exam->machine))
			blame_kpti(exam, "is", "the TRBE sink's driver");
	}
	names_free(&sinks);
}

void doctor_traced_cpus(const struct pmukit_pmu *pmu, const struct cpus *online,
			struct cpus *traced)
{
	struct names entries;

	if (pmu_is_spe(pmu)) {
		cpus_or(traced, cpus_count(&pmu->cpus) ? &pmu->cpus : online);
		return;
	}
	pmu_list(pmu, &entries, NULL, ".");
	array_for_each(name, &entries) {
		if (!strncmp(*name, "cpu", strlen("cpu")))
			cpus_parse(traced, *name + strlen("cpu"), NULL);
	}
	names_free(&entries);
}

static void check_cpus(struct exam *exam, const struct cpus *online, const struct cpus *traced)
{
	struct cpus untraced = {};
	struct bytes list = {};

	cpus_for_each(cpu, online) {
		if (!cpus_has(traced, cpu))
			cpus_add(&untraced, cpu);
	}
	if (cpus_count(&untraced) && cpus_print(&untraced, &list))
		limit(exam, "some-cpus", "keep the program on the other CPUs with taskset",
		      "there is no %s on CPU %s, so what runs there is not recorded",
		      exam->kind->title, (char *)list.items);
	array_free(&list);
}

void exam_paranoid(struct exam *exam)
{
	int level = exam->rights.paranoid;

	if (exam->rights.monitors)
		return;
	if (level > 2)
		blocker(exam, "paranoid", PARANOID_CURE(2),
			"perf_event_paranoid is %d, which allows this user no events", level);
	else if (level == 2 && !exam->blocked)
		limit(exam, "paranoid", PARANOID_CURE(1),
		      "perf_event_paranoid is 2, so this user can record only the user-space code of their own programs");
	else if (level == 1 && !exam->blocked)
		limit(exam, "paranoid", PARANOID_CURE(0),
		      "perf_event_paranoid is 1, so this user cannot record whole CPUs (-a or -C)");
}

void exam_blame_locked_memory(struct exam *exam, bool blocks)
{
	const struct rights *rights = &exam->rights;

	exam_add(
		exam, "locked-memory", blocks,
		"choose smaller rings with -m, raise 'ulimit -l' or the sysctl kernel.perf_event_mlock_kb, or run as root",
		"the locked-memory limit leaves %" PRIu64
		" KiB for each CPU's rings (perf_event_mlock_kb is %" PRIu64
		", ulimit -l is %" PRIu64 ")",
		rights->ring_kib, rights->mlock_kib, rights->rlimit_kib);
}

/* The size of each of two equal rings that fit, if the usual ones do not; else 0. */
static u64 check_locked_memory(struct exam *exam)
{
	u64 page = sysconf(_SC_PAGESIZE) >> 10, data = RECORD_SMALL_DATA_SIZE >> 10;
	u64 least = max(RECORD_LEAST_RING_SIZE >> 10, RECORD_LEAST_AUX_PAGES * page);
	u64 size = max(RECORD_SMALL_AUX_SIZE >> 10, least);

	if (exam->rights.ring_kib >= page + data + size)
		return 0;
	while (size && page + 2 * size > exam->rights.ring_kib)
		size /= 2;
	/* The recorder can still halve its ring of records. */
	if (size < least &&
	    page + max(page, RECORD_LEAST_RING_SIZE >> 10) + least <= exam->rights.ring_kib) {
		exam_blame_locked_memory(exam, false);
		return 0;
	}
	exam_blame_locked_memory(exam, size < least);
	return size;
}

void exam_other_user(struct exam *exam, const struct pmukit_pmu *pmu, bool refused)
{
	const char *typed = pmu_is_spe(pmu) ? kinds[DOCTOR_SPE].pmu : pmu->name;
	char who[MACHINE_TEXT];
	bool seen = machine_has_recorder(&exam->machine, typed, who);

	if (seen || refused)
		exam_add(exam, "in-use", refused || !machine_is_live(&exam->machine),
			 "wait for that recording to end, or stop it",
			 "%s is in use by %s, and serves one recording on a CPU at a time",
			 pmu->name, seen ? who : "another recording");
}

/* A tracer that was started through sysfs cannot serve perf too. */
static void check_tracers_idle(struct exam *exam, const struct pmukit_pmu *pmu,
			       const struct cpus *traced)
{
	cpus_for_each(cpu, traced) {
		u64 enabled;

		if (pmu_read_u64(pmu, &enabled, NULL, "cpu%d/enable_source", cpu) || !enabled)
			continue;
		blocker(exam, "in-use", "write 0 to its enable_source file",
			"the tracer of CPU %d is in use: it was started through sysfs", cpu);
		return;
	}
}

static int try_open(const struct pmukit_pmu *pmu, struct pmukit_error *err)
{
	union event_attr attr = {};
	int fd;

	attr.perf.type = pmu->type;
	attr.perf.sample_period = 4096;
	attr.perf.disabled = 1;
	attr.perf.exclude_kernel = 1;
	attr.perf.exclude_hv = 1;
	fd = attr_open(&attr, pmu, 0, -1, -1, err);
	return fd < 0 ? fd : close(fd);
}

static void check_use(struct exam *exam, const struct pmukit_pmu *pmu)
{
	struct pmukit_error err;
	int ret = machine_is_live(&exam->machine) && !exam->blocked ? try_open(pmu, &err) : 0;

	exam_other_user(exam, pmu, ret == -EBUSY);
	if (ret && ret != -EBUSY)
		blocker(exam, "refused",
			ret == -EPERM || ret == -EACCES || ret == -ENOSYS ? POLICY_CURE :
									    "see 'sudo dmesg'",
			"the kernel refuses a plain event: %s", err.message);
}

/* Opening an event does not show that its rings fit, that it has a sink, or that it starts. */
static void try_recording(struct exam *exam, const char *pmu, const struct cpus *traced)
{
	struct record_options options = { .output = "/dev/null", .no_cache = true };
	struct record_result result;
	struct pmukit_error err;

	if (!exam->may_try || exam->blocked || !machine_is_live(&exam->machine) ||
	    access(TRIAL_PROGRAM, X_OK))
		return;
	if (trial_record(pmu, traced, options, &result, &err))
		blocker(exam, "trial", "if that does not help, " REPORT_CURE,
			"a trial recording failed: %s", err.message);
	else if (result.totals.trace_bytes)
		return;
	else if (result.totals.failed_starts)
		blocker(exam, "no-start", FAILED_START_CURE,
			"the tracer does not start: " FAILED_START_CAUSES);
	else if (exam->diagnosis->simulated && !machine_is_arm(&exam->machine))
		limit(exam, "no-trace", "give it some with 'pmukit sim load'",
		      "on this architecture the simulated PMU has no trace of its own");
	else
		blocker(exam, "no-trace", "allow trace in the firmware's settings; " REPORT_CURE,
			"a trial recording ran, but gave no trace");
}

/* With neither context IDs nor perf's clock, only the ends of AUX records divide threads. */
static void check_attribution(struct exam *exam, const struct pmukit_pmu *pmu,
			      const struct cpus *traced)
{
	u64 source = 0;

	if (machine_in_pid_namespace(&exam->machine) && machine_is_live(&exam->machine))
		limit(exam, "container", "to record a whole machine, run pmukit on the host",
		      "this is inside a PID namespace, so tasks outside it have no names");
	if (!pmu_is_etm(pmu))
		return;
	pmu_read_u64(pmu, &source, NULL, "cpu%d/ts_source", cpus_next(traced, -1));
	if (source != 1 && machine_lacks_context_ids(&exam->machine))
		limit(exam, "attribution",
		      "record a command or -p, not whole CPUs; or build the kernel with that option",
		      "the kernel lacks CONFIG_PID_IN_CONTEXTIDR and the timestamps are not on perf's clock, so threads that share a CPU cannot be told apart");
}

static void suggest_command(struct exam *exam, const char *pmu, u64 ring_kib)
{
	bool user_only = !exam->rights.monitors && exam->rights.paranoid >= 2;
	char rings[64] = "";

	if (ring_kib)
		snprintf(rings, sizeof(rings), " -m %" PRIu64 "K,%" PRIu64 "K", ring_kib, ring_kib);
	if (asprintf(&exam->diagnosis->command, "pmukit record -e %s//%s%s -- true", pmu,
		     user_only ? "u" : "", rings) < 0) {
		exam->diagnosis->command = NULL;
		exam->out_of_memory = true;
	}
}

/* The first usable PMU of the kind, or NULL; @nr counts them all. */
static struct pmukit_pmu *find_pmus(struct exam *exam, const struct cpus *online,
				    struct cpus *traced, size_t *nr)
{
	struct pmukit_pmu *first = NULL;
	struct pmukit_error err;

	array_for_each(pmu, &exam->machine.sysfs->pmus) {
		if (!exam->kind->is_pmu(*pmu))
			continue;
		if (pmu_load(*pmu, &err)) {
			blocker(exam, "sysfs", "see 'pmukit list --check'", "%s", err.message);
			continue;
		}
		doctor_traced_cpus(*pmu, online, traced);
		exam->diagnosis->simulated |= !!pmukit_pmu_cap(*pmu, "simulated");
		first = first ?: *pmu;
		++*nr;
	}
	return first;
}

static void examine(struct exam *exam)
{
	struct cpus online, traced = {};
	struct pmukit_pmu *pmu;
	size_t nr_pmus = 0;
	const char *name;
	u64 ring_kib;

	machine_online_cpus(&exam->machine, &online);
	pmu = find_pmus(exam, &online, &traced, &nr_pmus);
	if (!pmu || (pmu_is_etm(pmu) && !cpus_count(&traced))) {
		if (!exam->blocked)
			find_why_absent(exam);
		if (machine_is_arm(&exam->machine))
			exam_paranoid(exam);
		return;
	}
	if (pmu_is_etm(pmu)) {
		exam_sinks(exam, pmu);
		check_tracers_idle(exam, pmu, &traced);
	}
	exam_paranoid(exam);
	ring_kib = check_locked_memory(exam);
	check_use(exam, pmu);
	name = nr_pmus > 1 ? exam->kind->pmu : pmu->name;
	try_recording(exam, name, &traced);
	check_cpus(exam, &online, &traced);
	check_attribution(exam, pmu, &traced);
	if (!exam->blocked)
		suggest_command(exam, name, ring_kib);
}

void exam_start(struct exam *exam, struct diagnosis *diagnosis, struct pmukit_sysfs *sysfs,
		const char *proc, enum doctor_trace trace)
{
	*diagnosis = (struct diagnosis){};
	*exam = (struct exam){
		.machine = { .sysfs = sysfs, .proc = proc ?: "/proc" },
		.kind = &kinds[trace],
		.diagnosis = diagnosis,
	};
	machine_rights(&exam->machine, &exam->rights);
}

int doctor_examine(struct diagnosis *diagnosis, struct pmukit_sysfs *sysfs, const char *proc,
		   enum doctor_trace trace, bool try, struct pmukit_error *err)
{
	struct exam exam;

	exam_start(&exam, diagnosis, sysfs, proc, trace);
	exam.may_try = try;
	examine(&exam);
	return exam.out_of_memory ? error_nomem(err) : 0;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	array_for_each(cause, &diagnosis->causes) {
		free(cause->problem);
		free(cause->cure);
	}
	array_free(&diagnosis->causes);
	free(diagnosis->command);
}
