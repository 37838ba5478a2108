#include "report/script_write.h"

#include "event/trace/print_fmt.h"
#include "report/view/label.h"

static void write_task(const struct script *script, const struct held_sample *sample)
{
	const char *comm = profile_string(&script->profile, sample->context.comm);
	const struct context *context = &sample->context;
	uint32_t fields = script->options->fields;
	struct out *out = script->out;

	if (fields & FIELD_COMM) {
		out_repeat(out, ' ', sample->has_chain ? 0 : 16 - (int64_t)name_width(comm));
		out_name(out, comm);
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
		out_name(out, event->name);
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
	out_name(script->out, *name ? name : "[unknown]");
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
				 &in_text);
		return;
	}
	out_name(out, label_object(profile, label_of_function(profile, step)));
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
		out_name(out, dso->path);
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

void script_write_sample(struct script *script, const struct held_sample *sample,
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
		print_fmt_write(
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
