// SPDX-License-Identifier: MIT
#include "record/filter.h"

#include <ctype.h>

#include "base/text.h"
#include "symbols/elf_file.h"
#include "record/kernel.h"

#define SPACES	 " \t\r\n"
#define WORD_MAX 4096

struct word {
	char text[WORD_MAX];
	u64 choice; /* the N of "#N", or 0 */
};

struct filter {
	struct word action, start, size, file;
	struct elf_file program; /* closed for the kernel */
};

struct range {
	u64 start, end;
};

struct ranges {
	struct range *items;
	size_t nr;
	size_t room;
};

/* Skip @mark and the spaces around it; false if it is not next. */
static bool take_mark(const char **at, char mark)
{
	*at += strspn(*at, SPACES);
	if (**at != mark)
		return false;
	*at += 1 + strspn(*at + 1, SPACES);
	return true;
}

static int take_word(const char **at, const char *ends, struct word *word, const char *what,
		     struct pmukit_error *err)
{
	size_t length;

	*at += strspn(*at, SPACES);
	length = strcspn(*at, ends);
	if (!length || length >= sizeof(word->text))
		return error_set(err, EINVAL, "expected %s at '%.40s'", what, *at);
	memcpy(word->text, *at, length);
	word->text[length] = '\0';
	*at += length;
	return 0;
}

static int take_place(const char **at, struct word *word, struct pmukit_error *err)
{
	struct word number;
	int ret = take_word(at, SPACES ",/@#", word, "a number or a symbol", err);

	if (ret || !take_mark(at, '#'))
		return ret;
	ret = take_word(at, SPACES ",/@", &number, "a number after #", err);
	if (!ret && (text_to_u64(number.text, &word->choice) || !word->choice))
		return error_set(err, EINVAL, "#%s: symbols of one name count from #1",
				 number.text);
	return ret;
}

static int take_action(const char **at, struct word *word, struct pmukit_error *err)
{
	int ret = take_word(at, SPACES ",", word, "filter, start or stop", err);

	if (ret)
		return ret;
	for (char *c = word->text; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	if (strcmp(word->text, "filter") != 0 && strcmp(word->text, "start") != 0 &&
	    strcmp(word->text, "stop") != 0)
		return error_set(
			err, EINVAL,
			"expected filter, start or stop, not '%s'; try 'filter main @PROGRAM'",
			word->text);
	return 0;
}

static int parse(const char **at, struct filter *filter, struct pmukit_error *err)
{
	int ret = take_action(at, &filter->action, err) ?: take_place(at, &filter->start, err);

	if (!ret && take_mark(at, '/'))
		ret = take_place(at, &filter->size, err);
	if (!ret && take_mark(at, '@'))
		ret = take_word(at, SPACES ",", &filter->file, "a file", err);
	*at += strspn(*at, SPACES ",");
	return ret;
}

/* Versions of a function can share its address. */
static int add_range(struct ranges *found, u64 start, u64 end, struct pmukit_error *err)
{
	array_for_each(range, found)
		if (range->start == start)
			return 0;
	if (!array_reserve(found, 1))
		return error_nomem(err);
	found->items[found->nr++] = (struct range){ start, end };
	return 0;
}

/* An image keeps one name for each address, but a filter may use any alias. */
static int search_program(const struct elf_file *file, const char *wanted, struct ranges *found,
			  struct pmukit_error *err)
{
	GElf_Shdr header;
	Elf_Scn *table = elf_file_section(file, ".symtab", &header) ?:
				 elf_file_section(file, ".dynsym", &header);
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;
	int ret = 0;

	for (int i = 0; !ret && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
		/* Bit 0 marks Thumb code. */
		u64 address = symbol.st_value & ~(file->header.e_machine == EM_ARM ? BIT(0) : 0);
		const struct segment *segment = elf_file_segment(file, address);

		if (!name || strcmp(name, wanted) != 0 || !symbol.st_shndx || !segment ||
		    !segment->executable)
			continue;
		address += segment->offset - segment->address;
		ret = add_range(found, address, address + symbol.st_size, err);
	}
	return ret;
}

/* A kernel symbol ends where the next begins. */
static int search_kernel(const char *wanted, struct ranges *found, struct pmukit_error *err)
{
	struct kallsyms symbols;
	int ret = kallsyms_open(&symbols, err);

	if (ret)
		return ret;
	while (!ret && kallsyms_next(&symbols)) {
		array_for_each(range, found)
			if (range->end == range->start && symbols.symbol.address > range->start)
				range->end = symbols.symbol.address;
		if (strcmp(symbols.symbol.name, wanted) != 0)
			continue;
		if (symbols.symbol.address)
			ret = add_range(found, symbols.symbol.address, symbols.symbol.address, err);
		else
			ret = error_set(err, EACCES,
					"the kernel's addresses are hidden from this user");
	}
	kallsyms_close(&symbols);
	return ret;
}

static int compare_ranges(const void *a, const void *b)
{
	const struct range *first = a, *second = b;

	return cmp_int(first->start, second->start);
}

static int pick_range(struct ranges *found, const struct word *word, const char *file,
		      struct range *range, struct pmukit_error *err)
{
	if (!found->nr)
		return error_set(err, ENOENT, "%s has no function '%s'%s",
				 *file ? file : "the kernel", word->text,
				 *file ? "" : "; for a program's, add @FILE");
	if (word->choice ? word->choice > found->nr : found->nr > 1)
		return error_set(err, EINVAL,
				 "choose a function named '%s' with #1 to #%zu, by address",
				 word->text, found->nr);
	array_sort(found, compare_ranges);
	*range = found->items[word->choice ? word->choice - 1 : 0];
	return 0;
}

static int find_symbol(const struct filter *filter, const struct word *word, struct range *range,
		       struct pmukit_error *err)
{
	struct ranges found = {};
	int ret;

	if (filter->program.elf)
		ret = search_program(&filter->program, word->text, &found, err);
	else
		ret = search_kernel(word->text, &found, err);
	ret = ret ?: pick_range(&found, word, filter->file.text, range, err);
	array_free(&found);
	return ret;
}

static int find_start(const struct filter *filter, struct range *range, struct pmukit_error *err)
{
	if (!strcmp(filter->start.text, "*")) {
		*range = (struct range){ 0, filter->program.size };
		return range->end ? 0 : error_set(err, EINVAL, "'*' means a whole file; add @FILE");
	}
	if (text_to_u64(filter->start.text, &range->start))
		return find_symbol(filter, &filter->start, range, err);
	range->end = range->start;
	return 0;
}

static int find_range(const struct filter *filter, u64 *start, u64 *size, struct pmukit_error *err)
{
	struct range first, last;
	int ret = find_start(filter, &first, err);

	if (ret)
		return ret;
	*start = first.start;
	*size = first.end - first.start;
	if (!filter->size.text[0] || !text_to_u64(filter->size.text, size))
		return 0;

	ret = find_symbol(filter, &filter->size, &last, err);
	if (ret)
		return ret;
	if (last.end <= *start)
		return error_set(err, EINVAL, "'%s' lies before '%s'", filter->size.text,
				 filter->start.text);
	*size = last.end - *start;
	return 0;
}

static int print(const struct filter *filter, struct bytes *out, struct pmukit_error *err)
{
	bool is_range = !strcmp(filter->action.text, "filter");
	u64 start, size;
	int ret = find_range(filter, &start, &size, err);

	if (ret)
		return ret;
	if (is_range && !size)
		return error_set(err, EINVAL, "a range needs a size: 'filter %s / SIZE'",
				 filter->start.text);
	if (!is_range && filter->size.text[0])
		return error_set(err, EINVAL, "%s takes one address and no size",
				 filter->action.text);
	if (!bytes_printf(out, "%s%s 0x%" PRIx64, out->nr ? "," : "", filter->action.text, start) ||
	    (is_range && !bytes_printf(out, "/0x%" PRIx64, size)) ||
	    (filter->program.elf && !bytes_printf(out, "@%s", filter->file.text)))
		return error_nomem(err);
	return 0;
}

static int resolve_one(const char **at, struct address_filters *filters, struct bytes *out,
		       struct pmukit_error *err)
{
	struct filter filter = {};
	int ret = parse(at, &filter, err);

	if (ret)
		return ret;
	if (filter.file.text[0]) {
		ret = elf_file_open(&filter.program, filter.file.text, err);
		if (ret)
			return ret;
		filters->names_file = true;
	}
	filters->nr++;
	filters->nr_ranges += !strcmp(filter.action.text, "filter");
	ret = print(&filter, out, err);
	elf_file_close(&filter.program);
	return ret;
}

int filters_resolve(struct address_filters *filters, const char *text, struct pmukit_error *err)
{
	struct bytes out = {};
	int ret;

	*filters = (struct address_filters){};
	do {
		ret = resolve_one(&text, filters, &out, err);
	} while (!ret && *text);
	if (ret) {
		error_prefix(err, "--filter: ");
		array_free(&out);
	}
	filters->text = (char *)out.items;
	return ret;
}
