// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU's sysfs files, as a tree of texts that is built before the PMU is registered. Files and
 * flat directories become attribute groups, which exist when the device is announced. A group
 * cannot hold another, so deeper directories (cpuN/, which a load also changes) are kobjects that
 * are added afterwards, as the real CoreSight driver adds its own.
 */
#include <linux/device.h>
#include <linux/slab.h>

#include "core.h"

struct entry {
	struct list_head sibling;
	struct list_head children;
	struct kobject *parent; /* set while the entry is in sysfs, unless it is in a group */
	struct kobject *directory;
	union {
		struct attribute attribute;
		struct device_attribute in_group;
		struct kobj_attribute in_directory;
	};
	char *text; /* NULL for a directory */
	const struct cpumask *cpus; /* shown in place of the text */
	char name[];
};

static ssize_t show_in_group(struct device *dev, struct device_attribute *attribute, char *buffer)
{
	const struct entry *entry = container_of(attribute, struct entry, in_group);

	if (entry->cpus)
		return sysfs_emit(buffer, "%*pbl\n", cpumask_pr_args(entry->cpus));
	return sysfs_emit(buffer, "%s\n", entry->text);
}

static ssize_t show_in_directory(struct kobject *directory, struct kobj_attribute *attribute,
				 char *buffer)
{
	return sysfs_emit(buffer, "%s\n",
			  container_of(attribute, struct entry, in_directory)->text);
}

static struct entry *find_child(struct list_head *children, const char *name, size_t length)
{
	struct entry *entry;

	list_for_each_entry(entry, children, sibling) {
		if (!strncmp(entry->name, name, length) && !entry->name[length])
			return entry;
	}
	return NULL;
}

static struct entry *find_path(struct tpmu_device *td, const char *path)
{
	struct list_head *children = &td->files;

	for (;;) {
		size_t length = strcspn(path, "/");
		struct entry *entry = find_child(children, path, length);

		if (!entry || !path[length])
			return entry;
		children = &entry->children;
		path += length + 1;
	}
}

static int show_entry(struct entry *entry, struct kobject *parent)
{
	struct entry *child;
	int err;

	if (entry->text) {
		entry->in_directory.show = show_in_directory;
		err = sysfs_create_file(parent, &entry->attribute);
		if (!err)
			entry->parent = parent;
		return err;
	}
	entry->directory = kobject_create_and_add(entry->name, parent);
	if (!entry->directory)
		return -ENOMEM;
	entry->parent = parent;
	list_for_each_entry(child, &entry->children, sibling) {
		err = show_entry(child, entry->directory);
		if (err)
			return err;
	}
	return 0;
}

static void hide_entry(struct entry *entry)
{
	struct entry *child;

	if (!entry->parent)
		return;
	list_for_each_entry(child, &entry->children, sibling)
		hide_entry(child);
	if (entry->directory) {
		kobject_del(entry->directory);
		kobject_put(entry->directory);
	} else {
		sysfs_remove_file(entry->parent, &entry->attribute);
	}
	entry->parent = NULL;
}

/* Removing a sysfs file waits for its readers, so the entry can go at once. */
static void remove_entry(struct entry *entry)
{
	struct entry *child, *next;

	hide_entry(entry);
	list_for_each_entry_safe(child, next, &entry->children, sibling)
		remove_entry(child);
	list_del(&entry->sibling);
	kfree(entry->text);
	kfree(entry);
}

/* A directory if @text is NULL. A NULL @parent is the PMU's own directory. */
static struct entry *add_entry(struct tpmu_device *td, struct entry *parent, const char *name,
			       size_t length, const char *text)
{
	struct entry *entry = kzalloc(struct_size(entry, name, length + 1), GFP_KERNEL);

	if (!entry)
		return NULL;
	memcpy(entry->name, name, length);
	INIT_LIST_HEAD(&entry->children);
	sysfs_attr_init(&entry->attribute);
	entry->attribute.name = entry->name;
	entry->attribute.mode = 0444;
	list_add_tail(&entry->sibling, parent ? &parent->children : &td->files);
	entry->text = kstrdup(text, GFP_KERNEL);
	if (text && !entry->text)
		goto remove;
	if (td->files_visible &&
	    show_entry(entry, parent ? parent->directory : &td->tpmu.pmu.dev->kobj))
		goto remove;
	return entry;

remove:
	remove_entry(entry);
	return NULL;
}

/* Once the PMU is registered, @path must be under cpuN/. */
int tpmu_file_set(struct tpmu_device *td, const char *path, const char *text)
{
	struct entry *entry = find_path(td, path), *parent = NULL;

	if (entry && !entry->text)
		return -EISDIR;
	if (entry && !strcmp(entry->text, text))
		return 0;
	if (entry)
		remove_entry(entry);
	for (;;) {
		size_t length = strcspn(path, "/");

		if (!path[length])
			return add_entry(td, parent, path, length, text) ? 0 : -ENOMEM;
		entry = find_child(parent ? &parent->children : &td->files, path, length);
		if (!entry)
			entry = add_entry(td, parent, path, length, NULL);
		if (!entry)
			return -ENOMEM;
		if (entry->text)
			return -ENOTDIR;
		parent = entry;
		path += length + 1;
	}
}

/* A file that lists the PMU's CPUs as they are when it is read. */
int tpmu_file_set_cpus(struct tpmu_device *td, const char *path)
{
	int err = tpmu_file_set(td, path, "");

	if (!err)
		find_path(td, path)->cpus = &td->cpus;
	return err;
}

int tpmu_add_file(struct tpmu *tpmu, const char *path, const char *format, ...)
{
	va_list args;
	char *text;
	int err;

	va_start(args, format);
	text = kvasprintf(GFP_KERNEL, format, args);
	va_end(args);
	err = text ? tpmu_file_set(to_tpmu_device(tpmu), path, text) : -ENOMEM;
	kfree(text);
	return err;
}

/* The terms of an alias, whose letter case does not matter to perf; or NULL. */
const char *tpmu_alias_find(struct tpmu_device *td, const char *name)
{
	struct entry *events = find_path(td, "events"), *entry;

	if (!events)
		return NULL;
	list_for_each_entry(entry, &events->children, sibling) {
		if (!strcasecmp(entry->name, name))
			return entry->text;
	}
	return NULL;
}

void tpmu_file_remove(struct tpmu_device *td, const char *path)
{
	struct entry *entry = find_path(td, path);

	if (entry)
		remove_entry(entry);
}

/* Stops at the first visit that returns an error. */
int tpmu_files_for_each(struct tpmu_device *td, const char *directory,
			int (*visit)(struct tpmu_device *td, const char *name))
{
	struct entry *parent = find_path(td, directory), *entry;

	if (!parent)
		return 0;
	list_for_each_entry(entry, &parent->children, sibling) {
		int err = visit(td, entry->name);

		if (err)
			return err;
	}
	return 0;
}

static size_t count_entries(struct list_head *entries)
{
	struct entry *entry;
	size_t nr = 0;

	list_for_each_entry(entry, entries, sibling)
		nr++;
	return nr;
}

static bool holds_directory(const struct entry *entry)
{
	const struct entry *child;

	list_for_each_entry(child, &entry->children, sibling) {
		if (!child->text)
			return true;
	}
	return false;
}

/* A group of the files among @entries. */
static struct attribute_group *make_group(struct device *dev, const char *name,
					  struct list_head *entries)
{
	struct attribute_group *group = devm_kzalloc(dev, sizeof(*group), GFP_KERNEL);
	struct attribute **next;
	struct entry *entry;

	next = devm_kcalloc(dev, count_entries(entries) + 1, sizeof(*next), GFP_KERNEL);
	if (!group || !next)
		return NULL;
	group->name = name;
	group->attrs = next;
	list_for_each_entry(entry, entries, sibling) {
		entry->in_group.show = show_in_group;
		if (entry->text)
			*next++ = &entry->attribute;
	}
	return group;
}

/* Before the PMU is registered. */
int tpmu_files_make_groups(struct tpmu_device *td)
{
	const struct attribute_group **next;
	struct entry *entry;

	next = devm_kcalloc(td->dev, count_entries(&td->files) + 2, sizeof(*next), GFP_KERNEL);
	if (!next)
		return -ENOMEM;
	td->tpmu.pmu.attr_groups = next;
	*next = make_group(td->dev, NULL, &td->files);
	list_for_each_entry(entry, &td->files, sibling) {
		if (*next && !entry->text && !holds_directory(entry))
			*++next = make_group(td->dev, entry->name, &entry->children);
	}
	return *next ? 0 : -ENOMEM;
}

/* After the PMU is registered: adds what the groups could not hold. */
int tpmu_files_show(struct tpmu_device *td)
{
	struct entry *entry;

	td->files_visible = true;
	list_for_each_entry(entry, &td->files, sibling) {
		int err = holds_directory(entry) ? show_entry(entry, &td->tpmu.pmu.dev->kobj) : 0;

		if (err)
			return err;
	}
	return 0;
}

/* Undoes tpmu_files_show(), even one that failed. */
void tpmu_files_hide(struct tpmu_device *td)
{
	struct entry *entry;

	list_for_each_entry(entry, &td->files, sibling)
		hide_entry(entry);
}

/* After the PMU is unregistered, which removes the groups. */
void tpmu_files_free(struct tpmu_device *td)
{
	struct entry *entry, *next;

	list_for_each_entry_safe(entry, next, &td->files, sibling)
		remove_entry(entry);
}
