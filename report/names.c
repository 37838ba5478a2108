#include "report/names.h"

#include <limits.h>

#include "base/progress.h"
#include "base/source_file.h"
#include "base/text.h"
#include "elf/demangle.h"
#include "elf/lines.h"
#include "elf/locate.h"
#include "report/prune.h"
#include "unwind/starts.h"

enum {
	PROGRESS_STEP = 16 /* answers */
};

struct naming {
	struct profile *profile;
	struct dsos *dsos;
	struct progress progress;
	uint32_t answered;
	bool only_leaving; /* of the DSOs */
};

static void identify(struct profile *profile, struct dsos *dsos, struct dso *dso,
		     struct object *object)
{
	const struct origin *origin = &dsos->origin;
	char path[sizeof(origin->anchor) + 32];

	if (dso->identity.kind == DSO_FILE)
		object->identity.code_hash = locate_code_hash(dsos, dso);
	object->identity.build_id = dso->build_id;
	object->code_offset = dso->code_offset;
	if (dso->identity.kind == DSO_MODULE)
		object->identity.module_start = dso->identity.module_start;
	if (dso->identity.kind != DSO_KERNEL)
		return;
	text_format(path, sizeof(path), "%s%s", dso->path, origin->anchor);
	object->path = strings_add(&profile->strings, path);
	object->identity.anchor_address = origin->anchor_address;
	profile->machine = strings_add(&profile->strings, origin->machine);
	profile->release = strings_add(&profile->strings, origin->release);
}

static bool describe_objects(struct profile *profile, struct dsos *dsos, uint32_t detail)
{
	while (profile->objects.count < dsos->all.count) {
		struct dso *dso = dsos_at(dsos, profile->objects.count);
		struct object object = { .name = strings_add(&profile->strings, dso->name),
					 .identity.kind = dso->identity.kind,
					 .is_kernel = dso_is_kernel(dso),
					 .is_unknown = !dso->number };

		if (detail & DETAIL_PATHS)
			object.path = strings_add(&profile->strings, dso->path);
		if (detail & DETAIL_IDENTITY)
			identify(profile, dsos, dso, &object);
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

static uint32_t add_name(struct profile *profile, const char *name)
{
	char text[NAME_LIMIT];

	return strings_add(&profile->strings, name ? demangle(name, false, text) : NULL);
}

static struct source_line add_source(struct profile *profile, const struct dwarf_frame *frame)
{
	char path[PATH_MAX];

	if (!(profile->detail & DETAIL_LINES) || !frame->file ||
	    !text_format(path, sizeof(path), "%s", frame->file))
		return (struct source_line){ 0 };
	source_file_tidy_path(path);
	return (struct source_line){ strings_add(&profile->strings, path), frame->line };
}

/* The symbol table names the outermost function if it can, so that both views agree. */
static struct function outermost_function(struct profile *profile, const struct query *query,
					  const struct dwarf_answer *answer)
{
	const struct location *location = profile_location(profile, query->tag);
	const struct object *object = profile_object(profile, query->dso);
	bool shown = profile->detail & (DETAIL_SYMBOLS | DETAIL_INLINES);

	if (profile_is_named(profile, location))
		return *profile_function(profile,
					 profile_frame(profile, location->frame)->function);
	return (struct function){ shown ? answer->start : 0,
				  add_name(profile, answer->frames[answer->count - 1].function),
				  object->name, object->is_kernel ? FUNCTION_KERNEL : 0, 0 };
}

static void attach_lines(void *context, const struct query *query,
			 const struct dwarf_answer *answer)
{
	struct naming *naming = context;
	struct profile *profile = naming->profile;
	struct function function = outermost_function(profile, query, answer);
	struct location located = { 0 };

	if (naming->answered++ % PROGRESS_STEP == 0)
		progress_update(&naming->progress, naming->answered, profile->locations.count);
	if ((profile->detail & DETAIL_SYMBOLS_FOR_LINES) && answer->count == 1 &&
	    !answer->frames->line)
		return;
	for (uint32_t i = answer->count; i--;) {
		struct source_line source = add_source(profile, &answer->frames[i]);

		if (i + 1 < answer->count) {
			const char *name = answer->frames[i].function;

			function.start = 0;
			function.name = add_name(profile, name ? name : "??");
			function.flags |= FUNCTION_INLINED;
		}
		if (!profile_add_frame(profile, &located, &function, &source)) {
			dsos_at(naming->dsos, query->dso)->trouble = TROUBLE_NO_MEMORY;
			return;
		}
	}
	profile_location(profile, query->tag)->frame = located.frame;
}

static bool is_due(const struct naming *naming, const struct location *location)
{
	enum dso_use use = dsos_at(naming->dsos, location->object)->use;

	return naming->only_leaving ? use == USE_LEAVING : use != USE_OVER;
}

/* It got them when its file was let go for the first time. */
static bool has_lines(const struct profile *profile, const struct location *location)
{
	const struct frame *frame =
		location->frame ? profile_frame(profile, location->frame) : NULL;

	return frame && (frame->source || frame->outer);
}

static void look_up_symbols(struct naming *naming, struct array *queries, uint32_t first)
{
	struct lookup_sink sink = { attach_symbol, naming };

	queries->count = 0;
	for (uint32_t i = first; i < naming->profile->locations.count; i++) {
		const struct location *location = profile_location(naming->profile, i);

		if (!location->frame && is_due(naming, location))
			ask(queries, naming->profile, i);
	}
	lookup(naming->dsos, queries->items, queries->count, &sink);
}

/* Without memory, the address stays one. */
static void attach_start(void *context, const struct query *query,
			 const struct symbol_answer *answer)
{
	struct profile *profile = context;
	struct function function = { .start = answer->start,
				     .object_name = profile_object(profile, query->dso)->name,
				     .flags = FUNCTION_UNNAMED };

	profile_add_frame(profile, profile_location(profile, query->tag), &function, NULL);
}

/* For those of the QUERIES that look_up_symbols() has left in order, and without an answer. */
static void look_up_starts(struct naming *naming, struct array *queries)
{
	struct lookup_sink sink = { attach_start, naming->profile };
	struct query *items = queries->items;
	struct queries rest = { items, 0, &sink };

	for (uint32_t i = 0; i < queries->count; i++)
		if (!profile_location(naming->profile, items[i].tag)->frame)
			items[rest.count++] = items[i];
	while (rest.count)
		starts_find(naming->dsos, queries_take_dso(&rest));
}

static void look_up_lines(struct naming *naming, struct array *queries, uint32_t first)
{
	struct profile *profile = naming->profile;
	struct line_sink sink = { profile->detail & DETAIL_INLINES, attach_lines, naming };

	queries->count = 0;
	for (uint32_t i = first; i < profile->locations.count; i++) {
		const struct location *location = profile_location(profile, i);

		if (location->grain == GRAIN_ADDRESS && is_due(naming, location) &&
		    !has_lines(profile, location))
			ask(queries, profile, i);
	}
	lookup_lines(naming->dsos, queries->items, queries->count, &sink);
	progress_end(&naming->progress);
	for (uint32_t i = 0; i < profile->objects.count; i++)
		profile_object(profile, i)->has_dwarf |= dsos_at(naming->dsos, i)->has_dwarf;
}

static bool attach(struct profile *profile, struct dsos *dsos, uint32_t first, uint32_t detail,
		   bool only_leaving)
{
	struct naming naming = { profile,
				 dsos,
				 { .step = dsos->shows_progress ? "finding lines" : NULL },
				 0,
				 only_leaving };
	struct array queries = { 0 };
	bool ok = describe_objects(profile, dsos, detail) &&
		  (only_leaving ||
		   array_reserve(&queries, profile->locations.count - first, sizeof(struct query)));

	profile->detail = detail;
	if (ok && (detail & DETAIL_SYMBOLS))
		look_up_symbols(&naming, &queries, first);
	if (ok && (detail & DETAIL_STARTS))
		look_up_starts(&naming, &queries);
	if (ok && (detail & (DETAIL_LINES | DETAIL_INLINES)))
		look_up_lines(&naming, &queries, first);
	if (ok && (detail & DETAIL_SYMBOLS_FOR_LINES))
		look_up_symbols(&naming, &queries, first);
	array_free(&queries);
	return ok;
}

bool names_attach(struct profile *profile, struct dsos *dsos, uint32_t first, uint32_t detail)
{
	return attach(profile, dsos, first, detail, false);
}

void names_attach_leaving(struct profile *profile, struct dsos *dsos, uint32_t detail)
{
	attach(profile, dsos, MARKER_COUNT, detail, true);
}

/* For a location that has its name already. Its line and inlined calls go. */
static void widen_named(struct profile *profile, struct location *location)
{
	const struct frame *frame = profile_frame(profile, location->frame);
	struct location wide = { 0, location->object, GRAIN_FUNCTION, 0 };
	struct function function;

	while (frame->outer)
		frame = profile_frame(profile, frame->outer);
	function = *profile_function(profile, frame->function);
	wide.offset = function.start;
	if (function.start && profile_add_frame(profile, &wide, &function, NULL))
		*location = wide;
}

static void move_to_start(void *profile, const struct query *query,
			  const struct symbol_answer *answer)
{
	struct location *location = profile_location(profile, query->tag);

	location->offset = answer->start;
	location->grain = GRAIN_FUNCTION;
}

/* A JIT's map is not complete yet, so its addresses stay. */
bool names_merge_functions(struct profile *profile, struct dsos *dsos, bool in_kernel)
{
	struct lookup_sink sink = { move_to_start, profile };
	struct array queries = { 0 };

	for (uint32_t i = MARKER_COUNT; i < profile->locations.count; i++) {
		struct location *location = profile_location(profile, i);
		const struct dso *dso = dsos_at(dsos, location->object);

		if (location->grain != GRAIN_ADDRESS ||
		    !(in_kernel ? dso_is_kernel(dso) : dso->identity.kind == DSO_FILE))
			continue;
		if (location->frame)
			widen_named(profile, location);
		else if (dso->use != USE_OVER && !ask(&queries, profile, i))
			break;
	}
	lookup(dsos, queries.items, queries.count, &sink);
	array_free(&queries);
	return prune_locations(profile);
}
