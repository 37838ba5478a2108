#include "report/advice.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "elf/debug.h"
#include "elf/kernel/module.h"
#include "elf/kernel/vmlinux.h"

enum {
	MOST_WARNINGS = 3,
	LEAST_PERCENT = 1
};

static const char *kernel_remedy(const struct dso *dso)
{
	switch (dso->problem) {
	case PROBLEM_HIDDEN:
		return "the kernel hides its addresses; run as root with kernel.kptr_restrict below 2";
	case PROBLEM_NO_ANCHOR:
		return "where the kernel lay is unknown; record as root with kernel.kptr_restrict "
		       "below 2, or use `prof run` after a nokaslr boot";
	default:
		return vmlinux_remedy(dso->problem);
	}
}

static const char *remedy(const struct dso *dso)
{
	if (dso->problem == PROBLEM_NO_MEMORY)
		return shortage_tell(SHORTAGE_MEMORY);
	if (dso->problem == PROBLEM_OVER_BUDGET)
		return "more files ran than the budget has room for; raise --max-memory";
	if (dso->file_problem)
		return module_remedy(dso);
	if (dso_is_kernel(dso))
		return kernel_remedy(dso);
	if (dso->problem == PROBLEM_TOO_LARGE)
		return dso->identity.kind == DSO_JIT
			       ? "the map is too large; start the program again"
			       : IMAGE_TOO_LARGE;
	if (dso->identity.kind == DSO_JIT && dso->problem == PROBLEM_UNREADABLE)
		return "it is another user's, or no regular file; chown it to use it";
	if (dso->identity.kind == DSO_JIT)
		return "have the JIT compiler write this file (node --perf-basic-prof, for one)";
	if (dso->identity.kind == DSO_UNKNOWN && *dso->path == '/')
		return "the profile has no build ID for it; make the profile where it can be read";
	if (dso->identity.kind == DSO_UNKNOWN)
		return "they lie in no file that is known to be mapped";
	switch (dso->problem) {
	case PROBLEM_MISSING:
		return "the file is not there; give a copy of its tree with --symfs DIR";
	case PROBLEM_UNREADABLE:
		return "the file cannot be read; run as root, or give a copy with --symfs DIR";
	case PROBLEM_NOT_ELF:
		return "it is not an ELF file";
	case PROBLEM_OTHER_BUILD:
		return "the file here is another build; give the one that ran with --symfs DIR";
	case PROBLEM_CHANGED:
		return "the file was overwritten meanwhile; give the one that ran with --debug-dir DIR";
	default:
		return "it is stripped; give an unstripped copy with --symfs DIR or --debug-dir DIR";
	}
}

static void warn_of(const struct dso *dso, const char *what, const char *advice)
{
	char id[BUILD_ID_TEXT];

	build_id_text(&dso->build_id, id);
	warn("%s: %s%s%s%s%s%s", dso->path, what, advice ? "; " : "", advice ? advice : "",
	     *id ? " (build ID " : "", id, *id ? ")" : "");
}

static const char *line_remedy(const struct dso *dso)
{
	if (dso->problem || dso->file_problem || dso->identity.kind == DSO_UNKNOWN)
		return remedy(dso);
	if (dso->identity.kind == DSO_KERNEL)
		return "give the vmlinux of a build with CONFIG_DEBUG_INFO with -k";
	return "build it with -g, or give its debug file with --symfs DIR or --debug-dir DIR";
}

static bool lacks_symbol(const struct profile *profile, const struct location *location)
{
	return !location->frame && location->grain != GRAIN_OBJECT &&
	       (profile->detail & (DETAIL_SYMBOLS | DETAIL_SYMBOLS_FOR_LINES));
}

static bool lacks_debug_information(const struct profile *profile, const struct location *location)
{
	const struct object *object = profile_object(profile, location->object);

	return !object->has_dwarf && object->identity.kind < DSO_KERNEL_CODE &&
	       object->identity.kind != DSO_VDSO && !lacks_symbol(profile, location);
}

/* Warns of the objects with the most samples at locations that LACK something. */
static void warn_of_worst(const struct profile *profile, const struct dsos *dsos,
			  bool (*lacks)(const struct profile *, const struct location *),
			  const char *what, const char *(*explain)(const struct dso *))
{
	uint64_t *samples = shortage_if_null(calloc(dsos->all.count, sizeof(*samples))), total = 0;

	for (uint32_t i = 0; samples && i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		const struct location *location = profile_location(profile, count->location);

		total += profile_amount(profile, count);
		samples[location->object] +=
			lacks(profile, location) ? profile_amount(profile, count) : 0;
	}
	for (uint32_t shown = 0; samples && shown < MOST_WARNINGS; shown++) {
		uint32_t worst = 0;
		char text[64];

		for (uint32_t i = 1; i < dsos->all.count; i++)
			if (samples[i] > samples[worst])
				worst = i;
		if (percent_of(samples[worst], total) < LEAST_PERCENT)
			break;
		text_format(text, sizeof(text), "%.0f%% of samples have no %s",
			    percent_of(samples[worst], total), what);
		warn_of(dsos_at(dsos, worst), text, explain(dsos_at(dsos, worst)));
		samples[worst] = 0;
	}
	free(samples);
}

static void warn_of_troubles(const struct dsos *dsos)
{
	for (uint32_t i = 0, shown = 0; i < dsos->all.count && shown < MOST_WARNINGS; i++)
		if (dsos_at(dsos, i)->trouble) {
			warn_of(dsos_at(dsos, i), "lines or inlined calls are missing",
				debug_explain(dsos_at(dsos, i)->trouble));
			shown++;
		}
}

/* NULL if the cause is not known. */
static const char *cut_remedy(const struct profile *profile, const struct dso *dso)
{
	if (dso->identity.kind == DSO_JIT)
		return dso->untabled_stacks ? "its generated code keeps no frame pointer there"
					    : NULL;
	if (dso->identity.kind == DSO_UNKNOWN)
		return NULL;
	if (dso->problem)
		return remedy(dso);
	if (profile->by_frame_pointers)
		return "it has no frame pointers; use --call-graph dwarf";
	if (dso->is_unread_go)
		return "it is Go, which only the full edition unwinds, from Go 1.18 on";
	if (dso->switched_stacks > dso->cut_stacks / 2)
		return "Go's runtime had left the goroutine's stack";
	return dso->untabled_stacks > dso->cut_stacks / 2
		       ? "it has no unwind data there; build it with -fasynchronous-unwind-tables"
		       : NULL;
}

static void warn_of_cuts(const struct profile *profile, const struct dsos *dsos)
{
	uint64_t samples = 0;

	for (uint32_t i = 0; i < profile->events.count; i++)
		samples += profile_event(profile, i)->samples;
	for (uint32_t i = 1, shown = 0; i < dsos->all.count && shown < MOST_WARNINGS; i++) {
		const struct dso *dso = dsos_at(dsos, i);
		char text[64];

		if (percent_of(dso->cut_stacks, samples) < LEAST_PERCENT || dso_is_kernel(dso))
			continue;
		text_format(text, sizeof(text), "%.0f%% of stacks are cut here",
			    percent_of(dso->cut_stacks, samples));
		warn_of(dso, text, cut_remedy(profile, dso));
		shown++;
	}
}

void advise(const struct profile *profile, const struct dsos *dsos)
{
	warn_of_worst(profile, dsos, lacks_symbol, "symbol", remedy);
	/* A pprof file is complete enough without them, as they can be added later. */
	if ((profile->detail & (DETAIL_LINES | DETAIL_INLINES)) &&
	    !(profile->detail & DETAIL_IDENTITY))
		warn_of_worst(profile, dsos, lacks_debug_information, "debug information",
			      line_remedy);
	warn_of_troubles(dsos);
	warn_of_cuts(profile, dsos);
}

void advise_of_problems(const struct dsos *dsos)
{
	for (uint32_t i = 0, shown = 0; i < dsos->all.count && shown < MOST_WARNINGS; i++)
		if (dsos_at(dsos, i)->problem) {
			warn_of(dsos_at(dsos, i), "no symbols", remedy(dsos_at(dsos, i)));
			shown++;
		}
	warn_of_troubles(dsos);
}

void advise_of_unnamed(const struct profile *profile, const struct dsos *dsos)
{
	for (uint32_t object = 1, shown = 0; object < dsos->all.count && shown < MOST_WARNINGS;
	     object++) {
		/* No other file would name what these leave out. */
		if (profile_object(profile, object)->has_dwarf ||
		    dsos_at(dsos, object)->identity.kind == DSO_VDSO)
			continue;
		for (uint32_t i = 0; i < profile->locations.count; i++) {
			const struct location *location = profile_location(profile, i);

			if (location->object != object || location->frame)
				continue;
			warn_of(dsos_at(dsos, object), "some frames have no symbol",
				remedy(dsos_at(dsos, object)));
			shown++;
			break;
		}
	}
	warn_of_troubles(dsos);
}

void advise_of_no_samples(bool filtered, bool by_time)
{
	if (by_time)
		warn("no sample to show in that --time; the whole capture is 0%%,100%%");
	else if (filtered)
		warn("the filters let no sample through; --comms, --dsos and --symbols take whole "
		     "names, as a report without filters shows them");
	else
		warn("no samples were taken; let the target run longer, or raise the rate with -F");
}
