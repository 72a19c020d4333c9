// SPDX-License-Identifier: MIT
/* Which image each of a recording's mappings belongs to. */
#include "symbols/catalog.h"

/* Paths are compared as pointers into the catalog's names. */
struct identity {
	struct {
		const char *path;
		u64 instance;
		u8 id[BUILD_ID_MAX];
		u32 kind;
	} key;
	struct image *image;
};

struct jitdump {
	s32 key; /* a pid */
	const char *path;
};

void catalog_init(struct catalog *catalog)
{
	catalog->by_identity = MAP_OF(struct identity);
	catalog->facts = MAP_OF(struct path_facts);
	catalog->jitdumps = MAP_OF(struct jitdump);
	interned_init(&catalog->paths);
	builds_init(catalog);
}

void catalog_free(struct catalog *catalog)
{
	array_for_each(image, &catalog->images)
		image_close(*image);
	image_close(catalog->kallsyms);
	array_free(&catalog->images);
	map_free(&catalog->by_identity);
	map_free(&catalog->facts);
	map_free(&catalog->jitdumps);
	interned_free(&catalog->paths);
	array_free(&catalog->vdso);
	array_free(&catalog->kallsyms_text);
	array_free(&catalog->simpleperf_data);
	builds_free(catalog);
}

/* Every mapping meets several prefixes, and nearly all differ within two letters. */
static bool starts_with(const char *text, const char *prefix)
{
	for (; *prefix && *text == *prefix; prefix++)
		text++;
	return !*prefix;
}

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && !strcmp(text + length - strlen(suffix), suffix);
}

static enum image_kind kind_of(const struct process_mmap *mmap)
{
	static const char *const no_file[] = {
		"[", "//", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "anon_inode:",
	};

	if (starts_with(mmap->path, KERNEL_PATH))
		return IMAGE_KIND_KERNEL;
	if (!strcmp(mmap->path, "[vdso]"))
		return IMAGE_KIND_VDSO;
	if (mmap->pid == PROCESS_KERNEL && (mmap->path[0] == '[' || strstr(mmap->path, ".ko")))
		return IMAGE_KIND_MODULE;
	for (size_t i = 0; i < ARRAY_SIZE(no_file); i++) {
		if (starts_with(mmap->path, no_file[i]))
			return IMAGE_KIND_ANONYMOUS;
	}
	return mmap->path[0] ? IMAGE_KIND_FILE : IMAGE_KIND_ANONYMOUS;
}

/* What tells apart the images that have one path and one build ID. */
static u64 instance_of(const struct process_mmap *mmap, enum image_kind kind)
{
	if (kind == IMAGE_KIND_MODULE || kind == IMAGE_KIND_KSYMBOL)
		return mmap->start;
	if (kind == IMAGE_KIND_ANONYMOUS && !mmap->is_data)
		return mmap->pid;
	return ends_with(mmap->path, ".apk") && !mmap->is_data ? mmap->offset : 0;
}

static struct image *add_image(struct catalog *catalog, const char *path, enum image_kind kind)
{
	struct image *image;

	if (!path || !array_reserve(&catalog->images, 1))
		return NULL;
	image = image_new(catalog, path, kind);
	if (!image)
		return NULL;
	image->index = catalog->images.nr;
	catalog->images.items[catalog->images.nr++] = image;
	return image;
}

static struct image *add_mapped(struct catalog *catalog, const char *path, enum image_kind kind,
				const struct process_mmap *mmap)
{
	struct image *image = add_image(catalog, path, kind);

	if (!image)
		return NULL;
	image->id = mmap->build_id;
	image->start = mmap->start;
	image->end = mmap->start + mmap->size;
	image->mapped_offset = mmap->offset;
	image->in_apk = kind == IMAGE_KIND_FILE && !mmap->is_data &&
			(ends_with(path, ".apk") || strstr(path, ".apk" APK_SEPARATOR));
	if (kind != IMAGE_KIND_ANONYMOUS || !mmap->is_data)
		image->first_pid = mmap->pid;
	return image;
}

/* The kernel's path ends in a symbol. perf puts its address in the offset, and simpleperf not. */
static void set_kernel(struct catalog *catalog, struct image *image,
		       const struct process_mmap *mmap)
{
	if (image->anchor && *image->anchor)
		return;
	image->anchor = intern(&catalog->paths, mmap->path + strlen(KERNEL_PATH));
	image->start = mmap->offset ?: mmap->start;
	catalog->kernel = image;
}

static struct image *find_image(struct catalog *catalog, const struct process_mmap *mmap,
				enum image_kind kind)
{
	const char *path = intern(&catalog->paths,
				  kind == IMAGE_KIND_KERNEL ? KERNEL_PATH : mmap->path);
	struct identity wanted = { .key = { path, instance_of(mmap, kind), .kind = kind } };
	struct identity *identity;

	memcpy(wanted.key.id, mmap->build_id.bytes, BUILD_ID_MAX);
	identity = map_get(&catalog->by_identity, &wanted.key);
	if (!identity)
		return NULL;
	if (!identity->image)
		identity->image = add_mapped(catalog, path, kind, mmap);
	return identity->image;
}

/* A runtime maps its jitdump file only so that the recording names it. */
static bool note_jitdump(struct catalog *catalog, const struct image *image, s32 pid)
{
	struct jitdump *jitdump;

	if (!ends_with(image->path, ".dump") || !starts_with(basename(image->path), "jit-"))
		return true;
	jitdump = map_get(&catalog->jitdumps, &pid);
	if (jitdump)
		jitdump->path = image->path;
	return jitdump;
}

static bool is_image_of(const struct image *image, const struct process_mmap *mmap)
{
	return image && mmap->pid != PROCESS_KERNEL && !strcmp(image->path, mmap->path) &&
	       !memcmp(image->id.bytes, mmap->build_id.bytes, BUILD_ID_MAX);
}

/* Thousands of processes map the same few files, so those are found again without a search. */
struct image *catalog_image(struct catalog *catalog, const struct process_mmap *mmap)
{
	struct image **recent = &catalog->recent[hash_bytes(mmap->path, strlen(mmap->path)) %
						 ARRAY_SIZE(catalog->recent)];
	struct image *image = *recent;

	if (!is_image_of(image, mmap)) {
		image = find_image(catalog, mmap, kind_of(mmap));
		if (!image || !note_jitdump(catalog, image, mmap->pid))
			return NULL;
		/* instance_of() and note_jitdump() must see each mapping of the others. */
		if (image->kind == IMAGE_KIND_FILE && !ends_with(image->path, ".apk") &&
		    !ends_with(image->path, ".dump"))
			*recent = image;
	}
	image->last_pid = mmap->pid;
	image->runs |= !mmap->is_data;
	if (image->kind == IMAGE_KIND_KERNEL)
		set_kernel(catalog, image, mmap);
	return image;
}

struct image *catalog_ksymbol(struct catalog *catalog, const struct process_mmap *mmap)
{
	return find_image(catalog, mmap, IMAGE_KIND_KSYMBOL);
}

struct image *catalog_memory(struct catalog *catalog, const struct process_mmap *mmap,
			     const void *data)
{
	struct image *image = add_image(catalog, intern(&catalog->paths, mmap->path),
					IMAGE_KIND_MEMORY);

	if (image) {
		image->elf.data = data;
		image->elf.size = mmap->size;
		image->start = mmap->start;
	}
	return image;
}

struct path_facts *catalog_facts(struct catalog *catalog, const char *path)
{
	return path ? map_get(&catalog->facts, &path) : NULL;
}

struct build_id catalog_build_id(const struct image *image)
{
	const struct path_facts *facts = map_find(&image->catalog->facts, &image->path);

	return facts && !build_id_is_set(&image->id) ? facts->id : image->id;
}

const char *catalog_jitdump(const struct catalog *catalog, s32 pid)
{
	const struct jitdump *jitdump = map_find(&catalog->jitdumps, &pid);

	return jitdump ? jitdump->path : NULL;
}
