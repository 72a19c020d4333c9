// SPDX-License-Identifier: MIT
/*
 * One build is one program: of the images with one build ID, the one with the best file serves all.
 * The choice follows the order of the recordings and of their images, never that of the threads.
 */
#include "symbols/catalog.h"

struct build {
	struct {
		u8 id[BUILD_ID_MAX];
		u32 recorded; /* 0 for images whose ID is known only from their files */
	} key;
	struct image *untried; /* a list, through next_of_build */
	struct image *last;
	struct image *best;
};

/* How much a file offers, from least to most. */
enum worth {
	WORTH_NOTHING,
	WORTH_NAMES,
	WORTH_CODE,
	WORTH_SYMBOLS,
	WORTH_LINES,
};

void builds_init(struct catalog *catalog)
{
	catalog->first = catalog;
	pthread_mutex_init(&catalog->programs.lock, NULL);
	catalog->programs.builds = MAP_OF(struct build);
}

void builds_free(struct catalog *catalog)
{
	pthread_mutex_destroy(&catalog->programs.lock);
	array_free(&catalog->programs.sharers);
	map_free(&catalog->programs.builds);
}

int builds_share(struct catalog *catalog, struct catalog *other)
{
	struct programs *programs = &other->first->programs;
	struct catalog **slot;

	if (catalog->first == other->first)
		return 0;
	pthread_mutex_lock(&programs->lock);
	slot = array_add(&programs->sharers);
	if (slot) {
		*slot = catalog;
		catalog->first = other->first;
	}
	pthread_mutex_unlock(&programs->lock);
	return slot ? 0 : -ENOMEM;
}

static struct build *find_build(struct catalog *first, const struct build_id *id, bool recorded)
{
	struct build wanted = { .key.recorded = recorded };

	memcpy(wanted.key.id, id->bytes, BUILD_ID_MAX);
	return map_get(&first->programs.builds, &wanted.key);
}

static void add_to_build(struct image *image, const struct build_id *id, bool recorded)
{
	struct build *build = find_build(image->catalog->first, id, recorded);

	if (!build)
		return;
	if (build->untried)
		build->last->next_of_build = image;
	else
		build->untried = image;
	build->last = image;
}

static bool can_share(const struct image *image)
{
	return image->kind == IMAGE_KIND_FILE || image->kind == IMAGE_KIND_VDSO;
}

static void list_recorded(struct catalog *catalog)
{
	while (catalog->nr_listed < catalog->images.nr) {
		struct image *image = catalog->images.items[catalog->nr_listed++];

		image->id = catalog_build_id(image);
		if (can_share(image) && build_id_is_set(&image->id))
			add_to_build(image, &image->id, true);
	}
}

static void list_unrecorded(struct catalog *catalog)
{
	while (catalog->nr_searched < catalog->images.nr) {
		struct image *image = catalog->images.items[catalog->nr_searched++];

		if (!can_share(image) || !image->runs || build_id_is_set(&image->id))
			continue;
		image_search(image);
		if (build_id_is_set(&image->elf.id))
			add_to_build(image, &image->elf.id, false);
	}
}

static void for_each_catalog(struct catalog *first, void (*list)(struct catalog *))
{
	list(first);
	array_for_each(catalog, &first->programs.sharers)
		list(*catalog);
}

static enum worth judge(const struct image *image)
{
	if (image->status == IMAGE_NO_CODE || image->elf.is_cut)
		return WORTH_NAMES;
	if (image->status != IMAGE_FOUND)
		return WORTH_NOTHING;
	if (has_debug_data(&image->elf))
		return WORTH_LINES;
	return elf_file_section(&image->elf, ".symtab", NULL) ? WORTH_SYMBOLS : WORTH_CODE;
}

/* Once an image is in use, only its own lock allows calls to libelf, so the answer is kept. */
static enum worth worth_of(struct image *image)
{
	if (image->worth == WORTH_NOTHING)
		image->worth = judge(image);
	return image->worth;
}

/* A file that has been chosen stays so. Only the lack of one is looked into again. */
static struct image *best_of(struct build *build)
{
	enum worth best = build->best ? worth_of(build->best) : WORTH_NOTHING;
	bool chosen = best != WORTH_NOTHING;

	while (!chosen && build->untried && best != WORTH_LINES) {
		struct image *image = build->untried;
		enum worth worth;

		build->untried = image->next_of_build;
		image_search(image);
		worth = worth_of(image);
		if (build->best && worth <= best)
			continue;
		build->best = image;
		best = worth;
	}
	return build->best;
}

static struct image *best_with_id(struct image *image, const struct build_id *id, bool recorded)
{
	struct build *build = find_build(image->catalog->first, id, recorded);

	return build ? best_of(build) : NULL;
}

/* Each recording places the kernel for itself, but those with one build share its vmlinux. */
static struct image *first_vmlinux(struct image *image)
{
	struct catalog *first = image->catalog->first;

	if (!image->elf.elf || !build_id_is_set(&image->id))
		return image;
	for (size_t i = 0; i <= first->programs.sharers.nr; i++) {
		struct image *kernel = (i ? first->programs.sharers.items[i - 1] : first)->kernel;

		if (!kernel || !build_id_equal(&kernel->id, &image->id))
			continue;
		image_search(kernel);
		if (kernel->elf.elf && worth_of(kernel) == worth_of(image))
			return kernel;
	}
	return image;
}

static struct image *find_program(struct image *image)
{
	struct image *best;

	for_each_catalog(image->catalog->first, list_recorded);
	if (can_share(image) && build_id_is_set(&image->id))
		return best_with_id(image, &image->id, true);
	image_search(image);
	if (image->kind == IMAGE_KIND_KERNEL)
		return first_vmlinux(image);
	if (!can_share(image) || !build_id_is_set(&image->elf.id))
		return image;
	best = best_with_id(image, &image->elf.id, true);
	if (best && worth_of(best) >= worth_of(image))
		return best;
	for_each_catalog(image->catalog->first, list_unrecorded);
	return best_with_id(image, &image->elf.id, false);
}

/* The caller holds the programs' lock. */
void program_choose(struct image *image)
{
	struct image *program;

	if (image->program)
		return;
	program = find_program(image) ?: image;
	/* Its own search says why nothing was found, or where in an APK the library lies. */
	if (worth_of(program) == WORTH_NOTHING || image->in_apk)
		image_search(image);
	if (worth_of(program) != WORTH_NOTHING)
		image->status = program->status;
	image->program = program;
	if (!image->code)
		image->code = image->host ?: program;
}
