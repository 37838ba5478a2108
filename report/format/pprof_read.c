/* Fields may come in any order, so each kind is read in a pass of its own, after those it needs. */
#include <string.h>

#include "base/text.h"
#include "report/format/pprof.h"
#include "report/format/pprof_fields.h"
#include "report/format/proto.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* What a mapping, function or location with an ID became. */
struct known {
	uint64_t id;
	uint32_t kind; /* the field that it is */
	uint32_t index; /* of an object or location; for a function, its name */
	uint32_t file, owner;
	uint64_t number; /* a function's start; what to add to a mapping's addresses */
};

struct reading {
	const struct view *view;
	struct profile *profile;
	struct array strings; /* of uint32_t: the profile's number for each of the file's */
	struct table known;
	uint32_t type_count;
	uint32_t samples_at, weight_at; /* among the values of a file that is not ours */
	uint64_t default_type, version;
	bool out_of_memory;
};

/* False if the field is damaged, or if memory has run out. */
typedef bool field_reader(struct reading *reading, const struct proto_field *field);

static bool have_memory(struct reading *reading, bool have)
{
	reading->out_of_memory |= !have;
	return have;
}

static uint32_t string_at(const struct reading *reading, uint64_t index)
{
	return index < reading->strings.count ? ((const uint32_t *)reading->strings.items)[index]
					      : 0;
}

static const char *text_at(const struct reading *reading, uint64_t index)
{
	return profile_string(reading->profile, string_at(reading, index));
}

static bool remember(struct reading *reading, struct known known)
{
	struct known *slot = table_get(&reading->known, &known);

	if (slot)
		*slot = known;
	return have_memory(reading, slot);
}

static const struct known *recall(const struct reading *reading, enum pprof_field kind, uint64_t id)
{
	uint32_t index = table_find(&reading->known, &(struct known){ .id = id, .kind = kind });

	return index == TABLE_NONE ? NULL : table_at(&reading->known, index);
}

static bool read_text(struct reading *reading, const struct proto_field *field)
{
	const struct reader *text = &field->contents;
	uint32_t number =
		strings_add_bytes(&reading->profile->strings, (const char *)text->data, text->size);

	return have_memory(reading,
			   (number || !text->size || !text->data[0]) &&
				   array_append(&reading->strings, &number, 1, sizeof(number)));
}

static bool read_capture(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers capture = proto_read_numbers(field->contents);
	struct profile *profile = reading->profile;

	reading->version = capture.low[CAPTURE_VERSION];
	profile->machine = string_at(reading, capture.low[CAPTURE_MACHINE]);
	profile->release = string_at(reading, capture.low[CAPTURE_RELEASE]);
	profile->lost = capture.low[CAPTURE_LOST];
	profile->throttles = capture.low[CAPTURE_THROTTLES];
	profile->has_stacks = capture.low[CAPTURE_HAS_STACKS];
	return reading->version <= PPROF_VERSION;
}

static bool read_event(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers event = proto_read_numbers(field->contents);
	struct totals totals = { .name = text_at(reading, event.low[EVENT_NAME]),
				 .is_clock = event.low[EVENT_IS_CLOCK],
				 .samples = event.low[EVENT_SAMPLES],
				 .weight = event.low[EVENT_WEIGHT],
				 .kernel = event.low[EVENT_KERNEL],
				 .idle = event.low[EVENT_IDLE],
				 .cut = event.low[EVENT_CUT],
				 .cut_by_copy = event.low[EVENT_CUT_BY_COPY],
				 .unplaced = event.low[EVENT_UNPLACED] };

	return reading->version && reading->profile->events.count < PPROF_EVENT_LIMIT &&
	       have_memory(reading,
			   array_append(&reading->profile->events, &totals, 1, sizeof(totals)));
}

static bool read_default_type(struct reading *reading, const struct proto_field *field)
{
	reading->default_type = field->value;
	return true;
}

/* Of another program's file we show the default value, as pprof does. */
static bool read_type(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers type = proto_read_numbers(field->contents);
	struct array *events = &reading->profile->events;
	uint32_t index = reading->type_count++;

	if (reading->version)
		return true;
	if (!index && !strcmp(text_at(reading, type.low[TYPE_UNIT]), "count"))
		reading->samples_at = 0;
	if (index && reading->default_type && reading->default_type != type.low[TYPE_NAME])
		return true;
	reading->weight_at = index;
	if (!events->count && !have_memory(reading, array_push(events, sizeof(struct totals))))
		return false;
	*profile_event(reading->profile, 0) =
		(struct totals){ .name = text_at(reading, type.low[TYPE_NAME]),
				 .is_clock = !strcmp(text_at(reading, type.low[TYPE_UNIT]),
						     "nanoseconds") };
	return true;
}

static struct build_id parse_build_id(const char *text)
{
	struct build_id id = { 0 };
	uint64_t byte;

	for (; text[0] && text[1] && id.size < BUILD_ID_LIMIT; text += 2) {
		const char pair[] = { text[0], text[1], '\0' }, *rest = pair;

		if (!scan_hex(&rest, &byte) || *rest)
			return (struct build_id){ 0 };
		id.bytes[id.size++] = (uint8_t)byte;
	}
	return id;
}

static bool read_mapping(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers mapping = proto_read_numbers(field->contents);
	const char *path = text_at(reading, mapping.low[MAPPING_PATH]);
	struct profile *profile = reading->profile;
	uint64_t kind = reading->version ? mapping.ours[0] : *path == '/' ? OBJECT_IS_FILE : 0;
	struct object object = {
		.name = string_at(reading, mapping.ours[MAPPING_NAME - MAPPING_KIND]),
		.path = string_at(reading, mapping.low[MAPPING_PATH]),
		.kind = kind <= OBJECT_IS_KERNEL_CODE ? (uint8_t)kind : OBJECT_IS_OTHER,
		.start = mapping.low[MAPPING_START],
		.code_hash = mapping.ours[MAPPING_CODE_HASH - MAPPING_KIND],
		.build_id = parse_build_id(text_at(reading, mapping.low[MAPPING_BUILD_ID])),
	};
	struct known known = { .id = mapping.low[ANY_ID],
			       .kind = PROFILE_MAPPING,
			       .index = profile->objects.count,
			       .number = mapping.low[MAPPING_OFFSET] - object.start };

	if (!object.name)
		object.name = strings_add(&profile->strings, *path ? base_name(path) : "[unknown]");
	object.is_kernel = object.kind >= OBJECT_IS_KERNEL || starts_with(path, KERNEL_PATH);
	if (object.kind == OBJECT_IS_KERNEL)
		*profile_object(profile, known.index = OBJECT_KERNEL) = object;
	else if (!have_memory(reading, array_append(&profile->objects, &object, 1, sizeof(object))))
		return false;
	return remember(reading, known);
}

static bool read_function(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers function = proto_read_numbers(field->contents);

	return remember(
		reading,
		(struct known){ function.low[ANY_ID], PROFILE_FUNCTION,
				string_at(reading, function.low[FUNCTION_NAME]),
				string_at(reading, function.low[FUNCTION_FILE]),
				string_at(reading, function.ours[FUNCTION_OWNER - FUNCTION_START]),
				function.ours[0] });
}

/* The lines of a location come innermost first, and frames are added outermost first. */
static bool read_lines(struct reading *reading, struct reader message, struct location *location)
{
	const struct object *object = profile_object(reading->profile, location->object);
	struct line {
		const struct known *function;
		uint32_t number;
	} lines[STACK_LIMIT];
	struct proto_field field;
	uint32_t count = 0;

	while (proto_next(&message, &field) && count < STACK_LIMIT) {
		struct proto_numbers line;

		if (field.number != LOCATION_LINE)
			continue;
		line = proto_read_numbers(field.contents);
		lines[count].function = recall(reading, PROFILE_FUNCTION, line.low[LINE_FUNCTION]);
		lines[count].number = (uint32_t)line.low[LINE_NUMBER];
		count += lines[count].function != NULL;
	}
	for (uint32_t i = count; i--;) {
		const struct known *known = lines[i].function;
		struct function function = { known->number, known->index,
					     known->owner ? known->owner : object->name,
					     (object->is_kernel ? FUNCTION_KERNEL : 0) |
						     (i + 1 < count ? FUNCTION_INLINED : 0),
					     0 };

		if (!profile_add_frame(reading->profile, location, &function,
				       &(struct source){ known->file, lines[i].number }))
			return have_memory(reading, false);
	}
	return true;
}

/* Which marker LOCATION has the name of; MARKER_COUNT if none. */
static uint32_t marker_of(const struct profile *profile, const struct location *location)
{
	uint32_t marker = 0;

	while (marker < MARKER_COUNT &&
	       (!location->frame ||
		profile_function(profile, profile_frame(profile, location->frame)->function)
				->name != profile_function(profile, marker)->name))
		marker++;
	return marker;
}

static bool read_location(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers numbers = proto_read_numbers(field->contents);
	const struct known *mapping =
		recall(reading, PROFILE_MAPPING, numbers.low[LOCATION_MAPPING]);
	struct location location = {
		numbers.low[LOCATION_ADDRESS] + (mapping ? mapping->number : 0),
		mapping ? mapping->index : OBJECT_UNKNOWN,
		numbers.low[LOCATION_IS_FOLDED] ? GRAIN_FUNCTION : GRAIN_ADDRESS, 0
	};
	struct known known = { .id = numbers.low[ANY_ID], .kind = PROFILE_LOCATION };
	struct profile *profile = reading->profile;

	if (!read_lines(reading, field->contents, &location))
		return false;
	known.index = marker_of(profile, &location);
	if (known.index < MARKER_COUNT && location.grain == GRAIN_ADDRESS)
		return remember(reading, known);
	if (known.index < MARKER_COUNT)
		location = (struct location){ 0, location.object, GRAIN_OBJECT, 0 };
	else if (!numbers.low[LOCATION_ADDRESS] && location.frame && !reading->version)
		location = (struct location){ location.frame, OBJECT_UNKNOWN, GRAIN_FUNCTION,
					      location.frame };
	known.index = table_intern(&profile->locations, &location);
	if (!have_memory(reading, known.index != TABLE_NONE))
		return false;
	profile_location(profile, known.index)->frame = location.frame;
	return remember(reading, known);
}

struct sample {
	struct context context;
	uint32_t stack[STACK_LIMIT + 1], depth;
	uint32_t value_count;
	uint64_t samples, weight;
};

static void take_label(const struct reading *reading, struct reader message,
		       struct context *context)
{
	struct proto_numbers label = proto_read_numbers(message);
	const char *key = text_at(reading, label.low[LABEL_KEY]);
	uint32_t number = (uint32_t)label.low[LABEL_NUMBER];

	if (!strcmp(key, "comm"))
		context->comm = string_at(reading, label.low[LABEL_TEXT]);
	else if (!strcmp(key, "pid"))
		context->pid = number;
	else if (!strcmp(key, "tid"))
		context->tid = number;
	else if (!strcmp(key, "cpu"))
		context->cpu = number;
}

static void take_value(const struct reading *reading, uint64_t value, struct sample *sample)
{
	uint32_t index = sample->value_count++;

	if (reading->version && value && index / 2 < reading->profile->events.count) {
		sample->context.event = index / 2;
		*(index % 2 ? &sample->weight : &sample->samples) = value;
	}
	/* A negative value, as in a difference of profiles, has no share. */
	if (reading->version || value > INT64_MAX)
		return;
	if (index == reading->weight_at)
		sample->weight = value;
	if (index == reading->samples_at)
		sample->samples = value;
}

static bool take_location(const struct reading *reading, uint64_t id, struct sample *sample)
{
	const struct known *known = recall(reading, PROFILE_LOCATION, id);

	if (known && sample->depth <= STACK_LIMIT) {
		sample->stack[sample->depth] =
			sample->depth < STACK_LIMIT ? known->index : MARKER_CUT;
		sample->depth++;
	}
	return known != NULL;
}

static bool parse_sample(const struct reading *reading, struct reader message,
			 struct sample *sample)
{
	struct proto_field field;

	while (proto_next(&message, &field)) {
		if (field.number == SAMPLE_LABEL)
			take_label(reading, field.contents, &sample->context);
		while (field.number == SAMPLE_VALUES && reader_left(&field.contents))
			take_value(reading, read_uleb(&field.contents), sample);
		while (field.number == SAMPLE_LOCATIONS && reader_left(&field.contents))
			if (!take_location(reading, read_uleb(&field.contents), sample))
				return false;
	}
	return reader_ok(&message) && sample->value_count == reading->type_count;
}

static void add_to_totals(struct profile *profile, const struct sample *sample)
{
	const struct location *leaf = profile_location(profile, sample->stack[0]);
	struct totals *totals = profile_event(profile, 0);

	totals->samples += sample->samples;
	totals->weight += sample->weight;
	totals->kernel += profile_object(profile, leaf->object)->is_kernel ? sample->weight : 0;
	totals->unplaced += sample->depth ? 0 : sample->weight;
	profile->has_stacks |= sample->depth > 1;
}

static bool read_sample(struct reading *reading, const struct proto_field *field)
{
	struct profile *profile = reading->profile;
	struct sample sample;
	struct count *count;

	sample.context = (struct context){ 0, strings_add(&profile->strings, "?"), UINT32_MAX,
					   UINT32_MAX, UINT32_MAX };
	sample.stack[0] = sample.depth = sample.value_count = 0;
	sample.samples = !reading->version;
	sample.weight = 0;
	if (!parse_sample(reading, field->contents, &sample) || !profile->events.count)
		return false;
	if (!reading->version)
		add_to_totals(profile, &sample);
	if (!sample.depth || !view_admits(reading->view, profile, &sample.context))
		return true;
	view_narrow(reading->view, &sample.context);
	if (!have_memory(reading, profile_make_room(profile, sample.depth)))
		return false;
	count = profile_count(profile, &sample.context, sample.stack, sample.depth);
	count->samples += sample.samples;
	count->weight += sample.weight;
	return true;
}

static bool read_each(struct reading *reading, struct span data, uint32_t number,
		      field_reader *read)
{
	struct reader in = reader_of(data, false);
	struct proto_field field;

	while (proto_next(&in, &field))
		if (field.number == number && !read(reading, &field))
			return false;
	return reader_ok(&in);
}

bool pprof_recognize(struct span data)
{
	struct reader in = reader_of(data, false);
	struct proto_field field;
	bool has_strings = false;

	while (proto_next(&in, &field))
		has_strings |= field.number == PROFILE_STRING && !field.contents.size;
	return has_strings && reader_ok(&in);
}

static bool add_first_objects(struct profile *profile)
{
	struct object first[] = {
		{ .name = strings_add(&profile->strings, "[unknown]"), .is_unknown = true },
		{ .name = strings_add(&profile->strings, KERNEL_PATH),
		  .kind = OBJECT_IS_KERNEL,
		  .is_kernel = true },
	};

	return array_append(&profile->objects, first, ARRAY_SIZE(first), sizeof(*first));
}

bool pprof_read(struct span data, const char *name, const struct view *view,
		struct profile *profile, struct error *error)
{
	static const struct {
		uint8_t field;
		field_reader *read;
	} passes[] = {
		{ PROFILE_STRING, read_text },	     { PROFILE_CAPTURE, read_capture },
		{ PROFILE_EVENT, read_event },	     { PROFILE_DEFAULT_TYPE, read_default_type },
		{ PROFILE_SAMPLE_TYPE, read_type },  { PROFILE_MAPPING, read_mapping },
		{ PROFILE_FUNCTION, read_function }, { PROFILE_LOCATION, read_location },
		{ PROFILE_SAMPLE, read_sample },
	};
	struct reading reading = { .view = view,
				   .profile = profile,
				   .known = TABLE_OF(struct known, index),
				   .samples_at = UINT32_MAX };
	bool ok = have_memory(&reading, add_first_objects(profile));

	for (size_t i = 0; ok && i < ARRAY_SIZE(passes); i++)
		ok = read_each(&reading, data, passes[i].field, passes[i].read);
	array_free(&reading.strings);
	table_free(&reading.known);
	if (reading.out_of_memory)
		return fail_memory(error);
	if (reading.version > PPROF_VERSION)
		return fail(error, "%s: was written by a newer prof; read it with that", name);
	return (ok && profile->events.count) ||
	       fail(error, "%s: is a damaged pprof file; copy or capture it again", name);
}
