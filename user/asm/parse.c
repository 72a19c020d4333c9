// SPDX-License-Identifier: MIT
/* From text to statements: words, quotes, keywords and the nesting of repeats. */
#include <strings.h>

#include "asm/assembler.h"
#include "base/text.h"

#define BLANKS	   " \t"
#define WORDS_MAX  256
#define LENGTH_MAX 32768 /* so that any name or body fits in a record */

struct parser {
	struct assembler *a;
	const struct keyword *packets; /* NULL until the "trace" line */
	u32 open[ASM_NESTING_MAX]; /* the repeats that lack their "done" */
	u64 runs[ASM_NESTING_MAX + 1]; /* how often a statement at each depth runs */
	unsigned int depth;
	u64 work;
};

static bool ends_word(char c)
{
	return !c || strchr(BLANKS "#", c);
}

/* @p is after the backslash. Returns the end of the escape. */
static char *read_escape(struct assembler *a, char *p, char *out)
{
	if (*p == '"' || *p == '\\') {
		*out = *p;
		return p + 1;
	}
	if (*p == 'x' && p[1] && p[2]) {
		asm_hex(a, (char[]){ p[1], p[2], '\0' }, (u8 *)out, 1);
		if (*out)
			return p + 3;
	}
	asm_fail(a, "a backslash must start \\\\, \\\" or one of \\x01 to \\xff");
	return p;
}

/* Moves the text over its opening quote at @p, and returns the place after the closing one. */
static char *unquote(struct assembler *a, char *p)
{
	char *out = p++;

	while (*p && *p != '"') {
		if (*p == '\\')
			p = read_escape(a, p + 1, out++);
		else
			*out++ = *p++;
	}
	*out = '\0';
	if (!*p) {
		asm_fail(a, "a closing quote is missing");
		return p;
	}
	if (!ends_word(p[1]))
		asm_fail(a, "a space must follow the closing quote");
	return p + 1;
}

/* Ends the word at @p with a NUL, and returns the start of the next. */
static char *read_word(struct assembler *a, char *p, struct word *word)
{
	char *end = p + strcspn(p, BLANKS "#=\"");
	char *next = end + strspn(end, BLANKS);

	if (*next == '=') {
		*end = '\0';
		word->key = p;
		p = next + 1 + strspn(next + 1, BLANKS);
	}
	word->text = p;
	word->quoted = *p == '"';
	end = word->quoted ? unquote(a, p) : p + strcspn(p, BLANKS "#");
	next = end + strspn(end, BLANKS);
	if (*next == '#')
		*next = '\0';
	*end = '\0';
	return next;
}

static const struct keyword *find_in(const struct keyword *table, const char *name)
{
	for (; table->name; table++) {
		if (!strcasecmp(table->name, name))
			return table;
	}
	return NULL;
}

static const struct keyword *find_keyword(struct parser *p, const char *name)
{
	const struct keyword *tables[] = { p->packets, setup_keywords, sideband_keywords,
					   ring_keywords, code_keywords };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		const struct keyword *keyword = find_in(tables[i], name);

		if (keyword)
			return keyword;
	}
	if (find_in(spe_keywords, name) || find_in(etm_keywords, name))
		asm_fail(p->a, "'%s' belongs in a trace of the other protocol", name);
	else
		asm_fail(p->a, "unknown statement '%s'", name);
	return NULL;
}

static void choose_protocol(struct parser *p, const struct statement *s)
{
	const char *protocol = take_optional_text(p->a);

	if (strcasecmp(s->name, "trace") || !protocol ||
	    (strcasecmp(protocol, "spe") && strcasecmp(protocol, "etm"))) {
		asm_fail(p->a, "a text trace starts with 'trace spe' or 'trace etm'");
		return;
	}
	p->a->setup.is_etm = !strcasecmp(protocol, "etm");
	p->packets = p->a->setup.is_etm ? etm_keywords : spe_keywords;
}

static void open_repeat(struct parser *p, struct statement *s)
{
	struct assembler *a = p->a;

	if (p->depth == ASM_NESTING_MAX) {
		asm_fail(a, "repeats nest at most %d deep", ASM_NESTING_MAX);
		return;
	}
	s->count = take_number(a, "count", 0, UINT32_MAX);
	s->variable = take_optional_text(a);
	asm_refuse_unused(a);
	p->open[p->depth] = s - a->statements.items;
	p->runs[p->depth + 1] = p->runs[p->depth] * s->count;
	p->depth++;
}

static void close_repeat(struct parser *p)
{
	struct assembler *a = p->a;

	asm_refuse_unused(a);
	if (!p->depth)
		asm_fail(a, "'done' has no 'repeat'");
	else
		a->statements.items[p->open[--p->depth]].end = --a->statements.nr;
}

/* Adding up the work first means that too large a repeat is refused at once. */
static void count_work(struct parser *p, size_t length)
{
	u64 runs = p->runs[p->depth], limit = p->a->options->limit;

	if (runs > (limit - p->work) / length)
		asm_fail(p->a, "with its repeats written out the text is over %" PRIu64 " MiB",
			 limit >> 20);
	else
		p->work += runs * length;
}

static void classify(struct parser *p, struct statement *s)
{
	size_t length = strlen(s->name);

	if (!p->packets)
		choose_protocol(p, s);
	if (p->a->status)
		return;
	if (length > 1 && s->name[length - 1] == ':')
		s->keyword = &label_keyword;
	else if (!strcasecmp(s->name, "repeat"))
		open_repeat(p, s);
	else if (!strcasecmp(s->name, "done"))
		close_repeat(p);
	else
		s->keyword = find_keyword(p, s->name);
}

static void parse_line(struct parser *p, char *text, u32 line)
{
	struct assembler *a = p->a;
	struct statement *s;
	struct word name = {};

	a->statement = NULL;
	s = array_add(&a->statements);
	if (!asm_allocated(a, s))
		return;
	a->statement = s;
	s->line = line;
	s->first_word = a->words.nr;
	count_work(p, strlen(text));
	if (strlen(text) > LENGTH_MAX)
		asm_fail(a, "a line has at most %d characters", LENGTH_MAX);
	text = read_word(a, text, &name);
	s->name = name.key ?: name.text;
	if (name.key)
		asm_fail(a, "a statement must come before '%s='", name.key);
	while (*text && !a->status) {
		struct word *word = array_add(&a->words);

		if (!asm_allocated(a, word))
			return;
		text = read_word(a, text, word);
		if (++s->nr_words > WORDS_MAX)
			asm_fail(a, "a statement has at most %d operands", WORDS_MAX);
	}
	if (!a->status)
		classify(p, s);
}

void asm_parse(struct assembler *a, char *text, size_t size)
{
	struct parser p = { .a = a, .runs = { 1 } };

	if (memchr(text, '\0', size))
		asm_fail(a, "this is not text, or is UTF-16: save it as UTF-8");
	for (u32 line = 1; *text && !a->status; line++) {
		char *end = text + strcspn(text, "\r\n");
		char *next = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);

		*end = '\0';
		text = text_trim(text);
		if (*text && *text != '#')
			parse_line(&p, text, line);
		text = next;
	}
	if (p.depth) {
		a->statement = &a->statements.items[p.open[p.depth - 1]];
		asm_fail(a, "this 'repeat' has no 'done'");
	}
	if (!p.packets)
		asm_fail(a, "there are no statements: start with 'trace spe' or 'trace etm'");
}
