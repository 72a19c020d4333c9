// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "record/machine.h"

#define MIDR_FILE     "devices/system/cpu/cpu%d/regs/identification/midr_el1"
#define MAX_PROC_FILE (1 << 20)

/* The first namespaces have fixed numbers. */
#define FIRST_USER_NAMESPACE "user:[4026531837]"
#define FIRST_PID_NAMESPACE  "pid:[4026531836]"

static char *read_proc(const struct machine *machine, const char *folder, const char *file,
		       size_t *size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", machine->proc, folder, file);
	return file_read(AT_FDCWD, path, MAX_PROC_FILE, size, NULL);
}

/* The number after @label in a file of procfs; @value stays as it is if there is none. */
static void read_proc_number(const struct machine *machine, const char *file, const char *label,
			     int base, long long *value)
{
	char *text = read_proc(machine, ".", file, NULL);
	char *start = text ? strstr(text_trim(text), label) : NULL;

	if (start) {
		char *end;
		long long number = strtoll(start + strlen(label), &end, base);

		if (end != start + strlen(label))
			*value = number;
	}
	free(text);
}

/* Frees @text, which may be NULL. */
static bool mentions(char *text, const char *part)
{
	bool found = text && strstr(text, part);

	free(text);
	return found;
}

void machine_online_cpus(const struct machine *machine, struct cpus *cpus)
{
	*cpus = (struct cpus){};
	sysfs_read_cpus(machine->sysfs, cpus, NULL, SYSFS_ONLINE_CPUS);
}

static bool is_outside(const struct machine *machine, const char *kind, const char *namespace)
{
	char path[PATH_MAX], ours[64] = "";

	snprintf(path, sizeof(path), "%s/self/ns/%s", machine->proc, kind);
	return readlink(path, ours, sizeof(ours) - 1) > 0 && strcmp(ours, namespace) != 0;
}

bool machine_in_pid_namespace(const struct machine *machine)
{
	return is_outside(machine, "pid", FIRST_PID_NAMESPACE);
}

/* The line has an ID for each namespace, with a tab before each. */
bool machine_task_is_nested(const struct machine *machine, pid_t tid)
{
	static const char label[] = "\nNSpid:\t";
	char folder[16] = "self", *status, *ids;
	bool nested;

	if (tid)
		snprintf(folder, sizeof(folder), "%d", tid);
	status = read_proc(machine, folder, "status", NULL);
	ids = status ? strstr(status, label) : NULL;
	if (ids)
		ids += strlen(label);
	nested = ids && ids[strcspn(ids, "\t\n")] == '\t';
	free(status);
	return nested;
}

/* zlib reads a plain file as well. */
static gzFile open_kernel_config(const struct machine *machine)
{
	struct utsname names;
	char path[PATH_MAX];
	gzFile config;

	snprintf(path, sizeof(path), "%s/config.gz", machine->proc);
	config = gzopen(path, "re");
	if (config || !machine_is_live(machine) || uname(&names))
		return config;
	snprintf(path, sizeof(path), "/boot/config-%s", names.release);
	return gzopen(path, "re");
}

bool machine_lacks_context_ids(const struct machine *machine)
{
	gzFile config = open_kernel_config(machine);
	bool lacks = false;
	char line[256];

	if (!config)
		return false;
	while (!lacks && gzgets(config, line, sizeof(line)))
		lacks = !strcmp(text_trim(line), "# CONFIG_PID_IN_CONTEXTIDR is not set");
	gzclose(config);
	return lacks;
}

void machine_rights(const struct machine *machine, struct rights *rights)
{
	long long paranoid = -1, caps = 0, mlock = 0, rlimit = -1;
	struct cpus online;

	read_proc_number(machine, "sys/kernel/perf_event_paranoid", "", 10, &paranoid);
	read_proc_number(machine, "sys/kernel/perf_event_mlock_kb", "", 10, &mlock);
	read_proc_number(machine, "self/status", "CapEff:", 16, &caps);
	read_proc_number(machine, "self/limits", "Max locked memory", 10, &rlimit);
	machine_online_cpus(machine, &online);
	if (is_outside(machine, "user", FIRST_USER_NAMESPACE))
		caps = 0;
	*rights = (struct rights){
		.paranoid = (int)paranoid,
		.monitors = caps & (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN)),
		.locks_memory = caps & BIT(CAP_IPC_LOCK),
		.ring_kib = UINT64_MAX,
		.mlock_kib = max(mlock, 0),
		.rlimit_kib = max(rlimit, 0) / 1024,
	};
	/* The kernel charges rings to perf_event_mlock_kb for each CPU, then to the rlimit. */
	if (paranoid >= 0 && rlimit >= 0 && !rights->locks_memory)
		rights->ring_kib = rights->mlock_kib +
				   rights->rlimit_kib / (cpus_count(&online) ?: 1);
}

u64 machine_max_sample_rate(const struct machine *machine)
{
	long long rate = INT_MAX;

	read_proc_number(machine, "sys/kernel/perf_event_max_sample_rate", "", 10, &rate);
	return rate;
}

bool machine_is_live(const struct machine *machine)
{
	struct statfs fs;

	return !statfs(machine->sysfs->root, &fs) && fs.f_type == SYSFS_MAGIC;
}

bool machine_is_arm(const struct machine *machine)
{
	const struct pmukit_sysfs *sysfs = machine->sysfs;

	array_for_each(pmu, &sysfs->pmus) {
		bool is_arms = !strncmp((*pmu)->name, "arm", strlen("arm")) || pmu_is_etm(*pmu);

		if (is_arms && !pmu_has_file(*pmu, "caps/simulated"))
			return true;
	}
	return sysfs_exists(sysfs, MIDR_FILE, 0) || sysfs_exists(sysfs, "bus/amba") ||
	       sysfs_exists(sysfs, "bus/coresight") ||
	       mentions(read_proc(machine, ".", "cpuinfo", NULL), "CPU implementer");
}

/* KPTI that only KASLR asked for does not show here. */
bool machine_uses_kpti(const struct machine *machine)
{
	static const char *const forced[] = { "kpti=1", "kpti=on", "kpti=y" };

	for (size_t i = 0; i < ARRAY_SIZE(forced); i++) {
		if (mentions(read_proc(machine, ".", "cmdline", NULL), forced[i]))
			return true;
	}
	return mentions(sysfs_read(machine->sysfs, NULL,
				   "devices/system/cpu/vulnerabilities/meltdown"),
			"PTI");
}

bool machine_has_device(const struct machine *machine, const char *bus, const char *text)
{
	const struct pmukit_sysfs *sysfs = machine->sysfs;
	struct names devices;
	bool found = false;

	sysfs_list(sysfs, &devices, NULL, "bus/%s/devices", bus);
	array_for_each(name, &devices) {
		found = found || strstr(*name, text) ||
			mentions(sysfs_read(sysfs, NULL, "bus/%s/devices/%s/modalias", bus, *name),
				 text);
	}
	names_free(&devices);
	return found;
}

bool machine_is_virtual(const struct machine *machine, char *name)
{
	static const struct {
		const char *file;
		const char *text;
		const char *name;
	} signs[] = {
		{ "hypervisor/type", "xen", "Xen" },
		{ "firmware/devicetree/base/compatible", "linux,dummy-virt", "QEMU or KVM" },
		{ "firmware/devicetree/base/hypervisor/compatible", "", "says its device tree" },
		{ "class/dmi/id/sys_vendor", "QEMU", "QEMU" },
		{ "class/dmi/id/sys_vendor", "Amazon EC2", "Amazon EC2" },
		{ "class/dmi/id/sys_vendor", "VMware", "VMware" },
		{ "class/dmi/id/sys_vendor", "Parallels", "Parallels" },
		{ "class/dmi/id/product_name", "KVM", "KVM" },
		{ "class/dmi/id/product_name", "Google Compute Engine", "Google Compute Engine" },
		{ "class/dmi/id/product_name", "Alibaba Cloud ECS", "Alibaba Cloud" },
		{ "class/dmi/id/product_name", "OpenStack", "OpenStack" },
		{ "class/dmi/id/product_name", "Virtual", "says its firmware" },
	};

	/* A cloud's bare-metal machines have the same vendor as its virtual ones. */
	if (mentions(sysfs_read(machine->sysfs, NULL, "class/dmi/id/product_name"), "metal"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (mentions(sysfs_read(machine->sysfs, NULL, "%s", signs[i].file),
			     signs[i].text)) {
			snprintf(name, MACHINE_TEXT, "%s", signs[i].name);
			return true;
		}
	}
	return false;
}

static const char *design_without_spe(u64 midr)
{
	static const struct {
		u16 part;
		const char *name;
	} arm_designs[] = {
		{ 0xd03, "Cortex-A53" }, { 0xd04, "Cortex-A35" }, { 0xd05, "Cortex-A55" },
		{ 0xd07, "Cortex-A57" }, { 0xd08, "Cortex-A72" }, { 0xd09, "Cortex-A73" },
		{ 0xd0a, "Cortex-A75" }, { 0xd0b, "Cortex-A76" },
	};
	u8 implementer = midr >> 24;

	for (size_t i = 0; implementer == 'A' && i < ARRAY_SIZE(arm_designs); i++) {
		if (arm_designs[i].part == (midr >> 4 & 0xfff))
			return arm_designs[i].name;
	}
	return NULL;
}

bool machine_lacks_spe(const struct machine *machine, char *name)
{
	const char *design = NULL;
	struct cpus online;

	machine_online_cpus(machine, &online);
	cpus_for_each(cpu, &online) {
		u64 midr;

		if (sysfs_read_u64(machine->sysfs, &midr, NULL, MIDR_FILE, cpu))
			return false;
		design = design_without_spe(midr);
		if (!design)
			return false;
	}
	snprintf(name, MACHINE_TEXT, "%s", design ?: "");
	return design;
}

static bool is_recorder(const struct machine *machine, const char *pid, const char *pmu, char *name)
{
	size_t size;
	char *args = read_proc(machine, pid, "cmdline", &size);
	const char *program = args ? basename(args) : "";
	bool found = args && (strstr(program, "perf") || !strcmp(program, "pmukit")) &&
		     memmem(args, size, "\0record", sizeof("\0record")) &&
		     memmem(args, size, pmu, strlen(pmu));

	if (found)
		snprintf(name, MACHINE_TEXT, "process %.20s (%.60s record)", pid, program);
	free(args);
	return found;
}

bool machine_has_recorder(const struct machine *machine, const char *pmu, char *name)
{
	DIR *dir = opendir(machine->proc);
	long long self = -1;
	struct dirent *entry;
	bool found = false;

	if (!dir)
		return false;
	read_proc_number(machine, "self/stat", "", 10, &self);
	while (!found && (entry = readdir(dir))) {
		long long parent = 0;
		char status[sizeof("/status") + NAME_MAX];
		u64 pid;

		if (text_to_u64(entry->d_name, &pid) || pid == (u64)self ||
		    !is_recorder(machine, entry->d_name, pmu, name))
			continue;
		/* Our own child still has our arguments while it waits to run the command. */
		snprintf(status, sizeof(status), "%s/status", entry->d_name);
		read_proc_number(machine, status, "PPid:", 10, &parent);
		found = parent != self;
	}
	closedir(dir);
	return found;
}
