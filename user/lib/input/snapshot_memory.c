// SPDX-License-Identifier: MIT
/* A snapshot's memory dumps, as mappings. */
#include <unistd.h>

#include "input/snapshot.h"

#define NR_SPACES	    16
#define SPACE(security, el) (1u << (4 * (security) + (el)))
#define SPACES(security)    (SPACE(security, 1) | SPACE(security, 2) | SPACE(security, 3))

/* A bit for each snapshot_space(); 0 for all of them. */
static u32 spaces_named(const char *name)
{
	static const struct {
		const char *name;
		u32 spaces;
	} names[] = {
		{ "S", SPACES(ETM_SECURE) },
		{ "N", SPACES(ETM_NON_SECURE) },
		{ "R", SPACE(ETM_REALM, 1) | SPACE(ETM_REALM, 2) },
		{ "EL1S", SPACE(ETM_SECURE, 1) },
		{ "SP", SPACE(ETM_SECURE, 1) },
		{ "EL1N", SPACE(ETM_NON_SECURE, 1) },
		{ "NP", SPACE(ETM_NON_SECURE, 1) },
		{ "P", SPACE(ETM_NON_SECURE, 1) },
		{ "EL1R", SPACE(ETM_REALM, 1) },
		{ "EL2S", SPACE(ETM_SECURE, 2) },
		{ "EL2N", SPACE(ETM_NON_SECURE, 2) },
		{ "EL2", SPACE(ETM_NON_SECURE, 2) },
		{ "H", SPACE(ETM_NON_SECURE, 2) },
		{ "EL2R", SPACE(ETM_REALM, 2) },
		{ "EL3", SPACE(ETM_SECURE, 3) | SPACE(ETM_NON_SECURE, 3) },
		{ "ROOT", SPACES(ETM_ROOT) | SPACE(ETM_REALM, 3) },
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i].name))
			return names[i].spaces;
	return 0;
}

/* With no @data, the file at @mmap->path is missing, and trace that needs it will say so. */
static int map_dump(struct input *input, struct process_mmap *mmap, const u8 *data, u32 spaces)
{
	int ret = 0;

	mmap->size = min(mmap->size, UINT64_MAX - mmap->start);
	for (s32 space = PROCESS_KERNEL; space < NR_SPACES && mmap->size && !ret; space++) {
		if (space == PROCESS_KERNEL ? spaces != 0 : !(spaces & BIT(space)))
			continue;
		mmap->pid = space;
		ret = data ? process_add_memory(input->processes, space, mmap->path, mmap->start,
						data, mmap->size) :
			     process_add_mmap(input->processes, mmap);
	}
	return ret;
}

static bool is_absent(const struct snapshot *s, const struct ini_entry *file)
{
	return faccessat(s->dir, file->value, F_OK, 0);
}

static int add_dump(struct input *input, struct snapshot *s, const struct ini_file *ini,
		    const struct ini_entry *file, struct pmukit_error *err)
{
	u32 spaces = spaces_named(ini_get(ini, file->section, "space"));
	struct process_mmap mmap = { .path = file->value };
	struct mapped_file bytes;
	struct bytes path = {};
	u64 offset = 0;
	int ret;

	ret = ini_get_number(ini, file->section, "address", true, &mmap.start, err);
	ret = ret ?: ini_get_number(ini, file->section, "offset", false, &offset, err);
	ret = ret ?: ini_get_number(ini, file->section, "length", false, &mmap.size, err);
	if (ret)
		return ret;
	if (is_absent(s, file)) {
		/* Its length may have been the file's. Then it takes all that no other dump has. */
		if (!mmap.size) {
			mmap.size = UINT64_MAX;
			spaces = 0;
		}
		ret = bytes_printf(&path, "%s/%s", s->path, file->value) ? 0 : -ENOMEM;
		mmap.path = (char *)path.items;
		ret = ret ?: map_dump(input, &mmap, NULL, spaces);
		array_free(&path);
		return ret ? error_nomem(err) : 0;
	}
	ret = snapshot_map_file(s, file->value, &bytes, err);
	if (ret)
		return ret;
	if (offset >= bytes.size)
		return input_note(input,
				  "%s gives no code, as it ends before the offset in [%s] of %s",
				  file->value, file->section, ini->name) ?
			       0 :
			       error_nomem(err);
	if (!mmap.size || mmap.size > bytes.size - offset)
		mmap.size = bytes.size - offset;
	return map_dump(input, &mmap, bytes.data + offset, spaces) ? error_nomem(err) : 0;
}

static int add_dumps(struct input *input, struct snapshot *s, bool absent, struct pmukit_error *err)
{
	size_t nr_dumps = 0;

	array_for_each(device, &s->devices) {
		array_for_each(entry, &device->ini.entries) {
			int ret;

			if (strncasecmp(entry->section, "dump", strlen("dump")) ||
			    strcasecmp(entry->key, "file"))
				continue;
			if (++nr_dumps > SNAPSHOT_MAX_FILES)
				return error_set(err, EFBIG, "it has more than %d dumps",
						 SNAPSHOT_MAX_FILES);
			if (is_absent(s, entry) != absent)
				continue;
			ret = add_dump(input, s, &device->ini, entry, err);
			if (ret)
				return ret;
		}
	}
	return 0;
}

/* All cores see all dumps, as they do in OpenCSD's own reader. A later one hides an earlier. */
int snapshot_add_dumps(struct input *input, struct snapshot *s, struct pmukit_error *err)
{
	int ret = add_dumps(input, s, true, err);

	if (!ret)
		ret = add_dumps(input, s, false, err);
	if (ret)
		return ret;
	return process_commit(input->processes, PROCESS_LATEST) ? error_nomem(err) : 0;
}
