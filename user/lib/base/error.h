/* SPDX-License-Identifier: MIT */
/* Filling in a struct pmukit_error. Each helper takes a NULL @err, and returns -code. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include <pmukit/error.h>

#include "base/base.h"

/* With @explain, ": " and strerror(@code) follow the text. */
__printf(4, 5) void error_format(struct pmukit_error *err, int code, bool explain,
				 const char *format, ...);

/* Put context, such as "line 7: ", in front of the message that @err holds. */
__printf(2, 3) void error_prefix(struct pmukit_error *err, const char *format, ...);

/* Macros, so that static analysis sees a negative result. @code is a positive errno value. */
#define error_raise(err, code, explain, ...)                      \
	({                                                        \
		int raised_ = (code);                             \
		error_format(err, raised_, explain, __VA_ARGS__); \
		raised_ > 0 ? -raised_ : -EIO;                    \
	})

#define error_set(err, code, ...) error_raise(err, code, false, __VA_ARGS__)
#define error_errno(err, ...)	  error_raise(err, errno, true, __VA_ARGS__)
#define error_nomem(err)	  error_set(err, ENOMEM, "out of memory")

#endif /* BASE_ERROR_H */
