// SPDX-License-Identifier: MIT
/* From the addresses that a process saw to those of an image. */
#include "symbols/catalog.h"

static bool in_kernel(const struct image *image)
{
	return image->kind == IMAGE_KIND_KERNEL || image->kind == IMAGE_KIND_MODULE;
}

bool mapping_image_address(const struct mapping *mapping, u64 address, u64 *image_address)
{
	struct image *image = mapping->image;
	enum image_status status = image_load(image);

	if (status != IMAGE_FOUND && status != IMAGE_NO_CODE)
		return false;
	if (!in_kernel(image) && image->kind != IMAGE_KIND_MEMORY)
		return image_offset_to_address(image, address - mapping->start + mapping->offset,
					       image_address);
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
		if (image->status == IMAGE_FOUND)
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
	file = &(image->host ?: image->program)->elf;
	if (in_kernel(image)) {
		const struct segment *segment = elf_file_segment(file, address - image->slide);

		if (!segment)
			return false;
		before = address - image->slide - segment->address;
		after = segment->size - before;
		offset = segment->offset + before;
	} else {
		offset = address - mapping->start + mapping->offset;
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
