/* SPDX-License-Identifier: MIT */
/* The images of one recording, what it says about them, and the inside of an image. */
#ifndef SYMBOLS_CATALOG_H
#define SYMBOLS_CATALOG_H

#include <pthread.h>

#include "base/array.h"
#include "symbols/elf_file.h"
#include "base/intern.h"
#include "process/process.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* The builds that one or more recordings name. @lock is held while any file is looked for. */
struct programs {
	pthread_mutex_t lock;
	ARRAY(struct catalog *) sharers; /* the catalogs after the first */
	struct map builds;
};

struct catalog {
	struct catalog *first; /* whose programs this one shares; often itself */
	struct programs programs;
	size_t nr_listed; /* images that have been entered in the programs' builds */
	size_t nr_searched; /* images whose files, if they have no recorded ID, were looked for */
	ARRAY(struct image *) images;
	struct map by_identity;
	struct map build_ids;
	struct interned paths;
	const char *hints[NR_IMAGE_HINTS];
	struct bytes vdso;
	struct image *kernel;
};

enum image_kind {
	IMAGE_KIND_FILE,
	IMAGE_KIND_VDSO,
	IMAGE_KIND_KERNEL,
	IMAGE_KIND_MODULE,
	IMAGE_KIND_MEMORY,
	IMAGE_KIND_ANONYMOUS,
};

enum image_part {
	IMAGE_PART_FILE,
	IMAGE_PART_SYMBOLS,
	IMAGE_PART_LINES,
	NR_IMAGE_PARTS
};

struct problem {
	enum image_cause cause;
	char *text;
};

struct image {
	struct catalog *catalog;
	const char *path;
	size_t index;
	enum image_kind kind;
	struct build_id id;
	/* The kernel names one symbol and gives its address. A module gives where it lies. */
	const char *anchor;
	u64 start;
	u64 end;

	/* A part is written under @lock, and is constant once its flag has been released. */
	pthread_mutex_t lock;
	bool loaded[NR_IMAGE_PARTS];

	bool asked[NR_IMAGE_PARTS];
	bool asked_for_code;
	bool lacked_name;

	struct image *program;
	struct image *next_of_build;
	bool searched;
	enum image_status status;
	struct problem problems[NR_IMAGE_PARTS];
	char *file;
	struct elf_file elf;
	char *kallsyms;
	u64 slide; /* a kernel's address at run time, less its own */
	struct image *host; /* the kernel, for a module that its kallsyms covers */

	struct elf_file debug;
	ARRAY(struct symbol) symbols;
	ARRAY(struct source_line) lines;
	struct interned names; /* of PLT entries and source files */
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);
/* These two give NULL if memory ran out. */
struct image *catalog_image(struct catalog *catalog, const struct process_mmap *mmap);
struct image *catalog_memory(struct catalog *catalog, const char *name, const void *data, u64 size);
int catalog_set_build_id(struct catalog *catalog, const char *path, const struct build_id *id);
/* The ID that the recording gives for @image, in its mapping or by its path. */
struct build_id catalog_build_id(const struct image *image);

struct image *image_new(struct catalog *catalog, const char *path, enum image_kind kind);
/* Among symbols or lines, which begin alike. Narrows @span to where the answer is the same. */
const void *ranges_find(const void *ranges, size_t nr, size_t size, u64 address, struct span *span);

/* Look for the image's own file, once. The caller holds the programs' lock. */
void image_search(struct image *image);

/* programs.c */
void builds_init(struct catalog *catalog);
void builds_free(struct catalog *catalog);
int builds_share(struct catalog *catalog, struct catalog *other);
void program_choose(struct image *image);

/* problem.c. Of two causes for one part, the later in the enum is kept, as it says more. */
__printf(4, 5) void problem_set(struct image *image, enum image_part part, enum image_cause cause,
				const char *format, ...);
void problem_clear(struct image *image, enum image_part part);

/* Many threads may set a flag. Looking first keeps its cache line shared. */
static inline void flag_set(bool *flag)
{
	if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
		__atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

/* search.c. Each try_*() formats a path, and takes that file if it is the right one. */
__printf(2, 3) bool search_try_file(struct image *image, const char *format, ...);
bool search_try_cache(struct image *image, const char *leaf);
bool search_cache_path(const struct image *image, const char *leaf, char *path);
const char *search_root(const struct image *image);
bool search_is_this_kernel(const struct image *image);
void search_program(struct image *image);
void search_vdso(struct image *image);
/* The image's own file if that has @section, else a separate debug file, else its own after all. */
struct elf_file *search_debug(struct image *image, const char *section);

/* kernel.c */
void kernel_load(struct image *image);
void module_load(struct image *image);
void kallsyms_read(struct image *image);

/* symbols.c. Add symbols in any order, then finish. Of two at one address, rank decides. */
enum symbol_rank {
	RANK_LABEL, /* has no size: its end is only a limit */
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
};

void symbols_read_elf(struct image *image, const struct elf_file *file);
void symbols_finish(struct image *image);

/* plt.c */
void plt_read(struct image *image);

/* lines.c */
void lines_read(struct image *image);

#endif /* SYMBOLS_CATALOG_H */
