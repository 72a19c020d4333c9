// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <tar.h>
#include <zlib.h>

#include "base/tar.h"

#define GNU_LONG_NAME 'L'
#define PAX_HEADER    'x'
/* GNU tar marks a size that is too large for octal digits, and stores it in big-endian bytes. */
#define BINARY_NUMBER 0x80
#define MAX_OCTAL     (BIT(33) - 1)

struct header {
	char name[100];
	char mode[8], uid[8], gid[8];
	char size[12], mtime[12];
	char checksum[8];
	char type;
	char link[100];
	char magic[8];
	char owner_and_device[80];
	char prefix[155];
	char spare[12];
};

static u64 read_number(const char *field, size_t size)
{
	char text[16] = "";
	u64 value;

	if ((u8)*field != BINARY_NUMBER)
		return strtoull(memcpy(text, field, size), NULL, 8);
	memcpy(&value, field + size - sizeof(value), sizeof(value));
	return be64toh(value);
}

static unsigned int checksum_of(struct header header)
{
	unsigned int sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const u8 *)&header)[i];
	return sum;
}

bool is_tar(const void *data, size_t size)
{
	const struct header *header = data;

	return size >= TAR_BLOCK && !strncmp(header->magic, TMAGIC, strlen(TMAGIC)) &&
	       read_number(header->checksum, sizeof(header->checksum)) == checksum_of(*header);
}

static void set_name(struct tar_reader *reader, const u8 *name, size_t size)
{
	snprintf(reader->name, sizeof(reader->name), "%.*s", (int)min(size, PATH_MAX), name);
}

/* Each line is "LENGTH KEY=VALUE". A size of 8 GiB or more comes this way too. */
static void read_pax_header(struct tar_reader *reader, u64 *size)
{
	const u8 *end = reader->data + reader->size, *line = reader->data, *next;

	for (; (next = memchr(line, '\n', end - line)); line = next + 1) {
		const u8 *key = memchr(line, ' ', next - line);
		const size_t length = strlen(" path=");

		if (!key || (size_t)(next - key) <= length)
			continue;
		if (!memcmp(key, " path=", length))
			set_name(reader, key + length, next - key - length);
		if (!memcmp(key, " size=", length))
			*size = strtoull((const char *)key + length, NULL, 10);
	}
}

/* Only POSIX has a prefix, where GNU tar keeps other things. */
static void read_short_name(struct tar_reader *reader, const struct header *header)
{
	bool has_prefix = !header->magic[strlen(TMAGIC)] && *header->prefix;

	snprintf(reader->name, sizeof(reader->name), "%.*s%s%.*s",
		 has_prefix ? (int)sizeof(header->prefix) : 0, header->prefix,
		 has_prefix ? "/" : "", (int)sizeof(header->name), header->name);
}

static void take_body(struct tar_reader *reader, u64 size)
{
	size_t left = reader->left - TAR_BLOCK, step;

	reader->is_cut = size > left;
	reader->data = reader->at + TAR_BLOCK;
	reader->size = min(size, left);
	step = min(ALIGN(reader->size, TAR_BLOCK), left);
	reader->at = reader->data + step;
	reader->left = left - step;
}

bool tar_next(struct tar_reader *reader)
{
	u64 size = 0;

	*reader->name = 0;
	while (is_tar(reader->at, reader->left)) {
		const struct header *header = (const void *)reader->at;

		take_body(reader, size ?: read_number(header->size, sizeof(header->size)));
		size = 0;
		if (header->type == REGTYPE || header->type == AREGTYPE) {
			if (!*reader->name)
				read_short_name(reader, header);
			return true;
		}
		if (header->type == GNU_LONG_NAME)
			set_name(reader, reader->data, reader->size);
		else if (header->type == PAX_HEADER)
			read_pax_header(reader, &size);
		else
			*reader->name = 0;
	}
	/* A whole file ends with blocks of zeros. */
	reader->is_cut |= !reader->left || *reader->at;
	return false;
}

struct gzFile_s *tar_create(int fd, bool gzip)
{
	/* The quickest level, or no compression and no gzip header. */
	return gzdopen(fd, gzip ? "wb1" : "wbT");
}

static bool put(gzFile tar, const void *data, size_t size)
{
	return !size || gzfwrite(data, 1, size, tar) == size;
}

static bool put_member(gzFile tar, char type, const char *name, const void *data, size_t size)
{
	static const u8 zeros[TAR_BLOCK];
	struct header header = { .mode = "600",
				 .uid = "0",
				 .gid = "0",
				 .mtime = "0",
				 .type = type,
				 .magic = TMAGIC "  " };
	u64 big_endian = htobe64(size);

	memcpy(header.name, name, strnlen(name, sizeof(header.name)));

	if (size <= MAX_OCTAL) {
		snprintf(header.size, sizeof(header.size), "%011zo", size);
	} else {
		header.size[0] = (char)BINARY_NUMBER;
		memcpy(header.size + sizeof(header.size) - sizeof(u64), &big_endian, sizeof(u64));
	}
	snprintf(header.checksum, sizeof(header.checksum), "%06o", checksum_of(header) & 0777777);
	return put(tar, &header, sizeof(header)) && put(tar, data, size) &&
	       put(tar, zeros, -size % TAR_BLOCK);
}

bool tar_add(struct gzFile_s *tar, const char *name, const void *data, size_t size)
{
	size_t length = strlen(name);

	if (length >= sizeof(((struct header *)NULL)->name) &&
	    !put_member(tar, GNU_LONG_NAME, "././@LongLink", name, length + 1))
		return false;
	return put_member(tar, REGTYPE, name, data, size);
}

bool tar_close(struct gzFile_s *tar)
{
	static const u8 end[2 * TAR_BLOCK];
	bool ok = put(tar, end, sizeof(end));

	return gzclose(tar) == Z_OK && ok;
}
