// SPDX-License-Identifier: MIT
/*
 * The trace gives a time only now and then, so the instructions between two timestamps are spread
 * evenly. An event is stored with its count of instructions since the last timestamp. Their pace is
 * stored ahead of them, and is corrected when the next timestamp comes.
 */
#include <unistd.h>

#include "export/timeline.h"

/* In ns for each instruction: until one is measured, as perf assumes; and with no timestamps. */
#define ASSUMED_PACE  0.1
#define TIMELESS_PACE 1.0

#define HELD_RECORDS 65536
#define READ_RECORDS 4096
#define NO_RECORD    UINT64_MAX

/* Above any real thread ID: for threads that have none, and for those of each later input. */
#define NAMELESS_IDS  5000000
#define IDS_PER_INPUT 10000000

enum record_kind {
	RECORD_BEGIN,
	RECORD_END,
	RECORD_TIMESTAMP,
	RECORD_PACE,
};

struct record {
	union {
		u64 value; /* instructions since the timestamp, or its time */
		double pace;
	};
	u32 track;
	u32 stack : 30;
	u32 kind : 2;
};

struct call_thread {
	s64 key; /* the tid; or else minus one more than the stream */
	const char *comm;
	const struct frame *stack; /* the calls that have begun and not ended; or NULL */
	u64 timestamp; /* or NO_TIME */
	u64 instructions; /* since then */
	u64 last_shown; /* that count at the end of the last range that passed the filter */
	double pace;
	u64 pace_record; /* NO_RECORD if no event has followed the timestamp */
};

struct known_frame {
	const struct frame *key;
	u64 stack; /* its index + 1 */
};

/* One pass over a trace. */
struct walk {
	struct exporter *e;
	struct timeline *timeline;
	struct map threads; /* in the order of their tracks */
	size_t first_track;
	ARRAY(size_t) running; /* for each stream, the index + 1 of the thread that it ran last */
	struct map frames;
	ARRAY(const struct frame *) path;
	bool in_ticks;
	int error;
};

void timeline_init(struct exporter *e)
{
	stacks_init(&((struct timeline *)e->state)->stacks, 0);
}

void timeline_free(struct exporter *e)
{
	struct timeline *timeline = e->state;

	if (timeline->file)
		fclose(timeline->file);
	map_free(&timeline->stacks);
	array_free(&timeline->tracks);
	array_free(&timeline->records);
}

static int write_records(struct timeline *timeline)
{
	size_t nr = timeline->records.nr;

	timeline->records.nr = 0;
	timeline->nr_written += nr;
	if (fwrite(timeline->records.items, sizeof(struct record), nr, timeline->file) != nr ||
	    fflush(timeline->file))
		return -errno;
	return 0;
}

static void add_record(struct walk *walk, const struct call_thread *thread, struct record record)
{
	struct timeline *timeline = walk->timeline;

	if (timeline->records.nr == HELD_RECORDS)
		walk->error = write_records(timeline) ?: walk->error;
	record.track = walk->first_track + map_index(&walk->threads, thread);
	timeline->records.items[timeline->records.nr++] = record;
}

static void correct_pace(struct walk *walk, u64 index, double pace)
{
	struct timeline *timeline = walk->timeline;

	if (index >= timeline->nr_written)
		timeline->records.items[index - timeline->nr_written].pace = pace;
	else if (pwrite(fileno(timeline->file), &pace, sizeof(pace),
			index * sizeof(struct record)) < 0)
		walk->error = -errno;
}

/* If the thread @paused, part of the time since the last timestamp was not spent running. */
static void add_timestamp(struct walk *walk, struct call_thread *thread, u64 time, bool paused)
{
	double pace = ASSUMED_PACE;

	if (thread->timestamp != NO_TIME && thread->timestamp < time && thread->instructions) {
		pace = (double)(time - thread->timestamp) / thread->instructions;
		if (paused)
			pace = min(pace, thread->pace);
		if (thread->pace_record != NO_RECORD)
			correct_pace(walk, thread->pace_record, pace);
	}
	thread->pace = pace;
	thread->timestamp = time;
	thread->instructions = 0;
	thread->last_shown = 0;
	thread->pace_record = NO_RECORD;
}

static void add_event(struct walk *walk, struct call_thread *thread, enum record_kind kind,
		      u64 stack)
{
	const struct timeline *timeline = walk->timeline;

	if (thread->pace_record == NO_RECORD && thread->timestamp != NO_TIME) {
		add_record(walk, thread,
			   (struct record){ .value = thread->timestamp, .kind = RECORD_TIMESTAMP });
		add_record(walk, thread,
			   (struct record){ .pace = thread->pace, .kind = RECORD_PACE });
		thread->pace_record = timeline->nr_written + timeline->records.nr - 1;
	}
	add_record(walk, thread,
		   (struct record){ .value = thread->instructions, .stack = stack, .kind = kind });
}

/* A range runs through inlined functions, so the timeline cannot say when they begin and end. */
static const struct frame *skip_inlined(const struct frame *frame)
{
	while (frame && frame->inlined)
		frame = frame->caller;
	return frame;
}

static u64 known_stack(const struct walk *walk, const struct frame *frame)
{
	const struct known_frame *known = map_find(&walk->frames, &frame);

	return known ? known->stack - 1 : NO_STACK;
}

/* The innermost frame that both stacks have; or NULL. */
static const struct frame *shared_frame(const struct frame *a, const struct frame *b)
{
	while (a && b && a != b) {
		if (a->depth >= b->depth)
			a = skip_inlined(a->caller);
		else
			b = skip_inlined(b->caller);
	}
	return a == b ? a : NULL;
}

static void end_calls(struct walk *walk, struct call_thread *thread, const struct frame *kept)
{
	for (; thread->stack != kept; thread->stack = skip_inlined(thread->stack->caller)) {
		if (thread->stack->caller)
			add_event(walk, thread, RECORD_END, known_stack(walk, thread->stack));
	}
}

static bool begin_calls(struct walk *walk, struct call_thread *thread, const struct frame *stack)
{
	for (; stack != thread->stack; stack = skip_inlined(stack->caller)) {
		if (!array_reserve(&walk->path, 1))
			return false;
		walk->path.items[walk->path.nr++] = stack;
	}
	while (walk->path.nr) {
		const struct frame *frame = walk->path.items[--walk->path.nr];
		struct known_frame *known = map_get(&walk->frames, &frame);

		if (known && !known->stack) {
			ssize_t index = stacks_add(walk->e, &walk->timeline->stacks,
						   known_stack(walk, thread->stack),
						   frame_name(frame),
						   (struct location){ .program = frame->program });

			known->stack = index < 0 ? 0 : index + 1;
		}
		if (!known || !known->stack)
			return false;
		if (frame->caller)
			add_event(walk, thread, RECORD_BEGIN, known->stack - 1);
		thread->stack = frame;
	}
	return true;
}

static struct call_thread *find_thread(struct walk *walk, s64 key)
{
	struct call_thread *thread = map_get(&walk->threads, &key);

	if (!thread || walk->first_track + walk->threads.nr == walk->timeline->tracks.nr)
		return thread;
	thread->timestamp = NO_TIME;
	thread->pace_record = NO_RECORD;
	return array_add(&walk->timeline->tracks) ? thread : NULL;
}

static bool name_track(struct walk *walk, struct call_thread *thread, const struct context *context)
{
	size_t index = walk->first_track + map_index(&walk->threads, thread);
	struct track *track = &walk->timeline->tracks.items[index];
	u64 shift = (u64)walk->e->nr_inputs * IDS_PER_INPUT;

	track->in_ticks = walk->in_ticks;
	track->tid = shift + (thread->key > 0 ? thread->key : NAMELESS_IDS - thread->key);
	track->pid = context->pid > 0 ? shift + context->pid : track->tid;
	if (!track->comm || thread->comm != context->comm)
		track->comm = intern(&walk->e->names, context->comm ?: "[unknown]");
	thread->comm = context->comm;
	return track->comm;
}

static bool add_range(struct walk *walk, const struct sample *range)
{
	s64 key = range->context.tid > 0 ? range->context.tid : -1 - (s64)range->stream;
	const struct frame *stack = skip_inlined(range->stack), *older = stack;
	bool paused = range->flags & SAMPLE_AFTER_GAP;
	struct call_thread *thread;
	size_t *running;

	while (walk->running.nr <= range->stream) {
		if (!array_add(&walk->running))
			return false;
	}
	running = &walk->running.items[range->stream];
	thread = *running ? map_at(&walk->threads, *running - 1) : NULL;
	if (!thread || thread->key != key) {
		thread = find_thread(walk, key);
		if (!thread)
			return false;
		*running = map_index(&walk->threads, thread) + 1;
		paused = true;
	}
	if (range->time != NO_TIME && range->time != thread->timestamp)
		add_timestamp(walk, thread, range->time, paused);

	if (stack && stack->caller && (range->flags & SAMPLE_CALLED))
		older = skip_inlined(stack->caller);
	end_calls(walk, thread, shared_frame(thread->stack, older));
	/* A range that fails the filter ends calls, but begins none. */
	if (!(range->flags & SAMPLE_EXCLUDED)) {
		bool changed = stack != thread->stack || thread->comm != range->context.comm;

		if (changed && !(begin_calls(walk, thread, stack) &&
				 name_track(walk, thread, &range->context)))
			return false;
		thread->last_shown = thread->instructions + range->instructions;
	}
	thread->instructions += range->instructions;
	return true;
}

static int add_samples(void *arg, unsigned int worker __maybe_unused, const struct sample *samples,
		       size_t nr)
{
	struct walk *walk = arg;

	for (const struct sample *sample = samples; sample < samples + nr; sample++) {
		if (sample_ran(sample) && !add_range(walk, sample))
			return -ENOMEM;
	}
	return walk->error;
}

int timeline_collect(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct timeline *timeline = e->state;
	struct walk walk = {
		.e = e,
		.timeline = timeline,
		.threads = MAP_OF(struct call_thread),
		.first_track = timeline->tracks.nr,
		.in_ticks = trace->source.in_ticks,
		.frames = MAP_OF(struct known_frame),
	};
	const struct sink sink = {
		.needs = NEED_STACKS | NEED_EXCLUDED,
		.add = add_samples,
		.arg = &walk,
	};
	int ret;

	if (!array_reserve(&timeline->records, HELD_RECORDS))
		return error_nomem(err);
	if (!timeline->file)
		timeline->file = temporary_file(err);
	if (!timeline->file)
		return -EIO;
	ret = trace_walk(trace, &sink, err);
	map_for_each(struct call_thread, thread, &walk.threads) {
		thread->instructions = thread->last_shown;
		end_calls(&walk, thread, NULL);
	}
	if (!ret && !walk.error)
		walk.error = write_records(timeline);
	if (walk.error)
		ret = error_raise(err, -walk.error, true,
				  "cannot write a temporary file (set TMPDIR)");
	map_free(&walk.threads);
	map_free(&walk.frames);
	array_free(&walk.running);
	array_free(&walk.path);
	return ret;
}

/* False if @record is no event. No call takes no time. */
static bool read_record(struct timeline *timeline, const struct record *record,
			struct call_event *event)
{
	struct track *track = &timeline->tracks.items[record->track];
	bool ends = record->kind == RECORD_END;
	u64 time;

	if (record->kind == RECORD_TIMESTAMP) {
		track->start = record->value;
		return false;
	}
	if (record->kind == RECORD_PACE) {
		track->pace = record->pace;
		return false;
	}
	time = track->start + (u64)(record->value * track->pace);
	track->time = max(time, track->time + (ends && track->just_began));
	track->just_began = !ends;
	*event = (struct call_event){ track->time, record->track, record->stack, ends };
	return true;
}

int timeline_read(struct timeline *timeline,
		  int (*visit)(void *arg, const struct call_event *event), void *arg)
{
	struct record records[READ_RECORDS];
	struct call_event event;
	size_t nr;
	int ret = 0;

	array_for_each(track, &timeline->tracks) {
		track->start = 0;
		track->time = 0;
		track->pace = TIMELESS_PACE;
	}
	rewind(timeline->file);
	while (!ret && (nr = fread(records, sizeof(*records), READ_RECORDS, timeline->file))) {
		for (size_t i = 0; !ret && i < nr; i++) {
			if (read_record(timeline, &records[i], &event))
				ret = visit(arg, &event);
		}
	}
	return ferror(timeline->file) ? -EIO : ret;
}
