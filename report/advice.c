#include "report/advice.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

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
		       "below 2, or boot with nokaslr";
	case PROBLEM_OTHER_BUILD:
		return "the symbols at hand are of another build; give its own with --kallsyms or -k";
	default:
		return "give the kernel's symbols with --kallsyms FILE or -k VMLINUX";
	}
}

static const char *remedy(const struct dso *dso)
{
	if (dso->problem == PROBLEM_NO_MEMORY)
		return OUT_OF_MEMORY;
	if (dso_is_kernel(dso))
		return kernel_remedy(dso);
	if (dso->identity.kind == DSO_JIT)
		return "have the JIT compiler write this file (node --perf-basic-prof, for one)";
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

static void warn_of(const struct dso *dso, const char *what)
{
	char id[BUILD_ID_TEXT];

	build_id_text(&dso->build_id, id);
	warn("%s: %s; %s%s%s%s", dso->identity.path, what, remedy(dso), *id ? " (build ID " : "",
	     id, *id ? ")" : "");
}

void advise(const struct profile *profile, const struct dsos *dsos, uint32_t detail)
{
	uint64_t *unnamed = calloc(dsos->all.count, sizeof(*unnamed)), total = 0;

	for (uint32_t i = 0; unnamed && i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		const struct location *location = profile_location(profile, count->location);

		total += count->samples;
		if (!location->frame && location->grain != GRAIN_OBJECT &&
		    (detail & DETAIL_SYMBOLS))
			unnamed[location->object] += count->samples;
	}
	for (uint32_t shown = 0; unnamed && shown < MOST_WARNINGS; shown++) {
		uint32_t worst = 0;
		char what[64];

		for (uint32_t i = 1; i < dsos->all.count; i++)
			if (unnamed[i] > unnamed[worst])
				worst = i;
		if (percent_of(unnamed[worst], total) < LEAST_PERCENT)
			break;
		text_format(what, sizeof(what), "%.0f%% of samples have no symbol",
			    percent_of(unnamed[worst], total));
		warn_of(dsos_at(dsos, worst), what);
		unnamed[worst] = 0;
	}
	free(unnamed);
}

void advise_of_problems(const struct dsos *dsos)
{
	for (uint32_t i = 0, shown = 0; i < dsos->all.count && shown < MOST_WARNINGS; i++)
		if (dsos_at(dsos, i)->problem) {
			warn_of(dsos_at(dsos, i), "no symbols");
			shown++;
		}
}
