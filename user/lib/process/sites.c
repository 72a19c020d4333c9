// SPDX-License-Identifier: MIT
#include "symbols/catalog.h"
#include "process/sites.h"

/* A pair of slots covers about as much code as one or two sites do. */
#define SYMBOL_SHIFT 7
#define LINE_SHIFT   4
#define NEAR_PAIRS   16

bool sites_init(struct sites *sites, bool lines)
{
	/* Empty slots lead to the first site, which is that of all unmapped code. */
	const struct site_key unmapped = { .addresses = { 0, UINT64_MAX } };

	sites->known = MAP_OF(struct site);
	sites->lines = lines;
	sites->shift = lines ? LINE_SHIFT : SYMBOL_SHIFT;
	sites->slots = calloc(SITE_SLOTS, sizeof(*sites->slots));
	return sites->slots && map_get(&sites->known, &unmapped);
}

void sites_free(struct sites *sites)
{
	map_free(&sites->known);
	free(sites->slots);
	sites->slots = NULL;
}

/* Fills in @site, and narrows @own, a span of the image's addresses, to where that holds. */
static void name_site(struct site *site, struct image *image, u64 address, bool lines,
		      struct span *own)
{
	size_t nr;
	const struct symbol *symbols = image_symbols(image, &nr);

	site->symbol = ranges_find(symbols, nr, sizeof(*symbols), address, own);
	if (lines) {
		const struct source_line *runs = image_lines(image, &nr);

		site->line = ranges_find(runs, nr, sizeof(*runs), address, own);
	}
}

static void locate(struct site *site, u64 address, bool lines)
{
	const struct mapping *mapping = site->key.mapping;
	struct span *span = &site->key.addresses;
	struct span own = { 0, UINT64_MAX };
	enum image_status status = image_load(mapping->image);
	const struct segment *segment;
	u64 at;

	*span = (struct span){ mapping->start, mapping->end - 1 };
	if (status != IMAGE_FOUND && status != IMAGE_NO_CODE && span_holds(span, address))
		return;
	if (!span_holds(span, address) || !mapping_image_address(mapping, address, &at)) {
		*span = (struct span){ address, address };
		return;
	}
	segment = elf_file_segment(&mapping->image->elf, at);
	if (segment)
		own = (struct span){ segment->address, segment->address + segment->size - 1 };
	name_site(site, mapping->image, at, lines, &own);
	site->bias = address - at;
	span->first = address - min(at - own.first, address - span->first);
	span->last = address + min(own.last - at, span->last - address);
}

static void remember(struct sites *sites, const struct site *site, u64 address)
{
	u32 *pair = sites_pair(sites, site->key.mapping, address);
	u32 index = site - sites_at(sites, 0);

	if (pair[0] != index) {
		pair[1] = pair[0];
		pair[0] = index;
	}
}

/* The rest of a site is likely to be wanted too, so it goes in the slots nearby. */
static void remember_near(struct sites *sites, const struct site *site, u64 address)
{
	u64 step = BIT(sites->shift), first = address & ~(NEAR_PAIRS * step - 1);

	for (u64 i = 0; i < NEAR_PAIRS; i++) {
		u64 at = first + i * step;

		if (at <= site->key.addresses.last && at + step - 1 >= site->key.addresses.first)
			remember(sites, site, at);
	}
}

struct site *sites_load(struct sites *sites, const struct mapping *mapping, u64 address)
{
	struct site found = { .key.mapping = mapping };
	struct site *site;

	if (!mapping)
		return map_at(&sites->known, 0);
	locate(&found, address, sites->lines);
	site = map_get(&sites->known, &found.key);
	if (!site)
		return NULL;
	found.note = site->note;
	*site = found;
	remember_near(sites, site, address);
	return site;
}
