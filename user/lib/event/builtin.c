// SPDX-License-Identifier: MIT
/* The terms that every PMU takes. */
#include <strings.h>

#include "base/text.h"
#include "event/build.h"
#include "event/sysfs.h"

#define MAX_STACK_DUMP	   65528
#define DEFAULT_STACK_DUMP 8192

/* The registers that unwinding needs; on x86-64, all but the segment registers DS to GS. */
#if defined(__aarch64__)
#define UNWIND_REGISTERS GENMASK(32, 0)
#else
#define UNWIND_REGISTERS (GENMASK(23, 0) & ~GENMASK(15, 12))
#endif

/* One term, being applied. */
struct use {
	struct pmukit_event *event;
	const struct term *term;
	enum pmukit_setter setter;
	struct pmukit_error *err;
};

#define put(use, member, value) event_write((use)->event, FORMAT_OF(member), value, (use)->setter)

static void put_sample_bits(const struct use *use, u64 bits, bool on)
{
	struct format format = { .word = ATTR_SAMPLE_TYPE, .mask = bits };

	event_write(use->event, format, on ? UINT64_MAX : 0, use->setter);
}

static int refuse(const struct use *use, const char *wanted)
{
	return error_set(use->err, EINVAL, "'%s' takes %s, not '%.80s'", use->term->name.text,
			 wanted, use->term->value.text);
}

/* The first of a repeated term wins. */
static int keep_text(const struct use *use, char **kept)
{
	if (use->term->is_number)
		return refuse(use, "text (a number needs quotes)");
	if (!*kept)
		*kept = strdup(use->term->value.text);
	return *kept ? 0 : error_nomem(use->err);
}

static int set_name(const struct use *use)
{
	return keep_text(use, &use->event->name);
}

static int set_metric_id(const struct use *use)
{
	return keep_text(use, &use->event->metric_id);
}

static int set_ratio(const struct use *use)
{
	const char *text = use->term->value.text;

	if (text[strspn(text, "0123456789.")] || strchr(text, '.') != strrchr(text, '.') ||
	    !strpbrk(text, "123456789"))
		return refuse(use, "a positive decimal fraction");
	use->event->options.has_ratio = true;
	return 0;
}

static int set_rate(const struct use *use, bool is_frequency)
{
	put(use, sample_period, use->term->number);
	put(use, freq, is_frequency);
	put_sample_bits(use, PERF_SAMPLE_PERIOD, is_frequency);
	use->event->period_setter = use->setter;
	return 0;
}

static int set_period(const struct use *use)
{
	return set_rate(use, false);
}

static int set_freq(const struct use *use)
{
	return set_rate(use, true);
}

static int set_time(const struct use *use)
{
	put_sample_bits(use, PERF_SAMPLE_TIME, use->term->number);
	return 0;
}

/* The index among the @nr @names of the @length bytes at @text, or -1. */
static int choose(const char *text, size_t length, const char *const *names, int nr)
{
	for (int i = 0; i < nr; i++) {
		if (strlen(names[i]) == length && !strncasecmp(text, names[i], length))
			return i;
	}
	return -1;
}

static int set_branch_type(const struct use *use)
{
	/* In the order of their bits. */
	static const char *const names[] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
	};
	const char *text = use->term->value.text;
	bool on = strcasecmp(text, "no") != 0;
	u64 types = 0;

	while (on && *text) {
		size_t length = strcspn(text, ",");
		int bit = choose(text, length, names, ARRAY_SIZE(names));

		if (bit < 0)
			return refuse(use,
				      "no, or the filters of 'perf record -j', such as any_call");
		types |= BIT(bit);
		text += length + !!text[length];
	}
	if (on && !(types & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		types |= PERF_SAMPLE_BRANCH_ANY;
	put_sample_bits(use, PERF_SAMPLE_BRANCH_STACK, on);
	put(use, branch_sample_type, types);
	return 0;
}

static int set_call_graph(const struct use *use)
{
	enum {
		NO,
		FP,
		DWARF,
		LBR
	};
	static const char *const modes[] = { "no", "fp", "dwarf", "lbr" };
	const struct perf_event_attr *attr = &use->event->attr.perf;
	const char *text = use->term->value.text, *comma = strchrnul(text, ',');
	int mode = choose(text, comma - text, modes, ARRAY_SIZE(modes));
	u64 size = 0;

	if (mode < 0 || (*comma && (text_to_u64(comma + 1, &size) || size > MAX_STACK_DUMP)))
		return refuse(use, "fp, dwarf, lbr or no");
	put_sample_bits(use, PERF_SAMPLE_CALLCHAIN, mode != NO);
	put_sample_bits(use, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, mode == DWARF);
	put(use, exclude_callchain_user, mode == DWARF);
	put(use, sample_regs_user, mode == DWARF ? UNWIND_REGISTERS : 0);
	if (mode == FP && size)
		put(use, sample_max_stack, size);
	if (mode == DWARF && (size || !attr->sample_stack_user))
		put(use, sample_stack_user, size ? ALIGN(size, 8) : DEFAULT_STACK_DUMP);
	if (mode == LBR) {
		put_sample_bits(use, PERF_SAMPLE_BRANCH_STACK, true);
		put(use, branch_sample_type,
		    PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
			    PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS);
	}
	return 0;
}

static int set_stack_size(const struct use *use)
{
	put(use, sample_stack_user, ALIGN(use->term->number, 8));
	return 0;
}

static int set_max_stack(const struct use *use)
{
	put(use, sample_max_stack, use->term->number);
	if (!(use->event->user_bits[ATTR_SAMPLE_TYPE] & PERF_SAMPLE_CALLCHAIN))
		put_sample_bits(use, PERF_SAMPLE_CALLCHAIN, true);
	return 0;
}

static int set_max_events(const struct use *use)
{
	use->event->options.max_events = use->term->number;
	return 0;
}

/* For the terms that also have a "no-" form. */
static bool is_on(const struct term *term)
{
	return !term->number == !strncasecmp(term->name.text, "no-", strlen("no-"));
}

static int set_inherit(const struct use *use)
{
	put(use, inherit, is_on(use->term));
	return 0;
}

static int set_overwrite(const struct use *use)
{
	put(use, write_backward, is_on(use->term));
	return 0;
}

static int set_percore(const struct use *use)
{
	use->event->options.percore = use->term->number;
	return 0;
}

static int set_aux_output(const struct use *use)
{
	put(use, aux_output, !!use->term->number);
	return 0;
}

static int set_aux_action(const struct use *use)
{
	static const char *const actions[] = { "start-paused", "pause", "resume" };
	/* aux_action, which older headers lack */
	static const struct format format = { .word = ATTR_AUX, .mask = GENMASK(34, 32) };
	const char *text = use->term->value.text;
	int bit = choose(text, strlen(text), actions, ARRAY_SIZE(actions));

	if (bit < 0)
		return refuse(use, "start-paused, pause or resume");
	event_write(use->event, format, BIT(bit), use->setter);
	return 0;
}

static int set_aux_sample_size(const struct use *use)
{
	put(use, aux_sample_size, use->term->number);
	return 0;
}

static int set_cpu(const struct use *use)
{
	struct pmukit_event *event = use->event;
	const char *text = use->term->value.text;
	struct pmukit_pmu *pmu;

	if (!event->cpus)
		event->cpus = calloc(1, sizeof(*event->cpus));
	if (!event->cpus)
		return error_nomem(use->err);
	if (use->term->is_number && use->term->number < CPUS_MAX) {
		cpus_add(event->cpus, use->term->number);
		return 0;
	}
	if (!cpus_parse(event->cpus, text, NULL))
		return 0;
	pmu = pmukit_sysfs_pmu(event->pmu->sysfs, text, NULL);
	if (!pmu)
		return refuse(use, "a CPU, a range of CPUs or the name of a PMU");
	if (!cpus_count(&pmu->cpus))
		return sysfs_read_cpus(pmu->sysfs, event->cpus, use->err, SYSFS_ONLINE_CPUS);
	cpus_or(event->cpus, &pmu->cpus);
	return 0;
}

static int set_common(const struct use *use, u32 type)
{
	struct common_event common = { .type = type, .config = use->term->number };

	if (!common_event_suits(&common, use->event->pmu))
		return error_set(use->err, EINVAL,
				 "'%s' is only for core PMUs, and '%s' is not one",
				 use->term->name.text, use->event->pmu->name);
	common_event_apply(use->event, &common, use->setter);
	return 0;
}

static int set_hardware(const struct use *use)
{
	return set_common(use, PERF_TYPE_HARDWARE);
}

static int set_cache(const struct use *use)
{
	u64 code = use->term->number;

	if ((u8)code >= PERF_COUNT_HW_CACHE_MAX || (u8)(code >> 8) >= PERF_COUNT_HW_CACHE_OP_MAX)
		return refuse(use, "a cache, an operation and a result in bytes 0, 1 and 2");
	return set_common(use, PERF_TYPE_HW_CACHE);
}

static const struct builtin {
	const char *name;
	int (*apply)(const struct use *use);
	u64 most; /* 0 if it takes text */
} builtins[] = {
	/* In name_order(). */
	{ "aux-action", set_aux_action, 0 },
	{ "aux-output", set_aux_output, UINT64_MAX },
	{ "aux-sample-size", set_aux_sample_size, UINT32_MAX },
	{ "branch_type", set_branch_type, 0 },
	{ "call-graph", set_call_graph, 0 },
	{ "cpu", set_cpu, 0 },
	{ "freq", set_freq, UINT64_MAX },
	{ "inherit", set_inherit, UINT64_MAX },
	{ "legacy-cache-config", set_cache, 0x10206 },
	{ "legacy-hardware-config", set_hardware, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "max-stack", set_max_stack, UINT16_MAX },
	{ "metric-id", set_metric_id, 0 },
	{ "name", set_name, 0 },
	{ "no-inherit", set_inherit, UINT64_MAX },
	{ "no-overwrite", set_overwrite, UINT64_MAX },
	{ "nr", set_max_events, UINT64_MAX },
	{ "overwrite", set_overwrite, UINT64_MAX },
	{ "percore", set_percore, 1 },
	{ "period", set_period, UINT64_MAX },
	{ "ratio-to-prev", set_ratio, 0 },
	{ "stack-size", set_stack_size, MAX_STACK_DUMP },
	{ "time", set_time, 1 },
};

static const struct builtin *find_builtin(const char *name)
{
	return name_search(builtins, ARRAY_SIZE(builtins), sizeof(builtins[0]), name);
}

bool is_builtin(const char *name, bool any_case)
{
	if (!any_case && strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return false;
	return find_builtin(name) || attr_word_parse(name, strlen(name)) >= 0;
}

void builtin_offer(struct nearest *nearest)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		nearest_offer(nearest, builtins[i].name);
	for (size_t i = 0; i < NR_CONFIGS; i++)
		nearest_offer(nearest, attr_word_name(attr_configs[i]));
}

static int set_word(const struct use *use)
{
	const char *name = use->term->name.text;
	struct format word = FORMAT_OF_WORD(attr_word_parse(name, strlen(name)));
	int ret = event_check_value(&word, name, use->term->number, use->err);

	if (!ret)
		event_write(use->event, word, use->term->number, use->setter);
	return ret;
}

int builtin_apply(struct pmukit_event *event, const struct term *term, enum pmukit_setter setter,
		  struct pmukit_error *err)
{
	static const struct builtin whole_word = { .apply = set_word, .most = UINT64_MAX };
	const struct builtin *builtin = find_builtin(term->name.text) ?: &whole_word;
	struct use use = { .event = event, .term = term, .setter = setter, .err = err };

	if (!builtin->most && !term->value.text)
		return error_set(err, EINVAL, "'%s' needs a value after '='", term->name.text);
	if (builtin->most && (!term->is_number || term->number > builtin->most))
		return term_refuse_value(term, builtin->most, err);
	return builtin->apply(&use);
}
