// SPDX-License-Identifier: MIT
/* An event's life, and reading and writing its fields by name. */
#include "event/build.h"

struct pmukit_event *event_new(struct pmukit_pmu *pmu)
{
	struct pmukit_event *event = calloc(1, sizeof(*event));

	if (!event)
		return NULL;
	event->pmu = pmu;
	event->leader = event;
	event->scale = 1;
	event->unit = "";
	event->attr.perf.type = pmu->type;
	return event;
}

void event_free(struct pmukit_event *event)
{
	if (!event)
		return;
	if (event->pmu->off_sysfs)
		pmu_free(event->pmu);
	free(event->name);
	free(event->group_name);
	free(event->metric_id);
	free(event->sink);
	free(event->cpus);
	free(event);
}

void pmukit_events_free(struct pmukit_events *events)
{
	if (!events)
		return;
	array_for_each(event, &events->list)
		event_free(*event);
	array_free(&events->list);
	free(events);
}

struct pmukit_event *pmukit_events_at(const struct pmukit_events *events, size_t index)
{
	return index < events->list.nr ? events->list.items[index] : NULL;
}

struct pmukit_pmu *pmukit_event_pmu(const struct pmukit_event *event)
{
	return event->pmu;
}

const char *pmukit_event_name(const struct pmukit_event *event)
{
	return event->name;
}

struct pmukit_event *pmukit_event_leader(const struct pmukit_event *event)
{
	return event->leader;
}

const char *pmukit_event_sink(const struct pmukit_event *event)
{
	return event->sink;
}

double pmukit_event_scale(const struct pmukit_event *event)
{
	return event->scale;
}

bool pmukit_event_is_per_package(const struct pmukit_event *event)
{
	return event->alias && event->alias->per_pkg;
}

bool pmukit_event_is_snapshot(const struct pmukit_event *event)
{
	return event->alias && event->alias->snapshot;
}

const char *pmukit_event_unit(const struct pmukit_event *event)
{
	return event->unit;
}

struct perf_event_attr *pmukit_event_attr(struct pmukit_event *event)
{
	event->attr.perf.size = attr_min_size(&event->attr);
	return &event->attr.perf;
}

int event_check_value(const struct format *format, const char *name, u64 value,
		      struct pmukit_error *err)
{
	if (value > format_max(format))
		return error_set(err, ERANGE,
				 "%" PRIu64 " is too big for '%s': the maximum is %" PRIu64, value,
				 name, format_max(format));
	if (format->word == ATTR_TYPE_AND_SIZE && format_pack(format, value) & FORMAT_OF(size).mask)
		return error_set(
			err, EINVAL,
			"'%s' would set the attribute's size, which follows from what is in use",
			name);
	return 0;
}

void event_write(struct pmukit_event *event, struct format format, u64 value,
		 enum pmukit_setter setter)
{
	u64 *word = &event->attr.words[format.word];

	*word = (*word & ~format.mask) | format_pack(&format, value);
	if (setter == PMUKIT_SET_BY_DEFAULT)
		event->default_bits[format.word] |= format.mask;
	else
		event->user_bits[format.word] |= format.mask;
	if (setter == PMUKIT_SET_BY_USER)
		event->typed_bits[format.word] |= format.mask;
}

enum pmukit_setter event_setter_of(const struct pmukit_event *event, const struct format *format)
{
	if (event->typed_bits[format->word] & format->mask)
		return PMUKIT_SET_BY_USER;
	if (event->user_bits[format->word] & format->mask)
		return PMUKIT_SET_BY_ALIAS;
	if (event->default_bits[format->word] & format->mask)
		return PMUKIT_SET_BY_DEFAULT;
	return PMUKIT_SET_BY_NOBODY;
}

int no_such_field(const struct pmukit_pmu *pmu, const char *name, bool any_term,
		  struct pmukit_error *err)
{
	struct nearest nearest = { .typed = name };

	if (!err)
		return -ENOENT;
	if (attr_word_parse(name, strlen(name)) == -ERANGE)
		return error_set(err, ENOENT, "%.80s is past the attribute, which has " ATTR_NAMES,
				 name);
	array_for_each(field, &pmu->fields)
		nearest_offer(&nearest, field->name);
	if (any_term) {
		array_for_each(alias, &pmu->aliases)
			nearest_offer(&nearest, alias->name);
		builtin_offer(&nearest);
	}
	if (nearest.best)
		return error_set(err, ENOENT, "unknown %s '%.80s' for PMU '%s'; did you mean '%s'?",
				 any_term ? "term" : "field", name, pmu->name, nearest.best);
	return error_set(err, ENOENT,
			 "unknown %s '%.80s' for PMU '%s'; 'pmukit list %s' shows its fields%s",
			 any_term ? "term" : "field", name, pmu->name, pmu->name,
			 any_term && strchr(name, '.') ? ". " NO_VENDOR_TABLES : "");
}

static int find_format(const struct pmukit_event *event, const char *name, struct format *format,
		       struct pmukit_error *err)
{
	const struct pmu_field *field = pmu_field(event->pmu, name);
	int word = attr_word_parse(name, strlen(name));

	*format = field ? field->format : FORMAT_OF_WORD(max(word, 0));
	if (field)
		return pmu_field_check(event->pmu, field, err);
	return word < 0 ? no_such_field(event->pmu, name, false, err) : 0;
}

int pmukit_event_get(const struct pmukit_event *event, const char *field, uint64_t *value,
		     struct pmukit_error *err)
{
	struct format format;
	int ret = find_format(event, field, &format, err);

	*value = ret ? 0 : format_get(&format, &event->attr);
	return ret;
}

u64 event_value(const struct pmukit_event *event, const char *field)
{
	u64 value;

	pmukit_event_get(event, field, &value, NULL);
	return value;
}

/* Returns whether it wrote. */
static int write_field(struct pmukit_event *event, const char *field, u64 value,
		       enum pmukit_setter setter, struct pmukit_error *err)
{
	struct format format;
	int ret = find_format(event, field, &format, err);

	if (!ret)
		ret = event_check_value(&format, field, value, err);
	if (ret)
		return ret;
	if (setter == PMUKIT_SET_BY_DEFAULT && event->user_bits[format.word] & format.mask)
		return 0;
	event_write(event, format, value, setter);
	pmukit_event_attr(event);
	return 1;
}

int pmukit_event_set(struct pmukit_event *event, const char *field, uint64_t value,
		     struct pmukit_error *err)
{
	int ret = write_field(event, field, value, PMUKIT_SET_BY_USER, err);

	return min(ret, 0);
}

int pmukit_event_set_if_unset(struct pmukit_event *event, const char *field, uint64_t value,
			      struct pmukit_error *err)
{
	if (!pmu_field(event->pmu, field) && attr_word_parse(field, strlen(field)) == -ENOENT)
		return 0;
	return write_field(event, field, value, PMUKIT_SET_BY_DEFAULT, err);
}

int pmukit_event_setter(const struct pmukit_event *event, const char *field,
			struct pmukit_error *err)
{
	struct format format;

	return find_format(event, field, &format, err) ?: (int)event_setter_of(event, &format);
}

void event_restore_bits(const struct pmukit_event *event, union event_attr *attr, bool keep_period)
{
	union event_attr set = {};

	for (size_t i = 0; i < ATTR_WORDS; i++)
		set.words[i] = event->user_bits[i] | event->default_bits[i];
	if (keep_period) {
		set.perf.sample_period = 0;
		set.perf.freq = 0;
		set.perf.sample_type &= ~(u64)PERF_SAMPLE_PERIOD;
	}
	for (size_t i = 0; i < ATTR_WORDS; i++)
		attr->words[i] = (attr->words[i] & ~set.words[i]) |
				 (event->attr.words[i] & set.words[i]);
}
