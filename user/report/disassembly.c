// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "report/disassembly.h"

#define MAX_OUTPUT ((size_t)1 << 30)

/* Before release 15, LLVM knows only the extensions that it is told of. */
#define LLVM_A64_FEATURES "--mattr=+v8.7a,+sve2,+sme,+mte,+crypto,+fp16fml,+spe,+ls64,+mops,+all"

static const struct machine {
	unsigned int number;
	const char *name;
	const char *objdump;
} machines[] = {
	{ EM_AARCH64, "AArch64", "aarch64-linux-gnu-objdump" },
	{ EM_X86_64, "x86-64", "x86_64-linux-gnu-objdump" },
};

/* The header, the section headers, the sections' names, then a section for each run of code. */
static bool make_elf(struct bytes *elf, unsigned int machine, const struct code_bytes *code,
		     size_t nr)
{
	static const char names[] = "\0.text";
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = nr + 2 < SHN_LORESERVE ? nr + 2 : 0,
		.e_shstrndx = 1,
	};
	u64 offset = sizeof(header) + (nr + 2) * sizeof(Elf64_Shdr);
	const Elf64_Shdr first[] = {
		{ .sh_size = header.e_shnum ? 0 : nr + 2 },
		{ .sh_type = SHT_STRTAB, .sh_offset = offset, .sh_size = sizeof(names) },
	};
	bool ok = bytes_append(elf, &header, sizeof(header)) &&
		  bytes_append(elf, first, sizeof(first));

	offset += sizeof(names);
	for (size_t i = 0; ok && i < nr; offset += code[i++].size) {
		const Elf64_Shdr section = { .sh_name = 1,
					     .sh_type = SHT_PROGBITS,
					     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					     .sh_addr = code[i].address,
					     .sh_offset = offset,
					     .sh_size = code[i].size };

		ok = bytes_append(elf, &section, sizeof(section));
	}
	ok = ok && bytes_append(elf, names, sizeof(names));
	for (size_t i = 0; ok && i < nr; i++)
		ok = bytes_append(elf, code[i].bytes, code[i].size);
	return ok;
}

/* Run @objdump on the file @elf. Gives what it printed, for the caller to free; NULL if it failed. */
static char *run(const char *objdump, unsigned int machine, int elf)
{
	bool needs_features = machine == EM_AARCH64 && strstr(basename(objdump), "llvm");
	const char *features = needs_features ? LLVM_A64_FEATURES : NULL;
	const char *const argv[] = { objdump,	   "-d",     "-z", "--no-show-raw-insn",
				     "/dev/stdin", features, NULL };
	int output = memfd_create("disassembly", MFD_CLOEXEC), status = -1;
	posix_spawn_file_actions_t actions;
	char *text = NULL;
	pid_t pid;

	if (output < 0)
		return NULL;
	posix_spawn_file_actions_init(&actions);
	if (!posix_spawn_file_actions_adddup2(&actions, elf, STDIN_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) &&
	    !posix_spawnp(&pid, objdump, &actions, NULL, (char **)argv, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	posix_spawn_file_actions_destroy(&actions);
	if (!status && !lseek(output, 0, SEEK_SET))
		text = file_read_fd(output, objdump, MAX_OUTPUT, NULL, NULL);
	close(output);
	return text;
}

bool instruction_may_branch(const struct instruction *instruction)
{
	static const char *const prefixes[] = { "b", "cb", "tb", "j", "call", "ret", "eret" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(instruction->text, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

/* Leave single spaces, and drop comments and names such as "<.text+0x10>", which say nothing. */
static void tidy(char *text)
{
	char *to = text;

	for (const char *from = text; *from && strncmp(from, "//", 2); from++) {
		if (!strncmp(from, "<.text", strlen("<.text")))
			break;
		if (!isspace((u8)*from))
			*to++ = *from;
		else if (to > text && to[-1] != ' ')
			*to++ = ' ';
	}
	to[to > text && to[-1] == ' ' ? -1 : 0] = '\0';
}

/* A direct branch ends with a bare address. An immediate operand would have a sign before it. */
static u64 find_target(const struct instruction *instruction)
{
	const char *last = instruction->text + strlen(instruction->text);
	char *end;
	u64 target;

	while (last > instruction->text && !strchr(" ,", last[-1]))
		last--;
	if (!instruction_may_branch(instruction) || strncmp(last, "0x", 2))
		return NO_BRANCH_TARGET;
	target = strtoull(last, &end, 16);
	return *end ? NO_BRANCH_TARGET : target;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return cmp_int(a->address, b->address);
}

/* An instruction's line is an address in hex, a colon, and the text. */
static bool parse(struct disassembly *disassembly)
{
	char *rest = disassembly->output;

	for (char *line; (line = strsep(&rest, "\n"));) {
		struct instruction *instruction;
		char *end;
		u64 address = strtoull(line, &end, 16);

		if (end == line || *end != ':')
			continue;
		instruction = array_add(&disassembly->instructions);
		if (!instruction)
			return false;
		tidy(++end);
		instruction->address = address;
		instruction->text = end;
		instruction->target = find_target(instruction);
	}
	array_sort(&disassembly->instructions, compare_instructions);
	return true;
}

/* Debian's plain objdump knows only its own machine, and may list nothing without failing. */
static int try_each(struct disassembly *disassembly, const char *objdump,
		    const struct machine *machine, int elf, struct pmukit_error *err)
{
	const char *const usual[] = { machine->objdump, "objdump", "llvm-objdump", NULL };
	const char *const chosen[] = { objdump, NULL };

	for (const char *const *name = objdump ? chosen : usual; *name; name++) {
		disassembly_free(disassembly);
		disassembly->output = run(*name, machine->number, elf);
		if (!parse(disassembly))
			return error_nomem(err);
		if (disassembly->instructions.nr)
			return 0;
	}
	if (objdump)
		return error_set(err, ENOEXEC, "%s cannot be run, or cannot disassemble %s code",
				 objdump, machine->name);
	return error_set(err, ENOEXEC,
			 "no disassembler for %s was found; install %s or llvm-objdump",
			 machine->name, machine->objdump);
}

int disassemble(struct disassembly *disassembly, const char *objdump, unsigned int machine,
		const struct code_bytes *code, size_t nr, struct pmukit_error *err)
{
	const struct machine *known = machines;
	struct bytes elf = {};
	int fd, ret;

	while (known < machines + ARRAY_SIZE(machines) && known->number != machine)
		known++;
	if (known == machines + ARRAY_SIZE(machines))
		return error_set(err, ENOEXEC, "only AArch64 and x86-64 code can be disassembled");
	fd = memfd_create("code", MFD_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot make a file for the disassembler");
	if (make_elf(&elf, machine, code, nr) && write(fd, elf.items, elf.nr) == (ssize_t)elf.nr)
		ret = try_each(disassembly, objdump, known, fd, err);
	else
		ret = error_nomem(err);
	array_free(&elf);
	close(fd);
	return ret;
}

void disassembly_free(struct disassembly *disassembly)
{
	array_free(&disassembly->instructions);
	free(disassembly->output);
	disassembly->output = NULL;
}

size_t disassembly_find(const struct disassembly *disassembly, u64 address)
{
	size_t low = 0, high = disassembly->instructions.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (disassembly->instructions.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
