/* SPDX-License-Identifier: MIT */
/*
 * Private to this folder and to the process table: the images of one recording, what the recording
 * says about them, and the inside of an image.
 */
#ifndef SYMBOLS_CATALOG_H
#define SYMBOLS_CATALOG_H

#include <pthread.h>

#include "base/array.h"
#include "base/file.h"
#include "base/intern.h"
#include "process/process.h"
#include "symbols/elf_file.h"

#define KERNEL_PATH   "[kernel.kallsyms]"
#define APK_SEPARATOR "!/"

/* The builds that one or more recordings name. @lock is held while any file is looked for. */
struct programs {
	pthread_mutex_t lock;
	ARRAY(struct catalog *) sharers; /* the catalogs after the first */
	struct map builds;
};

/* What a recording says about a path, apart from its mappings. */
struct path_facts {
	const char *key;
	struct build_id id;
	size_t simpleperf_offset; /* of the path's symbols in the catalog's copy */
	size_t simpleperf_size;
};

struct catalog {
	struct catalog *first; /* whose programs this one shares; often itself */
	struct programs programs;
	size_t nr_listed; /* images that have been entered in the programs' builds */
	size_t nr_searched; /* images whose files, if they have no recorded ID, were looked for */
	ARRAY(struct image *) images;
	struct map by_identity;
	struct image *recent[1024]; /* plain files, by a hash of the path */
	struct map facts;
	struct map jitdumps;
	struct interned paths;
	const char *hints[NR_IMAGE_HINTS];
	/* Copies of what the recording carries. */
	struct bytes vdso;
	struct bytes kallsyms_text;
	struct bytes simpleperf_data;

	struct image *kernel;
	struct image *kallsyms; /* see kernel.c; not among @images */
};

enum image_kind {
	IMAGE_KIND_FILE,
	IMAGE_KIND_VDSO,
	IMAGE_KIND_MEMORY,
	/* From here on, an image's address is the run-time address less its slide. */
	IMAGE_KIND_KERNEL,
	IMAGE_KIND_MODULE,
	IMAGE_KIND_KALLSYMS,
	IMAGE_KIND_KSYMBOL,
	IMAGE_KIND_ANONYMOUS,
};

enum image_part {
	IMAGE_PART_FILE,
	IMAGE_PART_SYMBOLS,
	IMAGE_PART_DEBUG,
	IMAGE_PART_FUNCTIONS,
	NR_IMAGE_PARTS
};

struct problem {
	enum image_cause cause;
	char *text;
};

/* Code that belongs to item @index of some list. */
struct code_range {
	u64 start;
	u64 end;
	size_t index;
};

struct code_ranges {
	struct code_range *items;
	size_t nr;
	size_t room;
};

struct source_lines {
	struct source_line *items;
	size_t nr;
	size_t room;
};

/* For each of @nr equal steps of address, from the lowest symbol's, how many start before it. */
struct symbol_index {
	u32 *counts;
	size_t nr;
	unsigned int shift;
};

struct image {
	/* What the recording says. */
	struct catalog *catalog;
	const char *path;
	size_t index;
	enum image_kind kind;
	struct build_id id;
	bool runs; /* it has been mapped as code */
	bool in_apk;
	s32 first_pid; /* the first and the last process to map it */
	s32 last_pid;
	u64 mapped_offset;
	/* The kernel names one symbol and gives its address. A module gives where it lies. */
	const char *anchor;
	u64 start;
	u64 end;

	/*
	 * The file is found under the programs' lock, and the other parts are loaded under @lock.
	 * A part is constant once its flag in @loaded has been released.
	 */
	pthread_mutex_t lock;
	bool loaded[NR_IMAGE_PARTS];
	struct problem problems[NR_IMAGE_PARTS];
	const char *risk;

	/* What has been asked of it, so that only the problems that matter are reported. */
	bool asked_for_code;
	bool asked_for_debug;
	bool lacked_name;

	/* IMAGE_PART_FILE */
	bool searched;
	enum image_status status;
	struct image *program;
	struct image *next_of_build; /* these two are for programs.c */
	u8 worth;
	struct image *host; /* kallsyms, if that gives the names */
	struct image *code; /* the image whose file has the bytes */
	char *file;
	struct elf_file elf; /* without ELF, it may still have bytes or segments */
	s32 root_pid; /* the process in whose mount namespace the file was found */
	u64 slide;
	u64 member_offset; /* of a library in the APK that was mapped */
	char *member_path;
	char *text; /* kallsyms or a perf map, which names point into */
	struct mapped_file jitdump;

	/* The other parts */
	bool searched_debug;
	char *debug_file;
	struct elf_file debug_elf;
	struct elf_file mini_debug_elf;
	ARRAY(struct symbol) symbols;
	struct symbol_index symbol_index;
	struct code_ranges functions; /* from the unwind tables */
	struct debug *debug; /* NULL with no DWARF */
	struct source_lines lines; /* all of them, once that has been asked for */
	struct interned names;
};

/* catalog.c. Those that return a pointer give NULL if memory ran out. */
void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);
struct image *catalog_image(struct catalog *catalog, const struct process_mmap *mmap);
struct image *catalog_ksymbol(struct catalog *catalog, const struct process_mmap *mmap);
struct image *catalog_memory(struct catalog *catalog, const struct process_mmap *mmap,
			     const void *data);
/* @path is one of the catalog's own strings, or NULL. */
struct path_facts *catalog_facts(struct catalog *catalog, const char *path);
/* The ID that the recording gives for @image, in its mapping or by its path. */
struct build_id catalog_build_id(const struct image *image);
/* The jitdump file that @pid mapped, or NULL. */
const char *catalog_jitdump(const struct catalog *catalog, s32 pid);

/* image.c */
struct image *image_new(struct catalog *catalog, const char *path, enum image_kind kind);
/* Look for the image's own file, once. The caller holds the programs' lock. */
void image_search(struct image *image);
/* The image that holds @image's symbols and debug data, with @part loaded. */
struct image *image_holder(struct image *image, enum image_part part);
/* Load any part but the file, without noting that someone has asked for it. */
void image_load_part(struct image *holder, enum image_part part);
/*
 * Search sorted items that start with two addresses, of which the second is exclusive. Narrows
 * @span to where the answer is the same.
 */
const void *ranges_find(const void *ranges, size_t nr, size_t size, u64 address, struct span *span);

#define array_find_range(a, address, span) \
	((typeof((a)->items))ranges_find((a)->items, (a)->nr, sizeof(*(a)->items), address, span))

/* programs.c */
void builds_init(struct catalog *catalog);
void builds_free(struct catalog *catalog);
int builds_share(struct catalog *catalog, struct catalog *other);
void program_choose(struct image *image);

/* problem.c. Of two causes for one part, the later in the enum is kept, as it says more. */
__printf(4, 5) void problem_set(struct image *image, enum image_part part, enum image_cause cause,
				const char *format, ...);
void problem_clear(struct image *image, enum image_part part);
/* "SUBJECT WHAT", and why debuginfod servers could not be asked if that is so. */
void problem_not_found(struct image *image, enum image_part part, enum image_cause cause,
		       const char *what);

/* Many threads may set a flag. Looking first keeps its cache line shared. */
static inline void flag_set(bool *flag)
{
	if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
		__atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

/* search.c. Each path has room for PATH_MAX bytes, and false means that there is none. */
__printf(2, 3) bool format_path(char *path, const char *format, ...);
bool search_id_path(char *path, const char *directory, const struct build_id *id, const char *tail);
bool search_cache_path(const struct image *image, const char *leaf, char *path);
bool search_path_on_disk(const struct image *image, char *path);
const char *search_root(const struct image *image);
bool search_is_this_kernel(const struct image *image);
/* These take a file if it is the right one, and return true if it is whole. */
__printf(2, 3) bool search_try_file(struct image *image, const char *format, ...);
bool search_try_cache(struct image *image, const char *leaf);
bool search_try_servers(struct image *image);
void search_program(struct image *image);
void search_vdso(struct image *image);

/* search_debug.c */
bool has_debug_data(const struct elf_file *file);
/* The image's separate debug file. It is closed if there is none. */
struct elf_file *search_debug(struct image *image);

/* debuginfod.c. Fetch a program (IMAGE_PART_FILE) or its debug file, and give its local path. */
bool debuginfod_fetch(enum image_part part, const struct build_id *id, char *path);
/* Why the servers that the user named cannot be asked, or NULL. */
const char *debuginfod_obstacle(void);

/* apk.c */
bool apk_open(struct image *image, const struct mapped_file *zip, struct elf_file *file);

/* kernel.c */
void kernel_search(struct image *image);
void module_search(struct image *image);
void ksymbol_search(struct image *image);

/* jit.c */
void jit_search(struct image *image);

/* simpleperf.c */
int simpleperf_add_files(struct catalog *catalog, const void *data, size_t size);
void simpleperf_search(struct image *image);
bool simpleperf_read_symbols(struct image *image);

/* symbols.c. Symbols are added in any order. Of two at one address, the higher rank is kept. */
enum symbol_rank {
	RANK_LABEL, /* has no size: its end is only a limit */
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
};

void symbols_add(struct image *image, struct symbol symbol);
void symbols_load(struct image *image);
/* The symbols have been loaded. Narrows @span to where the answer is the same. */
const struct symbol *symbols_find(const struct image *image, u64 address, struct span *span);
void symbol_free(struct symbol *symbol);

/* functions.c */
void functions_load(struct image *image);

/* plt.c */
void plt_read(struct image *image);

/* debug.c */
void debug_load(struct image *image);
void debug_free(struct debug *debug);

#endif /* SYMBOLS_CATALOG_H */
