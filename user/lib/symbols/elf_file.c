// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/elf_file.h"

#define NOTES_MAX 65536

static void set_build_id(struct build_id *id, const void *bytes, size_t size)
{
	/* The kernel and perf keep only this much of a longer one. */
	*id = (struct build_id){ .size = min(size, BUILD_ID_MAX) };
	memcpy(id->bytes, bytes, id->size);
}

static int compare_segments(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return cmp_int(a->address, b->address) ?: cmp_int(a->offset, b->offset);
}

static bool read_segments(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		struct segment *segment;

		if (header.p_type != PT_LOAD || header.p_offset > file->size)
			continue;
		segment = array_add(&file->segments);
		if (!segment)
			return false;
		segment->address = header.p_vaddr;
		segment->offset = header.p_offset;
		segment->size = min(header.p_filesz, file->size - header.p_offset);
		segment->executable = header.p_flags & PF_X;
	}
	array_sort(&file->segments, compare_segments);
	return true;
}

static bool read_headers(struct elf_file *file)
{
	const void *id;
	ssize_t id_size;

	if (gelf_getehdr(file->elf, &file->header))
		file->data = (const u8 *)elf_rawfile(file->elf, &file->size);
	if (!file->data || !read_segments(file)) {
		elf_file_close(file);
		return false;
	}
	id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		set_build_id(&file->id, id, id_size);
	return true;
}

int elf_file_open(struct elf_file *file, const char *path, struct pmukit_error *err)
{
	int fd = file_open(AT_FDCWD, path, err);
	bool ok;

	*file = (struct elf_file){};
	if (fd < 0)
		return fd;
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	ok = read_headers(file);
	if (ok)
		elf_cntl(file->elf, ELF_C_FDDONE);
	close(fd);
	return ok ? 0 : error_set(err, ENOEXEC, "%s is not an ELF file", path);
}

/* libelf may write to memory that it is given. */
bool elf_file_copy(struct elf_file *file, const void *data, size_t size)
{
	*file = (struct elf_file){ .copy = malloc(size) };
	if (!file->copy)
		return false;
	elf_version(EV_CURRENT);
	file->elf = elf_memory(memcpy(file->copy, data, size), size);
	return read_headers(file);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->copy);
	array_free(&file->segments);
	*file = (struct elf_file){};
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		const char *found = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS ?
					    elf_strptr(file->elf, names, header->sh_name) :
					    NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

const struct segment *elf_file_segment(const struct elf_file *file, u64 address)
{
	for (size_t i = 0; i < file->segments.nr; i++) {
		const struct segment *segment = &file->segments.items[i];

		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

bool build_id_is_set(const struct build_id *id)
{
	return !build_id_equal(id, &(struct build_id){});
}

char *build_id_text(const struct build_id *id, char text[2 * BUILD_ID_MAX + 1])
{
	text[0] = '\0';
	for (size_t i = 0; i < min(id->size, BUILD_ID_MAX); i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_of_file(const char *path, struct build_id *id)
{
	struct elf_file file;

	elf_file_open(&file, path, NULL);
	*id = file.id;
	elf_file_close(&file);
	return id->size;
}

bool build_id_of_kernel(struct build_id *id)
{
	size_t size, at = 0;
	char *notes = file_read(AT_FDCWD, "/sys/kernel/notes", NOTES_MAX, &size, NULL);
	Elf64_Nhdr note;

	*id = (struct build_id){};
	while (notes && at + sizeof(note) <= size) {
		const char *name = notes + at + sizeof(note);

		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note) + ALIGN((u64)note.n_namesz, 4) + ALIGN((u64)note.n_descsz, 4);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !strcmp(name, "GNU"))
			set_build_id(id, name + 4, note.n_descsz);
	}
	free(notes);
	return id->size;
}
