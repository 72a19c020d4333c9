// SPDX-License-Identifier: MIT
#include "report/report.h"

int report_page(const struct trace_list *traces __maybe_unused,
		const struct report_options *options __maybe_unused,
		struct bytes *html __maybe_unused, struct pmukit_error *err)
{
	return error_set(err, ENOTSUP, "this build cannot make a page");
}
