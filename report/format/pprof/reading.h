/* What the two halves of the pprof reader share. */
#ifndef REPORT_FORMAT_PPROF_READING_H
#define REPORT_FORMAT_PPROF_READING_H

#include "report/format/pprof/fields.h"
#include "report/format/pprof/pprof.h"
#include "report/format/pprof/proto.h"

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
	pprof_pruner *prune;
	uint32_t entry_limit; /* of paths and counts together, past which they are pruned */
	uint32_t type_count;
	size_t mapping_bytes; /* that the mappings so far will take as DSOs */
	uint32_t samples_at, weight_at; /* among the values of a file that is not ours */
	uint64_t default_type, version;
	uint32_t saved_keys; /* the set of those that some sample has a label for */
	uint8_t delay_count; /* of the worst waits in the file */
	uint8_t delay_numbers[WORST_DELAYS +
			      1]; /* ours for each of those; 0 if it is filtered out */
	bool out_of_memory;
};

/* False if the field is damaged, or if memory has run out. */
typedef bool field_reader(struct reading *reading, const struct proto_field *field);

static inline bool have_memory(struct reading *reading, bool have)
{
	reading->out_of_memory |= !have;
	return have;
}

static inline uint32_t string_at(const struct reading *reading, uint64_t index)
{
	return index < reading->strings.count ? ((const uint32_t *)reading->strings.items)[index]
					      : 0;
}

static inline const char *text_at(const struct reading *reading, uint64_t index)
{
	return profile_string(reading->profile, string_at(reading, index));
}

/* Gives the profile the objects that every one starts with. False without memory. */
bool pprof_add_first_objects(struct profile *profile);

/* Readers of fields, in the order in which they must be used. */
bool pprof_read_mapping(struct reading *reading, const struct proto_field *field);
bool pprof_read_function(struct reading *reading, const struct proto_field *field);
bool pprof_read_location(struct reading *reading, const struct proto_field *field);

/* NULL if no field of that KIND had the ID. */
const struct known *pprof_recall(const struct reading *reading, enum pprof_field kind, uint64_t id);

#endif
