// SPDX-License-Identifier: MIT
/*
 * Count an event while this program does some work:
 *
 *	cc count.c $(pkg-config --cflags --libs pmukit) -o count && ./count task-clock:u
 */
#include <stdio.h>
#include <unistd.h>

#include <pmukit/event.h>

static int count(struct pmukit_event *event, struct pmukit_error *err)
{
	int fd = pmukit_event_open(event, 0, -1, -1, err);
	uint64_t total;
	ssize_t got;

	if (fd < 0)
		return fd;
	for (volatile int i = 0; i < 10000000;)
		i = i + 1;
	got = read(fd, &total, sizeof(total));
	close(fd);
	if (got != sizeof(total)) {
		snprintf(err->message, sizeof(err->message), "the counter cannot be read");
		return -1;
	}
	printf("%s: %.15g %s\n", pmukit_event_name(event),
	       (double)total * pmukit_event_scale(event), pmukit_event_unit(event));
	return 0;
}

int main(int argc, char **argv)
{
	struct pmukit_error err;
	struct pmukit_events *events = NULL;
	struct pmukit_sysfs *sysfs = pmukit_sysfs_open(NULL, &err);
	int failed;

	if (sysfs)
		events = pmukit_events_parse(sysfs, argc > 1 ? argv[1] : "task-clock:u", &err);
	failed = !events;
	for (size_t i = 0; !failed && pmukit_events_at(events, i); i++)
		failed = count(pmukit_events_at(events, i), &err) < 0;
	if (failed)
		fprintf(stderr, "count: %s\n", err.message);
	pmukit_events_free(events);
	pmukit_sysfs_close(sysfs);
	return failed;
}
