// SPDX-License-Identifier: MIT
/*
 * Code that a process made at run time. A jitdump file gives its names, lines and bytes, and a
 * perf map only its names. The image's addresses are those that the process saw.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/radix.h"
#include "base/text.h"
#include "symbols/catalog.h"

#define PERF_MAP_MAX  (1 << 30)
#define STATUS_MAX    (64 << 10)
#define JITDUMP_MAGIC 0x4a695444

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
};

struct jitdump_header {
	u32 magic, version, size, machine, spare, pid;
	u64 time, flags;
} __packed;

struct jitdump_record {
	u32 kind, size;
	u64 time;
} __packed;

/* The name, a NUL and the code follow. */
struct jitdump_load {
	u32 pid, tid;
	u64 vma, address, size, index;
} __packed;

struct jitdump_move {
	u32 pid, tid;
	u64 vma, old_address, address, size, index;
} __packed;

/* That many entries follow. The record comes before the one that loads the code. */
struct jitdump_lines {
	u64 address, nr;
} __packed;

/* The file's name and a NUL follow. */
struct jitdump_line {
	u64 address;
	u32 line, discriminator;
} __packed;

struct part {
	const u8 *data;
	size_t size;
};

struct function {
	u64 start;
	u64 end;
	const char *name;
	const u8 *code; /* NULL if from a perf map */
	struct part lines;
	u64 moved_by; /* since its lines were written */
	size_t order;
};

struct loaded_code {
	u64 key; /* the index that the runtime gave it */
	size_t function;
};

struct jit {
	ARRAY(struct function) functions;
	struct map loaded;
	struct part next_lines;
};

static const void *take(struct part *part, size_t size)
{
	if (size > part->size)
		return NULL;
	part->data += size;
	part->size -= size;
	return part->data - size;
}

static const char *take_string(struct part *part)
{
	return take(part, strnlen((const char *)part->data, part->size) + 1);
}

static bool add_function(struct jit *jit, struct function function)
{
	if (function.start >= function.end || !array_reserve(&jit->functions, 1))
		return false;
	function.order = jit->functions.nr;
	jit->functions.items[jit->functions.nr++] = function;
	return true;
}

static void read_load(struct jit *jit, struct part body)
{
	const struct jitdump_load *load = take(&body, sizeof(*load));
	struct function function = { .name = take_string(&body), .lines = jit->next_lines };
	const struct jitdump_lines *lines = take(&function.lines, sizeof(*lines));
	struct loaded_code *loaded;

	jit->next_lines = (struct part){};
	if (!load || !function.name || load->size > body.size)
		return;
	function.start = load->address;
	function.end = load->address + load->size;
	function.code = body.data;
	if (!lines || lines->address != load->address)
		function.lines.size = 0;
	loaded = add_function(jit, function) ? map_get(&jit->loaded, &(u64){ load->index }) : NULL;
	if (loaded)
		loaded->function = jit->functions.nr - 1;
}

static void read_move(struct jit *jit, struct part body)
{
	const struct jitdump_move *move = take(&body, sizeof(*move));
	const struct loaded_code *loaded = move ? map_find(&jit->loaded, &(u64){ move->index }) :
						  NULL;
	struct function function;

	if (!loaded || loaded->function >= jit->functions.nr)
		return;
	function = jit->functions.items[loaded->function];
	function.moved_by = move->address - function.start;
	function.start += function.moved_by;
	function.end += function.moved_by;
	add_function(jit, function);
}

/* A runtime that was killed leaves its last record cut short. */
static bool read_jitdump(struct image *image, struct jit *jit)
{
	struct part rest = { image->jitdump.data, image->jitdump.size };
	const struct jitdump_header *header = take(&rest, sizeof(*header));
	const struct jitdump_record *record;

	if (!header || header->magic != JITDUMP_MAGIC ||
	    !take(&rest, header->size - sizeof(*header)))
		return false;
	while ((record = take(&rest, sizeof(*record)))) {
		struct part body = { rest.data, record->size - sizeof(*record) };

		if (!take(&rest, body.size))
			break;
		if (record->kind == JIT_CODE_LOAD)
			read_load(jit, body);
		else if (record->kind == JIT_CODE_MOVE)
			read_move(jit, body);
		else if (record->kind == JIT_CODE_DEBUG_INFO)
			jit->next_lines = body;
	}
	image->elf.data = image->jitdump.data;
	image->elf.size = image->jitdump.size;
	image->elf.header.e_machine = header->machine;
	return jit->functions.nr;
}

static bool try_jitdump(struct image *image, struct jit *jit, const char *root, const char *name)
{
	char path[PATH_MAX];

	if (!format_path(path, "%s%s%s", root, *root && name[0] != '/' ? "/" : "", name) ||
	    file_map(&image->jitdump, AT_FDCWD, path, NULL))
		return false;
	if (!read_jitdump(image, jit)) {
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_BAD_JIT_FILE,
			    "%s is not a jitdump file with code in it", path);
		file_unmap(&image->jitdump);
		image->elf = (struct elf_file){};
		return false;
	}
	image->file = strdup(path);
	image->status = IMAGE_FOUND;
	return true;
}

/* A line is "START SIZE NAME". The numbers are in hex, and the name is the rest of the line. */
static void read_perf_map(struct jit *jit, char *text)
{
	for (char *line; (line = strsep(&text, "\r\n"));) {
		struct function function = {};
		char *size, *name;

		function.start = strtoull(text_trim(line), &size, 16);
		function.end = function.start + strtoull(size, &name, 16);
		function.name = name + strspn(name, " \t");
		if (function.name != name)
			add_function(jit, function);
	}
}

static bool try_perf_map(struct image *image, struct jit *jit, const char *folder, s32 pid)
{
	struct pmukit_error err = {};
	char path[PATH_MAX];
	char *text;

	if (!format_path(path, "%s/perf-%d.map", folder, pid))
		return false;
	text = file_read(AT_FDCWD, path, PERF_MAP_MAX, NULL, &err);
	if (!text) {
		if (!access(path, F_OK))
			problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_BAD_JIT_FILE, "%s",
				    err.message);
		return false;
	}
	read_perf_map(jit, text);
	if (!jit->functions.nr) {
		problem_set(
			image, IMAGE_PART_FILE, IMAGE_CAUSE_BAD_JIT_FILE,
			"%s is not a perf map: no line reads START SIZE NAME, in ASCII or UTF-8",
			path);
		free(text);
		return false;
	}
	image->text = text;
	image->file = strdup(path);
	image->status = IMAGE_NO_CODE;
	return true;
}

/* What a live process calls itself, which differs in a container. 0 if it is gone. */
static s32 own_pid(s32 pid)
{
	char path[PATH_MAX], *status, *line;
	s32 own = 0;

	format_path(path, "/proc/%d/status", pid);
	status = file_read(AT_FDCWD, path, STATUS_MAX, NULL, NULL);
	line = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		own = (s32)strtol(strrchr(line, '\t'), NULL, 10);
	}
	free(status);
	return own;
}

static bool find_functions(struct image *image, struct jit *jit)
{
	const char *jitdump = catalog_jitdump(image->catalog, image->first_pid);
	const char *root = search_root(image);
	s32 pid = image->first_pid;
	char path[PATH_MAX];

	if (jitdump && (try_jitdump(image, jit, root, jitdump) ||
			(*root && try_jitdump(image, jit, root, basename(jitdump)))))
		return true;
	if (*root)
		return (format_path(path, "%s/tmp", root) && try_perf_map(image, jit, path, pid)) ||
		       try_perf_map(image, jit, root, pid);
	if (jitdump && format_path(path, "/proc/%d/root", pid) &&
	    try_jitdump(image, jit, path, jitdump))
		return true;
	return try_perf_map(image, jit, "/tmp", pid) ||
	       (format_path(path, "/proc/%d/root/tmp", pid) &&
		try_perf_map(image, jit, path, own_pid(pid)));
}

/*
 * A runtime reuses the memory of code that it has dropped. A perf map has no times, and those of
 * a jitdump are seldom on the recording's clock, so the function that was written last is kept.
 */
static void drop_replaced(struct image *image, struct jit *jit)
{
	struct function *last = NULL;
	size_t nr = 0;

	array_for_each(function, &jit->functions) {
		if (!last || function->start >= last->end) {
			last = &jit->functions.items[nr++];
			*last = *function;
			continue;
		}
		if (strcmp(function->name, last->name))
			image->risk =
				"a JIT compiler put different functions at one address in turn; each such address has the name and code that it had last";
		if (function->order > last->order)
			*last = *function;
	}
	jit->functions.nr = nr;
}

static void add_lines(struct image *image, const struct function *function)
{
	struct part rest = function->lines;
	struct source_line *last = NULL;
	const struct jitdump_line *entry;
	const char *file;

	while ((entry = take(&rest, sizeof(*entry))) && (file = take_string(&rest))) {
		u64 start = entry->address + function->moved_by;

		if (start < (last ? last->start : function->start) || start >= function->end)
			continue;
		/* This name means the same file as the entry before. */
		file = last && !strcmp(file, "\xff") ? last->file : intern(&image->names, file);
		if (!file)
			return;
		if (last)
			last->end = start;
		if (!last || last->start != start)
			last = array_add(&image->lines);
		if (!last)
			return;
		*last = (struct source_line){ start, function->end, file, entry->line };
	}
}

static void add_to_image(struct image *image, const struct function *function)
{
	struct segment *segment = function->code ? array_add(&image->elf.segments) : NULL;

	symbols_add(image, (struct symbol){ .start = function->start,
					    .end = function->end,
					    .raw_name = function->name,
					    .rank = RANK_GLOBAL });
	add_lines(image, function);
	if (segment)
		*segment = (struct segment){ .address = function->start,
					     .offset = function->code - image->elf.data,
					     .size = function->end - function->start,
					     .memory_size = function->end - function->start,
					     .executable = true };
}

void jit_search(struct image *image)
{
	struct jit jit = { .loaded = MAP_OF(struct loaded_code) };

	image->status = IMAGE_ANONYMOUS;
	if (image->first_pid > 0 && find_functions(image, &jit) &&
	    array_radix_sort(&jit.functions)) {
		problem_clear(image, IMAGE_PART_FILE);
		drop_replaced(image, &jit);
		array_for_each(function, &jit.functions)
			add_to_image(image, function);
	} else {
		problem_set(
			image, IMAGE_PART_FILE, IMAGE_CAUSE_ANONYMOUS,
			"code in %s has no file, and its process left no perf map (/tmp/perf-PID.map) or jitdump",
			image->path);
	}
	array_free(&jit.functions);
	map_free(&jit.loaded);
}
