/* The part of a pprof file that describes code: mappings, functions and locations. */
#include <string.h>

#include "base/text.h"
#include "report/format/pprof/reading.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
	MAPPING_SIZE = 256, /* without its path */
	MAPPINGS_LIMIT = 64 << 20
};

static bool remember(struct reading *reading, struct known known)
{
	struct known *slot = table_get(&reading->known, &known);

	if (slot)
		*slot = known;
	return have_memory(reading, slot);
}

const struct known *pprof_recall(const struct reading *reading, enum pprof_field kind, uint64_t id)
{
	uint32_t index = table_find(&reading->known, &(struct known){ .id = id, .kind = kind });

	return index == TABLE_NONE ? NULL : table_at(&reading->known, index);
}

bool pprof_add_first_objects(struct profile *profile)
{
	struct object first[] = {
		{ .name = strings_add(&profile->strings, "[unknown]"), .is_unknown = true },
		{ .name = strings_add(&profile->strings, KERNEL_PATH),
		  .identity.kind = DSO_KERNEL,
		  .is_kernel = true },
	};

	return array_append(&profile->objects, first, ARRAY_SIZE(first), sizeof(*first));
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

static struct dso_identity read_identity(struct reading *reading,
					 const struct proto_numbers *mapping, const char *path)
{
	uint64_t kind = reading->version ? mapping->ours[0] : *path == '/' ? DSO_FILE : DSO_UNKNOWN;
	struct dso_identity identity = {
		.kind = kind <= DSO_REMARK ? (enum dso_kind)kind : DSO_UNKNOWN,
		.code_hash = mapping->ours[MAPPING_CODE_HASH - MAPPING_KIND],
		.build_id = parse_build_id(text_at(reading, mapping->low[MAPPING_BUILD_ID])),
	};

	if (kind == DSO_KERNEL)
		identity.anchor_address = mapping->low[MAPPING_START];
	else if (kind == DSO_MODULE)
		identity.module_start = mapping->low[MAPPING_START];
	return identity;
}

bool pprof_read_mapping(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers mapping = proto_read_numbers(field->contents);
	const char *path = text_at(reading, mapping.low[MAPPING_PATH]);
	struct profile *profile = reading->profile;
	struct object object = {
		.name = string_at(reading, mapping.ours[MAPPING_NAME - MAPPING_KIND]),
		.path = string_at(reading, mapping.low[MAPPING_PATH]),
		.identity = read_identity(reading, &mapping, path),
		.code_offset = mapping.low[MAPPING_OFFSET],
	};
	struct known known = { .id = mapping.low[ANY_ID],
			       .kind = PROFILE_MAPPING,
			       .index = profile->objects.count,
			       .number = mapping.low[MAPPING_OFFSET] - mapping.low[MAPPING_START] };

	reading->mapping_bytes += MAPPING_SIZE + strlen(path);
	if (reading->mapping_bytes > MAPPINGS_LIMIT)
		return false;
	if (starts_with(path, KERNEL_PATH))
		path = KERNEL_PATH;
	if (!object.name)
		object.name = strings_add(&profile->strings, *path ? base_name(path) : "[unknown]");
	object.is_kernel =
		dso_kind_is_kernel(object.identity.kind) || starts_with(path, KERNEL_PATH);
	if (object.identity.kind == DSO_KERNEL)
		*profile_object(profile, known.index = OBJECT_KERNEL) = object;
	else if (!have_memory(reading, array_append(&profile->objects, &object, 1, sizeof(object))))
		return false;
	return remember(reading, known);
}

bool pprof_read_function(struct reading *reading, const struct proto_field *field)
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
		lines[count].function =
			pprof_recall(reading, PROFILE_FUNCTION, line.low[LINE_FUNCTION]);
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
				       &(struct source_line){ known->file, lines[i].number }))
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

/* In another program's file, functions may share an address, as JIT code does, or have none. */
static bool needs_own_place(const struct profile *profile, const struct location *location,
			    uint64_t address)
{
	uint32_t index = table_find(&profile->locations, location);

	return location->frame &&
	       (!address || (index != TABLE_NONE &&
			     profile_location(profile, index)->frame != location->frame));
}

bool pprof_read_location(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers numbers = proto_read_numbers(field->contents);
	const struct known *mapping =
		pprof_recall(reading, PROFILE_MAPPING, numbers.low[LOCATION_MAPPING]);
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
	else if (!reading->version &&
		 needs_own_place(profile, &location, numbers.low[LOCATION_ADDRESS]))
		location = (struct location){ location.frame, OBJECT_UNKNOWN, GRAIN_FUNCTION,
					      location.frame };
	known.index = table_intern(&profile->locations, &location);
	if (!have_memory(reading, known.index != TABLE_NONE))
		return false;
	profile_location(profile, known.index)->frame = location.frame;
	return remember(reading, known);
}
