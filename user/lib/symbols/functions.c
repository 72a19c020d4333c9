// SPDX-License-Identifier: MIT
/* What symbols alone do not say of functions: where a nameless one lies, and whose a cold part is. */
#include "symbols/debug.h"

#define COLD ".cold"

/* Compilers give an FDE's start as 32 bits from where that is stored, and then its size. */
static void add_fde(struct image *image, const Dwarf_FDE *fde, u64 address)
{
	const struct segment *segment;
	struct code_range *range;
	u64 start, size;

	if ((size_t)(fde->end - fde->start) < 2 * sizeof(u32))
		return;
	start = address + (s32)get_le32(fde->start);
	size = get_le32(fde->start + sizeof(u32));
	segment = elf_file_segment(&image->elf, start);
	if (!segment || !segment->executable || !size ||
	    size > segment->size - (start - segment->address))
		return;
	range = array_add(&image->functions);
	if (range)
		*range = (struct code_range){ .start = start, .end = start + size };
}

void functions_load(struct image *image)
{
	GElf_Shdr header = {};
	Elf_Data *data = elf_getdata(elf_file_section(&image->elf, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0;

	while (data && !dwarf_next_cfi(image->elf.header.e_ident, data, true, at, &at, &entry)) {
		if (!dwarf_cfi_cie_p(&entry))
			add_fde(image, &entry.fde,
				header.sh_addr + (entry.fde.start - (const u8 *)data->d_buf));
	}
	ranges_finish(&image->functions);
}

bool image_function_span(struct image *image, u64 address, struct span *function, struct span *same)
{
	const struct code_range *range;

	image = image_holder(image, IMAGE_PART_FUNCTIONS);
	range = array_find_range(&image->functions, address, same);
	if (range)
		*function = (struct span){ range->start, range->end - 1 };
	return range;
}

static u64 distance(const struct symbol *a, const struct symbol *b)
{
	return max(a->start, b->start) - min(a->start, b->start);
}

static const struct symbol *find_hot_part(const struct symbol *symbols, size_t nr,
					  const struct symbol *cold, size_t length)
{
	const struct symbol *best = cold;

	for (const struct symbol *symbol = symbols; symbol < symbols + nr; symbol++) {
		if (!strncmp(symbol->raw_name, cold->raw_name, length) &&
		    !symbol->raw_name[length] &&
		    (best == cold || distance(symbol, cold) < distance(best, cold)))
			best = symbol;
	}
	return best;
}

/* The search reads every name, so its result is kept. Threads that race find the same one. */
const struct symbol *image_hot_part(struct image *image, const struct symbol *symbol)
{
	const char *suffix = strstr(symbol->raw_name, COLD);
	u32 *kept = (u32 *)&symbol->hot_part;
	const struct symbol *symbols;
	size_t nr;
	u32 number;

	if (!suffix || (suffix[strlen(COLD)] && suffix[strlen(COLD)] != '.'))
		return symbol;
	symbols = image_symbols(image, &nr);
	number = __atomic_load_n(kept, __ATOMIC_RELAXED);
	if (!number) {
		number = find_hot_part(symbols, nr, symbol, suffix - symbol->raw_name) - symbols +
			 1;
		__atomic_store_n(kept, number, __ATOMIC_RELAXED);
	}
	return &symbols[number - 1];
}
