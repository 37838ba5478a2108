#include "report/script.h"

#include <stdlib.h>
#include <string.h>

#include "event/trace_text.h"
#include "report/format/label.h"
#include "report/names.h"
#include "report/prune.h"

/* Batches start small, so that the first lines come at once. */
enum {
	FIRST_BATCH = 256 << 10,
	LARGEST_BATCH = 16 << 20
};

struct held_sample {
	struct context context;
	uint32_t depth, fields;
	uint32_t raw_start, raw_size;
	uint64_t time, period;
	bool has_chain;
};

struct held_place {
	uint64_t address;
	uint32_t location;
	bool is_return;
};

bool script_init(struct script *script, struct recording *recording,
		 const struct script_options *options, const struct view *view,
		 const struct search_paths *paths, uint64_t budget, struct out *out)
{
	*script = (struct script){ .options = options,
				   .view = view,
				   .out = out,
				   .stack = malloc(sizeof(struct stack)),
				   .named = MARKER_COUNT,
				   .batch_size = FIRST_BATCH,
				   .budget = budget };
	/* Debug information costs more to read again. */
	if ((options->fields & FIELD_SRCLINE) || view->inlines)
		script->batch_size = MIN(budget / 6, LARGEST_BATCH);
	return profile_init(&script->profile, budget) &&
	       session_init(&script->session, recording, &script->profile.strings, paths) &&
	       script->stack;
}

void script_free(struct script *script)
{
	session_free(&script->session);
	profile_free(&script->profile);
	array_free(&script->samples);
	array_free(&script->places);
	array_free(&script->raws);
	free(script->stack);
}

static void write_task(const struct script *script, const struct held_sample *sample)
{
	const char *comm = profile_string(&script->profile, sample->context.comm);
	const struct context *context = &sample->context;
	uint32_t fields = script->options->fields;
	struct out *out = script->out;

	if (fields & FIELD_COMM) {
		out_repeat(out, ' ', sample->has_chain ? 0 : 16 - (int64_t)name_width(comm));
		out_name(out, comm, "");
		out_char(out, ' ');
	}
	if ((fields & FIELD_PID) && (fields & FIELD_TID))
		out_printf(out, "%5d/%-5d ", (int32_t)context->pid, (int32_t)context->tid);
	else if (fields & (FIELD_PID | FIELD_TID))
		out_printf(out, "%5d ",
			   (int32_t)(fields & FIELD_PID ? context->pid : context->tid));
	if ((fields & FIELD_CPU) && context->cpu != NO_CPU)
		out_printf(out, "[%03u] ", context->cpu);
}

static int64_t widest_event_name(const struct recording *recording)
{
	size_t width = 0;

	for (uint32_t i = 0; i < MIN(recording->events.count, 64); i++)
		width = MAX(width, name_width(recording_event(recording, i)->name));
	return (int64_t)width;
}

static void write_occasion(const struct script *script, const struct held_sample *sample)
{
	const struct recording *recording = script->session.recording;
	const struct event *event = recording_event(recording, sample->context.event);
	uint32_t fields = sample->fields, ns = (uint32_t)(sample->time % NS_PER_SECOND);
	bool fine = script->options->nanoseconds;
	struct out *out = script->out;

	if ((fields & FIELD_TIME) && (event->attr.sample_type & SAMPLE_TIME)) {
		out_number(out, sample->time / NS_PER_SECOND, 10, 5);
		out_printf(out, ".%0*u: ", fine ? 9 : 6, fine ? ns : ns / 1000);
	}
	if (fields & FIELD_PERIOD) {
		out_number(out, sample->period, 10, 10);
		out_char(out, ' ');
	}
	if (fields & FIELD_EVENT) {
		out_repeat(out, ' ',
			   widest_event_name(recording) - (int64_t)name_width(event->name));
		out_name(out, event->name, "");
		out_string(out, ": ");
	}
}

static void write_symbol(const struct script *script, const struct held_place *place,
			 struct step step)
{
	const struct profile *profile = &script->profile;
	const char *name = label_name(profile, label_of_function(profile, step));
	const struct frame *frame;

	out_char(script->out, ' ');
	out_name(script->out, *name ? name : "[unknown]", "");
	if (!*name || !(script->options->fields & FIELD_SYMOFF))
		return;
	for (frame = profile_frame(profile, step.frame); frame->outer;)
		frame = profile_frame(profile, frame->outer);
	out_string(script->out, "+0x");
	out_number(script->out,
		   profile_location(profile, step.location)->offset + place->is_return -
			   profile_function(profile, frame->function)->start,
		   16, 0);
}

static void write_line(const struct script *script, struct step step)
{
	const struct profile *profile = &script->profile;
	struct out *out = script->out;

	out_string(out, "\n  ");
	if (label_line(profile, step)) {
		label_write_line(out, profile, label_line(profile, step), script->view->full_paths,
				 "");
		return;
	}
	out_name(out, label_object(profile, label_of_function(profile, step)), "");
	out_char(out, '[');
	out_number(out, profile_location(profile, step.location)->offset, 16, 0);
	out_char(out, ']');
}

/* As in perf, a user address of a chain is given as its offset in the file. */
static void write_step(const struct script *script, const struct held_place *place,
		       struct step step, bool in_chain)
{
	const struct profile *profile = &script->profile;
	const struct location *location = profile_location(profile, step.location);
	const struct dso *dso = dsos_at(&script->session.dsos, location->object);
	bool inlined = label_flags(profile, label_of_function(profile, step)) & FUNCTION_INLINED;
	uint32_t fields = script->options->fields;
	struct out *out = script->out;

	out_char(out, in_chain ? '\t' : ' ');
	out_number(out,
		   in_chain && !dso_is_kernel(dso) ? location->offset + place->is_return
						   : place->address,
		   16, 16);
	if (fields & FIELD_SYM)
		write_symbol(script, place, step);
	if ((fields & FIELD_DSO) && !inlined) {
		out_string(out, " (");
		out_name(out, dso->identity.path, "");
		out_char(out, ')');
	}
	if (fields & FIELD_SRCLINE)
		write_line(script, step);
	if (inlined)
		out_string(out, " (inlined)");
	if (in_chain)
		out_char(out, '\n');
}

static void write_place(const struct script *script, const struct held_place *place, bool in_chain)
{
	const struct profile *profile = &script->profile;
	struct step step = { place->location, profile_location(profile, place->location)->frame };

	do
		write_step(script, place, step, in_chain);
	while (step.frame && (step.frame = profile_frame(profile, step.frame)->outer));
}

static void write_sample(struct script *script, const struct held_sample *sample,
			 const struct held_place *places)
{
	const struct recording *recording = script->session.recording;
	struct step leaf = { places->location,
			     profile_location(&script->profile, places->location)->frame };

	if (!view_admits_step(script->view, &script->profile, leaf))
		return;
	script->printed = true;
	write_task(script, sample);
	write_occasion(script, sample);
	if (sample->raw_size)
		trace_write(
			script->out, recording_event(recording, sample->context.event)->format,
			reader_of((struct span){ (uint8_t *)script->raws.items + sample->raw_start,
						 sample->raw_size },
				  recording->big_endian));
	if (sample->fields & FIELD_IP) {
		if (sample->has_chain)
			out_char(script->out, '\n');
		for (uint32_t i = 0; i < sample->depth; i++)
			write_place(script, &places[i], sample->has_chain);
	}
	out_char(script->out, '\n');
}

/* Forgets the locations when they outgrow their share; the functions and strings stay. */
static void trim_locations(struct script *script)
{
	struct table *locations = &script->profile.locations;

	if (table_bytes(locations, locations->count) > script->budget / 4)
		script->failed |= !prune_locations(&script->profile);
	script->named = locations->count;
}

static uint32_t detail_of(const struct script *script)
{
	uint32_t fields = script->options->fields;

	return view_detail(script->view, false) | (fields & FIELD_SYM ? DETAIL_SYMBOLS : 0) |
	       (fields & FIELD_SRCLINE ? DETAIL_LINES : 0);
}

bool script_flush(struct script *script)
{
	const struct held_sample *samples = script->samples.items;
	const struct held_place *places = script->places.items;

	session_complete(&script->session);
	if (!names_attach(&script->profile, &script->session.dsos, script->named,
			  detail_of(script)))
		script->failed = true;
	for (uint32_t i = 0; i < script->samples.count && !script->failed; i++) {
		write_sample(script, &samples[i], places);
		places += samples[i].depth;
	}
	script->samples.count = script->places.count = script->raws.count = 0;
	script->batch_size = MIN(MIN(8 * script->batch_size, script->budget / 6), LARGEST_BATCH);
	trim_locations(script);
	return !script->failed;
}

static bool hold_places(struct script *script)
{
	for (uint32_t i = 0; i < script->stack->depth; i++) {
		const struct place *place = &script->stack->places[i];
		struct location key = { place->offset, place->object, GRAIN_ADDRESS, 0 };
		struct held_place held = { place->address,
					   table_intern(&script->profile.locations, &key),
					   place->is_return };

		if (held.location == TABLE_NONE ||
		    !array_append(&script->places, &held, 1, sizeof(held)))
			return false;
	}
	return true;
}

static bool hold_sample(struct script *script, const struct record *record)
{
	struct session *session = &script->session;
	struct task *task = tasks_get(&session->tasks, record->pid, record->tid);
	const struct event *event = recording_event(session->recording, record->event);
	uint64_t contents = event->attr.sample_type;
	struct held_sample sample = {
		.context = { record->event, task ? session_comm(session, task) : 0, record->pid,
			     record->tid, record->cpu },
		.fields = script->options->fields,
		.raw_start = script->raws.count,
		.time = record->time,
		.period = record->sample.period,
		.has_chain = (contents & SAMPLE_CALLCHAIN) && !script->options->hide_stacks,
	};

	script->sampled = true;
	if (!window_admits(&script->window, &script->view->time, record->time) ||
	    !view_admits(script->view, &script->profile, &sample.context))
		return true;
	stack_of_sample(script->stack, session, task, record,
			sample.has_chain && (script->options->fields & FIELD_IP));
	sample.depth = script->stack->depth;
	sample.has_chain |= script->view->inlines;
	if (event->format && (sample.fields & FIELD_TRACE))
		sample.raw_size = (uint32_t)record->sample.raw.size;
	/* As in perf, a tracepoint shows its fields in place of the period and a lone address. */
	if (event->format && sample.fields == DEFAULT_FIELDS)
		sample.fields &= ~(FIELD_PERIOD | (sample.has_chain ? 0 : FIELD_IP));
	return hold_places(script) &&
	       array_append(&script->raws, record->sample.raw.data, sample.raw_size, 1) &&
	       array_append(&script->samples, &sample, 1, sizeof(sample));
}

static bool take_record(void *context, const struct record *record)
{
	struct script *script = context;

	if (record->type != RECORD_SAMPLE) {
		session_update(&script->session, record);
	} else if (!hold_sample(script, record)) {
		script_flush(script);
		script->failed = true;
	} else if (script->samples.count * sizeof(struct held_sample) +
			   script->places.count * sizeof(struct held_place) + script->raws.count >=
		   script->batch_size) {
		script_flush(script);
	}
	return !script->failed && !script->out->error;
}

struct record_sink script_sink(struct script *script)
{
	return (struct record_sink){ take_record, script };
}
