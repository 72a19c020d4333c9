// SPDX-License-Identifier: MIT
#include "symbols/catalog.h"

/* Paths are compared as pointers into the catalog's names. */
struct identity {
	struct {
		const char *path;
		u8 id[BUILD_ID_MAX];
		u32 kind;
	} __packed key;
	struct image *image;
};

struct path_id {
	const char *key;
	struct build_id id;
};

void catalog_init(struct catalog *catalog)
{
	catalog->by_identity = MAP_OF(struct identity);
	catalog->build_ids = MAP_OF(struct path_id);
	interned_init(&catalog->paths);
	builds_init(catalog);
}

void catalog_free(struct catalog *catalog)
{
	array_for_each(image, &catalog->images)
		image_close(*image);
	array_free(&catalog->images);
	map_free(&catalog->by_identity);
	map_free(&catalog->build_ids);
	interned_free(&catalog->paths);
	array_free(&catalog->vdso);
	builds_free(catalog);
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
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
	if (kind == IMAGE_KIND_KERNEL) {
		image->anchor = intern(&catalog->paths, mmap->path + strlen(KERNEL_PATH));
		image->start = mmap->offset;
		catalog->kernel = image;
	}
	return image;
}

struct image *catalog_image(struct catalog *catalog, const struct process_mmap *mmap)
{
	enum image_kind kind = kind_of(mmap);
	const char *path = intern(&catalog->paths,
				  kind == IMAGE_KIND_KERNEL ? KERNEL_PATH : mmap->path);
	struct identity wanted = { .key = { .path = path, .kind = kind } };
	struct identity *identity;

	memcpy(wanted.key.id, mmap->build_id.bytes, BUILD_ID_MAX);
	identity = map_get(&catalog->by_identity, &wanted.key);
	if (!identity)
		return NULL;
	if (!identity->image)
		identity->image = add_mapped(catalog, path, kind, mmap);
	return identity->image;
}

struct image *catalog_memory(struct catalog *catalog, const char *name, const void *data, u64 size)
{
	struct image *image = add_image(catalog, intern(&catalog->paths, name), IMAGE_KIND_MEMORY);

	if (image) {
		image->elf.data = data;
		image->elf.size = size;
	}
	return image;
}

int catalog_set_build_id(struct catalog *catalog, const char *path, const struct build_id *id)
{
	const char *key = intern(&catalog->paths, path);
	struct path_id *entry = key ? map_get(&catalog->build_ids, &key) : NULL;

	if (!entry)
		return -ENOMEM;
	entry->id = *id;
	return 0;
}

struct build_id catalog_build_id(const struct image *image)
{
	const struct path_id *entry = map_find(&image->catalog->build_ids, &image->path);

	return entry && !build_id_is_set(&image->id) ? entry->id : image->id;
}
