// SPDX-License-Identifier: MIT
/* Copying the kernel's code as it runs, patches included, in the form of "perf record --kcore". */
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "record/kernel.h"

/* As file offsets, so that readers can map the segments whatever their page size. */
#define SEGMENT_ALIGN 4096

struct core {
	int from;
	ElfW(Ehdr) header;
	ARRAY(ElfW(Phdr)) segments; /* with their offsets in @from */
};

/* Up to @size bytes from @offset. Files in /proc have no size, and cannot be spliced. */
static int copy_range(int from, u64 offset, u64 size, FILE *to)
{
	char buffer[65536];

	while (size) {
		ssize_t got = pread(from, buffer, min(size, sizeof(buffer)), (off_t)offset);

		if (got <= 0)
			return (int)got;
		if (fwrite(buffer, got, 1, to) != 1)
			return -1;
		offset += got;
		size -= got;
	}
	return 0;
}

static FILE *create(int dir, const char *name)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (fd >= 0 && !file)
		close(fd);
	return file;
}

static int finish(FILE *file, int failed, const char *path, struct pmukit_error *err)
{
	int ret = failed ? error_errno(err, "cannot copy %s", path) : 0;

	if (file && fclose(file) && !ret)
		return error_errno(err, "cannot copy %s", path);
	return ret;
}

/* A file that is absent gives an empty copy. */
static int copy_file(int dir, const char *path, struct pmukit_error *err)
{
	FILE *to = create(dir, strrchr(path, '/') + 1);
	int from = to ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	int ret = finish(to, !to || (from >= 0 && copy_range(from, 0, UINT64_MAX, to)), path, err);

	if (from >= 0)
		close(from);
	return ret;
}

/* Keep the parts of @whole, a segment of /proc/kcore, that lie in @areas. */
static int cut_segment(struct core *core, const ElfW(Phdr) * whole,
		       const struct kernel_areas *areas, struct pmukit_error *err)
{
	array_for_each(area, areas) {
		u64 start = max(area->start, whole->p_vaddr);
		u64 end = min(area->end, whole->p_vaddr + whole->p_filesz);
		bool known = false;

		/* The kernel's code is listed alone, and again within the area around it. */
		array_for_each(segment, &core->segments)
			known |= segment->p_vaddr < end &&
				 start < segment->p_vaddr + segment->p_filesz;
		if (start >= end || known)
			continue;
		if (!array_reserve(&core->segments, 1))
			return error_nomem(err);
		core->segments.items[core->segments.nr++] = (ElfW(Phdr)){
			.p_type = PT_LOAD,
			.p_flags = PF_R | PF_W | PF_X,
			.p_offset = whole->p_offset + (start - whole->p_vaddr),
			.p_vaddr = start,
			.p_filesz = end - start,
			.p_memsz = end - start,
			.p_align = SEGMENT_ALIGN,
		};
	}
	return 0;
}

static int find_segments(struct core *core, const struct kernel_areas *areas,
			 struct pmukit_error *err)
{
	int ret = 0;

	if (pread(core->from, &core->header, sizeof(core->header), 0) != sizeof(core->header))
		return error_errno(err, "cannot read /proc/kcore");
	for (size_t i = 0; !ret && i < core->header.e_phnum; i++) {
		ElfW(Phdr) whole;

		if (pread(core->from, &whole, sizeof(whole),
			  (off_t)(core->header.e_phoff + i * sizeof(whole))) != sizeof(whole))
			return error_errno(err, "cannot read /proc/kcore");
		if (whole.p_type == PT_LOAD)
			ret = cut_segment(core, &whole, areas, err);
	}
	if (!ret && !core->segments.nr)
		return error_set(
			err, EACCES,
			"--kcore cannot find the kernel's code; set kernel.kptr_restrict to 0 or 1");
	return ret;
}

static int write_core(struct core *core, FILE *to)
{
	u64 offset = sizeof(core->header) + core->segments.nr * sizeof(ElfW(Phdr));

	core->header.e_phoff = sizeof(core->header);
	core->header.e_phnum = core->segments.nr;
	array_for_each(segment, &core->segments) {
		offset = ALIGN(offset, SEGMENT_ALIGN);
		if (fseeko(to, (off_t)offset, SEEK_SET) ||
		    copy_range(core->from, segment->p_offset, segment->p_filesz, to))
			return -1;
		segment->p_offset = offset;
		offset += segment->p_filesz;
	}
	if (fseeko(to, 0, SEEK_SET) || fwrite(&core->header, sizeof(core->header), 1, to) != 1)
		return -1;
	return fwrite(core->segments.items, sizeof(ElfW(Phdr)), core->segments.nr, to) !=
	       core->segments.nr;
}

int kcore_copy(int dir, const struct kernel_areas *areas, struct pmukit_error *err)
{
	struct core core = { .from = open("/proc/kcore", O_RDONLY | O_CLOEXEC) };
	int ret;

	if (core.from < 0)
		return error_errno(err, "--kcore needs root and CONFIG_PROC_KCORE: /proc/kcore");
	ret = find_segments(&core, areas, err);
	if (!ret) {
		FILE *to = create(dir, "kcore");

		ret = finish(to, !to || write_core(&core, to), "/proc/kcore", err);
	}
	close(core.from);
	array_free(&core.segments);
	return ret ?: copy_file(dir, "/proc/kallsyms", err) ?: copy_file(dir, "/proc/modules", err);
}
