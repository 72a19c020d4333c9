// SPDX-License-Identifier: GPL-2.0
/* Where a PMU's fields lie in the config words, and unpacking them. */
#include <linux/ctype.h>
#include <linux/device.h>

#include "core.h"

const char *const tpmu_word_names[TEST_PMU_NR_WORDS] = {
	"config", "config1", "config2", "config3", "config4",
};

/* A bit number, or -1. */
static int parse_bit(const char **text)
{
	int bit = -1;

	while (isdigit(**text) && bit < 64)
		bit = max(bit, 0) * 10 + *(*text)++ - '0';
	return bit < 64 ? bit : -1;
}

/* Returns what is wrong with the field's spec, or NULL. */
static const char *parse_spec(struct tpmu_field *field)
{
	size_t length = str_has_prefix(field->spec, tpmu_word_names[0]);
	const char *text = field->spec + length;

	field->word = length && isdigit(*text) ? *text++ - '0' : 0;
	if (!length || field->word >= TEST_PMU_NR_WORDS || *text != ':')
		return "it must start with config: or config1: to config4:";
	field->mask = 0;
	do {
		int low, high;

		text++;
		low = parse_bit(&text);
		high = low;
		if (*text == '-') {
			text++;
			high = parse_bit(&text);
		}
		if (low < 0 || high < 0)
			return "bits are numbers from 0 to 63";
		if (high < low)
			return "a range runs from low to high";
		field->mask |= GENMASK_ULL(high, low);
	} while (*text == ',');
	return *text ? "bits and ranges are joined by commas, all in one word" : NULL;
}

/* A spec is published as it was written, apart from spaces and case, so tools meet its oddities. */
static char *tidy_spec(struct device *dev, const char *spec)
{
	char *tidy = devm_kzalloc(dev, strlen(spec) + 1, GFP_KERNEL), *end = tidy;

	for (; tidy && *spec; spec++) {
		/* A space between digits stays, to be refused: "1 2" is not 12. */
		if (!isspace(*spec) || (end > tidy && isdigit(end[-1]) && isdigit(spec[1])))
			*end++ = tolower(*spec);
	}
	return tidy;
}

static int make_field(struct tpmu_device *td, struct tpmu_field *field, const char *name,
		      const char *spec)
{
	const char *problem;

	field->name = devm_kstrdup(td->dev, name, GFP_KERNEL);
	field->spec = tidy_spec(td->dev, spec);
	if ((name && !field->name) || !field->spec)
		return -ENOMEM;
	problem = parse_spec(field);
	if (problem)
		return tpmu_explain(td->why, -EINVAL, "field '%s' has a bad format '%.80s': %s",
				    name, spec, problem);
	return 0;
}

struct tpmu_field *tpmu_field_find(const struct tpmu_layout *layout, const char *name)
{
	for (int i = 0; i < layout->nr; i++) {
		if (layout->fields[i].name && !strcmp(layout->fields[i].name, name))
			return &layout->fields[i];
	}
	return NULL;
}

/* The description's formats come first; the model's declarations then adopt or join them. */
int tpmu_layout_init(struct tpmu_device *td)
{
	unsigned int nr = td->description->lists[TPMU_FORMATS].nr;
	struct tpmu_layout *layout = &td->layout;
	char name[TEST_PMU_MAX_NAME + 1];

	layout->fields = devm_kcalloc(td->dev, nr + TPMU_MAX_MODEL_FIELDS, sizeof(*layout->fields),
				      GFP_KERNEL);
	if (!layout->fields)
		return -ENOMEM;
	for (int i = 0; i < nr; i++) {
		const char *spec = tpmu_item_split(td->description->lists[TPMU_FORMATS].items[i],
						   name);
		struct tpmu_field *field = &layout->fields[layout->nr++];
		int err = make_field(td, field, name, spec);

		if (err)
			return err;
		if (field->word >= TPMU_NR_WORDS)
			return tpmu_explain(td->why, -EOPNOTSUPP,
					    "field '%s' needs %s, which this kernel lacks; its last word is %s",
					    name, tpmu_word_names[field->word],
					    tpmu_word_names[TPMU_NR_WORDS - 1]);
		field->id = -1;
	}
	return 0;
}

int tpmu_declare_field(struct tpmu *tpmu, unsigned int id, const char *name, const char *spec)
{
	struct tpmu_device *td = to_tpmu_device(tpmu);
	bool given = tpmu_formats_given(tpmu);
	struct tpmu_field *field = name ? tpmu_field_find(&td->layout, name) : NULL;
	int err;

	if (WARN_ON(id >= TPMU_MAX_MODEL_FIELDS || tpmu_has_field(tpmu, id)))
		return -EINVAL;
	if (field) {
		field->id = id;
		return 0;
	}
	if (name ? given && !tpmu->model->keeps_fields : given || td->scramble)
		return 0;
	field = &td->layout.fields[td->layout.nr];
	field->id = id;
	err = make_field(td, field, name, spec);
	if (!err && field->word < TPMU_NR_WORDS)
		td->layout.nr++;
	return err;
}

bool tpmu_has_field(struct tpmu *tpmu, unsigned int id)
{
	const struct tpmu_layout *layout = &to_tpmu_device(tpmu)->layout;

	for (int i = 0; i < layout->nr; i++) {
		if (layout->fields[i].id == id)
			return true;
	}
	return false;
}

int tpmu_layout_finish(struct tpmu_device *td)
{
	return td->scramble ? tpmu_scramble(&td->layout, td->seed) : 0;
}

int tpmu_layout_publish(struct tpmu_device *td)
{
	char path[sizeof("format/") + TEST_PMU_MAX_NAME];
	int err = 0;

	for (int i = 0; i < td->layout.nr && !err; i++) {
		const struct tpmu_field *field = &td->layout.fields[i];
		DECLARE_BITMAP(bits, 64);

		if (!field->name)
			continue;
		snprintf(path, sizeof(path), "format/%s", field->name);
		bitmap_from_u64(bits, field->mask);
		if (field->spec)
			err = tpmu_file_set(td, path, field->spec);
		else
			err = tpmu_add_file(&td->tpmu, path, "%s:%64pbl",
					    tpmu_word_names[field->word], bits);
	}
	return err;
}

/* Deliberately not the library's code, so that each checks the other. */
u64 tpmu_field_unpack(const struct tpmu_field *field, const u64 *config)
{
	u64 value = 0;

	for (int bit = 63; bit >= 0; bit--) {
		if (field->mask & BIT_ULL(bit))
			value = value << 1 | (config[field->word] >> bit & 1);
	}
	return value;
}

/* Finds the bits of @config that lie outside every published field; true if there are any. */
bool tpmu_layout_stray(const struct tpmu_layout *layout, const u64 *config, u64 *stray)
{
	memcpy(stray, config, TEST_PMU_NR_WORDS * sizeof(*stray));
	for (int i = 0; i < layout->nr; i++) {
		if (layout->fields[i].name)
			stray[layout->fields[i].word] &= ~layout->fields[i].mask;
	}
	return memchr_inv(stray, 0, TEST_PMU_NR_WORDS * sizeof(*stray));
}
