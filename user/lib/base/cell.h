/* SPDX-License-Identifier: MIT */
/* The typed values that tables are made of, and the description of a column of them. */
#ifndef BASE_CELL_H
#define BASE_CELL_H

#include "base/base.h"

/* A cell is a u64 that holds a number or a pointer to text. This value means "not known". */
#define CELL_EMPTY UINT64_MAX

#define MAX_COLUMNS 160

enum cell_type {
	CELL_TEXT,
	CELL_PATH, /* text whose end matters most */
	CELL_FUNCTION, /* text that is shortened as a C++ or Rust name is */
	CELL_NUMBER, /* an ID or a line number, which people copy */
	CELL_AMOUNT, /* a count, which people see with separators */
	CELL_TIME, /* ns on the recording's clock, or ticks */
	CELL_HEX,
	CELL_HUNDREDTHS,
	CELL_PERCENT, /* in hundredths too */
	CELL_CHANGE, /* hundredths with a sign: see cell_of_change() */
	CELL_FLAG, /* 0 or 1; false or true in JSON */
	NR_CELL_TYPES
};

/* Where a column appears. */
enum {
	IN_DATA = 1 << 0, /* CSV, JSON and other output for programs */
	IN_TEXT = 1 << 1,
	IN_PAGE = 1 << 2,
	IN_ALL = IN_DATA | IN_TEXT | IN_PAGE,
};

struct column {
	const char *name; /* for programs */
	const char *title; /* for people */
	u8 type; /* enum cell_type */
	u8 where;
	u8 spare; /* a narrow terminal loses the highest first, and never those with 0 */
	const char *absent; /* what people see for an empty cell, if not a blank */
	u8 width; /* in text that is printed before all its rows are known */
	bool appended; /* it is newer than release 0.1, so programs get it after the older ones */
	bool paired; /* a narrow terminal loses it together with the column before */
	bool transient; /* its text lasts only until the next row is made */
};

static inline bool cell_is_text(enum cell_type type)
{
	return type <= CELL_FUNCTION;
}

static inline u64 cell_of_text(const char *text)
{
	return text ? (uintptr_t)text : CELL_EMPTY;
}

static inline const char *cell_text(u64 cell)
{
	return cell == CELL_EMPTY ? NULL : (const char *)(uintptr_t)cell;
}

/* For a CPU, pid or tid, which is -1 if it is not known. */
static inline u64 cell_of_id(s32 id)
{
	return (s64)id;
}

/* Has no branch, since which cells are known follows no pattern. */
static inline u64 cell_if(bool known, u64 value)
{
	return value | -(u64)!known;
}

/* @part * @scale / @whole in hundredths, rounded to the nearest; empty if @whole is 0. */
static inline u64 cell_of_ratio(u64 part, u64 whole, unsigned int scale)
{
	unsigned __int128 scaled = (unsigned __int128)part * scale * 100 + whole / 2;

	if (!whole)
		return CELL_EMPTY;
	return unlikely(scaled >> 64) ? scaled / whole : (u64)scaled / whole;
}

static inline u64 cell_of_percent(u64 part, u64 whole)
{
	return cell_of_ratio(part, whole, 100);
}

/* A sign and a magnitude, since -1 would be CELL_EMPTY. */
#define CELL_MINUS BIT(62)

static inline u64 cell_of_change(s64 hundredths)
{
	return hundredths < 0 ? CELL_MINUS | -hundredths : (u64)hundredths;
}

/* Empty cells come last. */
static inline int cell_compare(u64 a, u64 b, enum cell_type type)
{
	if (!cell_is_text(type) || a == b || a == CELL_EMPTY || b == CELL_EMPTY)
		return cmp_int(a, b);
	return strcmp((const char *)(uintptr_t)a, (const char *)(uintptr_t)b);
}

#endif /* BASE_CELL_H */
