/* SPDX-License-Identifier: MIT */
/*
 * Naming addresses at the rate of a trace. A site is a run of addresses in one mapping that have
 * the same symbol, and perhaps the same source line. A cache belongs to one thread.
 */
#ifndef PROCESS_SITES_H
#define PROCESS_SITES_H

#include "base/map.h"
#include "process/process.h"

#define SITE_SLOTS 131072

struct site {
	struct site_key {
		const struct mapping *mapping; /* NULL for code in no mapping */
		struct span addresses; /* as the process saw them */
	} key;
	u32 note; /* for the caller; 0 at first */
	u64 bias; /* what to subtract from such an address to get the image's own */
	const struct symbol *symbol; /* or NULL */
	const struct source_line *line; /* or NULL */
};

struct sites {
	struct map known; /* of struct site */
	u32 *slots; /* indexes into @known, in pairs: the last two sites met near an address */
	u8 shift;
	bool lines;
};

/* With @lines, a site also ends where its source line does. False if memory ran out. */
bool sites_init(struct sites *sites, bool lines);
void sites_free(struct sites *sites);

struct site *sites_load(struct sites *sites, const struct mapping *mapping, u64 address);

static inline bool site_holds(const struct site *site, const struct mapping *mapping, u64 address)
{
	const struct span *span = &site->key.addresses;

	return (site->key.mapping == mapping) & (address - span->first <= span->last - span->first);
}

/* Whether @address is the first of the site's symbol. */
static inline bool site_is_entry(const struct site *site, u64 address)
{
	return site->symbol && address - site->bias == site->symbol->start;
}

static inline struct site *sites_at(const struct sites *sites, u32 index)
{
	return (struct site *)sites->known.entries + index;
}

/* Neighbours in a program are neighbours here, so they never collide. */
static inline u32 *sites_pair(const struct sites *sites, const struct mapping *mapping, u64 address)
{
	u64 at = (address >> sites->shift) + ((uintptr_t)mapping * 0x9e3779b97f4a7c15 >> 40);

	return &sites->slots[2 * at % SITE_SLOTS];
}

/* Which of its @pair may hold @address; with no branch, since no predictor could learn that. */
static inline u32 sites_guess(const struct sites *sites, const u32 *pair,
			      const struct mapping *mapping, u64 address)
{
	return pair[!site_holds(sites_at(sites, pair[0]), mapping, address)];
}

/* As sites_find(), given an earlier guess. */
static inline struct site *sites_confirm(struct sites *sites, u32 guess,
					 const struct mapping *mapping, u64 address)
{
	struct site *site = sites_at(sites, guess);

	return likely(site_holds(site, mapping, address)) ? site :
							    sites_load(sites, mapping, address);
}

/* Valid until the next call; NULL if memory ran out. */
static inline struct site *sites_find(struct sites *sites, const struct mapping *mapping,
				      u64 address)
{
	u32 guess = sites_guess(sites, sites_pair(sites, mapping, address), mapping, address);

	return sites_confirm(sites, guess, mapping, address);
}

#endif /* PROCESS_SITES_H */
