// SPDX-License-Identifier: MIT
/* Where a stripped program's separate debug file is looked for. The image's lock is held. */
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <zlib.h>

#include "symbols/catalog.h"

/* Only a program with no build ID relies on the checksum in its debug link. */
static bool is_debug_file_of(const struct image *image, const struct elf_file *file, u32 crc)
{
	if (!elf_file_section(file, ".symtab", NULL) && !has_debug_data(file))
		return false;
	if (image->elf.id.size)
		return build_id_equal(&image->elf.id, &file->id);
	return crc32_z(0, file->data, file->size) == crc;
}

/* A file that has symbols but no DWARF is kept only until a better one turns up. */
static bool try_debug(struct image *image, const char *path, u32 crc)
{
	struct elf_file file;

	if (elf_file_open(&file, path, NULL))
		return false;
	if (!is_debug_file_of(image, &file, crc) ||
	    (image->debug_elf.elf && !has_debug_data(&file))) {
		elf_file_close(&file);
		return false;
	}
	elf_file_close(&image->debug_elf);
	image->debug_elf = file;
	free(image->debug_file);
	image->debug_file = strdup(path);
	return has_debug_data(&file);
}

static bool try_debug_link(struct image *image, const char *system)
{
	const char *file = image->file ?: "";
	int here = basename(file) - file;
	int there = basename(image->path) - image->path;
	char path[PATH_MAX];
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(image->elf.elf, &crc);

	if (!link)
		return false;
	return (format_path(path, "%.*s%s", here, file, link) && try_debug(image, path, crc)) ||
	       (format_path(path, "%.*s.debug/%s", here, file, link) &&
		try_debug(image, path, crc)) ||
	       (format_path(path, "%s/%.*s%s", system, there, image->path, link) &&
		try_debug(image, path, crc));
}

static bool try_system(struct image *image, const char *system)
{
	char path[PATH_MAX];

	if (search_id_path(path, system, &image->elf.id, ".debug") && try_debug(image, path, 0))
		return true;
	return try_debug_link(image, system);
}

static bool try_cache(struct image *image, const char *leaf)
{
	char cache[PATH_MAX], path[PATH_MAX];

	if (*search_root(image) && format_path(cache, "%s/.debug", search_root(image)) &&
	    search_id_path(path, cache, &image->elf.id, leaf) && try_debug(image, path, 0))
		return true;
	return search_cache_path(image, leaf, path) && try_debug(image, path, 0);
}

static bool find_debug(struct image *image)
{
	char path[PATH_MAX];

	if (format_path(path, "%s/usr/lib/debug", search_root(image)) && try_system(image, path))
		return true;
	if (image->root_pid && format_path(path, "/proc/%d/root/usr/lib/debug", image->root_pid) &&
	    try_system(image, path))
		return true;
	if (try_cache(image, "/debug") || try_cache(image, "/elf"))
		return true;
	return debuginfod_fetch(IMAGE_PART_DEBUG, &image->elf.id, path) &&
	       try_debug(image, path, 0);
}

bool has_debug_data(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_line", NULL) ||
	       elf_file_section(file, ".zdebug_line", NULL);
}

struct elf_file *search_debug(struct image *image)
{
	if (!image->searched_debug && image->elf.elf)
		find_debug(image);
	image->searched_debug = true;
	return &image->debug_elf;
}
