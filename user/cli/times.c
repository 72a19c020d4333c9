// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/times.h"
#include "profile/times.h"

#define BILLION UINT64_C(1000000000)

static const struct {
	const char *name;
	u64 scale;
} units[] = {
	{ "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", BILLION }, { "%", BILLION },
};

/* The decimal number at the start of @text, times @scale. Digits past the last that counts are cut. */
static bool parse_scaled(const char *text, u64 scale, u64 *value)
{
	*value = 0;
	for (; isdigit((u8)*text); text++) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, (*text - '0') * scale, value))
			return false;
	}
	for (text += *text == '.'; isdigit((u8)*text); text++) {
		scale /= 10;
		if (__builtin_add_overflow(*value, (*text - '0') * scale, value))
			return false;
	}
	return *text != '.';
}

/* Without a unit, a number with a point is in seconds, as perf prints times. */
static bool parse_amount(const char *text, u64 bare_scale, u64 *value)
{
	size_t length = strspn(text, "0123456789.");
	const char *unit = text + length + strspn(text + length, " ");

	if (!strpbrk(text, "0123456789") || !length)
		return false;
	if (!*unit)
		return parse_scaled(text, strchr(text, '.') ? BILLION : bare_scale, value);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcasecmp(unit, units[i].name))
			return parse_scaled(text, units[i].scale, value);
	}
	return bare_scale == 1 && !text_to_u64(text, value);
}

static bool parse_limit(const char *text, struct time_limit *limit)
{
	*limit = (struct time_limit){};
	if (!*text)
		return true;
	if (strchr(text, '%')) {
		limit->kind = TIME_PERCENT;
		return parse_amount(text, 1, &limit->value) && limit->value <= 100 * BILLION;
	}
	if (*text != '+') {
		limit->kind = TIME_ON_CLOCK;
		return parse_amount(text, 1, &limit->value);
	}
	limit->kind = TIME_FROM_START;
	limit->is_bare = !text[1 + strspn(text + 1, "0123456789")];
	return parse_amount(text + 1, limit->is_bare ? 1 : BILLION, &limit->value);
}

/* A bare offset counts seconds, but ticks where the recording knows no seconds. */
static u64 offset_of(const struct time_limit *limit, bool in_ticks)
{
	if (!limit->is_bare || in_ticks)
		return limit->value;
	return limit->value > UINT64_MAX / BILLION ? UINT64_MAX : limit->value * BILLION;
}

void times_parse(struct time_limit limits[2], char *text)
{
	char *from = text_trim(strsep(&text, ",")), *to;

	if (!text || strchr(text, ','))
		exit(cli_usage("--time takes FROM,TO; either may be left out, but not the comma"));
	to = text_trim(text);
	if (!parse_limit(from, &limits[0]) || !parse_limit(to, &limits[1]))
		exit(cli_usage(
			"--time takes nanoseconds, seconds with a point, offsets from the start (+1.5, +20ms) or percentages, not '%s,%s'",
			from, to));
	if (limits[0].kind == limits[1].kind &&
	    offset_of(&limits[0], false) > offset_of(&limits[1], false))
		exit(cli_usage("--time %s,%s ends before it starts", from, to));
}

static int resolve(const struct time_limit *limit, struct trace *trace, u64 *time,
		   struct pmukit_error *err)
{
	const struct span *all = &trace->times;
	bool in_ticks = trace->source.in_ticks;
	u64 offset;
	int ret;

	if (limit->kind == TIME_ON_CLOCK)
		*time = limit->value;
	if (limit->kind <= TIME_ON_CLOCK || trace_is_empty(trace))
		return 0;
	if (limit->kind == TIME_FROM_START && in_ticks && !limit->is_bare)
		return error_set(
			err, EINVAL,
			"%s has times in ticks of unknown length; give --time as +TICKS or in percent",
			trace->input.name);
	ret = trace_find_times(trace, err);
	if (ret)
		return ret;
	if (limit->kind == TIME_PERCENT)
		offset = (__uint128_t)(all->last - all->first) * limit->value / (100 * BILLION);
	else
		offset = offset_of(limit, in_ticks);
	*time = all->first + min(offset, UINT64_MAX - all->first);
	return 0;
}

int times_apply(const struct time_limit limits[2], struct trace *trace, struct pmukit_error *err)
{
	struct span times = { 0, UINT64_MAX };
	int ret = resolve(&limits[0], trace, &times.first, err);

	if (!ret)
		ret = resolve(&limits[1], trace, &times.last, err);
	if (ret)
		return ret;
	if (times.first > times.last)
		return error_set(err, EINVAL, "--time ends before it starts, in %s",
				 trace->input.name);
	trace->options.filter.times = times;
	return 0;
}

u64 times_parse_interval(const char *text)
{
	u64 interval;

	if (strchr(text, '%') || !parse_amount(text, 1, &interval) || !interval)
		exit(cli_usage(
			"--interval takes nanoseconds, or a time such as 10ms or 0.5, not '%s'",
			text));
	return interval;
}
