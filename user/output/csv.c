// SPDX-License-Identifier: MIT
#include "output/lines.h"

static bool begin_csv(struct writing *writing, struct bytes *out)
{
	for (size_t i = 0; i < writing->nr_columns; i++) {
		if (!bytes_printf(out, "%s%c", writing_column(writing, i)->name,
				  i + 1 < writing->nr_columns ? ',' : '\n'))
			return false;
	}
	return lines_begin(writing, LINES_CSV);
}

const struct writer csv_writer = {
	.where = IN_DATA,
	.begin = begin_csv,
	.put = lines_put,
	.free = lines_free,
};
