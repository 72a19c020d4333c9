// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU's sysfs files, as a tree of fixed texts. Attribute groups would not do: cpuN/ is two
 * levels deep, and a load changes it.
 */
#include <linux/device.h>
#include <linux/slab.h>

#include "core.h"

struct entry {
	struct list_head sibling;
	struct list_head children;
	struct kobject *parent;
	struct kobject *directory; /* NULL for a file */
	union {
		struct attribute attribute;
		struct device_attribute in_device;
		struct kobj_attribute in_directory;
	};
	char *text;
	char name[];
};

static ssize_t show_in_device(struct device *dev, struct device_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%s\n", container_of(attribute, struct entry, in_device)->text);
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

/* Removing a sysfs file waits for its readers, so the entry can go at once. */
static void remove_entry(struct entry *entry)
{
	struct entry *child, *next;

	list_for_each_entry_safe(child, next, &entry->children, sibling)
		remove_entry(child);
	if (entry->directory) {
		kobject_del(entry->directory);
		kobject_put(entry->directory);
	} else {
		sysfs_remove_file(entry->parent, &entry->attribute);
	}
	list_del(&entry->sibling);
	kfree(entry->text);
	kfree(entry);
}

static bool create_file(struct entry *entry, bool in_device, const char *text)
{
	sysfs_attr_init(&entry->attribute);
	entry->attribute.name = entry->name;
	entry->attribute.mode = 0444;
	if (in_device)
		entry->in_device.show = show_in_device;
	else
		entry->in_directory.show = show_in_directory;
	entry->text = kstrdup(text, GFP_KERNEL);
	return entry->text && !sysfs_create_file(entry->parent, &entry->attribute);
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
	entry->parent = parent ? parent->directory : &td->tpmu.pmu.dev->kobj;
	if (!text)
		entry->directory = kobject_create_and_add(entry->name, entry->parent);
	if (text ? !create_file(entry, !parent, text) : !entry->directory) {
		kfree(entry->text);
		kfree(entry);
		return NULL;
	}
	list_add(&entry->sibling, parent ? &parent->children : &td->files);
	return entry;
}

int tpmu_file_set(struct tpmu_device *td, const char *path, const char *text)
{
	struct entry *entry = find_path(td, path), *parent = NULL;

	if (entry && entry->text && !strcmp(entry->text, text))
		return 0;
	if (entry)
		remove_entry(entry);
	for (;;) {
		size_t length = strcspn(path, "/");

		if (!path[length])
			return add_entry(td, parent, path, length, text) ? 0 : -ENOMEM;
		parent = find_child(parent ? &parent->children : &td->files, path, length) ?:
				 add_entry(td, parent, path, length, NULL);
		if (!parent)
			return -ENOMEM;
		path += length + 1;
	}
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

void tpmu_file_remove(struct tpmu_device *td, const char *path)
{
	struct entry *entry = find_path(td, path);

	if (entry)
		remove_entry(entry);
}

void tpmu_files_remove(struct tpmu_device *td)
{
	struct entry *entry, *next;

	list_for_each_entry_safe(entry, next, &td->files, sibling)
		remove_entry(entry);
}
