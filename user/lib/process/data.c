// SPDX-License-Identifier: MIT
/*
 * A recording may have no mappings of data, and those of .bss never name their program. So a
 * program's variables are found from its mapping of code, which says where all of it was loaded.
 */
#include "process/data.h"
#include "process/table.h"
#include "symbols/access.h"

/* The mappings and gaps that may lie between a program's code and the far end of its data. */
#define NEIGHBOURS_MAX 12

static bool is_code_of_program(const struct mapping *mapping)
{
	return mapping && !mapping_is_data(mapping) &&
	       (mapping->image->kind == IMAGE_KIND_FILE || mapping->image->kind == IMAGE_KIND_VDSO);
}

/* A mapping starts at a page boundary, which may be before its segment does. */
static bool load_bias(const struct mapping *code, u64 *bias)
{
	size_t nr;
	const struct segment *segments = image_segments(code->image, &nr);
	u64 offset = code->offset - code->image->member_offset;

	for (const struct segment *segment = segments; nr--; segment++) {
		if (segment->executable && segment->offset < offset + (code->end - code->start) &&
		    offset < segment->offset + segment->size) {
			*bias = code->start - offset + segment->offset - segment->address;
			return true;
		}
	}
	return false;
}

static bool try_program(const struct mapping *code, u64 address, struct data_region *region)
{
	const struct segment *segments;
	size_t nr;
	u64 bias;

	if (!load_bias(code, &bias))
		return false;
	segments = image_segments(code->image, &nr);
	for (const struct segment *segment = segments; nr--; segment++) {
		u64 start = segment->address + bias, end = start + segment->memory_size;

		if (address < start) {
			span_narrow(&region->addresses, (struct span){ 0, start - 1 });
		} else if (address >= end) {
			span_narrow(&region->addresses, (struct span){ end, UINT64_MAX });
		} else {
			span_narrow(&region->addresses, (struct span){ start, end - 1 });
			region->program = code->image;
			region->name = image_name(code->image);
			region->bias = bias;
			return true;
		}
	}
	return false;
}

/* The nearest mapping of a program's code, above or below the addresses of @from. */
static const struct mapping *nearest_code(const struct process_table *table, s32 pid, u64 time,
					  struct mapping_answer from, bool above)
{
	for (int i = 0; i < NEIGHBOURS_MAX && !is_code_of_program(from.mapping); i++) {
		if (above ? from.addresses.last == UINT64_MAX : !from.addresses.first)
			return NULL;
		from = process_find_mapping(table, pid, time,
					    above ? from.addresses.last + 1 :
						    from.addresses.first - 1);
	}
	return is_code_of_program(from.mapping) ? from.mapping : NULL;
}

static const char *name_of(const struct mapping *mapping)
{
	return mapping ? image_name(mapping->image) : NULL;
}

struct data_region process_find_region(const struct process_table *table, s32 pid, u64 time,
				       u64 address)
{
	struct mapping_answer answer = process_find_mapping(table, pid, time, address);
	struct data_region region = { .name = name_of(answer.mapping),
				      .addresses = answer.addresses,
				      .times = answer.times };
	const struct mapping *mapping = answer.mapping;
	u64 own;

	if (mapping && (mapping->image->kind == IMAGE_KIND_KERNEL ||
			mapping->image->kind == IMAGE_KIND_MODULE)) {
		if (mapping_image_address(mapping, address, &own)) {
			region.program = mapping->image;
			region.bias = address - own;
		}
		return region;
	}
	for (int above = 0; above <= 1; above++) {
		const struct mapping *code = nearest_code(table, pid, time, answer, above);

		if (code && try_program(code, address, &region))
			break;
	}
	return region;
}

struct data_name region_name_data(const struct data_region *region, u64 address, bool with_member)
{
	const struct symbol *symbol = NULL;

	address -= region->bias;
	if (region->program)
		symbol = image_find_symbol(region->program, address);
	if (!symbol || !symbol->is_data)
		return (struct data_name){ .object = region->name };
	if (!with_member)
		return (struct data_name){ .object = symbol_name(symbol), .is_variable = true };
	return (struct data_name){ symbol_name(symbol),
				   image_data_member(region->program, symbol, address), true };
}

struct data_name process_find_data(const struct process_table *table, s32 pid, u64 time,
				   u64 address)
{
	struct data_region region = process_find_region(table, pid, time,
							untagged_address(address));

	return region_name_data(&region, untagged_address(address), true);
}
