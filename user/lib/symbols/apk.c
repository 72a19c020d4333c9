// SPDX-License-Identifier: MIT
/*
 * Android maps a library in place if it is stored, uncompressed, in an app's zip file. The kernel
 * reports the zip file and an offset in it. simpleperf reports "ZIP!/MEMBER" and an offset in that.
 */
#include <stdio.h>

#include "symbols/catalog.h"

#define END_SIGNATURE	0x06054b50
#define ENTRY_SIGNATURE 0x02014b50
#define COMMENT_MAX	0xffff
#define METHOD_STORED	0

struct zip_end {
	u32 signature;
	u16 disk, directory_disk, nr_on_disk, nr;
	u32 directory_size, directory_offset;
	u16 comment_size;
} __packed;

/* An entry of the central directory. Its name, extra data and comment follow it. */
struct zip_entry {
	u32 signature;
	u16 made_by, needs, flags, method, time, date;
	u32 crc, packed_size, size;
	u16 name_size, extra_size, comment_size, disk, internal_attributes;
	u32 external_attributes, header_offset;
} __packed;

/* What precedes a member. Its name and extra data follow, and then the member's bytes. */
struct zip_header {
	u32 signature;
	u16 needs, flags, method, time, date;
	u32 crc, packed_size, size;
	u16 name_size, extra_size;
} __packed;

static const void *bytes_at(const struct mapped_file *zip, u64 offset, u64 size)
{
	return offset <= zip->size && size <= zip->size - offset ? zip->data + offset : NULL;
}

static u64 directory_offset(const struct mapped_file *zip)
{
	for (u64 comment = 0; comment <= COMMENT_MAX; comment++) {
		const struct zip_end *end = bytes_at(zip, zip->size - sizeof(*end) - comment,
						     sizeof(*end));

		if (end && end->signature == END_SIGNATURE)
			return end->directory_offset;
	}
	return zip->size;
}

static bool open_if_mapped(struct image *image, const struct mapped_file *zip,
			   const struct zip_entry *entry, struct elf_file *file)
{
	const struct zip_header *header = bytes_at(zip, entry->header_offset, sizeof(*header));
	const char *wanted = strstr(image->path, APK_SEPARATOR);
	const char *name = (const char *)(entry + 1);
	u64 start;

	if (!header || entry->method != METHOD_STORED)
		return false;
	start = entry->header_offset + sizeof(*header) + header->name_size + header->extra_size;
	if (wanted) {
		wanted += strlen(APK_SEPARATOR);
		if (strlen(wanted) != entry->name_size || memcmp(wanted, name, entry->name_size))
			return false;
	} else if (image->mapped_offset - start >= entry->size) {
		return false;
	}
	if (!bytes_at(zip, start, entry->size) ||
	    !elf_file_copy(file, zip->data + start, entry->size))
		return false;
	if (wanted)
		return true;
	image->member_offset = start;
	free(image->member_path);
	if (asprintf(&image->member_path, "%s" APK_SEPARATOR "%.*s", image->path, entry->name_size,
		     name) < 0)
		image->member_path = NULL;
	return true;
}

bool apk_open(struct image *image, const struct mapped_file *zip, struct elf_file *file)
{
	const struct zip_entry *entry;
	u64 at = directory_offset(zip);

	while ((entry = bytes_at(zip, at, sizeof(*entry))) && entry->signature == ENTRY_SIGNATURE) {
		at += sizeof(*entry) + entry->name_size + entry->extra_size + entry->comment_size;
		if (at <= zip->size && open_if_mapped(image, zip, entry, file))
			return true;
	}
	return false;
}
