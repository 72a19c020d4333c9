// SPDX-License-Identifier: MIT
/* Taking in recordings, and knowing a program again in each. */
#include "export/exporter.h"

static const struct export_format *const formats[] = {
	&bolt_format,	&autofdo_format,  &profgen_format, &lcov_format,
	&folded_format, &perfetto_format, &parquet_format, &pprof_format,
};

struct known_program {
	const void *key;
	struct export_program *program;
};

const char *export_format_name(size_t index)
{
	return index < ARRAY_SIZE(formats) ? formats[index]->name : NULL;
}

struct exporter *exporter_new(const struct export_options *options, struct pmukit_error *err)
{
	const struct export_format *format = formats[0];
	struct exporter *e = calloc(1, sizeof(*e));

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(formats[i]->name, options->format))
			format = formats[i];
	}
	if (e)
		e->state = calloc(1, format->state_size);
	if (!e || !e->state) {
		free(e);
		error_nomem(err);
		return NULL;
	}
	e->options = options;
	e->format = format;
	e->by_identity = MAP_OF(struct known_program);
	e->by_image = MAP_OF(struct known_program);
	e->file_names = MAP_OF(struct file_name);
	interned_init(&e->names);
	if (options->binary && !build_id_of_file(options->binary, &e->binary_id))
		e->binary_id.size = 0;
	if (format->init)
		format->init(e);
	if (!export_check_output(e, err))
		return e;
	exporter_free(e);
	return NULL;
}

void exporter_free(struct exporter *e)
{
	if (!e)
		return;
	e->format->free(e);
	free(e->state);
	array_for_each(program, &e->programs)
		free(*program);
	array_for_each(trace, &e->traces)
		trace_close(*trace);
	array_free(&e->programs);
	array_free(&e->traces);
	map_free(&e->by_identity);
	map_free(&e->by_image);
	map_free(&e->file_names);
	protection_free(&e->protection);
	interned_free(&e->names);
	free(e);
}

static struct export_program *new_program(struct exporter *e, struct image *image)
{
	struct export_program *program = calloc(1, sizeof(*program));

	if (!program || !array_reserve(&e->programs, 1)) {
		free(program);
		return NULL;
	}
	program->image = image;
	program->index = e->programs.nr;
	e->programs.items[e->programs.nr++] = program;
	e->needs_trace = true;
	return program;
}

static struct export_program *identify(struct exporter *e, struct image *image)
{
	const char *identity = image_path(image);
	char id[2 * BUILD_ID_MAX + 1];
	struct known_program *known;

	if (image_load(image) == IMAGE_FOUND && image_build_id(image)->size)
		identity = build_id_text(image_build_id(image), id);
	identity = intern(&e->names, identity);
	known = identity ? map_get(&e->by_identity, &identity) : NULL;
	if (known && !known->program)
		known->program = new_program(e, image);
	return known ? known->program : NULL;
}

struct export_program *export_program(struct exporter *e, struct image *image)
{
	struct known_program *known = map_get(&e->by_image, &image);

	if (known && !known->program)
		known->program = identify(e, image);
	return known ? known->program : NULL;
}

int export_compare_programs(const void *a, const void *b)
{
	struct image *x = (*(struct export_program *const *)a)->image;
	struct image *y = (*(struct export_program *const *)b)->image;
	int order = strcmp(image_path(x), image_path(y));

	return order ?: memcmp(image_build_id(x)->bytes, image_build_id(y)->bytes, BUILD_ID_MAX);
}

/* The name may also be another path to the same file or build, such as "./app". */
static bool is_chosen(const struct exporter *e, struct image *image)
{
	const char *name = e->options->binary, *file = image_file(image);

	if (!name || !strcmp(name, image_path(image)) || !strcmp(name, image_name(image)))
		return true;
	if (file && same_file(name, file))
		return true;
	return e->binary_id.size &&
	       !memcmp(e->binary_id.bytes, image_build_id(image)->bytes, BUILD_ID_MAX);
}

/* One build may have run under several paths, and any of them chooses it. */
static void choose_programs(struct exporter *e, const struct trace *trace)
{
	struct image *image;

	for (size_t i = 0; (image = process_image(trace->input.processes, i)); i++) {
		struct known_program *known;
		struct image *program;

		if (image_status(image) == IMAGE_UNUSED)
			continue;
		program = image_program(image);
		known = map_find(&e->by_image, &program);
		if (known && is_chosen(e, image))
			known->program->chosen = true;
	}
}

static const char *kind_of(const struct source_type *type)
{
	return type->pmu ? type->title : "ordinary samples";
}

static int check_source(const struct exporter *e, const struct trace *trace,
			struct pmukit_error *err)
{
	const struct export_format *format = e->format;
	const struct source *source = &trace->source;

	if (format->offers & ~source->offers & OFFERS_STACKS)
		return error_set(err, EINVAL, "'%s' needs %s: %s", format->name, format->needs,
				 source->no_stacks);
	if (format->offers & ~source->offers)
		return error_set(err, EINVAL, "'%s' needs %s, and %s holds %s", format->name,
				 format->needs, trace->input.name, kind_of(source->type));
	/* Such a format gives each recording in a folder a file of its own. */
	if (format->finish && export_to_folder(e))
		return 0;
	if (e->source && e->source != source->type)
		return error_set(
			err, EINVAL,
			"the counts of %s and %s do not add up: export the two kinds of recording apart",
			kind_of(e->source), kind_of(source->type));
	return 0;
}

int exporter_add(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	int ret;

	if (!array_reserve(&e->traces, 1) || !protection_add(&e->protection, trace))
		return error_nomem(err);
	ret = protection_check(&e->protection, e->options->output, err);
	if (ret)
		return ret;
	/* The pass leaves a summary that says why the trace is empty. */
	if (trace_is_empty(trace))
		return trace_count(trace, NULL, 0, err);
	ret = check_source(e, trace, err);
	if (ret)
		return ret;
	e->source = trace->source.type;
	e->offers = trace->source.offers;
	ret = e->format->collect(e, trace, err);
	if (ret)
		return ret;
	choose_programs(e, trace);
	e->nr_inputs++;
	return protection_add(&e->protection, trace) ? 0 : error_nomem(err);
}

void exporter_release(struct exporter *e, struct trace *trace)
{
	if (e->needs_trace)
		e->traces.items[e->traces.nr++] = trace;
	else
		trace_close(trace);
	e->needs_trace = false;
	map_free(&e->by_image);
}
