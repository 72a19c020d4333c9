// SPDX-License-Identifier: MIT
/* Which programs are written and where, or why none is. */
#include <ctype.h>

#include "base/save.h"
#include "export/exporter.h"

#define LISTED_MAX    8
#define FILE_NAME_MAX 200

struct used_name {
	const char *key;
	unsigned int count;
};

static int by_path(const void *a, const void *b)
{
	struct image *x = (*(struct export_program *const *)a)->image;
	struct image *y = (*(struct export_program *const *)b)->image;

	return strcmp(image_path(x), image_path(y)) ?:
		       memcmp(image_build_id(x)->bytes, image_build_id(y)->bytes, BUILD_ID_MAX);
}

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
				"nothing to export: the trace has no branches in '%s', only in %s",
				e->options->binary, list_programs(e, true, &list));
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

static int write_file(struct exporter *e, struct export_program *program, const char *path,
		      struct pmukit_error *err)
{
	FILE *out;
	int ret;

	array_for_each(other, &e->programs) {
		if (path && same_file(path, image_file((*other)->image) ?: ""))
			return error_set(err, EEXIST, "the output would overwrite the program %s",
					 path);
	}
	out = path ? fopen(path, "we") : stdout;
	if (!out)
		return error_errno(err, "cannot create %s", path);
	ret = e->format->write(e, program, out);
	if (!ret && (fflush(out) || ferror(out)))
		ret = -errno;
	if (path && fclose(out) && !ret)
		ret = -errno;
	return ret ? error_raise(err, -ret, true, "cannot write %s", path ?: "standard output") : 0;
}

/* The program's base name, made harmless, and numbered if another program has it too. */
static bool file_path(struct exporter *e, const struct export_program *program, struct map *used,
		      struct bytes *path)
{
	char name[FILE_NAME_MAX];
	struct used_name *entry;
	const char *key;

	snprintf(name, sizeof(name), "%s", image_name(program->image));
	for (char *c = name; *c; c++) {
		if (!isalnum((u8)*c) && (c == name || !strchr("+-.", *c)))
			*c = '_';
	}
	key = intern(&e->names, name);
	entry = key ? map_get(used, &key) : NULL;
	return entry && bytes_printf(path, "%s/%s", e->options->output, name) &&
	       (!entry->count++ || bytes_printf(path, "@%u", entry->count)) &&
	       bytes_printf(path, "%s", e->format->suffix);
}

static int write_folder(struct exporter *e, struct pmukit_error *err)
{
	struct map used = MAP_OF(struct used_name);
	struct bytes path = {};
	int ret = 0;

	array_for_each(program, &e->programs) {
		if (ret || !(*program)->has_content)
			continue;
		path.nr = 0;
		ret = file_path(e, *program, &used, &path) ? 0 : error_nomem(err);
		ret = ret ?: make_directories((char *)path.items, err);
		ret = ret ?: write_file(e, *program, (char *)path.items, err);
		if (!ret)
			e->options->wrote(image_path((*program)->image), (char *)path.items);
	}
	array_free(&path);
	map_free(&used);
	return ret;
}

static bool names_one_file(const struct exporter *e)
{
	const char *output = e->options->output, *dot = output ? strrchr(output, '.') : NULL;

	return !output || (e->format->combines && dot && !strcmp(dot, e->format->suffix));
}

int exporter_save(struct exporter *e, struct pmukit_error *err)
{
	const struct export_options *options = e->options;
	struct export_program *last = NULL;
	size_t nr = 0;

	array_sort(&e->programs, by_path);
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
	if (!options->binary && !names_one_file(e))
		return write_folder(e, err);
	if (!options->binary && e->format->combines)
		return write_file(e, NULL, options->output, err);
	return nr == 1 ? write_file(e, last, options->output, err) : refuse_choice(e, err);
}
