// SPDX-License-Identifier: MIT
/* A bare dump of a CoreSight sink, as the snapshot that its user would otherwise write by hand. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "input/snapshot.h"

/*
 * A decoder that expects timestamps and a return stack also reads trace that has neither. These
 * come after the user's values, and the first value of a register is the one that counts.
 */
#define ASSUMED_CONFIG (ETM_TRCCONFIGR_TIMESTAMP | ETM_TRCCONFIGR_RETURN_STACK)

static const struct {
	const char *name;
	u32 assumed; /* 0 if there is no need */
} registers[] = {
	{ "TRCCONFIGR", ASSUMED_CONFIG },
	{ "TRCIDR0", ETM_DEFAULT_TRCIDR0 },
	{ "TRCIDR2", ETM_DEFAULT_TRCIDR2 },
	{ "TRCIDR1", 0 },
	{ "TRCIDR8", 0 },
	{ "TRCDEVARCH", 0 },
	{ "TRCTRACEIDR", 0 },
	{ "ETMCR", 0 },
	{ "ETMIDR", 0 },
	{ "ETMCCER", 0 },
	{ "ETMTRACEIDR", 0 },
};

static bool add_register(struct ini_file *ini, const char *name, const char *value)
{
	struct ini_entry *entry = array_add(&ini->entries);

	if (!entry)
		return false;
	*entry = (struct ini_entry){ strdup("regs"), strdup(name), strdup(value) };
	return entry->section && entry->key && entry->value;
}

static int take_register(struct ini_file *ini, char *item, struct pmukit_error *err)
{
	const char *name = text_trim(strsep(&item, "="));
	u64 value;

	if (!item && !*name)
		return 0;
	if (!item || text_to_u64(item, &value) || value > UINT32_MAX)
		return error_set(err, EINVAL,
				 "the register %.40s needs a 32-bit value, as in TRCIDR2=0x488",
				 name);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (!strcasecmp(name, registers[i].name))
			return add_register(ini, name, item) ? 0 : error_nomem(err);
	}
	return error_set(
		err, EINVAL,
		"decoding needs no register '%.40s'; it takes TRCCONFIGR, TRCIDR0, TRCIDR1, TRCIDR2, TRCIDR8 and TRCDEVARCH, or ETMCR, ETMIDR and ETMCCER",
		name);
}

static bool assume_registers(struct ini_file *ini, struct bytes *notes)
{
	size_t nr = 0;

	for (size_t i = 0; registers[i].assumed; i++) {
		char value[sizeof("0xffffffff")];

		if (ini_get(ini, "regs", registers[i].name))
			continue;
		snprintf(value, sizeof(value), "%#x", registers[i].assumed);
		if (!add_register(ini, registers[i].name, value) ||
		    !bytes_printf(notes, "%s%s=%s", nr++ ? "," : "note: assuming a tracer with ",
				  registers[i].name, value))
			return false;
	}
	return !nr ||
	       bytes_printf(notes, "; if trace seems damaged, give the tracer's own registers\n");
}

static int add_tracer(struct input *input, const struct input_options *options,
		      struct pmukit_error *err)
{
	struct snapshot_device *device = array_add(&input->snapshot->devices);
	char *list = strdup(options->registers ?: ""), *rest = list;
	int ret = device && list ? 0 : error_nomem(err);
	bool is_v3;

	for (char *item; !ret && (item = strsep(&rest, ",\n"));)
		ret = take_register(&device->ini, item, err);
	free(list);
	if (ret)
		return ret;

	is_v3 = ini_get(&device->ini, "regs", "ETMCR") || ini_get(&device->ini, "regs", "ETMIDR");
	device->ini.name = "the list of registers";
	device->name = "tracer";
	device->type = options->raw == INPUT_RAW_TRBE ? "ETE" : "ETM4";
	device->cpu = -1;
	if (is_v3)
		device->type = "ETM3";
	if (!add_register(&device->ini, is_v3 ? "ETMTRACEIDR" : "TRCTRACEIDR", "0") ||
	    (!is_v3 && !assume_registers(&device->ini, &input->notes)))
		return error_nomem(err);
	return 0;
}

/* @shift is added to the file's own addresses. */
static int add_program(struct input *input, struct image *image, const char *path, u64 shift)
{
	size_t nr;
	const struct segment *segment = image_segments(image, &nr);
	int ret = 0;

	for (; nr && !ret; nr--, segment++) {
		struct process_mmap mmap = { .pid = PROCESS_KERNEL,
					     .start = segment->address + shift,
					     .size = segment->size,
					     .offset = segment->offset,
					     .path = path };

		if (segment->executable)
			ret = process_add_mmap(input->processes, &mmap);
	}
	return ret;
}

static int add_file(struct input *input, const char *path, const u64 *address,
		    struct pmukit_error *err)
{
	struct mapped_file bytes;
	struct image *image;
	int ret = snapshot_map_file(input->snapshot, path, &bytes, err);

	if (ret)
		return ret;
	if (bytes.size < SELFMAG || memcmp(bytes.data, ELFMAG, SELFMAG) != 0) {
		if (!address)
			return error_set(
				err, EINVAL,
				"%s is no ELF file, so it needs its address, as in %s@0x80000",
				path, path);
		ret = process_add_memory(input->processes, PROCESS_KERNEL, path, *address,
					 bytes.data, bytes.size);
		return ret ? error_nomem(err) : 0;
	}
	image = image_open(path, err);
	if (!image)
		return -EINVAL;
	ret = add_program(input, image, path, address ? *address : 0);
	image_close(image);
	return ret ? error_nomem(err) : 0;
}

/* @code is FILE or FILE@ADDRESS. A file's name may hold an @ too. */
static int add_code(struct input *input, const char *code, struct pmukit_error *err)
{
	const char *at = strrchr(code, '@');
	u8 **path = array_add(&input->snapshot->copies);
	u64 address;

	if (at && text_to_u64(at + 1, &address))
		at = NULL;
	if (path)
		*path = (u8 *)strndup(code, at ? (size_t)(at - code) : strlen(code));
	if (!path || !*path)
		return error_nomem(err);
	return add_file(input, (char *)*path, at ? &address : NULL, err);
}

int snapshot_open_bare(struct input *input, const struct input_options *options,
		       struct pmukit_error *err)
{
	const char *vmlinux = options->search[IMAGE_VMLINUX];
	struct snapshot *s = calloc(1, sizeof(*s));
	struct snapshot_buffer *buffer;
	int ret;

	if (!s)
		return error_nomem(err);
	input->snapshot = s;
	s->dir = AT_FDCWD;
	s->is_bare = true;
	buffer = array_add(&s->buffers);
	if (!buffer)
		return error_nomem(err);
	*buffer = (struct snapshot_buffer){ input->name, input->file.data, input->file.size,
					    options->raw == INPUT_RAW_ETM };
	input->trace_bytes = buffer->size;

	ret = add_tracer(input, options, err);
	if (!ret && vmlinux)
		ret = add_file(input, vmlinux, NULL, err);
	for (size_t i = 0; !ret && i < options->nr_code; i++)
		ret = add_code(input, options->code[i], err);
	if (!ret && process_commit(input->processes, PROCESS_LATEST))
		ret = error_nomem(err);
	return ret;
}
