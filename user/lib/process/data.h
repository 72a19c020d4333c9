/* SPDX-License-Identifier: MIT */
/* What lies at a data address of a process. Any thread may ask, as for the table's lookups. */
#ifndef PROCESS_DATA_H
#define PROCESS_DATA_H

#include "process/process.h"

/* The strings last as long as the table. */
struct data_name {
	/* A variable; else "[heap]", "[stack]" or a mapping's name; NULL if nothing is known. */
	const char *object;
	const char *member; /* of a variable, such as "[3].hits"; or NULL */
	bool is_variable;
};

/* A program's or library's segment of data, or other memory. */
struct data_region {
	struct image *program; /* NULL for other memory */
	u64 bias; /* a run-time address, less the program's own */
	const char *name; /* of the mapping or the program; NULL if there is neither */
	/* Where and when that is the answer. */
	struct span addresses;
	struct span times;
};

struct data_region process_find_region(const struct process_table *table, s32 pid, u64 time,
				       u64 address);
/* @address is within @region. Naming a member reads debug data, under the program's lock. */
struct data_name region_name_data(const struct data_region *region, u64 address, bool with_member);
/* Both of those. The top byte of a user address may be a tag. */
struct data_name process_find_data(const struct process_table *table, s32 pid, u64 time,
				   u64 address);

/* Without the tag that AArch64 allows in the top byte. Bit 55 marks the kernel's addresses. */
static inline u64 untagged_address(u64 address)
{
	return (u64)((s64)(address << 8) >> 8);
}

#endif /* PROCESS_DATA_H */
