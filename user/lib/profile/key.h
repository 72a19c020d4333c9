/* SPDX-License-Identifier: MIT */
/*
 * What samples can be grouped by. A key turns a sample into a few words. Samples whose identity
 * words are equal share a group, which also keeps the lowest of each of their other words. Only a
 * group that is shown has its words turned into cells.
 */
#ifndef PROFILE_KEY_H
#define PROFILE_KEY_H

#include "base/cell.h"
#include "base/shared_names.h"
#include "profile/trace.h"

#define MAX_KEYS	16
#define KEY_MAX_COLUMNS 8
#define KEY_MAX_WORDS	6

/* What keys take besides samples. */
struct key_options {
	u64 page_size; /* these two are powers of two */
	u64 line_size;
	u64 origin; /* for a key of time: where its intervals start, and their length */
	u64 interval;
};

#define KEY_DEFAULTS                               \
	{                                          \
		.page_size = 4096, .line_size = 64 \
	}

/* One worker's way into a profile. */
struct key_context {
	const struct key_options *options;
	const struct trace *trace; /* whose samples these are */
	bool out_of_memory;
	/* private */
	struct shared_names *names;
	const struct image *last_program;
	u64 last_program_name;
	struct data_cache *data_cache;
};

struct key {
	const char *names[3]; /* ours, then what perf and the columns call it */
	struct column columns[KEY_MAX_COLUMNS]; /* up to the first with no name */
	u8 nr_words; /* of identity */
	u8 nr_lowest; /* these follow them */
	/* With describe(): 1 + the index of a word that is the first column's cell, if one is. */
	u8 first_cell;
	u32 offers; /* what the source must offer */
	u32 needs;
	/* Samples with none of these traits and flags are left out. If both are 0, none is. */
	u32 only_traits;
	u16 only_flags;
	const char *why_empty; /* if that leaves nothing */
	bool within_function; /* it divides a function, so "entries" means nothing */
	bool per_instruction; /* a range is split into its instructions */
	bool of_branches; /* a range counts as its last instruction, if that is a branch */
	bool per_recording; /* its values mean nothing in another recording, as a pid's do */

	/* A key has one of these two. This one sets each sample's words, which are @stride apart. */
	void (*of_samples)(struct key_context *context, const struct sample *samples, size_t nr,
			   u64 *words, size_t stride);
	/* This one is asked once for each span of code that has the same @detail. No lowest words. */
	void (*of_code)(struct key_context *context, const struct code_span *code, u64 *words);
	u32 detail; /* enum code_detail */

	/* Set a cell for each column. If it is NULL, the words are the cells. Any thread may call it. */
	void (*describe)(const struct key_options *options, const u64 *words, u64 *cells);
};

/* Defines @name as a key's of_samples(), from statements on "context", "sample" and "words". */
#define DEFINE_KEY_OF_SAMPLES(name, ...)                                                          \
	static void name(struct key_context *context __maybe_unused, const struct sample *sample, \
			 size_t nr, u64 *words, size_t stride)                                    \
	{                                                                                         \
		for (; nr; nr--, sample++, words += stride) {                                     \
			__VA_ARGS__;                                                              \
		}                                                                                 \
	}

/* Start with it zeroed. */
struct key_list {
	const struct key *items[MAX_KEYS];
	size_t nr;
};

/* Those that people can name, then NULL. */
extern const struct key *const named_keys[];

extern const struct key symbol_key, program_key, line_key, instruction_key, branch_key, target_key;
extern const struct key thread_key, process_key, cpu_key, operation_key, source_key, page_key;
extern const struct key cacheline_key, recording_key, build_key;
extern const struct key inline_key, data_key, object_key, type_key;
/* For the layout of a type. The last of its words is the program, which has no column. */
extern const struct key type_offset_key;
enum {
	TYPE_OFFSET_TYPE,
	TYPE_OFFSET_OFFSET,
	TYPE_OFFSET_PROGRAM,
};
extern const struct key block_key;
/* Intervals from the start of each trace, which trace_find_times() must have found. */
extern const struct key time_key;
/* Has no columns. Its one word is the sample's innermost struct frame. */
extern const struct key stack_key;

/* Adding a key twice changes nothing. */
void key_list_add(struct key_list *list, const struct key *key);
bool key_list_has(const struct key_list *list, const struct key *key);
/* @names has commas between them, in any letter case and with or without '-', '_' and spaces. */
int key_list_parse(struct key_list *list, const char *names, struct pmukit_error *err);

/* A cell with a lasting copy of @text, which may be NULL. Equal texts give equal cells. */
u64 key_intern(struct key_context *context, const char *text);
/* Likewise for the name of @program, which may be NULL. */
u64 key_intern_program(struct key_context *context, const struct image *program);
void data_cache_free(struct data_cache *cache);
/* From the words of the key instruction, branch or target. */
struct location key_location(const u64 *words);

#define PID_COLUMN                                               \
	{                                                        \
		"pid", "PID", CELL_NUMBER, IN_ALL, .absent = "?" \
	}

#endif /* PROFILE_KEY_H */
