// SPDX-License-Identifier: MIT
/* Opening a program's DWARF, and finding which compilation unit has an address. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/radix.h"
#include "symbols/types.h"

/* Damaged DIEs can all name one long list of ranges. */
#define RANGES_MAX (1 << 24)

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

void *debug_alloc(struct debug *debug, size_t size)
{
	void **slot = array_add(&debug->owned);

	if (slot)
		*slot = calloc(1, size);
	return slot ? *slot : NULL;
}

const char *debug_text(struct debug *debug, const char *format, ...)
{
	const char *kept;
	va_list args;
	char *text;
	int ret;

	va_start(args, format);
	ret = vasprintf(&text, format, args);
	va_end(args);
	if (ret < 0)
		return NULL;
	kept = intern(&debug->image->names, text);
	free(text);
	return kept;
}

void debug_damaged(struct debug *debug)
{
	problem_set(debug->image, IMAGE_PART_DEBUG, IMAGE_CAUSE_UNREADABLE_DEBUG_DATA,
		    "the debug data of %s is damaged, and only part of it was read",
		    debug->image->path);
}

/* libelf knows zstd only from 0.189 on, and only if built with it, so it is given the result. */
static bool unpack_zstd(struct debug *debug, Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	void **slot = array_add(&debug->owned);
	struct bytes bytes = {};
	int ret;

	if (!slot || !views[0] || !views[1] || views[1]->d_size < skip)
		return false;
	ret = decompress((u8 *)views[1]->d_buf + skip, views[1]->d_size - skip, UNPACKED_MAX,
			 &bytes);
	*slot = bytes.items;
	if (ret)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = bytes.items;
		views[i]->d_size = bytes.nr;
		views[i]->d_type = ELF_T_BYTE;
	}
	header->sh_flags &= ~(u64)SHF_COMPRESSED;
	return gelf_update_shdr(section, header);
}

static bool unpack_sections(struct debug *debug, Elf *elf)
{
	const char *path = debug->image->path;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Chdr packed;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (!(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &packed))
			continue;
		if (packed.ch_size > UNPACKED_MAX) {
			problem_set(debug->image, IMAGE_PART_DEBUG,
				    IMAGE_CAUSE_UNREADABLE_DEBUG_DATA,
				    "a debug section of %s would unpack to over %zu GiB", path,
				    UNPACKED_MAX >> 30);
			return false;
		}
		if (packed.ch_type == ELFCOMPRESS_ZLIB ||
		    (packed.ch_type == ELFCOMPRESS_ZSTD &&
		     unpack_zstd(debug, elf, section, &header)))
			continue;
		problem_set(debug->image, IMAGE_PART_DEBUG, IMAGE_CAUSE_UNREADABLE_DEBUG_DATA,
			    "a debug section of %s is damaged, or compressed in an unknown way",
			    path);
		return false;
	}
	return true;
}

static Dwarf *begin_dwarf(struct debug *debug, const struct elf_file *file)
{
	if (!file->elf || !unpack_sections(debug, file->elf))
		return NULL;
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* libdw looks for split DWARF beside the file, whose folder it learns from an open descriptor. */
static Dwarf *open_dwarf(struct debug *debug, const struct elf_file *file, const char *path)
{
	int fd = path && !file->copy ? file_open(AT_FDCWD, path, NULL) : -1;
	Dwarf *dwarf;

	if (fd >= 0 && elf_file_open_fd(&debug->file, fd) && debug->file.size == file->size &&
	    build_id_equal(&debug->file.id, &file->id))
		file = &debug->file;
	dwarf = begin_dwarf(debug, file);
	if (fd >= 0) {
		elf_cntl(debug->file.elf, ELF_C_FDDONE);
		close(fd);
	}
	return dwarf;
}

static bool try_shared(struct debug *debug, const char *path, const struct build_id *id)
{
	if (!elf_file_open(&debug->shared_file, path, NULL) &&
	    build_id_equal(&debug->shared_file.id, id)) {
		debug->shared_path = strdup(path);
		return true;
	}
	elf_file_close(&debug->shared_file);
	return false;
}

static bool find_shared(struct debug *debug, const char *from, const char *name,
			const struct build_id *id)
{
	const char *root = search_root(debug->image);
	char system[PATH_MAX], path[PATH_MAX];

	if (name[0] == '/')
		format_path(path, "%s%s", root, name);
	else
		format_path(path, "%.*s%s", (int)(basename(from) - from), from, name);
	if (try_shared(debug, path, id))
		return true;
	if (format_path(system, "%s/usr/lib/debug", root) &&
	    search_id_path(path, system, id, ".debug") && try_shared(debug, path, id))
		return true;
	return debuginfod_fetch(IMAGE_PART_DEBUG, id, path) && try_shared(debug, path, id);
}

/*
 * dwz moves what programs have in common to a further file. libdw would open that by itself, even
 * if it were a FIFO, so it is always given one. Failing the real file that is the main one, whose
 * line tables are still good.
 */
static void open_shared(struct debug *debug, const char *from)
{
	struct build_id id = {};
	const void *bytes;
	const char *name;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &name, &bytes);

	if (size > 0) {
		id.size = min(size, BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
		if (find_shared(debug, from ?: "", name, &id))
			debug->shared = begin_dwarf(debug, &debug->shared_file);
		debug->lacks_shared = !debug->shared;
	}
	dwarf_setalt(debug->dwarf, debug->shared ?: debug->dwarf);
}

bool debug_is_code(const struct debug *debug, u64 start, u64 end)
{
	const struct segment *segment = elf_file_segment(&debug->image->elf, start);

	return start > 1 && start < end && segment && segment->executable;
}

static bool add_range(struct code_ranges *ranges, struct code_range range)
{
	if (!array_reserve(ranges, 1))
		return false;
	ranges->items[ranges->nr++] = range;
	return true;
}

bool debug_add_ranges(struct debug *debug, Dwarf_Die *die, struct code_ranges *ranges, size_t index)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	bool any = false;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (ranges->nr >= RANGES_MAX)
			break;
		if (debug_is_code(debug, start, end))
			any |= add_range(ranges, (struct code_range){ start, end, index });
	}
	if (next)
		debug_damaged(debug);
	return any;
}

/* Units overlap where a linker has kept one of several copies of a function. */
void ranges_finish(struct code_ranges *ranges)
{
	size_t nr = 0;
	u64 end = 0;

	if (!array_radix_sort(ranges))
		array_free(ranges);
	array_for_each(range, ranges) {
		if (range->end <= end)
			continue;
		range->start = max(range->start, end);
		end = range->end;
		ranges->items[nr++] = *range;
	}
	ranges->nr = nr;
}

/* A unit need not say where its code is. Its line table then does. */
static void add_unit(struct debug *debug, Dwarf_Die *die)
{
	struct unit *unit = array_add(&debug->units);
	size_t index = debug->units.nr - 1;

	if (!unit)
		return;
	unit->die = *die;
	if (debug_add_ranges(debug, die, &debug->ranges, index) ||
	    dwarf_hasattr(die, DW_AT_ranges) || dwarf_hasattr(die, DW_AT_high_pc))
		return;
	unit_read_lines(debug, unit);
	array_for_each(run, &unit->lines)
		add_range(&debug->ranges, (struct code_range){ run->start, run->end, index });
}

static void list_units(struct debug *debug)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	u8 type;
	int ret;

	while (!(ret = dwarf_get_units(debug->dwarf, cu, &cu, NULL, &type, &die, NULL))) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_unit(debug, &die);
	}
	ranges_finish(&debug->ranges);
	if (ret < 0 || !debug->ranges.nr)
		debug_damaged(debug);
}

struct unit *debug_unit(const struct debug *debug, u64 address, struct span *span)
{
	const struct code_range *range = array_find_range(&debug->ranges, address, span);

	return range ? &debug->units.items[range->index] : NULL;
}

static const char *why_no_dwarf(const struct image *image)
{
	if (image->kind == IMAGE_KIND_KALLSYMS)
		return "has no line table: kallsyms gives only names, and lines need vmlinux";
	if (image->elf.header.e_type == ET_REL)
		return "gives only names: the line table of a module is not read";
	if (!image->elf.elf)
		return "gives only names, and no line table";
	return NULL;
}

void debug_load(struct image *image)
{
	const struct elf_file *file = &image->elf;
	const char *path = image->file;
	struct debug *debug;
	GElf_Shdr got;

	if (why_no_dwarf(image)) {
		if (!image->lines.nr && (image->symbols.nr || image->elf.elf))
			problem_set(image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_DEBUG_DATA, "%s %s",
				    image->path, why_no_dwarf(image));
		return;
	}
	if (!has_debug_data(file)) {
		file = search_debug(image);
		path = image->debug_file;
	}
	if (!has_debug_data(file)) {
		problem_not_found(
			image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_DEBUG_DATA,
			"has no line table or other debug data, and no debug file was found");
		return;
	}
	debug = calloc(1, sizeof(*debug));
	if (!debug)
		return;
	debug->image = image;
	index_init(debug);
	inline_init(debug);
	types_init(debug);
	debug->dwarf = open_dwarf(debug, file, path);
	if (!debug->dwarf) {
		debug_damaged(debug);
		debug_free(debug);
		return;
	}
	if (elf_file_section(&image->elf, ".got", &got) && got.sh_size)
		debug->got = (struct span){ got.sh_addr, got.sh_addr + got.sh_size - 1 };
	open_shared(debug, path);
	list_units(debug);
	image->debug = debug;
}

static void function_list_free(struct function_list *list)
{
	array_for_each(function, &list->functions) {
		array_free(&function->frame_ranges);
		array_free(&function->frames);
		array_free(&function->accesses);
	}
	array_free(&list->functions);
	array_free(&list->ranges);
}

static void unit_free(struct unit *unit)
{
	for (int reach = 0; reach < NR_WALK_REACHES; reach++)
		function_list_free(&unit->lists[reach]);
	array_free(&unit->lines);
}

void debug_free(struct debug *debug)
{
	if (!debug)
		return;
	array_for_each(unit, &debug->units)
		unit_free(unit);
	inline_free(debug);
	map_free(&debug->types);
	map_free(&debug->variable_types);
	map_free(&debug->accessed_types);
	map_free(&debug->read_for_data);
	map_free(&debug->variables);
	map_free(&debug->scopes);
	map_free(&debug->definitions);
	free(debug->shared_path);
	array_free(&debug->units);
	array_free(&debug->ranges);
	array_free(&debug->statements);
	dwarf_end(debug->dwarf);
	dwarf_end(debug->shared);
	elf_file_close(&debug->file);
	elf_file_close(&debug->shared_file);
	array_for_each(memory, &debug->owned)
		free(*memory);
	array_free(&debug->owned);
	free(debug);
}
