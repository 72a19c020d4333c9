// SPDX-License-Identifier: GPL-2.0
/* trace-metadata FILE: the words of a perf.data's AUXTRACE_INFO record, one on each line. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "perfdata/reader.h"

int main(int argc, char **argv)
{
	struct perfdata_record record;
	struct mapped_file bytes;
	struct pmukit_error error;
	struct perfdata file;

	if (argc != 2)
		errx(2, "usage: trace-metadata FILE");
	if (file_map(&bytes, AT_FDCWD, argv[1], &error) ||
	    perfdata_open(&file, &bytes, argv[1], &error))
		errx(1, "%s", error.message);
	do {
		if (perfdata_next(&file, &record) <= 0)
			errx(1, "%s has no trace metadata", argv[1]);
	} while (record.type != PERFDATA_AUXTRACE_INFO);
	for (u64 word; blob_take(&record.body, &word, sizeof(word));)
		printf("%#" PRIx64 "\n", word);
	perfdata_close(&file);
	file_unmap(&bytes);
	return 0;
}
