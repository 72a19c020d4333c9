// SPDX-License-Identifier: MIT
/* ELF symbols, made into one sorted list with one name for each address. */
#include "symbols/catalog.h"
#include "symbols/demangle.h"

/* "$x", "$d" and the like mark code and data on Arm, and ".L" labels are the compiler's own. */
static bool is_marker(const char *name)
{
	return !name || !name[0] || name[0] == '$' || !strncmp(name, ".L", 2);
}

static bool place_symbol(const struct elf_file *file, const GElf_Sym *from, struct symbol *symbol)
{
	unsigned int type = GELF_ST_TYPE(from->st_info), binding = GELF_ST_BIND(from->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
	GElf_Shdr section;

	if (!from->st_shndx || from->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, from->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return false;
	symbol->is_data = type == STT_OBJECT;
	if (symbol->is_data ?
		    !from->st_size :
		    !function && (type != STT_NOTYPE || !(section.sh_flags & SHF_EXECINSTR)))
		return false;
	/* Bit 0 of a 32-bit Arm function's address says that it is Thumb code. */
	symbol->start = from->st_value & ~(u64)(function && file->header.e_machine == EM_ARM);
	if (from->st_size) {
		symbol->end = symbol->start + from->st_size;
		symbol->rank = binding == STB_WEAK  ? RANK_WEAK :
			       binding == STB_LOCAL ? RANK_LOCAL :
						      RANK_GLOBAL;
	} else {
		symbol->end = section.sh_addr + section.sh_size;
		symbol->rank = RANK_LABEL;
	}
	return symbol->start < symbol->end;
}

void symbols_read_elf(struct image *image, const struct elf_file *file)
{
	GElf_Shdr header;
	size_t text = elf_ndxscn(elf_file_section(file, ".text", &header));
	Elf_Scn *table = elf_file_section(file, ".symtab", &header) ?:
				 elf_file_section(file, ".dynsym", &header);
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym from;

	for (int i = 0; gelf_getsym(data, i, &from); i++) {
		struct symbol symbol = {};

		/* All the sections of a module start at 0, and only .text can be placed. */
		if (file->header.e_type == ET_REL && from.st_shndx != text)
			continue;
		symbol.raw_name = elf_strptr(file->elf, header.sh_link, from.st_name);
		if (is_marker(symbol.raw_name) || !place_symbol(file, &from, &symbol))
			continue;
		if (!array_reserve(&image->symbols, 1))
			return;
		image->symbols.items[image->symbols.nr++] = symbol;
	}
}

/* Among aliases the best name comes first: the one that a programmer would have written. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	int order;

	if (a->start != b->start)
		return cmp_int(a->start, b->start);
	if (a->rank != b->rank)
		return cmp_int(b->rank, a->rank);
	order = cmp_int(strspn(a->raw_name, "_"), strspn(b->raw_name, "_"));
	if (!order)
		order = cmp_int(strlen(b->raw_name), strlen(a->raw_name));
	return order ?: strcmp(a->raw_name, b->raw_name);
}

void symbols_finish(struct image *image)
{
	struct symbol *last = NULL;
	size_t nr = 0;

	array_sort(&image->symbols, compare_symbols);
	array_for_each(symbol, &image->symbols) {
		if (last && symbol->start < last->end) {
			/* An alias, or a label inside a function, is not a new function. */
			if (symbol->start == last->start ||
			    (symbol->rank == RANK_LABEL && last->rank != RANK_LABEL))
				continue;
			last->end = symbol->start;
		}
		last = &image->symbols.items[nr++];
		*last = *symbol;
	}
	image->symbols.nr = nr;
}

/* Few of a large program's symbols are ever shown. If threads race here, the first one wins. */
const char *symbol_name(const struct symbol *symbol)
{
	char **slot = (char **)&symbol->demangled;
	char *known, *made;

	if (!is_mangled(symbol->raw_name))
		return symbol->raw_name;
	known = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
	if (known)
		return known;
	made = demangle(symbol->raw_name) ?: (char *)symbol->raw_name;
	if (__atomic_compare_exchange_n(slot, &known, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	if (made != symbol->raw_name)
		free(made);
	return known;
}
