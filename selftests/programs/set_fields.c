// SPDX-License-Identifier: GPL-2.0
/*
 * set_fields EVENT [FIELD=VALUE | WORD+BITS]...: open EVENT after setting fields by name or, as
 * a careless tool does, after ORing fixed bits into a word.
 */
#include <err.h>

#include "event/event.h"

static int set_field(struct pmukit_event *event, char *text, struct pmukit_error *error)
{
	char *sign = strpbrk(text, "=+");
	bool fixed;
	u64 value;

	if (!sign)
		errx(2, "'%s' has no value", text);
	fixed = *sign == '+';
	*sign = '\0';
	value = strtoull(sign + 1, NULL, 0);
	return pmukit_event_set(event, text, fixed ? value | event_value(event, text) : value,
				error);
}

int main(int argc, char **argv)
{
	struct pmukit_error error = { .message = "no event given" };
	struct pmukit_sysfs *sysfs = argc > 1 ? pmukit_sysfs_open(NULL, &error) : NULL;
	struct pmukit_events *events = sysfs ? pmukit_events_parse(sysfs, argv[1], &error) : NULL;
	int ret = events ? 0 : -1;

	for (int i = 2; !ret && i < argc; i++)
		ret = set_field(pmukit_events_at(events, 0), argv[i], &error);
	if (ret || pmukit_event_open(pmukit_events_at(events, 0), 0, -1, -1, &error) < 0)
		errx(1, "%s", error.message);
	pmukit_events_free(events);
	pmukit_sysfs_close(sysfs);
	return 0;
}
