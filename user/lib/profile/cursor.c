// SPDX-License-Identifier: MIT
/* Samples in time order: a merge of the streams, each of which has a few samples in hand. */
#include "profile/pass.h"

/* What all streams together may hold, so that it stays in the cache; and the least for each. */
#define MERGE_SAMPLES	  4096
#define MIN_MERGE_SAMPLES 4

/* A stream's next sample as one number: its order, then the stream. The largest at its end. */
typedef __int128 position_t;
#define POSITION(order, stream) ((position_t)(order) << 32 | (stream))
#define NO_POSITION		((position_t)1 << 96)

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
	/* A tournament. Each node holds the loser of its match, and node 0 the overall winner. */
	position_t *tree;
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

static noinline position_t refill(struct trace_cursor *cursor, size_t number)
{
	struct stream_reader *stream = &cursor->streams[number];
	int nr = read_stream(cursor, number, NULL, cursor->room);

	if (nr < 0)
		cursor->error = nr;
	stream->at = 0;
	stream->nr = max(nr, 0);
	return nr > 0 ? POSITION(stream->samples->order, number) : NO_POSITION;
}

/* Play the matches below @node, and give their winner. The streams are the nodes after the tree. */
static position_t play(struct trace_cursor *cursor, size_t node)
{
	position_t left, right;

	if (node >= cursor->nr_streams)
		return refill(cursor, node - cursor->nr_streams);
	left = play(cursor, 2 * node);
	right = play(cursor, 2 * node + 1);
	cursor->tree[node] = max(left, right);
	return min(left, right);
}

/* The winner's stream has a new position. Who wins each match follows no pattern, so no branch. */
static inline position_t replay(position_t *tree, size_t node, position_t winner)
{
	while (node /= 2) {
		position_t other = tree[node];
		position_t swap = (other ^ winner) & ((other - winner) >> 127);

		tree[node] = other ^ swap;
		winner ^= swap;
	}
	return winner;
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
	position_t winner = cursor->started ? cursor->tree[0] : play(cursor, 1);
	size_t nr = 0;

	cursor->started = true;
	for (; nr < room && winner != NO_POSITION && !cursor->error; nr++) {
		size_t number = (u32)winner;
		struct stream_reader *stream = &cursor->streams[number];

		/* A stream that has a position has samples. */
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
		samples[nr] = stream->samples[stream->at++];
		if (likely(stream->at < stream->nr)) {
			winner = POSITION(stream->samples[stream->at].order, number);
			prefetch_samples(&stream->samples[stream->at]);
		} else {
			winner = refill(cursor, number);
		}
		winner = replay(cursor->tree, cursor->nr_streams + number, winner);
	}
	cursor->tree[0] = winner;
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
		cursor->tree = calloc(nr + 1, sizeof(*cursor->tree));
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
