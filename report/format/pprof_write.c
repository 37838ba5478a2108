/* Only what some sample refers to is written, and the strings come last, as they compress best so.
 */
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "report/format/pprof.h"
#include "report/format/pprof_fields.h"
#include "report/format/proto.h"

enum {
	GZIP_WINDOW = 15 + 16,
	MEMORY_LEVEL = 8,
	PAGE = 4096
};

/* pprof's functions have the file, where ours leave it to each frame. */
struct filed_function {
	uint32_t function, file;
	uint32_t object;
};

struct extent {
	uint64_t first, last;
	bool used, unnamed, has_lines;
};

struct writer {
	const struct view *view;
	const struct profile *profile;
	struct bytes *out;
	uint64_t limit;
	z_stream stream;
	struct bytes field, message, part; /* each goes into the one before it */
	struct strings strings;
	struct table functions;
	struct extent *extents; /* by object */
	bool *used; /* by location */
};

static bool is_going(const struct writer *writer)
{
	return !writer->out->failed && writer->out->array.count <= writer->limit;
}

static void compress_field(struct writer *writer, int flush)
{
	z_stream *stream = &writer->stream;
	uint8_t block[4096];

	writer->out->failed |= writer->field.failed;
	stream->next_in = writer->field.array.items;
	stream->avail_in = writer->field.array.count;
	do {
		stream->next_out = block;
		stream->avail_out = sizeof(block);
		deflate(stream, flush);
		bytes_add(writer->out, block, sizeof(block) - stream->avail_out);
	} while (!stream->avail_out);
	bytes_clear(&writer->field);
}

static void emit(struct writer *writer, enum pprof_field field)
{
	proto_nest(&writer->field, field, &writer->message);
	if (writer->field.array.count > PAGE)
		compress_field(writer, Z_NO_FLUSH);
}

static void put(struct writer *writer, enum pprof_field field, uint64_t value)
{
	proto_number(&writer->message, field, value);
}

static uint32_t number_of(struct writer *writer, const char *text)
{
	uint32_t number = strings_add(&writer->strings, text);

	writer->out->failed |= !number && text && *text;
	return number;
}

static void put_text(struct writer *writer, enum pprof_field field, const char *text)
{
	put(writer, field, number_of(writer, text));
}

static void put_string(struct writer *writer, enum pprof_field field, uint32_t string)
{
	put_text(writer, field, profile_string(writer->profile, string));
}

static void write_event(struct writer *writer, const struct totals *event, bool is_main)
{
	const uint64_t totals[] = { event->is_clock, event->samples,	event->weight,
				    event->kernel,   event->idle,	event->cut,
				    event->unplaced, event->cut_by_copy };
	const char *name = is_main && event->is_clock ? "cpu" : event->name;
	char samples[256];

	text_format(samples, sizeof(samples), is_main ? "samples" : "%s_samples", event->name);
	put_text(writer, TYPE_NAME, samples);
	put_text(writer, TYPE_UNIT, "count");
	emit(writer, PROFILE_SAMPLE_TYPE);
	put_text(writer, TYPE_NAME, name);
	put_text(writer, TYPE_UNIT, event->is_clock ? "nanoseconds" : "count");
	emit(writer, PROFILE_SAMPLE_TYPE);
	if (is_main)
		proto_number(&writer->field, PROFILE_DEFAULT_TYPE, number_of(writer, name));
	put_text(writer, EVENT_NAME, event->name);
	for (uint32_t i = 0; i < ARRAY_SIZE(totals); i++)
		put(writer, EVENT_IS_CLOCK + i, totals[i]);
	emit(writer, PROFILE_EVENT);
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
	emit(writer, PROFILE_CAPTURE);
	for (uint32_t i = 0; i < profile->events.count; i++)
		write_event(writer, profile_event(profile, i), i == view_main_event(profile));
}

static void put_label(struct writer *writer, const char *key, enum pprof_field field,
		      uint64_t value)
{
	proto_number(&writer->part, LABEL_KEY, number_of(writer, key));
	proto_number(&writer->part, field, value);
	proto_nest(&writer->message, SAMPLE_LABEL, &writer->part);
}

static void put_context(struct writer *writer, const struct context *context)
{
	put_label(writer, "comm", LABEL_TEXT,
		  number_of(writer, profile_string(writer->profile, context->comm)));
	if (context->pid != UINT32_MAX)
		put_label(writer, "pid", LABEL_NUMBER, context->pid);
	if (view_has(writer->view, KEY_TID) && context->tid != UINT32_MAX)
		put_label(writer, "tid", LABEL_NUMBER, context->tid);
	if (view_has(writer->view, KEY_CPU) && context->cpu != UINT32_MAX)
		put_label(writer, "cpu", LABEL_NUMBER, context->cpu);
}

static void write_sample(struct writer *writer, const struct count *count)
{
	const struct profile *profile = writer->profile;
	struct path path = { count->path, count->location };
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
		proto_varint(&writer->part, i == context->event ? count->samples : 0);
		proto_varint(&writer->part, i == context->event ? count->weight : 0);
	}
	proto_nest(&writer->message, SAMPLE_VALUES, &writer->part);
	emit(writer, PROFILE_SAMPLE);
}

static void put_line(struct writer *writer, uint32_t function, struct source source,
		     uint32_t object)
{
	struct filed_function key = { function, source.file, object };
	uint32_t index = table_intern(&writer->functions, &key);

	writer->out->failed |= index == TABLE_NONE;
	proto_number(&writer->part, LINE_FUNCTION, index + 1);
	proto_number(&writer->part, LINE_NUMBER, source.line);
	proto_nest(&writer->message, LOCATION_LINE, &writer->part);
}

/* Only a module's addresses differ from its offsets. */
static uint64_t base_of(const struct object *object)
{
	return object->kind == OBJECT_IS_MODULE ? object->start : 0;
}

static void write_location(struct writer *writer, uint32_t index)
{
	const struct profile *profile = writer->profile;
	const struct location *location = profile_location(profile, index);
	struct extent *extent = &writer->extents[location->object];
	uint32_t number = location->frame;

	put(writer, ANY_ID, index + 1);
	put(writer, LOCATION_MAPPING, location->object);
	if (location->grain <= GRAIN_FUNCTION) {
		put(writer, LOCATION_ADDRESS,
		    base_of(profile_object(profile, location->object)) + location->offset);
		extent->first =
			extent->last ? MIN(extent->first, location->offset) : location->offset;
		extent->last = MAX(extent->last, location->offset);
		extent->unnamed |= !number;
	}
	extent->used = true;
	put(writer, LOCATION_IS_FOLDED,
	    location->grain == GRAIN_FUNCTION || location->grain == GRAIN_OBJECT);
	if (location->grain == GRAIN_OBJECT)
		number = profile_location(profile, MARKER_PRUNED)->frame;
	for (; number; number = profile_frame(profile, number)->outer) {
		const struct frame *frame = profile_frame(profile, number);

		extent->has_lines |= frame->source != 0;
		put_line(writer, frame->function,
			 frame->source ? *profile_source(profile, frame->source)
				       : (struct source){ 0 },
			 location->grain <= GRAIN_FUNCTION ? location->object : 0);
	}
	emit(writer, PROFILE_LOCATION);
}

static void write_function(struct writer *writer, uint32_t index)
{
	const struct filed_function *filed = table_at(&writer->functions, index);
	const struct function *function = profile_function(writer->profile, filed->function);

	put(writer, ANY_ID, index + 1);
	put_string(writer, FUNCTION_NAME, function->name);
	put_string(writer, FUNCTION_FILE, filed->file);
	put(writer, FUNCTION_START, function->start);
	if (function->object_name != profile_object(writer->profile, filed->object)->name)
		put_string(writer, FUNCTION_OWNER, function->object_name);
	emit(writer, PROFILE_FUNCTION);
}

static void write_mapping(struct writer *writer, uint32_t index)
{
	const struct object *object = profile_object(writer->profile, index);
	const struct extent *extent = &writer->extents[index];
	uint64_t offset = object->kind == OBJECT_IS_KERNEL   ? object->start
			  : object->kind == OBJECT_IS_MODULE ? 0
							     : extent->first / PAGE * PAGE;
	char id[BUILD_ID_TEXT];

	put(writer, ANY_ID, index);
	put(writer, MAPPING_START, base_of(object) + offset);
	put(writer, MAPPING_LIMIT, base_of(object) + MAX(extent->last, offset) + 1);
	put(writer, MAPPING_OFFSET, offset);
	put_string(writer, MAPPING_PATH, object->path);
	put_text(writer, MAPPING_BUILD_ID, build_id_text(&object->build_id, id));
	put(writer, MAPPING_HAS_FUNCTIONS,
	    !extent->unnamed || extent->has_lines || object->is_kernel);
	for (uint32_t field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		put(writer, field, extent->has_lines);
	put(writer, MAPPING_KIND, object->kind);
	if (strcmp(profile_string(writer->profile, object->name),
		   base_name(profile_string(writer->profile, object->path))) != 0)
		put_string(writer, MAPPING_NAME, object->name);
	put(writer, MAPPING_CODE_HASH, object->code_hash);
	emit(writer, PROFILE_MAPPING);
}

static void write_all(struct writer *writer)
{
	const struct profile *profile = writer->profile;

	write_capture(writer);
	for (uint32_t i = 0; i < profile->counts.count && is_going(writer); i++)
		write_sample(writer, profile_count_at(profile, i));
	for (uint32_t i = 0; i < profile->locations.count && is_going(writer); i++)
		if (writer->used[i])
			write_location(writer, i);
	for (uint32_t i = 0; i < writer->functions.count && is_going(writer); i++)
		write_function(writer, i);
	/* pprof takes the first mapping for the main program, so the kernel goes last. */
	for (uint32_t i = 0; i + 1 < profile->objects.count; i++) {
		uint32_t index = i + 2 < profile->objects.count ? i + 2 : 1;

		if (writer->extents[index].used)
			write_mapping(writer, index);
	}
	for (uint32_t i = 0; i <= writer->strings.table.count && is_going(writer); i++) {
		const char *text = strings_get(&writer->strings, i);

		bytes_add(&writer->message, text, strlen(text));
		emit(writer, PROFILE_STRING);
	}
	compress_field(writer, Z_FINISH);
}

bool pprof_write(struct bytes *out, const struct view *view, const struct profile *profile,
		 uint64_t limit)
{
	struct writer writer = { .view = view,
				 .profile = profile,
				 .out = out,
				 .limit = limit,
				 .functions = TABLE_OF_KEYS(struct filed_function),
				 .extents = calloc(profile->objects.count, sizeof(struct extent)),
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
