/* Only what some sample refers to is written. The strings come last, where they pack best. */
#include <stdlib.h>
#include <string.h>

#include "base/out.h"
#include "base/text.h"
#include "report/format/pprof/delays.h"
#include "report/format/pprof/pprof.h"
#include "report/format/pprof/writer.h"

enum {
	GZIP_WINDOW = 15 + 16,
	MEMORY_LEVEL = 8
};

static void write_event(struct writer *writer, const struct totals *event, bool is_main)
{
	const uint64_t totals[] = { event->is_clock, event->samples,	 event->weight,
				    event->kernel,   event->idle,	 event->cut,
				    event->unplaced, event->cut_by_copy, event->off_cpu,
				    event->thinned,  event->unsampled };
	const char *name = event->off_cpu		? "wall"
			   : is_main && event->is_clock ? "cpu"
							: event->name;
	char samples[256];

	text_format(samples, sizeof(samples), is_main ? "samples" : "%s_samples", event->name);
	put_text(writer, TYPE_NAME, samples);
	put_text(writer, TYPE_UNIT, "count");
	pprof_emit(writer, PROFILE_SAMPLE_TYPE);
	put_text(writer, TYPE_NAME, name);
	put_text(writer, TYPE_UNIT, event->is_clock ? "nanoseconds" : "count");
	pprof_emit(writer, PROFILE_SAMPLE_TYPE);
	if (is_main)
		proto_number(&writer->field, PROFILE_DEFAULT_TYPE, number_of(writer, name));
	put_text(writer, EVENT_NAME, event->name);
	for (uint32_t i = 0; i < ARRAY_SIZE(totals); i++)
		put(writer, EVENT_IS_CLOCK + i, totals[i]);
	pprof_emit(writer, PROFILE_EVENT);
}

static void write_capture(struct writer *writer)
{
	const struct profile *profile = writer->profile;

	put(writer, CAPTURE_VERSION, PPROF_VERSION);
	put_string(writer, CAPTURE_MACHINE, profile->machine);
	put_string(writer, CAPTURE_RELEASE, profile->release);
	put(writer, CAPTURE_LOST, profile->lost);
	put(writer, CAPTURE_THROTTLES, profile->throttles);
	put(writer, CAPTURE_HAS_STACKS, profile->has_stacks);
	put(writer, CAPTURE_COUNT_UNIT, profile->count_unit);
	put(writer, CAPTURE_WINDOW_FROM, profile->window_from);
	put(writer, CAPTURE_WINDOW_TO, profile->window_to);
	proto_number(&writer->field, PROFILE_DURATION, profile->duration);
	pprof_emit(writer, PROFILE_CAPTURE);
	for (uint32_t i = 0; i < profile->events.count; i++)
		write_event(writer, profile_event(profile, i), i == view_main_event(profile));
}

static void put_label(struct writer *writer, const char *key, enum pprof_field field,
		      uint64_t value)
{
	proto_number(&writer->part, LABEL_KEY, number_of(writer, key));
	/* pprof drops a label of 0 that has no unit, and takes the key for a missing unit. */
	proto_number(&writer->part, value ? field : LABEL_UNIT,
		     value ? value : number_of(writer, key));
	proto_nest(&writer->message, SAMPLE_LABEL, &writer->part);
}

static void put_context(struct writer *writer, const struct context *context)
{
	put_label(writer, "comm", LABEL_TEXT,
		  number_of(writer, profile_string(writer->profile, context->comm)));
	if (context->process)
		put_label(writer, "process", LABEL_TEXT,
			  number_of(writer, profile_string(writer->profile, context->process)));
	if (context->activity)
		put_label(writer, "context", LABEL_TEXT,
			  number_of(writer, activity_name(context->activity)));
	if (context->delay)
		put_label(writer, "delay", LABEL_NUMBER, context->delay);
	if (context->pid != UINT32_MAX)
		put_label(writer, "pid", LABEL_NUMBER, context->pid);
	for (uint32_t i = 0; i < key_count; i++) {
		const struct sort_key *key = &key_table[i];

		if (key->if_not_saved && view_has(writer->view, i) &&
		    key_get(key, context) != UINT32_MAX)
			put_label(writer, key->name, LABEL_NUMBER, key_get(key, context));
	}
}

static void write_sample(struct writer *writer, const struct count *count)
{
	const struct profile *profile = writer->profile;
	struct path path = { count->path, count->location };
	uint64_t samples = count->is_correction ? proto_zigzag(count->samples) : count->samples;
	uint64_t weight = count->is_correction ? proto_zigzag(count->weight) : count->weight;
	const struct context *context;
	struct step steps[STEP_LIMIT];
	uint32_t whose, depth = profile_steps(profile, count, steps, &whose);

	if (!view_admits_stack(writer->view, profile, steps, depth))
		return;
	context = profile_context(profile, whose);
	for (; path.parent != TABLE_NONE; path = *profile_path(profile, path.parent)) {
		writer->used[path.location] = true;
		proto_varint(&writer->part, path.location + 1);
	}
	proto_nest(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	put_context(writer, context);
	for (uint32_t i = 0; i < profile->events.count; i++) {
		proto_varint(&writer->part, i == context->event ? samples : 0);
		proto_varint(&writer->part, i == context->event ? weight : 0);
	}
	proto_nest(&writer->message, SAMPLE_VALUES, &writer->part);
	pprof_emit(writer, count->is_correction ? PROFILE_CORRECTION : PROFILE_SAMPLE);
}

static void write_thread(struct writer *writer, const struct thread *thread)
{
	const struct profile *profile = writer->profile;

	for (uint32_t number = thread->stack; number;) {
		const struct link *link = threads_link(&profile->threads, number);

		writer->used[link->location] = true;
		proto_varint(&writer->part, link->location + 1);
		number = link->caller;
	}
	proto_nest(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		uint32_t value = thread->facts[fact];

		if (value && fact_kinds[fact].is_text)
			put_label(writer, fact_kinds[fact].name, LABEL_TEXT,
				  number_of(writer, profile_string(profile, value)));
		else if (value)
			put_label(writer, fact_kinds[fact].name, LABEL_NUMBER, value);
	}
	for (uint32_t i = 0; i < 2 * profile->events.count; i++)
		proto_varint(&writer->part, i < 2);
	proto_nest(&writer->message, SAMPLE_VALUES, &writer->part);
	pprof_emit(writer, PROFILE_SAMPLE);
}

/* proto3 refuses a string that is not UTF-8, so its own bytes go into a field of ours. */
static void write_string(struct writer *writer, uint32_t index)
{
	const char *text = strings_get(&writer->strings, index);
	bool is_escaped = false;

	for (const char *at = text; *at;) {
		size_t length = printable_length(at);

		if (length)
			bytes_add(&writer->message, at, length);
		else
			bytes_printf(&writer->message, "\\x%02x", (uint8_t)*at);
		is_escaped |= !length;
		at += MAX(length, 1);
	}
	pprof_emit(writer, PROFILE_STRING);
	if (!is_escaped)
		return;
	put(writer, RAW_INDEX, index);
	bytes_add(&writer->part, text, strlen(text));
	proto_nest(&writer->message, RAW_BYTES, &writer->part);
	pprof_emit(writer, PROFILE_RAW_STRING);
}

static void write_all(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	uint32_t thread_count = profile->threads.all.count;

	write_capture(writer);
	pprof_write_delays(writer);
	for (uint32_t i = 0; i < thread_count && is_going(writer); i++)
		write_thread(writer, threads_at(&profile->threads, i));
	for (uint32_t i = 0; !thread_count && i < profile->counts.count && is_going(writer); i++)
		write_sample(writer, profile_count_at(profile, i));
	pprof_write_code(writer);
	for (uint32_t i = 0; i <= writer->strings.table.count && is_going(writer); i++)
		write_string(writer, i);
	pprof_finish(writer);
}

bool pprof_write(struct bytes *out, const struct view *view, const struct profile *profile,
		 uint64_t limit)
{
	struct writer writer = { .view = view,
				 .profile = profile,
				 .out = out,
				 .limit = limit,
				 .functions = TABLE_OF_KEYS(struct filed_function),
				 .extents = calloc(profile->objects.count,
						   sizeof(struct object_extent)),
				 .used = calloc(profile->locations.count, sizeof(bool)) };

	bytes_clear(out);
	out->failed = !writer.extents || !writer.used ||
		      deflateInit2(&writer.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				   MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
	if (!out->failed)
		write_all(&writer);
	deflateEnd(&writer.stream);
	bytes_free(&writer.field);
	bytes_free(&writer.message);
	bytes_free(&writer.part);
	strings_free(&writer.strings);
	table_free(&writer.functions);
	free(writer.extents);
	free(writer.used);
	return is_going(&writer);
}

const struct format format_pprof = {
	.name = "pprof",
	.detail = DETAIL_SYMBOLS | DETAIL_LINES | DETAIL_INLINES | DETAIL_PATHS | DETAIL_IDENTITY,
	.is_capture = true,
	.encode = pprof_write,
};
