// SPDX-License-Identifier: MIT
/* Collecting changes, and applying them in time order. */
#include "base/radix.h"
#include "process/table.h"

struct process_table *process_table_new(void)
{
	struct process_table *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->threads = MAP_OF(struct history);
	table->spaces = MAP_OF(struct history);
	catalog_init(&table->catalog);
	interned_init(&table->comms);
	return table;
}

static void free_histories(struct map *histories)
{
	map_for_each(struct history, history, histories)
		array_free(&history->states);
	map_free(histories);
}

void process_table_free(struct process_table *table)
{
	if (!table)
		return;
	free_histories(&table->threads);
	free_histories(&table->spaces);
	array_free(&table->layouts.nodes);
	catalog_free(&table->catalog);
	interned_free(&table->comms);
	array_free(&table->waiting);
	arena_free(&table->kept);
	free(table);
}

static int add_change(struct process_table *table, struct change change)
{
	if (!array_reserve(&table->waiting, 1))
		return -ENOMEM;
	table->waiting.items[table->waiting.nr++] = change;
	return 0;
}

int process_add_comm(struct process_table *table, u64 time, s32 pid, s32 tid, const char *comm,
		     bool exec)
{
	struct change change = { .time = time, .pid = pid, .tid = tid };

	change.kind = exec ? CHANGE_EXEC : CHANGE_COMM;
	change.comm = intern(&table->comms, comm);
	return change.comm ? add_change(table, change) : -ENOMEM;
}

int process_add_fork(struct process_table *table, u64 time, s32 pid, s32 tid, s32 parent_pid,
		     s32 parent_tid)
{
	struct change change = { .kind = CHANGE_FORK, .time = time, .pid = pid, .tid = tid };

	change.parent_pid = parent_pid;
	change.parent_tid = parent_tid;
	return add_change(table, change);
}

int process_add_thread(struct process_table *table, u64 time, s32 pid, s32 tid)
{
	struct change change = { .kind = CHANGE_THREAD, .time = time, .pid = pid, .tid = tid };
	size_t known = table->threads.nr;
	struct history *history;

	/* The kernel gives -1 for the IDs of a task that has been reaped. */
	if (pid < 0 || tid < 0)
		return 0;
	history = map_get(&table->threads, &tid);
	if (!history)
		return -ENOMEM;
	if (table->threads.nr == known && history->seen_pid == pid)
		return 0;
	history->seen_pid = pid;
	return add_change(table, change);
}

static struct layout *new_layout(struct process_table *table, const struct process_mmap *mmap,
				 struct image *image)
{
	u64 end = mmap->start + min(mmap->size, UINT64_MAX - mmap->start);
	struct layout layout = { .mapping = { mmap->start, end, mmap->offset, image },
				 .is_data = mmap->is_data };

	return image ? arena_copy(&table->kept, &layout, sizeof(layout)) : NULL;
}

static int add_mapping(struct process_table *table, const struct process_mmap *mmap,
		       struct image *image)
{
	struct change change = { .kind = CHANGE_MMAP, .time = mmap->time, .pid = mmap->pid };

	change.layout = new_layout(table, mmap, image);
	if (!change.layout)
		return -ENOMEM;
	if (change.layout->mapping.end == mmap->start)
		return 0;
	if (image->kind == IMAGE_KIND_KERNEL)
		table->maps_kernel = true;
	return add_change(table, change);
}

int process_add_mmap(struct process_table *table, const struct process_mmap *mmap)
{
	return add_mapping(table, mmap, catalog_image(&table->catalog, mmap));
}

int process_add_ksymbol(struct process_table *table, u64 time, u64 address, u64 size,
			const char *name)
{
	struct process_mmap mmap = {
		.pid = PROCESS_KERNEL, .time = time, .start = address, .size = size, .path = name
	};

	return add_mapping(table, &mmap, catalog_ksymbol(&table->catalog, &mmap));
}

int process_add_memory(struct process_table *table, s32 pid, const char *name, u64 start,
		       const void *data, u64 size)
{
	struct process_mmap mmap = { .pid = pid, .start = start, .size = size, .path = name };

	return add_mapping(table, &mmap, catalog_memory(&table->catalog, &mmap, data));
}

int process_add_build_id(struct process_table *table, const char *path, const struct build_id *id)
{
	struct path_facts *facts = catalog_facts(&table->catalog,
						 intern(&table->catalog.paths, path));

	if (!facts)
		return -ENOMEM;
	facts->id = *id;
	return 0;
}

int process_add_vdso(struct process_table *table, const void *data, size_t size)
{
	table->catalog.vdso.nr = 0;
	return bytes_append(&table->catalog.vdso, data, size) ? 0 : -ENOMEM;
}

int process_add_kallsyms(struct process_table *table, const void *text, size_t size)
{
	table->catalog.kallsyms_text.nr = 0;
	return bytes_append(&table->catalog.kallsyms_text, text, size) ? 0 : -ENOMEM;
}

int process_add_simpleperf_files(struct process_table *table, const void *data, size_t size)
{
	return simpleperf_add_files(&table->catalog, data, size);
}

int process_share_programs(struct process_table *table, struct process_table *first)
{
	return builds_share(&table->catalog, &first->catalog);
}

/* A user who may not see the kernel's addresses records no mapping for it. */
static int assume_kernel(struct process_table *table)
{
	struct process_mmap mmap = {
		.pid = PROCESS_KERNEL, .start = BIT(63), .size = BIT(63), .path = KERNEL_PATH
	};
	struct image *image = table->catalog.kernel ?: catalog_image(&table->catalog, &mmap);

	table->assumed_kernel = new_layout(table, &mmap, image);
	return table->assumed_kernel ? 0 : -ENOMEM;
}

int process_set_search(struct process_table *table, enum image_hint hint, const char *value)
{
	table->catalog.hints[hint] = value ? intern(&table->catalog.paths, value) : NULL;
	if (!value)
		return 0;
	if (!table->catalog.hints[hint])
		return -ENOMEM;
	return hint == IMAGE_KALLSYMS || hint == IMAGE_VMLINUX ? assume_kernel(table) : 0;
}

static struct state state_of(const struct map *histories, s32 id, u64 time)
{
	struct span unused = {};
	const struct state *state = history_at(map_find(histories, &id), time, &unused);

	return state ? *state : (struct state){};
}

static int push_state(struct map *histories, s32 id, u64 time, struct state state)
{
	struct history *history = map_get(histories, &id);

	if (!history || !array_reserve(&history->states, 1))
		return -ENOMEM;
	state.time = time;
	if (history->states.nr && history->states.items[history->states.nr - 1].time >= time)
		state.time = history->states.items[--history->states.nr].time;
	history->states.items[history->states.nr++] = state;
	return 0;
}

static int set_thread(struct process_table *table, const struct change *change, const char *comm)
{
	struct thread thread = { .pid = change->pid, .tid = change->tid, .comm = comm };
	struct state state = state_of(&table->threads, change->tid, PROCESS_LATEST);

	if (state.thread && state.thread->pid == thread.pid && state.thread->comm == comm)
		return 0;
	state.thread = arena_copy(&table->kept, &thread, sizeof(thread));
	if (!state.thread)
		return -ENOMEM;
	return push_state(&table->threads, change->tid, change->time, state);
}

static int start_space(struct process_table *table, const struct change *change,
		       struct layout *layout)
{
	struct state state = state_of(&table->spaces, change->pid, PROCESS_LATEST);

	if (change->pid == PROCESS_KERNEL)
		return 0;
	state.layout = layout;
	state.life++;
	return push_state(&table->spaces, change->pid, change->time, state);
}

static const char *comm_of(const struct process_table *table, s32 tid, u64 time)
{
	const struct thread *thread = state_of(&table->threads, tid, time).thread;

	return thread ? thread->comm : NULL;
}

static int apply_fork(struct process_table *table, const struct change *change)
{
	struct state parent = state_of(&table->spaces, change->parent_pid, change->time);
	int ret = set_thread(table, change, comm_of(table, change->parent_tid, change->time));

	if (ret || change->pid == change->parent_pid || change->pid != change->tid)
		return ret;
	if (!layout_share(&table->layouts, parent.layout))
		return -ENOMEM;
	return start_space(table, change, parent.layout);
}

static int apply_thread(struct process_table *table, const struct change *change)
{
	const struct thread *thread = state_of(&table->threads, change->tid, PROCESS_LATEST).thread;
	const struct thread *then = state_of(&table->threads, change->tid, change->time).thread;

	if (thread && (!then || then->pid == change->pid))
		return 0;
	/* Its fork was not recorded. Until renamed, a thread is called what its process is. */
	return set_thread(table, change,
			  change->pid == change->tid ? NULL :
						       comm_of(table, change->pid, change->time));
}

/*
 * Some servers copy their code to huge pages, and map those where the code was. The addresses still
 * mean the program. If that was done before the recording, only the code around the pages is seen.
 */
static void keep_remapped_code(struct process_table *table, const struct layout *before,
			       struct layout *layout)
{
	struct mapping *pages = &layout->mapping;
	struct span unused = {};
	const struct mapping *code;

	if (pages->image->kind != IMAGE_KIND_ANONYMOUS || (pages->start | pages->end) % HUGE_PAGE)
		return;
	code = layout_find(&table->layouts, before, pages->start, &unused);
	if (code && code->end < pages->end)
		return;
	if (!code && !layout->is_data)
		code = layout_find(&table->layouts, before, pages->start - 1, &unused);
	if (!code || code->image->kind != IMAGE_KIND_FILE || mapping_is_data(code))
		return;
	pages->image = code->image;
	pages->offset = code->offset + pages->start - code->start;
	layout->is_data = false;
}

static int apply_mmap(struct process_table *table, const struct change *change)
{
	struct state state = state_of(&table->spaces, change->pid, PROCESS_LATEST);

	keep_remapped_code(table, state.layout, change->layout);
	if (!layout_add(&table->layouts, change->layout, state.layout))
		return -ENOMEM;
	state.layout = change->layout;
	return push_state(&table->spaces, change->pid, change->time, state);
}

static int apply(struct process_table *table, const struct change *change)
{
	switch (change->kind) {
	case CHANGE_THREAD:
		return apply_thread(table, change);
	case CHANGE_COMM:
		return set_thread(table, change, change->comm);
	case CHANGE_EXEC:
		return set_thread(table, change, change->comm) ?: start_space(table, change, NULL);
	case CHANGE_FORK:
		return apply_fork(table, change);
	default:
		return apply_mmap(table, change);
	}
}

int process_commit(struct process_table *table, u64 until)
{
	size_t kept = 0;
	int ret = 0;

	if (!array_radix_sort(&table->waiting))
		return -ENOMEM;
	array_for_each(change, &table->waiting) {
		if (change->time > until)
			table->waiting.items[kept++] = *change;
		else if (!ret)
			ret = apply(table, change);
	}
	table->waiting.nr = kept;
	if (!kept)
		array_free(&table->waiting);
	return ret;
}
