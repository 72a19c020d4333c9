/* SPDX-License-Identifier: MIT */
/* Which functions were inlined at an address. Any thread may call these; they take a lock. */
#ifndef SYMBOLS_INLINE_H
#define SYMBOLS_INLINE_H

#include "symbols/image.h"

/* One function of the chain at an address. It lasts as long as the image. */
struct inline_frame {
	/* Only its name is set. Within a program, equal names are equal pointers. */
	const struct symbol *function;
	const struct inline_frame *caller; /* NULL in the outermost one, which was not inlined */
	u32 call_line; /* where the caller calls it; 0 if that is not known */
};

/* The innermost frame, or NULL without debug data. Narrows @span to where that is the answer. */
const struct inline_frame *image_inline_span(struct image *image, u64 address, struct span *span);
/* The file of @frame's call line, or NULL. This reads the unit's line table. */
const char *inline_call_file(struct image *image, const struct inline_frame *frame);

#endif /* SYMBOLS_INLINE_H */
