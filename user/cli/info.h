/* SPDX-License-Identifier: MIT */
#ifndef CLI_INFO_H
#define CLI_INFO_H

#include "cli/cli.h"
#include "profile/trace.h"

/* The document of "info --json", for a trace that has been surveyed. NULL if memory ran out. */
struct json_object *info_json(const struct trace *trace);

#endif /* CLI_INFO_H */
