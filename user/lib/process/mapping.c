// SPDX-License-Identifier: MIT
/* From the addresses that a process saw to those of an image. */
#include "symbols/catalog.h"

static bool has_slide(const struct image *image)
{
	return image->kind >= IMAGE_KIND_KERNEL;
}

static bool is_usable(struct image *image)
{
	enum image_status status = image_load(image);

	return status == IMAGE_FOUND || status == IMAGE_NO_CODE;
}

static u64 file_offset(const struct mapping *mapping, u64 address)
{
	return address - mapping->start + mapping->offset - mapping->image->member_offset;
}

bool mapping_image_address(const struct mapping *mapping, u64 address, u64 *image_address)
{
	struct image *image = mapping->image;

	if (!is_usable(image))
		return false;
	if (!has_slide(image) && image->kind != IMAGE_KIND_MEMORY)
		return image_offset_to_address(image, file_offset(mapping, address), image_address);
	*image_address = address - image->slide;
	return true;
}

bool mapping_image_span(const struct mapping *mapping, u64 address, u64 *image_address,
			struct span *addresses)
{
	struct image *image = mapping->image;
	const struct segment *segment;
	u64 before;

	addresses->first = max(addresses->first, mapping->start);
	addresses->last = min(addresses->last, mapping->end - 1);
	if (!mapping_image_address(mapping, address, image_address)) {
		if (is_usable(image))
			*addresses = (struct span){ address, address };
		return false;
	}
	segment = elf_file_segment(&image->program->elf, *image_address);
	if (segment) {
		before = *image_address - segment->address;
		addresses->first = address - min(before, address - addresses->first);
		addresses->last = address +
				  min(segment->size - before - 1, addresses->last - address);
	}
	return true;
}

bool mapping_code(const struct mapping *mapping, u64 address, struct code *code)
{
	struct image *image = mapping->image;
	const struct elf_file *file;
	u64 offset, before, after;

	flag_set(&image->asked_for_code);
	if (image_load(image) != IMAGE_FOUND)
		return false;
	file = &image->code->elf;
	if (has_slide(image)) {
		/* kcore need not lie where the vmlinux that gives the names does. */
		u64 own = address - (image->code->kind == IMAGE_KIND_KALLSYMS ? image->code->slide :
										image->slide);
		const struct segment *segment = elf_file_segment(file, own);

		if (!segment)
			return false;
		before = own - segment->address;
		after = segment->size - before;
		offset = segment->offset + before;
	} else {
		offset = file_offset(mapping, address);
		if (offset >= file->size)
			return false;
		before = offset;
		after = file->size - offset;
	}
	before = min(before, address - mapping->start);
	code->start = address - before;
	code->size = before + min(after, mapping->end - address);
	code->bytes = file->data + offset - before;
	return true;
}

const struct symbol *mapping_symbol(const struct mapping *mapping, u64 address)
{
	if (!mapping || !mapping_image_address(mapping, address, &address))
		return NULL;
	return image_find_symbol(mapping->image, address);
}

const struct source_line *mapping_line(const struct mapping *mapping, u64 address)
{
	if (!mapping || !mapping_image_address(mapping, address, &address))
		return NULL;
	return image_find_line(mapping->image, address);
}
