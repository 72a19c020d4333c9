// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "event/scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Not <ctype.h>: the language must not change with the locale. */
static bool is_alphanumeric(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

static bool starts_name(char c)
{
	return is_alphanumeric(c) || c == '_' || c == '*' || c == '?' || c == '[' || c == ']';
}

static bool continues_name(char c)
{
	return starts_name(c) || c == '.' || c == '!' || c == '-';
}

static bool is_control(char c)
{
	return (u8)c < ' ' || c == 0x7f;
}

bool is_plain_name(const char *text)
{
	if (!starts_name(*text))
		return false;
	while (continues_name(*text))
		text++;
	return !*text;
}

bool is_raw_code(const char *text, u64 *config)
{
	size_t digits;

	if (*text++ != 'r')
		return false;
	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		text += 2;
	digits = strspn(text, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || text[digits])
		return false;
	*config = strtoull(text, NULL, 16);
	return true;
}

int scan_start(struct scanner *scanner, const char *text, struct pmukit_error *err)
{
	*scanner = (struct scanner){ .text = text, .copy = strdup(text), .err = err };
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		scanner->at = strlen(BYTE_ORDER_MARK);
	return scanner->copy ? 0 : error_nomem(err);
}

void scan_end(struct scanner *scanner)
{
	free(scanner->copy);
}

char scan_peek(struct scanner *scanner)
{
	for (;; scanner->at++) {
		char c = scanner->text[scanner->at];

		if (c != ' ' && (c < '\t' || c > '\r'))
			return c;
	}
}

unsigned int scan_column(struct scanner *scanner)
{
	scan_peek(scanner);
	return scanner->at + 1;
}

bool scan_accept(struct scanner *scanner, char c)
{
	if (scan_peek(scanner) != c)
		return false;
	scanner->at += !!c;
	return true;
}

int scan_unexpected(struct scanner *scanner, const char *wanted)
{
	unsigned int column = scan_column(scanner);
	char c = scan_peek(scanner);

	if (!c)
		return error_at(scanner->err, column, EINVAL, "expected %s, but the text ends",
				wanted);
	if (is_control(c) || (u8)c > 0x7f)
		return error_at(scanner->err, column, EINVAL,
				"unexpected byte 0x%02x, which is not printable ASCII; expected %s",
				(u8)c, wanted);
	return error_at(scanner->err, column, EINVAL, "unexpected character '%c'; expected %s%s", c,
			wanted, c == '"' ? " (names take single quotes)" : "");
}

static void take(struct scanner *scanner, struct token *token, size_t end)
{
	token->text = scanner->copy + scanner->at;
	scanner->copy[end] = '\0';
	scanner->at = end;
}

static int scan_quoted(struct scanner *scanner, struct token *token)
{
	size_t end = scanner->at;

	while (!is_control(scanner->text[end]) && scanner->text[end] != '\'')
		end++;
	if (scanner->text[end] != '\'')
		return error_at(scanner->err, token->column, EINVAL, "the closing ' is missing");
	if (end == scanner->at)
		return error_at(scanner->err, token->column, EINVAL, "the quotes are empty");
	token->quoted = true;
	take(scanner, token, end);
	scanner->at++;
	return 0;
}

int scan_token(struct scanner *scanner, struct token *token, bool in_terms)
{
	const char *text = scanner->text;
	size_t end;

	*token = (struct token){ .column = scan_column(scanner) };
	if (scan_accept(scanner, '\''))
		return scan_quoted(scanner, token);
	if (!starts_name(text[scanner->at]))
		return 0;
	for (end = scanner->at; continues_name(text[end]) || (in_terms && text[end] == ':');)
		end++;
	take(scanner, token, end);
	return 0;
}

static int scan_sink(struct scanner *scanner, struct term *term)
{
	const char *text = scanner->text;
	size_t end;

	term->is_sink = true;
	term->name.column = scanner->at;
	scan_peek(scanner);
	end = scanner->at;
	while (continues_name(text[end]) || text[end] == '=' || text[end] == ':')
		end++;
	if (end == scanner->at)
		return scan_unexpected(scanner, "the name of a sink after '@'");
	take(scanner, &term->name, end);
	return 0;
}

static int scan_value(struct scanner *scanner, struct term *term)
{
	struct token *value = &term->value;
	int ret = scan_token(scanner, value, true);

	if (ret)
		return ret;
	if (!value->text && scan_peek(scanner) == '-')
		return error_at(
			scanner->err, value->column, EINVAL,
			"the value of '%.80s' cannot be negative; give its bits, as in 0xff",
			term->name.text);
	if (!value->text)
		return scan_unexpected(scanner, "a value after '='");
	ret = value->quoted ? -EINVAL : text_to_u64(value->text, &term->number);
	term->is_number = !ret;
	return 0;
}

static int scan_term(struct scanner *scanner, struct term *term)
{
	int ret;

	if (scan_accept(scanner, '@'))
		return scan_sink(scanner, term);
	ret = scan_token(scanner, &term->name, true);
	if (ret)
		return ret;
	if (!term->name.text && scan_peek(scanner) && strchr(",/", scan_peek(scanner)))
		return error_at(scanner->err, term->name.column, EINVAL,
				"empty term; remove the extra ','");
	if (!term->name.text)
		return scan_unexpected(scanner, "a term");
	if (scan_accept(scanner, '='))
		return scan_value(scanner, term);
	term->is_number = true;
	term->number = 1;
	return 0;
}

static int missing_slash(struct scanner *scanner)
{
	return error_at(scanner->err, scan_column(scanner), EINVAL,
			"missing '/': the terms must end with one, as in pmu/field=1/");
}

int scan_terms(struct scanner *scanner, struct terms *terms, char end)
{
	if (end && scan_accept(scanner, end))
		return 0;
	if (end && !strchr(scanner->text + scanner->at, end)) {
		scanner->at += strcspn(scanner->text + scanner->at, "}");
		return missing_slash(scanner);
	}
	do {
		struct term *term = array_add(terms);
		int ret = term ? scan_term(scanner, term) : error_nomem(scanner->err);

		if (ret)
			return ret;
	} while (scan_accept(scanner, ','));
	if (scan_accept(scanner, end))
		return 0;
	return scan_unexpected(scanner, end ? "',' or the closing '/'" : "','");
}

int term_refuse_value(const struct term *term, u64 most, struct pmukit_error *err)
{
	u64 number;

	if (term->is_number || text_to_u64(term->value.text, &number) == -ERANGE)
		return error_set(err, ERANGE,
				 "%.80s is too big for '%.80s': the maximum is %" PRIu64,
				 term->value.text, term->name.text, most);
	return error_set(err, EINVAL, "'%.80s' takes a number, in decimal or after 0x, not '%.80s'",
			 term->name.text, term->value.text);
}

bool term_is_parameter(const struct term *term)
{
	return term->value.text && !strcmp(term->value.text, "?");
}
