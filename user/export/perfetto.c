// SPDX-License-Identifier: MIT
/*
 * A timeline of calls, in the JSON that Perfetto and Chrome open. It grows with the trace, so its
 * events wait in a temporary file and are written without building a document.
 */
#include "base/digits.h"
#include "base/text.h"
#include "export/exporter.h"

#define INSTRUCTIONS_PER_NS 10 /* between timestamps, as perf assumes */
#define BATCH		    4096

/* Above any real thread ID: for threads that have none, and for those of each later input. */
#define NAMELESS_IDS  5000000
#define IDS_PER_INPUT 10000000

struct event {
	u64 time;
	u32 track;
	u32 stack; /* of the call that begins; for one that ends, with ENDS */
};

#define ENDS (UINT32_C(1) << 31)

struct track {
	u64 pid, tid;
	const char *comm;
	u64 stamp; /* the last time that the trace gave */
	u64 stamp_instructions; /* and how many had run by then */
	u64 time; /* of the last event */
	bool just_began;
	size_t ids; /* while writing: where its IDs are in the text, or 0 */
};

struct timeline {
	struct exporter *exporter;
	FILE *spool;
	ARRAY(struct track) tracks;
	size_t first_track; /* of the current trace */
	struct calls calls;
	bool out_of_memory;
};

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	if (timeline->spool)
		fclose(timeline->spool);
	array_free(&timeline->tracks);
	free(timeline);
}

static struct track *track_of(struct timeline *t, const struct call_thread *thread)
{
	size_t index = t->first_track + map_index(&t->calls.threads, thread);

	while (t->tracks.nr <= index) {
		if (!array_add(&t->tracks))
			return NULL;
	}
	return &t->tracks.items[index];
}

/* Time never goes back, and no call takes none. Without timestamps an instruction takes 1 ns. */
static u64 advance(struct track *track, const struct call_thread *thread, bool ends)
{
	u64 time = thread->instructions;

	if (thread->time != TRACE_NO_TIME) {
		if (track->stamp != thread->time) {
			track->stamp = thread->time;
			track->stamp_instructions = thread->instructions;
		}
		time = track->stamp +
		       (thread->instructions - track->stamp_instructions) / INSTRUCTIONS_PER_NS;
	}
	track->time = max(time, track->time + (ends && track->just_began));
	track->just_began = !ends;
	return track->time;
}

static void spool(struct timeline *t, const struct call_thread *thread,
		  const struct call_node *node, bool ends)
{
	struct track *track = track_of(t, thread);
	struct event event;

	if (!track || export_stack_of(t->exporter, &t->calls, node - calls_node(&t->calls, 0),
				      &event.stack)) {
		t->out_of_memory = true;
		return;
	}
	event.time = advance(track, thread, ends);
	event.track = track - t->tracks.items;
	event.stack |= ends ? ENDS : 0;
	fwrite_unlocked(&event, sizeof(event), 1, t->spool);
}

static void on_enter(void *arg, const struct call_thread *thread, const struct call_node *node)
{
	spool(arg, thread, node, false);
}

static void on_leave(void *arg, const struct call_thread *thread, const struct call_node *node)
{
	spool(arg, thread, node, true);
}

static bool name_tracks(struct timeline *t)
{
	u64 shift = (u64)t->exporter->inputs * IDS_PER_INPUT;

	map_for_each(struct call_thread, thread, &t->calls.threads) {
		const struct trace_place *place = &thread->place;
		struct track *track = track_of(t, thread);

		if (!track)
			return false;
		track->tid = shift + (thread->key > 0 ? thread->key : NAMELESS_IDS - thread->key);
		track->pid = place->pid > 0 ? shift + place->pid : track->tid;
		track->comm = intern(&t->exporter->names, place->comm ?: "[unknown]");
		if (!track->comm)
			return false;
	}
	return true;
}

static int collect_timeline(struct exporter *e, struct trace *trace, struct pmukit_error *err)
{
	struct timeline *t = e->timeline ?: calloc(1, sizeof(*t));
	const struct call_watcher watcher = { on_enter, on_leave, t };
	int ret;

	if (!t)
		return error_nomem(err);
	e->timeline = t;
	t->exporter = e;
	t->first_track = t->tracks.nr;
	t->spool = t->spool ?: tmpfile();
	if (!t->spool)
		return error_errno(err, "cannot make a temporary file");
	ret = calls_init(&t->calls, &watcher) ? error_nomem(err) : 0;
	ret = ret ?: export_follow_calls(e, trace, &t->calls, err);
	if (!ret && (t->out_of_memory || !name_tracks(t)))
		ret = error_nomem(err);
	if (!ret && (fflush(t->spool) || ferror(t->spool)))
		ret = error_errno(err, "cannot write a temporary file");
	calls_free(&t->calls);
	return ret;
}

/* The parts of events that recur, each made once and ended by a NUL. */
struct phrases {
	struct bytes text;
	size_t *names; /* for each stack: where its name is in the text, or 0 */
	bool ok;
};

static size_t add_name(struct phrases *p, const char *name)
{
	size_t offset = p->text.nr;

	p->ok = p->ok && text_escape(&p->text, name, TEXT_JSON) && bytes_append(&p->text, "", 1);
	return p->ok ? offset : 0;
}

static const char *phrase(const struct phrases *p, size_t offset)
{
	return (const char *)p->text.items + offset;
}

static void introduce_track(struct phrases *p, struct track *track, FILE *out)
{
	size_t comm = add_name(p, track->comm), offset = p->text.nr;

	p->ok = p->ok &&
		bytes_printf(&p->text,
			     ",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"ts\":", track->pid,
			     track->tid) &&
		bytes_append(&p->text, "", 1);
	if (!p->ok)
		return;
	track->ids = offset;
	for (int process = track->pid == track->tid; process >= 0; process--)
		fprintf(out, "{\"ph\":\"M\",\"name\":\"%s_name\"%s0,\"args\":{\"name\":%s}},\n",
			process ? "process" : "thread", phrase(p, offset), phrase(p, comm));
}

static void put_microseconds(u64 ns, FILE *out)
{
	char text[2 * PUT_ROOM], *point = put_decimal(text, ns / 1000);
	char *end = put_decimal(point, 1000 + ns % 1000);

	*point = '.'; /* over the 1 that kept the leading zeros */
	fwrite_unlocked(text, 1, end - text, out);
}

static void put_event(struct timeline *t, struct phrases *p, const struct event *event, FILE *out)
{
	struct track *track = &t->tracks.items[event->track];
	u32 stack = event->stack & ~ENDS;

	if (!track->ids)
		introduce_track(p, track, out);
	if (!p->names[stack])
		p->names[stack] = add_name(p, export_stack(t->exporter, stack)->key.name);
	fputs_unlocked(event->stack & ENDS ? "{\"ph\":\"E\",\"name\":" : "{\"ph\":\"B\",\"name\":",
		       out);
	fputs_unlocked(phrase(p, p->names[stack]), out);
	fputs_unlocked(phrase(p, track->ids), out);
	put_microseconds(event->time, out);
	fputc_unlocked('}', out);
}

static void put_events(struct timeline *t, struct phrases *p, FILE *out)
{
	struct event events[BATCH];
	const char *joint = "";
	size_t nr;

	rewind(t->spool);
	while (p->ok && (nr = fread(events, sizeof(*events), BATCH, t->spool))) {
		for (size_t i = 0; i < nr; i++) {
			if (!export_stack(t->exporter, events[i].stack & ~ENDS)->shown)
				continue;
			fputs_unlocked(joint, out);
			put_event(t, p, &events[i], out);
			joint = ",\n";
		}
	}
}

static int write_timeline(struct exporter *e, struct profile *profile, FILE *out)
{
	struct phrases p = { .names = calloc(e->stacks.nr, sizeof(*p.names)) };
	struct timeline *t = e->timeline;

	p.ok = p.names && bytes_append(&p.text, "", 1);
	export_show_stacks(e, profile);
	array_for_each(track, &t->tracks)
		track->ids = 0;
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
	put_events(t, &p, out);
	fputs("\n]}\n", out);
	array_free(&p.text);
	free(p.names);
	if (!p.ok)
		return -ENOMEM;
	return ferror(t->spool) ? -EIO : 0;
}

const struct export_format perfetto_format = {
	.suffix = ".json",
	.combines = true,
	.collect = collect_timeline,
	.write = write_timeline,
};
