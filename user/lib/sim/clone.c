// SPDX-License-Identifier: MIT
#include "sim/clone.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <uapi/test_pmu.h>

#include "base/file.h"
#include "base/sized.h"
#include "base/text.h"
#include "event/sysfs.h"

#define MUX_INTERVAL "perf_event_mux_interval_ms"

struct reader {
	struct clone *clone;
	const char *path;
	int dir;
};

static bool same_name(const char *one, const char *other)
{
	size_t length = strcspn(one, "= \t");

	return length == strcspn(other, "= \t") && !strncmp(one, other, length);
}

bool clone_list_set(struct clone_list *list, const char *format, ...)
{
	va_list args;
	size_t at = 0;
	char *item;
	int length;

	if (!array_reserve(list, 2))
		return false;
	list->items[list->nr] = NULL;
	va_start(args, format);
	length = vasprintf(&item, format, args);
	va_end(args);
	if (length < 0)
		return false;
	while (at < list->nr && !same_name(list->items[at], item))
		at++;
	if (at == list->nr)
		list->items[++list->nr] = NULL;
	free(list->items[at]);
	list->items[at] = item;
	return true;
}

void clone_list_free(struct clone_list *list)
{
	array_for_each(item, list)
		free(*item);
	array_free(list);
}

static bool has(const struct reader *reader, const char *file)
{
	return !faccessat(reader->dir, file, F_OK, 0);
}

/*
 * The file's text, trimmed and with Unix line ends, for the caller to free. tar pads a sysfs file
 * with NULs, so the text ends at the first.
 */
static char *read_text(const struct reader *reader, const char *file, struct pmukit_error *err)
{
	char *text = file_read(reader->dir, file, SYSFS_MAX_FILE, NULL, err), *out = text;

	if (!text)
		return NULL;
	for (const char *in = text_trim(text); *in; in++) {
		if (*in != '\r')
			*out++ = *in;
	}
	*out = '\0';
	return text;
}

/* Where the reason for leaving out a file goes; only the first is kept. */
static struct pmukit_error *leave_out(struct clone *clone)
{
	return clone->nr_left_out++ ? NULL : &clone->left_out;
}

/* What the module would refuse in NAME=TEXT, or NULL. */
static const char *find_flaw(const char *name, const char *text, bool is_plain)
{
	if (strlen(name) > TEST_PMU_MAX_NAME || strlen(name) + 1 + strlen(text) > TEST_PMU_MAX_TEXT)
		return "is too long for the module";
	for (const char *c = name; *c; c++) {
		bool first = c == name || c[-1] == '/';

		if (!isalnum((u8)*c) && !strchr(first ? "_" : "_.-/", *c))
			return "has a name that the module does not allow";
	}
	for (const char *c = text; *c; c++) {
		if (iscntrl((u8)*c) && !(is_plain && isspace((u8)*c)))
			return "is not a line of text";
	}
	return *text || is_plain ? NULL : "is empty";
}

/* Adds @file to @list as @name. Returns false if memory ran out. */
static bool add_file(const struct reader *reader, struct clone_list *list, const char *file,
		     const char *name)
{
	struct clone *clone = reader->clone;
	struct pmukit_error failure;
	char *text = read_text(reader, file, &failure);
	const char *flaw = text ? find_flaw(name, text, list == &clone->files) : NULL;
	bool added = true;

	if (!text)
		error_format(leave_out(clone), failure.code, false, "%s", failure.message);
	else if (flaw)
		error_format(leave_out(clone), EINVAL, false, "%s %s", file, flaw);
	else
		added = clone_list_set(list, "%s=%s", name, text);
	free(text);
	return added;
}

/* What perf, the driver core or the module makes, and so the twin has already. */
static bool is_made_anyway(const struct clone *clone, const char *file)
{
	static const char *const files[] = {
		"type",	 MUX_INTERVAL, "uevent", "subsystem",	   "device",
		"power", "cpumask",    "cpus",	 "caps/simulated", "caps/model",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!strcmp(file, files[i]))
			return true;
	}
	if (!strcmp(file, "nr_addr_filters"))
		return !strcmp(clone->model, "etm");
	return !fnmatch("cpu[0-9]*", file, FNM_PATHNAME) &&
	       (!strcmp(clone->model, "etm") || !strcmp(clone->model, "generic"));
}

static struct clone_list *list_for(struct clone *clone, const char *directory)
{
	if (!strcmp(directory, "format/"))
		return &clone->formats;
	if (!strcmp(directory, "events/"))
		return &clone->aliases;
	return strcmp(directory, "caps/") ? &clone->files : &clone->caps;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int read_directory(const struct reader *reader, const char *directory,
			  struct pmukit_error *err);

/* @directory is "" or ends in "/". */
static int read_entry(const struct reader *reader, const char *directory, const char *name,
		      struct pmukit_error *err)
{
	struct clone *clone = reader->clone;
	struct clone_list *list = list_for(clone, directory);
	char file[2 * (NAME_MAX + 1)];
	struct stat status;

	snprintf(file, sizeof(file), "%s%s", directory, name);
	if (is_made_anyway(clone, file))
		return 0;
	if (fstatat(reader->dir, file, &status, AT_SYMLINK_NOFOLLOW))
		return error_errno(err, "cannot read %s/%s", reader->path, file);
	/* In sysfs, a link leads to another device. */
	if (S_ISLNK(status.st_mode))
		return 0;
	if (S_ISDIR(status.st_mode) && !*directory) {
		snprintf(file, sizeof(file), "%s/", name);
		return read_directory(reader, file, err);
	}
	if (S_ISDIR(status.st_mode))
		error_format(leave_out(clone), EINVAL, false, "%s is nested too deeply", file);
	else if (!strcmp(file, "nr_addr_filters"))
		error_format(leave_out(clone), EINVAL, false, "%s needs the etm model", file);
	else if (!add_file(reader, list, file, list == &clone->files ? file : name))
		return error_nomem(err);
	if (list->nr > TEST_PMU_MAX_ITEMS)
		return error_set(err, E2BIG, "%s has over %d files of one kind", reader->path,
				 TEST_PMU_MAX_ITEMS);
	return 0;
}

static int read_directory(const struct reader *reader, const char *directory,
			  struct pmukit_error *err)
{
	struct dirent **entries;
	int nr = scandirat(reader->dir, *directory ? directory : ".", &entries, is_visible,
			   alphasort);
	int ret = 0;

	if (nr < 0)
		return error_errno(err, "cannot list %s/%s", reader->path, directory);
	for (int i = 0; i < nr; i++) {
		if (!ret)
			ret = read_entry(reader, directory, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

/* A test PMU says which model it is. Otherwise this tells as the perf tool does. */
static const char *choose_model(const struct reader *reader)
{
	static const char *const models[] = { "generic", "core", "uncore", "spe", "etm" };
	char *own = has(reader, "caps/simulated") ? read_text(reader, "caps/model", NULL) : NULL;
	const char *name = reader->clone->name, *model = NULL;

	for (size_t i = 0; own && i < ARRAY_SIZE(models); i++) {
		if (!strcmp(own, models[i]))
			model = models[i];
	}
	free(own);
	if (model)
		return model;
	if (!fnmatch("arm_spe_*", name, 0))
		return "spe";
	if (!strcmp(name, "cs_etm"))
		return "etm";
	if (has(reader, "cpus") || !strcmp(name, "cpu") || !strcmp(name, "cpum_cf"))
		return "core";
	return has(reader, "cpumask") ? "uncore" : "generic";
}

/* The spe and etm models keep their own fields, so pick the variant that adds the fewest. */
static const char *choose_option(const struct reader *reader)
{
	if (!strcmp(reader->clone->model, "etm"))
		return has(reader, "sinks/trbe0") ? "tracer=ete" : NULL;
	if (strcmp(reader->clone->model, "spe") != 0 || has(reader, "format/simd_filter"))
		return NULL;
	if (has(reader, "format/inv_data_src_filter"))
		return "version=1.4";
	return has(reader, "format/inv_event_filter") ? "version=1.2" : "version=1.1";
}

static int read_cpus(struct cpus *cpus, int dir, const char *file, struct pmukit_error *err)
{
	char *text = file_read(dir, file, SYSFS_MAX_FILE, NULL, err);
	int ret = text ? cpus_parse(cpus, text_trim(text), err) : -EIO;

	if (text && ret)
		error_prefix(err, "%s: ", file);
	free(text);
	return ret;
}

/* Keeps the CPUs that are online here. If none is, they wrap around those that are. */
static int fit_cpus(const struct reader *reader, struct pmukit_error *err)
{
	const char *file = has(reader, "cpus") ? "cpus" : "cpumask";
	struct cpus theirs = {}, online = {}, fitted;
	int ret;

	if (!has(reader, file))
		return 0;
	ret = read_cpus(&theirs, reader->dir, file, err);
	if (!ret)
		ret = read_cpus(&online, AT_FDCWD, "/sys/" SYSFS_ONLINE_CPUS, err);
	if (ret || !cpus_count(&online))
		return ret;
	fitted = theirs;
	cpus_and(&fitted, &online);
	if (!cpus_count(&fitted)) {
		cpus_for_each(cpu, &theirs) {
			int ours = cpus_next(&online, -1);

			for (unsigned int skip = cpu % cpus_count(&online); skip; skip--)
				ours = cpus_next(&online, ours);
			cpus_add(&fitted, ours);
		}
	}
	return cpus_print(&fitted, &reader->clone->cpus) ? 0 : error_nomem(err);
}

static int read_pmu(const struct reader *reader, struct pmukit_error *err)
{
	char *full = realpath(reader->path, NULL), *interval;
	struct clone *clone = reader->clone;
	const char *option;
	int ret;

	clone->name = full ? strdup(basename(full)) : NULL;
	free(full);
	if (!clone->name)
		return error_errno(err, "cannot read %s", reader->path);
	if (!has(reader, "format") && !has(reader, "events") && !has(reader, "type"))
		return error_set(
			err, EINVAL,
			"%s is not the sysfs directory of one PMU: it has no format/, events/ or type",
			reader->path);
	clone->model = choose_model(reader);
	option = choose_option(reader);
	if (option && !clone_list_set(&clone->options, "%s", option))
		return error_nomem(err);
	interval = read_text(reader, MUX_INTERVAL, NULL);
	if (interval)
		text_to_u64(interval, &clone->mux_interval_ms);
	free(interval);
	ret = fit_cpus(reader, err);
	return ret ?: read_directory(reader, "", err);
}

int clone_read(struct clone *clone, const char *path, struct pmukit_error *err)
{
	struct reader reader = { clone, path, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	int ret;

	*clone = (struct clone){ .model = "generic" };
	if (reader.dir < 0)
		return error_errno(err, "cannot open the directory %s", path);
	ret = read_pmu(&reader, err);
	close(reader.dir);
	return ret;
}

void clone_free(struct clone *clone)
{
	free(clone->name);
	array_free(&clone->cpus);
	clone_list_free(&clone->formats);
	clone_list_free(&clone->aliases);
	clone_list_free(&clone->caps);
	clone_list_free(&clone->options);
	clone_list_free(&clone->files);
}

struct pmukit_sim_description clone_describe(const struct clone *clone)
{
	return (struct pmukit_sim_description){
		.size = sizeof(struct pmukit_sim_description),
		.name = clone->name,
		.model = clone->model,
		.formats = (const char *const *)clone->formats.items,
		.aliases = (const char *const *)clone->aliases.items,
		.caps = (const char *const *)clone->caps.items,
		.options = (const char *const *)clone->options.items,
		.files = (const char *const *)clone->files.items,
		.cpus = clone->cpus.nr ? (const char *)clone->cpus.items : NULL,
	};
}

static bool add_items(struct clone_list *list, const char *const *items)
{
	for (; items && *items; items++) {
		if (!clone_list_set(list, "%s", *items))
			return false;
	}
	return true;
}

/* This file is perf's own, and is set by writing to it. */
static void set_mux_interval(struct clone *clone, const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/sys/" SYSFS_PMUS "/%s/" MUX_INTERVAL, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || dprintf(fd, "%" PRIu64, clone->mux_interval_ms) < 0)
		error_format(leave_out(clone), errno, true, "cannot write %s", path);
	if (fd >= 0)
		close(fd);
}

static int create_twin(struct pmukit_sim *sim, struct clone *clone,
		       const struct pmukit_sim_description *changes, struct pmukit_error *err)
{
	struct pmukit_sim_description twin;
	int ret;

	if (changes->model && strcmp(changes->model, clone->model) != 0)
		clone_list_free(&clone->options);
	if (!add_items(&clone->formats, changes->formats) ||
	    !add_items(&clone->aliases, changes->aliases) ||
	    !add_items(&clone->caps, changes->caps) ||
	    !add_items(&clone->options, changes->options) ||
	    !add_items(&clone->files, changes->files))
		return error_nomem(err);
	twin = clone_describe(clone);
	twin.name = changes->name ?: twin.name;
	twin.model = changes->model ?: twin.model;
	twin.cpus = changes->cpus ?: twin.cpus;
	twin.seed = changes->seed;
	twin.scramble = changes->scramble;
	twin.strict = changes->strict;
	twin.counters = changes->counters;
	twin.rates = changes->rates;
	ret = pmukit_sim_create(sim, &twin, err);
	if (ret)
		return ret;
	if (clone->mux_interval_ms)
		set_mux_interval(clone, twin.name);
	if (clone->nr_left_out)
		error_format(err, clone->left_out.code, false, "%s", clone->left_out.message);
	return clone->nr_left_out;
}

int pmukit_sim_clone(struct pmukit_sim *sim, const char *path,
		     const struct pmukit_sim_description *changes, struct pmukit_error *err)
{
	struct pmukit_sim_description known = {};
	int ret = changes ? sized_copy(&known, sizeof(known), changes, err) : 0;
	struct clone clone;

	if (ret)
		return ret;
	ret = clone_read(&clone, path, err);
	if (!ret)
		ret = create_twin(sim, &clone, &known, err);
	clone_free(&clone);
	return ret;
}
