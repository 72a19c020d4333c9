/* SPDX-License-Identifier: MIT */
/* Arm's trace snapshots: a directory of buffers, memory dumps, and .ini files that describe them. */
#ifndef INPUT_SNAPSHOT_H
#define INPUT_SNAPSHOT_H

#include "etm/packet.h"
#include "input/input.h"
#include "input/snapshot_ini.h"

#define SNAPSHOT_MAX_FILES 4096

struct snapshot_file {
	const char *name;
	struct mapped_file bytes;
};

struct snapshot_device {
	struct ini_file ini;
	const char *name;
	const char *type;
	s32 cpu; /* -1 unless it is a core */
};

struct snapshot_buffer {
	const char *name;
	const u8 *data;
	size_t size;
	bool framed; /* it holds CoreSight frames, and not the bytes of one trace unit */
};

struct snapshot {
	char *path;
	int dir;
	bool is_bare; /* it has no .ini files: its one device stands for every tracer */
	struct ini_file index;
	struct ini_file metadata;
	ARRAY(struct snapshot_device) devices;
	ARRAY(struct snapshot_buffer) buffers;
	ARRAY(struct snapshot_file) files;
	ARRAY(u8 *) copies;
};

/* The pid that stands for a memory space; EL0 shares EL1's. Dumps for all are the kernel's. */
static inline s32 snapshot_space(enum etm_security security, u8 el)
{
	return 4 * security + (el == 0 || el == ETM_NO_EL ? 1 : el);
}

/* Sets input->snapshot, even if it fails. @buffer is the only one to take, or NULL. */
int snapshot_open(struct input *input, const char *dir, const char *buffer,
		  struct pmukit_error *err);
/* Likewise for the bare bytes in input->file. */
int snapshot_open_bare(struct input *input, const struct input_options *options,
		       struct pmukit_error *err);
/* In any letter case; NULL if there is none. */
const struct snapshot_device *snapshot_device(const struct snapshot *s, const char *name);

/* Several dumps may share a file, which stays mapped as long as @s lasts. */
int snapshot_map_file(struct snapshot *s, const char *name, struct mapped_file *bytes,
		      struct pmukit_error *err);
/* Adds the dumps of all devices to input->processes, and commits it. */
int snapshot_add_dumps(struct input *input, struct snapshot *s, struct pmukit_error *err);
void snapshot_free(struct snapshot *snapshot);

#endif /* INPUT_SNAPSHOT_H */
