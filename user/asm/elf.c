// SPDX-License-Identifier: MIT
/* A program as an AArch64 ELF file. */
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "asm/program.h"

#define NOTE_OFFSET 0x200

#define SECTION_TEXT	1
#define SECTION_SYMBOLS 2

struct builder {
	const struct program *program;
	Elf *elf;
	bool ok;
	u64 end; /* of the sections so far */
	struct bytes strings; /* the names of both sections and symbols */
	ARRAY(Elf64_Sym) symbols;
	struct bytes note;
	struct dwarf_sections dwarf;
};

static u32 add_string(struct builder *b, const char *text)
{
	u32 offset = b->strings.nr;

	b->ok = b->ok && bytes_append(&b->strings, text, strlen(text) + 1);
	return offset;
}

/* Unless @header has an offset, the section follows the last one. */
static Elf_Scn *add_section(struct builder *b, const char *name, Elf64_Shdr header, void *bytes,
			    size_t size)
{
	Elf_Scn *section = elf_newscn(b->elf);
	Elf64_Shdr *shdr = elf64_getshdr(section);
	Elf_Data *data = elf_newdata(section);

	if (!shdr || !data) {
		b->ok = false;
		return NULL;
	}
	header.sh_name = header.sh_name ?: add_string(b, name);
	header.sh_type = header.sh_type ?: SHT_PROGBITS;
	header.sh_offset = header.sh_offset ?: ALIGN(b->end, 8);
	header.sh_size = size;
	header.sh_addralign = header.sh_addralign ?: 1;
	*shdr = header;
	data->d_buf = bytes;
	data->d_size = size;
	data->d_type = header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE;
	b->end = max(b->end, header.sh_offset + size);
	return section;
}

static void add_symbols(struct builder *b)
{
	const Elf64_Shdr header = {
		.sh_type = SHT_SYMTAB,
		.sh_info = 1,
		.sh_addralign = 8,
		.sh_entsize = sizeof(Elf64_Sym),
	};

	if (!array_reserve(&b->symbols, b->program->functions.nr + 1)) {
		b->ok = false;
		return;
	}
	b->symbols.items[b->symbols.nr++] = (Elf64_Sym){};
	array_for_each(function, &b->program->functions) {
		b->symbols.items[b->symbols.nr++] = (Elf64_Sym){
			.st_name = add_string(b, function->name),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SECTION_TEXT,
			.st_value = function->start,
			.st_size = function->end - function->start,
		};
	}
	add_section(b, ".symtab", header, b->symbols.items, b->symbols.nr * sizeof(Elf64_Sym));
}

static void add_build_id(struct builder *b)
{
	const struct program *program = b->program;
	const u32 words[] = { htole32(sizeof(ELF_NOTE_GNU)), htole32(program->build_id_size),
			      htole32(NT_GNU_BUILD_ID) };
	const Elf64_Shdr header = {
		.sh_type = SHT_NOTE,
		.sh_flags = SHF_ALLOC,
		.sh_addr = program->base + NOTE_OFFSET,
		.sh_offset = NOTE_OFFSET,
		.sh_addralign = 4,
	};

	b->ok = b->ok && bytes_append(&b->note, words, sizeof(words)) &&
		bytes_append(&b->note, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		bytes_append(&b->note, program->build_id, ALIGN(program->build_id_size, 4));
	add_section(b, ".note.gnu.build-id", header, b->note.items, b->note.nr);
}

static void add_lines(struct builder *b)
{
	struct dwarf_sections *dwarf = &b->dwarf;

	b->ok = b->ok && program_to_dwarf(b->program, dwarf);
	add_section(b, ".debug_abbrev", (Elf64_Shdr){}, dwarf->abbrev.items, dwarf->abbrev.nr);
	add_section(b, ".debug_info", (Elf64_Shdr){}, dwarf->info.items, dwarf->info.nr);
	add_section(b, ".debug_line", (Elf64_Shdr){}, dwarf->line.items, dwarf->line.nr);
}

static u64 code_offset(const struct program *program)
{
	return PROGRAM_PAGE + program->text % PROGRAM_PAGE;
}

static void add_sections(struct builder *b)
{
	static char mark[] = PROGRAM_MARK;
	const struct program *program = b->program;
	const Elf64_Shdr text = {
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = program->text,
		.sh_offset = code_offset(program),
		.sh_addralign = 4,
	};

	add_string(b, "");
	add_section(b, ".text", text, program->code.items, program->code.nr);
	add_symbols(b);
	add_section(b, ".comment", (Elf64_Shdr){ .sh_offset = PROGRAM_MARK_OFFSET }, mark,
		    sizeof(mark));
	if (program->build_id_size)
		add_build_id(b);
	if (program->lines.nr)
		add_lines(b);
}

/* Last, when it is complete. Returns its index. */
static size_t add_strings(struct builder *b)
{
	const Elf64_Shdr header = { .sh_name = add_string(b, ".strtab"), .sh_type = SHT_STRTAB };
	size_t index = elf_ndxscn(add_section(b, "", header, b->strings.items, b->strings.nr));

	if (b->ok)
		elf64_getshdr(elf_getscn(b->elf, SECTION_SYMBOLS))->sh_link = index;
	return index;
}

static Elf64_Phdr segment(u32 type, u32 flags, u64 offset, u64 address, u64 size)
{
	u64 align = type == PT_LOAD ? PROGRAM_PAGE : 4;

	return (Elf64_Phdr){ type, flags, offset, address, address, size, size, align };
}

static bool build(struct builder *b)
{
	const struct program *program = b->program;
	Elf64_Ehdr *ehdr = elf64_newehdr(b->elf);
	Elf64_Phdr *phdr = elf64_newphdr(b->elf, program->build_id_size ? 3 : 2);

	if (!ehdr || !phdr)
		return false;
	add_sections(b);
	ehdr->e_shstrndx = add_strings(b);
	ehdr->e_ident[EI_DATA] = ELFDATA2LSB;
	ehdr->e_type = program->pie ? ET_DYN : ET_EXEC;
	ehdr->e_machine = EM_AARCH64;
	ehdr->e_version = EV_CURRENT;
	ehdr->e_entry = program->text;
	ehdr->e_phoff = sizeof(*ehdr);
	ehdr->e_shoff = ALIGN(b->end, 8);
	phdr[0] = segment(PT_LOAD, PF_R, 0, program->base, NOTE_OFFSET + b->note.nr);
	phdr[1] = segment(PT_LOAD, PF_R | PF_X, code_offset(program), program->text,
			  program->code.nr);
	if (program->build_id_size)
		phdr[2] = segment(PT_NOTE, PF_R, NOTE_OFFSET, program->base + NOTE_OFFSET,
				  b->note.nr);
	elf_flagelf(b->elf, ELF_C_SET, ELF_F_LAYOUT);
	return b->ok && elf_update(b->elf, ELF_C_WRITE) >= 0;
}

int program_to_elf(const struct program *program, struct bytes *elf, struct pmukit_error *err)
{
	struct builder b = { .program = program, .ok = true };
	int fd = memfd_create("program", MFD_CLOEXEC), ret;

	if (fd < 0)
		return error_errno(err, "cannot make a file in memory");
	elf_version(EV_CURRENT);
	b.elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (build(&b))
		ret = asm_read_back(fd, elf, err);
	else
		ret = error_set(err, EIO, "cannot build %s: %s", program->name,
				elf_errmsg(0) ?: "out of memory");
	elf_end(b.elf);
	close(fd);
	array_free(&b.strings);
	array_free(&b.symbols);
	array_free(&b.note);
	array_free(&b.dwarf.abbrev);
	array_free(&b.dwarf.info);
	array_free(&b.dwarf.line);
	return ret;
}
