// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>

#include "base/digits.h"
#include "base/text.h"

#define SPACES	  " \t\r\n\v\f"
#define NOT_UTF8  UINT32_MAX
#define UTF8_BOM  "\xef\xbb\xbf"
#define UTF8_FFFD "\xef\xbf\xbd"

/* Not mbrtowc(): a library may not depend on, or change, its caller's locale. */
static u32 next_character(const u8 *p, size_t *length)
{
	static const u32 least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t size = p[0] >= 0xf0 ? 4 : p[0] >= 0xe0 ? 3 : 2;
	u32 c = p[0] & (0x7f >> size);

	*length = 1;
	if (p[0] < 0x80)
		return p[0];
	if (p[0] < 0xc0 || p[0] > 0xf4)
		return NOT_UTF8;
	for (size_t i = 1; i < size; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return NOT_UTF8;
		c = c << 6 | (p[i] & 0x3f);
	}
	if (c < least[size] || c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
		return NOT_UTF8;
	*length = size;
	return c;
}

static bool acts_on_display(u32 c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static bool put_character(struct bytes *out, const u8 *p, size_t length, u32 c,
			  enum text_style style)
{
	bool json = style == TEXT_JSON;

	if (c == NOT_UTF8 && (json || style == TEXT_UTF8))
		return bytes_append(out, UTF8_FFFD, 3);
	if (json && acts_on_display(c))
		return bytes_printf(out, "\\u%04x", c);
	if (json && (c == '"' || c == '\\'))
		return bytes_printf(out, "\\%c", c);
	if (style == TEXT_CSV && c == '"')
		return bytes_append(out, "\"\"", 2);
	if (style == TEXT_UTF8 || (c != NOT_UTF8 && !acts_on_display(c)))
		return bytes_append(out, p, length);
	while (length--) {
		if (!bytes_printf(out, "\\x%02x", *p++))
			return false;
	}
	return true;
}

/* Whether all eight bytes of @word are ASCII that no style changes. */
static bool is_plain_word(u64 word)
{
	u64 quotes = word ^ EACH_BYTE('"'), backslashes = word ^ EACH_BYTE('\\');

	/* A byte below a bound borrows from its top bit, and DEL carries into it. */
	return !(((word - EACH_BYTE(' ')) | (quotes - EACH_BYTE(1)) | (backslashes - EACH_BYTE(1)) |
		  (word + EACH_BYTE(1)) | word) &
		 EACH_BYTE(0x80));
}

/* How many bytes from @p on are such ASCII. Most names are nothing else. */
static size_t plain_length(const u8 *p, const u8 *end)
{
	const u8 *start = p;

	while (end - p >= 8 && is_plain_word(get_le64(p)))
		p += 8;
	while (*p >= ' ' && *p <= '~' && *p != '"' && *p != '\\')
		p++;
	return p - start;
}

bool text_escape(struct bytes *out, const char *text, enum text_style style)
{
	bool quoted = style == TEXT_JSON || (style == TEXT_CSV && strpbrk(text, ",;\""));
	char first = style == TEXT_CSV ? text[strspn(text, " ")] : 0;
	const u8 *end = (const u8 *)text + strlen(text);
	size_t length;

	if (!bytes_append(out, "\"", quoted))
		return false;
	if (first && strchr("=+-@", first) && !bytes_append(out, "'", 1))
		return false;
	for (const u8 *p = (const u8 *)text; *p; p += length) {
		bool ok;

		length = plain_length(p, end);
		if (length) {
			ok = bytes_append(out, p, length);
		} else {
			u32 c = next_character(p, &length);

			ok = put_character(out, p, length, c, style);
		}
		if (!ok)
			return false;
	}
	if (!bytes_append(out, "\"", quoted) || !bytes_append(out, "", 1))
		return false;
	out->nr--;
	return true;
}

bool text_quote_for_shell(struct bytes *out, const char *text)
{
	const char *p = text;
	bool ok;

	while (*p && (isalnum((u8)*p) || strchr("%+,-./:=@_", *p)))
		p++;
	if (*text && !*p)
		return bytes_printf(out, "%s", text);
	ok = bytes_printf(out, "'");
	for (p = text; ok && *p; p++)
		ok = *p == '\'' ? bytes_printf(out, "'\\''") : bytes_append(out, p, 1);
	return ok && bytes_printf(out, "'");
}

char *text_trim(char *text)
{
	size_t length;

	if (!strncmp(text, UTF8_BOM, 3))
		text += 3;
	text += strspn(text, SPACES);
	for (length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

int text_to_u64(const char *text, u64 *value)
{
	char *end;

	text += strspn(text, SPACES);
	if (!isdigit((u8)text[0]))
		return -EINVAL;
	errno = 0;
	*value = strtoull(text, &end, text[0] == '0' && tolower((u8)text[1]) == 'x' ? 16 : 10);
	if (end[strspn(end, SPACES)])
		return -EINVAL;
	return errno ? -ERANGE : 0;
}
