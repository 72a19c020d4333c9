// SPDX-License-Identifier: MIT
#include "record/filter.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "process/image.h"
#include "record/kernel.h"

#define SPACES	 " \t\r\n"
#define WORD_MAX 4096

struct word {
	char text[WORD_MAX];
	u64 choice; /* the N of "#N", or 0 */
};

struct filter {
	struct word action, start, size, file;
	struct image *image;
};

/* The symbols of one name that were seen, and the one chosen. */
struct search {
	const struct word *word;
	u64 nr_found;
	u64 start, end;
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

/* True if this one is chosen. */
static bool consider(struct search *search, const char *name, u64 start, u64 end)
{
	if (strcmp(name, search->word->text) != 0 ||
	    ++search->nr_found != (search->word->choice ?: 1))
		return false;
	search->start = start;
	search->end = end;
	return true;
}

static void search_image(struct image *image, struct search *search)
{
	size_t nr;
	const struct symbol *symbols = image_symbols(image, &nr);

	for (const struct symbol *symbol = symbols; symbol < symbols + nr; symbol++) {
		u64 offset;

		if (!symbol->is_data && image_address_to_offset(image, symbol->start, &offset))
			consider(search, symbol->raw_name, offset,
				 offset + symbol->end - symbol->start);
	}
}

/* A kernel symbol ends where the next begins. */
static int search_kernel(struct search *search, struct pmukit_error *err)
{
	struct kallsyms symbols;
	int ret = kallsyms_open(&symbols, err);

	if (ret)
		return ret;
	while (kallsyms_next(&symbols)) {
		if (symbols.address > search->start && symbols.address < search->end)
			search->end = symbols.address;
		consider(search, symbols.name, symbols.address, UINT64_MAX);
	}
	kallsyms_close(&symbols);
	if (search->end && !search->start)
		return error_set(err, EACCES, "the kernel's addresses are hidden from this user");
	return 0;
}

static int find_symbol(struct filter *filter, struct search *search, struct pmukit_error *err)
{
	const struct word *word = search->word;
	const char *file = filter->file.text;
	int ret = 0;

	if (filter->image)
		search_image(filter->image, search);
	else
		ret = search_kernel(search, err);
	if (ret)
		return ret;
	if (!search->nr_found)
		return error_set(err, ENOENT, "%s has no function '%s'%s",
				 *file ? file : "the kernel", word->text,
				 *file ? "" : "; for a program's, add @FILE");
	if (word->choice ? word->choice > search->nr_found : search->nr_found > 1)
		return error_set(err, EINVAL,
				 "%" PRIu64
				 " functions are named '%s'; choose one with #1 to #%" PRIu64,
				 search->nr_found, word->text, search->nr_found);
	return 0;
}

static int find_range(struct filter *filter, u64 *start, u64 *size, struct pmukit_error *err)
{
	struct search first = { .word = &filter->start }, last = { .word = &filter->size };
	struct stat status;
	int ret;

	if (!strcmp(filter->start.text, "*")) {
		if (stat(filter->file.text, &status))
			return error_set(err, EINVAL, "'*' means a whole file; add @FILE");
		first.end = status.st_size;
	} else if (!text_to_u64(filter->start.text, &first.start)) {
		first.end = first.start;
	} else {
		ret = find_symbol(filter, &first, err);
		if (ret)
			return ret;
	}
	*start = first.start;
	*size = first.end - first.start;
	if (!filter->size.text[0] || !text_to_u64(filter->size.text, size))
		return 0;

	ret = find_symbol(filter, &last, err);
	if (ret)
		return ret;
	if (last.end <= *start)
		return error_set(err, EINVAL, "'%s' lies before '%s'", filter->size.text,
				 filter->start.text);
	*size = last.end - *start;
	return 0;
}

static int print(struct filter *filter, struct bytes *out, struct pmukit_error *err)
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
	    (filter->image && !bytes_printf(out, "@%s", filter->file.text)))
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
		filter.image = image_open(filter.file.text, err);
		if (!filter.image)
			return -EINVAL;
		filters->names_file = true;
	}
	filters->nr++;
	ret = print(&filter, out, err);
	if (filter.image)
		image_close(filter.image);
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
