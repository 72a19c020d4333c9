// SPDX-License-Identifier: MIT
#include "record/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"

#define PROC_PATH_MAX 64
#define PROC_FILE_MAX 65536

static int add_pid(struct pids *pids, pid_t pid, struct pmukit_error *err)
{
	pid_t *item = array_add(pids);

	if (!item)
		return error_nomem(err);
	*item = pid;
	return 0;
}

/* Add the entries of @path that are numbers. A task that has ended has none. */
static int list_pids(const char *path, struct pids *pids, struct pmukit_error *err)
{
	DIR *dir = opendir(path);
	struct dirent *entry;
	int ret = 0;
	u64 pid;

	if (!dir)
		return 0;
	while (!ret && (entry = readdir(dir)))
		if (!text_to_u64(entry->d_name, &pid))
			ret = add_pid(pids, (pid_t)pid, err);
	closedir(dir);
	return ret;
}

static int list_threads(pid_t pid, struct pids *threads, struct pmukit_error *err)
{
	char path[PROC_PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_pids(path, threads, err);
}

static char *read_proc(pid_t tid, const char *name, size_t *size)
{
	char path[PROC_PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return file_read(AT_FDCWD, path, PROC_FILE_MAX, size, NULL);
}

/* 0 if there is no such thread. */
static pid_t process_of(pid_t tid)
{
	char *status = read_proc(tid, "status", NULL);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;
	pid_t pid = line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;

	free(status);
	return pid;
}

static int compare_pids(const void *a, const void *b)
{
	return cmp_int(*(const pid_t *)a, *(const pid_t *)b);
}

static void drop_repeats(struct pids *pids)
{
	size_t kept = 0;

	array_sort(pids, compare_pids);
	for (size_t i = 0; i < pids->nr; i++)
		if (!kept || pids->items[i] != pids->items[kept - 1])
			pids->items[kept++] = pids->items[i];
	pids->nr = kept;
}

int tasks_find_threads(const struct record_options *options, struct pids *threads,
		       struct pmukit_error *err)
{
	int ret = 0;

	array_for_each(pid, &options->processes) {
		if (!process_of(*pid))
			return error_set(err, ESRCH, "there is no process %d", *pid);
		ret = ret ?: list_threads(*pid, threads, err);
	}
	array_for_each(tid, &options->threads) {
		if (!process_of(*tid))
			return error_set(err, ESRCH, "there is no thread %d", *tid);
		ret = ret ?: add_pid(threads, *tid, err);
	}
	drop_repeats(threads);
	return ret;
}

static void describe_thread(struct writer *writer, pid_t pid, pid_t tid)
{
	struct writer_origin origin = { .pid = pid, .tid = tid };
	size_t size;
	char *comm = read_proc(tid, "comm", &size);

	if (comm && size) {
		/* Kernel threads show a longer name here than a record can hold. */
		comm[min(size - 1, (size_t)15)] = '\0';
		writer_comm(writer, &origin, comm, false);
	}
	free(comm);
}

/* A line of /proc/PID/maps; returns its path, as the kernel would report it. */
static const char *parse_mapping(char *line, struct perfdata_mmap2 *map)
{
	const char *mode;
	char *at;

	line[strcspn(line, "\n")] = '\0';
	map->map.start = strtoull(line, &at, 16);
	map->map.size = strtoull(at + 1, &at, 16) - map->map.start;
	mode = at + 1;
	map->prot = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
		    (mode[2] == 'x' ? PROT_EXEC : 0);
	map->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->map.offset = strtoull(mode + 4, &at, 16);
	map->major = strtoul(at, &at, 16);
	map->minor = strtoul(at + 1, &at, 16);
	map->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	return *at ? at : "//anon";
}

/* With a build ID to tell the two apart, a file that was replaced can go by its own name. */
static void drop_deleted_mark(char *line)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(line);

	if (length > strlen(mark) && !strcmp(line + length - strlen(mark), mark))
		line[length - strlen(mark)] = '\0';
}

static void describe_mapping(const struct plan *plan, const struct ring_sink *sink, pid_t pid,
			     char *line)
{
	struct writer_origin origin = { .pid = pid, .tid = pid };
	struct perfdata_mmap2 map = { .map = { .pid = pid, .tid = pid } };
	const char *path = parse_mapping(line, &map);
	u16 misc = PERF_RECORD_MISC_USER;
	const struct build_id *id;

	if (!(map.prot & PROT_EXEC)) {
		if (!plan_tracks_data(plan))
			return;
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	if (strlen(path) >= PATH_MAX)
		path = "//toolong";
	id = build_ids_find(sink->build_ids, &map, path);
	if (id) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map.build_id_size = id->size;
		memset(map.spare, 0, sizeof(map.spare));
		memcpy(map.build_id, id->bytes, sizeof(map.build_id));
		drop_deleted_mark(line);
		build_ids_add(sink->build_ids, sink->writer, misc, &map, path);
	}
	writer_mmap2(sink->writer, &origin, misc, &map, path);
}

/* False if the thread shows none, as a main thread does that has left the others running. */
static bool describe_mappings(const struct plan *plan, const struct ring_sink *sink, pid_t pid,
			      pid_t tid)
{
	char path[PROC_PATH_MAX], *line = NULL;
	bool any = false;
	size_t room = 0;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	maps = fopen(path, "re");
	if (!maps)
		return false;
	for (; getline(&line, &room, maps) > 0; any = true)
		describe_mapping(plan, sink, pid, line);
	free(line);
	fclose(maps);
	return any;
}

static int describe_process(const struct plan *plan, const struct ring_sink *sink, pid_t pid,
			    struct pmukit_error *err)
{
	struct pids threads = {};
	int ret = list_threads(pid, &threads, err);

	array_for_each(tid, &threads)
		describe_thread(sink->writer, pid, *tid);
	array_for_each(tid, &threads)
		if (describe_mappings(plan, sink, pid, *tid))
			break;
	array_free(&threads);
	return ret;
}

int tasks_describe(const struct plan *plan, const struct ring_sink *sink, struct pmukit_error *err)
{
	struct pids processes = {};
	int ret = plan_is_system_wide(plan) ? list_pids("/proc", &processes, err) : 0;

	array_for_each(pid, &plan->options->processes)
		ret = ret ?: add_pid(&processes, process_of(*pid), err);
	array_for_each(tid, &plan->options->threads)
		ret = ret ?: add_pid(&processes, process_of(*tid), err);
	drop_repeats(&processes);
	array_for_each(pid, &processes)
		ret = ret ?: describe_process(plan, sink, *pid, err);
	array_free(&processes);
	return ret;
}
