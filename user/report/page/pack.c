// SPDX-License-Identifier: MIT
#include <zlib.h>

#include "base/text.h"
#include "report/page/pack.h"

#define VARINT_MAX 10

static const char *const type_names[CELL_ROW + 1] = {
	[CELL_TEXT] = "text",	      [CELL_PATH] = "path",
	[CELL_FUNCTION] = "function", [CELL_NUMBER] = "number",
	[CELL_AMOUNT] = "amount",     [CELL_TIME] = "time",
	[CELL_HEX] = "hex",	      [CELL_HUNDREDTHS] = "hundredths",
	[CELL_PERCENT] = "percent",   [CELL_FLAG] = "flag",
	[CELL_CHANGE] = "change",     [CELL_ROW] = "row",
};

/* Names and addresses are mostly near those of the row before, and so is a cube's first column. */
static bool is_delta(const struct sheet *shape, size_t index)
{
	u8 type = shape->columns[index].type;

	if (type == CELL_ROW)
		return !index;
	return type != CELL_AMOUNT && type != CELL_HUNDREDTHS && type != CELL_PERCENT;
}

static inline void put_varint(struct packer *packer, struct bytes *bytes, u64 value)
{
	u8 *p;

	if (unlikely(!array_reserve(bytes, VARINT_MAX))) {
		packer->out_of_memory = true;
		return;
	}
	for (p = bytes->items + bytes->nr; value >= 0x80; value >>= 7)
		*p++ = value | 0x80;
	*p++ = value;
	bytes->nr = p - bytes->items;
}

/* A script's numbers have 53 bits, so exact values of 64 go as two halves. */
static void put_delta(struct packer *packer, struct packed_column *column, u64 cell)
{
	u64 halves[2] = { (u32)cell + 1ULL, (cell >> 32) + 1 };

	if (cell == CELL_EMPTY) {
		halves[0] = 0;
		halves[1] = 1;
	}
	column->has_high_half |= halves[1] > 1;
	for (size_t i = 0; i < ARRAY_SIZE(halves); i++) {
		u64 change = halves[i] - column->last[i];

		put_varint(packer, &column->halves[i],
			   (s64)change < 0 ? ~(2 * change) : 2 * change);
		column->last[i] = halves[i];
	}
}

void packer_add_row(struct packer *packer, const u64 *cells)
{
	for (size_t i = 0; i < packer->shape->nr_columns; i++) {
		struct packed_column *column = &packer->columns[i];

		column->has_figure |= !!cells[i];
		if (is_delta(packer->shape, i))
			put_delta(packer, column, cells[i]);
		else
			put_varint(packer, column->halves, cells[i] + 1);
	}
}

struct json_object *json_text(const char *text)
{
	struct json_object *object = NULL;
	struct bytes valid = {};

	if (text && text_escape(&valid, text, TEXT_UTF8))
		object = json_object_new_string_len((const char *)valid.items ?: "", valid.nr);
	array_free(&valid);
	return object;
}

/* In JSON a '<' can only be inside a string. Escaped, it cannot end the element that holds it. */
static bool put_json(struct json_object *object, struct bytes *html)
{
	const char *json = object ? json_object_to_json_string_ext(object, 0) : NULL;
	bool ok = json;

	while (ok && *json) {
		size_t plain = strcspn(json, "<");

		ok = bytes_append(html, json, plain) &&
		     (!json[plain] || bytes_printf(html, "\\u003c"));
		json += plain + !!json[plain];
	}
	json_object_put(object);
	return ok;
}

bool pack_json(struct json_object *object, const char *attributes, struct bytes *html)
{
	bool ok = bytes_printf(html, "<script type=\"application/json\" %s>", attributes);

	return put_json(object, html) && ok && bytes_printf(html, "</script>\n");
}

static bool put_base64(struct bytes *html, const u8 *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	u32 bits = 0, nr_bits = 0;
	u8 *p;

	if (!array_reserve(html, size / 3 * 4 + 4))
		return false;
	p = html->items + html->nr;
	for (size_t i = 0; i < size; i++) {
		bits = bits << 8 | data[i];
		for (nr_bits += 8; nr_bits >= 6; nr_bits -= 6)
			*p++ = digits[bits >> (nr_bits - 6) & 63];
	}
	/* A browser needs no padding. */
	if (nr_bits)
		*p++ = digits[bits << (6 - nr_bits) & 63];
	html->nr = p - html->items;
	return true;
}

static bool put_compressed(struct bytes *html, const struct bytes *data, int strategy)
{
	z_stream stream = { .next_in = data->items, .avail_in = data->nr };
	u8 *packed;
	bool ok;

	if (data->nr > INT32_MAX ||
	    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK)
		return false;
	stream.avail_out = deflateBound(&stream, data->nr);
	stream.next_out = packed = malloc(stream.avail_out);
	ok = packed && deflate(&stream, Z_FINISH) == Z_STREAM_END &&
	     put_base64(html, packed, stream.total_out);
	deflateEnd(&stream);
	free(packed);
	return ok;
}

static bool put_table(const struct packer *packer, struct json_object *columns,
		      const struct bytes *data, struct bytes *html)
{
	const struct sheet *shape = packer->shape;
	struct json_object *header = json_object_new_object();

	if (!header) {
		json_object_put(columns);
		return false;
	}
	json_object_object_add(header, "name", json_text(shape->name));
	json_object_object_add(header, "role", json_text(shape->role));
	json_object_object_add(header, "title", json_text(shape->title));
	json_object_object_add(header, "why_empty", json_text(shape->why_empty ?: ""));
	json_object_object_add(header, "left_out", json_text(shape->left_out));
	json_object_object_add(header, "rows", json_object_new_uint64(shape->nr_rows));
	json_object_object_add(header, "hidden", json_object_new_uint64(shape->nr_hidden));
	json_object_object_add(header, "weight", json_object_new_uint64(packer->weight ?: 1));
	json_object_object_add(header, "columns", columns);
	/* Numbers seldom repeat but in runs, and a search for other repeats takes most of the time. */
	return pack_json(header, "class=\"table\"", html) &&
	       bytes_printf(html, "<script type=\"application/octet-stream\">") &&
	       put_compressed(html, data, shape->nr_columns ? Z_RLE : Z_DEFAULT_STRATEGY) &&
	       bytes_printf(html, "</script>\n");
}

static bool add_column(const struct packer *packer, size_t index, struct json_object *columns,
		       struct bytes *data)
{
	const struct packed_column *packed = &packer->columns[index];
	const struct column *column = &packer->shape->columns[index];
	struct json_object *header = json_object_new_object(), *sizes;

	if (!header || json_object_array_add(columns, header))
		return false;
	sizes = json_object_new_array();
	if (!sizes || json_object_object_add(header, "bytes", sizes))
		return false;
	json_object_object_add(header, "name", json_text(column->name));
	json_object_object_add(header, "title", json_text(column->title ?: ""));
	json_object_object_add(header, "type", json_text(type_names[column->type]));
	json_object_object_add(header, "absent", json_text(column->absent ?: ""));
	json_object_object_add(header, "delta",
			       json_object_new_boolean(is_delta(packer->shape, index)));
	for (size_t i = 0; i <= packed->has_high_half; i++) {
		if (json_object_array_add(sizes, json_object_new_uint64(packed->halves[i].nr)) ||
		    !bytes_append(data, packed->halves[i].items, packed->halves[i].nr))
			return false;
	}
	return true;
}

bool packer_finish(struct packer *packer, struct bytes *html)
{
	const struct sheet *shape = packer->shape;
	struct json_object *columns = json_object_new_array();
	bool ok = columns && !packer->out_of_memory;
	struct bytes data = {};

	for (size_t i = 0; i < shape->nr_columns; i++) {
		struct packed_column *column = &packer->columns[i];

		/* A cube goes without the figures that are 0 in every row. */
		if (ok && (shape->columns[0].type != CELL_ROW ||
			   shape->columns[i].type == CELL_ROW || column->has_figure))
			ok = add_column(packer, i, columns, &data);
		array_free(&column->halves[0]);
		array_free(&column->halves[1]);
	}
	if (ok)
		ok = put_table(packer, columns, &data, html);
	else
		json_object_put(columns);
	array_free(&data);
	return ok;
}

bool pack_sheet(const struct sheet *sheet, struct bytes *html)
{
	struct packer packer = { .shape = sheet };

	for (size_t row = 0; row < sheet->nr_rows; row++)
		packer_add_row(&packer, sheet_row(sheet, row));
	return packer_finish(&packer, html);
}

bool pack_texts(const struct texts *texts, struct bytes *html)
{
	static const struct sheet shape = { .name = "strings", .role = "strings" };
	struct bytes data = {};
	bool ok = true;

	array_for_each(text, &texts->list)
		ok = ok && bytes_append(&data, *text, strlen(*text) + 1);
	ok = ok &&
	     put_table(&(struct packer){ .shape = &shape }, json_object_new_array(), &data, html);
	array_free(&data);
	return ok;
}
