// SPDX-License-Identifier: GPL-2.0
/* The recorder's set-up, on constructed sysfs trees of machines that are not here. */
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>

#include <wire/etm.h>

#include "base/save.h"
#include "kselftest_harness.h"
#include "perfdata/format.h"
#include "record/plan.h"

#define ETM SYSFS_PMUS "/cs_etm"
#define SPE SYSFS_PMUS "/arm_spe_%d"

#define MIDR_N1 0x413fd0c1
#define MIDR_V2 0x410fd4f0

#define ETM4_BLOCK (CS_CPU_WORDS + CS_ETM4_WORDS)

/* Format directories, as "FIELD SPEC" pairs. */
static const char new_etm[] = "timestamp config:4-7 branch_broadcast config:8 cycacc config:12 "
			      "contextid1 config:14 contextid2 config:15 contextid config:15 "
			      "retstack config:29 sinkid config2:0-31";
static const char etm_at_el1[] = "timestamp config:28 cycacc config:12 contextid1 config:14 "
				 "contextid2 config:15 contextid config:14 retstack config:29 "
				 "branch_broadcast config:8 sinkid config2:0-31";
static const char old_etm[] = "timestamp config:28 cycacc config:12 contextid config:14";
static const char etm3_only[] = "timestamp config:28 cycacc config:12 retstack config:29 "
				"sinkid config2:0-31";
static const char moved_etm[] = "timestamp config4:3,9,40,63 cycacc config3:7 contextid1 config1:2 "
				"contextid2 config:0 contextid config1:2 sinkid config3:8-23,40-55";
static const char new_spe[] = "ts_enable config:0 pa_enable config:1 discard config:35";

static char notes[4096];

static void keep_note(const char *text)
{
	snprintf(notes + strlen(notes), sizeof(notes) - strlen(notes), "%s\n", text);
}

FIXTURE(tree)
{
	char root[32];
	struct pmukit_sysfs *sysfs;
	struct record_options options;
	struct conditions conditions;
	struct cpus cpus;
	struct plan plan;
	struct pmukit_error err;
};

typedef FIXTURE_DATA(tree) tree_t;

/* The arguments give "PATH=TEXT". */
static __printf(2, 3) void put(tree_t *self, const char *format, ...)
{
	struct bytes content = {};
	char path[PATH_MAX], *text = path;
	int root = snprintf(path, sizeof(path), "%s/", self->root);
	va_list args;

	va_start(args, format);
	vsnprintf(path + root, sizeof(path) - root, format, args);
	va_end(args);
	strsep(&text, "=");
	if (!bytes_printf(&content, "%s\n", text) || make_directories(path, NULL) ||
	    save_bytes(path, &content, NULL))
		abort();
	array_free(&content);
}

static void put_formats(tree_t *self, const char *pmu, const char *formats)
{
	char field[32], spec[32];
	int used;

	for (; sscanf(formats, "%31s %31s%n", field, spec, &used) == 2; formats += used)
		put(self, SYSFS_PMUS "/%s/format/%s=%s", pmu, field, spec);
}

static void put_cpus(tree_t *self, int nr)
{
	put(self, "devices/system/cpu/online=0-%d", nr - 1);
}

static void put_midr(tree_t *self, int cpu, u64 midr)
{
	put(self, "devices/system/cpu/cpu%d/regs/identification/midr_el1=0x%016" PRIx64, cpu, midr);
}

static void put_spe(tree_t *self, int nr, const char *cpus, int min_interval)
{
	char name[16];

	snprintf(name, sizeof(name), "arm_spe_%d", nr);
	put(self, SPE "/type=%d", nr, 20 + nr);
	put(self, SPE "/cpumask=%s", nr, cpus);
	put(self, SPE "/caps/min_interval=%d", nr, min_interval);
	put(self, SPE "/caps/event_filter=0xaa", nr);
	put_formats(self, name, new_spe);
}

static void put_etm4(tree_t *self, int cpu)
{
	put(self, ETM "/cpu%d/trcidr/trcidr0=0x28000ea1", cpu);
	put(self, ETM "/cpu%d/trcidr/trcidr1=0x4100f443", cpu);
	put(self, ETM "/cpu%d/trcidr/trcidr2=0x20001088", cpu);
	put(self, ETM "/cpu%d/trcidr/trcidr8=0x0", cpu);
	put(self, ETM "/cpu%d/mgmt/trcauthstatus=0xcc", cpu);
}

static void put_etm3(tree_t *self, int cpu, u32 ccer)
{
	put(self, ETM "/cpu%d/mgmt/etmccer=%#x", cpu, ccer);
	put(self, ETM "/cpu%d/mgmt/etmidr=0x410cf250", cpu);
}

/* With an ETMv4 on each of the first @nr_tracers CPUs. */
static void put_etm(tree_t *self, const char *formats, int nr_tracers)
{
	put(self, ETM "/type=9");
	put_formats(self, "cs_etm", formats);
	for (int cpu = 0; cpu < nr_tracers; cpu++)
		put_etm4(self, cpu);
}

static void only_cpus(tree_t *self, const char *list)
{
	self->cpus = (struct cpus){};
	self->options.cpus = cpus_parse(&self->cpus, list, NULL) ? NULL : &self->cpus;
}

static int make(tree_t *self, const char *events)
{
	plan_free(&self->plan);
	pmukit_sysfs_close(self->sysfs);
	notes[0] = '\0';
	self->sysfs = pmukit_sysfs_open(self->root, NULL);
	self->options.events = events;
	return plan_make(&self->plan, &self->options, &self->conditions, self->sysfs, &self->err);
}

#define ATTR(n)	 (self->plan.events.items[n].attr)
#define INFO(at) (self->plan.info.items[at])
#define CONFIGR	 INFO(CS_INFO_WORDS + CS_CPU_WORDS)

#define MAKE(events)		ASSERT_EQ(0, make(self, events)) TH_LOG("%s", self->err.message)
#define EXPECT_TEXT(text, part) EXPECT_NE(NULL, strstr(text, part)) TH_LOG("got: %s", text)
#define EXPECT_REFUSED(events, part)                  \
	do {                                          \
		ASSERT_GT(0, make(self, events));     \
		EXPECT_TEXT(self->err.message, part); \
	} while (0)
#define EXPECT_INFO(...)                                          \
	do {                                                      \
		static const u64 words[] = { __VA_ARGS__ };       \
                                                                  \
		ASSERT_EQ(ARRAY_SIZE(words), self->plan.info.nr); \
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)    \
			EXPECT_EQ(words[i], INFO(i));             \
	} while (0)

FIXTURE_SETUP(tree)
{
	strcpy(self->root, "/tmp/plan.XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->root));
	self->options.note = keep_note;
	put_cpus(self, 2);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

FIXTURE_TEARDOWN(tree)
{
	plan_free(&self->plan);
	pmukit_sysfs_close(self->sysfs);
	nftw(self->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TEST_F(tree, spe_defaults_give_way_to_the_user)
{
	put_spe(self, 0, "0-1", 1024);
	MAKE("arm_spe_0//");
	EXPECT_EQ(1, ATTR(0).perf.config);
	EXPECT_EQ(1024, ATTR(0).perf.sample_period);
	EXPECT_FALSE(ATTR(0).perf.sample_type & PERF_SAMPLE_PHYS_ADDR);
	EXPECT_TRUE(ATTR(1).perf.context_switch && ATTR(1).perf.enable_on_exec);

	self->options.period = 5000;
	MAKE("arm_spe_0/ts_enable=0,pa_enable=1/u");
	EXPECT_EQ(2, ATTR(0).perf.config);
	EXPECT_EQ(5000, ATTR(0).perf.sample_period);
	EXPECT_TRUE(ATTR(0).perf.sample_type & PERF_SAMPLE_PHYS_ADDR);
	EXPECT_TRUE(!!ATTR(0).perf.exclude_kernel);

	MAKE("arm_spe_0/config=0,period=777/");
	EXPECT_EQ(0, ATTR(0).perf.config);
	EXPECT_EQ(777, ATTR(0).perf.sample_period);
}

TEST_F(tree, spe_per_thread_has_no_times)
{
	put_spe(self, 0, "0-1", 1024);
	self->options.per_thread = true;
	MAKE("arm_spe_0//");
	EXPECT_EQ(0, ATTR(0).perf.config);
	EXPECT_FALSE(!!ATTR(0).perf.inherit);
	EXPECT_FALSE(ATTR(1).perf.sample_type & PERF_SAMPLE_TIME);
}

TEST_F(tree, spe_discard_needs_no_buffer)
{
	put_spe(self, 0, "0-1", 1024);
	MAKE("arm_spe_0/discard/");
	EXPECT_EQ(NULL, self->plan.tracer);
	EXPECT_EQ(0, self->plan.aux_size);
	self->options.snapshot = true;
	EXPECT_REFUSED("arm_spe_0/discard/", "-S needs");
}

TEST_F(tree, spe_driver_with_no_fields_or_caps)
{
	put(self, SPE "/type=20", 0);
	MAKE("arm_spe_0//");
	EXPECT_EQ(4096, ATTR(0).perf.sample_period);
	EXPECT_REFUSED("arm_spe_0/discard=1/", "discard");
}

TEST_F(tree, spe_pmus_keep_their_own_cpus)
{
	put_cpus(self, 3);
	put_spe(self, 0, "1", 256);
	put_spe(self, 1, "2", 1024);
	put_midr(self, 1, MIDR_N1);
	put_midr(self, 2, MIDR_V2);
	MAKE("arm_spe//");
	ASSERT_EQ(3, self->plan.events.nr);
	EXPECT_EQ(256, ATTR(0).perf.sample_period);
	EXPECT_EQ(1024, ATTR(1).perf.sample_period);
	EXPECT_EQ(1, cpus_count(&self->plan.events.items[1].cpus));
	EXPECT_EQ(3, cpus_count(&self->plan.events.items[2].cpus));
	EXPECT_INFO(2, 4, 20, 3, /* header */
		    0x1010101010101010, 0, 4, 0, UINT64_MAX, 0, 0, /* no SPE */
		    0x1010101010101010, 1, 4, MIDR_N1, 20, 256, 0xaa, /* the first PMU */
		    0x1010101010101010, 2, 4, MIDR_V2, 21, 1024, 0xaa);

	only_cpus(self, "2");
	MAKE("arm_spe//");
	EXPECT_INFO(2, 4, 21, 1, 0x1010101010101010, 2, 4, MIDR_V2, 21, 1024, 0xaa);
	only_cpus(self, "0");
	EXPECT_REFUSED("arm_spe//", "no event covers");
	only_cpus(self, "1-3");
	EXPECT_REFUSED("arm_spe//", "CPU 3 is not online");
}

TEST_F(tree, etm_defaults_land_in_any_layout)
{
	put_etm(self, new_etm, 2);
	MAKE("cs_etm//");
	EXPECT_EQ(0x8010, ATTR(0).perf.config);
	EXPECT_EQ(0x8880, CONFIGR);
	MAKE("cs_etm/timestamp=0/");
	EXPECT_EQ(0x8000, ATTR(0).perf.config);
	EXPECT_EQ(0x8080, CONFIGR);

	put_etm(self, etm_at_el1, 2);
	MAKE("cs_etm/cycacc,retstack,branch_broadcast/");
	EXPECT_EQ(0x30005100, ATTR(0).perf.config);
	EXPECT_EQ(0x1858, CONFIGR);

	put_etm(self, moved_etm, 2);
	MAKE("cs_etm/cycacc/");
	EXPECT_EQ(0, ATTR(0).perf.config);
	EXPECT_EQ(4, ATTR(0).words[ATTR_CONFIG1]);
	EXPECT_EQ(0x80, ATTR(0).words[ATTR_CONFIG3]);
	EXPECT_EQ(8, ATTR(0).words[ATTR_CONFIG4]);
	EXPECT_EQ(0x850, CONFIGR);
}

TEST_F(tree, etm_per_thread_has_no_defaults)
{
	put_etm(self, new_etm, 2);
	self->options.per_thread = true;
	MAKE("cs_etm//");
	EXPECT_EQ(0, ATTR(0).perf.config);
	self->options.timestamps = true;
	MAKE("cs_etm//");
	EXPECT_EQ(0x800, CONFIGR);
}

TEST_F(tree, etm_sink)
{
	put_etm(self, new_etm, 2);
	EXPECT_REFUSED("cs_etm/@tmc_etr0/", "it has none");
	put(self, ETM "/sinks/tmc_etr0=0x00000000fedc1234");
	MAKE("cs_etm/@tmc_etr0/");
	EXPECT_EQ(0xfedc1234, ATTR(0).perf.config2);
	MAKE("cs_etm/@tmc_etr0,sinkid=0/");
	EXPECT_EQ(0, ATTR(0).perf.config2);
	EXPECT_REFUSED("cs_etm/@tmc_etf9/", "no sink named 'tmc_etf9'; it has @tmc_etr0");
}

TEST_F(tree, old_etm_driver)
{
	put_etm(self, old_etm, 2);
	MAKE("cs_etm//");
	EXPECT_EQ(0x10004000, ATTR(0).perf.config);
	EXPECT_EQ(0x840, CONFIGR);
	EXPECT_EQ(UINT64_MAX, INFO(CS_INFO_WORDS + CS_CPU_WORDS + CS_ETM4_TS_SOURCE));
	EXPECT_REFUSED("cs_etm/retstack=1/", "retstack");
	put(self, ETM "/sinks/etb=0x1");
	EXPECT_REFUSED("cs_etm/@etb/", "no sinkid field");
}

TEST_F(tree, etmv3)
{
	put_cpus(self, 1);
	put_etm(self, etm3_only, 0);
	put_etm3(self, 0, 0x34c01ac2);
	MAKE("cs_etm/cycacc,retstack/");
	EXPECT_INFO(2, 0x900000001, 0, 0x3030303030303030, 0, 4, 0x30001000, 0x10, 0x34c01ac2,
		    0x410cf250);

	put_etm(self, etm_at_el1, 0);
	put_etm3(self, 0, 0x34001ac2);
	MAKE("cs_etm//");
	EXPECT_EQ(0, ATTR(0).perf.config);
	EXPECT_TEXT(notes, "leaving timestamp off");
	EXPECT_TEXT(notes, "leaving contextid off");
	EXPECT_REFUSED("cs_etm/timestamp=1/", "CPU 0 does not support timestamp");
	EXPECT_REFUSED("cs_etm/contextid=1/", "set contextid=0");
}

TEST_F(tree, mixed_tracers)
{
	put_cpus(self, 4);
	put_etm(self, new_etm, 2);
	put(self, ETM "/cpu0/mgmt/trcdevarch=0x47704a13");
	put(self, ETM "/cpu0/ts_source=-1");
	put(self, ETM "/cpu1/mgmt/trcdevarch=0x47715a13");
	put(self, ETM "/cpu1/ts_source=1");
	put_etm3(self, 3, 0x400000);
	self->options.snapshot = true;
	MAKE("cs_etm//");
	EXPECT_TEXT(notes, "no tracer on CPU 2,");
	EXPECT_INFO(2, 0x900000003, 1, /* header */
		    0x4040404040404040, 0, 8, 0x800, 0x10, 0x28000ea1, 0x4100f443, 0x20001088, 0,
		    0xcc, UINT64_MAX, /* ETMv4 */
		    0x5050505050505050, 1, 9, 0x800, 0x12, 0x28000ea1, 0x4100f443, 0x20001088, 0,
		    0xcc, 0x47715a13, 1, /* ETE */
		    0x3030303030303030, 3, 4, 0x10000000, 0x16, 0x400000, 0x410cf250);
	only_cpus(self, "1-2");
	EXPECT_REFUSED("cs_etm//", "CPU 2 has no tracer");
}

TEST_F(tree, one_lesser_tracer_is_named)
{
	static const char *const fields[] = { "timestamp",  "cycacc",	  "retstack",
					      "contextid1", "contextid2", "branch_broadcast" };
	char event[64], message[64];

	put_etm(self, new_etm, 2);
	put(self, ETM "/cpu1/trcidr/trcidr0=0x1");
	put(self, ETM "/cpu1/trcidr/trcidr2=0x408");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		snprintf(event, sizeof(event), "cs_etm/%s=1/", fields[i]);
		snprintf(message, sizeof(message), "CPU 1 does not support %s", fields[i]);
		self->options.cpus = NULL;
		EXPECT_REFUSED(event, message);
		only_cpus(self, "0");
		MAKE(event);
	}
	put(self, ETM "/cpu0/trcidr/trcidr1=nonsense");
	EXPECT_REFUSED("cs_etm//", "cpu0/trcidr/trcidr1");
}

TEST_F(tree, many_cpus)
{
	put_cpus(self, 144);
	put_etm(self, new_etm, 144);
	MAKE("cs_etm//");
	ASSERT_EQ(CS_INFO_WORDS + 144 * ETM4_BLOCK, self->plan.info.nr);
	for (int cpu = 0; cpu < 144; cpu++) {
		const u64 *block = &INFO(CS_INFO_WORDS + cpu * ETM4_BLOCK);

		EXPECT_EQ(cpu, block[CS_CPU_NUMBER]);
		EXPECT_EQ(0x10 + 2 * cpu % 96, block[CS_CPU_WORDS + CS_ETM4_TRCTRACEIDR]);
	}

	put_spe(self, 0, "0-143", 1024);
	put_midr(self, 143, MIDR_V2);
	MAKE("arm_spe//");
	ASSERT_EQ(SPE_INFO_WORDS + 144 * SPE_CPU_WORDS, self->plan.info.nr);
	EXPECT_EQ(MIDR_V2, INFO(SPE_INFO_WORDS + 143 * SPE_CPU_WORDS + SPE_CPU_MIDR));
}

TEST_F(tree, replayed_trace_keeps_its_own_tracers)
{
	put_etm(self, new_etm, 6);
	put(self, ETM "/cpu5/replay/trace_id=0x33");
	put(self, ETM "/cpu5/replay/config=0xc1");
	MAKE("cs_etm//");
	EXPECT_INFO(2, 0x900000001, 0, 0x4040404040404040, 5, 8, 0xc1, 0x33, 0x28000ea1, 0x4100f443,
		    0x20001088, 0, 0xcc, UINT64_MAX);
}

TEST_F(tree, address_filters)
{
	put_etm(self, new_etm, 2);
	self->options.filter = "start 0x10, stop 0x20";
	EXPECT_REFUSED("cs_etm//", "no address filters");
	put(self, ETM "/nr_addr_filters=1");
	EXPECT_REFUSED("cs_etm//", "takes 1 address filters, not 2");
	self->options.filter = "filter * @/bin/sh";
	MAKE("cs_etm//");
	self->options.all_cpus = true;
	EXPECT_REFUSED("cs_etm//", "not -a or -C");
}

TEST_F(tree, ring_sizes)
{
	u64 page = sysconf(_SC_PAGESIZE);

	put_spe(self, 0, "0-1", 1024);
	MAKE("arm_spe//");
	EXPECT_GE(516 << 10, self->plan.data_size + self->plan.aux_size + page);
	self->conditions.may_lock_memory = true;
	MAKE("arm_spe//");
	EXPECT_EQ(4 << 20, self->plan.aux_size);

	self->options.snapshot = true;
	self->options.snapshot_size = 5 * page;
	self->options.data_size = 3 * page;
	MAKE("arm_spe//");
	EXPECT_EQ(4 * page, self->plan.data_size);
	EXPECT_EQ(8 * page, self->plan.aux_size);
	self->options.aux_size = 1;
	EXPECT_REFUSED("arm_spe//", "does not fit");
	EXPECT_EQ(2 * page, self->plan.aux_size);
}

TEST_F(tree, rings_have_four_pages_and_shrink_to_them)
{
	u64 page = sysconf(_SC_PAGESIZE);

	put_spe(self, 0, "0-1", 1024);
	self->conditions.may_lock_memory = true;
	MAKE("arm_spe//");
	while (plan_shrink_rings(&self->plan))
		EXPECT_GT(self->plan.aux_size / 2, ATTR(0).perf.aux_watermark);
	EXPECT_EQ(4 * page, self->plan.aux_size);
	self->options.aux_size = 2 * page;
	self->options.data_size = 64 * page;
	MAKE("arm_spe//");
	EXPECT_EQ(4 * page, self->plan.aux_size);
	EXPECT_FALSE(plan_shrink_rings(&self->plan));
}

TEST_F(tree, only_trbe_has_an_interrupt)
{
	put_etm(self, new_etm, 2);
	put(self, ETM "/sinks/tmc_etr0=0x11");
	MAKE("cs_etm//");
	EXPECT_TRUE(self->plan.tracer->needs_drain);
	put(self, ETM "/sinks/trbe0=0x20");
	put(self, ETM "/sinks/trbe1=0x21");
	MAKE("cs_etm//");
	EXPECT_FALSE(self->plan.tracer->needs_drain);
	EXPECT_TRUE(self->plan.tracer->uses_whole_pages);
	MAKE("cs_etm/@tmc_etr0/");
	EXPECT_TRUE(self->plan.tracer->needs_drain);
	self->options.snapshot = true;
	MAKE("cs_etm/@tmc_etr0/");
	EXPECT_FALSE(self->plan.tracer->needs_drain);
}

TEST_F(tree, threads_are_told_apart_somehow)
{
	put_etm(self, new_etm, 2);
	self->conditions.in_pid_namespace = true;
	MAKE("cs_etm//");
	EXPECT_EQ(0, CONFIGR & ETM_TRCCONFIGR_VMID);
	EXPECT_TRUE(ATTR(1).perf.inherit && ATTR(1).perf.sample_type & PERF_SAMPLE_READ);
	EXPECT_STREQ("", notes);

	self->conditions.lacks_stop_at_switch = true;
	MAKE("cs_etm//");
	EXPECT_TRUE(self->plan.per_thread && !ATTR(0).perf.inherit);
	EXPECT_TEXT(notes, "first thread alone");
	self->options.all_cpus = true;
	MAKE("cs_etm//");
	EXPECT_TEXT(notes, "cannot be told apart");

	self->options.all_cpus = false;
	put(self, ETM "/cpu0/ts_source=1");
	put(self, ETM "/cpu1/ts_source=1");
	MAKE("cs_etm//");
	EXPECT_TRUE(ATTR(0).perf.inherit && ATTR(1).perf.context_switch);
	EXPECT_STREQ("", notes);
}

TEST_F(tree, cgroups_go_by_event)
{
	put_spe(self, 0, "0-1", 1024);
	self->options.all_cpus = true;
	self->options.cgroups = "a,,c";
	MAKE("cs,faults,cpu-clock");
	EXPECT_STREQ("a", self->plan.events.items[0].cgroup);
	EXPECT_EQ(NULL, self->plan.events.items[1].cgroup);
	EXPECT_STREQ("c", self->plan.events.items[2].cgroup);
	EXPECT_REFUSED("cs,faults", "each of the 2 events");
}

TEST_F(tree, options_for_samples_spare_trace_and_give_way_to_terms)
{
	const u64 both = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK;

	put_spe(self, 0, "0-1", 1024);
	self->options.call_graph = "fp,20";
	self->options.branch_filter = "any_call,u";
	MAKE("arm_spe//,cycles,cycles/call-graph=no,branch_type=no/");
	EXPECT_EQ(0, ATTR(0).perf.sample_type & both);
	EXPECT_EQ(both, ATTR(1).perf.sample_type & both);
	EXPECT_EQ(20, ATTR(1).perf.sample_max_stack);
	EXPECT_EQ(PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER,
		  ATTR(1).perf.branch_sample_type);
	EXPECT_EQ(0, ATTR(2).perf.sample_type & both);
	MAKE("arm_spe//");
	EXPECT_TEXT(notes, "ignoring -g");
}

TEST_F(tree, events_that_cannot_be_recorded)
{
	put_spe(self, 0, "0-1", 1024);
	put_etm(self, new_etm, 2);
	EXPECT_REFUSED("arm_spe//,cs_etm//", "cannot share");
	EXPECT_REFUSED("cs_etm//u,cs_etm//k", "record one of them");
	EXPECT_REFUSED("arm_spe//u,arm_spe//k", "record one of them");
	EXPECT_REFUSED("arm_spe/freq=100/", "no frequency");
	EXPECT_REFUSED("arm_spe/@etr/", "only ETM");
	EXPECT_REFUSED("cpu-clock:S", "modifiers");
	EXPECT_REFUSED("arm_spe/overwrite/", "use -S");
	MAKE("cpu-clock,cs_etm//");
	EXPECT_EQ(&self->plan.events.items[1], self->plan.tracer);
	EXPECT_TRUE(!!ATTR(0).perf.freq);
}

TEST_HARNESS_MAIN
