// SPDX-License-Identifier: MIT
/* Which programs are written, or why none is. */
#include "export/exporter.h"

#define LISTED_MAX 8

static const char *obstacle(const struct exporter *e, struct export_program *program)
{
	return e->format->obstacle ? e->format->obstacle(e, program) : NULL;
}

/* The paths of the first few programs, or of the chosen ones, for a message. */
static const char *list_programs(struct exporter *e, bool all, struct bytes *list)
{
	size_t nr = 0;

	array_for_each(program, &e->programs) {
		struct image *image = (*program)->image;
		char id[2 * BUILD_ID_MAX + 1];

		if (!(all || (*program)->has_content) || nr++ > LISTED_MAX)
			continue;
		bytes_printf(list, "%s%s", nr > 1 ? ", " : "",
			     nr > LISTED_MAX ? "..." : image_path(image));
		if (!all && e->options->binary && nr <= LISTED_MAX && image_build_id(image)->size)
			bytes_printf(list, " (%s)", build_id_text(image_build_id(image), id));
	}
	return list->nr ? (char *)list->items : "";
}

static int explain_emptiness(struct exporter *e, struct pmukit_error *err)
{
	struct bytes list = {};
	int ret;

	array_for_each(program, &e->programs) {
		if ((*program)->chosen && obstacle(e, *program))
			return error_set(err, ENODATA, "nothing to export for %s: %s",
					 image_path((*program)->image), obstacle(e, *program));
	}
	if (e->programs.nr && e->options->binary)
		ret = error_set(err, ENODATA,
				"nothing to export: the trace has no %s in '%s', only in %s",
				e->format->obstacle ? "branches" : "samples", e->options->binary,
				list_programs(e, true, &list));
	else if (!(e->offers & OFFERS_RANGES) && e->format->offers == OFFERS_BRANCHES)
		ret = error_set(
			err, ENODATA,
			"nothing to export: no sample is of a retired branch in a known program; record SPE with branch_filter=1, or another event with -b");
	else
		ret = error_set(
			err, ENODATA,
			"nothing to export: no code ran in a known program; 'pmukit info' says why");
	array_free(&list);
	return ret;
}

static int refuse_choice(struct exporter *e, struct pmukit_error *err)
{
	struct bytes list = {};
	int ret;

	if (e->options->binary)
		ret = error_set(
			err, EINVAL,
			"'%s' names several programs: %s; give the path of the one that you want",
			e->options->binary, list_programs(e, false, &list));
	else
		ret = error_set(
			err, EINVAL,
			"a profile holds one program, and several ran: %s; choose one with --binary, or name a folder with -o",
			list_programs(e, false, &list));
	array_free(&list);
	return ret;
}

/* @program is NULL for them all. */
static int write_file(struct exporter *e, const struct export_program *program,
		      struct pmukit_error *err)
{
	struct export_file file;
	int ret = export_open(e, &file, program ? image_name(program->image) : NULL, err);

	if (ret)
		return ret;
	file.about = program ? image_path(program->image) : NULL;
	ret = e->format->write(e, program, file.saved.stream);
	if (ret)
		error_raise(err, -ret, true, "cannot write %s", file.saved.name);
	return export_close(e, &file, ret, err);
}

static int write_folder(struct exporter *e, struct pmukit_error *err)
{
	int ret = 0;

	array_for_each(program, &e->programs) {
		if (!ret && (*program)->has_content)
			ret = write_file(e, *program, err);
	}
	return ret;
}

int exporter_save(struct exporter *e, struct pmukit_error *err)
{
	const struct export_options *options = e->options;
	struct export_program *last = NULL;
	size_t nr = 0;

	if (e->format->finish)
		return e->format->finish(e, err);
	array_sort(&e->programs, export_compare_programs);
	array_for_each(each, &e->programs) {
		struct export_program *program = *each;

		program->has_content = program->chosen && !obstacle(e, program);
		if (!program->has_content)
			continue;
		last = program;
		nr++;
	}
	if (!nr)
		return explain_emptiness(e, err);
	array_for_each(each, &e->programs) {
		if ((*each)->chosen && !(*each)->has_content)
			options->skipped(image_path((*each)->image), obstacle(e, *each));
	}
	if (export_to_folder(e))
		return write_folder(e, err);
	if (!options->binary && e->format->combines)
		return write_file(e, NULL, err);
	return nr == 1 ? write_file(e, last, err) : refuse_choice(e, err);
}
