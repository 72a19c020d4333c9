// SPDX-License-Identifier: MIT
/* Samples in time order: a merge of the streams, each of which has a few samples in hand. */
#include "profile/pass.h"

/* What all streams together may hold, so that it stays in the cache; and the least for each. */
#define MERGE_SAMPLES	  4096
#define MIN_MERGE_SAMPLES 4

/* The order of a stream that has ended. One more must not wrap. */
#define ENDED (UINT64_MAX - 1)

/* A stream, and the order of its next sample. */
struct position {
	u64 order;
	size_t stream;
};

struct stream_reader {
	void *reader; /* NULL before the stream's first chunk, and after its last */
	size_t next_chunk; /* counted from the stream's first */
	bool in_chunk;
	struct sample *samples;
	u32 at, nr;
};

struct trace_cursor {
	struct pass pass;
	struct worker *worker;
	struct stream_reader *streams;
	size_t nr_streams;
	size_t room; /* of each stream's samples */
	/* A tournament: node N has the winner of nodes 2N and 2N + 1. The streams are the leaves. */
	struct position *tree;
	size_t nr_leaves; /* a power of two, so that the streams lie in order from left to right */
	bool started;
	int error;
};

static void close_stream(struct trace_cursor *cursor, struct stream_reader *stream)
{
	if (stream->reader)
		cursor->pass.trace->source.type->reader_free(stream->reader);
	stream->reader = NULL;
	free(stream->samples);
	stream->samples = NULL;
}

/* 1 if the stream has another chunk, 0 if not, or an error. */
static int start_chunk(struct trace_cursor *cursor, size_t number)
{
	struct source *source = &cursor->pass.trace->source;
	struct stream_reader *stream = &cursor->streams[number];
	bool follows = stream->reader;
	int ret;

	/* A live ring is one stream, whose chunks are replaced as its bytes arrive. */
	while (source->input->live && stream->next_chunk == source->nr_chunks) {
		ret = source_advance(source);
		if (ret <= 0)
			return ret;
		stream->next_chunk = 0;
	}
	if (source->streams.items[number].first + stream->next_chunk ==
	    source->streams.items[number].end) {
		close_stream(cursor, stream);
		return 0;
	}
	if (!follows) {
		stream->reader = source->type->reader_new(&cursor->worker->source);
		stream->samples = calloc(cursor->room, sizeof(*stream->samples));
		if (!stream->reader || !stream->samples)
			return -ENOMEM;
	}
	ret = source->type->start(stream->reader,
				  source->streams.items[number].first + stream->next_chunk++,
				  follows);
	return ret ?: 1;
}

/* Read up to @room samples of a stream into @samples, or if that is NULL, into its own. */
static int read_stream(struct trace_cursor *cursor, size_t number, struct sample *samples,
		       size_t room)
{
	struct stream_reader *stream = &cursor->streams[number];
	const struct source_type *type = cursor->pass.trace->source.type;
	int nr = 0;

	while (!nr) {
		if (!stream->in_chunk) {
			nr = start_chunk(cursor, number);
			if (nr <= 0)
				return nr;
		}
		nr = type->read(stream->reader, samples ?: stream->samples, room);
		stream->in_chunk = nr;
	}
	for (int i = 0; i < nr; i++)
		(samples ?: stream->samples)[i].stream = number;
	worker_report(cursor->worker);
	return nr;
}

static u64 order_of(const struct sample *sample)
{
	return min(sample->order, ENDED - 1);
}

/* Gives the order of the stream's next sample. */
static noinline u64 refill(struct trace_cursor *cursor, size_t number)
{
	struct stream_reader *stream = &cursor->streams[number];
	int nr = read_stream(cursor, number, NULL, cursor->room);

	if (nr < 0)
		cursor->error = nr;
	stream->at = 0;
	stream->nr = max(nr, 0);
	return nr > 0 ? order_of(stream->samples) : ENDED;
}

/*
 * Give a stream a new position, and return the overall winner. The left one wins a tie. Who wins
 * each match follows no pattern, so there is no branch.
 */
static inline struct position replay(struct position *tree, size_t nr_leaves,
				     struct position winner)
{
	for (size_t node = nr_leaves + winner.stream; node > 1; node /= 2) {
		const struct position *other = &tree[node ^ 1];
		u64 loses = -(u64)(other->order < winner.order + node % 2);

		tree[node] = winner;
		winner.stream ^= (winner.stream ^ other->stream) & loses;
		winner.order = min(winner.order, other->order);
	}
	return winner;
}

static void start_merge(struct trace_cursor *cursor)
{
	for (size_t node = 0; node < 2 * cursor->nr_leaves; node++)
		cursor->tree[node].order = ENDED;
	for (size_t i = 0; i < cursor->nr_streams; i++)
		cursor->tree[1] = replay(cursor->tree, cursor->nr_leaves,
					 (struct position){ refill(cursor, i), i });
	cursor->started = true;
}

/* Threads take turns at the merge, so a stream's samples are often in another CPU's cache. */
static inline void prefetch_samples(const struct sample *next)
{
#pragma GCC unroll 8
	for (size_t at = 0; at < sizeof(*next) + offsetof(struct sample, order) + 64; at += 64)
		prefetch((const u8 *)next + at);
}

static int merge(struct trace_cursor *cursor, struct sample *samples, size_t room)
{
	struct position winner;
	size_t nr = 0;

	if (!cursor->started)
		start_merge(cursor);
	for (winner = cursor->tree[1]; nr < room && winner.order != ENDED && !cursor->error; nr++) {
		struct stream_reader *stream = &cursor->streams[winner.stream];

		/* A stream that has not ended has samples. */
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
		samples[nr] = stream->samples[stream->at++];
		if (likely(stream->at < stream->nr)) {
			winner.order = order_of(&stream->samples[stream->at]);
			prefetch_samples(&stream->samples[stream->at]);
		} else {
			winner.order = refill(cursor, winner.stream);
		}
		winner = replay(cursor->tree, cursor->nr_leaves, winner);
	}
	cursor->tree[1] = winner;
	return cursor->error ?: (int)nr;
}

/* Gives the samples that passed the filter, which may be none. Sets *@ended after the last. */
static int read_batch(struct trace_cursor *cursor, struct sample *samples, size_t room, bool *ended)
{
	int nr = 0;

	if (cursor->nr_streams == 1)
		nr = read_stream(cursor, 0, samples, room);
	else if (cursor->nr_streams)
		nr = merge(cursor, samples, room);
	*ended = !nr;
	if (nr <= 0)
		return nr;
	return flow_add(&cursor->worker->flow, samples, nr) ?:
		       worker_filter(cursor->worker, samples, nr);
}

int trace_cursor_read(struct trace_cursor *cursor, struct sample *samples, size_t room,
		      struct pmukit_error *err)
{
	bool ended = false;
	size_t nr = 0;

	while (nr < room && !ended && !cursor->error) {
		int ret = read_batch(cursor, samples + nr, min(room - nr, SAMPLE_BATCH), &ended);

		cursor->error = min(ret, 0);
		nr += max(ret, 0);
	}
	if (!cursor->error && !nr)
		cursor->error = pass_summarize(&cursor->pass, NULL);
	if (cursor->error == -ENOMEM)
		return error_nomem(err);
	if (cursor->error)
		return error_raise(err, -cursor->error, true, "cannot decode");
	return nr;
}

struct trace_cursor *trace_cursor_open(struct trace *trace, u32 needs, struct pmukit_error *err)
{
	struct trace_cursor *cursor = calloc(1, sizeof(*cursor));
	size_t nr = trace->input.live ? 1 : trace->source.streams.nr;

	if (cursor && !pass_init(&cursor->pass, trace, needs | NEED_TIMES, 1, NULL)) {
		cursor->worker = pass_worker(&cursor->pass, 0);
		cursor->streams = calloc(nr + 1, sizeof(*cursor->streams));
		for (cursor->nr_leaves = 1; cursor->nr_leaves < nr;)
			cursor->nr_leaves *= 2;
		cursor->tree = calloc(2 * cursor->nr_leaves, sizeof(*cursor->tree));
		cursor->room = min(max(MERGE_SAMPLES / (nr + 1), MIN_MERGE_SAMPLES), SAMPLE_BATCH);
		cursor->nr_streams = nr;
		if (cursor->worker && cursor->streams && cursor->tree)
			return cursor;
	}
	trace_cursor_close(cursor);
	error_nomem(err);
	return NULL;
}

void trace_cursor_close(struct trace_cursor *cursor)
{
	if (!cursor)
		return;
	for (size_t i = 0; cursor->streams && i < cursor->nr_streams; i++)
		close_stream(cursor, &cursor->streams[i]);
	pass_free(&cursor->pass);
	free(cursor->streams);
	free(cursor->tree);
	free(cursor);
}

int trace_walk(struct trace *trace, const struct sink *sink, struct pmukit_error *err)
{
	struct trace_cursor *cursor = trace_cursor_open(trace, sink->needs, err);
	int nr = 0, ret = 0;

	if (!cursor)
		return -ENOMEM;
	while (!ret &&
	       (nr = trace_cursor_read(cursor, cursor->worker->samples, SAMPLE_BATCH, err)) > 0)
		ret = sink->add(sink->arg, 0, cursor->worker->samples, nr);
	if (!ret && !nr && sink->finish)
		ret = sink->finish(sink->arg, 0);
	trace_cursor_close(cursor);
	if (ret == -ENOMEM)
		return error_nomem(err);
	return ret ? error_raise(err, -ret, true, "cannot take the trace's samples") : nr;
}
