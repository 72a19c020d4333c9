// SPDX-License-Identifier: MIT
/* Where the files of programs, libraries and the vDSO are looked for. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/catalog.h"

/* The kernel adds this to the path of a file that was removed or replaced. */
#define DELETED " (deleted)"

bool format_path(char *path, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, PATH_MAX, format, args);
	va_end(args);
	return length < PATH_MAX;
}

static void set_file(struct image *image, const char *path)
{
	free(image->file);
	image->file = path ? strdup(path) : NULL;
}

static void refuse(struct image *image, const char *path, enum image_cause cause, const char *why)
{
	if (image->elf.elf || cause <= image->problems[IMAGE_PART_FILE].cause)
		return;
	problem_set(image, IMAGE_PART_FILE, cause, "%s %s", path ?: image->path, why);
	set_file(image, path);
	image->status = IMAGE_WRONG;
}

/*
 * Takes over @file, and returns true if it ends the search. A debug file, or one that is cut short,
 * is kept only until a whole one turns up.
 */
static bool take_file(struct image *image, struct elf_file *file, const char *path)
{
	bool whole = !file->is_cut && !file->lacks_code;
	bool right = !build_id_is_set(&image->id) || build_id_equal(&image->id, &file->id);

	if (!right && file->is_cut && !file->id.size)
		refuse(image, path, IMAGE_CAUSE_CUT_SHORT, "is cut short");
	else if (!right)
		refuse(image, path, IMAGE_CAUSE_OTHER_BUILD,
		       "is not the build that was recorded: its build ID differs");
	if (!right || (image->elf.elf && !whole)) {
		elf_file_close(file);
		return false;
	}
	elf_file_close(&image->elf);
	image->elf = *file;
	set_file(image, path);
	image->status = file->lacks_code ? IMAGE_NO_CODE : IMAGE_FOUND;
	problem_clear(image, IMAGE_PART_FILE);
	if (file->is_cut)
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_CUT_SHORT, "%s is cut short",
			    path ?: image->path);
	return whole;
}

/* A compressed module, or a library inside an APK. */
static bool open_packed(struct image *image, struct elf_file *file, const char *path)
{
	struct mapped_file packed;
	bool ok;

	if ((image->kind != IMAGE_KIND_MODULE && !image->in_apk) ||
	    file_map(&packed, AT_FDCWD, path, NULL))
		return false;
	if (image->in_apk)
		ok = apk_open(image, &packed, file);
	else
		ok = elf_file_unpack(file, packed.data, packed.size);
	file_unmap(&packed);
	return ok;
}

bool search_try_file(struct image *image, const char *format, ...)
{
	struct elf_file file;
	char path[PATH_MAX];
	va_list args;
	int ret;

	va_start(args, format);
	ret = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (ret >= PATH_MAX)
		return false;
	ret = elf_file_open(&file, path, NULL);
	if (!ret || (ret == -ENOEXEC && open_packed(image, &file, path)))
		return take_file(image, &file, path);
	if (ret == -ENOEXEC)
		refuse(image, path, IMAGE_CAUSE_NOT_ELF,
		       image->in_apk ? "has no uncompressed library where the recording says" :
				       "is not a program");
	/* A closed folder that the file might be in, such as another user's cache, says nothing. */
	if (ret == -EACCES && (!strcmp(path, image->path) || !access(path, F_OK)))
		problem_set(image, IMAGE_PART_FILE, IMAGE_CAUSE_DENIED,
			    "%s cannot be read: permission denied", path);
	return false;
}

const char *search_root(const struct image *image)
{
	return image->catalog->hints[IMAGE_SYMFS] ?: "";
}

bool search_id_path(char *path, const char *directory, const struct build_id *id, const char *tail)
{
	char hex[2 * BUILD_ID_MAX + 1];

	return build_id_is_set(id) && format_path(path, "%s/.build-id/%.2s/%s%s", directory,
						  build_id_text(id, hex), hex + 2, tail);
}

static bool cache_directory(const struct image *image, char *path)
{
	const char *directory = image->catalog->hints[IMAGE_BUILD_ID_DIR];

	if (!directory)
		directory = secure_getenv("PERF_BUILDID_DIR");
	if (directory)
		return format_path(path, "%s", directory);
	return format_path(path, "%s/.debug", secure_getenv("HOME") ?: "");
}

bool search_cache_path(const struct image *image, const char *leaf, char *path)
{
	char cache[PATH_MAX];

	return cache_directory(image, cache) &&
	       search_id_path(path, cache, image->elf.id.size ? &image->elf.id : &image->id, leaf);
}

/* An ID that ends in zeros may be a shorter one with padding, so each length is tried. */
static bool shorten_id(struct build_id *id)
{
	return id->size > 1 && !id->bytes[--id->size];
}

static bool try_cache_in(struct image *image, const char *cache, const char *leaf)
{
	char path[PATH_MAX], hex[2 * BUILD_ID_MAX + 1];
	struct build_id id = image->id;

	do {
		if (!search_id_path(path, cache, &id, ""))
			return false;
		/* In old caches the link leads to the file itself. */
		if (search_try_file(image, "%s%s", path, leaf) ||
		    search_try_file(image, "%s", path) ||
		    search_try_file(image, "%s/%s/%s%s", cache, image->path,
				    build_id_text(&id, hex), leaf))
			return true;
	} while (shorten_id(&id));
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

bool search_try_servers(struct image *image)
{
	struct build_id id = image->id;
	char path[PATH_MAX];

	if (!build_id_is_set(&id))
		return false;
	do {
		if (debuginfod_fetch(IMAGE_PART_FILE, &id, path) &&
		    search_try_file(image, "%s", path))
			return true;
		if (!image->elf.elf && debuginfod_fetch(IMAGE_PART_DEBUG, &id, path) &&
		    search_try_file(image, "%s", path))
			return true;
	} while (shorten_id(&id));
	return false;
}

/* While a process lives, its own view of the files is in /proc, whatever its mount namespace. */
static bool try_process(struct image *image, s32 pid, const char *path)
{
	if (pid <= 0 || !search_try_file(image, "/proc/%d/root%s", pid, path))
		return false;
	image->root_pid = pid;
	return true;
}

/* A debug file gives names and lines even when its program is gone. */
static void try_debug_alone(struct image *image)
{
	char system[PATH_MAX], path[PATH_MAX];

	if (format_path(system, "%s/usr/lib/debug", search_root(image)) &&
	    search_id_path(path, system, &image->id, ".debug"))
		search_try_file(image, "%s", path);
	if (!image->elf.elf && search_cache_path(image, "/debug", path))
		search_try_file(image, "%s", path);
}

/* The file that holds the image. What replaced a deleted file will do only if IDs can be compared. */
bool search_path_on_disk(const struct image *image, char *path)
{
	const char *end = image->in_apk ? strstr(image->path, APK_SEPARATOR) : NULL;
	size_t length = end ? (size_t)(end - image->path) : strlen(image->path);

	if (build_id_is_set(&image->id) && length > strlen(DELETED) &&
	    !strcmp(image->path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	return format_path(path, "%.*s", (int)length, image->path);
}

/* With a symfs, this machine's file at the recorded path is some other program. */
static bool find_program(struct image *image, const char *path)
{
	const char *root = search_root(image);

	if (search_try_file(image, "%s%s%s", root, *root && path[0] != '/' ? "/" : "", path) ||
	    (*root && search_try_file(image, "%s/%s", root, basename(path))))
		return true;
	/* Anywhere else, only the build ID shows that a file is the right one. */
	if (!build_id_is_set(&image->id))
		return false;
	if (search_try_cache(image, "/elf") || try_process(image, image->first_pid, path))
		return true;
	if (image->last_pid != image->first_pid && try_process(image, image->last_pid, path))
		return true;
	try_debug_alone(image);
	return search_try_servers(image);
}

void search_program(struct image *image)
{
	char path[PATH_MAX];

	if (search_path_on_disk(image, path) && !find_program(image, path) && !image->elf.elf)
		simpleperf_search(image);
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

/* This machine's vDSO is only a guess, so if it is another build the right one is just missing. */
static bool try_own_vdso(struct image *image)
{
	const Elf64_Ehdr *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct elf_file file;

	if (!ours || !elf_file_copy(&file, ours, ours->e_shoff + ours->e_shnum * ours->e_shentsize))
		return false;
	if (build_id_is_set(&image->id) ? build_id_equal(&image->id, &file.id) :
					  search_is_this_kernel(image))
		return take_file(image, &file, NULL);
	elf_file_close(&file);
	return false;
}

void search_vdso(struct image *image)
{
	const struct bytes *recorded = &image->catalog->vdso;
	struct elf_file file;

	if (elf_file_copy(&file, recorded->items, recorded->nr) && take_file(image, &file, NULL))
		return;
	if (search_try_cache(image, "/vdso"))
		return;
	if (*search_root(image) && search_try_file(image, "%s/[vdso]", search_root(image)))
		return;
	if (!try_own_vdso(image) && !search_try_servers(image) && !image->elf.elf)
		simpleperf_search(image);
}
