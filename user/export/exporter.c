// SPDX-License-Identifier: MIT
/* Taking in recordings, and knowing a program again in each. */
#include "base/save.h"
#include "export/exporter.h"

const char *const export_names[] = {
	[EXPORT_BOLT] = "bolt",
	[EXPORT_AUTOFDO] = "autofdo",
	[EXPORT_LLVM_PROFGEN] = "llvm-profgen",
	[EXPORT_LCOV] = "lcov",
	[EXPORT_FOLDED] = "folded",
	[EXPORT_PERFETTO] = "perfetto",
	[NR_EXPORTS] = NULL,
};

static const struct export_format *const formats[NR_EXPORTS] = {
	[EXPORT_BOLT] = &bolt_format,
	[EXPORT_AUTOFDO] = &autofdo_format,
	[EXPORT_LLVM_PROFGEN] = &profgen_format,
	[EXPORT_LCOV] = &lcov_format,
	[EXPORT_FOLDED] = &folded_format,
	[EXPORT_PERFETTO] = &perfetto_format,
};

struct known_profile {
	const void *key;
	struct profile *profile;
};

struct exporter *exporter_new(const struct export_options *options)
{
	struct exporter *e = calloc(1, sizeof(*e));

	if (!e)
		return NULL;
	e->options = options;
	e->format = formats[options->to];
	e->identities = MAP_OF(struct known_profile);
	e->images = MAP_OF(struct known_profile);
	e->stacks = MAP_OF(struct stack);
	interned_init(&e->names);
	return e;
}

void exporter_free(struct exporter *e)
{
	if (!e)
		return;
	array_for_each(profile, &e->profiles) {
		array_free(&(*profile)->runs);
		array_free(&(*profile)->branches);
		free(*profile);
	}
	array_for_each(trace, &e->traces)
		trace_close(*trace);
	array_free(&e->profiles);
	array_free(&e->traces);
	array_free(&e->node_stacks);
	map_free(&e->identities);
	map_free(&e->images);
	map_free(&e->stacks);
	interned_free(&e->names);
	timeline_free(e->timeline);
	free(e);
}

/* NAME may also be another path to the file, such as "./app". */
static bool is_chosen(const struct exporter *e, struct image *image)
{
	const char *name = e->options->binary, *file = image_file(image);
	struct build_id id;

	if (!name || !strcmp(name, image_path(image)) || !strcmp(name, image_name(image)))
		return true;
	if (!strchr(name, '/'))
		return false;
	if (file && same_file(name, file))
		return true;
	return build_id_of_file(name, &id) &&
	       !memcmp(id.bytes, image_build_id(image)->bytes, sizeof(id.bytes));
}

static struct profile *new_profile(struct exporter *e, struct image *image)
{
	struct profile *profile = calloc(1, sizeof(*profile));

	if (!profile || !array_reserve(&e->profiles, 1)) {
		free(profile);
		return NULL;
	}
	profile->image = image;
	e->profiles.items[e->profiles.nr++] = profile;
	e->needs_trace = true;
	return profile;
}

static struct profile *identify(struct exporter *e, struct image *image)
{
	bool by_id = image_load(image) == IMAGE_FOUND && image_build_id(image)->size;
	char id[2 * BUILD_ID_MAX + 1];
	const char *identity = intern(&e->names, by_id ? build_id_text(image_build_id(image), id) :
							 image_path(image));
	struct known_profile *known = identity ? map_get(&e->identities, &identity) : NULL;

	if (!known)
		return NULL;
	known->profile = known->profile ?: new_profile(e, image);
	if (known->profile)
		known->profile->chosen |= is_chosen(e, image);
	return known->profile;
}

struct profile *export_profile(struct exporter *e, struct image *image)
{
	struct known_profile *known = map_get(&e->images, &image);

	if (known && !known->profile)
		known->profile = identify(e, image);
	return known ? known->profile : NULL;
}

int exporter_add(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	enum trace_kind kind = trace_summary(trace)->kind;
	int ret;

	if (kind == TRACE_SPE && !e->format->takes_spe)
		return error_set(
			err, EINVAL,
			"'%s' needs ETM trace, which has every instruction, and this is SPE, which has samples: export to bolt, autofdo or llvm-profgen, or use 'pmukit report'",
			export_names[e->options->to]);
	if (kind && e->kind && kind != e->kind)
		return error_set(
			err, EINVAL,
			"SPE samples and exact ETM counts do not add up: export the two kinds of recording apart");
	if (!array_reserve(&e->traces, 1))
		return error_nomem(err);
	e->kind = kind ?: e->kind;
	ret = e->format->collect(e, trace, err);
	e->inputs++;
	return ret;
}

void exporter_release(struct exporter *e, struct trace *trace)
{
	if (e->needs_trace)
		e->traces.items[e->traces.nr++] = trace;
	else
		trace_close(trace);
	e->needs_trace = false;
	map_free(&e->images);
}
