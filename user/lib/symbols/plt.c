// SPDX-License-Identifier: MIT
/* "name@plt" symbols. The entries of a PLT are in the order of their GOT slots. */
#include "symbols/catalog.h"

struct plt_shape {
	u16 machine;
	const char *section;
	u32 header_size;
	u32 entry_size;
	u32 jump_slot;
	u32 indirect;
};

#define A64_GUARDED_ENTRY_SIZE 24 /* with BTI or pointer authentication */

static const struct plt_shape shapes[] = {
	{ EM_AARCH64, ".plt", 32, 16, R_AARCH64_JUMP_SLOT, R_AARCH64_IRELATIVE },
	{ EM_ARM, ".plt", 20, 12, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE },
	{ EM_X86_64, ".plt.sec", 0, 16, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE },
	{ EM_X86_64, ".plt", 16, 16, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE },
};

struct plt_slot {
	u64 address; /* in the GOT */
	const char *name;
};

struct plt_slots {
	struct plt_slot *items;
	size_t nr;
	size_t room;
};

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (gelf_getrela(data, index, rela))
		return true;
	if (!gelf_getrel(data, index, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static int compare_slots(const void *left, const void *right)
{
	const struct plt_slot *a = left, *b = right;

	return cmp_int(a->address, b->address);
}

static void read_slots(const struct elf_file *file, const struct plt_shape *shape,
		       struct plt_slots *slots)
{
	GElf_Shdr header, table;
	Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &table), NULL);
	Elf_Scn *section = elf_file_section(file, ".rela.plt", &header) ?:
				   elf_file_section(file, ".rel.plt", &header);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela rela;

	for (int i = 0; symbols && read_relocation(data, i, &rela); i++) {
		u32 type = GELF_R_TYPE(rela.r_info);
		struct plt_slot *slot;
		GElf_Sym symbol;

		if (type != shape->jump_slot && type != shape->indirect)
			continue;
		slot = array_add(slots);
		if (!slot)
			break;
		slot->address = rela.r_offset;
		if (gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &symbol))
			slot->name = elf_strptr(file->elf, table.sh_link, symbol.st_name);
	}
	array_sort(slots, compare_slots);
}

static void add_entry(struct image *image, const char *name, u64 start, u64 size)
{
	struct symbol symbol = { .start = start, .end = start + size, .rank = RANK_WEAK };
	struct bytes text = {};

	if (bytes_printf(&text, "%.4096s@plt", name))
		symbol.raw_name = intern(&image->names, (const char *)text.items);
	symbols_add(image, symbol);
	array_free(&text);
}

static void add_entries(struct image *image, const struct plt_shape *shape, const GElf_Shdr *plt)
{
	u64 room = plt->sh_size - shape->header_size;
	u64 address = plt->sh_addr + shape->header_size;
	struct plt_slots slots = {};
	u64 size = shape->entry_size;

	read_slots(&image->elf, shape, &slots);
	if (shape->machine == EM_AARCH64 && room == slots.nr * A64_GUARDED_ENTRY_SIZE)
		size = A64_GUARDED_ENTRY_SIZE;
	for (size_t i = 0; i < min(slots.nr, room / size); i++, address += size) {
		const char *name = slots.items[i].name;

		add_entry(image, name && *name ? name : "ifunc", address, size);
	}
	if (slots.nr && shape->header_size)
		add_entry(image, "resolver", plt->sh_addr, shape->header_size);
	array_free(&slots);
}

void plt_read(struct image *image)
{
	for (const struct plt_shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes); shape++) {
		GElf_Shdr plt;

		if (shape->machine == image->elf.header.e_machine &&
		    elf_file_section(&image->elf, shape->section, &plt) &&
		    plt.sh_size > shape->header_size) {
			add_entries(image, shape, &plt);
			return;
		}
	}
}
