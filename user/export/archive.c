// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/save.h"
#include "base/tar.h"
#include "export/archive.h"
#include "input/archive.h"

struct writer {
	struct gzFile_s *tar;
	const char *name;
	struct interned written;
	int nr_files;
	struct pmukit_error *err;
};

/* The pass itself loads the programs that hold code. A variable can lie in another. */
static int load_data_images(void *arg, unsigned int worker __maybe_unused,
			    const struct sample *sample, size_t nr)
{
	const struct process_table *processes = arg;

	for (; nr; nr--, sample++) {
		struct mapping_answer answer;

		if (!(sample->flags & SAMPLE_HAS_VA))
			continue;
		answer = process_find_mapping(processes, sample->context.space, sample->when,
					      sample->va);
		if (answer.mapping)
			image_load(answer.mapping->image);
	}
	return 0;
}

static int find_programs_of_source(struct trace *trace, struct pmukit_error *err)
{
	struct sink sink = { .needs = NEED_LOCATIONS | NEED_DETAILS | NEED_CLOCK,
			     .add = load_data_images,
			     .arg = trace->input.processes };
	int ret;

	if (trace_offers(trace, OFFERS_STACKS) && !trace_offers(trace, OFFERS_RANGES))
		sink.needs |= NEED_STACKS;
	ret = trace_count(trace, &sink, 1, err);
	if (ret || !trace_offers(trace, OFFERS_BRANCHES) || trace_offers(trace, OFFERS_RANGES))
		return ret;
	sink = (struct sink){ .needs = NEED_LOCATIONS | NEED_BRANCHES | NEED_TARGETS };
	return trace_count(trace, &sink, 1, err);
}

int archive_find_programs(struct trace *trace, struct pmukit_error *err)
{
	struct source first = trace->source;
	int ret = find_programs_of_source(trace, err);

	for (size_t i = 0; i < first.events.nr && !ret; i++) {
		struct source_options options = { .event = first.events.items[i].name };

		if (first.events.items[i].chosen)
			continue;
		ret = source_open(&trace->source, &trace->input, &options, err);
		if (!ret)
			ret = find_programs_of_source(trace, err);
		source_close(&trace->source);
		trace->source = first;
	}
	return ret;
}

static int add_member(struct writer *w, const char *name, const void *data, size_t size)
{
	if (!tar_add(w->tar, name, data, size))
		return error_errno(w->err, "cannot write %s", w->name);
	return 0;
}

/* Several images can share a file, such as kallsyms or an APK. */
static int add_file(void *arg, const char *name, const char *path, const void *data, size_t size)
{
	bool is_kcore = !strncmp(name, ARCHIVE_KCORE_DIR "/", strlen(ARCHIVE_KCORE_DIR "/"));
	char member[PATH_MAX + sizeof(ARCHIVE_SYMFS)], *text;
	struct writer *w = arg;
	size_t known = w->written.map.nr;
	struct mapped_file file;
	int ret;

	snprintf(member, sizeof(member), "%s%s", is_kcore ? "" : ARCHIVE_SYMFS "/", name);
	if (!intern(&w->written, member))
		return error_nomem(w->err);
	if (w->written.map.nr == known)
		return 0;
	w->nr_files++;
	if (!path)
		return add_member(w, member, data, size);
	ret = file_map(&file, AT_FDCWD, path, w->err);
	if (ret)
		return ret;
	if (file.size) {
		ret = add_member(w, member, file.data, file.size);
		file_unmap(&file);
		return ret;
	}
	/* /proc/kallsyms has no size, and cannot be mapped. */
	text = file_read(AT_FDCWD, path, INT_MAX, &size, w->err);
	ret = text ? add_member(w, member, text, size) : -EIO;
	free(text);
	return ret;
}

static int add_members(struct writer *w, const struct input *input)
{
	struct image *image;
	int ret = add_member(w, ARCHIVE_RECORDING, input->file.data, input->file.size);

	/* With this file the folder exists, so that no program of the reader's machine is used. */
	if (!ret)
		ret = add_member(w, ARCHIVE_SYMFS "/.keep", NULL, 0);
	for (size_t i = 0; !ret && (image = process_image(input->processes, i)); i++) {
		if (image_status(image) != IMAGE_UNUSED)
			ret = image_files(image, add_file, w);
	}
	return ret;
}

static bool names_gzip(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && (!strcasecmp(suffix, ".gz") || !strcasecmp(suffix, ".tgz"));
}

int archive_write(const struct trace *trace, const char *path, struct pmukit_error *err)
{
	struct writer w = { .err = err };
	struct saved_file file;
	int ret = save_open(&file, path, err), fd;

	if (ret)
		return ret;
	w.name = file.name;
	fd = fcntl(fileno(file.stream), F_DUPFD_CLOEXEC, 0);
	w.tar = tar_create(fd, names_gzip(path));
	if (!w.tar) {
		ret = error_errno(err, "cannot write %s", w.name);
		close(fd);
		return save_close(&file, ret, err);
	}
	interned_init(&w.written);
	ret = add_members(&w, &trace->input);
	interned_free(&w.written);
	if (!tar_close(w.tar) && !ret)
		ret = error_errno(err, "cannot write %s", w.name);
	return save_close(&file, ret, err) ?: w.nr_files;
}
