// SPDX-License-Identifier: MIT
/* A timeline of calls, in the JSON that Perfetto and Chrome open. */
#include "base/digits.h"
#include "base/text.h"
#include "export/timeline.h"

struct printer {
	const struct timeline *timeline;
	FILE *out;
	const char *separator;
	/* The parts of events that recur are made once, in @text. An offset of 0 means not yet. */
	struct bytes text;
	size_t *names; /* for each stack */
	size_t *ids; /* for each track */
};

static const char *text_at(const struct printer *printer, size_t offset)
{
	return (const char *)printer->text.items + offset;
}

/* Gives the offset, or 0 if memory ran out. */
static size_t add_name(struct printer *printer, const char *name)
{
	size_t offset = ++printer->text.nr;

	return text_escape(&printer->text, name, TEXT_JSON) ? offset : 0;
}

static bool introduce_track(struct printer *printer, size_t index)
{
	const struct track *track = &printer->timeline->tracks.items[index];
	size_t comm = add_name(printer, track->comm);

	if (!comm)
		return false;
	printer->ids[index] = ++printer->text.nr;
	if (!bytes_printf(&printer->text, ",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"ts\":",
			  track->pid, track->tid))
		return false;
	for (int process = track->pid == track->tid; process >= 0; process--)
		fprintf(printer->out,
			"{\"ph\":\"M\",\"name\":\"%s_name\"%s0,\"args\":{\"name\":%s}},\n",
			process ? "process" : "thread", text_at(printer, printer->ids[index]),
			text_at(printer, comm));
	if (track->in_ticks)
		fprintf(printer->out,
			"{\"ph\":\"M\",\"name\":\"process_labels\"%s0,\"args\":{\"labels\":\"%s\"}},\n",
			text_at(printer, printer->ids[index]), "each ns is one tick of a counter");
	return true;
}

static void put_microseconds(u64 ns, FILE *out)
{
	char text[2 * PUT_ROOM], *point = put_decimal(text, ns / 1000);
	char *end = put_decimal(point, 1000 + ns % 1000);

	*point = '.'; /* over the 1 that kept the leading zeros */
	fwrite_unlocked(text, 1, end - text, out);
}

static int put_event(void *arg, const struct call_event *event)
{
	struct printer *printer = arg;
	const struct stack *stack = stack_at(&printer->timeline->stacks, event->stack);
	size_t *name = &printer->names[event->stack];
	FILE *out = printer->out;

	if (!stack->shown)
		return 0;
	fputs_unlocked(printer->separator, out);
	printer->separator = ",\n";
	if (!printer->ids[event->track] && !introduce_track(printer, event->track))
		return -ENOMEM;
	if (!*name)
		*name = add_name(printer, stack->key.name);
	if (!*name)
		return -ENOMEM;
	fputs_unlocked(event->ends ? "{\"ph\":\"E\",\"name\":" : "{\"ph\":\"B\",\"name\":", out);
	fputs_unlocked(text_at(printer, *name), out);
	fputs_unlocked(text_at(printer, printer->ids[event->track]), out);
	put_microseconds(event->time, out);
	fputc_unlocked('}', out);
	return ferror_unlocked(out) ? -errno : 0;
}

static int write_perfetto(struct exporter *e, const struct export_program *program, FILE *out)
{
	struct timeline *timeline = e->state;
	struct printer printer = {
		.timeline = timeline,
		.out = out,
		.separator = "",
		.names = calloc(timeline->stacks.nr, sizeof(*printer.names)),
		.ids = calloc(timeline->tracks.nr, sizeof(*printer.ids)),
	};
	int ret = -ENOMEM;

	stacks_show(&timeline->stacks, program);
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
	if (printer.names && printer.ids && array_reserve(&printer.text, 1))
		ret = timeline_read(timeline, put_event, &printer);
	fputs("\n]}\n", out);
	array_free(&printer.text);
	free(printer.names);
	free(printer.ids);
	return ret;
}

const struct export_format perfetto_format = {
	.name = "perfetto",
	.suffix = ".json",
	.offers = OFFERS_RANGES,
	.needs = "ETM trace, which has every instruction",
	.combines = true,
	.state_size = sizeof(struct timeline),
	.init = timeline_init,
	.free = timeline_free,
	.collect = timeline_collect,
	.write = write_perfetto,
};
