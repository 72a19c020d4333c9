/* SPDX-License-Identifier: MIT */
/* What the subcommands that read sysfs or event strings share. */
#ifndef CLI_EVENTS_H
#define CLI_EVENTS_H

#include "cli/cli.h"
#include "event/cpus.h"

#define SYSFS_HELP "  --sysfs DIR            read sysfs from DIR (default: $SYSFS_PATH, or /sys)\n"

/* As cli_fail(), then @text with a mark under the column of the error. */
int cli_event_fail(const char *text, const struct pmukit_error *err);

/* Add @value, which may be NULL, to @object under the untrusted @key. */
void cli_json_add(struct json_object *object, const char *key, struct json_object *value);

/* @cpus as text in @buffer, which the caller frees; NULL for an empty set. */
const char *cli_cpus_text(const struct cpus *cpus, struct bytes *buffer);

#endif /* CLI_EVENTS_H */
