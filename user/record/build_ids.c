// SPDX-License-Identifier: MIT
#include "record/build_ids.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct known_file {
	struct {
		u32 major, minor;
		u64 inode, generation;
	} key;
	struct build_id id;
	bool read;
	bool listed;
};

void build_ids_init(struct build_ids *ids)
{
	ids->files = MAP_OF(struct known_file);
}

void build_ids_free(struct build_ids *ids)
{
	map_free(&ids->files);
}

/* The path is the process's own, which may be in a container; after its end ours has to do. */
static void read_build_id(pid_t pid, const char *path, struct build_id *id)
{
	char inside[PATH_MAX + 32];
	int root = snprintf(inside, sizeof(inside), "/proc/%d/root", pid);
	bool alive = !access(inside, F_OK);

	snprintf(inside + root, sizeof(inside) - root, "%s", path);
	if (!build_id_of_file(alive ? inside : path, id))
		id->size = 0;
}

static struct known_file *find_file(struct build_ids *ids, const struct perfdata_mmap2 *map,
				    const char *path)
{
	struct known_file wanted = { .key = { map->major, map->minor, map->inode,
					      map->generation } };
	struct known_file *file;

	if (!map->inode || path[0] != '/' || !(map->prot & PROT_EXEC))
		return NULL;
	file = map_get(&ids->files, &wanted.key);
	if (!file)
		return NULL;
	if (!file->read)
		read_build_id((pid_t)map->map.pid, path, &file->id);
	file->read = true;
	return file->id.size ? file : NULL;
}

const struct build_id *build_ids_find(struct build_ids *ids, const struct perfdata_mmap2 *map,
				      const char *path)
{
	struct known_file *file = find_file(ids, map, path);

	return file ? &file->id : NULL;
}

void build_ids_list(struct build_ids *ids, struct writer *writer, const struct perfdata_mmap2 *map,
		    const char *path)
{
	struct known_file *file = find_file(ids, map, path);

	if (!file || file->listed)
		return;
	writer_add_build_id(writer, path, PERF_RECORD_MISC_USER, file->id.bytes, file->id.size);
	file->listed = true;
}
