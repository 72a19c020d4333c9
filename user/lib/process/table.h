/* SPDX-License-Identifier: MIT */
/* Inside a process table: changes.c fills it in, and lookup.c reads it. */
#ifndef PROCESS_TABLE_H
#define PROCESS_TABLE_H

#include "process/layout.h"
#include "symbols/catalog.h"

/* How a thread or an address space is from @time until its next state. */
struct state {
	u64 time;
	union {
		const struct thread *thread;
		struct layout *layout;
	};
	u32 life; /* goes up when a fork or an exec starts an address space afresh */
};

struct history {
	s32 key; /* a tid or a pid */
	s32 seen_pid; /* of a thread, as last added */
	ARRAY(struct state) states;
};

enum change_kind {
	CHANGE_THREAD,
	CHANGE_COMM,
	CHANGE_EXEC,
	CHANGE_FORK,
	CHANGE_MMAP,
};

struct change {
	u64 time;
	enum change_kind kind;
	s32 pid;
	s32 tid;
	union {
		const char *comm;
		struct layout *layout;
		struct {
			s32 parent_pid;
			s32 parent_tid;
		};
	};
};

struct process_table {
	struct map threads; /* struct history */
	struct map spaces; /* struct history */
	struct layouts layouts;
	struct catalog catalog;
	struct interned comms;
	ARRAY(struct change) waiting;
	struct arena kept; /* threads and mappings */
	/* The upper half of memory, if the user gave a kernel and the recording maps none. */
	struct layout *assumed_kernel;
	bool maps_kernel;
};

/* The state at @time, or NULL before the first. Narrows @times to when that is so. */
const struct state *history_at(const struct history *history, u64 time, struct span *times);

#endif /* PROCESS_TABLE_H */
