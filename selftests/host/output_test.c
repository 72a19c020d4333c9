// SPDX-License-Identifier: GPL-2.0
/* The table writers: order on several threads, short names, and Parquet's pages. */
#include <zstd.h>

#include "output/parquet_rows.h"
#include "output/shorten.h"
#include "output/table.h"
#include "output/terminal.h"

#include "kselftest_harness.h"
#include "selftests/random.h"

/* More than a writer remembers. */
#define NR_NAMES 50000

static char names[NR_NAMES][16];

static bool fill(struct table *table, unsigned int worker, size_t row, unsigned int where,
		 u64 *cells)
{
	cells[0] = cell_if(row % 3, row);
	cells[1] = cell_of_text(row % 7 ? names[row % NR_NAMES] : NULL);
	cells[2] = row * row;
	return true;
}

static int append(void *text, const void *more, size_t size)
{
	return bytes_append(text, more, size) ? 0 : -ENOMEM;
}

static char *written(const struct writer *writer, size_t nr_rows, unsigned int nr_workers)
{
	struct table table = {
		.columns = { { "late", "Late", CELL_AMOUNT, IN_ALL, .appended = true },
			     { "name", "Name", CELL_TEXT, IN_ALL },
			     { "hex", "Hex", CELL_HEX, IN_ALL } },
		.nr_columns = 3,
		.nr_rows = nr_rows,
		.nr_workers = nr_workers,
		.fill = fill,
	};
	struct bytes text = {};

	for (size_t i = 0; i < NR_NAMES; i++)
		sprintf(names[i], "f<%zu, a>", i);
	table_write(&table, writer, NULL, &(struct text_sink){ append, &text }, NULL);
	bytes_append(&text, "", 1);
	return (char *)text.items;
}

TEST(rows_stay_in_order_on_any_number_of_threads)
{
	struct bytes expected = {};

	bytes_printf(&expected, "name,hex,late\n");
	for (size_t row = 0; row < 3 * NR_NAMES; row++) {
		bytes_printf(&expected, row % 7 ? "\"f<%zu, a>\"" : "", row % NR_NAMES);
		bytes_printf(&expected, row % 3 ? ",0x%zx,%zu\n" : ",0x%zx,\n", row * row, row);
	}
	for (unsigned int nr_workers = 1; nr_workers < 10; nr_workers += 4) {
		char *text = written(&csv_writer, 3 * NR_NAMES, nr_workers);

		EXPECT_EQ(0, strcmp(text, (char *)expected.items));
		free(text);
	}
	array_free(&expected);
}

TEST(each_format_has_its_own_form)
{
	const struct {
		const struct writer *writer;
		const char *text;
	} forms[] = {
		{ &text_writer, "Late  Name     Hex\n               0x0\n   1  f<1, a>  0x1\n" },
		{ &json_writer, "[\n{\"name\":null,\"hex\":\"0x0\",\"late\":null},\n"
				"{\"name\":\"f<1, a>\",\"hex\":\"0x1\",\"late\":1}\n]" },
		{ &jsonl_writer, "{\"name\":null,\"hex\":\"0x0\",\"late\":null}\n"
				 "{\"name\":\"f<1, a>\",\"hex\":\"0x1\",\"late\":1}\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		char *text = written(forms[i].writer, 2, 1);

		EXPECT_STREQ(forms[i].text, text);
		free(text);
	}
}

TEST(a_name_loses_its_least_telling_parts_first)
{
	const char *insert =
		"store::detail::Table<std::pair<int, int>, Hash>::insert(unsigned long) const";
	const struct {
		const char *name;
		size_t room;
		const char *expected;
	} cases[] = {
		{ insert, 60, "store::detail::Table<>::insert(unsigned long) const" },
		{ insert, 45, "store::detail::Table<>::insert(...) const" },
		{ insert, 30, "store::detail::Table<>::insert" },
		{ insert, 20, "...Table<>::insert" },
		{ insert, 10, "...insert" },
		{ insert, 5, "in..." },
		{ "std::ostream::operator<<(std::vector<int> const&)", 16, "...operator<<" },
		{ "(anonymous namespace)::Sorter::operator()(int, int)", 22,
		  "...Sorter::operator()" },
		{ "<alloc::vec::Vec<T,A> as core::ops::Drop>::drop", 20, "...ops::Drop>::drop" },
		{ "a_plain_name_that_is_long", 12, "a_plain_n..." },
		/* The rest would have had a short name from above. */
		{ "store::detail::Table<std::pair<int, long>, Hash>::insert(unsigned long) const",
		  20, "long>, Hash...insert" },
		{ "a_plain_name_that_is_longer", 12, "a_pl...nger" },
	};
	struct shortener shortener;

	shortener_init(&shortener);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i].expected, shorten(&shortener, cases[i].name, cases[i].room));
	shortener_free(&shortener);
}

TEST(short_names_fit_and_differ)
{
	static const char *const parts[] = {
		"a", "long_word", "::", "::",	     "<",  "<",	     ">", ">",
		"(", ")",	  " ",	"operator<", "->", " const", ",", "\xe6\x97\xa5",
		"()"
	};
	u64 state = 1;

	for (size_t room = 8; room < 40; room++) {
		struct shortener shortener;
		struct interned seen, results;

		shortener_init(&shortener);
		interned_init(&seen);
		interned_init(&results);
		for (int i = 0; i < 300; i++) {
			char name[256] = "";
			const char *result;

			while (terminal_width(name, strlen(name)) <= room + i % 20)
				strcat(name, parts[random_next(&state) % ARRAY_SIZE(parts)]);
			result = shorten(&shortener, name, room);
			ASSERT_LE(terminal_width(result, strlen(result)), room);
			intern(&seen, name);
			intern(&results, result);
			ASSERT_EQ(seen.map.nr, results.map.nr);
		}
		interned_free(&seen);
		interned_free(&results);
		shortener_free(&shortener);
	}
}

/* A reader of Parquet's pages, written from the format's documents. */
static u64 take_varint(const u8 **p)
{
	u64 value = 0;

	for (int shift = 0;; shift += 7) {
		value |= (u64)(**p & 0x7f) << shift;
		if (*(*p)++ < 0x80)
			return value;
	}
}

static u64 take_zigzag(const u8 **p)
{
	u64 value = take_varint(p);

	return value & 1 ? ~(value >> 1) : value >> 1;
}

static void take_bits(const u8 **p, unsigned int width, size_t nr, u64 *values)
{
	memset(values, 0, nr * sizeof(*values));
	for (size_t bit = 0; bit < nr * width; bit++)
		values[bit / width] |= (u64)((*p)[bit / 8] >> bit % 8 & 1) << bit % width;
	*p += DIV_ROUND_UP(nr * width, 8);
}

static void take_runs(const u8 **p, unsigned int width, size_t nr, u64 *values)
{
	for (u64 *end = values + nr; values < end;) {
		u64 header = take_varint(p), value;

		if (header & 1) {
			take_bits(p, width, header / 2 * 8, values);
			values += header / 2 * 8;
			continue;
		}
		take_bits(p, ALIGN(width, 8), 1, &value);
		for (header /= 2; header; header--)
			*values++ = value;
	}
}

static void take_deltas(const u8 **p, u64 *values)
{
	size_t block = take_varint(p), nr_miniblocks = take_varint(p), nr = take_varint(p);

	values[0] = take_zigzag(p);
	for (size_t at = 1; at < nr;) {
		u64 least = take_zigzag(p);
		const u8 *widths = *p;

		*p += nr_miniblocks;
		for (size_t i = 0; i < nr_miniblocks && at < nr; i++) {
			take_bits(p, widths[i], block / nr_miniblocks, values + at);
			for (size_t end = at + block / nr_miniblocks; at < end; at++)
				values[at] += values[at - 1] + least;
		}
	}
}

/* The body of the page at *@p. Its header is structures of 32-bit numbers, whose third is a size. */
static size_t take_page(const u8 **p, u8 *body, size_t room)
{
	size_t size = 0;

	for (int depth = 1, nr = 0; depth;) {
		u8 type = *(*p)++ & 15;
		u64 value = type == 5 ? take_zigzag(p) : 0;

		depth += (type == 12) - !type;
		if (++nr == 3)
			size = value;
	}
	*p += size;
	return ZSTD_decompress(body, room, *p - size, size);
}

#define ROOM (PARQUET_GROUP_ROWS + 128)

/* Text comes back as the number that it spells. False if the pages have bytes to spare. */
static bool read_chunk(const u8 *pages, const struct column_chunk *chunk, size_t nr, u64 *cells)
{
	static u64 texts[ROOM], levels[ROOM], values[ROOM];
	static u8 body[16 * ROOM];
	const u8 *at = pages, *p = body, *end = body;
	size_t nr_values = nr - chunk->nr_nulls;

	if (chunk->dictionary_size)
		end += take_page(&at, body, sizeof(body));
	for (u64 *text = texts; p < end; p += 4 + get_le32(p)) {
		char name[16] = "";

		*text++ = atoi(memcpy(name, p + 4, get_le32(p)));
	}
	end = body + take_page(&at, body, sizeof(body));
	p = body + 4;
	take_runs(&p, 1, nr, levels);
	if (p != body + 4 + get_le32(body))
		return false;
	if (chunk->encoding == PARQUET_DELTA_BINARY_PACKED)
		take_deltas(&p, values);
	else if (chunk->encoding == PARQUET_RLE_DICTIONARY && p++)
		take_runs(&p, p[-1], nr_values, values);
	else
		take_bits(&p, 1, nr_values, values);
	for (size_t i = 0, taken = 0; i < nr; i++) {
		cells[i] = levels[i] ? values[taken++] : CELL_EMPTY;
		if (levels[i] && chunk->dictionary_size)
			cells[i] = texts[cells[i]];
	}
	return p == end && at == pages + chunk->size;
}

TEST(parquet_pages_hold_their_cells)
{
	static const enum cell_type types[] = { CELL_HEX, CELL_TIME, CELL_TEXT, CELL_FLAG };
	static u64 cells[ROOM], expected[ROOM];
	struct page_encoder *encoder = page_encoder_new();
	struct bytes pages = {};
	u64 state = 1;

	for (size_t i = 0; i < NR_NAMES; i++)
		sprintf(names[i], "%zu", i);
	for (int round = 0; round < 2000; round++) {
		size_t nr = round % 101 ? 1 + random_next(&state) % 400 : PARQUET_GROUP_ROWS;
		u64 bits = random_next(&state) % 70, empty_fifths = random_next(&state) % 6;
		enum cell_type type = types[round % ARRAY_SIZE(types)];
		s64 least = INT64_MAX, most = INT64_MIN;
		struct column_chunk chunk;
		bool varies;

		for (size_t i = 0; i < nr; i++) {
			u64 value = random_next(&state) & (bits < 64 ? BIT(bits) - 1 : UINT64_MAX);

			if (type == CELL_TEXT || type == CELL_FLAG)
				value %= type == CELL_TEXT ? NR_NAMES : 2;
			expected[i] = random_next(&state) % 5 < empty_fifths ? CELL_EMPTY : value;
			cells[i] = expected[i];
			if (expected[i] == CELL_EMPTY)
				continue;
			if (type == CELL_TEXT)
				cells[i] = cell_of_text(names[value]);
			least = min(least, (s64)value);
			most = max(most, (s64)value);
		}
		pages.nr = 0;
		varies = memcmp(cells, cells + 1, (nr - 1) * sizeof(*cells));
		if (!varies)
			memset(cells + 1, 7, (nr - 1) * sizeof(*cells));
		ASSERT_TRUE(pages_encode(encoder, type, cells, nr, varies, &chunk, &pages));
		ASSERT_EQ(pages.nr, chunk.size);
		ASSERT_TRUE(read_chunk(pages.items, &chunk, nr, cells));
		ASSERT_EQ(0, memcmp(cells, expected, nr * sizeof(*cells)));
		if (chunk.has_bounds)
			ASSERT_TRUE(chunk.least == least && chunk.most == most);
	}
	array_free(&pages);
	page_encoder_free(encoder);
}

/* Constant; constant in each job; changing once within a job; empty but for one job; and varied. */
static u64 cell_at(size_t row, size_t column, size_t change)
{
	const u64 cells[] = { 7, row / JOB_ROWS, row >= change,
			      cell_if(row / JOB_ROWS == change / JOB_ROWS, 3), row * row };

	return cells[column];
}

TEST(jobs_fill_a_row_group_in_any_order)
{
	enum {
		NR_COLUMNS = 5
	};
	static struct table table = { .nr_columns = NR_COLUMNS };
	static u64 cells[ROOM];
	const struct writing writing = { .table = &table,
					 .columns = { 0, 1, 2, 3, 4 },
					 .nr_columns = NR_COLUMNS };
	struct parquet_rows *rows = parquet_rows_new(NR_COLUMNS);
	struct column_chunk chunks[NR_COLUMNS];
	struct bytes pages = {};
	u64 state = 1;

	for (size_t i = 0; i < NR_COLUMNS; i++)
		table.columns[i].type = CELL_NUMBER;
	for (int round = 0; round < 12; round++) {
		size_t nr = round % 3 ? 1 + random_below(&state, PARQUET_GROUP_ROWS) :
					PARQUET_GROUP_ROWS;
		size_t change = random_below(&state, nr), offset = 0;

		for (size_t job = DIV_ROUND_UP(nr, JOB_ROWS); job--;) {
			struct row_batch batch = { .cells = cells };

			for (size_t row = job * JOB_ROWS, end = min(row + JOB_ROWS, nr); row < end;
			     row += batch.nr) {
				batch.first_row = round * PARQUET_GROUP_ROWS + row;
				batch.nr = 1 + random_below(&state, min(end - row, TABLE_BATCH));
				for (size_t i = 0; i < batch.nr * NR_COLUMNS; i++)
					cells[i] = cell_at(row + i / NR_COLUMNS, i % NR_COLUMNS,
							   change);
				parquet_rows_add(rows, &writing, &batch);
			}
		}
		pages.nr = 0;
		ASSERT_TRUE(parquet_rows_encode(rows, &writing, nr, chunks, &pages));
		for (size_t i = 0; i < NR_COLUMNS; offset += chunks[i++].size) {
			ASSERT_TRUE(read_chunk(pages.items + offset, &chunks[i], nr, cells));
			for (size_t row = 0; row < nr; row++)
				ASSERT_EQ(cell_at(row, i, change), cells[row]);
		}
	}
	array_free(&pages);
	parquet_rows_free(rows);
}

TEST_HARNESS_MAIN
