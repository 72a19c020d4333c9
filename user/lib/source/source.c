// SPDX-License-Identifier: MIT
/* The table of sources, and the choice among them. */
#include <strings.h>

#include "input/live.h"
#include "source/field.h"
#include "source/perf/events.h"

extern const struct source_type spe_source, etm_source, perf_source;

/* The first that claims an input reads it. */
static const struct source_type *const types[] = { &spe_source, &etm_source, &perf_source };

static const struct field *const no_fields[] = { &time_field, NULL };

const struct source_type no_source = {
	.name = "none",
	.title = "No trace",
	.unit = "Records",
	.fields = no_fields,
	.text_fields = "time",
};

bool source_add_stream(struct source *source, size_t end)
{
	struct stream *stream = array_add(&source->streams);

	if (!stream)
		return false;
	*stream = (struct stream){ source->nr_chunks, end };
	source->nr_chunks = end;
	return true;
}

struct chunk_order {
	const struct source *source;
	const void *(*bytes_of)(const struct source *source, size_t chunk);
};

static int compare_chunks(const void *left, const void *right, void *arg)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct chunk_order *order = arg;
	const void *x = order->bytes_of(order->source, a), *y = order->bytes_of(order->source, b);

	return x == y ? cmp_int(a, b) : cmp_int(x, y);
}

bool source_sort_chunks(struct source *source,
			const void *(*bytes_of)(const struct source *source, size_t chunk))
{
	source->file_order.nr = 0;
	if (!array_reserve(&source->file_order, source->nr_chunks + 1))
		return false;
	for (size_t i = 0; i < source->nr_chunks; i++)
		source->file_order.items[source->file_order.nr++] = i;
	qsort_r(source->file_order.items, source->nr_chunks, sizeof(size_t), compare_chunks,
		&(struct chunk_order){ source, bytes_of });
	return true;
}

static const char *foreign_trace_name(u32 kind)
{
	static const char *const names[] = {
		[AUXTRACE_INTEL_PT] = "Intel PT",
		[AUXTRACE_INTEL_BTS] = "Intel BTS",
		[5] = "s390 CPU-MF",
		[6] = "HiSilicon PTT",
		[7] = "PowerPC VPA DTL",
	};

	return kind < ARRAY_SIZE(names) && names[kind] ? names[kind] :
							 "an unknown kind of AUX trace";
}

/* Account for trace that no source can decode. */
static void skip_foreign_trace(struct input *input)
{
	const struct recording *recording = &input->recording;
	struct loss loss = { .key.reason = LOSS_NO_METADATA, .count = 1, .time = NO_TIME };

	if (recording->aux_kind)
		loss.key = (struct loss_key){ .subject = foreign_trace_name(recording->aux_kind),
					      .reason = LOSS_UNSUPPORTED };
	array_for_each(buffer, &recording->buffers) {
		loss.key.cpu = buffer->cpu;
		loss.bytes = buffer->size;
		tally_lose(&input->tally, &loss);
	}
	loss = (struct loss){ .key = { .cpu = -1, .reason = LOSS_NO_AUX_DATA }, .count = 1 };
	array_for_each(aux, &recording->aux_records) {
		loss.time = aux->time;
		if (aux->size && !recording->buffers.nr)
			tally_lose(&input->tally, &loss);
	}
}

/* The samples are read in place of a trace, so what the trace lost is no concern of theirs. */
static void ignore_trace(struct input *input)
{
	struct tally kept;

	tally_init(&kept);
	map_for_each(struct loss, loss, &input->tally.losses) {
		if (loss->key.reason == LOSS_RECORDS || loss->key.reason == LOSS_CUT_FILE)
			tally_lose(&kept, loss);
	}
	tally_free(&input->tally);
	input->tally = kept;
	input->trace_bytes = 0;
}

static const struct source_type *first_to_claim(struct source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		source->type = types[i];
		if (types[i]->claims(source))
			return types[i];
	}
	return &no_source;
}

/* "spe", "arm_spe", and any event of such a PMU name the SPE trace. */
static bool names_trace(const struct source_type *type, const char *name)
{
	return type->pmu &&
	       (!strcasecmp(name, type->name) || !strncasecmp(name, type->pmu, strlen(type->pmu)));
}

static int no_such_event(const struct source *source, struct pmukit_error *err)
{
	struct bytes list = {};
	int ret;

	if (source->type->pmu)
		bytes_printf(&list, "%s", source->type->pmu);
	array_for_each(event, &source->events)
		bytes_printf(&list, "%s%s", list.nr ? ", " : "", event->name);
	ret = error_set(err, ENOENT, "%s has nothing from an event '%s'; it has %s",
			source->input->name, source->options.event,
			list.nr ? (const char *)list.items : "no trace and no samples");
	array_free(&list);
	return ret;
}

static int open_event(struct source *source, struct input *input,
		      const struct source_options *options, struct pmukit_error *err)
{
	const char *wanted = options->event;

	*source = (struct source){ .type = &no_source, .input = input, .options = *options };
	if (!perf_list_events(source))
		return error_nomem(err);
	source->type = first_to_claim(source);
	if (!source->type->pmu)
		skip_foreign_trace(input);

	if (wanted && !names_trace(source->type, wanted)) {
		if (!perf_find_event(source, wanted))
			return no_such_event(source, err);
		if (source->type->pmu)
			ignore_trace(input);
		source->type = &perf_source;
	}
	return source->type->open ? source->type->open(source, err) : 0;
}

int source_open(struct source *source, struct input *input, const struct source_options *options,
		struct pmukit_error *err)
{
	struct source_options others = *options;
	int ret = open_event(source, input, options, err);
	char *name = NULL;

	if (ret || !options->stacks || options->event || source->offers & OFFERS_STACKS)
		return ret;
	array_for_each(event, &source->events) {
		if (!name && event->has_stacks) {
			name = event->name;
			event->name = NULL;
		}
	}
	if (!name)
		return 0;
	source_close(source);
	others.event = name;
	ret = open_event(source, input, &others, err);
	source->options.event = NULL;
	source->chosen_for_stacks = true;
	free(name);
	return ret;
}

int source_advance(struct source *source)
{
	int ret = live_ring_advance(source->input->live);

	if (ret <= 0)
		return ret;
	source->streams.nr = 0;
	source->nr_chunks = 0;
	ret = source->type->advance(source);
	return ret ?: 1;
}

void source_close(struct source *source)
{
	if (source->type && source->type->close)
		source->type->close(source);
	array_for_each(event, &source->events)
		free(event->name);
	array_free(&source->events);
	array_free(&source->streams);
	array_free(&source->file_order);
}
