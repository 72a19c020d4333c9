// SPDX-License-Identifier: MIT
/* Loading an image's parts on demand, and finding things in them. */
#include "symbols/catalog.h"

struct image *image_new(struct catalog *catalog, const char *path, enum image_kind kind)
{
	struct image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	image->catalog = catalog;
	image->path = path;
	image->kind = kind;
	pthread_mutex_init(&image->lock, NULL);
	interned_init(&image->names);
	return image;
}

struct image *image_open(const char *path, struct pmukit_error *err)
{
	static struct catalog no_hints;
	struct image *image = image_new(&no_hints, NULL, IMAGE_KIND_FILE);

	if (image)
		image->file = strdup(path);
	if (!image || !image->file) {
		error_nomem(err);
	} else if (!elf_file_open(&image->elf, path, err)) {
		image->path = image->file;
		image->id = image->elf.id;
		image->program = image;
		image->code = image;
		image->status = IMAGE_FOUND;
		image->loaded[IMAGE_PART_FILE] = true;
		return image;
	}
	image_close(image);
	return NULL;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	array_for_each(symbol, &image->symbols)
		symbol_free(symbol);
	array_free(&image->symbols);
	free(image->symbol_index.counts);
	array_free(&image->functions);
	array_free(&image->lines);
	debug_free(image->debug);
	interned_free(&image->names);
	elf_file_close(&image->mini_debug_elf);
	elf_file_close(&image->debug_elf);
	elf_file_close(&image->elf);
	file_unmap(&image->jitdump);
	pthread_mutex_destroy(&image->lock);
	for (int part = 0; part < NR_IMAGE_PARTS; part++)
		problem_clear(image, part);
	free(image->text);
	free(image->member_path);
	free(image->debug_file);
	free(image->file);
	free(image);
}

void image_search(struct image *image)
{
	if (image->searched)
		return;
	image->searched = true;
	image->status = IMAGE_MISSING;
	switch (image->kind) {
	case IMAGE_KIND_FILE:
		search_program(image);
		break;
	case IMAGE_KIND_VDSO:
		search_vdso(image);
		break;
	case IMAGE_KIND_KERNEL:
		kernel_search(image);
		break;
	case IMAGE_KIND_MODULE:
		module_search(image);
		break;
	case IMAGE_KIND_KSYMBOL:
		ksymbol_search(image);
		break;
	case IMAGE_KIND_ANONYMOUS:
		jit_search(image);
		break;
	default:
		image->status = IMAGE_FOUND;
	}
	if (image->status == IMAGE_MISSING)
		problem_not_found(image, IMAGE_PART_FILE, IMAGE_CAUSE_MISSING, "was not found");
}

static bool is_loaded(const struct image *image, enum image_part part)
{
	return __atomic_load_n(&image->loaded[part], __ATOMIC_ACQUIRE);
}

static void load(struct image *image, enum image_part part, pthread_mutex_t *lock,
		 void (*loader)(struct image *))
{
	if (likely(is_loaded(image, part)))
		return;
	pthread_mutex_lock(lock);
	if (!image->loaded[part]) {
		loader(image);
		__atomic_store_n(&image->loaded[part], true, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(lock);
}

struct image *image_program(struct image *image)
{
	if (unlikely(!is_loaded(image, IMAGE_PART_FILE)))
		load(image, IMAGE_PART_FILE, &image->catalog->first->programs.lock, program_choose);
	return image->program;
}

void image_load_part(struct image *holder, enum image_part part)
{
	static void (*const loaders[NR_IMAGE_PARTS])(struct image *) = {
		[IMAGE_PART_SYMBOLS] = symbols_load,
		[IMAGE_PART_DEBUG] = debug_load,
		[IMAGE_PART_FUNCTIONS] = functions_load,
	};

	load(holder, part, &holder->lock, loaders[part]);
}

struct image *image_holder(struct image *image, enum image_part part)
{
	struct image *holder = image_program(image);

	if (holder->host)
		holder = holder->host;
	if (part == IMAGE_PART_DEBUG)
		flag_set(&image->asked_for_debug);
	if (part != IMAGE_PART_FILE)
		image_load_part(holder, part);
	return holder;
}

/* Only the APK says which of its libraries was mapped, so that one file is opened for a name. */
const char *image_path(const struct image *image)
{
	if (!image->in_apk || strstr(image->path, APK_SEPARATOR))
		return image->path;
	image_program((struct image *)image);
	return image->member_path ?: image->path;
}

const char *image_name(const struct image *image)
{
	return image->kind == IMAGE_KIND_ANONYMOUS ? image->path : basename(image_path(image));
}

size_t image_index(const struct image *image)
{
	return image->index;
}

enum image_status image_status(const struct image *image)
{
	return is_loaded(image, IMAGE_PART_FILE) ? image->status : IMAGE_UNUSED;
}

enum image_status image_load(struct image *image)
{
	image_program(image);
	return image->status;
}

const char *image_file(struct image *image)
{
	return image_holder(image, IMAGE_PART_FILE)->file;
}

const struct build_id *image_build_id(struct image *image)
{
	image = image_program(image);
	return image->elf.id.size ? &image->elf.id : &image->id;
}

unsigned int image_elf_type(struct image *image)
{
	return image_holder(image, IMAGE_PART_FILE)->elf.header.e_type;
}

unsigned int image_elf_machine(struct image *image)
{
	return image_holder(image, IMAGE_PART_FILE)->elf.header.e_machine;
}

const struct segment *image_segments(struct image *image, size_t *nr)
{
	image = image_holder(image, IMAGE_PART_FILE);
	*nr = image->elf.segments.nr;
	return image->elf.segments.items;
}

const struct symbol *image_symbols(struct image *image, size_t *nr)
{
	image = image_holder(image, IMAGE_PART_SYMBOLS);
	*nr = image->symbols.nr;
	return image->symbols.items;
}

const void *ranges_find(const void *ranges, size_t nr, size_t size, u64 address, struct span *span)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const u64 *range = (const void *)((const u8 *)ranges + middle * size);
		u64 start = range[0], end = range[1];

		if (address < start) {
			span->last = min(span->last, start - 1);
			high = middle;
		} else if (address >= end) {
			span->first = max(span->first, end);
			low = middle + 1;
		} else {
			*span = (struct span){ max(span->first, start), min(span->last, end - 1) };
			return range;
		}
	}
	return NULL;
}

const struct symbol *image_symbol_span(struct image *image, u64 address, struct span *span)
{
	const struct symbol *symbol = symbols_find(image_holder(image, IMAGE_PART_SYMBOLS), address,
						   span);

	if (!symbol)
		flag_set(&image->lacked_name);
	return symbol;
}

const struct symbol *image_find_symbol(struct image *image, u64 address)
{
	return image_symbol_span(image, address, &(struct span){});
}

const struct source_line *image_find_line(struct image *image, u64 address)
{
	return image_line_span(image, address, &(struct span){});
}

const u8 *image_bytes(struct image *image, u64 address, size_t *size)
{
	const struct elf_file *file = &image_holder(image, IMAGE_PART_FILE)->elf;

	if (image->kind != IMAGE_KIND_MEMORY || address - image->start >= file->size)
		return elf_file_bytes(file, address, size);
	*size = file->size - (address - image->start);
	return file->data + (address - image->start);
}

bool image_address_to_offset(struct image *image, u64 address, u64 *offset)
{
	const struct segment *segment = elf_file_segment(&image_holder(image, IMAGE_PART_FILE)->elf,
							 address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

bool image_offset_to_address(struct image *image, u64 offset, u64 *address)
{
	image = image_holder(image, IMAGE_PART_FILE);
	array_for_each(segment, &image->elf.segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}
