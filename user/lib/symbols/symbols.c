// SPDX-License-Identifier: MIT
/* ELF symbols, made into one sorted list with one name for each address. */
#include "base/radix.h"
#include "symbols/catalog.h"
#include "symbols/demangle.h"

#define INDEXED_MIN 64

/* A symbol table, and the section of its latest symbol, which most often holds the next too. */
struct reader {
	const struct elf_file *file;
	size_t section_index;
	GElf_Shdr section;
};

void symbols_add(struct image *image, struct symbol symbol)
{
	if (symbol.raw_name && symbol.start < symbol.end && array_reserve(&image->symbols, 1))
		image->symbols.items[image->symbols.nr++] = symbol;
}

/* "$x", "$d" and the like mark code and data on Arm, and ".L" labels are the compiler's own. */
static bool is_marker(const char *name)
{
	return !name[0] || name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

static bool is_in_memory(struct reader *reader, size_t index)
{
	if (index >= SHN_LORESERVE)
		return false;
	if (index != reader->section_index &&
	    !gelf_getshdr(elf_getscn(reader->file->elf, index), &reader->section))
		reader->section.sh_flags = 0;
	reader->section_index = index;
	return reader->section.sh_flags & SHF_ALLOC;
}

static enum symbol_rank rank_of(const GElf_Sym *symbol)
{
	if (!symbol->st_size)
		return RANK_LABEL;
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return RANK_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? RANK_LOCAL : RANK_GLOBAL;
}

static bool place_symbol(struct reader *reader, const GElf_Sym *from, struct symbol *symbol)
{
	unsigned int type = GELF_ST_TYPE(from->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;

	if (!is_in_memory(reader, from->st_shndx))
		return false;
	symbol->is_data = type == STT_OBJECT;
	symbol->rank = rank_of(from);
	symbol->start = from->st_value;
	/* Bit 0 of a 32-bit Arm function's address says that it is Thumb code. */
	if (function && reader->file->header.e_machine == EM_ARM)
		symbol->start &= ~BIT(0);
	symbol->end = from->st_size ? symbol->start + from->st_size :
				      reader->section.sh_addr + reader->section.sh_size;
	if (symbol->is_data)
		return from->st_size;
	return function || (type == STT_NOTYPE && reader->section.sh_flags & SHF_EXECINSTR);
}

/* Returns false if @file has no such table. */
static bool read_table(struct image *image, const struct elf_file *file, const char *table)
{
	size_t text = elf_ndxscn(elf_file_section(file, ".text", NULL));
	struct reader reader = { .file = file };
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, table, &header), NULL);
	Elf_Data *names = data ? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL) : NULL;
	const char *last = names && names->d_buf ? memrchr(names->d_buf, 0, names->d_size) : NULL;
	GElf_Sym from;

	if (!last || !array_reserve(&image->symbols, data->d_size / sizeof(Elf64_Sym)))
		return false;
	for (int i = 0; gelf_getsym(data, i, &from); i++) {
		struct symbol symbol = {};

		/* All the sections of a module start at 0, and only .text can be placed. */
		if (file->header.e_type == ET_REL && from.st_shndx != text)
			continue;
		if (from.st_name > (size_t)(last - (const char *)names->d_buf) ||
		    !place_symbol(&reader, &from, &symbol))
			continue;
		symbol.raw_name = (const char *)names->d_buf + from.st_name;
		/* Markers have no size. Other names are left unread, and most stay on the disk. */
		if (from.st_name && (from.st_size || !is_marker(symbol.raw_name)))
			symbols_add(image, symbol);
	}
	return true;
}

/* MiniDebugInfo is a compressed ELF file with the symbols that .dynsym lacks. */
static bool read_mini_debug_info(struct image *image)
{
	Elf_Data *data = elf_getdata(elf_file_section(&image->elf, ".gnu_debugdata", NULL), NULL);

	return data && elf_file_unpack(&image->mini_debug_elf, data->d_buf, data->d_size) &&
	       read_table(image, &image->mini_debug_elf, ".symtab");
}

static void read_elf_symbols(struct image *image)
{
	plt_read(image);
	if (read_table(image, &image->elf, ".symtab") ||
	    read_table(image, search_debug(image), ".symtab"))
		return;
	read_table(image, &image->elf, ".dynsym");
	if (read_mini_debug_info(image))
		return;
	if (image->kind == IMAGE_KIND_FILE)
		simpleperf_read_symbols(image);
	problem_not_found(image, IMAGE_PART_SYMBOLS, IMAGE_CAUSE_STRIPPED,
			  "is stripped, and no debug file was found");
}

/* Of two names for one address, the better is the one that a programmer would have written. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	int order = cmp_int(b->rank, a->rank);

	if (!order)
		order = cmp_int(strspn(a->raw_name, "_"), strspn(b->raw_name, "_"));
	if (!order)
		order = cmp_int(strlen(b->raw_name), strlen(a->raw_name));
	if (!order)
		order = strcmp(a->raw_name, b->raw_name);
	return order < 0;
}

/* An alias, or a label inside a function, is not a new function. */
static void remove_overlaps(struct image *image)
{
	struct symbol *symbols = image->symbols.items, *last = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < image->symbols.nr; i++) {
		struct symbol best = symbols[i];

		while (i + 1 < image->symbols.nr && symbols[i + 1].start == best.start) {
			if (is_better(&symbols[++i], &best))
				best = symbols[i];
		}
		if (last && best.start < last->end) {
			if (best.rank == RANK_LABEL && last->rank != RANK_LABEL)
				continue;
			last->end = best.start;
		}
		last = &symbols[nr++];
		*last = best;
	}
	image->symbols.nr = nr;
}

/* A bisection of a large table misses the cache at most steps. This leaves it a few neighbours. */
static void build_index(struct image *image)
{
	struct symbol_index *index = &image->symbol_index;
	const struct symbol *symbols = image->symbols.items;
	size_t nr = image->symbols.nr, step = 0;
	u64 extent;

	if (nr < INDEXED_MIN || nr > UINT32_MAX)
		return;
	extent = symbols[nr - 1].start - symbols[0].start;
	while (extent >> index->shift >= nr)
		index->shift++;
	index->counts = malloc(((extent >> index->shift) + 2) * sizeof(*index->counts));
	if (!index->counts)
		return;
	for (size_t i = 0; i < nr; i++) {
		while (step <= (symbols[i].start - symbols[0].start) >> index->shift)
			index->counts[step++] = i;
	}
	index->counts[step] = nr;
	index->nr = step;
}

const struct symbol *symbols_find(const struct image *image, u64 address, struct span *span)
{
	const struct symbol_index *index = &image->symbol_index;
	const struct symbol *symbols = image->symbols.items;
	u64 step = index->nr ? (address - symbols[0].start) >> index->shift : 0;
	size_t first, end;

	if (step >= index->nr || address < symbols[0].start)
		return array_find_range(&image->symbols, address, span);
	/* The symbol before the step may reach into it, and the one after it ends a gap. */
	first = max(index->counts[step], 1U) - 1;
	end = min(index->counts[step + 1] + (size_t)1, image->symbols.nr);
	return ranges_find(symbols + first, end - first, sizeof(*symbols), address, span);
}

void symbols_load(struct image *image)
{
	if (image->elf.elf && image->kind != IMAGE_KIND_KALLSYMS)
		read_elf_symbols(image);
	if (array_radix_sort(&image->symbols))
		remove_overlaps(image);
	else
		array_free(&image->symbols);
	build_index(image);
}

void symbol_free(struct symbol *symbol)
{
	if (symbol->demangled != symbol->raw_name)
		free(symbol->demangled);
}

/* Few of a large program's symbols are ever shown. If threads race here, the first one wins. */
const char *symbol_name(const struct symbol *symbol)
{
	char **slot = (char **)&symbol->demangled;
	char *known = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *made;

	if (known || !is_mangled(symbol->raw_name))
		return known ?: symbol->raw_name;
	made = demangle(symbol->raw_name) ?: (char *)symbol->raw_name;
	if (__atomic_compare_exchange_n(slot, &known, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	if (made != symbol->raw_name)
		free(made);
	return known;
}
