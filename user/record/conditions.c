// SPDX-License-Identifier: MIT
#include "record/conditions.h"

#include <sys/mman.h>
#include <unistd.h>

#include "event/event.h"
#include "record/machine.h"

static int open_dummy(struct perf_event_attr wanted)
{
	union event_attr attr = { .perf = wanted };

	attr.perf.type = PERF_TYPE_SOFTWARE;
	attr.perf.config = PERF_COUNT_SW_DUMMY;
	attr.perf.disabled = 1;
	attr.perf.exclude_kernel = 1;
	attr.perf.exclude_hv = 1;
	return attr_open(&attr, NULL, 0, -1, -1, NULL);
}

/* Any other refusal will meet the real events too, and is explained then. */
static bool kernel_lacks(struct perf_event_attr wanted)
{
	int fd = open_dummy(wanted);

	if (fd >= 0)
		close(fd);
	return fd == -EINVAL;
}

static bool kernel_lacks_clock(void)
{
	size_t size = sysconf(_SC_PAGESIZE);
	int fd = open_dummy((struct perf_event_attr){});
	struct perf_event_mmap_page *page;
	bool lacks;

	if (fd < 0)
		return false;
	page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (page == MAP_FAILED)
		return false;
	lacks = !page->cap_user_time_zero;
	munmap(page, size);
	return lacks;
}

static bool any_in_pid_namespace(const struct machine *machine, const struct pids *tasks)
{
	array_for_each(task, tasks)
		if (machine_task_is_nested(machine, *task))
			return true;
	return false;
}

int conditions_find(struct conditions *conditions, const struct record_options *options,
		    struct pmukit_sysfs *sysfs, struct pmukit_error *err)
{
	struct machine machine = { .sysfs = sysfs, .proc = "/proc" };
	bool reads_tasks = options->processes.nr || options->threads.nr || options->all_cpus ||
			   options->cpus;
	struct rights rights;

	if (reads_tasks && machine_task_is_nested(&machine, 0))
		return error_set(
			err, ESRCH,
			"/proc belongs to another PID namespace, so running tasks cannot be described; mount this one's, as 'unshare --mount-proc' does");
	machine_rights(&machine, &rights);
	*conditions = (struct conditions){
		.may_lock_memory = rights.locks_memory,
		.may_profile_kernel = rights.monitors || rights.paranoid < 2,
		.lacks_lost_counts =
			kernel_lacks((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST }),
		.lacks_build_ids = kernel_lacks((struct perf_event_attr){ .build_id = 1 }),
		.lacks_stop_at_switch = kernel_lacks((struct perf_event_attr){
			.inherit = 1, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID }),
		.lacks_clock = kernel_lacks_clock(),
		.lacks_context_ids = machine_is_arm(&machine) &&
				     machine_lacks_context_ids(&machine),
		.in_pid_namespace = machine_in_pid_namespace(&machine),
		.target_in_pid_namespace = any_in_pid_namespace(&machine, &options->processes) ||
					   any_in_pid_namespace(&machine, &options->threads),
	};
	return 0;
}
