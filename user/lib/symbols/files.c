// SPDX-License-Identifier: MIT
/* The files that an image uses, each with the place below a symfs where a search finds it again. */
#include <elfutils/libdwelf.h>
#include <limits.h>

#include "symbols/debug.h"

struct listing {
	int (*take)(void *arg, const char *name, const char *path, const void *data, size_t size);
	void *arg;
	int ret;
};

static void list(struct listing *listing, const char *name, const char *path,
		 const struct elf_file *file)
{
	if (listing->ret || (!path && !file))
		return;
	name += strspn(name, "/");
	/* A search also tries the last part of a path alone. */
	if (!strncmp(name, "../", 3) || strstr(name, "/../"))
		name = basename(name);
	listing->ret = listing->take(listing->arg, name, path, path ? NULL : file->data,
				     path ? 0 : file->size);
}

static void list_kallsyms(struct listing *listing, const struct image *kallsyms)
{
	char path[PATH_MAX];

	if (!kallsyms->elf.elf) {
		list(listing, "proc/kallsyms", kallsyms->file, NULL);
		return;
	}
	list(listing, "kcore_dir/kallsyms", kallsyms->file, NULL);
	if (format_path(path, "%s/kcore", kallsyms->catalog->hints[IMAGE_KCORE_DIR]))
		list(listing, "kcore_dir/kcore", path, NULL);
}

static void list_jit(struct listing *listing, const struct image *image)
{
	char name[PATH_MAX];

	if (image->jitdump.size)
		list(listing, catalog_jitdump(image->catalog, image->first_pid), image->file, NULL);
	else if (format_path(name, "tmp/perf-%d.map", image->first_pid))
		list(listing, name, image->file, NULL);
}

static bool program_name(const struct image *image, char *name)
{
	if (build_id_is_set(&image->id) && !image->in_apk)
		return search_id_path(name, ".debug", &image->id,
				      image->kind == IMAGE_KIND_VDSO ? "/vdso" : "/elf");
	if (image->kind == IMAGE_KIND_KERNEL)
		return format_path(name, "vmlinux");
	return search_path_on_disk(image, name);
}

/* @beside is the name of the program's own file. */
static void list_debug_files(struct listing *listing, const struct image *program,
			     const char *beside)
{
	const struct debug *debug = program->debug;
	char name[PATH_MAX];
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(program->elf.elf, &crc);

	if (search_id_path(name, "usr/lib/debug", &program->elf.id, ".debug") ||
	    (link && format_path(name, "%.*s%s", (int)(basename(beside) - beside), beside, link)))
		list(listing, name, program->debug_file, NULL);
	if (debug && search_id_path(name, "usr/lib/debug", &debug->shared_file.id, ".debug"))
		list(listing, name, debug->shared_path, NULL);
}

int image_files(struct image *image,
		int (*take)(void *arg, const char *name, const char *path, const void *data,
			    size_t size),
		void *arg)
{
	struct listing listing = { .take = take, .arg = arg };
	struct image *program = image_holder(image, IMAGE_PART_SYMBOLS);
	char name[PATH_MAX];

	if (image->code->kind == IMAGE_KIND_KALLSYMS)
		list_kallsyms(&listing, image->code);
	if (image->kind == IMAGE_KIND_ANONYMOUS)
		list_jit(&listing, image);
	if (!program->elf.elf || program->kind == IMAGE_KIND_KALLSYMS || !program_name(image, name))
		return listing.ret;
	list(&listing, name, image->in_apk ? image->file : program->file, &program->elf);
	image_load_part(program, IMAGE_PART_DEBUG);
	list_debug_files(&listing, program, name);
	return listing.ret;
}
