// SPDX-License-Identifier: MIT
#include "record/build_ids.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "record/kernel.h"
#include "symbols/elf_file.h"

#define ROUTE_MAX (PATH_MAX + 64)

struct known_file {
	struct {
		u32 major, minor;
		u64 inode, generation;
	} key;
	struct build_id id;
	bool read;
};

struct listed_program {
	struct {
		u64 id, path; /* hashes */
	} key;
	bool listed;
};

/* The ways to a mapped file. Its path may be a container's, or may by now be another file's. */
enum route {
	BY_MAPPING, /* for root alone */
	BY_PROCESS_ROOT,
	BY_EXECUTABLE,
	BY_OUR_ROOT,
	NR_ROUTES
};

void build_ids_init(struct build_ids *ids)
{
	*ids = (struct build_ids){ .files = MAP_OF(struct known_file),
				   .listed = MAP_OF(struct listed_program) };
}

void build_ids_free(struct build_ids *ids)
{
	map_free(&ids->files);
	map_free(&ids->listed);
	cache_free(&ids->cache);
}

static void spell_route(char name[ROUTE_MAX], enum route route, const struct perfdata_mmap *map,
			const char *path)
{
	if (route == BY_MAPPING)
		snprintf(name, ROUTE_MAX, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
			 map->start, map->start + map->size);
	else if (route == BY_PROCESS_ROOT)
		snprintf(name, ROUTE_MAX, "/proc/%u/root%s", map->pid, path);
	else if (route == BY_EXECUTABLE)
		snprintf(name, ROUTE_MAX, "/proc/%u/exe", map->pid);
	else
		snprintf(name, ROUTE_MAX, "%s", path);
}

/*
 * False if the file cannot be reached. A route can vanish at any moment, as its process ends. An
 * overlay shows another device than the mapping has, and may change an inode's upper bits.
 */
static bool read_build_id(const struct perfdata_mmap2 *map, const char *path, struct build_id *id)
{
	char name[ROUTE_MAX];
	bool reached = false;
	struct stat status;

	for (enum route route = 0; route < NR_ROUTES; route++) {
		spell_route(name, route, &map->map, path);
		if (stat(name, &status) || (u32)status.st_ino != (u32)map->inode)
			continue;
		if (build_id_of_file(name, id))
			return true;
		reached = true;
	}
	*id = (struct build_id){};
	return reached;
}

static int open_program(const struct perfdata_mmap *map, const char *path,
			const struct build_id *id)
{
	char name[ROUTE_MAX];
	struct build_id found;
	int fd = -ENOENT;

	for (enum route route = 0; route < NR_ROUTES && fd < 0; route++) {
		spell_route(name, route, map, path);
		if (build_id_of_file(name, &found) && build_id_equal(&found, id))
			fd = file_open(AT_FDCWD, name, NULL);
	}
	return fd;
}

static bool maps_code(const struct perfdata_mmap2 *map, const char *path)
{
	return path[0] == '/' && map->prot & PROT_EXEC;
}

const struct build_id *build_ids_find(struct build_ids *ids, const struct perfdata_mmap2 *map,
				      const char *path)
{
	struct known_file wanted = { .key = { map->major, map->minor, map->inode,
					      map->generation } };
	struct known_file *file;

	if (!map->inode || !maps_code(map, path))
		return NULL;
	file = map_get(&ids->files, &wanted.key);
	if (!file)
		return NULL;
	if (!file->read)
		file->read = read_build_id(map, path, &file->id);
	return file->id.size ? &file->id : NULL;
}

/* perf takes a list that has any entry to be complete, so it gets every program. */
static void list(struct build_ids *ids, struct writer *writer, const struct build_id *id,
		 const char *path)
{
	struct listed_program wanted = { .key = { hash_bytes(id, sizeof(*id)),
						  hash_bytes(path, strlen(path)) } };
	struct listed_program *program = map_get(&ids->listed, &wanted.key);

	if (!program || program->listed)
		return;
	writer_add_build_id(writer, path, PERF_RECORD_MISC_USER, id->bytes, id->size);
	program->listed = true;
}

void build_ids_add(struct build_ids *ids, struct writer *writer, u16 misc,
		   const struct perfdata_mmap2 *map, const char *path)
{
	struct build_id given = { .size = min(map->build_id_size, sizeof(given.bytes)) };
	const struct build_id *id = &given;
	int fd;

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		memcpy(given.bytes, map->build_id, given.size);
	else
		id = build_ids_find(ids, map, path);
	if (!id || !id->size || !maps_code(map, path))
		return;
	list(ids, writer, id, path);
	if (!cache_wants(&ids->cache, id, path))
		return;
	fd = open_program(&map->map, path, id);
	if (fd >= 0)
		cache_hold(&ids->cache, id, fd);
}

void build_ids_add_kernel(struct build_ids *ids, struct writer *writer, bool with_symbols)
{
	struct build_id id;
	int fd;

	if (!build_id_of_kernel(&id))
		return;
	writer_add_build_id(writer, KERNEL_NAME, PERF_RECORD_MISC_KERNEL, id.bytes, id.size);
	if (!with_symbols || !cache_wants(&ids->cache, &id, KERNEL_NAME))
		return;
	fd = file_open(AT_FDCWD, "/proc/kallsyms", NULL);
	if (fd >= 0)
		cache_hold(&ids->cache, &id, fd);
}
