// SPDX-License-Identifier: GPL-2.0
/*
 * Descriptions as device properties. One from parameters or netlink becomes a platform device
 * with a software node, so it meets the same reader and the same checks as a device-tree node.
 */
#include <linux/ctype.h>
#include <linux/platform_device.h>
#include <linux/property.h>

#include "core.h"

#define PROPERTY_NAME	  "pmukit,name"
#define PROPERTY_MODEL	  "pmukit,model"
#define PROPERTY_CPUS	  "pmukit,cpus"
#define PROPERTY_SCRAMBLE "pmukit,scramble"
#define PROPERTY_STRICT	  "pmukit,strict"
#define PROPERTY_COUNTERS "pmukit,counters"
#define NR_PROPERTIES	  (6 + TPMU_NR_LISTS)

static const char *const list_properties[TPMU_NR_LISTS] = {
	[TPMU_FORMATS] = "pmukit,formats", [TPMU_ALIASES] = "pmukit,aliases",
	[TPMU_CAPS] = "pmukit,caps",	   [TPMU_OPTIONS] = "pmukit,options",
	[TPMU_RATES] = "pmukit,rates",	   [TPMU_FILES] = "pmukit,files",
};

const char *const tpmu_list_keys[TPMU_NR_LISTS] = {
	[TPMU_FORMATS] = "format", [TPMU_ALIASES] = "alias", [TPMU_CAPS] = "cap",
	[TPMU_OPTIONS] = "option", [TPMU_RATES] = "rate",    [TPMU_FILES] = "file",
};

static __printf(3, 0) int explain(struct tpmu_refusal *why, int err, const char *format,
				  va_list args)
{
	vsnprintf(why->text, sizeof(why->text), format, args);
	why->err = err;
	return err;
}

int tpmu_explain(struct tpmu_refusal *why, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	explain(why, err, format, args);
	va_end(args);
	return err;
}

int tpmu_refuse(struct tpmu *tpmu, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	explain(to_tpmu_device(tpmu)->why, err, format, args);
	va_end(args);
	return err;
}

static unsigned int list_limit(enum tpmu_list list)
{
	return list == TPMU_FORMATS ? TEST_PMU_MAX_FIELDS : TEST_PMU_MAX_ITEMS;
}

static int too_many(enum tpmu_list list, struct tpmu_refusal *why)
{
	return tpmu_explain(why, -E2BIG, "a PMU takes at most %u %s entries", list_limit(list),
			    tpmu_list_keys[list]);
}

int tpmu_description_add(struct tpmu_description *description, enum tpmu_list list,
			 const char *item, struct tpmu_refusal *why)
{
	if (description->lists[list].nr == list_limit(list))
		return too_many(list, why);
	description->lists[list].items[description->lists[list].nr++] = item;
	return 0;
}

/* Copies the NAME of NAME=VALUE and returns the VALUE, or NULL if @item is not of that form. */
const char *tpmu_item_split(const char *item, char name[TEST_PMU_MAX_NAME + 1])
{
	const char *equals;
	size_t length;

	item = skip_spaces(item);
	equals = strchr(item, '=');
	if (!equals)
		return NULL;
	length = equals - item;
	while (length && isspace(item[length - 1]))
		length--;
	if (length > TEST_PMU_MAX_NAME)
		return NULL;
	memcpy(name, item, length);
	name[length] = '\0';
	return skip_spaces(equals + 1);
}

/* Names become file names, and must survive an event string. */
static int check_name(const char *what, const char *name, struct tpmu_refusal *why)
{
	bool good = *name && *name != '.' && *name != '-' && strlen(name) <= TEST_PMU_MAX_NAME;

	for (const char *c = name; *c; c++)
		good = good && isascii(*c) && (isalnum(*c) || strchr("_.-", *c));
	if (good)
		return 0;
	return tpmu_explain(why, -EINVAL,
			    "bad %s name '%.80s': use 1 to %d letters, digits, '_', and after the first also '.' or '-'",
			    what, name, TEST_PMU_MAX_NAME);
}

/* A file may lie in a directory. */
static int check_path(const char *path, struct tpmu_refusal *why)
{
	char copy[TEST_PMU_MAX_NAME + 1], *name = copy;
	const char *first;

	strscpy(copy, path, sizeof(copy));
	first = strsep(&name, "/");
	if (check_name("file", first, why))
		return why->err;
	return name ? check_name("file", name, why) : 0;
}

static bool has_name(const char *item, const char *name)
{
	size_t length = str_has_prefix(skip_spaces(item), name);

	return length && *skip_spaces(skip_spaces(item) + length) == '=';
}

/* Only a plain file may be empty, or have several lines. */
static int check_item(const char *const *items, unsigned int index, enum tpmu_list list,
		      struct tpmu_refusal *why)
{
	const char *what = tpmu_list_keys[list];
	bool is_file = list == TPMU_FILES;
	char name[TEST_PMU_MAX_NAME + 1];
	const char *value = tpmu_item_split(items[index], name);

	if (!value || (!*value && !is_file))
		return tpmu_explain(why, -EINVAL,
				    "%s '%.80s' is not NAME=VALUE, with a name of up to %d characters",
				    what, items[index], TEST_PMU_MAX_NAME);
	if (is_file ? check_path(name, why) : check_name(what, name, why))
		return why->err;
	if (strlen(items[index]) > TEST_PMU_MAX_TEXT)
		return tpmu_explain(why, -E2BIG, "%s '%s' is longer than %d characters", what, name,
				    TEST_PMU_MAX_TEXT);
	for (; *value; value++) {
		if (isascii(*value) && iscntrl(*value) && !(is_file && isspace(*value)))
			return tpmu_explain(why, -EINVAL, "%s '%s' holds a control character", what,
					    name);
	}
	while (index--) {
		if (has_name(items[index], name))
			return tpmu_explain(why, -EINVAL, "%s '%s' is given twice", what, name);
	}
	return 0;
}

static int read_list(struct tpmu_description *description, enum tpmu_list list, struct device *dev,
		     struct tpmu_refusal *why)
{
	const char **items = description->lists[list].items;
	const char *property = list_properties[list];
	int nr;

	if (!device_property_present(dev, property))
		return 0;
	nr = device_property_string_array_count(dev, property);
	if (nr > (int)list_limit(list))
		return too_many(list, why);
	if (nr <= 0 || device_property_read_string_array(dev, property, items, nr) != nr)
		return tpmu_explain(why, -EINVAL, "%s is not a list of strings", property);
	description->lists[list].nr = nr;
	for (int i = 0; i < nr && list != TPMU_RATES; i++) {
		if (check_item(items, i, list, why))
			return why->err;
	}
	return 0;
}

static int read_string(const char **text, struct device *dev, const char *property,
		       struct tpmu_refusal *why)
{
	if (device_property_present(dev, property) &&
	    device_property_read_string(dev, property, text))
		return tpmu_explain(why, -EINVAL, "%s is not a string", property);
	return 0;
}

static int read_seed(struct tpmu_description *description, struct device *dev,
		     struct tpmu_refusal *why)
{
	u32 cells[2] = {};
	int nr;

	description->scramble = device_property_present(dev, PROPERTY_SCRAMBLE);
	if (!description->scramble)
		return 0;
	nr = device_property_count_u32(dev, PROPERTY_SCRAMBLE);
	if (nr < 1 || nr > 2 ||
	    device_property_read_u32_array(dev, PROPERTY_SCRAMBLE, cells + 2 - nr, nr))
		return tpmu_explain(why, -EINVAL, PROPERTY_SCRAMBLE " needs one or two cells");
	description->seed = (u64)cells[0] << 32 | cells[1];
	return 0;
}

int tpmu_description_read(struct tpmu_description *description, struct device *dev,
			  struct tpmu_refusal *why)
{
	if (read_string(&description->name, dev, PROPERTY_NAME, why) ||
	    read_string(&description->model, dev, PROPERTY_MODEL, why) ||
	    read_string(&description->cpus, dev, PROPERTY_CPUS, why) ||
	    read_seed(description, dev, why))
		return why->err;
	if (!description->name)
		return tpmu_explain(why, -EINVAL, "the description gives no name");
	if (check_name("PMU", description->name, why))
		return why->err;
	if (device_property_present(dev, PROPERTY_COUNTERS) &&
	    (device_property_read_u32(dev, PROPERTY_COUNTERS, &description->counters) ||
	     !description->counters))
		return tpmu_explain(why, -EINVAL, PROPERTY_COUNTERS " needs one cell, above 0");
	description->strict = device_property_present(dev, PROPERTY_STRICT);
	for (int list = 0; list < TPMU_NR_LISTS; list++) {
		if (read_list(description, list, dev, why))
			return why->err;
	}
	return 0;
}

const char *tpmu_option(struct tpmu *tpmu, const char *key)
{
	const struct tpmu_description *description = to_tpmu_device(tpmu)->description;
	char name[TEST_PMU_MAX_NAME + 1];

	for (int i = 0; i < description->lists[TPMU_OPTIONS].nr; i++) {
		const char *value = tpmu_item_split(description->lists[TPMU_OPTIONS].items[i],
						    name);

		if (!strcmp(name, key))
			return value;
	}
	return NULL;
}

static int refuse_choice(struct tpmu *tpmu, const char *what, const char *given,
			 const char *const *choices)
{
	char known[160] = "none";
	int used = 0;

	for (; choices && *choices; choices++)
		used += scnprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "",
				  *choices);
	return tpmu_refuse(tpmu, -EINVAL, "the %s model has no %s '%.64s'; it has %s",
			   tpmu->model->name, what, given, known);
}

int tpmu_option_choice(struct tpmu *tpmu, const char *key, const char *const *choices)
{
	const char *value = tpmu_option(tpmu, key);

	if (!value)
		return 0;
	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(value, choices[i]))
			return i;
	}
	return refuse_choice(tpmu, key, value, choices);
}

int tpmu_check_options(struct tpmu_device *td)
{
	const char *const *known = td->tpmu.model->options;
	char name[TEST_PMU_MAX_NAME + 1];

	for (int i = 0; i < td->description->lists[TPMU_OPTIONS].nr; i++) {
		tpmu_item_split(td->description->lists[TPMU_OPTIONS].items[i], name);
		if (!known || match_string(known, -1, name) < 0)
			return refuse_choice(&td->tpmu, "option", name, known);
	}
	return 0;
}

bool tpmu_formats_given(struct tpmu *tpmu)
{
	return to_tpmu_device(tpmu)->description->lists[TPMU_FORMATS].nr;
}

bool tpmu_cpus_given(struct tpmu *tpmu)
{
	return to_tpmu_device(tpmu)->description->cpus;
}

static void write_properties(struct property_entry *next,
			     const struct tpmu_description *description, const u32 *seed)
{
	if (description->name)
		*next++ = PROPERTY_ENTRY_STRING(PROPERTY_NAME, description->name);
	if (description->model)
		*next++ = PROPERTY_ENTRY_STRING(PROPERTY_MODEL, description->model);
	if (description->cpus)
		*next++ = PROPERTY_ENTRY_STRING(PROPERTY_CPUS, description->cpus);
	if (description->scramble)
		*next++ = PROPERTY_ENTRY_U32_ARRAY_LEN(PROPERTY_SCRAMBLE, seed, 2);
	if (description->counters)
		*next++ = PROPERTY_ENTRY_U32(PROPERTY_COUNTERS, description->counters);
	if (description->strict)
		*next++ = PROPERTY_ENTRY_BOOL(PROPERTY_STRICT);
	for (int list = 0; list < TPMU_NR_LISTS; list++) {
		if (description->lists[list].nr)
			*next++ = PROPERTY_ENTRY_STRING_ARRAY_LEN(list_properties[list],
								  description->lists[list].items,
								  description->lists[list].nr);
	}
}

/* Succeeds only once the driver is bound; the probe leaves its result in the platform data. */
int tpmu_create(const struct tpmu_description *description, struct tpmu_refusal *why)
{
	const u32 seed[] = { upper_32_bits(description->seed), lower_32_bits(description->seed) };
	struct property_entry properties[NR_PROPERTIES + 1] = {};
	const struct platform_device_info info = {
		.name = TPMU_DRIVER_NAME,
		.id = PLATFORM_DEVID_AUTO,
		.properties = properties,
		.data = why,
		.size_data = sizeof(*why),
	};
	struct platform_device *pdev;

	write_properties(properties, description, seed);
	tpmu_explain(why, -ENXIO, "the driver core did not probe the new device");
	pdev = platform_device_register_full(&info);
	if (IS_ERR(pdev))
		return tpmu_explain(why, PTR_ERR(pdev), "cannot add a platform device");
	*why = *(struct tpmu_refusal *)dev_get_platdata(&pdev->dev);
	if (why->err)
		platform_device_unregister(pdev);
	return why->err;
}
