#include "report/import.h"

#include <stdlib.h>

#include "base/text.h"
#include "elf/demangle.h"
#include "event/abi.h"
#include "report/format/pprof/pprof.h"
#include "report/names.h"
#include "report/thin.h"

static void describe_origin(const struct profile *profile, struct dsos *dsos)
{
	const struct object *kernel = profile_object(profile, OBJECT_KERNEL);
	const char *anchor = profile_string(profile, kernel->path);
	struct origin *origin = &dsos->origin;

	origin->machine = profile->machine ? profile_string(profile, profile->machine) : NULL;
	origin->release = profile->release ? profile_string(profile, profile->release) : NULL;
	origin->kernel_id = dsos_at(dsos, OBJECT_KERNEL)->build_id = kernel->identity.build_id;
	origin->anchor_address = kernel->identity.anchor_address;
	/* So that what the running kernel has generated since is not taken for what was sampled. */
	origin->finished = 1;
	if (skip_prefix(&anchor, KERNEL_MAP_NAME) && *anchor)
		text_format(origin->anchor, sizeof(origin->anchor), "%s", anchor);
}

/* A perf map here would be another process's. It counts as missing until a name shows otherwise. */
static bool add_jit(const char *path, struct dsos *dsos)
{
	struct dso *dso = dsos_add(dsos, path, &(struct dso_identity){ .kind = DSO_JIT });

	if (dso) {
		dso->use = USE_OVER;
		dso->problem = PROBLEM_MISSING;
	}
	return dso != NULL;
}

/* Only an object whose identity can be checked is looked for. */
static bool add_dso(const struct profile *profile, const struct object *object, struct dsos *dsos)
{
	struct dso_identity identity = object->identity;
	bool known = identity.build_id.size || identity.code_hash;

	if (identity.kind == DSO_JIT)
		return add_jit(profile_string(profile, object->path), dsos);
	if (known && identity.kind == DSO_VDSO)
		identity.word_bits = 8 * sizeof(void *);
	else if (identity.kind != DSO_MODULE && !(known && identity.kind == DSO_FILE))
		identity = (struct dso_identity){ .kind = DSO_UNKNOWN,
						  .build_id = identity.build_id,
						  .code_hash = identity.code_hash };
	return dsos_add(dsos, profile_string(profile, object->path), &identity) != NULL;
}

static void check_activity(const char *name, const struct view *view, const struct profile *profile)
{
	for (uint32_t i = 0;
	     view->keys.count && view_has(view, KEY_CONTEXT) && i < profile->contexts.count; i++)
		if (!profile_context(profile, i)->activity) {
			warn("%s: does not say in which context its samples fell; capture with -s context",
			     name);
			return;
		}
}

bool import_pprof(struct span data, const char *name, const struct view *view,
		  struct profile *profile, struct dsos *dsos, struct error *error)
{
	if (!pprof_read(data, name, view, profile, thin_stacks, error))
		return false;
	check_activity(name, view, profile);
	describe_origin(profile, dsos);
	for (uint32_t i = dsos->all.count; i < profile->objects.count; i++)
		if (!add_dso(profile, profile_object(profile, i), dsos))
			return fail_memory(error);
	return true;
}

/* The board edition leaves its names mangled. Any other name stays whole, even with an @ in it. */
static uint32_t demangled(struct profile *profile, uint32_t name)
{
	const char *stored = profile_string(profile, name);
	char text[NAME_LIMIT];

	if (!starts_with(stored, "_Z") && !starts_with(stored, "_R"))
		return name;
	return strings_add(&profile->strings, demangle(stored, false, text));
}

/* Gives LOCATION the frames from NUMBER outward, less what the profile's detail leaves out. */
static bool restore(struct profile *profile, struct location *location, uint32_t number)
{
	bool inlines = profile->detail & DETAIL_INLINES, lines = profile->detail & DETAIL_LINES;
	uint32_t chain[STACK_LIMIT], count = 0;

	for (; number && count < STACK_LIMIT; number = profile_frame(profile, number)->outer)
		chain[count++] = number;
	location->frame = 0;
	for (uint32_t i = count; i--;) {
		uint32_t source = profile_frame(profile, chain[inlines ? i : 0])->source;
		struct function function =
			*profile_function(profile, profile_frame(profile, chain[i])->function);
		struct source_line line =
			source ? *profile_source(profile, source) : (struct source_line){ 0 };

		function.name = demangled(profile, function.name);
		if (!profile_add_frame(profile, location, &function, lines ? &line : NULL))
			return false;
		if (!inlines)
			break;
	}
	return true;
}

bool import_names(struct profile *profile, struct dsos *dsos, uint32_t detail)
{
	uint32_t count = profile->locations.count, *own = calloc(count, sizeof(*own));
	bool ok = own != NULL;

	for (uint32_t i = MARKER_COUNT; ok && i < count; i++) {
		own[i] = profile_location(profile, i)->frame;
		profile_location(profile, i)->frame = 0;
	}
	ok = ok && names_attach(profile, dsos, MARKER_COUNT, detail);
	for (uint32_t i = MARKER_COUNT; ok && i < count; i++) {
		struct location *location = profile_location(profile, i);
		struct dso *dso = dsos_at(dsos, location->object);
		bool has_source = own[i] && profile_frame(profile, own[i])->source;

		profile_object(profile, location->object)->has_dwarf |= has_source;
		if (own[i] && dso->identity.kind == DSO_JIT)
			dso->problem = PROBLEM_NONE;
		if (own[i] &&
		    (!profile_is_named(profile, location) ||
		     (has_source && (detail & (DETAIL_LINES | DETAIL_INLINES)) && !dso->has_dwarf)))
			ok = restore(profile, location, own[i]);
	}
	free(own);
	return ok;
}
