// SPDX-License-Identifier: MIT
#include <sys/syscall.h>
#include <unistd.h>

#include "event/event.h"

static int explain_too_big(const union event_attr *attr, const struct pmukit_pmu *pmu,
			   u32 kernel_size, struct pmukit_error *err)
{
	unsigned int word = ATTR_WORDS - 1;
	const char *name;

	while (word && !attr->words[word])
		word--;
	name = attr_word_name(word);
	for (size_t i = pmu ? pmu->fields.nr : 0; i--;) {
		const struct pmu_field *field = &pmu->fields.items[i];

		if (field->format.word == word && format_get(&field->format, attr))
			name = field->name;
	}
	return error_set(
		err, E2BIG,
		"'%s' needs a kernel whose perf_event_attr has %s, but this one's ends at %" PRIu32
		" bytes; leave it 0, or use a newer kernel",
		name, attr_word_name(word), kernel_size);
}

int attr_open_with(union event_attr *attr, const struct pmukit_pmu *pmu, pid_t pid, int cpu,
		   int group_fd, unsigned long flags, struct pmukit_error *err)
{
	u32 size = attr_min_size(attr), kernel_size;
	long fd;

	attr->perf.size = size;
	fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		return (int)fd;
	/* The kernel answers an attribute that is too big with the size of its own. */
	kernel_size = attr->perf.size;
	attr->perf.size = size;
	if (errno == E2BIG && kernel_size < size)
		return explain_too_big(attr, pmu, kernel_size, err);
	if (!pmu)
		return error_errno(err, "cannot open an event");
	return error_errno(err, "cannot open an event of PMU '%s'", pmu->name);
}

int attr_open(union event_attr *attr, const struct pmukit_pmu *pmu, pid_t pid, int cpu,
	      int group_fd, struct pmukit_error *err)
{
	return attr_open_with(attr, pmu, pid, cpu, group_fd, 0, err);
}

int pmukit_event_open(struct pmukit_event *event, pid_t pid, int cpu, int group_fd,
		      struct pmukit_error *err)
{
	return attr_open(&event->attr, event->pmu, pid, cpu, group_fd, err);
}
