// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/save.h"
#include "base/tar.h"
#include "input/archive.h"
#include "input/file.h"

#include "perfdata/reader.h"

/* What was made in the folder. A list of these can be undone without allocating memory. */
struct archive_entry {
	struct archive_entry *earlier;
	int unlink_flags;
	char name[];
};

/* How well a member's name and contents say that it is the input. */
enum rank {
	RANK_NONE,
	RANK_RECORDING,
	RANK_USUAL_NAME,
};

struct unpacker {
	struct archive *archive;
	const char *name;
	struct pmukit_error *err;
	struct tar_reader member;
	enum rank best;
	size_t nr_best;
};

/* The lock keeps changes apart. A signal handler walks the list without it. */
static pthread_mutex_t archives_lock = PTHREAD_MUTEX_INITIALIZER;
static struct archive *archives;

static void remove_folder(const struct archive *archive)
{
	for (const struct archive_entry *entry = archive->entries; entry; entry = entry->earlier)
		unlinkat(archive->dir, entry->name, entry->unlink_flags);
	rmdir(archive->folder);
}

void archive_remove_all(void)
{
	for (const struct archive *archive = archives; archive; archive = archive->next)
		remove_folder(archive);
}

void archive_free(struct archive *archive)
{
	struct archive **link = &archives;

	if (!archive)
		return;
	remove_folder(archive);
	pthread_mutex_lock(&archives_lock);
	while (*link != archive)
		link = &(*link)->next;
	*link = archive->next;
	pthread_mutex_unlock(&archives_lock);

	while (archive->entries) {
		struct archive_entry *entry = archive->entries;

		archive->entries = entry->earlier;
		free(entry);
	}
	if (archive->dir >= 0)
		close(archive->dir);
	free(archive->folder);
	free(archive->input);
	free(archive);
}

static int make_folder(struct archive **result, struct pmukit_error *err)
{
	struct archive *archive = calloc(1, sizeof(*archive));
	int ret;

	if (!archive || asprintf(&archive->folder, "%s/pmukit-XXXXXX", temporary_directory()) < 0) {
		free(archive);
		return error_nomem(err);
	}
	if (!mkdtemp(archive->folder)) {
		ret = error_errno(err, "cannot make a temporary folder in %s (set TMPDIR)",
				  temporary_directory());
		free(archive->folder);
		free(archive);
		return ret;
	}
	archive->dir = open(archive->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	ret = archive->dir < 0 ? error_errno(err, "cannot open %s", archive->folder) : 0;
	pthread_mutex_lock(&archives_lock);
	archive->next = archives;
	__atomic_store_n(&archives, archive, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&archives_lock);
	*result = archive;
	return ret;
}

/* Call it before making @name, so that a signal in between leaves nothing behind. */
static int remember(struct unpacker *u, const char *name, int unlink_flags)
{
	struct archive *archive = u->archive;
	struct archive_entry *entry;

	if (++archive->nr_entries > ARCHIVE_MAX_ENTRIES)
		return error_set(u->err, EFBIG, "%s holds more than %d files and folders", u->name,
				 ARCHIVE_MAX_ENTRIES);
	entry = malloc(sizeof(*entry) + strlen(name) + 1);
	if (!entry)
		return error_nomem(u->err);
	entry->earlier = archive->entries;
	entry->unlink_flags = unlink_flags;
	memcpy(entry->name, name, strlen(name) + 1);
	__atomic_store_n(&archive->entries, entry, __ATOMIC_RELEASE);
	return 0;
}

static int unpack_failed(const struct unpacker *u)
{
	return error_errno(u->err, "cannot unpack '%.200s' of %s in %s", u->member.name, u->name,
			   temporary_directory());
}

/* No links are ever made, so a name can only leave the folder in these two ways. */
static int check_name(const struct unpacker *u)
{
	const char *name = u->member.name;
	bool leaves = *name == '/';
	size_t depth = 0;

	for (const char *part = name; *part; part += strspn(part, "/"), depth++) {
		size_t length = strcspn(part, "/");

		leaves |= length == 2 && !strncmp(part, "..", 2);
		part += length;
	}
	if (leaves)
		return error_set(u->err, EINVAL,
				 "%s is refused: its member '%.200s' leads out of its folder",
				 u->name, name);
	if (depth > ARCHIVE_MAX_DEPTH)
		return error_set(u->err, EFBIG, "%s has folders nested more than %d deep", u->name,
				 ARCHIVE_MAX_DEPTH);
	return 0;
}

static int make_parents(struct unpacker *u)
{
	char *name = u->member.name;
	int dir = u->archive->dir, ret = 0;

	for (char *slash = strchr(name, '/'); slash && !ret; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		if (faccessat(dir, name, F_OK, 0)) {
			ret = remember(u, name, AT_REMOVEDIR);
			if (!ret && mkdirat(dir, name, 0700))
				ret = unpack_failed(u);
		}
		*slash = '/';
	}
	return ret;
}

static int write_member(struct unpacker *u, const struct mapped_file *tar)
{
	const struct tar_reader *member = &u->member;
	int fd = openat(u->archive->dir, member->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			0600);
	ssize_t written = 0;
	int ret = 0;

	if (fd < 0)
		return unpack_failed(u);
	for (size_t at = 0; at < member->size && !ret; at += written) {
		written = TEMP_FAILURE_RETRY(
			write(fd, member->data + at, min(member->size - at, INPUT_RELEASE_BYTES)));
		if (written < 0)
			ret = unpack_failed(u);
		if (written == INPUT_RELEASE_BYTES)
			input_release(tar);
	}
	close(fd);
	return ret;
}

/* A snapshot, and a recording that is named "data", are known by their folder. */
static int consider_as_input(struct unpacker *u)
{
	const struct tar_reader *member = &u->member;
	const char *leaf = basename(member->name);
	bool by_folder = !strcmp(leaf, "snapshot.ini") || !strcmp(leaf, "data");
	enum rank rank = by_folder || !strcmp(leaf, ARCHIVE_RECORDING) ? RANK_USUAL_NAME :
									 RANK_RECORDING;
	char *path;

	if (rank < u->best || (strcmp(leaf, "snapshot.ini") != 0 &&
			       perfdata_check_magic(member->data, member->size, leaf, NULL)))
		return 0;
	u->nr_best = rank == u->best ? u->nr_best + 1 : 1;
	u->best = rank;
	if (asprintf(&path, "%s/%.*s", u->archive->folder,
		     by_folder ? (int)(leaf - member->name) : PATH_MAX, member->name) < 0)
		return error_nomem(u->err);
	free(u->archive->input);
	u->archive->input = path;
	return 0;
}

static int take_member(struct unpacker *u, const struct mapped_file *tar)
{
	int ret = check_name(u);

	if (!ret)
		ret = make_parents(u);
	if (!ret)
		ret = remember(u, u->member.name, 0);
	if (!ret)
		ret = write_member(u, tar);
	return ret ?: consider_as_input(u);
}

int archive_unpack(struct archive **archive, const struct mapped_file *tar, const char *name,
		   struct tally *tally, struct pmukit_error *err)
{
	struct unpacker u = { .name = name,
			      .err = err,
			      .member = { .at = tar->data, .left = tar->size } };
	int ret = make_folder(archive, err);

	u.archive = *archive;
	while (!ret && tar_next(&u.member))
		ret = take_member(&u, tar);
	if (ret)
		return ret;
	if (!u.nr_best)
		return error_set(err, EINVAL, "%s is a tar file%s that holds no recording", name,
				 u.member.is_cut ? ", cut or damaged," : "");
	if (u.nr_best > 1)
		return error_set(err, EINVAL,
				 "%s holds %zu recordings: unpack it, and name one of them", name,
				 u.nr_best);
	if (u.member.is_cut)
		tally_lose_file(tally, "the tar file is cut or damaged");
	return 0;
}
