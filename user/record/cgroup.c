// SPDX-License-Identifier: MIT
#include "record/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

/* A version 1 hierarchy that has the perf_event controller takes it from the unified one. */
static bool find_mount(char mount[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *entry;

	mount[0] = '\0';
	if (!mounts)
		return false;
	while ((entry = getmntent(mounts))) {
		bool has_controller = !strcmp(entry->mnt_type, "cgroup") &&
				      hasmntopt(entry, "perf_event");

		if (has_controller || (!mount[0] && !strcmp(entry->mnt_type, "cgroup2")))
			snprintf(mount, PATH_MAX, "%s", entry->mnt_dir);
	}
	endmntent(mounts);
	return mount[0];
}

int cgroup_open(const char *name, struct pmukit_error *err)
{
	char mount[PATH_MAX], path[2 * PATH_MAX];
	const char *below = name;
	size_t length;
	int fd;

	if (!find_mount(mount))
		return error_set(
			err, ENOENT,
			"no cgroup file system is mounted; run 'sudo mount -t cgroup2 none /sys/fs/cgroup'");
	length = strlen(mount);
	if (!strncmp(name, mount, length) && (name[length] == '/' || !name[length]))
		below += length;
	snprintf(path, sizeof(path), "%s/%s", mount, below + strspn(below, "/"));
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return error_set(
			err, ENOENT,
			"there is no cgroup '%s' in %s; /proc/PID/cgroup names that of a process",
			name, mount);
	return fd < 0 ? error_errno(err, "cannot open %s", path) : fd;
}
