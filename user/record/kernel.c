// SPDX-License-Identifier: MIT
#include "record/kernel.h"

#include <unistd.h>

int kallsyms_open(struct kallsyms *symbols, struct pmukit_error *err)
{
	symbols->file = fopen("/proc/kallsyms", "re");
	return symbols->file ? 0 : error_errno(err, "cannot read /proc/kallsyms");
}

bool kallsyms_next(struct kallsyms *symbols)
{
	while (fgets(symbols->line, sizeof(symbols->line), symbols->file))
		if (kallsyms_parse(symbols->line, &symbols->symbol) && symbols->symbol.is_code)
			return true;
	return false;
}

void kallsyms_close(struct kallsyms *symbols)
{
	fclose(symbols->file);
}

/* A reader relocates a vmlinux by the symbol that the mapping's name ends in. */
static int find_kernel(struct kernel_area *area, bool exact, struct pmukit_error *err)
{
	struct kallsyms symbols;
	int ret = kallsyms_open(&symbols, err);

	if (ret)
		return ret;
	area->end = UINT64_MAX;
	while (kallsyms_next(&symbols) && !symbols.symbol.in_module) {
		if (!area->name[0] && (!strcmp(symbols.symbol.name, "_text") ||
				       !strcmp(symbols.symbol.name, "_stext"))) {
			snprintf(area->name, sizeof(area->name), KERNEL_NAME "%s",
				 symbols.symbol.name);
			area->start = symbols.symbol.address;
			if (!exact)
				break;
		}
		if (exact)
			area->end = symbols.symbol.address + sysconf(_SC_PAGESIZE);
	}
	kallsyms_close(&symbols);
	return 0;
}

static int add_area(struct kernel_areas *areas, const struct kernel_area *area,
		    struct pmukit_error *err)
{
	if (!area->start)
		return 0;
	if (!array_reserve(areas, 1))
		return error_nomem(err);
	areas->items[areas->nr++] = *area;
	return 0;
}

/* A line is "NAME SIZE USES USERS STATE 0xADDRESS". A kernel without modules has no such file. */
static int add_modules(struct kernel_areas *areas, struct pmukit_error *err)
{
	FILE *modules = fopen("/proc/modules", "re");
	char *line = NULL;
	size_t room = 0;
	int ret = 0;

	if (!modules)
		return 0;
	while (!ret && getline(&line, &room, modules) > 0) {
		const char *address = strstr(line, " 0x");
		int length = (int)strcspn(line, " ");
		struct kernel_area area;

		snprintf(area.name, sizeof(area.name), "[%.*s]", length, line);
		area.start = address ? strtoull(address, NULL, 16) : 0;
		area.end = area.start + strtoull(line + length, NULL, 10);
		ret = add_area(areas, &area, err);
	}
	free(line);
	fclose(modules);
	return ret;
}

static int compare_areas(const void *a, const void *b)
{
	const struct kernel_area *first = a, *second = b;

	return cmp_int(first->start, second->start);
}

int kernel_find_areas(struct kernel_areas *areas, bool exact, struct pmukit_error *err)
{
	struct kernel_area kernel = {};
	int ret = find_kernel(&kernel, exact, err);

	ret = ret ?: add_area(areas, &kernel, err) ?: add_modules(areas, err);
	array_sort(areas, compare_areas);
	/* A module's size counts its data too, which can lie elsewhere. */
	for (size_t i = 1; i < areas->nr; i++)
		areas->items[i - 1].end = min(areas->items[i - 1].end, areas->items[i].start);
	return ret;
}

void kernel_describe(const struct kernel_areas *areas, struct writer *writer)
{
	struct writer_origin origin = { .pid = -1 };

	/* The kernel first, as perf writes them. */
	for (int modules = 0; modules < 2; modules++) {
		array_for_each(area, areas) {
			bool is_module = strncmp(area->name, KERNEL_NAME, strlen(KERNEL_NAME)) != 0;
			struct perfdata_mmap map = { .pid = -1,
						     .start = area->start,
						     .size = area->end - area->start,
						     .offset = is_module ? 0 : area->start };

			if (is_module == modules)
				writer_record(writer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
					      &map, sizeof(map), area->name, &origin);
		}
	}
}
