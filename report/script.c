#include "report/script.h"

#include <stdlib.h>

#include "report/names.h"
#include "report/prune.h"
#include "report/script_write.h"

/* Batches start small, so that the first lines come at once. */
enum {
	FIRST_BATCH = 256 << 10,
	LARGEST_BATCH = 16 << 20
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

	return (view_detail(script->view, false) & ~(uint32_t)DETAIL_STARTS) |
	       (fields & FIELD_SYM ? DETAIL_SYMBOLS : 0) |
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
		const struct location *own = profile_location(&script->profile, places->location);

		if (!own->frame && (script->options->fields & FIELD_SYM))
			dsos_at(&script->session.dsos, own->object)->unnamed_samples++;
		script_write_sample(script, &samples[i], places);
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
	script->admitted++;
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
