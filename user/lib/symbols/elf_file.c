// SPDX-License-Identifier: MIT
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/radix.h"
#include "symbols/elf_file.h"

#define NOTES_MAX 65536

static void set_build_id(struct build_id *id, const void *bytes, size_t size)
{
	/* The kernel and perf keep only this much of a longer one. */
	*id = (struct build_id){ .size = min(size, BUILD_ID_MAX) };
	memcpy(id->bytes, bytes, id->size);
}

static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, header)) {
		const char *found = elf_strptr(file->elf, names, header->sh_name);

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

/*
 * A debug file's program headers have lost their offsets and sizes. A linker puts each segment at
 * the first offset after the one before it that is aligned like its address, so they can be redone.
 */
static void restore_segment(const struct elf_file *file, GElf_Phdr *header)
{
	const struct segment *before = file->segments.items;
	u64 offset = header->p_filesz ? 0 : file->header.e_ehsize;

	if (file->segments.nr)
		offset = before[file->segments.nr - 1].offset + before[file->segments.nr - 1].size;
	header->p_offset = offset + (header->p_vaddr - offset) % max(header->p_align, 1);
	header->p_filesz = header->p_memsz;
}

static bool read_segments(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		struct segment *segment;

		if (header.p_type != PT_LOAD)
			continue;
		if (file->lacks_code) {
			restore_segment(file, &header);
		} else if (header.p_filesz > file->size - min(header.p_offset, file->size)) {
			header.p_filesz = file->size - min(header.p_offset, file->size);
			file->is_cut = true;
		}
		segment = array_add(&file->segments);
		if (!segment)
			return false;
		segment->address = header.p_vaddr;
		segment->offset = header.p_offset;
		segment->size = header.p_filesz;
		segment->memory_size = header.p_memsz;
		segment->executable = header.p_flags & PF_X;
	}
	return array_radix_sort(&file->segments);
}

static bool read_headers(struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	const void *id;
	ssize_t id_size;

	if (gelf_getehdr(file->elf, &file->header))
		file->data = (const u8 *)elf_rawfile(file->elf, &file->size);
	file->is_cut = header->e_shoff + (u64)header->e_shnum * header->e_shentsize > file->size;
	file->lacks_code = !elf_file_section(file, ".text", NULL) &&
			   find_section(file, ".text", &(GElf_Shdr){});
	if (!file->data || !read_segments(file)) {
		elf_file_close(file);
		return false;
	}
	id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		set_build_id(&file->id, id, id_size);
	return true;
}

bool elf_file_open_fd(struct elf_file *file, int fd)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	return read_headers(file);
}

int elf_file_open(struct elf_file *file, const char *path, struct pmukit_error *err)
{
	int fd = file_open(AT_FDCWD, path, err);

	*file = (struct elf_file){};
	if (fd < 0)
		return fd;
	if (elf_file_open_fd(file, fd))
		elf_cntl(file->elf, ELF_C_FDDONE);
	close(fd);
	return file->elf ? 0 : error_set(err, ENOEXEC, "%s is not an ELF file", path);
}

/* Takes over @bytes. libelf may write to memory that it is given, so that must be our own. */
static bool open_memory(struct elf_file *file, struct bytes bytes)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .copy = bytes.items };
	if (bytes.nr >= sizeof(Elf64_Ehdr))
		file->elf = elf_memory(file->copy, bytes.nr);
	return read_headers(file);
}

bool elf_file_copy(struct elf_file *file, const void *data, size_t size)
{
	struct bytes copy = {};

	if (size)
		bytes_append(&copy, data, size);
	return open_memory(file, copy);
}

bool elf_file_unpack(struct elf_file *file, const void *data, size_t size)
{
	struct bytes unpacked = {};

	if (decompress(data, size, UNPACKED_MAX, &unpacked))
		array_free(&unpacked);
	return open_memory(file, unpacked);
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
	GElf_Shdr found;
	Elf_Scn *section = find_section(file, name, &found);

	if (!section || found.sh_type == SHT_NOBITS)
		return NULL;
	if (header)
		*header = found;
	return section;
}

const struct segment *elf_file_segment(const struct elf_file *file, u64 address)
{
	const struct segment *segments = file->segments.items;
	size_t low = 0, high = file->segments.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (address < segments[middle].address)
			high = middle;
		else if (address - segments[middle].address >= segments[middle].size)
			low = middle + 1;
		else
			return &segments[middle];
	}
	return NULL;
}

const u8 *elf_file_bytes(const struct elf_file *file, u64 address, size_t *size)
{
	const struct segment *segment = elf_file_segment(file, address);

	*size = 0;
	if (!segment || !file->data || file->lacks_code)
		return NULL;
	*size = segment->size - (address - segment->address);
	return file->data + segment->offset + (address - segment->address);
}

u64 elf_file_symbol_address(const struct elf_file *file, const char *name)
{
	GElf_Shdr header = {};
	Elf_Data *data = elf_getdata(elf_file_section(file, ".symtab", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(file->elf, header.sh_link, symbol.st_name);

		if (found && !strcmp(found, name))
			return symbol.st_value;
	}
	return 0;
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

/* /sys/kernel/notes holds bare notes. With two headers before them, they are an ELF file. */
bool build_id_of_kernel(struct build_id *id)
{
	size_t size = 0;
	char *notes = file_read(AT_FDCWD, "/sys/kernel/notes", NOTES_MAX, &size, NULL);
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr notes;
	} headers = {
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_phoff = sizeof(Elf64_Ehdr),
			  .e_phentsize = sizeof(Elf64_Phdr),
			  .e_phnum = 1 },
		.notes = { .p_type = PT_NOTE, .p_offset = sizeof(headers), .p_filesz = size },
	};
	struct bytes bytes = {};
	struct elf_file file;

	if (size && bytes_append(&bytes, &headers, sizeof(headers)))
		bytes_append(&bytes, notes, size);
	free(notes);
	open_memory(&file, bytes);
	*id = file.id;
	elf_file_close(&file);
	return id->size;
}
