/* SPDX-License-Identifier: MIT */
/*
 * What the parts of the assembler share. The first failure sticks and stops the run after the
 * current statement. Until then operands still come back within their ranges, so a statement
 * needs to check only before it follows a pointer.
 */
#ifndef ASM_ASSEMBLER_H
#define ASM_ASSEMBLER_H

#include <wire/frame.h>

#include "asm/asm.h"
#include "base/map.h"
#include "perfdata/writer.h"

#define ASM_NESTING_MAX 16
#define ASM_CPUS_MAX	512 /* the metadata must fit in one record */

struct assembler;

struct keyword {
	const char *name;
	void (*run)(struct assembler *a);
	u32 variant; /* tells apart the keywords that share @run */
};

/* Each ends with an empty entry. */
extern const struct keyword setup_keywords[], sideband_keywords[], ring_keywords[];
extern const struct keyword code_keywords[], spe_keywords[], etm_keywords[];
extern const struct keyword label_keyword;

struct named_value {
	const char *name;
	u64 value;
};

struct word {
	const char *key; /* of "key=text", else NULL */
	const char *text;
	bool quoted;
	bool used;
};

struct statement {
	const char *name;
	const struct keyword *keyword; /* NULL for "repeat" */
	u32 line;
	u32 first_word;
	u32 nr_words;
	u32 end; /* of a repeat: the index of the statement after its body */
	u32 count; /* of a repeat */
	const char *variable; /* of a repeat, or NULL */
};

struct asm_cpu {
	bool absent;
	bool unframed;
	u64 midr;
	u64 magic; /* CS_MAGIC_* */
	u64 registers[CS_ETE_WORDS]; /* as ETE lays them out */
	u64 etmcr, etmccer, etmidr;
	u8 trace_id; /* the one that frames carry */
	u32 running; /* the thread that was last switched in */
};

struct asm_setup {
	bool is_etm;
	bool per_thread;
	bool timeless;
	bool context;
	bool snapshot;
	bool simulated;
	bool written;
	u32 version;
	u32 nr_cpus;
	struct asm_cpu *cpus;
	struct perfdata_time_conv clock;
};

/* The trace of one CPU, or of one thread, that is not yet in the file. */
struct asm_ring {
	u32 key; /* that CPU or thread */
	u32 cpu, tid; /* the last to write */
	u8 trace_id; /* of @pending */
	struct bytes pending; /* not yet framed */
	struct cs_framer framer;
	struct bytes buffer;
	size_t covered; /* the part of @buffer that "aux" has dealt with */
	u64 offset; /* of @buffer in the ring */
};

struct asm_thread {
	u32 key; /* the tid */
	u32 pid;
	u32 parent;
};

struct assembler {
	const struct asm_options *options;
	struct assembly *result;
	struct pmukit_error *err;
	int status;
	u64 made; /* bytes of trace and code */

	ARRAY(struct statement) statements;
	ARRAY(struct word) words;
	const struct statement *statement; /* the one being read or run */
	struct named_value variables[ASM_NESTING_MAX];
	unsigned int depth;

	struct asm_setup setup;
	struct writer *writer;
	struct map rings;
	struct map threads;
	u32 cpu, tid;
	u8 trace_id;
	u64 time;

	struct programs *programs;
};

/* run.c */
__printf(2, 3) void asm_fail(struct assembler *a, const char *format, ...);

/* Returns @allocated, after failing if it is false. */
static inline bool asm_allocated(struct assembler *a, bool allocated)
{
	if (!allocated && !a->status)
		a->status = error_nomem(a->err);
	return allocated;
}

/* Count @size bytes against the limit; false after any failure. */
bool asm_charge(struct assembler *a, u64 size);
/* All that the memory file @fd holds, into the empty @bytes. */
int asm_read_back(int fd, struct bytes *bytes, struct pmukit_error *err);

/* parse.c */
void asm_parse(struct assembler *a, char *text, size_t size);

/* expression.c */
u64 asm_evaluate(struct assembler *a, const char *text);

/* operand.c: each takes a word of the current statement. @what names it in messages. */
const char *take_optional_text(struct assembler *a);
const char *take_text(struct assembler *a, const char *what);
u64 take_number(struct assembler *a, const char *what, u64 least, u64 most);
u64 take_optional_number(struct assembler *a, u64 otherwise, u64 least, u64 most);
bool take_flag(struct assembler *a, const char *name);
bool has_option(struct assembler *a, const char *key);
const char *option_text(struct assembler *a, const char *key);
u64 option_number(struct assembler *a, const char *key, u64 otherwise, u64 most);
/* The option "bytes": 1, 2, 4 or 8. */
unsigned int option_size(struct assembler *a, unsigned int otherwise);
/* The union of a comma-separated list of @names and numbers. */
u64 asm_named_bits(struct assembler *a, const char *list, const struct named_value *names,
		   u64 most);
/* Pairs of hex digits; returns how many bytes they made. */
size_t asm_hex(struct assembler *a, const char *text, u8 *bytes, size_t room);
/* Appends all remaining words, as hex. */
void take_bytes(struct assembler *a, struct bytes *bytes);
void asm_refuse_unused(struct assembler *a);

/* setup.c */
struct asm_cpu *asm_cpu(struct assembler *a);
/* The writer, with all that comes before the first record written. */
struct writer *asm_writer(struct assembler *a);

/* sideband.c */
/* Moves the clock to the option "time", or else one tick on. */
u64 asm_tick(struct assembler *a);
struct writer_origin asm_origin(struct assembler *a, u32 tid, u32 cpu);

/* ring.c */
void asm_emit(struct assembler *a, u8 *start, u8 *end);
void asm_flush_rings(struct assembler *a);
void asm_free_rings(struct assembler *a);

#endif /* ASM_ASSEMBLER_H */
