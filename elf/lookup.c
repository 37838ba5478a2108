#include "elf/lookup.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/sort.h"
#include "elf/batch.h"
#include "elf/kernel/lookup.h"
#include "elf/locate.h"
#include "elf/perf_map.h"
#include "elf/symbols.h"
#include "elf/vectors.h"

struct files {
	struct image image, debug;
};

static enum dso_problem search_files(const void *context, struct batch *batch)
{
	const struct files *files = context;

	symbols_find(&files->image, files->debug.elf ? &files->debug : NULL, &batch->nearest,
		     &batch->arena);
	return file_shrank(files->image.file) || file_shrank(files->debug.file) ? PROBLEM_CHANGED
										: PROBLEM_NONE;
}

static void lookup_in_file(const struct dsos *dsos, struct dso *dso, struct queries queries)
{
	struct files files = { 0 };

	if (!locate_file(dsos, dso, &files.image))
		return;
	dso->has_symtab = locate_symbols(&dsos->paths, dso->path, &files.image, &files.debug) ||
			  image_has_symtab(&files.image);
	dso->problem = batch_run(queries, batch_in_file, &files.image, search_files, &files);
	if (dso->identity.kind == DSO_FILE && dso->held.data)
		file_release_pages(dso->held);
	image_close(&files.debug);
	image_close(&files.image);
}

struct jit {
	const struct dsos *dsos;
	const struct dso *dso;
};

static enum dso_problem search_perf_map(const void *context, struct batch *batch)
{
	const struct jit *jit = context;

	batch->verbatim = true;
	return perf_map_find(jit->dsos, jit->dso, &batch->nearest, &batch->arena);
}

static void lookup_in_vectors(const struct dso *dso, struct queries queries)
{
	for (uint32_t i = 0; i < queries.count; i++) {
		const struct vectors_helper *helper = vectors_find(dso, queries.items[i].offset);

		if (helper)
			queries.sink->symbol(
				queries.sink->context, &queries.items[i],
				&(struct symbol_answer){ helper->name, helper->start, NULL });
	}
}

static void lookup_in_dso(const struct dsos *dsos, struct dso *dso, struct queries queries)
{
	struct symbol_answer whole = { .name = dso->path };
	uint64_t no_shift = 0;

	if (dso->identity.kind == DSO_FILE || dso->identity.kind == DSO_VDSO)
		lookup_in_file(dsos, dso, queries);
	else if (dso->identity.kind == DSO_UNKNOWN)
		lookup_in_vectors(dso, queries);
	else if (dso->identity.kind == DSO_JIT)
		dso->problem = batch_run(queries, batch_shifted, &no_shift, search_perf_map,
					 &(struct jit){ dsos, dso });
	for (uint32_t i = 0; dso->identity.kind >= DSO_KERNEL_CODE && i < queries.count; i++)
		queries.sink->symbol(queries.sink->context, &queries.items[i], &whole);
}

static bool in_kallsyms(const struct dsos *dsos, const struct query *query)
{
	enum dso_kind kind = dsos_at(dsos, query->dso)->identity.kind;

	return kind == DSO_KERNEL || kind == DSO_MODULE;
}

/* The kernel and its modules come last, together. */
static int compare_queries(const void *left, const void *right, const void *dsos)
{
	const struct query *a = left, *b = right;

	if (a->dso == b->dso)
		return COMPARE(a->offset, b->offset);
	if (in_kallsyms(dsos, a) != in_kallsyms(dsos, b))
		return in_kallsyms(dsos, a) ? 1 : -1;
	return COMPARE(a->dso, b->dso);
}

void lookup(struct dsos *dsos, struct query *queries, uint32_t count,
	    const struct lookup_sink *sink)
{
	struct progress progress = { .step = dsos->shows_progress ? "finding names" : NULL };
	struct queries rest = { queries, count, sink };

	sort(queries, count, sizeof(*queries), compare_queries, dsos);
	while (rest.count && !in_kallsyms(dsos, rest.items)) {
		struct queries part = queries_take_dso(&rest);

		progress_update(&progress, part.items - queries, count);
		lookup_in_dso(dsos, dsos_at(dsos, part.items->dso), part);
	}
	if (rest.count)
		kernel_lookup(dsos, rest);
	progress_end(&progress);
}
