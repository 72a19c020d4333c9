// SPDX-License-Identifier: GPL-2.0
/* The event language, case by case, against one constructed sysfs tree. */
#include "event/event.h"
#include "kselftest_harness.h"
#include "selftests/sysfs_tree.h"

/* "p" ORs its fields in, and "cs_etm" and "arm_spe_0" replace them. */
static const char *const twins[] = { "p", "cs_etm", "arm_spe_0" };

static const char *const twin_files[][2] = {
	{ "format/event", "config:0-7" },
	{ "format/um", "config:8-15" },
	{ "format/low", "config:0-3" },
	{ "format/flag", "config:20" },
	{ "format/sparse", "config1:44,1,6-10" },
	{ "format/twice", "config2:1,1,0-2" },
	{ "format/zero", "config0:32-35" },
	{ "format/wide", "config3:0-63" },
	{ "format/top", "config4:0,63" },
	{ "format/spaced", " config2 : 8 - 9 , 12 " },
	{ "format/persistent", "attr5:23" },
	{ "format/period", "config2:16-19" },
	{ "format/rad", "config2:24" },
	{ "format/Twin", "config2:32" },
	{ "format/twiN", "config2:33" },
	{ "format/Time", "config2:34" },
	{ "format/clauses", "config:20 config2:1-2" },
	{ "format/word5", "config5:1" },
	{ "format/past", "attr22:1" },
	{ "format/reversed", "config:9-8" },
	{ "format/to_zero", "config:5-0" },
	{ "format/bit64", "config:60-64" },
	{ "format/hex", "config:0x10" },
	{ "format/cut", "config:1," },
	{ "format/junk", "nonsense" },
	{ "format/empty", "" },
	{ "events/ev", "event=0x5,um=0x3" },
	{ "events/rawal", "config=0x300" },
	{ "events/par", "event=0x1,um=?" },
	{ "events/read", "event=0x77" },
	{ "events/flag", "event=0x66" },
	{ "events/kept", "persistent,config=106" },
	{ "events/timed", "period=5" },
	{ "events/over", "event=0x100" },
	{ "events/nested", "ev" },
	{ "events/torn", "event=" },
	{ "events/energy", "event=2" },
	{ "events/energy.scale", "2.5e-1" },
	{ "events/energy.unit", "Joules" },
	{ "events/unscaled", "event=2" },
	{ "events/unscaled.scale", "0,5" },
	{ "caps/depth", "16" },
};

static const char *const other_files[][2] = {
	{ "p/type", "20" },
	{ "cs_etm/type", "21" },
	{ "arm_spe_0/type", "22" },
	{ "un_10/type", "30" },
	{ "un_2/type", "31" },
	{ "un_2/format/x", "config:0-3" },
	{ "un_2/events/only", "x=3" },
	{ "un_2/cpumask", "2-3,64" },
	{ "un2/type", "32" },
	{ "un_abc/type", "33" },
	{ "un_ab/type", "34" },
	{ "uncore_un_3/type", "35" },
	{ "uncore_un_3/alias", "second" },
	{ "Pair/type", "36" },
	{ "paiR/type", "37" },
	{ "broken/type", "many" },
	{ "huge/type", "4294967296" },
	{ "typeless/format/x", "config:0" },
	{ "zcore/type", "8" },
	{ "zcore/cpus", "0-1" },
	{ "zcore/events/instructions", "config=0xc0" },
	{ "../../../" SYSFS_ONLINE_CPUS, "0-5" },
};

FIXTURE(language)
{
	struct tree tree;
	struct pmukit_sysfs *sysfs;
	struct pmukit_events *events;
	struct pmukit_error err;
};

FIXTURE_SETUP(language)
{
	tree_make(&self->tree);
	for (size_t i = 0; i < ARRAY_SIZE(twins); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(twin_files); j++)
			tree_put(&self->tree, twin_files[j][1], "%s/%s", twins[i],
				 twin_files[j][0]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(other_files); i++)
		tree_put(&self->tree, other_files[i][1], "%s", other_files[i][0]);
	self->sysfs = tree_open(&self->tree);
}

FIXTURE_TEARDOWN(language)
{
	pmukit_events_free(self->events);
	pmukit_sysfs_close(self->sysfs);
	tree_remove(&self->tree);
}

typedef FIXTURE_DATA(language) state;

/* The first event of a string that must parse. */
static __printf(2, 3) struct pmukit_event *parse(state *self, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pmukit_events_free(self->events);
	self->events = pmukit_events_parse(self->sysfs, text, &self->err);
	if (!self->events)
		errx(1, "%s", self->err.message);
	return pmukit_events_at(self->events, 0);
}

struct word_case {
	const char *text;
	unsigned int word;
	u64 value;
};

static void expect_words(struct __test_metadata *_metadata, state *self,
			 const struct word_case *cases, size_t nr)
{
	for (const struct word_case *c = cases; c < cases + nr; c++) {
		EXPECT_EQ(c->value, parse(self, "%s", c->text)->attr.words[c->word])
		TH_LOG("%s", c->text);
	}
}

TEST_F(language, formats_pack_from_the_lowest_bit)
{
	static const struct word_case cases[] = {
		{ "p/sparse=0x41/", ATTR_CONFIG1, 0x100000000002 },
		{ "p/sparse=0x7f/", ATTR_CONFIG1, 0x1000000007c2 },
		{ "p/twice=7/", ATTR_CONFIG2, 7 },
		{ "p/zero=9/", ATTR_CONFIG, 0x900000000 },
		{ "p/wide=18446744073709551615/", ATTR_CONFIG3, UINT64_MAX },
		{ "p/top=2/", ATTR_CONFIG4, BIT(63) },
		{ "p/spaced=7/", ATTR_CONFIG2, 0x1300 },
		{ "p/event=0x10,low=1/", ATTR_CONFIG, 0x11 },
		{ "p/kept/", ATTR_FLAGS, BIT(23) },
		{ "p/kept/", ATTR_CONFIG, 106 },
		{ "p/attr7=5,attr21=1/", ATTR_CONFIG1, 5 },
	};
	const struct pmukit_pmu *pmu = parse(self, "p//")->pmu;

	EXPECT_EQ(7, pmukit_pmu_field_width(pmu, "sparse"));
	EXPECT_EQ(3, pmukit_pmu_field_width(pmu, "twice"));
	EXPECT_EQ(0, pmukit_pmu_field_width(pmu, "junk"));
	EXPECT_EQ(0, pmukit_pmu_field_width(pmu, "absent"));
	EXPECT_EQ(0x41, event_value(parse(self, "p/config1=0x100000000003/"), "sparse"));
	expect_words(_metadata, self, cases, ARRAY_SIZE(cases));
}

TEST_F(language, fields_land_after_raw_words)
{
	static const struct {
		const char *terms;
		u64 ored, replaced;
	} cases[] = {
		{ "", 0, 0 },
		{ "event=1,event=2", 3, 2 },
		{ "config=0xf0,event=1", 0xf1, 1 },
		{ "event=1,config=0xf0", 0xf1, 1 },
		{ "config=1,config=2", 2, 2 },
		{ "ev,event=2", 0x307, 0x302 },
		{ "event=2,ev", 0x307, 0x305 },
		{ "rawal,config=1", 1, 1 },
		{ "config=1,rawal", 0x300, 0x300 },
		{ "par,um=4", 0x401, 0x401 },
		{ "um=4,par", 0x401, 0x401 },
		{ "par,um=4,um=1", 0x501, 0x101 },
		{ "event=?,low=2,event=0x11", 0x13, 0x12 },
		{ "config=0xffff0000ff", 0xffff0000ff, 0xffff0000ff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(twins); j++) {
			EXPECT_EQ(j ? cases[i].replaced : cases[i].ored,
				  parse(self, "%s/%s/", twins[j], cases[i].terms)->attr.perf.config)
			TH_LOG("%s/%s/", twins[j], cases[i].terms);
		}
	}
}

TEST_F(language, terms_as_people_type_them)
{
	static const struct word_case cases[] = {
		{ "p/event=010/", ATTR_CONFIG, 10 },
		{ "\xef\xbb\xbf p / event = 0X1f , um=1 / u\r\n", ATTR_CONFIG, 0x11f },
		{ "P/EVENT=1,Flag/", ATTR_CONFIG, 0x67 },
		{ "p/flag/", ATTR_CONFIG, BIT(20) },
		{ "p/event=flag/", ATTR_CONFIG, 0x66 },
		{ "p/EVENT=Ev/", ATTR_CONFIG, 0x305 },
		{ "p/r1a8/", ATTR_CONFIG, 0x1a8 },
		{ "p/r0x1A8/", ATTR_CONFIG, 0x1a8 },
		{ "p/read/", ATTR_CONFIG, 0x77 },
		{ "p/rad/", ATTR_CONFIG, 0xad },
		{ "p/rad=1/", ATTR_CONFIG2, BIT(24) },
		{ "p/period=3/", ATTR_CONFIG2, 0 },
		{ "p/'period'=3/", ATTR_CONFIG2, 0x30000 },
		{ "p/twiN/", ATTR_CONFIG2, BIT(33) },
		{ "p/Config1/", ATTR_CONFIG1, 1 },
		{ "ARM_SPE/um=1/", ATTR_CONFIG, 0x100 },
		{ "only/x=4/", ATTR_CONFIG, 7 },
		{ "r1a8:u", ATTR_CONFIG, 0x1a8 },
		{ "20:0x30/event=1/:u", ATTR_CONFIG, 0x31 },
		{ "99:7", ATTR_CONFIG, 7 },
		{ "instructions", ATTR_CONFIG, 0xc0 },
		{ "zcore/branches/", ATTR_CONFIG, 4 },
		{ "dTLB-store-misses", ATTR_CONFIG, 0x10103 },
		{ "default_core/legacy-hardware-config=9/", ATTR_CONFIG, 9 },
		{ "zcore/legacy-cache-config=0x10002/", ATTR_CONFIG, 0x10002 },
	};

	expect_words(_metadata, self, cases, ARRAY_SIZE(cases));
}

TEST_F(language, builtin_terms_and_modifiers)
{
	static const struct word_case cases[] = {
		{ "p/period=1,period=7/", ATTR_PERIOD, 7 },
		{ "p/freq=9/", ATTR_FLAGS, BIT(10) },
		{ "p/freq=9,time/", ATTR_SAMPLE_TYPE, PERF_SAMPLE_PERIOD | PERF_SAMPLE_TIME },
		{ "p/freq=9,period=1/", ATTR_SAMPLE_TYPE, 0 },
		{ "p/branch_type='any_call,u'/", 9, 0x11 },
		{ "p/branch_type=k/", 9, 0xa },
		{ "p/branch_type=any,branch_type=no/", ATTR_SAMPLE_TYPE, 0 },
		{ "p/call-graph=dwarf/", 11, 8192 },
		{ "p/stack-size=9,call-graph=dwarf/", 11, 16 },
		{ "p/call-graph='fp,9'/", 13, 9ull << 32 },
		{ "p/call-graph=lbr/", ATTR_SAMPLE_TYPE,
		  PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK },
		{ "p/max-stack=4/", ATTR_SAMPLE_TYPE, PERF_SAMPLE_CALLCHAIN },
		{ "p/call-graph=no,max-stack=4/", ATTR_SAMPLE_TYPE, 0 },
		{ "p/no-inherit=0,overwrite,aux-output/", ATTR_FLAGS, BIT(1) | BIT(27) | BIT(31) },
		{ "p/inherit,no-inherit,no-overwrite/", ATTR_FLAGS, 0 },
		{ "p/aux-action=resume,aux-sample-size=8/", ATTR_AUX, 0x400000008 },
		{ "p//u", ATTR_FLAGS, 0x60 },
		{ "p//UK", ATTR_FLAGS, 0x40 },
		{ "p//ukh", ATTR_FLAGS, 0 },
		{ "p//G", ATTR_FLAGS, BIT(19) },
		{ "p//HIppDe", ATTR_FLAGS, BIT(20) | BIT(7) | BIT(16) | BIT(2) | BIT(3) },
		{ "{p//up,p//}:kpp", ATTR_FLAGS, 0x40 | 3 << 15 },
		{ "dummy:", ATTR_FLAGS, 0 },
	};
	struct pmukit_event *event;

	expect_words(_metadata, self, cases, ARRAY_SIZE(cases));
	event = parse(self, "p/name='a:b=c,d',name=x,metric-id=m,@etr0,@etr1,nr=3,percore/PSbRX");
	EXPECT_STREQ("a:b=c,d", pmukit_event_name(event));
	EXPECT_STREQ("m", event->metric_id);
	EXPECT_STREQ("etr0", pmukit_event_sink(event));
	EXPECT_EQ(3, event->options.max_events);
	EXPECT_TRUE(event->options.percore && event->options.max_precise &&
		    event->options.sample_read && event->options.bpf_counter &&
		    event->options.retire_latency && event->options.no_regroup);
	EXPECT_TRUE(parse(self, "p/ratio-to-prev=0.5/")->options.has_ratio);
	EXPECT_EQ(7, cpus_count(parse(self, "p/cpu=9,cpu=10-12,cpu=un_2/")->cpus));
	EXPECT_EQ(6, cpus_count(parse(self, "p/cpu=p/")->cpus));
	EXPECT_EQ(PMUKIT_SET_BY_ALIAS, parse(self, "p/timed/")->period_setter);
	event = parse(self, "p/energy/");
	EXPECT_TRUE(pmukit_event_scale(event) == 0.25);
	EXPECT_STREQ("Joules", pmukit_event_unit(event));
	EXPECT_STREQ("msec", pmukit_event_unit(parse(self, "task-clock")));
}

TEST_F(language, lists_and_groups)
{
	struct pmukit_event *first = parse(self, "p/ev/u , g{p//,cycles}:kDW,dummy");
	struct pmukit_event *leader = pmukit_events_at(self->events, 1);
	struct pmukit_event *member = pmukit_events_at(self->events, 2);

	EXPECT_STREQ("p/ev/u", pmukit_event_name(first));
	EXPECT_EQ(first, pmukit_event_leader(first));
	EXPECT_EQ(leader, pmukit_event_leader(member));
	EXPECT_STREQ("g", leader->group_name);
	EXPECT_TRUE(leader->attr.perf.pinned && !member->attr.perf.pinned);
	EXPECT_TRUE(member->attr.perf.exclude_user && member->options.weak_group);
	EXPECT_EQ(PERF_TYPE_HARDWARE, member->attr.perf.type);
	EXPECT_STREQ("software", pmukit_pmu_name(pmukit_event_pmu(self->events->list.items[3])));
	EXPECT_EQ(NULL, pmukit_events_at(self->events, 4));
}

TEST_F(language, names_select_pmus)
{
	static const char *const cases[][2] = {
		{ "un//", " un_2 un_10 un_abc un2 uncore_un_3" },
		{ "un_//", " un_2 un_10 un_abc uncore_un_3" },
		{ "un/x=1/", " un_2" },
		{ "second//", " uncore_un_3" },
		{ "un_a*//", " un_abc un_ab" },
		{ "[pz]*[!R]//", " zcore" },
		{ "*[ep]//", " zcore p" },
		{ "paiR//", " paiR" },
		{ "EV:u", " arm_spe_0 cs_etm p" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bytes names = {};

		parse(self, "%s", cases[i][0]);
		array_for_each(event, &self->events->list)
			bytes_printf(&names, " %s", (*event)->pmu->name);
		EXPECT_STREQ(cases[i][1], (char *)names.items);
		array_free(&names);
	}
}

TEST_F(language, two_kinds_of_core_put_their_type_in_config)
{
	tree_put(&self->tree, "9", "little/type");
	tree_put(&self->tree, "2-3", "little/cpus");
	pmukit_sysfs_close(self->sysfs);
	self->sysfs = tree_open(&self->tree);
	EXPECT_EQ(0x900000005, parse(self, "branch-misses")->attr.perf.config);
	EXPECT_EQ(0x800000005, pmukit_events_at(self->events, 1)->attr.perf.config);
}

static const struct refusal {
	const char *text;
	int code;
	unsigned int column;
	const char *message;
} refusals[] = {
	{ "p/clauses=1/", EINVAL, 11, "a field cannot span words" },
	{ "p/word5/", EINVAL, 3, "config5 is past the attribute" },
	{ "p/past/", EINVAL, 3, "attr22 is past the attribute" },
	{ "p/reversed=0/", EINVAL, 12, "the range 9-8 is reversed; write 8-9" },
	{ "p/to_zero/", EINVAL, 3, "the range 5-0 is reversed" },
	{ "p/bit64=1/", EINVAL, 9, "bit 64 is above 63" },
	{ "p/hex/", EINVAL, 3, "expected ',' or the end at 'x10'" },
	{ "p/cut/", EINVAL, 3, "a bit number is missing" },
	{ "p/junk=0/", EINVAL, 8, "p/format/junk holds 'nonsense'" },
	{ "p/empty/", EINVAL, 3, "expected a word and its bits" },
	{ "p/sparse=128/", ERANGE, 10, "too big for 'sparse': the maximum is 127" },
	{ "p/wide=18446744073709551616/", ERANGE, 8, "the maximum is 18446744073709551615" },
	{ "p/config=0x10000000000000000/", ERANGE, 10, "the maximum is 18446744073709551615" },
	{ "p/um=1,over/", ERANGE, 8, "in alias 'over' (event=0x100): 0x100 is too big" },
	{ "p/par,um=256/", ERANGE, 10, "the maximum is 255" },
	{ "p/par/", EINVAL, 3, "parameter 'um' needs a value; add um=NUMBER" },
	{ "p/event/", EINVAL, 3, "'event' is 8 bits wide and needs a value" },
	{ "p/um=ten/", EINVAL, 6, "'um' takes a number" },
	{ "p/um=-1/", EINVAL, 6, "cannot be negative" },
	{ "p/um=1$/", EINVAL, 7, "unexpected character '$'" },
	{ "p/um=1\xc2\xa0/", EINVAL, 7, "unexpected byte 0xc2" },
	{ "p/um=1 2/", EINVAL, 8, "expected ',' or the closing '/'" },
	{ "p/um=/", EINVAL, 6, "expected a value" },
	{ "p/um=1,/", EINVAL, 8, "empty term" },
	{ "p/=1/", EINVAL, 3, "expected a term" },
	{ "p/@/", EINVAL, 4, "the name of a sink" },
	{ "p/um=1", EINVAL, 7, "missing '/'" },
	{ "p/um=1,p/um=2/", EINVAL, 12, "is a '/' missing" },
	{ "p", EINVAL, 1, "'p' is a PMU, so write p//" },
	{ "p/evnet=1/", ENOENT, 3, "unknown term 'evnet' for PMU 'p'; did you mean 'event'?" },
	{ "p/qqqqqq/", ENOENT, 3, "'pmukit list p' shows its fields" },
	{ "p/twin/", ENOENT, 3, "did you mean 'Twin'?" },
	{ "p/TIME/", ENOENT, 3, "could be the field 'Time' or a built-in term" },
	{ "p/attr22=1/", ENOENT, 3, "attr22 is past the attribute" },
	{ "p/attr0=0x100000000/", EINVAL, 9, "would set the attribute's size" },
	{ "p/ev=1/", ENOENT, 3, "is an alias, which takes no value" },
	{ "p/nested/", ENOENT, 3, "another alias cannot use" },
	{ "p/torn/", EINVAL, 3, "in alias 'torn' (event=): expected a value" },
	{ "p/unscaled/", EINVAL, 3, "unscaled.scale does not hold a number" },
	{ "p/ev,rawal/", EINVAL, 6, "one alias, but has 'ev' and 'rawal'" },
	{ "p/name=1/", EINVAL, 8, "a number needs quotes" },
	{ "p/name/", EINVAL, 3, "needs a value" },
	{ "p/name='a/", EINVAL, 8, "the closing ' is missing" },
	{ "p/name=''/", EINVAL, 8, "the quotes are empty" },
	{ "p/name=\"a\"/", EINVAL, 8, "names take single quotes" },
	{ "p/time=2/", ERANGE, 8, "the maximum is 1" },
	{ "p/call-graph=x/", EINVAL, 14, "fp, dwarf, lbr or no" },
	{ "p/branch_type=x/", EINVAL, 15, "any_call" },
	{ "p/aux-action=x/", EINVAL, 14, "start-paused, pause or resume" },
	{ "p/ratio-to-prev=0.0/", EINVAL, 17, "a positive decimal fraction" },
	{ "p/cpu=nowhere/", EINVAL, 7, "a CPU, a range" },
	{ "p/legacy-hardware-config=1/", EINVAL, 26, "only for core PMUs" },
	{ "zcore/legacy-cache-config=7/", EINVAL, 27, "a cache, an operation and a result" },
	{ "p//:u", EINVAL, 4, "remove the ':'" },
	{ "p//ux", EINVAL, 5, "unknown modifier 'x'" },
	{ "cycles:z", EINVAL, 8, "unknown modifier 'z'" },
	{ "p//uu", EINVAL, 5, "modifier 'u' is repeated" },
	{ "p//ppppppp", ERANGE, 4, "the maximum is 3" },
	{ "{p//pp}:pp", ERANGE, 9, "the maximum is 3" },
	{ "p//W", EINVAL, 4, "only for a group" },
	{ "{p//,{p//}}", EINVAL, 6, "groups cannot nest" },
	{ "{p//", EINVAL, 5, "the '}' that closes the group" },
	{ "{p//}u", EINVAL, 6, "':' and the group's modifiers" },
	{ "{p//}:", EINVAL, 7, "expected modifiers" },
	{ "p//}", EINVAL, 4, "unexpected character '}'" },
	{ "p//,", EINVAL, 5, "expected an event" },
	{ "", EINVAL, 1, "expected an event" },
	{ "1:x", EINVAL, 3, "TYPE:CONFIG" },
	{ "4294967296:0", ERANGE, 1, "the maximum is 4294967295" },
	{ "cs_emt//", ENOENT, 1, "no PMU is named 'cs_emt'; did you mean 'cs_etm'?" },
	{ "qqqqqq//", ENOENT, 1, "'pmukit list' shows" },
	{ "PAIR//", ENOENT, 1, "could be PMU 'Pair' or 'paiR'" },
	{ "broken//", EINVAL, 1, "holds 'many', which is not a number" },
	{ "huge//", ERANGE, 1, "over 32 bits" },
	{ "typeless//", ENODEV, 1, "typeless/type" },
	{ "cylces", ENOENT, 1, "did you mean 'cycles'?" },
	{ "inst_retired.any", ENOENT, 1, "vendor event tables built into perf are out of scope" },
	{ "zcore/inst_retired.any/", ENOENT, 7, "out of scope" },
	{ "sched:sched_switch", EOPNOTSUPP, 1, "tracepoint, and those are out of scope" },
	{ "p//,mem:0x1000/8:w", EOPNOTSUPP, 5, "breakpoints are out of scope" },
};

TEST_F(language, refusals_quote_point_and_cure)
{
	for (const struct refusal *r = refusals; r < refusals + ARRAY_SIZE(refusals); r++) {
		const struct pmukit_error *err = &self->err;

		ASSERT_EQ(NULL, pmukit_events_parse(self->sysfs, r->text, NULL))
		TH_LOG("%s", r->text);
		ASSERT_EQ(NULL, pmukit_events_parse(self->sysfs, r->text, &self->err));
		EXPECT_TRUE(err->code == r->code && err->column == r->column &&
			    strstr(err->message, r->text) && strstr(err->message, r->message))
		TH_LOG("%s: %s", strerror(err->code), err->message);
	}
}

TEST_F(language, limits)
{
	struct bytes text = {};

	while (text.nr < 65536 - 8)
		bytes_printf(&text, "%s", text.nr ? "um=?," : "p/um=1,");
	bytes_printf(&text, "ev/%*s", (int)(65536 - 3 - text.nr), "");
	self->events = pmukit_events_parse(self->sysfs, (char *)text.items, NULL);
	EXPECT_NE(NULL, self->events);
	text.items[40000] = '$';
	EXPECT_EQ(NULL, pmukit_events_parse(self->sysfs, (char *)text.items, &self->err));
	EXPECT_NE(NULL, strstr(self->err.message, "...', column 40001: unexpected character '$'"));
	bytes_printf(&text, " ");
	EXPECT_EQ(NULL, pmukit_events_parse(self->sysfs, (char *)text.items, &self->err));
	EXPECT_STREQ("the event string is over the limit of 65536 bytes", self->err.message);
	for (text.nr = 0; text.nr < 20000;)
		bytes_printf(&text, "%sun//", text.nr ? "," : "");
	EXPECT_EQ(NULL, pmukit_events_parse(self->sysfs, (char *)text.items, &self->err));
	EXPECT_NE(NULL, strstr(self->err.message, "over 16384 events"));
	array_free(&text);
}

TEST_F(language, what_marks_a_bit_as_the_users)
{
	static const struct word_case cases[] = {
		{ "p/sparse=0/", ATTR_CONFIG1, 0x1000000007c2 },
		{ "p/config4=0/", ATTR_CONFIG4, UINT64_MAX },
		{ "p/r1/", ATTR_CONFIG, UINT64_MAX },
		{ "cs_etm/ev/", ATTR_CONFIG, 0xffff },
		{ "p/rawal/", ATTR_CONFIG, UINT64_MAX },
		{ "p/persistent=0/", ATTR_FLAGS, BIT(23) },
		{ "cs_etm/period=1,name=n,@sink/u", ATTR_CONFIG, 0 },
		{ "cs_etm/period=1,name=n,@sink/u", ATTR_CONFIG2, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmukit_event *event = parse(self, "%s", cases[i].text);

		pmukit_event_set_if_unset(event, "flag", 1, NULL);
		EXPECT_EQ(cases[i].value, event->user_bits[cases[i].word])
		TH_LOG("%s", cases[i].text);
	}
}

TEST_F(language, defaults_yield_to_the_user)
{
	struct pmukit_event *event = parse(self, "p/low=0,config3=0/");
	struct pmukit_error *err = &self->err;

	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "absent", 1, err));
	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "event", 0xf0, err));
	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "wide", 1, err));
	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "config", 1, err));
	EXPECT_EQ(1, pmukit_event_set_if_unset(event, "um", 3, err));
	EXPECT_EQ(1, pmukit_event_set_if_unset(event, "um", 4, err));
	EXPECT_EQ(1, pmukit_event_set_if_unset(event, "persistent", 1, err));
	EXPECT_EQ(-ERANGE, pmukit_event_set_if_unset(event, "um", 0x100, err));
	EXPECT_STREQ("256 is too big for 'um': the maximum is 255", err->message);
	EXPECT_EQ(0x400, event->attr.perf.config);
	EXPECT_EQ(BIT(23), event->attr.words[ATTR_FLAGS]);
	EXPECT_EQ(PMUKIT_SET_BY_DEFAULT, pmukit_event_setter(event, "um", err));
	EXPECT_EQ(PMUKIT_SET_BY_USER, pmukit_event_setter(event, "event", err));
	EXPECT_EQ(PMUKIT_SET_BY_NOBODY, pmukit_event_setter(event, "top", err));
	EXPECT_EQ(0, pmukit_event_set(event, "um", 0, err));
	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "um", 1, err));
	event = parse(self, "p/kept/");
	EXPECT_EQ(0, pmukit_event_set_if_unset(event, "persistent", 0, err));
	EXPECT_EQ(PMUKIT_SET_BY_ALIAS, pmukit_event_setter(event, "persistent", err));
}

TEST_F(language, get_reads_whoever_set_the_bits)
{
	struct pmukit_event *event = parse(self, "p/config=0x1234,persistent/");
	u64 value = 1;

	EXPECT_EQ(-ENOENT, pmukit_event_get(event, "un", &value, &self->err));
	EXPECT_STREQ("unknown field 'un' for PMU 'p'; did you mean 'um'?", self->err.message);
	EXPECT_EQ(0, value);
	EXPECT_EQ(-EINVAL, pmukit_event_get(event, "junk", &value, &self->err));
	EXPECT_NE(NULL, strstr(self->err.message, "field 'junk' is unusable"));
	EXPECT_EQ(0x12, event_value(event, "um"));
	EXPECT_EQ(1, event_value(event, "persistent"));
	EXPECT_EQ(BIT(23), event_value(event, "attr5"));
}

TEST_F(language, size_is_the_least_that_holds_everything)
{
	static const struct {
		const char *terms;
		u32 size;
	} cases[] = {
		{ "sparse=1", 64 }, { "twice=1", 72 }, { "attr10=1", 96 },  { "wide=1", 136 },
		{ "top=1", 144 },   { "top=0", 64 },   { "attr18=1", 176 },
	};
	struct pmukit_event *event;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(cases[i].size, parse(self, "p/%s/", cases[i].terms)->attr.perf.size);
	event = parse(self, "p//");
	pmukit_event_attr(event)->aux_watermark = 1;
	EXPECT_EQ(112, pmukit_event_attr(event)->size);
}

TEST_F(language, a_recorder_keeps_what_the_string_set)
{
	struct pmukit_event *event = parse(self, "p/timed,time=0/k");
	union event_attr attr = event->attr;

	attr.perf.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_IP;
	attr.perf.exclude_kernel = 1;
	attr.perf.sample_period = 9;
	event_restore_bits(event, &attr, true);
	EXPECT_EQ(PERF_SAMPLE_IP, attr.perf.sample_type);
	EXPECT_TRUE(!attr.perf.exclude_kernel && attr.perf.sample_period == 9);
	event_restore_bits(event, &attr, false);
	EXPECT_EQ(5, attr.perf.sample_period);
}

TEST_F(language, the_way_back)
{
	static const char *const cases[][3] = {
		{ "p/um=0x12,period=100,time/uD", "p/um=0x12,period=100,attr3=4/uD",
		  "p/um=0x12,period=100/uD" },
		{ "p/config2=0x1000000010000/", "p/'period'=1,config2=0x1000000000000/",
		  "p/'period'=1,config2=0x1000000000000/" },
		{ "cpu-clock/freq=99/", "1:0x0/freq=99/", "cpu-clock/freq=99/" },
	};
	u8 future[256] = { [4] = 255, [200] = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmukit_event *event = parse(self, "%s", cases[i][0]);
		char *exact = pmukit_event_string(event->pmu, &event->attr.perf, NULL);
		char *brief = attr_describe(event->pmu, &event->attr);

		EXPECT_STREQ(cases[i][1], exact);
		EXPECT_STREQ(cases[i][2], brief);
		free(exact);
		free(brief);
	}
	EXPECT_EQ(NULL, pmukit_event_string(parse(self, "p//")->pmu, (void *)future, &self->err));
	EXPECT_EQ(E2BIG, self->err.code);
}

TEST_F(language, listing)
{
	struct pmukit_pmu *pmu = pmukit_sysfs_pmu(self->sysfs, "UN_2", NULL);

	EXPECT_STREQ("arm_spe_0", pmukit_sysfs_pmu_name(self->sysfs, 1));
	EXPECT_EQ(NULL, pmukit_sysfs_pmu_name(self->sysfs, 99));
	ASSERT_NE(NULL, pmu);
	EXPECT_EQ(31, pmukit_pmu_type(pmu));
	EXPECT_STREQ("x", pmukit_pmu_field_name(pmu, 0));
	EXPECT_STREQ("only", pmukit_pmu_alias_name(pmu, 0));
	EXPECT_TRUE(!pmukit_pmu_field_name(pmu, 1) && !pmukit_pmu_alias_name(pmu, 1));
	EXPECT_EQ(64, cpus_next(&pmu->cpus, 3));
	EXPECT_STREQ("16", pmukit_pmu_cap(pmukit_sysfs_pmu(self->sysfs, "p", NULL), "depth"));
	EXPECT_EQ(NULL, pmukit_sysfs_pmu(self->sysfs, "un", &self->err));
	EXPECT_EQ(ENOENT, self->err.code);
	EXPECT_EQ(NULL, pmukit_sysfs_open("/nonexistent", &self->err));
	EXPECT_NE(NULL, strstr(self->err.message, "/nonexistent/bus/event_source/devices"));
}

TEST_HARNESS_MAIN
