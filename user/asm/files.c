// SPDX-License-Identifier: MIT
/* From a text file to an output file and its programs. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "asm/program.h"
#include "base/file.h"
#include "base/save.h"

/* Unlike a path in a recording, @input may be a pipe: the user named it. */
static char *read_text(const char *input, const char *name, size_t *size, struct pmukit_error *err)
{
	int fd = strcmp(input, "-") ? open(input, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	char *text;

	if (fd < 0) {
		error_errno(err, "cannot open %s", name);
		return NULL;
	}
	text = file_read_fd(fd, name, ASM_TEXT_MAX, size, err);
	close(fd);
	return text;
}

/* The output's directory, or the current one if the output is not an ordinary file. */
static char *program_directory(const char *output, struct pmukit_error *err)
{
	struct stat st;
	char *copy = strdup(!lstat(output, &st) && !S_ISREG(st.st_mode) ? "." : output);
	char *directory = copy ? realpath(dirname(copy), NULL) : NULL;

	if (!directory)
		error_errno(err, "cannot create %s", output);
	free(copy);
	return directory;
}

static bool may_replace(int dir, const char *name)
{
	struct mapped_file file;
	struct stat st;
	bool ours;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW))
		return true;
	if (!S_ISREG(st.st_mode) || file_map(&file, dir, name, NULL))
		return false;
	ours = file.size > PROGRAM_PAGE &&
	       !memcmp(file.data + PROGRAM_MARK_OFFSET, PROGRAM_MARK, sizeof(PROGRAM_MARK));
	file_unmap(&file);
	return ours;
}

static int check_names(const struct assembly *assembly, const char *directory, const char *output,
		       struct pmukit_error *err)
{
	int dir = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC), ret = 0;
	const char *slash = strrchr(output, '/');

	if (dir < 0)
		return error_errno(err, "cannot open %s", directory);
	array_for_each(program, &assembly->programs) {
		if (!strcmp(program->name, slash ? slash + 1 : output) ||
		    !may_replace(dir, program->name))
			ret = error_set(
				err, EEXIST,
				"a program would overwrite %s/%s: rename one of them, or write the output to another directory",
				directory, program->name);
	}
	close(dir);
	return ret;
}

static int save_program(const struct asm_program *program, const char *directory,
			struct pmukit_error *err)
{
	char *path;
	int ret;

	if (asprintf(&path, "%s/%s", directory, program->name) < 0)
		return error_nomem(err);
	ret = make_directories(path, err) ?: save_bytes(path, &program->elf, err);
	free(path);
	return ret;
}

static int save(const struct assembly *assembly, const char *directory, const char *output,
		struct pmukit_error *err)
{
	int ret = check_names(assembly, directory, output, err);

	array_for_each(program, &assembly->programs)
		ret = ret ?: save_program(program, directory, err);
	return ret ?: save_bytes(output, &assembly->output, err);
}

int asm_file(const char *input, const char *output, enum asm_layout layout,
	     struct pmukit_error *err)
{
	struct asm_options options = {
		.name = strcmp(input, "-") ? input : "standard input",
		.output = strcmp(output, "-") ? output : NULL,
		.layout = layout,
		.limit = ASM_WORK_MAX,
	};
	char *text, *directory;
	struct assembly assembly;
	int ret = -EINVAL;
	size_t size;

	if (same_file(input, output))
		return error_set(err, EEXIST, "the output would overwrite the text %s", input);
	text = read_text(input, options.name, &size, err);
	directory = text ? program_directory(output, err) : NULL;
	options.directory = directory;
	if (directory)
		ret = asm_assemble(text, size, &options, &assembly, err);
	if (!ret) {
		ret = save(&assembly, directory, output, err);
		assembly_free(&assembly);
	}
	free(directory);
	free(text);
	return ret;
}
