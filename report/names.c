#include "report/names.h"

#include "elf/lookup.h"
#include "report/prune.h"

struct naming {
	struct profile *profile;
	struct dsos *dsos;
};

static bool describe_objects(struct profile *profile, const struct dsos *dsos, uint32_t detail)
{
	while (profile->objects.count < dsos->all.count) {
		const struct dso *dso = dsos_at(dsos, profile->objects.count);
		struct object object = { .name = strings_add(&profile->strings, dso->name),
					 .is_kernel = dso_is_kernel(dso),
					 .is_unknown = !dso->number };

		if (detail & DETAIL_PATHS)
			object.path = strings_add(&profile->strings, dso->identity.path);
		if (!array_append(&profile->objects, &object, 1, sizeof(object)))
			return false;
	}
	return true;
}

static void attach_symbol(void *context, const struct query *query,
			  const struct symbol_answer *answer)
{
	const struct naming *naming = context;
	struct profile *profile = naming->profile;
	const struct object *object = profile_object(profile, query->dso);
	struct function function = {
		.start = answer->start,
		.name = strings_add(&profile->strings, answer->name),
		.object_name = answer->owner ? strings_add(&profile->strings, answer->owner)
					     : object->name,
		.flags = object->is_kernel ? FUNCTION_KERNEL : 0,
	};

	if (!function.name ||
	    !profile_add_frame(profile, profile_location(profile, query->tag), &function, NULL))
		dsos_at(naming->dsos, query->dso)->problem = PROBLEM_NO_MEMORY;
}

/* Adds a query for the location, if it can have a name. */
static bool ask(struct array *queries, const struct profile *profile, uint32_t index)
{
	const struct location *location = profile_location(profile, index);
	struct query query = { location->offset, location->object, index };

	return !location->object || location->grain > GRAIN_FUNCTION ||
	       array_append(queries, &query, 1, sizeof(query));
}

bool names_attach(struct profile *profile, struct dsos *dsos, uint32_t first, uint32_t detail)
{
	struct naming naming = { profile, dsos };
	struct lookup_sink sink = { attach_symbol, &naming };
	struct array queries = { 0 };
	bool ok = describe_objects(profile, dsos, detail);

	if (ok && (detail & DETAIL_SYMBOLS)) {
		ok = array_reserve(&queries, profile->locations.count - first,
				   sizeof(struct query));
		for (uint32_t i = first; ok && i < profile->locations.count; i++)
			ask(&queries, profile, i);
	}
	lookup(dsos, queries.items, queries.count, &sink);
	array_free(&queries);
	return ok;
}

static void move_to_start(void *profile, const struct query *query,
			  const struct symbol_answer *answer)
{
	struct location *location = profile_location(profile, query->tag);

	location->offset = answer->start;
	location->grain = GRAIN_FUNCTION;
}

/* Reading kallsyms takes long enough to overflow a ring, and a JIT's map is not complete yet. */
bool names_merge_functions(struct profile *profile, struct dsos *dsos)
{
	struct lookup_sink sink = { move_to_start, profile };
	struct array queries = { 0 };

	for (uint32_t i = MARKER_COUNT; i < profile->locations.count; i++) {
		const struct location *location = profile_location(profile, i);

		if (location->grain == GRAIN_ADDRESS &&
		    dsos_at(dsos, location->object)->identity.kind == DSO_FILE &&
		    !ask(&queries, profile, i))
			break;
	}
	lookup(dsos, queries.items, queries.count, &sink);
	array_free(&queries);
	return prune_locations(profile);
}
