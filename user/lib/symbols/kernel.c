// SPDX-License-Identifier: MIT
/* The kernel and its modules: kallsyms, kcore and vmlinux, wherever the kernel was loaded. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "symbols/catalog.h"

#define KALLSYMS_MAX (256 << 20)
/* kallsyms has no sizes. This keeps the last of a module from claiming the gap after it. */
#define KALLSYMS_REACH (1 << 20)

/* Lines are "ADDRESS TYPE NAME", then a tab and "[MODULE]" for those of modules. */
static char *parse_line(char *line, u64 *address, char *type, char **name)
{
	char *end = strchrnul(line, '\n');
	char *after = line;

	*address = *line > ' ' ? strtoull(line, &after, 16) : 0;
	*type = '\0';
	if (*address && end - after > 3 && after[0] == ' ' && after[2] == ' ') {
		*type = after[1];
		*name = after + 3;
	}
	return *end ? end + 1 : end;
}

static size_t name_length(const char *name)
{
	return strcspn(name, " \t\r\n");
}

/* 0 if @wanted is not there, or if this user may not see addresses. NULL matches any name. */
static u64 kallsyms_address(char *text, const char *wanted)
{
	while (*text) {
		char type, *name;
		u64 address;

		text = parse_line(text, &address, &type, &name);
		if (type && (!wanted || (name_length(name) == strlen(wanted) &&
					 !strncmp(name, wanted, strlen(wanted)))))
			return address;
	}
	return 0;
}

void kallsyms_read(struct image *image)
{
	for (char *text = image->kallsyms; *text;) {
		struct symbol *symbol;
		char type, *name;
		u64 address;

		text = parse_line(text, &address, &type, &name);
		if (!type || !strchr("TtWwDdBbRr", type) || name[0] == '$')
			continue;
		symbol = array_add(&image->symbols);
		if (!symbol)
			return;
		name[name_length(name)] = '\0';
		symbol->raw_name = name;
		symbol->start = address;
		symbol->end = address + min(KALLSYMS_REACH, UINT64_MAX - address);
		symbol->rank = type == 'T' ? RANK_GLOBAL : type == 't' ? RANK_LOCAL : RANK_WEAK;
		symbol->is_data = !strchr("TtWw", type);
	}
}

static bool has_anchor(const struct image *image)
{
	return image->anchor && *image->anchor && image->start;
}

static bool try_kallsyms(struct image *image, const char *directory, const char *name)
{
	char path[PATH_MAX], *text;
	u64 anchor;

	if (!directory || snprintf(path, sizeof(path), "%s%s", directory, name) >= PATH_MAX)
		return false;
	text = file_read(AT_FDCWD, path, KALLSYMS_MAX, NULL, NULL);
	if (!text || !kallsyms_address(text, NULL)) {
		free(text);
		return false;
	}
	anchor = has_anchor(image) ? kallsyms_address(text, image->anchor) : 0;
	image->slide = anchor ? image->start - anchor : 0;
	image->kallsyms = text;
	image->status = IMAGE_NO_CODE;
	free(image->file);
	image->file = strdup(path);
	return true;
}

static bool try_kcore(struct image *image)
{
	const char *directory = image->catalog->hints[IMAGE_KCORE_DIR];
	char path[PATH_MAX];

	if (!try_kallsyms(image, directory, "/kallsyms"))
		return false;
	snprintf(path, sizeof(path), "%s/kcore", directory);
	if (!elf_file_open(&image->elf, path, NULL))
		image->status = IMAGE_FOUND;
	return true;
}

static u64 elf_symbol_address(const struct elf_file *file, const char *wanted)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".symtab", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);

		if (name && !strcmp(name, wanted))
			return symbol.st_value;
	}
	return 0;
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
	       search_try_file(image, "%s/boot/vmlinux-%s", root, release);
}

static bool is_running(const struct image *image)
{
	struct build_id running;

	if (!build_id_is_set(&image->id))
		return search_is_this_kernel(image);
	return build_id_of_kernel(&running) && build_id_equal(&running, &image->id);
}

static void find_kallsyms(struct image *image)
{
	char path[PATH_MAX];

	if (search_cache_path(image, "/kallsyms", path) && try_kallsyms(image, path, ""))
		return;
	if (*search_root(image) && try_kallsyms(image, search_root(image), "/proc/kallsyms"))
		return;
	if (is_running(image))
		try_kallsyms(image, "/proc/kallsyms", "");
}

/* kcore comes first because it has the code as the kernel patched it. */
void kernel_load(struct image *image)
{
	const char *const *hints = image->catalog->hints;
	u64 anchor;

	if (try_kcore(image))
		return;
	if (!(hints[IMAGE_VMLINUX] && search_try_file(image, "%s", hints[IMAGE_VMLINUX]))) {
		if (try_kallsyms(image, hints[IMAGE_KALLSYMS], ""))
			return;
		if (!find_vmlinux(image)) {
			find_kallsyms(image);
			return;
		}
	}
	anchor = has_anchor(image) ? elf_symbol_address(&image->elf, image->anchor) : 0;
	image->slide = anchor ? image->start - anchor : 0;
}

/* Modules move on their own, so only the kallsyms of the very same boot can place them. */
static bool kallsyms_covers(struct image *kernel, const struct image *module)
{
	const struct symbol *symbol;

	if (!kernel)
		return false;
	program_choose(kernel);
	__atomic_store_n(&kernel->loaded[IMAGE_PART_FILE], true, __ATOMIC_RELEASE);
	if (!kernel->kallsyms || kernel->slide)
		return false;
	symbol = image_find_symbol(kernel, module->end - 1);
	if (symbol && symbol->start >= module->start)
		return true;
	symbol = image_find_symbol(kernel, module->start);
	return symbol && symbol->start == module->start;
}

/* Called with the module's lock held. The kernel's loaders never take a module's. */
void module_load(struct image *image)
{
	struct image *kernel = image->catalog->kernel;

	if (kallsyms_covers(kernel, image)) {
		image->host = kernel;
		image->status = kernel->status;
		return;
	}
	search_program(image);
	/* A compressed module is the right file, but not one that we read. */
	if (image->status == IMAGE_WRONG && strstr(image_name(image), ".ko."))
		image->status = IMAGE_MISSING;
	/* A .ko starts with .text. Its branches are not yet linked, so it gives only names. */
	if (image->status == IMAGE_FOUND) {
		image->status = IMAGE_NO_CODE;
		image->slide = image->start;
	}
}
