// SPDX-License-Identifier: MIT
/* Running the statements of a text, in memory. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "asm/program.h"

void asm_fail(struct assembler *a, const char *format, ...)
{
	char message[sizeof(a->err->message)];
	va_list args;

	if (a->status)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (a->statement)
		a->status = error_set(a->err, EINVAL, "%s: line %u: %s", a->options->name,
				      a->statement->line, message);
	else
		a->status = error_set(a->err, EINVAL, "%s: %s", a->options->name, message);
}

bool asm_charge(struct assembler *a, u64 size)
{
	a->made += size;
	if (a->made + writer_size(a->writer) > a->options->limit)
		asm_fail(a, "the output is over %" PRIu64 " MiB", a->options->limit >> 20);
	return !a->status;
}

static void run_statement(struct assembler *a, const struct statement *s)
{
	if (!is_code_keyword(s->keyword))
		program_close(a);
	if (a->status)
		return;
	a->statement = s;
	for (u32 i = 0; i < s->nr_words; i++)
		a->words.items[s->first_word + i].used = false;
	s->keyword->run(a);
	asm_refuse_unused(a);
	asm_charge(a, 0);
}

static void run_block(struct assembler *a, size_t index, size_t end)
{
	while (index < end && !a->status) {
		const struct statement *s = &a->statements.items[index++];

		if (s->keyword) {
			run_statement(a, s);
			continue;
		}
		for (u32 i = 0; i < s->count && !a->status; i++) {
			a->variables[a->depth++] = (struct named_value){ s->variable, i };
			run_block(a, index, s->end);
			a->depth--;
		}
		index = s->end;
	}
}

int asm_read_back(int fd, struct bytes *bytes, struct pmukit_error *err)
{
	off_t size = lseek(fd, 0, SEEK_END);

	if (!array_reserve(bytes, (size_t)size))
		return error_nomem(err);
	if (pread(fd, bytes->items, size, 0) != size)
		return error_errno(err, "cannot read the assembled file");
	bytes->nr = size;
	return 0;
}

static void finish(struct assembler *a, int fd)
{
	program_close(a);
	a->statement = NULL;
	if (!a->status)
		asm_flush_rings(a);
	if (a->status || a->options->layout == ASM_BARE)
		return;
	a->status = writer_finish(asm_writer(a), a->err) ?: a->status;
	if (!a->status)
		a->status = asm_read_back(fd, &a->result->output, a->err);
}

int asm_assemble(char *text, size_t size, const struct asm_options *options,
		 struct assembly *result, struct pmukit_error *err)
{
	struct assembler a = {
		.options = options,
		.result = result,
		.err = err,
		.rings = MAP_OF(struct asm_ring),
		.threads = MAP_OF(struct asm_thread),
	};
	int fd = memfd_create("recording", MFD_CLOEXEC);

	*result = (struct assembly){};
	if (fd < 0)
		return error_errno(err, "cannot make a file in memory");
	a.writer = writer_new(fd, options->output ?: "the output", options->layout == ASM_PIPE,
			      err);
	a.programs = programs_new();
	if (asm_allocated(&a, a.writer && a.programs)) {
		asm_parse(&a, text, size);
		run_block(&a, 0, a.statements.nr);
		finish(&a, fd);
	}
	programs_free(a.programs);
	asm_free_rings(&a);
	map_free(&a.threads);
	free(a.setup.cpus);
	array_free(&a.words);
	array_free(&a.statements);
	writer_free(a.writer);
	close(fd);
	if (a.status)
		assembly_free(result);
	return a.status;
}

void assembly_free(struct assembly *assembly)
{
	array_for_each(program, &assembly->programs) {
		free(program->name);
		array_free(&program->elf);
	}
	array_free(&assembly->programs);
	array_free(&assembly->output);
}
