/* The part of a pprof file that describes code: locations, functions and mappings. */
#include <string.h>

#include "base/text.h"
#include "report/format/pprof/writer.h"

enum {
	PAGE = 4096,
	FILE_BASE = 1 << 28
};

static void put_line(struct writer *writer, uint32_t function, struct source_line source,
		     uint32_t object)
{
	struct filed_function key = { function, source.file, object };
	uint32_t index = table_intern(&writer->functions, &key);

	writer->out->failed |= index == TABLE_NONE;
	proto_number(&writer->part, LINE_FUNCTION, index + 1);
	proto_number(&writer->part, LINE_NUMBER, source.line);
	proto_nest(&writer->message, LOCATION_LINE, &writer->part);
}

/*
 * What an object's addresses exceed its offsets by. A file is moved as a loader would move it,
 * since pprof takes a mapping that starts at its own offset for a kernel's.
 */
static uint64_t base_of(const struct object *object)
{
	if (object->identity.kind == DSO_FILE)
		return FILE_BASE;
	return object->identity.kind == DSO_MODULE ? object->identity.module_start : 0;
}

/* `go tool pprof` ignores the offset, and takes a mapping to start where the file's code does. */
static uint64_t offset_of(const struct object *object, const struct object_extent *extent)
{
	switch (object->identity.kind) {
	case DSO_KERNEL:
		return object->identity.anchor_address;
	case DSO_MODULE:
		return 0;
	case DSO_FILE:
		return MIN(object->code_offset, extent->first) / PAGE * PAGE;
	default:
		return extent->first / PAGE * PAGE;
	}
}

static void write_location(struct writer *writer, uint32_t index)
{
	const struct profile *profile = writer->profile;
	const struct location *location = profile_location(profile, index);
	struct object_extent *extent = &writer->extents[location->object];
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
				       : (struct source_line){ 0 },
			 location->grain <= GRAIN_FUNCTION ? location->object : 0);
	}
	pprof_emit(writer, PROFILE_LOCATION);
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
	pprof_emit(writer, PROFILE_FUNCTION);
}

static void write_mapping(struct writer *writer, uint32_t index)
{
	const struct object *object = profile_object(writer->profile, index);
	const struct object_extent *extent = &writer->extents[index];
	uint64_t offset = offset_of(object, extent);
	char id[BUILD_ID_TEXT];

	put(writer, ANY_ID, index);
	put(writer, MAPPING_START, base_of(object) + offset);
	put(writer, MAPPING_LIMIT, base_of(object) + MAX(extent->last, offset) + 1);
	put(writer, MAPPING_OFFSET, offset);
	put_string(writer, MAPPING_PATH, object->path);
	put_text(writer, MAPPING_BUILD_ID, build_id_text(&object->identity.build_id, id));
	put(writer, MAPPING_HAS_FUNCTIONS,
	    !extent->unnamed || extent->has_lines || object->is_kernel);
	for (uint32_t field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		put(writer, field, extent->has_lines);
	put(writer, MAPPING_KIND, object->identity.kind);
	if (strcmp(profile_string(writer->profile, object->name),
		   base_name(profile_string(writer->profile, object->path))) != 0)
		put_string(writer, MAPPING_NAME, object->name);
	put(writer, MAPPING_CODE_HASH, object->identity.code_hash);
	pprof_emit(writer, PROFILE_MAPPING);
}

void pprof_write_code(struct writer *writer)
{
	const struct profile *profile = writer->profile;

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
}
