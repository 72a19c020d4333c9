// SPDX-License-Identifier: MIT
/* <pmukit/profile.h>: a profile that is made by the names of keys, and read by those of columns. */
#include <math.h>
#include <stdio.h>

#include <pmukit/profile.h>

#include "profile/profile.h"
#include "profile/public.h"

struct pmukit_profile {
	struct profile *profile;
	struct profile_reader *reader;
	size_t row; /* whose cells these are; or SIZE_MAX */
	u64 cells[MAX_COLUMNS];
	char numbers[MAX_COLUMNS][sizeof("18446744073709551615.00")];
};

struct pmukit_profile *pmukit_profile_new(struct pmukit_trace *trace, const char *keys,
					  const char *sort, struct pmukit_error *err)
{
	struct profile_options options = { .key_options = KEY_DEFAULTS };
	struct pmukit_profile *profile;

	if (trace->trace->input.live) {
		error_set(err, EINVAL, "a profile needs a recording, and this trace is live");
		return NULL;
	}
	if (key_list_parse(&options.keys, keys, err))
		return NULL;
	profile = calloc(1, sizeof(*profile));
	if (!profile) {
		error_nomem(err);
		return NULL;
	}
	profile->row = SIZE_MAX;
	profile->profile = profile_make(&options, &trace->trace, 1, sort, PROFILE_ALL_ROWS, err);
	if (profile->profile)
		profile->reader = profile_reader_new(profile->profile);
	if (profile->reader)
		return profile;
	if (profile->profile)
		error_nomem(err);
	pmukit_profile_free(profile);
	return NULL;
}

void pmukit_profile_free(struct pmukit_profile *profile)
{
	if (!profile)
		return;
	profile_reader_free(profile->reader);
	profile_free(profile->profile);
	free(profile);
}

size_t pmukit_profile_rows(const struct pmukit_profile *profile)
{
	return profile_shape(profile->profile)->nr_rows;
}

const char *pmukit_profile_column(const struct pmukit_profile *profile, size_t index)
{
	const struct profile_shape *shape = profile_shape(profile->profile);

	for (size_t i = 0; i < shape->nr_columns; i++) {
		if (shape->columns[i].where & IN_DATA && !index--)
			return shape->columns[i].name;
	}
	return NULL;
}

/* The index of the column called @name, if @row has something in it; else -1. */
static int find_cell(struct pmukit_profile *profile, size_t row, const char *name)
{
	const struct profile_shape *shape = profile_shape(profile->profile);
	int index = profile_column(profile->profile, name);

	if (row >= shape->nr_rows || index < 0 || !(shape->columns[index].where & IN_DATA))
		return -1;
	if (row != profile->row)
		profile_cells(profile->reader, row, IN_DATA, profile->cells);
	profile->row = row;
	if (profile->cells[index] == CELL_EMPTY || profile_reader_failed(profile->reader))
		return -1;
	return index;
}

static enum cell_type type_of(const struct pmukit_profile *profile, int index)
{
	return profile_shape(profile->profile)->columns[index].type;
}

static bool in_hundredths(enum cell_type type)
{
	return type == CELL_HUNDREDTHS || type == CELL_PERCENT;
}

const char *pmukit_profile_text(struct pmukit_profile *profile, size_t row, const char *column)
{
	int index = find_cell(profile, row, column);
	const size_t room = sizeof(*profile->numbers);
	enum cell_type type;
	u64 cell;

	if (index < 0)
		return NULL;
	cell = profile->cells[index];
	type = type_of(profile, index);
	if (cell_is_text(type))
		return cell_text(cell);
	if (in_hundredths(type))
		snprintf(profile->numbers[index], room, "%" PRIu64 ".%02" PRIu64, cell / 100,
			 cell % 100);
	else
		snprintf(profile->numbers[index], room,
			 type == CELL_HEX ? "0x%" PRIx64 : "%" PRIu64, cell);
	return profile->numbers[index];
}

double pmukit_profile_number(struct pmukit_profile *profile, size_t row, const char *column)
{
	int index = find_cell(profile, row, column);

	if (index < 0 || cell_is_text(type_of(profile, index)))
		return NAN;
	return (double)profile->cells[index] / (in_hundredths(type_of(profile, index)) ? 100 : 1);
}
