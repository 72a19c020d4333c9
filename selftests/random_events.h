/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded sparse layouts, and event strings for them in the part of the language that perf has. */
#ifndef SELFTESTS_RANDOM_EVENTS_H
#define SELFTESTS_RANDOM_EVENTS_H

#include "event/range.h"
#include "selftests/random.h"
#include "selftests/sysfs_tree.h"

#define LAYOUT_FIELDS  12
#define LAYOUT_ALIASES 4

/* Fields are f0 to f11 and aliases al0 to al3, of which the last has f1 as a parameter. */
struct layout {
	u64 random;
	struct format fields[LAYOUT_FIELDS];
};

static inline u64 roll(struct layout *layout, u64 bound)
{
	return random_below(&layout->random, bound);
}

/* From one bit to all 64, scattered or in a run. */
static inline u64 random_mask(struct layout *layout)
{
	unsigned int low = roll(layout, 64), high = low + roll(layout, 64 - low);
	u64 mask = UINT64_MAX;

	switch (roll(layout, 8)) {
	case 0:
		return BIT(low);
	case 1:
		return roll(layout, 3) ? GENMASK(high, low) : mask;
	default:
		for (int thinning = 1 + roll(layout, 4); thinning; thinning--)
			mask &= random_next(&layout->random);
		return mask | BIT(low);
	}
}

static inline u64 random_value(struct layout *layout, const struct format *format)
{
	switch (roll(layout, 6)) {
	case 0:
		return 0;
	case 1:
		return format_max(format);
	default:
		return random_next(&layout->random) & format_max(format);
	}
}

static inline void add_number(struct layout *layout, struct bytes *out, u64 value)
{
	static const char *const forms[] = { "=%" PRIu64, "=0%" PRIu64, "=0x%" PRIx64,
					     "=0x%" PRIX64 };

	bytes_printf(out, forms[roll(layout, ARRAY_SIZE(forms))], value);
}

static inline void add_field_term(struct layout *layout, struct bytes *out, unsigned int field)
{
	const struct format *format = &layout->fields[field];

	bytes_printf(out, "f%u", field);
	if (format_width(format) > 1 || roll(layout, 2))
		add_number(layout, out, random_value(layout, format));
}

static inline void add_term(struct layout *layout, struct bytes *out)
{
	if (roll(layout, 8)) {
		add_field_term(layout, out, roll(layout, LAYOUT_FIELDS));
		return;
	}
	bytes_printf(out, "%s", attr_word_name(attr_configs[roll(layout, NR_CONFIGS)]));
	add_number(layout, out, roll(layout, 4) ? random_next(&layout->random) : 0);
}

/* The same layout and aliases on each of the NULL-ended @pmus, whose types count from @type. */
static inline void layout_make(struct layout *layout, const struct tree *tree,
			       const char *const *pmus, unsigned int type)
{
	struct bytes text = {};

	for (unsigned int i = 0; i < LAYOUT_FIELDS; i++, text.nr = 0) {
		struct format *field = &layout->fields[i];

		field->word = attr_configs[i < NR_CONFIGS ? i : roll(layout, NR_CONFIGS)];
		field->mask = random_mask(layout);
		bytes_printf(&text, "%s:", attr_word_name(field->word));
		ranges_print(&field->mask, 64, &text);
		for (const char *const *pmu = pmus; *pmu; pmu++)
			tree_put(tree, (char *)text.items, "%s/format/f%u", *pmu, i);
	}
	for (unsigned int i = 0; i < LAYOUT_ALIASES; i++, text.nr = 0) {
		for (int terms = roll(layout, 3); terms; terms--) {
			add_term(layout, &text);
			bytes_printf(&text, ",");
		}
		if (i == LAYOUT_ALIASES - 1)
			bytes_printf(&text, "f1=?");
		else
			add_term(layout, &text);
		for (const char *const *pmu = pmus; *pmu; pmu++)
			tree_put(tree, (char *)text.items, "%s/events/al%u", *pmu, i);
	}
	for (const char *const *pmu = pmus; *pmu; pmu++, text.nr = 0) {
		bytes_printf(&text, "%u", type++);
		tree_put(tree, (char *)text.items, "%s/type", *pmu);
	}
	array_free(&text);
}

/* "NAME/terms/", where NAME is @pmu or sometimes, if @pmu is NULL, an alias. Always valid. */
static inline void add_event(struct layout *layout, struct bytes *out, const char *pmu)
{
	static const char *const forms[] = { "al%u", "AL%u", "event=al%u" };
	unsigned int alias = roll(layout, LAYOUT_ALIASES), nr = roll(layout, 7);
	unsigned int alias_at = pmu ? roll(layout, 2 * nr + 1) : UINT_MAX;
	bool needs_argument = alias == LAYOUT_ALIASES - 1 && (!pmu || alias_at < nr);
	unsigned int argument_at = needs_argument ? roll(layout, ++nr) : UINT_MAX;

	if (pmu)
		bytes_printf(out, "%s/", pmu);
	else
		bytes_printf(out, "al%u/", alias);
	for (unsigned int i = 0; i < nr; i++) {
		bytes_printf(out, "%s", i ? "," : "");
		if (i == argument_at)
			add_field_term(layout, out, 1);
		else if (i == alias_at)
			bytes_printf(out, forms[roll(layout, ARRAY_SIZE(forms))], alias);
		else if (!roll(layout, 20))
			bytes_printf(out, "r%" PRIx64, random_next(&layout->random));
		else
			add_term(layout, out);
	}
	bytes_printf(out, "/");
}

static inline const char *random_modifiers(struct layout *layout)
{
	static const char *const modifiers[] = { "u", "k", "uk", "h",  "ukh",
						 "G", "H", "uI", "kp", "GH" };

	return modifiers[roll(layout, ARRAY_SIZE(modifiers))];
}

#endif /* SELFTESTS_RANDOM_EVENTS_H */
