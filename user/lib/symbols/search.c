// SPDX-License-Identifier: MIT
/* Where the files of programs, the vDSO and separate debug data are looked for. */
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "symbols/catalog.h"

#define CRC32_POLYNOMIAL 0xedb88320

static __printf(2, 3) bool format_path(char *path, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, PATH_MAX, format, args);
	va_end(args);
	return length < PATH_MAX;
}

static bool take_if_right(struct image *image)
{
	if (build_id_is_set(&image->id) && !build_id_equal(&image->id, &image->elf.id)) {
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_OTHER_BUILD,
			    "%s is not the build that was recorded: its build ID differs",
			    image->file ?: image->path);
		elf_file_close(&image->elf);
		return false;
	}
	problem_clear(image, IMAGE_PART_FILE);
	image->status = IMAGE_FOUND;
	return true;
}

/* A debug file has a program's ID and segments, but none of its code. */
static bool has_code(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".text", &header) ||
	       !elf_file_section(file, ".debug_line", &header);
}

bool search_try_file(struct image *image, const char *format, ...)
{
	va_list args;
	char *path;
	int ret;

	va_start(args, format);
	ret = vasprintf(&path, format, args);
	va_end(args);
	if (ret < 0)
		return false;
	ret = elf_file_open(&image->elf, path, NULL);
	if (!ret && !has_code(&image->elf)) {
		elf_file_close(&image->elf);
		ret = -ENOEXEC;
	}
	if (ret == -EACCES)
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_DENIED,
			    "%s cannot be read: permission denied", path);
	if (ret && ret != -ENOEXEC) {
		free(path);
		return false;
	}
	free(image->file);
	image->file = path;
	image->status = IMAGE_WRONG;
	if (ret)
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_NOT_ELF, "%s is not a program",
			    path);
	return !ret && take_if_right(image);
}

const char *search_root(const struct image *image)
{
	return image->catalog->hints[IMAGE_SYMFS] ?: "";
}

static bool id_path(char *path, const char *directory, const struct build_id *id, const char *tail)
{
	char hex[2 * BUILD_ID_MAX + 1];

	return build_id_is_set(id) && format_path(path, "%s/.build-id/%.2s/%s%s", directory,
						  build_id_text(id, hex), hex + 2, tail);
}

static bool cache_directory(const struct image *image, char *path)
{
	const char *directory = image->catalog->hints[IMAGE_BUILD_ID_DIR];

	directory = directory ?: secure_getenv("PERF_BUILDID_DIR");
	if (directory)
		return format_path(path, "%s", directory);
	return format_path(path, "%s/.debug", secure_getenv("HOME") ?: "");
}

bool search_cache_path(const struct image *image, const char *leaf, char *path)
{
	char cache[PATH_MAX];

	return cache_directory(image, cache) &&
	       id_path(path, cache, image->elf.id.size ? &image->elf.id : &image->id, leaf);
}

/* An ID that ends in zeros may be a shorter one with padding, so each length is tried. */
static bool try_cache_in(struct image *image, const char *cache, const char *leaf)
{
	char path[PATH_MAX], hex[2 * BUILD_ID_MAX + 1];
	struct build_id id = image->id;

	for (; id.size && id_path(path, cache, &id, ""); id.size--) {
		/* In old caches the link leads to the file itself. */
		if (search_try_file(image, "%s%s", path, leaf) ||
		    search_try_file(image, "%s", path) ||
		    search_try_file(image, "%s/%s/%s%s", cache, image->path,
				    build_id_text(&id, hex), leaf))
			return true;
		if (id.bytes[id.size - 1])
			break;
	}
	return false;
}

bool search_try_cache(struct image *image, const char *leaf)
{
	char cache[PATH_MAX];

	if (*search_root(image) && format_path(cache, "%s/.debug", search_root(image)) &&
	    try_cache_in(image, cache, leaf))
		return true;
	return cache_directory(image, cache) && try_cache_in(image, cache, leaf);
}

/* With a symfs, this machine's file at the recorded path is some other program. */
void search_program(struct image *image)
{
	const char *root = search_root(image);
	const char *slash = *root && image->path[0] != '/' ? "/" : "";

	if (search_try_file(image, "%s%s%s", root, slash, image->path))
		return;
	if (!*root || !search_try_file(image, "%s/%s", root, image_name(image)))
		search_try_cache(image, "/elf");
}

/* For a recording that gives no build ID to go by. */
bool search_is_this_kernel(const struct image *image)
{
	const char *const *hints = image->catalog->hints;
	struct utsname host;

	return hints[IMAGE_RELEASE] && hints[IMAGE_ARCH] && !uname(&host) &&
	       !strcmp(hints[IMAGE_RELEASE], host.release) &&
	       !strcmp(hints[IMAGE_ARCH], host.machine);
}

static bool try_memory(struct image *image, const void *data, size_t size)
{
	return size && elf_file_copy(&image->elf, data, size) && take_if_right(image);
}

void search_vdso(struct image *image)
{
	const Elf64_Ehdr *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
	const struct bytes *recorded = &image->catalog->vdso;

	if (try_memory(image, recorded->items, recorded->nr) || search_try_cache(image, "/vdso"))
		return;
	if (*search_root(image) && search_try_file(image, "%s/[vdso]", search_root(image)))
		return;
	if (ours && (build_id_is_set(&image->id) || search_is_this_kernel(image)))
		try_memory(image, ours, ours->e_shoff + ours->e_shnum * ours->e_shentsize);
}

static u32 file_crc32(const struct elf_file *file)
{
	u32 table[256], crc = UINT32_MAX;

	for (u32 i = 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (size_t i = 0; i < file->size; i++)
		crc = crc >> 8 ^ table[(u8)crc ^ file->data[i]];
	return ~crc;
}

/* Only a program with no build ID relies on the checksum in its debug link. */
static bool try_debug(struct image *image, const char *path, u32 crc)
{
	struct elf_file *debug = &image->debug;
	GElf_Shdr header;

	if (elf_file_open(debug, path, NULL))
		return false;
	if (elf_file_section(debug, ".symtab", &header) &&
	    (image->elf.id.size ? build_id_equal(&image->elf.id, &debug->id) :
				  file_crc32(debug) == crc))
		return true;
	elf_file_close(debug);
	return false;
}

static bool try_debug_link(struct image *image, const char *system)
{
	const char *file = image->file ?: "";
	const char *slash = strrchr(file, '/');
	int here = slash ? slash + 1 - file : 0;
	int there = image_name(image) - image->path;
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

static bool find_debug(struct image *image)
{
	char system[PATH_MAX], path[PATH_MAX];

	if (!format_path(system, "%s/usr/lib/debug", search_root(image)))
		return false;
	return (id_path(path, system, &image->elf.id, ".debug") && try_debug(image, path, 0)) ||
	       try_debug_link(image, system) ||
	       (search_cache_path(image, "/debug", path) && try_debug(image, path, 0)) ||
	       (search_cache_path(image, "/elf", path) && try_debug(image, path, 0));
}

struct elf_file *search_debug(struct image *image, const char *section)
{
	GElf_Shdr header;

	if (elf_file_section(&image->elf, section, &header))
		return &image->elf;
	return image->debug.elf || find_debug(image) ? &image->debug : &image->elf;
}
