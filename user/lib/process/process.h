/* SPDX-License-Identifier: MIT */
/*
 * The history of a traced machine: which thread had which name, and what was mapped where, when.
 *
 * Changes are added in any order and take effect, sorted by time, at process_commit(). Adding and
 * committing need the table to themselves. In between, any number of threads may look things up,
 * and take no lock. What a lookup points to never moves or changes until the table is freed.
 */
#ifndef PROCESS_PROCESS_H
#define PROCESS_PROCESS_H

#include "symbols/image.h"

/* As a pid: mappings that every process sees. Also a pid that is not known. */
#define PROCESS_KERNEL (-1)
/* As a time: after every change, for trace that has no time. */
#define PROCESS_LATEST UINT64_MAX

struct process_table;

struct thread {
	s32 pid;
	s32 tid;
	const char *comm; /* NULL if unknown */
};

struct mapping {
	u64 start;
	u64 end; /* exclusive */
	u64 offset; /* of @start in the image's file */
	struct image *image;
};

struct mapping_answer {
	const struct mapping *mapping; /* NULL if there is none */
	struct span times;
	struct span addresses;
};

struct process_mmap {
	s32 pid;
	u64 time;
	u64 start;
	u64 size;
	u64 offset;
	const char *path; /* as recorded: "/bin/ls", "[vdso]", "[kernel.kallsyms]_text" */
	struct build_id build_id; /* size 0 if the record has none */
	bool is_data; /* not executable */
};

/* NULL if memory ran out. */
struct process_table *process_table_new(void);
void process_table_free(struct process_table *table);

/* The calls that return an int give 0 or -ENOMEM. All copy their strings. */

/* Say where to look for programs, before the first use of an image. */
int process_set_search(struct process_table *table, enum image_hint hint, const char *value);

/*
 * Let images of @table share programs with those of @first, and of all that share with it. Call it
 * before the first use of an image of @table. Once one of the tables is freed, use none of them.
 */
int process_share_programs(struct process_table *table, struct process_table *first);

int process_add_comm(struct process_table *table, u64 time, s32 pid, s32 tid, const char *comm,
		     bool exec);
int process_add_fork(struct process_table *table, u64 time, s32 pid, s32 tid, s32 parent_pid,
		     s32 parent_tid);
/*
 * Any other record that shows @tid to belong to @pid: an exit, a switch, the start of trace.
 * Repeats cost nothing. An exit ends nothing, since trace can be stamped later than it.
 */
int process_add_thread(struct process_table *table, u64 time, s32 pid, s32 tid);
int process_add_mmap(struct process_table *table, const struct process_mmap *mmap);
/* For the mappings of @path that carry no ID of their own. */
int process_add_build_id(struct process_table *table, const char *path, const struct build_id *id);
/* The traced machine's vDSO, as an ELF image, where the recording carries it. Copied. */
int process_add_vdso(struct process_table *table, const void *data, size_t size);
/* Code that the kernel made, such as a BPF program. It stays until something replaces it. */
int process_add_ksymbol(struct process_table *table, u64 time, u64 address, u64 size,
			const char *name);
/* The traced machine's /proc/kallsyms, where the recording carries it. Copied. */
int process_add_kallsyms(struct process_table *table, const void *text, size_t size);
/* The body of simpleperf's FILE2 feature, which has the symbols that were hit. Copied. */
int process_add_simpleperf_files(struct process_table *table, const void *data, size_t size);
/* Code with no file, mapped from time 0. @data is borrowed until the table is freed. */
int process_add_memory(struct process_table *table, s32 pid, const char *name, u64 start,
		       const void *data, u64 size);

/*
 * Apply the changes up to time @until, and keep the rest for later. The cost follows the number
 * waiting. Earlier answers' spans no longer hold. A change that is older than one already applied
 * to its thread or process takes that one's time.
 */
int process_commit(struct process_table *table, u64 until);

/* NULL if nothing is known of @tid. Before its first change, a thread is as that leaves it. */
const struct thread *process_find_thread(const struct process_table *table, s32 tid, u64 time,
					 struct span *times);

/* The mapping in force in @pid, or else in the kernel. */
struct mapping_answer process_find_mapping(const struct process_table *table, s32 pid, u64 time,
					   u64 address);
/* For a @time that may lag: if nothing is mapped yet, the first that @pid maps there later. */
struct mapping_answer process_find_mapping_from(const struct process_table *table, s32 pid,
						u64 time, u64 address);

/* Every image that was mapped, in the order of image_index(); NULL past the last. */
struct image *process_image(const struct process_table *table, size_t index);

/* The rest load the image if need be. @address is one that the process saw, within @mapping. */

struct code {
	u64 start;
	u64 size;
	const u8 *bytes; /* those at @start */
};

/* The largest run of bytes in @mapping that holds @address; if none, image_status() says why. */
bool mapping_code(const struct mapping *mapping, u64 address, struct code *code);
/* The address that the image itself uses, as in its symbols; false if that is not known. */
bool mapping_image_address(const struct mapping *mapping, u64 address, u64 *image_address);
/* Likewise, and narrow @addresses, as the process saw them, to those that move by as much. */
bool mapping_image_span(const struct mapping *mapping, u64 address, u64 *image_address,
			struct span *addresses);
/* NULL if there is none, or if @mapping is NULL. */
const struct symbol *mapping_symbol(const struct mapping *mapping, u64 address);
const struct source_line *mapping_line(const struct mapping *mapping, u64 address);

#endif /* PROCESS_PROCESS_H */
