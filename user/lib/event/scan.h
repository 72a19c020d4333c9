/* SPDX-License-Identifier: MIT */
/* The tokens of an event string, and the lists of terms between its slashes. No PMU is needed. */
#ifndef EVENT_SCAN_H
#define EVENT_SCAN_H

#include "base/array.h"
#include "base/error.h"

struct scanner {
	const char *text;
	char *copy; /* of @text; each token is a string in here */
	size_t at;
	struct pmukit_error *err;
};

struct token {
	const char *text; /* NULL if there is none */
	unsigned int column;
	bool quoted;
};

/* "name", "name=value" or "@name". */
struct term {
	struct token name;
	struct token value;
	bool is_sink;
	bool is_number; /* a bare term is the number 1 */
	u64 number;
};

struct terms {
	struct term *items;
	size_t nr;
	size_t room;
};

/* As error_set(), with a column. */
#define error_at(err, at, code, ...)                             \
	({                                                       \
		int failed_ = error_set(err, code, __VA_ARGS__); \
		error_locate(err, at);                           \
		failed_;                                         \
	})

static inline void error_locate(struct pmukit_error *err, unsigned int column)
{
	if (err)
		err->column = column;
}

int scan_start(struct scanner *scanner, const char *text, struct pmukit_error *err);
void scan_end(struct scanner *scanner);

/* These skip white space first. */
char scan_peek(struct scanner *scanner);
unsigned int scan_column(struct scanner *scanner);
bool scan_accept(struct scanner *scanner, char c);
/* A name or a number, if one is next. Between slashes, @in_terms, a name may hold ':'. */
int scan_token(struct scanner *scanner, struct token *token, bool in_terms);
/* Fail because something else than @wanted is next. */
int scan_unexpected(struct scanner *scanner, const char *wanted);

/* Append terms up to and with @end: '/' in an event string, or NUL in an alias. */
int scan_terms(struct scanner *scanner, struct terms *terms, char end);

/* Whether it is "field=?". */
bool term_is_parameter(const struct term *term);
/* Fail because the value of @term is no number, or is above @most. */
int term_refuse_value(const struct term *term, u64 most, struct pmukit_error *err);

/* Whether @text is read as one token without quotes. */
bool is_plain_name(const char *text);
/* Whether @text is "r" and 1 to 16 hex digits, which @config then gets. */
bool is_raw_code(const char *text, u64 *config);

#endif /* EVENT_SCAN_H */
