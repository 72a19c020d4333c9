// SPDX-License-Identifier: MIT
/* The keys of the type and member that a load or store reaches. */
#include "profile/key.h"
#include "symbols/access.h"

static struct access access_of(const struct code_span *code)
{
	if (!code->key.program)
		return (struct access){ .kind = ACCESS_UNKNOWN };
	return image_access(code->key.program, code->key.addresses.first);
}

static u64 type_cell(struct key_context *context, const struct access *access)
{
	return key_intern(context, access->kind == ACCESS_STACK ? "[stack]" : access->type);
}

static void type_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	struct access access = access_of(code);

	words[0] = type_cell(context, &access);
	words[1] = key_intern(context, access.member);
}

#define TYPE_COLUMN                                                          \
	{                                                                    \
		"type", "Type", CELL_FUNCTION, IN_ALL, .absent = "[unknown]" \
	}

#define OF_ACCESSES                                                                     \
	.offers = OFFERS_OPERATIONS, .only_traits = BIT(TRAIT_LOAD) | BIT(TRAIT_STORE), \
	.why_empty = "No record is a load or a store.", .within_function = true,        \
	.detail = CODE_ADDRESS

const struct key type_key = {
	.names = { "type", "typeoff" },
	.columns = { TYPE_COLUMN, { "member", "Member", CELL_TEXT, IN_ALL, .absent = NULL } },
	.nr_words = 2,
	OF_ACCESSES,
	.of_code = type_words,
};

static void type_offset_words(struct key_context *context, const struct code_span *code, u64 *words)
{
	struct access access = access_of(code);
	bool is_typed = access.kind == ACCESS_TYPED;

	words[TYPE_OFFSET_TYPE] = key_intern(context, access.type);
	words[TYPE_OFFSET_OFFSET] = cell_if(is_typed, access.offset);
	words[TYPE_OFFSET_PROGRAM] = is_typed ? (uintptr_t)code->key.program : 0;
}

const struct key type_offset_key = {
	.names = { "type" },
	.columns = { TYPE_COLUMN, { "offset", "Offset", CELL_NUMBER, IN_ALL, .absent = NULL } },
	.nr_words = 3,
	OF_ACCESSES,
	.of_code = type_offset_words,
};
