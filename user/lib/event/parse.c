// SPDX-License-Identifier: MIT
/*
 * list  = item { "," item }
 * item  = event | [ name ] "{" event { "," event } "}" [ ":" modifiers ]
 * event = name "/" terms "/" [ modifiers ]
 *       | ( name | type ":" config | "r" code ) [ "/" terms "/" ] [ ":" ] [ modifiers ]
 */
#include "base/text.h"
#include "event/select.h"
#include "event/sysfs.h"

#define MAX_STRING 65536
/* How much of a long string an error quotes, on each side of the column. */
#define QUOTED 100

struct parser {
	struct scanner scanner;
	struct pmukit_sysfs *sysfs;
	struct pmukit_events *events;
	struct terms terms;
	struct pmukit_error *err;
};

/* An event as it is written, apart from its terms. */
struct spelling {
	struct token name;
	bool by_type;
	u64 type;
	u64 config;
	bool has_slashes;
	struct token modifiers;
};

static int scan_type_and_config(struct parser *parser, struct spelling *spelling)
{
	struct scanner *scanner = &parser->scanner;
	const struct token *name = &spelling->name;
	struct token config;
	int ret;

	if (name->quoted)
		return 0;
	if (is_raw_code(name->text, &spelling->config)) {
		spelling->type = PERF_TYPE_RAW;
		spelling->by_type = scan_peek(scanner) != '/' ||
				    !sysfs_find_exactly(parser->sysfs, name->text);
		return 0;
	}
	if (text_to_u64(name->text, &spelling->type) || !scan_accept(scanner, ':'))
		return 0;
	spelling->by_type = true;
	if (spelling->type > UINT32_MAX)
		return error_at(parser->err, name->column, ERANGE,
				"the type is too big: the maximum is %" PRIu32, UINT32_MAX);
	ret = scan_token(scanner, &config, false);
	if (!ret && (!config.text || text_to_u64(config.text, &spelling->config)))
		return error_at(parser->err, config.column, EINVAL,
				"expected a number of up to 64 bits, as in TYPE:CONFIG");
	return ret;
}

/* "name:more" is an event with modifiers, or else something that we do not parse. */
static int check_scope(struct parser *parser, const struct spelling *spelling)
{
	const struct token *name = &spelling->name;
	const char *more = spelling->modifiers.text;

	if (!more || are_modifiers(more) || event_exists(parser->sysfs, name->text))
		return 0;
	if (!strcmp(name->text, "mem"))
		return error_at(parser->err, name->column, EOPNOTSUPP,
				"breakpoints are out of scope; use perf for them");
	return error_at(
		parser->err, name->column, EOPNOTSUPP,
		"'%.80s:%.80s' looks like a tracepoint, and those are out of scope; use perf for them",
		name->text, more);
}

static int scan_event(struct parser *parser, struct spelling *spelling)
{
	struct scanner *scanner = &parser->scanner;
	int ret = scan_type_and_config(parser, spelling);
	bool has_colon;

	parser->terms.nr = 0;
	if (ret)
		return ret;
	spelling->has_slashes = scan_accept(scanner, '/');
	ret = spelling->has_slashes ? scan_terms(scanner, &parser->terms, '/') : 0;
	if (ret)
		return ret;
	has_colon = scan_accept(scanner, ':');
	if (has_colon && spelling->has_slashes && !spelling->by_type)
		return error_at(parser->err, scanner->at, EINVAL,
				"modifiers follow the closing '/' directly; remove the ':'");
	if (!has_colon && !spelling->has_slashes)
		return 0;
	ret = scan_token(scanner, &spelling->modifiers, false);
	return ret || spelling->has_slashes || spelling->by_type ? ret :
								   check_scope(parser, spelling);
}

static int name_events(struct parser *parser, size_t first, size_t start)
{
	const char *text = parser->scanner.text;
	size_t end = parser->scanner.at;

	while (strchr(" \t\n\v\f\r", text[end - 1]))
		end--;
	for (size_t i = first; i < parser->events->list.nr; i++) {
		struct pmukit_event *event = parser->events->list.items[i];

		if (!event->name)
			event->name = strndup(text + start, end - start);
		if (!event->name)
			return error_nomem(parser->err);
	}
	return 0;
}

static int modify_events(struct parser *parser, size_t first, const struct token *modifiers,
			 bool of_group)
{
	return event_apply_modifiers(parser->events->list.items + first,
				     parser->events->list.nr - first, modifiers, of_group,
				     parser->err);
}

/* What follows is checked before the names, so that a slip in syntax is called that. */
static int check_event_end(struct parser *parser, const struct spelling *spelling, bool in_group)
{
	struct scanner *scanner = &parser->scanner;
	char next = scan_peek(scanner);

	if (!next || next == ',' || next == '}')
		return 0;
	if (next == '{' && in_group)
		return error_at(parser->err, scan_column(scanner), EINVAL, "groups cannot nest");
	if (next == '=' || (next == '/' && spelling->has_slashes && parser->terms.nr))
		return error_at(
			parser->err, scan_column(scanner), EINVAL,
			"unexpected '%c'; is a '/' missing before it? Write each event as pmu/field=1/",
			next);
	return scan_unexpected(scanner, in_group ? "',' or '}'" : "',' or the end");
}

static int parse_event(struct parser *parser, const struct token *name, bool in_group)
{
	struct spelling spelling = { .name = *name };
	struct selection selection = {
		.sysfs = parser->sysfs,
		.events = parser->events,
		.name = name,
		.terms = &parser->terms,
	};
	size_t first = parser->events->list.nr;
	int ret;

	if (!name->text && !(in_group && scan_peek(&parser->scanner) == '{'))
		return scan_unexpected(&parser->scanner, "an event");
	ret = name->text ? scan_event(parser, &spelling) : 0;
	if (!ret)
		ret = check_event_end(parser, &spelling, in_group);
	if (ret)
		return ret;
	selection.has_slashes = spelling.has_slashes;
	if (spelling.by_type)
		ret = select_by_type(&selection, spelling.type, spelling.config, parser->err);
	else
		ret = select_by_name(&selection, parser->err);
	if (!ret && spelling.modifiers.text)
		ret = modify_events(parser, first, &spelling.modifiers, false);
	return ret ?: name_events(parser, first, name->column - 1);
}

static int join_group(struct parser *parser, size_t first, const char *name)
{
	struct pmukit_event *leader = parser->events->list.items[first];

	for (size_t i = first; i < parser->events->list.nr; i++) {
		parser->events->list.items[i]->leader = leader;
		parser->events->list.items[i]->in_group = true;
	}
	leader->group_name = name ? strdup(name) : NULL;
	return name && !leader->group_name ? error_nomem(parser->err) : 0;
}

static int parse_group(struct parser *parser, const char *name)
{
	struct scanner *scanner = &parser->scanner;
	size_t first = parser->events->list.nr;
	struct token token;
	int ret;

	do {
		ret = scan_token(scanner, &token, false) ?: parse_event(parser, &token, true);
		if (ret)
			return ret;
	} while (scan_accept(scanner, ','));
	if (!scan_accept(scanner, '}'))
		return scan_unexpected(scanner, "the '}' that closes the group");
	ret = join_group(parser, first, name);
	if (ret || !scan_peek(scanner) || scan_peek(scanner) == ',')
		return ret;
	if (!scan_accept(scanner, ':'))
		return scan_unexpected(scanner, "',', or ':' and the group's modifiers");
	ret = scan_token(scanner, &token, false);
	if (ret)
		return ret;
	return token.text ? modify_events(parser, first, &token, true) :
			    scan_unexpected(scanner, "modifiers");
}

static int parse_list(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;

	do {
		struct token name;
		int ret = scan_token(scanner, &name, false);

		if (!ret)
			ret = scan_accept(scanner, '{') ? parse_group(parser, name.text) :
							  parse_event(parser, &name, false);
		if (ret)
			return ret;
	} while (scan_accept(scanner, ','));
	return scan_peek(scanner) ? scan_unexpected(scanner, "',' or the end") : 0;
}

static void quote_string(const char *text, struct pmukit_error *err)
{
	size_t start, length;

	if (!err || !err->column)
		return;
	start = err->column > QUOTED ? err->column - QUOTED : 0;
	length = strnlen(text + start, 2 * (size_t)QUOTED);
	error_prefix(err, "'%s%.*s%s', column %u: ", start ? "..." : "", (int)length, text + start,
		     text[start + length] ? "..." : "", err->column);
	for (char *c = err->message; (c = strpbrk(c, "\t\n\r"));)
		*c = ' ';
}

struct pmukit_events *pmukit_events_parse(struct pmukit_sysfs *sysfs, const char *text,
					  struct pmukit_error *err)
{
	struct parser parser = { .sysfs = sysfs, .err = err };
	int ret;

	if (strnlen(text, MAX_STRING + 1) > MAX_STRING) {
		error_set(err, E2BIG, "the event string is over the limit of %d bytes", MAX_STRING);
		return NULL;
	}
	parser.events = calloc(1, sizeof(*parser.events));
	ret = parser.events ? scan_start(&parser.scanner, text, err) : error_nomem(err);
	if (!ret)
		ret = parse_list(&parser);
	scan_end(&parser.scanner);
	array_free(&parser.terms);
	if (ret) {
		quote_string(text, err);
		pmukit_events_free(parser.events);
		return NULL;
	}
	array_for_each(event, &parser.events->list)
		pmukit_event_attr(*event);
	return parser.events;
}
