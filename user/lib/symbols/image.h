/* SPDX-License-Identifier: MIT */
/*
 * A program, library, kernel, module or JIT compiler's code: its bytes, symbols and source lines.
 *
 * Each of those three is loaded at its first use, under the image's lock; later uses take no lock.
 * Any thread may call anything here. What cannot be loaded, for want of memory too, is absent.
 * Addresses are the image's own: ELF virtual addresses, before any relocation.
 */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include "base/error.h"

#define BUILD_ID_MAX 20

struct image;

struct build_id {
	u8 bytes[BUILD_ID_MAX]; /* zero past @size */
	u8 size;
};

/* The times or addresses, both ends included, for which a lookup gives the same answer. */
struct span {
	u64 first;
	u64 last;
};

static inline bool span_holds(const struct span *span, u64 value)
{
	return value - span->first <= span->last - span->first;
}

static inline void span_narrow(struct span *span, struct span other)
{
	span->first = max(span->first, other.first);
	span->last = min(span->last, other.last);
}

/* What helps to find the images of a recording. */
enum image_hint {
	IMAGE_SYMFS, /* a directory that stands for the traced machine's root */
	IMAGE_BUILD_ID_DIR, /* perf's build-ID cache; $PERF_BUILDID_DIR or ~/.debug if not set */
	IMAGE_KCORE_DIR, /* holds kallsyms and kcore, as "perf record --kcore" leaves them */
	IMAGE_KALLSYMS, /* a copy of /proc/kallsyms */
	IMAGE_VMLINUX,
	IMAGE_RELEASE, /* the traced machine's "uname -r" */
	IMAGE_ARCH, /* and its "uname -m" */
	NR_IMAGE_HINTS
};

enum image_status {
	IMAGE_UNUSED, /* nothing has needed it */
	IMAGE_FOUND,
	IMAGE_NO_CODE, /* a kernel or module with symbols, but neither kcore nor vmlinux */
	IMAGE_MISSING,
	IMAGE_WRONG, /* there is a file, but its build ID differs or it is no ELF file */
	IMAGE_ANONYMOUS, /* memory that never had a file, such as a JIT's */
};

/* Why an image lacks something that was asked of it. */
enum image_cause {
	IMAGE_CAUSE_NONE,
	IMAGE_CAUSE_MISSING,
	IMAGE_CAUSE_NO_DEBUGINFOD, /* missing, and this build cannot ask the servers */
	IMAGE_CAUSE_NOT_ELF,
	IMAGE_CAUSE_OTHER_BUILD,
	IMAGE_CAUSE_DENIED,
	IMAGE_CAUSE_CUT_SHORT,
	IMAGE_CAUSE_HIDDEN_ADDRESSES, /* in kallsyms, or in the recording's kernel mapping */
	IMAGE_CAUSE_ANONYMOUS, /* no file, perf map or jitdump */
	IMAGE_CAUSE_BAD_JIT_FILE,
	IMAGE_CAUSE_NO_CODE, /* only names: a debug file, a perf map or simpleperf's symbols */
	IMAGE_CAUSE_NO_KERNEL_CODE, /* only names: kallsyms, a .ko or a BPF program */
	IMAGE_CAUSE_STRIPPED, /* an address had no name, and there is no full symbol table */
	IMAGE_CAUSE_NO_DEBUG_DATA, /* lines, inlined functions or types were asked for */
	IMAGE_CAUSE_NO_TYPES, /* it has debug data, but no AArch64 code to follow types through */
	IMAGE_CAUSE_UNREADABLE_DEBUG_DATA, /* damaged, too large or compressed in an unknown way */
	NR_IMAGE_CAUSES
};

/* A PT_LOAD segment. */
struct segment {
	u64 address;
	u64 offset;
	u64 size; /* in the file */
	u64 memory_size;
	bool executable;
};

struct symbol {
	u64 start;
	u64 end; /* exclusive; symbols never overlap */
	const char *raw_name; /* as the linker knows it */
	char *demangled; /* private: use symbol_name() */
	u32 hot_part; /* private: use image_hot_part() */
	u8 rank; /* private */
	bool is_data;
};

/* A run of code from one line. Runs never overlap; a line may have many. */
struct source_line {
	u64 start;
	u64 end; /* exclusive */
	const char *
		file; /* with the compiler's directory. In an image, equal names are equal pointers */
	u32 line;
};

/* These four open no file but an APK. The path is as recorded, and the name is its last part. */
const char *image_path(const struct image *image);
const char *image_name(const struct image *image);
size_t image_index(const struct image *image);
enum image_status image_status(const struct image *image);

/* Look for the file now. */
enum image_status image_load(struct image *image);
/* The file that was found, or refused as IMAGE_WRONG; else NULL. */
const char *image_file(struct image *image);
/*
 * Load the image fully, and pass each file that it uses to @take, as a path or else as bytes. With
 * a copy of each at the relative path @name, a folder serves as IMAGE_SYMFS. The exception is names
 * in "kcore_dir/", which serves as IMAGE_KCORE_DIR. Stops at the first result that is not 0.
 */
int image_files(struct image *image,
		int (*take)(void *arg, const char *name, const char *path, const void *data,
			    size_t size),
		void *arg);
/* The file's if there is one, else the recording's; the size is 0 if neither has one. */
const struct build_id *image_build_id(struct image *image);
/* ET_EXEC, ET_DYN and so on, and EM_AARCH64 and so on; 0 with no ELF file. */
unsigned int image_elf_type(struct image *image);
unsigned int image_elf_machine(struct image *image);

/* Each array is sorted by address, and lasts as long as the image. */
const struct segment *image_segments(struct image *image, size_t *nr);
const struct symbol *image_symbols(struct image *image, size_t *nr);
/* This reads every compilation unit, where looking up an address reads only its own. */
const struct source_line *image_lines(struct image *image, size_t *nr);
/*
 * Where each statement begins: the line table's is_stmt rows. An optimiser can leave several at one
 * address, so these may overlap. It also moves instructions between branches, so whether a line ran
 * is shown by its statements, not by its runs.
 */
const struct source_line *image_statements(struct image *image, size_t *nr);

/* Whether any of its code may have a line. */
bool image_has_lines(struct image *image);

/* What holds @address, or NULL. */
const struct symbol *image_find_symbol(struct image *image, u64 address);
const struct source_line *image_find_line(struct image *image, u64 address);

/* Likewise, and narrow @span to the addresses that give the same answer, gaps included. */
const struct symbol *image_symbol_span(struct image *image, u64 address, struct span *span);
const struct source_line *image_line_span(struct image *image, u64 address, struct span *span);

/* The bounds of the function at @address, from the unwind tables, which stripping leaves. */
bool image_function_span(struct image *image, u64 address, struct span *function,
			 struct span *same);
/* For one of the image's symbols that is called NAME.cold or NAME.cold.N, NAME. Else itself. */
const struct symbol *image_hot_part(struct image *image, const struct symbol *symbol);

/*
 * One build is one program. All images with one build ID give the same image here, and share its
 * file, symbols, lines and debug data. An image with no build ID gives itself.
 */
struct image *image_program(struct image *image);

/*
 * Why the image lacks code, names or lines that were asked of it: a sentence with no full stop,
 * or NULL. It quotes paths, so escape it. These load nothing, so call them after the work.
 */
const char *image_problem(struct image *image);
enum image_cause image_problem_cause(struct image *image);
/* Why what the image gave may be wrong although nothing shows it, or NULL. */
const char *image_risk(struct image *image);

/* The file's bytes from @address to the end of its segment, or NULL. */
const u8 *image_bytes(struct image *image, u64 address, size_t *size);

/* False if no segment holds it. */
bool image_address_to_offset(struct image *image, u64 address, u64 *offset);
bool image_offset_to_address(struct image *image, u64 offset, u64 *address);

/* Demangled, if it is a C++ or Rust name. Lasts as long as the image. */
const char *symbol_name(const struct symbol *symbol);

/* One ELF file on this machine, outside any table. */
struct image *image_open(const char *path, struct pmukit_error *err);
void image_close(struct image *image);

/* The build ID of an ELF file, and that of the running kernel. False if there is none. */
bool build_id_of_file(const char *path, struct build_id *id);
bool build_id_of_kernel(struct build_id *id);
/* In lower-case hex; returns @text. */
char *build_id_text(const struct build_id *id, char text[2 * BUILD_ID_MAX + 1]);

#endif /* SYMBOLS_IMAGE_H */
