// SPDX-License-Identifier: MIT
/*
 * The kernel and its modules. Their names and code come from vmlinux and .ko files, or from the
 * kallsyms and kcore of a running kernel. Those two cover the kernel and its modules alike, so
 * they are an image of their own, which no mapping names. The programs' lock is held throughout.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/catalog.h"
#include "symbols/kallsyms.h"

#define KALLSYMS_MAX (256 << 20)
/* kallsyms has no sizes. This keeps a module's last symbol from claiming the gap after it. */
#define KALLSYMS_REACH (1 << 20)

static bool has_anchor(const struct image *image)
{
	return image->anchor && *image->anchor && image->start;
}

static enum symbol_rank rank_of(char type)
{
	if (type == 'T')
		return RANK_GLOBAL;
	return type == 't' ? RANK_LOCAL : RANK_WEAK;
}

static void add_symbol(struct image *image, const struct kallsyms_symbol *from)
{
	u64 reach = min(KALLSYMS_REACH, UINT64_MAX - from->address);

	if (has_anchor(image) && !strcmp(from->name, image->anchor) && !from->in_module)
		image->slide = image->start - from->address;
	if (strchr("TtWwDdBbRr", from->type) && from->name[0] != '$')
		symbols_add(image, (struct symbol){ .start = from->address,
						    .end = from->address + reach,
						    .raw_name = from->name,
						    .rank = rank_of(from->type),
						    .is_data = !from->is_code });
}

/* Takes over @text, which may be NULL. */
static bool take_kallsyms(struct image *image, char *text, const char *origin)
{
	struct kallsyms_symbol symbol;
	bool hidden = false;

	if (!text)
		return false;
	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
		if (!kallsyms_parse(line, &symbol))
			continue;
		if (symbol.address)
			add_symbol(image, &symbol);
		hidden |= !symbol.address;
	}
	if (image->symbols.nr) {
		image->text = text;
		image->status = IMAGE_NO_CODE;
		return true;
	}
	free(text);
	if (hidden)
		problem_set(
			image, IMAGE_PART_FILE, IMAGE_CAUSE_HIDDEN_ADDRESSES,
			"the addresses in %s are hidden (all zero): read it as root, with kernel.kptr_restrict below 2",
			origin);
	else
		problem_set(
			image, IMAGE_PART_FILE, IMAGE_CAUSE_NOT_ELF,
			"%s is not kallsyms: no line reads ADDRESS TYPE NAME, in ASCII or UTF-8",
			origin);
	return false;
}

static bool try_kallsyms(struct image *image, const char *directory, const char *name)
{
	char path[PATH_MAX];

	if (!directory || !format_path(path, "%s%s", directory, name) ||
	    !take_kallsyms(image, file_read(AT_FDCWD, path, KALLSYMS_MAX, NULL, NULL), path))
		return false;
	image->file = strdup(path);
	return true;
}

static bool try_kcore(struct image *image)
{
	const char *directory = image->catalog->hints[IMAGE_KCORE_DIR];
	char path[PATH_MAX];

	if (!try_kallsyms(image, directory, "/kallsyms"))
		return false;
	if (format_path(path, "%s/kcore", directory) && !elf_file_open(&image->elf, path, NULL))
		image->status = IMAGE_FOUND;
	return true;
}

static bool is_running(const struct image *image)
{
	struct build_id running;

	if (!build_id_is_set(&image->id))
		return search_is_this_kernel(image);
	return build_id_of_kernel(&running) && build_id_equal(&running, &image->id);
}

/* A copy from this boot may be older than a module, so the running kernel's own is better. */
static bool try_this_boot(struct image *image)
{
	if (!has_anchor(image) || !try_kallsyms(image, "/proc/kallsyms", ""))
		return false;
	if (!image->slide)
		return true;
	array_free(&image->symbols);
	free(image->text);
	free(image->file);
	image->text = image->file = NULL;
	image->slide = 0;
	return false;
}

static bool find_kallsyms(struct image *image)
{
	const struct bytes *recorded = &image->catalog->kallsyms_text;
	char path[PATH_MAX];

	if (try_kcore(image) || try_kallsyms(image, image->catalog->hints[IMAGE_KALLSYMS], ""))
		return true;
	if (recorded->nr && take_kallsyms(image, strndup((char *)recorded->items, recorded->nr),
					  "the recording's kallsyms"))
		return true;
	if (*search_root(image) && try_kallsyms(image, search_root(image), "/proc/kallsyms"))
		return true;
	if (search_cache_path(image, "/kallsyms", path) && !access(path, R_OK)) {
		if ((is_running(image) && try_this_boot(image)) || try_kallsyms(image, path, ""))
			return true;
	}
	return is_running(image) && try_kallsyms(image, "/proc/kallsyms", "");
}

/* The image of kallsyms and kcore. Its status says whether they were found. NULL with no kernel. */
static struct image *kallsyms_image(struct catalog *catalog)
{
	const struct image *kernel = catalog->kernel;
	struct image *image;

	if (catalog->kallsyms || !kernel)
		return catalog->kallsyms;
	image = image_new(catalog, KERNEL_PATH, IMAGE_KIND_KALLSYMS);
	if (!image)
		return NULL;
	image->id = kernel->id;
	image->anchor = kernel->anchor;
	image->start = kernel->start;
	image->program = image;
	image->loaded[IMAGE_PART_FILE] = true;
	if (!find_kallsyms(image))
		image->status = IMAGE_MISSING;
	catalog->kallsyms = image;
	return image;
}

static bool use_kallsyms(struct image *image)
{
	struct image *kallsyms = kallsyms_image(image->catalog);
	const struct problem *problem;

	if (!kallsyms)
		return false;
	if (kallsyms->status == IMAGE_MISSING) {
		problem = &kallsyms->problems[IMAGE_PART_FILE];
		if (problem->text)
			problem_set(image, IMAGE_PART_FILE, problem->cause, "%s", problem->text);
		return false;
	}
	image->host = kallsyms;
	image->status = kallsyms->status;
	image->slide = kallsyms->slide;
	return true;
}

/* With no build ID to check, this machine's files will do only if it made the recording. */
static bool find_vmlinux(struct image *image)
{
	const char *release = image->catalog->hints[IMAGE_RELEASE] ?: "";
	const char *root = search_root(image);

	if (search_try_cache(image, "/elf"))
		return true;
	if (!*root && !build_id_is_set(&image->id) && !search_is_this_kernel(image))
		return false;
	return search_try_file(image, "%s/vmlinux", root) ||
	       search_try_file(image, "%s/usr/lib/debug/boot/vmlinux-%s", root, release) ||
	       search_try_file(image, "%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release) ||
	       search_try_file(image, "%s/lib/modules/%s/build/vmlinux", root, release) ||
	       search_try_file(image, "%s/boot/vmlinux-%s", root, release) ||
	       search_try_servers(image) || image->elf.elf;
}

/* Where the recording does not say where the kernel was, a kallsyms that was given does. */
static void place_vmlinux(struct image *image)
{
	const char *const *hints = image->catalog->hints;
	const char *anchor = has_anchor(image) ? image->anchor : "_stext";
	u64 linked = elf_file_symbol_address(&image->elf, anchor);
	u64 ran = has_anchor(image) ? image->start : 0;
	struct image *kallsyms = NULL;

	if (hints[IMAGE_KCORE_DIR] || (!ran && hints[IMAGE_KALLSYMS]))
		kallsyms = kallsyms_image(image->catalog);
	if (kallsyms && kallsyms->status == IMAGE_FOUND) {
		image->code = kallsyms;
		image->status = IMAGE_FOUND;
	}
	for (size_t i = 0; !ran && kallsyms && i < kallsyms->symbols.nr; i++) {
		if (!strcmp(kallsyms->symbols.items[i].raw_name, anchor))
			ran = kallsyms->symbols.items[i].start;
	}
	if (linked && ran)
		image->slide = ran - linked;
	else
		image->risk =
			"the recording does not say where the kernel was loaded, so vmlinux is used at its link address; if the kernel was moved (KASLR), its names are wrong";
}

/* kcore comes before a vmlinux that was not asked for, as it has the code that really ran. */
void kernel_search(struct image *image)
{
	const char *const *hints = image->catalog->hints;

	if (hints[IMAGE_VMLINUX])
		search_try_file(image, "%s", hints[IMAGE_VMLINUX]);
	if (!image->elf.elf && (hints[IMAGE_KCORE_DIR] || hints[IMAGE_KALLSYMS]) &&
	    use_kallsyms(image))
		return;
	if (image->elf.elf || find_vmlinux(image))
		place_vmlinux(image);
	else if (!use_kallsyms(image))
		simpleperf_search(image);
}

/* Modules move on their own, so only the kallsyms of the very same boot can place them. */
static bool kallsyms_covers(const struct image *module)
{
	struct image *kallsyms = kallsyms_image(module->catalog);
	struct span same = { 0, UINT64_MAX };
	const struct symbol *symbol;

	if (!kallsyms || kallsyms->status == IMAGE_MISSING || kallsyms->slide)
		return false;
	symbol = image_symbol_span(kallsyms, module->start, &same);
	return (symbol && symbol->start == module->start) ||
	       (same.last < module->end - 1 && image_find_symbol(kallsyms, same.last + 1));
}

void module_search(struct image *image)
{
	if (kallsyms_covers(image) && use_kallsyms(image))
		return;
	search_program(image);
	/* A .ko starts with .text. Its branches are not yet linked, so it gives only names. */
	if (image->elf.elf) {
		image->status = IMAGE_NO_CODE;
		image->slide = image->start;
	}
}

/* Code that the kernel made at run time, such as a BPF program. Its path is its one symbol. */
void ksymbol_search(struct image *image)
{
	symbols_add(image, (struct symbol){ .end = image->end - image->start,
					    .raw_name = image->path,
					    .rank = RANK_GLOBAL });
	image->slide = image->start;
	image->status = IMAGE_NO_CODE;
}
